"""Charts of equilibria, against exact results and NumPy's eigenvalues."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from hpdev import ODE, EquilibriumType, FailedChartWarning, Map, Status, equilibria

LORENZ = ODE("x' = s*(y - x); y' = x*(r - z) - y; z' = x*y - b*z; s = 10; r = 28; b = 8/3")
GRID = {"r": np.linspace(1.2, 40, 9), "s": [8, 10, 16]}
NEAR_C = (8, 8, 27)


def interpreted(text, kind=ODE, **options):
    """With idle variables, so many that no kernel is compiled."""
    return kind(text + "".join(f"; idle{i}' = -idle{i}/2" for i in range(8)), **options)


@pytest.mark.once_per_backend
@pytest.mark.short_pass
def test_lorenz(device):
    chart = equilibria(LORENZ, GRID, guess=NEAR_C, device=device)
    r, s = np.meshgrid(*GRID.values(), indexing="ij")
    side = np.sqrt(8 / 3 * (r - 1))
    assert_allclose(chart.state, np.stack([side, side, r - 1], -1), rtol=1e-12)
    for at in np.ndindex(r.shape):
        cubic = [1, s[at] + 11 / 3, 8 / 3 * (r[at] + s[at]), 16 / 3 * s[at] * (r[at] - 1)]
        assert_allclose(np.poly(chart.eigenvalues[at]), cubic, rtol=1e-11)
    is_past_hopf = r > s * (s + 17 / 3) / (s - 11 / 3)
    assert_array_equal(chart.unstable, 2 * is_past_hopf)
    assert_array_equal(chart.type == EquilibriumType.SADDLE_FOCUS, is_past_hopf)
    assert (chart.type[0] == EquilibriumType.STABLE_NODE).all()
    assert (np.diff(chart.eigenvalues.real) <= 0).all()


def test_the_origin_of_lorenz_is_a_saddle_past_one():
    chart = equilibria(LORENZ, {"r": [0.5, 1, 28]})
    assert_array_equal(chart.state, 0)
    assert_array_equal(chart.unstable, [0, 0, 1])
    names = [EquilibriumType(each).name for each in chart.type]
    assert names == ["STABLE_NODE", "NONHYPERBOLIC", "SADDLE"]
    assert_allclose(chart.saddle_index, [np.nan, np.nan, 16 / 3 / (np.sqrt(1201) - 11)])


def test_henon_has_a_status_past_its_fold():
    a, b = np.array([-0.2, -0.1, 0.3, 0.4, 1.4]), 0.3
    chart = equilibria(Map("x' = 1 - a*x^2 + y; y' = 0.3*x; a = 1"), {"a": a})
    assert_array_equal(chart.status, [Status.NO_EQUILIBRIUM] + 4 * [Status.OK])
    x = 2 / (1 - b + np.sqrt((1 - b) ** 2 + 4 * a[1:]))
    assert_allclose(chart.state[:, 0], [np.nan, *x], rtol=1e-13)
    assert_allclose(chart.eigenvalues[1:].sum(-1), -2 * a[1:] * x, rtol=1e-12)
    assert_array_equal(chart.unstable, [-1, 0, 0, 1, 1])
    assert (np.diff(np.abs(chart.eigenvalues[1:])) <= 0).all()
    assert np.isnan(chart.eigenvalues[0]).all()


@pytest.mark.parametrize("shape", ["dense", "cyclic", "triangular"])
def test_eigenvalues_in_any_units(shape):
    random, n = np.random.default_rng(1), 13
    a = random.normal(size=(n, n))
    a = {"dense": a, "cyclic": np.roll(np.eye(n), 1, 0), "triangular": np.tril(a)}[shape]
    units = 10.0 ** random.uniform(-9, 9, n)
    text = "N = 13; x[i]' = sum(A[i, j]*x[j] for j in 1..N) for i in 1..N"
    chart = equilibria(ODE(text, params={"A": 1e7 * a * units / units[:, None]}), guess=np.zeros(n))
    wanted = np.linalg.eigvals(a)
    assert np.abs(chart.eigenvalues[:, None] / 1e7 - wanted).min(0).max() < 1e-10
    assert chart.unstable == np.count_nonzero(wanted.real > 0)


@pytest.mark.parametrize(
    ("text", "guess", "wanted", "kind"),
    [
        ("x' = 1e-20 - x^2", 0, 1e-10, "STABLE_NODE"),  # the guess is singular
        ("x' = 6 + x - x^3", -1, 2, "STABLE_NODE"),  # past the ghost of a fold
        ("x' = -x^3", 1, 0, "NONHYPERBOLIC"),
        ("x' = 0.5 - sin(x)", 1.5, np.pi / 6, "STABLE_NODE"),
        ("x' = -0.5 - sin(x); period(x) = 2*pi", 0, 11 * np.pi / 6, "STABLE_NODE"),
        ("x' = -x*log(x/5)", 0, 5, "STABLE_NODE"),  # no number at the guess
        ("x'' = -x - x'*abs(x')", 1, 0, "NONHYPERBOLIC"),  # a kink with a slope
        ("1e-2*x' = 1e-3 - 1e-14*(exp(x/0.025) - 1)", 0, np.log1p(1e11) / 40, "STABLE_NODE"),
        ("x' = 1e24 - x; y' = y*(1 - y/1e-20); y(0) = 3e-20", 0, 1e24, "STABLE_NODE"),
    ],
)
def test_hard_guesses(text, guess, wanted, kind):
    chart = equilibria(interpreted(text), guess={"x": guess})
    assert_allclose(chart.state[0], wanted, rtol=1e-12)
    assert chart.type == EquilibriumType[kind]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("x' = 1e-9 + x^2", "NO_EQUILIBRIUM"),
        ("x' = 1.01 - sin(x)", "NO_EQUILIBRIUM"),
        ("x' = 1 + x - y; y' = x - y", "NO_EQUILIBRIUM"),
        ("r' = r*(1 - r^2); h' = 1", "NO_EQUILIBRIUM"),
        ("v' = 2 - v; when v > 1: v = 0", "NO_EQUILIBRIUM"),
        ("v' = 2 - v; period(v) = 1", "NO_EQUILIBRIUM"),
        ("x' = abs(x) - 2*x", "NOT_SMOOTH"),
        ("x' = sign(x) - x; x(0) = 0", "NOT_SMOOTH"),
        ("x' = max(x - 1, 0) - 2*(x - 1)", "NOT_SMOOTH"),
    ],
)
def test_failures_have_a_status(text, status):
    with pytest.warns(FailedChartWarning, match=f"{status}.*guess="):
        chart = equilibria(interpreted(text))
    assert np.isnan(chart.state).all()
    assert chart.unstable == -1


def test_fitzhugh_and_nagumo_have_one_everywhere():
    """Newton's method alone stalls at the knees of the cubic."""
    system = interpreted("v' = v - v^3/3 - w + I; w' = 0.08*(v + 0.7 - b*w); I = 0; b = 1")
    sweep = {"I": np.linspace(-1, 2, 36), "b": np.linspace(0.1, 2.5, 36)}
    v, w = np.moveaxis(equilibria(system, sweep, guess={"v": 0, "w": 0}).state, -1, 0)[:2]
    assert_allclose(v**3 / 3 + w - v - sweep["I"][:, None], 0, atol=1e-13)
    assert_allclose(v + 0.7, sweep["b"] * w, atol=1e-13)


def test_a_stirred_tank_has_one_everywhere():
    """Near its folds the flow goes round a cycle, and Newton's method stalls all along that."""
    tank = interpreted("x' = D*(1 - x)*exp(y) - x; y' = B*D*(1 - x)*exp(y) - 3*y; D = 0; B = 1")
    sweep = {"D": np.linspace(0, 0.3, 30), "B": np.linspace(5, 25, 30)}
    x = equilibria(tank, sweep, guess={"x": 0, "y": 0}).state[..., 0]
    assert_allclose(sweep["D"][:, None] * (1 - x) * np.exp(sweep["B"] * x / 3), x, atol=1e-11)


def test_conserved_totals_keep_their_values():
    binding = interpreted("a' = c - 3*a*b; b' = c - 3*a*b; c' = 3*a*b - c")
    chart = equilibria(binding, guess={"a": 1, "b": 2, "c": 0})
    c = (10 - np.sqrt(28)) / 6
    assert_allclose(chart.state[:3], [1 - c, 2 - c, c], rtol=1e-9)
    assert (chart.type, chart.unstable) == (EquilibriumType.NONHYPERBOLIC, 0)


def test_inherit_follows_a_branch():
    a = np.linspace(-1, 1, 41)
    system = interpreted("x' = a + b*x - x^3; a = 0; b = 1", x0={"x": 2})
    chart = equilibria(system, {"a": a, "b": [1, 1.5]}, inherit="a")
    assert_array_equal(
        chart.state[..., 0] > 0, a[:, None] > np.sqrt(4 * np.array([1, 1.5]) ** 3 / 27)
    )


def assert_same(chart, other):
    for name in ("status", "state", "eigenvalues", "unstable", "type", "saddle_index"):
        assert_array_equal(getattr(chart, name), getattr(other, name))


def test_files_checkpoints_and_executors(tmp_path):
    chart = equilibria(LORENZ, GRID, guess=NEAR_C)
    chart.save(tmp_path / "chart.npz")
    loaded = hpdev.load(tmp_path / "chart.npz")
    assert_same(chart, loaded)
    assert_same(chart, equilibria(loaded.system, loaded.axes, **loaded.settings))
    part = equilibria(LORENZ, GRID, guess=NEAR_C, checkpoint=tmp_path / "run", shard=(0, 2))
    assert_array_equal(part.unstable == -1, part.status == Status.PENDING)
    assert_same(part, hpdev.load(tmp_path / "run"))
    with ThreadPoolExecutor(2) as pool:
        whole = equilibria(LORENZ, GRID, guess=NEAR_C, checkpoint=tmp_path / "run", executor=pool)
    assert (part.status == Status.PENDING).any()
    assert_same(chart, whole)


def test_xarray():
    pytest.importorskip("xarray")
    chart = equilibria(LORENZ, GRID, guess=NEAR_C)
    data = chart.to_xarray()
    assert data["state"].dims == ("r", "s", "variable")
    assert_array_equal(data["eigenvalues_real"] + 1j * data["eigenvalues_imag"], chart.eigenvalues)


def test_pictures():
    figure = pytest.importorskip("matplotlib.figure").Figure
    plane = equilibria(LORENZ, GRID, guess=NEAR_C)
    line = equilibria(LORENZ, {"r": np.arange(20, 30)}, guess=NEAR_C)
    keys = plane.plot(figure().add_subplot()).get_legend().get_texts()
    assert [key.get_text() for key in keys] == ["stable node", "stable focus", "saddle-focus"]
    stable, unstable = line.plot(figure().add_subplot()).lines
    assert_array_equal(stable.get_xdata(), np.arange(20, 26))
    assert_array_equal(unstable.get_xdata(), np.arange(25, 30))
    assert plane.plot(figure().add_subplot(), show=0).figure.axes[1].get_ylabel().startswith("real")
    near_hopf = equilibria(LORENZ, {"r": [24.74, 30, 60], "s": [10, 11]}, guess=NEAR_C)
    bar = near_hopf.plot(figure().add_subplot(), show="saddle_index").figure.axes[1]
    assert bar.get_yscale() == "log"
    with pytest.raises(ValueError, match="show must be"):
        plane.plot(show="w")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x' = -x(t - 1)", "delay"),
        ("x' = cos(t) - x", "forced"),
        ("x' = cos(z) - x; z' = 1", "forced"),
        ("x[i]' = -x[i] for i in 1..513", "at most 512 variables"),
    ],
)
def test_what_it_cannot_do(text, reason):
    with pytest.raises(ValueError, match=reason):
        equilibria(ODE(text))
