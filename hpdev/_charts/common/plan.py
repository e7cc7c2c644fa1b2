"""A call of a chart, checked: all that is known before a device is chosen."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ... import _core
from .arrays import Layout
from .grid import Grid, names_of
from .probes import Equations, Probes, read_observe
from .settings import Common, Run

Arguments = Mapping[str, Any]  # of a chart's function, by name and with the defaults filled in
# A further argument, which is true if the call is that of a saved chart or a checkpoint. What was
# accepted when that was made must not be refused now.
IS_SAVED = "is_saved"


class Analysis(NamedTuple):
    """What is particular to one kind of chart."""

    kind: str
    settings: dict[str, Any]  # its own keywords, checked
    options: dict[str, float]  # those that its file in csrc/sweep/analysis declares
    vectors: int = 0  # tangent vectors
    probes: Probes = Probes()


class Plan(NamedTuple):
    analysis: Analysis
    grid: Grid
    run: Run
    equations: Equations
    settings: dict[str, Any]  # as the chart will have them, but for the device
    layout: Layout  # of the results, as the core declares them


def make_plan(analysis: Analysis, grid: Grid, run: Run, common: Common) -> Plan:
    """Parses the chart's own expressions. It warns of nothing, and compiles nothing."""
    observe = read_observe(common.observe)
    equations = Equations(grid.system, analysis.probes, observe)
    for name in {name for key in grid.axes for name in names_of(key)}.intersection(equations.sizes):
        raise ValueError(
            f"{name} is a size or an index, which shapes the system, so a sweep cannot vary it: "
            f"make a chart for each value, with system.replace(params={{{name!r}: ...}})"
        )
    settings = {**analysis.settings, **run.keywords(), "device": "auto", "x0": grid.x0}
    settings |= {"observe": observe, "inherit": grid.inherit, **analysis.settings}
    task = (equations.handle, run.for_core(), analysis.kind, analysis.options)
    layout = {name: (shape, dtype) for name, shape, dtype in _core.declared_results(task)}
    return Plan(analysis, grid, run, equations, settings, layout)
