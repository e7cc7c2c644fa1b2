"""What a chart says at one point, in words."""

import itertools
import math
from collections.abc import Iterable

import numpy as np

from .._base.text import counted
from .._charts.attractors import AttractorChart
from .._charts.basins import BasinChart
from .._charts.common.codes import Regime, Status
from .._charts.common.labels import label_of
from .._charts.equilibria import EquilibriumChart
from .._charts.lyapunov import LyapunovChart
from .._charts.orbit import OrbitChart
from .._charts.plot.drawing import FAILURES
from .._charts.plot.equilibria import TYPES
from .._charts.plot.portrait import samples_of
from .axis import Axis
from .layers import Point
from .spelling import spell, spell_pair, spell_with_error

MOST_READ = 4  # of the entries of a list


def name_point(point: Point) -> str:
    pairs = zip(point.view.axes, point.values.values(), strict=True)
    system = point.view.system
    return ", ".join(f"{label_of(system, a.name)} = {spell(v, _digits(a))}" for a, v in pairs)


def _digits(axis: Axis) -> int:
    """Returns how many significant digits tell neighbouring points of the axis apart."""
    low, high = axis.ends
    share = math.log(high / low) if axis.is_log else (high - low) / max(abs(low), abs(high))
    return 2 + max(0, math.ceil(math.log10(axis.points / share)))


def read_point(point: Point) -> str:
    whole, place = point.chart, point.place
    if whole.status[place] != Status.OK:
        return f"{name_point(point)}\n{FAILURES[int(whole.status[place])][0]}"
    if isinstance(whole, AttractorChart):
        return f"{name_point(point)}\n{_read_attractors(whole, place)}"
    facts = [_read_result(point)]
    for name, observed in whole.observed.items():
        mean, low, high = (spell(each[place], 4) for each in observed)
        facts.append(f"{name}: mean {mean}, from {low} to {high}")
    return f"{name_point(point)}\n{'; '.join(facts)}"


def _read_result(point: Point) -> str:
    view, whole, place = point
    if isinstance(whole, BasinChart):
        found = whole.attractors[label := int(whole.label[place])]
        return f"attractor {label}: {found._name()}, {found.fraction:.1%} of the starts"
    arrays = {name: np.asarray(array[place]) for name, array in whole._arrays.items()}
    chart = type(whole)(whole.system, {}, whole.settings, arrays)
    if isinstance(chart, LyapunovChart):
        return _read_spectrum(chart)
    if isinstance(chart, EquilibriumChart):
        state = zip(chart.system.variables, chart.state, strict=True)
        where = _first_few(f"{name} = {spell(value, 4)}" for name, value in state)
        values = _first_few(spell_pair(each) for each in chart.eigenvalues if each.imag >= 0)
        return f"{TYPES[int(chart.type)][0]} at {where}; eigenvalues {values}"
    if isinstance(chart, OrbitChart) and view.show in chart.system.variables:
        samples = samples_of(chart, str(view.show))
        extent = f"from {spell(np.fmin.reduce(samples))} to {spell(np.fmax.reduce(samples))}"
        return f"{chart._summary()}; {view.show} {extent}"
    return chart._summary()


def _read_attractors(chart: AttractorChart, place: tuple[int, ...]) -> str:
    count = int(chart.count[place])
    pairs = zip(chart.regime[place][:count], chart.fraction[place], strict=False)
    each = _first_few(f"{Regime(code).name.lower()} ({share:.0%})" for code, share in pairs)
    return f"{counted(count, 'attractor')}: {each}"


def _read_spectrum(chart: LyapunovChart) -> str:
    exponents = _first_few(map(spell_with_error, chart.exponents.tolist(), chart.error.tolist()))
    regime = Regime(int(chart.regime)).name.lower()
    dimension = "" if np.isnan(chart.dimension) else f", dimension {chart.dimension:.3g}"
    return f"{regime}{dimension}; exponents {exponents}"


def _first_few(items: Iterable[str]) -> str:
    few = list(itertools.islice(items, MOST_READ + 1))
    return ", ".join(few[:MOST_READ] + ["..."] * len(few[MOST_READ:]))
