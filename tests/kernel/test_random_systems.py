"""One step of a random system on each target, against the same step by the interpreter.

HPDEV_TEST_SEEDS=20 takes so many systems; with --full-matrix, each on every target.
"""

import os
import random
import re
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hpdev import (
    ODE,
    EquationError,
    FailedChartWarning,
    Map,
    Status,
    lyapunov,
)
from support.cuda_stand_in import isolation
from support.expressions import TEMPLATES, random_text
from support.generated import growth_of_first_vector

SEEDS = range(int(os.environ.get("HPDEV_TEST_SEEDS", "1")))
NAMES = ["x", "y", "z", "u", "v", "w"]
DT = 1 / 8
PROBE = "a = 1; x' = 1; y' = 1; z' = 1; u' = 1; v' = 1; w' = "
JUMPS = re.compile("sign|heaviside|floor|mod|where|atan2")


def random_system(kind, seed, with_jumps):
    """Each template is used, and the arctangents keep the right sides small."""
    rng = random.Random(seed)
    leaves = [*NAMES, *NAMES, "a", "t", "0.75"]

    def argument():
        text = random_text(rng, rng.randrange(3), leaves)
        return text if with_jumps or not ODE(f"{PROBE}{text}")._jumps else argument()

    templates = [each for each in TEMPLATES if with_jumps or not JUMPS.search(each)]
    terms = [each.format(argument(), argument()) for each in rng.sample(templates, len(templates))]
    sides = (" + ".join(terms[i :: len(NAMES)]) for i in range(len(NAMES)))
    equations = {name: f"atan(({side})/4)" for name, side in zip(NAMES, sides, strict=True)}
    return kind(equations, params={"a": 1.25})


def step(system, x, dt=DT, steps=1):
    """The next states, and their derivatives along x: of a map, or of classic RK4."""
    if isinstance(system, Map):
        return system.rhs(x), system.jacobian(x)
    image, derivative = x, np.eye(len(NAMES))
    for start in dt * np.arange(steps):
        x, before, slope, slopes = image, derivative, np.zeros_like(x), np.zeros_like(derivative)
        for t, weight in [(0, dt / 6), (dt / 2, dt / 3), (dt / 2, dt / 3), (dt, dt / 6)]:
            slopes = system.jacobian(x + t * slope, t=start + t) @ (before + t * slopes)
            slope = system.rhs(x + t * slope, t=start + t)
            image, derivative = image + weight * slope, derivative + weight * slopes
    return image, derivative


def starts(seed, dtype):
    return np.random.default_rng(seed).uniform(-1, 1, (37, len(NAMES))).astype(dtype).astype(float)


def assert_matches(chart, image, derivative, within, chosen=...):
    assert (chart.status == Status.OK).all()
    assert_allclose(chart.final[chosen], image[chosen], 0, within)
    stretch = np.exp(chart.exponents[chosen, 0] * chart.settings["time"])
    assert_allclose(stretch, np.exp(growth_of_first_vector(derivative[chosen])), within, within)


def assert_matches_interpreter(kind, seed, dtype, device):
    system, x0 = random_system(kind, seed, with_jumps=kind is Map), starts(seed, dtype)
    run = {"time": 1} if kind is Map else {"time": DT, "dt": DT}
    options = {"x0": x0, "transient": 0, "count": 1, "dtype": dtype, "device": device}
    chart = lyapunov(system, {"a": np.full(len(x0), 1.25)}, **run, **options)
    # Each result has passed through some tens of operations on numbers up to about ten.
    assert_matches(chart, *step(system, x0), within=200 * np.finfo(dtype).eps)


@pytest.mark.once_per_backend
@pytest.mark.parametrize("seed", SEEDS)
def test_frozen_branches_match_the_interpreter(device, seed):
    """The steps of a flow with jumps end at them. So only orbits that meet none are compared, which
    are those on which RK4 has converged."""
    system, x0, time = random_system(ODE, seed, with_jumps=True), starts(seed, float), DT / 32
    options = {"x0": x0, "transient": 0, "count": 1, "device": device}
    chart = lyapunov(system, {"a": np.full(len(x0), 1.25)}, time=time, dt=time / 10, **options)
    image, derivative = step(system, x0, time / 10, 10)
    is_smooth = np.abs(step(system, x0, time / 23, 23)[0] - image).max(axis=1) < 1e-14
    assert is_smooth.mean() > 0.5
    assert_matches(chart, image, derivative, 200 * np.finfo(float).eps, is_smooth)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("kind", [ODE, Map])
@pytest.mark.compiles_each_case
def test_a_kernel_matches_the_interpreter(device, kind, dtype, seed):
    assert_matches_interpreter(kind, seed, dtype, device)


@isolation.isolated()
def test_the_cuda_stand_in_matches_the_interpreter():
    warnings.simplefilter("ignore", FailedChartWarning)  # one step gives no regime
    assert_matches_interpreter(ODE, 0, "float64", "cuda")


def test_the_templates_hold_every_function_of_the_language():
    with pytest.raises(EquationError) as caught:
        ODE("x' = unheard_of(x)")
    listed = re.search(r"functions are (.*) and (where)", caught.value.hint).groups()
    assert set(" ".join(listed).split()) <= set(re.findall(r"(\w+)\(", " ".join(TEMPLATES)))
