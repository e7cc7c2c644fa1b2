"""How much more memory this process can take.

Linux grants memory that it lacks, and kills the process when that is used. So a large array is
refused here, by what is free now.
"""

import re
import resource

from ._devices import describe
from ._display import amount_of_memory

NEGLIGIBLE_BYTES = 4 << 20  # to ask would take longer than to fill so little


def require_room(needed: int, what: str, promised: int = 0) -> None:
    if needed > NEGLIGIBLE_BYTES and needed > (free := free_memory(promised)):
        raise MemoryError(
            f"{what} need {amount_of_memory(needed)}, and this process has room for "
            f"{amount_of_memory(free)}"
        )


def free_memory(promised: int = 0) -> int:
    """`promised` are the bytes of arrays that exist, but are not filled yet."""
    limit = describe("cpu").device.memory
    sizes = _linux_sizes()
    free = limit - sizes.get("RssAnon", 0)
    if "MemAvailable" in sizes:
        free = min(free, sizes["MemAvailable"] + sizes.get("SwapFree", 0))
    free -= promised
    for kind, taken in [(resource.RLIMIT_AS, "VmSize"), (resource.RLIMIT_DATA, "VmData")]:
        if (allowed := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            free = min(free, allowed - sizes.get(taken, 0))
    return max(free, 0)


def _linux_sizes() -> dict[str, int]:
    try:
        with open("/proc/meminfo", "rb") as machine, open("/proc/self/status", "rb") as process:
            rows = re.findall(rb"(\w+):\s+(\d+) kB", machine.read() + process.read())
    except OSError:  # another system
        return {}
    return {name.decode(): 1024 * int(size) for name, size in rows}
