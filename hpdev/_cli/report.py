"""What the chart command prints."""

from typing import Any

import numpy as np

from .._charts.attractors import AttractorChart
from .._charts.basins import BasinChart
from .._charts.chart import Chart
from .._charts.common.labels import Labelled
from .._charts.kneadings import spell
from .._charts.orbit import OrbitChart

# The report leaves these out: x0 is the user's own input, and the rest are printed in other forms.
LEFT_OUT = ("x0", "observed", "t", "states")
MOST_ATTRACTORS = 12


def print_report(chart: Chart) -> None:
    """The results of one point, or how the points of a grid ended, and then any attractors."""
    is_point = chart.status.size == 1
    print(*(_lines_of_point(chart) if is_point else [_outcomes(chart)]), sep="\n")
    if isinstance(chart, BasinChart):
        _print_attractors(chart._labelled_coordinates(), len(chart.attractors))
    elif is_point and isinstance(chart, AttractorChart):
        _print_attractors(chart._labelled_results(), chart.count.item())


def print_samples(chart: OrbitChart) -> None:
    """One orbit as a table that numpy.loadtxt and gnuplot read, with all its digits."""
    for line in _lines_of_point(chart):
        print("#", line)
    print("# t", *chart.system.variables)
    times, states = chart.t.ravel(), chart.states.reshape(-1, len(chart.system.variables))
    for time, state in zip(times, states, strict=True):
        if not np.isnan(time):
            print(time, *state)


def _print_attractors(labelled: dict[str, Labelled], count: int) -> None:
    for number in range(min(count, MOST_ATTRACTORS)):
        print(f"attractor {number}")
        for name, each in labelled.items():
            if "attractor" in each.dimensions and name != "attractor":
                own = each._replace(values=each.values.reshape(count, -1)[number])
                print(f"  {name:<10}  {_spell(name, own)}")
    if count > MOST_ATTRACTORS:
        print(f"and {count - MOST_ATTRACTORS} more")


def _outcomes(chart: Chart) -> str:
    device = chart.settings["device"]
    where = device if isinstance(device, str) else ", ".join(device)
    return f"{chart._kind} of {chart._extent()} on {where}: {chart._outcomes()}"


def _lines_of_point(chart: Chart) -> list[str]:
    labelled = chart._labelled_results()
    results = {
        name: labelled[name]
        for name in ("status", *labelled)
        if name not in LEFT_OUT and not {"sample", "attractor"} & set(labelled[name].dimensions)
    }
    for name, observed in chart.observed.items():
        for field, values in observed._asdict().items():
            results[f"{name}.{field}"] = Labelled(values, field)
    width = max(map(len, results))
    return [f"{name:<{width}}  {_spell(name, result)}" for name, result in results.items()]


def _spell(name: str, result: Labelled) -> str:
    values: list[Any] = np.ravel(result.values).tolist()
    if result.codes:
        return " ".join(result.codes(code).name for code in values)
    if name == "symbols":
        return spell(values)
    return " ".join(f"{value:.8g}" if isinstance(value, float) else str(value) for value in values)
