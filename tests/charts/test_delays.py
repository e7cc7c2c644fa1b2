"""Flows with delays. Linear ones have Lambert's W, and the others the method of steps."""

import bisect
import heapq
from fractions import Fraction
from functools import partial
from math import factorial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp
from scipy.optimize import brentq
from scipy.special import lambertw

import hpdev
from hpdev import ODE, EquationError, Map, Regime, Status, lyapunov, orbit, periods, systems

pytestmark = pytest.mark.takes_turns

LINEAR = ODE("x' = a*x + b*x(t - tau); a = 0; b = -1; tau = 1; x(0) = 1")
NEURON = ODE("v' = I - v + k*v(t - tau); when v > 1: v = 0; I = 1.5; k = -0.4; tau = 0.7; v(0) = 0")
MACKEY_GLASS = systems.mackey_glass
PAIR = ODE("""
    v[i]' = 1.4 + 0.1*i - v[i] for i in 1..2
    when v[i] > 1: v[i] = 0 for i in 1..2
    when v[i+1](t - d) > 1: v[i] = v[i] + e for i in 1..2
    e = 0.2; d = 0.3; v[1](0) = 0; v[2](0) = 0.45
""")
HOPF = 4.708196  # the delay at which its equilibrium gives way to a cycle


def roots(a, b, tau, count):
    """The real parts of the solutions of s = a + b exp(-s tau), from the largest."""
    branches = lambertw(b * tau * np.exp(-a * tau), np.arange(-count, count + 1))
    return np.sort(a + branches.real / tau)[::-1][:count]


def unit_solution(t):
    """Of x' = -x(t - 1), with x = 1 until t = 0."""
    t = Fraction(t)
    return float(sum((-1) ** k * (t - k + 1) ** k / factorial(k) for k in range(int(t) + 2)))


def spike_times(tau, count):
    """The neuron by the method of steps, in pieces that end at each spike and at each echo."""
    starts, pieces, echoes, spikes = [-np.inf], [lambda t: [0.0]], [tau], []
    t, v = 0.0, 0.0

    def threshold(t, v):
        return v[0] - 1

    threshold.terminal = True
    while len(spikes) < count:
        piece = pieces[bisect.bisect(starts, t - tau + 1e-11) - 1]
        end = min(echo for echo in echoes if echo > t + 1e-11)
        run = solve_ivp(
            lambda t, v, piece=piece: 1.5 - v - 0.4 * piece(t - tau)[0],
            (t, end),
            [v],
            "DOP853",
            dense_output=True,
            events=threshold,
            rtol=1e-13,
            atol=1e-14,
        )
        starts.append(t)
        pieces.append(run.sol)
        t, v = run.t[-1], 0.0 if run.status else run.y[0, -1]
        echoes.append(t + tau)
        spikes += [t] * run.status
    return np.array(spikes)


def pair_at(end, e, d):
    """The pair's state, from spike to spike and from pulse to pulse."""
    t, v, drive, pulses = 0.0, np.array([0, 0.45]), np.array([1.5, 1.6]), [(end, 0)]
    while True:
        now = min(t + np.log((drive - v) / (drive - 1)).min(), pulses[0][0])
        t, v = now, drive - (drive - v) * np.exp(t - now)
        if t == end:
            return v
        while pulses[0][0] <= t + 1e-12:
            v[heapq.heappop(pulses)[1]] += e
        for i in np.flatnonzero(v > 1 - 1e-12):
            v[i] = 0
            heapq.heappush(pulses, (t + d, 1 - i))


@pytest.mark.once_per_backend
def test_a_linear_spectrum(device):
    """A delay of 0 leaves one exponent, and so does a feedback of 0."""
    cases = [(0, -1, 1), (-1, 0.5, 3), (-1, 1e-6, 1), (-0.1, -0.4, 0), (-1, 0, 1), (0, -1, -1)]
    chart = lyapunov(LINEAR, {("a", "b", "tau"): cases}, count=4, time=400, device=device)
    assert_allclose(chart.exponents[0], [-0.3181315, -0.3181315, -2.0622777, -2.0622777], atol=5e-3)
    for found, case in zip(chart.exponents[1:3], cases[1:3], strict=True):
        assert_allclose(found, roots(*case, 4), rtol=1e-3, atol=2 / 400)
    assert_allclose(chart.exponents[3:5, 0], [-0.5, -1], atol=2 / 400)
    assert np.isnan(chart.exponents[3:5, 1:]).all()
    assert (chart.regime[:5] == Regime.EQUILIBRIUM).all()
    assert chart.status[5] == Status.INVALID


@pytest.mark.once_per_backend
@pytest.mark.slow
def test_the_history_passes_along_chains(device):
    """Three links of 1.25 are one run, but for the nudges. The observable is known too."""
    sweep = {"x": [1, 2, 3], "b": [-1, -1, -1]}
    run = {"time": 1.25, "transient": 0, "samples": 2, "observe": {"lag": "x(t - 1)"}}
    chart = orbit(LINEAR, sweep, inherit="b", device=device, **run)
    exact = np.outer([1, 2, 3], [unit_solution(t) for t in (1.25, 2.5, 3.75)])
    assert_allclose(chart.final[..., 0], exact, atol=3e-5)
    assert_allclose(chart.final[:, 0, 0], exact[:, 0], atol=1e-9)
    assert_allclose(chart.observed["lag"].min[:, 0], [0.75, 1.5, 2.25], atol=1e-9)


def test_more_chains_than_are_in_flight():
    starts = np.linspace(1, 2, 5000)
    run = {"time": 1.25, "transient": 0, "samples": 2, "observe": {"lag": "x(t - 1)"}}
    chart = orbit(LINEAR, {"b": [-1, -1], "x": starts}, inherit="b", device="cpu", **run)
    assert_allclose(chart.final[1, :, 0], starts * unit_solution(2.5), atol=2e-5)


def test_an_orbit_keeps_its_tolerance():
    chart = orbit(LINEAR, time=10, transient=0, samples=41, observe={"lag": "x(t - 1)"})
    assert_allclose(chart.states[:, 0], [unit_solution(t) for t in chart.t], atol=1e-8)


def test_mackey_glass():
    chart = lyapunov(MACKEY_GLASS, {"tau": [HOPF - 0.05, HOPF + 0.05, 17, 30]}, time=4e5)
    assert chart.regime.tolist() == [1, 2, 4, 5]
    assert_allclose(chart.exponents[0], roots(-0.1, -0.4, HOPF - 0.05, 3), atol=2e-5)
    published = [[0.0052, 0, -0.0389], [0.0070, 0.0022, 0]]
    assert (np.abs(chart.exponents[2:] - published) < 4 * chart.error[2:] + 5e-5).all()


def test_the_defaults_suit_any_units():
    text = "x' = 2e8*x(t - tau)/(1 + (x(t - tau)/1e-6)^10) - 1e8*x; tau = 17e-9; x(0) = 1.2e-6"
    chart = lyapunov(ODE(text), dtype=np.float32)
    assert chart.regime == Regime.CHAOTIC
    assert abs(chart.exponents[0] - 0.0052e9) < 4 * chart.error[0]


def test_a_point_depends_on_nothing_else():
    """The longest delay spans more steps than the first history holds."""
    delays = [17, 3, 1500, 30, 0, 9.5]
    together = lyapunov(MACKEY_GLASS, {"tau": delays}, device="cpu")
    assert (together.status == Status.OK).all()
    for tau, exponents in zip(delays, together.exponents, strict=True):
        alone = lyapunov(MACKEY_GLASS, {"tau": [tau]}, device="cpu")
        assert_array_equal(alone.exponents[0], exponents)


def test_a_section_tells_the_periods_of_one_variable_apart():
    """All its hits have the same state. The period doubles near a delay of 13.3."""
    chart = periods(MACKEY_GLASS, {"tau": [4, 10, 14, 17]}, section="x - 1")
    assert chart.period.tolist() == [-1, 1, 2, 0]


def test_a_relay():
    """x' = -x - sign(x(t - tau)) has the period 2 ln(2 exp(tau) - 1)."""
    delays = np.array([0.3, 1, 3])
    relay = ODE("x' = -x - sign(x(t - tau)); tau = 1")
    hits = orbit(relay, {"tau": delays}, section="x", samples=2)
    assert_allclose(np.diff(hits.t)[:, 0], 2 * np.log(2 * np.exp(delays) - 1), rtol=1e-8)


def test_the_spikes_of_a_neuron_that_feels_its_own_resets():
    for tau in 0.7, 2.5:
        chart = orbit(NEURON, {"tau": tau}, section="v - 1", transient=0, samples=8)
        assert_allclose(chart.t, spike_times(tau, 8), rtol=1e-7)


@pytest.mark.once_per_backend
@pytest.mark.slow
def test_exponents_include_the_echo_of_a_reset(device):
    """The intervals near their limit by the cycle's second multiplier."""
    intervals = np.diff(spike_times(0.7, 8))
    changes = np.abs(np.diff(intervals))
    chart = lyapunov(NEURON, count=2, time=500, device=device)
    assert chart.regime == Regime.PERIODIC
    assert abs(chart.exponents[0]) < 2 / 500
    assert_allclose(chart.exponents[1], np.log(changes[4] / changes[3]) / intervals[-1], rtol=0.01)


@pytest.mark.once_per_backend
def test_each_spike_arrives_after_its_delay(device):
    """Also one that a pulse has set off, and whose reset comes at the same instant."""
    cases = [(e, d) for e in (-0.2, 0.05, 0.2, 0.4) for d in (0.05, 0.31, 0.83, 2.7)]
    chart = orbit(PAIR, {("e", "d"): cases}, time=60, transient=0, samples=2, device=device)
    assert_allclose(chart.final, [pair_at(60, *case) for case in cases], atol=1e-5)


@pytest.mark.slow
def test_a_late_spike_arrives_only_once():
    """In float32 the moment of a long lag is rounded by more than a steep spike's noise."""
    neuron = ODE("""
        v' = 0.04*v^2 + 5*v + 140 - u + I; u' = 0.02*(0.2*v - u); last' = 0; doubles' = 0
        when v >= 30: v = -65, u = u + 8
        when v(t - 300) >= 30: last = t, doubles = doubles + where(t - last < 1, 1, 0)
        I = 10; v(0) = -65; u(0) = -13; doubles(0) = 0
    """)
    run = {"time": 5000, "transient": 0, "samples": 2, "dtype": np.float32}
    final = orbit(neuron, {"I": np.linspace(5, 40, 64)}, **run).final
    assert (final[:, 2] > 4800).all()
    assert not final[:, 3].any()


@pytest.mark.once_per_backend
@pytest.mark.slow
def test_a_square_wave_has_one_maximum(device):
    """As the feedback is monotone (Mallet-Paret and Nussbaum, 1986)."""
    logistic = ODE("x' = -x + a*x(t - 100)*(1 - x(t - 100)); a = 3.1")
    chart = periods(logistic, {"a": np.linspace(3.03, 3.23, 8)}, device=device)
    assert (chart.period == 1).all()


def test_the_calm_between_two_echoes_is_no_verdict():
    """All of these are chaotic. The run is 20000 long."""
    sweep = {"tau": [*np.linspace(1100, 2000, 12), 3e4, 1e5]}
    with pytest.warns(hpdev.FailedChartWarning, match="UNDEFINED"):
        regimes = lyapunov(MACKEY_GLASS, sweep).regime
    assert set(regimes.tolist()) <= {Regime.UNDEFINED, Regime.CHAOTIC, Regime.HYPERCHAOTIC}
    assert not periods(MACKEY_GLASS, sweep, section="x - 1").period.any()


@pytest.mark.slow
def test_a_laser_whose_carriers_stand_still():
    """A mode of Lang and Kobayashi's, in which the field turns at w = -k (3 cos(100 w) + sin)."""
    laser = ODE("""
        x' = n*(x - 3*y) + k*x(t - 100); y' = n*(y + 3*x) + k*y(t - 100)
        1000*n' = 1 - n - (1 + 2*n)*(x^2 + y^2)
        k = 0.002; x(0) = 1; y(0) = 0; n(0) = 0.01
    """)
    point = lyapunov(laser, count=2, time=2e5, transient=5e4, max_steps=10**5)
    w = brentq(lambda w: w + 0.002 * (3 * np.cos(100 * w) + np.sin(100 * w)), -0.01, 0)
    assert point.regime == Regime.PERIODIC
    assert_allclose(point.final[2], -0.002 * np.cos(100 * w), rtol=1e-4)
    assert periods(laser).period == 1


@pytest.mark.parametrize(
    ("tau", "words"),
    [(-1, "delay is negative"), (1e-6, "than the delay of 1e-06"), (1e5, "short for a delay")],
)
def test_the_diagnosis_names_the_delay(tau, words):
    with pytest.warns(hpdev.FailedChartWarning, match=words):
        lyapunov(MACKEY_GLASS, {"tau": [tau]})


def test_several_delays_in_a_function_with_fixed_steps():
    """Both terms are x(t - 1) + cos(t - 1)."""
    text = (
        "u(t) = x(t - 1/4) + cos(t - 1/4); x' = cos(t - 1) - (u(t - s) + x(t - 1) + cos(t - 1))/2"
    )
    chart = orbit(ODE(text, params={"s": 0.75}, x0=[1]), time=6, transient=0, samples=7, dt=0.01)
    assert_allclose(chart.states[:, 0], [unit_solution(t) for t in range(7)], atol=1e-9)


def test_the_interpreter_takes_the_past_as_the_present():
    assert_allclose(MACKEY_GLASS.rhs([1.0]), 0, atol=1e-16)
    assert_allclose(MACKEY_GLASS.jacobian([1.0]), [[-0.5]])
    assert (
        ODE("x' = -x(t - 0); unused(d) = x(t - d); lag = x(t - 1)").source()
        == ODE("x' = -x").source()
    )


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: hpdev.angles(LINEAR), "angles cannot be used with a delay"),
        (lambda: hpdev.kneadings(LINEAR), "kneadings cannot be used with a delay"),
        (lambda: orbit(LINEAR, x0=hpdev.Separatrix()), "Separatrix cannot be used with a delay"),
        (lambda: lyapunov(LINEAR, method="stiff"), "explicit steps"),
        (lambda: lyapunov(LINEAR, count=258), "at most 257"),
        (lambda: orbit(systems.lorenz, observe={"a": "x(t - 1)"}), "only a system with a delay"),
    ],
)
def test_what_has_no_meaning_with_a_delay(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_the_history_is_counted_before_any_work():
    ring = ODE("x[i]' = -x[i+1](t - 1) for i in 1..4000")
    with pytest.raises(MemoryError, match="history of these delays"):
        lyapunov(ring, device="cpu")


def test_a_longer_history_that_does_not_fit_loses_no_other_point(monkeypatch):
    run = partial(lyapunov, MACKEY_GLASS, {"tau": [17, 2000]}, time=1e5, device="cpu")
    whole = run()
    monkeypatch.setattr("hpdev._charts.run.stiff.LONGER_HISTORY", 2**25)
    cut = run()
    assert whole.status.tolist() == [Status.OK, Status.OK]
    assert cut.status.tolist() == [Status.OK, Status.STALLED]
    assert_array_equal(cut.exponents, [whole.exponents[0], [np.nan] * 3])


@pytest.mark.parametrize(
    ("kind", "text", "words"),
    [
        (ODE, "x' = x(t + 1)", "in the future"),
        (ODE, "x' = x(t - x)", "t less a delay"),
        (ODE, "x' = x(2t - 1)", "t less a delay"),
        (ODE, "x' = x'(t - 1)", "neutral"),
        (ODE, "u = tanh(x); x' = u(t - 1)", r"for a delay u\(t\) = "),
        (ODE, "x' = x(t - 1); period(x) = 1", "an angle has a delay"),
        (ODE, "x' = sum(x(t - i) for i in 1..257)", "256 delays"),
        (ODE, "x' = 1; x(0) = x(t - 1)", "depends on a variable"),
        (Map, "x' = x(t - 1)", "takes no argument"),
        (Map, "u(t) = x; x' = u(t - 1)", "in a flow"),
    ],
)
def test_a_delay_that_is_not_read(kind, text, words):
    with pytest.raises(EquationError, match=words):
        kind(text)
