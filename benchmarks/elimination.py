"""Stacks, complex types, mixed precision, the checks and echelon forms, on the CPU.

python benchmarks/elimination.py [--only stacks|complex|options] [--rounds 5]
"""

import argparse
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from timing import print_table, race, verdict

import hpdev
from hpdev import _core

ITEMS = 100_000
SMALL_ORDERS = (3, 4, 5, 6, 7, 8, 12, 16)
COMPLEX_ORDERS = (1000, 1501, 2000)
Row = list[object]


def uniform(dtype: type[np.inexact], *shape: int) -> NDArray[np.inexact]:
    real, imaginary = np.random.default_rng(shape).uniform(-1, 1, (2, *shape))
    return (real + 1j * imaginary if issubclass(dtype, np.complexfloating) else real).astype(dtype)


def row(work: str, n: int, peer: str, seconds: dict[str, float], target: float | None) -> Row:
    times = [f"{1e3 * seconds[name]:.2f}" for name in ("hpdev", peer)]
    return [work, n, peer, *times, *verdict(seconds[peer] / seconds["hpdev"], target)]


def check_product(a: NDArray, b: NDArray) -> None:
    tolerance = 8 * a.shape[-1] * np.finfo(a.dtype).eps
    np.testing.assert_allclose(hpdev.matmul(a, b), a @ b, rtol=0, atol=tolerance)


def check_solution(a: NDArray, x: NDArray, b: NDArray) -> None:
    """HPL's residual test, for each matrix of a stack."""

    def norm(matrices: NDArray) -> NDArray:
        return abs(matrices).sum(axis=-1).max(axis=-1)

    scale = np.finfo(x.dtype).eps / 2 * a.shape[-1] * (norm(a) * norm(x) + norm(b))
    np.testing.assert_array_less(norm(a @ x - b) / scale, 16)


def adding(a: NDArray, b: NDArray, pool: ThreadPoolExecutor, threads: int) -> Callable[[], object]:
    """The memory limit: it reads and writes what a product does, and computes next to nothing."""

    def add() -> NDArray:
        c = np.empty_like(a)
        list(pool.map(np.add, *(np.array_split(each, threads) for each in (a, b, c))))
        return c

    return add


def time_stack_products(dtype: type[np.inexact], n: int, rounds: int) -> Iterator[Row]:
    a, b = uniform(dtype, 2, ITEMS, n, n)
    check_product(a, b)
    threads = _core.configuration()["threads"]
    with ThreadPoolExecutor(threads) as pool:
        contenders = {"hpdev": lambda: hpdev.matmul(a, b), "NumPy": lambda: a @ b}
        seconds = race(contenders | {"memory": adding(a, b, pool, threads)}, rounds)
    yield row(f"stack of products, {dtype.__name__}", n, "NumPy", seconds, 1.5)
    yield row("", n, "memory", seconds, None)


def time_solve(work: str, a: NDArray, b: NDArray, target: float, rounds: int) -> Row:
    check_solution(a, hpdev.solve(a, b, check=False), b)
    contenders = {
        "hpdev": lambda: hpdev.solve(a, b, check=False),
        "NumPy": lambda: np.linalg.solve(a, b),
    }
    return row(f"{work}, {a.dtype}", a.shape[-1], "NumPy", race(contenders, rounds), target)


def reading(a: NDArray, b: NDArray, pool: ThreadPoolExecutor, threads: int) -> Callable[[], object]:
    """The memory limit of a solve: it reads a and b, and writes as much as b."""

    def read_share(matrices: NDArray, sides: NDArray, solutions: NDArray) -> None:
        np.add(sides, matrices.max(), out=solutions)

    def read() -> NDArray:
        x = np.empty_like(b)
        list(pool.map(read_share, *(np.array_split(each, threads) for each in (a, b, x))))
        return x

    return read


def time_stack_solves(dtype: type[np.inexact], n: int, rounds: int) -> Iterator[Row]:
    a, b = uniform(dtype, ITEMS, n, n), uniform(dtype, ITEMS, n, 1)
    check_solution(a, hpdev.solve(a, b, check=False), b)
    threads = _core.configuration()["threads"]
    with ThreadPoolExecutor(threads) as pool:
        contenders = {
            "hpdev": lambda: hpdev.solve(a, b, check=False),
            "NumPy": lambda: np.linalg.solve(a, b),
            "memory": reading(a, b, pool, threads),
        }
        seconds = race(contenders, rounds)
    yield row(f"stack of solves, {dtype.__name__}", n, "NumPy", seconds, 10 if n <= 8 else 5)
    yield row("", n, "memory", seconds, None)


def time_stacks(rounds: int) -> Iterator[Row]:
    for dtype in (np.float64, np.float32):
        for time_stack in (time_stack_solves, time_stack_products):
            for n in SMALL_ORDERS:
                yield from time_stack(dtype, n, rounds)


def time_complex_product(dtype: type[np.inexact], n: int, rounds: int) -> Row:
    a, b = uniform(dtype, 2, n, n)
    check_product(a, b)
    seconds = race({"hpdev": lambda: hpdev.matmul(a, b), "NumPy": lambda: a @ b}, rounds)
    return row(f"matmul, {dtype.__name__}", n, "NumPy", seconds, 0.9)


def time_complex(rounds: int) -> Iterator[Row]:
    for dtype in (np.complex128, np.complex64):
        for n in COMPLEX_ORDERS:
            yield time_complex_product(dtype, n, rounds)
        for n in COMPLEX_ORDERS:
            yield time_solve("solve", uniform(dtype, n, n), uniform(dtype, n, 1), 1, rounds)


def time_option(n: int, options: dict, plain: dict, target: float, rounds: int) -> Row:
    a, b = uniform(np.float64, n, n), uniform(np.float64, n, 1)
    check_solution(a, hpdev.solve(a, b, **options), b)
    names = [
        ", ".join(f"{key}={value}" for key, value in each.items()) for each in (options, plain)
    ]
    contenders = {
        "hpdev": lambda: hpdev.solve(a, b, **options),
        names[1]: lambda: hpdev.solve(a, b, **plain),
    }
    return row(names[0], n, names[1], race(contenders, rounds), target)


def time_eliminate(n: int, rank: int, rounds: int) -> Row:
    full, b = uniform(np.float64, n, n), uniform(np.float64, n, 1)
    a = uniform(np.float64, n, rank) @ uniform(np.float64, rank, n)
    reachable = a @ b
    found = hpdev.eliminate(a, reachable)
    np.testing.assert_equal((found.rank, found.consistent), (rank, True))
    contenders = {
        "hpdev": lambda: hpdev.eliminate(a, reachable).nullspace,
        "check=False": lambda: hpdev.solve(full, b, check=False),
    }
    return row(f"eliminate, rank {rank}", n, "check=False", race(contenders, rounds), 1 / 4)


def time_exact(n: int, rank: int, rounds: int) -> Row:
    random = np.random.default_rng(0)
    floats = random.integers(-9, 10, (n, rank)).astype(float) @ random.integers(-9, 10, (rank, n))
    integers = floats.astype(int)
    np.testing.assert_equal(hpdev.eliminate(integers).rank, rank)
    contenders = {
        "hpdev": lambda: hpdev.eliminate(integers),
        "as floats": lambda: hpdev.eliminate(floats),
    }
    return row(
        f"eliminate, integers of rank {rank}", n, "as floats", race(contenders, rounds), None
    )


def time_options(rounds: int) -> Iterator[Row]:
    """Each beside hpdev's own work in float64."""
    for check in (False, True):
        yield time_option(4000, {"mixed": True, "check": check}, {"check": check}, 1.4, rounds)
    yield time_eliminate(4000, 3000, rounds)
    yield time_exact(2000, 1500, rounds)


def main() -> None:
    parts = {"stacks": time_stacks, "complex": time_complex, "options": time_options}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(parts))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print(f"Elimination. NumPy {np.__version__}; a stack has {ITEMS} matrices\n")
    for name in [options.only] if options.only else parts:
        header = ["Work", "n", "Peer", "hpdev ms", "Peer ms", "Ratio", "Target", ""]
        print_table(header, parts[name](options.rounds))


if __name__ == "__main__":
    with hpdev.use_device("cpu"):
        main()
