"""Charts of periods."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._base.arguments import finite_number, not_negative
from .._base.display import Row
from .._base.plots import plotter
from .._device.choice import Devices
from .._system import System
from .chart import Chart
from .common.arrays import Arrays
from .common.codes import Status
from .common.grid import Axes, AxisName, Starts, Sweep, make_grid
from .common.labels import Labelled, settling_results
from .common.plan import Analysis, Arguments, Plan, make_plan
from .common.probes import Expression, Probes, maxima_of_leading_variable, read_hits
from .common.settings import TOLERANCE_FOR_STATES, Common, Folder, Run, bounded_count, make_run
from .common.shared_docs import with_shared_docs
from .common.time_scale import time_scale_of
from .request import compute
from .table import shares, spread

if TYPE_CHECKING:
    import matplotlib.axes

LONGEST_PERIOD = 100_000


class PeriodChart(Chart):
    """The result of ``hpdev.periods``.

    Attributes
    ----------
    period : int32 array of the grid's shape
        The iterations, crossings or strobes until the whole state returns. 0 where none was found
        or the status is not OK, and -1 for a flow at rest.
    settled : bool array of the grid's shape
        Whether the orbit was proved to have reached a stable equilibrium or cycle. Its results are
        then that one's own.
    cycle_time : array of the grid's shape
        One period of such a cycle, in time or iterations; 0 at an equilibrium; otherwise NaN.
    status, final, observed, axes, system, settings
        As for every chart.
    """

    _kind = "periods"

    def __init__(self, system: System, axes: Axes, settings: dict[str, Any], arrays: Arrays):
        super().__init__(system, axes, settings, arrays)
        self.period: NDArray[np.int32] = arrays["period"]
        self.settled: NDArray[np.bool] = arrays["settled"]
        self.cycle_time: NDArray[np.floating[Any]] = arrays["cycle_time"]

    def plot(
        self, ax: "matplotlib.axes.Axes | None" = None, show: str | None = None, **style: Any
    ) -> "matplotlib.axes.Axes":
        """Draw the chart, and return the matplotlib axes. It needs the extra ``hpdev[plot]``.

        The 16 commonest periods have a colour each, which up to period 16 is the same in every
        chart. Points at rest, with no period or that failed are marked, and named in the legend.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw; by default, a new figure.
        show : str, optional
            "period", the default.
            "r", "r.min" and "r.max" draw the mean and the extremes of an observable r.
        **style
            Goes to matplotlib's ``pcolormesh`` or ``plot``: ``cmap``, ``markersize``, ...
        """
        return plotter(self._kind)(self, ax, show, style)

    def _summary(self) -> str:
        return {-1: "at rest", 0: "no period"}.get(int(self.period), f"period {self.period}")

    def _findings(self) -> list[Row]:
        period = self.period
        found = f"of period {spread(period[period > 0])}"
        has_none = (period == 0) & (self.status == Status.OK)
        groups = {found: period > 0, "at rest": period < 0, "with no period": has_none}
        return [("orbit" if period.size == 1 else "orbits", shares(groups))]

    def _labelled_results(self) -> dict[str, Labelled]:
        period = Labelled(self.period, "period; 0 for none, -1 at rest")
        return {"period": period, **settling_results(self._arrays), **super()._labelled_results()}


@with_shared_docs
def periods(
    system: System,
    sweep: Sweep | None = None,
    *,
    max_period: int = 64,
    match: float | None = None,
    section: Expression = None,
    strobe: Expression = None,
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
) -> PeriodChart:
    """Return the period of the attractor at every point of a sweep.

    It counts a map's iterations, or a flow's maxima of its first variable (an isospike chart),
    until the whole state returns. It looks back from the end of the run, and the last two periods
    must both match.

    Parameters
    ----------
    {system, sweep}
    max_period : int
        The longest period to look for.
    match : float, optional
        How near each variable must come back. By default that is its own range, times 1e-6 for a
        map and 1e-5 for a flow; more with ``dt``, a loose ``tol`` or float32.
    {section, strobe}
    {time, transient}
    tol : float, optional
        The error allowed in one adaptive step, relative to each variable's own size and range:
        1e-9 by default, 1e-6 in float32, and a tenth of that for a flow without damping.
    {common}
    """
    return compute(PeriodChart, check_periods, locals())


def check_periods(arguments: Arguments) -> Plan:
    system, common = arguments["system"], Common.among(arguments)
    grid = make_grid(system, arguments["sweep"], common.x0, common.inherit)
    run = make_run(system, common, TOLERANCE_FOR_STATES)
    max_period = bounded_count("max_period", arguments["max_period"], most=LONGEST_PERIOD)
    match = arguments["match"]
    match = None if match is None else not_negative("match", finite_number("match", match))
    hits = read_hits(system, arguments["section"], arguments["strobe"])
    by_maxima = hits == Probes() and not system._is_map
    own = Analysis(
        "periods",
        {"max_period": max_period, "match": match, "section": hits.section, "strobe": hits.strobe},
        {
            "max_period": max_period,
            "match": match or 0,
            "relative_match": _usual_match(run) if match is None else 0,
            "by_maxima": by_maxima,
            "is_conservative": bool(run.tol and time_scale_of(system).is_conservative),
        },
        probes=Probes(section=maxima_of_leading_variable(system)) if by_maxima else hits,
    )
    return make_plan(own, grid, run, common)


def _usual_match(run: Run) -> float:
    """Well above the error that one period gathers."""
    for_rounding = 1e-4 if run.dtype == "float32" else 1e-6
    for_steps = min(max(1e-5, 100 * run.tol), 1e-2) if run.tol else 1e-4 if run.dt else 0
    return max(for_rounding, for_steps)
