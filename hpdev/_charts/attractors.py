"""Charts of coexisting attractors: those that the same starts reach at each point of a sweep."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .._base.arguments import real_array
from .._base.display import Row
from .._base.plots import plotter
from .._base.text import counted
from .._device.choice import Devices
from .._system import System
from .chart import Chart
from .common.arrays import Arrays
from .common.codes import Regime, Status
from .common.grid import Axes, AxisName, Starts, Sweep, make_grid, swept_starts
from .common.grouping import attractor_results, group_orbits
from .common.labels import Labelled, numbering
from .common.plan import Arguments, Plan
from .common.probes import Expression
from .common.separatrix import Separatrix
from .common.settings import Folder, bounded_count
from .common.shared_docs import with_shared_docs
from .lyapunov import plan_spectra
from .request import compute
from .table import spread, tally

if TYPE_CHECKING:
    import matplotlib.axes


class AttractorChart(Chart):
    """The result of ``hpdev.attractors``. A point's attractors are in the order of falling share.

    Attributes
    ----------
    count : int32 array of the grid's shape
        How many attractors were found.
    fraction : array of shape (*grid, most)
        The share of the samples that reach each one, padded with 0.
    regime : int8 array of that shape
        As ``hpdev.Regime``; UNDEFINED in the padding, and where an attractor's orbits disagree.
    cycle_time : array of that shape
        One period of a cycle that was proved; 0 at such an equilibrium; otherwise NaN.
    state, exponents : arrays of shape (*grid, most, n) and (*grid, most, count)
        A point on each attractor, and its Lyapunov exponents, padded with NaN.
    starts : dict
        The samples' starts, for each variable of the box.
    label, sample_status : arrays of shape (*grid, samples)
        The attractor that each sample reaches, or -1; and how its run ended.
    status : int8 array of the grid's shape
        PENDING if any sample is; else OK if any has an attractor; else the commonest status.
    final, observed
        As for every chart, but with an axis of samples after the grid's.
    axes, system, settings
        As for every chart. ``attractors(m.system, m.axes, **m.settings)`` computes ``m`` again.
    """

    _kind = "attractors"
    _codes = Chart._codes | {"regime": Regime}

    def __init__(self, system: System, axes: Axes, settings: dict[str, Any], arrays: Arrays):
        self._grouping = grouping = group_orbits(arrays, arrays["status"].shape[:-1])
        super().__init__(system, axes, settings, arrays)
        self.sample_status: NDArray[np.int8] = arrays["status"]
        self.status = _status_of_points(self.sample_status)
        self.label: NDArray[np.int32] = grouping.label
        self.starts: dict[str, NDArray[np.float64]] = _sample(
            settings["starts"], settings["samples"]
        )
        self._is_found = (grouping.members > 0) & (self.status != Status.PENDING)[..., None]
        self.count: NDArray[np.int32] = np.asarray(self._is_found.sum(axis=-1), np.int32)
        self.fraction: NDArray[np.float64] = self._is_found * grouping.members / settings["samples"]
        self.regime: NDArray[np.int8] = self._is_found * grouping.regimes
        self.cycle_time: NDArray[np.floating[Any]] = self._of_leaders("cycle_time")
        self.state: NDArray[np.floating[Any]] = self._of_leaders("state")
        self.exponents: NDArray[np.floating[Any]] = self._of_leaders("exponents")

    def _of_leaders(self, name: str) -> NDArray[Any]:
        values, leaders = self._arrays[name], self._grouping.leaders
        places = leaders[..., None] if values.ndim > leaders.ndim else leaders
        taken = np.take_along_axis(values, places, axis=leaders.ndim - 1)
        taken[~self._is_found] = np.nan
        return taken

    def _completed(self) -> Self:
        self._grouping.warn_if_crowded()
        return super()._completed()

    def plot(
        self, ax: "matplotlib.axes.Axes | None" = None, show: str | None = None, **style: Any
    ) -> "matplotlib.axes.Axes":
        """Draw the chart, and return the matplotlib axes. It needs the extra ``hpdev[plot]``.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw; by default, a new figure.
        show : str, optional
            "count", which is the default, or "fraction". Over two axes that is the largest share.
            Over one, it is the share of each attractor, coloured by its regime.
        **style
            Goes to matplotlib's ``pcolormesh`` or ``plot``.
        """
        return plotter(self._kind)(self, ax, show, style)

    def _summary(self) -> str:
        return counted(int(self.count), "attractor")

    def _findings(self) -> list[Row]:
        regimes = tally(self.regime[self._is_found], Regime)
        return [("attractors", spread(self.count)), ("regimes", regimes)]

    def _final_rows(self) -> list[Row]:
        return []

    def _labelled_results(self) -> dict[str, Labelled]:
        results = super()._labelled_results()
        for name in results.keys() & {"final", "observed"}:
            results[name] = results[name]._replace(dimensions=("sample", *results[name].dimensions))
        return {
            "count": Labelled(self.count, "number of attractors"),
            **attractor_results(self.fraction, self.regime, self._of_leaders),
            "label": Labelled(self.label, "number of the attractor; -1 for none", ("sample",)),
            "sample_status": Labelled(self.sample_status, "status", ("sample",), codes=Status),
            **results,
        }

    def _labelled_coordinates(self) -> dict[str, Labelled]:
        return {
            **numbering("attractor", self.fraction.shape[-1], "number of the attractor", first=0),
            **numbering("exponent", self.settings["count"], "number of the exponent"),
            **numbering("sample", self.settings["samples"], "number of the sample", first=0),
            **super()._labelled_coordinates(),
        }


def _status_of_points(samples: NDArray[np.int8]) -> NDArray[np.int8]:
    counts = np.stack([np.count_nonzero(samples == status, axis=-1) for status in Status], axis=-1)
    status = np.array(np.array(list(Status), np.int8)[counts.argmax(axis=-1)])
    for overriding in (Status.OK, Status.PENDING):
        status[(samples == overriding).any(axis=-1)] = overriding
    return status


@with_shared_docs
def attractors(
    system: System,
    sweep: Sweep | None = None,
    *,
    starts: Mapping[str, ArrayLike],
    samples: int = 32,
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
) -> AttractorChart:
    """Return the attractors that coexist at every point of a sweep.

    Each point runs the same starts, and groups their orbits as ``basins`` does. ``inherit`` and a
    ``Separatrix`` cannot be used, since they would replace those starts.

    Parameters
    ----------
    {system, sweep}
    starts : dict
        A box of starts, such as ``{"x": (-2, 2), "y": (0, 1)}``. Other variables keep their own.
    samples : int
        How many points of that box to run. They are spread evenly, and are not random. An attractor
        whose share of the box is below about 1 / ``samples`` may be missed.
    count, tol : optional
        As for ``lyapunov``, whose verdicts tell which orbits are on an attractor.
    {time, transient}
    {common}
    """
    return compute(AttractorChart, check_attractors, locals())


def check_attractors(arguments: Arguments) -> Plan:
    if arguments["inherit"] is not None or isinstance(arguments["x0"], Separatrix):
        raise ValueError(
            "attractors takes neither inherit nor a Separatrix: starts= sets its starts"
        )
    grid = make_grid(arguments["system"], arguments["sweep"], arguments["x0"], None)
    box = _read_box(grid.system, arguments["starts"])
    for name in box.keys() & swept_starts(grid.system, arguments["sweep"]):
        raise ValueError(f"the sweep sets the start of {name}, and so does starts=")
    samples = bounded_count("samples", arguments["samples"])
    grid = replace(grid, samples=_sample(box, samples))
    return plan_spectra("attractors", arguments, grid, starts=box, samples=samples)


def _read_box(system: System, starts: object) -> dict[str, list[float]]:
    """In the order of the variables, and in the form that a file gives back."""
    if not isinstance(starts, Mapping) or not starts:
        raise TypeError("starts must be a dict of ranges, such as {'x': (-2, 2), 'y': (0, 1)}")
    box = {}
    for given, entry in starts.items():
        name, ends = system._canonical_name(given), real_array(entry, f"starts[{given!r}]")
        if name not in system.variables:
            raise system._unknown_name(name, "variable")
        if ends.shape != (2,) or not np.isfinite(ends).all() or ends[0] > ends[1]:
            raise ValueError(f"starts[{given!r}] must be two finite numbers, (low, high)")
        box[name] = ends.tolist()
    return {name: box[name] for name in system.variables if name in box}


def _sample(box: Mapping[str, list[float]], samples: int) -> dict[str, NDArray[np.float64]]:
    """Richtmyer's sequence: the multiples of the roots of primes, modulo 1.

    More samples add to those before, and none lies on a diagonal or at the centre, where a symmetry
    could hold it.
    """
    primes = (n for n in itertools.count(2) if all(n % k for k in range(2, math.isqrt(n) + 1)))
    steps = np.arange(1, samples + 1)
    return {
        name: low + (high - low) * (steps * math.sqrt(prime) % 1)
        for (name, (low, high)), prime in zip(box.items(), primes, strict=False)
    }
