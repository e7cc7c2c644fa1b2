"""A problem's jobs, and then a longer run of the orbits that have not shown their attractor.

Each orbit's own run decides that, so the results still do not depend on tiles or devices.
"""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..common.arrays import Arrays, allocate, by_point, bytes_per_point
from ..common.codes import Status
from ..common.settings import Run
from . import stiff
from .problem import Problem
from .progress import Steps

TIMES_LONGER = 10


def start_jobs(
    problem: Problem,
    device: str,
    place: object,
    arrays: Arrays,
    waits: Callable[[], bool] = lambda: True,
) -> Steps:
    """As `stiff.start_jobs`. A point counts as half done until it is known to need no more runs."""
    first = stiff.start_jobs(problem, device, place, arrays, waits)
    if "standing" not in arrays:
        return first
    steps = _both(first, problem, device, place, arrays)
    next(steps)  # so that closing these closes the first job too
    return steps


def _both(first: Steps, problem: Problem, device: str, place: object, arrays: Arrays) -> Steps:
    with contextlib.closing(first):
        yield 0
        for reached in first:
            yield (max(reached, 0) + _count_finished(arrays)) / 2
    doubts = np.flatnonzero(_in_doubt(arrays))
    rows = {name: by_point(values, problem.shape) for name, values in arrays.items()}
    most = max(stiff.PART_BYTES // bytes_per_point(problem.layout), 1)
    for done in range(0, len(doubts), most):
        points = doubts[done : done + most]
        part = _going_on(problem, points, rows["final"][points])
        results = allocate(part.shape, part.layout)
        jobs = stiff.start_jobs(part, device, place, results, lambda: False)
        with contextlib.closing(jobs):
            for reached in jobs:
                yield problem.points - (len(doubts) - done - max(reached, 0)) / 2
        _take(results, rows, points)


def _going_on(problem: Problem, points: NDArray[np.intp], ends: NDArray[Any]) -> Problem:
    """Under a forcing or a delay, an end is no start. Such orbits begin again."""
    part = replace(problem, run=_longer(problem.run)).part(points[:, None])
    if problem.equations.has_delay or _core.system_is_driven(problem.equations.handle):
        return part
    starts = tuple(np.ascontiguousarray(each[:, None], float) for each in ends.T)
    return replace(part, inputs=(*part.inputs[: -len(starts)], *starts), separatrix=None)


def _take(longer: Arrays, rows: Arrays, points: NDArray[np.intp]) -> None:
    """A longer run that stalls leaves its point as it was."""
    status = longer["status"][:, 0]
    has_escaped = status == Status.ESCAPED
    has_ended = has_escaped | (status == Status.OK)
    # These stay as the call's own time has left them, and so does the trace of a transient chaos.
    where = {"final": has_escaped, "observed": has_escaped}
    where["early_rates"] = has_ended & (rows["early_rates"][points, 0] == 0)
    for name, values in longer.items():
        taken = where.get(name, has_ended)
        rows[name][points[taken]] = values[taken, 0]


def _in_doubt(arrays: Arrays) -> NDArray[np.bool_]:
    is_ok = arrays["status"] == Status.OK.value
    return np.asarray(is_ok & (arrays["standing"] >= _core.DOUBTFUL_STANDING))


def _count_finished(arrays: Arrays) -> int:
    status = arrays["status"]
    waits = (status == Status.PENDING.value) | (status == _core.STIFF_STATUS) | _in_doubt(arrays)
    return status.size - int(np.count_nonzero(waits))


def _longer(run: Run) -> Run:
    return replace(
        run,
        time=run.time and TIMES_LONGER * run.time,
        transient=TIMES_LONGER * run.transient,
        max_steps=run.max_steps and TIMES_LONGER * run.max_steps,
    )
