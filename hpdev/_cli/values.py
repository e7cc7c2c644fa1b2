"""Parsers that turn the text of an option into its value, or raise ArgumentTypeError."""

import re
from argparse import ArgumentTypeError
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._base.errors import EquationError
from .._system import Map, System

SEPARATRIX, LOGARITHMIC = "separatrix", "log"
MOST_VALUES_ON_AN_AXIS = 10**9
LARGEST_EXACT_INTEGER = 2**53  # of float64

State = list[float] | dict[str, float]
_Value = TypeVar("_Value")


def number(text: str) -> float:
    """Parses a number, or an expression of numbers.

    A whole one becomes an int, so that 1e4 can count iterations.
    """
    try:
        value = float(text)
    except ValueError:
        value = _evaluate(text)
    return int(value) if value.is_integer() and abs(value) <= LARGEST_EXACT_INTEGER else value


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
        raise ArgumentTypeError(f"{text!r} is neither NAME=FIRST:LAST:COUNT[:log] nor NAME=VALUE")
    return System._canonical_name(name.strip()), _axis(*parts) if parts[1:] else _finite(values)


def observable(text: str) -> tuple[str, str]:
    name, _, expression = map(str.strip, text.partition("="))
    if not name.rstrip("'").isidentifier() or not expression:
        raise ArgumentTypeError(f"{text!r} is not NAME=EXPRESSION, such as 'r=x^2 + y^2'")
    return name, expression


def state(text: str) -> State:
    entries = [entry.partition("=") for entry in _split_list(text)]
    if all(sign for _, sign, _ in entries):
        return by_name((name.strip(), _finite(value)) for name, _, value in entries)
    try:
        return [_finite(entry) for entry in _split_list(text)]
    except ArgumentTypeError as problem:
        raise ArgumentTypeError(f"{problem}: a state is written 1,2,3 or x=1,z=3") from None


def start(text: str) -> State | str:
    return SEPARATRIX if text.lower() == SEPARATRIX else state(text)


def shard(text: str) -> tuple[int, int]:
    index, _, count = (part.strip() for part in text.replace(",", "/").partition("/"))
    if not (index.isdecimal() and count.isdecimal()):
        raise ArgumentTypeError(f"{text!r} is not I/N, such as 0/8 for the first job of eight")
    return int(index), int(count)


def picture_choice(text: str) -> Any:
    """Parses --show: an exponent's index, a name, or the names along a portrait's axes."""
    names = tuple(name.strip() for name in _split_list(text))
    if len(names) > 1:
        return names
    return int(names[0]) if names[0].removeprefix("-").isdecimal() else names[0]


def by_name(entries: Iterable[tuple[str, _Value]]) -> dict[str, _Value]:
    named = {}
    for name, value in entries:
        if name in named:
            raise ArgumentTypeError(f"{name} is given twice")
        named[name] = value
    return named


def _split_list(text: str) -> list[str]:
    """Splits at the commas that are outside parentheses and brackets."""
    entries: list[str] = []
    for piece in text.split(","):
        if entries and sum(map(entries[-1].count, "([")) > sum(map(entries[-1].count, ")]")):
            entries[-1] += f",{piece}"
        else:
            entries.append(piece)
    return entries


def _evaluate(text: str) -> float:
    """Reads an expression in the language of equations, as the start of a map."""
    mistake = f"{text!r} is not a number, nor an expression of numbers such as 8/3 or 2*pi"
    # These would begin another statement, or end this one.
    if re.search(r"[;#=]|[^\S ]", text) or len(_split_list(text)) > 1:
        raise ArgumentTypeError(mistake)
    try:
        value = Map(f"value_' = 0; value_(0) = {text}").x0[0]
    except EquationError as problem:
        reason = str(problem).splitlines()[0].partition(": ")[2]
        is_telling = text.strip() and reason and "value_" not in reason
        raise ArgumentTypeError(f"{mistake}: {reason}" if is_telling else mistake) from None
    if not np.isfinite(value):
        raise ArgumentTypeError(f"{text!r} is not a finite number")
    return value


def _finite(text: str) -> float:
    if not np.isfinite(value := number(text)):
        raise ArgumentTypeError(f"{text!r} is not a finite number")
    return float(value)


def _axis(first: str, last: str, count: str, spacing: str | None = None) -> NDArray[np.float64]:
    size = number(count)
    if not isinstance(size, int) or not 1 <= size <= MOST_VALUES_ON_AN_AXIS:
        raise ArgumentTypeError(
            f"FIRST:LAST:COUNT ends in the number of points, from 1 to "
            f"{MOST_VALUES_ON_AN_AXIS:,}, and not in a step: {count!r} cannot be that"
        )
    ends = _finite(first), _finite(last)
    if spacing is None:
        return np.linspace(*ends, size)
    if spacing.strip().lower() != LOGARITHMIC:
        raise ArgumentTypeError(f"only :log can follow FIRST:LAST:COUNT, and not :{spacing}")
    if min(ends) <= 0 <= max(ends):
        raise ArgumentTypeError(
            f"a logarithmic axis cannot reach zero, as one from {first} to {last} would: "
            "give the values at its ends, and not their exponents"
        )
    return np.geomspace(*ends, size)
