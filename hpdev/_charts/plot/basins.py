"""Pictures of basins of attraction."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..basins import Attractor, BasinChart
from .colours import KEY_COLOURS
from .drawing import Canvas, given
from .observed import draw_observed

MOST_NAMED, OTHERS = 12, "#3d3d3d"  # the attractors beyond so many share one colour


def draw(chart: BasinChart, ax: Axes | None, show: str | None, style: dict[str, Any]) -> Axes:
    style = given(style)
    if show not in (None, "label"):
        return draw_observed(chart, ax, show, style, "'label'")
    canvas = Canvas(chart, ax)
    named = chart.attractors[:MOST_NAMED]
    basins = {k: (f"{k}: {_describe(each)}", KEY_COLOURS[k]) for k, each in enumerate(named)}
    if further := len(chart.attractors) - len(named):
        basins[MOST_NAMED] = (f"{further} more", OTHERS)
    if basins:
        canvas.classes(
            np.where(chart.label < 0, np.nan, chart.label.clip(max=MOST_NAMED)), basins, style
        )
    return canvas.finish()


def _describe(attractor: Attractor) -> str:
    percent = 100 * attractor.fraction
    return f"{attractor._name()}, {percent:.{3 if percent > 99 else 2}g}%"
