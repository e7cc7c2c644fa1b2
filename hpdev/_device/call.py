"""What surrounds the work of every public function: profiles, HPDEV_NOTIFY and warnings."""

import sys
import threading
import traceback
from types import TracebackType

from .. import _core
from .._base.errors import warn_caller
from .._base.host_os import at_fork
from .devices import describe, open_device
from .profile import PHASES, active

# Only this thread gets signals. In a forked child it is the one that forked.
_core.name_main_thread(threading.main_thread().ident)
at_fork(after_in_child=lambda: _core.name_main_thread(threading.get_ident()))


class Call:
    """One call on one device. ``with`` gives the place of work that the core's functions take."""

    def __init__(self, what: str, device: str) -> None:
        self._what, self._device = what, device

    def __enter__(self) -> object:
        self._start = _core.seconds()
        self._place = open_device(self._device, bool(active.get()) or _core.notifies())
        return self._place

    def __exit__(
        self, failure: type[BaseException] | None, _: object, frames: TracebackType | None
    ) -> None:
        # A notebook keeps the last traceback, whose frames would keep a device's memory.
        traceback.clear_frames(frames)
        events = _core.call_events(self._place)
        for profile in active.get():
            profile._add(self._device, events)
        if _core.notifies() and sys.stderr is not None:
            # In one write, as several threads may report at once.
            sys.stderr.write(f"{self._report(events, failure is not None)}\n")
        if not failure and (notice := _core.call_notice(self._place)):
            warn_caller(notice)

    def _report(self, events: list["_core.EventRow"], failed: bool) -> str:
        taken = _core.seconds() - self._start
        compiling = sum(row[4] for row in events if PHASES[row[0]] == "compile")
        where = f"{self._device} ({describe(self._device).device.name})"
        line = f"hpdev: {self._what} on {where}: {'failed after ' * failed}{1e3 * taken:.3f} ms"
        return f"{line}, of which {1e3 * compiling:.0f} ms compiling" if compiling else line
