"""Calls on all threads beside the same on one, while other processes keep every core busy.

python benchmarks/busy.py [--rounds 7]
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits
from timing import print_table, verdict

import hpdev

TARGET = 1 / 1.5
TURN_SECONDS = 0.3


def mean_seconds(call: Callable[[], object]) -> float:
    """The mean, since the best time would hide the calls that had to wait."""
    start, calls = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < TURN_SECONDS:
        call()
        calls += 1
    return elapsed / calls


def workloads() -> dict[str, Callable[[], object]]:
    random, work = np.random.default_rng(0), {}
    for n in (100, 300, 1000, 2000):
        a = random.uniform(-1, 1, (n, n))
        work[f"matmul, n = {n}"] = lambda a=a: hpdev.matmul(a, a)
        work[f"solve, n = {n}"] = lambda a=a: hpdev.solve(a, a[0])
    medium, stack = random.uniform(-1, 1, (500, 500)), random.uniform(-1, 1, (10_000, 4, 4))
    work["eliminate, n = 500"] = lambda: hpdev.eliminate(medium)
    work["10000 inverses, n = 4"] = lambda: hpdev.inv(stack)
    for points in (64, 1024):
        r = np.linspace(25, 30, points)
        work[f"Lorenz, {points} points"] = lambda r=r: hpdev.lyapunov(
            hpdev.systems.lorenz, {"r": r}, time=100, progress=False
        )
    return work


def time_call(name: str, call: Callable[[], object], rounds: int) -> list[object]:
    call()
    alone, together = [], []
    for _ in range(rounds):
        with threadpool_limits(1, "openmp"):
            alone.append(mean_seconds(call))
        together.append(mean_seconds(call))
    one, every = statistics.median(alone), statistics.median(together)
    return [name, f"{1e3 * every:.2f}", f"{1e3 * one:.2f}", *verdict(one / every, TARGET)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds, cores = parser.parse_args().rounds, os.sched_getaffinity(0)
    others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in cores]
    try:
        for other, core in zip(others, cores, strict=True):  # or two might share one, by chance
            os.sched_setaffinity(other.pid, {core})
        rows = [time_call(name, call, rounds) for name, call in workloads().items()]
    finally:
        for other in others:
            other.kill()
    print(f"Beside {len(cores)} busy processes\n")
    print_table(["Work", "All threads, ms", "One thread, ms", "Ratio", "Target", ""], rows)


if __name__ == "__main__":
    with hpdev.use_device("cpu"):
        main()
