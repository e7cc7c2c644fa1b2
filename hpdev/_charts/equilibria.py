"""Charts of equilibria and fixed points, with their eigenvalues."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._base.display import Row
from .._base.plots import plotter
from .._base.text import listing
from .._device.choice import Devices
from .._system import System
from .chart import Chart
from .common.arrays import Arrays
from .common.codes import EquilibriumType, Status
from .common.grid import MOST_VARIABLES_OF_SADDLE, Axes, AxisName, Sweep, make_grid
from .common.labels import Labelled, numbering
from .common.plan import Analysis, Arguments, Plan, make_plan
from .common.separatrix import Separatrix
from .common.settings import Common, Folder, run_without_steps
from .common.shared_docs import with_shared_docs
from .request import compute
from .table import spread, tally

if TYPE_CHECKING:
    import matplotlib.axes

Guess = ArrayLike | Mapping[str, float]
NO_RUN = dict.fromkeys(Common._fields)  # for the shared keywords that only an orbit has


class EquilibriumChart(Chart):
    """The result of ``hpdev.equilibria``.

    Attributes
    ----------
    state : array of shape (*grid, n)
        The equilibrium, or the fixed point. NaN unless the point's status is OK.
    eigenvalues : complex array of shape (*grid, n)
        Of the Jacobian there, the least stable first: by real part, or for a map by modulus.
    unstable : int32 array of the grid's shape
        How many directions are unstable; -1 unless the status is OK. An eigenvalue that is on the
        edge of stability, to 1e-12 of the fastest rate, does not count.
    type : int8 array of the grid's shape
        As ``hpdev.EquilibriumType``.
    saddle_index : array of the grid's shape
        A saddle's slowest rate of contraction over its slowest rate of expansion; otherwise NaN.
    status, final, axes, system, settings
        As for every chart. ``final`` has the state at which the search ended.
    """

    _kind = "equilibria"
    _codes = Chart._codes | {"type": EquilibriumType}

    def __init__(self, system: System, axes: Axes, settings: dict[str, Any], arrays: Arrays):
        super().__init__(system, axes, settings, arrays)
        pairs = np.ascontiguousarray(arrays["eigenvalues"])
        self.state: NDArray[np.float64] = arrays["state"]
        self.eigenvalues: NDArray[np.complex128] = pairs.view(np.complex128)[..., 0]
        self.unstable: NDArray[np.int32] = arrays["unstable"]
        self.type: NDArray[np.int8] = arrays["type"]
        self.saddle_index: NDArray[np.float64] = arrays["saddle_index"]

    def _completed(self) -> Self:
        self.unstable[self.status == Status.PENDING] = -1
        return self

    def plot(
        self, ax: "matplotlib.axes.Axes | None" = None, show: int | str | None = None, **style: Any
    ) -> "matplotlib.axes.Axes":
        """Draw the chart, and return the matplotlib axes. It needs the extra ``hpdev[plot]``.

        Two axes give a map of the types. One axis gives the first variable, in a solid line where
        the equilibrium is stable and a dashed one where it is not.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw; by default, a new figure.
        show : int or str, optional
            "type", "unstable", "saddle_index" or a variable's name. A number picks an eigenvalue,
            0 for the least stable, and draws its real part, or for a map its modulus.
        **style
            Goes to matplotlib's ``pcolormesh`` or ``plot``: ``cmap``, ``vmin``, ``linewidth``, ...
        """
        return plotter(self._kind)(self, ax, show, style)

    def _summary(self) -> str:
        if self.status != Status.OK:
            return "no eigenvalues"
        state = zip(self.system.variables, self.state, strict=True)
        place = listing(f"{name} = {value:.6g}" for name, value in state)
        return f"{EquilibriumType(int(self.type)).name} at {place}"

    def _findings(self) -> list[Row]:
        components = zip(self.system.variables, np.moveaxis(self.state, -1, 0), strict=True)
        rows = [
            ("state", listing(f"{name} = {spread(values)}" for name, values in components)),
            ("type", tally(self.type, EquilibriumType)),
        ]
        if self.status.size == 1:
            values = (each if each.imag else each.real for each in self.eigenvalues.ravel())
            rows.append(("eigenvalues", listing(f"{each:.6g}" for each in values)))
        return rows

    def _labelled_results(self) -> dict[str, Labelled]:
        """netCDF has no complex numbers."""
        values, along = self.eigenvalues, ("eigenvalue",)
        return {
            "state": Labelled(self.state, "equilibrium", ("variable",)),
            "eigenvalues_real": Labelled(values.real, "real part of the eigenvalue", along),
            "eigenvalues_imag": Labelled(values.imag, "imaginary part of the eigenvalue", along),
            "unstable": Labelled(self.unstable, "number of unstable directions"),
            "type": Labelled(self.type, "type of the equilibrium", codes=EquilibriumType),
            "saddle_index": Labelled(self.saddle_index, "saddle index"),
            **super()._labelled_results(),
        }

    def _labelled_coordinates(self) -> dict[str, Labelled]:
        numbers = numbering("eigenvalue", len(self.system.variables), "number of the eigenvalue")
        return numbers | super()._labelled_coordinates()


@with_shared_docs
def equilibria(
    system: System,
    sweep: Sweep | None = None,
    *,
    guess: Guess | None = None,
    x0: Guess | None = None,
    inherit: AxisName | None = None,
    device: Devices | None = None,
    progress: bool = True,
    checkpoint: Folder | None = None,
    shard: tuple[int, int] | None = None,
    executor: Any = None,
) -> EquilibriumChart:
    """Return an equilibrium of a flow, or a fixed point of a map, at every point of a sweep.

    Newton's method finds it from the guess, with the exact Jacobian and in float64. The system may
    have up to 512 variables, and no delay or forcing. One of more than 8 is solved on the host.

    Parameters
    ----------
    {system, sweep}
    guess : array or dict, optional
        Where the search begins: states that broadcast to (*grid, n), such as another chart's
        ``final``, or some components by name. By default, the start.
    x0 : array or dict, optional
        The same, by the name that it has in other charts and in ``settings``.
    inherit : str, optional
        An axis along which each equilibrium is the guess for the next, so that the chart follows
        one branch. After a point that failed, the next takes its own guess.
    {workers}
    """
    return compute(EquilibriumChart, check_equilibria, NO_RUN | locals())


def check_equilibria(arguments: Arguments) -> Plan:
    system, guess, common = (
        arguments["system"],
        arguments["guess"],
        Common.among(NO_RUN | {**arguments}),
    )
    if guess is not None and common.x0 is not None:
        raise ValueError("guess and x0 are two names for one thing: give one of them")
    start = common.x0 if guess is None else guess
    if isinstance(start, Separatrix):
        raise TypeError("the guess must be a state, such as the Separatrix's own saddle")
    require_autonomous(system, "equilibria", MOST_VARIABLES_OF_SADDLE)
    name = "x0" if guess is None else "guess"
    grid = make_grid(system, arguments["sweep"], start, common.inherit, name)
    plan = make_plan(Analysis("equilibria", {}, {}), grid, run_without_steps(system), common)
    return plan._replace(settings={key: plan.settings[key] for key in ("device", "x0", "inherit")})


def require_autonomous(system: System, name: str, most_variables: int) -> None:
    """Refuses a system whose equilibria a dense Jacobian does not describe."""
    if not isinstance(system, System):
        raise TypeError(f"system must be an hpdev.ODE or hpdev.Map, not {type(system).__name__}")
    if system._delayed:
        raise ValueError(
            f"{name} cannot be used with a delay, which gives an equilibrium endless eigenvalues: "
            "lyapunov gives the real parts of the leading ones"
        )
    if _core.system_is_driven(system._handle):
        raise ValueError(
            f"{name} cannot be used with a forced system, and this one depends on t or on a clock: "
            "leave out the forcing, or chart its cycles with periods(..., strobe=...)"
        )
    if len(system.variables) > most_variables:
        raise ValueError(
            f"{name} takes at most {most_variables} variables, as it works on the whole Jacobian, "
            f"and this system has {len(system.variables)}"
        )
