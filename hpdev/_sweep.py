"""The size of a chart, its arrays, and the loop that follows the work on them."""

import contextlib
import math
import sys
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._auto import Work
from ._enums import Status
from ._grid import Grid
from ._host_memory import require_room
from ._settings import Run
from ._system import System

Arrays = dict[str, NDArray[Any]]
Layout = Mapping[str, tuple[tuple[int, ...], str]]  # each array's shape at one point, and its type
Steps = Generator[float, None, None]  # after each slice of work, the points that are done

SLICE_SECONDS = 0.1  # Ctrl-C and the progress bar get their turn between slices
PIECE_NUMBERS = 1 << 20  # and after this many, in a pass over the results
QUIET_SECONDS = 1.0  # a shorter run shows no bar
# A GPU gives each point one thread: it needs many of them, and each must be small.
LEAST_POINTS_FOR_GPU, MOST_NUMBERS_FOR_GPU = 10_000, 500

# Takes the bar's place: it gets the share that is done after each slice, and raises to cancel.
watcher: ContextVar[Callable[[float], None] | None] = ContextVar("hpdev watcher", default=None)


def operations_each(system: System, run: Run, vectors: int) -> float:
    """A rough count for one point."""
    per_unit_of_time = 10 if system._is_map else 30 / run.dt if run.dt else 300
    return len(system.variables) * (1 + vectors) * run.duration * per_unit_of_time


def size_up(grid: Grid, run: Run, vectors: int) -> Work:
    """A chart that does not suit a GPU counts as no work."""
    points = math.prod(grid.shape)
    numbers = len(grid.system.variables) * (1 + vectors)  # that each point integrates
    suits_gpu = points >= LEAST_POINTS_FOR_GPU * grid.chain[0] and numbers <= MOST_NUMBERS_FOR_GPU
    operations = points * operations_each(grid.system, run, vectors)
    return Work(operations if suits_gpu else 0, 0, 0, 0, run.dtype == "float64")


def bytes_per_point(layout: Layout) -> int:
    return sum(math.prod(shape) * np.dtype(kind).itemsize for shape, kind in layout.values())


def require_room_for_results(grid: tuple[int, ...], layout: Layout) -> None:
    sizes = " x ".join(map(str, grid))
    points = f"a {sizes} grid" if len(grid) > 1 else f"{sizes} points" if grid else "one point"
    require_room(math.prod(grid) * bytes_per_point(layout), f"the results of {points}")


def allocate(grid: tuple[int, ...], layout: Layout) -> Arrays:
    require_room_for_results(grid, layout)
    arrays = {name: np.empty((*grid, *shape), kind) for name, (shape, kind) in layout.items()}
    arrays["status"].fill(Status.PENDING)
    return arrays


def pieces(points: int, numbers_each: int, least: int = 1) -> Iterator[slice]:
    """For a pass over finished points, which must let Ctrl-C in."""
    size = max(PIECE_NUMBERS // numbers_each, least)
    return (slice(first, first + size) for first in range(0, points, size))


def by_point(values: NDArray[Any], grid: tuple[int, ...]) -> NDArray[Any]:
    """With one axis for the whole grid. It is a view, if the array is contiguous."""
    return np.ascontiguousarray(values).reshape(math.prod(grid), *values.shape[len(grid) :])


def follow(steps: Steps, points: int, label: str, progress: bool) -> None:
    """Takes the steps to their end, and shows how far they have come."""
    with contextlib.closing(steps):
        if watch := watcher.get():
            watch(0)
            for reached in steps:
                if reached < points:
                    watch(reached / points)
        else:
            _follow_with_bar(steps, points, label, progress)


def _follow_with_bar(steps: Steps, points: int, label: str, progress: bool) -> None:
    shows_bar = progress and sys.stderr is not None
    quiet_until = time.monotonic() + QUIET_SECONDS if shows_bar else math.inf
    reached = 0.0
    while reached >= points > 0 or time.monotonic() < quiet_until:
        if (reached := next(steps, -1)) < 0:
            return
    from ._progress import Bar  # not at the top: tqdm takes longer to import than all of hpdev

    with Bar(total=points, initial=int(reached), desc=label, unit=" points", smoothing=0.05) as bar:
        for reached in steps:
            bar.update(max(int(reached) - bar.n, 0))
