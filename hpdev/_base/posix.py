"""The half of `host_os` for Linux and macOS."""

import contextlib
import fcntl
import os
import resource
import signal
from collections.abc import Iterator
from pathlib import Path

# The files of hpdev[cuda12], in the order of loading, and the program of hpdev[cc].
OLDER_NVRTC = ["nvidia/cuda_nvrtc/lib/libnvrtc.so.12"]
ZIG = "zig"

at_fork = os.register_at_fork
expand_home = os.path.expanduser


def end_by_interrupt() -> None:
    """A shell stops its script only if the command was killed by SIGINT, not if it exited."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.raise_signal(signal.SIGINT)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Holds an exclusive lock on a folder, if its file system has locks."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def memory_limits() -> dict[str, int]:
    """The bytes of ``ulimit -v`` and ``-d`` where set, by the names of their uses in /proc."""
    kinds = {"VmSize": resource.RLIMIT_AS, "VmData": resource.RLIMIT_DATA}
    limits = {use: resource.getrlimit(kind)[0] for use, kind in kinds.items()}
    return {use: limit for use, limit in limits.items() if limit != resource.RLIM_INFINITY}


def name_crash(status: int) -> str | None:
    """What killed a child process with this status, or None if it exited."""
    names = {-each.value: each.name for each in signal.Signals}
    return names.get(status, f"status {status}") if status < 0 else None


def replace(draft: Path, target: Path) -> None:
    draft.replace(target)


def temporary_folder() -> Path:
    """Unlike tempfile.gettempdir, this does not fail where no folder is writable."""
    return Path(os.environ.get("TMPDIR") or "/tmp").absolute()
