"""Samples, sections and strobes, against exact orbits and SciPy."""

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp

import hpdev
from hpdev import ODE, EquationError, Map, Status, orbit, systems

pytestmark = pytest.mark.takes_turns

TURN = 2 * np.pi
SPRING = ODE("x'' = -x; level = 0; x(0) = 0; x'(0) = 1")
DRIFT = ODE("x' = 1; k = 1; x(0) = 0")
PHASE = ODE("theta' = w; period(theta) = 2*pi; w = 1; level = 1; theta(0) = 0.5")
DUFFING = ODE("x'' = -0.2*x' + x - x^3 + 0.3*cos(omega*t); omega = 1", x0=(0.1, 0.25))


def solve(system, time, **options):
    def flow(t, x):
        return system.rhs(x, t=t)

    return solve_ivp(flow, (0, time), system.x0, "DOP853", rtol=1e-13, atol=1e-13, **options)


def test_a_section_of_the_lorenz_flow_against_scipy(device):
    def plane(_, x):
        return x[2] - 27

    plane.direction = 1
    solution = solve(systems.lorenz, 12, events=plane)
    late = solution.t_events[0] > 2
    chart = orbit(systems.lorenz, section="z - 27", transient=2, time=10, samples=30, device=device)
    count = late.sum()
    assert count > 10
    assert_allclose(chart.t[:count], solution.t_events[0][late], atol=1e-7)
    assert_allclose(chart.states[:count], solution.y_events[0][late], atol=1e-6)
    assert np.isnan(chart.t[count:]).all()
    assert np.isnan(chart.states[count:]).all()
    assert chart.status == Status.OK


@pytest.mark.once_per_backend
def test_a_strobe_against_scipy(device):
    omegas = [1, 1.3]
    chart = orbit(
        DUFFING, {"omega": omegas}, strobe="2*pi/omega", transient=7, samples=5, device=device
    )
    for omega, times, states in zip(omegas, chart.t, chart.states, strict=True):
        assert_allclose(times, TURN / omega * np.arange(2, 7), rtol=1e-14)
        expected = solve(DUFFING.replace(params={"omega": omega}), 40, t_eval=times).y.T
        assert_allclose(states, expected, atol=1e-6)
    assert_array_equal(chart.final, chart.states[:, -1])


@pytest.mark.parametrize(
    ("options", "error"), [({}, 1e-8), ({"dt": 0.03}, 1e-6), ({"dtype": "float32"}, 1e-4)]
)
@pytest.mark.parametrize("samples", [1, 2, 7, 5000])
def test_even_samples(options, error, samples):
    chart = orbit(SPRING, samples=samples, transient=1.1, time=20.3, **options)
    times = np.linspace(1.1, 21.4, samples)
    assert_allclose(chart.t, times, rtol=error / 100)
    assert_allclose(chart.states, np.c_[np.sin(times), np.cos(times)], atol=error)


def test_a_map_gives_its_iterates_however_many():
    chart = orbit(systems.henon, samples=20000, transient=3)
    assert_array_equal(chart.t, np.arange(4, 20004))
    assert_allclose(chart.states[1:], systems.henon.rhs(chart.states[:-1]), atol=1e-15)
    first = orbit(systems.henon, samples=3, transient=0, time=2)
    assert_allclose(first.states, [[1.086, 0.03], [-0.6211544, 0.3258], [np.nan, np.nan]])


def test_an_escape_keeps_the_samples_before_it():
    chart = orbit(Map("x' = 100*x", x0=[2]), samples=4, transient=0, bound=1e6)
    assert_array_equal(chart.states[:, 0], [200, 20000, np.nan, np.nan])
    assert chart.status == Status.ESCAPED


@pytest.mark.parametrize(
    ("options", "margin"),
    [({}, 1e-7), ({"tol": 1e-4}, 1e-3), ({"dt": 0.1}, 1e-5), ({"dtype": "float32"}, 1e-4)],
)
def test_a_grazing_crossing_is_neither_lost_nor_made_up(options, margin):
    """Both of its zeros lie inside one step."""
    levels = [0, 1 - margin, 1 + margin]
    chart = orbit(
        SPRING, {"level": levels}, section="x - level", transient=0, time=40, samples=6, **options
    )
    assert_allclose(chart.t[0], TURN * np.arange(1, 7), atol=10 * margin)
    assert_allclose(chart.t[1], np.arcsin(1 - margin) + TURN * np.arange(6), atol=margin**0.5 / 2)
    assert np.isnan(chart.t[2]).all()


def test_a_tiny_orbit_loses_no_crossing():
    """Its error is far under the tolerance, so that alone would allow any step."""
    chart = orbit(SPRING, section="x - level", x0=(0, 1e-30), transient=0, samples=50)
    assert_array_equal(np.round(chart.t / TURN, 2), np.arange(1, 51))


@pytest.mark.parametrize("section", ["sin(k*x)", "sin(k*t)"])
def test_a_section_that_varies_faster_than_the_state(section):
    rates = np.array([0.1, 1, 300])
    chart = orbit(DRIFT, {"k": rates}, section=section, transient=0, samples=200)
    assert_allclose(chart.t, TURN / rates[:, None] * np.arange(1, 201), rtol=1e-9)


@pytest.mark.once_per_backend
def test_three_zeros_in_one_fixed_step(device):
    section = "(x - 1.3)*(x - 1.4)*(x - 1.45)"
    options = {"dt": 1, "dtype": "float32", "device": device}
    chart = orbit(DRIFT, section=section, transient=0, time=5, samples=3, **options)
    assert_allclose(chart.t, [1.3, 1.45, np.nan], atol=1e-5)


@pytest.mark.parametrize("stepping", [{}, {"dt": 0.4}])
def test_a_wrap_is_no_crossing_and_hides_none(stepping):
    levels = np.array([1e-6, 3, TURN - 1e-6])
    options = {"transient": 0, "time": 500, "samples": 60, **stepping}
    chart = orbit(PHASE, {"w": [1, -1], "level": levels}, section="theta - level", **options)
    assert_allclose(chart.t[0], (levels[:, None] - 0.5) % TURN + TURN * np.arange(60), atol=1e-8)
    assert np.isnan(chart.t[1]).all()


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_jump_in_a_section_hides_no_crossing(dtype):
    levels = np.array([0.01, 1, 2.99])
    options = {"transient": 0, "samples": 300, "dtype": dtype}
    chart = orbit(DRIFT, {"k": levels}, section="mod(t, 3) - k", **options)
    assert_allclose(chart.t, levels[:, None] + 3 * np.arange(300), atol=1e-3)


def test_a_crossing_at_the_wrap_counts():
    chart = orbit(PHASE, section="sin(theta)", transient=0, samples=60)
    assert_allclose(chart.t, TURN * np.arange(1, 61) - 0.5, atol=1e-8)


def test_a_flow_at_rest_has_no_hits():
    """Rounding would cross this section, which holds the equilibria, again and again."""
    chart = orbit(systems.lorenz, {"r": np.linspace(2, 15, 14)}, section="-x'", transient=300)
    assert_array_equal(chart.status, Status.OK)
    assert np.isnan(chart.t).all()


def test_a_stiff_point_stalls_without_a_time():
    relaxation = ODE("x'' = mu*(1 - x^2)*x' - x; mu = 1", x0=(2, 0))
    chart = orbit(relaxation, {"mu": [1, 1e7]}, section="x", samples=5000, method="explicit")
    assert_array_equal(chart.status, [Status.OK, Status.STALLED])
    assert_allclose(np.diff(chart.t[0]), 6.6632868593, rtol=1e-8)  # the cycle's known period


def test_a_stiff_flow_that_creeps_is_not_at_rest():
    """At this tolerance, hundreds of its steps move it by less than the error of one."""
    creep = ODE("x' = 1e-4; y' = 1000*(x - y); level = 0", x0=(1, 1))
    levels = np.linspace(1.001, 1.002, 9)
    chart = orbit(creep, {"level": levels}, section="x - level", transient=0, samples=1, tol=1e-6)
    assert_allclose(chart.states[:, 0, 0], levels, atol=1e-4)


def test_a_section_or_a_period_that_is_no_number_is_invalid():
    assert orbit(SPRING, section="sqrt(x) - 2").status == Status.INVALID
    chart = orbit(DUFFING, {"omega": [-1, 0, 1]}, strobe="2*pi/omega", samples=2)
    assert_array_equal(chart.status, [Status.INVALID, Status.INVALID, Status.OK])


@pytest.mark.parametrize(
    "section", ["z − 27", "\ufeff z - 27  # the plane\r\n", "(z -\n 27);", sympy.Symbol("z") - 27]
)
def test_a_section_as_people_type_it(section):
    options = {"samples": 3, "transient": 0}
    expected = orbit(systems.lorenz, section="z - 27", **options).t
    assert_array_equal(orbit(systems.lorenz, section=section, **options).t, expected)


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"section": "z - rr2"}, EquationError, "section, column 5: rr2 is not defined"),
        ({"section": "z - sigm"}, EquationError, "(?is)did you mean .?sigma"),
        ({"section": "z = 27"}, EquationError, "(?s)unexpected =.*write a difference"),
        ({"section": "z; x' = 1"}, EquationError, "a second expression begins"),
        ({"section": " # nothing"}, EquationError, "is empty"),
        ({"section": "*z"}, EquationError, r"column 1: unexpected \*"),
        ({"section": "z -"}, EquationError, "nothing follows"),
        ({"section": "z" + "+z" * 2**19}, EquationError, "longer than 1 MB"),
        ({"section": lambda x: x}, TypeError, "section must be an expression"),
        ({"strobe": "x"}, EquationError, "strobe.*depends on a variable"),
        ({"strobe": 0}, ValueError, "strobe must be a positive"),
        ({"strobe": 1, "section": "z"}, ValueError, "not both"),
        ({"samples": 0}, ValueError, "samples must be a whole number"),
    ],
)
def test_bad_input_is_refused_before_any_work(options, error, cause):
    with hpdev.profile() as profile, pytest.raises(error, match=cause):
        orbit(systems.lorenz, **options)
    assert not profile.events
