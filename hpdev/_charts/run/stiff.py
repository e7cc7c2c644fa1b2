"""A problem's job, and then those that take some of its points again: with stiff steps, or with a
longer history where a delay spans too many steps."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..common.arrays import Arrays, allocate, by_point, bytes_per_point, pieces
from ..common.codes import Status
from ..common.methods import STIFF, Method
from ..common.settings import Run
from .job import start_job
from .problem import Problem
from .progress import Steps

PART_BYTES = 32 << 20  # of the results that a stiff job holds beside the chart's
LONGER_HISTORY = 32


def start_jobs(
    problem: Problem,
    device: str,
    place: object,
    arrays: Arrays,
    waits: Callable[[], bool] = lambda: True,
) -> Steps:
    """As `start_job`, but the steps leave no point with the core's status for stiffness."""
    steps = _both(start_job(problem, device, place, arrays, waits), problem, device, place, arrays)
    next(steps)  # so that closing these closes the first job too
    return steps


def _both(first: Steps, problem: Problem, device: str, place: object, arrays: Arrays) -> Steps:
    reached = 0.0
    with contextlib.closing(first):
        yield reached
        for reached in first:
            yield reached
    if reached == problem.points:
        return
    run, status = _second_run(problem.run), arrays["status"]
    for points in _stiff_chains(problem, status.reshape(-1)):
        part = replace(problem, run=run).part(points)
        results = allocate(part.shape, part.layout)
        count = int(np.count_nonzero(status.flat[points] == _core.STIFF_STATUS))
        try:
            with contextlib.closing(
                start_job(part, device, place, results, lambda: False)
            ) as steps:
                for done in steps:
                    yield reached + count * max(done, 0) / part.points
        except MemoryError:
            if not run.history:
                raise
            # Only the first history was counted. The other points must not be lost for this one.
            status.flat[points[status.flat[points] == _core.STIFF_STATUS]] = Status.STALLED
        else:
            for name, values in results.items():
                by_point(arrays[name], problem.shape)[points] = values
        reached += count


def _second_run(run: Run) -> Run:
    if not run.history:
        return replace(run, method=Method("stiff", STIFF))
    method = run.method._replace(finds_stiffness=False)
    return replace(run, method=method, history=LONGER_HISTORY * run.history)


def _stiff_chains(problem: Problem, status: NDArray[np.int8]) -> Iterator[NDArray[np.int64]]:
    """The points of each chain that has a stiff one, in parts, with a row for each chain."""
    length = problem.chain[0]
    chains = range(problem.points // length)
    most = max(PART_BYTES // (length * bytes_per_point(problem.layout)), 1)
    for piece in pieces(len(chains), length):
        own = chains[piece]
        points = np.empty((len(own), length), np.int64)
        _core.chain_points(*problem.chain, own.start, own.stop, points)
        stiff = points[(status[points] == _core.STIFF_STATUS).any(axis=1)]
        yield from (stiff[first : first + most] for first in range(0, len(stiff), most))
