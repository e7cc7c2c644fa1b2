"""Bifurcation curves of equilibria and fixed points."""

import math
import reprlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._base.arguments import real_array
from .._base.errors import MissedCurveWarning, warn_caller
from .._base.plots import plotter
from .._system import System
from .common.labels import label_of
from .equilibria import Guess, require_autonomous

if TYPE_CHECKING:
    import matplotlib.axes

# As csrc/sweep/curves/curves.h has them.
KINDS = ("fold", "branch", "hopf", "flip", "torus")
MOST_VARIABLES, ROW_STATE = 64, 7
NARROWEST = 1e-8  # of a parameter's size: across less, rounding hides the change of an eigenvalue

Ranges = dict[str, tuple[float, float]]


class Curve:
    """One of the results of ``hpdev.curves``.

    Attributes
    ----------
    kind : str
        "fold", "branch" or "hopf" for a flow; "fold", "branch", "flip" or "torus" for a map.
    points : array of shape (N, 2)
        The two parameters along the curve, in the order of ``window``. A closed curve ends with its
        first point.
    states : array of shape (N, n)
        The equilibrium, or the fixed point, at each of them.
    window : dict
        The (low, high) of the two parameters.
    """

    def __init__(
        self,
        kind: str,
        points: NDArray[np.float64],
        states: NDArray[np.float64],
        window: Ranges,
        other_names: frozenset[str] = frozenset(),
    ) -> None:
        self.kind: str = kind
        self.points: NDArray[np.float64] = points
        self.states: NDArray[np.float64] = states
        self.window: Ranges = window
        self._other_names = other_names  # of the system, as they would label an axis

    def plot(
        self, ax: "matplotlib.axes.Axes | None" = None, **style: Any
    ) -> "matplotlib.axes.Axes":
        """Draw the curve, and return the matplotlib axes. It needs the extra ``hpdev[plot]``.

        Axes that have a picture keep their limits, and their labels say which parameter is
        horizontal. It refuses those of other parameters. Empty axes show the window.
        Each kind has its own line, and one key.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw, such as what a chart's ``plot`` has returned; by default, a new figure.
        **style
            Goes to matplotlib's ``plot``: ``color``, ``linewidth``, ... ``label=""`` adds no key.
        """
        return plotter("curves")(self, ax, style)

    def __repr__(self) -> str:
        first, last = (", ".join(f"{value:.6g}" for value in self.points[end]) for end in (0, -1))
        return (
            f"<Curve {self.kind!r} of {len(self.points)} points in ({', '.join(self.window)}), "
            f"from ({first}) to ({last})>"
        )


def curves(
    system: System, window: Mapping[Any, ArrayLike], *, guess: Guess | None = None
) -> list[Curve]:
    """Return the bifurcation curves of a flow's equilibria, or of a map's fixed points.

    They are found by continuation with exact derivatives, and each point is good to 1e-8 of the
    window. The system may have up to 64 variables, and no delay or forcing. No compiler is needed.

    Parameters
    ----------
    system : ODE or Map
    window : dict
        Two parameters, each with its (low, high) or with an array that spans it. So a chart's
        ``axes`` will do, and so will a catalogue system's ``window``.
    guess : array or dict, optional
        A state, or some components by name. Only the equilibria that Newton's method finds from it
        are followed, and those that are connected with them. By default the search begins at the
        start, and at many states around it.

    Returns
    -------
    list of Curve
        In the order of their kinds. Mirror images have the same curve, which comes once.

    Warns
    -----
    MissedCurveWarning
        If no equilibrium is found, or stability changes where no curve could be followed.
    """
    require_autonomous(system, "curves", MOST_VARIABLES)
    system, ranges = _read_window(system, window)
    system = system._with(_starts=system._starts_with(guess, "guess"))
    # The core has the most digits beside the end that comes first.
    first, second = (
        (list(system._params).index(name), min(ends, key=abs), max(ends[::-1], key=abs))
        for name, ends in ranges.items()
    )
    start = np.array([system._starts.get(name, np.nan) for name in system.variables])
    listed, numbers, misses, isolated, in_lines, on_switches, is_crowded = _core.find_curves(
        system._handle,
        system._parameter_array().tobytes(),
        first,
        second,
        start.tobytes(),
        guess is None,
    )
    if not isolated:
        _explain_no_equilibrium(in_lines, on_switches)
    _report_gaps(ranges, np.frombuffer(misses).reshape(-1, ROW_STATE), is_crowded)
    rows = np.frombuffer(numbers).reshape(-1, ROW_STATE + len(start))
    spans = sorted(np.frombuffer(listed, np.int64).reshape(-1, 3).tolist())
    starts = (label_of(system, name) for name in system.variables)
    others = frozenset([*system._params, *system.variables, *starts]).difference(ranges)
    return [
        _curve(KINDS[kind], rows[row : row + size], ranges, others) for kind, row, size in spans
    ]


def _curve(kind: str, rows: NDArray[np.float64], window: Ranges, others: frozenset[str]) -> Curve:
    """It starts at the end with the lower first parameter."""
    rows = rows[::-1] if tuple(rows[-1, :2]) < tuple(rows[0, :2]) else rows
    return Curve(kind, rows[:, :2].copy(), rows[:, ROW_STATE:].copy(), dict(window), others)


def _read_window(system: System, window: Mapping[Any, ArrayLike]) -> tuple[System, Ranges]:
    if not isinstance(window, Mapping):
        raise TypeError("window must be a dict, such as {'a': (0, 2), 'b': (1, 6)}")
    system = system._with_parameters(window)
    ranges = {system._canonical_name(key): _read_range(key, ends) for key, ends in window.items()}
    if len(window) != 2 or len(ranges) != 2:
        raise ValueError(
            f"window must name two parameters, not {reprlib.repr(list(window))}: fix any others "
            "with system.replace(params=...). Along one, equilibria() shows where stability changes"
        )
    for name in ranges:
        if name not in system._params:
            raise system._unknown_name(name, "parameter")
        if name in system._sizes:
            raise ValueError(f"{name} is a size or an index, so a window cannot vary it")
    return system, ranges


def _read_range(name: object, ends: ArrayLike) -> tuple[float, float]:
    values = real_array(ends, f"the window's {name!r}")
    low, high = (float(values.min()), float(values.max())) if values.size else (0, 0)
    if values.ndim != 1 or not 0 < high - low < math.inf:
        raise ValueError(
            f"the window's {name!r} must be (low, high), two finite numbers that differ, not "
            f"{reprlib.repr(values.tolist())}"
        )
    if high - low < NARROWEST * max(-low, high):
        raise ValueError(
            f"the window's {name!r} is too narrow: it must span {NARROWEST} of its size"
        )
    return low, high


def _explain_no_equilibrium(in_lines: int, on_switches: int) -> None:
    if in_lines:
        raise ValueError(
            "curves needs isolated equilibria, and these have an eigenvalue of 0 (for a map, 1) "
            "all over the window. Use a conserved total to eliminate a variable, or a difference "
            "for two phases, and leave out a variable that no equation depends on"
        )
    if on_switches:
        raise ValueError(
            "the equilibrium lies on a switch or a kink, where it has no eigenvalues: give another "
            "in guess=, or use a smooth function such as tanh(k*x)"
        )
    warn_caller(
        "no equilibrium was found in this window, so there are no curves: if there is one, give a "
        "state near it in guess=",
        MissedCurveWarning,
    )


def _report_gaps(window: Ranges, misses: NDArray[np.float64], is_crowded: bool) -> None:
    if len(misses):
        place = ", ".join(f"{name} = {at:.6g}" for name, at in zip(window, misses[0], strict=False))
        others = f" and {len(misses) - 1} other places" * (len(misses) > 1)
        warn_caller(
            f"an equilibrium ends or changes its stability at {place}{others}, where no curve "
            "could be followed. It meets a switch there, or eigenvalues collide on the edge of "
            "stability: equilibria() shows such borders",
            MissedCurveWarning,
        )
    if is_crowded:
        warn_caller(
            "there are too many equilibria to follow them all, so curves may be missing: name the "
            "one that matters in guess=, or narrow the window",
            MissedCurveWarning,
        )
