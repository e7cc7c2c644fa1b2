"""What the statements of a file declare. Formulas stay text here."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from .lines import Line

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TOKEN = re.compile(rf"\bi'|{NAME}|{NUMBER}|\*\*|[<>=!]=|.", re.DOTALL)
# XPPAUT knows a keyword by its first letters.
_LACKING = {
    "w": "noise (wiener)",
    "ma": "Markov variables (markov)",
    "ta": "tables (table)",
    "v": "Volterra equations (volterra)",
    "so": "algebraic equations (solve)",
    "sp": "convolutions or other special functions (special)",
    "ex": "calls to compiled libraries (export)",
    "gr": "groups (group)",
    "op": "files of options (options)",
}
# Boundary conditions, named sets of values, the choice of columns, and a word that many files end
# in. None acts on a plain run.
_IDLE = ("b", "se", "on", "end")


class Role(Enum):
    VARIABLE = auto()
    FIXED = auto()  # XPPAUT's word for a named subexpression
    PARAMETER = auto()
    DERIVED = auto()  # a formula in parameters
    FUNCTION = auto()
    AUXILIARY = auto()  # an output, which no formula can use


class Definition(NamedTuple):
    role: Role
    name: str
    formula: str
    line: Line
    arguments: tuple[str, ...] = ()


class Setting(NamedTuple):
    name: str
    value: str
    line: Line


class Reset(NamedTuple):
    is_rising: bool
    formula: str
    assignments: list[Setting]
    line: Line


@dataclass
class Model:
    definitions: dict[str, Definition] = field(default_factory=dict)  # by name in lower case
    starts: dict[str, Setting] = field(default_factory=dict)  # likewise
    histories: dict[str, Setting] = field(default_factory=dict)  # likewise, from x(0)=
    outputs: list[Definition] = field(default_factory=list)
    resets: dict[tuple[bool, str], Reset] = field(default_factory=dict)  # by their trigger
    options: list[Setting] = field(default_factory=list)
    has_next_value: bool = False  # some equation is written x(t+1) = ...

    def with_role(self, *roles: Role) -> list[Definition]:
        return [each for each in self.definitions.values() if each.role in roles]

    def keys_of(self, *roles: Role) -> set[str]:
        return {key for key, each in self.definitions.items() if each.role in roles}

    def options_named(self, prefix: str) -> list[Setting]:
        return [each for each in self.options if each.name.lower().startswith(prefix)]

    def add_start(self, start: Setting) -> None:
        """The last counts, but XPPAUT computes x[1..9](0) after all others."""
        earlier = self.starts.get(start.name.lower())
        if start.line.is_unrolled or not (earlier and earlier.line.is_unrolled):
            self.starts[start.name.lower()] = start

    def add_reset(self, reset: Reset) -> None:
        """Those with one trigger are joined, so all see the same fixed quantities."""
        trigger = reset.is_rising, "".join(reset.formula.lower().split())
        joined = self.resets.setdefault(trigger, reset._replace(assignments=[]))
        joined.assignments.extend(reset.assignments)

    def define(self, definition: Definition) -> None:
        name, line = definition.name, definition.line
        if not all(re.fullmatch(NAME, each) for each in (name, *definition.arguments)):
            raise line.mistake("a name has only letters, digits and _")
        if name.lower() in ("t", "pi"):
            raise line.mistake(f"{name} is reserved")
        if first := self.definitions.get(name.lower()):
            hint = "XPPAUT's names ignore case" * (first.name != name)
            raise line.mistake(f"{name} is already defined in line {first.line.number}", hint)
        self.definitions[name.lower()] = definition


def tokens_of(formula: str) -> list[str]:
    return _TOKEN.findall("".join(formula.split()).lower())


def number_of(setting: Setting) -> float:
    """XPPAUT reads 1/3 as 1 here, and pi as 0, which no author means."""
    text = setting.value.rstrip(";")
    if not re.fullmatch(f"[-+]?{NUMBER}", text) or math.isinf(float(text)):
        hint = "XPPAUT reads only a number here, and drops the rest: write out the value"
        raise setting.line.mistake(f"the value of {setting.name} is no number", hint)
    return float(text)


def read_model(lines: Iterable[Line]) -> Model:
    model = Model()
    for line in lines:
        command = re.fullmatch(r"([A-Za-z]+)(?:\s+([^\s=].*))?", line.text, re.DOTALL)
        if line.text.startswith("@"):
            model.options += _settings(line.text[1:], line)
        elif line.text[0] in "dD" and "=" not in line.text:  # done
            break
        elif not command:
            _read_equation(model, line)
        else:
            _read_command(model, command[1].lower(), command[2] or "", line)
    return model


def _settings(text: str, line: Line) -> Iterator[Setting]:
    """A list such as a=1, b=2 c. A name without a value has 0."""
    for item in "=".join(part.strip() for part in text.split("=")).replace(",", " ").split():
        name, equals, value = item.partition("=")
        yield Setting(name, value if equals else "0", line)


def _read_command(model: Model, keyword: str, rest: str, line: Line) -> None:
    for prefix, construct in _LACKING.items():
        if keyword.startswith(prefix):
            raise line.lacking(construct)
    if keyword.startswith(("p", "n")):
        for each in _settings(rest, line):
            model.define(Definition(Role.PARAMETER, each.name, repr(number_of(each)), line))
    elif keyword.startswith("i"):
        for each in _settings(rest, line._replace(is_unrolled=False)):
            model.add_start(each)
    elif keyword.startswith("au"):
        name, _, formula = rest.partition("=")
        model.outputs.append(Definition(Role.AUXILIARY, name.strip(), formula, line))
    elif keyword.startswith("g"):
        model.add_reset(_read_reset(rest, line))
    elif not keyword.startswith(_IDLE):
        raise line.mistake(f"XPPAUT has no keyword {keyword}", "a comment begins with #")


def _read_reset(text: str, line: Line) -> Reset:
    parts = re.fullmatch(r"([-+]?[01])\s(?:\s*\{([^{}]*)\}\s*|([^{}]*))\{([^{}]*)\}", text)
    if not parts:
        raise line.mistake("this is no reset", "one is written: global 1 v-30 {v=c; u=u+d}")
    if int(parts[1]) == 0:
        hint = "it fires only if a step ends exactly on zero; the signs 1 and -1 fire at crossings"
        raise line.lacking("global with the sign 0", hint)
    pairs = (each.partition("=") for each in parts[4].split(";") if each.strip())
    assignments = [Setting(name.strip(), value, line) for name, _, value in pairs]
    return Reset(int(parts[1]) > 0, parts[2] or parts[3] or "", assignments, line)


def _read_equation(model: Model, line: Line) -> None:
    left, equals, formula = "".join(line.text.split()).partition("=")
    name, _, arguments = left.removesuffix(")").partition("(")
    if not equals:
        raise line.mistake("this line has no =", "a comment begins with #")
    if re.search(r"\bint[{[]", formula, re.IGNORECASE):
        raise line.lacking("Volterra integrals (int)")
    if left == "0":
        raise line.lacking("algebraic equations (0=)")
    if rate := re.fullmatch(r"(.*)'|d(.*)/dt", left, re.IGNORECASE):
        model.define(Definition(Role.VARIABLE, rate[1] or rate[2] or "", formula, line))
    elif arguments.lower() == "t+1":
        model.has_next_value = True
        model.define(Definition(Role.VARIABLE, name, formula, line))
    elif arguments == "0":
        model.add_start(start := Setting(name, formula, line))
        if not line.is_unrolled:
            model.histories[name.lower()] = start
    elif arguments:
        model.define(Definition(Role.FUNCTION, name, formula, line, tuple(arguments.split(","))))
    elif left.startswith("!"):
        model.define(Definition(Role.DERIVED, left[1:], formula, line))
    else:
        model.define(Definition(Role.FIXED, left, formula, line))
