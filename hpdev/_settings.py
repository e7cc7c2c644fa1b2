"""The keywords that all charts share: their defaults and their limits."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from ._arguments import real_number, whole_number
from ._system import System

DEFAULT_TOLERANCE = 1e-5
MOST_STEPS = 2**46  # a pair of float32 numbers still counts this far exactly
SMALLEST_TOLERANCE = {"float64": 1e-15, "float32": 1e-7}


@dataclass(frozen=True)
class Run:
    """Checked settings. The fields are keywords of every chart's function."""

    time: float
    transient: float
    tol: float | None
    dt: float | None
    dtype: str
    bound: float
    max_steps: int | None

    def for_core(self) -> tuple[bool, float, float, float, float, float, int]:
        is_single = self.dtype == "float32"
        max_steps = min(self.max_steps or math.inf, 2**62)
        tol, dt = self.tol or 0.0, self.dt or 0.0
        return is_single, self.time, self.transient, tol, dt, self.bound, int(max_steps)


def make_run(
    system: System,
    *,
    time: float | None,
    transient: float | None,
    tol: float | None,
    dt: float | None,
    dtype: DTypeLike,
    bound: float,
    max_steps: int | None,
) -> Run:
    precision = np.dtype(dtype).name
    if precision not in SMALLEST_TOLERANCE:
        raise TypeError(f"dtype must be float64 or float32, not {precision}")
    time, transient = _read_lengths(system, time, transient, precision)
    tol, dt = _read_stepping(system, tol, dt, precision)
    if tol is None and (time + transient) / (dt or 1) > MOST_STEPS:
        raise ValueError("this run would take more than 2**46 steps: shorten it, or raise dt")
    if max_steps is not None:
        max_steps = whole_number("max_steps", max_steps, least=1)
    elif tol is not None:
        max_steps = 100_000 + math.ceil(1000 * min(time + transient, MOST_STEPS))
    if real_number("bound", bound) <= 0:
        raise ValueError(f"bound must be positive, not {bound}")
    return Run(time, transient, tol, dt, precision, float(bound), max_steps)


def _span(name: str, value: object, precision: str) -> float:
    """A positive length of time, well inside the range of the kernel's numbers."""
    number = real_number(name, value)
    limit = 1e18 if precision == "float32" else 1e150
    if number <= 0 or math.isinf(number):
        raise ValueError(f"{name} must be positive and finite, not {value}")
    if not 1 / limit <= number <= limit:
        raise ValueError(f"{name} must lie between {1 / limit:g} and {limit:g} in {precision}")
    return number


def _read_lengths(
    system: System, time: float | None, transient: float | None, precision: str
) -> tuple[float, float]:
    usual = system._run_length or ((10_000, 1000) if system._is_map else (1000, 100))
    time = usual[0] if time is None else time
    transient = usual[1] if transient is None else transient
    if system._is_map:
        return whole_number("a map's time", time, 1), whole_number("its transient", transient, 0)
    if real_number("transient", transient) < 0:
        raise ValueError(f"transient must not be negative, but is {transient}")
    transient = _span("transient", transient, precision) if transient else 0.0
    return _span("time", time, precision), transient


def _read_stepping(
    system: System, tol: float | None, dt: float | None, precision: str
) -> tuple[float | None, float | None]:
    if system._is_map:
        if tol is not None or dt is not None:
            raise ValueError("a map is iterated, not integrated: it takes neither tol nor dt")
        return None, None
    if dt is not None:
        if tol is not None:
            raise ValueError("give tol (adaptive steps) or dt (RK4 with that step), not both")
        return None, _span("dt", dt, precision)
    tol = DEFAULT_TOLERANCE if tol is None else real_number("tol", tol)
    smallest = SMALLEST_TOLERANCE[precision]
    if not smallest <= tol <= 0.1:
        raise ValueError(f"tol must lie between {smallest:g} and 0.1 in {precision}, not {tol:g}")
    return tol, None
