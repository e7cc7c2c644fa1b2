"""The labels of pandas and xarray, which must agree on axes that a call pairs by position."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple


class Labels(NamedTuple):
    """What labels one axis. Either field may be None."""

    dimension: Hashable  # xarray's name for the axis
    entries: Any  # a pandas Index


def labels_of(value: Any) -> list[Labels]:
    """The labels of each axis, or an empty list for an array that has none."""
    kind = type(value)  # a DataFrame's own attributes include its columns
    if hasattr(kind, "dims") and hasattr(kind, "indexes"):
        return [Labels(name, value.indexes.get(name)) for name in value.dims]
    if hasattr(kind, "axes") and hasattr(kind, "iloc"):
        return [Labels(None, index) for index in value.axes]
    return []


def transposed_labels(value: Any, is_transposed: object) -> list[Labels]:
    axes = labels_of(value)
    return axes[:-2] + axes[-2:][::-1] if is_transposed else axes


def require_aligned(a: list[Labels], b: list[Labels], axis_of_a: int) -> None:
    """Refuses labels that disagree, between this axis of `a` and the rows of `b` or in a stack."""
    if len(a) < -axis_of_a or not b:
        return
    stacks = zip(reversed(a[:-2]), reversed(b[:-2]), strict=False)
    for ours, theirs in [(a[axis_of_a], b[-min(len(b), 2)]), *stacks]:
        if difference := _difference(ours, theirs):
            raise ValueError(
                f"a and b are labelled differently on axes that go together: {difference}. Align "
                "them with reindex, transpose or rename, or pass .to_numpy() to go by position"
            )


def _difference(ours: Labels, theirs: Labels) -> str:
    if None not in (ours.dimension, theirs.dimension) and ours.dimension != theirs.dimension:
        return f"the dimension {ours.dimension!r} against {theirs.dimension!r}"
    if ours.entries is None or theirs.entries is None or ours.entries.equals(theirs.entries):
        return ""
    return _first_difference(ours.entries, theirs.entries)


def _first_difference(ours: Iterable[object], theirs: Iterable[object]) -> str:
    left, right = list(map(repr, ours)), list(map(repr, theirs))
    for position, (one, other) in enumerate(zip(left, right, strict=False)):
        if one != other:
            return f"{one} against {other} at position {position}"
    return f"{len(left)} labels against {len(right)} others"
