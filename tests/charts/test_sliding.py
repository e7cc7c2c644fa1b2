"""Orbits that stay on a switch: they slide, stick, come to rest on a wall, or chatter."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from hpdev import ODE, Regime, Status, lyapunov, orbit, periods
from support.hybrid import follow

pytestmark = pytest.mark.takes_turns

BALL = ODE("x'' = -g; when x < 0: x' = -r*x'; g = 9.81; r = 0.8; x(0) = 1; x'(0) = 0")
FRICTION = ODE("x'' = -x - mu*sign(x'); mu = 0.1; x(0) = 3.05; x'(0) = 0")
BELT = ODE("x'' = -x - sign(x' - v)/(1 + 3*abs(x' - v)); v = 0.2")


@pytest.mark.once_per_backend
def test_a_relay_holds_its_variable(device):
    system = ODE("x' = -sign(x) + a*sin(t); a = 0.5")
    chart = lyapunov(system, {"a": [0.5, 1.2]}, observe={"x": "x"}, device=device)
    assert_array_equal(chart.regime, [Regime.EQUILIBRIUM, Regime.PERIODIC])
    assert_array_equal(chart.exponents, -np.inf)
    # It leaves where a sin t = 1, and turns where that is so again.
    highest = 2 * math.sqrt(1.2**2 - 1) - 2 * math.acos(1 / 1.2)
    assert_allclose(chart.observed["x"].max, [0, highest], rtol=1e-4)
    assert chart.final[0] == 0


@pytest.mark.slow
def test_dry_friction_takes_the_same_off_each_swing():
    chart = lyapunov(FRICTION, {"x": [3.05, 0.35, 0.05]})
    assert (chart.regime == Regime.EQUILIBRIUM).all()
    assert_allclose(chart.final, [[-0.05, 0], [-0.05, 0], [0.05, 0]], atol=1e-8)
    assert_allclose(chart.exponents, 3 * [[0, -np.inf]], atol=1e-9)
    assert periods(FRICTION).period == -1


@pytest.mark.slow
def test_sliding_has_the_exponent_of_its_surface():
    chart = lyapunov(ODE("x' = y; y' = -sign(k*x + y); k = 1; x(0) = 1"), {"k": [0.5, 1]})
    assert (chart.regime == Regime.EQUILIBRIUM).all()
    assert_allclose(chart.exponents, [[-0.5, -np.inf], [-1, -np.inf]], rtol=1e-5)


@pytest.mark.slow
def test_sliding_on_a_circle_stays_on_it():
    system = ODE("s = sign(x^2 + y^2 - 1); x' = -y - s*x; y' = x - s*y")
    chart = lyapunov(system, observe={"r": "x^2 + y^2", "s": "s"})
    assert chart.regime == Regime.PERIODIC
    assert_allclose(chart.observed["r"], 1, atol=1e-4)
    assert_allclose(chart.observed["s"], 0, atol=1e-4)


@pytest.mark.slow
@pytest.mark.once_per_backend
def test_a_block_on_a_belt_sticks_and_slips(device):
    def slipping(t, x):
        return [x[1], -x[0] + 1 / (1 + 3 * (0.2 - x[1]))]

    def stuck(t, x):
        slips.append((t, x[0]))
        return [0, -5]

    slips = []
    follow(slipping, lambda t, x: x[1] - 0.2, stuck, [1, 0.2 - 1e-13], 6)
    period = slips[0][0] + (1 - slips[0][1]) / 0.2
    turns = orbit(BELT, section="x", samples=4, device=device)
    assert_allclose(np.diff(turns.t), period, rtol=1e-7)


@pytest.mark.once_per_backend
def test_a_ball_bounces_out_and_rests(device):
    restitution = np.array([0, 0.5, 0.8, 0.99])
    aloft = {"up": "heaviside(x - 1e-13)", "x": "x"}
    chart = lyapunov(BALL, {"r": restitution}, transient=0, observe=aloft, device=device)
    assert (chart.regime == Regime.EQUILIBRIUM).all()
    assert_array_equal(chart.final, 0)
    flight = math.sqrt(2 / 9.81) * (1 + restitution) / (1 - restitution)
    assert_allclose(chart.observed["up"].mean * chart.settings["time"], flight, rtol=1e-4)
    assert (chart.observed["x"].min > -1e-5).all()  # the default tol, of a height of 1


@pytest.mark.slow
def test_a_ball_at_rest_stays_on_its_wall_when_it_is_inherited():
    ceiling = ODE("x'' = g; when x > 1: x' = -x'/2; g = 1; x(0) = 0")
    assert_allclose(
        lyapunov(ceiling, {"g": [1, 2, 3]}, inherit="g").final, 3 * [[1, 0]], atol=1e-12
    )
    assert_array_equal(lyapunov(BALL, x0=[0, 0]).final, 0)


@pytest.mark.slow
def test_a_ball_leaves_a_table_that_falls_faster_than_it():
    table = ODE("x'' = -1; when x < a*sin(t): x' = a*cos(t); a = 1.1; x(0) = 0; x'(0) = 0")
    leaves = orbit(table, section="x - a*sin(t) - 1e-6", samples=2)
    # The gap opens as the cube of the time since a sin t = 1.
    delay = (6e-6 / math.sqrt(1.1**2 - 1)) ** (1 / 3)
    assert_allclose(leaves.t % (2 * math.pi), math.asin(1 / 1.1) + delay, atol=2e-3)


@pytest.mark.slow
def test_a_clamp_holds_until_the_field_lets_go():
    chart = lyapunov(ODE("x' = sin(t) + 0.3; when x > 1: x = 1"), observe={"x": "x"})
    dip = 2 * math.sqrt(1 - 0.3**2) - 0.6 * math.acos(0.3)
    assert_allclose(chart.observed["x"][1:], [1 - dip, 1], rtol=1e-4)


@pytest.mark.compiles_each_case
@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("v' = 2 - v; when v > 1: v = k; k = 0", [0, 1, 0.5]),
        ("x'' = -sign(x) - k*x' + (1 - k)*sin(t)/9; k = 0", [0, 1, 0.001]),
        ("x' = -sign(x); y' = k*(0.1 - sign(y)); k = 0", [0, 1, 1e-9]),
    ],
)
def test_endless_chatter_ends_and_spoils_no_neighbour(device, text, values):
    system, run = ODE(text), {"time": 100, "transient": 10, "device": device}
    with pytest.warns(hpdev.DiscontinuityWarning, match="1 of 3 points .* CHATTERING") as caught:
        chart = lyapunov(system, {"k": values}, **run)
    assert caught[0].filename == __file__
    assert_array_equal(chart.status, [Status.OK, Status.CHATTERING, Status.OK])
    assert np.isnan(chart.exponents[1]).all()
    assert_array_equal(chart.exponents[::2], lyapunov(system, {"k": values[::2]}, **run).exponents)


@pytest.mark.slow
def test_resets_that_set_each_other_off_for_ever_chatter(tmp_path):
    loop = ODE("a' = 1; b' = 0; when a > 1: a = 0, b = 2; when b > 1: b = 0, a = 2")
    with pytest.warns(hpdev.DiscontinuityWarning):
        chart = lyapunov(loop)
    chart.save(tmp_path / "chart.npz")
    assert hpdev.load(tmp_path / "chart.npz").status == Status.CHATTERING
