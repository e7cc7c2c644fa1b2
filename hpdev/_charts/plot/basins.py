"""Pictures of basins of attraction."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ..basins import Attractor, BasinChart
from ..common.grid import make_grid
from .colours import KEY_COLOURS
from .drawing import Canvas, given
from .observed import draw_observed

MOST_NAMED, OTHERS = 12, "#3d3d3d"  # the attractors beyond so many share one colour
MOST_COORDINATES = 3  # of a point, in the key
ROUNDING = 1e-13  # a coordinate this small beside its variable's size is written as 0


def draw(chart: BasinChart, ax: Axes | None, show: str | None, style: dict[str, Any]) -> Axes:
    style = given(style)
    if show not in (None, "label"):
        return draw_observed(chart, ax, show, style, "'label'")
    canvas = Canvas(chart, ax)
    named, sizes = chart.attractors[:MOST_NAMED], _sizes(chart)
    basins = {k: (f"{k}: {_describe(each, sizes)}", KEY_COLOURS[k]) for k, each in enumerate(named)}
    if further := len(chart.attractors) - len(named):
        basins[MOST_NAMED] = (f"{further} more", OTHERS)
    if basins:
        style = style if canvas.is_plane else {"clip_on": False, **style}
        canvas.classes(
            np.where(chart.label < 0, np.nan, chart.label.clip(max=MOST_NAMED)), basins, style
        )
    return canvas.finish()


def _describe(attractor: Attractor, sizes: NDArray[Any]) -> str:
    """A point has its place, as its name would not tell it from the others."""
    name, percent = attractor._name(), 100 * attractor.fraction
    if name in ("equilibrium", "fixed point") and len(sizes) <= MOST_COORDINATES:
        state = np.where(np.abs(attractor.state) <= ROUNDING * sizes, 0, attractor.state)
        place = ", ".join(f"{value:.3g}" for value in state)
        name += f" ({place})".replace("-", "\N{MINUS SIGN}")
    return f"{name}, {percent:.{3 if percent > 99 else 2}g}%"


def _sizes(chart: BasinChart) -> NDArray[Any]:
    """Of each variable: the largest of its starts, and of its values on the attractors."""
    system = chart.system
    swept = make_grid(system, chart.axes, None, None).varied_starts()
    starts = [
        np.abs(swept.get(name, own)).max()
        for name, own in zip(system.variables, system.x0, strict=True)
    ]
    states = np.vstack([starts, *(each.state for each in chart.attractors)])
    return np.asarray(np.abs(states).max(axis=0))
