"""Models in their own units and time scales, with no keyword."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp

from hpdev import (
    ODE,
    FailedChartWarning,
    Map,
    Regime,
    Status,
    angles,
    kneadings,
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

CASCADE = {"c": [2.5, 3.5, 4, 5.7]}
SEIR = ODE(
    "S' = 0.02 - b*S*I - 0.02*S; E' = b*S*I - 35.86*E; I' = 35.84*E - 100.02*I\n"
    "b = b0*(1 + b1*cos(2*pi*t)); b0 = 1000; b1 = 0.12",
    x0=(0.06, 0.001, 0.001),
)
PREDATOR_AND_PREY = ODE(
    "x' = x*(1 - x/K) - x*y/(1 + x); y' = x*y/(1 + x) - 0.2*y; K = 10", x0=(1, 1)
)
CIRCUIT = ODE(
    "v1' = ((v2 - v1)/1800 - g)/10e-9; v2' = ((v1 - v2)/1800 + i)/100e-9\n"
    "i' = -(v2 + 12.5*i)/18e-3; g = -409.091e-6*v1 - 174.2425e-6*(abs(v1 + 1) - abs(v1 - 1))",
    x0=(0.1, 0, 0),
)
# Carriers and photons per cubic metre, under a modulated pump.
LASER = ODE("""
    N' = J*(1 + m*sin(2*pi*f*t)) - N/tau_n - g*(N - N_tr)*S
    S' = g*(N - N_tr)*S - S/tau_p + beta*N/tau_n
    J = 1.5e33; m = 0; f = 1e9; tau_n = 2e-9; tau_p = 1e-12; g = 1e-12; N_tr = 1e24; beta = 1e-5
    N(0) = 2e24; S(0) = 1
""")
PHASE_FORCED = ODE("x'' = w^2*(-0.2*x'/w + x - x^3 + 0.3*cos(z)); z' = w; w = 1", x0=(0.1, 0.25, 0))


@pytest.mark.parametrize(
    "text",
    [
        "x' = -y - z; y' = x + 0.2*y; z' = 0.2e-6 + z*(1e6*x - c); x(0) = 1e-6; y(0) = 1e-6\n"
        "z(0) = 1e-7",
        "x' = 18e5 - y - z; y' = x - 9e5 + 0.2*(y - 9e5); z' = 0.2 + (z - 9e5)*(x - 9e5 - c)\n"
        "x(0) = 900001; y(0) = 900001; z(0) = 900000.1",
        "x' = -y - z; y' = x + 0.2*y; z' = 0.2 + z*(x - c); w' = 0; w(0) = 9e5",
    ],
    ids=["tiny", "shifted", "beside a constant"],
)
@pytest.mark.slow_cases
def test_the_rossler_cascade(device, text):
    chart = periods(ODE(text, params={"c": 5.7}), CASCADE, device=device)
    assert_array_equal(chart.period, [1, 2, 4, 0])


def test_a_tiny_logistic_map(device):
    system = Map("x' = r*x*(1 - 1e6*x); r = 3.9; x(0) = 1e-7")
    assert_array_equal(
        periods(system, {"r": [2.8, 3.2, 3.5, 3.9]}, device=device).period, [1, 2, 4, 0]
    )


def test_tiny_words(device):
    tiny = ODE(
        "x' = y; y' = x - lambda*y - 1e9*x*z; z' = 1e9*x^2 - alpha*z; alpha = 0.4; lambda = 1"
    )
    grid = {"alpha": np.linspace(0.15, 0.65, 20), "lambda": np.linspace(0.5, 1.2, 20)}
    plain = kneadings(systems.shimizu_morioka, grid, length=10, device=device)
    assert_array_equal(kneadings(tiny, grid, length=10, device=device).symbols, plain.symbols)


def test_a_tiny_spring_gives_a_cosine(device):
    chart = orbit(ODE("x'' = -x", x0=(1e-12, 0)), device=device)
    assert_allclose(chart.states[:, 0], 1e-12 * np.cos(chart.t), atol=1e-19)


def test_measles_never_escapes(device):
    """SciPy, in logarithms, finds the three-year cycle."""
    grid = {"b0": np.linspace(400, 2000, 9), "b1": np.linspace(0, 0.4, 11)}
    chart = periods(SEIR, grid, strobe="1", device=device)
    assert_array_equal(chart.status, Status.OK)
    assert (chart.final > 0).all()
    assert chart.period[3, 3] == 3
    assert_array_equal(chart.period[:, 0], -1)


def test_a_dip_of_a_hundred_decades_keeps_its_digits(device):
    dip = ODE("x' = -a*sin(t)*x; a = 115.13; x(0) = 1")
    chart = orbit(dip, samples=9, time=2 * np.pi, transient=0, device=device)
    assert_allclose(chart.states[:, 0], np.exp(115.13 * (np.cos(chart.t) - 1)), rtol=1e-6)


def test_predator_and_prey_cycle_through_deep_dips(device):
    sweep = {"K": np.linspace(6, 30, 13)}
    chart = lyapunov(PREDATOR_AND_PREY, sweep, device=device)
    assert_array_equal(chart.regime, Regime.PERIODIC)
    assert_allclose(chart.exponents[:, 0], 0, atol=4 / chart.settings["time"])
    assert_array_equal(periods(PREDATOR_AND_PREY, sweep, device=device).period, 1)
    peaks = orbit(PREDATOR_AND_PREY, section="-y'", samples=5, device=device)
    assert_allclose(np.diff(peaks.t), 81.33, atol=0.005)


@pytest.mark.parametrize(
    ("system", "options"),
    [
        (PREDATOR_AND_PREY.replace(params={"K": 30}), {"dtype": "float32"}),
        (PREDATOR_AND_PREY.replace(params={"K": 300}), {}),
        (PREDATOR_AND_PREY.replace(params={"K": 30}), {"dtype": "float32", "dt": 0.02}),
        (Map("x' = x*exp(9*(1 - x))"), {}),
    ],
)
def test_a_dip_below_the_range_of_numbers_is_invalid(device, system, options):
    with pytest.warns(FailedChartWarning, match="below the range of numbers"):
        assert lyapunov(system, device=device, **options).status == Status.INVALID


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.slow_cases
def test_what_dies_out_or_is_revived_from_outside_is_valid(dtype):
    extinct = ODE("x' = x*(1 - x - y); y' = y*(0.2*x - 3 + 4*sin(t))")
    assert lyapunov(extinct, dtype=dtype).regime == Regime.EQUILIBRIUM
    revived = ODE("x' = max(0, sin(t/10)) - 40*x")
    assert lyapunov(revived, dtype=dtype).regime == Regime.PERIODIC


def test_a_circuit_in_farads_is_its_dimensionless_form(device):
    """Time is in units of R C2, and the current in those of 1 V / R."""
    unit = 1800 * 100e-9
    bare = ODE(
        "x' = 10*(y - x + 0.7363638*x + 0.3136365*(abs(x + 1) - abs(x - 1)))\n"
        "y' = x - y + z; z' = -18*y - 0.125*z",
        x0=(0.1, 0, 0),
    )
    expected = lyapunov(bare, time=20_000)
    for options in ({}, {"time": 0.2}):
        chart = lyapunov(CIRCUIT, device=device, **options)
        assert chart.regime == expected.regime == Regime.CHAOTIC
        allowed = 4 * np.hypot(chart.error * unit, expected.error)
        assert (np.abs(chart.exponents * unit - expected.exponents) <= allowed).all()


def test_a_nanosecond_laser(device):
    chart = lyapunov(LASER, {"m": [0, 0.02]}, device=device)
    assert_array_equal(chart.regime, [Regime.EQUILIBRIUM, Regime.PERIODIC])
    eigenvalues = np.linalg.eigvals(LASER.jacobian(chart.final[0]))
    assert_allclose(chart.exponents[0], eigenvalues.real, atol=4 / chart.settings["time"])
    assert_allclose(chart.final[0], [2e24, 5e20], rtol=1e-3)


@pytest.mark.parametrize("slowness", [1e3, 1e4, 1e-9])
@pytest.mark.slow_cases
def test_lorenz_at_another_pace(device, slowness):
    text = "x' = 10*(y - x)/k; y' = (x*(28 - z) - y)/k; z' = (x*y - 8/3*z)/k"
    system = ODE(text, params={"k": slowness})
    chart = lyapunov(system, device=device)
    assert chart.regime == Regime.CHAOTIC
    assert abs(chart.exponents[0] - 0.9056 / slowness) < 4 * chart.error[0]
    assert 200 <= chart.settings["time"] / slowness <= 2000
    assert chart.settings["transient"] == pytest.approx(chart.settings["time"] / 10)
    assert angles(system, device=device).pseudohyperbolic(0.05)
    assert_array_equal(kneadings(system).symbols, kneadings(systems.lorenz).symbols)


# The impact oscillator has no damping between its impacts, and the phases that have not locked have
# little. So they get a tighter tolerance.
UNUSUAL = {
    "hindmarsh_rose",
    "impact_oscillator",
    "kuramoto",
    "mackey_glass",
    "oregonator",
    "rulkov",
}


@pytest.mark.parametrize("name", sorted(set(systems.__all__) - UNUSUAL))
def test_a_system_whose_scale_is_near_one_keeps_the_usual_run(name):
    catalogued = getattr(systems, name)
    typed = type(catalogued)(catalogued.text)
    settings = lyapunov(typed, {typed.variables[0]: []}).settings
    usual = (10_000, 1000, None) if isinstance(typed, Map) else (1000, 100, 1e-5)
    assert (settings["time"], settings["transient"], settings["tol"]) == usual


def test_the_defaults_do_not_come_from_the_grid():
    own = lyapunov(LASER, {"m": []}).settings
    assert own["time"] < 1e-5
    for sweep in [{"tau_n": 1.0, "m": []}, {"f": [1, 2], "m": []}, {"N": 0, "m": []}]:
        assert lyapunov(LASER, sweep).settings == own


def test_a_growing_phase_does_not_escape(device):
    chart = lyapunov(PHASE_FORCED.replace(params={"w": 1000}), time=2000, device=device)
    assert chart.regime == Regime.CHAOTIC
    assert chart.final[2] == pytest.approx(1000 * (2000 + chart.settings["transient"]), rel=1e-14)


def test_a_growing_phase_keeps_its_digits_in_float32(device):
    chart = lyapunov(PHASE_FORCED, time=5e5, dtype="float32", device=device)
    assert abs(chart.exponents[0] - 0.157) < 4 * chart.error[0] + 5e-4


@pytest.mark.parametrize("stepping", [{}, {"dt": 0.05}], ids=["adaptive", "rk4"])
def test_a_rotor_and_a_total_keep_their_digits_in_float32(device, stepping):
    """Adler's phase turns at sqrt(a^2 - 1), and then the mean of its sine is known too."""
    adler = ODE("x' = 1.25 - sin(x); s' = sin(x)", x0=(0, 0))
    chart = lyapunov(adler, time=4e5, transient=0, dtype="float32", device=device, **stepping)
    assert_allclose(chart.final / 4e5, [0.75, 0.5], rtol=3e-5)
    assert chart.regime == Regime.PERIODIC


def test_probes_see_a_phase_with_its_turns():
    adler = ODE("x' = 1.25 - sin(x)", x0=[0])
    chart = orbit(adler, section="x - 200*pi", samples=1, transient=0, observe={"x": "x"})
    assert_allclose(chart.t, 200 * np.pi / 0.75, rtol=1e-8)
    assert_allclose([chart.final[0], chart.states[0, 0]], 200 * np.pi, rtol=1e-9)
    assert 200 * np.pi <= chart.observed["x"].max < 201 * np.pi


def test_the_same_rossler_orbits_run_away(device):
    """They all pass any bound."""
    grid = {"c": np.linspace(1, 6, 12), "a": np.linspace(0.3, 0.6, 12)}
    bounded = lyapunov(systems.rossler, grid, time=500, bound=1e6, device=device)
    assert 30 < np.count_nonzero(bounded.status == Status.ESCAPED) < 120
    assert_array_equal(
        lyapunov(systems.rossler, grid, time=500, device=device).status, bounded.status
    )


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("x' = x*(1 - x/1e24); x(0) = 1", 1e24),
        ("x' = x*(1 - x); x(0) = 1e-100", 1),
        ("x' = x^2 - x^3; x(0) = 1e-4", 1),
    ],
)
def test_growth_that_levels_off_is_no_escape(text, limit):
    chart = lyapunov(ODE(text))
    assert chart.regime == Regime.EQUILIBRIUM
    assert chart.final[0] == pytest.approx(limit)


@pytest.mark.parametrize(
    "system",
    [
        ODE("x' = x^2"),
        ODE("x' = exp(x)"),
        ODE("x'' = -x + 0.1*x'"),
        ODE("x'' = -(1 + 0.4*cos(2*t))*x", x0=(1e-12, 0)),
        Map("x' = 1.01*x"),
        Map("x' = x^3 - y^3 + 2; y' = x^3 + y^3"),
    ],
    ids=lambda system: system.text,
)
@pytest.mark.slow_cases
def test_what_grows_without_end_escapes(system):
    with pytest.warns(FailedChartWarning, match="runs away"):
        assert lyapunov(system).status == Status.ESCAPED


def test_a_given_bound_holds_for_every_variable():
    with pytest.warns(FailedChartWarning, match="raise bound="):
        assert lyapunov(PHASE_FORCED, bound=500).status == Status.ESCAPED
    for options in [{}, {"x0": [0, 2e7]}, {"sweep": {"N": [0, 2e7]}}]:
        with pytest.raises(
            ValueError, match=r"starts at 2e\+(24|07), which is beyond bound=1e\+06"
        ):
            lyapunov(LASER, bound=1e6, **options)


def test_a_long_chain_sets_off_from_rest():
    """Link k holds the Poisson weight t^k exp(-t) / k!, which begins as a high power of t."""
    links = {"x0": "-x0", **{f"x{k}": f"x{k - 1} - x{k}" for k in range(1, 30)}}
    chart = orbit(ODE(links, x0=np.eye(30)[0]), samples=2, time=10, transient=0)
    expected = [10**k * math.exp(-10) / math.factorial(k) for k in range(30)]
    assert_allclose(chart.final, expected, rtol=1e-6)


def test_a_right_side_that_cancels_does_not_stall():
    """A diode's current is a difference of two terms, and near rest it is only rounding."""
    diode = ODE("v' = (i - 1e-12*(exp(v/0.026) - 1))/1e-12; i' = -(v + 1e9*i)/1e7", x0=(0.1, 0))
    assert lyapunov(diode).regime == Regime.EQUILIBRIUM


def test_a_jump_from_rest_is_passed():
    switched = ODE("x' = heaviside(t - 5.3) - x; x(0) = 0")
    chart = orbit(switched, samples=2, time=7, transient=0)
    assert_allclose(chart.final, 1 - math.exp(-1.7), rtol=1e-6)


def test_a_tiny_observable_is_followed_as_closely():
    spring = ODE("x'' = -x", x0=(0, 1e-12))
    chart = lyapunov(spring, time=20 * np.pi, observe={"fast": "1e-20*sin(4e13*x)^2"})
    expected = solve_ivp(
        lambda t, _: [np.sin(40 * np.sin(t)) ** 2], (0, np.pi), [0], rtol=1e-10, atol=1e-12
    )
    assert_allclose(chart.observed["fast"].mean, 1e-20 * expected.y[0, -1] / np.pi, rtol=1e-6)
