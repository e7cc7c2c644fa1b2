"""From a sweep and starts, as the user gave them, to the inputs of every point."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._base.arguments import real_array
from ..._device.host_memory import require_room
from ..._system import System
from .separatrix import Separatrix

AxisName = str | tuple[str, ...]
Axes = dict[AxisName, NDArray[np.float64]]
Sweep = Mapping[Any, ArrayLike]
Starts = ArrayLike | Mapping[str, float] | Separatrix

MAX_AXES = 32
MOST_VARIABLES_OF_SADDLE = 512  # HP_MOST_DENSE_VARIABLES


@dataclass(frozen=True)
class Grid:
    """The points of a chart. Values that the sweep fixes have become part of the system.

    The arrays are copies, so that the caller's later changes do not reach the chart.
    """

    system: System
    axes: Axes
    x0: NDArray[np.float64] | Separatrix | None
    inherit: AxisName | None
    # Starts that every point takes in turn, by variable. They make one more axis, after the others.
    samples: Mapping[str, NDArray[np.float64]] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        sampled = [len(next(iter(self.samples.values())))] if self.samples else []
        return (*map(len, self.axes.values()), *sampled)

    @property
    def chain(self) -> tuple[int, int]:
        """How many points inherit one from another, and how far apart they lie."""
        if self.inherit is None or 0 in self.shape:
            return 1, 1
        position = list(self.axes).index(self.inherit)
        return self.shape[position], math.prod(self.shape[position + 1 :])

    def separatrix(self) -> tuple[NDArray[np.float64], int] | None:
        """As the core takes it."""
        x0 = self.x0
        return (x0._guess(self.system), x0.branch) if isinstance(x0, Separatrix) else None

    def require_starts_within(self, bound: float | None) -> None:
        """Those that the text computes from swept parameters are left to the kernel."""
        if bound is None or 0 in self.shape or isinstance(self.x0, Separatrix):
            return
        system = self.system
        swept = self.inputs()[len(system._params) :]
        for name, own, given in zip(system.variables, system.x0, swept, strict=True):
            values = np.asarray(own) if given is None else without_repeats(given)
            if name not in system._angles and (beyond := np.abs(values) > bound).any():
                raise ValueError(
                    f"{name} starts at {values[beyond].flat[0]:g}, which is beyond "
                    f"bound={bound:g}: raise bound=, or leave it out"
                )

    def varied_starts(self) -> dict[str, NDArray[np.float64]]:
        """The values of the starts that the axes and the samples set."""
        values = {
            name: column
            for key, axis in self.axes.items()
            for name, column in zip(names_of(key), np.atleast_2d(axis.T), strict=True)
            if name in self.system.variables
        }
        return values | dict(self.samples or {})

    def inputs(self) -> tuple[NDArray[np.float64] | None, ...]:
        """A view for each parameter, then for each start; None where the text gives the start."""
        return tuple(
            None if each is None else np.broadcast_to(each, self.shape) for each in self.values()
        )

    def values(self) -> tuple[NDArray[np.float64] | None, ...]:
        """The inputs, each with no more dimensions than it needs."""
        variables = self.system.variables
        values: dict[str, ArrayLike] = {**self.system._params, **self.system._starts}
        if isinstance(self.x0, np.ndarray):
            x0 = np.atleast_1d(self.x0)[..., None, :] if self.samples else self.x0
            starts = np.broadcast_to(x0, (*x0.shape[:-1], len(variables)))
            values.update(zip(variables, np.moveaxis(starts, -1, 0), strict=True))
        for position, (key, axis) in enumerate(self.axes.items()):
            shape = [len(axis) if other == position else 1 for other in range(len(self.shape))]
            for name, column in zip(names_of(key), np.atleast_2d(axis.T), strict=True):
                values[name] = column.reshape(shape)
        values.update(self.samples or {})
        return tuple(
            np.asarray(values[name], float) if name in values else None
            for name in (*self.system._params, *variables)
        )


def without_repeats(view: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(view[tuple(slice(None if stride else 1) for stride in view.strides)])


def names_of(key: AxisName) -> tuple[str, ...]:
    return key if isinstance(key, tuple) else (key,)


def unswept(axes: Axes, values: Mapping[str, float]) -> dict[str, float]:
    swept = {name for key in axes for name in names_of(key)}
    return {name: value for name, value in values.items() if name not in swept}


def make_grid(
    system: System,
    sweep: Sweep | None,
    x0: Starts | None,
    inherit: AxisName | None,
    argument: str = "x0",
) -> Grid:
    """`argument` is the name by which the caller gave x0."""
    if not isinstance(system, System):
        raise TypeError(f"system must be an hpdev.ODE or hpdev.Map, not {type(system).__name__}")
    if isinstance(sweep, Mapping):
        system = system._with_parameters(name for key in sweep for name in names_of(key))
    axes, fixed = _read_sweep(system, {} if sweep is None else sweep)
    if isinstance(x0, Mapping):
        system, x0 = system._with(_starts=system._starts_with(x0, argument)), None
    fixed_starts = {name: value for name, value in fixed.items() if name in system.variables}
    if fixed:
        params = {name: value for name, value in fixed.items() if name in system._params}
        system = system.replace(params=params, x0=fixed_starts)
    grid = Grid(system, axes, None, _read_inherit(system, axes, inherit))
    if x0 is None:
        return grid
    if not isinstance(x0, Separatrix):
        return replace(grid, x0=_read_starts(grid, x0, fixed_starts, argument))
    require_no_delay(system, "a Separatrix", "its start would be a whole history")
    if len(system.variables) > MOST_VARIABLES_OF_SADDLE:
        raise ValueError(f"a Separatrix takes at most {MOST_VARIABLES_OF_SADDLE} variables")
    if starts := swept_starts(system, sweep):
        raise ValueError(f"the sweep sets the start of {starts[0]}, and so does the Separatrix")
    x0._guess(system)
    return replace(grid, x0=x0)


def require_no_delay(system: System, what: str, reason: str) -> None:
    if isinstance(system, System) and system._delayed:
        raise ValueError(
            f"{what} cannot be used with a delay: {reason}. lyapunov, periods and orbit can"
        )


def swept_starts(system: System, sweep: Sweep | None) -> list[str]:
    names = (system._canonical_name(name) for key in sweep or {} for name in names_of(key))
    return [name for name in names if name in system.variables]


def _read_inherit(system: System, axes: Axes, inherit: AxisName | None) -> AxisName | None:
    """A path goes by any of its names."""
    if inherit is None:
        return None
    names = {system._canonical_name(name) for name in names_of(inherit)}
    for key in axes:
        if names and names <= set(names_of(key)):
            if set(names_of(key)) <= set(system.variables):
                raise ValueError(f"inherit={inherit!r} would override the starts along that axis")
            return key
    known = f"its axes are {', '.join(map(repr, axes))}" if axes else "it has none"
    raise ValueError(f"inherit must name an axis of the sweep, and {inherit!r} is not one: {known}")


def _read_sweep(system: System, sweep: Sweep) -> tuple[Axes, dict[str, float]]:
    if not isinstance(sweep, Mapping):
        raise TypeError("sweep must be a dict, such as {'r': np.linspace(20, 30, 100)}")
    axes: Axes = {}
    fixed: dict[str, float] = {}
    seen: set[str] = set()
    for given, entry in sweep.items():
        key: AxisName
        if isinstance(given, tuple):
            key = tuple(_read_name(system, name, seen) for name in given)
        else:
            key = _read_name(system, given, seen)
        values = _read_values(key, entry)
        if isinstance(key, str) and values.ndim == 0:
            fixed[key] = float(values)
        else:
            axes[key] = values
    if len(axes) > MAX_AXES:
        raise ValueError(f"a sweep can have {MAX_AXES} axes, not {len(axes)}")
    return axes, fixed


def _read_name(system: System, given: object, seen: set[str]) -> str:
    name = system._canonical_name(str(given))
    if name not in system._params and name not in system.variables:
        raise system._unknown_name(name)
    if name in seen:
        raise ValueError(f"the sweep sets {name!r} twice")
    seen.add(name)
    return name


def _own_copy(values: ArrayLike, what: str) -> NDArray[np.float64]:
    """A range or a broadcast view may stand for more numbers than would fit."""
    if isinstance(values, np.ndarray | range):
        count = len(values) if isinstance(values, range) else values.size
        require_room(8 * count, f"the values of {what}")
    return real_array(values, what).copy()


def _read_values(key: AxisName, entry: ArrayLike) -> NDArray[np.float64]:
    values = _own_copy(entry, f"the sweep's {key!r}")
    if isinstance(key, tuple) and (not key or values.shape[1:] != (len(key),)):
        raise ValueError(f"the path {key!r} needs shape (N, {len(key)}), not {values.shape}")
    if isinstance(key, str) and values.ndim > 1:
        raise ValueError(
            f"{key!r} needs a number or a 1-D array, not shape {values.shape}: "
            "give each axis alone, with no meshgrid"
        )
    if not np.isfinite(values).all():
        raise ValueError(f"the values of {key!r} include NaN or infinity")
    return values


def _read_starts(
    grid: Grid, x0: ArrayLike, fixed: dict[str, float], argument: str
) -> NDArray[np.float64]:
    variables = grid.system.variables
    wanted = (*grid.shape, len(variables))
    starts = _own_copy(x0, argument)
    # np.broadcast_to would blame x0 for a grid that is too large.
    pairs = zip(starts.shape[::-1], wanted[::-1], strict=False)
    if starts.ndim > len(wanted) or any(given not in (1, size) for given, size in pairs):
        raise ValueError(
            f"{argument} has shape {starts.shape}, which does not broadcast to {wanted}: "
            f"the grid, then the variables {', '.join(variables)}"
        )
    if fixed:
        starts = np.broadcast_to(starts, (*starts.shape[:-1], len(variables))).copy()
        for name, value in fixed.items():
            starts[..., variables.index(name)] = value
    return starts
