"""`solve` beside NumPy's OpenBLAS and beside MKL, on the same threads.

python benchmarks/solves.py [--sizes 1000 2000] [--rounds 5] [--plot FILE]
"""

import argparse
import ctypes

import numpy as np
from numpy.typing import NDArray
from peer_mkl import Dgesv, describe_mkl, open_mkl
from plots import plot_rates
from timing import describe_threads, print_table, race, verdict

import hpdev
from hpdev import _core

SIZES = [200, 333, 500, 1000, 1501, 2000, 3001, 4000]
UNCHECKED = "hpdev, check=False"
# Each row: who, beside whom, the target, and the order from which that holds.
COMPARISONS = [
    ("hpdev", "NumPy", 1.4, 200),
    ("hpdev", UNCHECKED, 1 / 1.08, 1000),
    (UNCHECKED, "MKL", 1.0, 1000),
]


def check_solution(a: NDArray[np.float64], x: NDArray[np.float64], b: NDArray[np.float64]) -> None:
    scale = 2.0**-53 * len(b) * (np.linalg.norm(a, np.inf) * abs(x).max() + abs(b).max())
    np.testing.assert_array_less(abs(a @ x - b).max() / scale, 16, "HPL's residual test")


def rates_of(n: int, mkl: ctypes.CDLL | None, rounds: int) -> dict[str, float]:
    """In GFLOP/s."""
    random = np.random.default_rng(n)
    a, b = random.uniform(-1, 1, (n, n)), random.uniform(-1, 1, n)
    solvers = {
        "hpdev": lambda: hpdev.solve(a, b),
        UNCHECKED: lambda: hpdev.solve(a, b, check=False),
        "NumPy": lambda: np.linalg.solve(a, b),
    }
    if mkl:
        solvers["MKL"] = dgesv = Dgesv(mkl, a, b)
    for solver in solvers.values():
        check_solution(a, solver(), b)
    seconds = race(solvers, rounds) | ({"MKL": dgesv.best_seconds} if mkl else {})
    return {name: (2 / 3 * n**3 + 2 * n**2) / time / 1e9 for name, time in seconds.items()}


def find_mkl() -> ctypes.CDLL | None:
    try:
        mkl = open_mkl(_core.configuration()["threads"])
    except OSError as problem:
        print(f"MKL is skipped: {problem}")
        return None
    print(f"{describe_mkl(mkl)}: dgesv in place, while the others' times include a copy")
    return mkl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", metavar="FILE")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    mkl = find_mkl()
    table = {n: rates_of(n, mkl, options.rounds) for n in options.sizes}
    rows = [
        [
            n,
            who,
            f"{rates[who]:.1f}",
            peer,
            *verdict(rates[who] / rates[peer], (n >= least and target) or None),
        ]
        for who, peer, target, least in COMPARISONS
        for n, rates in table.items()
        if peer in rates
    ]
    print(f"solve in float64. NumPy {np.__version__}; {describe_threads()}\n")
    print_table(["n", "Solver", "GFLOP/s", "Peer", "Ratio", "Target", ""], rows)
    if options.plot:
        plot_rates({"solve, float64": table}, options.plot)


if __name__ == "__main__":
    with hpdev.use_device("cpu"):
        main()
