"""What an elimination means, in a student's words."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .._base import display
from .._base.text import counted, listing
from .reducing import Doubt

_MOST_WRITTEN = 12  # unknowns and equations, for the numbers to be shown
_NOISE_EPSILONS = 128  # a term under so many epsilons of its equation's others is rounding error


class Result(Protocol):
    """The attributes of an `Elimination` that its text is made from."""

    rref: Any
    solution: Any
    pivots: NDArray[np.int64]
    free: NDArray[np.int64]
    rank: int
    consistent: bool
    doubt: Doubt | None
    _has_b: bool
    _is_exact: bool
    _has_many: bool
    _system: tuple[NDArray[Any], NDArray[Any]] | None


def copy_if_written_out(a: Any, b: Any) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """The sizes of `a` and of a first right side, if the system is small and on the host."""
    is_on_host = isinstance(a, np.ndarray) and isinstance(b, np.ndarray)
    if not is_on_host or a.size == 0 or max(a.shape) > _MOST_WRITTEN:
        return None
    return abs(a.astype(complex)), abs(b.reshape(len(a), b.size // len(a))[:, :1].astype(complex))


def rank_and_consistency(rank: int, consistent: bool) -> str:
    return f"rank {rank} and {'is' if consistent else 'is not'} consistent"


def other_verdict(doubt: Doubt) -> str:
    return (
        f"{doubt.condition}, it has {rank_and_consistency(doubt.rank, doubt.consistent)}. "
        "Settle it with tol=, the share of the largest entry that is noise: "
        "tol=0 trusts every digit, and tol=1e-8 the first eight"
    )


def as_text(result: Result) -> str:
    lines = [_heading(result), _verdict(result), *_doubts(result)]
    for title, block in _blocks(result):
        lines += ["", title, *(f"  {line}" for line in block)]
    return "\n".join([*lines, *_hints(result)])


def as_html(result: Result) -> str:
    parts = [display.paragraph(line) for line in (_verdict(result), *_doubts(result))]
    for title, block in _blocks(result):
        parts += [display.paragraph(title), display.verbatim("\n".join(block))]
    return display.panel(_heading(result), *parts, *map(display.note, _hints(result)))


def _heading(result: Result) -> str:
    m, n = result.rref.shape
    status = " (not certain)" if result.doubt else ""
    return f"{counted(m, 'equation')} in {counted(n, 'unknown')}, of rank {result.rank}{status}"


def _verdict(result: Result) -> str:
    if not result.consistent:
        subject = " for at least one right side" * result._has_many
        return (
            f"No solution{subject}: the equations contradict each other, "
            "and combine to 0 = a number that is not 0."
        )
    subject = " for each right side" * result._has_many + " of a @ x = 0" * (not result._has_b)
    if not result.free.size:
        return f"One solution{subject}: every unknown has a pivot."
    names = listing(f"x[{column}]" for column in result.free)
    verb = "is" if result.free.size == 1 else "are"
    return f"Infinitely many solutions{subject}: {names} {verb} free, and can take any value."


def _doubts(result: Result) -> Iterator[str]:
    if result.doubt:
        yield f"But {other_verdict(result.doubt)}."


def _is_written_out(result: Result) -> bool:
    return result._system is not None


def _hints(result: Result) -> Iterator[str]:
    writes_solution = _is_written_out(result) and result.consistent and not result._has_many
    if (_is_written_out(result) and (_shown_rref(result) != result.rref).any()) or (
        writes_solution and (_shown_solution(result) != result.solution.reshape(-1)).any()
    ):
        yield "Numbers as small as rounding errors are shown as 0."
    if not result.consistent:
        yield "If the numbers are measured or rounded, tol= says how much of them is noise."
    elif not writes_solution:
        shape = (result.free.size, *result.solution.shape[1:])
        family = f"The solutions are .solution + .nullspace @ t, for any t of shape {shape}."
        yield family if result.free.size else "The numbers are in .solution."


def _blocks(result: Result) -> list[tuple[str, list[str]]]:
    if not _is_written_out(result):
        return []
    rref = _shown_rref(result)
    blocks = [("Reduced row echelon form of a:", _grid(rref))]
    if result.consistent and not result._has_many:
        blocks.insert(0, ("Solution:", _equations(result, rref)))
    return blocks


def _shown_rref(result: Result) -> NDArray[Any]:
    """A free column of the form solves the system whose right side is that column of `a`."""
    assert result._system is not None
    sizes, shown = result._system[0], result.rref.astype(complex)
    if result._is_exact:
        return np.asarray(shown)
    for j in result.free:
        column = result.rref[: result.rank, j]
        shown[: result.rank, j] = _without_noise(column, sizes[:, result.pivots], sizes[:, [j]])
    return np.asarray(shown)


def _shown_solution(result: Result) -> NDArray[Any]:
    assert result._system is not None
    x = np.asarray(result.solution).reshape(-1)
    return x if result._is_exact else _without_noise(x, *result._system)


def _without_noise(x: NDArray[Any], a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """The solution with 0 for what no equation needs, which does not depend on the units.

    An unknown is needed if its term counts beside `b`, or beside the terms of needed unknowns.
    """
    share, is_needed = _NOISE_EPSILONS * np.finfo(x.dtype).eps, np.zeros(len(x), bool)
    with np.errstate(all="ignore"):
        terms = a * abs(x)
        for _ in x:
            levels = b + terms[:, is_needed].sum(axis=1, keepdims=True)
            is_needed |= ((terms > share * levels) & (levels > 0)).any(axis=0)
        re, im = (
            np.where(is_needed & (abs(part) > share * abs(x)), part, 0) for part in (x.real, x.imag)
        )
    return re + 1j * im


def _number(value: complex) -> str:
    if value.imag == 0:
        return f"{value.real:.6g}"
    return f"{value.imag:.6g}j" if value.real == 0 else f"({value:.6g})"


def _grid(matrix: NDArray[Any]) -> list[str]:
    cells = [[_number(value) for value in row] for row in matrix]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)) for row in cells]


def _term(factor: complex, unknown: int) -> str:
    text = _number(factor)
    sign, size = ("-", text[1:]) if text.startswith("-") else ("+", text)
    return f"{sign} x[{unknown}]" if size == "1" else f"{sign} {size} x[{unknown}]"


def _equations(result: Result, rref: NDArray[Any]) -> list[str]:
    constants = _shown_solution(result)
    lines = {int(column): f"x[{column}] is free" for column in result.free}
    for row, column in enumerate(result.pivots):
        terms = " ".join(_term(-rref[row, j], j) for j in result.free if rref[row, j] != 0)
        if terms and constants[column] == 0:
            value = terms[2:] if terms[0] == "+" else f"-{terms[2:]}"
        else:
            value = f"{_number(constants[column])} {terms}".rstrip()
        lines[int(column)] = f"x[{column}] = {value}"
    return [lines[column] for column in sorted(lines)]
