"""How often a default chart is wrong about chaos, against runs that are 50 times longer.

Usage: python benchmarks/verdicts.py [SYSTEM ...]
"""

import sys

import numpy as np
from timing import print_table

import hpdev
from hpdev import Regime, Status, systems

LONGER = 50
POINTS = 32**2
MOST_WRONG, MOST_UNDECIDED = 0.005, 0.03


def shares(system: hpdev.ODE | hpdev.Map) -> list[float]:
    """Of the window's points: chaos that the long run lacks, chaos missed, and no verdict."""
    side = round(POINTS ** (1 / len(system.window)))
    grid = {name: np.linspace(*ends, side) for name, ends in system.window.items()}
    short = hpdev.lyapunov(system, grid, progress=False)
    long = hpdev.lyapunov(system, grid, time=LONGER * short.settings["time"], progress=False)
    is_judged = (short.regime != Regime.UNDEFINED) & (long.regime != Regime.UNDEFINED)
    seems, stays = (chart.regime >= Regime.CHAOTIC for chart in (short, long))
    undecided = (short.status == Status.OK) & (short.regime == Regime.UNDEFINED)
    kinds = (is_judged & seems & ~stays, is_judged & stays & ~seems, undecided)
    return [float(points.mean()) for points in kinds]


def main() -> None:
    table = {name: shares(getattr(systems, name)) for name in sys.argv[1:] or systems.__all__}
    table["all"] = ended, missed, undecided = list(np.mean(list(table.values()), axis=0))
    rows = ([name, *(f"{share:.2%}" for share in row)] for name, row in table.items())
    print_table(["window", "false chaos", "missed chaos", "undecided"], rows)
    for what, share, most in [
        ("wrong", ended + missed, MOST_WRONG),
        ("undecided", undecided, MOST_UNDECIDED),
    ]:
        print(f"{what}: {share:.2%}, target {most:.1%}, {'met' if share <= most else 'MISSED'}")


if __name__ == "__main__":
    main()
