"""Where a call of linear algebra runs, whether it goes whole or in parts, and whether it fits."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from .._base.errors import DeviceError
from .._device.auto import Work, run_on
from .._device.call import Call
from .._device.choice import Team, request_team, stands_for
from .._device.device_array import DeviceArray, Operand, describe_arrays
from .._device.host_memory import require_memory
from .._device.resident import device_type, distinct_size, is_readable
from .large_product import LargeProduct
from .member import narrow
from .staging import Stage

_Result = TypeVar("_Result")
_Made = TypeVar("_Made", covariant=True)


class Cost(NamedTuple):
    """What a call takes beside its operands. Sizes are in bytes."""

    operations: float  # on numbers of the working type
    dtype: np.dtype[Any]
    results: int
    factors: int = 0  # of a whole stack, which a GPU may hold at once
    workspace: int = 0  # the part that grows with the arrays, including the factors in use
    is_product: bool = False


class _InParts(Protocol[_Made]):
    """A call on host arrays that can be cut into parts, for one device or for a team."""

    def can_be_cut(self) -> bool: ...
    def is_too_large_for(self, device: str, work: Work) -> bool: ...
    def run_on(self, title: str, device: str, may_be_repeated: bool) -> _Made: ...
    def share(self, title: str, team: Team, work: Work) -> _Made: ...


def run(
    what: str,
    device: object,
    arrays: tuple[Operand, ...],
    cost: Cost,
    work: Callable[[Stage], _Result],
    parts: _InParts[_Result] | None = None,
) -> _Result:
    holder, title = _locate(device, arrays), f"{what} of {describe_arrays(*arrays[:2])}"

    def at_once(chosen: str) -> _Result:
        _require_room(title, arrays, cost, chosen, stays=holder is not None)
        with Call(title, chosen) as place:
            return work(Stage(place, chosen, stays=holder is not None))

    requested = holder or request_team(device)
    if holder or requested == "cpu":
        return at_once(holder or "cpu")
    load = _size_up(cost, arrays)
    parts = parts if parts is not None and parts.can_be_cut() else None
    if isinstance(requested, Team):
        needs_fp64 = load.needs_fp64 or any(array.dtype.char in "dD" for array in arrays)
        requested = narrow(requested, load._replace(needs_fp64=needs_fp64), parts is not None)
    if isinstance(requested, Team):
        assert parts is not None
        require_memory(title, cost.results + cost.workspace)
        return parts.share(title, requested, load)

    def at_once_or_cut(chosen: str) -> _Result:
        if parts is None or chosen == "cpu" or not parts.is_too_large_for(chosen, load):
            return at_once(chosen)
        # Under "auto" it is no device's error, since the CPU could not take over.
        require_memory(
            title, cost.results + cost.workspace, "cpu" if requested == "auto" else chosen
        )
        return parts.run_on(title, chosen, requested == "auto")

    fits_anywhere = isinstance(parts, LargeProduct)
    least = load._replace(held_bytes=0, largest_buffer=0) if fits_anywhere else load
    return run_on(requested, lambda: least, at_once_or_cut)


def _locate(device: object, arrays: tuple[Operand, ...]) -> str | None:
    """The device that holds some of the arrays, if any does."""
    places = sorted({array.device for array in arrays if isinstance(array, DeviceArray)})
    if len(places) > 1:
        raise DeviceError(
            f"the operands are on {' and '.join(places)}: bring them together with to_device"
        )
    if places and not stands_for(device, places[0]):
        named = request_team(device)
        name = named if isinstance(named, str) else " and ".join(named.devices)
        raise DeviceError(
            f"the device is {name}, but an operand is on {places[0]}: move it with "
            "to_device, or leave device= out"
        )
    return places[0] if places else None


def _size_up(cost: Cost, arrays: tuple[Operand, ...]) -> Work:
    sizes = [cost.results + cost.factors]
    for array in arrays:
        assert isinstance(array, np.ndarray)
        sizes.append(distinct_size(array) * max(array.itemsize, cost.dtype.itemsize))
    operations = cost.operations * (4 if cost.dtype.kind == "c" else 1)
    needs_fp64 = cost.dtype.char in "dD"
    return Work(operations, sum(sizes), sum(sizes), max(sizes), needs_fp64, not cost.is_product)


def _require_room(
    title: str, arrays: tuple[Operand, ...], cost: Cost, device: str, stays: bool
) -> None:
    on_device = cost.results + cost.workspace
    for array in arrays:
        if isinstance(array, np.ndarray) and (device != "cpu" or not is_readable(array)):
            on_device += distinct_size(array) * device_type(array.dtype).itemsize
    require_memory(title, 0 if stays or device == "cpu" else cost.results, device, on_device)
