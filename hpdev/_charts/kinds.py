"""The kinds of chart, for `load`, the explorer and the command line."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from .._system import System
from .angles import AngleChart, angles, check_angles
from .attractors import AttractorChart, attractors, check_attractors
from .basins import BasinChart, basins, check_basins
from .chart import Chart
from .common.grid import Sweep
from .common.plan import IS_SAVED, Arguments, Plan
from .equilibria import EquilibriumChart, check_equilibria, equilibria
from .kneadings import KneadingChart, check_kneadings, kneadings
from .lyapunov import LyapunovChart, check_lyapunov, lyapunov
from .orbit import OrbitChart, check_orbit, orbit
from .periods import PeriodChart, check_periods, periods


class Kind(NamedTuple):
    function: Callable[..., Chart]
    chart: type[Chart]
    check: Callable[[Arguments], Plan]


KINDS = {
    "lyapunov": Kind(lyapunov, LyapunovChart, check_lyapunov),
    "angles": Kind(angles, AngleChart, check_angles),
    "kneadings": Kind(kneadings, KneadingChart, check_kneadings),
    "periods": Kind(periods, PeriodChart, check_periods),
    "orbit": Kind(orbit, OrbitChart, check_orbit),
    "basins": Kind(basins, BasinChart, check_basins),
    "attractors": Kind(attractors, AttractorChart, check_attractors),
    "equilibria": Kind(equilibria, EquilibriumChart, check_equilibria),
}
WITHOUT_SEPARATRIX = ("basins", "attractors", "equilibria")  # their starts are states


def keywords_of(kind: str) -> list[str]:
    """All that follow the system and the sweep."""
    return list(inspect.signature(KINDS[kind].function).parameters)[2:]


def check_call(
    kind: str, system: System, sweep: Sweep | None, keywords: dict[str, Any], is_saved: bool = False
) -> Plan:
    """Raises what that call would for its settings. It needs no device, and computes no point."""
    call = inspect.signature(KINDS[kind].function).bind(system, sweep, **keywords)
    call.apply_defaults()
    return KINDS[kind].check(call.arguments | {IS_SAVED: is_saved})
