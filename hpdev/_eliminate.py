"""The reduced echelon form of any system, and all that follows from it."""

import numbers
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _eliminate_text, _staging
from ._device_array import DeviceArray, Operand, as_operand
from ._matrices import Input, elimination_type, refuse_too_many_rows

_DEFAULT_TOL = -1.0  # as the core takes it
_PROBE_ROWS = 8  # that the core puts under the matrix


class Elimination:
    """What `eliminate` found. Printing it says in words what the system's solutions are.

    Attributes
    ----------
    rank : int
        The number of pivots.
    rref : (m, n) ndarray or DeviceArray
        The reduced row echelon form of `a` alone. It is read-only.
    pivots, free : ndarray of int
        The numbers of the columns with a pivot, and of those without, from 0.
    consistent : bool
        Whether every column of `b` has a solution.
    solution : (n,) or (n, k) ndarray or DeviceArray, or None
        The solution whose free unknowns are 0; None unless the system is consistent.
    """

    def __init__(self, found: _staging.Echelon, has_b: bool) -> None:
        self.rref: Any = found.rref
        self.pivots: NDArray[np.int64] = found.pivots
        self.rank = len(self.pivots)
        self.free: NDArray[np.int64] = np.delete(np.arange(self.rref.shape[1]), self.pivots)
        self.consistent = found.consistent
        self.solution: Any = found.solution if found.consistent else None
        self._has_b = has_b
        self._has_many = found.solution.shape[1:] not in ((), (1,))
        # The null space is made from these later.
        self._own_rref, self._own_pivots = found.rref, found.pivots.copy()
        if isinstance(self.rref, DeviceArray):
            self.rref._storage.read_only = True
        else:
            self.rref.flags.writeable = False

    @cached_property
    def nullspace(self) -> Any:
        """An n x (n - rank) basis of the solutions of ``a @ x = 0``, made when first asked for.

        Column i has a 1 for the unknown ``free[i]``, and 0 for the other free ones.
        """
        return _staging.null_space(self._own_rref, self._own_pivots)

    def __repr__(self) -> str:
        return _eliminate_text.as_text(self)

    def _repr_html_(self) -> str:
        return _eliminate_text.as_html(self)


def eliminate(
    a: Input, b: Input | None = None, *, tol: float | None = None, device: Any = None
) -> Elimination:
    """Bring the system ``a @ x = b``, of any shape and rank, to reduced echelon form.

    Parameters
    ----------
    a : (m, n) array_like
        One matrix. Types are as in `solve`.
    b : (m,) or (m, k) array_like, optional
        One right side, or several in columns. The default is zero.
    tol : float, optional
        What counts as zero, as a share of the largest entry: of `a` for a pivot, and of each
        eliminated column of `b` for what is left of it. Give the accuracy of measured data here,
        with a margin. The default follows the rounding error that elimination makes in each column.
    device : str or Device, optional
        Where to compute, as in `matmul`.

    Raises
    ------
    ValueError
        If the input has a NaN or an infinity, or a result overflows.

    Notes
    -----
    Blocked Gaussian elimination with partial pivoting, from the left column to the right.
    """
    a = as_operand(a, "a")
    if a.ndim != 2:
        raise np.linalg.LinAlgError(f"a must be one matrix, but has shape {a.shape}")
    refuse_too_many_rows(a, _PROBE_ROWS)
    right = None if b is None else _as_right_sides(b, a)
    dtype = elimination_type(a, a if right is None else right)
    sides = np.broadcast_to(dtype.type(0), a.shape[:1]) if right is None else right
    return Elimination(_staging.eliminate(a, sides, dtype, _as_tol(tol), device), b is not None)


def _as_right_sides(value: Input, a: Operand) -> Operand:
    b, rows = as_operand(value, "b"), a.shape[0]
    if b.ndim not in (1, 2) or b.shape[0] != rows:
        raise ValueError(
            f"b has shape {b.shape}, but a has {rows} rows: b must be ({rows},) or ({rows}, k)"
        )
    return b


def _as_tol(tol: object) -> float:
    if tol is None:
        return _DEFAULT_TOL
    if isinstance(tol, bool) or not isinstance(tol, numbers.Real):
        raise TypeError(f"tol must be a real number or None, not {tol!r}")
    if not 0 <= float(tol) < 1:
        raise ValueError(f"tol is a share of the largest entry, from 0 to under 1, not {tol!r}")
    return float(tol)
