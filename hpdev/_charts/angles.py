"""Charts of the minimal angle between the expanding and the contracting subspace."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._base.arguments import not_negative, whole_number
from .._base.display import Row
from .._base.plots import plotter
from .._base.text import listing
from .._device.choice import Devices
from .._system import System
from .chart import Chart
from .common.arrays import Arrays
from .common.grid import Axes, AxisName, Starts, Sweep, make_grid, require_no_delay
from .common.labels import Labelled, numbering
from .common.plan import Analysis, Arguments, Plan, make_plan
from .common.probes import Expression
from .common.settings import (
    TOLERANCE_FOR_MEANS,
    Common,
    Folder,
    bounded_count,
    make_run,
)
from .common.shared_docs import with_shared_docs
from .common.time_scale import USUAL_STEP, started_at, time_unit, usual_tail
from .request import compute
from .table import shares, spread

if TYPE_CHECKING:
    import matplotlib.axes

MOST_BINS = 10_000


class AngleChart(Chart):
    """The result of ``hpdev.angles``. Its real arrays are NaN unless the point's status is OK.

    Attributes
    ----------
    angle : array of the grid's shape
        The smallest angle between the two subspaces along the orbit, in radians.
    angle_early : array of the grid's shape
        The same over the first tenth of the run. Where it is much larger, the angle is still
        falling.
    exponents : array of shape (*grid, n)
        The Lyapunov spectrum, descending.
    converged : bool array of the grid's shape
        Whether ``tail`` was long enough for the gap between the exponents at the split. Where it
        was not, the angle means little.
    histogram : array of shape (*grid, bins), or None without ``bins``
        The share of the time that the angle spent in each bin.
    bin_edges : array of shape (bins + 1,), or None
        Evenly from 0 to pi/2.
    status, final, observed, axes, system, settings
        As for every chart. ``final`` is the state after the tail.
    """

    _kind = "angles"

    def __init__(self, system: System, axes: Axes, settings: dict[str, Any], arrays: Arrays):
        super().__init__(system, axes, settings, arrays)
        bins = settings["bins"]
        self.angle: NDArray[np.floating[Any]] = arrays["angle"]
        self.angle_early: NDArray[np.floating[Any]] = arrays["angle_early"]
        self.exponents: NDArray[np.floating[Any]] = arrays["exponents"]
        self.converged: NDArray[np.bool_] = arrays["converged"]
        self.histogram: NDArray[np.floating[Any]] | None = arrays["histogram"] if bins else None
        self.bin_edges = np.linspace(0, np.pi / 2, bins + 1) if bins else None

    def pseudohyperbolic(self, threshold: float, zero: float = 0) -> NDArray[np.bool_]:
        """Return where the attractor passes the test at this threshold, in radians.

        The point has converged, its angle is above the threshold, its first ``split`` exponents
        have a positive sum, and the next is negative. These signs take the evidence that a regime
        does, so a cycle never passes; ``zero`` asks for that margin beside it. The minimum falls
        with the length of the run, so state both with a verdict.
        """
        threshold, zero = not_negative("threshold", threshold), not_negative("zero", zero)
        split = self.settings["split"]
        expands = self.exponents[..., :split].sum(axis=-1) > zero
        contracts = ~(self.exponents[..., split] >= -zero)  # as does one that rounding hides
        has_splitting = self._arrays["splitting"] & expands & contracts
        return np.asarray(self.converged & (self.angle > threshold) & has_splitting)

    def plot(
        self,
        ax: "matplotlib.axes.Axes | None" = None,
        show: str | None = None,
        *,
        threshold: float | None = None,
        **style: Any,
    ) -> "matplotlib.axes.Axes":
        """Draw the chart, and return the matplotlib axes. It needs the extra ``hpdev[plot]``.

        The angle has a logarithmic scale. It is drawn only where it can be trusted: points that
        lack the splitting, have not converged or failed are marked, and named in the legend.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw; by default, a new figure.
        show : str, optional
            "angle", the default; "angle_early"; "pseudohyperbolic"; or "histogram", for one point
            (where it is the default) or one axis of a chart with ``bins``.
            "r", "r.min" and "r.max" draw the mean and the extremes of an observable r.
        threshold : float, optional
            Draws the verdict of ``pseudohyperbolic`` at this angle, in radians.
        **style
            Goes to matplotlib's ``pcolormesh`` or ``plot``: ``cmap``, ``vmin``, ``linewidth``, ...
        """
        return plotter(self._kind)(self, ax, show, threshold, style)

    def _summary(self) -> str:
        return f"angle {self.angle:.4g}{'' if self.converged else ', not converged'}"

    def _findings(self) -> list[Row]:
        return [
            ("angle (rad)", spread(self.angle)),
            ("angle_early (rad)", spread(self.angle_early)),
            ("converged", shares({"yes": self.converged, "no": ~self.converged})),
            ("exponents", listing(map(spread, np.moveaxis(self.exponents, -1, 0)))),
        ]

    def _labelled_results(self) -> dict[str, Labelled]:
        early = "minimal angle in the first tenth"
        results = {
            "angle": Labelled(self.angle, "minimal angle", units="rad"),
            "angle_early": Labelled(self.angle_early, early, units="rad"),
            "exponents": Labelled(self.exponents, "Lyapunov exponent", ("exponent",)),
            "converged": Labelled(self.converged, "converged"),
        }
        if self.histogram is not None:
            results["histogram"] = Labelled(self.histogram, "share of the time", ("bin",))
        return results | super()._labelled_results()

    def _labelled_coordinates(self) -> dict[str, Labelled]:
        coordinates = numbering("exponent", len(self.system.variables), "number of the exponent")
        if self.bin_edges is not None:
            centres = (self.bin_edges[:-1] + self.bin_edges[1:]) / 2
            coordinates["bin"] = Labelled(centres, "angle at the bin's centre", ("bin",), "rad")
        return coordinates | super()._labelled_coordinates()


@with_shared_docs
def angles(
    system: System,
    sweep: Sweep | None = None,
    *,
    split: int | None = None,
    tail: float | None = None,
    bins: int | None = None,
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
) -> AngleChart:
    """Return the minimal angle between the volume-expanding and the contracting subspace.

    An attractor on which this angle stays away from zero has no tangencies, so its chaos survives
    small changes of the system: it is pseudohyperbolic.

    Parameters
    ----------
    {system, sweep}
    split : int, optional
        The dimension of the expanding subspace, from 1 to n - 1, which is the default. A flow's
        own direction counts.
    tail : float, optional
        The time in which each subspace settles before it is measured. By default it follows the
        system's time scale: near 1, it is 100 for a flow and 500 for a map. It needs 36 over the
        gap between the exponents at the split. The run goes on for this long after ``time``, and a
        shorter ``transient`` is extended to it.
    bins : int, optional
        Gives each point a histogram of the angle, with this many bins.
    {time, transient}
    tol : float, optional
        The error allowed in one adaptive step, relative to each variable's own size and range:
        1e-5 by default, and 1e-10 (in float32, 1e-7) for a flow without damping.
    {common}

    Notes
    -----
    The expanding subspace comes from the forward pass of Gram-Schmidt, and the contracting one from
    its triangular factors, taken backward: Ginelli and others, Physical Review Letters 99 (2007),
    130601; Kuptsov, Physical Review E 85 (2012), 015203. Memory does not grow with ``time``.
    """
    return compute(AngleChart, check_angles, locals())


def check_angles(arguments: Arguments) -> Plan:
    system, common = arguments["system"], Common.among(arguments)
    require_no_delay(system, "angles", "its contracting subspace has no end of directions")
    grid = make_grid(system, arguments["sweep"], common.x0, common.inherit)
    started, tail, bins = started_at(system, common.x0), arguments["tail"], arguments["bins"]
    tail = usual_tail(started) if tail is None else tail
    run = make_run(system, common, TOLERANCE_FOR_MEANS, tail=tail)
    split = _read_split(system, arguments["split"])
    bins = None if bins is None else bounded_count("bins", bins, most=MOST_BINS)
    step = USUAL_STEP * time_unit(started) if run.tol else 0  # it sizes the memory of a tail
    own = Analysis(
        "angles",
        {"split": split, "tail": run.tail, "bins": bins},
        {"split": split, "bins": bins or 0, "usual_step": step},
        vectors=len(system.variables),
    )
    return make_plan(own, grid, run, common)


def _read_split(system: System, split: int | None) -> int:
    variables = len(system.variables)
    if variables < 2:
        raise ValueError("there is no split of one variable: an angle takes two subspaces")
    split = variables - 1 if split is None else whole_number("split", split, least=1)
    if split >= variables:
        raise ValueError(
            f"split is {split}, which leaves no contracting subspace: with {variables} variables "
            f"it can be at most {variables - 1}"
        )
    return split
