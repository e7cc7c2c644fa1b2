"""Pictures of orbits: portraits, sections and bifurcation diagrams."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hpdev import ODE, DeviceError, orbit, systems
from hpdev._charts.plot import retrace
from support.pictures import legend_of, new_axes, note_of

PENDULUM = ODE("_θ' = v; v' = -sin(_θ); period( _θ ) = 2*pi  # not period(v)")


@pytest.fixture(scope="module")
def lorenz():
    return orbit(systems.lorenz, time=10)


def labels(ax):
    return ax.get_xlabel(), ax.get_ylabel()


def test_a_flow_is_a_line(lorenz):
    ax = lorenz.plot(new_axes())
    assert (labels(ax), ax.lines[0].get_linestyle()) == (("x", "y"), "-")
    assert_array_equal(ax.lines[0].get_xydata(), lorenz.states[:, :2])
    assert lorenz._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("show", ["z", ("t", "z"), ["t", "z"]])
def test_a_time_series(lorenz, show):
    ax = lorenz.plot(new_axes(), show)
    assert labels(ax) == ("t", "z")
    assert_array_equal(ax.lines[0].get_data(), [lorenz.t, lorenz.states[:, 2]])


def test_three_dimensions(lorenz):
    ax = lorenz.plot(new_axes(projection="3d"), ("z", "y", "x"))
    assert_array_equal(ax.lines[0].get_data_3d(), lorenz.states.T[::-1])
    assert (ax.get_zlabel(), ax.zaxis.label.get_parse_math()) == ("x", False)


def test_distant_samples_are_filled_in():
    """The line is the circle itself, and not chords between samples that lie a radian apart."""
    chart = orbit(ODE("x'' = -x", x0=(1, 0)))
    ax = chart.plot(new_axes())
    corners = ax.lines[0].get_xydata()
    assert (ax.lines[0].get_linestyle(), ax.get_legend()) == ("-", None)
    assert_allclose(np.hypot(*((corners[1:] + corners[:-1]) / 2).T), 1, atol=1e-3)
    assert_allclose(corners[[0, -1], 0], np.cos(chart.t[[0, -1]]), atol=1e-5)


def test_the_default_lorenz_orbit_is_a_fine_line():
    chart = orbit(systems.lorenz)
    line = chart.plot(new_axes()).lines[0]
    assert (line.get_linestyle(), line.get_linewidth() < 0.2) == ("-", True)
    assert np.abs(np.diff(line.get_xdata())).max() < 1.5
    for linestyle in ("-", "None"):
        line = chart.plot(new_axes(), ls=linestyle).lines[0]
        assert line.get_linestyle() == linestyle
        assert_array_equal(line.get_xydata(), chart.states[:, :2])


def test_spikes_are_not_cut_across():
    """Most samples lie on the slow part of this cycle, where they are close enough."""
    voltage = orbit(systems.hodgkin_huxley).plot(new_axes()).lines[0].get_xdata()
    assert np.abs(np.diff(voltage)).max() < 0.1 * np.ptp(voltage)


def test_distant_samples_stay_dots_if_the_run_cannot_be_repeated(monkeypatch):
    def refuse(*_, **__):
        raise DeviceError("charts need a C compiler")

    too_long, usual = orbit(systems.lorenz, time=30_000), orbit(systems.lorenz)
    pictures = [too_long.plot(new_axes())]
    monkeypatch.setattr(retrace, "orbit", refuse)
    for ax in [*pictures, usual.plot(new_axes())]:
        assert (ax.lines[0].get_linestyle(), note_of(ax)) == ("None", "too few samples to join")


def test_a_rest_shows_among_lines():
    ax = orbit(PENDULUM, {"_θ": [0, 2], "v": 0}, time=1).plot(new_axes())
    assert [line.get_xydata().tolist() for line in ax.lines if line.get_marker() == "o"] == [
        [[0, 0]]
    ]


def test_nearby_starts_have_different_keys():
    ax = orbit(systems.henon, {"x": [0.1, 0.1 + 1e-9]}).plot(new_axes())
    assert legend_of(ax) == ["0.1", "0.100000001"]


def test_a_long_series_of_a_map_is_a_return_map():
    chart = orbit(systems.logistic)
    ax = chart.plot(new_axes())
    before, after = ax.lines[0].get_data()
    assert labels(ax) == ("x(n)", "x(n + 1)")
    assert_allclose(after, 4 * before * (1 - before), atol=1e-15)
    assert labels(chart.plot(new_axes(), "x")) == ("t", "x")


def test_a_long_series_of_a_flow_is_drawn_against_its_past():
    ax = orbit(ODE("x' = cos(t)", x0=[0]), transient=0, time=1000).plot(new_axes())
    now, past = ax.lines[0].get_data()
    assert float(ax.get_ylabel()[6:-1]) == pytest.approx(np.pi / 2, abs=0.05)
    assert_allclose(np.hypot(now, past), 1, atol=0.03)


def test_spikes_of_many_decades_get_logarithmic_axes(lorenz):
    ax = orbit(systems.oregonator, time=700, transient=300).plot(new_axes())
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    assert lorenz.plot(new_axes(), ("t", "z")).get_yscale() == "linear"


def test_rest_is_a_dot_and_not_its_rounding_errors():
    ax = orbit(systems.lorenz, {"r": 10}).plot(new_axes())
    assert ax.lines[0].get_marker() == "o"
    assert np.ptp(ax.get_xlim()) > 0.1


def test_a_line_breaks_where_an_angle_wraps():
    chart = orbit(PENDULUM, {"v": 3}, transient=0, time=10)
    angle = chart.plot(new_axes()).lines[0].get_xdata()
    wraps = np.count_nonzero(np.diff(chart.states[:, 0]) < 0)
    assert np.isnan(angle).sum() == wraps > 0
    assert np.nanmin(np.diff(angle)) > 0
    assert_array_equal(angle[~np.isnan(angle)], chart.states[:, 0])


@pytest.mark.parametrize(("c", "samples"), [(5.7, 50), (2.5, 50), (5.7, 1)])
def test_a_section_passes_over_its_constant(c, samples):
    ax = orbit(systems.rossler, {"c": c}, section="x", samples=samples).plot(new_axes())
    assert (labels(ax), ax.lines[0].get_linestyle()) == (("y", "z"), "None")


def test_a_section_that_is_never_met():
    chart = orbit(systems.rossler, {"c": 5.7}, section="x", time=0.001)
    assert note_of(chart.plot(new_axes())) == "no samples"


def test_one_variable_is_drawn_against_time():
    ax = orbit(systems.logistic, samples=5).plot(new_axes())
    assert (labels(ax), ax.lines[0].get_linestyle()) == (("t", "x"), "None")


def test_a_bifurcation_diagram():
    chart = orbit(systems.logistic, {"r": [3.5, 5, 3.2]}, transient=0, samples=30)
    ax = chart.plot(new_axes())
    cloud, marks = ax.lines
    assert (labels(ax), legend_of(ax), cloud.get_rasterized()) == (("r", "x"), ["escaped"], True)
    assert_array_equal(cloud.get_xdata(), np.repeat([3.2, 3.5, 5], 30))
    assert_array_equal(cloud.get_ydata(), np.r_[chart.states[[2, 0]].ravel(), [np.nan] * 30])
    assert_array_equal(marks.get_xdata(), [5])


def test_a_few_starts_are_overlaid_and_named():
    chart = orbit(PENDULUM, {"_θ": [3, 2]}, time=1)
    ax = chart.plot(new_axes())
    ax.figure.canvas.draw()
    assert (labels(ax), note_of(ax), legend_of(ax)) == (("_θ", "v"), "_θ(0)", ["2", "3"])
    assert not ax.get_legend().get_title().get_parse_math()
    assert ax.lines[0].get_color() != ax.lines[1].get_color()
    assert_array_equal(ax.lines[0].get_xydata(), chart.states[1])


def test_a_grid_of_starts_is_overlaid_with_no_line_between_orbits():
    starts = {"_θ": np.linspace(2, 4, 5), "v": np.linspace(0, 1, 4)}
    ax = orbit(PENDULUM, starts, transient=0, time=0.1, samples=10).plot(new_axes())
    assert sum(np.isfinite(line.get_xdata()).sum() for line in ax.lines) == 200
    assert max(np.nanmax(np.abs(np.diff(line.get_xydata(), axis=0))) for line in ax.lines) < 0.02


def test_an_escape_does_not_set_the_scale():
    ax = orbit(systems.henon, {"x": [0, 5]}, transient=0).plot(new_axes())
    assert legend_of(ax) == ["0", "escaped"]
    assert np.abs(ax.get_xlim()).max() < 2


def test_many_orbits_are_shaded_by_their_parameter():
    chart = orbit(systems.henon, {"a": np.linspace(0.2, 1.4, 20)}, samples=10)
    ax = chart.plot(new_axes(), ("x", "y"))
    assert (ax.figure.axes[1].get_ylabel(), ax.figure.axes[1].get_ylim()) == ("a", (0.2, 1.4))
    assert_array_equal([line.get_xydata() for line in ax.lines], chart.states)


def test_what_cannot_be_drawn(lorenz):
    plane = orbit(systems.henon, {"a": [1, 1.4], "b": [0.2, 0.3]})
    assert plane._repr_png_() is None
    for chart, show, message in [
        (plane, None, "a bifurcation diagram has one axis"),
        (orbit(systems.henon, {"a": []}), None, "no orbit"),
        (lorenz, "w", "'x', 'y', 'z' and 't'"),
        (lorenz, ("x", "y", "z", "t"), "one, two or three"),
        (lorenz, ("x", "y", "z"), "3-D axes"),
    ]:
        with pytest.raises(ValueError, match=message):
            chart.plot(new_axes(), show)
