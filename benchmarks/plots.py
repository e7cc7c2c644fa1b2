"""Speed against size."""

from matplotlib.figure import Figure

Rates = dict[int, dict[str, float]]  # for each size, each contender's GFLOP/s


def plot_rates(panels: dict[str, Rates], path: str) -> None:
    figure = Figure(figsize=(4.2 * len(panels), 3.2), layout="constrained")
    row = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (title, rates) in zip(row, panels.items(), strict=True):
        for name in dict.fromkeys(name for each in rates.values() for name in each):
            points = {n: each[name] for n, each in rates.items() if name in each}
            style = "k--" if name == "peak" else "o-"
            axes.semilogx(list(points), list(points.values()), style, label=name, markersize=4)
        ticks = [n for n in (100, 200, 500, 1000, 2000, 4000) if min(rates) <= n <= max(rates)]
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
        axes.set(title=title, xlabel="n", ylabel="GFLOP/s", ylim=(0, None))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")
    figure.savefig(path, dpi=100)
