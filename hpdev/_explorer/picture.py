"""The picture of a chart, as the map in the browser takes it."""

import io
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from .layers import Layer

INCHES, DOTS_PER_INCH = (6.6, 5.4), 150
# Left, bottom, width and height. A layout engine would move the frame from one picture to the next.
FRAME, COLOUR_BAR = (0.13, 0.11, 0.65, 0.77), (0.80, 0.11, 0.03, 0.77)


def png_of(figure: Figure) -> bytes:
    """Without pyplot or savefig, whose state the notebook's own thread is using."""
    file = io.BytesIO()
    FigureCanvasAgg(figure).print_png(file, pil_kwargs={"compress_level": 1})  # type: ignore[no-untyped-call]
    return file.getvalue()


def draw(layer: Layer) -> dict[str, Any]:
    view, chart = layer
    figure = Figure(INCHES, DOTS_PER_INCH)
    figure.set_layout_engine("none")
    ax = figure.add_axes(FRAME)
    chart.plot(ax, show=view.show)  # type: ignore[call-arg]
    for letter, axis in zip("xy", view.axes, strict=False):
        ax.set(**{f"{letter}scale": "log" if axis.is_log else "linear", f"{letter}lim": axis.ends})
        if not axis.is_log:
            ax.locator_params(letter, nbins=6)  # type: ignore[arg-type]
    ax.set_position(FRAME)
    for bar in figure.axes[1:]:
        bar.set_position(COLOUR_BAR)
    return {"png": png_of(figure), "frame": FRAME, "limits": [axis.limits for axis in view.axes]}
