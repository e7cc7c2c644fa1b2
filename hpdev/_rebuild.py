"""Result files and checkpoints back into charts, if all that they hold fits together."""

import contextvars
import math
import reprlib
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import numpy as np

from ._chart import Chart
from ._checkpoint import ENTRY, Checkpoint, read_manifest
from ._collector import Collector, as_setting
from ._errors import listener
from ._files import Contents, read_chart, reading
from ._grid import Grid, make_grid
from ._kinds import FUNCTIONS, keywords_of
from ._sweep import Arrays, allocate
from ._tiles import Tiles, blank_pending

NOT_SETTINGS = {"progress": False, "checkpoint": None, "shard": None, "executor": None}


def rebuild_file(path: Path) -> Chart:
    contents = read_chart(path)
    if ENTRY in contents.arrays:
        raise ValueError("it is only the head of a checkpoint: load its folder")
    empty, grid, settings = _read_call(contents)
    arrays = {}
    for name, (shape, dtype) in empty._layout(grid.system, settings).items():
        if (array := contents.arrays.get(name)) is None:
            raise ValueError(f"it lacks {name!r}")
        if array.shape != (*grid.shape, *shape) or array.dtype != dtype:
            raise ValueError(f"its array {name!r} does not fit its grid and settings")
        arrays[name] = array
    _check_codes(empty, arrays)
    return type(empty)(grid.system, grid.axes, settings, arrays)


def rebuild_checkpoint(folder: Path) -> Chart:
    manifest = read_manifest(folder)
    empty, grid, settings = _read_call(manifest)
    layout, tiles = (
        empty._layout(grid.system, settings),
        Tiles(math.prod(grid.shape), grid.chain, 1),
    )
    checkpoint = Checkpoint(folder, manifest, tiles, layout)
    collector = Collector(allocate(grid.shape, layout), tiles, slice(None), checkpoint)
    blank_pending(collector.arrays)
    settings["device"] = as_setting(collector.devices(), "auto")
    chart = type(empty)(grid.system, grid.axes, settings, collector.arrays)._completed()
    _check_codes(empty, collector.arrays)
    return chart


def _read_call(contents: Contents) -> tuple[Chart, Grid, dict[str, Any]]:
    """A chart of the same kind with no points, the true grid, and the settings."""
    kind, system, axes, stored, _ = contents
    if kind not in FUNCTIONS:
        raise ValueError(f"this hpdev knows no chart of kind {reprlib.repr(kind)}: upgrade hpdev")
    if unknown := stored.keys() - (keywords_of(kind) - NOT_SETTINGS.keys()):
        raise ValueError(f"this hpdev knows no setting {reprlib.repr(min(unknown))}: upgrade hpdev")
    with reading("grid"):
        grid = make_grid(system, axes, stored["x0"], stored["inherit"])
    with reading("settings"):
        empty = contextvars.copy_context().run(_chart_of_no_points, contents)
        settings = empty.settings | {"x0": stored["x0"], "inherit": grid.inherit}
        settings["device"] = _read_device(stored["device"])
        if stored["tol"] is None:  # also where the points chose their own
            settings["tol"] = None
        for name in settings.keys() - {"x0", "inherit"}:
            if settings[name] != stored[name]:
                raise ValueError(f"{name} cannot be {reprlib.repr(stored[name])}")
    return empty, grid, settings


def _chart_of_no_points(contents: Contents) -> Chart:
    """The kind's own function checks the settings. With an executor it needs no device, and with
    no points it submits nothing, so nothing is compiled or run."""
    listener.set(lambda warning: None)  # those were given when the chart was computed
    nowhere: dict[str, Any] = {"x0": {}, "inherit": None, "device": None, "executor": Executor()}
    sweep: dict[str, list[float]] = {contents.system.variables[0]: []}
    return FUNCTIONS[contents.kind](
        contents.system, sweep, **contents.settings | NOT_SETTINGS | nowhere
    )


def _read_device(device: object) -> object:
    """Only its form: it need not be a device of this machine."""
    names = device if isinstance(device, list | dict) else [device]
    shares = device.values() if isinstance(device, dict) else []
    if all(isinstance(name, str) for name in names) and all(map(math.isfinite, shares)):
        return device
    raise ValueError(f"device cannot be {reprlib.repr(device)}")


def _check_codes(empty: Chart, arrays: Arrays) -> None:
    for name, result in empty._labelled_results().items():
        if result.codes and arrays[name].size:
            for code in (np.min(arrays[name]), np.max(arrays[name])):
                if code not in list(result.codes):
                    raise ValueError(f"this hpdev knows no {name} {code}: upgrade hpdev")
