"""The explorer without a browser: its widgets get the values and messages that one would send."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from hpdev import systems
from support.explorer import (
    LORENZ_PLANE,
    PLANE,
    assert_code_reproduces,
    assert_same,
    move,
    part,
    press,
    reading_at,
    send,
    until,
    window_of,
    workers,
)

ENDLESS = 10**12


@pytest.mark.parametrize(
    ("system", "sweep", "options"),
    [
        (systems.henon, PLANE, {}),
        (systems.henon, {"a": np.arange(1.4, 1, -0.03), "b": np.geomspace(0.01, 0.3, 9)}, {}),
        (systems.henon, {"a": PLANE["a"], "b": 0.2, "x": 0.3}, {"x0": np.array([0, 0.1])}),
        (systems.henon, PLANE, {"inherit": "a", "time": np.int64(50), "bound": np.inf}),
        (systems.henon, {"a": PLANE["a"]}, {"kind": "orbit", "samples": 10}),
        (systems.henon, {"x": np.linspace(-2, 2, 9), "y": [-1, 0, 1]}, {"kind": "basins"}),
        (systems.henon, PLANE, {"kind": "attractors", "starts": {"x": (-1, 1)}, "samples": 3}),
        (systems.henon, PLANE, {"kind": "equilibria", "guess": (-1, 0)}),
        (systems.henon, {"a": PLANE["a"]}, {"kind": "equilibria", "guess": {"x": -1}}),
        (systems.lorenz, LORENZ_PLANE, {"kind": "kneadings"}),
        (systems.lorenz, LORENZ_PLANE, {"kind": "kneadings", "x0": hpdev.Separatrix(branch=-1)}),
        (systems.lorenz, LORENZ_PLANE, {"kind": "kneadings", "x0": (-1, 2, 3)}),
        (systems.lorenz, {**LORENZ_PLANE, "x": -5}, {"kind": "kneadings"}),
    ],
)
def test_the_chart_is_that_of_the_plain_call_and_of_its_code(explore, system, sweep, options):
    explorer, keywords = explore(system, sweep, **options), dict(options)
    function = getattr(hpdev, keywords.pop("kind", "lyapunov"))
    assert_same(explorer.wait(), function(system, sweep, **keywords))
    assert_code_reproduces(explorer)


@pytest.mark.parametrize(
    ("sweep", "window"),
    [
        (None, {name: (*ends, 200) for name, ends in systems.henon.window.items()}),
        ({"a": (1, 1.2)}, {"a": (1, 1.2, 200)}),
        ({"b": 0.3}, {"a": (*systems.henon.window["a"], 200)}),
    ],
)
def test_windows_that_are_not_spelt_out(explore, sweep, window):
    assert window_of(explore(systems.henon, sweep, time=10, transient=0).wait()) == window


@pytest.mark.parametrize(
    ("sweep", "options", "cause"),
    [
        (PLANE, {"kind": "lyapunow"}, "kind must be one of"),
        (PLANE, {"kind": "orbit"}, "only one axis"),
        (PLANE, {"kind": "basins"}, "basins sweeps starts"),
        ({"a": PLANE["a"]}, {"curves": True}, "curves need two axes"),
        (PLANE, {"tme": 5}, "tme"),
        (PLANE, {"time": -1}, "time"),
        (PLANE, {"show": "word"}, "show must be one of"),
        (PLANE, {"x0": np.zeros((21, 11, 2))}, "one start"),
        (PLANE, {"device": "abacus"}, "abacus"),
        ({**PLANE, "x": [0, 1]}, {}, "one or two axes"),
        ({("a", "b"): np.eye(2)}, {}, "each with one name"),
        ({"a": [1, 3, 2]}, {}, "rising or falling"),
        ({"a": [1]}, {}, "2 values or more"),
        ({"c": [1, 2]}, {}, "no parameter or variable 'c'"),
        ({"a": np.arange(3000), "b": np.arange(3000)}, {}, "points at most"),
    ],
)
def test_a_mistake_stops_the_cell(explore, sweep, options, cause):
    with pytest.raises((ValueError, TypeError, hpdev.DeviceError), match=cause):
        explore(systems.henon, sweep, **options)


def test_a_missing_extra_is_named(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("hpdev._explorer.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "anywidget", None)
    with pytest.raises(ImportError, match=r"hpdev\[jupyter\]"):
        hpdev.explore(systems.henon)


def test_moves_back_and_reset(explore):
    explorer = explore(systems.henon, PLANE)
    first = explorer.wait()
    move(explorer, [1.1000000001, 1.2], [0.25, 0.35])
    moved = explorer.wait()
    assert window_of(moved) == {"a": (1.1, 1.2, 21), "b": (0.25, 0.35, 11)}
    press(explorer, "+")
    assert window_of(explorer.wait()) == {"a": (1.125, 1.175, 21), "b": (0.275, 0.325, 11)}
    press(explorer, "Back")
    assert explorer.wait() is moved
    press(explorer, "Reset")
    assert explorer.wait() is first
    press(explorer, "Back")
    press(explorer, "Forward")
    assert explorer.wait() is first


def test_an_axis_keeps_its_direction_and_its_logarithmic_scale(explore):
    explorer = explore(systems.henon, {"a": PLANE["a"][::-1], "b": np.logspace(-4, -1, 7)})
    explorer.wait()
    move(explorer, [1.1, 1.2], [-8, -2])
    axes = explorer.wait().axes
    assert_allclose(axes["a"], np.linspace(1.2, 1.1, 21))
    assert_allclose(axes["b"], 10.0 ** np.arange(-8, -1))


@pytest.mark.parametrize("limits", [[1.2, 1.2 + 1e-15], [-1e300, 1e300]])
def test_zooming_ends_where_numbers_do(explore, limits):
    explorer = explore(systems.henon, PLANE)
    first = explorer.wait()
    move(explorer, limits, [0.1, 0.3])
    assert explorer.wait() is first
    assert explorer._map.window["answers"] == 1


def test_a_coarse_chart_comes_first_and_a_move_cancels_the_rest(explore):
    explorer = explore(systems.henon, {"a": np.linspace(1, 1.4, 2000), "b": (0.1, 0.3)}, time=10**7)
    assert explorer.chart.status.size < 2000 * 200
    assert_code_is_of_shape(explorer)
    (old,) = workers()
    move(explorer, [1.1, 1.2], [0.1, 0.2])
    until(lambda: not old.is_alive() and explorer.chart.axes["a"][0] == 1.1)
    press(explorer, "Stop")
    until(lambda: not workers())
    press(explorer, "Resume")
    assert workers()


def assert_code_is_of_shape(explorer):
    with explorer._lock:
        assert f"np.linspace(1.0, 1.4, {len(explorer.chart.axes['a'])})" in explorer.code


def test_work_ends_with_the_last_display(explore):
    explorer = explore(systems.henon, PLANE, time=ENDLESS)
    for kind in ("leave", "enter"):  # one of two displays leaves, and the other answers
        send(explorer, kind)
    assert "Computing" in part(explorer, "status").value
    send(explorer, "leave")
    until(lambda: not workers())
    with pytest.raises(RuntimeError, match="stopped"):
        explorer.chart  # noqa: B018


def test_python_exits_in_the_middle_of_a_chart(explore):
    program = (
        f"import hpdev, time; hpdev.explore(hpdev.systems.henon, time={ENDLESS}); time.sleep(0.5)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_sharp_part_of_the_old_window_stays_after_a_move(explore, monkeypatch):
    from hpdev._explorer.layers import Layer, mosaic, point_at, stack

    explorer = explore(systems.henon, PLANE)
    explorer.wait()
    old = explorer._history.now.view
    new = old.with_axes([old.axes[0].between(1.2, 1.6), old.axes[1]])
    fine, coarse = (Layer(view, view.compute()) for view in (old, new.thinned(6)))
    other = Layer(old.with_option("time", 5), fine.chart)
    layers = stack(new, coarse, [other, fine])
    assert layers == [coarse, fine]
    drawn = mosaic(new, layers).chart.exponents
    assert_array_equal(drawn[:10], fine.chart.exponents[10:20])
    assert_array_equal(drawn[-1, [0, -1]], coarse.chart.exponents[-1, [0, -1]])
    assert point_at(layers, [1.3, 0.2]).chart is fine.chart
    assert point_at(layers, [1.5, 0.2]).chart is coarse.chart

    monkeypatch.setattr("hpdev._explorer.widget.refine", lambda *_: [coarse])
    move(explorer, [1.2, 1.6], [0.1, 0.3])
    until(lambda: not workers())
    assert reading_at(explorer, 1.26, 0.22).startswith("a = 1.26, b = 0.22\n")


def test_hovering_reads_the_nearest_point(explore):
    sweep = {"a": [0, 1.4, 2.8], "b": [0.1, 0.2, 0.3]}
    explorer = explore(systems.henon, sweep, time=10**6)
    explorer.wait()
    # Sprott gives 0.419 and -1.623. At a = 0 the map is linear, with eigenvalues ±sqrt(b).
    where, what = reading_at(explorer, 1.5, 0.29).splitlines()
    assert (where, what[:39]) == ("a = 1.4, b = 0.3", "chaotic, dimension 1.26; exponents 0.41")
    assert f"exponents {np.log(0.2) / 2:.3f}"[:-1] in reading_at(explorer, 0.1, 0.21)
    assert reading_at(explorer, 2.7, 0.1) == "a = 2.8, b = 0.1\nescaped"
    assert reading_at(explorer, 3, 0.1) == reading_at(explorer) == ""


@pytest.mark.parametrize("comment", ["", ' """', " \\", "\r"])
def test_the_code_keeps_the_equations_as_typed(explore, comment):
    text = f"x' = 1 - a*x^2 + y  # α{comment}\ny' = b*x\nb = 0.3\n"
    explorer = explore(hpdev.Map(text, params={"a": 1.4}), {"a": PLANE["a"]})
    assert_code_reproduces(explorer)
    assert (text in explorer.code) == (comment == "")
    assert "params={'a': 1.4})" in explorer.code


def test_an_emptied_parameter_takes_the_value_in_the_text(explore):
    explorer = explore(systems.henon, {"a": PLANE["a"], "b": 0.2})
    box = part(explorer, "parameter-b")
    assert box.placeholder == "0.3"
    box.value = ""
    assert explorer.wait().system.params["b"] == 0.3


def test_a_click_goes_on_with_that_points_orbit(explore, click):
    explorer = explore(systems.henon, PLANE)
    orbit, series, _, exponents = click(explorer, 1.4, 0.3)
    x, y = orbit.lines[0].get_data()
    assert orbit.get_title("right") == "attractor"
    assert y[0] == pytest.approx(0.3 * explorer.chart.final[-1, -1, 0])
    assert_allclose(x[1:], 1 - 1.4 * x[:-1] ** 2 + y[:-1], atol=1e-12)
    assert_array_equal(series.lines[0].get_ydata(), x[:100])
    assert sum(bar.get_height() for bar in exponents.patches) == pytest.approx(np.log(0.3))


def test_a_click_on_a_point_that_escaped(explore, click):
    assert click(explore(systems.henon, {"a": (3, 4)}), 4)[0].get_title("right") == "escaped"


def test_a_clicked_point_stalls_only_if_it_did_in_the_chart(explore, click):
    for max_steps, title in [(1200, "attractor"), (50, "stalled")]:
        explorer = explore(systems.henon, PLANE, time=100, max_steps=max_steps, transient=100)
        assert click(explorer, 1.4, 0.3)[0].get_title("right") == title
    words = explore(systems.lorenz, LORENZ_PLANE, kind="kneadings", max_steps=5000)
    total = sum(bar.get_height() for bar in click(words, 30, 10)[3].patches)
    assert total == pytest.approx(-(10 + 1 + 8 / 3), rel=1e-3)


def test_a_click_on_a_word_draws_the_separatrix(explore, click):
    orbit = click(explore(systems.lorenz, LORENZ_PLANE, kind="kneadings"), 30, 10)[0]
    assert orbit.get_title("right") == "separatrix"
    assert_allclose(orbit.lines[0].get_xydata()[0], 0, atol=1e-3)


@pytest.mark.parametrize(("omega", "time"), [(400, 50), (1e-3, 1e6)])
def test_a_clicked_orbit_is_sampled_at_its_own_pace(explore, click, omega, time):
    cycle = hpdev.ODE("x' = w*(x*(1 - x^2 - y^2) - y); y' = w*(y*(1 - x^2 - y^2) + x); w = 1")
    explorer = explore(cycle, {"w": omega * np.array([1, 1.5, 2])}, time=time, transient=time / 10)
    frequencies, power = click(explorer, omega)[2].lines[0].get_data()
    assert frequencies[power.argmax()] == pytest.approx(omega / (2 * np.pi), rel=0.02)


def test_a_forced_orbit_that_inherits_keeps_its_attractor(explore, click):
    # x keeps its size, and has the sign of its start at even times. The run ends at an odd one.
    flip = hpdev.Map("x' = -x + 0*a*t; y' = x*cos(pi*t); a = 0; x(0) = 1")
    options = {"time": 11, "transient": 2, "inherit": "a", "observe": {"y": "y"}}
    explorer = explore(flip, {"a": [0, 1, 2]}, **options)
    for place, side in enumerate([1, -1, 1]):
        assert_allclose(click(explorer, place)[0].lines[0].get_ydata(), side, atol=1e-4)
        assert explorer.chart.observed["y"].mean[place] == pytest.approx(side, abs=1e-4)


def test_pictures_are_drawn_without_mathtext(explore, monkeypatch):
    """Its parser is not safe beside a plot in a cell."""
    from matplotlib.mathtext import MathTextParser

    monkeypatch.setattr(MathTextParser, "parse", lambda *_, **__: 1 / 0)
    logarithmic = {"a": PLANE["a"], "b": np.geomspace(0.1, 0.3, 5)}
    for sweep, kind in [
        (logarithmic, "lyapunov"),
        ({"a": (1, 1.4)}, "lyapunov"),
        (PLANE, "angles"),
    ]:
        explorer = explore(systems.henon, sweep, kind=kind, time=100)
        explorer.wait()
        assert explorer._map.picture["png"].startswith(b"\x89PNG")


def test_closing_frees_every_widget(explore):
    from ipywidgets.widgets.widget import _instances

    before = set(_instances)
    explorer = explore(systems.henon, PLANE)
    chart = explorer.wait()
    part(explorer, "kind").value = "periods"
    press(explorer, "Back")
    explorer.close()
    assert set(_instances) == before
    assert explorer.chart is chart


def test_an_edit_leaves_a_diagram_all_its_hits(explore):
    hits = systems.henon._run_length[0] + 1
    explorer = explore(systems.henon, {"a": [1, 1.2, 1.4]}, kind="orbit", samples=hits)
    part(explorer, "equations").value += "\n# a remark"
    assert np.isfinite(explorer.wait().t).all()


def test_an_edit_keeps_a_start_and_drops_only_the_observables_that_it_breaks(explore):
    text = "x' = 1 - a*q + y; y' = b*x; q = x^2; a = 1; b = 0.3; x(0) = b/3"
    explorer = explore(
        hpdev.Map(text), {"a": PLANE["a"]}, x0=(0.5, 0), observe={"q": "q", "x": "x"}
    )
    part(explorer, "equations").value = text.replace("0.3", "0.2").replace("q", "r")
    assert (explorer.wait().system.x0, list(explorer.chart.observed)) == ((0.5, 0), ["x"])


def test_each_control_reaches_the_chart(explore):
    explorer = explore(systems.henon, PLANE)
    changes = {
        "vertical": "y",
        "vertical-from": "−0.1",
        "vertical-to": " .1",
        "vertical-points": "5",
    }
    changes |= {
        "start-x": "0.5",
        "parameter-b": "0.25",
        "option-time": "1e2",
        "option-transient": "0",
    }
    for name, value in (changes | {"device": "cpu", "show": "regime"}).items():
        part(explorer, name).value = value
    sweep = {"a": PLANE["a"], "y": np.linspace(-0.1, 0.1, 5), "b": 0.25, "x": 0.5}
    assert_same(explorer.wait(), hpdev.lyapunov(systems.henon, sweep, time=100, transient=0))
    assert explorer._history.now.view.keywords()["device"] == "cpu"
    assert explorer.code.endswith("plot(show='regime')\n")
    assert_code_reproduces(explorer)
    part(explorer, "horizontal").value = "y"
    assert list(explorer.wait().axes) == ["y", "a"]


def test_the_length_of_other_charts_does_not_cut_words_short(explore):
    explorer = explore(systems.lorenz, LORENZ_PLANE, time=1, transient=50)
    part(explorer, "kind").value = "kneadings"
    assert_same(explorer.wait(), hpdev.kneadings(systems.lorenz, LORENZ_PLANE))
    part(explorer, "kind").value = "lyapunov"
    assert explorer.wait().settings["time"] == 1


def test_the_alphabet_is_a_field_and_is_read_at_a_point(explore):
    """The symbols are the digits of 1/7 in base 4, from the second."""
    division = hpdev.Map("x' = mod(b*x, m); b = 3; m = 7; s = 0; x(0) = 1")
    rule = {"symbol": "(b*x + 0.5)/m + s", "alphabet": 3, "length": 6}
    explorer = explore(division, {"b": [2, 3, 4], "m": [5, 6, 7]}, kind="kneadings", **rule)
    explorer.wait()
    part(explorer, "option-alphabet").value = "4"
    assert explorer.wait().alphabet == 4
    assert reading_at(explorer, 4, 7).endswith("word 210210")
    assert_code_reproduces(explorer)


def test_a_chart_that_fails_says_why_in_place(explore):
    explorer = explore(systems.henon, PLANE)
    first = explorer.wait()
    part(explorer, "option-count").value = "3"
    with pytest.raises(ValueError, match="count"):
        explorer.wait()
    assert "count" in part(explorer, "chart-error").value
    assert explorer.chart is first
    assert explorer._map.is_stale
    press(explorer, "Back")
    explorer.wait()
    assert not part(explorer, "chart-error").value
    assert not explorer._map.is_stale


WRONG_ENTRIES = [
    ("horizontal-from", "1,2", "is not a number, nor an expression of numbers"),
    ("horizontal-from", "1.4", "starts and ends at 1.4"),
    ("horizontal-to", "nan", "must be finite"),
    ("vertical-points", "1", "whole number from 2 up"),
    ("vertical-points", "1e9", "points at most"),
    ("option-time", "<b>", "&lt;b&gt;"),
]


def test_a_wrong_entry_changes_nothing(explore):
    explorer = explore(systems.henon, PLANE, time=10)
    first = explorer.wait()
    for name, text, cause in WRONG_ENTRIES:
        part(explorer, name).value = text
        assert cause in part(explorer, "entry-error").value
        assert explorer.wait() is first


def test_edited_equations_keep_what_was_set_outside_them(explore):
    text = "x' = 1 - a*x^2 + y  # ''' \"\"\" \\\ny' = b*x\nb = 0.3"
    system = hpdev.Map(text, params={"a": 1.4, "b": 0.2}, x0=(0.3, 0.2))
    explorer = explore(system, {"a": PLANE["a"]})
    box = part(explorer, "equations")
    box.value = text + "\ny(0) = 0"
    assert (explorer.wait().system.params["b"], explorer.chart.system.x0) == (0.2, (0.3, 0))
    box.value = text.replace("0.3", "0.1")
    assert_allclose(explorer.wait().exponents.sum(axis=-1), np.log(0.1))
    assert_code_reproduces(explorer)
    box.value = text.replace("a*", "c*") + "; c = 1"
    assert "a" not in explorer.wait().axes


def test_an_edited_catalogue_system_keeps_its_run_length(explore):
    explorer = explore(systems.lorenz, LORENZ_PLANE)
    first = explorer.wait()
    part(explorer, "equations").value += "\n# a remark"
    assert_same(explorer.wait(), first)
    assert_code_reproduces(explorer)


def test_a_wrong_equation_stays_in_its_box_with_the_error(explore):
    explorer = explore(systems.henon, PLANE)
    explorer.wait()
    part(explorer, "equations").value = "x' = x <i> 2"
    press(explorer, "+")
    assert explorer.wait().system == systems.henon
    assert part(explorer, "equations").value == "x' = x <i> 2"
    assert "line 1, column" in part(explorer, "equation-error").value
    assert "x &lt;i&gt; 2" in part(explorer, "equation-error").value


def test_a_warning_shows_in_place(explore):
    explorer = explore(hpdev.ODE("x' = -a*x; a = 1"), time=1)
    part(explorer, "equations").value = "x' = 9*a; a = 1; when x > 0.2: x = 0.2*min(a, 1)"
    explorer.wait()
    assert "ended as CHATTERING" in part(explorer, "warning").value


def test_a_failed_chart_explains_itself_until_the_view_has_answers(explore):
    explorer = explore(systems.henon, {"a": np.linspace(5, 6, 9), "b": PLANE["b"]})
    explorer.wait()
    assert "all are ESCAPED. The orbit runs away" in part(explorer, "warning").value
    move(explorer, [1, 1.4], [0.1, 0.3])
    explorer.wait()
    assert "ESCAPED" not in part(explorer, "warning").value
