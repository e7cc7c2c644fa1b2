"""No step passes over a pulse, in the equations, in a section or in an observable."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ive

from hpdev import ODE, Regime, lyapunov, orbit

pytestmark = pytest.mark.takes_turns

TURNING = "h' = 1; period(h) = 2*pi"


@pytest.mark.once_per_backend
def test_the_edges_of_pulses_end_steps(device):
    system = ODE("x' = 100*heaviside(w - mod(t, 10)); x(0) = 0; w = 0.01")
    widths = np.array([5, 0.01, 1e-7])
    chart = lyapunov(system, {"w": widths}, time=95, transient=0, device=device)
    assert_allclose(chart.final[:, 0], 1000 * widths, rtol=1e-6)


def test_the_default_run_sees_a_pulse_that_comes_once():
    system = ODE("x' = -0.01*x + where(abs(t - 500.3) < 0.005, 100, 0)")
    expected = 0.1 * math.exp(-5.00305) + 1e4 * -math.expm1(-1e-4)
    assert lyapunov(system, observe={"x": "x"}).observed["x"].max == pytest.approx(expected, 1e-6)


@pytest.mark.slow
def test_the_default_transient_covers_a_step_that_stays():
    chart = lyapunov(ODE("x' = 1 - (1 + heaviside(t - 5000))*x"))
    assert chart.exponents == pytest.approx([-2], rel=1e-4)
    assert chart.final == pytest.approx([0.5])


# Each pulse in s, which passes 0 once, with its integral.
SHAPES = {
    "exp(-(s/w)^2)": math.sqrt(math.pi),
    "1/cosh(s/w)^2": 2,
    "1/(1 + (s/w)^2)^2": math.pi / 2,
    "tanh(10*(s/w + 1)) - tanh(10*(s/w - 1))": 4,
    "1/(1 + exp(-s/w))/(1 + exp(s/w))": 1,
    "max(0, 1 - abs(s/w))": 1,
    "heaviside(s)*heaviside(w - s)": 1,
    "where(s^2 < w^2, 1, 0)": 2,
}
WIDTHS = np.array([0.1, 1e-3, 1e-6])


@pytest.mark.compiles_each_case
@pytest.mark.slow_cases
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "driver", ["s = t - 61.7; speed = 1", "s = y - 3; speed = y/50; y' = speed; y(0) = 1"]
)
def test_a_narrow_pulse_adds_its_integral(device, shape, driver):
    system = ODE(f"x' = ({shape})/w*speed; x(0) = 0; w = 1; {driver}")
    chart = lyapunov(system, {"w": WIDTHS}, time=100, transient=0, count=1, device=device)
    assert_allclose(chart.final[:, 0], SHAPES[shape], rtol=2e-4)


@pytest.mark.slow_cases
@pytest.mark.parametrize("shape", SHAPES)
def test_an_observable_and_a_section_see_a_narrow_pulse(shape):
    system = ODE("y' = -y/100; w = 1; s = t - 61.7")
    chart = orbit(system, {"w": WIDTHS}, time=100, transient=0, samples=2, observe={"p": shape})
    assert_allclose(chart.observed["p"].mean * 100 / WIDTHS, SHAPES[shape], rtol=2e-4)
    peak = ODE(f"s' = {shape}; w = 1").rhs([1e-9])[0]
    assert_allclose(chart.observed["p"].max, peak, rtol=1e-4)
    assert (chart.observed["p"].max <= peak * (1 + 1e-8)).all()
    hits = orbit(system, {"w": WIDTHS}, time=100, transient=0, samples=2, section=f"{shape} - 0.2")
    assert (np.abs(hits.t[:, 0] - 61.7) < 3 * WIDTHS).all()
    assert np.isnan(hits.t[:, 1]).all()


@pytest.mark.slow
@pytest.mark.once_per_backend
def test_a_train_of_smooth_pulses_from_an_angle(device):
    system = ODE("x' = -0.1*x + exp(2000*(cos(h) - 1)); h' = 2*pi/50; period(h) = 2*pi")
    chart = lyapunov(system, observe={"x": "x"}, device=device)
    assert chart.regime == Regime.PERIODIC
    assert chart.observed["x"].mean == pytest.approx(10 * ive(0, 2000), rel=1e-5)
    fixed = lyapunov(system, observe={"x": "x"}, dt=1e-3, time=50, transient=200, device=device)
    assert_allclose(chart.observed["x"], fixed.observed["x"], rtol=1e-5)


@pytest.mark.compiles_each_case
@pytest.mark.slow_cases
@pytest.mark.parametrize(
    "section",
    [
        "exp(20000*(cos(h) - 1)) - 0.5",
        "exp(-((h - 0.01)/0.001)^2) - 0.5",
        "where(abs(h - 3) < 1e-4, 1, -1)",
        "cos(h/2)^10000 - 0.5",
    ],
)
def test_a_narrow_section_has_a_hit_each_turn(device, section):
    hits = orbit(ODE(TURNING), section=section, samples=20, device=device)
    assert_allclose(np.diff(hits.t), 2 * math.pi, rtol=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pulses", "mean"),
    [
        ("heaviside(0.5 - mod(t, 10))*x", 0.05),
        ("where(mod(t, 10) < 0.5, x, 0) + cos(pi*t)*x", 0.05),
        ("exp(-(mod(t, 10) - 5)^2/0.02)*x", math.sqrt(0.02 * math.pi) / 10),
        ("cos(pi*t/10)^100*x", math.comb(100, 50) / 2**100),
        ("heaviside(sin(pi*t/5) - 0.9999)*x", math.acos(0.9999) / math.pi),
    ],
)
def test_pulses_count_in_an_exponent(pulses, mean):
    assert lyapunov(ODE(f"x' = -({pulses})")).exponents == pytest.approx([-mean], abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "forcing", ["sign(sin(t))", "max(0, sin(t))", "heaviside(t - 1050)", "t*exp(-t)", "cos(t)^4"]
)
def test_broad_forcing_leaves_the_exponent_alone(forcing):
    assert lyapunov(ODE(f"x' = {forcing} - x")).exponents == pytest.approx([-1], abs=1e-4)
