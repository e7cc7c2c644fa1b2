"""Work on a thread of its own, which the caller can abandon.

Python sees Ctrl-C only between calls of the core, and some of those cannot be cut short.
"""

import contextvars
import threading
from collections.abc import Callable, Generator, Iterator
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from .host_os import at_fork

POLL_SECONDS = 0.05
GRACE_SECONDS = 0.1  # in which most abandoned work ends, and gives its memory back
STACK_BYTES = 16 << 20  # for a compiler or a large system, whatever size the user's threads have

_Item = TypeVar("_Item")
_starting = threading.Lock()  # the size of stacks is a setting of the whole process
at_fork(
    before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_starting.release
)


def aside(
    items: Iterator[_Item], latest: _Item, *, is_daemon: bool
) -> Generator[_Item, None, None]:
    """Gives the items as another thread makes them, and the latest again while it waits.

    Once this is closed, the thread ends after the item that it is making. That of a daemon is a
    daemon too, since nothing would close this at exit.
    """
    maker = _Maker(items, is_daemon or threading.current_thread().daemon)
    try:
        if not maker.try_to_start():
            yield from items
            return
        while True:
            try:
                if not (made := maker.made.get(timeout=POLL_SECONDS)):
                    break
                (latest,) = made
            except Empty:
                pass
            yield latest
        maker.join()
        if maker.errors:
            raise maker.errors.pop()
    finally:
        maker.is_wanted = False
        if maker.is_alive():
            maker.join(GRACE_SECONDS)


def wait_for(work: Callable[[], _Item]) -> _Item:
    """Runs `work` on another thread, so that Ctrl-C can end the wait for it.

    That thread has OpenMP's default limit on threads, and not the caller's.
    """
    results = list(aside(((each(),) for each in [work]), None, is_daemon=True))
    return next(filter(None, results))[0]


class _Maker(threading.Thread, Generic[_Item]):
    def __init__(self, items: Iterator[_Item], is_daemon: bool) -> None:
        super().__init__(name="hpdev aside", daemon=is_daemon)
        self._items, self._variables = items, contextvars.copy_context()
        self.made = SimpleQueue[tuple[_Item] | None]()  # None comes last
        self.errors: list[BaseException] = []
        self.is_wanted = True

    def try_to_start(self) -> bool:
        """Starts the thread. Returns False in a process that is ending, or at its limits."""
        with _starting:
            usual = threading.stack_size(STACK_BYTES)
            try:
                self.start()
            except RuntimeError:
                return False
            finally:
                threading.stack_size(usual)
        return True

    def run(self) -> None:
        try:
            self._variables.run(self._make)
        except BaseException as error:
            self.errors.append(error.with_traceback(None))  # whose frames would keep the work alive
        finally:
            self.made.put(None)

    def _make(self) -> None:
        for item in self._items:
            self.made.put((item,))
            if not self.is_wanted:
                return
