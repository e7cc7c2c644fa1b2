"""Matrix products and Gaussian elimination: the rules for types, and the errors."""

import numbers
import warnings
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._devices import request
from ._errors import DeviceError, IllConditionedWarning, SingularMatrixError

_Array: TypeAlias = NDArray[Any]
_Dtype: TypeAlias = np.dtype[Any]
_Transpose: TypeAlias = Literal["N", "T", "C", 0, 1, 2]

_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_REAL_TYPES = frozenset("?bBhHiIlLqQefd")
_TRANSPOSES = {"N": False, "T": True, "C": True, 0: False, 1: True, 2: True}


def matmul(a: ArrayLike, b: ArrayLike, out: _Array | None = None, *, device: Any = None) -> Any:
    """The matrix product of `a` and `b`, as ``numpy.matmul`` gives it.

    Vectors, stacks, broadcasting and the result's type follow NumPy. Integers are exact and wrap
    around, booleans use "and" and "or", and float16 is computed in float32.

    Parameters
    ----------
    a, b : array_like
        Real arrays of at least one dimension, with any strides.
    out : ndarray, optional
        Receives the result, under NumPy's "same_kind" casting. It may overlap `a` or `b`.
    device : str or Device, optional
        Where to compute. The default is ``HPDEV_DEVICE``, else "auto".

    Returns
    -------
    ndarray or scalar
        `out` if it was given; a scalar for two vectors.

    Notes
    -----
    Blocks of the operands are packed and multiplied by SIMD micro-kernels, on OpenMP threads
    (Goto and van de Geijn, ACM TOMS 34, 2008).
    """
    a, b = _as_real(a, "a"), _as_real(b, "b")
    dtype = np.promote_types(a.dtype, b.dtype)
    if isinstance(out, tuple) and len(out) == 1:
        (out,) = out
    if out is not None:
        _require_output(out, "out", dtype)
        if _is_usable_output(out, dtype):
            return _core.gemm(a, b, out, 1, 0, _host(device))
    working = _FLOAT32 if dtype.char == "e" else dtype
    target = working if out is None else np.empty(out.shape, working)
    result = _core.gemm(a, b, target, 1, 0, _host(device))
    if working is not dtype:
        result = result.astype(dtype)
    if out is None:
        return result if result.ndim else result[()]
    np.copyto(out, result)
    return out


def gemm(
    a: ArrayLike,
    b: ArrayLike,
    c: _Array | None = None,
    *,
    alpha: float = 1,
    beta: float = 0,
    trans_a: _Transpose = "N",
    trans_b: _Transpose = "N",
    device: Any = None,
) -> _Array:
    """Sets `c` to ``alpha * op(a) @ op(b) + beta * c``, and returns it.

    The work is done in the common type of `a`, `b` and `c`: at least float32, and float64 if all
    are integers or booleans.

    Parameters
    ----------
    a, b : array_like
        Matrices, or stacks of them that broadcast.
    c : ndarray, optional
        A floating-point array, updated in place. It may overlap `a` or `b`. Without it the result
        is a new array, and `beta` must be 0.
    alpha, beta : float
        As in BLAS, `c` is not read if ``beta == 0``, nor are `a` and `b` if ``alpha == 0``.
    trans_a, trans_b : {"N", "T", "C"}
        ``op``: the matrix itself, its transpose, or its conjugate transpose.
    device : str or Device, optional
        Where to compute.
    """
    a, b = _as_matrices(a, "a"), _as_matrices(b, "b")
    a = a.mT if _is_transposed(trans_a, "trans_a") else a
    b = b.mT if _is_transposed(trans_b, "trans_b") else b
    alpha, beta = _as_weight(alpha, "alpha"), _as_weight(beta, "beta")
    dtype = np.promote_types(a.dtype, b.dtype)
    if c is None:
        if beta != 0:
            raise ValueError("beta is not 0, but there is no c for it to scale")
        dtype = np.promote_types(dtype, _FLOAT32 if dtype.kind == "f" else _FLOAT64)
        return _core.gemm(a, b, dtype, alpha, 0, _host(device))
    _require_output(c, "c", _FLOAT64)
    dtype = np.result_type(dtype, _as_matrices(c, "c").dtype, _FLOAT32)
    if _is_usable_output(c, dtype):
        return _core.gemm(a, b, c, alpha, beta, _host(device))
    copy = np.array(c, dtype) if beta != 0 else np.empty(c.shape, dtype)
    np.copyto(c, _core.gemm(a, b, copy, alpha, beta, _host(device)))
    return c


def solve(a: ArrayLike, b: ArrayLike, *, check: bool = True, device: Any = None) -> _Array:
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
    device : str or Device, optional
        Where to compute.

    Returns
    -------
    ndarray
        float32 if both inputs are float32 or float16, and otherwise float64. The work is done in
        that type, as in SciPy; NumPy would work in float64 and round.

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
    a, b = _as_square(a, "a"), _as_real(b, "b")
    x, diagnosis = _core.solve(a, b, _elimination_type(a, b), check, _host(device))
    if diagnosis:
        item, zero_column, rcond = diagnosis
        if zero_column >= 0:
            raise _singular_error(a, item, zero_column)
        warnings.warn(
            f"{_name_matrix(_stack_index(a, item))} is ill-conditioned (reciprocal condition "
            f"number {rcond:.1e}): the solution may have no correct digit",
            IllConditionedWarning,
            stacklevel=2,
        )
    return x


def lu_factor(a: ArrayLike, *, device: Any = None) -> tuple[_Array, NDArray[np.int32]]:
    """The LU factors of `a` with partial pivoting, as ``scipy.linalg.lu_factor`` lays them out.

    Parameters
    ----------
    a : (..., m, n) array_like
        A matrix, or a stack of them. Types are as in `solve`.
    device : str or Device, optional
        Where to compute.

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
    a = _as_matrices(a, "a")
    if a.shape[-2] > np.iinfo(np.int32).max:
        raise ValueError(f"a has {a.shape[-2]} rows, more than 32-bit pivots can number")
    lu = np.empty(a.shape, _elimination_type(a, a))
    piv = np.empty((*a.shape[:-2], min(a.shape[-2:])), np.int32)
    _, diagnosis = _core.lu_factor(a, lu, piv, _host(device))
    if diagnosis:
        warnings.warn(str(_singular_error(a, *diagnosis[:2])), IllConditionedWarning, stacklevel=2)
    return lu, piv


def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    *,
    trans: _Transpose = "N",
    device: Any = None,
) -> _Array:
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
        Where to compute.

    Raises
    ------
    ValueError
        If `b`, the diagonal of `lu` or the solution is not finite, or `piv` does not fit `lu`.
    SingularMatrixError
        If the diagonal of `lu` has a zero.
    """
    if not isinstance(lu_and_piv, tuple | list) or len(lu_and_piv) != 2:
        raise TypeError("the first argument must be the pair (lu, piv) that lu_factor returns")
    lu, b = _as_square(lu_and_piv[0], "lu"), _as_real(b, "b")
    piv = _as_pivots(lu_and_piv[1], lu)
    lu = lu.astype(_elimination_type(lu, b), copy=False)
    x, diagnosis = _core.lu_solve(lu, piv, b, _is_transposed(trans, "trans"), _host(device))
    if diagnosis:
        raise _singular_error(lu, *diagnosis[:2])
    return x


def _refuse_masked(value: object, name: str) -> None:
    if isinstance(value, np.ndarray) and np.ma.is_masked(value):
        raise ValueError(f"{name} has masked entries: give them a value with {name}.filled(...)")


def _as_real(value: ArrayLike, name: str) -> _Array:
    if type(value) is not np.ndarray:
        _refuse_masked(value, name)
        value = np.asarray(value)
    if value.dtype.char in _REAL_TYPES:
        return value
    if value.dtype.kind == "c":
        raise TypeError(f"{name} is complex, and this version of hpdev takes only real arrays")
    raise TypeError(
        f"{name} has dtype {value.dtype}: use a dense array of booleans, integers, "
        "or floats up to float64"
    )


def _as_matrices(value: ArrayLike, name: str) -> _Array:
    array = _as_real(value, name)
    if array.ndim < 2:
        raise np.linalg.LinAlgError(
            f"{name} must be a matrix or a stack of matrices, but has shape {array.shape}"
        )
    return array


def _as_square(value: ArrayLike, name: str) -> _Array:
    array = _as_matrices(value, name)
    if array.shape[-1] != array.shape[-2]:
        raise np.linalg.LinAlgError(f"{name} must be square, but has shape {array.shape}")
    return array


def _as_pivots(value: ArrayLike, lu: _Array) -> NDArray[np.int32]:
    """A checked copy, which no other thread can change while the core follows it."""
    piv = np.array(_as_real(value, "piv"))
    if piv.shape != lu.shape[:-1]:
        raise ValueError(f"piv has shape {piv.shape}, but lu needs {lu.shape[:-1]}")
    if piv.size and piv.dtype.kind not in "iu":
        raise TypeError(f"piv must hold integers, not {piv.dtype}")
    if piv.size and (piv.min() < 0 or piv.max() >= lu.shape[-1]):
        raise ValueError(f"piv must hold row numbers from 0 to {lu.shape[-1] - 1}")
    return np.ascontiguousarray(piv, np.int32)


def _as_weight(value: float, name: str) -> float:
    if type(value) not in (int, float):
        array = np.asarray(value)
        if array.ndim or array.dtype.char not in _REAL_TYPES:
            raise TypeError(f"{name} must be a real number, not {value!r}")
    return float(value)


def _is_transposed(value: object, name: str) -> bool:
    key = value.upper() if isinstance(value, str) else value
    if not isinstance(key, str | numbers.Integral) or key not in _TRANSPOSES:
        raise ValueError(f"{name} must be 'N', 'T' or 'C' (or 0, 1 or 2), not {value!r}")
    return _TRANSPOSES[key]


def _require_output(array: object, name: str, dtype: _Dtype) -> None:
    if not isinstance(array, np.ndarray):
        raise TypeError(f"{name} must be a NumPy array, not {type(array).__name__}")
    if type(array) is not np.ndarray:
        _refuse_masked(array, name)
    if not array.flags.writeable:
        raise ValueError(f"{name} is read-only")
    if array.dtype != dtype and (
        array.dtype.kind not in "biufc" or not np.can_cast(dtype, array.dtype, "same_kind")
    ):
        raise TypeError(f"{name} has dtype {array.dtype}, which cannot hold a {dtype} result")


def _is_usable_output(array: _Array, dtype: _Dtype) -> bool:
    """Whether the core can write a result of this type straight into the array."""
    return array.dtype == dtype and dtype.char != "e" and array.flags.aligned


def _elimination_type(a: _Array, b: _Array) -> _Dtype:
    return _FLOAT32 if a.dtype.char in "ef" and b.dtype.char in "ef" else _FLOAT64


def _stack_index(matrices: _Array, item: int) -> int | tuple[int, ...] | None:
    if matrices.ndim <= 3:
        return item if matrices.ndim == 3 else None
    return tuple(int(i) for i in np.unravel_index(item, matrices.shape[:-2]))


def _name_matrix(index: int | tuple[int, ...] | None) -> str:
    return "the matrix" if index is None else f"matrix {index} of the stack"


def _singular_error(matrices: _Array, item: int, column: int) -> SingularMatrixError:
    index = _stack_index(matrices, item)
    message = f"{_name_matrix(index)} is singular: the pivot of column {column} is exactly zero"
    return SingularMatrixError(message, column, index)


def _host(device: object) -> str:
    if request(device) not in ("cpu", "auto"):
        raise DeviceError("linear algebra runs only on 'cpu'")
    return "cpu"
