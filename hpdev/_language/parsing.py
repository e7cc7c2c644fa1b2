"""Equations as the core reads them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.errors import EquationError


class Parsed(NamedTuple):
    handle: object
    variables: tuple[str, ...]
    params: dict[str, float]  # One that the text leaves open is NaN.
    expressions: tuple[str, ...]
    angles: tuple[str, ...]
    is_forced: bool
    jumps: bool  # A flow has a reset, or a right side that may jump.


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def parse(text: str, is_map: bool, offered: Iterable[str], is_literal: bool = False) -> Parsed:
    """`offered` has the names that the caller has values for.

    The literal reading is that of version 0.1.0, in which x0 and dzdt are ordinary names.
    """
    names = tuple(_utf8(name) for name in offered if name.isidentifier())
    handle = _core.system_parse(_utf8(text), is_map, names, ((), ()), is_literal)
    variables, parameters, expressions, angles, defaults, *traits = _core.system_describe(handle)
    return Parsed(
        handle,
        tuple(variables.split()),
        dict(zip(parameters.split(), np.frombuffer(defaults).tolist(), strict=True)),
        tuple(expressions.split()),
        tuple(angles.split()),
        *traits,
    )


def has_changed_meaning(text: str, is_map: bool, offered: Iterable[str]) -> bool:
    """Whether today's reading of a text differs from the literal one, or refuses it."""
    names = tuple(offered)
    literal = parse(text, is_map, names, is_literal=True)
    try:
        today = parse(text, is_map, names)
    except EquationError:
        return True
    if (literal.variables, list(literal.params)) != (today.variables, list(today.params)):
        return True
    return not np.array_equal(_fixed_starts(literal), _fixed_starts(today), equal_nan=True)


def _fixed_starts(parsed: Parsed) -> NDArray[np.float64]:
    """A start that follows a parameter is NaN, so that it equals no default start by chance."""
    starts = np.full(len(parsed.variables), np.nan)
    _core.system_start(parsed.handle, np.full(len(parsed.params), np.nan), starts)
    return starts
