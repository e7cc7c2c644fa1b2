"""The command line's pictures. They are drawn without pyplot, so they need no display."""

import importlib
import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from .._charts.chart import Chart
from .._charts.curves import Curve
from .._charts.io.files import PICTURE_SUFFIXES
from .messages import BadInput, Failure
from .options import spell_as_options

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LEAST_DPI, MOST_DPI = 150, 600
# About the size of the plotting area in matplotlib's default figure, without labels and legends.
MAP_INCHES = (4.4, 3.8)


class View(NamedTuple):
    """What a picture shows: keywords of the chart's `plot`, and the curves to draw over it."""

    show: Any = None
    threshold: float | None = None
    curves: Sequence[Curve] = ()


def is_picture(path: str) -> bool:
    return Path(path).suffix.lower() in PICTURE_SUFFIXES


def check_matplotlib(data_suffix: str) -> None:
    try:
        importlib.import_module("matplotlib.figure")
    except ImportError:
        raise Failure(
            "a picture needs matplotlib: pip install 'hpdev[plot]', or save the data with "
            f"-o chart{data_suffix}"
        ) from None


def check_drawable(blank: Chart, shape: tuple[int, ...], paths: Sequence[str], view: View) -> None:
    """Raises BadInput if one of the pictures cannot be drawn.

    `blank` is a small chart with no results, which stands in for the real one of this `shape`.
    """
    for path in paths:
        try:
            with warnings.catch_warnings(action="ignore"):  # they would be about its empty results
                render(blank, path, view)
        except ValueError as problem:
            reason = str(problem).replace(f"shape {blank.status.shape}", f"shape {shape}")
            if reason.endswith("shape ()"):
                reason += ": add an axis, as in --sweep a=0:1:500"
            raise BadInput(f"cannot draw {path}: {spell_as_options(reason)}") from None


def render(chart: Chart, path: str, view: View, note: str | None = None) -> bytes:
    is_3d = isinstance(view.show, tuple) and len(view.show) == 3
    keywords = {"show": view.show, "threshold": view.threshold}
    ax = new_axes("3d" if is_3d else None)
    chart.plot(ax, **{name: value for name, value in keywords.items() if value is not None})
    for curve in view.curves:
        curve.plot(ax)
    return encode(ax, path, _dpi(chart), note)


def new_axes(projection: str | None = None) -> "Axes":
    from matplotlib.figure import Figure

    return Figure(layout="constrained").add_subplot(projection=projection)


def encode(ax: "Axes", path: str, dpi: int, note: str | None = None) -> bytes:
    """Returns the figure as a file's bytes, in the path's format and with the note as metadata."""
    picture, suffix = io.BytesIO(), Path(path).suffix[1:].lower()
    figure = cast("Figure", ax.figure)
    figure.savefig(picture, format=suffix, dpi=dpi, **(_metadata(note, suffix) if note else {}))
    return picture.getvalue()


def _metadata(note: str, suffix: str) -> dict[str, Any]:
    """The keywords of savefig() that keep a note. Only Pillow can write one into a JPEG."""
    if suffix in ("jpg", "jpeg"):
        return {"pil_kwargs": {"comment": note}}
    return {"metadata": {"Creator": note}}


def _dpi(chart: Chart) -> int:
    """Returns a resolution that gives each point of the chart a pixel, within the limits."""
    sizes = [size for size in chart.status.shape if size > 1]
    needed = [round(size / inches) for size, inches in zip(sizes, MAP_INCHES, strict=False)]
    return min(max([LEAST_DPI, *needed]), MOST_DPI)
