"""Square systems, inverses and LU factors: their arguments, errors and warnings."""

from typing import Any

import numpy as np

from .._base.errors import IllConditionedWarning, SingularMatrixError, warn_caller
from .._device.device_array import Operand, as_operand
from . import factoring
from .labels import labels_of, require_aligned, transposed_labels
from .matrices import (
    Input,
    Transpose,
    as_matrices,
    as_square,
    as_transposition,
    elimination_type,
    keeping_matrix,
    refuse_too_many_rows,
)
from .not_finite import screen_matrices, screen_sides, spoil
from .stacks import Diagnosis
from .structure import assumed


def solve(
    a: Input,
    b: Input,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
    *,
    check: bool = True,
    mixed: bool = False,
    device: Any = None,
) -> Any:
    """The solution x of ``a @ x = b``, as ``numpy.linalg.solve`` gives it, with SciPy's keywords.

    Parameters
    ----------
    a : (..., n, n) array_like
        A matrix, or a stack of them.
    b : (n,) or (..., n, k) array_like
        One vector, or right sides in columns. Stacks broadcast.
    lower : bool
        Read the lower triangle of a symmetric or Hermitian `a`, and not the upper.
    overwrite_a, overwrite_b : bool
        SciPy's permissions to overwrite the input, which are never used.
    check_finite : bool
        If false, a matrix or a right side on the host that is not finite has a solution of NaN.
    assume_a : str, optional
        The part of `a` to read: "diagonal", "tridiagonal", "upper triangular" or "lower
        triangular"; one triangle for "symmetric" ("sym"), "hermitian" ("her") or "positive
        definite" ("pos"); all for "general" ("gen") or "banded", which alone take a `DeviceArray`.
        The method is the same for all, and definiteness is not tested.
    transposed : bool
        Solve ``a.T @ x = b``.
    check : bool
        If false, nothing below is raised, warned of or mended, and the solutions of a matrix that
        is singular or not finite are NaN.
    mixed : bool
        Factor in single precision, and refine the solution to the accuracy of double. A matrix for
        which that does not converge is factored again in double. It pays for large systems with
        few right sides. Input in single precision gets such a solution too, rounded.
    device : str or Device, optional
        Where to compute, as in `matmul`.

    Returns
    -------
    ndarray or DeviceArray
        In single precision if both inputs are in single or half, and otherwise in double; complex
        if either is. The work is done in that type, as in SciPy; NumPy would work in double.
        An ``np.matrix`` if `b` is one.

    Raises
    ------
    ValueError
        If the input has a NaN or an infinity, or the factors or the solution overflow. Also if
        `a` and `b` are of pandas or xarray, and the labels of their rows disagree.
    SingularMatrixError
        If a pivot is exactly zero.

    Warns
    -----
    IllConditionedWarning
        If the estimated reciprocal condition number, in the 1-norm, is under the type's epsilon
        and scaling the rows and columns is no cure, or if the solution misses its equations.

    Notes
    -----
    Blocked Gaussian elimination with partial pivoting. The estimate is Hager's and Higham's
    (ACM TOMS 14, 1988). Each equation must be met to the rounding of its own terms. If one is not,
    the solution is refined, and if need be the matrix is scaled or reordered and factored again.
    """
    matrices, sides = as_square(a, "a"), as_operand(b, "b")
    if sides is not b:
        require_aligned(transposed_labels(a, transposed), labels_of(b), -2)
    if assume_a is not None:
        matrices = assumed(matrices, assume_a, lower, check and check_finite)
    if transposed:
        matrices = matrices.mT
    if screens := check and not check_finite:
        screened = screen_matrices(matrices), screen_sides(sides)
        matrices, sides = screened[0].array, screened[1].array
    dtype = elimination_type(matrices, sides)
    x, diagnosis = factoring.solve(matrices, sides, dtype, (check, mixed), device)
    if diagnosis:
        if diagnosis[1] >= 0:
            del x  # or the traceback would keep its memory on the device
            raise _singular_error(matrices, *diagnosis[:2])
        _warn_of_condition(matrices, diagnosis, "the solution")
    if screens:
        spoil(x, *screened)
    return x if sides is b else keeping_matrix(x, b)


def inv(
    a: Input,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
    check: bool = True,
    device: Any = None,
) -> Any:
    """The inverse of `a`, as ``numpy.linalg.inv`` gives it, with SciPy's keywords.

    It is `solve` for the identity, with the same types, errors and warning. To apply an inverse,
    `solve` is quicker and more accurate.

    Parameters
    ----------
    a : (..., n, n) array_like
        A matrix, or a stack of them. The inverse of an ``np.matrix`` is one too.
    overwrite_a, check_finite, assume_a, lower
        As in `solve`.
    check : bool
        If false, nothing is raised or warned of, and the inverse of a matrix that is singular or
        not finite is NaN.
    device : str or Device, optional
        Where to compute, as in `matmul`.
    """
    matrices = as_square(a, "a")
    if assume_a is not None:
        matrices = assumed(matrices, assume_a, lower, check and check_finite)
    if screens := check and not check_finite:
        matrices = (screened := screen_matrices(matrices)).array
    x, diagnosis = factoring.inv(matrices, elimination_type(matrices, matrices), check, device)
    if diagnosis:
        if diagnosis[1] >= 0:
            del x  # as in solve
            raise _singular_error(matrices, *diagnosis[:2])
        _warn_of_condition(matrices, diagnosis, "the inverse")
    if screens:
        spoil(x, screened)
    return x if matrices is a else keeping_matrix(x, a)


def lu_factor(
    a: Input, overwrite_a: bool = False, check_finite: bool = True, *, device: Any = None
) -> tuple[Any, Any]:
    """The LU factors of `a` with partial pivoting, as ``scipy.linalg.lu_factor`` lays them out.

    Parameters
    ----------
    a : (..., m, n) array_like
        A matrix, or a stack of them. Types are as in `solve`.
    overwrite_a, check_finite : bool
        As in `solve`.
    device : str or Device, optional
        Where to compute, as in `matmul`.

    Returns
    -------
    lu : (..., m, n) ndarray
        U on and above the diagonal, and below it L, whose diagonal of ones is not stored.
    piv : (..., min(m, n)) ndarray of int32
        Row i was swapped with row ``piv[i]``, for each i in turn.

    Raises
    ------
    ValueError
        If `a` has a NaN or an infinity, or elimination overflows.

    Warns
    -----
    IllConditionedWarning
        If a pivot is exactly zero. The factors are still right, but `lu_solve` refuses them. Also
        if the matrix is singular to working precision.
    """
    a = as_matrices(a, "a")
    refuse_too_many_rows(a)
    if not check_finite:
        a = (screened := screen_matrices(a)).array
    lu, piv, diagnosis = factoring.lu_factor(a, elimination_type(a, a), device)
    if diagnosis and diagnosis[1] >= 0:
        warn_caller(str(_singular_error(a, *diagnosis[:2])), IllConditionedWarning)
    else:
        _warn_of_condition(a, diagnosis, "a solution from its factors")
    if not check_finite:
        spoil(lu, screened)
    return lu, piv


def lu_solve(
    lu_and_piv: tuple[Input, Input],
    b: Input,
    trans: Transpose = "N",
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    device: Any = None,
) -> Any:
    """The solution x of ``op(a) @ x = b``, from the factors of a square matrix a.

    Parameters
    ----------
    lu_and_piv : (lu, piv)
        What `lu_factor` or ``scipy.linalg.lu_factor`` returned.
    b : (n,) or (..., n, k) array_like
        As in `solve`.
    trans : {"N", "T", "C", 0, 1, 2}
        ``op``: the matrix itself, its transpose, or its conjugate transpose.
    overwrite_b, check_finite : bool
        As in `solve`.
    device : str or Device, optional
        Where to compute, as in `matmul`.

    Raises
    ------
    ValueError
        If `b`, the diagonal of `lu` or the solution is not finite, or `piv` does not fit `lu`.
    SingularMatrixError
        If the diagonal of `lu` has a zero.
    """
    if not isinstance(lu_and_piv, tuple | list) or len(lu_and_piv) != 2:
        raise TypeError("the first argument must be the pair (lu, piv) that lu_factor returns")
    lu, b = as_square(lu_and_piv[0], "lu"), as_operand(b, "b")
    piv = _as_pivots(lu_and_piv[1], lu)
    dtype, transposition = elimination_type(lu, b), as_transposition(trans, "trans")
    if not check_finite:
        screened = screen_matrices(lu), screen_sides(b)
        lu, b = screened[0].array, screened[1].array
    x, diagnosis = factoring.lu_solve(lu, piv, b, dtype, transposition, device)
    if diagnosis:
        del x  # as in solve
        raise _singular_error(lu, *diagnosis[:2])
    if not check_finite:
        spoil(x, *screened)
    return x


def _as_pivots(value: Input, lu: Operand) -> Operand:
    piv = as_operand(value, "piv")
    if piv.shape != lu.shape[:-1]:
        raise ValueError(f"piv has shape {piv.shape}, but lu needs {lu.shape[:-1]}")
    if piv.size and piv.dtype.kind not in "iu":
        raise TypeError(f"piv must hold integers, not {piv.dtype}")
    return piv


def _stack_index(matrices: Operand, item: int) -> int | tuple[int, ...] | None:
    if matrices.ndim <= 3:
        return item if matrices.ndim == 3 else None
    return tuple(int(i) for i in np.unravel_index(item, matrices.shape[:-2]))


def _name_matrix(index: int | tuple[int, ...] | None) -> str:
    return "the matrix" if index is None else f"matrix {index} of the stack"


def _warn_of_condition(matrices: Operand, diagnosis: Diagnosis, result: str) -> None:
    if diagnosis:
        item, _, rcond = diagnosis
        fault = (
            f"is ill-conditioned (reciprocal condition number {rcond:.1e})"
            if rcond < np.finfo(elimination_type(matrices, matrices)).eps
            else "has equations that neither scaling nor refinement could meet"
        )
        name = _name_matrix(_stack_index(matrices, item))
        warn_caller(f"{name} {fault}: {result} may have no correct digit", IllConditionedWarning)


def _singular_error(matrices: Operand, item: int, column: int) -> SingularMatrixError:
    index = _stack_index(matrices, item)
    message = f"{_name_matrix(index)} is singular: the pivot of column {column} is exactly zero"
    return SingularMatrixError(message, column, index)
