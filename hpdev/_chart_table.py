"""A chart as a table, which a notebook shows where there is no picture."""

from collections.abc import Iterator
from enum import IntEnum
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._display import Row, facts, note, panel
from ._enums import Status
from ._grid import names_of
from ._text import assignments, listing

if TYPE_CHECKING:
    from ._chart import Chart

RUN_KEYWORDS = ("time", "transient", "tol", "dt", "section", "strobe", "symbol", "dtype", "device")


def tabulate(chart: "Chart", why_no_picture: str) -> str:
    is_point = chart.status.size == 1
    rows = [*_describe_axes(chart), ("status", tally(chart.status, Status))]
    if chart.status.size:
        rows += [*chart._findings(), *_describe_observables(chart)]
    if is_point:
        state = zip(chart.system.variables, chart.final.ravel(), strict=True)
        rows.append(("final", listing(f"{name} = {value:.6g}" for name, value in state)))
    if fixed := chart._unswept(chart.system.params):
        rows.append(("params", assignments(fixed.items())))
    rows.append(("settings", _describe_run(chart.settings)))
    extent = "one point" if is_point else " x ".join(map(str, chart.status.shape)) + " points"
    remark = "" if is_point else note(f"No picture: {why_no_picture}")
    return panel(f"{type(chart).__name__} of {extent}", facts(rows), remark)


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


def _describe_axes(chart: "Chart") -> Iterator[Row]:
    for key, values in chart.axes.items():
        ranges = "; ".join(map(spread, np.atleast_2d(values.T)))
        extent = ranges if len(values) == 1 else f"{len(values)} values, {ranges}"
        yield ", ".join(names_of(key)), extent if len(values) else "no values"


def _describe_observables(chart: "Chart") -> Iterator[Row]:
    for name, observed in chart.observed.items():
        parts = (f"{field} {spread(values)}" for field, values in observed._asdict().items())
        yield f"observed {name}", ", ".join(parts)


def _describe_run(settings: dict[str, Any]) -> str:
    given = {key: settings[key] for key in RUN_KEYWORDS if settings.get(key) is not None}
    return ", ".join(
        f"{key} = {value:.10g}" if isinstance(value, float) else f"{key} = {value}"
        for key, value in given.items()
    )
