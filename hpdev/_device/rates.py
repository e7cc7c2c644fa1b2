"""How fast a device really is, measured on products outside any profile."""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from .. import _core
from . import resident

# Products of these orders are timed, until one takes this many seconds.
_ORDERS, _LONG_ENOUGH = (128, 256, 512, 1024, 2048, 4096), 0.01
_REPEATS = 3  # the first may compile, and the second wake the device


class Rates(NamedTuple):
    """What a device does in a second."""

    operations: float
    uploaded_bytes: float


def measure(device: str, dtype: str) -> Rates:
    best = _time_product(device, _ORDERS[0], dtype)
    for last, order in itertools.pairwise(_ORDERS):
        if 2 * last**3 / best.operations >= _LONG_ENOUGH:
            break
        try:
            best = Rates(*map(max, best, _time_product(device, order, dtype)))
        except MemoryError:
            break
    return best


def recent(device: str, dtype: str) -> Rates:
    """As `measure`, but only once for each of the settings that change the answer."""
    configuration = _core.configuration()
    return _measure_once(device, dtype, configuration["threads"], configuration["isa"])


@functools.cache
def _measure_once(device: str, dtype: str, _threads: int, _isa: str) -> Rates:
    return measure(device, dtype)


def _time_product(device: str, order: int, dtype: str) -> Rates:
    ones = np.ones((order, order), dtype)
    a, c = (resident.empty(ones.shape, ones.dtype, device) for _ in range(2))
    uploads, products = [], []
    for _ in range(_REPEATS):
        start = _core.seconds()
        resident.write(a, ones, device)
        uploaded = _core.seconds()
        _core.gemm(a, a, c, 1, 0, False, False, device)
        products.append(_core.seconds() - uploaded)
        uploads.append(uploaded - start)
    return Rates(2 * order**3 / max(min(products), 1e-9), ones.nbytes / max(min(uploads), 1e-9))
