"""Shares a call of linear algebra among a team: each device works through slices of one axis."""

import contextlib
import contextvars
import math
import threading
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.errors import listener, warn_caller
from .._device.auto import Work
from .._device.call import Call
from .._device.choice import Team
from .._device.scheduler import BatchLimits, Scheduler, contiguous
from .member import effort

Worker: TypeAlias = Callable[[slice], None]  # computes one part on one device
# Sets a device up for its parts, given its id and its place of work.
WorkerFactory: TypeAlias = Callable[[str, object], contextlib.AbstractContextManager[Worker]]

_LEAST_EFFORT = 2e9  # operations in a part: some 20 ms of a laptop, which is enough to time
_LEAST_PARTS_EACH = 8  # so that the parts given out before any measurement are an eighth at most

_Flag: TypeAlias = NDArray[np.bool]  # of one element, which the core watches too
_cancelled = contextvars.ContextVar[_Flag | None]("hpdev cancelled", default=None)


def stop_if_cancelled() -> None:
    """Ends this device's work if another has failed. A long part calls it between its steps."""
    if _cancelled.get():
        raise InterruptedError


def least_part(team: Team, length: int, work: Work, grain: int = 1) -> int:
    """The size of the smallest part: enough to time, but small beside a device's even share."""
    wanted = max(math.ceil(length * _LEAST_EFFORT / max(effort(work), 1)), grain)
    return max(min(wanted, length // (_LEAST_PARTS_EACH * len(team.devices))), 1)


def schedule(team: Team, length: int, least: int) -> Scheduler:
    """A scheduler for the indices of an axis. With shares, each device gets its own in one part."""
    indices = range(length)
    limits = dict.fromkeys(team.devices, BatchLimits(length if team.shares else least, length))
    shares = contiguous(indices, team.fractions) if team.shares else None
    return Scheduler(indices, limits, shares, can_take_over=False)


def _work_through(scheduler: Scheduler, device: str, compute: Worker) -> None:
    while batch := scheduler.assign(device, _core.seconds()):
        stop_if_cancelled()
        batch.began = _core.seconds()
        compute(slice(batch.units[0], batch.units[-1] + 1))
        scheduler.finish(device, _core.seconds() - batch.began)


def share(title: str, team: Team, length: int, least: int, start_worker: WorkerFactory) -> None:
    """Computes all `length` indices on the team, in parts of at least `least`.

    The first failure cancels the rest. This returns or raises only when every device has stopped.
    """
    scheduler, cancelled = schedule(team, length, least), np.zeros(1, bool)
    failures: list[BaseException] = []
    notices: list[str] = []

    def work(device: str) -> None:
        try:
            with Call(f"part of {title}", device) as place, start_worker(device, place) as compute:
                _work_through(scheduler, device, compute)
        except InterruptedError:  # another thread has failed, or was interrupted
            pass
        except BaseException as failure:
            failures.append(failure)
            cancelled[0] = True

    def help_out(device: str) -> None:
        _core.become_helper(cancelled)
        listener.set(notices.append)
        work(device)

    busy = [device for device in team.devices if scheduler.assign(device, _core.seconds())]
    # The host works in this thread, where the caller's limit on threads holds.
    own, *others = sorted(busy, key="cpu".__ne__)
    token = _cancelled.set(cancelled)
    try:
        _run_in_threads(lambda: work(own), help_out, others, cancelled)
    finally:
        _cancelled.reset(token)
    if failures:
        raise min(failures, key=lambda failure: isinstance(failure, Exception))  # Ctrl-C first
    for notice in dict.fromkeys(notices):
        warn_caller(notice)


def _run_in_threads(
    own: Callable[[], None],
    task: Callable[[str], None],
    devices: list[str],
    cancelled: _Flag,
) -> None:
    """Runs `own` in this thread, and `task` for each device in a new one, and waits for them all.

    No thread may go on writing the caller's arrays, even after Ctrl-C. An interrupted `Thread.join`
    would mark its thread as stopped, so each thread has an event to wait for instead.
    """

    def run(ended: threading.Event, device: str) -> None:
        try:
            task(device)
        finally:
            ended.set()

    started = []
    try:
        for device in devices:
            ended = threading.Event()
            thread = threading.Thread(
                target=contextvars.copy_context().run, args=(run, ended, device)
            )
            thread.start()
            started.append((ended, thread))
        own()
        for ended, _ in started:
            ended.wait()
    except BaseException:
        cancelled[0] = True
        raise
    finally:
        for ended, thread in started:
            while not ended.is_set():
                with contextlib.suppress(KeyboardInterrupt):  # the first one is being raised
                    ended.wait()
            thread.join()
