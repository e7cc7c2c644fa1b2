"""Each allocation of the core fails in turn: a MemoryError or the right result, and no leak."""

import ctypes
import functools
import gc
import itertools
import os
import pickle
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_equal

import hpdev
from hpdev import _core, systems
from support.isolation import run_alone
from support.linalg import random_array
from support.paths import SUPPORT

FORCED = "x'' = -d*x' + where(x < 0, g, x) - x^3 + cos(t); g = sign(x)*d; d = 0.2; x(0) = 2*d"
FOLD = "x' = a + b - x^2; a = 1; b = 1"
SQUARE, STACK = random_array((70, 70)), random_array((40, 3, 3))


def mistake(text):
    with pytest.raises(hpdev.EquationError) as caught:
        hpdev.ODE(text)
    return caught.value.line, caught.value.column


def equations():
    system = pickle.loads(pickle.dumps(hpdev.ODE(FORCED, params={"d": 0.3}).replace(x0=[1, 2])))
    return system.rhs([1, 2]), system.jacobian([1, 2]), system.source("cpu")


def chart(kind, system, sweep, *members, **options):
    def job(device):
        result = kind(system, sweep, device=device, **options)
        return [getattr(result, name) for name in ("status", "final", *members)]

    return job


def on_device(device):
    a = hpdev.to_device(SQUARE, device)
    a[...] = SQUARE.T
    return (a @ a.T).numpy(), hpdev.solve(a, SQUARE[0]).numpy()


def profiled(device):
    with hpdev.profile():
        return hpdev.matmul(SQUARE, SQUARE, device=device)


def echelon_form(device):
    e = hpdev.eliminate(SQUARE[:9, :11], SQUARE[0, :9], device=device)
    return e.rref, e.solution, e.nullspace


def call(function, *arguments, **options):
    return lambda device: function(*arguments, device=device, **options)


SHORT, HENON, LINE = {"time": 20, "transient": 2}, systems.henon, {"a": [1.2, 1.4]}
EVERYWHERE = {
    "lyapunov": chart(hpdev.lyapunov, HENON, LINE, "exponents", "regime", "dimension", **SHORT),
    "inherit": chart(hpdev.lyapunov, HENON, LINE, "exponents", inherit="a", **SHORT),
    "matmul": profiled,
    "device arrays": on_device,
    "solve": call(hpdev.solve, SQUARE, SQUARE),
    "stacks": call(hpdev.inv, STACK),
    "slogdet": call(hpdev.slogdet, SQUARE),
}
ON_THE_HOST = {
    "equations": lambda _: equations(),
    "mistakes": lambda _: [mistake(text) for text in ("x' = sinn(x)", "x' = ab; a = 1; b = (")],
    "angles": chart(hpdev.angles, HENON, LINE, "angle", "converged", tail=5, **SHORT),
    "kneadings": chart(hpdev.kneadings, systems.lorenz, {"r": [28]}, "period", "complexity"),
    "periods": chart(hpdev.periods, HENON, LINE, "period", **SHORT),
    "orbit": chart(hpdev.orbit, HENON, LINE, "states", samples=5, observe={"r": "x*y"}, **SHORT),
    "equilibria": chart(hpdev.equilibria, HENON, LINE, "eigenvalues"),
    "curves": lambda _: (
        hpdev.curves(hpdev.ODE(FOLD), {"a": (-1, 1), "b": (0, 1)}, guess=1)[0].points
    ),
    "defaults": lambda _: hpdev.periods(hpdev.ODE(FORCED), strobe="2*pi").settings["time"],
    "threads": call(hpdev.matmul, *random_array((2, 300, 300))),
    "converted": call(hpdev.matmul, SQUARE.astype(">f4"), SQUARE.astype("i2")),
    "overlap": lambda device: hpdev.gemm(c := SQUARE.copy(), c, c, beta=2, device=device),
    "mixed": call(hpdev.solve, SQUARE, SQUARE[0], mixed=True),
    "large solve": call(hpdev.solve, random_array((400, 400)), np.ones(400)),
    "lu_solve": lambda device: hpdev.lu_solve(hpdev.lu_factor(SQUARE), SQUARE, device=device),
    "eliminate": echelon_form,
    "dlpack": lambda device: np.from_dlpack(hpdev.to_device(SQUARE, device)).copy(),
}


@functools.cache
def counters(library):
    faults = ctypes.CDLL(library)
    assert faults.take_over(ctypes.c_void_p(ctypes.CDLL(_core.__file__)._handle)) >= 4
    return [ctypes.c_long.in_dll(faults, name) for name in ("calls_until_failure", "live_blocks")]


def fail_each_allocation(job, library, warm_ups=1):
    """Returns how many allocations the job has. It may do without one, such as a cache's."""
    countdown, live = counters(library)
    for _ in range(warm_ups):
        expected = job()
    for nth in itertools.count(1):
        before, countdown.value = live.value, nth
        try:
            result = job()
        except MemoryError:
            result = expected
        except hpdev.DeviceError as problem:
            result = expected if "memory" in str(problem) else problem
        was_reached, countdown.value = countdown.value <= 0, 0
        assert_equal(result, expected)
        assert_equal(job(), expected)
        if live.value > before:
            gc.collect()
        assert live.value <= before, f"allocation {nth} of {job} leaks"
        if not was_reached:
            return nth - 1


def fail_in_each_job(library, device):
    jobs = EVERYWHERE | (ON_THE_HOST if device == "cpu" else {})
    counts = [
        fail_each_allocation(functools.partial(job, device), library) for job in jobs.values()
    ]
    assert sum(counts) > 10 * len(jobs)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("allocations") / "faults.so"
    source = SUPPORT / "allocation_faults.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", path, "-ldl"], check=True)
    return str(path)


@pytest.mark.once_per_backend
@pytest.mark.slow_cases
def test_each_allocation_may_fail(device, library):
    run_alone(fail_in_each_job, {"library": library, "device": device})


def fail_in_a_first_compile(library):
    """A compiler with a new date makes every cache miss. The warm-ups fill those in memory."""
    dates = itertools.count()

    def job():
        os.utime(os.environ["HPDEV_CC"], (0, next(dates)))
        return EVERYWHERE["lyapunov"]("cpu")

    assert fail_each_allocation(job, library, warm_ups=20) > 10


def test_each_allocation_of_a_first_compile_may_fail(library, tmp_path):
    compiler, kept = tmp_path / "cc-once", tmp_path / "kernel.so"
    compiler.write_text(f"""#!/bin/sh
for word; do [ "$last" = -o ] && output=$word; last=$word; done
[ -e '{kept}' ] && exec cp '{kept}' "$output"
cc "$@" && cp "$output" '{kept}'
""")
    compiler.chmod(0o700)
    variables = {"HPDEV_CC": compiler, "HPDEV_CACHE_DIR": tmp_path / "cache"}
    run_alone(fail_in_a_first_compile, {"library": library}, **variables)
