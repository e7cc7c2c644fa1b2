"""The panel beside the chart: one point's orbit, its time series and its spectra."""

from typing import Any

import numpy as np
from matplotlib import mlab
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .._charts.orbit import OrbitChart
from .._charts.plot.drawing import FAILURES, LITERAL
from .._charts.plot.portrait import INK, NOISE, hide_noise, samples_of
from .layers import Point
from .picture import DOTS_PER_INCH, png_of
from .replay import SAMPLES, oscillating_variable, replay

INCHES = (4.8, 5.4)
# The time series shows this many iterations of a map, or this fraction of a flow's samples.
MAP_STEPS_SHOWN, SERIES_SHARE = 100, 1 / 6
WELCH_SEGMENT = 4096  # the samples in each segment of Welch's power spectrum
MOST_LABELLED_EXPONENTS = 4
DECADES_OF_POWER = 8
UNSTABLE, STABLE = "#b2182b", "#2166ac"


def draw_point(point: Point) -> bytes:
    path, exponents, status, is_separatrix = replay(point)
    figure = Figure(INCHES, DOTS_PER_INCH, layout="constrained")
    panels = figure.subplot_mosaic("aa;tt;pl", height_ratios=[2.3, 1, 1])
    _draw_attractor(panels["a"], path)
    title = "orbit" if point.view.kind == "kneadings" else "attractor"
    if failure := status or int(path.status):
        title = FAILURES[failure][0]
    elif is_separatrix:
        title = "separatrix"
    panels["a"].set_title(title, fontsize="medium", loc="right")
    _draw_series(panels["t"], path, 1 if is_separatrix else SERIES_SHARE)
    _draw_power(panels["p"], path)
    _draw_exponents(panels["l"], exponents)
    for ax in panels.values():
        ax.tick_params(labelsize="small")
    return png_of(figure)


def _draw_attractor(ax: Axes, path: OrbitChart) -> None:
    names = path.system.variables
    if len(names) > 1:
        path.plot(ax, show=(names[0], names[-1]))
    elif (delay := path.system._delays()[1]) > 0:
        values = path.states[:, 0]
        earlier = np.interp(path.t - delay, path.t, values, left=np.nan)
        ax.plot(values, earlier, ".-", color=INK, linewidth=0.3, markevery=[-1])  # a rest is a dot
        ax.set_xlabel(names[0], **LITERAL)
        ax.set_ylabel(f"{names[0]}(t - {delay:g})", **LITERAL)
    else:
        ax.plot(path.states[:-1, 0], path.states[1:, 0], ".", color=INK, markersize=3)
        ax.set_xlabel(names[0], **LITERAL)
        ax.set_ylabel(f"next {names[0]}", **LITERAL)


def _draw_series(ax: Axes, path: OrbitChart, share: float) -> None:
    system = path.system
    shown = slice(MAP_STEPS_SHOWN if system._is_map else int(share * SAMPLES))
    marker = "." if system._is_map else ""
    values = path.states[shown, 0]
    ax.plot(path.t[shown], values, color=INK, linewidth=0.6, marker=marker, markersize=3)
    hide_noise(ax, "y", values)
    ax.set_xlabel("t", labelpad=0)
    ax.set_ylabel(system.variables[0], **LITERAL)
    ax.margins(x=0)


def _draw_power(ax: Axes, path: OrbitChart) -> None:
    system = path.system
    name = oscillating_variable(system)
    values = samples_of(path, name).astype(float)
    ax.set_xlabel(f"frequency of {name}", labelpad=0, **LITERAL)
    ax.set_ylabel("power (dB)")
    if not np.ptp(values) > NOISE * max(1, np.abs(values).max()):
        _say(ax, "at rest" if np.isfinite(values).all() else "none")
        return
    rate = (SAMPLES - 1) / float(path.t[-1] - path.t[0])
    power, frequencies = mlab.psd(values, WELCH_SEGMENT, rate, "mean", noverlap=WELCH_SEGMENT // 2)
    decibels = 10 * np.log10(np.maximum(power / np.max(power), 10.0**-DECADES_OF_POWER))
    ax.plot(frequencies, decibels, color=INK, linewidth=0.6)
    highest = np.asarray(frequencies)[decibels > decibels.min() * 0.75].max(initial=0)
    ax.set_xlim(0, rate / 2 if system._is_map else min(1.2 * highest, rate / 2) or None)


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
    if len(exponents) <= MOST_LABELLED_EXPONENTS:
        ax.set_xticks(range(len(exponents)), [f"{value:.2g}" for value in exponents])
        ax.set_yticks([])


def _say(ax: Axes, text: str) -> None:
    ax.text(0.5, 0.5, text, ha="center", va="center", color="0.4", transform=ax.transAxes)
    ax.set(xticks=[], yticks=[])
