"""Floats that are all small multiples of one unit, such as 1, 1/4 or 0.1, were hardly rounded."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._device.device_array import Operand
from . import reducing
from .rationals import Numbers, on_host
from .reducing import Doubt, Echelon

# For each size of float, the most bits that all entries together may span, and the most that one
# may have unless all are whole. Rounded numbers are hardly ever so short.
_BITS = {4: (16, 5), 8: (40, 13)}
_DIGITS = {4: 3, 8: 7}  # the most that they may span, in a unit that is no power of two
_BAND = 2**16  # entries that are looked at together, so that most matrices fail at the first look


def checked_exactly(found: Echelon, a: Operand, b: Operand, has_b: bool) -> Echelon:
    """Gives such floats their exact verdict. Where that was found already, its numbers stay."""
    rank, (rows, columns) = len(found.pivots), a.shape
    may_contradict = has_b and found.consistent and rank < rows
    if rank == min(rows, columns) and not (found.doubt or may_contradict):
        return found
    matrix, sides = (on_host(each).astype(found.rref.dtype, copy=False) for each in (a, b))
    if _as_whole(matrix[0]) is not None and (whole := _as_whole(matrix)) is not None:
        whole_sides = _as_whole(sides)
    elif (in_unit := _in_common_unit(matrix, sides)) is not None:
        matrix, sides = in_unit
        whole, whole_sides = _parts(matrix).astype(np.int64), None
    else:
        return found
    exact_rank, consistent = reducing.exact_verdict(whole, whole_sides)
    if whole_sides is None:
        consistent = found.consistent or exact_rank == rows
    if (exact_rank, consistent) == (rank, found.consistent):
        is_of_b = whole_sides is None and found.doubt and found.doubt.rank == rank
        return found if is_of_b else found._replace(doubt=None)
    if matrix.imag.any():  # exact forms are real
        return found._replace(doubt=Doubt(exact_rank, consistent, reducing.IF_PRECISE))
    is_exact = whole_sides is not None
    return reducing.make_exact(found, matrix.real, Numbers(sides, sides if is_exact else None))


def _as_whole(array: NDArray[Any]) -> NDArray[np.int64] | None:
    """A stack of the real and any imaginary parts times one power of two, if they are so short."""
    parts = _parts(array)
    span, length = _BITS[parts.itemsize]
    top = np.frexp(abs(parts).max(initial=0))[1]
    if top <= span and (parts == np.rint(parts)).all():
        return parts.astype(np.int64)
    scaled, leading = np.ldexp(parts, span - top), np.ldexp(np.frexp(parts)[0], length)
    is_short = (leading == np.rint(leading)) & (scaled == np.rint(scaled))
    return scaled.astype(np.int64) if (is_short & ((scaled == 0) == (parts == 0))).all() else None


def _in_common_unit(a: NDArray[Any], b: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """The system divided by its least entry or by a power of ten, if that makes `a` whole."""
    sizes = abs(_parts(a))
    most = 10 ** _DIGITS[sizes.itemsize]
    bands = np.array_split(a, min(len(a), 1 + a.size // _BAND))
    with np.errstate(all="ignore"):
        decade = 10 ** np.ceil(np.log10(float(sizes.max())))
        for unit in (float(sizes.min(where=sizes > 0, initial=np.inf)), decade / most):
            counts = (_counted(band, unit) for band in bands)
            if all(((each == each.round()) & (abs(each) <= most)).all() for each in counts):
                whole, sides = (
                    np.vstack([_counted(band, unit) for band in bands]),
                    _counted(b, unit),
                )
                return (whole, sides) if np.isfinite(sides).all() and np.isfinite(unit) else None
    return None


def _counted(array: NDArray[Any], unit: float) -> NDArray[Any]:
    """In double precision, and whole where only rounding is in the way."""
    counts = array.astype(np.result_type(array, float)) / unit
    is_whole = abs(counts - counts.round()) <= 2 * np.finfo(array.dtype).eps * abs(counts)
    return np.asarray(np.where(is_whole, counts.round(), counts))


def _parts(array: NDArray[Any]) -> NDArray[Any]:
    return np.asarray([array.real, array.imag] if array.dtype.kind == "c" else array[None])
