"""Results as CSV: a row for each point, each sample of an orbit, or each attractor of a point."""

import csv
import io
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.text import inert
from .._charts.attractors import AttractorChart
from .._charts.basins import BasinChart
from .._charts.chart import Chart
from .._charts.common.codes import Regime, Status
from .._charts.common.grid import names_of
from .._charts.common.labels import Labelled, label_of
from .._charts.curves import Curve

CSV_SUFFIX = ".csv"
# The dimension of a kind's results that goes down the rows, as the grid's do.
DOWN_THE_ROWS = {"orbit": "sample", "attractors": "attractor"}
CELLS_AT_ONCE = 100_000


class Columns(NamedTuple):
    """The columns that come from one array."""

    names: list[str]
    values: NDArray[Any]  # of shape (*grid, rows of a point, ...), in which 1 stands for a repeat
    words: dict[int, str] | None = None  # for codes


def is_csv(path: str) -> bool:
    return Path(path).suffix.lower() == CSV_SUFFIX


def write_csv(chart: Chart, file: BinaryIO) -> None:
    """Writes a few rows at a time, since a chart's text is many times the size of its arrays."""
    table = [*_axes(chart), *_results(chart)]
    names = [name for columns in table for name in columns.names]
    file.write(_header(names).encode())
    shape = np.broadcast_shapes(*(each.values.shape[: chart.status.ndim + 1] for each in table))
    rows, step = int(np.prod(shape)), max(1, CELLS_AT_ONCE // len(names))
    for first in range(0, rows, step):
        places = np.unravel_index(np.arange(first, min(first + step, rows)), shape)
        if isinstance(chart, AttractorChart):  # no padding, but a row for a point that has none
            is_kept = places[-1] < np.maximum(chart.count[places[:-1]], 1)
            places = tuple(each[is_kept] for each in places)
        if len(places[0]):
            cells = np.hstack([_cells(columns, shape, places) for columns in table])
            file.write("".join(",".join(row) + "\n" for row in cells.tolist()).encode())


def curves_as_csv(curves: Sequence[Curve], window: Sequence[str], variables: Sequence[str]) -> str:
    lines = [_header([*window, *(f"state.{name}" for name in variables), "curve", "kind"])]
    for number, curve in enumerate(curves):
        numbers = np.hstack([curve.points, curve.states]).astype(str).tolist()
        lines += [",".join([*row, str(number), curve.kind]) + "\n" for row in numbers]
    return "".join(lines)


def has_ok_point(path: str) -> bool:
    """Whether a chart's CSV has one. No cell but a status is spelt so."""
    with open(path, "rb") as file:
        return any(Status.OK.name.encode() in line.strip().split(b",") for line in file)


def _header(names: list[str]) -> str:
    """The quotes keep a name in one cell, whichever separator a spreadsheet expects."""
    line, cells = io.StringIO(), map(inert, _distinct(names))
    csv.writer(line, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow(cells)
    return line.getvalue()


def _axes(chart: Chart) -> Iterator[Columns]:
    for position, (key, values) in enumerate(chart.axes.items()):
        shape = [len(values) if other == position else 1 for other in range(len(chart.axes) + 1)]
        names = [label_of(chart.system, name) for name in names_of(key)]
        yield Columns(names, values.reshape(*shape, len(names)))


def _results(chart: Chart) -> Iterator[Columns]:
    coordinates, down = chart._labelled_coordinates(), DOWN_THE_ROWS.get(chart._kind)
    for name, result in _tabulated(chart).items():
        values = result.values
        if down not in result.dimensions:
            values = np.expand_dims(values, chart.status.ndim)
        words = {int(code): code.name for code in result.codes} if result.codes else None
        labels = [coordinates[key].values.tolist() for key in result.dimensions if key != down]
        yield Columns(_names(name, labels), values, words)


def _tabulated(chart: Chart) -> dict[str, Labelled]:
    """The results that have columns. x0 is an input, and an orbit's `final` is its last row."""
    results = chart._labelled_results()
    results.pop("x0", None)
    if chart._kind == "orbit":
        del results["final"]
    if isinstance(chart, BasinChart):
        return {"label": results["label"], **dict(_attractors_of_starts(chart)), **results}
    if isinstance(chart, AttractorChart):
        return _attractors_of_points(chart, results)
    return results


def _attractors_of_starts(chart: BasinChart) -> Iterator[tuple[str, Labelled]]:
    """The attractor that each start reaches. The label -1 picks the blank after the last."""
    for name, each in chart._labelled_coordinates().items():
        if each.dimensions[0] == "attractor" != name:
            values = _with_blank(name, each, 0).values[chart.label]
            yield name, each._replace(values=values, dimensions=each.dimensions[1:])


def _attractors_of_points(
    chart: AttractorChart, results: dict[str, Labelled]
) -> dict[str, Labelled]:
    """What belongs to single samples has no place in a table of attractors."""
    count = chart.count[..., None]
    numbers = np.arange(chart.fraction.shape[-1] + 1)
    table = {"attractor": Labelled(np.where(numbers < count, numbers, -1), "", ("attractor",))}
    for name, each in results.items():
        if "attractor" in each.dimensions:
            table[name] = _with_blank(name, each, chart.status.ndim)
        elif "sample" not in each.dimensions:
            table[name] = each
    return table


def _with_blank(name: str, result: Labelled, axis: int) -> Labelled:
    """Appends an entry that stands for no attractor."""
    widths = [(0, int(other == axis)) for other in range(result.values.ndim)]
    blank = Regime.UNDEFINED if result.codes else 0 if name == "fraction" else np.nan
    return result._replace(values=np.pad(result.values, widths, constant_values=blank))


def _names(name: str, labels: list[list[Any]]) -> list[str]:
    """Such as exponents.1 and final.x. States and observables need only the user's own names."""
    prefix = [] if name in ("states", "observed") else [name]
    return [".".join(map(str, [*prefix, *parts])) for parts in itertools.product(*labels)]


def _distinct(names: list[str]) -> list[str]:
    """A user's name that a later column has too, such as status, gains an underscore."""
    taken: dict[str, None] = {}
    for name in reversed(names):
        while name in taken:
            name += "_"
        taken[name] = None
    return list(reversed(taken))


def _cells(
    columns: Columns, shape: tuple[int, ...], places: tuple[NDArray[np.intp], ...]
) -> NDArray[np.str_]:
    """The text of some rows. A number has the fewest digits that give it back exactly."""
    whole = np.broadcast_to(columns.values, (*shape, *columns.values.shape[len(shape) :]))
    values = whole[places].reshape(len(places[0]), -1)
    if columns.words:
        return np.asarray(np.vectorize(columns.words.get, otypes=[str])(values))
    return np.asarray((values.astype(np.int8) if values.dtype == bool else values).astype(str))
