"""The explorer without a browser: its widgets get the values and messages that one would send."""

import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from availability import missing
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from hpdev import systems

PLANE = {"a": np.linspace(1.0, 1.4, 21), "b": np.linspace(0.1, 0.3, 11)}
LORENZ_PLANE = {"r": np.linspace(20, 40, 5), "sigma": np.linspace(8, 12, 5)}
ENDLESS = 10**12


@pytest.fixture
def explore():
    try:
        import anywidget  # noqa: F401
    except ImportError as problem:
        missing("libraries", str(problem))
    made = []

    def make(*arguments, **options):
        made.append(hpdev.explore(*arguments, **options))
        return made[-1]

    yield make
    for explorer in made:
        explorer.close()
    until(lambda: not workers())


def workers():
    return [thread for thread in threading.enumerate() if thread.name == "hpdev.explore"]


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def descendants(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from descendants(child)


def part(explorer, name):
    return next(each for each in descendants(explorer) if f"hpdev-{name}" in each._dom_classes)


def press(explorer, label):
    next(
        each for each in descendants(explorer) if getattr(each, "description", "") == label
    ).click()


def send(explorer, kind, **message):
    explorer._map._handle_custom_msg({"type": kind, **message}, [])


def move(explorer, *limits):
    send(explorer, "move", limits=list(limits), asked=1)


def reading_at(explorer, *place):
    send(explorer, "hover", place=list(place))
    return explorer._map.reading


def window_of(chart):
    return {name: (values[0], values[-1], len(values)) for name, values in chart.axes.items()}


def assert_same(chart, other):
    assert (type(chart), chart.system.params) == (type(other), other.system.params)
    for name, values in other.axes.items():
        assert_array_equal(chart.axes[name], values)
    for name, array in other._arrays.items():
        assert_array_equal(chart._arrays[name], array)


def assert_code_reproduces(explorer):
    chart, names = explorer.wait(), {}
    *lines, plot = explorer.code.splitlines()
    exec("\n".join(lines), names)
    assert plot.startswith("chart.plot(")
    assert part(explorer, "program").value == explorer.code
    assert_same(names["chart"], chart)


@pytest.mark.parametrize(
    ("system", "sweep", "options"),
    [
        (systems.henon, PLANE, {}),
        (systems.henon, {"a": np.arange(1.4, 1, -0.03), "b": np.geomspace(0.01, 0.3, 9)}, {}),
        (systems.henon, {"a": PLANE["a"], "b": 0.2, "x": 0.3}, {"x0": np.array([0, 0.1])}),
        (systems.henon, PLANE, {"inherit": "a", "time": np.int64(50), "bound": np.inf}),
        (systems.henon, {"a": PLANE["a"]}, {"kind": "orbit", "samples": 10}),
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
    assert explorer._map.picture["answers"] == 1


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
    for kind in ("enter", "enter", "leave"):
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


def test_the_sharp_part_of_the_old_window_stays_after_a_move(explore):
    from hpdev._explorer.layers import Layer, mosaic, point_at, stack

    old = explore(systems.henon, PLANE)._history.now.view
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


@pytest.mark.parametrize(
    ("system", "sweep", "kind", "title"),
    [
        (systems.henon, PLANE, "lyapunov", "attractor"),
        (systems.henon, {"a": (3, 4)}, "lyapunov", "escaped"),
        (systems.lorenz, LORENZ_PLANE, "kneadings", "separatrix"),
    ],
)
def test_a_click_draws_that_points_orbit(explore, monkeypatch, system, sweep, kind, title):
    from hpdev._explorer import portrait

    figures = []
    monkeypatch.setattr(portrait, "png_of", lambda figure: figures.append(figure) or b"picture")
    explorer = explore(system, sweep, kind=kind)
    values = {name: float(axis[-1]) for name, axis in explorer.wait().axes.items()}
    send(explorer, "click", place=list(values.values()))
    until(lambda: part(explorer, "portrait").value)
    orbit, series, _, exponents = figures[0].axes
    assert orbit.get_title("right") == title
    if title == "attractor":
        x, y = orbit.lines[0].get_data()
        assert_allclose(x[1:], 1 - 1.4 * x[:-1] ** 2 + y[:-1], atol=1e-12)
        assert_array_equal(series.lines[0].get_ydata(), x[:100])
        assert sum(bar.get_height() for bar in exponents.patches) == pytest.approx(np.log(0.3))
    if title == "separatrix":
        assert_allclose(orbit.lines[0].get_xydata()[0], 0, atol=1e-3)


def test_each_control_reaches_the_chart(explore):
    explorer = explore(systems.henon, PLANE)
    changes = {
        "vertical": "y",
        "vertical-from": "−0.1",
        "vertical-to": " .1",
        "vertical-points": "5",
    }
    changes |= {"parameter-b": "0.25", "option-time": "1e2", "option-transient": "0"}
    for name, value in (changes | {"device": "cpu", "show": "regime"}).items():
        part(explorer, name).value = value
    sweep = {"a": PLANE["a"], "y": np.linspace(-0.1, 0.1, 5), "b": 0.25}
    assert_same(explorer.wait(), hpdev.lyapunov(systems.henon, sweep, time=100, transient=0))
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


def test_a_chart_that_fails_says_why_in_place(explore):
    explorer = explore(systems.henon, PLANE)
    first = explorer.wait()
    part(explorer, "kind").value = "kneadings"
    with pytest.raises(ValueError, match="needs symbol="):
        explorer.wait()
    assert "needs symbol=" in part(explorer, "chart-error").value
    assert explorer.chart is first
    assert explorer._map.is_stale
    press(explorer, "Back")
    explorer.wait()
    assert not part(explorer, "chart-error").value
    assert not explorer._map.is_stale


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("horizontal-from", "1,2", "must be a number such as 0.5"),
        ("horizontal-from", "1.4", "starts and ends at 1.4"),
        ("horizontal-to", "nan", "must be finite"),
        ("vertical-points", "1", "whole number from 2 up"),
        ("vertical-points", "1e9", "points at most"),
        ("option-time", "<b>", "&lt;b&gt;"),
    ],
)
def test_a_wrong_entry_changes_nothing(explore, name, text, cause):
    explorer = explore(systems.henon, PLANE, time=10)
    first = explorer.wait()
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
    part(explorer, "equations").value = "x' = -a*x + sign(x); a = 1"
    explorer.wait()
    assert "can make this flow jump" in part(explorer, "warning").value
