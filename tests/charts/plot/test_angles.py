"""Pictures of angles: only what can be trusted is coloured."""

import numpy as np
import pytest
from matplotlib.colors import LogNorm
from numpy.testing import assert_allclose, assert_array_equal

from hpdev import angles, systems
from support.pictures import key_at, legend_of, new_axes, note_of

NO_SPLIT = "no 1 + 1 splitting"


@pytest.fixture(scope="module")
def plane():
    """At b = 0.3: periodic at a = 1, chaotic at 1.4 and escaped at 3."""
    return angles(systems.henon, {"a": [1, 1.4, 3], "b": [0.25, 0.3]}, bins=8)


@pytest.fixture(scope="module")
def line():
    return angles(systems.henon, {"a": [3, 1.4, 1]}, bins=8)


@pytest.mark.parametrize("show", [None, "angle_early"])
def test_a_plane(plane, show):
    ax = plane.plot(new_axes(), show)
    mesh = ax.collections[0]
    assert isinstance(mesh.norm, LogNorm)
    assert_array_equal(mesh.get_array()[:, 1], getattr(plane, show or "angle")[1])
    assert [key_at(ax, a, 0.3) for a in (1, 1.4, 3)] == [NO_SPLIT, None, "escaped"]


def test_a_short_tail_is_not_trusted():
    chart = angles(systems.henon, {"a": [1.39, 1.4], "b": [0.29, 0.3]}, tail=2)
    for options in ({}, {"threshold": 0}):
        assert key_at(chart.plot(new_axes(), **options), 1.4, 0.3) == "not converged"


@pytest.mark.parametrize(("factor", "verdict"), [(0.5, "pseudohyperbolic"), (2, "angle too small")])
def test_the_verdict(plane, factor, verdict):
    threshold = factor * plane.angle[1, 1]
    ax = plane.plot(new_axes(), threshold=threshold)
    assert [key_at(ax, a, 0.3) for a in (1, 1.4, 3)] == [NO_SPLIT, verdict, "escaped"]
    assert note_of(ax).splitlines()[1] == f"threshold {threshold:g} rad, time 10000"


def test_the_split_is_named():
    ax = angles(systems.henon_3d, {"M2": [0.1, 0.2]}, split=1, time=100).plot(new_axes())
    assert note_of(ax) == "split: 1 volume-expanding + 2 contracting"
    assert legend_of(ax) == ["no 1 + 2 splitting"]


def test_a_line(line):
    ax = line.plot(new_axes())
    assert ax.get_yscale() == "log"
    assert_array_equal(ax.lines[0].get_ydata(), [np.nan, line.angle[1], np.nan])
    assert legend_of(ax) == [NO_SPLIT, "escaped"]


def test_a_line_with_nothing_to_trust():
    ax = angles(systems.henon, {"a": [0.5, 1]}).plot(new_axes())
    ax.figure.canvas.draw()
    assert legend_of(ax) == [NO_SPLIT]


def test_limits_of_the_users_own(plane):
    assert plane.plot(new_axes(), vmin=1e-6, vmax=1).collections[0].get_clim() == (1e-6, 1)
    assert not isinstance(plane.plot(new_axes(), vmin=0).collections[0].norm, LogNorm)


def test_histograms_over_an_axis(line):
    density = line.plot(new_axes(), "histogram").collections[0].get_array()
    assert density.mask[:, [0, 2]].all()
    assert_allclose(density[:, 1].filled(0) * np.pi / 16, line.histogram[1])


def test_one_point_shows_its_histogram():
    chart = angles(systems.henon, bins=8)
    ax = chart.plot(new_axes())
    assert_allclose(ax.patches[0].get_data().values * np.pi / 16, chart.histogram)
    assert legend_of(ax) == [f"minimum {chart.angle:.3g}"]
    assert chart._repr_png_().startswith(b"\x89PNG")
    for a, doubt in [(1, NO_SPLIT), (3, "escaped")]:
        assert legend_of(angles(systems.henon, {"a": a}, bins=8).plot(new_axes())) == [doubt]


def test_what_cannot_be_drawn(plane):
    point = angles(systems.henon)
    assert point._repr_png_() is None
    for chart, options, message in [
        (point, {}, "bins="),
        (plane, {"show": "histogram"}, "one point or one axis"),
        (plane, {"show": "pseudohyperbolic"}, "threshold="),
        (plane, {"show": "angle", "threshold": 0.1}, "go together"),
        (plane, {"threshold": -1}, "negative"),
        (plane, {"show": "angel"}, "'angle_early'"),
    ]:
        with pytest.raises(ValueError, match=message):
            chart.plot(**options)
