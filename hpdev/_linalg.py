"""Matrix products and Gaussian elimination: the rules for types, and the errors."""

import numbers
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _core, _staging
from ._choice import is_plain
from ._device_array import (
    NUMBER_TYPES,
    DeviceArray,
    Operand,
    as_device_array,
    as_operand,
    refuse_masked,
)
from ._errors import IllConditionedWarning, SingularMatrixError, warn_caller
from ._matrices import (
    COMPLEX64,
    COMPLEX128,
    FLOAT32,
    FLOAT64,
    Input,
    as_matrices,
    as_square,
    elimination_type,
    refuse_too_many_rows,
)
from ._product import Weights
from ._stacks import Diagnosis

_Dtype: TypeAlias = np.dtype[Any]
_Transpose: TypeAlias = Literal["N", "T", "C", 0, 1, 2]

_TRANSPOSES = {"N": 0, "T": 1, "C": 2, 0: 0, 1: 1, 2: 2}
_PLAIN_PRODUCT = Weights()


def matmul(a: Input, b: Input, out: Any = None, *, device: Any = None) -> Any:
    """The matrix product of `a` and `b`, as ``numpy.matmul`` gives it.

    Vectors, stacks, broadcasting and the result's type follow NumPy. Integers are exact and wrap
    around, booleans use "and" and "or", and float16 is computed in float32.

    Parameters
    ----------
    a, b : array_like or DeviceArray
        Arrays of at least one dimension, with any strides. A CUDA array of CuPy, PyTorch or JAX
        counts as a `DeviceArray`, here and in the other functions of linear algebra.
    out : ndarray or DeviceArray, optional
        Receives the result, under NumPy's "same_kind" casting. It may overlap `a` or `b`.
    device : str, Device, list or dict, optional
        Where to compute. The default is that of an operand on a device, else that of
        `use_device`, else ``HPDEV_DEVICE``, else "auto". With "all", a list or a dict of shares,
        those devices share a product or a stack, and the fastest takes a single factorisation.

    Returns
    -------
    ndarray, scalar or DeviceArray
        `out` if it was given; else a `DeviceArray` if an operand is one; a scalar for two vectors.

    Notes
    -----
    Blocks of the operands are packed and multiplied in tiles that stay in registers
    (Goto and van de Geijn, ACM TOMS 34, 2008).
    """
    if is_plain(device, a, b) and (result := _core.matmul_alike(a, b, out)) is not None:
        return result
    a, b = as_operand(a, "a"), as_operand(b, "b")
    dtype = np.promote_types(a.dtype, b.dtype)
    working = FLOAT32 if dtype.char == "e" else dtype
    if isinstance(out, tuple) and len(out) == 1:
        (out,) = out
    if out is None:
        result = _staging.gemm("matmul", a, b, None, working, _PLAIN_PRODUCT, device)
        if isinstance(result, DeviceArray):
            return result
        result = result if working is dtype else result.astype(dtype)
        return result if result.ndim else result[()]
    target = _as_output(out, "out", dtype)
    if _is_usable_output(target, dtype):
        _staging.gemm("matmul", a, b, target, working, _PLAIN_PRODUCT, device)
    else:
        copy = np.empty(out.shape, working)
        _staging.gemm("matmul", a, b, copy, working, _PLAIN_PRODUCT, device)
        np.copyto(out, copy.astype(dtype, copy=False))
    return out


def gemm(
    a: Input,
    b: Input,
    c: Any = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    trans_a: _Transpose = "N",
    trans_b: _Transpose = "N",
    device: Any = None,
) -> Any:
    """Set `c` to ``alpha * op(a) @ op(b) + beta * c``, and return it.

    The work is done in the common type of `a`, `b` and `c`: at least float32, and float64 if all
    are integers or booleans. It is complex if `alpha` or `beta` is.

    Parameters
    ----------
    a, b : array_like
        Matrices, or stacks of them that broadcast.
    c : ndarray or DeviceArray, optional
        A floating-point array, updated in place. It may overlap `a` or `b`. Without it the result
        is a new array, and `beta` must be 0.
    alpha, beta : float or complex
        As in BLAS, `c` is not read if ``beta == 0``, nor are `a` and `b` if ``alpha == 0``.
    trans_a, trans_b : {"N", "T", "C"}
        ``op``: the matrix itself, its transpose, or its conjugate transpose.
    device : str or Device, optional
        Where to compute, as in `matmul`.
    """
    a, b = as_matrices(a, "a"), as_matrices(b, "b")
    op_a, op_b = _as_transposition(trans_a, "trans_a"), _as_transposition(trans_b, "trans_b")
    a, b = a.mT if op_a else a, b.mT if op_b else b
    alpha, beta = _as_weight(alpha, "alpha"), _as_weight(beta, "beta")
    weights = Weights(alpha, beta, op_a == 2, op_b == 2)
    least = COMPLEX64 if isinstance(alpha, complex) or isinstance(beta, complex) else FLOAT32
    dtype = np.promote_types(a.dtype, b.dtype)
    if c is None:
        if beta != 0:
            raise ValueError("beta is not 0, but there is no c for it to scale")
        dtype = np.promote_types(dtype if dtype.kind in "fc" else FLOAT64, least)
        return _staging.gemm("gemm", a, b, None, dtype, weights, device)
    is_complex = dtype.kind == "c" or least.kind == "c"
    target = _as_output(c, "c", COMPLEX128 if is_complex else FLOAT64)
    dtype = np.result_type(dtype, as_matrices(target, "c").dtype, least)
    if _is_usable_output(target, dtype):
        _staging.gemm("gemm", a, b, target, dtype, weights, device)
    else:
        copy = np.array(c, dtype) if beta != 0 else np.empty(c.shape, dtype)
        np.copyto(c, _staging.gemm("gemm", a, b, copy, dtype, weights, device))
    return c


def solve(
    a: Input, b: Input, *, check: bool = True, mixed: bool = False, device: Any = None
) -> Any:
    """The solution x of ``a @ x = b``, as ``numpy.linalg.solve`` gives it.

    Parameters
    ----------
    a : (..., n, n) array_like
        A matrix, or a stack of them.
    b : (n,) or (..., n, k) array_like
        One vector, or right sides in columns. Stacks broadcast.
    check : bool
        If false, nothing below is raised or warned of, and the solutions of a matrix that is
        singular or not finite are NaN.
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

    Raises
    ------
    ValueError
        If the input has a NaN or an infinity, or the factors or the solution overflow.
    SingularMatrixError
        If a pivot is exactly zero.

    Warns
    -----
    IllConditionedWarning
        If the estimated reciprocal condition number, in the 1-norm, is under the type's epsilon.

    Notes
    -----
    Blocked Gaussian elimination with partial pivoting. The estimate is Hager's and Higham's
    (ACM TOMS 14, 1988).
    """
    a, b = as_square(a, "a"), as_operand(b, "b")
    x, diagnosis = _staging.solve(a, b, elimination_type(a, b), (check, mixed), device)
    if diagnosis and diagnosis[1] >= 0:
        del x  # or the traceback would keep its memory on the device
        raise _singular_error(a, *diagnosis[:2])
    _warn_of_condition(a, diagnosis, "solution")
    return x


def inv(a: Input, *, check: bool = True, device: Any = None) -> Any:
    """The inverse of `a`, as ``numpy.linalg.inv`` gives it.

    It is `solve` for the identity, with the same types, errors and warning. To apply an inverse,
    `solve` is quicker and more accurate.

    Parameters
    ----------
    a : (..., n, n) array_like
        A matrix, or a stack of them.
    check : bool
        If false, nothing is raised or warned of, and the inverse of a matrix that is singular or
        not finite is NaN.
    device : str or Device, optional
        Where to compute, as in `matmul`.
    """
    a = as_square(a, "a")
    x, diagnosis = _staging.inv(a, elimination_type(a, a), check, device)
    if diagnosis and diagnosis[1] >= 0:
        del x  # as in solve
        raise _singular_error(a, *diagnosis[:2])
    _warn_of_condition(a, diagnosis, "inverse")
    return x


def lu_factor(a: Input, *, device: Any = None) -> tuple[Any, Any]:
    """The LU factors of `a` with partial pivoting, as ``scipy.linalg.lu_factor`` lays them out.

    Parameters
    ----------
    a : (..., m, n) array_like
        A matrix, or a stack of them. Types are as in `solve`.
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
        If a pivot is exactly zero. The factors are still right, but `lu_solve` refuses them.
    """
    a = as_matrices(a, "a")
    refuse_too_many_rows(a)
    lu, piv, diagnosis = _staging.lu_factor(a, elimination_type(a, a), device)
    if diagnosis:
        warn_caller(str(_singular_error(a, *diagnosis[:2])), IllConditionedWarning)
    return lu, piv


def lu_solve(
    lu_and_piv: tuple[Input, Input],
    b: Input,
    *,
    trans: _Transpose = "N",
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
    dtype, transposition = elimination_type(lu, b), _as_transposition(trans, "trans")
    x, diagnosis = _staging.lu_solve(lu, piv, b, dtype, transposition, device)
    if diagnosis:
        del x  # as in solve
        raise _singular_error(lu, *diagnosis[:2])
    return x


def _as_pivots(value: Input, lu: Operand) -> Operand:
    piv = as_operand(value, "piv")
    if piv.shape != lu.shape[:-1]:
        raise ValueError(f"piv has shape {piv.shape}, but lu needs {lu.shape[:-1]}")
    if piv.size and piv.dtype.kind not in "iu":
        raise TypeError(f"piv must hold integers, not {piv.dtype}")
    return piv


def _as_weight(value: complex, name: str) -> complex:
    if type(value) not in (int, float):
        array = np.asarray(value)
        if array.ndim or array.dtype.char not in NUMBER_TYPES:
            raise TypeError(f"{name} must be a number, not {value!r}")
        if array.dtype.kind == "c":
            return complex(value)
    return float(value.real)


def _as_transposition(value: object, name: str) -> int:
    key = value.upper() if isinstance(value, str) else value
    if not isinstance(key, str | numbers.Integral) or key not in _TRANSPOSES:
        raise ValueError(f"{name} must be 'N', 'T' or 'C' (or 0, 1 or 2), not {value!r}")
    return _TRANSPOSES[key]


def _as_output(value: object, name: str, dtype: _Dtype) -> Operand:
    array = value if isinstance(value, np.ndarray) else as_device_array(value, name)
    if array is None:
        raise TypeError(
            f"{name} must be a NumPy array or a DeviceArray, not {type(value).__name__}"
        )
    if type(array) is not np.ndarray:
        refuse_masked(array, name)
    if isinstance(array, DeviceArray) and array._storage.read_only:
        raise ValueError(f"{name} is read-only, or not aligned")
    if isinstance(array, np.ndarray) and not array.flags.writeable:
        raise ValueError(f"{name} is read-only")
    if array.dtype != dtype and (
        array.dtype.kind not in "biufc" or not np.can_cast(dtype, array.dtype, "same_kind")
    ):
        raise TypeError(f"{name} has dtype {array.dtype}, which cannot hold a {dtype} result")
    return array


def _is_usable_output(array: Operand, dtype: _Dtype) -> bool:
    """Whether a result of this type can go straight into the array, with no copy made here."""
    if isinstance(array, DeviceArray):
        return True
    return array.dtype == dtype and dtype.char != "e" and array.flags.aligned


def _stack_index(matrices: Operand, item: int) -> int | tuple[int, ...] | None:
    if matrices.ndim <= 3:
        return item if matrices.ndim == 3 else None
    return tuple(int(i) for i in np.unravel_index(item, matrices.shape[:-2]))


def _name_matrix(index: int | tuple[int, ...] | None) -> str:
    return "the matrix" if index is None else f"matrix {index} of the stack"


def _warn_of_condition(matrices: Operand, diagnosis: Diagnosis, result: str) -> None:
    if diagnosis:
        item, _, rcond = diagnosis
        warn_caller(
            f"{_name_matrix(_stack_index(matrices, item))} is ill-conditioned (reciprocal "
            f"condition number {rcond:.1e}): the {result} may have no correct digit",
            IllConditionedWarning,
        )


def _singular_error(matrices: Operand, item: int, column: int) -> SingularMatrixError:
    index = _stack_index(matrices, item)
    message = f"{_name_matrix(index)} is singular: the pivot of column {column} is exactly zero"
    return SingularMatrixError(message, column, index)
