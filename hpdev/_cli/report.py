"""What the chart command prints."""

from typing import Any

import numpy as np

from .._charts.chart import Chart
from .._charts.common.labels import Labelled
from .._charts.kneadings import spell
from .._charts.orbit import OrbitChart

# The report leaves these out: x0 is the user's own input, and the rest are printed in other forms.
LEFT_OUT = ("x0", "observed", "t", "states")


def print_report(chart: Chart) -> None:
    """The results of one point, or how the points of a grid ended."""
    print(*(_lines_of_point(chart) if chart.status.size == 1 else [_outcomes(chart)]), sep="\n")


def print_samples(chart: OrbitChart) -> None:
    """One orbit as a table that numpy.loadtxt and gnuplot read, with all its digits."""
    for line in _lines_of_point(chart):
        print("#", line)
    print("# t", *chart.system.variables)
    times, states = chart.t.ravel(), chart.states.reshape(-1, len(chart.system.variables))
    for time, state in zip(times, states, strict=True):
        if not np.isnan(time):
            print(time, *state)


def _outcomes(chart: Chart) -> str:
    device = chart.settings["device"]
    where = device if isinstance(device, str) else ", ".join(device)
    return f"{chart._kind} of {chart._extent()} on {where}: {chart._outcomes()}"


def _lines_of_point(chart: Chart) -> list[str]:
    labelled = chart._labelled_results()
    results = {name: labelled[name] for name in ("status", *labelled) if name not in LEFT_OUT}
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
