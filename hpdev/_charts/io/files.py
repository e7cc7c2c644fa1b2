"""The format of result files, which docs/files.md describes."""

import contextlib
import json
import math
import reprlib
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..._base.writing import check_replaceable, write_whole
from ..._system import System
from ..._version import __version__
from ..common.arrays import Arrays
from ..common.contents import Contents
from ..common.grid import Axes, AxisName
from ..common.separatrix import Separatrix
from .archive import Archive, open_archive
from .migrations import add_results

FORMAT_VERSION = 4
HEADER = "hpdev"  # the name of the entry that holds a file's JSON header
MOST_QUOTED_CHARACTERS = 500  # of a message that may repeat a file's contents
PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".pdf", ".svg", ".eps"}


def write_chart(path: Path, chart: Contents) -> None:
    if path.suffix.lower() in PICTURE_SUFFIXES:
        raise ValueError(
            f"save() writes the results as an .npz file. For a picture, use "
            f"plot().figure.savefig({str(path)!r})"
        )
    check_replaceable(path)
    entries: dict[str, Any] = _entries_of(chart)
    try:
        write_whole(path, lambda file: np.savez(file, **entries))
    except ValueError as problem:
        # After Ctrl-C, zipfile fails to close, and its ValueError hides the interrupt.
        if isinstance(problem.__context__, KeyboardInterrupt):
            raise problem.__context__ from None
        raise


def stored_settings(chart: Contents) -> dict[str, Any]:
    """Leaves out an `alphabet` of None, so that a version without that keyword reads the file."""
    return {name: value for name, value in chart.settings.items() if name != "alphabet" or value}


def _entries_of(chart: Contents) -> Arrays:
    settings, entries = stored_settings(chart), dict(chart.arrays)
    entries |= {f"axis_{index}": values for index, values in enumerate(chart.axes.values())}
    x0 = settings.pop("x0")
    if isinstance(x0, Separatrix):
        settings["separatrix"] = asdict(x0)
    elif isinstance(x0, dict):
        settings["x0"] = x0
    elif x0 is not None:
        entries["x0"] = x0
    header = {
        "format": FORMAT_VERSION,
        "version": __version__,
        "kind": chart.kind,
        "system": chart.system._to_record(),
        "axes": list(chart.axes),
        "settings": settings,
        "entries": list(entries),  # a zip's directory has no checksum, and x0 could vanish from it
    }
    return {HEADER: np.array(json.dumps(header)), **entries}


def read_chart(path: Path) -> Contents:
    """Reads a result file or a checkpoint's manifest, in any format so far.

    Damage raises ValueError, worded to follow the file's name. The settings and the results are not
    checked here: rebuild.py has their kind of chart do that.
    """
    with open_archive(path) as archive:
        header, entries = _read_entries(archive)
    with reading("kind"):
        kind = _typed(header["kind"], str)
    with reading("system"):
        system = _read_system(_typed(header["system"], dict))
    with reading("axes"):
        axes = _take_axes(_typed(header["axes"], list), entries)
    with reading("settings"):
        settings = dict(_typed(header["settings"], dict))
        if header["format"] == 1:
            _upgrade_from_format_1(settings, entries)
        if "time" in settings:
            settings.setdefault("method", "auto")  # which version 0.1.0 lacked
        if kind == "kneadings":
            settings.setdefault("alphabet", None)
        settings |= {"inherit": _read_inherit(settings), "x0": _take_start(settings, entries)}
    if "status" in entries:  # a checkpoint's manifest has no results
        with reading("results"):
            add_results(kind, header["format"], system, settings, entries)
    return Contents(kind, system, axes, settings, entries)


@contextlib.contextmanager
def reading(part: str) -> Iterator[None]:
    """Turns whatever a wrong value in this part of a file leads to into one ValueError."""
    try:
        yield
    except KeyError as missing:
        raise ValueError(f"it lacks {missing}") from None
    except (ValueError, TypeError, ArithmeticError, IndexError, RecursionError) as problem:
        reason = str(problem)[:MOST_QUOTED_CHARACTERS]
        raise ValueError(f"there is a mistake in its {part}: {reason}") from None


def parse_header(entry: object, newest_format: int) -> dict[str, Any]:
    """Parses a JSON header, and refuses one whose format is newer than `newest_format`."""
    with reading("header"):
        header: dict[str, Any] = _typed(json.loads(str(entry)), dict)
        if _typed(header["format"], int) < 1:
            raise ValueError(f"there is no format {header['format']}")
    if header["format"] > newest_format:
        raise ValueError(
            f"it has format {header['format']}, and this hpdev reads up to {newest_format}: "
            "upgrade hpdev"
        )
    return header


def _read_entries(archive: Archive) -> tuple[dict[str, Any], Arrays]:
    if HEADER not in archive.names:
        raise ValueError("it is a zip or .npz file, but not one that hpdev saved")
    archive.check_memory()
    header = parse_header(archive.read(HEADER), FORMAT_VERSION)
    with reading("list of entries"):
        for name in _typed(header.get("entries", []), list):
            if name not in archive.names:
                raise KeyError(name)
    return header, {name: archive.read(name) for name in archive.names if name != HEADER}


def _typed(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise TypeError(f"{reprlib.repr(value)} is no {kinds[0].__name__}")
    return value


def _read_system(record: dict[str, Any]) -> System:
    """Makes a system of its record in a header.

    `System` checks the fields that a user can give. The window and the run length come only from
    the catalogue, so they are checked here.
    """
    if record["kind"] not in ("ode", "map"):
        raise ValueError(f"{reprlib.repr(record['kind'])} is neither 'ode' nor 'map'")
    for field, kind in [("text", str), ("params", dict), ("x0", dict)]:
        _typed(record[field], kind)
    for field, kind in [("reference", str), ("run_length", list), ("window", list)]:
        _typed(record.get(field), kind, type(None))
    system = System._from_record(record)
    if system._run_length is not None:
        _check_pair(system._run_length)
    for name, ends in (system.window or {}).items():
        if name not in system._params:
            raise ValueError(f"the window's {reprlib.repr(name)} is no parameter")
        _check_pair(ends)
    return system


def _check_pair(pair: tuple[Any, ...]) -> None:
    if len(pair) != 2 or not all(math.isfinite(_typed(each, float, int)) for each in pair):
        raise ValueError(f"{reprlib.repr(pair)} is no pair of finite numbers")


def _take_axes(names: list[Any], entries: Arrays) -> Axes:
    axes = {_axis_name(name): entries.pop(f"axis_{index}") for index, name in enumerate(names)}
    if len(axes) < len(names) or f"axis_{len(names)}" in entries:
        raise ValueError(f"{reprlib.repr(names)} does not name each axis once")
    for name, values in axes.items():
        if values.ndim == 0 or values.dtype != np.float64:
            raise ValueError(f"the values of {name!r} are no array of float64")
    return axes


def _axis_name(name: Any) -> AxisName:
    if isinstance(name, list):
        return tuple(_typed(each, str) for each in name)
    return str(_typed(name, str))


def _read_inherit(settings: dict[str, Any]) -> AxisName | None:
    return None if settings["inherit"] is None else _axis_name(settings["inherit"])


def _take_start(settings: dict[str, Any], entries: Arrays) -> object:
    if "separatrix" in settings:
        fields = _typed(settings.pop("separatrix"), dict)
        return Separatrix(fields["saddle"], fields["branch"])
    if "x0" in settings:
        if settings["x0"] != {}:  # which stands for the system's own start
            raise ValueError(f"x0 cannot be {reprlib.repr(settings['x0'])}")
        return {}
    if "x0" in entries and entries["x0"].dtype != np.float64:
        raise ValueError("x0 is no array of float64")
    return entries.pop("x0", None)


def _upgrade_from_format_1(settings: dict[str, Any], entries: Arrays) -> None:
    settings.update(observe=None, inherit=None)
    entries["observed"] = np.empty((*entries["status"].shape, 0, 3), entries["final"].dtype)
