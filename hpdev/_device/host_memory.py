"""How much of the host's memory is left, and the refusal of a call that needs more.

Linux grants an allocation that it cannot fill, and kills the process when the pages are written.
"""

import re
from pathlib import Path

from .. import _core
from .._base.errors import DeviceMemoryError
from .._base.host_os import memory_limits
from .._base.text import amount_of_memory
from .devices import describe

PROC, CGROUPS = Path("/proc"), Path("/sys/fs/cgroup")
# Calls that need fewer bytes are not checked, since asking the system would noticeably slow them.
LEAST_CHECKED, LEAST_CHECKED_IN_CHARTS = 256 << 20, 4 << 20
RESERVE = 128 << 20  # for the threads' stacks and workspaces


def require_memory(what: str, on_host: int, device: str = "cpu", on_device: int = 0) -> None:
    """Raises MemoryError if the host has no room for new arrays of these sizes in bytes.

    A device with memory of its own refuses its part by itself.
    """
    if on_host + on_device < LEAST_CHECKED:
        return
    need = on_host + on_device * shares_host_memory(device) + RESERVE
    if need > (free := _room_for(need)):
        raise (MemoryError if device == "cpu" else DeviceMemoryError)(
            f"out of memory: {what} needs {amount_of_memory(need)} of the host's memory, and this "
            f"process can get {amount_of_memory(free)}"
        )


def require_room(needed: int, what: str, promised: int = 0) -> None:
    """Raises MemoryError if a chart's arrays do not fit. Its workspace shrinks to what is left."""
    if needed > LEAST_CHECKED_IN_CHARTS and needed > (free := _room_for(needed, promised)):
        raise MemoryError(
            f"{what} need {amount_of_memory(needed)}, and this process has room for "
            f"{amount_of_memory(free)}"
        )


def _room_for(need: int, promised: int = 0) -> int:
    """The free memory, after devices have given up their idle buffers if it was too little."""
    free = free_memory(promised)
    return free_memory(promised) if need > free and _core.empty_pools() else free


def shares_host_memory(device: str) -> bool:
    found = describe(device)
    return found.device.kind == "cpu" or found.is_integrated


def free_memory(promised: int = 0, counts_swap: bool = True) -> int:
    """The bytes that this process can still take, beside `promised` ones of unfilled arrays."""
    machine, process = _sizes_in(PROC / "meminfo"), _sizes_in(PROC / "self/status")
    in_cgroup = _core.cgroup_memory_left(bytes(PROC / "self/cgroup"), bytes(CGROUPS))
    pages = [describe("cpu").device.memory - process.get("RssAnon", 0), in_cgroup]
    if "MemAvailable" in machine:
        pages.append(machine["MemAvailable"] + counts_swap * machine.get("SwapFree", 0))
    # These limits count an array before it is filled.
    allowances = [limit - process.get(use, 0) for use, limit in memory_limits().items()]
    return max(0, min([min(pages) - promised, *allowances]))


def _sizes_in(path: Path) -> dict[str, int]:
    """The sizes that a file of /proc lists, in bytes. Empty where the system has no such file."""
    try:
        text = path.read_text(errors="surrogateescape")
    except OSError:
        return {}
    lines = re.findall(r"^(\w+):\s+(\d+) kB", text, re.M)
    return {name: 1024 * int(kilobytes) for name, kilobytes in lines}
