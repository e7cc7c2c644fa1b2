"""What NumPy's keywords for a ufunc ask of the operands and the result of `matmul`."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from .._device import resident
from .._device.device_array import NUMBER_TYPES, DeviceArray, Operand
from .._device.host_memory import require_memory

Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
_Dtype: TypeAlias = np.dtype[Any]


class Options(NamedTuple):
    """The rarer keywords."""

    casting: Casting
    order: str | None
    subok: bool


def product_type(a: Operand, b: Operand, dtype: DTypeLike | None, casting: Casting) -> _Dtype:
    """The type that both operands are converted to, and that the result has."""
    chosen = np.promote_types(a.dtype, b.dtype) if dtype is None else np.dtype(dtype)
    if chosen.char not in NUMBER_TYPES:
        raise TypeError(
            f"dtype must be of booleans, integers, or floats up to float64 and complex128, "
            f"not {chosen}"
        )
    chosen = chosen.newbyteorder("=")
    require_cast("a", a.dtype, chosen, casting)
    require_cast("b", b.dtype, chosen, casting)
    return chosen


def require_cast(what: str, source: _Dtype, target: _Dtype, casting: Casting) -> None:
    if not np.can_cast(source, target, casting):
        raise TypeError(f"cannot cast {what} from {source} to {target} with casting={casting!r}")


def narrowed(array: Operand, dtype: _Dtype) -> Operand:
    """The operand, converted if `dtype` does not hold it. The core widens the others itself."""
    if np.can_cast(array.dtype, dtype):
        return array
    if isinstance(array, np.ndarray):
        size = resident.distinct_size(array) * dtype.itemsize
        require_memory(f"the copy of an operand in {dtype}", size)
        return resident.readable(array, dtype)
    if dtype.char == "e" or not np.can_cast(array.dtype, dtype, "same_kind"):
        raise TypeError(f"a DeviceArray of {array.dtype} cannot be converted to {dtype}")
    return array._copy(dtype)


def axis_orders(axes: Any, a: Operand, b: Operand, out: Operand | None) -> list[list[int]]:
    """For `a`, `b` and the result, the order of the axes that puts those in `axes` last."""
    if not isinstance(axes, list):
        raise TypeError(f"axes must be a list, not {type(axes).__name__}")
    if len(axes) != 3:
        raise ValueError("axes must have three entries: for a, for b and for the result")
    own = [min(a.ndim, 2), min(b.ndim, 2), (a.ndim > 1) + (b.ndim > 1)]
    of_result = max(a.ndim - own[0], b.ndim - own[1]) + own[2] if out is None else out.ndim
    fields = axes, (a.ndim, b.ndim, of_result), own, ("a", "b", "the result")
    return [_axis_order(*each) for each in zip(*fields, strict=True)]


def _axis_order(entry: Any, ndim: int, count: int, name: str) -> list[int]:
    last = normalize_axis_tuple(entry, ndim, f"axes of {name}")
    if len(last) != count:
        raise np.exceptions.AxisError(f"axes must name {count} axes of {name}, not {entry!r}")
    return [*(axis for axis in range(ndim) if axis not in last), *last]


def reordered(array: Operand, order: list[int]) -> Operand:
    if isinstance(array, DeviceArray):
        return array._transposed(order)
    return array.view(np.ndarray).transpose(order)


def wants_columns(order: str | None, a: Operand, b: Operand) -> bool:
    """Whether a new result must be in Fortran's order."""
    if order not in ("K", "A", "C", "F", None):
        raise ValueError(f"order must be 'K', 'A', 'C' or 'F', not {order!r}")
    if isinstance(a, DeviceArray) or isinstance(b, DeviceArray):
        if order == "F":
            raise ValueError("order='F' needs operands on the host")
        return False
    return order == "F" or (order == "A" and a.flags.f_contiguous and b.flags.f_contiguous)
