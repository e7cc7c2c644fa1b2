"""A problem as a job of the core, and the thread on which each part of that runs.

The caller's thread takes only what is sure to be brief, since it must see Ctrl-C. It does take
that, because a new thread, with a new team of OpenMP's, would add much to a small chart.
"""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from ... import _core
from ..._base.aside import aside
from ..._device.host_memory import free_memory
from ..._device.zig import offer_zig
from ..common.arrays import Arrays
from ..common.time_scale import USUAL_STEP
from . import progress
from .problem import Problem
from .progress import Steps

# A problem is light within these limits. A block of its steps then takes a small part of a slice,
# and its workspace is small.
LIGHT_VARIABLES, LIGHT_CHARACTERS, LIGHT_COUNT, LIGHT_TAIL_STEPS = 16, 2000, 2048, 20_000
FEW_POINTS = 16
SETTING_UP = -1.0


def start_job(
    problem: Problem,
    device: str,
    place: object,
    arrays: Arrays,
    waits: Callable[[], bool] = lambda: True,
) -> Steps:
    """Compiles for as long as the caller waits, and gives the steps that fill the arrays."""
    is_on_host = device == "cpu"
    runs_here = is_on_host and _is_light(problem)
    spare = math.inf if runs_here else free_memory(sum(each.nbytes for each in arrays.values()))
    steps = _advance(_create(problem, place, arrays, spare), runs_here, is_on_host)
    try:
        while next(steps) == SETTING_UP and waits():
            pass
    except BaseException:
        steps.close()
        raise
    return steps


def _is_light(problem: Problem) -> bool:
    equations, run = problem.equations, problem.run
    step = run.dt or (1 if equations.is_map else USUAL_STEP)
    return (
        equations.variables <= LIGHT_VARIABLES
        and not equations.has_delay
        and sum(len(text or "") for text in equations.texts) <= LIGHT_CHARACTERS
        and max(problem.options.values(), default=0) <= LIGHT_COUNT
        and run.tail <= LIGHT_TAIL_STEPS * step
        and (problem.points <= FEW_POINTS or not equations.divides_steps)
    )


def _create(problem: Problem, place: object, arrays: Arrays, spare_bytes: float) -> object:
    # Dask may deliver arrays unaligned and read-only.
    inputs = tuple(
        None if each is None else np.broadcast_to(np.require(each, None, "A"), problem.shape)
        for each in problem.inputs
    )
    separatrix = problem.separatrix and (problem.separatrix[0].copy(), problem.separatrix[1])
    grid = (problem.points, *problem.chain, inputs, separatrix)
    task = (
        problem.equations.handle,
        problem.run.for_core(spare_bytes),
        problem.kind,
        problem.options,
    )
    offer_zig()
    return _core.create_job(place, task, grid, dict(arrays))


def _advance(job: object, runs_here: bool, is_on_host: bool) -> Steps:
    """Gives SETTING_UP until the job is compiled, and then 0.

    It frees the job at the end: a notebook keeps a traceback, and would keep its memory with it.
    """
    slices = _slices(job)
    try:
        if runs_here and _core.set_up_from_cache(job):
            yield 0
        else:
            first = itertools.islice(slices, 1 if runs_here else None)
            # A driver's call must end before the process does, and its library with it.
            yield from aside(first, SETTING_UP, is_daemon=is_on_host)
        if runs_here:
            yield from slices
    finally:
        _core.free_job(job)


def _slices(job: object) -> Iterator[float]:
    done = False
    while not done:
        done, reached = _core.advance_job(job, progress.SLICE_SECONDS)
        yield reached
