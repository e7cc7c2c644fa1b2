"""The curves command: the bifurcation curves of equilibria, as a table or a picture."""

import argparse
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._charts.common import typed
from .._charts.curves import Curve, curves
from .._system import System
from . import values
from .csv_file import curves_as_csv
from .messages import BadInput, Failure
from .mistakes import as_bad_input
from .options import ByName, Option, add_options, add_system_options
from .system import find_system, is_in_catalogue
from .tables import add_outputs, check_outputs, write_files

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CURVES_EPILOG = """\
examples:
  hpdev curves shimizu_morioka
  hpdev curves henon --sweep a=-0.5:2 --sweep b=-0.6:0.6 -o curves.csv -o curves.png
  hpdev curves lorenz --sweep r=0:60 --sweep sigma=1:30 --sweep b=2 --guess 8,8,27"""

OPTIONS = {
    "sweep": Option(
        "NAME=FIRST:LAST[:log]",
        "a side of the window; NAME=VALUE fixes a value. It takes two parameters, of which the "
        "first is horizontal; by default, a catalogue system's window",
        values.window_entry,
        ByName,
    ),
    "guess": Option(
        "STATE", "follow only the equilibria that this leads to: 1,2,3 or x=1,z=3", typed.state
    ),
}


class Found(NamedTuple):
    """The curves of one window, which may be none."""

    curves: list[Curve]
    window: Mapping[str, Any]
    variables: tuple[str, ...]

    def plot(self, ax: "Axes") -> "Axes":
        from .._charts.plot.drawing import LITERAL, Scale, Sheet  # they need matplotlib

        for letter, (name, ends) in zip("xy", self.window.items(), strict=True):
            scale = Scale(name, np.sort(ends), np.argsort(ends))
            spacing = "log" if scale.is_logarithmic else "linear"
            ax.set(**{f"{letter}scale": spacing, f"{letter}lim": scale.values[[0, -1]]})
            getattr(ax, f"set_{letter}label")(name, **LITERAL)
        for curve in self.curves:
            curve.plot(ax)
        return Sheet(ax).finish()

    def _csv(self) -> str:
        return curves_as_csv(self.curves, list(self.window), self.variables)


def add_curves_options(parser: argparse.ArgumentParser) -> None:
    add_system_options(parser)
    add_options(parser, OPTIONS)
    add_outputs(parser, "the points with their equilibria", "the curves")


def run_curves(options: argparse.Namespace) -> None:
    with as_bad_input(options.system):
        sweep = options.sweep or {}
        system = find_system(options.system, options.map, sweep)
        if not _window_of(sweep):
            own = {name: np.array(ends) for name, ends in (system.window or {}).items()}
            sweep = own | sweep
        check_outputs(options.output, None if is_in_catalogue(options.system) else options.system)
        window = _window_of(sweep)
        found = Found(find_curves(system, sweep, options.guess), window, system.variables)
    problems = write_files(found, options.output)
    print(*map(_describe, found.curves) if found.curves else ["no curve in this window"], sep="\n")
    if problems:
        raise Failure("; ".join(problems))


def find_curves(system: System, sweep: Mapping[str, Any], guess: typed.State | None) -> list[Curve]:
    """Returns the curves in the window of a sweep's axes, at its fixed values."""
    window = _window_of(sweep)
    if len(window) != 2 or window.keys() & set(system.variables):
        raise BadInput("curves need a window of two parameters, each in a --sweep of its own")
    fixed = {name: value for name, value in sweep.items() if name not in window}
    starts = {name: fixed.pop(name) for name in system.variables if name in fixed}
    return curves(system.replace(params=fixed, x0=starts), window, guess=guess)


def _window_of(sweep: Mapping[str, Any]) -> dict[str, Any]:
    return {name: entry for name, entry in sweep.items() if np.ndim(entry)}


def _describe(curve: Curve) -> str:
    first, last = (
        ", ".join(f"{name} = {value:.8g}" for name, value in zip(curve.window, end, strict=True))
        for end in curve.points[[0, -1]]
    )
    return f"{curve.kind:<6}  {len(curve.points)} points from {first} to {last}"
