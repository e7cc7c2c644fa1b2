"""Keeps `Chart.save` from replacing a checkpoint's files, or computed points by PENDING ones."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base.host_os import locked
from ..._base.text import counted
from ..common.codes import Status
from .archive import open_archive
from .checkpoint import ENTRY, MANIFEST
from .files import HEADER


def belongs_to_checkpoint(path: Path) -> bool:
    """Whether the path is that of a tile or a manifest, or of a manifest that tiles have lost."""
    target = Path(os.path.realpath(path))
    if target.suffix.lower() == ".tile":
        return (target.parent / MANIFEST).exists() or target.exists()
    if target.name.lower() != MANIFEST:
        return False
    return any(target.parent.glob("*.tile")) or _saved_array(target, ENTRY) is not None


def saved_status(path: Path) -> NDArray[Any] | None:
    """The status of each point in the file, or None if it is no saved chart."""
    return _saved_array(path, "status")


def _saved_array(path: Path, name: str) -> NDArray[Any] | None:
    """Returns one array of a saved chart, or None if there is no such chart or array.

    It does not parse the header, so it also works on a file of a newer format.
    """
    with contextlib.suppress(FileNotFoundError, ValueError), open_archive(path) as archive:
        if HEADER in archive.names:
            return archive.read(name)
    return None


def count_lost(saved: NDArray[Any], status: NDArray[np.int8]) -> int:
    """How many computed points of a saved chart an unfinished chart would take away.

    Parts of two different grids cannot be compared, so one may replace the other.
    """
    computed = saved != Status.PENDING
    if computed.all():
        return int(computed.size)
    if saved.shape != status.shape:
        return 0
    return int(np.count_nonzero(computed & (status == Status.PENDING)))


@contextlib.contextmanager
def keeping_finished_work(path: Path, status: NDArray[np.int8]) -> Iterator[None]:
    """Surrounds the saving of a chart with this status. Raises ValueError if work would be lost."""
    if belongs_to_checkpoint(path):
        raise ValueError(f"{str(path)!r} belongs to a checkpoint: choose another name")
    if not np.any(status == Status.PENDING):
        yield
        return
    # Without the lock, shards that end together would each find the file's name free.
    with locked(Path(os.path.realpath(path)).parent):
        saved = saved_status(path)
        if saved is not None and (lost := count_lost(saved, status)):
            raise ValueError(
                "this chart has PENDING points, and would replace "
                f"{counted(lost, 'computed point')} in {str(path)!r}: choose another name, or "
                "delete that file"
            )
        yield
