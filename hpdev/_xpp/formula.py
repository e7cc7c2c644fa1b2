"""Translates a formula, with XPPAUT's order of operations."""

import math
import re
from collections.abc import Mapping

from .._base.errors import EquationError
from . import terms
from .lines import Line
from .model import NAME, NUMBER, Definition, Role, number_of, tokens_of
from .scope import Scope
from .starts import history_is_start
from .terms import Binding, Term

# From loosest to tightest. All group from the left, so 2^3^2 is 64 and 2*3<4 is 2*(3<4).
_OPERATORS = ("+", "-", "|"), ("*", "/", "&"), ("^", "**", "<", ">", "<=", ">=", "==", "!=")
_RANKS = {sign: rank for rank, signs in enumerate(_OPERATORS) for sign in signs}
_TIGHTEST = len(_OPERATORS) - 1
_ARITIES = {
    **dict.fromkeys(("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"), 1),
    **dict.fromkeys(("exp", "ln", "log", "log10", "sqrt", "abs", "sign", "flr", "heav"), 1),
    **dict.fromkeys(("atan2", "max", "min", "mod"), 2),
}
_LACKING = {
    **dict.fromkeys(("ran", "normal", "poisson"), "noise"),
    **dict.fromkeys(("erf", "erfc", "lgamma", "besselj", "bessely", "besseli"), "such function"),
    **dict.fromkeys(("ishift", "set", "hom_bcs"), "such function"),
}
_DEEPEST = 120  # of operands within operands; each takes up to six frames of the stack


def translate(
    formula: str, line: Line, scope: Scope, local: Mapping[str, Term], unrolls_calls: bool = False
) -> Term:
    """`local` gives names another meaning. With `unrolls_calls`, functions' bodies see it too."""
    reader = _Reader(line, scope, local if unrolls_calls else None)
    return reader.whole(tokens_of(formula), local)


def history(key: str, time: Term, scope: Scope) -> Term:
    """A variable at a time before the start. Only x(0)= gives that, and init leaves it 0."""
    if not (given := scope.model.histories.get(key)):
        return terms.number(0)
    for name in sorted(scope.reached(given.value, given.line, [Role.FUNCTION])):
        used = scope.model.definitions.get(name)
        if used and used.role in (Role.VARIABLE, Role.FIXED):
            raise given.line.lacking(
                f"history that uses {used.name}", "write it in t and parameters"
            )
    return translate(given.value, given.line, scope, {"t": time}, unrolls_calls=True)


class _Reader:
    def __init__(self, line: Line, scope: Scope, outer: Mapping[str, Term] | None) -> None:
        self.line, self.scope, self.outer = line, scope, outer
        self.ahead: list[str] = []  # the next token is the last
        self.local: Mapping[str, Term] = {}
        self.depth = 0

    def whole(self, tokens: list[str], local: Mapping[str, Term]) -> Term:
        before = self.ahead, self.local
        self.ahead, self.local = ["", *reversed(tokens)], local
        term = self.chain(0)
        self.expect("")
        self.ahead, self.local = before
        return term

    def unexpected(self, token: str) -> EquationError:
        return self.line.mistake(f"unexpected {token!r}" if token else "the formula ends too soon")

    def expect(self, *tokens: str) -> None:
        for token in tokens:
            if (found := self.ahead.pop()) != token:
                raise self.unexpected(found)

    def chain(self, rank: int) -> Term:
        """Operands that are joined by operators of at least this rank."""
        self.depth += 1
        if self.depth > _DEEPEST:
            hint = "a function must not call itself"
            raise self.line.mistake("parentheses or calls are nested too deeply", hint)
        left = self.scope.count(self.operand(rank), self.line)
        while _RANKS.get(sign := self.ahead[-1], -1) >= rank:
            right = self.chain(_RANKS[self.ahead.pop()] + 1)
            right = self.scope.divisor(right) if sign == "/" else right
            left = self.scope.count(terms.combined(left, sign, right), self.line)
        self.depth -= 1
        return left

    def operand(self, rank: int) -> Term:
        token = self.ahead.pop()
        if token in ("-", "+", "not"):
            term = self.chain(max(rank, _TIGHTEST))
            if token == "not":
                return terms.choice(term.as_condition(), terms.number(0), terms.number(1))
            return terms.negative(term) if token == "-" else term
        if token == "(":
            term = self.chain(0)
            self.expect(")")
            return term
        if re.fullmatch(NUMBER, token):
            return terms.number(float(token))
        if token != "i'" and not re.fullmatch(NAME, token):
            raise self.unexpected(token)
        if self.ahead[-1] == "(":
            return self.call(token)
        return self.scope.value(token, self.line, self.local)

    def arguments(self, function: str, count: int) -> list[Term]:
        self.expect("(")
        found = [self.chain(0)]
        while self.ahead[-1] == ",":
            self.ahead.pop()
            found.append(self.chain(0))
        self.expect(")")
        if len(found) != count:
            raise self.line.mistake(f"{function} takes {count} argument{'s' * (count > 1)}")
        return found

    def call(self, name: str) -> Term:
        definition = self.scope.model.definitions.get(name)
        if definition and definition.role == Role.FUNCTION:
            return self.own_call(definition)
        if name in _LACKING:
            raise self.line.lacking(f"{_LACKING[name]} ({name})")
        if form := {"if": self.choice, "sum": self.sum, "shift": self.shift}.get(name):
            return form()
        if name in ("delay", "del_shft"):
            return self.delay(name)
        if name not in _ARITIES:
            raise self.line.mistake(f"no function is named {name}")
        arguments = self.arguments(name, _ARITIES[name])
        if name == "heav":  # It is 1 at 0, and at NaN.
            return terms.choice(f"{arguments[0].text} < 0", terms.number(0), terms.number(1))
        if name == "mod":
            return self.scope.remainder(arguments[0], arguments[1], self.line)
        return terms.call("floor" if name == "flr" else name, arguments)

    def own_call(self, function: Definition) -> Term:
        arguments = self.arguments(function.name, len(function.arguments))
        if self.outer is None and not self.scope.is_unrolled(function):
            return terms.call(self.scope.spellings[function.name.lower()], arguments)
        given = zip(map(str.lower, function.arguments), arguments, strict=True)
        return self.whole(tokens_of(function.formula), {**(self.outer or {}), **dict(given)})

    def choice(self) -> Term:
        (condition,) = self.arguments("if", 1)
        self.expect("then")
        (then,) = self.arguments("then", 1)
        self.expect("else")
        return terms.choice(condition.as_condition(), then, *self.arguments("else", 1))

    def size(self, term: Term) -> int:
        if not math.isfinite(term.value):
            raise self.line.mistake(
                "a shift, or a limit of a sum, is not known in advance",
                "write it with numbers, parameters, i' and + - * /",
            )
        self.scope.sizes_found |= term.parameters
        return int(term.value)

    def sum(self) -> Term:
        """sum(first, last)of(body), whose index is i'."""
        first, last = map(self.size, self.arguments("sum", 2))
        self.expect("of", "(")
        body, unclosed = ["("], 1
        while unclosed:
            if not (token := self.ahead.pop()):
                raise self.unexpected(token)
            unclosed += (token == "(") - (token == ")")
            body.append(token)
        self.scope.spend(len(body), self.line)
        indices = map(terms.number, range(first, last + 1))
        return terms.total(self.whole(body, {**self.local, "i'": i}) for i in indices)

    def shifted(self, name: str, offset: Term) -> str:
        """What was declared so many places after this name."""
        place, count = self.scope.places.get(name), self.size(offset)
        if not place or not 0 <= place[1] + count < len(place[0]):
            raise self.line.mistake(f"a shift by {count} finds no variable or parameter")
        return place[0][place[1] + count].name.lower()

    def shift(self) -> Term:
        name = self.shifted(self.ahead[-2], self.arguments("shift", 2)[1])
        return self.scope.value(name, self.line, self.outer or {})

    def delay(self, function: str) -> Term:
        """delay(x, tau), or del_shft(x, k, tau)."""
        key, after, *_ = *self.ahead[-2:-4:-1], ""
        *_, offset, lag = self.arguments(function, 2 if function == "delay" else 3)
        is_name = after == "," and self.local.get(key) is (self.outer or {}).get(key)
        key = self.shifted(key, offset) if is_name and function == "del_shft" else key
        definition = self.scope.model.definitions.get(key)
        if not (is_name and definition and definition.role == Role.VARIABLE):
            raise self.line.mistake(f"{function} takes the name of a variable first")
        if not any(number_of(each) > 0 for each in self.scope.model.options_named("delay")[-1:]):
            hint = "XPPAUT then takes the present value: add @ delay= with the longest delay"
            raise self.line.mistake(f"{function} has no room for the past", hint)
        if not self.scope.is_constant(lag, self.line):
            raise self.line.lacking("delay that depends on a variable or on t")
        return self.past_iteration(key, lag) if self.scope.is_map else self.past(key, lag)

    def past(self, key: str, lag: Term) -> Term:
        if lag.value <= 0 and not lag.parameters:
            return self.scope.value(key, self.line, self.outer or {})
        if lag.value < 0:  # XPPAUT takes the present value.
            lag = terms.call("max", [lag, terms.number(0)])
        past = Term(f"{self.scope.spellings[key]}(t - {lag.bound(Binding.ATOM)})")
        if history_is_start(self.scope.model, key):
            return past
        earlier = history(key, terms.combined(self.scope.time, "-", lag), self.scope)
        return terms.choice(f"t < {lag.text}", earlier, past)

    def past_iteration(self, key: str, lag: Term) -> Term:
        if lag.value % 1 != 0:
            hint = "write a whole number with numbers, parameters and + - * /"
            raise self.line.lacking("such delay in a map", hint)
        return self.scope.lag(key, max(self.size(lag), 0), self.line)
