"""The explorer's kinds, options, curves and numbers, without a browser."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from hpdev import systems
from hpdev._charts.kinds import KINDS, keywords_of
from hpdev._explorer.spelling import spell_entry, spell_with_error
from support.explorer import (
    LORENZ_PLANE,
    PLANE,
    assert_code_reproduces,
    assert_same,
    descendants,
    enter,
    move,
    part,
    press,
    reading_at,
    window_of,
)

CUBIC = hpdev.Map("x' = r*x - x^3; r = 1.25")  # at rest at ±sqrt(r - 1)


@pytest.fixture
def figures(explore, monkeypatch):
    """The charts' figures, as they are drawn."""
    from hpdev._explorer import picture

    drawn, render = [], picture.png_of
    monkeypatch.setattr(picture, "png_of", lambda figure: drawn.append(figure) or render(figure))
    return drawn


def test_every_keyword_of_every_kind_has_a_field(explore, monkeypatch):
    monkeypatch.setattr("hpdev._explorer.widget.refine", lambda *_: [])
    explorer = explore(systems.lorenz, {"r": LORENZ_PLANE["r"]})
    elsewhere = {"x0", "guess", "device", "progress", "checkpoint", "shard", "executor"}
    for kind in KINDS:
        enter(explorer, kind=kind)
        classes = {name for each in descendants(explorer) for name in each._dom_classes}
        fields = {name[13:] for name in classes if name.startswith("hpdev-option-")}
        refused = {"inherit"} if kind in ("basins", "attractors") else set()
        assert fields - {"threshold"} == set(keywords_of(kind)) - elsewhere - refused


def test_menus_and_expressions_reach_the_chart(explore):
    explorer = explore(systems.henon, {"a": PLANE["a"]})
    enter(explorer, parameter_b="1/3", horizontal_to="pi/3", option_inherit="a")
    enter(explorer, option_bound="inf", option_observe="q = max(x, y); x = x", option_time="10^2")
    keywords = {"inherit": "a", "bound": np.inf, "observe": {"q": "max(x, y)", "x": "x"}}
    sweep = {"a": np.linspace(1, np.pi / 3, 21), "b": 1 / 3}
    assert_same(explorer.wait(), hpdev.lyapunov(systems.henon, sweep, time=100, **keywords))
    assert_code_reproduces(explorer)
    assert part(explorer, "horizontal-to").value == "pi/3"
    press(explorer, "Reset")
    assert part(explorer, "horizontal-to").value == "1.4"


def test_the_kneadings_of_rossler(explore):
    """The origin has no saddle. The far equilibrium is one where a < b."""
    sweep = {"c": [4, 5, 6], "a": [0.1, 0.12, 0.15]}
    explorer = explore(systems.rossler, sweep, kind="kneadings")
    words = explorer.wait()
    assert not words.status.any()
    assert 0.3 < words.symbols.mean() < 0.7
    assert part(explorer, "option-section").value == "-x'"
    assert_code_reproduces(explorer)
    enter(explorer, option_section="", option_symbol="", x0=1)
    explorer.wait()
    assert "name the saddle in Options" in part(explorer, "warning").value
    enter(explorer, saddle="y = -100, z = 100, x = 10", x0=-1)
    far = hpdev.Separatrix({"y": -100, "z": 100, "x": 10}, -1)
    assert (explorer.wait().settings["x0"], explorer.chart.status.any()) == (far, False)
    assert_code_reproduces(explorer)
    enter(explorer, x0=0, start_x="2")
    words = hpdev.kneadings(systems.rossler, sweep, x0={"x": 2})
    assert_same(explorer.wait(), words)


def test_a_map_opens_its_kneadings_on_a_rule(explore):
    explorer = explore(systems.henon, PLANE)
    part(explorer, "kind").value = "kneadings"
    assert 0.4 < explorer.wait().symbols.mean() < 0.6
    enter(explorer, option_symbol="x + 9")
    explorer.wait()
    assert "every point writes the same word" in part(explorer, "warning").value


@pytest.mark.parametrize(
    ("system", "refused"),
    [
        (systems.logistic, {"angles"}),
        (systems.duffing, {"equilibria", "orbit"}),
        (systems.mackey_glass, {"angles", "kneadings", "equilibria", "orbit"}),
    ],
)
def test_only_the_kinds_that_apply_are_offered(system, refused):
    from hpdev._charts.kinds import KINDS
    from hpdev._explorer.arguments import first_view

    assert set(first_view(system, None, "lyapunov", {}).kinds()) == KINDS.keys() - refused


def test_basins_close_in_on_a_start_around_which_most_orbits_escape():
    from hpdev._explorer.ranges import plane_of_starts

    system = hpdev.Map("x' = -x; y' = where(abs(abs(x) - 1) < 0.05, -y, 9*y)", x0=(1, 1))
    across = plane_of_starts(system, "xy")[0]
    assert 0.5 < across.first < 0.95
    assert 1.05 < across.last < 1.5


def test_a_threshold_draws_the_verdict(explore):
    explorer = explore(systems.henon, PLANE, kind="angles", time=100)
    enter(explorer, option_threshold="1/100")
    explorer.wait()
    assert explorer.code.endswith("plot(show='pseudohyperbolic', threshold=0.01)\n")


def test_a_logarithmic_axis(explore):
    explorer = explore(systems.henon, {"a": np.linspace(0, 1, 4), "b": [-0.3, -0.2, -0.1]})
    enter(explorer, horizontal_log=True)
    assert_allclose(explorer.wait().axes["a"], [1e-3, 1e-2, 0.1, 1])
    assert reading_at(explorer, -2.1, -0.2).startswith("a = 0.01, b = -0.2\n")
    enter(explorer, horizontal_log=False)
    assert_allclose(explorer.wait().axes["a"], np.linspace(1e-3, 1, 4))
    part(explorer, "vertical-log").value = True
    assert "needs positive values" in part(explorer, "entry-error").value


def test_from_attractors_to_their_basins_and_back(explore, click):
    explorer = explore(CUBIC, {"r": [0.5, 1.25, 1.64]}, kind="attractors", starts={"x": (-1, 0.5)})
    orbit, series, _, exponents = click(explorer, 1.64, attractor=1)
    assert reading_at(explorer, 1.6).startswith("r = 1.64\n2 attractors: periodic (6")
    assert_allclose([line.get_xydata()[0] for line in orbit.lines], [[-0.8] * 2, [0.8] * 2])
    assert_allclose(series.lines[0].get_ydata(), 0.8)
    assert exponents.patches[0].get_height() == pytest.approx(np.log(0.28))
    press(explorer, "Basins here")
    enter(explorer, horizontal_from="-1/2", horizontal_to="1")
    assert_allclose(click(explorer, -0.5)[1].lines[0].get_ydata(), -0.8)
    assert (
        reading_at(explorer, -0.5) == "x(0) = -0.5\nattractor 1: fixed point, 33.3% of the starts"
    )
    enter(explorer, kind="equilibria")
    assert window_of(explorer.wait()) == {"r": (0.5, 1.64, 3)}


def test_a_new_plane_of_starts_holds_the_attractor(explore):
    explorer = explore(systems.henon, PLANE, time=100)
    enter(explorer, kind="basins")
    (left, right, _), (low, high, _) = window_of(explorer.wait()).values()
    assert -3 < left < -1.29 < 1.28 < right < 3
    assert -1 < low < -0.39 < 0.39 < high < 1


def test_an_equilibrium_is_read_and_drawn(explore, click):
    explorer = explore(systems.henon, {"a": [0, 1, 2], "b": [-0.25, 0, 0.1]}, kind="equilibria")
    orbit, _, _, multipliers = click(explorer, 0, -0.25)
    reading = "stable focus at x = 0.8, y = -0.2; eigenvalues 0 ± 0.5i"
    assert reading_at(explorer, 0, -0.25).endswith(reading)
    assert_allclose(orbit.lines[-1].get_xydata(), [[0.8, -0.2]])
    assert_allclose(multipliers.collections[0].get_offsets(), [[0, 0.5], [0, -0.5]], atol=1e-14)
    enter(explorer, horizontal_from="-2")
    assert click(explorer, -2, 0)[0].get_title("right") == "no equilibrium"


def test_curves_follow_the_window_and_the_axes(explore, figures):
    explorer = explore(systems.henon, PLANE, kind="equilibria", curves=True)
    explorer.wait()
    assert not figures[-1].axes[0].lines
    move(explorer, [0.2, 1], [0.1, 0.3])
    enter(explorer, horizontal="b")
    chart = explorer.wait()
    (flip,) = figures[-1].axes[0].lines
    b, a = flip.get_data()
    assert_allclose([*a, b.min(), b.max()], [*(3 * (1 - b) ** 2 / 4), 0.1, 0.3], atol=1e-8)
    assert "for curve in hpdev.curves(system, sweep):" in explorer.code
    enter(explorer, curves="")
    assert explorer.wait() is chart
    assert not figures[-1].axes[0].lines


@pytest.mark.slow
def test_a_section_and_a_projection(explore, click):
    explorer = explore(systems.lorenz, LORENZ_PLANE, time=20)
    choices = {"sampling": "section", "section": "z - 27"}
    orbit = click(explorer, 30, 10, **choices)[0]
    assert (orbit.get_xlabel(), orbit.get_ylabel()) == ("x", "y")
    assert_allclose(click(explorer, 30, 10, up="z")[0].lines[-1].get_ydata(), 27)
    orbit, series, *_ = click(explorer, 30, 10, across="z", up="(next)", section="-z'")
    peaks, following = orbit.lines[-1].get_data()
    assert_array_equal(peaks[1:], following[:-1])
    assert peaks.min() > 29  # the height of the equilibria
    assert series.get_ylabel() == "z"


@pytest.mark.slow
def test_the_strobe_is_the_forcings_period(explore, click):
    """The cycle is (sin(w t) - w cos(w t)) / (1 + w²)."""
    explorer = explore(hpdev.ODE("x' = -x + sin(w*t); w = 1"), {"w": [1, 2, 3]}, time=50)
    assert_allclose(click(explorer, 2, sampling="strobe")[0].lines[0].get_xydata(), -0.4, 1e-3)


@pytest.mark.slow
def test_a_delay(explore, click):
    sweep = {"tau": [15, 17, 19], "beta": [0.19, 0.2, 0.21]}
    explorer = explore(systems.mackey_glass, sweep, time=500, curves=True, show=2)
    orbit, series, _, exponents = click(explorer, 17, 0.2)
    assert "cannot be used with a delay" in part(explorer, "warning").value
    assert (orbit.get_ylabel(), len(exponents.patches)) == ("x(t - 17)", 3)
    # A state alone would not do: the orbit needs its history, and so its transient.
    assert series.lines[0].get_xdata()[0] == explorer.chart.settings["transient"]


@pytest.mark.slow
def test_a_network(explore, click, monkeypatch):
    monkeypatch.setattr(
        "hpdev._explorer.controls.MOST_BOXES", 4
    )  # a larger ring is slow to compile
    monkeypatch.setattr("hpdev._explorer.replay.MOST_EXPONENTS", 2)
    ring = systems.lorenz_96.replace(params={"N": 5})
    explorer = explore(ring, {"F": [4, 6, 8]}, count=1, time=2, transient=1)
    assert "N" not in dict(part(explorer, "horizontal").options)
    enter(explorer, start="x[1] = 1/2, x[5] = 3")
    assert explorer.wait().system.x0[::4] == (0.5, 3)
    assert len(click(explorer, 8)[3].patches) == 2
    assert_code_reproduces(explorer)


@pytest.mark.slow
def test_numbers_in_si_units(explore, click, figures):
    """A cycle of nanoamperes at 160 MHz, whose second exponent is -2 w."""
    text = (
        "x' = w*(x*(1 - q) - y); y' = w*(y*(1 - q) + x); q = (x^2 + y^2)/I^2; w = 1e9; I = 4.7e-9"
    )
    sweep = {"w": [1e9, 1.5e9, 2e9], "I": [4.7e-9, 4.70000001e-9, 4.70000002e-9]}
    explorer = explore(hpdev.ODE(f"{text}; x(0) = I; y(0) = 0"), sweep)
    _, _, power, exponents = click(explorer, 1e9, 4.7e-9)
    assert reading_at(explorer, 1e9, 4.7e-9).startswith("w = 1e9, I = 4.7e-9\n")
    assert part(explorer, "vertical-to").value == "4.70000002e-9"
    assert exponents.get_xticklabels()[1].get_text() == "-2e9"
    frequencies, decibels = power.lines[0].get_data()
    assert frequencies[decibels.argmax()] == pytest.approx(1e9 / (2 * np.pi), rel=0.02)
    figure = figures[-1]
    assert figure.axes[0].yaxis.offsetText.get_text() == "×10⁻⁹"
    assert all(figure.bbox_inches.contains(*corner) for corner in figure.get_tightbbox().corners())


def test_how_numbers_are_written():
    values = [8 / 3, 1e-5, 4.7e-9 * 1.5, 100000, 123456, -0.0, 2000.0, (1, 0.5), {"x": [-2, 1e6]}]
    texts = ["8/3", "1e-5", "7.05e-9", "1e5", "123456", "0", "2000", "1, 0.5", "x = -2:1e6"]
    assert list(map(spell_entry, values)) == texts
    pairs = [(0.4191, 0.003), (1.2345e9, 2e7), (-3.3e-8, 4e-9), (-2e9, 1e-3), (1, np.nan)]
    texts = ["0.419 ± 0.003", "(1.23 ± 0.02)e9", "(-3.3 ± 0.4)e-8", "-2e9", "1"]
    assert [spell_with_error(*pair) for pair in pairs] == texts
