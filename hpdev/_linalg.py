"""The functions for products and square systems."""

from ._matmul import gemm, matmul
from ._solve import inv, lu_factor, lu_solve, solve

__all__ = ["gemm", "inv", "lu_factor", "lu_solve", "matmul", "solve"]
