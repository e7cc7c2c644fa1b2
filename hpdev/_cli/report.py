"""What the chart command prints."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._chart import Chart
from .._enums import Regime, Status
from .._orbit import OrbitChart

RESULTS = {
    "lyapunov": ("exponents", "error", "regime", "dimension"),
    "angles": ("angle", "angle_early", "converged", "exponents", "histogram"),
    "kneadings": ("symbols", "period", "complexity"),
    "periods": ("period",),
    "orbit": (),
}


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
    sizes = " x ".join(f"{len(values)} {name}" for name, values in chart.axes.items())
    counts = {status.name: np.count_nonzero(chart.status == status) for status in Status}
    outcomes = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
    device = chart.settings["device"]
    where = device if isinstance(device, str) else ", ".join(device)
    return f"{chart._kind} of {sizes} on {where}: {outcomes}"


def _lines_of_point(chart: Chart) -> list[str]:
    results = {name: getattr(chart, name) for name in ("status", *RESULTS[chart._kind], "final")}
    for name, observed in chart.observed.items():
        results |= {f"{name}.{field}": value for field, value in observed._asdict().items()}
    width = max(map(len, results))
    return [
        f"{name:<{width}}  {_spell(name, np.ravel(values).tolist())}"
        for name, values in results.items()
        if values is not None
    ]


def _spell(name: str, values: Iterable[Any]) -> str:
    if name in ("status", "regime"):
        return " ".join((Status if name == "status" else Regime)(code).name for code in values)
    if name == "symbols":
        return "".join("01?"[symbol] for symbol in values)
    return " ".join(f"{value:.8g}" if isinstance(value, float) else str(value) for value in values)
