"""The expressions that a chart evaluates along its orbits, in the names of its system."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

from ... import _core
from ..._language.parsing import parse
from ..._system import System, _expression_text, _utf8

Expression = Any  # text, a number, or whatever str() makes an expression of


class Probes(NamedTuple):
    """The texts of a chart's own expressions, beside its observables."""

    section: str | None = None
    symbol: str | None = None
    strobe: str | None = None

    def compile(
        self, system: System, observe: Mapping[str, str] | None
    ) -> tuple[object, tuple[str, ...]]:
        """The core's system with these probes, and its sizes. A mistake raises EquationError."""
        texts = self._asdict() | {
            f"observe[{key!r}]": text for key, text in (observe or {}).items()
        }
        if all(text is None for text in texts.values()):
            return system._handle, system._sizes
        sources = tuple(None if text is None else _utf8(text) for text in texts.values())
        parsed = parse(
            system.text, system._is_map, system.params, system._is_literal, (sources, tuple(texts))
        )
        return parsed.handle, parsed.sizes


def read_expression(keyword: str, value: Expression) -> str | None:
    if value is None:
        return None
    is_function = callable(value) and not hasattr(value, "free_symbols")  # SymPy's are callable
    if is_function or isinstance(value, bool | bytes | list | tuple | Mapping):
        raise TypeError(
            f"{keyword} must be an expression in the system's names, as text such as 'z - 27', "
            f"not a {type(value).__name__}"
        )
    return _expression_text(value)


def read_observe(observe: Mapping[str, Expression] | None) -> dict[str, str] | None:
    if observe is None:
        return None
    if not isinstance(observe, Mapping) or not all(isinstance(name, str) for name in observe):
        raise TypeError("observe must map names to expressions, such as {'r': 'x^2 + y^2'}")
    return {name: read_expression(f"observe[{name!r}]", observe[name]) or "" for name in observe}


def read_hits(system: System, section: Expression, strobe: Expression) -> Probes:
    """What picks the moments at which a flow is looked at."""
    if isinstance(strobe, Real) and not 0 < float(strobe) < math.inf:
        raise ValueError(f"strobe must be a positive length of time, not {strobe}")
    probes = Probes(
        section=read_expression("section", section), strobe=read_expression("strobe", strobe)
    )
    if system._is_map and probes != Probes():
        raise ValueError("a map is taken at each iteration: it has no section or strobe")
    if section is not None and strobe is not None:
        raise ValueError("give a section or a strobe, not both")
    return probes


def leading_variable(system: System) -> str:
    """The first that can oscillate, which an idle one such as w' = -w cannot."""
    return system.variables[_core.system_leading_variable(system._handle)]


def maxima_of_leading_variable(system: System) -> str:
    return f"-{leading_variable(system)}'"


class Equations:
    """A system with its probes, parsed. It pickles as text."""

    def __init__(self, system: System, probes: Probes, observe: Mapping[str, str] | None) -> None:
        self._parts = system, probes, observe
        self.handle, self.sizes = probes.compile(system, observe)
        self.texts = (system.text, *probes, *(observe or {}).values())
        self.variables, self.is_map = len(system.variables), system._is_map
        self.has_delay = system._delayed > 0
        # Observables and strobes divide steps, and each may then be looked into a thousand times.
        self.divides_steps = not system._is_map and bool(observe or probes.strobe)

    def __reduce__(self) -> tuple[Any, ...]:
        return Equations, self._parts
