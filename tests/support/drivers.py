"""What the OpenCL and CUDA drivers must both stand: failing calls, repetition, threads and exit.

`faults` is either one's controls, with `fail`, `failed`, `always_fail` and `live`.
"""

import contextlib
import gc
import itertools
import re
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from device import test_short_cases as short
from hpdev import DeviceError, _core, systems
from hpdev._bench.tune_product import Product, Tiling
from hpdev._device import rates
from hpdev._device.call import Call
from hpdev._linalg import large_product, pipeline
from support.paths import ROOT

CONTRACTIONS = np.linspace(0.1, 0.3, 70)  # more than one group, and not a whole number of them


def chart(device, dtype="float64"):
    """The Henon map's exponents add up to log b."""
    options = {"time": 300, "transient": 0, "progress": False}  # a bar would pass for a complaint
    result = hpdev.lyapunov(
        systems.henon, {"b": CONTRACTIONS}, dtype=dtype, device=device, **options
    )
    sums = result.exponents.sum(axis=-1)
    assert_allclose(sums, np.log(CONTRACTIONS), rtol=1e-12 if dtype == "float64" else 1e-5)
    return result


def matmul(device, dtype="float64"):
    a = np.arange(64 * 32).reshape(64, 32) % 17
    assert_array_equal(hpdev.matmul(a.astype(dtype), a.T.astype(dtype), device=device), a @ a.T)


def solve(device, dtype="float64"):
    a, x = np.roll(np.eye(20, dtype=dtype), 1, 0) * 4, np.arange(20, dtype=dtype)
    assert_array_equal(hpdev.solve(a, a @ x, device=device), x)


def device_array(device):
    values = np.arange(6.0).reshape(2, 3)
    resident = hpdev.to_device(values, device)
    try:
        resident[...] = 2 * values
        assert_array_equal(resident.T.numpy(), 2 * values.T)
    finally:
        resident.free()


def product_in_blocks(device):
    a = np.arange(12.0).reshape(3, 4)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(large_product, "LEAST_BYTES", 0)
        patch.setattr(pipeline, "STAGING_BYTES", 64)
        c = hpdev.gemm(a, a.T, np.eye(3), beta=1, device=device)
    assert_array_equal(c, a @ a.T + np.eye(3))


def trial_of_tune(device):
    """`tune` itself takes a failure for that of its candidate."""
    float64 = np.dtype(float)
    with Call("tune", device) as place:
        assert errors_of(Tiling(*_core.offered_tilings(float64, device)[0]), float64, place) == 0


def errors_of(tiling, dtype, place):
    product = Product(45, dtype, place)
    product.run(tiling)
    return product.count_errors()


def elimination(device):
    assert hpdev.eliminate([[1.0, 2], [2, 4]], device=device).free.tolist() == [1]


# Between them, these reach each kind of buffer and each caller of the device layer.
BASIC_JOBS = [chart, matmul, solve, device_array]
OTHER_CHARTS = [
    short.test_chart_of_angles,
    short.test_chart_of_words,
    short.test_chart_of_periods_with_an_observable,
    short.test_chart_of_iterates_that_inherit,
]
OTHER_JOBS = [*OTHER_CHARTS, elimination, trial_of_tune]


def pretend_rates(patch, **gains):
    """Makes each GPU seem so many times as fast as the host, in float32 and in float64."""

    def recent(device, dtype):
        return rates.Rates(1e11 * (1 if device == "cpu" else gains.get(dtype, 100)), 1e15)

    patch.setattr(rates, "recent", recent)


def declared_functions(backend):
    header = ROOT / f"csrc/device/{backend}/api.h"
    return set(re.findall(r"X\([^,]+, (\w+)", header.read_text()))


def held(faults):
    """A shared module of CUDA looks its functions up as it needs them."""
    gc.collect(0)
    _core.empty_pools()
    return faults.live() | {"functions": 0}


def problem_of(job, is_profiled=True):
    """None if the job gave the right answer."""
    try:
        with hpdev.profile() if is_profiled else contextlib.nullcontext():
            job()
    except DeviceError as problem:
        return problem
    return None


def fail_in_turn(faults, job, function="", *, may_leak=(), is_profiled=True, **code):
    """Fails each call of the function, or of any. Yields each that failed, with what was raised.

    Each run shows that the failure before it did no harm, as it gets one call further.
    """
    job()
    for nth in itertools.count(1):
        before = held(faults)
        faults.fail(function, nth, **code)
        problem = problem_of(job, is_profiled)
        failed = faults.failed()
        faults.fail(nth=0)
        if not failed:
            assert problem is None, problem
            return
        if problem:
            assert re.match(r"\w+:0 could not .*(OpenCL|CUDA) error", str(problem)), failed
        if problem or failed not in may_leak:
            assert held(faults) == before, (nth, failed, problem)  # with its traceback alive
        yield failed, problem


def fail_each_operation(faults, device, functions):
    """The steps inside an operation are the same in all kinds of work, so one of each fails."""
    for job, function in itertools.product(OTHER_JOBS, functions):
        outcomes = [each for _, each in fail_in_turn(faults, partial(job, device), function)]
        assert outcomes, (job, function)
        assert all(outcomes), (job, function)


def fail_each_operation_of_a_team(faults, device, functions):
    """A product fails as a whole. In a chart the host takes over, with a warning."""
    team = {"cpu": 1, device: 1}
    warnings.filterwarnings("ignore", f"{device} failed, and the others")
    for job, function in itertools.product([chart, matmul], functions):
        outcomes = [each for _, each in fail_in_turn(faults, partial(job, team), function)]
        assert {each is None for each in outcomes} == {job is chart}, (job, function)


def repeat_and_vary(faults, device):
    """Neither repetition nor new systems leave anything in the driver."""
    jobs = [*BASIC_JOBS, product_in_blocks]
    for job in jobs:
        job(device)
    before = held(faults)
    for turn, job in itertools.product(range(20), jobs):
        assert problem_of(partial(job, device), is_profiled=turn % 2) is None
    for job in OTHER_CHARTS:
        job(device)
    assert held(faults) == before


def work_in_eight_threads(devices):
    def work(turn):
        with hpdev.profile() as profile:
            for job in BASIC_JOBS[turn % 4 :] + BASIC_JOBS[: turn % 4]:
                job(devices[turn % len(devices)])
        return {event.device for event in profile.events}

    with ThreadPoolExecutor(8) as pool:
        used = list(pool.map(work, range(16)))
    assert used == [{each} for each in devices] * (16 // len(devices))


def start_daemon(work, has_begun):
    threading.Thread(target=work, daemon=True).start()
    while not has_begun():
        time.sleep(0.001)


def leave_a_kernel_running(device, has_begun):
    """The process then ends, with a live array too."""
    global survivor
    survivor = hpdev.to_device([1.0], device)
    start_daemon(
        lambda: hpdev.lyapunov(systems.henon, time=10**12, device=device, progress=False),
        has_begun,
    )
    time.sleep(0.1)
