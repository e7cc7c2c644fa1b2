"""The statements of a file, as text: comments dropped, continued lines joined, arrays unrolled."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from .._base.errors import EquationError

MOST_LETTERS = 2**18  # of a file, and of its statements once arrays are unrolled
LONGEST_STATEMENT = 2**13  # XPPAUT's own limit is 1024
_MOST_SHOWN = 100
_RANGE = re.compile(r"\[ *(-?\d{1,9}) *\.\. *(-?\d{1,9}) *\]")
_INDEX = re.compile(r"\[ *(?:(-?\d{1,9})|j *(?:([-+*]) *(\d{1,9}))?) *\]", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    text: str
    is_unrolled: bool = False  # it is one element of a statement that has a range of its own

    def mistake(self, problem: str, hint: str = "") -> EquationError:
        shown = "".join(c if c.isprintable() else " " for c in self.text[:_MOST_SHOWN])
        report = [f"line {self.number}: {problem}", f"    {shown}"]
        if hint:
            report.append(f"Hint: {hint}")
        return EquationError("\n".join(report), self.number, None, hint)

    def lacking(self, construct: str, hint: str = "") -> EquationError:
        return self.mistake(f"hpdev has no {construct}", hint)


def statements(text: str) -> Iterator[Line]:
    """They are made on demand, since what follows `done` may be any text."""
    letters = 0
    for line in _unrolled(_without_comments(_joined(text))):
        letters += len(line.text)
        if letters > MOST_LETTERS:
            raise line.mistake(f"the arrays unroll to more than {MOST_LETTERS} characters")
        yield line


def _joined(text: str) -> Iterator[Line]:
    """A backslash ends a line wherever it stands, in a comment too, and the next line goes on."""
    parts: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        part, backslash, _ = line.partition("\\")
        parts.append(part)
        if not backslash:
            yield Line(number + 1 - len(parts), "".join(parts).strip())
            parts = []


def _without_comments(lines: Iterator[Line]) -> Iterator[Line]:
    for line in lines:
        if line.text.startswith("#include"):
            raise line.lacking("#include", "paste that file in its place")
        text = re.split(r"#|\s%", line.text, maxsplit=1)[0].rstrip()
        if len(text) > LONGEST_STATEMENT:
            raise line.mistake(f"a statement has more than {LONGEST_STATEMENT} characters")
        if text and not text.startswith('"'):
            yield line._replace(text=text)


def _unrolled(lines: Iterator[Line]) -> Iterator[Line]:
    """x[1..3] repeats its statement, and %[1..3] all those up to the next %."""
    for line in lines:
        if not line.text.startswith("%"):
            span = _RANGE.search(line.text)
            body = [Line(line.number, _RANGE.sub("[j]", line.text, count=1), is_unrolled=True)]
        elif span := _RANGE.match(line.text[1:].lstrip()):
            body = list(takewhile(lambda each: not each.text.startswith("%"), lines))
        else:
            continue  # a comment
        if not span:
            yield _indexed(line, None)
        elif body:
            first, last = map(int, span.groups())
            step = 1 if first <= last else -1
            for j in range(first, last + step, step):
                yield from (_indexed(each, j) for each in body)


def _indexed(line: Line, j: int | None) -> Line:
    """An index is replaced by its digits, so x[j+1] becomes a name such as x4."""

    def digits(index: re.Match[str]) -> str:
        plain, operator, amount = index.groups()
        if plain:
            return str(int(plain))
        if j is None:
            raise line.mistake("j is an index only in a statement with a range such as [1..9]")
        return str(
            j * int(amount) if operator == "*" else j + int(f"{operator or ''}{amount or 0}")
        )

    return line._replace(text=_INDEX.sub(digits, line.text))
