"""Checks of each device against known answers, with its speed."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import systems
from .._base.errors import DeviceError
from .._base.text import show
from .._charts.lyapunov import lyapunov
from .._device.device_array import to_device
from .._device.devices import describe, resolve, survey
from .._device.trust import require_sound
from .._linalg.matmul import matmul
from .._linalg.solve import solve
from .config import summarise
from .known_answers import LORENZ_SPECTRUM, WrongAnswer, whole_numbers
from .linpack_trial import RESIDUAL_LIMIT

ENOUGH_SECONDS = 0.1  # work is doubled until it takes this long
FIRST_SIZE, LARGEST_ORDER, MOST_POINTS = 256, 8192, 2**20
HENON_SPECTRUM = (0.41922, -1.62319)  # Sprott, Chaos and Time-Series Analysis (2003)


def _require(error: float, limit: float, what: str) -> None:
    if not error <= limit:
        raise WrongAnswer(f"{what} is {error:.3g}, and may be {limit:g}")


def _apply(matrix: NDArray[Any], vector: NDArray[np.float64]) -> NDArray[np.float64]:
    """A matrix times a vector, without BLAS, whose threads would spin while ours are timed."""
    product: NDArray[np.float64] = np.einsum("ij,j", matrix, vector)
    return product


def _seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _grow(run: Callable[[int], float], size: int, largest: int) -> tuple[int, float]:
    """The first size that takes long enough to time, and its time."""
    while (seconds := run(size)) < ENOUGH_SECONDS and 2 * size <= largest:
        size *= 2
    return size, seconds


def _largest_order(device: str, dtype: str) -> int:
    found = describe(device)
    room = min(found.device.memory // 8, found.largest_buffer // 2)
    return min(LARGEST_ORDER, math.isqrt(room // np.dtype(dtype).itemsize))


def _check_product(device: str, dtype: str) -> str:
    def run(n: int) -> float:
        a, probe = whole_numbers((n, n), dtype), whole_numbers((n,), "f8")
        resident = to_device(a, device)
        c = matmul(resident, resident.T)
        # In float64 both sides are exact, so a wrong element shows, at a cost of only n^2.
        error = abs(_apply(c.numpy(), probe) - _apply(a, _apply(a.T, probe))).max()
        _require(error, 0, f"the error of an exact product of order {n}")
        return _seconds(lambda: matmul(resident, resident.T, c))

    a, b = whole_numbers((3, 131, 77), dtype), whole_numbers((77, 203), dtype)
    _require(abs(matmul(a, b, device=device) - a @ b).max(), 0, "the error of an exact product")
    if np.dtype(dtype).kind != "f":
        return ""
    n, seconds = _grow(run, FIRST_SIZE, _largest_order(device, dtype))
    return f"{2 * n**3 / seconds / 1e9:.1f} GFLOP/s at n = {n}"


def _check_solve(device: str, dtype: str) -> str:
    def run(n: int) -> float:
        a = np.random.default_rng(n).uniform(-1, 1, (n, n)).astype(dtype)
        b = a[0]
        operands = to_device(a, device), to_device(b, device)
        x = solve(*operands, check=False).numpy().astype(float)
        scale = n * (abs(a).sum(1).max() * abs(x).max() + abs(b).max()) * np.finfo(dtype).eps / 2
        _require(
            abs(_apply(a, x) - b).max() / scale,
            RESIDUAL_LIMIT,
            f"HPL's scaled residual at order {n}",
        )
        return _seconds(lambda: solve(*operands, check=False))

    x = solve(
        np.array([[0, 2, 1], [1, 0, 0], [4, 0, 8]], dtype),
        np.array([7, 1, 28], dtype),
        device=device,
    )
    _require(abs(x - [1, 2, 3]).max(), 1e-5, "the error of a solution that needs pivoting")
    n, seconds = _grow(run, FIRST_SIZE, _largest_order(device, dtype))
    return f"{(2 / 3 * n**3 + 2 * n**2) / seconds / 1e9:.1f} GFLOP/s at n = {n}"


def _check_chart(device: str, dtype: str) -> str:
    options: dict[str, Any] = {"dtype": dtype, "device": device, "progress": False}

    def run(points: int) -> float:
        starts = {"x": np.linspace(1, 2, points)}
        return _seconds(lambda: lyapunov(systems.lorenz, starts, time=100, transient=10, **options))

    # The means of 64 orbits scatter by about an eighth of these limits.
    starts = {"x": np.linspace(0.1, 0.2, 64)}
    for system, length, known, limit in [
        (systems.lorenz, 1000, LORENZ_SPECTRUM, 0.005),
        (systems.henon, 10_000, HENON_SPECTRUM, 0.003),
    ]:
        spectrum = lyapunov(system, starts, time=length, **options).exponents.mean(axis=0)
        _require(abs(spectrum - known).max(), limit, f"the distance of {spectrum} from {known}")
    points, seconds = _grow(run, FIRST_SIZE, MOST_POINTS)
    return f"{points / seconds:,.0f} Lorenz points a second, each for a time of 110"


CHECKS = [
    ("matmul", _check_product, ("float64", "float32", "int64")),
    ("solve", _check_solve, ("float64", "float32")),
    ("lyapunov", _check_chart, ("float64", "float32")),
]


def _passes(device: str) -> bool:
    description, passed = describe(device).device, True
    print(f"{device}: {summarise(description)}")
    try:
        require_sound(device, is_renewed=True)
    except DeviceError as problem:
        show(f"  FAILED: {problem}")
        return False
    for name, check, dtypes in CHECKS:
        for dtype in dtypes:
            print(f"  {name:<8} {dtype:<7}  ", end="", flush=True)
            if dtype == "float64" and not description.fp64:
                print("skipped: this device has no float64")
                continue
            try:
                print(f"ok  {check(device, dtype)}".rstrip())
            except (WrongAnswer, RuntimeError, MemoryError, ValueError) as problem:
                show(f"FAILED: {problem}")
                passed = False
    return passed


def selftest(names: list[str]) -> bool:
    """Checks these devices, or else all. Prints as it goes, and returns whether all passed."""
    chosen = [resolve(name) for name in names if name != "auto"]
    missing: dict[str, str] = {}
    if not names or "auto" in names:
        found, missing = survey()
        chosen = ["cpu", *(each.device.id for each in found)]
    failed = [device for device in dict.fromkeys(chosen) if not _passes(device)]
    for backend, reason in missing.items():
        show(f"{backend}: not checked, as it is missing: {reason}")
    print(f"FAILED on {', '.join(failed)}" if failed else "All checks passed.")
    return not failed
