"""Bifurcation curves, drawn over a chart or alone."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from ..curves import Curve
from .drawing import LITERAL, Sheet, given, line_style

# Black with a white edge shows on any chart, and in print.
LOOKS: dict[str, dict[str, Any]] = {
    "fold": {"label": "fold", "linestyle": "-"},
    "branch": {"label": "branch point", "linestyle": (0, (1, 1.3))},
    "hopf": {"label": "Hopf", "linestyle": (0, (4, 1.5))},
    "flip": {"label": "flip", "linestyle": (0, (5, 1.3, 1, 1.3))},
    "torus": {"label": "torus", "linestyle": (0, (4, 1.5))},
}
SOLID = {"dash_offset": 0, "dash_list": None}
LOGARITHMIC_RATIO = 1000  # of the ends of a window that is drawn alone
MARK = "bifurcation curves"  # the label of their legend, which tells it from a chart's own


def draw(curve: Curve, ax: Axes | None, style: dict[str, Any]) -> Axes:
    ax = Sheet(ax).ax
    order = _order_of(curve, ax)
    if not ax.has_data():
        _frame(curve, ax, order)
    style = {"color": "black", "linewidth": 1.4, **LOOKS[curve.kind], **line_style(given(style))}
    edge = withStroke(linewidth=style["linewidth"] + 1.4, foreground="white", dashes=SOLID)
    style.setdefault("path_effects", [edge])
    line = Line2D(*curve.points.T[order], **{"zorder": 3, "gid": MARK, **style})
    ax.add_artist(line)  # unlike `plot`, this leaves the limits alone, also for later
    _renew_key(ax)
    return ax


def _order_of(curve: Curve, ax: Axes) -> list[int]:
    first, second = curve.window
    for label in (ax.get_xlabel(), ax.get_ylabel()):
        if label in curve._other_names:
            raise ValueError(
                f"this picture has an axis of {label}, and the curve lies in the plane of {first} "
                f"and {second}: find the curves of a chart with curves(system, chart.axes)"
            )
    return [1, 0] if ax.get_xlabel() == second or ax.get_ylabel() == first else [0, 1]


def _scale_for(axis: str, low: float, high: float) -> dict[str, str]:
    return {f"{axis}scale": "log"} if 0 < LOGARITHMIC_RATIO * low <= high else {}


def _frame(curve: Curve, ax: Axes, order: list[int]) -> None:
    """Limits and labels that the user has set stay."""
    across, up = (list(curve.window)[index] for index in order)
    if ax.get_autoscalex_on():
        ax.set(**_scale_for("x", *curve.window[across]), xlim=curve.window[across])
    if ax.get_autoscaley_on():
        ax.set(**_scale_for("y", *curve.window[up]), ylim=curve.window[up])
    for axis, name in [(ax.xaxis, across), (ax.yaxis, up)]:
        if not axis.get_label_text():
            axis.set_label_text(name, **LITERAL)


def _renew_key(ax: Axes) -> None:
    """It lies inside the axes, so the layout does not change."""
    for child in ax.get_children():
        if isinstance(child, Legend) and child.get_gid() == MARK:
            child.remove()
    lines = {str(line.get_label()): line for line in ax.lines if line.get_gid() == MARK}
    lines = {label: line for label, line in lines.items() if label and label[0] != "_"}
    if lines:
        key = Legend(ax, list(lines.values()), list(lines), loc="best", fontsize="small")
        key.set(gid=MARK, in_layout=False)
        ax.add_artist(key)
