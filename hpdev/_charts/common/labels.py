"""Names and meanings for a chart's arrays and axes, which datasets, reports and plots show."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._system import System


class Labelled(NamedTuple):
    """An array of a dataset."""

    values: NDArray[Any]
    meaning: str
    dimensions: tuple[str, ...] = ()  # those that are not the grid's
    units: str | None = None
    codes: type[IntEnum] | None = None


def numbering(dimension: str, count: int, meaning: str, first: int = 1) -> dict[str, Labelled]:
    return {dimension: Labelled(np.arange(first, first + count), meaning, (dimension,))}


def label_of(system: System, name: str) -> str:
    """Sweeping a variable sweeps its start."""
    return f"{name}(0)" if name in system.variables else name


def settling_results(arrays: dict[str, NDArray[Any]]) -> dict[str, Labelled]:
    return {
        "settled": Labelled(
            arrays["settled"], "whether the orbit has reached a stable cycle or rest"
        ),
        "cycle_time": Labelled(arrays["cycle_time"], "period of that cycle; 0 at rest"),
    }
