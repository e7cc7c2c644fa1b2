"""Charts of equilibria beside NumPy's eigenvalues, and Lorenz's curves. Prints Markdown tables.

python benchmarks/bifurcations.py [--side 1000]

Times are the CPU's, summed over all threads, so they do not gain from more cores.
"""

import argparse
import time
from functools import partial

import numpy as np
from timing import print_table, verdict

import hpdev

ROUNDS = 3
B = 8 / 3
LORENZ = hpdev.ODE("x' = s*(y - x); y' = x*(r - z) - y; z' = x*y - b*z; s = 10; r = 28; b = 8/3")
GUESSES = {"the origin": (0, 0, 0), "C+, from (8, 8, 27)": (8, 8, 27)}


def cpu_seconds(call):
    """The best of some calls, after one to warm up."""
    times = []
    for _ in range(1 + ROUNDS):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times[1:])


def jacobians(chart):
    r, s = np.meshgrid(*chart.axes.values(), indexing="ij")
    (x, y, z), one = np.moveaxis(chart.state, -1, 0), np.ones_like(r)
    entries = [-s, s, 0 * one, r - z, -one, -x, y, x, -B * one]
    return np.stack(entries, axis=-1).reshape(-1, 3, 3)


def equilibria_row(name, side):
    sweep = {"r": np.linspace(2, 50, side), "s": np.linspace(5, 20, side)}
    ours = partial(hpdev.equilibria, LORENZ, sweep, guess=GUESSES[name], progress=False)
    chart = ours(device="cpu")
    theirs = partial(np.linalg.eigvals, jacobians(chart))
    error = np.abs(np.sort(theirs()) - np.sort(chart.eigenvalues.reshape(-1, 3))).max()
    own, peers = cpu_seconds(partial(ours, device="cpu")), cpu_seconds(theirs)
    return [name, f"{error:.0e}", f"{own:.2f}", f"{peers:.2f}", *verdict(peers / own, 1)]


def curves_row():
    find = partial(hpdev.curves, LORENZ, {"r": (0, 60), "s": (0, 30)})
    branch, hopf = find()
    r, s = hopf.points.T
    errors = np.r_[branch.points[:, 0] - 1, r - s * (s + B + 3) / (s - B - 1)]
    seconds = cpu_seconds(find)
    return ["Lorenz", f"{np.abs(errors).max():.0e}", f"{seconds:.3f}", *verdict(1 / seconds, 1)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=1000)
    side = parser.parse_args().side
    header = [f"{side} x {side} equilibria", "difference", "s", "eigvals", "ratio", "target", ""]
    print_table(header, [equilibria_row(name, side) for name in GUESSES])
    print_table(["curves", "error", "s", "in a second", "target", ""], [curves_row()])


if __name__ == "__main__":
    main()
