"""Phase portraits, sections and time series, of one orbit or of many overlaid."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from numpy.typing import NDArray

from ..common.codes import Status
from ..common.grid import names_of
from ..orbit import OrbitChart
from .drawing import FAILURES, LITERAL, Scale, Sheet, scales_of
from .retrace import NOISE as NOISE
from .retrace import can_be_joined, is_plain_flow
from .ticks import tidy_numbers

INK = "#16284f"
# Matplotlib's cycle, less the green, grey and brown of points that failed.
COLOURS = ["#1f77b4", "#ff7f0e", "#d62728", "#9467bd", "#17becf", "#e377c2", "#bcbd22", INK]
SHADES = 64
NO_LINE = ("none", "None", "", " ")
MOST_VECTOR_POINTS = 20_000  # lines with more points are rasterised, to keep a PDF small
# A line's width, in points, is such that it covers this share of the region that it visits.
INK_SHARE, THINNEST, THICKEST = 0.7, 0.04, 1.2
FRAME_POINTS, CELLS = 300, 100  # the side of the usual axes, and of the raster of that region
LEAST_SPIKE, NEAR_AXIS = 1000, 0.02  # in units of the least value, and of the largest
STROKE_DOTS = 1000  # the size of so many suits a cycle, however many lie on it
LEAST_TANGLE = 0.06  # a line that visits less of the frame only goes over its own track


class Group(NamedTuple):
    """Orbits that are drawn alike. One artist for each orbit would be slow for thousands."""

    orbits: NDArray[np.intp]  # in the flattened grid
    colour: Any
    label: str | None = None


class Coordinate(NamedTuple):
    """What one axis of a portrait shows."""

    name: str  # of a variable, or "t"
    label: str
    samples: NDArray[Any]


def samples_of(chart: OrbitChart, name: str) -> NDArray[Any]:
    return chart.t if name == "t" else chart.states[..., chart.system.variables.index(name)]


def dots(count: int) -> dict[str, Any]:
    """Returns a style for this many dots: the more, the smaller and fainter, so density shows."""
    size = float(np.clip(14 / max(count, 1) ** 0.28, 0.5, 5))
    alpha = float(np.clip((1e5 / max(count, 1)) ** 0.7, 0.05, 1))
    look = {"linestyle": "none", "marker": "o", "markeredgewidth": 0, "rasterized": True}
    return {**look, "markersize": size, "alpha": alpha}


def sweeps_a_parameter(chart: OrbitChart) -> bool:
    swept = (name for key, axis in chart.axes.items() if len(axis) > 1 for name in names_of(key))
    return any(name in chart.system._params for name in swept)


def hide_noise(ax: Axes, letter: str, values: NDArray[Any]) -> None:
    """Widens an axis whose values are constant, so that it does not magnify their rounding."""
    finite = values[np.isfinite(values)]
    if finite.size and np.ptp(finite) < NOISE * abs(middle := float(finite[0])):
        ends = np.array([middle, middle]) + abs(middle) * np.array([-0.05, 0.05])
        if ax.name == "3d":
            ax.set(**{f"{letter}lim": ends})
        else:  # other orbits on the same axes keep their room
            ax.update_datalim(np.c_[ends, ends], updatex=letter == "x", updatey=letter == "y")
            ax.autoscale_view()


def draw_portrait(
    chart: OrbitChart, ax: Axes | None, coordinates: list[Coordinate], style: dict[str, Any]
) -> Axes:
    names, labels, columns = zip(*coordinates, strict=True)
    sheet, status = _sheet_for(ax, labels), chart.status.ravel()
    points = np.stack(columns, axis=-1)
    points = _trim_failures(points.reshape(-1, *points.shape[-2:]), status)
    if len(names) == 2 and _hugs_the_axes(points):
        sheet.ax.set(xscale="log", yscale="log")
        # Samples that are even in time cut across the fast strokes, which this scale magnifies.
        style = style if "linestyle" in style else dots(STROKE_DOTS) | style
    groups = _groups(sheet, chart, style)
    style = _usual_style(sheet, chart, points, style) | style
    style.pop("cmap", None)
    angles = [name in chart.system._angles and style["linestyle"] not in NO_LINE for name in names]
    for group in groups:
        if len(orbits := group.orbits[status[group.orbits] == Status.OK]):
            sheet.ax.plot(*_join(points[orbits], angles), **{"color": group.colour, **style})
            if style["linestyle"] not in NO_LINE and (still := _is_still(points[orbits])).any():
                spot = {"color": style.get("color", group.colour), **dots(int(still.sum()))}
                sheet.ax.plot(*points[orbits[still], 0].T, **spot)
            if group.label:
                sheet.add_key(group.label, group.colour)
    for code, (label, colour) in FAILURES.items():
        if (failed := status == code).any():
            look: dict[str, Any] = style | {"color": colour}
            sheet.ax.plot(*_join(points[failed], angles), **look)
            sheet.add_key(label, colour)
    for index, name in enumerate(names):
        if name != "t":
            hide_noise(sheet.ax, "xyz"[index], points[..., index])
    return sheet.finish()


def _sheet_for(ax: Axes | None, names: tuple[str, ...]) -> Sheet:
    is_3d = len(names) == 3
    if ax is not None and is_3d != (ax.name == "3d"):
        raise ValueError(
            "three names in show= go with 3-D axes, from add_subplot(projection='3d'), and fewer "
            "with plain axes"
        )
    sheet = Sheet(ax, "3d" if is_3d else None)
    for letter, name in zip("xyz", names, strict=False):
        getattr(sheet.ax, f"set_{letter}label")(name, **LITERAL)
    return sheet


def _trim_failures(points: NDArray[Any], status: NDArray[np.int8]) -> NDArray[Any]:
    """Hides the samples of failed orbits that lie outside the range of the other orbits.

    Otherwise one escape would set the scale of the picture.
    """
    sound = points[status == Status.OK].reshape(-1, points.shape[-1])
    if len(sound) == 0 or (status == Status.OK).all():
        return points
    low, high = np.fmin.reduce(sound), np.fmax.reduce(sound)
    is_outside = ((points < low) | (points > high)).any(axis=-1, keepdims=True)
    return np.where(is_outside, np.nan, points)


def _hugs_the_axes(points: NDArray[Any]) -> bool:
    """Whether two positive variables spike by decades in turn, so that linear axes show an L."""
    low, high = np.fmin.reduce(points, axis=(0, 1)), np.fmax.reduce(points, axis=(0, 1))
    spans_decades = ((low > 0) & (low < high / LEAST_SPIKE)).all()
    return bool(spans_decades and not (points > NEAR_AXIS * high).all(axis=-1).any())


def _usual_style(
    sheet: Sheet, chart: OrbitChart, points: NDArray[Any], style: dict[str, Any]
) -> dict[str, Any]:
    count = int(np.isfinite(points[..., 0]).sum())
    if count == 0:
        sheet.add_note("no samples")
        return {"linestyle": "-"}
    if "linestyle" in style:
        return dots(count) if style["linestyle"] in NO_LINE else _lines(points, count)
    if _is_still(points).all():
        return dots(len(points))
    if not is_plain_flow(chart):
        return dots(count)
    if can_be_joined(chart):
        return _lines(points, count)
    sheet.add_note("too few samples to join")
    return dots(count)


def _is_still(orbits: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each is one point, which a line would not show."""
    sizes = np.fmax.reduce(np.abs(orbits), axis=(0, 1))
    return np.asarray((np.ptp(orbits, axis=1) <= NOISE * sizes).all(axis=-1))


def _lines(points: NDArray[Any], count: int) -> dict[str, Any]:
    """Returns a style in which a cycle is bold, and a tangle so fine that its density shows."""
    plane = points[..., [0, -1]].astype(float)
    low, high = np.fmin.reduce(plane, axis=(0, 1)), np.fmax.reduce(plane, axis=(0, 1))
    places = (plane - low) / np.where(high > low, high - low, 1)
    length = np.nansum(np.linalg.norm(np.diff(places, axis=1), axis=-1))
    known = places[np.isfinite(places).all(axis=-1)]
    region = np.count_nonzero(np.histogramdd(known, CELLS, [(0, 1)] * 2)[0]) / CELLS**2
    width = (
        INK_SHARE * FRAME_POINTS * region / length if region > LEAST_TANGLE and length else np.inf
    )
    return {
        "linestyle": "-",
        "linewidth": float(np.clip(width, THINNEST, THICKEST)),
        "rasterized": count > MOST_VECTOR_POINTS,
    }


def _join(orbits: NDArray[Any], angles: list[bool]) -> NDArray[Any]:
    """A row for each coordinate, with NaN between orbits and where an angle wraps."""
    points = orbits.reshape(-1, orbits.shape[-1])
    breaks = np.arange(1, len(points)) % orbits.shape[1] == 0
    for column in np.flatnonzero(angles):
        # An angle that wraps comes near its period, which may differ from one orbit to the next.
        periods = np.fmax.reduce(orbits[..., column], axis=1).repeat(orbits.shape[1])
        breaks |= np.abs(np.diff(points[:, column])) > periods[1:] / 2
    return np.insert(points, np.flatnonzero(breaks) + 1, np.nan, axis=0).T


def _groups(sheet: Sheet, chart: OrbitChart, style: dict[str, Any]) -> list[Group]:
    """Divides the orbits into groups of one colour.

    A few orbits along one axis get a legend, and many along a parameter get a colour bar. Any
    others take the colours in turn.
    """
    scales, everything = scales_of(chart), np.arange(chart.status.size)
    if "color" in style or not scales:
        return [Group(everything, INK)]
    is_few = len(everything) <= len(COLOURS)
    if len(scales) == 1 and is_few and "cmap" not in style:
        sheet.add_note(scales[0].label)
        keys = zip(scales[0].order, COLOURS, _distinct_labels(scales[0].values), strict=False)
        return [Group(everything[[orbit]], colour, label) for orbit, colour, label in keys]
    if len(scales) == 1 and ("cmap" in style or sweeps_a_parameter(chart)):
        return _shaded_groups(sheet, scales[0], style.get("cmap"))
    return [Group(everything[n :: len(COLOURS)], colour) for n, colour in enumerate(COLOURS)]


def _distinct_labels(values: NDArray[np.float64]) -> list[str]:
    """With digits enough to tell them apart, as those of nearby starts need."""
    spellings = ([f"{value:.{digits}g}" for value in values] for digits in range(6, 18))
    return next(labels for labels in spellings if len(set(labels)) >= len(set(values)))


def _shaded_groups(sheet: Sheet, scale: Scale, cmap: Any) -> list[Group]:
    if cmap is None:  # short of the yellow end, in which a thin line is lost
        cmap = ListedColormap(colormaps["plasma"](np.linspace(0, 0.85, SHADES)))
    norm = LogNorm if scale.is_logarithmic else Normalize
    shades = ScalarMappable(norm(scale.values[0], scale.values[-1]), cmap)
    pad = 0.12 if sheet.ax.name == "3d" else 0.05  # the layout overlooks the label of z
    bar = sheet.ax.figure.colorbar(shades, ax=sheet.ax, pad=pad)
    bar.set_label(scale.label, **LITERAL)
    tidy_numbers(bar.ax.yaxis)
    levels = np.rint(SHADES * np.asarray(shades.norm(scale.values)))
    return [
        Group(scale.order[levels == level], shades.cmap(level / SHADES))
        for level in np.unique(levels)
    ]
