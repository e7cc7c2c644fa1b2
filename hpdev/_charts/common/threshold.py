"""Regimes from the exponents alone, at a given threshold."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from ... import _core
from ..._system import System
from .arrays import Arrays, by_point, pieces


def interpret_spectra(
    system: System,
    settings: Mapping[str, Any],
    arrays: Arrays,
    zero: float,
    regime: NDArray[Any],
    dimension: NDArray[Any] | None = None,
) -> None:
    """Fills ``regime`` and ``dimension`` from a Lyapunov chart's arrays."""
    grid, count = regime.shape, arrays["exponents"].shape[-1]
    is_autonomous_flow = not (system._is_map or system._is_forced)
    exponents, motion = by_point(arrays["exponents"], grid), by_point(arrays["motion"], grid)
    for piece in pieces(len(motion), count):
        _core.interpret_spectra(
            exponents[piece],
            motion[piece],
            count,
            len(system.variables) + (2 * count + 2) * (system._delayed > 0),  # beyond any count
            is_autonomous_flow,
            settings["transient"],
            settings["time"],
            zero,
            by_point(regime, grid)[piece],
            None if dimension is None else by_point(dimension, grid)[piece],
        )
