"""Drawing that all charts share: axes, colour maps, curves, and marks for points that failed."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.collections import QuadMesh
from matplotlib.colorbar import Colorbar
from matplotlib.colors import ListedColormap, TwoSlopeNorm
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from ..._base.errors import ShapeError
from ..chart import Chart
from ..common.codes import Status
from ..common.grid import AxisName, names_of
from ..common.labels import label_of
from .keys import LITERAL as LITERAL
from .keys import add_top_key
from .ticks import tidy_numbers

Categories = Mapping[int, tuple[str, str]]  # a code's label and colour

FAILURES: Categories = {
    Status.ESCAPED: ("escaped", "#737373"),
    Status.STALLED: ("stalled", "#1b9e50"),
    Status.INVALID: ("invalid", "#000000"),
    Status.NO_SADDLE: ("no saddle", "#8c6d31"),
    Status.CHATTERING: ("chattering", "#9acd32"),
    Status.NO_EQUILIBRIUM: ("no equilibrium", "#8c8c8c"),
    Status.NOT_SMOOTH: ("not smooth", "#4d9221"),
    Status.PENDING: ("pending", "#cccccc"),
    Status.UNSETTLED: ("unsettled", "#ffffff"),
}
BLANK = "#f1ebdc"  # for points that ran to their end, and have no value to show
WHITE = "#ffffff"
# Stronger colours that replace the pale ones in thin ticks, where those would not be seen.
STRONGER = {BLANK: "#c9b98f", WHITE: "#e377c2"}
TICK_HEIGHT = 0.02  # of the marks along the foot of a curve, as a fraction of the axes

# An axis is logarithmic if its ends have this ratio, and its steps are about even on that scale.
LEAST_LOGARITHMIC_RATIO, MOST_UNEVEN_STEPS = 10, 1.5


class Scale(NamedTuple):
    """One axis of the picture."""

    label: str
    values: NDArray[np.float64]  # ascending
    order: NDArray[np.intp]  # the index of each value on the chart's own axis

    @property
    def is_logarithmic(self) -> bool:
        """As for values from `numpy.geomspace`, or 1, 2, 5, 10."""
        values = self.values
        if len(values) < 3 or not 0 < LEAST_LOGARITHMIC_RATIO * values[0] <= values[-1]:
            return False
        steps = np.diff(np.log(values))
        return bool(steps.max() <= MOST_UNEVEN_STEPS * steps.min())

    @property
    def edges(self) -> NDArray[np.float64]:
        """Of the cells, half way between the values as the axis shows them."""
        places = np.log(self.values) if self.is_logarithmic else self.values
        padded = np.r_[2 * places[0] - places[1], places, 2 * places[-1] - places[-2]]
        middles = (padded[:-1] + padded[1:]) / 2
        return np.asarray(np.exp(middles) if self.is_logarithmic else middles)


class Sheet:
    """Matplotlib axes, and the keys of a legend above them."""

    def __init__(self, ax: Axes | None, projection: str | None = None) -> None:
        check_axes(ax)
        self.ax = _new_axes(projection) if ax is None else ax
        self.keys: list[Artist] = []
        self.heading: str | None = None

    def add_key(self, label: str, colour: str) -> None:
        self.keys.append(Patch(facecolor=colour, edgecolor="0.3", linewidth=0.5, label=label))

    def add_note(self, text: str) -> None:
        self.heading = f"{text}\n{self.heading}" if self.heading else text

    def finish(self) -> Axes:
        for axis in (self.ax.xaxis, self.ax.yaxis):
            tidy_numbers(axis)
        if self.keys or self.heading:
            add_top_key(self.ax, self.keys, self.heading)
        return self.ax


class Canvas(Sheet):
    """A sheet with a chart's grid laid on it. Axes of one value are left out."""

    def __init__(self, chart: Chart, ax: Axes | None) -> None:
        check_axes(ax)
        self.chart = chart
        self.scales = scales_of(chart)
        if chart.status.size == 0 or len(self.scales) not in (1, 2):
            raise ShapeError(
                f"plot() draws a grid over one or two axes, not one of shape {chart.status.shape}"
            )
        super().__init__(ax)
        self.is_plane = len(self.scales) == 2
        for letter, scale in zip("xy", self.scales, strict=False):
            getattr(self.ax, f"set_{letter}label")(scale.label, **LITERAL)
            if scale.is_logarithmic:
                self.ax.set(**{f"{letter}scale": "log"})

    def arrange(self, values: NDArray[Any]) -> NDArray[Any]:
        """Sorts an array of shape (*grid, ...) along the axes, and puts the vertical one first."""
        orders = [scale.order for scale in self.scales]
        shape = (*map(len, orders), *values.shape[self.chart.status.ndim :])
        return values.reshape(shape)[np.ix_(*orders)].swapaxes(0, len(orders) - 1)

    def paint(self, values: NDArray[Any], style: Mapping[str, Any]) -> QuadMesh:
        style = {"shading": "flat", "rasterized": True, **style}
        is_flat = style["shading"] == "flat"  # the others take the points themselves
        across, up = (scale.edges if is_flat else scale.values for scale in self.scales)
        return self.ax.pcolormesh(across, up, self.arrange(values), **style)

    def paint_columns(
        self, columns: NDArray[Any], edges: NDArray[Any], style: Mapping[str, Any]
    ) -> QuadMesh:
        """Over one axis, paints each point's values as a column of cells between these edges."""
        across, style = self.scales[0].edges, {"rasterized": True, **style}
        return self.ax.pcolormesh(across, edges, self.arrange(columns).T, **style)

    def paint_with_bar(
        self, values: NDArray[Any], label: str, style: Mapping[str, Any]
    ) -> Colorbar:
        return self.add_bar(self.paint(values, style), values, label)

    def add_bar(self, mesh: QuadMesh, values: NDArray[Any], label: str) -> Colorbar:
        low, high = mesh.get_clim()
        ends = [["neither", "max"], ["min", "both"]]
        extend = ends[bool((values < low).any())][bool((values > high).any())]
        bar = self.ax.figure.colorbar(mesh, ax=self.ax, label=label, extend=extend)
        if isinstance(mesh.norm, TwoSlopeNorm):
            # The two halves have scales of their own, and one spacing would leave a half bare.
            middle, locator = mesh.norm.vcenter, MaxNLocator(4, steps=[1, 2, 5, 10])
            ticks = np.union1d(locator.tick_values(low, middle), locator.tick_values(middle, high))
            bar.set_ticks(ticks[(low <= ticks) & (ticks <= high)].tolist())
        tidy_numbers(bar.ax.yaxis)
        return bar

    def curve(self, values: NDArray[Any], label: str | None, style: Mapping[str, Any]) -> None:
        style = {"linewidth": 1, "label": label, **line_style(style)}
        lines = self.ax.plot(self.scales[0].values, self.arrange(values), **style)
        self.keys += lines if label else []

    def quantity(self, values: NDArray[Any], label: str, style: Mapping[str, Any]) -> None:
        """A colour map with a bar, or a curve. The label is taken literally."""
        if self.is_plane:
            labelled = self.paint_with_bar(values, label, {"cmap": "plasma", **style}).ax
        else:
            self.curve(values, None, style)
            labelled = self.ax
        labelled.set_ylabel(label, **LITERAL)

    def mark(self, codes: NDArray[Any], categories: Categories, style: Mapping[str, Any]) -> None:
        """Colours the points that have one of these codes: on a line, as ticks along its foot."""
        present = {code: look for code, look in categories.items() if (codes == code).any()}
        if self.is_plane and present:
            colours = [present.get(code, ("", "none"))[1] for code in range(max(present) + 1)]
            limits = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": max(present) + 0.5}
            self.paint(np.where(np.isin(codes, list(present)), codes, np.nan), {**style, **limits})
        for code, (label, colour) in present.items():
            if not self.is_plane:
                colour = STRONGER.get(colour, colour)
                places = self.scales[0].values[self.arrange(codes) == code]
                foot = self.ax.get_xaxis_transform()
                self.ax.plot(
                    places, np.full(len(places), TICK_HEIGHT), "|", color=colour, transform=foot
                )
            self.add_key(label, colour)

    def classes(
        self, codes: NDArray[Any], categories: Categories, style: Mapping[str, Any]
    ) -> None:
        """A map with a legend, or dots at a level for each category."""
        if self.is_plane:
            self.mark(codes, categories, style)
        else:
            self.curve(codes, None, {"linestyle": "none", "marker": ".", **line_style(style)})
            self.ax.set_yticks(list(categories), [label for label, _ in categories.values()])
            self.ax.set_ylim(min(categories) - 0.5, max(categories) + 0.5)

    def mark_where(self, points: NDArray[np.bool_], label: str, colour: str = BLANK) -> None:
        """Marks these points with a label, except those that failed, which `finish` marks."""
        self.mark(points & (self.chart.status == Status.OK), {1: (label, colour)}, {})

    def finish(self) -> Axes:
        self.mark(self.chart.status, FAILURES, {})
        if not self.is_plane:
            self.ax.margins(x=0)
        return super().finish()


def check_axes(ax: object) -> None:
    if not isinstance(ax, Axes | None):
        raise TypeError(
            f"ax must be matplotlib axes, not {ax!r}. show= chooses what to draw, and "
            "plot().figure.savefig(path) writes a picture"
        )


def given(style: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a style without its entries of None, which ask for our defaults."""
    return {name: value for name, value in style.items() if value is not None}


def line_style(style: Mapping[str, Any]) -> dict[str, Any]:
    """Spells out aliases such as `lw`, so that they replace our defaults."""
    return normalize_kwargs(dict(style), Line2D)


def scales_of(chart: Chart) -> list[Scale]:
    return [_scale(chart, key, values) for key, values in chart.axes.items() if len(values) > 1]


def _new_axes(projection: str | None) -> Axes:
    from matplotlib import pyplot  # not at the top: the command line and the explorer avoid it

    return pyplot.figure(layout="constrained").add_subplot(projection=projection)


def _scale(chart: Chart, key: AxisName, values: NDArray[np.float64]) -> Scale:
    names = [label_of(chart.system, name) for name in names_of(key)]
    if isinstance(key, tuple):
        places = np.arange(len(values))
        return Scale(f"point along ({', '.join(names)})", places.astype(float), places)
    order = np.argsort(values, kind="stable")
    return Scale(names[0], values[order], order)
