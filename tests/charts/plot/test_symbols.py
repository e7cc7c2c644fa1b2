"""Pictures of words and periods: neighbours differ, and the key tells the truth."""

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from numpy.testing import assert_allclose, assert_array_equal

from hpdev import ODE, Map, kneadings, periods, systems
from hpdev._charts.plot.colours import period_colours, word_colours
from hpdev._charts.plot.drawing import BLANK, FAILURES
from hpdev._charts.plot.periods import AT_REST, OTHER_PERIODS
from support.pictures import colour_at, key_at, legend_of, new_axes, note_of

GRID = {"r": [3.2, 3.5, 3.83, 3.99, 5], "x": [0.3, 0.4]}


def words(sweep=GRID, **options):
    return kneadings(systems.logistic, sweep, symbol="x - 0.6", **options)


def colours_of(symbols):
    return word_colours(np.packbits(symbols, axis=-1, bitorder="little"), symbols.shape[-1])


def distance(one, other):
    return np.linalg.norm(one - other, axis=-1)


@pytest.mark.parametrize("length", [1, 7, 16, 61, 300])
@pytest.mark.parametrize("flips", [np.eye, np.tri], ids=["one symbol", "all from one on"])
def test_neighbouring_words_differ_sharply(length, flips):
    some = np.random.default_rng(0).random((50, 1, length)) < 0.5
    neighbours = some ^ flips(length, dtype=bool).T
    assert distance(colours_of(some), colours_of(neighbours)).min() > 0.15


@pytest.mark.parametrize("length", range(3, 40))
def test_the_commonest_words_differ(length):
    common = np.array([[1] * length, [1] + [0] * (length - 1), np.resize([1, 0], length)])
    colours = colours_of(common)
    assert distance(colours, np.roll(colours, 1, axis=0)).min() > 0.1


@pytest.mark.parametrize(("start", "stop"), [(None, None), (3, 12), (8, 16), (5, 70), (69, None)])
def test_a_colour_depends_on_the_window_alone(start, stop):
    chart = words(length=70)
    ax = chart.plot(new_axes(), start=start, stop=stop)
    expected = colours_of(chart.symbols[:4, :, start:stop])
    assert_allclose(ax.collections[0].get_array()[:, :4].swapaxes(0, 1), expected)
    assert_allclose(colour_at(ax, 3.5, 0.4), expected[1, 1], atol=0.01)
    assert note_of(ax) == f"symbols {(start or 0) + 1} to {stop or 70}"
    assert key_at(ax, 5, 0.3) == "escaped"


def test_incomplete_words_are_marked():
    chart = words(time=10)
    assert key_at(chart.plot(new_axes()), 3.5, 0.3) == "incomplete"
    assert legend_of(chart.plot(new_axes(), stop=10)) == ["escaped"]


def test_measures_take_the_window():
    chart, later = words(length=60), words(skip=21, length=30)
    for show, expected in [("invariant", later.invariant()), ("complexity", later.complexity)]:
        drawn = chart.plot(new_axes(), show, start=21, stop=51).collections[0].get_array()
        assert_array_equal(drawn.filled(np.nan).T, expected)


def test_long_words_show_their_period():
    chart = words(length=2000)
    ax = chart.plot(new_axes())
    assert note_of(ax) == "symbols 1001 to 2000"
    assert (key_at(ax, 3.83, 0.3, ax.artists[0]), key_at(ax, 3.99, 0.3)) == ("3", "no period")
    assert note_of(chart.plot(new_axes(), "word")) == "symbols 1 to 2000"


def test_words_over_one_axis_stand_side_by_side():
    chart = words({"r": [3.99, 3.2, 3.5]}, skip=4, length=6)
    ax = chart.plot(new_axes())
    assert [key_at(ax, 3.99, place) for place in range(5, 11)] == list(map(str, chart.symbols[0]))


def test_what_cannot_be_drawn():
    with pytest.raises(ValueError, match="some of the 16 stored"):
        words().plot(stop=17)
    with pytest.raises(ValueError, match="'complexity'"):
        words().plot(show="words")
    assert words(None)._repr_png_() is None
    assert words()._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("listed", [range(1, 17), range(2, 33, 2), range(40, 56)])
def test_all_colours_of_a_key_differ(listed):
    own = period_colours(list(listed))
    marks = [AT_REST, OTHER_PERIODS, BLANK, *(colour for _, colour in FAILURES.values())]
    colours = np.array([to_rgb(colour) for colour in own + marks])
    distances = distance(colours[:16, None], colours) + np.eye(16, len(colours))
    assert distances[:, :16].min() > 0.2
    assert distances.min() > 0.1
    assert all(own[n] == period_colours([p])[0] for n, p in enumerate(listed) if p <= 16)


def test_an_isospike_chart():
    ax = periods(systems.logistic, GRID).plot(new_axes())
    assert [key_at(ax, r, 0.3, ax.artists[0]) for r in (3.2, 3.5, 3.83)] == ["2", "4", "3"]
    assert [key_at(ax, r, 0.3) for r in (3.99, 5)] == ["no period up to 64", "escaped"]


def test_rest_is_apart_from_no_period():
    circle = ODE("x' = a*x - y - x*(x^2 + y^2); y' = x + a*y - y*(x^2 + y^2); a = 1")
    chart = periods(circle, {"a": [-1, 1], "x": [0.1, 0.2]})
    ax = chart.plot(new_axes())
    assert (key_at(ax, -1, 0.1), key_at(ax, 1, 0.1, ax.artists[0])) == ("at rest", "1")


COUNTER = Map("x' = mod(x + 1, n); n = 2")


def test_a_key_has_the_commonest_periods_and_fits_the_figure():
    common = np.arange(3, 49, 3)
    lengths = np.r_[np.repeat(common, 12), np.setdiff1d(np.arange(1, 51), common)]
    ax = new_axes()
    ax.figure.set_layout_engine("constrained")
    periods(COUNTER, {("n",): lengths[:, None], "x": [0, 1]}).plot(ax)
    key = ax.artists[0]
    assert [text.get_text() for text in key.get_texts()] == [*map(str, common), "other"]
    assert [key_at(ax, place, 0, key) for place in (5, 185, 200)] == ["3", "48", "other"]
    assert all(ax.figure.bbox.contains(*corner) for corner in key.get_window_extent().corners())


def test_fifty_periods_that_are_all_common_get_a_bar():
    ax = periods(COUNTER, {"n": np.arange(1, 51), "x": [0, 1]}).plot(new_axes())
    assert (len(ax.artists), ax.figure.axes[1].get_ylabel()) == (0, "period")
    assert_array_equal(ax.collections[0].get_array()[0], np.arange(1, 51))


def test_periods_over_one_axis():
    ax = periods(systems.logistic, {"r": GRID["r"]}).plot(new_axes())
    assert_array_equal(ax.lines[0].get_ydata(), [2, 4, 3, np.nan, np.nan])
    assert legend_of(ax) == ["no period up to 64", "escaped"]
