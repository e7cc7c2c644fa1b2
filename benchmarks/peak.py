"""The machine's rate of multiply-adds, on hpdev's threads and at its SIMD level."""

import ctypes
import functools
from collections.abc import Callable

import native

from hpdev import _core

LEVELS = {
    "avx512": ["-DVECTOR_BYTES=64", "-mavx512f", "-mfma"],
    "avx2": ["-DVECTOR_BYTES=32", "-mavx2", "-mfma"],
}


@functools.cache
def loop_of(real: str) -> Callable[[int, int], float]:
    flags = LEVELS.get(_core.configuration()["isa"], ["-DVECTOR_BYTES=16"])
    run = native.load("peak", *flags, f"-DREAL={real}").run
    run.argtypes, run.restype = [ctypes.c_long, ctypes.c_int], ctypes.c_double
    return run


def multiply_adds(real: str, operations: float = 4e9) -> Callable[[], float]:
    """A call that does so many operations in this C type, and returns their count."""
    run, threads = loop_of(real), _core.configuration()["threads"]
    return functools.partial(run, round(operations / run(1, threads)), threads)
