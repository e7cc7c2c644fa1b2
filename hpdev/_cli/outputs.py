"""The files of -o.

Their paths are checked before the computation. If writing fails after it, the chart is saved in
some other place, so that the work is not lost.
"""

import contextlib
import os
import stat
import tempfile
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

from .._base.writing import SEPARATORS, write_whole
from .._charts.chart import Chart
from .._charts.io.files import PICTURE_SUFFIXES
from .._charts.io.overwriting import belongs_to_checkpoint
from .csv_file import CSV_SUFFIX, is_csv, write_csv
from .finished import Shard, check_failure, check_shard, note_on
from .messages import BadInput, Failure, reason_for
from .picture import View, is_picture, render

DATA_SUFFIX = ".npz"
DATA_SUFFIXES = (DATA_SUFFIX, CSV_SUFFIX)


def check_output(path: str, data_suffixes: Sequence[str], equation_file: str | None = None) -> None:
    try:
        obstacle = _obstacle_in_file(path, equation_file) or _obstacle_in_folder(path)
    except OSError as problem:
        obstacle = reason_for(problem)
    if obstacle:
        raise BadInput(f"cannot write {path}: {obstacle}")
    if not is_picture(path) and Path(path).suffix.lower() not in data_suffixes:
        raise BadInput(
            f"cannot write {path}: the name must end in {' or '.join(data_suffixes)} for the data, "
            f"or in one of {', '.join(sorted(PICTURE_SUFFIXES))} for a picture"
        )


def _obstacle_in_file(path: str, equation_file: str | None) -> str | None:
    if os.path.isdir(path) or path.endswith(SEPARATORS):
        return "it names a folder, not a file"
    if belongs_to_checkpoint(Path(path)):
        return "it belongs to a checkpoint"
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        return None
    if equation_file is not None and os.path.samefile(path, equation_file):
        return "it is the file of equations"
    if not stat.S_ISREG(mode):
        return "it is not a regular file"
    return None if os.access(path, os.W_OK) else "it is read-only"


def _obstacle_in_folder(path: str) -> str | None:
    folder = Path(os.path.realpath(path)).parent
    if not folder.is_dir():
        return f"there is no folder {folder}"
    try:
        # Permissions do not tell of a full disk, a quota or a server's rules. Only trying does.
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"\0")
    except OSError as problem:
        return f"the folder {folder} is not writable ({reason_for(problem)})"
    return None


def deliver(chart: Chart, paths: Sequence[str], view: View, shard: Shard) -> None:
    """Writes all the files that it can. If one fails, the error says where the results are."""
    written, problems = [], []
    try:
        for path in sorted(paths, key=is_picture):  # data first: they can be plotted later
            try:
                _write(chart, path, view, shard)
                written.append(path)
            except Exception as problem:
                problems.append(f"cannot write {path}: {reason_for(problem)}")
    except KeyboardInterrupt:
        raise KeyboardInterrupt(_keep_results(chart, paths, written)) from None
    if problems:
        raise Failure("; ".join([*problems, _keep_results(chart, paths, written)]))


def _write(chart: Chart, path: str, view: View, shard: Shard) -> None:
    check_failure(path, chart, shard)
    if is_picture(path):
        # Drawing is slow, so it is done in memory: a kill meanwhile leaves no temporary file.
        picture = render(chart, path, view, note_on(chart, shard))
        write_whole(Path(path), lambda file: file.write(picture))
    elif is_csv(path):
        check_shard(path, shard)  # again: another shard may have ended meanwhile
        write_whole(Path(path), lambda file: write_csv(chart, file))
    else:
        chart.save(path)


def _keep_results(chart: Chart, paths: Sequence[str], written: Sequence[str]) -> str:
    """Makes sure that the results are in some file, and returns a message that says where."""
    saved = next((path for path in written if not is_picture(path) and not is_csv(path)), None)
    if place := saved or _rescue(chart, Path(paths[0]).parent):
        return f"the results are saved in {place}, which hpdev.load reads"
    return "the results are lost: the current, home and temporary folders refused them too"


def _rescue(chart: Chart, intended_folder: Path) -> str | None:
    """Saves the chart under a new name in the first folder that takes it, and returns the path."""
    name = f"hpdev-rescued-{uuid.uuid4().hex[:8]}{DATA_SUFFIX}"
    # Even finding a folder can fail. The temporary one is last, as a cluster clears it after a job.
    finders: list[Callable[[], Path | str]] = [Path.cwd, Path.home, tempfile.gettempdir]
    for find_folder in [intended_folder.absolute, *finders]:
        with contextlib.suppress(OSError, RuntimeError):
            path = os.path.join(find_folder(), name)
            chart.save(path)
            return path
    return None
