"""Checks that keep -o from replacing finished work with a shard or with a failed chart."""

import os
from pathlib import Path

import numpy as np

from .._base.writing import as_path
from .._charts.chart import Chart
from .._charts.common.codes import Status
from .._charts.io.checkpoint import MANIFEST
from .._charts.io.overwriting import saved_status
from .csv_file import has_ok_point, is_csv
from .messages import BadInput
from .picture import is_picture

Shard = tuple[int, int] | None
REMEDY = "choose another name, or delete that file"
FAILED = "hpdev chart in which no point is OK."  # the note in such a picture's metadata


def check_apart_from_checkpoint(path: str, checkpoint: str) -> None:
    """Refuses an output whose path the checkpoint needs, whether or not that exists yet."""
    folder, target = Path(os.path.realpath(as_path(checkpoint))), Path(os.path.realpath(path))
    if target in (folder, *folder.parents, folder / MANIFEST):
        raise BadInput(f"cannot write {path}: the checkpoint needs that name: choose another")


def check_shard(path: str, shard: Shard) -> None:
    """Refuses a shard's output that would replace a finished chart, a table or another's picture.

    This runs before the computation. `Chart.save` later compares the two charts point by point.
    """
    if (note := _note_of_shard(shard)) is None or not os.path.exists(path):
        return
    if is_csv(path):
        raise BadInput(f"cannot write {path}: one shard would replace a table: {REMEDY}")
    if is_picture(path):
        if not _has_note(path, note):
            raise BadInput(f"cannot write {path}: one shard would replace a picture: {REMEDY}")
    elif (saved := saved_status(Path(path))) is not None and np.all(saved != Status.PENDING):
        raise BadInput(f"cannot write {path}: one shard would replace a finished chart: {REMEDY}")


def check_failure(path: str, chart: Chart, shard: Shard) -> None:
    """Raises ValueError if a chart in which every point failed would replace a better one."""
    if np.any(chart.status == Status.OK) or not os.path.exists(path):
        return
    if is_picture(path):
        is_better = not _has_note(path, _note_of_shard(shard) or FAILED)
    elif is_csv(path):
        is_better = has_ok_point(path)
    else:
        saved = saved_status(Path(path))
        is_better = saved is not None and bool(np.any(saved == Status.OK))
    if is_better:
        raise ValueError(f"no point is OK, so the earlier file is kept: {REMEDY}")


def note_on(chart: Chart, shard: Shard) -> str | None:
    """Returns the note that marks a picture of a shard or of a failed chart, or else None.

    It goes into the picture's metadata, from which a later run learns that it may replace the file.
    """
    return _note_of_shard(shard) or (None if np.any(chart.status == Status.OK) else FAILED)


def _note_of_shard(shard: Shard) -> str | None:
    return f"hpdev chart of shard {shard[0]} of {shard[1]}." if shard and shard[1] > 1 else None


def _has_note(picture: str, note: str) -> bool:
    """Searches the file's bytes, since every picture format keeps its metadata as plain text."""
    return note.encode() in Path(picture).read_bytes()
