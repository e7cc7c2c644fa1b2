"""Runs one point of a chart again, to get the orbit and the exponents that its panel shows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._charts.common.codes import Status
from .._charts.common.separatrix import Separatrix
from .._charts.common.settings import usual_max_steps
from .._charts.common.time_scale import usual_lengths
from .._charts.lyapunov import lyapunov
from .._charts.orbit import OrbitChart, orbit
from .._system import System
from .layers import Point

SAMPLES = 16384
# How many oscillations of a flow are drawn. More would be a blur, with too few samples in each.
MOST_TURNS, LEAST_TURNS = 128, 8


class Replay(NamedTuple):
    path: OrbitChart
    exponents: NDArray[Any]
    status: int  # the point's status in the chart, whose run may be longer
    is_separatrix: bool


def replay(point: Point) -> Replay:
    view, chart, place = point
    system, settings = _system_at(point), chart.settings
    keywords = {name: settings[name] for name in ("tol", "dt", "method", "dtype", "bound")}
    keywords |= {"device": view.option("device"), **_start_at(point)}
    usual_time, usual_transient = view.lengths or usual_lengths(view.system)
    time = settings["time"] or usual_time
    keywords["max_steps"] = _max_steps(point, time + usual_transient)
    is_word = view.kind == "kneadings"
    turns = (
        np.clip(settings["length"] + settings["skip"], LEAST_TURNS, MOST_TURNS)
        if is_word
        else MOST_TURNS
    )
    span = None if system._is_map else _time_of_turns(system, int(turns), time, keywords)
    path = orbit(system, samples=SAMPLES, time=span, **keywords)
    exponents = getattr(chart, "exponents", np.empty((*chart.status.shape, 0)))[place]
    if len(exponents) < len(system.variables):
        keywords["transient"] = usual_transient if is_word else settings["transient"]
        exponents = lyapunov(system, time=time, **keywords).exponents
    return Replay(path, exponents, int(chart.status[place]), isinstance(keywords["x0"], Separatrix))


def oscillating_variable(system: System) -> str:
    """Returns the first variable that is not an angle, if there is one.

    An angle may grow without any maximum, and the jumps where it wraps would drown a power
    spectrum.
    """
    others = (name for name in system.variables if name not in system._angles)
    return next(others, system.variables[0])


def _max_steps(point: Point, duration: float) -> int | None:
    """Returns the replay's step limit. It may need more steps than the chart's run was allowed."""
    view, chart, place = point
    limit: int | None = chart.settings["max_steps"]
    if limit is None or chart.status[place] != Status.OK:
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


def _system_at(point: Point) -> System:
    system, values = point.view.system, point.values
    params = {name: value for name, value in values.items() if name in system._params}
    starts = {name: value for name, value in values.items() if name not in params}
    return system.replace(params=params, x0=starts)


def _start_at(point: Point) -> dict[str, Any]:
    """Returns the replay's `x0` and `transient`.

    If it can, the replay starts where the chart's orbit ended. Where attractors coexist, only that
    state is sure to lie on the one that the chart shows.
    """
    view, chart, place = point
    if chart.status[place] != Status.OK:
        return {"x0": _own_start(point), "transient": 0}
    # A forced orbit ended at another phase of the forcing than that of t = 0.
    if view.kind == "kneadings" or view.system._is_forced:
        return {"x0": _own_start(point), "transient": chart.settings["transient"]}
    return {"x0": chart.final[place], "transient": 0}


def _own_start(point: Point) -> Any:
    """Returns the start that the point had in the chart, which it may have inherited."""
    view, chart, place = point
    before = tuple(
        index - (name == chart.settings["inherit"])
        for name, index in zip(view.names, place, strict=True)
    )
    if before != place and min(before) >= 0 and chart.status[before] == Status.OK:
        return chart.final[before]
    return chart.settings["x0"] or None
