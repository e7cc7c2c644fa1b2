"""From the keywords that all charts share to a finished chart."""

import textwrap
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ._cautions import warn_of_pulses
from ._chart import Chart
from ._choice import request_team, unresolved
from ._collector import Collector, as_setting
from ._diagnosis import diagnose
from ._errors import FailedChartWarning, warn_caller
from ._grid import Grid
from ._probes import Probes, read_observe
from ._problem import Equations, Problem
from ._settings import Common, Run
from ._sweep import (
    Arrays,
    Layout,
    Steps,
    allocate,
    by_point,
    bytes_per_point,
    follow,
    operations_each,
    pieces,
    require_room_for_results,
    size_up,
)
from ._team_run import run_here
from ._tiles import Tiles, blank_pending, read_shard

if TYPE_CHECKING:
    from ._checkpoint import Checkpoint

_Chart = TypeVar("_Chart", bound=Chart)
_Function = TypeVar("_Function", bound=Callable[..., Any])

SHARED_DOCS = {
    "system, sweep": """\
        system : ODE or Map
        sweep : dict, optional
            A 1-D array is an axis, and the first is plotted horizontally. A number fixes a value. A
            variable's name sweeps its start. A tuple of names with an (N, k) array is one axis
            along a path. Without a sweep there is one point.""",
    "time, transient": """\
        time, transient : float, optional
            The time, or the iterations, to measure and to discard before that. By default they
            follow the system's own time scale. Near 1, they are 1000 and 100 for a flow, and 10000
            and 1000 for a map; a catalogue system brings its own.""",
    "section, strobe": """\
        section : str, optional
            Takes a flow at the upward zero crossings of this expression: "z - 27" where z rises
            through 27, and "-x'" at the maxima of x.
        strobe : str or float, optional
            Takes a flow at the multiples of this time, such as "2*pi/omega".""",
    "common": """\
        dt : float, optional
            Selects classic RK4 with this step, and no control of the error.
        dtype : float64 or float32
            The precision of the computation and of the results.
        x0 : array or Separatrix, optional
            Starts that broadcast to (*grid, n), such as another chart's ``final``.
        bound : float, optional
            A point has escaped once a variable's magnitude passes this. By default, once its orbit
            is running away.
        max_steps : int, optional
            A point has stalled after this many steps. By default 1e5, and at least 1e6 more for
            each default time that the run lasts; for a map or a fixed ``dt``, no limit.
        observe : dict, optional
            Expressions by name, such as ``{"r": "x^2 + y^2"}``. ``observed["r"]`` then has their
            ``mean``, ``min`` and ``max`` along each orbit, after the transient.
        inherit : str, optional
            An axis along which each point starts where the one before it ended, at t = 0 and nudged
            by 1e-6 of each variable's scale. After a point that failed, the next takes its own
            start.
        device : str, Device, list or dict, optional
            Where to compute: "cpu", "cuda", "opencl", "omp-target", "gpu" or "auto". "all" or a
            list shares the chart by measured speed, and a dict in the shares that it gives. The
            default is that of `use_device`, else ``HPDEV_DEVICE``, else "auto".
        progress : bool
            Whether a run of more than a second shows a bar.
        checkpoint : str or path, optional
            A folder that keeps the finished tiles. The same call again computes only what is
            missing, on any device. Another run's folder raises ``ValueError``.
        shard : (int, int), optional
            ``(i, n)`` computes only every n-th tile from number i, which counts from 0. The other
            points are PENDING.
        executor : Dask Client or concurrent.futures.Executor, optional
            The tiles run there, and each worker finds `device` for itself.""",
}


def with_shared_docs(function: _Function) -> _Function:
    """Fills each line of the docstring that names an entry of SHARED_DOCS in braces."""
    lines = (function.__doc__ or "").splitlines()
    for number, line in enumerate(lines):
        if line.strip().startswith("{"):
            text = textwrap.dedent(SHARED_DOCS[line.strip(" {}")])
            lines[number] = textwrap.indent(text, line.partition("{")[0])
    function.__doc__ = "\n".join(lines)
    return function


class Analysis(NamedTuple):
    """What is particular to one kind of chart. Its file in csrc/sweep lists what the core takes."""

    settings: dict[str, Any]  # its own keywords, checked
    options: Sequence[float]
    vectors: int = 0  # tangent vectors
    probes: Probes = Probes()


def compute(kind: type[_Chart], grid: Grid, run: Run, common: Common, own: Analysis) -> _Chart:
    observe = read_observe(common.observe)
    equations = Equations(grid.system, own.probes, observe)
    shard = read_shard(common.shard)
    grid.require_starts_within(run.bound)
    settings = {**own.settings, **run.keywords(), "device": "auto", "x0": grid.x0}
    settings |= {"observe": observe, "inherit": grid.inherit, **own.settings}
    layout = kind._layout(grid.system, settings)
    require_room_for_results(grid.shape, layout)
    problem = _pose(kind._kind, equations, grid, run, own, layout)
    fill = _choose_workers(problem, common)
    warn_of_pulses(grid, run)
    arrays, tiles = allocate(grid.shape, layout), problem.tiles()
    checkpoint = _open_checkpoint(common.checkpoint, problem, grid, settings, tiles)
    collector = Collector(arrays, tiles, shard, checkpoint)
    asked = fill(collector)
    settings["device"] = as_setting(collector.devices(), asked)
    if collector.wanted_points < problem.points:
        _blank_in_pieces(arrays, grid.shape, layout)
    chart = kind(grid.system, grid.axes, settings, arrays)._completed()
    if failure := diagnose(chart):
        warn_caller(failure, FailedChartWarning)
    return chart


def _pose(
    kind: str, equations: Equations, grid: Grid, run: Run, own: Analysis, layout: Layout
) -> Problem:
    return Problem(
        kind,
        equations,
        run,
        own.options,
        layout,
        grid.shape,
        grid.chain,
        grid.inputs(),
        grid.separatrix(),
        operations_each(grid.system, run, own.vectors),
        size_up(grid, run, own.vectors),
    )


def _blank_in_pieces(arrays: Arrays, grid: tuple[int, ...], layout: Layout) -> None:
    rows = {name: by_point(values, grid) for name, values in arrays.items()}
    for piece in pieces(len(rows["status"]), bytes_per_point(layout)):
        blank_pending({name: values[piece] for name, values in rows.items()})


def _choose_workers(problem: Problem, common: Common) -> Callable[[Collector], object]:
    """Checks them. The function that it gives has them do the work, and returns who was asked."""

    def show(collector: Collector) -> Callable[[Steps], None]:
        return lambda steps: follow(steps, collector.wanted_points, problem.kind, common.progress)

    def fill_here(collector: Collector) -> object:
        asked = run_here(problem, collector, chosen, show(collector))
        return asked if isinstance(asked, str) else asked.as_argument()

    def fill_there(collector: Collector) -> object:
        show(collector)(run_there(executor, problem, collector, unresolved(common.device)))
        return "auto"

    if common.executor is None:
        chosen = request_team(common.device)
        return fill_here
    from ._executor import as_executor, run_there  # not at the top: it is slow to import

    executor = as_executor(common.executor)
    return fill_there


def _open_checkpoint(
    folder: object, problem: Problem, grid: Grid, settings: dict[str, Any], tiles: Tiles
) -> "Checkpoint | None":
    if folder is None:
        return None
    from ._checkpoint import open_checkpoint  # not at the top: zipfile is slow to import
    from ._files import Contents

    run = Contents(problem.kind, grid.system, grid.axes, settings, {})
    return open_checkpoint(folder, run, tiles, problem.layout)
