"""Speed-ups of products and LU on many threads, counted and not timed. scaling.c says how.

python benchmarks/scaling.py
"""

import ctypes
import functools

import native
from timing import print_table

THREADS = [2, 7, 16, 48, 64]
PRODUCTS = [(1000, 1000, 1000), (4000, 4000, 4000), (100_000, 100, 100), (100, 100, 100_000)]
PRODUCTS += [(100, 100_000, 100), (4000, 4000, 1), (1, 10_000_000, 1)]
ORDERS = [1000, 4000, 20_000]


@functools.cache
def counter() -> ctypes.CDLL:
    loops = ["blocked", "parallel", "division", "errands", "gemm", "gemv", "lu", "packed", "panel"]
    sources = [f"csrc/linalg/cpu/{name}.c" for name in loops]
    sources += map(str, native.ROOT.glob("csrc/base/*.c"))
    sources += map(str, native.ROOT.glob("csrc/base/os/*.c"))
    wraps = "-Wl,--wrap=hp_team_run,--wrap=hp_team_pause"
    library = native.load("scaling", "-O1", wraps, *sources, "-lm")
    library.count_product.restype = library.count_lu.restype = ctypes.c_double
    return library


def speed_up(shape: tuple[int, ...], threads: int) -> float:
    """Of a product of three sizes, or of an LU of one."""
    count = counter().count_product if len(shape) == 3 else counter().count_lu
    return count(*shape, 1) / count(*shape, threads)


def main() -> None:
    cases = {f"matmul {' x '.join(map(str, shape))}": shape for shape in PRODUCTS}
    cases |= {f"LU of order {order}": (order,) for order in ORDERS}
    rows = [
        [name, *(f"{speed_up(shape, threads):.1f}" for threads in THREADS)]
        for name, shape in cases.items()
    ]
    print("Counted speed-up over one thread, in float64\n")
    print_table(["Work", *(f"{threads} threads" for threads in THREADS)], rows)


if __name__ == "__main__":
    main()
