"""Work against precision, with a panel for each system."""

import matplotlib.axes
import matplotlib.figure
import matplotlib.ticker
from ladders import QUANTILE, STATED_ERROR, Ladder

LARGEST_ERROR = 3e-2  # beyond it a result is of no use
# The colours are Okabe and Ito's, which colour-blind readers can tell apart.
STYLES = {
    "hpdev": {"color": "black", "marker": "o", "linewidth": 2.2, "zorder": 3},
    "hpdev, settling": {"color": "black", "marker": "o", "linestyle": "--", "zorder": 3},
    "heyoka": {"color": "#0072B2", "marker": "s"},
    "Numba": {"color": "#D55E00", "marker": "^"},
    "JAX": {"color": "#009E73", "marker": "D"},
    "pynamicalsys": {"color": "#CC79A7", "marker": "v"},
}


def draw_panel(ax: matplotlib.axes.Axes, system: str, ladders: dict[str, Ladder]) -> None:
    for name, ladder in ladders.items():
        rungs = [rung for rung in ladder.rungs if rung.error < LARGEST_ERROR]
        errors, costs = [r.error for r in rungs], [1e3 * ladder.cost(r) for r in rungs]
        ax.loglog(errors, costs, label=name, markersize=4, **STYLES[name])
    ax.axvline(STATED_ERROR, color="grey", linestyle=":", label="error of the table")
    ax.set(title=system, xlim=(LARGEST_ERROR, 3e-9), xticks=[1e-3, 1e-5, 1e-7])
    ax.set(xlabel="Error of the exponents", ylabel="Time for a point, ms")
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_formatter(matplotlib.ticker.NullFormatter())
    ax.xaxis.set_minor_locator(matplotlib.ticker.NullLocator())
    ax.grid(color="0.9")


def draw(results: dict[str, dict[str, Ladder]], threads: int, path: str) -> None:
    """The legend takes the place of one more panel."""
    columns = min(len(results) + 1, 3)
    rows = len(results) // columns + 1
    figure = matplotlib.figure.Figure((3.6 * columns, 3.2 * rows), layout="constrained")
    axes = figure.subplots(rows, columns).ravel()
    for ax, (system, ladders) in zip(axes, results.items(), strict=False):
        draw_panel(ax, system, ladders)
    for ax in axes[len(results) :]:
        ax.set_axis_off()
    title = (
        f"Full Lyapunov spectra in float64,\non {threads} threads. Lower is faster.\n"
        f"{QUANTILE:.0%} of points are within the error.\n"
    )
    axes[-1].legend(*axes[0].get_legend_handles_labels(), title=title, loc="center", frameon=False)
    figure.savefig(path, dpi=90)
