"""One axis of the explorer's window."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

USUAL_POINTS = 200
LEAST_COARSE_POINTS = 4
# The least width of a window, relative to its values. Float64 still resolves thousands of points.
NARROWEST = 1e-11
SMALLEST, LARGEST = 1e-100, 1e100  # the least width of any window, and the largest value in one


@dataclass(frozen=True)
class Axis:
    """The values of one swept name. They may fall, which sets the direction of `inherit`.

    A place is a coordinate that is linear on the screen: a value, or its logarithm on a log axis.
    """

    name: str
    first: float
    last: float
    points: int = USUAL_POINTS
    is_log: bool = False
    listed: tuple[float, ...] | None = None  # the user's values, if no formula gives them

    def __post_init__(self) -> None:
        if self.points < 2:
            raise ValueError(f"the axis {self.name!r} needs 2 points or more, not {self.points}")
        if self.first == self.last:
            raise ValueError(f"the axis {self.name!r} starts and ends at {self.first:g}")
        if not all(abs(end) <= LARGEST for end in (self.first, self.last)):
            raise ValueError(f"the axis {self.name!r} must stay between ±{LARGEST:g}")

    @classmethod
    def of(cls, name: str, values: NDArray[np.float64]) -> Self:
        steps = np.diff(values)
        if len(values) < 2 or not ((steps > 0).all() or (steps < 0).all()):
            raise ValueError(
                f"the axis {name!r} needs 2 values or more, in rising or falling order"
            )
        first, last = float(values[0]), float(values[-1])
        if len(values) == 2:
            return cls(name, first, last)
        axis = cls(name, first, last, len(values), _is_geometric(values))
        is_exact = np.array_equal(axis.values(), values)
        return axis if is_exact else replace(axis, listed=tuple(values.tolist()))

    def values(self) -> NDArray[np.float64]:
        if self.listed:
            return np.array(self.listed)
        if self.is_log:
            return np.geomspace(self.first, self.last, self.points)
        return np.linspace(self.first, self.last, self.points)

    @property
    def ends(self) -> list[float]:
        return sorted([self.first, self.last])

    @property
    def limits(self) -> list[float]:
        """The places of the two ends, in ascending order."""
        return [self.place_of(end) for end in self.ends]

    def place_of(self, value: float) -> float:
        return math.log10(value) if self.is_log else value

    def value_at(self, place: float) -> float:
        return 10**place if self.is_log else place

    def between(self, first: float, last: float) -> Self:
        if (first, last) == (self.first, self.last):
            return self
        is_log = self.is_log and min(first, last) > 0
        return replace(self, first=first, last=last, is_log=is_log, listed=None)

    def moved(self, limits: list[float]) -> Self:
        """Returns the axis between these two places, or itself if that is too narrow or too far."""
        farthest = self.place_of(LARGEST)
        if not all(abs(place) < farthest for place in limits):
            return self
        low, high = map(self.value_at, limits)
        if high - low < max(NARROWEST * abs(high), SMALLEST):
            return self
        low, high = (
            rounded(end, min(high - low, end) if self.is_log else high - low) for end in (low, high)
        )
        return self.between(*((low, high) if self.first < self.last else (high, low)))

    def zoomed(self, factor: float) -> Self:
        low, high = self.limits
        middle, reach = (low + high) / 2, (high - low) / 2 / factor
        return self.moved([middle - reach, middle + reach])

    def with_points(self, points: int) -> Self:
        return self if points == self.points else replace(self, points=points, listed=None)

    def thinned(self, factor: int) -> Self:
        points = min(self.points, max(LEAST_COARSE_POINTS, math.ceil(self.points / factor)))
        return self.with_points(points)


def _is_geometric(values: NDArray[np.float64]) -> bool:
    if values.min() <= 0:
        return False
    ratios, steps = np.diff(np.log(values)), np.diff(values)
    return np.allclose(ratios, ratios[0], 1e-6, 0) and not np.allclose(steps, steps[0], 1e-2, 0)


def rounded(value: float, span: float) -> float:
    """Rounds a value to four digits of the window's span, which moves it by less than a pixel."""
    return round(value, 3 - math.floor(math.log10(span)))
