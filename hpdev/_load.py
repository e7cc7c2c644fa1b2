"""Result files and checkpoints back into charts."""

import math
import os
from typing import TYPE_CHECKING

from ._angles import AngleChart
from ._chart import Chart
from ._collector import Collector, as_setting
from ._grid import Grid, make_grid
from ._kneadings import KneadingChart
from ._lyapunov import LyapunovChart
from ._orbit import OrbitChart
from ._periods import PeriodChart
from ._sweep import allocate
from ._tiles import Tiles, blank_pending

if TYPE_CHECKING:
    from ._files import Contents

_CLASSES: list[type[Chart]] = [LyapunovChart, AngleChart, KneadingChart, PeriodChart, OrbitChart]
KINDS = {kind._kind: kind for kind in _CLASSES}


def load(path: str | os.PathLike[str]) -> Chart:
    """Read a chart that ``save`` wrote, or a checkpoint's folder, whose missing points are PENDING.

    No pickle is involved, so a file cannot run code. A damaged or foreign file, or one of a newer
    format, raises ``ValueError``.
    """
    from ._files import read_chart  # not at the top: zipfile is slow to import

    try:
        folder = os.path.expanduser(path)
        return _restore(folder) if os.path.isdir(folder) else _rebuild(read_chart(path))
    except KeyError as missing:
        raise ValueError(f"cannot load {os.fspath(path)!r}: it lacks {missing}") from None
    except (ValueError, TypeError) as problem:
        raise ValueError(f"cannot load {os.fspath(path)!r}: {problem}") from None


def _kind_and_grid(contents: "Contents") -> tuple[type[Chart], Grid]:
    if contents.kind not in KINDS:
        raise ValueError(f"this hpdev knows no chart of kind {contents.kind!r}: upgrade hpdev")
    x0, inherit = contents.settings["x0"], contents.settings["inherit"]
    return KINDS[contents.kind], make_grid(contents.system, contents.axes, x0, inherit)


def _rebuild(contents: "Contents") -> Chart:
    if "checkpoint" in contents.arrays:
        raise ValueError("it is only the head of a checkpoint: load its folder")
    kind, grid = _kind_and_grid(contents)
    for name, (shape, dtype) in kind._layout(grid.system, contents.settings).items():
        array = contents.arrays[name]
        if array.shape != (*grid.shape, *shape) or array.dtype != dtype:
            raise ValueError(f"its array {name!r} does not fit its grid and settings")
    return kind(grid.system, grid.axes, contents.settings, contents.arrays)


def _restore(folder: str | os.PathLike[str]) -> Chart:
    from pathlib import Path

    from ._checkpoint import Checkpoint, read_manifest

    manifest = read_manifest(Path(folder))
    kind, grid = _kind_and_grid(manifest)
    arrays = allocate(grid.shape, kind._layout(grid.system, manifest.settings))
    tiles = Tiles(math.prod(grid.shape), grid.chain, size=1)
    collector = Collector(arrays, tiles, slice(None), Checkpoint(Path(folder), manifest, tiles))
    blank_pending(arrays)
    settings = manifest.settings | {"device": as_setting(collector.devices(), "auto")}
    return kind(grid.system, grid.axes, settings, arrays)._completed()
