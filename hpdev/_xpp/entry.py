"""read_xpp."""

import os
from pathlib import Path

import numpy as np

from .._base.errors import EquationError
from .._system import ODE, Map, System
from .lines import MOST_LETTERS, statements
from .model import Model, Role, read_model
from .scope import Remedies, Scope
from .writing import Statement, refuse_late_definitions, write

MAP_SUFFIXES = (".dif", ".dis")
XPP_SUFFIXES = (".ode", *MAP_SUFFIXES)
_MOMENT = 1e-9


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
    return _translated(model, _kind_of(model, Path(path).suffix.lower()))


def _translated(model: Model, kind: type[System]) -> System:
    """Remedies slow a kernel, so a model gets only those that its start calls for."""
    first = Scope(model, Remedies())
    written = write(first)
    remedies = Remedies(frozenset(first.sizes_found), not _is_finite_at_start(kind, written))
    if remedies != first.remedies:
        written = write(first := Scope(model, remedies))
    system = _system(kind, written)
    if held := _resets_at_start(system, first):
        return _system(kind, write(Scope(model, remedies._replace(held_resets=held))))
    return system


def _is_finite_at_start(kind: type[System], written: list[Statement]) -> bool:
    try:
        system = _system(kind, written)
    except EquationError:  # It may be for a literal 0/0. Any other mistake comes again.
        return False
    return bool(np.isfinite(system.rhs(system.x0)).all())


def _resets_at_start(system: System, scope: Scope) -> frozenset[int]:
    """Those whose trigger is 0 at the start, and does not fall from there."""
    if not scope.triggers:
        return frozenset()
    # The probe's first right side is the trigger that a parameter picks.
    pick, left = scope.fresh("pick"), f"{system.variables[0]}' = "
    picked = " + ".join(f"where({pick} == {i}, {text}, 0)" for i, text in enumerate(scope.triggers))
    lines = (left + picked if each.startswith(left) else each for each in system.text.split("\n"))
    probe = ODE("\n".join(lines), params={pick: 0})
    states = system.x0 + np.outer([0, _MOMENT], system.rhs(system.x0))
    values = (
        probe.rhs(states, t=[0, _MOMENT], params={pick: i})[:, 0]
        for i in range(len(scope.triggers))
    )
    return frozenset(i for i, (now, soon) in enumerate(values) if now == 0 and not soon < 0)


def _kind_of(model: Model, suffix: str) -> type[System]:
    is_map = model.has_next_value or suffix in MAP_SUFFIXES
    for method in model.options_named("meth")[-1:]:
        is_map = method.value.lower().startswith("d")  # discrete
    if is_map:
        refuse_late_definitions(model)
        for reset in model.resets.values():
            raise reset.line.lacking("global in a map", "write the reset with if()then()else()")
    for step in [each for each in model.options if each.name.lower() == "dt"][-1:]:
        if step.value.startswith("-"):
            raise step.line.lacking("runs backwards in time", "negate the right sides")
    return Map if is_map else ODE


def _system(kind: type[System], written: list[Statement]) -> System:
    try:
        return kind("\n".join(text for text, _ in written))
    except EquationError as error:
        if error.line is None:
            raise
        problem = str(error).partition("\n")[0].partition(": ")[2]
        raise written[error.line - 1][1].mistake(problem, error.hint) from None
