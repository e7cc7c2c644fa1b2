"""Regimes and dimensions, on systems whose attractors are known."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from hpdev import ODE, Map, Regime, Status, lyapunov, systems

pytestmark = pytest.mark.takes_turns

TWO_CYCLES = ODE("""
    x' = x*(1 - x^2 - y^2) - y;         y' = y*(1 - x^2 - y^2) + x
    u' = u*(1 - u^2 - v^2) - sqrt(2)*v; v' = v*(1 - u^2 - v^2) + sqrt(2)*u
""")
TWO_LORENZ = ODE("""
    x' = 10*(y - x); y' = x*(28 - z) - y; z' = x*y - 8/3*z
    u' = 10*(v - u); v' = u*(35 - w) - v; w' = u*v - 8/3*w
""")
TWO_LOGISTIC = Map("x' = 3.9*x*(1 - x); y' = 3.8*y*(1 - y)")
ROTATION = Map("x' = x + sqrt(2); period(x) = 1")
DUFFING = ODE("x'' = -0.2*x' + x - x^3 + f*cos(t); f = 0.3", x0=(0.1, 0.25))
# The verdict is made on the host, and the tests of spectra check what each SIMD level hands it.
# So a test of its rules alone takes no device.
ONCE_PER_BACKEND = pytest.mark.once_per_backend


def test_codes_are_the_documented_integers():
    assert [member.name for member in map(Status, range(10))] == [
        "OK", "ESCAPED", "STALLED", "INVALID", "NO_SADDLE", "PENDING", "CHATTERING",
        "NO_EQUILIBRIUM", "NOT_SMOOTH", "UNSETTLED",
    ]  # fmt: skip
    assert [member.name for member in map(Regime, range(6))] == [
        "UNDEFINED", "EQUILIBRIUM", "PERIODIC", "QUASIPERIODIC", "CHAOTIC", "HYPERCHAOTIC",
    ]  # fmt: skip


@pytest.mark.parametrize(
    "options",
    [{}, {"dtype": "float32"}, pytest.param({"dt": 0.005}, marks=ONCE_PER_BACKEND)],
    ids=str,
)
def test_the_lorenz_system_along_r(device, options):
    chart = lyapunov(systems.lorenz, {"r": [0.5, 10, 28, 160, 350]}, device=device, **options)
    rest, cycle = Regime.EQUILIBRIUM, Regime.PERIODIC
    assert_array_equal(chart.regime, [rest, rest, Regime.CHAOTIC, cycle, cycle])
    assert chart.dimension == pytest.approx([0, 0, 2.062, 1, 1], abs=0.005)


@pytest.mark.parametrize(
    ("system", "regime"),
    [
        (TWO_CYCLES, Regime.QUASIPERIODIC),
        (TWO_LOGISTIC, Regime.HYPERCHAOTIC),
        (ROTATION, Regime.QUASIPERIODIC),
        (DUFFING, Regime.CHAOTIC),
        (systems.logistic.replace(params={"r": 2.5}), Regime.PERIODIC),
        (systems.logistic.replace(params={"r": 3.83}), Regime.PERIODIC),
        (systems.lorenz.replace(x0=(0, 0, 0)), Regime.EQUILIBRIUM),
    ],
)
@ONCE_PER_BACKEND
@pytest.mark.compiles_each_case
def test_known_attractors(device, system, regime):
    assert lyapunov(system, device=device).regime == regime


@pytest.mark.parametrize("stepping", [{"dt": 0.01}, {}], ids=["rk4", "adaptive"])
@ONCE_PER_BACKEND
@pytest.mark.slow
def test_the_largest_flow_that_unrolls_is_hyperchaotic(device, stepping):
    assert lyapunov(TWO_LORENZ, device=device, **stepping).regime == Regime.HYPERCHAOTIC


def test_float32_keeps_duffing_chaotic():
    chart = lyapunov(DUFFING, time=300_000, dtype=np.float32)
    reference = lyapunov(DUFFING, time=300_000)
    assert abs(chart.exponents[0] - reference.exponents[0]) < 4 * math.sqrt(2) * reference.error[0]


@pytest.mark.parametrize("count", [1, 2])
@ONCE_PER_BACKEND
def test_a_stiff_equilibrium_is_at_rest_although_the_state_hovers(device, count):
    system = ODE("x' = 1 - x; y' = k*(x - y); k = 1")
    chart = lyapunov(system, {"k": np.geomspace(2, 500, 24)}, count=count, device=device)
    assert (chart.regime == Regime.EQUILIBRIUM).all()


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({}, marks=ONCE_PER_BACKEND),
        # What is left of the motion is rounding, which differs without FMA.
        pytest.param({"dtype": "float32"}, marks=ONCE_PER_BACKEND(also="portable")),
        pytest.param({"dt": 0.01}, marks=ONCE_PER_BACKEND),
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "text",
    [
        "a' = b - k*a; b' = k*a - b; k = 1",
        "a' = k*sin(b - a); b' = k*sin(a - b); k = 1",
        "S' = R/5 - k*S*I; I' = k*S*I - I/10; R' = I/10 - R/5; k = 1",
    ],
    ids=["reaction", "locked phases", "epidemic"],
)
@pytest.mark.slow_cases
@pytest.mark.compiles_each_case
def test_rest_on_a_line_of_equilibria(device, text, options):
    chart = lyapunov(ODE(text), {"k": np.linspace(0.7, 10, 32)}, device=device, **options)
    assert (chart.regime == Regime.EQUILIBRIUM).all()
    assert (chart.dimension == 0).all()


def test_a_large_phase_in_float32_is_not_at_rest():
    rotor = ODE("x'' = -0.5*x' - sin(x) + 1.2")
    chart = lyapunov(rotor, time=3000, dt=0.001, dtype=np.float32)
    assert chart.regime != Regime.EQUILIBRIUM


@pytest.mark.parametrize("time", [10_000, 200_000])
def test_shear_in_an_integrable_map_is_not_chaos(time):
    twist = Map("x' = x + p; p' = p; period(x) = 2*pi")
    chart = lyapunov(twist, {"p": np.linspace(0.1, 6, 8)}, time=time)
    assert (chart.regime == Regime.QUASIPERIODIC).all()


def test_the_henon_heiles_system_has_tori_and_chaos_but_no_hyperchaos():
    # Henon and Heiles (1964): only tori under energy 1/12, and mostly chaos near 1/6.
    system = ODE("x'' = -x - 2*x*y; y'' = -y - x^2 + y^2", x0=(0, 0, -0.15, 0))
    chart = lyapunov(system, {"x'": [0.2, 0.3, 0.53]}, time=10_000, tol=1e-8)
    assert_array_equal(chart.regime, [Regime.QUASIPERIODIC] * 2 + [Regime.CHAOTIC])


def test_a_pause_between_bursts_is_not_rest():
    # The only equilibrium of this Hindmarsh-Rose neuron is unstable. It bursts every 430 or so.
    system = ODE("x' = y - x^3 + 3*x^2 - z + 2; y' = 1 - 5*x^2 - y; z' = 0.001*(4*(x + 1.6) - z)")
    chart = lyapunov(system, {"z": np.linspace(1, 3, 64)}, time=2000, transient=2000)
    assert (chart.regime != Regime.EQUILIBRIUM).all()


def test_a_tiny_cycle_is_not_at_rest():
    system = ODE("x'' = (1 - (x/s)^2)*x' - x; s = 1e-6; x(0) = 2*s; x'(0) = 0")
    chart = lyapunov(system, {"x'": np.linspace(0, 1e-6, 16)})
    assert (chart.regime == Regime.PERIODIC).all()


def test_three_variables_are_never_hyperchaotic():
    grid = {"alpha": np.linspace(0.01, 0.7, 24), "lambda": np.linspace(0.3, 1.5, 24)}
    for time in (0.5, 5, 50):
        chart = lyapunov(systems.shimizu_morioka, grid, time=time, transient=0)
        assert (chart.regime != Regime.HYPERCHAOTIC).all()
        assert (chart.classify(0) != Regime.HYPERCHAOTIC).all()
    source = lyapunov(ODE("x' = x; y' = 2*y; z' = 3*z"), time=3, transient=0)
    assert source.classify(0) == Regime.UNDEFINED


def test_classify_moves_the_threshold():
    chart = lyapunov(systems.henon, {"a": [1.0, 1.4]})
    assert_array_equal(chart.classify(2 / chart.settings["time"]), chart.regime)
    assert_array_equal(chart.regime, [Regime.PERIODIC, Regime.CHAOTIC])
    assert_array_equal(chart.classify(0.5), [Regime.QUASIPERIODIC] * 2)
    with pytest.raises(ValueError, match="negative"):
        chart.classify(-1)


def test_kaplan_yorke_dimension():
    # The baker's map stretches by 2 and shrinks by 5.
    baker = Map("x' = mod(2*x, 1); y' = y/5 + floor(2*x)/2")
    assert lyapunov(baker).dimension == pytest.approx(1 + math.log(2) / math.log(5))
    assert lyapunov(TWO_LOGISTIC).dimension == 2


@pytest.mark.parametrize(
    ("system", "count", "regime", "has_dimension"),
    [
        (systems.henon, 1, Regime.CHAOTIC, False),
        (systems.henon.replace(params={"a": 1.0}), 1, Regime.PERIODIC, True),
        (systems.lorenz, 1, Regime.CHAOTIC, False),
        (systems.lorenz, 2, Regime.CHAOTIC, False),
        (systems.lorenz.replace(params={"r": 10}), 1, Regime.EQUILIBRIUM, True),
        (systems.lorenz.replace(params={"r": 350}), 2, Regime.PERIODIC, True),
        (TWO_CYCLES, 1, Regime.UNDEFINED, None),
        (TWO_LORENZ, 1, Regime.CHAOTIC, False),
        (TWO_LORENZ, 2, Regime.HYPERCHAOTIC, False),
        (TWO_LORENZ, 3, Regime.HYPERCHAOTIC, False),
    ],
)
@pytest.mark.slow_cases
def test_the_verdict_on_too_few_exponents(system, count, regime, has_dimension):
    stepping = {"dt": 0.01} if len(system.variables) > 3 else {}  # RK4 compiles far sooner
    chart = lyapunov(system, count=count, **stepping)
    assert chart.regime == regime
    assert has_dimension in (None, np.isfinite(chart.dimension))
