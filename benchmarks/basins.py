"""`basins` against `lyapunov` and against a scan in Numba, and the growth of its grouping.

    python benchmarks/basins.py [--side 64] [--largest 2000]

All times are CPU times, summed over the threads, so other work on the machine matters little.
"""

import argparse
import math
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from timing import print_table, verdict

import hpdev
from hpdev._charts.common.grouping import group_orbits

SECONDS_EACH = 1.5
PENDULUM = hpdev.ODE("x' = v; v' = -0.2*v - sin(x) + 1.66*cos(t); period(x) = 2*pi")
LORENZ = hpdev.ODE("x' = 10*(y - x); y' = x*(28 - z) - y; z' = x*y - 8/3*z; x(0) = 1; z(0) = 20")
HENON = hpdev.Map("x' = 1 - 1.4*x^2 + y; y' = 0.3*x")
COUPLED = hpdev.Map("""
    f(u) = 1 - 1.42*u^2
    x' = 0.99*f(x) + 0.01*f(y); y' = 0.99*f(y) + 0.01*f(x)
    x(0) = 0.1; y(0) = 0.3
""")
CASES = {
    "forced pendulum": (PENDULUM, {"x": (-np.pi, np.pi), "v": (-2, 4)}),
    "two wells": (
        hpdev.ODE("x' = v; v' = x - x^3 - 0.2*v; v(0) = 1"),
        {"x": (-2, 2), "v": (-2, 2)},
    ),
    "Lorenz": (LORENZ, {"x": (-20, 20), "y": (-20, 20)}),
    "Henon": (HENON, {"x": (-2, 2), "y": (-2, 2)}),
    "coupled maps": (COUPLED, {"x": (-0.9, 0.9), "y": (-0.87, 0.93)}),
}


def grid_of(name: str, side: int) -> tuple[hpdev.ODE | hpdev.Map, dict[str, np.ndarray]]:
    system, box = CASES[name]
    return system, {variable: np.linspace(*ends, side) for variable, ends in box.items()}


def cpu_seconds(call: Callable[[], object], rounds: int = 3) -> float:
    """The best of some rounds, which leaves out a compile."""
    best = math.inf
    for _ in range(rounds):
        start = time.process_time()
        call()
        best = min(best, time.process_time() - start)
    return best


def against_lyapunov(side: int) -> None:
    """The two take turns for some seconds, since the machine's speed drifts between short runs."""
    rows = []
    for name in CASES:
        calls = [
            partial(kind, *grid_of(name, side), device="cpu", progress=False)
            for kind in (hpdev.basins, hpdev.lyapunov)
        ]
        turns = math.ceil(SECONDS_EACH / max(cpu_seconds(call, rounds=2) for call in calls))
        times = [[cpu_seconds(call, rounds=1) for call in calls] for _ in range(max(turns, 3))]
        own, plain = np.median(times, axis=0)
        judged = "met" if own <= 1.3 * plain else "MISSED"
        rows.append([name, f"{own:.3f}", f"{plain:.3f}", f"{own / plain:.2f}", "1.30", judged])
    print_table([f"{side} x {side}", "basins, s", "lyapunov, s", "cost", "at most", ""], rows)


def agreement(labels: np.ndarray, others: np.ndarray) -> float:
    """The share of equal labels, once each of ours is paired with the other's commonest."""
    tallies = [np.bincount(others[labels == each]) for each in range(labels.max() + 1)]
    are_distinct = len({tally.argmax() for tally in tallies}) == len(tallies)
    return are_distinct * sum(tally.max() for tally in tallies) / labels.size


def against_numba(side: int) -> None:
    """On a fractal boundary any error changes some labels. So both are compared with a far more
    exact run, and the scan takes the longest steps at which it gets as many right as `basins`."""
    from peer_numba_basins import scan

    system, sweep = grid_of("forced pendulum", side)
    ours = partial(hpdev.basins, system, sweep, device="cpu", progress=False)
    exact, own, rows = ours(tol=1e-12).label, cpu_seconds(ours), []
    right = agreement(exact, ours().label + 1)
    for steps in (16, 24, 32, 48, 64, 96, 128, 192, 256):
        if agreement(exact, scan(*sweep.values(), steps, True)) >= right:
            break
    for name, stops in (("to the end of the run", False), ("until each orbit repeats", True)):
        start = time.process_time()
        others = scan(*sweep.values(), steps, stops)
        other = time.process_time() - start
        times = [f"{own:.3f}", f"{other:.3f}", *verdict(other / own, 5)]
        rows.append([name, steps, f"{right:.1%}, {agreement(exact, others):.1%}", *times])
    header = ["Numba's scan", "RK4 steps a period", "right labels", "basins, s", "Numba, s"]
    print_table([*header, "speed", "target", ""], rows)


def grouping(largest: int) -> None:
    """Of two chaotic attractors and two cycles. The orbits of one chart are repeated to fill the
    larger ones, since computing them is not what is timed."""
    smallest = largest // 8
    chart = hpdev.basins(*grid_of("coupled maps", smallest), time=2000, progress=False)
    rows = []
    for copies in (1, 2, 4, 8):
        side = copies * smallest
        arrays = {
            name: np.tile(values, (copies, copies, *[1] * (values.ndim - 2)))
            for name, values in chart._arrays.items()
        }
        seconds = cpu_seconds(partial(group_orbits, arrays, ()), rounds=2)
        found = len(group_orbits(arrays, ()).members)
        rows.append([side, found, f"{seconds:.3f}", f"{1e9 * seconds / side**2:.0f}"])
    print_table(["side", "attractors", "grouping, s", "ns a point"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=64)
    parser.add_argument("--largest", type=int, default=2000)
    options = parser.parse_args()
    against_lyapunov(options.side)
    against_numba(options.side)
    grouping(options.largest)


if __name__ == "__main__":
    main()
