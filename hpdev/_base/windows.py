"""The half of `host_os` for Windows. `posix` says what each name is for."""

import contextlib
import ctypes
import errno
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

assert sys.platform == "win32"

OLDER_NVRTC = [
    f"nvidia/cuda_nvrtc/bin/{name}.dll" for name in ("nvrtc-builtins64_12*", "nvrtc64_120_0")
]
ZIG = "zig.exe"

PATIENCE_SECONDS, POLL_SECONDS = 2.0, 0.01
_READ, _OPEN_ALWAYS, _DELETE_ON_CLOSE, _SHARING_VIOLATION = 0x80000000, 4, 0x04000000, 32
_LEAST_CRASH, _CTRL_C = 0xC0000000, 0xC000013A

_Result = TypeVar("_Result")
_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.restype = ctypes.c_ssize_t
_kernel.CloseHandle.argtypes = [ctypes.c_ssize_t]


def at_fork(**hooks: Callable[[], object]) -> None:
    """There are no forks."""


def end_by_interrupt() -> None:
    """The console gives Ctrl-C to the shell too, so an exit code is enough."""


def expand_home(name: str) -> str:
    """Expands only the user's own ~. Windows would take "~draft.npz" for another user's folder."""
    return os.path.expanduser(name) if name[:2] in ("~", "~/", "~\\") else name


def _patiently(action: Callable[[], _Result]) -> _Result:
    """Repeats what is refused. A virus scanner or another shard has a file open only briefly."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(POLL_SECONDS)
    return action()


def _open_alone(path: Path) -> int | None:
    """Gives a handle, or None while another is open. The file goes when its handle is closed."""
    handle = _kernel.CreateFileW(str(path), _READ, 0, None, _OPEN_ALWAYS, _DELETE_ON_CLOSE, None)
    if handle != -1:
        return int(handle)
    if (code := ctypes.get_last_error()) != _SHARING_VIOLATION:
        raise ctypes.WinError(code)
    return None


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """A folder cannot be locked, so a file in it is."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            while not (handle := _patiently(lambda: _open_alone(folder / ".hpdev-lock"))):
                time.sleep(POLL_SECONDS)
            stack.callback(_kernel.CloseHandle, handle)
        yield


def memory_limits() -> dict[str, int]:
    return {}


def name_crash(status: int) -> str | None:
    if status < _LEAST_CRASH:
        return None
    return "SIGINT" if status == _CTRL_C else f"exception {status:#x}"


def replace(draft: Path, target: Path) -> None:
    """A file that is open cannot be replaced."""
    try:
        _patiently(lambda: draft.replace(target))
    except PermissionError:
        reason = "Permission denied. If a program has the file open, close it there"
        raise PermissionError(errno.EACCES, reason) from None


def temporary_folder() -> Path:
    return Path(os.environ.get("TMP") or os.environ.get("TEMP") or ".").absolute()
