"""SciPy's ``check_finite=False``: input that is not finite gives NaN, and the other checks stay.

The core checks everything or nothing. So it gets harmless values in place of the bad ones, and
the results that come of those are then set to NaN.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._device.device_array import DeviceArray, Operand
from .._device.host_memory import require_memory


class Screened(NamedTuple):
    """An operand with its bad parts replaced, and a mask of them with the same number of axes."""

    array: Operand
    is_bad: NDArray[np.bool] | None = None


def screen_matrices(a: Operand) -> Screened:
    """Puts the identity in place of each matrix that is not finite."""
    if isinstance(a, DeviceArray) or (is_bad := _find(a, (-2, -1))) is None:
        return Screened(a)
    return Screened(np.where(is_bad, np.eye(*a.shape[-2:], dtype=a.dtype), a), is_bad)


def screen_sides(b: Operand) -> Screened:
    """Puts zeros in place of each right side that is not finite."""
    if isinstance(b, DeviceArray) or not b.ndim or (is_bad := _find(b, -min(b.ndim, 2))) is None:
        return Screened(b)
    return Screened(np.where(is_bad, b.dtype.type(0), b), is_bad)


def spoil(result: Operand, a: Screened, b: Screened | None = None) -> None:
    """Sets to NaN what came of the replacements."""
    masks = [a.is_bad, b.is_bad if b else None]
    if b and b.array.ndim == 1 and a.is_bad is not None:
        masks[0] = a.is_bad[..., 0]
    for mask in masks:
        if mask is None:
            continue
        if isinstance(result, DeviceArray):
            raise ValueError("the input contains NaN or infinity, which a DeviceArray call refuses")
        np.copyto(result, np.nan, where=mask)


def _find(array: NDArray[Any], axes: int | tuple[int, int]) -> NDArray[np.bool] | None:
    require_memory("the search for NaN and infinity", array.size)
    is_finite = np.isfinite(array)
    if is_finite.all():
        return None
    require_memory("the copy of an operand that is not finite", array.nbytes)
    return ~np.asarray(is_finite.all(axes, keepdims=True))
