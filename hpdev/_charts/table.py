"""The rows of a chart's table, which a notebook shows where there is no picture."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.display import Row
from .common.grid import Axes, names_of

RUN_KEYWORDS = (
    "time",
    "transient",
    "tol",
    "dt",
    "section",
    "strobe",
    "symbol",
    "alphabet",
    "dtype",
    "device",
)


def spread(values: NDArray[Any]) -> str:
    """The value of one point, or the range over a grid."""
    known = values[~np.isnan(values)]
    if not known.size:
        return "NaN"
    low, high = f"{known.min():.6g}", f"{known.max():.6g}"
    return low if low == high else f"{low} to {high}"


def tally(codes: NDArray[np.int8], meanings: type[IntEnum]) -> str:
    return shares({meaning.name: codes == meaning for meaning in meanings})


def shares(groups: dict[str, NDArray[np.bool_]]) -> str:
    """The group of one point, or how many points of a grid are in each."""
    counted = [
        name if members.size == 1 else f"{np.count_nonzero(members)} {name}"
        for name, members in groups.items()
        if members.any()
    ]
    return ", ".join(counted) or "none"


def describe_axes(axes: Axes) -> Iterator[Row]:
    """Gives a row for each axis, with its names, its length and its range."""
    for key, values in axes.items():
        ranges = "; ".join(map(spread, np.atleast_2d(values.T)))
        extent = ranges if len(values) == 1 else f"{len(values)} values, {ranges}"
        yield ", ".join(names_of(key)), extent if len(values) else "no values"


def describe_run(settings: dict[str, Any]) -> str:
    given = {key: settings[key] for key in RUN_KEYWORDS if settings.get(key) is not None}
    return ", ".join(
        f"{key} = {value:.10g}" if isinstance(value, float) else f"{key} = {value}"
        for key, value in given.items()
    )
