"""Whether a LINPACK size fits in memory, found out before any work."""

import bisect
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import _resident
from ._devices import describe
from ._display import amount_of_memory
from ._errors import DeviceMemoryError

PROC, CGROUPS = Path("/proc"), Path("/sys/fs/cgroup")
# What a solve takes beside two matrices, rounded up: docs/linear-algebra.md has the parts.
PADDING_BYTES = 256  # of each row of the factors
WORKSPACE_COLUMNS = 512
HOST_RESERVE, MOST_PACKING_BYTES = 128 * 2**20, 512 * 2**20


class _Room(NamedTuple):
    """Some memory, and what a trial puts in it."""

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
    room = min(_rooms(device), key=lambda room: room.largest_order(dtype.itemsize))
    need, largest = room.need(n, dtype.itemsize), room.largest_order(dtype.itemsize)
    if not _shares_host_memory(device):
        _check_free_memory(n, dtype, device, min(n, largest))
    if n > largest:
        raise room.error(
            f"n = {n} in {dtype} needs {amount_of_memory(need)} {room.phrase} "
            f"{amount_of_memory(room.size)}: {_advice(largest)}"
        )


def _advice(largest: int) -> str:
    return f"the largest n that fits is {largest}" if largest else "no n fits"


def _shares_host_memory(device: str) -> bool:
    found = describe(device)
    return found.device.kind == "cpu" or found.is_integrated


def _rooms(device: str) -> Iterator[_Room]:
    # A trial drops the host's matrix once it is uploaded, before the solve makes its copy.
    on_host = (2, WORKSPACE_COLUMNS) if _shares_host_memory(device) else (1, 0)
    phrase = "of the host's memory, and this process can get"
    yield _Room(host_memory(), *on_host, HOST_RESERVE, phrase, MemoryError)
    if device != "cpu":
        yield _device_room(device)
        phrase = f"in one buffer, and {device} allows"
        yield _Room(describe(device).largest_buffer, 1, 0, 0, phrase, DeviceMemoryError)


def _device_room(device: str) -> _Room:
    size = describe(device).device.memory
    packing = min(MOST_PACKING_BYTES, size // 16)
    return _Room(size, 2, WORKSPACE_COLUMNS, packing, f"on {device}, which has", DeviceMemoryError)


def _check_free_memory(n: int, dtype: np.dtype[Any], device: str, most: int) -> None:
    """Other programs may hold part of a GPU, and only an allocation tells how much."""
    room = _device_room(device)

    def is_refused(order: int) -> bool:
        matrix = order * order
        rest = room.need(order, dtype.itemsize) // dtype.itemsize - 2 * matrix
        try:
            _ = [_resident.empty((size,), dtype, device) for size in (matrix, matrix, rest)]
        except DeviceMemoryError:
            return True
        return False

    if most and is_refused(most):
        largest = bisect.bisect(range(1, most), False, key=is_refused)
        raise DeviceMemoryError(
            f"n = {n} in {dtype} needs {amount_of_memory(room.need(n, dtype.itemsize))} on "
            f"{device}, and too much of its {amount_of_memory(room.size)} is in use: "
            f"{_advice(largest)}"
        )


def host_memory() -> int:
    """The bytes that this process can still take without swapping, or being killed."""
    amounts = [describe("cpu").device.memory, *_container_allowances()]
    if available := re.search(r"^MemAvailable: +(\d+) kB", _read(PROC / "meminfo"), re.M):
        amounts.append(1024 * int(available[1]))
    return max(0, min(amounts))


def _container_allowances() -> Iterator[int]:
    """What each limit of a container or a batch job leaves, in either version of cgroups."""
    groups = re.findall(r"^\d+:(memory|):/(.*)$", _read(PROC / "self/cgroup"), re.M)
    for controller, group in groups:
        limit_file = "memory.limit_in_bytes" if controller else "memory.max"
        for level in (Path(group), *Path(group).parents):
            folder = CGROUPS / controller / level
            if (limit := _read(folder / limit_file).strip()).isdecimal():
                # The rest of a group's use is mostly cached files, which give way.
                held = re.search(r"^(?:anon|total_rss) (\d+)", _read(folder / "memory.stat"), re.M)
                yield int(limit) - (int(held[1]) if held else 0)


def _read(path: Path) -> str:
    """Empty where the system has no such file."""
    try:
        return path.read_text(errors="surrogateescape")
    except OSError:
        return ""
