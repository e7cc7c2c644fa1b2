"""What every kind of chart offers: observables, inheritance, and points that stand alone."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from hpdev import (
    ODE,
    EquationError,
    Map,
    Regime,
    Separatrix,
    Status,
    angles,
    kneadings,
    lyapunov,
    orbit,
    periods,
    systems,
)
from hpdev._charts.run import progress
from support.optional import threadpool_limits

SPRING = ODE("x'' = -x", x0=(0, 1))
OF_A_SINE = {"x": (0, -1, 1), "x^2": (0.5, 0, 1), "x*x' + 2": (2, 1.5, 2.5), "3": (3, 3, 3)}
COUNTER = Map("x' = x*gain + a + b; gain = 1; a = 0; b = 0; x(0) = 0")


def observed(chart):
    return np.array(list(chart.observed.values()))


@pytest.mark.once_per_backend
def test_observables_of_a_sine(device):
    options = {"observe": {text: text for text in OF_A_SINE}, "device": device}
    for tol, error in [(1e-5, 1e-4), (1e-11, 1e-7)]:
        chart = lyapunov(SPRING, time=20 * np.pi, transient=1, tol=tol, **options)
        assert_allclose(observed(chart), list(OF_A_SINE.values()), atol=error)


@pytest.mark.parametrize(
    ("function", "options"),
    [(angles, {}), (periods, {}), (orbit, {"samples": 3}), (orbit, {"dt": 0.02, "dtype": "f4"})],
)
def test_every_chart_observes_its_time_alone(function, options):
    observe = {"t": "t", "x": "x^2"}
    chart = function(SPRING, time=10 * np.pi, transient=100, observe=observe, **options)
    assert_allclose(chart.observed["t"], 100 + np.pi * np.array([5, 0, 10]), rtol=1e-6)
    assert_allclose(chart.observed["x"], [0.5, 0, 1], atol=1e-4)


def test_observables_that_are_fast_or_not_smooth():
    """The steps of this flow would grow to any length."""
    exact = {
        "sin(40*x)^2": (0.5, 0, 1),
        "abs(sin(x))": (2 / np.pi, 0, 1),
        "heaviside(sin(x) - 0.5)": (1 / 3, 0, 1),
        "sqrt(sin(x))": (np.nan,) * 3,
    }
    drift = ODE("x' = 1", x0=[0])
    chart = lyapunov(drift, time=200 * np.pi, observe={text: text for text in exact})
    assert_allclose(observed(chart), list(exact.values()), atol=1e-3)
    assert chart.status == Status.OK


def test_observing_leaves_the_orbit_alone():
    """The mean of z' is nearly 0 on any bounded orbit, so x*y and b*z have one mean."""
    plain = lyapunov(systems.lorenz, time=10, transient=0)
    options = {"observe": {"gain": "x*y", "loss": "b*z"}, "transient": 0}
    watched = lyapunov(systems.lorenz, time=10, **options)
    assert_allclose(watched.final, plain.final, rtol=1e-9)
    gain, loss = observed(watched)[:, 0]
    assert_allclose(10 * (gain - loss), watched.final[2] - 1, atol=1e-2)


@pytest.mark.once_per_backend
def test_observables_of_a_map(device):
    """The rotation number comes from the right side, which is not wrapped."""
    circle = Map("x' = x + w - k/(2*pi)*sin(2*pi*x); period(x) = 1; w = 0; k = 0.9")
    observe = {"rotation": "x' - x", "stretch": "log(abs(1 - k*cos(2*pi*x)))", "t": "t"}
    chart = lyapunov(circle, {"w": [0.1, 0.5, 0.95]}, observe=observe, device=device)
    assert_allclose(chart.observed["rotation"].mean, [0, 0.5, 1], atol=1e-12)
    assert_allclose(chart.observed["stretch"].mean, chart.exponents[:, 0], rtol=1e-10)
    assert_array_equal(chart.observed["t"], [[5999.5] * 3, [1000] * 3, [10999] * 3])


@pytest.mark.slow_cases
def test_basins_from_a_sweep_over_starts():
    """Too little energy keeps an orbit in its well. Its rest there counts in the mean."""
    wells = ODE("x'' = x - x^3 - x'")
    starts = {"x": [-1.3, -0.4, 0.4, 1.3, 1e7], "x'": [-0.1, 0.1]}
    chart = periods(wells, starts, observe={"x": "x"}, transient=0, time=1e5, max_steps=10**6)
    assert_allclose(chart.observed["x"].mean.T, [[-1, -1, 1, 1, np.nan]] * 2, atol=1e-4)
    assert_array_equal(chart.period.T, [[-1, -1, -1, -1, 0]] * 2)


def test_a_word_observes_until_it_is_complete():
    chart = kneadings(systems.shimizu_morioka, length=1, observe={"x": "x"})
    assert_allclose(chart.observed["x"].max, chart.final[0], rtol=1e-8)


def test_a_run_that_ends_at_once_observes_its_one_state():
    chart = orbit(SPRING, samples=1, transient=1, observe={"t": "t", "x": "x^2"})
    assert_allclose(chart.observed["x"], np.sin(1) ** 2, rtol=1e-8)


def test_an_inherited_orbit_does_not_stick_at_zero(device):
    r = np.linspace(0.3, 3.2, 30)
    chart = lyapunov(systems.logistic, {"r": r}, inherit="r", device=device)
    assert_array_equal(chart.regime[[22, 29]], Regime.PERIODIC)
    assert_allclose(chart.exponents[[22, 29], 0], np.log([0.5, 0.4]), rtol=1e-9)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_inheritance_along_any_axis(axis):
    sweep = {"a": np.arange(3), "b": 10 * np.arange(700), "gain": [1, 1]}
    chart = lyapunov(COUNTER, sweep, inherit=list(sweep)[axis], time=1, transient=0, bound=np.inf)
    steps = np.add.outer(sweep["a"], sweep["b"])[..., None] + np.zeros(2)
    # Each link is nudged by 1e-6 of its distance from the chain's start, which is 0.
    links = itertools.accumulate(np.moveaxis(steps, axis, 0), lambda x, step: x * (1 + 1e-6) + step)
    expected = np.moveaxis(list(links), 0, axis)
    assert_allclose(chart.final[..., 0], expected, rtol=1e-12, atol=1e-15)


def test_a_chain_starts_again_after_an_escape():
    sweep = {("a", "gain"): [(1, 1), (1, 1), (1, 1e200), (1, 1), (1, 1)]}
    chart = lyapunov(COUNTER, sweep, inherit="a", x0=[5], time=1, transient=0)
    assert_array_equal(chart.status == Status.OK, [True, True, False, True, True])
    assert_allclose(chart.final[[0, 1, 3, 4], 0], [6, 7 + 1e-6, 6, 7 + 1e-6], rtol=1e-14)


def test_inheritance_shows_hysteresis():
    """Both branches are stable while |a| < 0.385."""
    fold, a = ODE("x' = a + x - x^3; a = 0"), np.linspace(-1, 1, 21)
    up, down = (orbit(fold, {"a": way}, inherit="a", samples=1).final[:, 0] for way in (a, a[::-1]))
    assert_array_equal(up > 0, a > 0.385)
    assert_array_equal(down[::-1] > 0, a > -0.385)


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (angles, {"time": 30, "transient": 0, "tail": 5, "bins": 5}),
        (kneadings, {"length": 20}),
        (orbit, {"section": "z - 27", "samples": 4, "transient": 1, "time": 5}),
    ],
)
@pytest.mark.compiles_each_case
@pytest.mark.once_per_backend(also="portable")
def test_a_point_depends_on_no_other(device, monkeypatch, function, options):
    """It has the same bits in another order, alone, on one thread and in the shortest launches."""
    r = np.r_[np.linspace(0.5, 60, 20), 1e9]
    order = np.random.default_rng(0).permutation(len(r))

    def arrays(values):
        return function(systems.lorenz, {"r": values}, device=device, **options)._arrays

    together, shuffled = arrays(r), arrays(r[order])
    with threadpool_limits(1):
        monkeypatch.setattr(progress, "SLICE_SECONDS", 0)
        alone = arrays(r[9:10])
    for name, array in together.items():
        assert_array_equal(shuffled[name], array[order], name)
        assert_array_equal(alone[name], array[9:10], name)


def test_observables_and_periods_depend_on_no_other_point():
    r = np.linspace(0.5, 200, 19)
    options = {"observe": {"x": "abs(x)", "z": "z"}, "time": 20, "transient": 5}
    together = periods(systems.lorenz, {"r": r}, **options)._arrays
    for index in range(len(r)):
        for name, array in periods(systems.lorenz, {"r": r[index]}, **options)._arrays.items():
            assert_array_equal(array, together[name][index], name)


@pytest.mark.parametrize("function", [lyapunov, angles, kneadings, periods, orbit])
def test_an_empty_grid_and_the_docstring(function):
    chart = function(systems.lorenz, {"r": [], "b": [1, 2]}, inherit="r", x0=Separatrix())
    assert chart.status.shape == (0, 2)
    assert "inherit : str" in function.__doc__


@pytest.mark.parametrize("function", [lyapunov, angles, kneadings, periods, orbit])
@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        (
            {"observe": {"a": "x", "e": "x + q"}},
            EquationError,
            r"observe\['e'\], column 5: q is not",
        ),
        ({"observe": "x"}, TypeError, "observe must map names to expressions"),
        ({"observe": {"a": None}}, EquationError, "is empty"),
        ({"observe": {str(i): "x" for i in range(513)}}, hpdev.EquationError, "at most 512"),
        ({"inherit": "sigma"}, ValueError, "'sigma' is not one: its axes are 'r'"),
        ({"inherit": "b"}, ValueError, "'b' is not one"),
        ({"inherit": True}, ValueError, "inherit must name an axis"),
        ({"inherit": "x", "sweep": {"x": [1, 2]}}, ValueError, "would override the starts"),
    ],
)
def test_bad_input_is_refused_before_any_work(function, options, error, cause):
    with hpdev.profile() as profile, pytest.raises(error, match=cause):
        function(systems.lorenz, **{"sweep": {"r": [20, 28], "b": 2}, **options})
    assert not profile.events
