"""The keywords that all charts share: their defaults and their limits."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ..._base.arguments import not_negative, real_number, whole_number
from ..._device.choice import Devices
from ..._system import System
from .grid import AxisName, Starts
from .methods import Method, choose_method
from .probes import Expression
from .time_scale import started_at, step_rate, time_scale_of, time_unit, usual_lengths

# The default tolerances. An exponent is a mean over a long run, in which the steps' errors mostly
# cancel. A symbol or a period depends on single states, whose errors have grown along the orbit.
TOLERANCE_FOR_MEANS = {"float64": 1e-5, "float32": 1e-5}
TOLERANCE_FOR_STATES = {"float64": 1e-9, "float32": 1e-6}
# Nothing damps the errors of a conservative flow, so they add up over the whole run.
TOLERANCE_WITHOUT_DAMPING = {"float64": 1e-10, "float32": 1e-7}
SMALLEST_TOLERANCE = {"float64": 1e-15, "float32": 1e-7}
# Kernels count steps in a pair of float32 numbers, and hits in one. Both are exact up to these.
MOST_CUTS_OF_STEP = 16  # on average
MOST_STEPS, MOST_HITS = 2**46, 10**7
NO_STEP_LIMIT = 2**62
MOST_USUAL_RUNS = 10**6  # a run that is longer than this many default ones has the wrong unit
FREE_STEPS = 100_000  # an adaptive run has these, beside those that its time earns it
HISTORY = 512  # the steps that a point with delays keeps at first

Folder = str | os.PathLike[str]


class Common(NamedTuple):
    """The shared keywords, as the user gave them."""

    time: float | None
    transient: float | None
    tol: float | None
    dt: float | None
    method: str
    dtype: DTypeLike
    x0: Starts | None
    bound: float | None
    max_steps: int | None
    observe: Mapping[str, Expression] | None
    inherit: AxisName | None
    device: Devices | None
    progress: bool
    checkpoint: Folder | None
    shard: tuple[int, int] | None
    executor: Any

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Common":
        return cls(*(arguments[name] for name in cls._fields))


@dataclass(frozen=True)
class Run:
    """The checked settings of each point's run, with the defaults filled in."""

    method: Method
    time: float | None  # None: until the analysis has all that it wants
    transient: float
    tol: float | None
    dt: float | None
    dtype: str
    bound: float | None
    max_steps: int | None
    tail: float  # follows the time, and the transient is at least as long
    usual_time: float  # of the system
    undamped_tol: float | None  # for points that turn out to have no damping
    step_rate: float  # the steps that each unit of time earns a run with no time and no max_steps
    history: int = 0  # the steps that a point with delays keeps

    @property
    def duration(self) -> float:
        """A guess, for a run with no time."""
        return max(self.transient, self.tail) + (self.time or self.usual_time) + self.tail

    def keywords(self) -> dict[str, Any]:
        names = ("time", "transient", "tol", "dt", "dtype", "bound", "max_steps")
        return {name: getattr(self, name) for name in names} | {"method": self.method.keyword}

    def for_core(self, spare_bytes: float = math.inf) -> dict[str, object]:
        """The members of hp_run, in csrc/sweep/schedule.h."""
        max_steps = min(self.max_steps or NO_STEP_LIMIT, NO_STEP_LIMIT)
        return {
            "method": self.method.name,
            "finds_stiffness": self.method.finds_stiffness,
            "dtype": np.dtype(self.dtype),
            "time": self.time or math.inf,
            "transient": max(self.transient, self.tail),
            "tail": self.tail,
            "tolerance": self.tol or 0,
            "undamped_tolerance": self.undamped_tol or 0,
            "dt": self.dt or 0,
            "bound": self.bound or 0,
            "max_steps": FREE_STEPS if self.step_rate else max_steps,
            "history": self.history,
            "step_rate": self.step_rate,
            "usual_time": self.usual_time,
            "spare_bytes": spare_bytes,
        }


def make_run(
    system: System,
    common: Common,
    tolerances: Mapping[str, float],
    *,
    is_open: bool = False,
    tail: float | None = None,
) -> Run:
    """An open run has no time unless the user gives one.

    The defaults come from the system and the start as given, before the sweep fixes any value.
    """
    system = started_at(system, common.x0)
    precision = np.dtype(common.dtype).name
    if precision not in SMALLEST_TOLERANCE:
        raise TypeError(f"dtype must be float64 or float32, not {precision}")
    time, transient = _read_lengths(system, common, precision)
    tail = 0 if tail is None else _read_length(system, "tail", tail, precision)
    tol, dt = _read_stepping(system, common.tol, common.dt, tolerances[precision], precision)
    duration = time + max(transient, tail) + tail
    if tol is None and duration / (dt or 1) > MOST_STEPS:
        raise ValueError("this run would take more than 2**46 steps: shorten it, or raise dt")
    is_open = is_open and common.time is None
    max_steps, rate = common.max_steps, 0.0
    if max_steps is not None:
        max_steps = whole_number("max_steps", max_steps, least=1)
    elif tol is not None and is_open:
        rate = step_rate(system)
    elif tol is not None:
        _check_unit_of_time(system, duration)
        max_steps = usual_max_steps(system, duration)
    elif dt and (system._jumps or system._delayed) and not is_open:  # they cut steps short
        max_steps = usual_max_steps(system, duration) + MOST_CUTS_OF_STEP * round(duration / dt)
    bound = _read_bound(common.bound)
    limit = None if is_open else time
    usual_time = usual_lengths(system)[0] if tol or is_open else time
    undamped_tol = TOLERANCE_WITHOUT_DAMPING[precision] if tol and common.tol is None else tol
    return Run(
        choose_method(system, common.method, dt),
        limit,
        transient,
        tol,
        dt,
        precision,
        bound,
        max_steps,
        tail,
        usual_time,
        undamped_tol,
        rate,
        HISTORY if system._delayed else 0,
    )


def run_without_steps(system: System) -> Run:
    """For a chart that follows no orbit. Its method is one that locates no switches."""
    method = choose_method(system, "auto", None) if system._is_map else Method("auto", "rk4")
    return Run(method, 1, 0, None, None, "float64", None, None, 0, 1, None, 0)


def _check_unit_of_time(system: System, duration: float) -> None:
    """A length that suits a textbook system would keep a nanosecond laser running for years."""
    usual = usual_lengths(system)[0]
    if time_unit(system) < 1 and duration > MOST_USUAL_RUNS * usual:
        raise ValueError(
            f"a run of {duration:g} is {duration / usual:.0e} times this system's own of "
            f"{usual:g}: check the unit of time= and transient=, or give max_steps= to run it"
        )


def usual_max_steps(system: System, duration: float) -> int:
    return FREE_STEPS + round(min(step_rate(system) * duration, NO_STEP_LIMIT))


def _read_bound(given: float | None) -> float | None:
    bound = None if given is None else real_number("bound", given)
    if bound is not None and bound <= 0:
        raise ValueError(f"bound must be positive, not {given}")
    return bound


def bounded_count(name: str, value: object, least: int = 1, most: int = MOST_HITS) -> int:
    count = whole_number(name, value, least)
    if count > most:
        raise ValueError(f"{name} can be at most {most}, not {count}")
    return count


def _span(name: str, value: object, precision: str) -> float:
    """A positive length of time, well inside the range of the kernel's numbers."""
    number = real_number(name, value)
    limit = 1e18 if precision == "float32" else 1e150
    if number <= 0 or math.isinf(number):
        raise ValueError(f"{name} must be positive and finite, not {value}")
    if not 1 / limit <= number <= limit:
        raise ValueError(f"{name} must lie between {1 / limit:g} and {limit:g} in {precision}")
    return number


def _read_length(system: System, name: str, value: object, precision: str) -> float:
    if system._is_map:
        return whole_number(f"a map's {name}", value, 1)
    return _span(name, value, precision)


def _read_lengths(system: System, common: Common, precision: str) -> tuple[float, float]:
    time = usual_lengths(system)[0] if common.time is None else common.time
    time = _read_length(system, "time", time, precision)
    transient = usual_lengths(system)[1] if common.transient is None else common.transient
    if system._is_map:
        return time, whole_number("a map's transient", transient, 0)
    if not_negative("transient", transient) == 0:
        return time, 0.0
    return time, _span("transient", transient, precision)


def _read_stepping(
    system: System, tol: float | None, dt: float | None, usual_tol: float, precision: str
) -> tuple[float | None, float | None]:
    if system._is_map:
        if tol is not None or dt is not None:
            raise ValueError("a map is iterated, not integrated: it takes neither tol nor dt")
        return None, None
    if dt is not None:
        if tol is not None:
            raise ValueError("give tol (adaptive steps) or dt (RK4 with that step), not both")
        return None, _span("dt", dt, precision)
    if tol is None:
        is_conservative = time_scale_of(system).is_conservative
        return TOLERANCE_WITHOUT_DAMPING[precision] if is_conservative else usual_tol, None
    tol = real_number("tol", tol)
    smallest = SMALLEST_TOLERANCE[precision]
    if not smallest <= tol <= 0.1:
        raise ValueError(f"tol must lie between {smallest:g} and 0.1 in {precision}, not {tol:g}")
    return tol, None
