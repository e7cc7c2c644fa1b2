"""The short cases that a device must pass before its first work.

They reach the kernels that large calls use. `_device/examination.py` runs this as a program, with a
device, its fingerprint and a file. Each finding goes there at once, since the next case may crash.
"""

import contextlib
import functools
import json
import math
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core, systems
from .._base.errors import DeviceError, MiscompileError
from .._charts.angles import angles
from .._charts.common.separatrix import Separatrix
from .._charts.lyapunov import lyapunov
from .._device import rates
from .._device.devices import describe
from .._device.examination import fingerprint
from .._device.profile import profile
from .._device.trust import is_examining
from .._linalg.matmul import matmul
from .._linalg.solve import lu_factor, solve

LEAST_MMA_ARCHITECTURE, LEAST_MMA_GAIN = 80, 1.05
LORENZ_SPECTRUM = (0.9056, 0, -14.5723)  # Sprott, Chaos and Time-Series Analysis (2003)
HENON_SPECTRUM = (0.4192, -1.6232)  # likewise


class WrongAnswer(Exception):
    pass


def require_near(what: str, found: ArrayLike, expected: ArrayLike, limit: ArrayLike = 0) -> None:
    found, expected = np.broadcast_arrays(found, expected)
    for place in np.argwhere(~(abs(found - expected) <= limit))[:1]:
        index = tuple(place.tolist())
        raise WrongAnswer(
            f"{what}{list(index) or ''} is {found[index]:.9g}, and should be {expected[index]:.9g}"
        )


def whole_numbers(shape: tuple[int, ...], dtype: str) -> NDArray[Any]:
    """Random integers, so small that every sum of their products is exact."""
    return np.random.default_rng(shape).integers(-9, 10, shape, np.int8).astype(dtype)


def check_products(device: str, dtype: str) -> None:
    """Large tiles need one for each unit. Smaller results take small tiles, and thin ones none."""
    side = 128 * math.isqrt(describe(device).units + 3)
    for rows, columns in [(side - 7, side - 13), (side // 2 - 7, side // 2 - 13), (side, 1)]:
        a, b = whole_numbers((rows, 150), dtype), whole_numbers((150, columns), dtype)
        require_near("c", matmul(a, b, device=device), a @ b)


def check_solve(device: str, dtype: str) -> None:
    """The matrix is well-conditioned, and its large entries are off the diagonal."""
    a = whole_numbers((67, 67), dtype) + 500 * np.roll(np.eye(67, dtype=dtype), 5, axis=0)
    x = whole_numbers((67, 2), dtype)
    require_near("x", solve(a, a @ x, device=device), x, 1000 * np.finfo(dtype).eps)


def check_factors(device: str, dtype: str) -> None:
    """This shape takes the largest team, and a second panel beside an update."""
    a = whole_numbers((1030, 1040), dtype)
    lu, pivots = lu_factor(a, device=device)
    for row, other in enumerate(pivots):
        a[[row, other]] = a[[other, row]]
    lower = np.tril(lu[:, : len(a)], -1) + np.eye(len(a))
    require_near("L U", lower @ np.triu(lu), a, 1e5 * np.finfo(dtype).eps)


def check_chart(device: str, dtype: str) -> None:
    """At r = 1/2 Lorenz's orbit rests at the origin, whose exponents and angle are exact."""
    sweep: dict[str, ArrayLike] = {"r": [0.5, 28], "x": np.linspace(1, 2, 8)}
    options: dict[str, Any] = {"dtype": dtype, "device": device, "progress": False}
    chart = angles(systems.lorenz, sweep, split=1, time=200, transient=20, tail=20, **options)
    slow, fast = (-11 + sign * math.sqrt(101) for sign in (1, -1))  # twice two eigenvalues
    angle = math.atan(1 + slow / 20) - math.atan(1 + fast / 20)
    require_near("the exponent at rest", chart.exponents[0], [slow / 2, -8 / 3, fast / 2], 1e-2)
    require_near("the angle at rest", chart.angle[0], angle, 1e-2)
    require_near("the exponent", chart.exponents[1].mean(axis=0), LORENZ_SPECTRUM, 0.1)


def check_studies(device: str, dtype: str) -> None:
    """A GPU also finds saddles and gives verdicts. These orbits leave Henon's outer fixed point."""
    start = Separatrix(saddle=[-1, -0.3], branch=1)
    chart = lyapunov(
        systems.henon,
        {"a": [0.2, 1.4], "b": 0.3},
        x0=start,
        dtype=dtype,
        device=device,
        progress=False,
    )
    slope = 0.7 - math.sqrt(1.29)  # -2 a x at the other fixed point
    multipliers = np.abs(np.roots([1, -slope, -0.3]))
    require_near(
        "the exponent at rest", chart.exponents[0], np.log(np.sort(multipliers))[::-1], 1e-3
    )
    require_near("the exponent", chart.exponents[1], HENON_SPECTRUM, 0.02)
    require_near("the dimension", chart.dimension, [0, 1.258], 0.02)


def _cases(device: str, dtypes: list[str]) -> Iterator[tuple[str, Callable[[], None]]]:
    checks = [(each, "a product", check_products) for each in dtypes]
    checks += [(each, "a solve", check_solve) for each in dtypes]
    checks += [(dtypes[0], "an LU factorisation", check_factors)]
    checks += [(dtypes[0], "a chart of the Lorenz system", check_chart)]
    if describe(device).device.kind == "gpu":
        checks += [(dtypes[0], "a chart of the Henon map", check_studies)]
    for dtype, title, check in checks:
        yield f"{title} in {dtype}", functools.partial(check, device, dtype)


def findings(device: str) -> Iterator[dict[str, Any]]:
    """Names each case before it runs. The last finding is a fault, or the rates after a pass."""
    found = describe(device).device
    dtypes = ["float64", "float32"] if found.fp64 else ["float32"]
    try:
        for title, check in _cases(device, dtypes):
            yield {"case": title}
            check()
        yield {"case": "a timed product"}
        yield {
            "rates": {each: rates.measure(device, each) for each in dtypes if found.kind == "gpu"}
        }
    except MemoryError as problem:
        yield {"out of memory": str(problem)}
    except (WrongAnswer, MiscompileError, np.linalg.LinAlgError) as problem:
        yield {"wrong": str(problem)}
    except Exception as problem:  # such as a full disk, which is not held against the device
        yield {"error": str(problem)}


def _gains_from_mma(device: str, plain: rates.Rates) -> bool:
    _core.use_matrix_instructions(device, True)
    with contextlib.suppress(WrongAnswer, DeviceError):
        with profile() as seen:
            check_products(device, "float64")
        if any(" mma " in event.name for event in seen.events):  # a tuning may put its tile first
            return rates.measure(device, "float64").operations > LEAST_MMA_GAIN * plain.operations
    return False


def _with_trial_of_mma(device: str) -> Iterator[dict[str, Any]]:
    """That trial comes last, and only in a child, since a fault in it may spoil the process."""
    for finding in findings(device):
        yield finding
        if "rates" in finding and describe(device).architecture >= LEAST_MMA_ARCHITECTURE:
            yield {"uses mma": _gains_from_mma(device, finding["rates"]["float64"])}


def _findings_as_child(device: str, expected: str) -> Iterator[dict[str, Any]]:
    yield {"case": "opening it"}
    try:
        _core.begin_call(device, False)
        is_same = fingerprint(device) == expected  # this process may number its devices otherwise
    except (DeviceError, ValueError):  # one that refuses to open has not failed
        is_same = False
    yield from _with_trial_of_mma(device) if is_same else [{"is out of reach": True}]


def main(device: str, expected: str, report: str) -> None:
    warnings.simplefilter("ignore")
    is_examining.set(True)
    with open(report, "w") as file:
        for finding in _findings_as_child(device, expected):
            print(json.dumps(finding), file=file, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
