"""Determinants, and their logarithms."""

import cmath
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.errors import warn_caller
from .._device.choice import is_plain
from .._device.device_array import Operand
from .._device.host_memory import require_memory
from . import factoring
from .matrices import Input, as_square, elimination_type, unwrapped


class SlogdetResult(NamedTuple):
    """What `slogdet` returns. The determinant is ``sign * exp(logabsdet)``.

    Attributes
    ----------
    sign : scalar, ndarray or DeviceArray
        1 or -1, or a complex number of modulus 1; 0 where a pivot is exactly zero.
    logabsdet : scalar, ndarray or DeviceArray
        The natural logarithm of the determinant's modulus; -inf where the sign is 0.
    """

    sign: Any
    logabsdet: Any


def det(
    a: Input, overwrite_a: bool = False, check_finite: bool = False, *, device: Any = None
) -> Any:
    """The determinant of `a`, as ``numpy.linalg.det`` gives it.

    Parameters
    ----------
    a : (..., n, n) array_like
        A matrix, or a stack of them. Types are as in `solve`.
    overwrite_a : bool
        SciPy's permission to overwrite `a`, which is never used.
    check_finite : bool
        If true, a NaN or an infinity in `a` raises ValueError. That is SciPy's default, and not
        NumPy's.
    device : str or Device, optional
        Where to compute, as in `matmul`.

    Returns
    -------
    scalar, ndarray or DeviceArray
        Infinite or 0 if it is beyond the range of its type, where `slogdet` still serves. NaN for
        a matrix that is not finite, or whose elimination overflows.

    Warns
    -----
    RuntimeWarning
        If a determinant overflows, or underflows to 0.
    """
    if is_plain(device, a, a) and (value := _core.plain_det(a)) is not None:
        return value
    a = as_square(a, "a")
    (result,) = factoring.determinant(a, elimination_type(a, a), False, device)
    values = np.asarray(result)
    if not _is_in_range(values):
        if check_finite and np.isnan(values).any() and not np.isfinite(np.asarray(a)).all():
            raise ValueError("a contains NaN or infinity")
        _warn_of_range(a, values, device)
    return unwrapped(result)


def _is_in_range(values: NDArray[Any]) -> bool:
    if not values.ndim:
        return (value := values.item()) != 0 and cmath.isfinite(value)
    return bool(values.all() and np.isfinite(values).all())


def _warn_of_range(a: Operand, values: NDArray[Any], device: object) -> None:
    if np.isinf(values).any():
        fault = "overflows"
    elif _has_regular_matrix(a, values == 0, device):
        fault = "underflows to 0 in"
    else:
        return
    warn_caller(f"a determinant {fault} {values.dtype}: slogdet gives its sign and logarithm")


def _has_regular_matrix(a: Operand, among: NDArray[np.bool], device: object) -> bool:
    """Whether one of these matrices has no zero pivot, which takes factoring them again."""
    if not among.any():
        return False
    if isinstance(a, np.ndarray) and not among.all():
        size = int(np.count_nonzero(among)) * a.shape[-1] ** 2 * a.itemsize
        require_memory("the copy of the matrices whose determinant is 0", size)
        a = a[among]
        among = among[among]
    signs, _ = factoring.determinant(a, elimination_type(a, a), True, device)
    return bool(np.asarray(signs)[among].any())


def slogdet(a: Input, *, device: Any = None) -> SlogdetResult:
    """The sign and the logarithm of the determinant, as ``numpy.linalg.slogdet`` gives them.

    Parameters
    ----------
    a : (..., n, n) array_like
        A matrix, or a stack of them. Both results are NaN where `det` is.
    device : str or Device, optional
        Where to compute, as in `matmul`.
    """
    a = as_square(a, "a")
    sign, logarithm = factoring.determinant(a, elimination_type(a, a), True, device)
    return SlogdetResult(unwrapped(sign), unwrapped(logarithm))
