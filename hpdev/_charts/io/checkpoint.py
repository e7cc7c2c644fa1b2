"""Checkpoints: folders that hold a manifest of the call, and a file for each finished tile.

docs/files.md describes the format.
"""

import contextlib
import errno
import hashlib
import json
import math
import os
import re
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..._base.arguments import whole_number
from ..._base.writing import as_path, write_whole
from ..common.arrays import Arrays, Layout, bytes_per_point
from ..common.contents import Contents
from ..common.grid import names_of
from ..common.plan import IS_SAVED, Arguments
from ..common.separatrix import Separatrix
from ..common.time_scale import usual_lengths
from ..run.tiles import Tiles
from .archive import open_archive
from .files import parse_header, read_chart, reading, stored_settings, write_chart
from .migrations import add_results, lacking_results

FORMAT_VERSION = 3
MANIFEST, ENTRY = "checkpoint.npz", "checkpoint"
DIGEST_BYTES = hashlib.sha256().digest_size
MOST_PREFIX_BYTES = 1 << 16  # a tile's file starts with its digest and the ids of its devices
NAME_DIGITS = 16  # a run's name is this many hexadecimal digits of a hash of its call
# The settings whose defaults were different when checkpoints had format 1.
CHANGED_DEFAULTS = ("time", "transient", "tail", "tol", "bound", "max_steps")


class Checkpoint:
    """An open checkpoint.

    Several processes may share one without locks, since a file appears whole and any copy of a tile
    is as good as another.
    """

    def __init__(self, folder: Path, manifest: Contents, tiles: Tiles, layout: Layout) -> None:
        """The manifest's tile size replaces that of `tiles`."""
        facts = parse_header(manifest.arrays[ENTRY], FORMAT_VERSION)
        with reading(MANIFEST):
            if not re.fullmatch(f"[0-9a-f]{{{NAME_DIGITS}}}", facts["run"]):  # it goes into paths
                raise ValueError("the run's name is not one that hpdev gives")
            self._folder, self._run = folder, facts["run"]
            self.tiles = replace(tiles, size=whole_number("tile", facts["tile"], least=1))
            self._manifest, self._layout = manifest, layout
            # Each tile has the arrays of the format in which it was written, which its size tells.
            self._layouts = {
                version: _layout_of_format(manifest.kind, version, layout)
                for version in range(FORMAT_VERSION, facts["format"] - 1, -1)
            }
            if facts["arrays"] != _list_arrays(self._layouts[facts["format"]]):
                raise ValueError("the arrays are not those of its settings")

    def _name(self, number: int) -> str:
        return f"{self._run}-{number:06}.tile"

    def _digest(self, number: int, data: bytes) -> bytes:
        return hashlib.sha256(self._name(number).encode() + data).digest()

    def save(self, numbers: list[int], results: Arrays, devices: list[str]) -> None:
        """Writes a file for each of these tiles.

        There is no fsync: a tile that a power cut damages fails its digest, and is computed again.
        """
        self._require_own()
        for number, arrays in self.tiles.split(numbers, results).items():
            values = (arrays[name].tobytes() for name in self._layout)
            self._write(number, b"".join([",".join(devices).encode(), b"\n", *values]))

    def _write(self, number: int, data: bytes) -> None:
        path, parts = self._folder / self._name(number), [self._digest(number, data), data]
        try:
            write_whole(path, lambda file: file.writelines(parts), is_durable=False)
        except OSError as problem:
            raise _cannot_write(self._folder, problem) from None

    def _require_own(self) -> None:
        """Raises ValueError if another run has replaced the manifest.

        That can happen when two runs start at the same moment, and both find the folder empty.
        """
        try:
            with open_archive(self._folder / MANIFEST) as manifest:
                run = parse_header(manifest.read(ENTRY), FORMAT_VERSION).get("run")
        except ValueError as problem:
            raise _cannot_go_on(self._folder, _unreadable(problem)) from None
        except OSError as problem:
            raise _cannot_write(self._folder, problem) from None
        if run != self._run:
            raise ValueError(f"another run has taken the checkpoint {str(self._folder)!r}")

    def restore(self, numbers: Iterable[int], arrays: Arrays) -> dict[int, list[str]]:
        """Copies the intact ones of these tiles into `arrays`, and returns the devices of each."""
        present, restored = set(os.listdir(self._folder)), {}
        for number in numbers:
            if self._name(number) in present and (data := self._read(number)):
                devices, _, values = data.partition(b"\n")
                self.tiles.scatter([number], self._unpack(number, values), arrays)
                restored[number] = devices.decode(errors="replace").split(",")
        return restored

    def _size(self, number: int, layout: Layout) -> int:
        return self.tiles.count_points([number]) * bytes_per_point(layout)

    def _read(self, number: int) -> bytes | None:
        """Returns a tile's bytes after its digest, or None if it is damaged or unreadable."""
        path = self._folder / self._name(number)
        most_bytes = self._size(number, self._layout) + MOST_PREFIX_BYTES
        try:
            if not path.is_file() or path.stat().st_size > most_bytes:
                return None
            whole = path.read_bytes()
        except OSError:
            return None
        digest, data = whole[:DIGEST_BYTES], whole[DIGEST_BYTES:]
        return data if digest == self._digest(number, data) else None

    def _unpack(self, number: int, data: bytes) -> Arrays:
        fitting = [
            key for key, each in self._layouts.items() if len(data) == self._size(number, each)
        ]
        if not fitting:  # its digest is right, so the manifest is wrong
            cause = f"it does not fit the tile {self._name(number)}"
            raise _cannot_go_on(self._folder, _unreadable(cause))
        results, offset = {}, 0
        for name, (own, dtype) in self._layouts[fitting[0]].items():
            shape = (len(self.tiles.chains(number)), self.tiles.chain[0], *own)
            results[name] = np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape)
            offset += results[name].nbytes
        kind, system, _, settings, _ = self._manifest
        add_results(kind, fitting[0] + 1, system, settings, results)
        return results


def _layout_of_format(kind: str, version: int, layout: Layout) -> Layout:
    lacking = lacking_results(kind, version + 1)
    return {name: layout[name] for name in layout if name not in lacking}


def open_checkpoint(given: Any, run: Contents, tiles: Tiles, layout: Layout) -> Checkpoint:
    """Opens the checkpoint of this run, or creates it. A folder that is refused is not changed."""
    folder = _as_folder(given)
    if not (folder / MANIFEST).exists():
        return Checkpoint(folder, _make_manifest(folder, run, tiles, layout), tiles, layout)
    try:
        manifest = read_manifest(folder)
        with reading("settings"):
            stored = _describe(manifest)
        _require_same(stored, _describe(run))
        return Checkpoint(folder, manifest, tiles, layout)
    except ValueError as problem:
        raise _cannot_go_on(folder, problem) from None


def with_checkpoints_defaults(arguments: Arguments) -> Arguments:
    """Fills in the arguments that were left out from the checkpoint, if that has format 1.

    The defaults have changed since that format, so the same call would otherwise not resume it.
    For the same reason, the call of any checkpoint that exists is marked as saved.
    """
    stored = _settings_of_format_1(arguments["checkpoint"])
    if arguments["dt"] is not None:
        stored.pop("tol", None)
    open_names = (name for name in CHANGED_DEFAULTS if arguments.get(name, 0) is None)
    defaults = {name: stored.get(name) for name in open_names}
    return {**arguments, **defaults, IS_SAVED: _has_manifest(arguments["checkpoint"])}


def _has_manifest(given: Any) -> bool:
    with contextlib.suppress(ValueError, OSError, TypeError):  # `open_checkpoint` reports them
        return (_as_folder(given) / MANIFEST).exists()
    return False


def _settings_of_format_1(given: Any) -> dict[str, Any]:
    """Returns the settings of a checkpoint of format 1, and {} for anything else.

    Errors are ignored here, because `open_checkpoint` reports them.
    """
    with contextlib.suppress(ValueError, OSError, TypeError):
        manifest = read_manifest(_as_folder(given))
        if parse_header(manifest.arrays[ENTRY], FORMAT_VERSION)["format"] == 1:
            return manifest.settings
    return {}


def read_manifest(folder: Path) -> Contents:
    if not (folder / MANIFEST).exists():
        raise ValueError(f"it is a folder with no {MANIFEST}, and so no checkpoint")
    try:
        manifest = read_chart(folder / MANIFEST)
        if ENTRY not in manifest.arrays:
            raise ValueError("it is a saved chart")
        return manifest
    except ValueError as problem:
        raise ValueError(_unreadable(problem)) from None


def _unreadable(cause: object) -> str:
    return (
        f"its {MANIFEST} is unreadable, as {cause}. If it is damaged, move or delete it, and the "
        "call that made it takes up its tiles again"
    )


def _cannot_go_on(folder: Path, reason: object) -> ValueError:
    return ValueError(f"cannot go on with the checkpoint {str(folder)!r}: {reason}")


def _list_arrays(layout: Layout) -> list[list[object]]:
    return [[name, list(shape), dtype] for name, (shape, dtype) in layout.items()]


def _as_folder(given: Any) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise TypeError(f"checkpoint must be the path of a folder, not {given!r}")
    if not os.fspath(given):
        raise ValueError("checkpoint is empty: give the path of a folder")
    folder = as_path(given).absolute()
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"checkpoint must be a folder, and {str(folder)!r} is a file")
    return folder


def _make_manifest(folder: Path, run: Contents, tiles: Tiles, layout: Layout) -> Contents:
    """Writes a new checkpoint's manifest. Shards that start together all write the same one."""
    facts = {"format": FORMAT_VERSION, "tile": tiles.size, "arrays": _list_arrays(layout)}
    name = hashlib.sha256(json.dumps([_describe(run), facts]).encode()).hexdigest()[:NAME_DIGITS]
    if any(not tile.name.startswith(name) for tile in folder.glob("*.tile")):
        raise ValueError(f"{str(folder)!r} holds the tiles of another run: name another folder")
    manifest = run._replace(arrays={ENTRY: np.array(json.dumps(facts | {"run": name}))})
    try:
        folder.mkdir(parents=True, exist_ok=True)
        write_chart(folder / MANIFEST, manifest)
    except OSError as problem:
        raise _cannot_write(folder, problem) from None
    return manifest


def _cannot_write(folder: Path, problem: OSError) -> OSError:
    remedy = "Free some space" if problem.errno in (errno.ENOSPC, errno.EDQUOT) else "Mend that"
    return OSError(
        problem.errno,
        f"cannot write to the checkpoint {str(folder)!r}: {problem.strerror}. {remedy}, and the "
        "same call goes on from the tiles that are saved",
    )


def _describe(run: Contents) -> dict[str, str]:
    """Returns all that decides a run's results, except the device, as JSON for comparison.

    The keys are the words by which an error message names a difference.
    """
    system = run.system
    lines = [
        words for line in system.text.splitlines() if (words := line.partition("#")[0].split())
    ]
    swept = {name for key in run.axes for name in names_of(key)}
    facts = {
        "the kind of chart": run.kind,
        "the equations": [system._is_map, lines] + ["literal"] * system._is_literal,
        "the parameters": {
            name: value for name, value in system._listed_params().items() if name not in swept
        },
        "the start": system._starts,
        "the grid": list(run.axes.items()),
        **stored_settings(run),
        "the system's usual time": None
        if run.settings.get("time", True)
        else float(usual_lengths(system)[0]),
        "observe": list(dict(run.settings.get("observe") or {}).items()),  # their order counts
    }
    del facts["device"]
    return {name: json.dumps(each, sort_keys=True, default=_plain) for name, each in facts.items()}


def _plain(value: Any) -> object:
    """Gives JSON a form of a Separatrix or an array. An array becomes its shape and its hash."""
    if isinstance(value, Separatrix):
        return asdict(value)
    return [value.shape, hashlib.sha256(value.tobytes()).hexdigest()]


def _require_same(stored: dict[str, str], given: dict[str, str]) -> None:
    differing = [name for name in given | stored if stored.get(name) != given.get(name)]
    if differing:
        causes = differing[:1] if differing[0] == "the kind of chart" else differing
        raise ValueError(
            f"it is another run's, which differs in {', '.join(causes)}. Name another folder; "
            "hpdev.load shows what this one holds"
        )
