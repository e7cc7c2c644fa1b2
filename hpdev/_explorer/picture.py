"""The picture of a chart, as the map in the browser takes it."""

import io
import math
import re
from collections.abc import Sequence
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, ScalarFormatter

from .._charts.curves import Curve
from .._charts.plot.ticks import PLAIN_POWERS, tidy_numbers
from .layers import Layer
from .spelling import spell
from .view import View

Frame = tuple[float, float, float, float]  # left, bottom, width and height

INCHES, DOTS_PER_INCH = (6.6, 5.4), 150
# A layout engine would move the frame from one picture to the next. This one gives way only to
# labels that would be cut off, and then in whole steps.
FRAME, STEP_OF_FRAME = (0.13, 0.11, 0.64, 0.79), 0.03
GAP_OF_BAR, WIDTH_OF_BAR = 0.02, 0.03
_EXPONENT = re.compile(r"\$\\Lambda_\{(\d+)\}\$")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")


class _PlainLogFormatter(LogFormatter):
    """Labels a log axis with enough digits to tell zoomed ticks apart, unlike its base."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return super().__call__(x, pos) and spell(x, 12)


class _PlainFormatter(ScalarFormatter):
    """Writes an axis' common factor as a power of ten."""

    def __init__(self) -> None:
        super().__init__(useOffset=False, useMathText=False)
        self.set_powerlimits(PLAIN_POWERS)

    def get_offset(self) -> str:
        power = super().get_offset().partition("e")[2]
        return power and f"×10{power.translate(_SUPERSCRIPTS)}"


def png_of(figure: Figure) -> bytes:
    """Renders a figure without pyplot or savefig, whose state a running cell may be using."""
    _avoid_mathtext(figure)
    file = io.BytesIO()
    FigureCanvasAgg(figure).print_png(file, pil_kwargs={"compress_level": 1})  # type: ignore[no-untyped-call]
    return file.getvalue()


def _avoid_mathtext(figure: Figure) -> None:
    """Replaces a figure's mathtext by plain text.

    Matplotlib's one mathtext parser is not thread-safe, and a cell may be plotting at the same
    time.
    """
    for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
        if isinstance(formatter := axis.get_major_formatter(), ScalarFormatter):
            axis.set_major_formatter(_PlainFormatter())
        elif isinstance(formatter, LogFormatter):
            axis.set_major_formatter(_PlainLogFormatter())
        if isinstance(axis.get_minor_formatter(), LogFormatter):
            axis.set_minor_formatter(_PlainLogFormatter())
    for text in figure.findobj(Text):
        if text.get_parse_math():
            plain = _EXPONENT.sub(
                lambda found: "Λ" + found[1].translate(_SUBSCRIPTS), text.get_text()
            )
            text.set(text=plain, parse_math=False, usetex=False)


def draw(layer: Layer, curves: Sequence[Curve]) -> dict[str, Any]:
    view, chart = layer
    figure = Figure(INCHES, DOTS_PER_INCH)
    figure.set_layout_engine("none")
    ax = figure.add_axes(FRAME)
    chart.plot(ax, **view.plot_keywords())
    for letter, axis in zip("xy", view.axes, strict=False):
        ax.set(**{f"{letter}scale": "log" if axis.is_log else "linear", f"{letter}lim": axis.ends})
        tidy_numbers(getattr(ax, f"{letter}axis"))
    for curve in curves:
        curve.plot(ax)
    _place(figure, FRAME)
    _place(figure, frame := _roomy_frame(figure))
    return {"png": png_of(figure), "frame": frame, **window_of(view)}


def _place(figure: Figure, frame: Frame) -> None:
    left, bottom, width, height = frame
    figure.axes[0].set_position(frame)
    for bar in figure.axes[1:]:
        bar.set_position((left + width + GAP_OF_BAR, bottom, WIDTH_OF_BAR, height))


def _roomy_frame(figure: Figure) -> Frame:
    """Returns the usual frame, less the room that long numbers and keys need."""
    _avoid_mathtext(figure)
    used = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer())  # type: ignore[no-untyped-call]
    beyond = (-used.x0 / INCHES[0], used.x1 / INCHES[0] - 1, used.y1 / INCHES[1] - 1)
    left, right, top = (
        STEP_OF_FRAME * min(max(math.ceil(each / STEP_OF_FRAME + 0.1), 0), 8) for each in beyond
    )
    return FRAME[0] + left, FRAME[1], FRAME[2] - left - right, FRAME[3] - top


def window_of(view: View) -> dict[str, Any]:
    return {"plane": repr(view.plane), "limits": [axis.limits for axis in view.axes]}
