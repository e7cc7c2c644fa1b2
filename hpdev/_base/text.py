"""Counts, lists, sizes and records as plain text, for messages and tables."""

import csv
import io
import unicodedata
from collections.abc import Iterable
from dataclasses import astuple, fields
from typing import Any

MOST_ITEMS = 12


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def listing(items: Iterable[str]) -> str:
    """Joins the items with commas, and only counts those after the first MOST_ITEMS."""
    every = list(items)
    hidden = len(every) - MOST_ITEMS
    return ", ".join(every[:MOST_ITEMS]) + (f", and {hidden} more" if hidden > 0 else "")


def assignments(pairs: Iterable[tuple[str, float]]) -> str:
    return listing(f"{name} = {value:.10g}" for name, value in pairs)


def amount_of_memory(size: int) -> str:
    for power, unit in [(30, "GiB"), (20, "MiB"), (10, "KiB")]:
        if size >= 2**power:
            return f"{size / 2**power:.1f} {unit}"
    return f"{size} bytes"


def inert(text: str) -> str:
    """Returns a cell of CSV that no spreadsheet takes for a formula: if need be, after a "'"."""
    first = unicodedata.normalize("NFKC", text)[:1]  # full-width signs count too
    return f"'{text}" if first in ("=", "+", "-", "@") or first.isspace() else text


def as_csv(kind: type, records: Iterable[Any], **shared: object) -> str:
    """Returns the records as CSV.

    A column for each field of the dataclass `kind`, then one for each value that all share.
    """
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*(field.name for field in fields(kind)), *shared])
    for record in records:
        cells = [*astuple(record), *shared.values()]
        writer.writerow(inert(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue()


def show(line: str) -> None:
    """Prints a line, with escapes for the letters of a path that the stream's encoding lacks."""
    try:
        print(line)
    except UnicodeEncodeError:
        print(line.encode("ascii", "backslashreplace").decode())
