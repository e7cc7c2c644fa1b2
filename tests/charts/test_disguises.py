"""A chart does not change with the units, the origins or the order in which a model is written.

The expected regimes and periods are the textbooks': Sparrow for Lorenz, Strogatz for Rössler, and
Jordan and Smith for Duffing.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hpdev import ODE, Map, Regime, Separatrix, Status, angles, kneadings, lyapunov, orbit, periods
from support.disguises import DUFFING, HENON, LOGISTIC, LORENZ, ROSSLER, SHIMIZU_MORIOKA, Disguise

pytestmark = [
    pytest.mark.compiles_each_case,
    pytest.mark.once_per_backend,
    pytest.mark.takes_turns,
    pytest.mark.filterwarnings("error::hpdev.FailedChartWarning"),
]

REST, CYCLE, CHAOS = Regime.EQUILIBRIUM, Regime.PERIODIC, Regime.CHAOTIC
KNOWN = {
    "lorenz": (LORENZ, {"r": [0.5, 10, 28, 350]}, [REST, REST, CHAOS, CYCLE], [-1, -1, 0, 1]),
    "rossler": (ROSSLER, {"c": [2.5, 3.5, 4, 5.7]}, [CYCLE] * 3 + [CHAOS], [1, 2, 4, 0]),
    "duffing": (DUFFING, {"f": [0, 0.2, 0.28, 0.5]}, [REST, CYCLE, CYCLE, CHAOS], [-1, 1, 2, 0]),
    "henon": (HENON, {"a": [0.2, 0.5, 1, 1.4]}, [CYCLE] * 3 + [CHAOS], [1, 2, 4, 0]),
    "logistic": (LOGISTIC, {"r": [2.8, 3.2, 3.5, 3.9]}, [CYCLE] * 3 + [CHAOS], [1, 2, 4, 0]),
}
SEEDS = range(4)


def disguises(model, shuffle=False):
    """Each seed gives new units. Some move the origins too, and some change a flow's pace."""
    for seed in SEEDS:
        paces = 9 * (seed > 1 and model.kind is ODE)
        yield Disguise.random(model, seed, shift=1e5 * (seed % 2), paces=paces, shuffle=shuffle)


def assert_same_spectra(chart, pace, plain, plain_error):
    """Chaotic runs differ by their sampling errors, and all by the swing at their two ends."""
    assert_array_equal(chart.status, Status.OK)
    times = chart.settings["time"] * pace, plain.settings["time"]
    sampling = plain_error * np.sqrt(1 + times[1] / times[0]) * (plain.exponents[:, :1] > 0.01)
    allowed = 5 * sampling + 4 / min(times) + 1e-4 * np.abs(plain.exponents)
    assert (np.abs(chart.exponents / pace - plain.exponents) <= allowed).all()


def hits_of(name):
    return {"strobe": "2*pi/1.2/pace"} if name == "duffing" else {}


@pytest.mark.parametrize("shuffle", [False, True], ids=["in order", "reordered"])
@pytest.mark.parametrize("name", KNOWN)
@pytest.mark.slow_cases
def test_exponents_and_regimes(device, name, shuffle):
    model, sweep, regimes, _ = KNOWN[name]
    plain = lyapunov(model.plain(), sweep, device="cpu")
    for disguise in disguises(model, shuffle):
        chart = lyapunov(disguise.system(), sweep, device=device)
        assert_array_equal(chart.regime, regimes)
        assert_same_spectra(chart, disguise.pace, plain, plain.error)


@pytest.mark.parametrize("name", ["lorenz", "henon"])
@pytest.mark.slow_cases
def test_the_exponents_of_angles(device, name):
    model, sweep, _, _ = KNOWN[name]
    plain = lyapunov(model.plain(), sweep, device="cpu")
    # `angles` integrates the zero exponent too, so that has the error of a run without a transient.
    error = lyapunov(model.plain(), sweep, transient=0, device="cpu").error
    for disguise in disguises(model):
        chart = angles(disguise.system(), sweep, device=device)
        assert_same_spectra(chart, disguise.pace, plain, error)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_angles_are_those_of_the_coordinates_given(device, dtype):
    """The eigenvectors of this saddle are (1, u) and (1, -2 u)."""
    saddle = Map("x' = 1.5*x + 0.5*y/u; y' = u*x + y; u = 1", x0=(0, 0))
    units = np.geomspace(1e-6, 1e6, 7)
    chart = angles(saddle, {"u": units}, dtype=dtype, device=device)
    between = np.arctan(units) + np.arctan(2 * units)
    assert_allclose(chart.angle, np.minimum(between, np.pi - between), rtol=1e-4)
    assert_allclose(chart.exponents, [np.log([2, 0.5])] * 7, rtol=1e-5)


def test_angles_do_not_change_with_the_pace_the_origins_or_a_common_unit(device):
    plain = angles(LORENZ.plain(), {"r": [28, 350]}, device=device)
    for unit, pace in [(1e-12, 1e9), (1e12, 1e-6)]:
        disguise = Disguise(LORENZ, (unit,) * 3, (1e4, -1e5, 300), pace)
        chart = angles(disguise.system(), {"r": [28, 350]}, device=device)
        assert_allclose(chart.angle[1], plain.angle[1], rtol=0.02)
        assert 0.1 < chart.angle[0] < 0.2  # a minimum over a chaotic run varies with the run
        assert_array_equal(chart.pseudohyperbolic(0.01), [True, False])


@pytest.mark.parametrize("shuffle", [False, True], ids=["in order", "reordered"])
@pytest.mark.parametrize("name", KNOWN)
@pytest.mark.slow_cases
def test_periods(device, name, shuffle):
    """The maxima of another variable may be more or fewer, so the section names x."""
    model, sweep, _, expected = KNOWN[name]
    hits = hits_of(name) or ({"section": "-X'"} if shuffle and model.kind is ODE else {})
    for disguise in disguises(model, shuffle):
        chart = periods(disguise.system(), sweep, device=device, **hits)
        assert_array_equal(chart.period, expected)


@pytest.mark.parametrize(
    ("model", "sweep"),
    [
        (SHIMIZU_MORIOKA, {"a": np.linspace(0.2, 0.65, 12), "b": np.linspace(0.6, 1.2, 12)}),
        (LORENZ, {"r": np.linspace(5, 120, 60)}),
    ],
    ids=["shimizu-morioka", "lorenz"],
)
def test_words(device, model, sweep):
    plain = kneadings(model.plain(), sweep, length=10, device="cpu")
    assert len(np.unique(plain.invariant())) > 10
    for disguise in disguises(model):
        start = Separatrix(disguise.saddle())
        chart = kneadings(disguise.system(), sweep, length=10, x0=start, device=device)
        assert_array_equal(chart.symbols, plain.symbols)


@pytest.mark.parametrize("name", ["rossler", "duffing", "henon"])
@pytest.mark.slow_cases
def test_orbits(device, name):
    model = KNOWN[name][0]
    time = 20 if model.kind is ODE else 12
    plain = orbit(model.plain(), samples=12, time=time, transient=0, device="cpu")
    for disguise in disguises(model, shuffle=True):
        options = {"samples": 12, "time": time / disguise.pace, "transient": 0, "device": device}
        chart = orbit(disguise.system(), **options)
        assert_allclose(disguise.undo(chart.states), plain.states, atol=2e-6)


IDLE_IN_FLOWS = {"constant": ("0", 9e5), "decaying": ("-idle", 1), "at rest": ("3 - idle", 3)}
IDLE_IN_MAPS = {"constant": ("idle", 9e5), "decaying": ("idle/2", 1), "at rest": ("idle/3 + 2", 3)}


@pytest.mark.parametrize("idle", IDLE_IN_FLOWS)
@pytest.mark.parametrize("name", ["lorenz", "duffing", "henon"])
@pytest.mark.slow_cases
def test_an_idle_variable(name, idle):
    model, sweep, regimes, expected = KNOWN[name]
    crowded = model.with_idle(*(IDLE_IN_MAPS if model.kind is Map else IDLE_IN_FLOWS)[idle])
    for disguise in disguises(crowded):
        assert_array_equal(lyapunov(disguise.system(), sweep).regime, regimes)
        assert_array_equal(periods(disguise.system(), sweep, **hits_of(name)).period, expected)


@pytest.mark.parametrize("idle", IDLE_IN_FLOWS)
@pytest.mark.slow
def test_an_idle_variable_changes_no_word(idle):
    sweep = {"r": np.linspace(5, 120, 60)}
    side, start = IDLE_IN_FLOWS[idle]
    crowded = LORENZ.with_idle(side, start).plain()
    words = kneadings(crowded, sweep, length=10, x0=Separatrix({"IDLE": start}))
    assert_array_equal(words.symbols, kneadings(LORENZ.plain(), sweep, length=10).symbols)


@pytest.mark.parametrize(
    "phase",
    [
        "F = cos(z); z' = 1.2; z(0) = 0",
        "F = cos(1.2*z); z' = 1; z(0) = 0",
        "F = cos(z); z' = 1.2; z(0) = 0; period(z) = 2*pi",
        "F = c; c' = -1.2*s; s' = 1.2*c; c(0) = 1; s(0) = 0",
    ],
)
@pytest.mark.slow_cases
def test_a_forcing_written_as_a_phase(phase):
    """The phase brings an exponent of zero."""
    _, sweep, regimes, expected = KNOWN["duffing"]
    sweep, strobe = {"f": sweep["f"][1:]}, "2*pi/1.2"
    plain = lyapunov(DUFFING.plain(), sweep)
    system = ODE(f"x'' = x - x^3 - 0.3*x' + f*F; f = 0.5; x(0) = 1; x'(0) = 0; {phase}")
    chart = lyapunov(system, sweep)
    assert_array_equal(chart.regime, regimes[1:])
    assert_array_equal(periods(system, sweep, strobe=strobe).period, expected[1:])
    others = np.sort(
        np.take_along_axis(chart.exponents, np.abs(chart.exponents).argsort(), -1)[:, -2:]
    )
    assert (np.abs(others[:, ::-1] - plain.exponents) < 6 * plain.error + 4 / 1000).all()


@pytest.mark.parametrize("name", ["lorenz", "henon"])
@pytest.mark.slow
def test_float32_in_other_units(device, name):
    model, sweep, regimes, expected = KNOWN[name]
    for seed in SEEDS:
        system = Disguise.random(model, seed, decades=9).system()
        options = {"dtype": "float32", "device": device}
        assert_array_equal(lyapunov(system, sweep, **options).regime, regimes)
        assert_array_equal(periods(system, sweep, **options).period, expected)


def test_units_may_change_along_a_sweep():
    """Each point finds its own scales."""
    units = np.geomspace(1e-12, 1e12, 9)
    sweep = {("u_x", "u_z"): np.c_[units, units[::-1]], "c": [3.5, 5.7]}
    assert_array_equal(periods(ROSSLER.plain(), sweep).period, [[2, 0]] * 9)
    assert_array_equal(lyapunov(ROSSLER.plain(), sweep).regime, [[CYCLE, CHAOS]] * 9)


def test_the_nudge_of_an_inherited_start_follows_the_units():
    """Both start in the invariant plane x = 0, and must leave it once it turns unstable."""
    for unit in (1e-12, 1, 1e12):
        pitchfork = ODE("x' = a*x - x*(x/u)^2; a = -1; x(0) = 0", params={"u": unit})
        chart = orbit(pitchfork, {"a": [-1, -0.5, 0.25, 1]}, inherit="a", samples=2)
        assert_allclose(chart.final[:, 0] / unit, [0, 0, 0.5, 1], atol=1e-7)
        logistic = Disguise(LOGISTIC, (unit,)).system()
        chart = periods(logistic, {"r": [0.5, 0.9, 2.8, 3.2, 3.5]}, inherit="r")
        assert_array_equal(chart.period, [1, 1, 1, 2, 4])
        assert_allclose(chart.final[2] / unit, 1 - 1 / 2.8)
