"""A chart as CSV: a row for each point, or for each sample of an orbit."""

import csv
import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.text import inert
from .._charts.chart import Chart
from .._charts.common.codes import Status
from .._charts.common.grid import names_of
from .._charts.common.labels import Labelled, label_of

CSV_SUFFIX = ".csv"
SAMPLE = "sample"  # the one dimension of results that goes down the rows, as the grid's do
CELLS_AT_ONCE = 100_000


class Columns(NamedTuple):
    """The columns that come from one array."""

    names: list[str]
    values: NDArray[Any]  # of shape (*grid, samples, ...), in which 1 stands for a repeat
    words: dict[int, str] | None = None  # for codes


def is_csv(path: str) -> bool:
    return Path(path).suffix.lower() == CSV_SUFFIX


def write_csv(chart: Chart, file: BinaryIO) -> None:
    """Writes a few rows at a time, since a chart's text is many times the size of its arrays."""
    table = [*_axes(chart), *_results(chart)]
    names, header = _distinct([name for columns in table for name in columns.names]), io.StringIO()
    # The quotes keep a name in one cell, whichever separator a spreadsheet expects.
    csv.writer(header, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow(map(inert, names))
    file.write(header.getvalue().encode())
    shape = (*chart.status.shape, chart.settings["samples"] if _has_samples(chart) else 1)
    rows, step = int(np.prod(shape)), max(1, CELLS_AT_ONCE // len(names))
    for first in range(0, rows, step):
        places = np.unravel_index(np.arange(first, min(first + step, rows)), shape)
        cells = np.hstack([_cells(columns, shape, places) for columns in table])
        file.write("".join(",".join(row) + "\n" for row in cells.tolist()).encode())


def has_ok_point(path: str) -> bool:
    """Whether a chart's CSV has one. No cell but a status is spelt so."""
    with open(path, "rb") as file:
        return any(Status.OK.name.encode() in line.strip().split(b",") for line in file)


def _has_samples(chart: Chart) -> bool:
    return SAMPLE in chart._labelled_coordinates()


def _axes(chart: Chart) -> Iterator[Columns]:
    for position, (key, values) in enumerate(chart.axes.items()):
        shape = [len(values) if other == position else 1 for other in range(len(chart.axes) + 1)]
        names = [label_of(chart.system, name) for name in names_of(key)]
        yield Columns(names, values.reshape(*shape, len(names)))


def _results(chart: Chart) -> Iterator[Columns]:
    coordinates = chart._labelled_coordinates()
    for name, result in chart._labelled_results().items():
        if name == "x0" or (name == "final" and _has_samples(chart)):  # an input; the last row
            continue
        values = result.values
        if SAMPLE not in result.dimensions:
            values = np.expand_dims(values, chart.status.ndim)
        words = {int(code): code.name for code in result.codes} if result.codes else None
        yield Columns(_names(name, result, coordinates), values, words)


def _names(name: str, result: Labelled, coordinates: dict[str, Labelled]) -> list[str]:
    """Such as exponents.1 and final.x. States and observables need only the user's own names."""
    labels = (coordinates[key].values.tolist() for key in result.dimensions if key != SAMPLE)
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
