"""Charts of periods."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._arguments import finite_number, not_negative
from ._chart import Chart, Labelled
from ._chart_table import shares, spread
from ._choice import Devices
from ._display import Row
from ._enums import Status
from ._grid import Axes, AxisName, Starts, Sweep, make_grid
from ._probes import Expression, Probes, maxima_of_leading_variable, read_hits
from ._request import Analysis, compute, with_shared_docs
from ._settings import TOLERANCE_FOR_STATES, Common, Folder, Run, bounded_count, make_run
from ._sweep import Arrays, Layout
from ._system import System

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
    status, final, observed, axes, system, settings
        As for every chart.
    """

    _kind = "periods"

    def __init__(self, system: System, axes: Axes, settings: dict[str, Any], arrays: Arrays):
        super().__init__(system, axes, settings, arrays)
        self.period: NDArray[np.int32] = arrays["period"]

    @classmethod
    def _layout(cls, system: System, settings: dict[str, Any]) -> Layout:
        return {**super()._layout(system, settings), "period": ((), "int32")}

    def plot(
        self, ax: "matplotlib.axes.Axes | None" = None, show: str | None = None, **style: Any
    ) -> "matplotlib.axes.Axes":
        """Draw the chart, and return the matplotlib axes. It needs the extra ``hpdev[plot]``.

        Each period has a colour of its own, the same in every chart. Points at rest, with no period
        or that failed are marked, and named in the legend.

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
        from ._plot_periods import draw

        return draw(self, ax, show, style)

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
        return {"period": period, **super()._labelled_results()}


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
    common = Common.among(locals())
    grid = make_grid(system, sweep, x0, inherit)
    run = make_run(system, common, TOLERANCE_FOR_STATES)
    max_period = bounded_count("max_period", max_period, most=LONGEST_PERIOD)
    match = None if match is None else not_negative("match", finite_number("match", match))
    hits = read_hits(system, section, strobe)
    takes_maxima = hits == Probes() and not system._is_map
    own = Analysis(
        {"max_period": max_period, "match": match, "section": hits.section, "strobe": hits.strobe},
        [max_period, *([0, _usual_match(run)] if match is None else [match, 0]), takes_maxima],
        probes=Probes(section=maxima_of_leading_variable(system)) if takes_maxima else hits,
    )
    return compute(PeriodChart, grid, run, common, own)


def _usual_match(run: Run) -> float:
    """Well above the error that one period gathers."""
    for_rounding = 1e-4 if run.dtype == "float32" else 1e-6
    for_steps = min(max(1e-5, 100 * run.tol), 1e-2) if run.tol else 1e-4 if run.dt else 0
    return max(for_rounding, for_steps)
