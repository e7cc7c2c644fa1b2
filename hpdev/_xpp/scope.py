"""What the names of a model stand for in its translation."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from . import terms
from .lines import Line
from .model import Definition, Model, Role, number_of
from .terms import Term

MOST_TERMS = 100_000
_LETTERS_PER_TERM = 256  # Copying this many takes less time than making a term does.
# Words of our language that XPPAUT leaves free.
_OUR_WORDS = ("when", "and", "or")
_OUR_FUNCTIONS = (
    *("where", "period", "pow", "cbrt", "floor", "heaviside"),
    *("arcsin", "arccos", "arctan", "arctan2"),
)
_TINY_DIVISOR = 2.23e-15  # XPPAUT divides by this in place of 0


class Remedies(NamedTuple):
    """What a first translation has shown that a model needs, to keep XPPAUT's meaning."""

    # Parameters that limit a sum or give a shift. The text is unrolled for their values, so it has
    # those in their place.
    sizes: frozenset[str] = frozenset()
    guards_division: bool = False
    # Resets, by their place, that start on their threshold. We would fire them; XPPAUT does not.
    held_resets: frozenset[int] = frozenset()


def _suffix(tries: int) -> str:
    return f"_{tries}" if tries > 1 else "_" * tries


class Scope:
    """One translation of a model."""

    def __init__(self, model: Model, remedies: Remedies) -> None:
        self.model, self.remedies = model, remedies
        self.triggers: list[str] = []  # for each reset, what turns positive as it fires
        self.sizes_found: set[str] = set()
        self.used: set[str] = set()
        self._taken = {*model.definitions, *_OUR_WORDS, "t", "pi"}
        self._tries: Counter[str] = Counter()
        self._terms = 0
        self.spellings = {key: self.spell(each) for key, each in model.definitions.items()}
        # shift() counts along XPPAUT's two lists, from a place in one of them.
        states = model.with_role(Role.VARIABLE) + model.with_role(Role.FIXED)
        rows = states, model.with_role(Role.PARAMETER, Role.DERIVED)
        self.places = {each.name.lower(): (row, i) for row in rows for i, each in enumerate(row)}
        self.time = Term("t")
        for option in model.options_named("t0")[-1:]:
            if first := number_of(option):
                self.time = terms.combined(self.time, "+", terms.number(first))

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
            return self.time if key == "t" else Term("pi")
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

    def divisor(self, term: Term) -> Term:
        if not self.remedies.guards_division or abs(term.value) > 0:
            return term
        return terms.choice(f"{term.text} == 0", terms.number(_TINY_DIVISOR), term)

    def count(self, term: Term, line: Line) -> Term:
        self.spend(1 + len(term.text) // _LETTERS_PER_TERM, line)
        return term

    def spend(self, amount: int, line: Line) -> None:
        """Bounds the work and the memory of a translation."""
        self._terms += amount
        if self._terms > MOST_TERMS:
            raise line.mistake(f"the formulas unroll to more than {MOST_TERMS} terms")
