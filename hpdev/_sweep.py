"""The loop that drives a chart's job, and the arrays that the job fills."""

import math
import sys
import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._devices import Work, describe
from ._enums import Status
from ._grid import Grid
from ._settings import Run

Arrays = dict[str, NDArray[Any]]
Layout = Mapping[str, tuple[tuple[int, ...], str]]  # each array's shape at one point, and its type

SLICE_SECONDS = 0.1  # Ctrl-C and the progress bar get their turn between slices
QUIET_SECONDS = 1.0  # a shorter run shows no bar
# A GPU gives each point one thread: it needs many of them, and each must be small.
LEAST_POINTS_FOR_GPU, MOST_NUMBERS_FOR_GPU = 10_000, 500

# Takes the bar's place: it gets the share that is done after each slice, and raises to cancel.
watcher: ContextVar[Callable[[float], None] | None] = ContextVar("hpdev watcher", default=None)


def size_up(grid: Grid, run: Run, vectors: int) -> Work:
    """A chart that does not suit a GPU counts as no work."""
    points, variables = math.prod(grid.shape), len(grid.system.variables)
    numbers = variables * (1 + vectors)  # that each point integrates
    suits_gpu = points >= LEAST_POINTS_FOR_GPU * grid.chain[0] and numbers <= MOST_NUMBERS_FOR_GPU
    per_unit_of_time = 10 if grid.system._is_map else 30 / run.dt if run.dt else 300
    operations = points * numbers * run.duration * per_unit_of_time
    return Work(operations if suits_gpu else 0, 0, 0, 0, run.dtype == "float64")


def allocate(grid: Grid, layout: Layout) -> Arrays:
    """Refuses at once what would not fit, as the system itself may promise memory that it lacks."""
    per_point = sum(math.prod(shape) * np.dtype(kind).itemsize for shape, kind in layout.values())
    needed, memory = math.prod(grid.shape) * per_point, describe("cpu").device.memory
    if needed > memory:
        raise MemoryError(
            f"the results of a {' x '.join(map(str, grid.shape))} grid need "
            f"{needed / 2**30:.1f} GiB, and this machine has {memory / 2**30:.1f} GiB"
        )
    arrays = {name: np.empty((*grid.shape, *shape), kind) for name, (shape, kind) in layout.items()}
    arrays["status"].fill(Status.PENDING)
    return arrays


def run_job(job: object, points: int, label: str, progress: bool) -> None:
    """Frees the job at the end: a notebook keeps a traceback, and would keep its memory with it."""
    try:
        if watch := watcher.get():
            _advance_watched(job, points, watch)
        else:
            _advance_to_end(job, points, label, progress)
    finally:
        _core.free_job(job)


def _advance_watched(job: object, points: int, watch: Callable[[float], None]) -> None:
    done, reached = False, 0.0
    while not done:
        watch(reached / max(points, 1))
        done, reached = _core.advance_job(job, SLICE_SECONDS)


def _advance_to_end(job: object, points: int, label: str, progress: bool) -> None:
    shows_bar = progress and sys.stderr is not None
    quiet_until = time.monotonic() + QUIET_SECONDS if shows_bar else math.inf
    done, reached = False, 0.0
    while not done and time.monotonic() < quiet_until:
        done, reached = _core.advance_job(job, SLICE_SECONDS)
    if done:
        return
    from ._progress import Bar  # not at the top: tqdm takes longer to import than all of hpdev

    with Bar(total=points, initial=int(reached), desc=label, unit=" points", smoothing=0.05) as bar:
        while not done:
            done, reached = _core.advance_job(job, SLICE_SECONDS)
            bar.update(int(reached) - bar.n)
