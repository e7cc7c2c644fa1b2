"""Periods of maps and flows."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from hpdev import ODE, Map, Status, periods, systems

pytestmark = pytest.mark.takes_turns

ROTATION = Map("x' = x + a; period(x) = 1; a = 0; x(0) = 0")
HOPF = ODE("x' = (a - x^2 - y^2)*x - y; y' = (a - x^2 - y^2)*y + x; a = 1")


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.once_per_backend
def test_logistic_map(device, dtype):
    sweep = {"r": [2.5, 3.2, 3.5, 3.56, 3.83, 3.9, 4.5]}
    chart = periods(systems.logistic, sweep, dtype=dtype, device=device)
    assert_array_equal(chart.period, [1, 2, 4, 8, 3, 0, 0])
    assert_array_equal(chart.status, [Status.OK] * 6 + [Status.ESCAPED])


@pytest.mark.once_per_backend
def test_rossler_cascade(device):
    """The values of c are those of Strogatz's figure of the cascade, and the window at 5.3."""
    chart = periods(systems.rossler, {"c": [2.5, 3.5, 4, 5.3, 5.7]}, time=1500, device=device)
    assert_array_equal(chart.period, [1, 2, 4, 3, 0])


@pytest.mark.parametrize("options", [{}, {"dt": 0.005}, {"dtype": "float32"}])
def test_lorenz_rests_and_cycles(options):
    """Its origin is a node at r = 0.5, and the foci at 10 and 20. At 350 x has one maximum."""
    sweep = {"r": [0.5, 10, 20, 28, 350]}
    chart = periods(systems.lorenz, sweep, x0=[5, 5, 15], time=300, **options)
    assert_array_equal(chart.period, [-1, -1, -1, 0, 1])
    again = periods(systems.lorenz, sweep, x0=chart.final, time=300, **options)
    assert_array_equal(again.period, chart.period)


def test_a_slow_spiral_is_no_cycle():
    chart = periods(HOPF, {"a": np.linspace(-0.03, -0.002, 57)})
    assert_array_equal(chart.period, -1)
    assert_array_equal(periods(HOPF, {"a": [0.02, 1]}).period, 1)


def test_a_forced_flow_by_its_strobe():
    """Jordan and Smith's Duffing oscillator doubles its period twice, and has 5 at 0.37."""
    duffing = ODE("x'' = -0.3*x' + x - x^3 + f*cos(1.2*t); f = 0", x0=(1, 0))
    chart = periods(duffing, {"f": [0, 0.2, 0.28, 0.29, 0.37, 0.5, 0.65]}, strobe="2*pi/1.2")
    assert_array_equal(chart.period, [-1, 1, 2, 4, 5, 0, 2])


def test_a_section_counts_its_own_crossings():
    assert periods(HOPF, section="x*y").period == 2


def test_an_angle_returns_across_its_wrap():
    turns = np.arange(1, 70)
    chart = periods(ROTATION, {"a": 1 / turns}, transient=0)
    assert_array_equal(chart.period, np.where(turns <= 64, turns, 0))
    assert_array_equal(periods(ROTATION, {"a": 1 / turns}, max_period=69).period, turns)


def test_so_does_a_remainder():
    turns = np.arange(1, 60)
    chart = periods(Map("x' = mod(x + a, 1); a = 0; x(0) = 0"), {"a": 1 / turns})
    assert_array_equal(chart.period, turns)


def test_match_is_the_distance_allowed():
    assert periods(ROTATION, {"a": 1 / 3 + 1e-4}).period == 0
    assert periods(ROTATION, {"a": 1 / 3 + 1e-4}, match=2.9e-4).period == 0
    assert periods(ROTATION, {"a": 1 / 3 + 1e-4}, match=3.1e-4).period == 3


def test_a_late_cycle_is_found_whatever_the_longest_period():
    """The first hits after the transient have not converged, and the run has only a few."""
    for longest in (2, 64, 100_000):
        options = {"max_period": longest, "transient": 0, "time": 400}
        assert_array_equal(periods(systems.rossler, {"c": [2.5, 3.5]}, **options).period, [1, 2])
    assert periods(systems.logistic, {"r": 3.45}, max_period=10_000).period == 4


def test_an_inherited_state_leaves_an_unstable_focus_in_float32():
    text = "u = x - 1; v = y - 1; q = a - u^2 - v^2; x' = q*u - v; y' = u + q*v; a = 1"
    chart = periods(ODE(text), {"a": [-0.2, -0.1, 0.05, 0.4]}, inherit="a", dtype="float32")
    assert_array_equal(chart.period, [-1, -1, 1, 1])


def test_chaos_has_no_period_by_chance():
    chart = periods(systems.logistic, {"x": np.linspace(0.1, 0.4, 2000), "r": 3.99}, match=1e-4)
    assert np.count_nonzero(chart.period) <= 2


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_the_circle_map_has_a_period_only_where_it_is_locked(dtype):
    """It is locked if a lap, less its whole turns, moves some points forth and others back. The
    first three points come back to within 1e-6."""
    system = Map("x' = x + a - K/(2*pi)*sin(2*pi*x); period(x) = 1; a = 0; K = 0", x0=[0.1])
    near = [
        [0.48979337562024916, 0.3727660532060553],
        [0.3815327091186812, 0.46182082642594674],
        [0.46680185194131435, 0.20621355202300296],
    ]
    points = np.r_[near, np.random.default_rng(0).uniform((0.3, 0.05), (0.52, 0.7), (3000, 2))]
    found = periods(system, {("a", "K"): points}, dtype=dtype).period
    assert not found[:3].any()
    assert np.count_nonzero(found) > 200
    for (a, k), period in zip(points[found > 0], found[found > 0], strict=True):
        x = start = np.linspace(0, 1, 1000)
        for _ in range(period):
            x = x + a - k / (2 * np.pi) * np.sin(2 * np.pi * x)
        assert np.ptp(np.floor(x - start)) == 1


def test_a_torus_around_a_fixed_point_is_no_approach_to_it():
    system = Map("x' = y; y' = z; z' = a + b*x - 0.3*z^2 - y^2; a = 0; b = 0", x0=(0.1, 0.2, 0.1))
    a, b = np.random.default_rng(1).uniform((0, 0), (1, 0.7), (3000, 2)).T
    found = periods(system, {("a", "b"): np.c_[a, b]}).period
    fixed = (b - 1 + np.sqrt((b - 1) ** 2 + 5.2 * a)) / 2.6
    largest = np.array(
        [abs(np.roots([1, 0.6 * x, 2 * x, -b_])).max() for x, b_ in zip(fixed, b, strict=True)]
    )
    assert (largest[found == 1] < 1).all()
    assert (found[largest < 0.999] == 1).mean() > 0.9


def test_the_forcing_of_a_map_must_repeat_too():
    system = Map("x' = 0.5*x + cos(2*pi*w*t); total' = total + x; w = 1")
    w = [1 / 3, 2 / 7, 1 / 3 + 1e-8]
    assert_array_equal(periods(system, {"w": w}).period, [3, 7, 0])


def test_a_forced_torus_that_turns_by_nearly_a_half_is_no_flip():
    """So weak a forcing locks van der Pol's cycle only near its own frequency of 0.994."""
    system = ODE("x'' = 0.3*(1 - x^2)*x' - x + f*cos(w*t); f = 0.3; w = 1", x0=(1, 0))
    w = np.r_[1, np.linspace(1.85, 1.96, 100), np.linspace(2.03, 2.15, 100)]
    found = periods(system, {"w": w}, strobe="2*pi/w").period
    assert_array_equal(found == 1, w == 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_period": 0}, "max_period must be a whole number"),
        ({"match": -1}, "match must not be negative"),
        ({"strobe": 2}, "a map .* has no section or strobe"),
    ],
)
def test_bad_settings(options, cause):
    with pytest.raises(ValueError, match=cause):
        periods(systems.logistic, **options)
