"""Orbits that settle, against closed forms and SciPy's Floquet multipliers."""

import math
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp

from hpdev import ODE, FailedChartWarning, Map, Regime, Status, lyapunov, periods, systems

pytestmark = pytest.mark.takes_turns

BOTH_KINDS = pytest.mark.parametrize("kind", [lyapunov, periods])
# Hopf's normal form, and a variable that it drives. The cycle has the radius sqrt(m), the period
# 2 pi / w, and the exponents 0, -2 m and c. With z = 0 at the start and k = 0, z stays 0.
HOPF = ODE(
    "s = m - x^2 - y^2; x' = s*x - w*y; y' = s*y + w*x; z' = c*z + k*x;"
    "m = 0.25; w = 2; c = -0.1; k = 1; x(0) = 0.1; y(0) = 0; z(0) = 0"
)


def monodromy(system, x, start, time):
    """The state after this time, and its derivative by the first."""
    n = len(x)

    def field(t, y):
        tangents = system.jacobian(y[:n], t=t) @ y[n:].reshape(n, n)
        return np.r_[system.rhs(y[:n], t=t), tangents.ravel()]

    span, first = (start, start + time), np.r_[x, np.eye(n).ravel()]
    last = solve_ivp(field, span, first, "DOP853", rtol=1e-11, atol=1e-12).y[:, -1]
    return last[:n], last[n:].reshape(n, n)


def assert_are_exponents(found, exact):
    assert (abs(found - exact) <= np.maximum(1e-4 * abs(exact), 1e-5 * abs(exact).max())).all()


@pytest.mark.once_per_backend
@pytest.mark.short_pass
def test_a_cycle_and_a_rest_have_their_own_exponents_and_the_last_state(device):
    chart = lyapunov(HOPF, {"m": [0.25, -0.25]}, device=device)
    assert chart.settled.all()
    assert_allclose(chart.cycle_time, [math.pi, 0], rtol=1e-6)
    assert_allclose(chart.exponents, [[0, -0.1, -0.5], [-0.1, -0.25, -0.25]], rtol=1e-5)
    assert_array_equal(chart.regime, [Regime.PERIODIC, Regime.EQUILIBRIUM])
    assert_array_equal(chart.dimension, [1, 0])
    assert_allclose(chart.final[0, :2], [0.5 * math.cos(2200), 0.5 * math.sin(2200)], atol=1e-4)
    assert 0 < abs(chart.final[1, 2]) < 1e-45


@pytest.mark.once_per_backend
def test_periods_of_a_cycle_and_of_a_rest(device):
    chart = periods(HOPF, {"m": [0.25, -0.25]}, device=device)
    assert chart.settled.all()
    assert chart.period.tolist() == [1, -1]
    assert_allclose(chart.cycle_time, [math.pi, 0], rtol=1e-8)
    assert_allclose(chart.final[0, :2], [0.5 * math.cos(2200), 0.5 * math.sin(2200)], atol=1e-6)


@BOTH_KINDS
def test_a_settled_orbit_needs_few_steps_of_a_long_run(kind):
    chart = kind(HOPF, time=1e7, transient=100, max_steps=30_000)
    assert (chart.status, chart.settled) == (Status.OK, True)


@BOTH_KINDS
def test_an_orbit_on_an_unstable_or_neutral_cycle_or_rest_goes_on(kind):
    chart = kind(HOPF.replace(params={"k": 0}), {"c": [0.05, 0, -0.05], "m": [0.25, -0.25]})
    assert chart.settled.tolist() == [[False, False], [False, False], [True, True]]
    assert np.isnan(chart.cycle_time[:2]).all()


@BOTH_KINDS
def test_an_orbit_that_lingers_near_an_unstable_cycle_leaves_it(kind):
    """From 1e-30, z grows for most of the run before it shows."""
    chart = kind(HOPF.replace(params={"k": 0, "c": 0.06}), x0=[0.5, 0, 1e-30])
    assert not chart.settled
    assert chart.final[2] == pytest.approx(1e-30 * math.exp(66), rel=1e-3)


def test_the_end_of_a_decay_keeps_its_digits():
    chart = lyapunov(HOPF.replace(params={"k": 0, "m": -1}), x0=[0.1, 0, 3])
    assert chart.settled
    assert chart.final[2] == pytest.approx(3 * math.exp(-110), rel=1e-4, abs=0)


def test_with_no_transient_the_exponents_are_those_of_the_run():
    assert not lyapunov(HOPF, transient=0).settled


@pytest.mark.parametrize("count", [1, 2])
def test_fewer_exponents_settle_too(count):
    chart = lyapunov(HOPF, {"m": [0.25, -0.25]}, count=count)
    assert chart.settled.all()
    assert_allclose(chart.exponents, np.array([[0, -0.1], [-0.1, -0.25]])[:, :count], rtol=1e-5)


@BOTH_KINDS
def test_observables_are_those_of_the_cycle_alone(kind):
    sweep = {"m": [0.25, -0.25]}
    chart = kind(HOPF, sweep, transient=1, observe={"q": "x^2"})
    assert_allclose(chart.observed["q"].mean, [0.125, 0], atol=1e-5)
    assert_allclose(chart.observed["q"].max, [0.25, 0], atol=1e-5)
    assert_array_equal(chart.final, kind(HOPF, sweep, transient=1).final)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("rossler", {"c": 3.5, "a": 0.2}),
        ("lorenz", {"r": 160}),
        ("duffing", {"omega": 0.6, "f": 0.15}),  # whose multipliers are complex
        ("duffing", {"omega": 1.6, "f": 0.15}),
    ],
)
def test_exponents_are_floquets(name, params):
    system = getattr(systems, name).replace(params=params)
    chart = lyapunov(system)
    end, time = chart.settings["time"] + chart.settings["transient"], float(chart.cycle_time)
    state, matrix = monodromy(system, chart.final, end, time)
    assert_allclose(state, chart.final, atol=1e-4 * abs(state).max())
    exact = np.sort(np.log(abs(np.linalg.eigvals(matrix))))[::-1] / time
    resolved = exact * time > -15  # a matrix has no digits for a stronger contraction
    assert_are_exponents(chart.exponents[resolved], exact[resolved])


def test_exponents_of_lorenzs_foci_are_their_eigenvalues():
    """At the second r, two real eigenvalues are about to become a complex pair."""
    r = np.array([0.5, 1.3456171, 5, 15])
    chart = lyapunov(systems.lorenz, {"r": r})
    for rate, exponents, final in zip(r, chart.exponents, chart.final, strict=True):
        side = math.copysign(math.sqrt(8 / 3 * max(rate - 1, 0)), final[0])
        assert_allclose(final, [side, side, max(rate - 1, 0)], atol=1e-12)
        jacobian = systems.lorenz.replace(params={"r": rate}).jacobian(final)
        assert_allclose(exponents, np.sort(np.linalg.eigvals(jacobian).real)[::-1], rtol=1e-9)


def test_multipliers_that_nearly_coincide_keep_their_digits():
    system = ODE("x'' = -0.2*z*x' - 0.01*x + cos(2*t); z = 1; x(0) = 1")
    z = 1 + np.r_[-np.geomspace(0.1, 1e-10, 46), 0, np.geomspace(1e-10, 0.1, 46)]
    chart = lyapunov(system, {"z": z})
    assert chart.settled.all()
    for damping, found in zip(z, chart.exponents, strict=True):
        assert_are_exponents(found, np.sort(np.roots([1, 0.2 * damping, 0.01]).real)[::-1])


def test_chaos_does_not_settle_and_its_zero_exponent_is_known():
    chart = lyapunov(systems.lorenz)
    assert not chart.settled
    assert (chart.exponents[1], chart.error[1]) == (0, 0)
    assert chart.exponents.sum() == pytest.approx(-41 / 3, abs=1e-9)


@BOTH_KINDS
def test_a_rotating_phase_keeps_its_turns(kind):
    """The pendulum is locked to its forcing, whose phase it follows at a distance."""
    system = ODE("x'' = -x' + w - sin(x - w*t); w = 2; x(0) = 0.3; x'(0) = 0")
    chart = kind(system, **{"strobe": "2*pi/w"} if kind is periods else {})
    assert chart.cycle_time == pytest.approx(math.pi)
    assert_allclose(chart.final, [2 * (chart.settings["time"] * 1.1), 2], atol=1e-4)


@pytest.mark.once_per_backend
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@BOTH_KINDS
def test_cycles_of_the_logistic_map(device, dtype, kind):
    r = np.array([2.5, 3.2, 3.9])
    options = {"dtype": dtype, "device": device, "x0": [0.3], "transient": 1000}
    chart = kind(systems.logistic, {"r": r}, time=1001, **options)
    assert_array_equal(chart.cycle_time, [1, 2, np.nan])
    x = np.full(2, 0.3)
    for _ in range(2001):
        x = r[:2] * x * (1 - x)
    assert_allclose(chart.final[:2, 0], x, rtol=1e3 * np.finfo(dtype).eps)
    if kind is lyapunov:
        assert_allclose(chart.exponents[:2, 0], np.log([0.5, 0.4]), rtol=1e3 * np.finfo(dtype).eps)


def test_complex_multipliers_and_observables_of_a_map():
    system = Map("x' = r*x*(1 - y); y' = x; r = 1.8; x(0) = 0.3; y(0) = 0.3")
    chart = lyapunov(system, observe={"x": "x"}, transient=1)
    assert chart.cycle_time == 1
    assert_allclose(chart.exponents, math.log(0.8) / 2, rtol=1e-9)
    assert_allclose([chart.observed["x"].min, chart.observed["x"].mean], 4 / 9, rtol=1e-12)


def test_a_slow_approach_has_the_period_of_its_limit():
    """The flips are at 3 and 1 + sqrt(6), and the window of period 3 opens at 1 + sqrt(8)."""
    gaps = np.array([-1e-3, -1e-4, 1e-4, 1e-3])
    chart = periods(systems.logistic, {"r": np.r_[3 + gaps, 1 + math.sqrt(6) + gaps]})
    assert chart.period.tolist() == [1, 1, 2, 2, 2, 2, 4, 4]
    ghosts = periods(systems.logistic, {"r": 1 + math.sqrt(8) - np.geomspace(1e-5, 1e-3, 3000)})
    assert (ghosts.period == 3).sum() == 0


def test_so_has_that_to_a_long_cycle():
    """Both cycles are about to flip, and have all but closed after 300000 iterations."""
    a, b = np.array(
        [[1.284848484848485, 1.3515151515151516], [0.1484848484848485, 0.23030303030303031]]
    )
    found = periods(systems.henon, {("a", "b"): np.column_stack([a, b])}, x0=[0.1, 0.1]).period
    for a_, b_, period in zip(a, b, found, strict=True):
        x, y, last = 0.1, 0.1, []
        for _ in range(300_000):
            x, y = 1 - a_ * x * x + y, b_ * x
            last.append(x)
        assert period == next(k for k in range(1, 65) if abs(last[-1 - k] - x) < 1e-9)


def test_chaos_that_leaves_a_saddle_by_one_way_has_no_period():
    points = [
        [0.2141025641025641, 1.0384615384615383],
        [0.2141025641025641, 1.146153846153846],
        [0.5346153846153846, 1.0923076923076924],
    ]
    sweep = {("alpha", "lambda"): points}
    assert (lyapunov(systems.shimizu_morioka, sweep).exponents[:, 0] > 0.005).all()
    assert not periods(systems.shimizu_morioka, sweep).period.any()


def test_a_slow_approach_to_a_flows_cycle_is_no_focus():
    chart = periods(HOPF, {"m": [0.003, -0.003]}, x0=[0.06, 0, 0])
    assert chart.period.tolist() == [1, -1]


def test_a_population_in_a_deep_dip_is_not_at_rest():
    """Rosenzweig and MacArthur's cycle passes within 1e-25 of two saddles."""
    system = ODE("x' = x*(1 - x/K) - x*y/(1 + x); y' = 0.5*y*(x/(1 + x) - 0.5); K = 1", x0=(1, 1))

    def cycle_time(k):
        def field(_, logs):
            x, y = np.exp(logs)
            return 1 - x / k - y / (1 + x), 0.5 * (x / (1 + x) - 0.5)

        options = {"events": lambda _, logs: logs[0], "max_step": 2, "rtol": 1e-9, "atol": 1e-9}
        run = solve_ivp(field, (0, 1500), (0, 0), "LSODA", **options)
        return run.t_events[0][-1] - run.t_events[0][-3]

    sweep = {"K": np.arange(44.0, 80, 2)}
    exact = np.array([cycle_time(k) for k in sweep["K"]])
    spectra, counts = (kind(system, sweep, time=20_000) for kind in (lyapunov, periods))
    assert_array_equal(spectra.regime, Regime.PERIODIC)
    assert_array_equal(counts.period, 1)
    for chart in (spectra, counts):
        assert_allclose(chart.cycle_time[chart.settled], exact[chart.settled], rtol=1e-4)


def test_a_heteroclinic_cycle_never_settles():
    """May and Leonard's three species stay ever longer at each of three saddles."""
    system = ODE(
        "x' = x*(1 - x - a*y - b*z); y' = y*(1 - b*x - y - a*z); z' = z*(1 - a*x - b*y - z)",
        params={"a": 0.8, "b": 1.22},
        x0=(0.5, 0.3, 0.1),
    )
    assert not periods(system, {"b": np.linspace(1.21, 1.25, 16)}).settled.any()


def test_a_drift_round_a_torus_is_no_approach():
    standard = Map("p' = p + K*sin(x); x' = x + p + K*sin(x); K = 0.1", x0={"x": 1, "p": 0})
    assert (periods(standard, {"K": np.geomspace(1e-4, 0.1, 64)}).period != 1).all()
    hoover = ODE("x' = y; y' = -x - y*z; z' = a*(y^2 - 1); a = 1.84", x0=(0, 1.55, 0))
    assert not periods(hoover, {"a": np.linspace(1.75, 2.05, 640)}).period.any()


def test_a_kick_breaks_a_symmetry_of_five():
    """The cycle of Lorenz-96 that repeats after five variables has a multiplier of 277 in ten."""
    sides = (
        f"x{i}' = (x{(i + 1) % 10} - x{(i - 2) % 10})*x{(i - 1) % 10} - x{i} + 5" for i in range(10)
    )
    assert not periods(ODE("\n".join(sides)), x0=np.tile([1, 2, 0.5, 0.1, 1.5], 2)).settled


def test_chaos_that_is_now_and_then_too_slow_to_follow_keeps_its_exponents_apart():
    """Far from the origin, the right side is often small beside its terms."""
    system = ODE(
        "u = x - c; v = y - c; w = z - c; x' = 10*(v - u); y' = u*(28 - w) - v; z' = u*v - 8/3*w;"
        "c = 0; x(0) = c + 1; y(0) = c + 1; z(0) = c + 1"
    )
    for dtype, farthest in [("float64", 1e6), ("float32", 100)]:
        chart = lyapunov(system, {"c": np.geomspace(1, farthest, 32)}, time=3000, dtype=dtype)
        assert_allclose(chart.exponents[:, :2], np.tile([0.9056, 0], (32, 1)), atol=0.015)


def test_a_cycle_that_an_absent_species_could_invade_is_no_chaos():
    """Hastings and Powell's food chain, without its top predator."""
    system = ODE(
        "f = 5*x/(1 + b*x); g = 0.1*y/(1 + 2*y); b = 3;"
        "x' = x*(1 - x) - f*y; y' = f*y - g*z - 0.4*y; z' = g*z - 0.001*z",
        x0=(0.8, 0.2, 0),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FailedChartWarning)
        chart = lyapunov(system, {"b": np.linspace(2.5, 4, 16)})
    assert (chart.regime < Regime.CHAOTIC).all()
