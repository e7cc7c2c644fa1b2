"""One call on 4 x 4 matrices, where the time is nearly all overhead.

python benchmarks/overhead.py [--rounds 3]
"""

import argparse
import functools
import timeit

import numpy as np
from timing import print_table, race, verdict

import hpdev

# Reading the clock, or calling a lambda, would be a tenth of one call.
CALLS = 200
# hpdev's statement, NumPy's, and the target.
CASES = [
    ("hpdev.matmul(a, b)", "np.matmul(a, b)", 1),
    ("hpdev.matmul(a, v)", "np.matmul(a, v)", 1),
    ("hpdev.matmul(a, b, out)", "np.matmul(a, b, out)", 1),
    ("hpdev.matmul(a, b, device='cpu')", "np.matmul(a, b)", 1),
    ("hpdev.solve(a, v)", "np.linalg.solve(a, v)", 1),
    ("hpdev.solve(a, v, check=False)", "np.linalg.solve(a, v)", 1),
    ("hpdev.solve(a, b)", "np.linalg.solve(a, b)", 1),
    ("hpdev.solve(a, b, check=False)", "np.linalg.solve(a, b)", 1),
    ("hpdev.matmul(a, single)", "np.matmul(a, single)", 1),
    ("hpdev.inv(a)", "np.linalg.inv(a)", None),
    ("hpdev.det(a)", "np.linalg.det(a)", 1),
]


def time_case(ours: str, theirs: str, target: float | None, rounds: int) -> list[object]:
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 4, 4))
    arrays = {"a": a, "b": b, "v": b[0], "out": np.empty_like(b), "single": b.astype(np.float32)}
    names = {"hpdev": hpdev, "np": np, **arrays}
    np.testing.assert_allclose(np.copy(eval(ours, names)), eval(theirs, names), rtol=1e-10)
    timers = {each: timeit.Timer(each, globals=names) for each in (ours, theirs)}
    seconds = race({each: functools.partial(timers[each].timeit, CALLS) for each in timers}, rounds)
    times = [f"{1e6 * seconds[each] / CALLS:.2f}" for each in (ours, theirs)]
    return [ours, *times, *verdict(seconds[theirs] / seconds[ours], target)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    print(f"Overhead. NumPy {np.__version__}; a, b and out are 4 x 4 float64, and v is a vector\n")
    header = ["Call", "hpdev µs", "NumPy µs", "Ratio", "Target", ""]
    print_table(header, [time_case(*case, rounds) for case in CASES])


if __name__ == "__main__":
    main()
