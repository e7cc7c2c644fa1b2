"""Systems as the explorer's equation box changes them."""

import contextlib
import math
from collections.abc import Mapping

from .. import systems
from .._base.errors import EquationError
from .._charts.common.probes import Probes
from .._language.parsing import parse
from .._system import System


def catalogue_name(system: System) -> str | None:
    """Returns the system's name in the catalogue, whatever its parameters and start, or None."""
    for name in systems.__all__:
        entry = getattr(systems, name)
        if (entry.text, entry._run_length) == (system.text, system._run_length):
            return name
    return None


def rewritten(old: System, text: str) -> System:
    """Returns the system of an edited text.

    Parameters and starts that were set outside the text are kept, unless the edit changed them.
    """
    before, after = _values_in(old, old.text), _values_in(old, text)
    kept = {
        name: old._params[name]
        for name, value in after.items()
        if name in old._params and (math.isnan(value) or value == before[name])
    }
    used = parse(text, old._is_map, old.params).indexed if old._arrays else ()
    system = type(old)(text, params=kept | {name: old._arrays[name] for name in used})
    # A start may be an expression in parameters, so both texts are read with the same values.
    alike = {name: system._params.get(name, value) for name, value in old._params.items()}
    typed_before = _starts_in(old._with(_starts={}).replace(params=alike))
    starts = {
        name: old._starts[name]
        for name, value in _starts_in(system).items()
        if name in old._starts and value == typed_before.get(name)
    }
    return system.replace(x0=starts)


def still_defined(system: System, observe: Mapping[str, str]) -> dict[str, str]:
    """Returns the observables whose expressions are valid in this system."""
    kept = {}
    for name, expression in observe.items():
        with contextlib.suppress(EquationError):
            Probes().compile(system, {name: expression})
            kept[name] = expression
    return kept


def typed_params(system: System) -> dict[str, float]:
    """Returns the parameters to which the system's text gives a value, with those values."""
    values = _values_in(system, system.text)
    return {name: value for name, value in values.items() if not math.isnan(value)}


def _values_in(old: System, text: str) -> dict[str, float]:
    """The parameters that a text defines, and NaN for those of the old system that it only uses."""
    return parse(text, old._is_map, old.params, old._is_literal and text == old.text).params


def _starts_in(system: System) -> dict[str, float]:
    return dict(zip(system.variables, system.x0, strict=True))
