"""Whether a LINPACK size fits in memory, found out before any work."""

import bisect
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.errors import DeviceMemoryError
from .._base.text import amount_of_memory
from .._device.devices import describe
from .._device.host_memory import RESERVE, free_memory, shares_host_memory
from .._linalg.blocks import packing_bytes

# What a solve takes beside two matrices, rounded up: docs/linear-algebra.md has the parts.
PADDING_BYTES = 256  # of each row of the factors
WORKSPACE_COLUMNS = 512


class _Room(NamedTuple):
    """One limit on memory, and how much of that memory a trial needs."""

    size: int
    matrices: int
    columns: int
    reserve: int
    phrase: str  # from the need to the size, in a message
    error: type[MemoryError]

    def need(self, n: int, itemsize: int) -> int:
        row = self.matrices * n * itemsize + self.columns * itemsize + PADDING_BYTES
        return n * row + self.reserve

    def largest_order(self, itemsize: int) -> int:
        orders = range(1, math.isqrt(self.size) + 1)
        return bisect.bisect(orders, self.size, key=lambda n: self.need(n, itemsize))


def check_memory(n: int, dtype: np.dtype[Any], device: str) -> None:
    _core.empty_pools()
    room = min(_rooms(device), key=lambda room: room.largest_order(dtype.itemsize))
    need, largest = room.need(n, dtype.itemsize), room.largest_order(dtype.itemsize)
    if n > largest:
        raise room.error(
            f"n = {n} in {dtype} needs {amount_of_memory(need)} {room.phrase} "
            f"{amount_of_memory(room.size)}: {_advice(largest)}"
        )


def _advice(largest: int) -> str:
    return f"the largest n that fits is {largest}" if largest else "no n fits"


def _rooms(device: str) -> Iterator[_Room]:
    # A trial drops the host's matrix once it is uploaded, before the solve makes its copy.
    on_host = (2, WORKSPACE_COLUMNS) if shares_host_memory(device) else (1, 0)
    phrase = "of the host's memory, and this process can get"
    yield _Room(free_memory(counts_swap=False), *on_host, RESERVE, phrase, MemoryError)
    if device != "cpu":
        yield _device_room(device)
        phrase = f"in one buffer, and {device} allows"
        yield _Room(describe(device).largest_buffer, 1, 0, 0, phrase, DeviceMemoryError)


def _device_room(device: str) -> _Room:
    """Other arrays and programs may hold a part of a GPU."""
    total = describe(device).device.memory
    phrase = f"on {device}, and of its {amount_of_memory(total)} this process can get"
    free = _core.free_bytes(device)
    return _Room(free, 2, WORKSPACE_COLUMNS, packing_bytes(total), phrase, DeviceMemoryError)
