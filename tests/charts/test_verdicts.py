"""A regime is right or UNDEFINED, and the other results agree with it."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hpdev import (
    ODE,
    FailedChartWarning,
    Map,
    Regime,
    Status,
    angles,
    lyapunov,
    orbit,
    periods,
    systems,
)

pytestmark = [
    pytest.mark.compiles_each_case,
    pytest.mark.once_per_backend,
    pytest.mark.takes_turns,
    pytest.mark.filterwarnings("error::hpdev.FailedChartWarning"),
]

FREE_VAN_DER_POL = systems.van_der_pol.replace(params={"f": 0})
DOUBLE_PENDULUM = ODE(
    """
    a' = p; b' = q
    p' = (-3*g*sin(a) - g*sin(a - 2*b) - 2*sin(a - b)*(q^2 + p^2*cos(a - b)))/D - d*p
    q' = 2*sin(a - b)*(2*p^2 + 2*g*cos(a) + q^2*cos(a - b))/D - d*q
    D = 3 - cos(2*(a - b)); g = 9.81; d = 0
    """,
    x0=(2, 2, 0, 0),
)
HENON_HEILES = ODE(
    "x'' = -x - 2*x*y - d*x'; y'' = -y - x^2 + y^2 - d*y'; d = 0",
    x0=(0, np.sqrt(0.25 - 0.09 + 2 * 0.027 / 3), 0.3, 0),
)


def pendulum_energy(state):
    a, b, p, q = np.moveaxis(state, -1, 0)
    return p**2 + q**2 / 2 + p * q * np.cos(a - b) - 9.81 * (2 * np.cos(a) + np.cos(b))


def henon_heiles_energy(state):
    x, u, y, v = np.moveaxis(state, -1, 0)
    return (u**2 + v**2 + x**2 + y**2) / 2 + x**2 * y - y**3 / 3


@pytest.mark.parametrize("time", [None, 500, 8000])
def test_van_der_pols_cycles_are_periodic(device, time):
    chart = lyapunov(FREE_VAN_DER_POL, {"mu": np.linspace(1, 20, 200)}, time=time, device=device)
    assert_array_equal(chart.regime, Regime.PERIODIC)
    assert_array_equal(chart.dimension, 1)


def test_van_der_pols_cycles_are_not_pseudohyperbolic(device):
    chart = angles(FREE_VAN_DER_POL, {"mu": np.linspace(0.2, 20, 50)}, device=device)
    assert not chart.pseudohyperbolic(0.01).any()


def test_an_invertible_circle_map_is_never_chaotic(device):
    grid = {"Omega": np.linspace(0, 1, 100), "K": np.linspace(0, 0.99, 100)}
    chart = lyapunov(systems.circle, grid, device=device)
    assert (chart.regime < Regime.CHAOTIC).all()
    assert (chart.regime == Regime.UNDEFINED).mean() < 0.03
    is_torus = chart.regime == Regime.QUASIPERIODIC
    assert is_torus.mean() > 0.5
    assert_array_equal(chart.dimension[is_torus], 1)
    assert not periods(systems.circle, grid, device=device).period[is_torus].any()


@pytest.mark.parametrize(
    "text",
    [
        "x' = y - x^3 + 3*x^2 - z + 3.4; y' = 1 - 5*x^2 - y; z' = 0.001*(4*(x + 1.6) - z)",
        "x' = y - x^3 + 3*x^2 - z + 1.5; y' = 1 - 5*x^2 - y; z' = 0.001*(4*(x + 1.6) - z)",
        "x'' = 170*(1 - x^2)*x' - x",
    ],
)
@pytest.mark.slow_cases
def test_a_slow_system_spikes(device, text):
    chart = lyapunov(ODE(text), observe={"x": "x"}, device=device)
    assert chart.regime == Regime.PERIODIC
    assert chart.observed["x"].max > 1.5
    assert periods(ODE(text), device=device).period > 0


@pytest.mark.parametrize("time", [20, 50, 100, 300])
def test_a_run_inside_one_pause_is_not_at_rest(time):
    burster = ODE(
        "x' = y - x^3 + 3*x^2 - z + 1.5; y' = 1 - 5*x^2 - y; z' = 0.001*(4*(x + 1.6) - z)"
    )
    options = {"sweep": {"z": np.linspace(1.5, 4, 32)}, "time": time, "transient": 20}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FailedChartWarning)
        assert (lyapunov(burster, **options).regime != Regime.EQUILIBRIUM).all()
    assert (periods(burster, **options).period != -1).all()


@pytest.mark.parametrize(
    ("system", "regime", "dimension"),
    [
        (ODE("x' = -x + cos(t) + cos(sqrt(2)*t)"), Regime.QUASIPERIODIC, 1),
        (ODE("x' = -x + cos(t) + a*cos(sqrt(2)*t); a = 0"), Regime.PERIODIC, 0),
        (ODE("x' = -x + cos(t) + cos(1.5*t) + exp(-t)"), Regime.PERIODIC, 0),
        (Map("x' = x/2 + cos(t)"), Regime.QUASIPERIODIC, 1),
        (Map("x' = x/2 + cos(2*pi*t/7)"), Regime.PERIODIC, 0),
        (systems.duffing.replace(params={"f": 0}), Regime.EQUILIBRIUM, 0),
        (ODE("x'' = -0.25*x' + x - x^3 + f*cos(z); z' = 1; f = 0"), Regime.EQUILIBRIUM, 0),
        (ODE("x'' = -x"), Regime.PERIODIC, 1),
        (ODE("x'' = -x - 1e-3*x'"), Regime.EQUILIBRIUM, 0),
        (ODE("x'' = -x; y'' = -2*y"), Regime.QUASIPERIODIC, 4),
        (ODE("x'' = -x; y'' = -4*y"), Regime.PERIODIC, 1),
        (ODE("a' = -b*c; b' = a*c; c' = -a*b/3", x0=(1, 0.2, 1)), Regime.PERIODIC, 1),
        (ODE("x' = -1e-4*x"), Regime.EQUILIBRIUM, 0),
        (ODE("x' = -x^3"), Regime.EQUILIBRIUM, 0),
        (ODE("h' = 1; period(h) = 2*pi"), Regime.PERIODIC, 1),
        (ODE("x'' = -0.5*x' - sin(x) + 1.2"), Regime.PERIODIC, 1),
    ],
    ids=lambda each: getattr(each, "text", ""),
)
@pytest.mark.slow_cases
def test_simple_motions(device, system, regime, dimension):
    chart = lyapunov(system, device=device)
    assert (chart.regime, chart.dimension) == (regime, dimension)


def test_every_lotka_volterra_orbit_is_closed(device):
    system = ODE("x' = x*(1 - y); y' = y*(x - 1)", x0=(2, 1))
    starts = {"x": np.geomspace(1.01, 30, 40)}
    assert_array_equal(lyapunov(system, starts, device=device).regime, Regime.PERIODIC)
    assert_array_equal(periods(system, starts, device=device).period, 1)


@pytest.mark.parametrize(
    "text",
    [
        "x' = 1",
        "x' = 1e-4*x",
        "x' = 1 + exp(-x)",
        "x'' = -x + cos(t)",
        "x' = t - x",
        "x' = 1; y' = -y",
    ],
)
@pytest.mark.slow_cases
def test_what_drifts_or_grows_has_no_regime(text):
    with pytest.warns(FailedChartWarning):
        chart = lyapunov(ODE(text))
    assert chart.regime == Regime.UNDEFINED
    assert np.isnan(chart.dimension)


@pytest.mark.slow
def test_a_double_pendulum_keeps_its_energy_and_its_pairs(device):
    chart = lyapunov(DOUBLE_PENDULUM, {"a": 2 + 1e-3 * np.arange(16)}, time=1e4, device=device)
    assert_array_equal(chart.regime, Regime.CHAOTIC)
    starts = np.c_[chart.axes["a"], np.tile([2, 0, 0], (16, 1))]
    assert_allclose(pendulum_energy(chart.final), pendulum_energy(starts), rtol=1e-5)
    assert_allclose(chart.exponents + chart.exponents[:, ::-1], 0, atol=10 / 1e4)


@pytest.mark.slow_cases
def test_a_torus_of_henon_and_heiles_lasts():
    chart = lyapunov(HENON_HEILES, time=1e6)
    assert chart.regime == Regime.QUASIPERIODIC
    assert henon_heiles_energy(chart.final) == pytest.approx(1 / 8, rel=1e-5)


def test_an_idle_damped_variable_does_not_hide_a_hamiltonian():
    system = ODE(HENON_HEILES.text + "; w' = -w")
    assert lyapunov(system, {"d": []}).settings["tol"] == 1e-10


def test_the_undamped_point_of_a_sweep_keeps_its_energy(device):
    damped, sweep = HENON_HEILES.replace(params={"d": 0.1}), {"d": [0, 0.1]}
    chart = lyapunov(damped, sweep, time=1e5, device=device)
    assert_array_equal(chart.regime, [Regime.QUASIPERIODIC, Regime.EQUILIBRIUM])
    assert henon_heiles_energy(chart.final[0]) == pytest.approx(1 / 8, rel=1e-4)
    again = lyapunov(chart.system, chart.axes, **chart.settings)
    assert_array_equal(again.exponents, chart.exponents)


@pytest.mark.parametrize("start", [(1e-12, 0, 5), (1e-12, 0, 0), (0, 1e-30, 1)])
def test_a_start_that_falls_to_a_saddle_does_not_mix_the_exponents(device, start):
    nearby = {"z": start[2] + 1e-3 * np.arange(16)}
    chart = lyapunov(systems.shimizu_morioka.replace(x0=start), nearby, device=device)
    assert_allclose(chart.exponents.mean(axis=0)[:2], [0.042, 0], atol=3 / 2000)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(
    "text",
    ["x' = 2*min(x, 1 - x)", "x' = mod(2*x, 1)", "x' = mod(10*x, 1)", "x' = 4*x; period(x) = 1"],
)
@pytest.mark.slow_cases
def test_a_map_that_shifts_out_its_digits_stays_chaotic(device, text, dtype):
    """Its orbits are uniform in [0, 1], so a mean over n of them is good to about 0.5 / sqrt(n)."""
    options = {"observe": {"x": "x", "square": "x^2"}, "dtype": dtype, "device": device}
    chart = periods(Map(text), {"x": [0.1, 0.3, 0.777]}, **options)
    assert_array_equal(chart.period, 0)
    assert_allclose(chart.observed["x"].mean, 1 / 2, atol=0.02)
    assert_allclose(chart.observed["square"].mean, 1 / 3, atol=0.02)


def test_a_round_start_is_taken_exactly():
    chart = orbit(Map("x' = 2*min(x, 1 - x)", x0=[0.125]), samples=5, transient=0)
    assert_array_equal(chart.states[:, 0], [0.25, 0.5, 1, 0, 0])


def test_a_fixed_point_on_the_edge_of_a_remainder(device):
    system = Map("x' = mod(x - 1.3/(2*pi)*sin(2*pi*x), 1)")
    assert periods(system, device=device).period == 1
    assert system.rhs([1e-20]) == 0


@pytest.mark.parametrize("idle", ["w' = -w", "w' = 0", "w' = 1 - w"])
def test_an_idle_first_variable_hides_no_period(device, idle):
    system = ODE(f"{idle}; x' = -y - z; y' = x + 0.2*y; z' = 0.2 + z*(x - 3.5)")
    assert periods(system, device=device).period == 2


@pytest.mark.parametrize("name", ["lorenz", "shimizu_morioka", "duffing", "henon"])
@pytest.mark.slow_cases
def test_periods_and_dimensions_agree_with_the_regime(name):
    system = getattr(systems, name)
    grid = {key: np.linspace(*ends, 14) for key, ends in system.window.items()}
    chart, period = lyapunov(system, grid), periods(system, grid).period
    # Where attractors coexist, the two runs may end on different ones.
    disagrees = (chart.regime == Regime.EQUILIBRIUM) != (period == -1)
    disagrees |= (chart.regime >= Regime.QUASIPERIODIC) & (period != 0)
    assert (disagrees & (chart.regime != Regime.UNDEFINED)).mean() <= 0.02
    assert_array_equal(chart.dimension[chart.regime == Regime.EQUILIBRIUM], 0)
    assert_array_equal(np.isnan(chart.dimension), chart.regime == Regime.UNDEFINED)
    least = 1 + (name in ("lorenz", "shimizu_morioka"))
    assert (chart.dimension[chart.regime == Regime.CHAOTIC] >= least).all()


@pytest.mark.parametrize("name", ["shimizu_morioka", "duffing", "henon", "circle", "ikeda"])
@pytest.mark.slow
def test_against_runs_fifty_times_longer(name):
    """benchmarks/verdicts.py does this for the whole catalogue."""
    system = getattr(systems, name)
    grid = {key: np.linspace(*ends, 20) for key, ends in system.window.items()}
    chart = lyapunov(system, grid)
    time = 50 * chart.settings["time"]
    long = lyapunov(system, grid, time=time)
    both_ok = (chart.status == Status.OK) & (long.status == Status.OK)
    is_decided = both_ok & (chart.regime != Regime.UNDEFINED) & (long.regime != Regime.UNDEFINED)
    is_wrong = (chart.regime >= Regime.CHAOTIC) != (long.regime >= Regime.CHAOTIC)
    assert (is_wrong & is_decided).mean() <= 0.005
    assert (both_ok & (chart.regime == Regime.UNDEFINED)).mean() <= 0.03


def test_a_forced_relaxation_cycle_closes_only_in_phase_with_its_forcing(device):
    """Its spikes look alike at any phase. Unforced it has a period of 19.08, and a weak forcing
    locks that only near a simple ratio, which these frequencies avoid."""
    system = ODE("x'' = 10*(1 - x^2)*x' - x + f*cos(w*t); f = 0.001; w = 1")
    ratios = np.arange(1, 9) + (np.sqrt(5) - 1) / 2
    chart = lyapunov(system, {"f": [0, 0.001], "w": ratios * 2 * np.pi / 19.078}, device=device)
    assert_array_equal(chart.regime, [[Regime.PERIODIC] * 8, [Regime.QUASIPERIODIC] * 8])


def test_a_rest_that_no_number_represents():
    """A Josephson junction below its critical current, at sin(phi) = I/Ic and V = 0."""
    junction = ODE("phi' = 3.04e15*V; V' = (I - V/4 - 1e-4*sin(phi))/1e-12; I = 0; V(0) = 0")
    currents = np.linspace(0, 5e-5, 200)
    chart = lyapunov(junction, {"I": currents})
    assert_array_equal(chart.regime, Regime.EQUILIBRIUM)
    assert_allclose(chart.final[:, 0], np.arcsin(currents / 1e-4), atol=1e-9)


def test_cycles_of_many_loops_close(device):
    """A Lissajous figure closes if its frequencies have a rational ratio."""
    ratios = [2, 9, 12, 11 / 8, 13 / 10, 17 / 12, np.sqrt(2)]
    chart = lyapunov(ODE("x'' = -x; y'' = -w^2*y; w = 2"), {"w": ratios}, device=device)
    assert_array_equal(chart.regime, [Regime.PERIODIC] * 6 + [Regime.QUASIPERIODIC])


def test_chaos_in_a_deep_dip_has_no_period(device):
    """Ricker's map falls by up to 100 decades. NumPy's orbit shows whether it repeats."""
    r, log_n, orbits = np.linspace(4, 7.5, 64), np.log(0.3), []
    for _ in range(11_000):
        orbits.append(log_n := log_n + r * (1 - np.exp(log_n)))
    repeats = (np.abs(orbits[-1] - np.array(orbits[-65:-1])) < 1e-6).any(axis=0)
    chart = periods(Map("N' = N*exp(r*(1 - N)); r = 5; N(0) = 0.3"), {"r": r}, device=device)
    assert not repeats.any()
    assert_array_equal(chart.period, 0)


def test_a_laminar_spell_is_no_cycle():
    """The map of Pomeau and Manneville expands everywhere but at 0, where orbits linger."""
    chart = lyapunov(Map("x' = mod(x + x^2, 1)"), {"x": np.linspace(0.01, 0.99, 200) + np.pi / 1e3})
    assert set(chart.regime.tolist()) == {Regime.CHAOTIC, Regime.UNDEFINED}


@pytest.mark.parametrize("declared", ["", "period(a) = 2*pi; period(b) = 2*pi"])
@pytest.mark.slow_cases
def test_a_rotation_is_a_cycle_of_one_turn(device, declared):
    """Two phases lock once 2 K is above the difference of their frequencies."""
    pair = ODE(f"a' = w + K*sin(b - a); b' = w + 0.3 + K*sin(a - b); K = 1; w = 1; {declared}")
    sweep = {"K": np.linspace(0.16, 2, 60), "w": [1, -2]}
    assert_array_equal(lyapunov(pair, sweep, device=device).regime, Regime.PERIODIC)
    assert_array_equal(periods(pair, sweep, device=device).period, 1)


@pytest.mark.slow
def test_a_driven_pendulum_has_one_period_in_either_order():
    """It rests under a small torque, and goes round under one above 1."""
    for text in ("x' = v; v' = F - v - sin(x)", "v' = F - v - sin(x); x' = v"):
        chart = periods(ODE(text, params={"F": 1.5}), {"F": [-3, 0.5, 1.5, 30]})
        assert_array_equal(chart.period, [1, -1, 1, 1])


@pytest.mark.parametrize("slow", ["0.001*(x - w)", "-0.01*w"])
@pytest.mark.slow
def test_a_rest_beside_a_slow_variable(device, slow):
    """Lorenz's equilibria attract up to r = 24.7. Their section shows only rounding."""
    system = ODE(f"x' = 10*(y - x); y' = x*(r - z) - y; z' = x*y - 8/3*z; w' = {slow}; r = 10")
    chart = periods(system, {"r": np.linspace(2, 18, 30)}, device=device)
    assert_array_equal(chart.period, -1)


@pytest.mark.parametrize("own", [0, 1e-3])
def test_a_system_that_is_typed_at_its_bifurcation_has_steps_for_other_points(own):
    chart = lyapunov(ODE("x' = mu*x - x^3", params={"mu": own}), {"mu": [-1, -0.2, 0.2, 1]})
    assert_array_equal(chart.regime, Regime.EQUILIBRIUM)
    assert_allclose(chart.exponents[:, 0], [-1, -0.2, -0.4, -2], rtol=1e-3)
