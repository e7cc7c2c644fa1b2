"""Makes charts of result files and checkpoints, and checks that their parts fit together."""

import math
import reprlib
from pathlib import Path

import numpy as np

from .chart import Chart
from .common.arrays import Arrays, allocate, blank_pending
from .common.contents import Contents
from .common.grid import make_grid
from .common.plan import Plan
from .io.checkpoint import ENTRY, Checkpoint, read_manifest
from .io.files import read_chart, reading
from .kinds import KINDS, check_call, keywords_of
from .run.collector import Collector, as_setting
from .run.tiles import Tiles

# These keywords say only how a call runs, so a file does not keep them.
NOT_SETTINGS = {"progress", "checkpoint", "shard", "executor"}


def rebuild_file(path: Path) -> Chart:
    contents = read_chart(path)
    if ENTRY in contents.arrays:
        raise ValueError("it is only the head of a checkpoint: load its folder")
    plan, arrays = _read_call(contents), {}
    for name, (shape, dtype) in plan.layout.items():
        if (array := contents.arrays.get(name)) is None:
            raise ValueError(f"it lacks {name!r}")
        if array.shape != (*plan.grid.shape, *shape) or array.dtype != dtype:
            raise ValueError(f"its array {name!r} does not fit its grid and settings")
        arrays[name] = array
    return _chart_of(plan, arrays)


def rebuild_checkpoint(folder: Path) -> Chart:
    manifest = read_manifest(folder)
    plan = _read_call(manifest)
    tiles = Tiles(math.prod(plan.grid.shape), plan.grid.chain, size=1)  # the folder has the size
    checkpoint = Checkpoint(folder, manifest, tiles, plan.layout)
    collector = Collector(allocate(plan.grid.shape, plan.layout), tiles, slice(None), checkpoint)
    blank_pending(collector.arrays)
    plan.settings["device"] = as_setting(collector.devices(), "auto")
    return _chart_of(plan, collector.arrays)._completed()


def _read_call(contents: Contents) -> Plan:
    """Returns the plan of the call that made a file.

    The stored settings go through the same checks as a user's arguments, and must come out
    unchanged.
    """
    kind, system, axes, stored, _ = contents
    if kind not in KINDS:
        raise ValueError(f"this hpdev knows no chart of kind {reprlib.repr(kind)}: upgrade hpdev")
    if unknown := stored.keys() - (set(keywords_of(kind)) - NOT_SETTINGS):
        raise ValueError(f"this hpdev knows no setting {reprlib.repr(min(unknown))}: upgrade hpdev")
    with reading("grid"):
        make_grid(system, axes, stored["x0"], stored["inherit"])
    with reading("settings"):
        plan = check_call(kind, system, axes, stored, is_saved=True)
        plan.settings.update(x0=stored["x0"], device=_read_device(stored["device"]))
        # An adaptive run stores no tolerance if its points did not all use the same one.
        if "tol" in plan.settings and stored["tol"] is None:
            plan.settings["tol"] = None
        for name in plan.settings.keys() - {"x0", "inherit"}:
            if plan.settings[name] != stored[name]:
                raise ValueError(f"{name} cannot be {reprlib.repr(stored[name])}")
    return plan


def _read_device(device: object) -> object:
    """Checks the form of a stored `device`, which need not name a device of this machine."""
    names = device if isinstance(device, list | dict) else [device]
    shares = device.values() if isinstance(device, dict) else []
    if all(isinstance(name, str) for name in names) and all(map(math.isfinite, shares)):
        return device
    raise ValueError(f"device cannot be {reprlib.repr(device)}")


def _chart_of(plan: Plan, arrays: Arrays) -> Chart:
    """Makes the chart, unless its arrays hold a status or a regime that this version lacks."""
    kind = KINDS[plan.analysis.kind].chart
    for name, meanings in kind._codes.items():
        for code in (np.min(arrays[name]), np.max(arrays[name])) if arrays[name].size else ():
            if code not in list(meanings):
                raise ValueError(f"this hpdev knows no {name} {code}: upgrade hpdev")
    return kind(plan.grid.system, plan.grid.axes, plan.settings, arrays)
