"""The first window of a name, and the first box of starts."""

import contextvars
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from .._base.errors import DeviceError, listener
from .._charts.common.codes import Status
from .._charts.common.grid import Sweep
from .._charts.common.settings import FREE_STEPS
from .._charts.common.time_scale import usual_lengths
from .._charts.orbit import OrbitChart, orbit
from .._system import System
from .axis import Axis, rounded

MOST_NAMES_OF_A_BOX = 8
MOST_NARROWINGS = 3

Result = TypeVar("Result")


def sweepable(system: System) -> list[str]:
    """The parameters that an axis can vary: all but a network's sizes."""
    return [name for name in system._params if name not in system._sizes]


def axis_for(system: System, name: str) -> Axis:
    """The catalogue's window; twice the range of a variable's orbit; or one around the value."""
    if window := (system.window or {}).get(name):
        return Axis(name, *window)
    if name in system.variables and (ends := _ranges_of_orbit(system).get(name)):
        return Axis(name, *ends)
    value = {**system._params, **dict(zip(system.variables, system.x0, strict=True))}[name]
    reach = abs(value) / 2 or 1
    return Axis(name, rounded(value - reach, reach), rounded(value + reach, reach))


def plane_of_starts(system: System, names: Sequence[str]) -> tuple[Axis, ...]:
    """The axes for basins. They close in on the start while nearly all their orbits escape."""
    axes = tuple(axis_for(system, name) for name in names)
    start = dict(zip(system.variables, system.x0, strict=True))
    for _ in range(MOST_NARROWINGS):
        trial = _trial_orbits(system, {axis.name: axis.with_points(6).values() for axis in axes})
        if trial is None or (trial.status == Status.ESCAPED).mean() < 0.9:
            break
        reaches = ((axis.name, (axis.last - axis.first) / 6) for axis in axes)
        axes = tuple(
            Axis(name, *_widened(start[name] - reach, start[name] + reach, 0))
            for name, reach in reaches
        )
    return axes


def box_of_starts(system: System) -> dict[str, list[float]]:
    return {name: axis_for(system, name).ends for name in system.variables[:MOST_NAMES_OF_A_BOX]}


def quietly(function: Callable[..., Result], *arguments: Any, **keywords: Any) -> Result:
    """Computes a trial chart, of which the user sees no warning and no progress."""
    quiet = contextvars.Context()
    quiet.run(listener.set, lambda warning: None)
    return quiet.run(function, *arguments, progress=False, **keywords)


def _trial_orbits(system: System, sweep: Sweep | None) -> OrbitChart | None:
    time = None if system._is_map else usual_lengths(system)[1] or None
    try:
        return quietly(orbit, system, sweep, time=time, transient=0, max_steps=FREE_STEPS)
    except (DeviceError, ValueError):  # the chart will report it
        return None


@functools.lru_cache(1)
def _ranges_of_orbit(system: System) -> dict[str, tuple[float, float]]:
    """A start alone would not tell a variable's size, since it is often 0."""
    path = _trial_orbits(system, None)
    if path is None or path.status != Status.OK:
        return {}
    lows, highs = np.fmin.reduce(path.states).tolist(), np.fmax.reduce(path.states).tolist()
    return {
        name: _widened(low, high, 0 if name in system._angles else (high - low) / 2)
        for name, low, high in zip(system.variables, lows, highs, strict=True)
        if high - low > 1e-6 * max(abs(low), abs(high), 1e-50)
    }


def _widened(low: float, high: float, margin: float) -> tuple[float, float]:
    """Outwards to round numbers."""
    power = math.floor(math.log10(high - low)) - 1
    ends = math.floor((low - margin) / 10.0**power), math.ceil((high + margin) / 10.0**power)
    return float(f"{ends[0]}e{power}"), float(f"{ends[1]}e{power}")
