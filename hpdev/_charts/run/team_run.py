"""A chart on this machine's devices: whole on one, or in batches of tiles on one or several."""

import contextlib
import contextvars
import math
import threading
from collections.abc import Callable, Generator
from time import monotonic

from ..._base.errors import DeviceError, warn_caller
from ..._device.auto import run_on
from ..._device.choice import Team
from ..._device.devices import ranked
from ..._device.host_memory import require_room
from ..._device.scheduler import Batch, BatchLimits, Scheduler, interleaved
from ..common.arrays import allocate, bytes_per_point
from .collector import Collector
from .doubts import start_jobs
from .problem import Problem
from .progress import Steps
from .tiles import busy_chains

BATCH_BYTES = 32 << 20  # of results, unless the device needs more points to be busy
BATCH_SECONDS = 1.0  # the usual time of a batch, which is what a killed process may lose
IDLE_SECONDS = 0.02  # between two requests of a device that has no work
# Batches grow until setting one up takes only this share of its time, but not past this length.
SETUP_SHARE, LONGEST_BATCH_SECONDS = 0.01, 10

# Work that yields between its steps, so that the calling thread can report progress.
Turns = Generator[None, None, None]


def run_here(
    problem: Problem, collector: Collector, chosen: str | Team, follow: Callable[[Steps], None]
) -> str | Team:
    """Computes the missing tiles, and returns the devices that were set to work."""

    def run_team(team: Team) -> None:
        follow(_TeamRun(problem, collector, team).steps())

    def run_alone(device: str) -> str:
        if collector.needs_tiles:
            run_team(Team((device,)))
        else:
            with problem.call(device) as place:
                follow(start_jobs(problem, device, place, collector.arrays))
            collector.credit(collector.missing(), [device])
        return device

    able = chosen.able(problem.work.needs_fp64) if isinstance(chosen, Team) else chosen
    if isinstance(able, str):
        return run_on(able, lambda: problem.work, run_alone)
    run_team(able)
    return able


class _TeamRun:
    """One chart's run on a team, with a thread for each device.

    The calling thread works for the host, so that the caller's limit on OpenMP threads applies.
    """

    def __init__(self, problem: Problem, collector: Collector, team: Team) -> None:
        self._problem, self._collector, self._tiles = problem, collector, collector.tiles
        self._devices = ranked(team.devices)
        limits = {device: self._batch_limits(device) for device in self._devices}
        self._require_room(sum(each.least for each in limits.values()))
        missing = collector.missing()
        shares = interleaved(missing, team.fractions) if team.shares else None
        self._scheduler = Scheduler(missing, limits, shares, can_take_over=True)
        self._ended = threading.Event()
        self._is_abandoned = False  # by the caller: nobody then waits for a compiler
        self._failures: list[str] = []
        self._errors: list[BaseException] = []

    def _batch_limits(self, device: str) -> BatchLimits:
        tile_bytes = self._tiles.points_each * bytes_per_point(self._problem.layout)
        least = math.ceil(busy_chains(device, self._tiles.chain[0]) / self._tiles.size)
        return BatchLimits(least, BATCH_BYTES // tile_bytes)

    def _require_room(self, tiles_at_once: int) -> None:
        """Checks that memory holds the batches' own results, beside those of the chart."""
        missing, each = self._collector.missing(), bytes_per_point(self._problem.layout)
        at_once = self._tiles.count_points(missing[:tiles_at_once])
        restored = self._collector.wanted_points - self._tiles.count_points(missing)
        unfilled = self._problem.points - restored
        require_room(at_once * each, "beside the chart's results, its tiles", unfilled * each)

    def steps(self) -> Steps:
        if self._scheduler.is_done:
            return
        for device in self._devices:  # a few tiles go to the likeliest devices
            self._scheduler.assign(device, monotonic())
        own = "cpu" if "cpu" in self._devices else self._devices[0]
        threads, wanted = list[threading.Thread](), self._collector.wanted_points
        try:
            threads += (self._start_thread(each) for each in self._devices if each != own)
            yield self._reached(wanted)
            with contextlib.closing(self._work(own)) as turns:
                for _ in turns:
                    yield self._reached(wanted)
            while not self._ended.wait(IDLE_SECONDS):
                yield self._reached(wanted)
            for thread in threads:  # a device that is still compiling may have a failure to report
                thread.join()
        finally:
            self._is_abandoned = True
            self._ended.set()
            for thread in threads:
                thread.join()
        yield self._reached(wanted)

    def _is_awaited(self) -> bool:
        return not self._is_abandoned

    def _reached(self, wanted: int) -> float:
        """Counts the points done, and passes other threads' warnings and errors to the caller."""
        while self._failures:
            warn_caller(self._failures.pop(0))
        if self._errors:
            raise self._errors.pop(0)
        return max(wanted - self._scheduler.units_left() * self._tiles.points_each, 0)

    def _start_thread(self, device: str) -> threading.Thread:
        def work() -> None:
            try:
                for _ in self._work(device):
                    pass
            except BaseException as error:
                self._errors.append(error)
                self._ended.set()

        context = contextvars.copy_context()
        thread = threading.Thread(target=context.run, args=(work,), name=f"hpdev {device}")
        thread.start()
        return thread

    def _work(self, device: str) -> Turns:
        try:
            with self._problem.call(device) as place:
                while not self._ended.is_set():
                    if batch := self._scheduler.assign(device, monotonic()):
                        yield from self._compute(device, place, batch)
                    else:
                        self._ended.wait(IDLE_SECONDS)
                        yield
        except DeviceError as failure:
            if not self._scheduler.dismiss(device):
                raise
            self._failures.append(f"{device} failed, and the others take its tiles: {failure}")

    def _compute(self, device: str, place: object, batch: Batch) -> Turns:
        part = self._problem.part(self._tiles.places(batch.units))
        results, start = allocate(part.shape, part.layout), monotonic()
        with contextlib.closing(
            start_jobs(part, device, place, results, self._is_awaited)
        ) as steps:
            batch.began = monotonic()
            for reached in steps:
                batch.done = reached / part.points
                yield
                if self._ended.is_set() or not self._scheduler.holds(device, batch):
                    return
        if not self._scheduler.claim(device, batch):
            return
        seconds = monotonic() - batch.began
        self._collector.deliver(list(batch.units), results, [device])
        target = min(max((batch.began - start) / SETUP_SHARE, BATCH_SECONDS), LONGEST_BATCH_SECONDS)
        self._scheduler.finish(device, seconds, target)
        if self._scheduler.is_done:
            self._ended.set()
