"""One chart's tasks in an executor: sent, collected, and stopped when the call ends early."""

import atexit
import contextlib
import os
import queue
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from ..._base.host_os import temporary_folder
from . import progress

Check = Callable[[], None]  # a task calls it between slices. It raises once the task is unwanted
Task = tuple[list[int], tuple[object, ...]]  # its tiles, and its arguments
CANCELLED = "the executor cancelled this chart's tasks: was it closed or restarted?"

_Future = TypeVar("_Future")


class Pool(ABC, Generic[_Future]):
    """The interface through which one chart uses an executor."""

    def __init__(self, check: Check) -> None:
        self.check = check
        self.running: dict[_Future, list[int]] = {}  # the tiles of each task

    @abstractmethod
    def submit(self, function: Callable[..., Any], tasks: Sequence[Task]) -> None:
        """Has the function called with each task's arguments, and adds the tasks to `running`."""

    @abstractmethod
    def finished(self) -> Iterator[tuple[list[int], Any]]:
        """Gives the tiles and the result of each finished task, waiting for one slice at most.

        A task's failure is raised last, so that no other task's result is lost.
        """

    @abstractmethod
    def stop(self) -> None:
        """Ends the tasks of a call that is given up, and does not wait for them."""


class StandardPool(Pool["Future[Any]"]):
    """A pool on a `concurrent.futures.Executor`.

    Such an executor cannot cancel a task that has started. So `stop` creates a file for which the
    tasks look between slices. That reaches the threads and the processes of this machine.
    """

    def __init__(self, executor: Executor) -> None:
        folder = temporary_folder()  # only a stopped run needs to write there
        self._executor, self._stop_file = executor, folder / f"hpdev-stop-{uuid.uuid4().hex}"
        # Finished futures arrive in this queue. `concurrent.futures.wait` is avoided, because
        # Ctrl-C inside it can leave futures locked, and so hang the executor.
        self._done = queue.SimpleQueue[Future[Any]]()
        super().__init__(partial(raise_if_stopped, self._stop_file))

    def submit(self, function: Callable[..., Any], tasks: Sequence[Task]) -> None:
        for tiles, arguments in tasks:
            future = self._executor.submit(function, *arguments)
            self.running[future] = tiles
            future.add_done_callback(self._done.put)

    def finished(self) -> Iterator[tuple[list[int], Any]]:
        done = []
        with contextlib.suppress(queue.Empty):
            done.append(self._done.get(timeout=progress.SLICE_SECONDS))
            while True:
                done.append(self._done.get_nowait())
        for future in sorted(done, key=lambda each: _failure_of(each) is not None):
            if future.cancelled():
                raise RuntimeError(CANCELLED)
            result = future.result()
            yield self.running.pop(future), result

    def stop(self) -> None:
        # The file stays until the exit: Ctrl-C within `submit` leaves a task that nobody knows of.
        with contextlib.suppress(OSError):  # then the tasks only run to their end
            self._stop_file.touch(exist_ok=False)
            atexit.register(self._stop_file.unlink, missing_ok=True)
        # The futures of a broken process pool are not cancelled. It fails them itself, and in
        # Python 3.11 a cancelled one makes it raise before it has ended its workers.
        done = (each for each in self.running if each.done())
        if not any(isinstance(_failure_of(each), BrokenExecutor) for each in done):
            for future in self.running:
                future.cancel()


def _failure_of(done: "Future[Any]") -> BaseException | None:
    return CancelledError() if done.cancelled() else done.exception()


def raise_if_stopped(stop_file: Path) -> None:
    if os.path.exists(stop_file):
        raise CancelledError
