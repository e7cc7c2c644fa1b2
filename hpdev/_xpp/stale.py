"""Refuses what XPPAUT computes from values of another moment, which our language cannot say."""

from collections import Counter

from .model import Role
from .scope import Scope

_MEANS = (Role.FUNCTION,)  # by which a formula reads names at the time when it is computed


def refuse_stale_values(scope: Scope) -> None:
    _refuse_moving_parameters(scope)
    _refuse_early_uses(scope, Role.DERIVED, "move its line up")
    if scope.is_map:  # In a flow the lag vanishes with the step.
        hint = "XPPAUT takes its value of the last iteration: make it a variable for that"
        _refuse_early_uses(scope, Role.FIXED, hint)
    _refuse_folded_triggers(scope)
    _refuse_old_quantities(scope)


def _refuse_moving_parameters(scope: Scope) -> None:
    """XPPAUT computes !b before a run, from whatever state it was last in."""
    moving = {"t", *scope.model.keys_of(Role.VARIABLE, Role.FIXED)}
    for each in scope.model.with_role(Role.DERIVED):
        if found := scope.reached(each.formula, each.line, _MEANS) & moving:
            hint = f"without the !, {each.name} follows {min(found)} through the run"
            raise each.line.lacking(f"derived parameter (!) that uses {min(found)}", hint)


def _refuse_early_uses(scope: Scope, role: Role, hint: str) -> None:
    """XPPAUT computes these in turn, so one that is used early has its last value."""
    late = scope.model.keys_of(role)
    for each in scope.model.with_role(role):
        if found := scope.reached(each.formula, each.line, _MEANS) & late:
            raise each.line.mistake(f"{min(found)} is used before it is computed", hint)
        late.remove(each.name.lower())


def _refuse_folded_triggers(scope: Scope) -> None:
    """XPPAUT tries its triggers before it wraps an angle, so they see it past its period."""
    folded = {each.value.lower() for each in scope.model.options_named("fold")}
    for reset in scope.model.resets.values() if folded else ():
        if found := scope.reached(reset.formula, reset.line) & folded:
            hint = "drop the fold, and wrap the angle with a global of its own"
            raise reset.line.lacking(f"global on the folded variable {min(found)}", hint)


def _refuse_old_quantities(scope: Scope) -> None:
    """XPPAUT does not compute fixed quantities anew between two globals that fire together."""
    resets, fixed = scope.model.resets.values(), scope.model.keys_of(Role.FIXED)
    targets = [{each.name.lower() for each in reset.assignments} for reset in resets]
    setters = Counter(key for own in targets for key in own)
    for reset, own in zip(resets, targets, strict=True):
        for each in reset.assignments if len(resets) > 1 else ():
            for name in sorted(scope.reached(each.value, each.line, _MEANS) & fixed):
                if any(setters[key] > (key in own) for key in scope.reached(name, each.line)):
                    construct = f"global that uses {name}, which another global changes"
                    raise each.line.lacking(construct, f"write out the formula of {name} here")
