"""The start and the rule with which kneadings open, where a system has no saddle to leave."""

import math

import numpy as np
from numpy.typing import NDArray

from .._base.errors import DeviceError
from .._charts.chart import Chart
from .._charts.common.codes import Status
from .._charts.common.probes import leading_variable, maxima_of_leading_variable
from .._charts.kneadings import KneadingChart, kneadings
from .._charts.orbit import OrbitChart, orbit
from .ranges import quietly
from .view import View

TRIAL_POINTS, TRIAL_SYMBOLS = 36, 16


def with_first_rule(view: View) -> View:
    """Fills in only what kneadings lack, with values that the form then shows."""
    system = view.system
    if view.kind != "kneadings" or view.option("section") or view.option("alphabet"):
        return view
    try:
        if view.leaves_a_saddle and not view.option("x0"):
            if not system._is_forced and _has_saddle(view):
                return view
            view = view.with_own_start()
        elif not system._is_map:
            return view
        return view if view.option("symbol") else _with_even_rule(view)
    except (DeviceError, ValueError):  # the chart will report it
        return view


def _trial_sweep(view: View) -> dict[str, NDArray[np.float64]]:
    points = round(TRIAL_POINTS ** (1 / len(view.axes)))
    return {axis.name: axis.with_points(points).values() for axis in view.axes}


def _has_saddle(view: View) -> bool:
    """Anywhere in the window."""
    words = quietly(kneadings, view.system, _trial_sweep(view), length=1)
    return bool((words.status != Status.NO_SADDLE).any())


def _with_even_rule(view: View) -> View:
    """Writes a 1 for the higher half of the leading variable's maxima, or of a map's iterates.

    An angle that only rotates has no maxima, so at each of its turns the next variable is read.
    """
    system, name = view.system, leading_variable(view.system)
    section = None if system._is_map else maxima_of_leading_variable(system)
    hits = _trial_hits(view, section)
    if name in system._angles and np.isnan(hits.t[..., -1]).mean() > 0.5:
        section = f"sin({name})"
        name = next((other for other in system.variables if other != name), name)
        hits = _trial_hits(view, section)
    values = hits.states[hits.status == Status.OK][..., system.variables.index(name)]
    level = _middle_of(values[np.isfinite(values)])
    symbol = f"{name} {'+' if level < 0 else '-'} {abs(level):.12g}" if level else name
    return view.with_option("section", section).with_option("symbol", symbol)


def _trial_hits(view: View, section: str | None) -> OrbitChart:
    sweep = _trial_sweep(view)
    return quietly(orbit, view.system, sweep, section=section, samples=TRIAL_SYMBOLS, transient=0)


def _middle_of(values: NDArray[np.float64]) -> float:
    """Their median, with two digits of their spread."""
    low, middle, high = np.quantile(values, [0.25, 0.5, 0.75]) if values.size else (0, 0, 0)
    spread = high - low or abs(middle) or 1
    return round(float(middle), 1 - math.floor(math.log10(spread)))


def describe_sameness(chart: Chart) -> list[str]:
    """The advice for a picture of one colour."""
    if not isinstance(chart, KneadingChart) or (chart.status != Status.OK).any():
        return []
    words = chart._arrays["packed"].reshape(chart.status.size, -1)
    keywords = "symbol" if chart.system._is_map else "x0, or another section and symbol"
    advice = f"every point writes the same word. Zoom out, or in Options try another {keywords}"
    return [advice] if (words == words[0]).all() else []
