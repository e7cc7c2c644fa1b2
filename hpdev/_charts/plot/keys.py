"""Where legends stand, so that they cover nothing else in the picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from .ticks import letters_in, width_in_points

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # for text with a user's names
STYLE: dict[str, Any] = {
    "fontsize": "small",
    "title_fontsize": "small",
    "alignment": "left",
    "borderaxespad": 0,
    "frameon": False,
    "handlelength": 1.2,
    "columnspacing": 1.2,
}
SIDE_STYLE: dict[str, Any] = STYLE | {
    "labelspacing": 0.3,
    "columnspacing": 0.7,
    "handletextpad": 0.3,
}
MOST_ROWS = 20
KEY_WIDTH, LETTER_WIDTH = 3.2, 0.55  # of a key with its gaps, and of a letter, in sizes of the font
FACTOR_PAD = 8  # the points that lift an axis' factor over its top number


class _Outline:
    """A locator that lays axes over a legend, wherever that is."""

    def __init__(self, legend: Legend) -> None:
        self.legend = legend

    def __call__(self, ax: Any, renderer: RendererBase) -> Bbox:
        to_figure = ax.figure.transSubfigure.inverted()
        return self.legend.get_window_extent(renderer).transformed(to_figure)


def add_top_key(ax: Axes, keys: Sequence[Artist], heading: str | None) -> None:
    """Adds a legend in as few rows as fit: beside the vertical axis' factor, and below a title."""
    if ax.name != "3d" and ax.yaxis.offsetText.get_position()[0] == 0:
        ax.yaxis.offsetText.set(x=-0.01, horizontalalignment="right")
        ax.yaxis.OFFSETTEXTPAD = FACTOR_PAD
    place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1)}
    legend = ax.legend(handles=keys, title=heading, ncols=_columns(ax, keys), **place, **STYLE)
    legend.get_title().set(**LITERAL)
    # Matplotlib lifts a title over inset axes, and not over a legend.
    room = ax.inset_axes((0, 1, 1, 0.01), in_layout=False, xticks=[], yticks=[])
    room.set_axis_off()
    room.set_axes_locator(_Outline(legend))


def add_side_key(ax: Axes, title: str, labels: Sequence[str], colours: Sequence[Any]) -> None:
    """Adds a legend beside the axes, for more keys than fit above them."""
    rows = max(4, min(MOST_ROWS, int(5 * ax.bbox.height / ax.figure.dpi) + 2))
    key = Legend(
        ax,
        [Patch(facecolor=colour) for colour in colours],
        labels,
        title=title,
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        ncols=-(-len(labels) // rows),
        **SIDE_STYLE,
    )
    ax.add_artist(key).set_clip_on(False)  # or the layout leaves no room for it


def _columns(ax: Axes, keys: Sequence[Artist]) -> int:
    """The most that fit the axes' width."""
    size = FontProperties(size=STYLE["fontsize"]).get_size_in_points()
    widths = [size * (KEY_WIDTH + LETTER_WIDTH * letters_in(str(key.get_label()))) for key in keys]
    for count in range(len(keys), 1, -1):
        if sum(map(max, np.array_split(widths, count))) <= width_in_points(ax.xaxis):
            return count
    return 1
