"""Pictures: what is drawn where, and what the labels say."""

import itertools
import pickle
import sys

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from numpy.testing import assert_allclose, assert_array_equal

from hpdev import Map, angles, kneadings, lyapunov, orbit, periods, systems
from hpdev._charts.plot.drawing import FAILURES, Status
from support.pictures import colour_at, key_at, legend_of, new_axes

DECAYS = Map("x[i]' = x[i]/(1 + a*i) for i in 1..9; a = 1")


@pytest.fixture
def ax():
    return new_axes()


@pytest.fixture(scope="module")
def plane():
    """Periodic at a = 1, chaotic at 1.4 and escaped at 3; the first axis is out of order."""
    return lyapunov(systems.henon, {"a": [3, 1, 1.4], "b": [0, 0.3]}, x0=[0, 0])


def test_a_plane(plane, ax):
    assert plane.plot(ax) is ax
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("a", "b")
    assert "largest Lyapunov exponent" in ax.figure.axes[1].get_ylabel()
    assert legend_of(ax) == ["escaped"]
    assert_allclose(colour_at(ax, 3, 0.3), to_rgb(FAILURES[Status.ESCAPED][1]), atol=0.01)
    red, _, blue = colour_at(ax, 1.4, 0.3)
    assert red > blue + 0.2
    red, _, blue = colour_at(ax, 1, 0.3)
    assert blue > red + 0.1


def test_minus_infinity_leaves_no_hole(plane, ax):
    assert plane.exponents[1, 0, 1] == -np.inf
    plane.plot(ax, show=1)
    assert colour_at(ax, 1, 0).max() < 0.5


def test_regimes_have_a_legend(plane, ax):
    plane.plot(ax, show="regime")
    assert legend_of(ax) == ["periodic", "chaotic", "escaped"]
    for key, a in zip(ax.get_legend().get_patches(), [1, 1.4, 3], strict=True):
        assert_allclose(colour_at(ax, a, 0.3), key.get_facecolor()[:3], atol=0.01)


@pytest.mark.parametrize("show", [None, "dimension"])
def test_style_reaches_matplotlib(plane, ax, show):
    plane.plot(ax, show, cmap="viridis", vmin=-1, vmax=2)
    assert ax.collections[0].get_clim() == (-1, 2)
    assert ax.collections[0].get_cmap().name == "viridis"


def test_a_line(ax):
    chart = lyapunov(systems.henon, {"b": [0.3], "a": [1, 1.4, 3]})
    chart.plot(ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("a", "Lyapunov exponent")
    assert legend_of(ax) == [r"$\Lambda_{1}$", r"$\Lambda_{2}$", "escaped"]
    _, first, second, marks = ax.lines
    assert_array_equal(np.transpose([first.get_ydata(), second.get_ydata()]), chart.exponents[0])
    assert_array_equal(marks.get_xdata(), [3])


@pytest.mark.parametrize("show", [None, 0, "regime", "dimension"])
@pytest.mark.parametrize(
    "sweep", [{"a": [5, 6], "b": [0, 1]}, {"a": [5, 6]}, {("a", "b"): [[1, 0.3], [1.4, 0.3]]}]
)
def test_awkward_charts_draw(ax, sweep, show):
    lyapunov(systems.henon, sweep).plot(ax, show).figure.canvas.draw()
    assert "a" in ax.get_xlabel()


def test_the_factor_the_legend_and_a_title_stand_apart(ax):
    lyapunov(systems.henon, {"a": [1, 3], "y": [0, 3e9]}).plot(ax)
    title = ax.set_title("A title that is as wide as the axes, or nearly")
    ax.figure.canvas.draw()
    factor, legend = ax.yaxis.offsetText, ax.get_legend()
    assert "10^{9}" in factor.get_text()
    assert not factor.get_window_extent().overlaps(legend.get_window_extent())
    top = [label for label in ax.get_yticklabels() if label.get_position()[1] <= 4.5e9][-1]
    assert not factor.get_window_extent().overlaps(top.get_window_extent())
    assert legend.get_window_extent().y1 <= title.get_window_extent().y0 + 1
    assert len(pickle.loads(pickle.dumps(ax.figure)).axes) == 2


@pytest.mark.parametrize("ends", [(-0.00225, -0.0005), (1.3999999, 1.4000001), (-9e4, -7e4)])
def test_long_numbers_do_not_run_into_each_other(ax, ends):
    lyapunov(DECAYS, {"x[1]": np.linspace(*ends, 9), "a": [1, 2]}, count=9, time=100).plot(ax)
    ax.figure.canvas.draw()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert len(boxes) >= 3
    assert all(left.x1 < right.x0 for left, right in itertools.pairwise(boxes))
    assert "+" not in ax.xaxis.offsetText.get_text()


def test_a_geometric_sweep_gets_a_logarithmic_axis(ax):
    lyapunov(systems.henon, {"a": [0.01, 0.505, 1], "b": [0.1, 0.01, 0.001]}).plot(ax)
    assert (ax.get_xscale(), ax.get_yscale()) == ("linear", "log")
    assert_allclose(ax.collections[0].get_coordinates()[:, 0, 1], np.logspace(-3.5, -0.5, 4))


def test_an_unresolved_exponent_does_not_look_like_zero(ax):
    chart = lyapunov(systems.henon, {"a": [1, 1.4], "b": [0.2, 0.3]})
    chart.exponents[0, 0, 1] = np.nan
    assert key_at(chart.plot(ax, show=1), 1, 0.2) == "not resolved"


def test_every_curve_has_a_key(ax):
    lyapunov(DECAYS, {"a": [1, 2]}, count=9, time=100).plot(ax)
    assert legend_of(ax)[-2:] == [r"$\Lambda_{7}$", r"$\Lambda_{8}$ to $\Lambda_{9}$"]
    assert len({line.get_color() for line in ax.lines[1:]}) == 8


def test_names_stay_text(ax):
    system = Map("x' = _a_b_c*x; _a_b_c = 0.5")
    lyapunov(system, {"_a_b_c": [0.1, 0.2], "x": [0, 1]}).plot(ax).figure.canvas.draw()
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("_a_b_c", "x(0)")
    assert not ax.xaxis.label.get_parse_math()


def test_what_cannot_be_drawn(plane):
    with pytest.raises(ValueError, match="one or two axes"):
        lyapunov(systems.henon).plot()
    with pytest.raises(ValueError, match="from 0 to 1"):
        plane.plot(show=2)


def test_a_notebook_gets_a_picture(plane):
    assert plane._repr_png_().startswith(b"\x89PNG")
    assert lyapunov(systems.henon)._repr_png_() is None


def test_missing_matplotlib_names_the_extra(plane, monkeypatch):
    for name in ("hpdev._charts.plot", "hpdev._charts.plot.lyapunov"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib.axes", None)
    with pytest.raises(ImportError, match=r"hpdev\[plot\]"):
        plane.plot()


def test_matplotlibs_short_names_and_none_are_taken(plane, ax):
    line = lyapunov(systems.henon, {"a": [1, 1.4]})
    assert line.plot(ax, lw=3).lines[-1].get_linewidth() == 3
    assert line.plot(ax, show="regime", ls=":").lines[-1].get_linestyle() == ":"
    assert plane.plot(ax, vmin=None, vmax=2).collections[0].get_clim()[1] == 2


def test_a_string_in_the_place_of_ax_points_to_show(plane):
    with pytest.raises(TypeError, match="show="):
        plane.plot("regime")


@pytest.mark.parametrize("kind", [lyapunov, angles, kneadings, periods, orbit])
def test_every_chart_draws_its_observables(kind):
    name, own = "$r_a_b$", {"symbol": "x"} if kind is kneadings else {}
    chart = kind(systems.henon, {"a": [1, 1.4, 3], "b": [0.2, 0.3]}, observe={name: "x"}, **own)
    for suffix, field in [("", "mean"), (".mean", "mean"), (".min", "min"), (".max", "max")]:
        ax = chart.plot(new_axes(), name + suffix)
        drawn = ax.collections[0].get_array().filled(np.nan)
        assert_array_equal(drawn.T, getattr(chart.observed[name], field))
        label = ax.figure.axes[1].yaxis.label
        assert (label.get_text(), label.get_parse_math()) == (f"{field} of {name}", False)
    assert key_at(ax, 3, 0.3) == "escaped"
    with pytest.raises(ValueError, match=r"or an observable \('\$r_a_b\$'\)"):
        chart.plot(show="r")


def test_an_observable_named_like_a_choice(ax):
    chart = lyapunov(systems.henon, {"a": [1, 1.4]}, observe={"dimension": "x"})
    assert chart.plot(ax, "dimension").get_ylabel() == "Kaplan-Yorke dimension"
    assert chart.plot(ax, "dimension.mean").get_ylabel() == "mean of dimension"
    assert_array_equal(ax.lines[-1].get_ydata(), chart.observed["dimension"].mean)
