"""A folder of finished tiles. docs/long-runs.md describes its format."""

import errno
import hashlib
import json
import math
import os
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from ._files import Contents, read_chart, write_chart, write_whole
from ._grid import names_of
from ._separatrix import Separatrix
from ._settings import usual_lengths
from ._sweep import Arrays, Layout
from ._tiles import Tiles

FORMAT_VERSION = 1
MANIFEST, ENTRY = "checkpoint.npz", "checkpoint"
DIGEST_BYTES = hashlib.sha256().digest_size


class Checkpoint:
    """It takes no locks. A file appears whole, and any copy of a tile is as good as another."""

    def __init__(self, folder: Path, manifest: Contents, tiles: Tiles) -> None:
        """The tiles take the size that the folder has."""
        facts = json.loads(str(manifest.arrays[ENTRY]))
        if facts["format"] > FORMAT_VERSION:
            raise ValueError(
                f"it has format {facts['format']}, and this hpdev reads up to {FORMAT_VERSION}: "
                "upgrade hpdev"
            )
        self._folder, self._run = folder, facts["run"]
        self.tiles = replace(tiles, size=facts["tile"])
        self._layout: Layout = {
            name: (tuple(shape), dtype) for name, shape, dtype in facts["arrays"]
        }

    def _name(self, number: int) -> str:
        return f"{self._run}-{number:06}.tile"

    def _digest(self, number: int, data: bytes) -> bytes:
        return hashlib.sha256(self._name(number).encode() + data).digest()

    def save(self, numbers: list[int], results: Arrays, devices: list[str]) -> None:
        """There is no fsync: a tile that a power cut tears is only computed again."""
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
        """Two runs that start at one moment can both find the folder empty."""
        try:
            with np.load(self._folder / MANIFEST) as manifest:
                run = json.loads(str(manifest[ENTRY]))["run"]
        except OSError as problem:
            raise _cannot_write(self._folder, problem) from None
        if run != self._run:
            raise ValueError(f"another run has taken the checkpoint {str(self._folder)!r}")

    def restore(self, numbers: Iterable[int], arrays: Arrays) -> dict[int, list[str]]:
        """Fills in those of the tiles that are sound, and gives the devices that ran each."""
        present, restored = set(os.listdir(self._folder)), {}
        for number in (each for each in numbers if self._name(each) in present):
            try:
                data = (self._folder / self._name(number)).read_bytes()
            except OSError:  # as good as damaged
                continue
            digest, rest = data[:DIGEST_BYTES], data[DIGEST_BYTES:]
            if digest == self._digest(number, rest):
                devices, _, values = rest.partition(b"\n")
                self.tiles.scatter([number], self._unpack(number, values), arrays)
                restored[number] = devices.decode().split(",")
        return restored

    def _unpack(self, number: int, data: bytes) -> Arrays:
        results, offset = {}, 0
        for name, (own, dtype) in self._layout.items():
            shape = (len(self.tiles.chains(number)), self.tiles.chain[0], *own)
            results[name] = np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape)
            offset += results[name].nbytes
        return results


def open_checkpoint(given: Any, run: Contents, tiles: Tiles, layout: Layout) -> Checkpoint:
    """Makes it if need be. A folder that is refused stays as it was."""
    folder = _as_folder(given)
    if not (folder / MANIFEST).exists():
        manifest = _make_manifest(folder, run, tiles, layout)
        return Checkpoint(folder, manifest, tiles)
    try:
        manifest = read_manifest(folder)
        _require_same(_describe(manifest), _describe(run))
        return Checkpoint(folder, manifest, tiles)
    except (ValueError, KeyError) as problem:
        raise ValueError(f"cannot go on with the checkpoint {str(folder)!r}: {problem}") from None


def read_manifest(folder: Path) -> Contents:
    if not (folder / MANIFEST).exists():
        raise ValueError(f"it is a folder with no {MANIFEST}, and so no checkpoint")
    try:
        manifest = read_chart(folder / MANIFEST)
        if ENTRY not in manifest.arrays:
            raise ValueError("it is a saved chart")
        return manifest
    except ValueError as problem:
        raise ValueError(
            f"its {MANIFEST} is unreadable, as {problem}. Move or delete it, and "
            "the call that made it takes up its tiles again"
        ) from None


def _as_folder(given: Any) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise TypeError(f"checkpoint must be the path of a folder, not {given!r}")
    if not os.fspath(given):
        raise ValueError("checkpoint is empty: give the path of a folder")
    folder = Path(given).expanduser().absolute()
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"checkpoint must be a folder, and {str(folder)!r} is a file")
    return folder


def _make_manifest(folder: Path, run: Contents, tiles: Tiles, layout: Layout) -> Contents:
    """Jobs of one run that start together write the same facts."""
    arrays = [[name, shape, dtype] for name, (shape, dtype) in layout.items()]
    facts = {"format": FORMAT_VERSION, "tile": tiles.size, "arrays": arrays}
    name = hashlib.sha256(json.dumps([_describe(run), facts]).encode()).hexdigest()[:16]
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
    """All that decides the results, but for the device."""
    system = run.system
    lines = [
        words for line in system.text.splitlines() if (words := line.partition("#")[0].split())
    ]
    swept = {name for key in run.axes for name in names_of(key)}
    facts = {
        "the kind of chart": run.kind,
        "the equations": [system._is_map, lines],
        "the parameters": {
            name: value for name, value in system.params.items() if name not in swept
        },
        "the start": system._starts,
        "the grid": list(run.axes.items()),
        **run.settings,
        "the system's usual time": None
        if run.settings["time"]
        else float(usual_lengths(system)[0]),
        "observe": list((run.settings["observe"] or {}).items()),  # their order counts
    }
    del facts["device"]
    return {name: json.dumps(each, sort_keys=True, default=_plain) for name, each in facts.items()}


def _plain(value: Any) -> object:
    if isinstance(value, Separatrix):
        return asdict(value)
    return [value.shape, hashlib.sha256(value.tobytes()).hexdigest()]


def _require_same(stored: dict[str, str], given: dict[str, str]) -> None:
    differing = [name for name in given if stored.get(name) != given[name]]
    if differing:
        causes = differing[:1] if differing[0] == "the kind of chart" else differing
        raise ValueError(
            f"it is another run's, which differs in {', '.join(causes)}. Name another folder; "
            "hpdev.load shows what this one holds"
        )
