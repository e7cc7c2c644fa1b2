"""The format of result files, which docs/charts.md describes."""

import json
import os
import uuid
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ._grid import Axes
from ._sweep import Arrays
from ._system import System
from ._version import __version__

FORMAT_VERSION = 1
HEADER = "hpdev"


class Contents(NamedTuple):
    kind: str
    system: System
    axes: Axes
    settings: dict[str, Any]
    arrays: Arrays


def write_chart(path: str | os.PathLike[str], chart: Contents) -> None:
    settings = dict(chart.settings)
    x0 = settings.pop("x0")
    header = {
        "format": FORMAT_VERSION,
        "version": __version__,
        "kind": chart.kind,
        "system": chart.system._to_record(),
        "axes": list(chart.axes),
        "settings": settings,
    }
    entries: dict[str, Any] = {HEADER: np.array(json.dumps(header)), **chart.arrays}
    entries |= {f"axis_{index}": values for index, values in enumerate(chart.axes.values())}
    if x0 is not None:
        entries["x0"] = x0
    _write_whole(Path(path), entries)


def _write_whole(path: Path, entries: dict[str, Any]) -> None:
    target = path.resolve()
    draft = target.parent / f".hpdev-{uuid.uuid4().hex}.part"
    try:
        with draft.open("xb") as file:
            np.savez(file, **entries)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as problem:
        raise OSError(problem.errno, problem.strerror, str(path)) from None
    finally:
        if draft.exists():
            draft.unlink()


def read_chart(path: str | os.PathLike[str]) -> Contents:
    """Raises ValueError, with a reason that can follow the file's name."""
    entries = _read_entries(path)
    if HEADER not in entries:
        raise ValueError("it is a zip or .npz file, but not one that hpdev saved")
    header = json.loads(str(entries.pop(HEADER)))
    if header["format"] > FORMAT_VERSION:
        raise ValueError(
            f"it has format {header['format']}, and this hpdev reads up to {FORMAT_VERSION}: "
            "upgrade hpdev"
        )
    axes = {
        name if isinstance(name, str) else tuple(name): entries.pop(f"axis_{index}")
        for index, name in enumerate(header["axes"])
    }
    settings = {**header["settings"], "x0": entries.pop("x0", None)}
    return Contents(header["kind"], System._from_record(header["system"]), axes, settings, entries)


def _read_entries(path: str | os.PathLike[str]) -> Arrays:
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                return {name: np.asarray(archive[name]) for name in archive.files}
        except (zipfile.BadZipFile, zlib.error, EOFError) as problem:
            raise ValueError(f"it is cut short, damaged, or no .npz file ({problem})") from None
