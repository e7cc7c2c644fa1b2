"""Switches and resets: where they fire, and what they do to exponents."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from hpdev import ODE, Map, Regime, Status, angles, kneadings, lyapunov, orbit, periods, systems
from support.generated import growth_of_first_vector
from support.hybrid import derivative, follow

pytestmark = pytest.mark.takes_turns

LEAKY = "v' = I - v; when v > 1: v = 0; I = 1.5"
WRAPPED = "v' = I - v; period(v) = 1; I = 1.5"
TONIC = systems.izhikevich.replace(params={"a": 0.02, "b": 0.2, "c": -65, "d": 8, "I": 10})
IMPACTS = ODE("x'' = -2*z*x' - x + cos(w*t); when x < 0: x' = -r*x'; z = 0.05; w = 2.5; r = 0.8")


@pytest.mark.compiles_each_case
@pytest.mark.slow_cases
@pytest.mark.parametrize(
    "relay",
    [
        "sign(x)",
        "x/sqrt(x^2)",
        "tanh(1e6*x)",
        "x/abs(x)",
        "2*heaviside(x) - 1",
        "where(x < 0, -1, 1)",
        "1 + 2*floor(x/100)",
    ],
)
def test_a_relay_in_each_spelling(device, relay):
    system = ODE(f"x''' = -0.6*x'' - x' - x + {relay}")
    chart = lyapunov(system, {"x": np.linspace(0.1, 0.2, 16)}, time=5000, device=device)
    assert_allclose(chart.exponents.mean(axis=0), [0.14, 0, -0.74], atol=0.005)
    assert (chart.regime == Regime.CHAOTIC).all()


@pytest.mark.compiles_each_case
@pytest.mark.parametrize("text", [LEAKY, WRAPPED])
def test_a_leaky_neuron(device, text):
    currents = np.array([0.9, 1.001, 1.5, 20])
    chart = lyapunov(ODE(text), {"I": currents}, device=device)
    assert_array_equal(chart.regime, [Regime.EQUILIBRIUM] + 3 * [Regime.PERIODIC])
    assert_allclose(chart.exponents[:, 0], [-1, 0, 0, 0], atol=2 / chart.settings["time"])
    spikes = orbit(ODE(text), {"I": currents[1:]}, section="v - 1", samples=5, device=device)
    intervals = np.log(currents[1:] / (currents[1:] - 1))
    assert_allclose(np.diff(spikes.t) / intervals[:, None], 1, rtol=1e-7)


@pytest.mark.short_pass
def test_izhikevichs_neuron(device):
    tonic = lyapunov(TONIC, time=50_000, device=device)
    assert tonic.regime == Regime.PERIODIC
    assert_allclose(tonic.exponents, [0, -0.454], atol=1e-3)
    chart = lyapunov(systems.izhikevich, {"v": np.linspace(-60, -56, 16)}, device=device)
    assert_allclose(chart.exponents.mean(axis=0), [0.099, 0], atol=0.003)
    assert (chart.regime == Regime.CHAOTIC).all()


@pytest.mark.once_per_backend
def test_a_section_sees_the_state_before_a_reset(device):
    spikes = orbit(TONIC, section="v - 30", samples=6, observe={"v": "v"}, device=device)
    assert_allclose(np.diff(spikes.t), 44.81241, atol=1e-5)
    assert_allclose(spikes.states[:, 0], 30, rtol=1e-9)
    assert spikes.observed["v"].max == pytest.approx(30, rel=1e-12)


def test_a_reset_is_a_maximum_and_a_crossing():
    assert_array_equal(periods(ODE(LEAKY), {"I": [0.9, 1.5]}).period, [-1, 1])
    falls = orbit(ODE(LEAKY), section="0.5 - v", samples=3)
    assert_allclose(falls.states, 1, rtol=1e-9)
    assert_allclose(np.diff(falls.t), math.log(3), rtol=1e-8)


@pytest.mark.slow
def test_bursts_have_the_periods_of_scipy():
    def field(t, x):
        return [0.04 * x[0] ** 2 + 5 * x[0] + 150 - x[1], 0.02 * (0.2 * x[0] - x[1])]

    _, times = follow(field, lambda t, x: x[0] - 30, lambda t, x: [-50, x[1] + 2], [-50, -10], 300)
    pauses = np.flatnonzero(np.diff(times) > 20)
    bursting = TONIC.replace(params={"c": -50, "d": 2}, x0=[-50, -10])
    assert periods(bursting).period == pauses[-1] - pauses[-2] > 1


def impacts_field(t, x):
    return [x[1], -0.1 * x[1] - x[0] + math.cos(2.5 * t)]


# Each system, with its field, condition and reset for SciPy, and a start.
AGAINST_SCIPY = {
    "a curved, moving threshold": (
        "x' = 1 + y/4; y' = -x*y/4 + sin(t)\n"
        "when x^2 + y^2 > 4 + cos(t): x = -y/2 + sin(t)/5, y = x/2",
        lambda t, x: [1 + x[1] / 4, -x[0] * x[1] / 4 + math.sin(t)],
        lambda t, x: x @ x - 4 - math.cos(t),
        lambda t, x: [-x[1] / 2 + math.sin(t) / 5, x[0] / 2],
    ),
    "a wall": (IMPACTS.text, impacts_field, lambda t, x: -x[0], lambda t, x: [0, -0.8 * x[1]]),
    "kicks in time": (
        "x' = y; y' = -y/5; when sin(3*t - 1) > 0: y = y + sin(x + t)",
        lambda t, x: [x[1], -x[1] / 5],
        lambda t, x: math.sin(3 * t - 1),
        lambda t, x: [x[0], x[1] + math.sin(x[0] + t)],
    ),
}


@pytest.mark.compiles_each_case
@pytest.mark.slow_cases
@pytest.mark.parametrize("steps", [{"tol": 1e-11}, {"dt": 1e-3}, {"tol": 1e-10, "method": "stiff"}])
@pytest.mark.parametrize("name", AGAINST_SCIPY)
def test_tangent_vectors_follow_neighbouring_orbits(device, name, steps):
    text, *parts = AGAINST_SCIPY[name]
    start, time = np.array([0.5, 0.3]), 7
    end, times = follow(*parts, start, time)
    jacobian = derivative(lambda x: follow(*parts, x, time)[0], start)
    chart = lyapunov(ODE(text), x0=start, time=time, transient=0, device=device, **steps)
    assert len(times) > 1
    assert_allclose(chart.final, end, atol=1e-8)
    first = growth_of_first_vector(jacobian)
    expected = sorted([first, math.log(abs(np.linalg.det(jacobian))) - first], reverse=True)
    assert_allclose(chart.exponents * time, expected, atol=1e-4)


@pytest.mark.slow
@pytest.mark.once_per_backend
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_each_impact_takes_its_share_of_the_volume(device, dtype):
    counted = ODE(IMPACTS.text.replace("-r*x'", "-r*x', n = n + 1") + "; n' = 0; n(0) = 0")
    sweep = {"w": np.linspace(1.9, 3.1, 9)}
    chart = lyapunov(counted, sweep, time=500, transient=0, dtype=dtype, device=device)
    expected = -0.1 + 2 * math.log(0.8) * chart.final[:, 2] / 500
    assert chart.final[:, 2].min() > 50
    assert_allclose(chart.exponents.sum(axis=1), expected, atol=2e-3)


@pytest.mark.slow
def test_kicks_give_the_standard_map():
    kicked = ODE("th' = p; p' = 0; when sin(2*pi*t) > 0: p = p + K*sin(th); K = 10")
    chart = lyapunov(kicked, {"th": np.linspace(1, 2, 16)})
    mapped = lyapunov(systems.standard, {"K": 10, "theta": np.linspace(1, 2, 16)})
    assert_allclose(chart.exponents.mean(axis=0), mapped.exponents.mean(axis=0), atol=0.02)


@pytest.mark.slow
def test_angles_and_words_include_the_jumps():
    """A steep tanh is smooth, and so takes no saltation matrix."""
    relay, steep = (ODE(f"x''' = -0.6*x'' - x' - x + {f}") for f in ("sign(x)", "tanh(1e7*x)"))
    run = {"time": 20, "transient": 0, "tail": 20, "tol": 1e-11}
    assert_allclose(angles(relay, **run).exponents, angles(steep, **run).exponents, atol=1e-4)
    assert angles(relay, **run).angle == pytest.approx(angles(steep, **run).angle, rel=0.2)
    word = {"x0": {}, "section": "-x'", "symbol": "x", "length": 8}
    assert_array_equal(kneadings(relay, **word).symbols, kneadings(steep, **word).symbols)


def test_all_of_a_resets_right_sides_see_the_state_before():
    swap = ODE("x' = 0; y' = 0; when t > 1: x = y, y = x; x(0) = 1; y(0) = 2")
    assert_array_equal(orbit(swap, time=2, transient=0, samples=2).final, [2, 1])


@pytest.mark.slow
def test_a_condition_that_holds_at_the_start_waits_until_it_has_failed():
    system = ODE("n' = 0; when cos(t) > 0: n = n + 1; n(0) = 0")
    assert orbit(system, time=4 * math.pi, transient=0, samples=2).final == 2


def test_a_run_goes_on_from_a_spike():
    spike = orbit(TONIC, section="v - 30", samples=2).states[-1]
    later = orbit(TONIC, x0=spike, section="v - 30", samples=2, transient=1)
    assert_allclose(later.t, [44.81241, 2 * 44.81241], atol=1e-4)


@pytest.mark.slow
def test_one_reset_sets_off_another():
    """Pulse-coupled neurons fall into step: Mirollo and Strogatz (1990)."""
    pair = ODE("""
        a' = 2 - a; b' = 2 - b; a(0) = 0; b(0) = 0.5
        when a > 1: a = 0, b = where(b > 0, b + 0.1, 0)
        when b > 1: b = 0, a = where(a > 0, a + 0.1, 0)
    """)
    chart = lyapunov(pair, observe={"gap": "a - b"})
    assert chart.regime == Regime.PERIODIC
    assert_allclose(chart.observed["gap"], 0, atol=1e-12)


@pytest.mark.slow
def test_two_switches_at_once_both_fire():
    twins = ODE("a' = 1.5 - a; b' = 1.5 - b; when a > 1: a = 0; when b > 1: b = 0")
    chart = lyapunov(twins, x0=[0, 0], time=100, transient=0, tol=1e-10)
    assert_allclose(chart.final, 1.5 * (1 - math.exp(-(100 % math.log(3)))), rtol=1e-7)
    assert_allclose(chart.exponents, 0, atol=0.02)


@pytest.mark.once_per_backend
def test_a_singular_reset_has_an_exponent_of_minus_infinity(device):
    chart = lyapunov(ODE("x' = 1 + y; y' = -y; when x > 1: x = 0, y = 2"), device=device)
    assert chart.regime == Regime.PERIODIC
    assert_allclose(chart.exponents, [0, -np.inf], atol=2e-3)


# How often each turns true up to t = 10.2. x is cos(t), u is -t, and n counts the whole times.
TOUCHES = {
    "-mod(t, T) > 0": 0,
    "-mod(t, T) >= 0": 3,
    "mod(t, T) < 1e-13": 3,
    "mod(t, T) >= T": 0,
    "mod(t + 1, T) > 0": 3,
    "mod(t + 1, T) >= 0": 0,
    "mod(u - 1, T) < 0": 0,
    "mod(u - 1, T) <= 0 and x <= 0": 2,
    "abs(x)*(2 + x) < 0": 0,
    "abs(x) <= 0": 3,
    "abs(x) > 0": 3,
    "max(-x, 0) >= 0": 0,
    "sin(t) > 1": 0,
    "sin(t) >= 1": 2,
    "floor(t) >= 3": 1,
    "n >= 0": 0,
    "-abs(n - 4) >= 0": 1,
    "mod(t + 1, T) > 0, crossing": 0,
    "floor(t) > 3, crossing": 0,
    "n > 4, crossing": 2,
}


@pytest.mark.slow
def test_resets_fire_just_as_their_comparisons_turn_true_and_in_order():
    counters = (f"c{k}' = 0; when {each}: c{k} = c{k} + 1" for k, each in enumerate(TOUCHES))
    system = ODE(
        "\n".join(counters)
        + """
        x'' = -x; u' = -1; n' = 0; T = 3
        when sin(2*pi*t) > 0, crossing: n = n + 1
        v' = 1/7; w' = 0; z' = 0; order' = 0
        when v > 1: v = 0, w = 1, z = -z, order = 10*order + 1
        when w > 0.5: order = 10*order + 3
        when v^3 > 1: order = 10*order + 2
        when abs(z) > 1: order = 0
        """
    )
    start = dict.fromkeys(system.variables, 0) | {"x": 1, "z": 2}
    final = orbit(system, x0=start, time=10.2, transient=0, samples=2).final
    assert dict(zip(TOUCHES, final, strict=False)) == TOUCHES
    assert final[-1] == 123  # Those that turn true together fire before those that they set off.


@pytest.mark.slow
def test_each_peak_of_a_forcing_fires_once_in_float32():
    system = ODE(
        "n' = 0; m' = 0; u = sin(t/k); when u >= 1: n = n + 1; when u < 1: m = m + 1; k = 1"
    )
    scales = 1000 / (2 * math.pi * (peaks := np.arange(1000, 1064)))
    run = {"time": 1000, "transient": 0, "samples": 2, "dtype": "float32"}
    assert_array_equal(orbit(system, {"k": scales}, x0=[0, 0], **run).final.T, [peaks, peaks])


@pytest.mark.slow
def test_a_reset_at_a_touch_maps_the_tangent_vectors():
    """It turns the orbit back at x = 0, which is a bounce."""
    touching = ODE(IMPACTS.text.replace("x < 0", "abs(x) <= 0"))
    run = {"time": 30, "transient": 0, "tol": 1e-10}
    assert_allclose(lyapunov(touching, **run).exponents, lyapunov(IMPACTS, **run).exponents, 1e-6)


@pytest.mark.slow
def test_a_graze_fires_only_if_it_passes():
    system = ODE("x'' = -x; n' = 0; when x > top: n = n + 1; top = 1")
    tops = 1 + np.array([-1e-2, -1e-5, -1e-7, 0, 1e-7, 1e-2])
    run = {"x0": [0, 1, 0], "time": 10 * math.pi, "transient": 0}
    chart = lyapunov(system, {"top": tops}, **run)
    assert (chart.status == Status.OK).all()
    assert_array_equal(chart.final[[0, 1, 2, 4, 5], 2], [5, 5, 5, 0, 0])


@pytest.mark.slow
@pytest.mark.parametrize("term", ["mod(x + pi, 2*pi) - pi", "atan2(sin(x), cos(x))"])
@pytest.mark.parametrize("declared", ["", "; period(x) = 2*pi"])
def test_a_sawtooth_of_an_angle_that_goes_round(term, declared):
    """Over whole turns the sawtooth does no work, so the drive balances the damping."""
    system = ODE(f"x'' = -0.2*x' - ({term}) + 2.5{declared}")
    chart = lyapunov(system, observe={"v": "x'", "power": "x'^2", "saw": term})
    assert chart.regime == Regime.PERIODIC
    assert_allclose(chart.exponents, [0, -0.2], atol=1e-3)
    assert 0.2 * chart.observed["power"].mean == pytest.approx(2.5 * chart.observed["v"].mean, 1e-3)
    assert_allclose(chart.observed["saw"][1:], [-math.pi, math.pi], rtol=1e-6)


@pytest.mark.slow
def test_a_switch_without_a_value_is_invalid_only_where_it_is_used():
    unused = ODE("x' = where(t > 5, sign(log(t - 4)), 0) + where(t < 3, sign(sqrt(4 - t)), 0)")
    assert orbit(unused, x0=[0], time=7, transient=0, samples=2).final == pytest.approx(5)
    assert lyapunov(ODE("x' = sign(sqrt(4 - t))"), time=7).status == Status.INVALID


@pytest.mark.slow
@pytest.mark.parametrize("factor", [1e-12, 1e12])
def test_switches_have_no_unit(factor):
    scaled = ODE(
        "x' = k*y/s; y' = k*(-0.1*y - s*x + s*cos(2.5*k*t)/s^2); when x < 0: y = -0.8*y",
        params={"k": 1 / factor, "s": factor},
        x0=[0.1 / factor**2, 0.1 / factor],
    )
    assert_allclose(lyapunov(scaled).exponents * factor, lyapunov(IMPACTS).exponents, atol=3e-3)


@pytest.mark.slow
def test_a_point_with_jumps_has_the_same_bits_in_any_grid(device):
    sweep = {"omega": np.geomspace(0.1, 3, 19)}
    run = {"time": 100, "transient": 0, "device": device}
    whole = lyapunov(systems.impact_oscillator, sweep, **run)
    part = lyapunov(systems.impact_oscillator, {"omega": sweep["omega"][::-3]}, **run)
    assert np.isinf(whole.exponents).any()  # some stick
    assert_array_equal(part.exponents, whole.exponents[::-3])
    assert_array_equal(part.final, whole.final[::-3])


def test_a_map_resets_after_its_iteration():
    counter = pickle.loads(pickle.dumps(Map("x' = x + 1; when x >= 3: x = 0; x(0) = 0")))
    assert_array_equal(orbit(counter, samples=7, transient=0).states[:, 0], [1, 2, 0, 1, 2, 0, 1])
    crossing = Map("x' = x + 1; when x > 0, crossing: x = 9")
    assert_array_equal(crossing.rhs([[-1], [-0.5], [0]]), [[0], [9], [1]])
    shift = lyapunov(Map("x' = 1.7*x; when x > 1: x = x - 0.99"))
    assert shift.exponents == pytest.approx([math.log(1.7)])


@pytest.mark.slow
def test_no_step_after_a_bounce_passes_through_the_wall():
    rattle = ODE("""
        x'' = -0.1*x' + F*sin(t); F = 10; x(0) = 0; x'(0) = 0
        when x > 1: x' = -0.7*x'
        when x < -1: x' = -0.7*x'
    """)
    seen = lyapunov(rattle, {"F": np.linspace(2, 20, 64)}, observe={"x": "x"}).observed["x"]
    assert_allclose([seen.min, seen.max], np.broadcast_to([[-1], [1]], (2, 64)), atol=1e-4)


@pytest.mark.slow
def test_a_ball_on_a_table_has_the_tables_time_scale():
    ball = ODE("x'' = -1 + G*sin(t); when x < 0: x' = -0.5*x'; G = 1.2; x(0) = 1; x'(0) = 0")
    chart = lyapunov(ball)
    assert (chart.regime, chart.settings["time"]) == (Regime.PERIODIC, 1000)
    limits = range(1000, 1400, 37)  # some of which end the run among its last small bounces
    assert {int(lyapunov(ball, max_steps=limit).status) for limit in limits} == {Status.STALLED}


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "x'' = -x - sign(x' - v)*(0.5 + 0.5*exp(-((x' - v)/0.1)^2)); v = 0.1",
        "x'' = -100*x - 9.81*sign(x' - v)*(0.3 + 0.2*exp(-abs(x' - v)/0.01)); v = 0.01; x'(0) = v",
    ],
)
def test_a_start_that_sticks_does_not_shorten_the_run(text):
    assert lyapunov(ODE(text)).regime == Regime.PERIODIC


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_the_cut_off_of_an_exponential_spike_changes_no_exponent(dtype):
    """Its reset shrinks a tangent vector by the ratio of two speeds, which is as small as 1e-15."""
    adex = ODE("""
        V' = (-30*(V + 70.6) + 60*exp((V + 50.4)/2) - w + 800)/281
        w' = (4*(V + 70.6) - w)/40
        when V > top: V = -48, w = w + 80
        top = 0; V(0) = -70.6; w(0) = 0
    """)
    chart = lyapunov(adex, {"top": [-30, 0, 20]}, time=50_000, dtype=dtype)
    assert (chart.regime == Regime.CHAOTIC).all()
    assert_allclose(chart.exponents, 3 * [chart.exponents[0]], atol=2e-3)


@pytest.mark.slow
def test_steps_of_dt_end_with_a_status_at_a_spike_that_overflows_them():
    neuron = ODE("V' = I + exp(V); when V > 40: V = 0; I = 1; V(0) = 0")
    with pytest.warns(hpdev.FailedChartWarning, match="lower dt="):
        chart = lyapunov(neuron, {"I": [0.5, 1, 2]}, time=100, dt=0.01)
    assert np.isnan(chart.exponents).all()


@pytest.mark.slow
@pytest.mark.parametrize("window", ["<= 0", "< 1e-12", "< 0.001"])
def test_every_dose_is_given(window):
    dosed = ODE(f"A' = -0.1*A; when mod(t, 12) {window}: A = A + 100; A(0) = 0")
    chart = lyapunov(dosed, time=12_000, transient=606, observe={"A": "A"})
    assert chart.observed["A"].mean == pytest.approx(1000 / 12, rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("forcing", ["sin(2*pi*t)", "sign(sin(2*pi*t))"])
def test_a_forced_neuron_has_a_period_only_if_it_locks(forcing):
    """Without a forcing, its interval is ln(I / (I - 1))."""
    system = ODE(f"v' = I - v + A*{forcing}; when v > 1: v = 0; I = 2; A = 0.3")
    near = 1 / -math.expm1(-1), 1 / -math.expm1(-1 / 2), 1 / -math.expm1(-(3 - math.sqrt(5)) / 2)
    path = {("I", "A"): [(near[0], 0.3), (near[1], 0.8), (near[2], 0.05), (near[2], 0)]}
    assert_array_equal(periods(system, path).period, [1, 2, 0, 1])
    cycle, torus = Regime.PERIODIC, Regime.QUASIPERIODIC
    assert_array_equal(lyapunov(system, path).regime, [cycle, cycle, torus, cycle])


@pytest.mark.slow
def test_a_rare_kick_counts_in_a_period():
    """It sets the neuron back, which then fires ten times by itself before the next."""
    system = ODE("v' = 1; when v > 1: v = 0; when sin(2*pi*t/10.5) > 0: v = 0")
    assert periods(system, section="v - 1").period == 10
