"""The LINPACK benchmark: its arguments, and its timed trials."""

import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._base.arguments import whole_number
from .._device.auto import Work, run_on
from .._device.choice import Devices, Team, request_team
from .._device.device_array import to_device
from .._linalg.member import narrow
from .._linalg.solve import solve
from .linpack_memory import check_memory
from .linpack_result import LinpackResult
from .linpack_system import RandomSystem
from .linpack_trial import RESIDUAL_LIMIT, LinpackTrial

TYPES = ("float64", "float32", "complex128", "complex64")
HOST_WARM_UP_ORDER = 1000


class Plan(NamedTuple):
    """A run that has passed every check."""

    sizes: list[int]
    trials: int
    dtype: np.dtype[Any]
    device: str


def linpack(
    n: int | Iterable[int],
    *,
    trials: int = 10,
    dtype: DTypeLike = float,
    device: Devices | None = None,
) -> LinpackResult:
    """Time `solve` on random dense systems, and check each solution with HPL's residual test.

    Parameters
    ----------
    n : int or list of int
        The number of equations, or several such sizes.
    trials : int
        How many systems to solve at each size. Their entries are uniform in ±10000, and depend
        only on the size, the trial's number and the type.
    dtype : dtype
        float64, float32, complex128 or complex64.
    device : str or Device, optional
        Where to compute, as in `matmul`. One device takes all sizes, and is chosen by the largest.

    Returns
    -------
    LinpackResult
        A row for each trial. It prints as a table like that of Intel's LINPACK.

    Raises
    ------
    MemoryError
        Before any work, if a size does not fit. The message gives the largest that does.

    Notes
    -----
    The time is that of ``solve(a, b, check=False)`` with both operands on the device already. It
    includes the copy of the matrix that `solve` factors, and neither transfers nor compilation.
    See docs/linpack.md.
    """
    plan = make_plan(n, trials, dtype, device)
    return LinpackResult(run_trials(plan), plan.dtype, plan.device)


def make_plan(n: object, trials: object, dtype: DTypeLike, device: object) -> Plan:
    sizes, count, chosen_type = _as_sizes(n), whole_number("trials", trials, 1), _as_type(dtype)
    largest = max(sizes)

    def check(chosen: str) -> Plan:
        to_device(np.empty(0, chosen_type), chosen)  # which refuses a type that the device lacks
        check_memory(largest, chosen_type, chosen)
        return Plan(sizes, count, chosen_type, chosen)

    requested, work = request_team(device), _size_up(largest, chosen_type)
    if isinstance(requested, Team):
        requested = narrow(requested, work, can_be_shared=False)
    assert isinstance(requested, str)
    return run_on(requested, lambda: work, check)


def run_trials(plan: Plan) -> Iterator[LinpackTrial]:
    for n in plan.sizes:
        # Which kernels a device compiles depends on the size. The host has only threads to wake.
        order = min(n, HOST_WARM_UP_ORDER) if plan.device == "cpu" else n
        _timed_solve(RandomSystem(order, 0, plan.dtype), plan.device)
        for trial in range(1, plan.trials + 1):
            yield _run_trial(RandomSystem(n, trial, plan.dtype), plan.device)


def _run_trial(system: RandomSystem, device: str) -> LinpackTrial:
    x, seconds = _timed_solve(system, device)
    residual, scaled = system.residuals(x)
    gflops = _operations(system.n, system.dtype) / seconds / 1e9
    return LinpackTrial(system.n, seconds, gflops, residual, scaled, scaled < RESIDUAL_LIMIT)


def _timed_solve(system: RandomSystem, device: str) -> tuple[NDArray[Any], float]:
    a = to_device(system.matrix(), device)
    try:
        b = to_device(system.right_side(), device)
        start = time.perf_counter()
        x = solve(a, b, check=False)
        seconds = time.perf_counter() - start
    finally:
        a.free()  # or after Ctrl-C, a notebook's traceback would keep the matrix
    return x.numpy(), seconds


def _operations(n: int, dtype: np.dtype[Any]) -> float:
    return (2 / 3 * n**3 + 2 * n**2) * (4 if dtype.kind == "c" else 1)


def _size_up(n: int, dtype: np.dtype[Any]) -> Work:
    """The size of a solve on host arrays, so that "auto" chooses as it does for `solve`."""
    matrix = n * n * dtype.itemsize
    return Work(
        _operations(n, dtype), 2 * matrix, 2 * matrix, matrix, dtype.char in "dD", eliminates=True
    )


def _as_sizes(n: Any) -> list[int]:
    is_list = np.iterable(n) and not isinstance(n, str | bytes)
    sizes = [whole_number("n", size, 1) for size in (n if is_list else [n])]
    if not sizes:
        raise ValueError("n is empty: give at least one size")
    return sizes


def _as_type(dtype: DTypeLike) -> np.dtype[Any]:
    wanted = f"dtype must be {', '.join(TYPES[:-1])} or {TYPES[-1]}"
    try:
        name = np.dtype(dtype).name
    except TypeError:
        raise TypeError(f"{wanted}, not {dtype!r}") from None
    if name not in TYPES:
        raise TypeError(f"{wanted}, not {name}")
    return np.dtype(name)
