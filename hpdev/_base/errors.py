"""The exceptions and warnings that hpdev defines."""

import inspect
import warnings
from collections.abc import Callable
from contextvars import ContextVar

import numpy as np

# If set, this gets one thread's warnings. `warnings.catch_warnings` would take every thread's.
listener: ContextVar[Callable[[str], None] | None] = ContextVar("hpdev listener", default=None)


class DeviceError(RuntimeError):
    """A device cannot do the job. The message says why, and what to install or change."""


class DeviceMemoryError(DeviceError, MemoryError):
    """A device is out of memory. Either of its base classes catches it."""


class MiscompileError(DeviceError):
    """A kernel that a device has compiled disagrees with the equations."""


class EquationError(ValueError):
    """A mistake in a system's equations.

    ``line`` and ``column`` count from 1, in characters, and are None for a mistake that has no
    place in the text. ``hint`` suggests a remedy.
    """

    def __init__(
        self, message: str, line: int | None = None, column: int | None = None, hint: str = ""
    ) -> None:
        super().__init__(message)
        self.line = line
        self.column = column
        self.hint = hint


class SingularMatrixError(np.linalg.LinAlgError):
    """Elimination met a pivot of exactly zero.

    ``column`` is the pivot's column, from 0. ``index`` says which matrix of a stack it was, and
    is None for a single matrix.
    """

    def __init__(
        self, message: str, column: int | None = None, index: int | tuple[int, ...] | None = None
    ) -> None:
        super().__init__(message)
        self.column = column
        self.index = index


class ShapeError(ValueError):
    """A grid has no picture of the kind asked for."""


class IllConditionedWarning(RuntimeWarning):
    """The matrix is singular to working precision: the solution may have no correct digit."""


class DiscontinuityWarning(RuntimeWarning):
    """Some points of a chart have ended as CHATTERING: their switches came ever faster."""


class FailedChartWarning(RuntimeWarning):
    """No point of a chart is OK, or most have no regime. The message names a keyword to try."""


class MissedCurveWarning(RuntimeWarning):
    """``curves`` has found no equilibrium, or a change of stability that it could not follow."""


def warn_caller(message: str, category: type[Warning] = RuntimeWarning) -> None:
    """A warning that points at the first line outside hpdev."""
    if listen := listener.get():
        listen(message)
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("hpdev."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
