"""Pictures of orbits: which one a chart gets, and bifurcation diagrams."""

import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..._base.errors import ShapeError
from ..common.codes import Status
from ..orbit import OrbitChart
from .drawing import LITERAL, Canvas, check_axes, given, line_style, scales_of
from .observed import draw_observed
from .portrait import (
    INK,
    Coordinate,
    dots,
    draw_portrait,
    hide_noise,
    samples_of,
    sweeps_a_parameter,
)
from .retrace import NOISE, is_plain_flow, retraced

FLAT = 1e-3  # a variable that spreads less than this share of the widest is constant on a section
MOST_SWINGS = 100  # a time series that crosses its mean more often is a blur


def draw(chart: OrbitChart, ax: Axes | None, show: object, style: dict[str, Any]) -> Axes:
    check_axes(ax)
    if chart.status.size == 0:
        raise ShapeError(f"there is no orbit to draw in a grid of shape {chart.status.shape}")
    names = _usual_names(chart) if show is None else _read_names(chart, show)
    if names is None:
        choices = f"one, two or three of {', '.join(map(repr, chart.system.variables))} and 't'"
        return draw_observed(chart, ax, show, given(style), choices)
    style, axes = line_style(given(style)), len(scales_of(chart))
    if len(names) > 1 or axes == 0:
        names = names if len(names) > 1 else ["t", *names]
        chart = chart if "linestyle" in style else retraced(chart)
        embedding = _embedding(chart, names[1]) if show is None and names[0] == "t" else None
        plain = [Coordinate(name, name, samples_of(chart, name)) for name in names]
        return draw_portrait(chart, ax, embedding or plain, style)
    if axes > 1:
        raise ShapeError(
            f"a bifurcation diagram has one axis, and this grid has shape {chart.status.shape}. "
            "show= with a pair of names overlays all its orbits, and an observable gives a map"
        )
    return _draw_diagram(Canvas(chart, ax), chart, names[0], style)


def _read_names(chart: OrbitChart, show: object) -> list[str] | None:
    listed = show if isinstance(show, tuple | list) else [show]
    names = [chart.system._canonical_name(name) for name in listed]
    return names if 1 <= len(names) <= 3 and set(names) <= {*chart.system.variables, "t"} else None


def _usual_names(chart: OrbitChart) -> list[str]:
    constant = _constant_on_section(chart)
    names = [name for name in chart.system.variables if name != constant]
    if sweeps_a_parameter(chart):
        return names[:1]
    return names[:2] if len(names) > 1 else ["t", *names]


def _embedding(chart: OrbitChart, name: str) -> list[Coordinate] | None:
    """A lone variable against its own past, or None if its time series can be read.

    That is a return map for hits. A flow lags by half of the mean time between two crossings of
    its mean, which opens a sine wave into a circle.
    """
    values = samples_of(chart, name)
    whole = values[np.isfinite(values).all(axis=-1)]
    is_above = whole > whole.mean(axis=-1, keepdims=True)
    swings = np.count_nonzero(np.diff(is_above), axis=-1).max(initial=0)
    if swings <= MOST_SWINGS:
        return None
    if not is_plain_flow(chart):
        before, after = f"{name}(n)", f"{name}(n + 1)"
        return [
            Coordinate(name, before, values[..., :-1]),
            Coordinate(name, after, values[..., 1:]),
        ]
    samples = values.shape[-1]
    lag = max(1, round(samples / swings / 2))
    past = f"{name}(t \N{MINUS SIGN} {lag * chart.settings['time'] / (samples - 1):.3g})"
    return [
        Coordinate(name, f"{name}(t)", values[..., lag:]),
        Coordinate(name, past, values[..., :-lag]),
    ]


def _constant_on_section(chart: OrbitChart) -> str | None:
    """The variable that is constant on the section, if there is one."""
    names, section = chart.system.variables, chart.settings["section"]
    if section is None or len(names) == 1:
        return None
    states = chart.states[chart.status == Status.OK].reshape(-1, len(names))
    states = states[np.isfinite(states).all(axis=1)]
    if len(states) == 0:
        return None
    above, below = states - states.min(axis=0), states.max(axis=0) - states
    # An angle that is constant at 0 may have wrapped, so it also has values near its period.
    is_angle = np.isin(names, chart.system._angles)
    spreads = np.where(is_angle, np.minimum(above, below), above).max(axis=0)
    limit = max(FLAT * spreads.max(), NOISE * np.abs(states).max())
    flat = [names[index] for index in spreads.argsort() if spreads[index] <= limit]
    # A cycle that crosses once is constant in every variable, so those in the section come first.
    named = [name for name in flat if name in re.findall(r"\w+'*", section)]
    return next(iter(named + flat), None)


def _draw_diagram(canvas: Canvas, chart: OrbitChart, name: str, style: dict[str, Any]) -> Axes:
    # The last samples of an orbit that escaped would flatten all the others.
    values = np.where((chart.status == Status.OK)[..., None], samples_of(chart, name), np.nan)
    columns, places = canvas.arrange(values), canvas.scales[0].values
    style = {"color": INK, **dots(int(np.isfinite(values).sum())), **style}
    canvas.ax.plot(places.repeat(columns.shape[1]), columns.ravel(), **style)
    hide_noise(canvas.ax, "y", values)
    canvas.ax.set_ylabel(name, **LITERAL)
    canvas.mark_where(np.isnan(values[..., 0]), "no samples")
    return canvas.finish()
