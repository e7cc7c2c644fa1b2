"""read_xpp."""

import os
from pathlib import Path

import numpy as np

from .._base.errors import EquationError
from .._system import ODE, Map, System
from .lines import MOST_LETTERS, statements
from .model import Model, Role, read_model
from .scope import Remedies, Scope
from .stale import refuse_stale_values
from .writing import Statement, write

MAP_SUFFIXES = (".dif", ".dis")
XPP_SUFFIXES = (".ode", *MAP_SUFFIXES)


def read_xpp(path: str | os.PathLike[str]) -> System:
    """Return the flow or map of an XPPAUT ``.ode`` file.

    Its ``text`` is in hpdev's language, with XPPAUT's meaning and order of variables. A mistake, or
    a construct that hpdev lacks, raises an ``EquationError`` that names its line. docs/xppaut.md
    says what is read.

    Parameters
    ----------
    path : str or path
        The file.
    """
    # Old files have comments in all sorts of encodings.
    with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MOST_LETTERS + 1)
    if len(text) > MOST_LETTERS:
        raise EquationError(f"the file has more than {MOST_LETTERS} characters")
    model = read_model(statements(text))
    if not model.with_role(Role.VARIABLE):
        raise EquationError("the file has no equation, such as x'=-x")
    return _translated(model, _is_map(model, Path(path).suffix.lower()))


def _translated(model: Model, is_map: bool) -> System:
    scope = Scope(model, is_map, Remedies())
    written = write(scope)
    refuse_stale_values(scope)
    if scope.sizes_found:
        written = write(scope := Scope(model, is_map, Remedies(frozenset(scope.sizes_found))))
    system = _system(Map if is_map else ODE, written)
    if scope.moduli and np.isnan(system.rhs(system.x0)).any():
        scope = Scope(model, is_map, scope.remedies._replace(has_negative_modulus=True))
        return _system(type(system), write(scope))
    return system


def _is_map(model: Model, suffix: str) -> bool:
    is_map = model.has_next_value or suffix in MAP_SUFFIXES
    for method in model.options_named("meth")[-1:]:
        is_map = method.value.lower().startswith("d")  # discrete
    for reset in model.resets.values() if is_map else ():
        raise reset.line.lacking("global in a map", "write the reset with if()then()else()")
    for step in [each for each in model.options if each.name.lower() == "dt"][-1:]:
        if step.value.startswith("-"):
            raise step.line.lacking("runs backwards in time", "negate the right sides")
    return is_map


def _system(kind: type[System], written: list[Statement]) -> System:
    try:
        return kind("\n".join(text for text, _ in written))
    except EquationError as error:
        if error.line is None:
            raise
        problem = str(error).partition("\n")[0].partition(": ")[2]
        raise written[error.line - 1][1].mistake(problem, error.hint) from None
