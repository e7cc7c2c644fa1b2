"""Parsers that turn the text of an option into its value, or raise ValueError."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._charts.common.typed import State, finite, number, split_list, state
from .._system import System

SEPARATRIX, LOGARITHMIC = "separatrix", "log"
MOST_VALUES_ON_AN_AXIS = 10**9


def number_or_expression(text: str) -> float | str:
    """Leaves an expression as text, for it may name the system's parameters."""
    try:
        float(text)
    except ValueError:
        return text
    return number(text)


def sweep_entry(text: str) -> tuple[str, float | NDArray[np.float64]]:
    name, _, values = text.partition("=")
    parts = values.split(":")
    if not name.strip() or not values or len(parts) not in (1, 3, 4):
        raise ValueError(f"{text!r} is neither NAME=FIRST:LAST:COUNT[:log] nor NAME=VALUE")
    return System._canonical_name(name.strip()), _axis(*parts) if parts[1:] else finite(values)


def window_entry(text: str) -> tuple[str, float | NDArray[np.float64]]:
    """Like an entry of a sweep, but a range needs no count."""
    name, *parts = text.split(":")
    if len(parts) == 1 or (len(parts) == 2 and parts[1].strip().lower() == LOGARITHMIC):
        parts.insert(1, "3")  # the fewest values that show their spacing
    return sweep_entry(":".join([name, *parts]))


def start(text: str) -> State | str:
    return SEPARATRIX if text.lower() == SEPARATRIX else state(text)


def shard(text: str) -> tuple[int, int]:
    index, _, count = (part.strip() for part in text.replace(",", "/").partition("/"))
    if not (index.isdecimal() and count.isdecimal()):
        raise ValueError(f"{text!r} is not I/N, such as 0/8 for the first job of eight")
    return int(index), int(count)


def picture_choice(text: str) -> Any:
    """Parses --show: an exponent's index, a name, or the names along a portrait's axes."""
    names = tuple(name.strip() for name in split_list(text))
    if len(names) > 1:
        return names
    return int(names[0]) if names[0].removeprefix("-").isdecimal() else names[0]


def _axis(first: str, last: str, count: str, spacing: str | None = None) -> NDArray[np.float64]:
    size = number(count)
    if not isinstance(size, int) or not 1 <= size <= MOST_VALUES_ON_AN_AXIS:
        raise ValueError(
            f"FIRST:LAST:COUNT ends in the number of points, from 1 to "
            f"{MOST_VALUES_ON_AN_AXIS:,}, and not in a step: {count!r} cannot be that"
        )
    ends = finite(first), finite(last)
    if spacing is None:
        return np.linspace(*ends, size)
    if spacing.strip().lower() != LOGARITHMIC:
        raise ValueError(f"only :log can follow FIRST:LAST:COUNT, and not :{spacing}")
    if min(ends) <= 0 <= max(ends):
        raise ValueError(
            f"a logarithmic axis cannot reach zero, as one from {first} to {last} would: "
            "give the values at its ends, and not their exponents"
        )
    return np.geomspace(*ends, size)
