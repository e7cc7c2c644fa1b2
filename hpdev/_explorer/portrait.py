"""The panel beside the chart: one point's orbit, its time series and its spectra."""

from typing import Any

import numpy as np
from matplotlib import mlab
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .._enums import Status
from .._lyapunov import lyapunov
from .._orbit import OrbitChart, orbit
from .._plot import FAILURES, LITERAL
from .._plot_portrait import INK, NOISE, hide_noise
from .._separatrix import Separatrix
from .._settings import usual_lengths
from .._system import System
from .layers import Point
from .picture import DOTS_PER_INCH, png_of

INCHES = (4.8, 5.4)
SAMPLES, MAP_STEPS_SHOWN, SEGMENT = 16384, 100, 4096
# Shares of the system's usual time, which is chosen for means and would be a blur to look at.
ATTRACTOR_SHARE, SEPARATRIX_SHARE, SERIES_SHARE = 1 / 4, 1 / 16, 1 / 16
DECADES_OF_POWER = 8
UNSTABLE, STABLE = "#b2182b", "#2166ac"


def draw_point(point: Point) -> bytes:
    view, chart, index = point
    system, start = _system_at(point), _start_at(point)
    shared = {name: view.option(name) for name in ("tol", "dt", "dtype", "bound", "device")}
    keywords = {name: value for name, value in shared.items() if value is not None}
    is_separatrix = isinstance(start["x0"], Separatrix)
    time = usual_lengths(system)[0] * (SEPARATRIX_SHARE if is_separatrix else ATTRACTOR_SHARE)
    path = orbit(
        system, samples=SAMPLES, time=None if system._is_map else time, **start, **keywords
    )
    figure = Figure(INCHES, DOTS_PER_INCH, layout="constrained")
    panels = figure.subplot_mosaic("aa;tt;pl", height_ratios=[2.3, 1, 1])
    _draw_attractor(panels["a"], path, "separatrix" if is_separatrix else "attractor")
    _draw_series(panels["t"], path)
    _draw_power(panels["p"], path)
    exponents = getattr(chart, "exponents", np.empty((*chart.status.shape, 0)))[index]
    if len(exponents) < len(system.variables):
        exponents = lyapunov(system, x0=start["x0"], **keywords).exponents
    _draw_exponents(panels["l"], exponents)
    for ax in panels.values():
        ax.tick_params(labelsize="small")
    return png_of(figure)


def _system_at(point: Point) -> System:
    view, values = point.view, point.values
    params = {name: value for name, value in values.items() if name in view.system.params}
    starts = {name: value for name, value in values.items() if name not in params}
    return view.system.replace(params=params, x0=starts)


def _start_at(point: Point) -> dict[str, Any]:
    """Where attractors coexist, only the end of the chart's own orbit is sure to be on its one."""
    view, chart, index = point
    x0 = chart.settings["x0"]
    own_start = x0 if isinstance(x0, Separatrix) else None
    if view.kind == "kneadings" or chart.status[index] != Status.OK:
        return {"x0": own_start, "transient": 0}
    if not view.system._is_forced:
        return {"x0": chart.final[index], "transient": 0}
    # That end is at another phase of the forcing than t = 0.
    start = chart.final[index] if chart.settings["inherit"] else None
    return {"x0": start, "transient": chart.settings["transient"]}


def _title(ax: Axes, text: str) -> None:
    ax.set_title(text, fontsize="medium", loc="right")


def _draw_attractor(ax: Axes, path: OrbitChart, title: str) -> None:
    names = path.system.variables
    if len(names) > 1:
        path.plot(ax, show=(names[0], names[-1]))
    else:
        ax.plot(path.states[:-1, 0], path.states[1:, 0], ".", color=INK, markersize=3)
        ax.set_xlabel(names[0], **LITERAL)
        ax.set_ylabel(f"next {names[0]}", **LITERAL)
    _title(ax, title if path.status == Status.OK else FAILURES[int(path.status)][0])


def _draw_series(ax: Axes, path: OrbitChart) -> None:
    system = path.system
    if system._is_map:
        shown, marker = np.arange(SAMPLES) < MAP_STEPS_SHOWN, "."
    else:
        shown, marker = path.t <= path.t[0] + SERIES_SHARE * usual_lengths(system)[0], ""
    values = path.states[shown, 0]
    ax.plot(path.t[shown], values, color=INK, linewidth=0.6, marker=marker, markersize=3)
    hide_noise(ax, "y", values)
    ax.set_xlabel("t", labelpad=0)
    ax.set_ylabel(system.variables[0], **LITERAL)
    ax.margins(x=0)


def _draw_power(ax: Axes, path: OrbitChart) -> None:
    system = path.system
    # An angle's wraps would drown all else.
    name = next((name for name in system.variables if name not in system._angles), None)
    values = path.states[:, system.variables.index(name) if name else 0].astype(float)
    ax.set_xlabel("frequency", labelpad=0)
    ax.set_ylabel("power (dB)")
    if not np.ptp(values) > NOISE * max(1, np.abs(values).max()):
        _say(ax, "at rest" if np.isfinite(values).all() else "none")
        return
    rate = (SAMPLES - 1) / float(path.t[-1] - path.t[0])
    power, frequencies = mlab.psd(values, SEGMENT, rate, "mean", noverlap=SEGMENT // 2)
    decibels = 10 * np.log10(np.maximum(power / np.max(power), 10.0**-DECADES_OF_POWER))
    ax.plot(frequencies, decibels, color=INK, linewidth=0.6)
    highest = np.asarray(frequencies)[decibels > decibels.min() * 0.75].max(initial=0)
    ax.set_xlim(0, rate / 2 if system._is_map else 1.2 * highest or None)


def _draw_exponents(ax: Axes, exponents: NDArray[Any]) -> None:
    ax.set_xlabel("Lyapunov exponents", labelpad=0)
    if np.isnan(exponents).any():
        _say(ax, "none")
        return
    heights = np.where(np.isfinite(exponents), exponents, 0)
    colours = np.where(exponents > 0, UNSTABLE, STABLE)
    ax.bar(range(len(heights)), heights, width=0.6, color=colours)
    ax.set_xlim(-0.6, len(heights) - 0.4)
    ax.axhline(0, color="0.5", linewidth=0.6)
    if len(exponents) <= 4:
        ax.set_xticks(range(len(exponents)), [f"{value:.2g}" for value in exponents])
        ax.set_yticks([])


def _say(ax: Axes, text: str) -> None:
    ax.text(0.5, 0.5, text, ha="center", va="center", color="0.4", transform=ax.transAxes)
    ax.set(xticks=[], yticks=[])
