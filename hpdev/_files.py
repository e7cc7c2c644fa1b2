"""The format of result files, which docs/charts.md describes."""

import errno
import json
import os
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ._grid import Axes, AxisName
from ._separatrix import Separatrix
from ._sweep import Arrays
from ._system import System
from ._version import __version__

FORMAT_VERSION = 2
HEADER = "hpdev"
PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".pdf", ".svg", ".eps"}


class Contents(NamedTuple):
    kind: str
    system: System
    axes: Axes
    settings: dict[str, Any]
    arrays: Arrays


def write_chart(path: str | os.PathLike[str], chart: Contents) -> None:
    settings = dict(chart.settings)
    x0 = settings.pop("x0")
    if isinstance(x0, Separatrix):
        settings["separatrix"] = asdict(x0)
    elif isinstance(x0, dict):
        settings["x0"] = x0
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
    if isinstance(x0, np.ndarray):
        entries["x0"] = x0
    _check_target(Path(path))
    write_whole(Path(path), lambda file: np.savez(file, **entries))


def _check_target(path: Path) -> None:
    """Renaming over the target would ignore its kind and its permissions."""
    if path.suffix.lower() in PICTURE_SUFFIXES:
        raise ValueError(
            f"save() writes the results as an .npz file. For a picture, use "
            f"plot().figure.savefig({str(path)!r})"
        )
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if path.exists() and not path.is_file():
        raise ValueError(f"cannot save to {str(path)!r}: it is not a regular file")
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))


def write_whole(path: Path, write: Callable[[BinaryIO], object], is_durable: bool = True) -> None:
    target = path.resolve()
    draft = target.parent / f".hpdev-{uuid.uuid4().hex}.part"
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            write(file)
            if is_durable:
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
    settings = dict(header["settings"])
    if header["format"] == 1:
        _upgrade_from_format_1(settings, entries)
    axes = {
        _axis_name(name): entries.pop(f"axis_{index}") for index, name in enumerate(header["axes"])
    }
    settings["inherit"] = settings["inherit"] and _axis_name(settings["inherit"])
    if "separatrix" in settings:
        settings["x0"] = Separatrix(**settings.pop("separatrix"))
    settings.setdefault("x0", entries.pop("x0", None))
    return Contents(header["kind"], System._from_record(header["system"]), axes, settings, entries)


def _axis_name(name: str | list[str]) -> AxisName:
    return name if isinstance(name, str) else tuple(name)


def _upgrade_from_format_1(settings: dict[str, Any], entries: Arrays) -> None:
    settings.update(observe=None, inherit=None)
    entries["observed"] = np.empty((*entries["status"].shape, 0, 3), settings["dtype"])


def _read_entries(path: str | os.PathLike[str]) -> Arrays:
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                return {name: np.asarray(archive[name]) for name in archive.files}
        # A damaged header can ask for a seek past the file's start, or for a password.
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as problem:
            raise ValueError(f"it is cut short, damaged, or no .npz file ({problem})") from None
