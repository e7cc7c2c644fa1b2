"""Values as a user types them, in a command or in the explorer. A mistake is a ValueError."""

import re
from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from ..._base.errors import EquationError
from ..._system import Map

LARGEST_EXACT_INTEGER = 2**53  # of float64

State = list[float] | dict[str, float]
_Value = TypeVar("_Value")


def number(text: str) -> float:
    """Parses a number, or an expression of numbers.

    A whole one becomes an int, so that 1e4 can count iterations.
    """
    try:
        value = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = _evaluate(text)
    return int(value) if value.is_integer() and abs(value) <= LARGEST_EXACT_INTEGER else value


def observable(text: str) -> tuple[str, str]:
    name, _, expression = map(str.strip, text.partition("="))
    if not name.rstrip("'").isidentifier() or not expression:
        raise ValueError(f"{text!r} is not NAME=EXPRESSION, such as 'r=x^2 + y^2'")
    return name, expression


def state(text: str) -> State:
    entries = [entry.partition("=") for entry in split_list(text)]
    if all(sign for _, sign, _ in entries):
        return by_name((name.strip(), finite(value)) for name, _, value in entries)
    try:
        return [finite(entry) for entry in split_list(text)]
    except ValueError as problem:
        raise ValueError(f"{problem}: a state is written 1,2,3 or x=1,z=3") from None


def box(text: str) -> dict[str, list[float]]:
    """Parses ranges by name, such as x=-2:2,y=0:1."""
    entries = [entry.partition("=") for entry in split_list(text)]
    if not all(name.strip() and ends.count(":") == 1 for name, _, ends in entries):
        raise ValueError(f"{text!r} is not a box of starts, such as x=-2:2,y=0:1")
    return by_name((name.strip(), [*map(finite, ends.split(":"))]) for name, _, ends in entries)


def by_name(entries: Iterable[tuple[str, _Value]]) -> dict[str, _Value]:
    named = {}
    for name, value in entries:
        if name in named:
            raise ValueError(f"{name} is given twice")
        named[name] = value
    return named


def split_list(text: str) -> list[str]:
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
    if re.search(r"[;#=]|[^\S ]", text) or len(split_list(text)) > 1:
        raise ValueError(mistake)
    try:
        value = Map(f"value_' = 0; value_(0) = {text}").x0[0]
    except EquationError as problem:
        reason = str(problem).splitlines()[0].partition(": ")[2]
        is_telling = text.strip() and reason and "value_" not in reason
        raise ValueError(f"{mistake}: {reason}" if is_telling else mistake) from None
    if not np.isfinite(value):
        raise ValueError(f"{text!r} is not a finite number")
    return value


def finite(text: str) -> float:
    if not np.isfinite(value := number(text)):
        raise ValueError(f"{text!r} is not a finite number")
    return float(value)
