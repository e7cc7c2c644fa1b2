"""Basins of attraction: which attractor each start of a sweep reaches."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _core
from .._base.arguments import whole_number
from .._base.display import Row
from .._base.plots import plotter
from .._base.text import counted, listing
from .._device.choice import Devices
from .._system import System
from .chart import Chart
from .common.arrays import Arrays, by_point
from .common.codes import Regime, Status
from .common.grid import Axes, AxisName, Starts, Sweep, make_grid, names_of
from .common.grouping import attractor_results, group_orbits
from .common.labels import Labelled, numbering
from .common.plan import Arguments, Plan
from .common.probes import Expression
from .common.settings import Folder
from .common.shared_docs import with_shared_docs
from .lyapunov import plan_spectra
from .periods import periods
from .request import compute

if TYPE_CHECKING:
    import matplotlib.axes

_RUN_OF_PERIODS = ("time", "transient", "dt", "method", "dtype", "bound")


class Attractor:
    """One attractor of ``hpdev.basins``.

    Attributes
    ----------
    state : array of shape (n,)
        A point on it. Under a periodic forcing it is one at t = 0, so it serves as ``x0``.
    fraction : float
        The share of all computed starts that reach it.
    regime : Regime
        What kind it is; UNDEFINED if its orbits disagree on that.
    exponents : array of shape (count,)
        Its Lyapunov exponents, from one of its orbits.
    cycle_time : float
        One period of a cycle that was proved, in time or iterations; 0 at such an equilibrium;
        otherwise NaN.
    """

    def __init__(self, chart: "BasinChart", point: int, fraction: float, regime: Regime) -> None:
        def at_point(name: str) -> Any:
            return by_point(chart._arrays[name], chart.status.shape)[point].copy()

        self.state: NDArray[np.floating[Any]] = at_point("state")
        self.fraction: float = fraction
        self.regime: Regime = regime
        self.exponents: NDArray[np.floating[Any]] = at_point("exponents")
        self.cycle_time: float = float(at_point("cycle_time"))
        self._system, self._settings = chart.system, chart.settings
        # A state has no history, so with a delay only the orbit's own start leads here.
        self._start = _start_of(chart, point) if chart.system._delayed else self.state

    @cached_property
    def period(self) -> int:
        """A cycle's iterations, periods of its forcing, or else maxima of its first variable.

        As in ``periods``, it is 0 for no period, and -1 for a flow at rest. Where the basins' own
        run has not shown it, the first use runs ``periods`` on this attractor.
        """
        if (known := self._known_period()) is not None:
            return known
        run = {name: self._settings[name] for name in _RUN_OF_PERIODS}
        found = periods(self._system, x0=self._start, strobe=self._forcing_period(), **run)
        return int(found.period)

    def _forcing_period(self) -> float | None:
        system = self._system
        return _core.forcing_period(
            system._handle, system._parameter_array(), self._settings["time"]
        )

    def _known_period(self) -> int | None:
        forcing = self._forcing_period()
        if self.regime != Regime.PERIODIC or forcing == 0:
            return -1 if self.regime == Regime.EQUILIBRIUM else 0
        unit = 1 if self._system._is_map else forcing
        return (
            None if unit is None or math.isnan(self.cycle_time) else round(self.cycle_time / unit)
        )

    def _name(self) -> str:
        period = self._known_period()
        if self.regime == Regime.PERIODIC and period:
            return "fixed point" if period == 1 and self._system._is_map else f"period {period}"
        return self.regime.name.lower()

    def __repr__(self) -> str:
        state = listing(f"{value:.6g}" for value in self.state)
        return f"<Attractor: {self._name()}, {self.fraction:.1%} of the starts, through ({state})>"


def _start_of(chart: Chart, point: int) -> NDArray[np.float64]:
    system = chart.system
    inputs = make_grid(system, chart.axes, chart.settings["x0"], None).inputs()
    given = inputs[len(system._params) :]
    start = np.array([np.nan if each is None else each.flat[point] for each in given])
    _core.system_start(system._handle, system._parameter_array(), start)
    return start


class BasinChart(Chart):
    """The result of ``hpdev.basins``.

    Attributes
    ----------
    label : int32 array of the grid's shape
        An index into ``attractors``, or -1 where the status is not OK. An orbit that ran to its end
        and was not seen to reach an attractor is UNSETTLED.
    attractors : list of Attractor
        By falling share of the starts.
    status, final, observed, axes, system, settings
        As for every chart. ``basins(b.system, b.axes, **b.settings)`` computes ``b`` again.
    """

    _kind = "basins"
    _codes = Chart._codes | {"regime": Regime}

    def __init__(self, system: System, axes: Axes, settings: dict[str, Any], arrays: Arrays):
        self._grouping = grouping = group_orbits(arrays, ())
        super().__init__(system, axes, settings, arrays)
        computed = int(np.count_nonzero(self.status != Status.PENDING))
        self.label: NDArray[np.int32] = grouping.label
        self.attractors: list[Attractor] = [
            Attractor(self, int(leader), int(members) / max(computed, 1), Regime(regime))
            for leader, members, regime in zip(
                grouping.leaders, grouping.members, grouping.regimes, strict=True
            )
        ]

    def _completed(self) -> Self:
        self._grouping.warn_if_crowded()
        return super()._completed()

    def entropy(self, box: int = 5, *, boundary: bool = False) -> float:
        """Return the basin entropy: the mean over boxes of the entropy of their starts' outcomes.

        It is in natural logarithms. An escape is one outcome, and other points without a label are
        left out. So are the points beyond the last whole box of an axis.

        Parameters
        ----------
        box : int
            The points along each side of a box.
        boundary : bool
            Whether to count only the boxes with more than one outcome; NaN if there are none. A
            result above ln 2 shows that the boundary is fractal.

        Notes
        -----
        Daza, Wagemakers, Georgeot, Guéry-Odelin and Sanjuán, Scientific Reports 6 (2016), 31416.
        """
        box = whole_number("box", box, least=1)
        outcomes = np.where(self.status == Status.ESCAPED, len(self.attractors), self.label)
        outcomes = outcomes.astype(np.int32).squeeze()
        if box > min(outcomes.shape, default=1):
            raise ValueError(f"box={box} does not fit a grid of shape {self.label.shape}")
        counts, rank = [length // box for length in outcomes.shape], outcomes.ndim
        whole = outcomes[tuple(slice(count * box) for count in counts)]
        split = whole.reshape([size for count in counts for size in (count, box)])
        boxes = split.transpose([*range(0, 2 * rank, 2), *range(1, 2 * rank, 2)])
        both = _core.basin_entropy(np.ascontiguousarray(boxes), math.prod(counts), box**rank)
        return both[bool(boundary)]

    def plot(
        self, ax: "matplotlib.axes.Axes | None" = None, show: str | None = None, **style: Any
    ) -> "matplotlib.axes.Axes":
        """Draw the basins, and return the matplotlib axes. It needs the extra ``hpdev[plot]``.

        Two axes give a map with a colour for each attractor; one axis gives a level for each.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw; by default, a new figure.
        show : str, optional
            "label", which is the default. "r", "r.min" and "r.max" draw the mean and the extremes
            of an observable r.
        **style
            Goes to matplotlib's ``pcolormesh`` or ``plot``.
        """
        return plotter(self._kind)(self, ax, show, style)

    def _summary(self) -> str:
        return self.attractors[0]._name() if self.attractors else "no attractor"

    def _outcomes(self) -> str:
        found = f", {counted(len(self.attractors), 'attractor')}" if self.axes else ""
        return super()._outcomes() + found

    def _findings(self) -> list[Row]:
        names = (f"{each._name()} ({each.fraction:.1%})" for each in self.attractors)
        return [("attractors", listing(names) or "none")]

    def _labelled_results(self) -> dict[str, Labelled]:
        """Those of the attractors are coordinates, since they do not span the grid."""
        label = Labelled(self.label, "number of the attractor; -1 for none")
        return {"label": label, **super()._labelled_results()}

    def _labelled_coordinates(self) -> dict[str, Labelled]:
        def of_leaders(name: str) -> NDArray[Any]:
            return by_point(self._arrays[name], self.status.shape)[self._grouping.leaders]

        fractions = np.array([each.fraction for each in self.attractors])
        return {
            **numbering("attractor", len(self.attractors), "number of the attractor", first=0),
            **numbering("exponent", self.settings["count"], "number of the exponent"),
            **attractor_results(fractions, self._grouping.regimes, of_leaders),
            **super()._labelled_coordinates(),
        }


@with_shared_docs
def basins(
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
) -> BasinChart:
    """Return the attractors that a sweep of starts reaches, and the basin of each.

    Mirror images are different attractors, the phases of one cycle are the same one, and angles
    wrap. The sweep may fix parameters, but its axes are starts, so ``inherit`` cannot be used.

    Parameters
    ----------
    {system, sweep}
    count, tol : optional
        As for ``lyapunov``, whose verdicts tell which orbits are on an attractor.
    {time, transient}
    {common}
    """
    return compute(BasinChart, check_basins, locals())


def check_basins(arguments: Arguments) -> Plan:
    if arguments["inherit"] is not None:
        raise ValueError("basins cannot use inherit, which would replace the starts that it sweeps")
    grid = make_grid(arguments["system"], arguments["sweep"], arguments["x0"], None)
    for name in (name for key in grid.axes for name in names_of(key)):
        if name not in grid.system.variables:
            raise ValueError(
                f"basins sweeps starts, and {name} is a parameter, with which the attractors "
                "change: give it one value, or chart the kind 'attractors'"
            )
    return plan_spectra("basins", arguments, grid)
