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
STEPS = 10_000_000  # some hundredths of a second


@functools.cache
def multiply_adds(real: str) -> Callable[[], float]:
    """A call that keeps the units busy with this C type, and returns its count of operations."""
    configuration = _core.configuration()
    flags = LEVELS.get(configuration["isa"], ["-DVECTOR_BYTES=16"])
    run = native.load("peak", *flags, f"-DREAL={real}").run
    run.argtypes, run.restype = [ctypes.c_long, ctypes.c_int], ctypes.c_double
    return functools.partial(run, STEPS, configuration["threads"])
