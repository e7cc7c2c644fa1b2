"""Drawing that all charts share: axes, colour maps, curves, and marks for points that failed."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._chart import Chart
from ._enums import Status
from ._grid import AxisName, names_of

try:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.cbook import normalize_kwargs
    from matplotlib.collections import QuadMesh
    from matplotlib.colors import ListedColormap, TwoSlopeNorm
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch
    from matplotlib.ticker import MaxNLocator
except ImportError as missing:
    raise ImportError("plotting needs matplotlib: pip install 'hpdev[plot]'") from missing

Categories = Mapping[int, tuple[str, str]]  # a code's label and colour

FAILURES: Categories = {
    Status.ESCAPED: ("escaped", "#737373"),
    Status.STALLED: ("stalled", "#1b9e50"),
    Status.INVALID: ("invalid", "#000000"),
    Status.NO_SADDLE: ("no saddle", "#8c6d31"),
    Status.PENDING: ("pending", "#cccccc"),
}


LEGEND_COLUMN_INCHES = 1.1


class Scale(NamedTuple):
    """One axis of the picture."""

    label: str
    values: NDArray[np.float64]  # ascending
    order: NDArray[np.intp]  # where they are in the chart


class Canvas:
    """Matplotlib axes with a chart's grid laid on them. Axes of one value are left out."""

    def __init__(self, chart: Chart, ax: Axes | None) -> None:
        if not isinstance(ax, Axes | None):
            raise TypeError(
                f"ax must be matplotlib axes, not {ax!r}. show= chooses what to draw, and "
                "plot().figure.savefig(path) writes a picture"
            )
        self.chart = chart
        self.scales = [
            _scale(chart, key, values) for key, values in chart.axes.items() if len(values) > 1
        ]
        if chart.status.size == 0 or len(self.scales) not in (1, 2):
            raise ValueError(
                f"plot() draws a grid over one or two axes, not one of shape {chart.status.shape}"
            )
        self.ax = _new_axes() if ax is None else ax
        self.is_plane = len(self.scales) == 2
        self.keys: list[Artist] = []
        for axis, scale in zip([self.ax.xaxis, self.ax.yaxis], self.scales, strict=False):
            axis.set_label_text(scale.label, parse_math=False, usetex=False)

    def arrange(self, values: NDArray[Any]) -> NDArray[Any]:
        """An array of the grid's shape, as matplotlib takes it."""
        orders = [scale.order for scale in self.scales]
        return values.reshape([len(order) for order in orders])[np.ix_(*orders)].T

    def paint(self, values: NDArray[Any], style: Mapping[str, Any]) -> QuadMesh:
        across, up = (scale.values for scale in self.scales)
        style = {"shading": "nearest", "rasterized": True, **style}
        return self.ax.pcolormesh(across, up, self.arrange(values), **style)

    def paint_with_bar(self, values: NDArray[Any], label: str, style: Mapping[str, Any]) -> None:
        mesh = self.paint(values, style)
        low, high = mesh.get_clim()
        ends = [["neither", "max"], ["min", "both"]]
        extend = ends[bool((values < low).any())][bool((values > high).any())]
        bar = self.ax.figure.colorbar(mesh, ax=self.ax, label=label, extend=extend)
        if isinstance(mesh.norm, TwoSlopeNorm):
            # The two halves have scales of their own, and one spacing would leave a half bare.
            middle, locator = mesh.norm.vcenter, MaxNLocator(4, steps=[1, 2, 5, 10])
            ticks = np.union1d(locator.tick_values(low, middle), locator.tick_values(middle, high))
            bar.set_ticks(ticks[(low <= ticks) & (ticks <= high)].tolist())

    def curve(self, values: NDArray[Any], label: str | None, style: Mapping[str, Any]) -> None:
        style = {"linewidth": 1, "label": label, **line_style(style)}
        lines = self.ax.plot(self.scales[0].values, self.arrange(values), **style)
        self.keys += lines if label else []

    def mark(self, codes: NDArray[Any], categories: Categories, style: Mapping[str, Any]) -> None:
        """Colours the points that have one of these codes: on a line, as ticks along its foot."""
        present = {code: look for code, look in categories.items() if (codes == code).any()}
        if self.is_plane and present:
            colours = [present.get(code, ("", "none"))[1] for code in range(max(present) + 1)]
            limits = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": max(present) + 0.5}
            self.paint(np.where(np.isin(codes, list(present)), codes, np.nan), {**style, **limits})
        for code, (label, colour) in present.items():
            self.keys.append(Patch(facecolor=colour, edgecolor="0.3", linewidth=0.5, label=label))
            if not self.is_plane:
                places = self.scales[0].values[self.arrange(codes) == code]
                foot = self.ax.get_xaxis_transform()
                self.ax.plot(places, np.full(len(places), 0.02), "|", color=colour, transform=foot)

    def finish(self) -> Axes:
        self.mark(self.chart.status, FAILURES, {})
        if not self.is_plane:
            self.ax.margins(x=0)
        if self.keys:
            inches = self.ax.bbox.width / self.ax.figure.dpi
            self.ax.legend(
                handles=self.keys,
                loc="lower left",
                bbox_to_anchor=(0, 1),
                ncols=max(1, int(inches / LEGEND_COLUMN_INCHES)),
                fontsize="small",
                borderaxespad=0,
                frameon=False,
                handlelength=1.2,
                columnspacing=1.2,
            )
        return self.ax


def line_style(style: Mapping[str, Any]) -> dict[str, Any]:
    """Spells out aliases such as `lw`, so that they replace our defaults."""
    return normalize_kwargs(dict(style), Line2D)


def _new_axes() -> Axes:
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained").add_subplot()


def _scale(chart: Chart, key: AxisName, values: NDArray[np.float64]) -> Scale:
    names = [f"{name}(0)" if name in chart.system.variables else name for name in names_of(key)]
    if isinstance(key, tuple):
        places = np.arange(len(values))
        return Scale(f"point along ({', '.join(names)})", places.astype(float), places)
    order = np.argsort(values, kind="stable")
    return Scale(names[0], values[order], order)
