"""The documentation of the keywords that all charts share."""

import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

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
        method : "auto", "explicit", "stiff" or "rk4"
            How a flow is stepped. "auto" takes explicit steps, and stiff ones at each point where
            those are held back by stiffness. "rk4" needs `dt`, which also selects it.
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
            start.""",
    "workers": """\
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
SHARED_DOCS["common"] += "\n" + SHARED_DOCS["workers"]


def with_shared_docs(function: _Function) -> _Function:
    """Fills each line of the docstring that names an entry of SHARED_DOCS in braces."""
    lines = (function.__doc__ or "").splitlines()
    for number, line in enumerate(lines):
        if line.strip().startswith("{"):
            text = textwrap.dedent(SHARED_DOCS[line.strip(" {}")])
            lines[number] = textwrap.indent(text, line.partition("{")[0])
    function.__doc__ = "\n".join(lines)
    return function
