"""Runs one point of a chart again, to get the orbit and the exponents that its panel shows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._charts.attractors import AttractorChart
from .._charts.basins import BasinChart
from .._charts.common.codes import Status
from .._charts.common.separatrix import Separatrix
from .._charts.common.settings import usual_max_steps
from .._charts.common.time_scale import usual_lengths
from .._charts.lyapunov import lyapunov
from .._charts.orbit import OrbitChart, orbit
from .._system import System
from .aspect import Aspect, forcing_period
from .layers import Point

SAMPLES, HITS = 16384, 3000
# How many oscillations of a flow are drawn. More would be a blur, with too few samples in each.
MOST_TURNS, LEAST_TURNS = 128, 8
MOST_EXPONENTS = 8  # the whole spectrum of a network would take longer than its chart
STEPPING = ("tol", "dt", "method", "dtype", "bound")


class Replay(NamedTuple):
    path: OrbitChart
    hits: OrbitChart | None  # of the section or the strobe that the panel asks for

    @property
    def is_separatrix(self) -> bool:
        return isinstance(self.path.settings["x0"], Separatrix)


def replay(point: Point, aspect: Aspect, attractor: int) -> Replay:
    """`attractor` picks one of those that a chart of attractors has at the point."""
    view, chart, _ = point
    system, (time, keywords) = point.system, _run_at(point, attractor)
    turns = MOST_TURNS
    if view.kind == "kneadings":
        turns = min(max(chart.settings["length"] + chart.settings["skip"], LEAST_TURNS), turns)
    span = None if system._is_map else _time_of_turns(system, turns, time, keywords)
    path = orbit(system, samples=SAMPLES, time=span, **keywords)
    if not (rule := aspect.rule(point)):
        return Replay(path, None)
    if _has_run_to_its_end(point):  # so many hits may take longer than the chart's run
        keywords["max_steps"] = None
    return Replay(path, orbit(system, samples=HITS, **rule, **keywords))


def exponents_at(point: Point, attractor: int) -> NDArray[Any]:
    """Returns the chart's own exponents, or computes them if it has too few."""
    view, chart, place = point
    known: NDArray[Any] = np.empty(0)
    if isinstance(chart, AttractorChart):
        known = chart.exponents[place][attractor] if chart.count[place] else known
    elif isinstance(chart, BasinChart):
        known = chart.attractors[label].exponents if (label := chart.label[place]) >= 0 else known
    elif hasattr(chart, "exponents"):
        known = chart.exponents[place]
    variables = len(view.system.variables)
    if len(known) >= min(variables, MOST_EXPONENTS):
        return known
    time, keywords = _run_at(point, attractor)
    is_word = view.kind == "kneadings"
    keywords["transient"] = _usual_lengths(point)[1] if is_word else chart.settings["transient"]
    count = MOST_EXPONENTS if variables > MOST_EXPONENTS else None
    return lyapunov(point.system, time=time, count=count, **keywords).exponents


def _usual_lengths(point: Point) -> tuple[float, float]:
    return point.view.lengths or usual_lengths(point.view.system)


def _run_at(point: Point, attractor: int) -> tuple[float, dict[str, Any]]:
    """Returns the time of the chart's run, and the other keywords that repeat it."""
    settings, (usual_time, usual_transient) = point.chart.settings, _usual_lengths(point)
    time = settings.get("time") or usual_time
    keywords = {name: settings[name] for name in STEPPING if name in settings}
    keywords["max_steps"] = _max_steps(point, time + usual_transient)
    return time, keywords | {"device": point.view.option("device"), **_start_at(point, attractor)}


def _has_run_to_its_end(point: Point) -> bool:
    return point.chart.status[point.place] in (Status.OK, Status.UNSETTLED)


def oscillating_variable(system: System) -> str:
    """Returns the first variable that is not an angle, if there is one.

    An angle may grow without any maximum, and the jumps where it wraps would drown a power
    spectrum.
    """
    others = (name for name in system.variables if name not in system._angles)
    return next(others, system.variables[0])


def _max_steps(point: Point, duration: float) -> int | None:
    """Returns the replay's step limit. It may need more steps than the chart's run was allowed."""
    view, chart, _ = point
    limit: int | None = chart.settings.get("max_steps")
    if limit is None or not _has_run_to_its_end(point):
        return limit
    return (
        None
        if chart.settings["tol"] is None
        else max(limit, usual_max_steps(view.system, duration))
    )


def _time_of_turns(system: System, turns: int, time: float, keywords: dict[str, Any]) -> float:
    """Returns the time that a flow takes for this many maxima, or `time` if it has fewer."""
    section = f"-{oscillating_variable(system)}'"
    maxima = orbit(system, samples=turns, section=section, time=time, **keywords)
    reached = maxima.t[np.isfinite(maxima.t)]
    has_ended = len(reached) == turns or (len(reached) and maxima.status != Status.OK)
    return float(reached[-1] - keywords["transient"]) if has_ended else time


def _start_at(point: Point, attractor: int) -> dict[str, Any]:
    """Returns the replay's `x0` and `transient`.

    If it can, the replay starts at a state that the chart has found on the attractor. Where several
    coexist, only that is sure to lie on the one that the chart shows.
    """
    view, chart, place = point
    if view.kind == "equilibria":
        return {"x0": None, "transient": 0}
    if chart.status[place] != Status.OK:
        return {"x0": _own_start(point, -1), "transient": 0}
    system, is_grouped = point.system, isinstance(chart, AttractorChart | BasinChart)
    # A state has no history. And only that of a grouped orbit has the forcing's phase of t = 0.
    is_in_phase = not system._is_forced or (is_grouped and forcing_period(point))
    if view.kind == "kneadings" or system._delayed or not is_in_phase:
        return {"x0": _own_start(point, attractor), "transient": chart.settings["transient"]}
    if isinstance(chart, AttractorChart):
        return {"x0": chart.state[place][attractor], "transient": 0}
    if isinstance(chart, BasinChart):
        return {"x0": chart.attractors[chart.label[place]].state, "transient": 0}
    return {"x0": chart.final[place], "transient": 0}


def _own_start(point: Point, attractor: int) -> Any:
    """Returns the start that the point had in the chart, which it may have inherited."""
    view, chart, place = point
    if isinstance(chart, AttractorChart):
        sample = np.argmax(chart.label[place] == attractor)
        return {name: values[sample] for name, values in chart.starts.items()}
    before = tuple(
        index - (name == chart.settings["inherit"])
        for name, index in zip(view.names, place, strict=True)
    )
    if before != place and min(before) >= 0 and chart.status[before] == Status.OK:
        return chart.final[before]
    return chart.settings["x0"] or None
