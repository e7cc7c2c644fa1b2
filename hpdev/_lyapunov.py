"""Charts of Lyapunov exponents."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._arguments import real_number, whole_number
from ._call import Call
from ._cautions import warn_of_jumps, warn_of_pulses
from ._chart import Chart
from ._devices import Device, request, run_on
from ._grid import Axes, Starts, Sweep, make_grid
from ._settings import make_run
from ._sweep import Arrays, Layout, allocate, run_job, size_up
from ._system import System

if TYPE_CHECKING:
    import matplotlib.axes


class LyapunovChart(Chart):
    """The result of ``hpdev.lyapunov``.

    Attributes
    ----------
    exponents : array of shape (*grid, count)
        Descending, in natural logarithms per unit of time or per iteration. NaN unless the
        point's status is OK.
    error : array of the same shape
        Each exponent's standard error, from ten batch means.
    regime : int8 array of the grid's shape
        As ``hpdev.Regime``; the same as ``classify(2 / time)``.
    dimension : array of the grid's shape
        The Kaplan-Yorke dimension. NaN where ``count`` is too small to tell.
    status, final, axes, system, settings
        As for every chart. ``lyapunov(c.system, c.axes, **c.settings)`` computes ``c`` again.
    """

    _kind = "lyapunov"

    def __init__(self, system: System, axes: Axes, settings: dict[str, Any], arrays: Arrays):
        super().__init__(system, axes, settings, arrays)
        self.exponents: NDArray[np.floating[Any]] = arrays["exponents"]
        self.error: NDArray[np.floating[Any]] = arrays["error"]
        self.regime: NDArray[np.int8] = arrays["regime"]
        self.dimension: NDArray[np.floating[Any]] = arrays["dimension"]

    @classmethod
    def _layout(cls, system: System, settings: dict[str, Any]) -> Layout:
        real, count = settings["dtype"], settings["count"]
        return {
            **super()._layout(system, settings),
            "exponents": ((count,), real),
            "error": ((count,), real),
            "motion": ((), "int8"),
            "regime": ((), "int8"),
            "dimension": ((), real),
        }

    def classify(self, zero: float) -> NDArray[np.int8]:
        """Return the regimes again, with exponents within ``zero`` of 0 counted as zero."""
        if real_number("zero", zero) < 0:
            raise ValueError(f"zero must not be negative, but is {zero}")
        regime = np.empty(self.status.shape, np.int8)
        self._interpret(float(zero), regime, None)
        return regime

    def _interpret(self, zero: float, regime: NDArray[Any], dimension: NDArray[Any] | None) -> None:
        system = self.system
        _core.interpret_spectra(
            np.ascontiguousarray(self.exponents),
            np.ascontiguousarray(self._arrays["motion"]),
            self.exponents.shape[-1],
            len(system.variables),
            not (system._is_map or system._is_forced),
            self.settings["transient"],
            self.settings["time"],
            zero,
            regime,
            dimension,
        )

    def plot(
        self, ax: "matplotlib.axes.Axes | None" = None, show: int | str | None = None, **style: Any
    ) -> "matplotlib.axes.Axes":
        """Draw the chart, and return the matplotlib axes. It needs the extra ``hpdev[plot]``.

        Two axes give a colour map, with the first horizontal; one axis gives curves. Points that
        escaped, stalled or turned invalid are marked, and named in the legend.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw; by default, a new figure.
        show : int, "regime" or "dimension", optional
            What to draw. A number picks an exponent, 0 for the largest. By default, the largest
            over two axes, and all of them over one.
        **style
            Goes to matplotlib's ``pcolormesh`` or ``plot``: ``cmap``, ``vmin``, ``linewidth``, ...
        """
        from ._plot_lyapunov import draw

        return draw(self, ax, show, style)

    def __repr__(self) -> str:
        if self.axes:
            return super().__repr__()
        spectrum = ", ".join(f"{value:.6g}" for value in self.exponents)
        return f"{super().__repr__()[:-1]}, exponents {spectrum}>"


def lyapunov(
    system: System,
    sweep: Sweep | None = None,
    *,
    count: int | None = None,
    time: float | None = None,
    transient: float | None = None,
    tol: float | None = None,
    dt: float | None = None,
    dtype: DTypeLike = np.float64,
    x0: Starts | None = None,
    bound: float = 1e6,
    max_steps: int | None = None,
    device: str | Device | None = None,
    progress: bool = True,
) -> LyapunovChart:
    """Return the Lyapunov exponents of a flow or a map at every point of a sweep.

    Parameters
    ----------
    system : ODE or Map
    sweep : dict, optional
        A 1-D array is an axis, and the first is plotted horizontally. A number fixes a value. A
        variable's name sweeps its start. A tuple of names with an (N, k) array is one axis along
        a path. Without a sweep there is one point.
    count : int, optional
        How many of the largest exponents; by default, all.
    time, transient : float, optional
        The time, or the iterations, to measure and to discard before that. By default 1000 and
        100 for a flow and 10000 and 1000 for a map; a catalogue system brings its own.
    tol : float, optional
        The error allowed in one adaptive step, 1e-5 by default.
    dt : float, optional
        Selects classic RK4 with this step, and no control of the error.
    dtype : float64 or float32
        The precision of the computation and of the results.
    x0 : array, optional
        Starts that broadcast to (*grid, n), such as another chart's ``final``.
    bound : float
        A point has escaped once a variable's magnitude passes this.
    max_steps : int, optional
        A point has stalled after this many steps. By default 1e5, and 1000 more for each unit of
        time; for a map or a fixed ``dt``, no limit.
    device : str or Device, optional
        Where to compute: "cpu", "cuda", "opencl", "gpu" or "auto". The default is that of
        `use_device`, else ``HPDEV_DEVICE``, else "auto".
    progress : bool
        Whether a run of more than a second shows a bar.

    Notes
    -----
    Tangent vectors follow the exact Jacobian, and Gram-Schmidt keeps them apart: Benettin,
    Galgani, Giorgilli and Strelcyn, Meccanica 15 (1980), 9. A point's result does not depend on
    the other points or on the number of threads.
    """
    grid = make_grid(system, sweep, x0)
    run = make_run(
        system,
        time=time,
        transient=transient,
        tol=tol,
        dt=dt,
        dtype=dtype,
        bound=bound,
        max_steps=max_steps,
    )
    count = _read_count(system, count)
    device = request(device)
    settings = {"count": count, **asdict(run), "device": device, "x0": grid.x0}
    warn_of_jumps(grid.system)
    warn_of_pulses(grid, run)
    arrays = allocate(grid, LyapunovChart._layout(system, settings))
    points = math.prod(grid.shape)
    common = (run.for_core(), points, grid.inputs(), arrays["status"], arrays["final"])
    own = (count, arrays["exponents"], arrays["error"], arrays["motion"])

    def compute(chosen: str) -> str:
        with Call(f"lyapunov of {points} point{'s' * (points != 1)}, {run.dtype}", chosen) as place:
            job = _core.lyapunov_job(grid.system._handle, (place, *common), *own)
            run_job(job, points, "lyapunov", progress)
        return chosen

    settings["device"] = run_on(device, lambda: size_up(grid, run, count), compute)
    chart = LyapunovChart(grid.system, grid.axes, settings, arrays)
    chart._interpret(2 / run.time, chart.regime, chart.dimension)
    return chart


def _read_count(system: System, count: int | None) -> int:
    variables = len(system.variables)
    count = variables if count is None else whole_number("count", count, least=1)
    if count > variables:
        raise ValueError(f"count is {count}, but the system has only {variables} exponents")
    return count
