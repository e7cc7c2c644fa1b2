"""Tuning a device: the arguments, the candidates, and keeping the winners."""

from collections.abc import Iterable
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.arguments import real_number, whole_number
from .._base.errors import warn_caller
from .._device.auto import any_gpu
from .._device.call import Call
from .._device.choice import request
from .._device.devices import Device, describe
from .tune_product import Tiling
from .tune_result import TuneResult
from .tune_search import REFUSED, Candidate, Search

TYPES = ("float32", "float64")  # in the core's order
LARGEST_GROUP = 2**31 - 1


class Plan(NamedTuple):
    """A search that has passed every check."""

    device: str
    sizes: list[int] | None
    budget: float


def tune(
    device: str | Device | None = None,
    *,
    candidates: Iterable[int] | None = None,
    budget: float = 60,
) -> TuneResult:
    """Time the tile and work-group sizes of the matrix product on a device, and keep the winners.

    float32 and float64 are tuned, and the complex types follow them. On "cpu", which has no
    work-groups, the candidates are the sizes of the product's blocks.

    Parameters
    ----------
    device : str or Device, optional
        As in `matmul`. "auto" takes the best GPU, or else the CPU.
    candidates : list of int, optional
        Work-group sizes to compare, on OpenCL or CUDA, in place of the whole search.
    budget : float
        The most seconds to take, apart from finishing one compilation or run.

    Returns
    -------
    TuneResult
        A row for each candidate, with its time or the reason why it has none. It prints as a table.

    Warns
    -----
    RuntimeWarning
        If the cache cannot be written. The winners then serve only this process.

    Notes
    -----
    Each candidate's result is checked against an exact one. The built-in choice and an earlier
    winner are timed first, and give way only to one that is 5% faster in 8 of 9 turns. Winners
    serve at once, and in later processes; they may change the last bits of results. To undo that,
    delete the ``*.tuning`` files in the kernel cache, and restart Python. See docs/tuning.md.
    """
    return run_plan(make_plan(device, candidates, budget))


def make_plan(device: object, candidates: object, budget: object) -> Plan:
    sizes = None if candidates is None else _as_sizes(candidates)
    if (seconds := real_number("budget", budget)) <= 0:
        raise ValueError(f"budget must be a positive number of seconds, not {budget}")
    chosen = any_gpu() if (named := request(device)) == "auto" else named
    if sizes and chosen == "cpu":
        raise ValueError(
            "candidates are work-group sizes, and the device 'cpu' has no work-groups: leave them "
            "out to tune its blocks, or name an OpenCL or CUDA device"
        )
    return Plan(chosen, sizes, seconds)


def run_plan(plan: Plan) -> TuneResult:
    deadline, device = monotonic() + plan.budget, describe(plan.device)
    types = TYPES if device.device.fp64 else TYPES[:1]
    searches = []
    with Call("tune", plan.device) as place:
        kept = kept_tilings(plan.device, refreshes=True)
        for done, name in enumerate(types):
            search = _prepare(np.dtype(name), kept[name], plan.sizes, place)
            now = monotonic()
            search.run(device, place, now + (deadline - now) / (len(types) - done))
            searches.append(search)
        _keep(searches, plan.device, place)
    return TuneResult(searches, plan.device, compares_groups=plan.sizes is not None)


def kept_tilings(device: str, refreshes: bool = False) -> dict[str, Tiling]:
    """The device's tiling for each type, which is all zeros where the built-in choice serves."""
    tilings = (Tiling(*each) for each in _core.kept_tilings(device, refreshes))
    return dict(zip(TYPES, tilings, strict=True))


def _prepare(dtype: np.dtype[Any], kept: Tiling, sizes: list[int] | None, place: object) -> Search:
    offers = [Tiling(*each) for each in _core.offered_tilings(dtype, place)]
    rest = offers if sizes is None else _in_groups_of(sizes, offers)
    first = [offers[0], kept] if kept.rows else offers[:1]
    candidates = [_candidate(each, offers) for each in dict.fromkeys([*first, *rest])]
    if kept.rows:
        candidates[1].is_extra = kept not in rest
    return Search(candidates, kept, dtype, is_full=sizes is None)


def _in_groups_of(sizes: list[int], offers: list[Tiling]) -> list[Tiling]:
    """The tilings that compare these work-group sizes.

    A flat kernel runs in any group. A grouped one needs a tile for each size, and a size that has
    none gets a tiling with no rows.
    """
    flat = next(each for each in offers if each.kernel == "flat")
    grouped = {each.group: each for each in reversed(offers) if each.kernel == "grouped"}
    tiles = [grouped.get(size, Tiling(size, member_rows=1)) for size in sizes] if grouped else []
    return tiles + [flat._replace(group=size) for size in sizes]


def _candidate(tiling: Tiling, offers: list[Tiling]) -> Candidate:
    if tiling.rows:
        return Candidate(tiling)
    sizes = sorted({each.group for each in offers if each.kernel == "grouped"})
    return Candidate(tiling, REFUSED, f"this kernel takes groups of {', '.join(map(str, sizes))}")


def _keep(searches: list[Search], device: str, place: object) -> None:
    """Saves the winners, in one write at the very end, so that Ctrl-C leaves all as it was."""
    changes = {s.dtype.name: s.chosen.tiling for s in searches if s.chosen is not s.present}
    if changes:
        tilings = kept_tilings(device, refreshes=True) | changes
        if notice := _core.keep_tilings(tilings["float32"], tilings["float64"], place):
            warn_caller(notice)


def _as_sizes(candidates: Any) -> list[int]:
    if not np.iterable(candidates) or isinstance(candidates, str | bytes):
        raise TypeError(
            f"candidates must be a list of work-group sizes, such as [32, 64], not {candidates!r}"
        )
    sizes = list(dict.fromkeys(map(_as_size, candidates)))
    if not sizes:
        raise ValueError("candidates is empty: give at least one work-group size")
    return sizes


def _as_size(value: object) -> int:
    if isinstance(value, bool | np.bool_):
        raise TypeError(f"a work-group size must be a whole number, not {value}")
    if (size := whole_number("a work-group size", value, 1)) > LARGEST_GROUP:
        raise ValueError(f"a work-group size must be at most {LARGEST_GROUP}, not {value}")
    return size
