"""The results that older files and checkpoints lack, made from those that they have."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..._system import System
from ..common.arrays import Arrays
from ..common.threshold import interpret_spectra

# What result files gained in each format. Checkpoints gained the same in the format before.
_ADDED_RESULTS: dict[int, dict[str, tuple[str, ...]]] = {
    3: {"lyapunov": ("regime", "dimension", "undamped"), "angles": ("splitting", "undamped")},
    4: {"lyapunov": ("settled", "cycle_time"), "periods": ("settled", "cycle_time")},
}


def lacking_results(kind: str, version: int) -> list[str]:
    """The arrays that this format of result files does not have."""
    later = (added for gained, added in _ADDED_RESULTS.items() if gained > version)
    return [name for added in later for name in added.get(kind, ())]


def add_results(
    kind: str, version: int, system: System, settings: Mapping[str, Any], arrays: Arrays
) -> None:
    """Adds those arrays. Old runs proved no orbit to have settled."""
    lacking, grid = lacking_results(kind, version), arrays["status"].shape
    if "undamped" in lacking:
        _add_verdicts(kind, system, settings, arrays)
    if "settled" in lacking:
        arrays["settled"] = np.zeros(grid, bool)
        arrays["cycle_time"] = np.full(grid, np.nan, arrays["final"].dtype)


def _add_verdicts(kind: str, system: System, settings: Mapping[str, Any], arrays: Arrays) -> None:
    """Old runs did not keep the evidence on which verdicts now rest.

    So they get the verdicts that they had then, for which an exponent within 2 / time of 0 counts
    as zero.
    """
    grid, exponents, zero = arrays["status"].shape, arrays["exponents"], 2 / settings["time"]
    arrays["undamped"] = np.zeros(grid, bool)
    if kind == "angles":
        split = settings["split"]
        expands = exponents[..., :split].sum(axis=-1) > zero
        arrays["splitting"] = np.asarray(expands & (exponents[..., split] < -zero))
    elif "regime" not in arrays:
        arrays["regime"] = regime = np.empty(grid, np.int8)
        arrays["dimension"] = dimension = np.empty(grid, exponents.dtype)
        aligned = {name: arrays[name].copy() for name in ("exponents", "motion")}
        interpret_spectra(system, settings, aligned, zero, regime, dimension)
