"""From the keywords that all charts share to a finished chart."""

import math
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from . import _core
from ._call import Call
from ._cautions import warn_of_pulses
from ._chart import Chart
from ._choice import request
from ._devices import run_on
from ._grid import Grid
from ._probes import Probes, read_observe
from ._settings import Common, Run
from ._sweep import allocate, run_job, size_up
from ._zig import offer_zig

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
            The time, or the iterations, to measure and to discard before that. By default 1000 and
            100 for a flow and 10000 and 1000 for a map; a catalogue system brings its own.""",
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
        bound : float
            A point has escaped once a variable's magnitude passes this.
        max_steps : int, optional
            A point has stalled after this many steps. By default 1e5, and 1000 more for each unit
            of time; for a map or a fixed ``dt``, no limit.
        observe : dict, optional
            Expressions by name, such as ``{"r": "x^2 + y^2"}``. ``observed["r"]`` then has their
            ``mean``, ``min`` and ``max`` along each orbit, after the transient.
        inherit : str, optional
            An axis along which each point starts where the one before it ended, nudged by 1e-6 and
            at t = 0. After a point that failed, the next takes its own start.
        device : str or Device, optional
            Where to compute: "cpu", "cuda", "opencl", "gpu" or "auto". The default is that of
            `use_device`, else ``HPDEV_DEVICE``, else "auto".
        progress : bool
            Whether a run of more than a second shows a bar.""",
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
    results: Sequence[str]  # of the chart's arrays
    vectors: int = 0  # tangent vectors
    probes: Probes = Probes()


def compute(kind: type[_Chart], grid: Grid, run: Run, common: Common, own: Analysis) -> _Chart:
    observe = read_observe(common.observe)
    system = own.probes.compile(grid.system, observe)
    device = request(common.device)
    settings = {**own.settings, **run.keywords(), "device": device, "x0": grid.x0}
    settings |= {"observe": observe, "inherit": grid.inherit}
    warn_of_pulses(grid, run)
    arrays = allocate(grid, kind._layout(grid.system, settings))
    points, name = math.prod(grid.shape), kind._kind
    analysis = (name, tuple(own.options), tuple(arrays[result] for result in own.results))
    shared = (arrays["status"], arrays["final"], arrays["observed"])
    offer_zig()

    def work(chosen: str) -> str:
        with Call(f"{name} of {points} point{'s' * (points != 1)}, {run.dtype}", chosen) as place:
            job = _core.create_job(
                place, system, run.for_core(), grid.for_core(), analysis, *shared
            )
            run_job(job, points, name, common.progress)
        return chosen

    settings["device"] = run_on(device, lambda: size_up(grid, run, own.vectors), work)
    return kind(grid.system, grid.axes, settings, arrays)
