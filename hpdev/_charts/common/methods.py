"""From the keywords `method` and `dt` to a method of the core."""

import reprlib
from typing import NamedTuple

from ... import _core
from ..._system import System

METHODS = ("auto", "explicit", "stiff", "rk4")
STIFF = "rodas5p"


class Method(NamedTuple):
    keyword: str  # one of METHODS
    name: str  # in csrc/sweep/methods.c
    finds_stiffness: bool = (
        False  # and then leaves the point to the stiff method, or to a longer history
    )


def choose_method(system: System, keyword: object, dt: float | None) -> Method:
    if not isinstance(keyword, str) or keyword not in METHODS:
        choices = ", ".join(map(repr, METHODS))
        raise ValueError(f"method must be one of {choices}, not {reprlib.repr(keyword)}")
    if system._is_map and keyword != "auto":
        raise ValueError("a map is iterated, not integrated: it takes no method")
    if keyword == "rk4" and dt is None:
        raise ValueError("method='rk4' needs the length of its steps: give dt")
    if keyword == "stiff":
        _check_stiff(system, dt)
        return Method(keyword, STIFF)
    has_delay = system._delayed > 0
    if dt is not None:
        return Method(keyword, "rk4_with_jumps" if system._jumps or has_delay else "rk4", has_delay)
    return Method(keyword, _core.default_method(system._handle), keyword == "auto" or has_delay)


def _check_stiff(system: System, dt: float | None) -> None:
    if system._delayed:
        raise ValueError("a system with a delay takes explicit steps: leave out method='stiff'")
    if dt is not None:
        raise ValueError(
            "stiff steps choose their own lengths: give method='stiff' or dt, not both"
        )
    if len(system.variables) > _core.MOST_STIFF_VARIABLES:
        raise ValueError(
            f"stiff steps take at most {_core.MOST_STIFF_VARIABLES} variables, and this system has "
            f"{len(system.variables)}"
        )
