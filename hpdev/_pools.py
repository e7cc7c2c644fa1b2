"""One chart's tasks in an executor: sent, collected, and stopped when the call ends early."""

import contextlib
import os
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    wait,
)
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from . import _sweep

Check = Callable[[], None]  # a task calls it between slices. It raises once the task is unwanted
CANCELLED = "the executor cancelled this chart's tasks: was it closed or restarted?"

_Future = TypeVar("_Future")


class Pool(ABC, Generic[_Future]):
    def __init__(self, check: Check) -> None:
        self.check = check
        self.running: dict[_Future, list[int]] = {}  # the tiles of each task

    @abstractmethod
    def submit(self, tiles: list[int], function: Callable[..., Any], *arguments: object) -> None:
        pass

    @abstractmethod
    def finished(self) -> Iterator[tuple[list[int], Any]]:
        """Waits for one slice at most. A failure comes last, so that it loses no other result."""

    @abstractmethod
    def stop(self) -> None:
        """Ends the tasks that are left, and does not wait for them."""


class StandardPool(Pool["Future[Any]"]):
    """A future that has started cannot be cancelled. So a file tells its task to stop, which
    reaches the threads and the processes of this machine."""

    def __init__(self, executor: Executor) -> None:
        # tempfile would insist on a writable folder, which a run that ends well never needs.
        folder = Path(os.environ.get("TMPDIR") or "/tmp").absolute()
        self._executor, self._stop_file = executor, folder / f"hpdev-stop-{uuid.uuid4().hex}"
        super().__init__(partial(raise_if_stopped, self._stop_file))

    def submit(self, tiles: list[int], function: Callable[..., Any], *arguments: object) -> None:
        self.running[self._executor.submit(function, *arguments)] = tiles

    def finished(self) -> Iterator[tuple[list[int], Any]]:
        wait(self.running, _sweep.SLICE_SECONDS, FIRST_COMPLETED)
        done = [each for each in self.running if each.done()]  # `wait` overlooks cancelled ones
        for future in sorted(done, key=lambda each: _failure_of(each) is not None):
            if isinstance(_failure_of(future), CancelledError):
                raise RuntimeError(CANCELLED)
            result = future.result()
            yield self.running.pop(future), result

    def stop(self) -> None:
        # A broken process pool fails its futures itself, and in Python 3.11 trips over a cancelled
        # one, with workers left alive.
        done = (each for each in self.running if each.done())
        if any(isinstance(_failure_of(each), BrokenExecutor) for each in done):
            return
        # From the last, or the workers would start the next ones meanwhile.
        started = [each for each in reversed(self.running) if not (each.cancel() or each.done())]
        if started:
            with contextlib.suppress(OSError):  # then they only run to their end
                _signal_until_done(self._stop_file, started)


def _failure_of(done: "Future[Any]") -> BaseException | None:
    return CancelledError() if done.cancelled() else done.exception()


def _signal_until_done(path: Path, futures: "list[Future[Any]]") -> None:
    def remove_after_the_last(_: object) -> None:
        if all(future.done() for future in futures):
            path.unlink(missing_ok=True)

    path.touch(exist_ok=False)
    for future in futures:
        future.add_done_callback(remove_after_the_last)


def raise_if_stopped(stop_file: Path) -> None:
    if os.path.exists(stop_file):
        raise CancelledError
