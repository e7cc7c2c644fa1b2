"""Pictures of periods: of orbits, as in an isospike chart, and of words."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from numpy.typing import NDArray

from ..periods import PeriodChart
from .colours import KEY_COLOURS, period_colours
from .drawing import Canvas, given, line_style
from .keys import add_side_key
from .observed import draw_observed

AT_REST, OTHER_PERIODS = "#c3d5e0", "#3d3d3d"
LEAST_SHARE_IN_KEY = 0.8  # of the points that have a period; if it names fewer, a bar replaces it
LONGEST_ON_LINEAR_SCALE = 16


def draw(chart: PeriodChart, ax: Axes | None, show: str | None, style: dict[str, Any]) -> Axes:
    style = given(style)
    if show not in (None, "period"):
        return draw_observed(chart, ax, show, style, "'period'")
    canvas = Canvas(chart, ax)
    draw_periods(canvas, chart.period, style)
    canvas.mark_where(chart.period < 0, "at rest", AT_REST)
    canvas.mark_where(chart.period == 0, f"no period up to {chart.settings['max_period']}")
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
    commonest = np.sort(np.argsort(-counts, kind="stable")[: len(KEY_COLOURS)])
    has_own_scale = {"cmap", "norm", "vmin", "vmax"} & set(style)
    if has_own_scale or counts[commonest].sum() < LEAST_SHARE_IN_KEY * counts.sum():
        canvas.quantity(np.where(periods > 0, periods, np.nan), "period", style)
        return
    listed = present[commonest]
    labels, colours = list(map(str, listed)), period_colours(listed.tolist())
    if len(listed) < len(present):
        labels, colours = [*labels, "other"], [*colours, OTHER_PERIODS]
    places = np.where(np.isin(periods, listed), np.searchsorted(listed, periods), len(listed))
    scale = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": len(colours) - 0.5}
    canvas.paint(np.where(periods > 0, places, np.nan), style | scale)
    add_side_key(canvas.ax, "period", labels, colours)
