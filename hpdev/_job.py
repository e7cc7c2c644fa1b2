"""A problem as a job of the core, and the thread on which each part of that runs.

The caller's thread takes only what is sure to be brief, since it must see Ctrl-C. It does take
that, because a new thread, with a new team of OpenMP's, would add much to a small chart.
"""

import functools
import itertools
import math
import os
import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from . import _core, _sweep
from ._aside import aside
from ._host_memory import free_memory
from ._problem import Problem
from ._sweep import Arrays, Steps
from ._zig import offer_zig

SHARED_RESULTS = ("status", "final", "observed")
# Within these, a block of steps takes a small part of a slice, and the workspace is small.
LIGHT_VARIABLES, LIGHT_CHARACTERS, LIGHT_COUNT, LIGHT_TAIL_STEPS = 16, 2000, 2048, 20_000
FEW_POINTS = 16
QUICK_SETUP_SECONDS = 0.05  # no compiler is this fast
SETTING_UP = -1.0


def start_job(
    problem: Problem,
    device: str,
    place: object,
    arrays: Arrays,
    waits: Callable[[], bool] = lambda: True,
) -> Steps:
    """Compiles for as long as the caller waits, and gives the steps that fill the arrays."""
    is_on_host, kernel = device == "cpu", _history_of(_kernel_key(problem, device))
    runs_here = is_on_host and _is_light(problem)
    spare = math.inf if runs_here else free_memory(sum(each.nbytes for each in arrays.values()))
    job, start = _create(problem, place, arrays, spare), time.monotonic()
    steps = _advance(job, runs_here and kernel.was_quick, runs_here, is_on_host)
    try:
        while next(steps) == SETTING_UP and waits():
            pass
    except BaseException:
        steps.close()
        raise
    kernel.was_quick = time.monotonic() - start < QUICK_SETUP_SECONDS
    return steps


def _is_light(problem: Problem) -> bool:
    equations, run = problem.equations, problem.run
    step = run.dt or (1 if equations.is_map else 0.05)
    return (
        equations.variables <= LIGHT_VARIABLES
        and sum(len(text or "") for text in equations.texts) <= LIGHT_CHARACTERS
        and max(problem.options) <= LIGHT_COUNT
        and run.tail <= LIGHT_TAIL_STEPS * step
        and (problem.points <= FEW_POINTS or not equations.divides_steps)
    )


@dataclass
class _KernelHistory:
    was_quick: bool = False  # to set up last time, so it is in the cache


@functools.lru_cache(maxsize=64)
def _history_of(key: Hashable) -> _KernelHistory:
    return _KernelHistory()


def _kernel_key(problem: Problem, device: str) -> Hashable:
    """All that may call for another compilation."""
    build = [os.environ.get(name) for name in ("HPDEV_ISA", "HPDEV_CC", "HPDEV_CACHE_DIR")]
    system = (hash(problem.equations.texts), problem.equations.is_map)
    method = (problem.run.dtype, problem.run.tol is None)
    return (device, *build, *system, *method, problem.kind, *problem.options)


def _create(problem: Problem, place: object, arrays: Arrays, spare_bytes: float) -> object:
    # Dask may deliver arrays unaligned and read-only.
    inputs = tuple(
        None if each is None else np.broadcast_to(np.require(each, None, "A"), problem.shape)
        for each in problem.inputs
    )
    separatrix = problem.separatrix and (problem.separatrix[0].copy(), problem.separatrix[1])
    grid = (problem.points, *problem.chain, inputs, separatrix)
    own = tuple(arrays[name] for name in problem.layout if name not in SHARED_RESULTS)
    analysis = (problem.kind, tuple(problem.options), own)
    shared = (arrays[name] for name in SHARED_RESULTS)
    run = problem.run.for_core(spare_bytes)
    offer_zig()
    return _core.create_job(place, problem.equations.handle, run, grid, analysis, *shared)


def _advance(job: object, sets_up_here: bool, runs_here: bool, is_on_host: bool) -> Steps:
    """Gives SETTING_UP until the job is compiled, and then 0.

    It frees the job at the end: a notebook keeps a traceback, and would keep its memory with it.
    """
    slices = _slices(job)
    try:
        if not sets_up_here:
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
        done, reached = _core.advance_job(job, _sweep.SLICE_SECONDS)
        yield reached
