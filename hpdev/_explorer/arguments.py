"""From the arguments of ``explore`` to its first view."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._charts.common.grid import Sweep, make_grid, swept_starts
from .._charts.common.separatrix import Separatrix
from .._charts.kinds import KINDS, check_call, keywords_of
from .._device.choice import request
from .._system import System
from .axis import Axis
from .equations import catalogue_name
from .ranges import axis_for, box_of_starts, plane_of_starts, sweepable
from .view import Show, View
from .words import with_first_rule


def first_view(system: System, sweep: Sweep | None, kind: str, options: dict[str, Any]) -> View:
    """Returns the view that the arguments of `explore` ask for.

    They are checked here, so that a mistake raises in the user's cell and not in the background.
    """
    if kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(map(repr, KINDS))}, not {kind!r}")
    for name in ("checkpoint", "shard", "executor"):
        if options.pop(name, None) is not None:
            raise TypeError(f"the explorer takes no {name}=, which is for one long chart")
    show, curves = options.pop("show", None), _read_curves(options.pop("curves", None))
    threshold = options.pop("threshold", None) if kind == "angles" else None
    x0 = options.get("x0", options.get("guess"))
    if unknown := options.keys() - keywords_of(kind):
        raise TypeError(f"{kind}() got an unexpected keyword argument {min(unknown)!r}")
    if x0 is not None and np.ndim(x0) > 1:
        raise ValueError("x0 must be one start, since the explorer's grid changes")
    axes = _first_axes(system, sweep, kind)
    fixed = {name: value for name, value in (sweep or {}).items() if np.ndim(value) == 0}
    sweep = fixed | {axis.name: axis.values() for axis in axes}
    if kind == "attractors" and options.get("starts") is None:
        swept = swept_starts(system, sweep)
        options["starts"] = {k: ends for k, ends in box_of_starts(system).items() if k not in swept}
    if kind == "kneadings":
        options |= _first_rule(system, sweep, axes, options)
        x0 = options.get("x0")
    plan = check_call(kind, system, sweep, options)
    view = View(plan.grid.system, axes, kind, {})
    for name in options.keys() & plan.settings.keys():
        view = view.with_option(name, None if options[name] is None else plan.settings[name])
    view = view.with_option("device", request(options.get("device")))
    view = view.with_option("curves", curves).with_option("threshold", threshold)
    if curves and not view.is_plane_of_parameters:
        raise ValueError("curves need two axes, and both must be parameters")
    show = "pseudohyperbolic" if show is None and threshold is not None else show
    view = _with_start(view, x0, plan.settings["x0"]).with_option("show", _read_show(view, show))
    return view if catalogue_name(view.system) else view.with_lengths_spelt_out()


def _first_axes(system: System, sweep: Sweep | None, kind: str) -> tuple[Axis, ...]:
    """Returns the sweep's axes. If it has none, it chooses one or two names of the system."""
    grid = make_grid(system, sweep, None, None)
    if len(grid.axes) > 2 or any(isinstance(name, tuple) for name in grid.axes):
        raise ValueError(
            "the explorer takes one or two axes, each with one name, and not "
            + ", ".join(map(repr, grid.axes))
        )
    if grid.axes:
        return tuple(Axis.of(str(name), values) for name, values in grid.axes.items())
    fixed = set(map(system._canonical_name, sweep or {}))
    params = [] if kind == "basins" else [system.window or (), sweepable(system)]
    for candidates in (*params, system.variables):
        if names := [name for name in candidates if name not in fixed]:
            if kind == "basins":
                return plane_of_starts(grid.system, names[:2])
            return tuple(
                axis_for(grid.system, name) for name in names[: 1 if kind == "orbit" else 2]
            )
    raise ValueError("the sweep fixes every name, and leaves the explorer no axis")


def _first_rule(
    system: System, sweep: Sweep, axes: tuple[Axis, ...], options: dict[str, Any]
) -> dict[str, Any]:
    """The keywords that kneadings lack."""
    x0 = options.get("x0")
    grid = make_grid(system, sweep, x0, None)
    view = View(grid.system, axes, "kneadings", {})
    for name in ("section", "symbol", "alphabet"):
        view = view.with_option(name, options.get(name))
    if x0 is not None or swept_starts(system, sweep):
        view = _with_start(view, x0, {} if grid.x0 is None else grid.x0)
    view = with_first_rule(view)
    found = {name: view.option(name) for name in ("x0", "section", "symbol")}
    return {name: value for name, value in found.items() if options.get(name) is None}


def _with_start(view: View, given: object, used: object) -> View:
    """Puts the start into the view: `given` is the user's x0, and `used` its checked form.

    A plain state becomes the system's own start, so that the form can change it.
    """
    if isinstance(used, Separatrix):
        return view.with_option("x0", given)
    if isinstance(used, np.ndarray):
        state = np.broadcast_to(used, len(view.system.variables))
        view = replace(view, system=view.system.replace(x0=state))
    return view.with_option("x0", None) if used is None else view.with_own_start()


def _read_curves(curves: object) -> str | None:
    if curves not in (None, False, True, "all", "start"):
        raise ValueError(f"curves must be True, False, 'all' or 'start', not {curves!r}")
    return curves if isinstance(curves, str) else "all" if curves else None


def _read_show(view: View, show: Show) -> Show:
    pictures = view.pictures()
    indices = [each for each in pictures.values() if isinstance(each, int)]
    if isinstance(show, int) and -len(indices) <= show < len(indices):
        return indices[show]
    if isinstance(show, str) and show in (view.option("observe") or {}):
        return f"{show}.mean"
    if show is None or show in pictures.values():
        return show
    if isinstance(show, str) and show in pictures:
        return pictures[show]
    choices = ", ".join(repr(label if each is None else each) for label, each in pictures.items())
    raise ValueError(f"show must be one of {choices}, not {show!r}")
