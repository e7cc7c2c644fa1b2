"""Points that end early give their lanes to others, and that changes no result."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hpdev
from hpdev import systems

# Orbits that settle at once, late or never, and some that escape, in no order.
MIXED = {
    "henon": {"a": np.random.default_rng(0).uniform(0.2, 1.6, 150)},
    "lorenz": {"r": np.random.default_rng(0).uniform(5, 200, 40)},
}


@pytest.mark.once_per_backend(also="opencl")
@pytest.mark.parametrize("name", MIXED)
@pytest.mark.parametrize("kind", [hpdev.lyapunov, hpdev.periods])
def test_a_point_has_the_same_bits_among_any_others(device, kind, name):
    system, ((key, values),) = getattr(systems, name), MIXED[name].items()
    run = {"device": device, "time": 200 if name == "lorenz" else 100_000, "transient": 20}
    whole = kind(system, {key: values}, **run)
    assert 0.1 < whole.settled.mean() < 0.9
    order = np.argsort(values)[::3]
    others = kind(system, {key: values[order]}, **run)
    for field, array in others._arrays.items():
        assert_array_equal(array, whole._arrays[field][order])


def test_running_points_are_gathered():
    with hpdev.profile() as profile:
        hpdev.lyapunov(systems.lorenz, MIXED["lorenz"], device="cpu")
    assert "hp_exchange" in {event.name for event in profile.events}


def test_one_long_point_holds_up_no_others():
    """Every point but the first escapes at once, and they are too many to be in flight together."""
    a = np.r_[1.4, np.full(200_000, 9.0)]
    with hpdev.profile() as profile:
        chart = hpdev.lyapunov(systems.henon, {"a": a}, time=3 * 10**6, device="cpu")
    assert chart.exponents[0, 0] == pytest.approx(0.419, abs=2e-3)
    names = [event.name for event in profile.events if event.name in ("hp_init", "hp_advance")]
    if names.count("hp_init") == 1:
        pytest.skip("this machine has them all in flight")
    after_last_start = names[::-1].index("hp_init")
    assert after_last_start > 10
