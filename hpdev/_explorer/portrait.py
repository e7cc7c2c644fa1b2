"""The panel beside the chart: one point's orbit, its time series and its spectra."""

from typing import Any

import numpy as np
from matplotlib import mlab
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .._charts.attractors import AttractorChart
from .._charts.common.codes import Status
from .._charts.equilibria import EquilibriumChart
from .._charts.orbit import OrbitChart
from .._charts.plot.colours import KEY_COLOURS
from .._charts.plot.drawing import FAILURES, LITERAL
from .._charts.plot.portrait import INK, NOISE, dots, hide_noise, samples_of
from .._charts.plot.ticks import tidy_numbers
from .aspect import EARLIER, NEXT, Aspect
from .layers import Point
from .picture import DOTS_PER_INCH, png_of
from .replay import SAMPLES, Replay, exponents_at, oscillating_variable, replay
from .spelling import spell

INCHES = (5.4, 4.5)
# The time series shows this many iterations of a map, or this fraction of a flow's samples.
MAP_STEPS_SHOWN, SERIES_SHARE = 100, 1 / 6
WELCH_SEGMENT = 4096  # the samples in each segment of Welch's power spectrum
MOST_LABELLED_EXPONENTS = 4
MOST_ATTRACTORS_DRAWN = 6
DECADES_OF_POWER = 8
UNSTABLE, STABLE, FAINT = "#b2182b", "#2166ac", "#d5d5d5"
MOST_BOLD_DOTS, CELLS = 50, 200  # hits in no more of a raster's cells are those of a cycle

Columns = list[NDArray[Any]]  # the horizontal values, and the vertical ones


def draw_point(point: Point, aspect: Aspect) -> bytes:
    _, chart, place = point
    count = int(chart.count[place]) if isinstance(chart, AttractorChart) else 1
    chosen = aspect.attractor if aspect.attractor < count else 0
    run = replay(point, aspect, chosen)
    figure = Figure(INCHES, DOTS_PER_INCH, layout="constrained")
    panels = figure.subplot_mosaic("aa;tt;pl", height_ratios=[3, 1, 1])
    names = _projection(run, aspect)
    for other in range(min(count, MOST_ATTRACTORS_DRAWN)):
        if other != chosen:
            _draw_orbit(panels["a"], replay(point, aspect, other), names, KEY_COLOURS[other])
    _draw_orbit(panels["a"], run, names, INK)
    panels["a"].set_title(_title(point, run, chosen, count), fontsize="medium", loc="right")
    _draw_series(panels["t"], run.path, names[0], 1 if run.is_separatrix else SERIES_SHARE)
    _draw_power(panels["p"], run.path, aspect.across)
    if isinstance(chart, EquilibriumChart):
        _mark_equilibrium(panels["a"], chart, place, names)
        _draw_eigenvalues(panels["l"], chart.eigenvalues[place], chart.system._is_map)
    else:
        _draw_exponents(panels["l"], exponents_at(point, chosen))
    for ax in panels.values():
        ax.tick_params(labelsize="small")
    return png_of(figure)


def _title(point: Point, run: Replay, chosen: int, count: int) -> str:
    """The point's status in the chart comes first, since the chart's run may be longer."""
    view, chart, place = point
    if failure := int(chart.status[place]) or int(run.path.status):
        return FAILURES[failure][0]
    if run.is_separatrix:
        return "separatrix"
    if count > 1:
        return f"attractor {chosen} in dark blue, and {count - 1} more"
    titles = {"kneadings": "orbit", "equilibria": "equilibrium, and the orbit of the start"}
    return titles.get(view.kind, "attractor")


def _projection(run: Replay, aspect: Aspect) -> tuple[str, str]:
    """By default the first variable and the last, of those that a section does not fix."""
    system = run.path.system
    names = list(system.variables)
    if run.hits and len(names) > 1:
        moves = _spreads(run.hits) > NOISE * _spreads(run.path)
        names = [name for name, does in zip(names, moves, strict=True) if does] or names
    across = aspect.across or next((name for name in names if name != aspect.up), names[0])
    itself = EARLIER if system._delayed and not run.hits else NEXT
    return across, aspect.up or next((name for name in names[::-1] if name != across), itself)


def _spreads(path: OrbitChart) -> NDArray[Any]:
    return np.asarray(np.fmax.reduce(path.states) - np.fmin.reduce(path.states))


def _draw_orbit(ax: Axes, run: Replay, names: tuple[str, str], colour: str) -> None:
    """Hits are drawn over the faint orbit, which gives the few of a cycle their scale."""
    (path, hits), (across, up) = run, names
    values = samples_of(path, across)
    if up == NEXT:
        series = samples_of(hits or path, across)
        _draw_dots(ax, [series[:-1], series[1:]], [values, values], colour)
        up = f"next {across}"
    elif up == EARLIER:
        delay = path.system._delays()[1]
        earlier = np.interp(path.t - delay, path.t, values, left=np.nan)
        ax.plot(values, earlier, ".-", color=colour, linewidth=0.3, markevery=[-1])  # a rest: a dot
        up = f"{across}(t - {spell(delay)})"
    elif hits:
        path.plot(ax, show=names, color=FAINT, zorder=1)
        spots, whole = ([samples_of(each, name) for name in names] for each in (hits, path))
        _draw_dots(ax, spots, whole, colour)
    elif path.system._is_map and path.status == Status.OK:
        _draw_dots(ax, [samples_of(path, name) for name in names], None, colour)
    else:
        path.plot(ax, show=names, color=colour)
    if hits and hits.status == Status.OK and np.isnan(hits.t).all():
        ax.text(0.5, 0.5, "the orbit does not cross", ha="center", transform=ax.transAxes)
    ax.set_xlabel(across, **LITERAL)
    ax.set_ylabel(up, **LITERAL)


def _draw_dots(ax: Axes, spots: Columns, whole: Columns | None, colour: str) -> None:
    """The dots are large if they fall on few places, at the scale of the whole orbit."""
    points, whole = np.transpose(spots), whole or spots
    corners = np.array([np.fmin.reduce(whole, axis=1), np.fmax.reduce(whole, axis=1)])
    sizes = np.maximum(corners[1] - corners[0], NOISE * np.abs(corners).max(axis=0))
    cells = np.floor(CELLS * points / np.where(sizes > 0, sizes, 1))
    places = len(np.unique(cells[np.isfinite(cells).all(axis=1)], axis=0))
    ax.plot(*spots, color=colour, **dots(places if places <= MOST_BOLD_DOTS else len(points)))
    if places <= MOST_BOLD_DOTS:
        ax.update_datalim(corners)
        ax.autoscale_view()
    for letter, values in zip("xy", whole, strict=True):
        hide_noise(ax, letter, values)


def _mark_equilibrium(
    ax: Axes, chart: EquilibriumChart, place: tuple[int, ...], names: tuple[str, str]
) -> None:
    state = dict(zip(chart.system.variables, chart.state[place], strict=True))
    colour = UNSTABLE if chart.unstable[place] else STABLE
    spot = (state.get(name, state[names[0]]) for name in names)
    ax.plot(*spot, "o", color=colour, markeredgecolor="white", markersize=8)


def _draw_eigenvalues(ax: Axes, values: NDArray[np.complex128], is_map: bool) -> None:
    ax.set_xlabel("multipliers" if is_map else "eigenvalues", labelpad=0)
    if np.isnan(values).any():
        _say(ax, "none")
        return
    edge: dict[str, Any] = {"color": "0.5", "linewidth": 0.6}
    if is_map:
        circle = np.exp(1j * np.linspace(0, 2 * np.pi, 100))
        ax.plot(circle.real, circle.imag, **edge)
    else:
        ax.axvline(0, **edge)
    is_unstable = np.abs(values) > 1 if is_map else values.real > 0
    ax.scatter(values.real, values.imag, 14, np.where(is_unstable, UNSTABLE, STABLE), zorder=3)
    ax.margins(0.1, 0.25)
    tidy_numbers(ax.xaxis)


def _draw_series(ax: Axes, path: OrbitChart, name: str, share: float) -> None:
    system = path.system
    shown = slice(MAP_STEPS_SHOWN if system._is_map else int(share * SAMPLES))
    marker = "." if system._is_map else ""
    values = samples_of(path, name)[shown]
    ax.plot(path.t[shown], values, color=INK, linewidth=0.6, marker=marker, markersize=3)
    hide_noise(ax, "y", values)
    ax.set_xlabel("t", labelpad=0)
    ax.set_ylabel(name, **LITERAL)
    ax.margins(x=0)


def _draw_power(ax: Axes, path: OrbitChart, chosen: str) -> None:
    system = path.system
    name = chosen if chosen and chosen not in system._angles else oscillating_variable(system)
    values = samples_of(path, name).astype(float)
    ax.set_xlabel(f"frequency of {name}", labelpad=0, **LITERAL)
    ax.set_ylabel("power (dB)")
    size = max(np.abs(values).max(), abs(system.x0[system.variables.index(name)]))
    if not np.ptp(values[len(values) // 2 :]) > NOISE * size:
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
        ax.set_xticks(range(len(exponents)), [spell(value, 2) for value in exponents])
        ax.set_yticks([])
    else:
        ax.set_xticks([])


def _say(ax: Axes, text: str) -> None:
    ax.text(0.5, 0.5, text, ha="center", va="center", color="0.4", transform=ax.transAxes)
    ax.set(xticks=[], yticks=[])
