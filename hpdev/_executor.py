"""A chart's tiles as the tasks of a Dask client, or of any other executor."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from typing import Any, NamedTuple

from . import _sweep
from ._choice import Team, request_team
from ._collector import Collector
from ._devices import Work, run_on
from ._errors import listener, warn_caller
from ._problem import Problem
from ._sweep import Arrays, Steps, allocate, bytes_per_point
from ._team_run import run_here
from ._tiles import Tiles, busy_chains
from ._version import __version__

# About half a second of one thread, beside which a task's own cost is small. Even so, a small chart
# is cut into a fair number of tasks.
TASK_OPERATIONS, FEWEST_TASKS = 2e10, 32
TASK_BYTES = 64 << 20  # of results, unless the device needs more points to be busy
MOST_BYTES_SUBMITTED = 256 << 20  # of inputs, that wait in the executor


class Outcome(NamedTuple):
    results: Arrays
    devices: list[str]
    warnings: list[str]


def as_executor(given: Any) -> Executor:
    """Two calls' tasks may look alike, and must not be taken for the same."""
    executor = given.get_executor(pure=False) if hasattr(given, "get_executor") else given
    if not isinstance(executor, Executor):
        raise TypeError(
            f"executor must be a Dask Client or a concurrent.futures.Executor, not {given!r}"
        )
    return executor


def run_there(executor: Executor, problem: Problem, collector: Collector, device: object) -> Steps:
    """The executor does all the scheduling, and Dask replaces the tasks of a worker that dies."""
    if not (missing := collector.missing()):
        return
    tiles, running = collector.tiles, dict[Future[Any], list[int]]()
    reached = collector.wanted_points - tiles.count_points(missing)
    try:
        running[
            executor.submit(survey_worker, __version__, device, problem.work, tiles.chain[0])
        ] = []
        while not (surveys := list(_finished(running))):
            yield reached
        waiting = deque(_group(missing, _task_size(problem, tiles, surveys[0][1])))
        inputs = problem.part(tiles.places(waiting[0])).inputs
        most = MOST_BYTES_SUBMITTED / (1 + sum(x.nbytes for x in inputs if x is not None))
        warned: set[str] = set()
        while waiting or running:
            while waiting and len(running) < max(most, FEWEST_TASKS):
                numbers = waiting.popleft()
                part = problem.part(tiles.places(numbers))
                running[executor.submit(compute_part, part, device)] = numbers
            for numbers, outcome in _finished(running):
                collector.deliver(numbers, outcome.results, outcome.devices)
                reached += tiles.count_points(numbers)
                _warn_once(outcome.warnings, warned)
            yield reached
    finally:
        for future in running:
            future.cancel()


def _task_size(problem: Problem, tiles: Tiles, busy: int) -> int:
    """In tiles."""
    worthwhile = TASK_OPERATIONS / (problem.operations_each * tiles.points_each)
    fitting = TASK_BYTES / (bytes_per_point(problem.layout) * tiles.points_each)
    return math.ceil(max(min(worthwhile, fitting, len(tiles) / FEWEST_TASKS), busy / tiles.size))


def _group(numbers: list[int], size: int) -> Iterator[list[int]]:
    return (numbers[first : first + size] for first in range(0, len(numbers), size))


def _finished(running: dict[Future[Any], list[int]]) -> Iterator[tuple[list[int], Any]]:
    """A failure comes last, so that it loses none of the others."""
    wait(running, _sweep.SLICE_SECONDS, FIRST_COMPLETED)
    done = [each for each in running if each.done()]  # `wait` overlooks some that are cancelled
    for future in sorted(done, key=lambda each: each.cancelled() or each.exception() is not None):
        try:
            result = future.result()
        except CancelledError:
            raise RuntimeError(
                "the executor cancelled this chart's tasks: was it closed or restarted?"
            ) from None
        yield running.pop(future), result


def _warn_once(messages: list[str], warned: set[str]) -> None:
    for message in set(messages) - warned:
        warned.add(message)
        warn_caller(f"on a worker: {message}")


# What the workers run.


def survey_worker(version: str, device: object, work: Work, chain_length: int) -> int:
    """How many chains keep this worker busy."""
    if version != __version__:
        raise RuntimeError(f"a worker has hpdev {__version__}, and this process has {version}")
    chosen = request_team(device)
    if isinstance(chosen, Team):
        return sum(busy_chains(each, chain_length) for each in chosen.devices)
    return run_on(chosen, lambda: work, lambda each: busy_chains(each, chain_length))


def compute_part(part: Problem, device: object) -> Outcome:
    results, warnings = allocate(part.shape, part.layout), list[str]()
    collector = Collector(results, part.tiles(), slice(None), None)
    exhaust: Callable[[Steps], None] = deque[float](maxlen=0).extend
    token = listener.set(warnings.append)
    try:
        run_here(part, collector, request_team(device), exhaust)
    finally:
        listener.reset(token)
    return Outcome(results, collector.devices(), warnings)
