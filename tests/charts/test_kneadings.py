"""Separatrices, their words, and what is derived from words."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp

from hpdev import ODE, EquationError, Map, Separatrix, Status, kneadings, orbit, systems
from support.words import period_of, phrases

pytestmark = pytest.mark.takes_turns

LORENZ_28 = "1" + "0" * 25 + "110000"
SHIMIZU_MORIOKA = "10010011001010110010"
# It writes the binary digits of its start, which must come one after the point.
DOUBLING = Map("x' = mod(2*x, m); m = 1")
NAMES = ["x", "y", "z"]
AFFINE = {i: " + ".join(f"{i}{j}*({j} - {j}0)" for j in NAMES) + f" + k*{i}0" for i in NAMES}
ENTRIES = tuple(i + j for i in NAMES for j in NAMES)
AFFINE_PARAMS = dict.fromkeys(ENTRIES, 0) | {"x0": 1, "y0": -2, "z0": 0.5}


def words(chart):
    rows = chart.symbols.reshape(-1, chart.symbols.shape[-1])
    return ["".join("01?"[symbol] for symbol in row) for row in rows]


def test_lorenz_words(device):
    """Below r = 1 there is no saddle. At 1.2 the orbit comes to rest without any extreme."""
    chart = kneadings(systems.lorenz, {"r": [0.5, 1.2, 13.92, 13.93, 28]}, length=32, device=device)
    assert words(chart) == ["?" * 32, "1" * 32, "1" * 32, "1" + "0" * 31, LORENZ_28]
    assert_array_equal(chart.status, [Status.NO_SADDLE] + [Status.OK] * 4)
    assert chart.symbols.dtype == np.int8


def test_every_orbit_that_comes_to_rest_repeats_its_symbol(device):
    """Some land exactly on the equilibrium, where nothing limits their steps."""
    chart = kneadings(systems.lorenz, {"r": np.linspace(1.1, 13, 400)}, device=device)
    assert_array_equal(chart.status, Status.OK)
    assert_array_equal(chart.symbols, 1)


def test_shimizu_morioka_word_and_its_mirror_image():
    chart = kneadings(systems.shimizu_morioka, length=20)
    assert words(chart) == [SHIMIZU_MORIOKA]
    other = kneadings(systems.shimizu_morioka, length=20, x0=Separatrix(branch=-1))
    assert_array_equal(other.symbols, 1 - chart.symbols)
    assert_allclose(other.final, chart.final * [-1, -1, 1], atol=1e-7)
    assert abs(chart.final[1]) < 1e-8


@pytest.mark.once_per_backend
def test_words_of_thousands_of_symbols(device):
    """Sparrow (1982) has the stable cycles x^2 y at r = 100, x^2 y^2 at 160, and x y at 350."""
    chart = kneadings(
        systems.lorenz, {"r": [10, 28, 100, 160, 350]}, length=2000, skip=500, device=device
    )
    assert_array_equal(chart.status, Status.OK)
    assert_array_equal(chart.period[:2], [1, 0])
    assert chart.period[2:].all()
    assert chart.complexity[0] == 2 / 2000
    assert (chart.complexity[2:] < 8 / 2000).all()
    assert 0.07 < chart.complexity[1] < 1.1 / np.log2(2000)  # that of a fair coin, nearly


@pytest.mark.parametrize("options", [{"dt": 0.01}, {"dtype": "float32"}])
def test_other_steps_and_precision(options):
    assert words(kneadings(systems.shimizu_morioka, length=12, **options)) == [SHIMIZU_MORIOKA[:12]]


def scipy_word(system, length):
    values, vectors = np.linalg.eig(system.jacobian([0, 0, 0]))
    direction = vectors[:, values.argmax()]
    start = 1e-7 * direction * np.sign(direction[0])
    alpha, damping = system.params["alpha"], system.params["lambda"]

    def flow(_, state):
        x, y, z = state
        return y, x - damping * y - x * z, x * x - alpha * z

    solution = solve_ivp(
        flow, (0, 170), start, "DOP853", rtol=1e-11, atol=1e-14, events=lambda _, state: state[1]
    )
    turns = [(x, flow(0, (x, y, z))[1]) for x, y, z in solution.y_events[0]]
    return "".join(str(int(x > 0)) for x, bend in turns if x * bend < 0)[:length]


def test_a_grid_of_words_against_scipy():
    grid = {"alpha": np.linspace(0.25, 0.65, 3), "lambda": np.linspace(0.5, 0.95, 3)}
    expected = [
        scipy_word(systems.shimizu_morioka.replace(params={"alpha": alpha, "lambda": damping}), 10)
        for alpha in grid["alpha"]
        for damping in grid["lambda"]
    ]
    assert words(kneadings(systems.shimizu_morioka, grid, length=10)) == expected


def test_a_saddle_away_from_the_origin():
    shifted = ODE("x' = 10*(y - u); y' = u*(28 - z) - y; z' = u*y - 8/3*z; u = x - s; s = 40")
    chart = kneadings(shifted, length=32, x0=Separatrix({"x": 39, "z": 0.5}))
    assert words(chart) == [LORENZ_28]


def test_a_system_of_a_small_scale_starts_nearer_to_its_saddle():
    scaled = ODE("x' = 10*(y - x); y' = x*(28 - z/s) - y; z' = x*y/s - 8/3*z; s = 1")
    chart = kneadings(scaled, {"s": [1e6, 1e-5, 1e-6]}, length=20, bound=np.inf)
    assert words(chart) == [LORENZ_28[:20]] * 3


def test_a_rule_of_the_user():
    """Each loop of the Lorenz flow has one maximum of z. An orbit at rest has no more of them."""
    chart = kneadings(systems.lorenz, {"r": [10, 28]}, length=32, section="-z'", symbol="x")
    assert words(chart) == ["1" * 32, LORENZ_28]
    resting = kneadings(systems.lorenz, {"r": 10}, length=5000, section="-z'", symbol="x")
    assert words(resting) == ["1" * 5000]


def test_skip_and_a_cap_on_time():
    assert words(kneadings(systems.shimizu_morioka, length=9, skip=11)) == [SHIMIZU_MORIOKA[11:]]
    capped = kneadings(systems.shimizu_morioka, length=20, time=80)
    known = words(capped)[0].rstrip("?")
    assert capped.status == Status.OK
    assert 3 < len(known) < 20
    assert SHIMIZU_MORIOKA.startswith(known)
    assert np.isnan(capped.invariant())
    assert capped.invariant(stop=4) == 1 / 2 + 1 / 16
    assert (capped.period, np.isnan(capped.complexity)) == (0, True)


@pytest.mark.parametrize("stepping", [{}, {"dt": 0.1}])
def test_a_word_that_never_comes_stalls(stepping):
    cycle = ODE("x'' = -x", x0=(1, 0))
    chart = kneadings(cycle, x0={}, section="x - 2", symbol="x", length=2, **stepping)
    assert (chart.status, words(chart)) == (Status.STALLED, ["??"])


@pytest.mark.parametrize(
    "start", [{"x0": {"x": -0.1}}, {"sweep": {"x": -0.1}}, {"x0": [-0.1, 1, 1]}]
)
def test_another_start_is_kept_in_the_settings(start):
    chart = kneadings(systems.lorenz, length=32, **start)
    assert words(chart) != [LORENZ_28]
    assert words(kneadings(chart.system, chart.axes, **chart.settings)) == words(chart)


@pytest.mark.once_per_backend
def test_what_is_derived_from_words(device):
    """Doubling k modulo an odd m writes the binary digits of k / m, from the second on."""
    length, moduli = 150, np.arange(3, 260, 2)
    chart = kneadings(
        DOUBLING, {"m": moduli}, x0=[1], symbol="x - m/2", length=length, device=device
    )
    expected = [f"{2 ** (length + 1) // m % 2**length:0{length}b}" for m in moduli.tolist()]
    assert words(chart) == expected
    assert chart.period.tolist() == [period_of(word) for word in expected]
    assert_array_equal(chart.complexity, [phrases(word) / length for word in expected])
    assert_allclose(chart.invariant(), 2 / moduli, rtol=1e-15)
    assert_allclose(chart.invariant(0.7, 13, 40), chart.symbols[:, 13:40] @ 0.7 ** np.arange(1, 28))


def test_the_example_of_lempel_and_ziv():
    """Their paper parses this word as 0.001.10.100.1000.101."""
    word = "0001101001000101"
    chart = kneadings(DOUBLING, x0=[int(word, 2) / 2**17], symbol="x - m/2 + 1e-9")
    assert words(chart) == [word]
    assert chart.complexity == 6 / 16


@pytest.mark.parametrize("is_map", [False, True])
def test_saddles_and_their_directions_against_numpy(is_map):
    matrices = np.random.default_rng(1).standard_normal((300, 3, 3))
    matrices[:2] = np.diag([0.5, 2, 0]) if is_map else np.diag([-1, 1, 0])
    matrices[1, 2, 2] = is_map  # a neutral direction is not an unstable one
    system = (Map if is_map else ODE)(AFFINE, params=AFFINE_PARAMS | {"k": is_map})
    saddle = np.array([1, -2, 0.5])
    sweep = {ENTRIES: matrices.reshape(-1, 9)}
    chart = orbit(system, sweep, x0=Separatrix(saddle), samples=1, transient=0)
    values, vectors = np.linalg.eig(matrices)
    unstable = abs(values) > 1 if is_map else values.real > 0
    has_one = unstable.sum(axis=1) == 1
    assert_array_equal(chart.status, np.where(has_one, Status.OK, Status.NO_SADDLE))
    directions = vectors.transpose(0, 2, 1)[has_one][unstable[has_one]].real
    directions *= np.sign([row[row != 0][0] for row in directions])[:, None]
    if is_map:  # the first sample is the start's image
        directions *= np.sign(values[has_one][unstable[has_one]].real)[:, None]
    offsets = chart.states[has_one, 0] - saddle
    assert_allclose(offsets / np.linalg.norm(offsets, axis=1)[:, None], directions, atol=1e-7)
    assert np.isnan(chart.states[~has_one]).all()


def test_no_equilibrium_is_no_saddle():
    chart = orbit(ODE("x' = a + x^2; a = 1"), {"a": [-1, 1]}, x0=Separatrix([0.5], -1), samples=2)
    assert_array_equal(chart.status, [Status.OK, Status.NO_SADDLE])
    assert_allclose(chart.final[0], -1)


@pytest.mark.parametrize(
    ("system", "options", "cause"),
    [
        (systems.lorenz, {"length": 0}, "length must be a whole number"),
        (systems.lorenz, {"length": 10**8}, "length can be at most"),
        (systems.lorenz, {"skip": -1}, "skip must be a whole number"),
        (systems.lorenz, {"section": "z - 27"}, "a section needs symbol="),
        (systems.lorenz, {"symbol": "x"}, "symbol= needs section="),
        (systems.logistic, {}, "a map needs symbol="),
        (systems.logistic, {"section": "x", "symbol": "x"}, "map .* has no section"),
        (systems.lorenz, {"x0": Separatrix([0, 0])}, r"the saddle has shape \(2,\)"),
        (systems.lorenz, {"x0": Separatrix({"q": 0})}, "no variable 'q'"),
        (systems.lorenz, {"x0": Separatrix(), "sweep": {"y": [1, 2]}}, "sets the start of y"),
        (ODE("x'' = x - x^3 + cos(t)"), {}, "depends on t.*x0="),
    ],
)
def test_bad_settings(system, options, cause):
    with pytest.raises(ValueError, match=cause):
        kneadings(system, **options)


def test_other_bad_input():
    with pytest.raises(EquationError, match="symbol, column 5: q is not defined"):
        kneadings(systems.logistic, symbol="x - q")
    with pytest.raises(ValueError, match="branch must be"):
        Separatrix(branch=0)
    with pytest.raises(ValueError, match="saddle must be finite"):
        Separatrix([np.nan])
    with pytest.raises(ValueError, match="some of the 16 stored symbols"):
        kneadings(systems.lorenz).invariant(stop=17)


@pytest.mark.once_per_backend
@pytest.mark.parametrize(("births", "dtype"), [("mu", "float64"), ("mu*(S + I + V)", "float32")])
def test_a_separatrix_leaves_an_absent_species_on_its_own_side(device, births, dtype):
    """Infection rises as S falls. With the second births, the saddles lie on a line."""
    vaccination = ODE(f"""
        S' = {births} - S*I - (mu + phi)*S + 0.1*I + theta*V
        I' = (S + V/10)*I - (mu + 0.1)*I
        V' = phi*S - V*I/10 - (mu + theta)*V
        mu = 0.01; phi = 0.05; theta = 0.02""")
    sweep = {"phi": np.linspace(0.01, 0.1, 10), "theta": np.linspace(0.01, 0.1, 10)}
    start = Separatrix({"S": 0.5, "V": 0.5}, branch=-1)
    run = {"strobe": 1e-3, "samples": 1, "transient": 0, "dtype": dtype, "device": device}
    chart = orbit(vaccination, sweep, x0=start, **run)
    assert_array_equal(chart.status, Status.OK)
    assert (chart.states[..., 1] > 0).all()
