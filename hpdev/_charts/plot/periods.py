"""Pictures of periods: of orbits, as in an isospike chart, and of words."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.legend import Legend
from matplotlib.patches import Patch
from numpy.typing import NDArray

from ..periods import PeriodChart
from .colours import period_colours
from .drawing import LEGEND_STYLE, Canvas, given, line_style
from .observed import draw_observed

AT_REST = "#c3d5e0"
KEY_ROWS, MOST_KEYS = 20, 80
KEY_STYLE: dict[str, Any] = LEGEND_STYLE | {
    "labelspacing": 0.3,
    "columnspacing": 0.7,
    "handletextpad": 0.3,
}
LONGEST_ON_LINEAR_SCALE = 16


def draw(chart: PeriodChart, ax: Axes | None, show: str | None, style: dict[str, Any]) -> Axes:
    style = given(style)
    if show not in (None, "period"):
        return draw_observed(chart, ax, show, style, "'period'")
    canvas = Canvas(chart, ax)
    draw_periods(canvas, chart.period, style)
    canvas.mark_where(chart.period < 0, "at rest", AT_REST)
    canvas.mark_where(chart.period == 0, "no period")
    return canvas.finish()


def draw_periods(canvas: Canvas, periods: NDArray[Any], style: dict[str, Any]) -> None:
    """Draws the points that have a positive period. The caller marks the others."""
    if not canvas.is_plane:
        _draw_steps(canvas, periods, style)
    elif (periods > 0).any():
        _paint_periods(canvas, periods, style)


def _draw_steps(canvas: Canvas, periods: NDArray[Any], style: dict[str, Any]) -> None:
    dots = {"linestyle": "none", "marker": ".", "markersize": 4, **line_style(style)}
    canvas.quantity(np.where(periods > 0, periods, np.nan), "period", dots)
    longest = max(int(periods.max()), 1)
    if longest <= LONGEST_ON_LINEAR_SCALE:
        canvas.ax.locator_params(axis="y", integer=True, min_n_ticks=1)
        canvas.ax.set_ylim(0.2, longest + 0.5)
    else:
        canvas.ax.set_yscale("log", base=2)
        canvas.ax.yaxis.set_major_formatter("{x:.0f}")
        canvas.ax.set_ylim(bottom=0.7)


def _paint_periods(canvas: Canvas, periods: NDArray[Any], style: dict[str, Any]) -> None:
    present, counts = np.unique(periods[periods > 0], return_counts=True)
    if {"cmap", "norm", "vmin", "vmax"} & set(style):  # the user's own scale
        canvas.quantity(np.where(periods > 0, periods, np.nan), "period", style)
        return
    colours = period_colours(present)
    scale = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": len(present) - 0.5}
    canvas.paint(np.where(periods > 0, np.searchsorted(present, periods), np.nan), style | scale)
    listed = np.sort(np.argsort(-counts, kind="stable")[:MOST_KEYS])
    title = "period" if len(listed) == len(present) else "commonest periods"
    add_side_key(canvas.ax, title, present[listed], colours[listed])


def add_side_key(ax: Axes, title: str, numbers: NDArray[Any], colours: NDArray[Any]) -> None:
    """Adds a legend of numbers beside the axes. A colour bar has no room for dozens of labels."""
    rows = max(4, min(KEY_ROWS, int(5 * ax.bbox.height / ax.figure.dpi) + 2))
    key = Legend(
        ax,
        [Patch(facecolor=colour) for colour in colours],
        [str(number) for number in numbers],
        title=title,
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        ncols=-(-len(numbers) // rows),
        **KEY_STYLE,
    )
    ax.add_artist(key).set_clip_on(False)  # or the layout leaves no room for it
