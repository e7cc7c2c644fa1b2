"""Products and solves beside NumPy's OpenBLAS, and solves beside MKL too, on the same threads.

python benchmarks/linalg.py [--only matmul|solve] [--sizes 1000 2000] [--rounds 5]
"""

import argparse
import ctypes

import numpy as np
from numpy.typing import NDArray
from peer_mkl import Dgesv, describe_mkl, open_mkl
from threadpoolctl import threadpool_info
from timing import print_table, race, verdict

import hpdev
from hpdev import _core

SIZES = [1000, 1501, 2000, 3001, 4000]
MATMUL_TARGET, SOLVE_TARGET = 0.85, 1.0


def compare(seconds: dict[str, float], peer: str, flops: float, target: float | None) -> list[str]:
    rates = [f"{flops / seconds[name] / 1e9:.1f}" for name in ("hpdev", peer)]
    return [peer, *rates, *verdict(seconds[peer] / seconds["hpdev"], target)]


def time_matmul(n: int, dtype: type[np.floating], rounds: int) -> list[object]:
    a, b = np.random.default_rng(n).uniform(-1, 1, (2, n, n)).astype(dtype)
    tolerance = 4 * n * np.finfo(dtype).eps
    np.testing.assert_allclose(hpdev.matmul(a, b), a @ b, rtol=0, atol=tolerance)
    seconds = race({"hpdev": lambda: hpdev.matmul(a, b), "NumPy": lambda: a @ b}, rounds)
    return [f"matmul {dtype.__name__}", n, *compare(seconds, "NumPy", 2 * n**3, MATMUL_TARGET)]


def check_solution(a: NDArray[np.float64], x: NDArray[np.float64], b: NDArray[np.float64]) -> None:
    scale = 2.0**-53 * len(b) * (np.linalg.norm(a, np.inf) * abs(x).max() + abs(b).max())
    np.testing.assert_array_less(abs(a @ x - b).max() / scale, 16, "HPL's residual test")


def time_solve(n: int, mkl: ctypes.CDLL | None, rounds: int) -> list[list[object]]:
    random = np.random.default_rng(n)
    a, b = random.uniform(-1, 1, (n, n)), random.uniform(-1, 1, n)
    solvers = {
        "hpdev": lambda: hpdev.solve(a, b, check=False),
        "NumPy": lambda: np.linalg.solve(a, b),
    }
    if mkl:
        solvers["MKL"] = dgesv = Dgesv(mkl, a, b)
    for solver in solvers.values():
        check_solution(a, solver(), b)
    seconds, flops = race(solvers, rounds), 2 / 3 * n**3 + 2 * n**2
    rows = [compare(seconds, "NumPy", flops, SOLVE_TARGET)]
    if mkl:
        rows.append(compare(seconds | {"MKL": dgesv.best_seconds}, "MKL", flops, None))
    return [["solve float64", n, *cells] for cells in rows]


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
    parser.add_argument("--only", choices=["matmul", "solve"])
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    rows = []
    if options.only != "solve":
        for dtype in (np.float64, np.float32):
            rows += [time_matmul(n, dtype, options.rounds) for n in options.sizes]
    if options.only != "matmul":
        mkl = find_mkl()
        rows += [row for n in options.sizes for row in time_solve(n, mkl, options.rounds)]
    pools = (f"{pool['internal_api']} {pool['num_threads']}" for pool in threadpool_info())
    print(f"Linear algebra. NumPy {np.__version__}; threads: {', '.join(pools)}\n")
    print_table(["Work", "n", "Peer", "hpdev GFLOP/s", "Peer GFLOP/s", "Ratio", "Target", ""], rows)


if __name__ == "__main__":
    with hpdev.use_device("cpu"):
        main()
