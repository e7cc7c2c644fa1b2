"""Orbits: phase portraits, Poincaré sections and bifurcation diagrams."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._base.display import Row
from .._base.plots import plotter
from .._base.text import listing
from .._device.choice import Devices
from .._system import System
from .chart import Chart
from .common.arrays import Arrays
from .common.grid import Axes, AxisName, Starts, Sweep, make_grid
from .common.labels import Labelled, numbering
from .common.plan import Analysis, Arguments, Plan, make_plan
from .common.probes import Expression, Probes, read_hits
from .common.settings import TOLERANCE_FOR_STATES, Common, Folder, bounded_count, make_run
from .common.shared_docs import with_shared_docs
from .request import compute
from .table import spread

if TYPE_CHECKING:
    import matplotlib.axes


class OrbitChart(Chart):
    """The result of ``hpdev.orbit``.

    Attributes
    ----------
    t : array of shape (*grid, samples)
        The time of each sample, or a map's iteration number.
    states : array of shape (*grid, samples, n)
        Both are NaN after the last sample that the orbit gave.
    status, final, observed, axes, system, settings
        As for every chart. A run ends with its last sample.
    """

    _kind = "orbit"

    def __init__(self, system: System, axes: Axes, settings: dict[str, Any], arrays: Arrays):
        super().__init__(system, axes, settings, arrays)
        self.t: NDArray[np.floating[Any]] = arrays["t"]
        self.states: NDArray[np.floating[Any]] = arrays["states"]

    def plot(
        self,
        ax: "matplotlib.axes.Axes | None" = None,
        show: str | tuple[str, ...] | list[str] | None = None,
        **style: Any,
    ) -> "matplotlib.axes.Axes":
        """Draw the chart, and return the matplotlib axes. It needs the extra ``hpdev[plot]``.

        One point gives a phase portrait, and a sweep over starts gives its orbits in one portrait.
        One axis of a parameter gives a bifurcation diagram. A map, a section and a strobe are drawn
        in dots, and a plain flow in lines. If its samples are too far apart to join, a short run is
        repeated for the picture with more of them; a ``linestyle`` draws only the chart's own.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw; by default, a new figure.
        show : str or tuple of str, optional
            One variable is drawn over the sweep's axis, or against time if there is none. Two, or
            three for 3-D axes, give a portrait of all the orbits; "t" may be among them.
            "r", "r.min" and "r.max" draw the mean and the extremes of an observable r.
        **style
            Goes to matplotlib's ``plot``: ``color``, ``markersize``, ``linewidth``, ...
        """
        return plotter(self._kind)(self, ax, show, style)

    def _summary(self) -> str:
        return f"{np.count_nonzero(~np.isnan(self.t))} of {self.t.size} samples"

    def _findings(self) -> list[Row]:
        components = zip(self.system.variables, np.moveaxis(self.states, -1, 0), strict=True)
        return [
            ("t", f"{spread(self.t)}, in {self._summary()}"),
            ("states", listing(f"{name} = {spread(values)}" for name, values in components)),
        ]

    def _labelled_results(self) -> dict[str, Labelled]:
        return {
            "t": Labelled(self.t, "iteration" if self.system._is_map else "time", ("sample",)),
            "states": Labelled(self.states, "state", ("sample", "variable")),
            **super()._labelled_results(),
        }

    def _labelled_coordinates(self) -> dict[str, Labelled]:
        numbers = numbering("sample", self.settings["samples"], "sample", first=0)
        return numbers | super()._labelled_coordinates()


@with_shared_docs
def orbit(
    system: System,
    sweep: Sweep | None = None,
    *,
    samples: int = 1000,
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
) -> OrbitChart:
    """Return samples of the orbit at every point of a sweep.

    A plain flow is sampled evenly, from the end of the transient to the end of ``time``. A map, a
    section or a strobe gives its first hits after the transient: over one axis, that is a
    bifurcation diagram. Hits are limited by ``time`` only if it is given. Otherwise they end once a
    flow is at rest, or has not crossed its section for the default time.

    Parameters
    ----------
    {system, sweep}
    samples : int
        How many for each point.
    {section, strobe}
    {time, transient}
    tol : float, optional
        The error allowed in one adaptive step, relative to each variable's own size and range:
        1e-9 by default, 1e-6 in float32, and a tenth of that for a flow without damping.
    {common}
    """
    return compute(OrbitChart, check_orbit, locals())


def check_orbit(arguments: Arguments) -> Plan:
    system, common = arguments["system"], Common.among(arguments)
    grid = make_grid(system, arguments["sweep"], common.x0, common.inherit)
    hits = read_hits(system, arguments["section"], arguments["strobe"])
    run = make_run(system, common, TOLERANCE_FOR_STATES, is_open=system._is_map or hits != Probes())
    samples = bounded_count("samples", arguments["samples"])
    settings = {"samples": samples, "section": hits.section, "strobe": hits.strobe}
    own = Analysis("orbit", settings, {"samples": samples}, probes=hits)
    return make_plan(own, grid, run, common)
