"""Pictures of charts of angles."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ..._base.errors import ShapeError
from ..angles import AngleChart
from ..common.codes import Status
from .drawing import (
    BLANK,
    FAILURES,
    Canvas,
    Categories,
    Sheet,
    given,
    line_style,
    scales_of,
)
from .observed import draw_observed

TRUSTED, BELOW_THRESHOLD, NO_SPLITTING, NOT_CONVERGED = range(4)
VERDICTS: Categories = {
    TRUSTED: ("pseudohyperbolic", "#f59a32"),
    BELOW_THRESHOLD: ("angle too small", "#3b2a98"),
}
LABELS = {"angle": "minimal angle (rad)", "angle_early": "minimal angle in the first tenth (rad)"}
# A colour scale of angles leaves out this fraction of them, the smallest.
OUTLIER_SHARE = 0.02
LEAST_OF_EMPTY_SCALE = 1e-3  # where a logarithmic scale starts if there is nothing to draw
CHOICES = "'angle', 'angle_early', 'pseudohyperbolic' or 'histogram'"


def draw(
    chart: AngleChart,
    ax: Axes | None,
    show: str | None,
    threshold: float | None,
    style: dict[str, Any],
) -> Axes:
    show, style = _usual_picture(chart, threshold) if show is None else show, given(style)
    if (show == "pseudohyperbolic") != (threshold is not None):
        raise ValueError(
            "show='pseudohyperbolic' and threshold=, the least angle in radians that passes, go "
            f"together: this is show={show!r} with threshold={threshold!r}"
        )
    if threshold is not None:
        return _draw_verdict(chart, ax, threshold, style)
    if show == "histogram":
        return _draw_histogram(chart, ax, style)
    if show in tuple(LABELS):
        return _draw_angle(Canvas(chart, ax), chart, show, style)
    return draw_observed(chart, ax, show, style, CHOICES)


def _usual_picture(chart: AngleChart, threshold: float | None) -> str:
    if threshold is not None:
        return "pseudohyperbolic"
    return "histogram" if chart.status.size == 1 else "angle"


def _dimensions(chart: AngleChart) -> tuple[int, int]:
    """Of the volume-expanding subspace, and of the contracting one."""
    return chart.settings["split"], len(chart.system.variables) - chart.settings["split"]


def _doubts(chart: AngleChart) -> Categories:
    return {
        NO_SPLITTING: ("no {} + {} splitting".format(*_dimensions(chart)), BLANK),
        NOT_CONVERGED: ("not converged", "#7fd6d2"),
    }


def _finish(sheet: Sheet, chart: AngleChart) -> Axes:
    """Names the split, on which every angle and verdict depends."""
    sheet.add_note("split: {} volume-expanding + {} contracting".format(*_dimensions(chart)))
    return sheet.finish()


def _trust(chart: AngleChart) -> NDArray[np.float64]:
    """Returns TRUSTED, NO_SPLITTING or NOT_CONVERGED for each point, and NaN where it failed."""
    has_splitting = chart._arrays["splitting"]
    reasons = [chart.status != Status.OK, ~has_splitting, ~chart.converged]
    return np.select(reasons, [np.nan, NO_SPLITTING, NOT_CONVERGED], TRUSTED)


def _draw_angle(canvas: Canvas, chart: AngleChart, show: str, style: dict[str, Any]) -> Axes:
    trust = _trust(chart)
    # An angle of zero is a true tangency. It is raised to epsilon, or a log scale would omit it.
    least = np.finfo(chart.angle.dtype).eps
    angles = np.where(trust == TRUSTED, np.maximum(getattr(chart, show), least), np.nan)
    if canvas.is_plane:
        canvas.quantity(angles, LABELS[show], _logarithmic(angles, OUTLIER_SHARE, style))
    else:
        canvas.ax.set_yscale("log")
        canvas.quantity(angles, LABELS[show], {"marker": ".", "markersize": 3, **line_style(style)})
        if np.isnan(angles).all():
            canvas.ax.set_ylim(LEAST_OF_EMPTY_SCALE, np.pi / 2)
    canvas.mark(trust, _doubts(chart), {})
    return _finish(canvas, chart)


def _logarithmic(values: NDArray[Any], left_out: float, style: dict[str, Any]) -> dict[str, Any]:
    """Adds a logarithmic colour scale of a decade or more to a style that has no `norm`.

    The smallest values, a fraction `left_out` of them, lie below the scale and do not stretch it.
    """
    if "norm" in style:
        return style
    positive = values[values > 0]
    low, high = np.quantile(positive, [left_out, 1]) if positive.size else (LEAST_OF_EMPTY_SCALE, 1)
    style = {"norm": "log", "vmax": high, **style}
    style.setdefault("vmin", min(low, style["vmax"] / 10))
    return style if style["vmin"] > 0 else {**style, "norm": "linear"}


def _draw_verdict(
    chart: AngleChart, ax: Axes | None, threshold: float, style: dict[str, Any]
) -> Axes:
    passes, trust = chart.pseudohyperbolic(threshold), _trust(chart)
    codes = np.where((trust == TRUSTED) & ~passes, BELOW_THRESHOLD, trust)
    canvas = Canvas(chart, ax)
    canvas.classes(codes, {**VERDICTS, **_doubts(chart)}, style)
    terms = f"threshold {threshold:g} rad, time {chart.settings['time']:g}"
    if canvas.is_plane:
        canvas.add_note(terms)
    else:
        canvas.ax.set_ylabel(terms)
    return _finish(canvas, chart)


def _draw_histogram(chart: AngleChart, ax: Axes | None, style: dict[str, Any]) -> Axes:
    shares, edges = chart.histogram, chart.bin_edges
    if shares is None or edges is None:
        raise ShapeError(
            "this chart has no histogram: pass bins= to angles(). Other pictures need a grid over "
            "one or two axes"
        )
    if len(scales_of(chart)) > 1:
        raise ShapeError(
            "a histogram is drawn for one point or one axis, not for a grid of shape "
            f"{chart.status.shape}"
        )
    density = shares / np.diff(edges)
    if chart.status.size == 1:
        return _draw_one_histogram(Sheet(ax), chart, density.ravel(), edges, style)
    canvas, trust = Canvas(chart, ax), _trust(chart)
    density = np.where((trust == TRUSTED)[..., None] & (density > 0), density, np.nan)
    mesh = canvas.paint_columns(
        density, edges, {"cmap": "plasma", **_logarithmic(density, 0, style)}
    )
    canvas.add_bar(mesh, density, "probability density (1/rad)")
    canvas.ax.set_ylabel("angle (rad)")
    canvas.mark(trust, _doubts(chart), {})
    return _finish(canvas, chart)


def _draw_one_histogram(
    sheet: Sheet,
    chart: AngleChart,
    density: NDArray[Any],
    edges: NDArray[Any],
    style: dict[str, Any],
) -> Axes:
    sheet.ax.stairs(np.nan_to_num(density), edges, **{"fill": True, **style})
    sheet.ax.set(xlabel="angle (rad)", ylabel="probability density (1/rad)", xlim=(0, np.pi / 2))
    status, trust, angle = chart.status.item(), _trust(chart).item(), chart.angle.item()
    if trust == TRUSTED:
        look: dict[str, Any] = {"color": "#d6492f", "linewidth": 1, "linestyle": "--"}
        sheet.keys.append(sheet.ax.axvline(angle, label=f"minimum {angle:.3g}", **look))
    else:
        label, colour = _doubts(chart)[int(trust)] if status == Status.OK else FAILURES[status]
        sheet.ax.set_facecolor(colour)
        sheet.add_key(label, colour)
    return _finish(sheet, chart)
