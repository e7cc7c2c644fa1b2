"""Charts of Lyapunov exponents."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._base.arguments import not_negative, whole_number
from .._base.display import Row
from .._base.plots import plotter
from .._base.text import listing
from .._device.choice import Devices
from .._device.host_memory import require_room
from .._system import System
from .chart import Chart
from .common.arrays import Arrays
from .common.codes import Regime
from .common.grid import Axes, AxisName, Grid, Starts, Sweep, make_grid
from .common.labels import Labelled, numbering, settling_results
from .common.plan import Analysis, Arguments, Plan, make_plan
from .common.probes import Expression
from .common.settings import TOLERANCE_FOR_MEANS, Common, Folder, bounded_count, make_run
from .common.shared_docs import with_shared_docs
from .common.threshold import interpret_spectra
from .common.time_scale import start_among
from .request import compute
from .table import spread, tally

if TYPE_CHECKING:
    import matplotlib.axes

# With a delay: the exponents beyond the number of variables, and the history that each takes.
MOST_FURTHER_EXPONENTS, STEPS_PER_EXPONENT = 256, 16


class LyapunovChart(Chart):
    """The result of ``hpdev.lyapunov``.

    Attributes
    ----------
    exponents : array of shape (*grid, count)
        Descending, in natural logarithms per unit of time or per iteration. NaN unless the
        point's status is OK.
    error : array of the same shape
        Each exponent's standard error, from ten batch means. It is 0 where the orbit has settled.
    regime : int8 array of the grid's shape
        As ``hpdev.Regime``: a verdict on all that the run has shown, and UNDEFINED where it cannot
        tell.
    dimension : array of the grid's shape
        The Kaplan-Yorke dimension. It agrees with the regime, and is NaN where that is UNDEFINED or
        ``count`` is too small to tell.
    settled : bool array of the grid's shape
        Whether the orbit was proved to have reached a stable equilibrium or cycle. Its results are
        then that one's own.
    cycle_time : array of the grid's shape
        One period of such a cycle, in time or iterations; 0 at an equilibrium; otherwise NaN.
    status, final, observed, axes, system, settings
        As for every chart. ``lyapunov(c.system, c.axes, **c.settings)`` computes ``c`` again.
    """

    _kind = "lyapunov"
    _codes = Chart._codes | {"regime": Regime}

    def __init__(self, system: System, axes: Axes, settings: dict[str, Any], arrays: Arrays):
        super().__init__(system, axes, settings, arrays)
        self.exponents: NDArray[np.floating[Any]] = arrays["exponents"]
        self.error: NDArray[np.floating[Any]] = arrays["error"]
        self.regime: NDArray[np.int8] = arrays["regime"]
        self.dimension: NDArray[np.floating[Any]] = arrays["dimension"]
        self.settled: NDArray[np.bool] = arrays["settled"]
        self.cycle_time: NDArray[np.floating[Any]] = arrays["cycle_time"]

    def classify(self, zero: float) -> NDArray[np.int8]:
        """Return regimes from the exponents alone, with those within ``zero`` of 0 as zero."""
        zero = not_negative("zero", zero)
        require_room(self.status.size, "the regimes")
        regime = np.empty(self.status.shape, np.int8)
        interpret_spectra(self.system, self.settings, self._arrays, zero, regime)
        return regime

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
        show : int or str, optional
            "regime", "dimension", or a number that picks an exponent, 0 for the largest. By
            default, the largest over two axes, and all of them over one. "r", "r.min" and "r.max"
            draw the mean and the extremes of an observable r.
        **style
            Goes to matplotlib's ``pcolormesh`` or ``plot``: ``cmap``, ``vmin``, ``linewidth``, ...
        """
        return plotter(self._kind)(self, ax, show, style)

    def _summary(self) -> str:
        return "exponents " + ", ".join(f"{value:.6g}" for value in self.exponents)

    def _findings(self) -> list[Row]:
        exponents = [spread(values) for values in np.moveaxis(self.exponents, -1, 0)]
        if self.status.size == 1:
            exponents = [
                f"{exponent} ± {error:.2g}" if np.isfinite(error) else exponent
                for exponent, error in zip(exponents, self.error.ravel(), strict=True)
            ]
        return [
            ("exponents", listing(exponents)),
            ("regime", tally(self.regime, Regime)),
            ("dimension", spread(self.dimension)),
        ]

    def _labelled_results(self) -> dict[str, Labelled]:
        return {
            "exponents": Labelled(self.exponents, "Lyapunov exponent", ("exponent",)),
            "error": Labelled(self.error, "standard error of the exponent", ("exponent",)),
            "regime": Labelled(self.regime, "regime", codes=Regime),
            "dimension": Labelled(self.dimension, "Kaplan-Yorke dimension"),
            **settling_results(self._arrays),
            **super()._labelled_results(),
        }

    def _labelled_coordinates(self) -> dict[str, Labelled]:
        numbers = numbering("exponent", self.settings["count"], "number of the exponent")
        return numbers | super()._labelled_coordinates()


@with_shared_docs
def lyapunov(
    system: System,
    sweep: Sweep | None = None,
    *,
    count: int | None = None,
    time: float | None = None,
    transient: float | None = None,
    tol: float | None = None,
    dt: float | None = None,
    method: str = "auto",
    dtype: DTypeLike = np.float64,
    x0: Starts | None = None,
    bound: float | None = None,
    max_steps: int | None = None,
    observe: Mapping[str, Expression] | None = None,
    inherit: AxisName | None = None,
    device: Devices | None = None,
    progress: bool = True,
    checkpoint: Folder | None = None,
    shard: tuple[int, int] | None = None,
    executor: Any = None,
) -> LyapunovChart:
    """Return the Lyapunov exponents of a flow or a map at every point of a sweep.

    Parameters
    ----------
    {system, sweep}
    count : int, optional
        How many of the largest exponents; by default, all. With a delay there is no end to them,
        and the default is two more than the variables.
    {time, transient}
    tol : float, optional
        The error allowed in one adaptive step, relative to each variable's own size and range:
        1e-5 by default, and 1e-10 (in float32, 1e-7) for a flow without damping.
    {common}

    Notes
    -----
    Tangent vectors follow the exact Jacobian, and Gram-Schmidt keeps them apart: Benettin,
    Galgani, Giorgilli and Strelcyn, Meccanica 15 (1980), 9. A point's result does not depend on
    the other points or on the number of threads.
    """
    return compute(LyapunovChart, check_lyapunov, locals())


def check_lyapunov(arguments: Arguments) -> Plan:
    grid = make_grid(arguments["system"], arguments["sweep"], arguments["x0"], arguments["inherit"])
    return plan_spectra("lyapunov", arguments, grid)


def plan_spectra(kind: str, arguments: Arguments, grid: Grid, **settings: Any) -> Plan:
    """Also for the kinds that build on this one, with their own settings."""
    system, common = arguments["system"], Common.among(arguments)
    x0 = common.x0 if kind == "lyapunov" else start_among(system, common.x0, grid.varied_starts())
    run = make_run(system, common._replace(x0=x0), TOLERANCE_FOR_MEANS)
    count = read_count(system, arguments["count"])
    while 0 < run.history < STEPS_PER_EXPONENT * count:
        run = replace(run, history=2 * run.history)
    own = Analysis(kind, {"count": count, **settings}, {"count": count}, vectors=count)
    return make_plan(own, grid, run, common)


def read_count(system: System, count: int | None) -> int:
    variables = len(system.variables)
    if system._delayed:
        most = variables + MOST_FURTHER_EXPONENTS
        return variables + 2 if count is None else bounded_count("count", count, most=most)
    count = variables if count is None else whole_number("count", count, least=1)
    if count > variables:
        raise ValueError(f"count is {count}, but the system has only {variables} exponents")
    return count
