"""Equations as the core reads them."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.errors import EquationError
from .elements import is_plain_name

# The caller's value for each name: a number, NaN for one that is not known yet, or an array.
Offered = Mapping[str, float | NDArray[np.float64]]
Texts = tuple[tuple[bytes | None, ...], tuple[str, ...]]  # of the probes, and their labels


class Parsed(NamedTuple):
    handle: object
    variables: tuple[str, ...]
    params: dict[str, float]  # One that the text leaves open is NaN.
    expressions: tuple[str, ...]
    angles: tuple[str, ...]
    sizes: tuple[str, ...]  # The indices and ranges of a network use these names,
    indexed: tuple[str, ...]  # and these arrays.
    is_forced: bool
    jumps: bool  # A flow has a reset, or a right side that may jump.
    delayed: int  # how many variables have a delay


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def parse(
    text: str, is_map: bool, offered: Offered, is_literal: bool = False, probes: Texts = ((), ())
) -> Parsed:
    """The literal reading is that of version 0.1.0, in which x0 and dzdt are ordinary names."""
    given = {name: value for name, value in offered.items() if is_plain_name(name)}
    names = tuple(map(_utf8, given))
    values = tuple(np.require(value, np.float64, ("C", "A")) for value in given.values())
    handle = _core.system_parse(_utf8(text), is_map, names, probes, is_literal, values)
    *lists, defaults, is_forced, jumps, delayed = _core.system_describe(handle)
    variables, parameters, expressions, angles, sizes, arrays = (tuple(s.split()) for s in lists)
    params = dict(zip(parameters, np.frombuffer(defaults).tolist(), strict=True))
    return Parsed(
        handle, variables, params, expressions, angles, sizes, arrays, is_forced, jumps, delayed
    )


def unknown(names: Iterable[str]) -> dict[str, float]:
    """Offers names whose values are not known yet."""
    return dict.fromkeys(names, math.nan)


def has_changed_meaning(text: str, is_map: bool, offered: Offered) -> bool:
    """Whether today's reading of a text differs from the literal one, or refuses it."""
    literal = parse(text, is_map, offered, is_literal=True)
    try:
        today = parse(text, is_map, offered)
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
