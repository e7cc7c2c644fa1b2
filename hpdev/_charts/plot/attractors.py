"""Pictures of coexisting attractors: how many there are, and their shares of the starts."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..attractors import AttractorChart
from ..common.codes import Status
from .colours import KEY_COLOURS
from .drawing import Canvas, given, line_style
from .lyapunov import REGIMES

MOST_NAMED = 8  # higher counts share the colour of this one
DOTS = {"linestyle": "none", "clip_on": False}  # so that those at the ends are whole


def draw(chart: AttractorChart, ax: Axes | None, show: str | None, style: dict[str, Any]) -> Axes:
    if show not in (None, "count", "fraction"):
        raise ValueError(f"show must be 'count' or 'fraction', not {show!r}")
    canvas = Canvas(chart, ax)
    (_draw_fractions if show == "fraction" else _draw_counts)(canvas, chart, given(style))
    return canvas.finish()


def _draw_counts(canvas: Canvas, chart: AttractorChart, style: dict[str, Any]) -> None:
    counts = np.where(chart.status == Status.OK, chart.count, np.nan)
    if not canvas.is_plane:
        canvas.quantity(counts, "attractors", {**DOTS, "marker": ".", **line_style(style)})
        canvas.ax.locator_params(axis="y", integer=True, min_n_ticks=1)
        canvas.ax.set_ylim(0.2, max(chart.count.max(), 1) + 0.5)
        return
    keys = {count: (str(count), KEY_COLOURS[count - 1]) for count in range(1, MOST_NAMED + 1)}
    if chart.count.max() > MOST_NAMED:
        keys[MOST_NAMED] = (f"{MOST_NAMED} or more", keys[MOST_NAMED][1])
    canvas.mark(np.minimum(counts, MOST_NAMED), keys, style)
    canvas.add_note("attractors")


def _draw_fractions(canvas: Canvas, chart: AttractorChart, style: dict[str, Any]) -> None:
    if canvas.is_plane:
        largest = np.where(chart.count > 0, chart.fraction.max(axis=-1, initial=0), np.nan)
        canvas.quantity(largest, "largest share of the starts", style)
        return
    for regime, (label, colour) in REGIMES.items():
        if (chosen := (chart.regime == regime) & (chart.fraction > 0)).any():
            dots = {**DOTS, "marker": "o", "markersize": 4, "color": colour}
            dots |= {"markeredgecolor": "0.3", "markeredgewidth": 0.4, **line_style(style)}
            canvas.curve(np.where(chosen, chart.fraction, np.nan), None, dots)
            canvas.add_key(label, colour)
    canvas.ax.set(ylabel="share of the starts", ylim=(-0.05, 1.05))
