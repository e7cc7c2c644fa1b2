"""The numbers along an axis, as a journal would print them."""

import re

from matplotlib.axis import Axis
from matplotlib.ticker import AutoLocator, ScalarFormatter

POINTS_PER_INCH = 72
DIGIT_WIDTH = 0.65  # in sizes of the font
PLAIN_POWERS = (-4, 5)  # beyond these, the numbers share a power of ten
ROOM_OF_AXES = 0.9  # a layout may yet take the rest of their width


def tidy_numbers(axis: Axis) -> None:
    """Writes a common factor as a power of ten, with no sum beside it, and keeps numbers apart."""
    formatter = axis.get_major_formatter()
    if not isinstance(formatter, ScalarFormatter):
        return
    formatter.set_useOffset(False)
    formatter.set_powerlimits(PLAIN_POWERS)
    locator = axis.get_major_locator()
    if axis is axis.axes.xaxis and isinstance(locator, AutoLocator):
        for bins in range(len(axis.get_majorticklocs()) - 2, 1, -1):
            if _numbers_fit(axis):
                break
            locator.set_params(nbins=bins)
    formatter.set_locs(axis.get_majorticklocs().tolist())
    if formatter.get_offset():
        formatter.set_useMathText(True)


def letters_in(label: str) -> int:
    """About how many it shows. To measure it would take a renderer, and the parser of mathtext."""
    return len(re.sub(r"\\[A-Za-z]+|[${}]", "", label))


def width_in_points(axis: Axis) -> float:
    return float(axis.axes.bbox.width / axis.axes.figure.dpi * POINTS_PER_INCH)


def _numbers_fit(axis: Axis) -> bool:
    places, (low, high) = axis.get_majorticklocs().tolist(), axis.get_view_interval()
    labels = axis.get_major_formatter().format_ticks(places)
    digits = max(map(letters_in, labels))
    size = float(axis.get_major_ticks()[0].label1.get_fontsize())
    room = ROOM_OF_AXES * width_in_points(axis) * abs((places[1] - places[0]) / (high - low))
    return bool(DIGIT_WIDTH * size * (digits + 1) <= room)
