"""Pictures of Lyapunov charts."""

from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, TwoSlopeNorm
from numpy.typing import NDArray

from ..common.codes import Regime, Status
from ..lyapunov import LyapunovChart
from .drawing import Canvas, Categories, given, line_style
from .observed import draw_observed

REGIMES: Categories = {
    Regime.UNDEFINED: ("undefined", "#ffffff"),
    Regime.EQUILIBRIUM: ("equilibrium", "#2166ac"),
    Regime.PERIODIC: ("periodic", "#b9dcee"),
    Regime.QUASIPERIODIC: ("quasiperiodic", "#f6d55c"),
    Regime.CHAOTIC: ("chaotic", "#d6492f"),
    Regime.HYPERCHAOTIC: ("hyperchaotic", "#6a1b6d"),
}
MOST_NAMED_CURVES, FURTHER_CURVES = 7, "0.6"  # those share a key and a grey
UNRESOLVED = "#f6d55c"  # a hole would look like zero
LOWEST_DRAWN = -1e30  # stands in for an exponent of minus infinity
SCALE_QUANTILE = 0.99  # each half of the colour scale covers this fraction of its exponents
LEAST_SCALE_IN_ZEROS = 10  # and reaches this many times the noise around zero, if the data do


def draw(
    chart: LyapunovChart, ax: Axes | None, show: int | str | None, style: dict[str, Any]
) -> Axes:
    count, style = chart.exponents.shape[-1], given(style)
    is_index = isinstance(show, Integral) and -count <= int(show) < count
    if not is_index and show not in (None, "regime", "dimension"):
        choices = f"'regime', 'dimension' or an exponent from 0 to {count - 1}"
        return draw_observed(chart, ax, show, style, choices)
    canvas = Canvas(chart, ax)
    if show == "regime":
        canvas.classes(np.where(chart.status == Status.OK, chart.regime, np.nan), REGIMES, style)
    elif show == "dimension":
        canvas.quantity(chart.dimension, "Kaplan-Yorke dimension", style)
        canvas.mark_where(np.isnan(chart.dimension), "no value")
    elif canvas.is_plane:
        _paint_exponent(canvas, chart, int(show or 0) % count, style)
    else:
        _draw_curves(canvas, chart, range(count) if show is None else [int(show) % count], style)
    return canvas.finish()


def _draw_curves(
    canvas: Canvas, chart: LyapunovChart, indices: range | list[int], style: dict[str, Any]
) -> None:
    canvas.ax.axhline(0, color="0.7", linewidth=0.6)
    for index in indices[:MOST_NAMED_CURVES]:
        canvas.curve(chart.exponents[..., index], _symbol(index), style)
    for index in (further := indices[MOST_NAMED_CURVES:]):
        label = " to ".join(map(_symbol, sorted({index, further[-1]})))
        look = {"color": FURTHER_CURVES, **line_style(style)}
        canvas.curve(chart.exponents[..., index], label if index == further[0] else None, look)
    canvas.ax.set_ylabel("Lyapunov exponent")


def _paint_exponent(
    canvas: Canvas, chart: LyapunovChart, index: int, style: dict[str, Any]
) -> None:
    # A superstable orbit has an exponent of minus infinity, for which matplotlib leaves a hole.
    values = np.maximum(chart.exponents[..., index], LOWEST_DRAWN)
    style = {"cmap": "RdBu_r", **style}
    if "norm" not in style:
        low, high = _limits(chart.exponents[..., index], 2 / chart.settings["time"])
        style["norm"] = _centred(style.pop("vmin", low), style.pop("vmax", high))
    label = "largest Lyapunov exponent" if index == 0 else "Lyapunov exponent"
    canvas.paint_with_bar(values, f"{label} {_symbol(index)}", style)
    canvas.mark_where(np.isnan(values), "not resolved", UNRESOLVED)


def _limits(values: NDArray[Any], zero: float) -> tuple[float, float]:
    """Limits that a few extreme points do not set, and that leave the noise around zero pale."""
    finite = values[np.isfinite(values)]
    below, above = (
        np.quantile(side, SCALE_QUANTILE) if side.size else 0.0
        for side in (-finite[finite < -zero], finite[finite > zero])
    )
    floor = min(LEAST_SCALE_IN_ZEROS * zero, max(below, above)) or LEAST_SCALE_IN_ZEROS * zero
    return -float(max(below or above, floor)), float(max(above or below, floor))


def _centred(low: float, high: float) -> Normalize:
    return TwoSlopeNorm(0, low, high) if low < 0 < high else Normalize(low, high)


def _symbol(index: int) -> str:
    return rf"$\Lambda_{{{index + 1}}}$"
