"""What the names of a model stand for in its translation."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from . import terms
from .lines import Line
from .model import Definition, Model, Role, number_of, tokens_of
from .terms import Sign, Term

MOST_TERMS = 100_000
_LETTERS_PER_TERM = 256  # Copying this many takes less time than making a term does.
_NAMES_PER_TERM = 16  # and so does looking through this many
# Words of our language that XPPAUT leaves free.
_OUR_WORDS = ("when", "and", "or")
_OUR_FUNCTIONS = (
    *("where", "period", "pow", "cbrt", "floor", "heaviside"),
    *("arcsin", "arccos", "arctan", "arctan2"),
)
_TINY_DIVISOR = 2.23e-15  # XPPAUT divides by this in place of 0
# Functions that a translation may need: their arguments, and then their bodies.
_HELPERS = {
    "nonzero": f"(d) = where(d == 0, {_TINY_DIVISOR}, d)  # as XPPAUT divides",
    "xpp_mod": "(a, b) = where(a < 0 and b < 0 and mod(a, b) != 0, mod(a, b) + b, mod(a, abs(b)))",
}
_NAMED_FORMULAS = (Role.FIXED, Role.DERIVED, Role.FUNCTION)
# The translation of these depends on whether an argument is constant.
_PARTICULAR = {"mod", "delay", "del_shft"}


class Remedies(NamedTuple):
    """What a first translation has shown that a model needs, to keep XPPAUT's meaning."""

    # Parameters that limit a sum, or give a shift or a map's delay. The text is unrolled for their
    # values, so it has those in their place.
    sizes: frozenset[str] = frozenset()
    has_negative_modulus: bool = False


def _suffix(tries: int) -> str:
    return f"_{tries}" if tries > 1 else "_" * tries


class Scope:
    """One translation of a model."""

    def __init__(self, model: Model, is_map: bool, remedies: Remedies) -> None:
        self.model, self.is_map, self.remedies = model, is_map, remedies
        self.helpers: dict[str, str] = {}  # the spellings of those in use
        self.moduli: dict[str, None] = {}  # constants that are taken not to be negative, in order
        self.lags: dict[str, list[str]] = {}  # the variables that hold the past of one of a map
        self.sizes_found: set[str] = set()
        self.used: set[str] = set()
        self._taken = {*model.definitions, *_OUR_WORDS, "t", "pi"}
        self._tries: Counter[str] = Counter()
        self._terms = 0
        self.spellings = {key: self.spell(each) for key, each in model.definitions.items()}
        self._keys = {spelling.lower(): key for key, spelling in self.spellings.items()}
        self._moving = {"t", *model.keys_of(Role.VARIABLE)}
        self._names = {
            key: set(tokens_of(each.formula)) - set(map(str.lower, each.arguments))
            for key, each in model.definitions.items()
        }
        self._is_unrolled: dict[str, bool] = {}
        # shift() counts along XPPAUT's two lists, from a place in one of them.
        states = model.with_role(Role.VARIABLE) + model.with_role(Role.FIXED)
        rows = states, model.with_role(Role.PARAMETER, Role.DERIVED)
        self.places = {each.name.lower(): (row, i) for row in rows for i, each in enumerate(row)}
        self.time = Term("t", sign=Sign.NOT_NEGATIVE)
        self.first_time = 0.0
        for option in model.options_named("t0")[-1:]:
            self.first_time = number_of(option)
        if self.first_time:
            self.time = terms.combined(self.time, "+", terms.number(self.first_time))

    def free(self, name: str) -> str:
        """The first of x, x_, x_2, x_3 and so on that has no meaning yet."""
        key = name.lower()
        while (found := name + _suffix(self._tries[key])).lower() in self._taken:
            self._tries[key] += 1
        return found

    def fresh(self, name: str) -> str:
        """A free name, which is taken from then on."""
        self._taken.add((found := self.free(name)).lower())
        return found

    def spell(self, definition: Definition) -> str:
        """A name is spelt as in its definition, unless our language has a use for it."""
        name, is_function = definition.name, definition.role == Role.FUNCTION
        clashes = name in _OUR_WORDS or (is_function and name.lower() in _OUR_FUNCTIONS)
        return self.fresh(name) if clashes else name

    def argument(self, name: str) -> str:
        """To us u(t) is a quantity in time, and to XPPAUT a function like any other."""
        return self.free(name) if name in (*_OUR_WORDS, "t", "pi") else name

    def value(self, key: str, line: Line, local: Mapping[str, Term]) -> Term:
        if key in local:
            return local[key]
        if key in ("t", "pi"):
            return self.time if key == "t" else Term("pi", sign=Sign.POSITIVE)
        definition = self.model.definitions.get(key)
        if not definition or definition.role == Role.FUNCTION:
            is_output = any(each.name.lower() == key for each in self.model.outputs)
            hint = "a formula cannot use an aux: define the name without that word" * is_output
            raise line.mistake(f"no variable or parameter is named {key}", hint)
        self.used.add(self.spellings[key])
        if definition.role != Role.PARAMETER:
            return Term(self.spellings[key])
        value = float(definition.formula)
        if key in self.remedies.sizes:
            return terms.number(value)
        return Term(self.spellings[key], value=value, parameters=frozenset([key]))

    def reached(
        self, formula: str, line: Line, through: Collection[Role] = _NAMED_FORMULAS
    ) -> set[str]:
        """The names that a formula uses, also by way of definitions with these roles."""
        found = {self._keys.get(each, each) for each in tokens_of(formula)}
        waiting = list(found)
        while waiting:
            definition = self.model.definitions.get(key := waiting.pop())
            if definition and definition.role in through:
                self.spend(1 + len(self._names[key]) // _NAMES_PER_TERM, line)
                waiting += self._names[key] - found
                found |= self._names[key]
        return found

    def is_constant(self, term: Term, line: Line) -> bool:
        return self.reached(term.text, line).isdisjoint(self._moving)

    def is_unrolled(self, function: Definition) -> bool:
        """Whether its body is written out at each call."""
        if (key := function.name.lower()) not in self._is_unrolled:
            found = self.reached(key, function.line, [Role.FUNCTION])
            self._is_unrolled[key] = not found.isdisjoint(_PARTICULAR)
        return self._is_unrolled[key]

    def helper(self, name: str, *arguments: Term) -> Term:
        if name not in self.helpers:
            self.helpers[name] = self.fresh(name)
        return terms.call(self.helpers[name], arguments)

    def helper_definitions(self) -> list[str]:
        return [spelling + _HELPERS[name] for name, spelling in self.helpers.items()]

    def divisor(self, term: Term) -> Term:
        if term.sign == Sign.POSITIVE or (term.value < 0 and not term.parameters):
            return term
        return self.helper("nonzero", term)._replace(value=term.value, parameters=term.parameters)

    def remainder(self, dividend: Term, divisor: Term, line: Line) -> Term:
        """XPPAUT adds the divisor to a negative remainder of C's fmod, even if it is negative.

        The general form hides that a mod repeats, so a constant gets it only if it is negative.
        """
        if divisor.sign != Sign.ANY:
            return terms.call("mod", [dividend, divisor])
        if dividend.sign != Sign.ANY:
            return terms.call("mod", [dividend, terms.call("abs", [divisor])])
        is_negative = self.remedies.has_negative_modulus or divisor.value < 0
        if is_negative or not self.is_constant(divisor, line):
            return self.helper("xpp_mod", dividend, divisor)
        self.moduli[divisor.text] = None
        return terms.call("mod", [dividend, divisor])

    def lag(self, key: str, count: int, line: Line) -> Term:
        """A map's variable as it was so many iterations ago."""
        names = self.lags.setdefault(key, [self.spellings[key]])
        self.spend(max(count - len(names), 0), line)
        names += [self.fresh(f"{names[0]}_lag{k}") for k in range(len(names), count + 1)]
        return Term(names[count])

    def count(self, term: Term, line: Line) -> Term:
        self.spend(1 + len(term.text) // _LETTERS_PER_TERM, line)
        return term

    def spend(self, amount: int, line: Line) -> None:
        """Bounds the work and the memory of a translation."""
        self._terms += amount
        if self._terms > MOST_TERMS:
            raise line.mistake(f"the formulas unroll to more than {MOST_TERMS} terms")
