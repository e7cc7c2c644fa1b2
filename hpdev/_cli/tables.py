"""The -o of the commands whose result is a table: CSV, or a picture."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from .._base.writing import write_whole
from .csv_file import CSV_SUFFIX
from .messages import reason_for
from .options import add_output_option
from .outputs import check_output
from .picture import LEAST_DPI, check_matplotlib, encode, is_picture, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Table(Protocol):
    def plot(self, ax: "Axes") -> "Axes": ...

    def _csv(self) -> str: ...


def add_outputs(parser: argparse.ArgumentParser, data: str, picture: str) -> None:
    formats = f"{data} (.csv), or a picture of {picture} (.png, .jpg, .pdf, .svg, .eps)"
    add_output_option(parser, f"{formats}; it may be repeated")


def check_outputs(paths: Sequence[str], equation_file: str | None = None) -> None:
    for path in paths:
        check_output(path, [CSV_SUFFIX], equation_file)
    if any(map(is_picture, paths)):
        check_matplotlib(CSV_SUFFIX)


def write_files(result: Table, paths: Sequence[str]) -> list[str]:
    """Writes all the files that it can, and returns a message for each that failed.

    Unlike a chart, a table needs no rescue, because it is printed too, or soon made again.
    """
    problems = []
    for path in sorted(paths, key=is_picture):
        try:
            _write(result, path)
        except Exception as problem:
            problems.append(f"cannot write {path}: {reason_for(problem)}")
    return problems


def _write(result: Table, path: str) -> None:
    if is_picture(path):
        contents = encode(result.plot(new_axes()), path, LEAST_DPI)
    else:
        contents = result._csv().encode()
    write_whole(Path(path), lambda file: file.write(contents))
