"""What a GPU does in place of the host, and what passes between the two, on the CUDA stand-in."""

import math
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from hpdev import Map, Regime, Separatrix, Status, systems
from support.cuda_stand_in import Controls
from support.cuda_stand_in.isolation import forked

SMALL_GPU = {"CUDA_STAND_IN_DEVICES": "90:16:1"}  # which holds about 1000 points at a time
# A focus inside a cycle. Just under m = 0, an orbit is still on its way in when the run ends.
HOPF = hpdev.ODE("x' = m*x - y - x*(x^2 + y^2); y' = x + m*y - y*(x^2 + y^2); m = 1", x0=(0.01, 0))


def profiled(kind, *arguments, **options):
    with hpdev.profile() as profile:
        return kind(*arguments, device="cuda", progress=False, **options), profile.events


def bytes_of(events, name):
    return [each.bytes for each in events if each.name == name]


@forked(**SMALL_GPU)
def test_only_what_varies_goes_up_and_only_results_come_down():
    b = np.linspace(0.1, 0.3, 500)
    chart, events = profiled(hpdev.lyapunov, systems.henon, {"a": 1.3, "b": b}, time=500)
    assert_allclose(chart.exponents.sum(axis=-1), np.log(b))
    assert max(bytes_of(events, "to device")) < 30 * b.size
    assert max(bytes_of(events, "to host")) < 100 * b.size


@forked(**SMALL_GPU)
def test_results_come_down_beside_later_waves():
    """Their exponents are exact at rest, and the host must prove some of those rests."""
    m = np.random.default_rng(0).choice([-0.3, -0.002, 0.3], 4000) * np.linspace(1, 1.1, 4000)
    streams = Controls().calls("cuStreamCreate")
    chart, events = profiled(hpdev.lyapunov, HOPF, {"m": m}, time=200, transient=20)
    names = [each.name for each in events]
    assert names.count("hp_init") > 2
    assert "hp_gather_rows" in names
    assert Controls().calls("cuStreamCreate") > streams
    assert_array_equal(chart.regime, np.where(m < 0, Regime.EQUILIBRIUM, Regime.PERIODIC))
    assert_allclose(chart.exponents.sum(axis=-1), -2 * abs(m), rtol=0.1)
    on_host = hpdev.lyapunov(HOPF, {"m": m}, time=200, transient=20, device="cpu")
    assert_allclose(chart.exponents, on_host.exponents, atol=1e-5)


@forked(**SMALL_GPU)
def test_stores_are_not_overwritten_by_later_waves():
    a = np.arange(20_000.0)
    chart, events = profiled(
        hpdev.orbit, Map("x' = x + a; a = 1"), {"a": a}, x0=[0], samples=3, transient=0
    )
    assert [each.name for each in events].count("hp_copy_stores") > 2
    assert_array_equal(chart.states[..., 0], np.outer(a, [1, 2, 3]))


@forked(**SMALL_GPU)
def test_inputs_go_up_and_stores_come_down_beside_later_points():
    """Some points escape early, so new ones start in groups that straddle two uploads."""
    a = np.arange(1.0, 20_000) * np.random.default_rng(0).choice([1, 1e4], 19_999, p=[0.1, 0.9])
    options = {"x0": [0], "samples": 3, "transient": 2000, "bound": 1e8}
    pinnings = Controls().calls("cuMemHostAlloc")
    chart, events = profiled(hpdev.orbit, Map("x' = x + a; a = 1"), {"a": a}, **options)
    assert Controls().calls("cuMemHostAlloc") == pinnings + 4  # two trays, outputs and stores
    stays = a * 2003 < 1e8
    assert_array_equal(chart.status, np.where(stays, Status.OK, Status.ESCAPED))
    assert_array_equal(chart.states[stays, :, 0], np.outer(a[stays], [2001, 2002, 2003]))
    names = [each.name for each in events]
    assert ("hp_advance", "to device") in pairwise(names)  # before the host has waited for it
    assert ("hp_init", "hp_init") in pairwise(names)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@forked(**SMALL_GPU)
def test_the_device_finds_the_saddles(dtype):
    """The saddle is (a, 0), and its way out is along (1, 1). With r under 1 there is none."""
    system = Map("x' = a + r*(x - a); y' = y/2 + (r - 0.5)*(x - a); a = 0; r = 2")
    sweep = {"a": [1e-3, 1, 50], "r": [0.75, 2]}
    chart, events = profiled(
        hpdev.orbit, system, sweep, x0=Separatrix(), samples=9, transient=0, dtype=dtype
    )
    assert "hp_find_saddles" in {each.name for each in events}
    assert_array_equal(chart.status, 3 * [[Status.NO_SADDLE, Status.OK]])
    x, y = chart.states[:, 1, -1].T
    assert_allclose(np.arctan2(y, x - sweep["a"]), math.pi / 4, rtol=1e-3)
