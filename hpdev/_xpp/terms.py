"""Expressions of our language, built from parts with no more parentheses than they need."""

import math
import operator
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class Binding(IntEnum):
    SUM = 0  # or a sign
    PRODUCT = 1
    POWER = 2
    ATOM = 3


class Sign(IntEnum):
    """What a term's form shows, whatever its names stand for."""

    ANY = 0
    NOT_NEGATIVE = 1
    POSITIVE = 2


_SIGNS = {"cosh": Sign.POSITIVE, **dict.fromkeys(("exp", "abs", "sqrt"), Sign.NOT_NEGATIVE)}


class Term(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM
    value: float = math.nan  # known for plain arithmetic in numbers and parameters
    parameters: frozenset[str] = frozenset()  # those that `value` depends on
    condition: str = ""  # for a truth value, the comparisons that make it 1
    sign: Sign = Sign.ANY

    def bound(self, binding: Binding) -> str:
        return self.text if self.binding >= binding else f"({self.text})"

    def as_condition(self) -> str:
        return self.condition or f"{self.text} != 0"


def number(value: float) -> Term:
    text = repr(float(value)).removesuffix(".0")
    binding = Binding.SUM if text.startswith("-") else Binding.ATOM
    return Term(text, binding, value, sign=Sign((value >= 0) + (value > 0)))


def call(function: str, arguments: Iterable[Term]) -> Term:
    text = f"{function}({', '.join(each.text for each in arguments)})"
    return Term(text, sign=_SIGNS.get(function, Sign.ANY))


def choice(condition: str, then: Term, otherwise: Term) -> Term:
    return call("where", [Term(condition), then, otherwise])


def truth(condition: str) -> Term:
    return choice(condition, number(1), number(0))._replace(condition=condition)


def negative(term: Term) -> Term:
    return Term(f"-{term.bound(Binding.PRODUCT)}", Binding.SUM, -term.value, term.parameters)


def total(terms: Iterable[Term]) -> Term:
    return Term(" + ".join(each.bound(Binding.PRODUCT) for each in terms) or "0", Binding.SUM)


def combined(left: Term, sign: str, right: Term) -> Term:
    """The result of one of XPPAUT's binary operators."""
    if sign in ("^", "**"):
        is_even = right.value % 2 == 0 and not right.parameters
        text = f"{left.bound(Binding.ATOM)}^{right.bound(Binding.ATOM)}"
        return Term(text, Binding.POWER, sign=Sign(is_even or left.sign != Sign.ANY))
    if sign in ("&", "|"):
        word = "and" if sign == "&" else "or"
        return truth(f"({left.as_condition()}) {word} ({right.as_condition()})")
    if sign not in _ARITHMETIC:
        return truth(f"{left.text} {sign} {right.text}")
    binding, spaced = (Binding.SUM, f" {sign} ") if sign in "+-" else (Binding.PRODUCT, sign)
    text = left.bound(binding) + spaced + right.bound(Binding(binding + 1))
    value = (
        math.nan if sign == "/" and not right.value else _ARITHMETIC[sign](left.value, right.value)
    )
    parameters = frozenset() if math.isnan(value) else left.parameters | right.parameters
    return Term(text, binding, value, parameters, sign=_sign_of(left, sign, right))


def _sign_of(left: Term, operation: str, right: Term) -> Sign:
    least, most = sorted((left.sign, right.sign))
    if operation == "-" or least == Sign.ANY:
        return Sign.ANY
    return most if operation == "+" else least
