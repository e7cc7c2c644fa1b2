"""Writes a model in our language, one statement for each of the file's."""

import math
import re
from collections.abc import Iterator

from . import terms
from .formula import history, translate
from .lines import Line
from .model import Definition, Reset, Role, Setting, number_of, tokens_of
from .scope import Scope
from .starts import plain_start
from .terms import Term

# Our language reads a definition of such a name as an equation, unless something uses the name.
_LIKE_A_DERIVATIVE = re.compile("dt|dot|prime|next|new", re.IGNORECASE)

Statement = tuple[str, Line]  # with the line of the file that it comes from


def write(scope: Scope) -> list[Statement]:
    model = scope.model
    defined = (each for each in model.definitions.values() if _is_written(each, scope))
    written = [_definition(each, scope) for each in defined]
    written += [*_starts(scope), *_angles(scope)]
    written += (_reset(each, scope) for each in model.resets.values())
    written += _outputs(scope)
    written += _lags(scope)
    written += ((text, written[-1][1]) for text in scope.helper_definitions())
    if scope.moduli:
        _check_moduli(written, scope)
    names = (text.partition(" = ")[0] for text, _ in written)
    unused = [name for name in names if name.isidentifier() and name not in scope.used]
    if misread := [name for name in unused if _LIKE_A_DERIVATIVE.search(name)]:
        use = f"{scope.fresh('unused')} = {' + '.join(misread)}  # so these are no equations"
        written.append((use, written[-1][1]))
    return written


def _is_written(definition: Definition, scope: Scope) -> bool:
    if definition.role == Role.FUNCTION:
        return not scope.is_unrolled(definition)
    return definition.name.lower() not in scope.remedies.sizes


def _check_moduli(written: list[Statement], scope: Scope) -> None:
    """Makes an equation NaN for a negative modulus. In the mod, a comparison could hide that."""
    equations = [i for i, (text, _) in enumerate(written) if "' = " in text]
    place = min(equations, key=lambda i: written[i][0].endswith(" = 0"))  # A counter stays one.
    text, line = written[place]
    checks = "".join(f" + where({each} < 0, sqrt({each}), 0)" for each in scope.moduli)
    written[place] = f"{text}{checks}  # NaN for a negative modulus", line


def _definition(definition: Definition, scope: Scope) -> Statement:
    left = scope.spellings[definition.name.lower()]
    local = {name.lower(): Term(scope.argument(name)) for name in definition.arguments}
    if definition.role == Role.VARIABLE:
        left += "'"
    elif definition.role == Role.FUNCTION:
        left = terms.call(left, (local[name.lower()] for name in definition.arguments)).text
    right = translate(definition.formula, definition.line, scope, local)
    return f"{left} = {right.text}", definition.line


def _variable(setting: Setting, scope: Scope, hint: str = "") -> str:
    key = setting.name.lower()
    definition = scope.model.definitions.get(key)
    if not definition or definition.role != Role.VARIABLE:
        raise setting.line.mistake(f"{setting.name} is no variable", hint)
    return key


def _starts(scope: Scope) -> Iterator[Statement]:
    """A start is 0 unless it is given. Only x[1..9](0) takes a formula."""
    variables = scope.model.with_role(Role.VARIABLE)
    starts = {each.name.lower(): (terms.number(0), each.line) for each in variables}
    for start in scope.model.starts.values():
        if start.line.is_unrolled:
            value = translate(start.value, start.line, scope, {})
        else:
            value = terms.number(plain_start(start))
        starts[_variable(start, scope)] = value, start.line
    for key, (value, line) in starts.items():
        yield f"{scope.spellings[key]}(0) = {value.text}", line


def _lags(scope: Scope) -> Iterator[Statement]:
    """A map keeps its past in further variables, which start at its history.

    XPPAUT stores the history up to the first time, and then the start as one more iteration.
    """
    for key, names in scope.lags.items():
        line = scope.model.definitions[key].line
        for k in range(1, len(names)):
            yield f"{names[k]}' = {names[k - 1]}", line
            start = history(key, terms.number(scope.first_time + 1 - k), scope)
            yield f"{names[k]}(0) = {start.text}", line


def _angles(scope: Scope) -> Iterator[Statement]:
    periods = [2 * math.pi, *map(number_of, scope.model.options_named("tor_per"))]
    folded = {
        _variable(each._replace(name=each.value), scope): each.line
        for each in scope.model.options_named("fold")
    }
    for key, line in folded.items():
        yield f"period({scope.spellings[key]}) = {terms.number(periods[-1]).text}", line


def _reset(reset: Reset, scope: Scope) -> Statement:
    """XPPAUT assigns in turn and we at once, so each new value is written into the later ones."""
    new: dict[str, Term] = {}
    for each in reset.assignments:
        hint = "a reset sets only variables; one that nothing else changes has the equation p'=0"
        key = _variable(each, scope, hint)
        new[key] = translate(each.value, each.line, scope, new, unrolls_calls=bool(new))
    trigger = translate(reset.formula, reset.line, scope, {})
    assignments = ", ".join(f"{scope.spellings[key]} = {term.text}" for key, term in new.items())
    comparison = ">" if reset.is_rising else "<"
    return f"when {trigger.text} {comparison} 0, crossing: {assignments}", reset.line


def _outputs(scope: Scope) -> Iterator[Statement]:
    """An aux may have any name, such as P.E., or that of the quantity which it shows."""
    for output in scope.model.outputs:
        if tokens_of(output.formula) != [output.name.lower()]:
            name = re.sub(r"\W|^(?=\d|$)", "_", output.name, flags=re.ASCII)
            right = translate(output.formula, output.line, scope, {})
            yield f"{scope.fresh(name)} = {right.text}", output.line
