"""Stiff steps, and the choice of a method."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp

import hpdev
from hpdev import ODE, Regime, Status, _core, angles, kneadings, lyapunov, orbit, periods, systems
from hpdev._charts.run import progress, stiff
from support.tiles import assert_same

pytestmark = pytest.mark.takes_turns

RELAXATION = ODE("x'' = mu*(1 - x^2)*x' - x; mu = 1000; x(0) = 2; x'(0) = 0")
ROBERTSON = ODE("""
    a' = -0.04*a + 1e4*b*c
    b' = 0.04*a - 1e4*b*c - 3e7*b^2
    c' = 3e7*b^2
    a(0) = 1; b(0) = 0; c(0) = 0
""")
# Lorenz's system, with z taken through a filter of this rate.
FILTERED = ODE("""
    x' = 10*(y - x); y' = x*(28 - w) - y; z' = x*y - 8/3*z; w' = k*(z - w); k = 1e7
""")
MIXED = {"mu": [1, 1000, 2, 3000, 5]}


def methods_used(patch):
    used, create = [], _core.create_job

    def noting(place, task, grid, results):
        used.append((task[1]["method"], grid[0]))
        return create(place, task, grid, results)

    patch.setattr(_core, "create_job", noting)
    return used


def test_the_oregonator_reaches_its_known_state(device):
    chart = orbit(systems.oregonator, time=360, transient=0, samples=2, device=device)
    assert_allclose(chart.final, [1.0008149, 1228.1785, 132.05549], rtol=1e-7)


@pytest.mark.slow
def test_the_oregonators_cycle():
    typed = ODE(systems.oregonator.text)
    assert periods(typed).period == 1
    assert_allclose(np.diff(orbit(typed, section="z - 100", samples=4).t), 302.86, atol=0.005)
    chart = lyapunov(typed, observe={"trace": "s*(1 - y - 2*q*x) - (1 + x)/s - w"})
    assert chart.regime == Regime.PERIODIC
    assert abs(chart.exponents[0]) < 1e-5
    assert chart.exponents.sum() == pytest.approx(chart.observed["trace"].mean, rel=0.02)


@pytest.mark.slow
def test_a_relaxation_oscillators_period():
    assert_allclose(np.diff(orbit(RELAXATION, section="x", samples=4).t), 1614.4011, atol=1e-4)
    assert periods(RELAXATION).period == 1


@pytest.mark.parametrize("mu", [100, 1e3, 1e5])
def test_a_relaxation_oscillators_exponents(mu):
    """On the slow branches dt = mu (1 - x^2) / x dx, and the trace is mu (1 - x^2)."""
    chart = lyapunov(RELAXATION.replace(params={"mu": mu}, x0=[0.1, 0.1]))
    assert chart.regime == Regime.PERIODIC
    assert abs(chart.exponents[0]) < 1 / chart.settings["time"]
    fast = -mu * (0.75 + math.log(2)) / (1.5 - math.log(2))
    assert chart.exponents[1] == pytest.approx(fast, rel=0.02)


@pytest.mark.slow
@pytest.mark.once_per_backend
def test_robertsons_reactions(device):
    chart = orbit(ROBERTSON, time=1e11, transient=0, samples=2, device=device)
    assert_allclose(chart.final, [2.08334e-8, 8.33336e-14, 0.99999998], rtol=2e-6)


@pytest.mark.short_pass
def test_stiff_steps_resolve_a_fast_rate_or_give_nan(device):
    system = ODE("x' = -x + y; y' = -k*(y - sin(t)); z' = -1e9*z; k = 1")
    sweep = {"k": [3, 100, 1e7]}
    chart = lyapunov(system, sweep, time=100, method="stiff", device=device)
    assert (chart.regime == Regime.PERIODIC).all()
    expected = [[-1, -3, -1e9], [-1, -100, -1e9], [-1, np.nan, np.nan]]
    assert_allclose(chart.exponents, expected, rtol=1e-3)
    assert_array_equal(np.isnan(chart.error), np.isnan(expected))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_stiff_chaos(dtype):
    chart = lyapunov(FILTERED, {"x": np.linspace(1, 2, 8)}, time=300, transient=20, dtype=dtype)
    assert (chart.regime == Regime.CHAOTIC).all()
    assert_allclose(chart.exponents.mean(axis=0), [0.9056, 0, -14.5723, -1e7], 1e-4, 0.02)


@pytest.mark.slow
def test_stiff_angles_and_words():
    run = {"time": 30, "transient": 10, "tail": 10, "split": 2}
    chart = angles(FILTERED, **run)
    assert np.isnan(chart.exponents[3])
    assert_allclose(chart.exponents[:3].sum(), -10 - 1 - 8 / 3, rtol=1e-3)
    assert 0 < chart.angle < 1
    assert_array_equal(
        kneadings(FILTERED, {"k": 1e9}, length=20).symbols,
        kneadings(systems.lorenz, length=20).symbols,
    )


@pytest.mark.slow
def test_stiff_steps_have_their_order_under_a_forcing():
    system = ODE("x' = y*cos(t*x); y' = -x^3 + exp(-t)*y; x(0) = 1; y(0) = 0.5")
    exact = solve_ivp(lambda t, x: system.rhs(x, t=t), (0, 5), system.x0, rtol=1e-13, atol=1e-14)
    run = {"time": 5, "transient": 0, "tol": 1e-11}
    chart = lyapunov(system, method="stiff", max_steps=3000, **run)
    assert_allclose(chart.final, exact.y[:, -1], atol=1e-9)
    assert_allclose(
        chart.exponents, lyapunov(system, method="explicit", **run).exponents, atol=1e-8
    )


@pytest.mark.slow
def test_long_steps_do_not_damp_an_unstable_direction():
    system = ODE("x' = 1e4*x*(1 - x); y' = -1e9*(y - x); x(0) = 1e-100")
    assert_allclose(orbit(system, time=1e3, transient=0, samples=2, method="stiff").final, 1)


@pytest.mark.slow
def test_a_stiff_flow_with_a_reset():
    system = ODE("v' = w - v; w' = -1e8*(w - 1.5); when v > 1: v = 0, w = 0")
    assert_allclose(np.diff(orbit(system, section="v - 1", samples=4).t), math.log(3), rtol=1e-7)


@pytest.mark.slow
def test_a_steep_tanh_sticks_as_a_sign_does():
    steep = ODE("x'' = -x - tanh(1e6*(x' - 0.2))/(1 + 3*abs(x' - 0.2))")
    sharp = ODE("x'' = -x - sign(x' - 0.2)/(1 + 3*abs(x' - 0.2))")
    intervals = [np.diff(orbit(each, section="x", samples=3).t) for each in (steep, sharp)]
    assert_allclose(*intervals, rtol=1e-3)


def test_only_the_stiff_points_take_stiff_steps(monkeypatch):
    used, run = methods_used(monkeypatch), {"time": 5000, "transient": 0}
    mild = RELAXATION.replace(params={"mu": 1})
    chart = lyapunov(mild, MIXED, **run)
    assert used == [("verner7", 5), ("rodas5p", 2)]
    for method, part in [("explicit", np.s_[::2]), ("stiff", np.s_[1::2])]:
        alone = lyapunov(mild, {"mu": MIXED["mu"][part]}, method=method, **run)
        assert_array_equal(chart.exponents[part], alone.exponents)


@pytest.mark.parametrize("name", ["lorenz", "hindmarsh_rose", "van_der_pol", "hodgkin_huxley"])
@pytest.mark.slow_cases
def test_a_chart_that_needs_no_stiff_steps_compiles_none(name, monkeypatch):
    used, system = methods_used(monkeypatch), getattr(systems, name)
    lyapunov(system, {key: np.linspace(*ends, 4) for key, ends in system.window.items()})
    assert used == [("verner7", 16)]


def test_explicit_steps_stall_and_say_why():
    with pytest.warns(hpdev.FailedChartWarning, match="may be stiff: leave method= out"):
        assert lyapunov(RELAXATION, method="explicit", transient=0).status == Status.STALLED


@pytest.mark.parametrize("inherit", [None, "mu"])
def test_stiff_points_in_tiles_parts_and_files(inherit, tmp_path, monkeypatch):
    sweep = {"x": [1.5, 2, 2.5], "mu": np.tile(MIXED["mu"], 8)}
    run = {"time": 500, "transient": 0, "inherit": inherit}
    mild, shares = RELAXATION.replace(params={"mu": 1}), []
    whole = lyapunov(mild, sweep, **run)
    assert (whole.status == Status.OK).all()
    assert_same(lyapunov(mild, sweep, checkpoint=tmp_path / "run", **run), whole)
    assert_same(hpdev.load(tmp_path / "run"), whole)
    with ThreadPoolExecutor(2) as pool:
        assert_same(lyapunov(mild, sweep, executor=pool, **run), whole)
    monkeypatch.setattr(stiff, "PART_BYTES", 1000)
    token = progress.watcher.set(shares.append)
    assert_same(lyapunov(mild, sweep, **run), whole)
    progress.watcher.reset(token)
    assert shares == sorted(shares)
    assert 0.5 < shares[-1] < 1


def test_the_method_is_a_setting(tmp_path):
    chart = lyapunov(RELAXATION, method="stiff", time=10)
    chart.save(tmp_path / "chart.npz")
    assert hpdev.load(tmp_path / "chart.npz").settings["method"] == "stiff"
    assert_same(lyapunov(chart.system, chart.axes, **chart.settings), chart)
    run = {"time": 1, "transient": 0, "dt": 0.01}
    assert_same(lyapunov(systems.lorenz, method="rk4", **run), lyapunov(systems.lorenz, **run))


@pytest.mark.parametrize(
    ("system", "keywords", "message"),
    [
        (
            systems.lorenz,
            {"method": "Radau"},
            "one of 'auto', 'explicit', 'stiff', 'rk4', not 'Radau'",
        ),
        (systems.lorenz, {"method": None}, "not None"),
        (systems.lorenz, {"method": "rk4"}, "give dt"),
        (systems.lorenz, {"method": "stiff", "dt": 0.1}, "not both"),
        (systems.henon, {"method": "stiff"}, "takes no method"),
        (ODE({f"x{i}": f"-x{i}" for i in range(65)}), {"method": "stiff"}, "at most 64 variables"),
    ],
)
def test_a_wrong_method(system, keywords, message):
    with pytest.raises(ValueError, match=message):
        lyapunov(system, **keywords)


@pytest.mark.slow
def test_the_largest_stiff_system():
    """The slowest mode of the heat equation on a line, by central differences."""
    n, names = 64, ["0", *(f"u{i}" for i in range(64)), "0"]
    heat = ODE(
        {
            b: f"1e4*({a} - 2*{b} + {c})"
            for a, b, c in zip(names, names[1:], names[2:], strict=False)
        }
    )
    chart = lyapunov(heat, count=1, time=20, transient=2, method="stiff")
    assert chart.exponents == pytest.approx([-4e4 * math.sin(math.pi / (2 * n + 2)) ** 2], 1e-4)
