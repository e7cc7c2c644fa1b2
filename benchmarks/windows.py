"""Default charts over the catalogue's windows, beside the same charts of another checkout.

python benchmarks/windows.py FOLDER [--only lyapunov|periods|kneadings] [--side 48] [--rounds 3]

FOLDER is a checkout whose extension has been built in place. The targets are for commit 03beba6.
"""

import argparse
import math
import multiprocessing
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from timing import PAUSE_SECONDS, print_table, verdict

FLOWS = ["lorenz", "rossler", "shimizu_morioka", "lorenz_84", "thomas", "hindmarsh_rose"]
FLOWS += ["chen", "lorenz_4d", "hyperchaotic_rossler"]
OTHERS = ["duffing", "van_der_pol", "henon"]
# For each kind: the systems of its mean, other systems, and the targets for the mean and the least.
WORK = {
    "lyapunov": (FLOWS, OTHERS, 2.2, 1.4),
    "periods": (FLOWS, OTHERS, 2, None),
    "kneadings": (["lorenz", "shimizu_morioka"], [], 1.5, None),
}


def time_chart(folder: str, kind: str, name: str, side: int) -> tuple[float, float]:
    """Runs in a process of its own. Returns the seconds, and the share of settled points."""
    sys.path.insert(0, folder)
    import hpdev

    system = getattr(hpdev.systems, name)
    each = round(side ** (2 / len(system.window)))
    grid = {key: np.linspace(*ends, each) for key, ends in system.window.items()}
    time.sleep(PAUSE_SECONDS)
    start = time.perf_counter()
    chart = getattr(hpdev, kind)(system, grid, device="cpu", progress=False)
    return time.perf_counter() - start, np.mean(getattr(chart, "settled", 0))


def race_checkouts(pools: dict[str, ProcessPoolExecutor], work: tuple, rounds: int) -> list[float]:
    """The best seconds of each, and then the first one's share. The first turn compiles."""
    best = dict.fromkeys(pools, (math.inf, 0.0))
    for _ in range(1 + rounds):
        for folder, pool in pools.items():
            best[folder] = min(best[folder], pool.submit(time_chart, folder, *work).result())
    (ours, share), (theirs, _) = best.values()
    return [ours, theirs, share]


def compare(pools: dict[str, ProcessPoolExecutor], kind: str, side: int, rounds: int) -> None:
    flows, others, for_mean, for_least = WORK[kind]
    rows, ratios = [], []
    for name in flows + others:
        ours, theirs, share = race_checkouts(pools, (kind, name, side), rounds)
        ratios += [theirs / ours] * (name in flows)
        judged = verdict(theirs / ours, for_least if name in flows else None)
        rows.append([name, f"{share:.0%}", f"{ours:.3f}", f"{theirs:.3f}", *judged])
    mean = verdict(statistics.geometric_mean(ratios), for_mean)
    rows.insert(len(flows), ["Their geometric mean", "", "", "", *mean])
    print_table([kind, "Settled", "Seconds", "Before", "Ratio", "Target", ""], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=list(WORK))
    parser.add_argument("--side", type=int, default=48)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as ours, ProcessPoolExecutor(1, spawn) as theirs:
        pools = {str(Path(__file__).parents[1]): ours, str(options.folder.resolve()): theirs}
        for kind in [options.only] if options.only else WORK:
            compare(pools, kind, options.side, options.rounds)


if __name__ == "__main__":
    main()
