"""Products and solves beside NumPy's OpenBLAS, on the same threads.

python benchmarks/linalg.py [--only matmul|solve] [--sizes 1000 2000] [--rounds 5]
"""

import argparse
from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_info
from timing import print_table, race, verdict

import hpdev

SIZES = [1000, 1501, 2000, 3001, 4000]
MATMUL_TARGET, SOLVE_TARGET = 0.85, 1.0


def compare(
    ours: Callable[[], object], peer: Callable[[], object], flops: float, target: float, rounds: int
) -> list[str]:
    seconds = race({"hpdev": ours, "numpy": peer}, rounds)
    ratio = seconds["numpy"] / seconds["hpdev"]
    rates = [f"{flops / seconds[name] / 1e9:.1f}" for name in ("hpdev", "numpy")]
    return [*rates, *verdict(ratio, target)]


def time_matmul(n: int, dtype: type[np.floating], rounds: int) -> list[object]:
    a, b = np.random.default_rng(n).uniform(-1, 1, (2, n, n)).astype(dtype)
    tolerance = 4 * n * np.finfo(dtype).eps
    np.testing.assert_allclose(hpdev.matmul(a, b), a @ b, rtol=0, atol=tolerance)
    cells = compare(lambda: hpdev.matmul(a, b), lambda: a @ b, 2 * n**3, MATMUL_TARGET, rounds)
    return [f"matmul {dtype.__name__}", n, *cells]


def time_solve(n: int, rounds: int) -> list[object]:
    random = np.random.default_rng(n)
    a, b = random.uniform(-1, 1, (n, n)), random.uniform(-1, 1, n)
    x = hpdev.solve(a, b, check=False)
    scale = 2.0**-53 * n * (np.linalg.norm(a, np.inf) * abs(x).max() + abs(b).max())
    np.testing.assert_array_less(abs(a @ x - b).max() / scale, 16, "HPL's residual test")
    cells = compare(
        lambda: hpdev.solve(a, b, check=False),
        lambda: np.linalg.solve(a, b),
        2 / 3 * n**3 + 2 * n**2,
        SOLVE_TARGET,
        rounds,
    )
    return ["solve float64", n, *cells]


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
        rows += [time_solve(n, options.rounds) for n in options.sizes]
    pools = (f"{pool['internal_api']} {pool['num_threads']}" for pool in threadpool_info())
    print(f"Linear algebra. NumPy {np.__version__}; threads: {', '.join(pools)}\n")
    print_table(["Work", "n", "hpdev GFLOP/s", "NumPy GFLOP/s", "Ratio", "Target", ""], rows)


if __name__ == "__main__":
    with hpdev.use_device("cpu"):
        main()
