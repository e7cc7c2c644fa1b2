"""Pictures of charts of equilibria."""

from numbers import Integral
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, TwoSlopeNorm, to_hex
from numpy.typing import NDArray

from ..._base.text import listing
from ..common.codes import EquilibriumType, Status
from ..equilibria import EquilibriumChart
from .drawing import Canvas, Categories, given, line_style

TYPES: Categories = {
    EquilibriumType.STABLE_NODE: ("stable node", "#2166ac"),
    EquilibriumType.STABLE_FOCUS: ("stable focus", "#a6d3ea"),
    EquilibriumType.SADDLE: ("saddle", "#e8a81f"),
    EquilibriumType.SADDLE_FOCUS: ("saddle-focus", "#f8e3a0"),
    EquilibriumType.UNSTABLE_NODE: ("unstable node", "#c0392b"),
    EquilibriumType.UNSTABLE_FOCUS: ("unstable focus", "#f3b0a0"),
    EquilibriumType.NONHYPERBOLIC: ("nonhyperbolic", "#9b59b6"),
}
MOST_NAMED_COUNTS = 12
WIDE_RATIO = 100
# A step of a branch is a jump to another one if it is this many times its neighbours' steps.
JUMP = 10


def draw(
    chart: EquilibriumChart, ax: Axes | None, show: int | str | None, style: dict[str, Any]
) -> Axes:
    variables, style = chart.system.variables, given(style)
    is_index = isinstance(show, Integral) and -len(variables) <= int(show) < len(variables)
    if not is_index and show not in (None, "type", "unstable", "saddle_index", *variables):
        raise ValueError(
            f"show must be 'type', 'unstable', 'saddle_index', a variable ({listing(variables)}) "
            f"or an eigenvalue from 0 to {len(variables) - 1}, not {show!r}"
        )
    canvas = Canvas(chart, ax)
    if show is None:
        show = "type" if canvas.is_plane else variables[0]
    if not isinstance(show, str):
        _draw_growth(canvas, chart, int(show) % len(variables), style)
    elif show == "type":
        canvas.classes(np.where(chart.status == Status.OK, chart.type, np.nan), TYPES, style)
    elif show == "unstable":
        _draw_counts(canvas, chart, style)
    elif show == "saddle_index":
        _draw_saddle_index(canvas, chart.saddle_index, style)
    elif canvas.is_plane:
        canvas.quantity(chart.state[..., variables.index(show)], show, style)
    else:
        _draw_branch(canvas, chart, show, style)
    return canvas.finish()


def _draw_about(
    canvas: Canvas, values: NDArray[Any], edge: float, label: str, style: dict[str, Any]
) -> None:
    """A quantity whose side of an edge matters."""
    finite = values[np.isfinite(values)]
    if not canvas.is_plane:
        canvas.ax.axhline(edge, color="0.7", linewidth=0.6)
    elif finite.size and not {"norm", "vmin", "vmax"} & set(style):
        low, high = np.quantile(finite, [0.01, 0.99])
        if low < edge < high:
            style = {"cmap": "RdBu_r", "norm": TwoSlopeNorm(edge, low, high), **style}
    canvas.quantity(values, label, style)


def _draw_saddle_index(canvas: Canvas, index: NDArray[Any], style: dict[str, Any]) -> None:
    """It runs to 0 or to infinity at each bifurcation, so a wide range is shown logarithmically."""
    positive = index[np.isfinite(index) & (index > 0)]
    low, high = np.quantile(positive, [0.02, 0.98]) if positive.size else (1, 1)
    is_wide = positive.size and positive.max() > WIDE_RATIO * positive.min() and low < high
    if is_wide and not canvas.is_plane:
        canvas.ax.set_yscale("log")
    elif is_wide and not {"norm", "vmin", "vmax"} & set(style):
        most = max(high, 1 / low)
        about_one = {"cmap": "RdBu_r", "norm": LogNorm(1 / most, most)}
        style = (about_one if low < 1 < high else {"norm": LogNorm(low, high)}) | style
    _draw_about(canvas, index, 1, "saddle index", style)
    canvas.mark_where(np.isnan(index), "not a saddle")


def _draw_growth(
    canvas: Canvas, chart: EquilibriumChart, index: int, style: dict[str, Any]
) -> None:
    values = chart.eigenvalues[..., index]
    if chart.system._is_map:
        _draw_about(canvas, np.abs(values), 1, f"modulus of multiplier {index + 1}", style)
    else:
        _draw_about(canvas, values.real, 0, f"real part of eigenvalue {index + 1}", style)


def _draw_counts(canvas: Canvas, chart: EquilibriumChart, style: dict[str, Any]) -> None:
    counts = np.where(chart.status == Status.OK, chart.unstable, np.nan)
    most = max(int(chart.unstable.max()), 1)
    if most > MOST_NAMED_COUNTS:
        canvas.quantity(counts, "unstable directions", style)
        return
    shades = colormaps["YlOrRd"](np.linspace(0.2, 0.9, most))
    looks = {count: (f"{count} unstable", to_hex(shade)) for count, shade in enumerate(shades, 1)}
    canvas.classes(counts, {0: ("0 unstable", "#2166ac")} | looks, style)


def _draw_branch(canvas: Canvas, chart: EquilibriumChart, name: str, style: dict[str, Any]) -> None:
    places = canvas.scales[0].values
    values = canvas.arrange(chart.state[..., chart.system.variables.index(name)])
    counts = canvas.arrange(chart.unstable)
    steps = np.nan_to_num(np.abs(np.diff(values)))
    beside = np.maximum(np.r_[steps[1:], 0], np.r_[0, steps[:-1]])
    is_joined = (steps <= JUMP * beside) | (len(steps) == 1)
    colour = line_style(style).get("color", "black")
    for label, dashes, chosen in [("stable", "-", counts == 0), ("unstable", "--", counts > 0)]:
        if not chosen.any():
            continue
        # Each stretch reaches the first point of the next, so that they meet.
        drawn = np.flatnonzero(chosen | np.r_[False, chosen[:-1] & is_joined])
        gaps = np.flatnonzero(~(chosen[:-1] & is_joined)[drawn[:-1]]) + 1
        line = (np.insert(each[drawn], gaps, np.nan) for each in (places, values))
        look = {"linewidth": 1.2, "linestyle": dashes, "color": colour, **line_style(style)}
        canvas.keys += canvas.ax.plot(*line, **{"label": label, **look})
    canvas.ax.set_ylabel(name, parse_math=False)
