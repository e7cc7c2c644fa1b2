"""What checkpoints and Dask cost, and how memory and time grow with a chart, on the CPU.

python benchmarks/long_runs.py [--only checkpoint|dask|memory|scaling] [--seconds 60] [--rounds 2]
"""

import argparse
import math
import multiprocessing
import os
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_limits
from timing import print_table

import hpdev

Row = list[str]


def chart(side: int, **options: object) -> Any:
    grid = {"alpha": np.linspace(0.2, 0.7, side), "lambda": np.linspace(0.6, 1.2, side)}
    options = {"time": 1000, "transient": 100, "device": "cpu", "progress": False} | options
    return hpdev.lyapunov(hpdev.systems.shimizu_morioka, grid, **options)


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def side_for(seconds: float) -> int:
    chart(8)
    return round(100 * math.sqrt(seconds / timed(lambda: chart(100))))


def take_turns(one: Callable[[], object], other: Callable[[], object], rounds: int) -> list[float]:
    """The best time of each. The order alternates, since a turn is long enough for drift."""
    best = [math.inf, math.inf]
    for turn in range(rounds):
        for index in (0, 1)[:: -1 if turn % 2 else 1]:
            best[index] = min(best[index], timed((one, other)[index]))
    return best


def at_most(what: str, detail: str, value: float, limit: float) -> Row:
    return [what, detail, f"{value:.3f}", f"{limit:.3f}", "met" if value <= limit else "MISSED"]


def time_checkpoint(options: argparse.Namespace) -> Iterator[Row]:
    side, outside = side_for(options.seconds), []

    def checkpointed() -> None:
        with tempfile.TemporaryDirectory() as folder, hpdev.profile() as profile:
            seconds = timed(lambda: chart(side, checkpoint=folder))
        in_kernels = sum(event.seconds for event in profile.events if event.phase == "kernel")
        outside.append(1 - in_kernels / seconds)

    plain, saved = take_turns(lambda: chart(side), checkpointed, options.rounds)
    detail = f"{side}² points: {saved:.1f} s and {plain:.1f} s"
    yield at_most("With a checkpoint, over without", detail, saved / plain, 1.03)
    yield at_most("Its share outside the kernels", "", min(outside), 0.03)


def time_dask(options: argparse.Namespace) -> Iterator[Row]:
    side = side_for(options.seconds / 3)
    os.environ["OMP_NUM_THREADS"] = "1"  # for the workers
    local = {
        "host": "127.0.0.1",
        "n_workers": 2,
        "threads_per_worker": 1,
        "dashboard_address": None,
    }
    with LocalCluster(**local) as cluster, Client(cluster) as client, threadpool_limits(2):
        np.testing.assert_array_equal(chart(40, executor=client).exponents, chart(40).exponents)
        own, dask = take_turns(
            lambda: chart(side), lambda: chart(side, executor=client), options.rounds
        )
    detail = f"{side}² points: {dask:.1f} s and {own:.1f} s"
    yield at_most("Two Dask workers, over two threads", detail, dask / own, 1 / 0.9)


def peak_megabytes(has_checkpoint: bool) -> tuple[float, float]:
    """Of the whole process, and of its results. Memory does not depend on the time."""
    with tempfile.TemporaryDirectory() as folder:
        result = chart(4000, time=1, transient=0, checkpoint=folder if has_checkpoint else None)
    results = sum(array.nbytes for array in result._arrays.values())
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6, results / 1e6


def measure_memory(_: argparse.Namespace) -> Iterator[Row]:
    for has_checkpoint in (False, True):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            peak, results = fresh.submit(peak_megabytes, has_checkpoint).result()
        what = f"4000² points{' and a checkpoint' * has_checkpoint}: (peak - 200 MB) over results"
        yield at_most(what, f"{peak:.0f} MB and {results:.0f} MB", (peak - 200) / results, 1.3)


def time_scaling(options: argparse.Namespace) -> Iterator[Row]:
    """The small chart runs ten times in a turn, so that both meet the same disturbances."""
    small = side_for(options.seconds / 30)
    large = round(small * math.sqrt(10))
    tenfold, once = take_turns(
        lambda: [chart(small) for _ in range(10)], lambda: chart(large), options.rounds
    )
    ratio = 10 * (once / large**2) / (tenfold / 10 / small**2)
    detail = f"{large}² and {small}² points; {large**2 / once:.0f} points a second"
    yield at_most("Ten times the points, over once", detail, ratio, 11)


def main() -> None:
    parts = {
        "checkpoint": time_checkpoint,
        "dask": time_dask,
        "memory": measure_memory,
        "scaling": time_scaling,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(parts))
    parser.add_argument("--seconds", type=float, default=60, help="of the longest chart")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    names = [options.only] if options.only else parts
    rows = [row for name in names for row in parts[name](options)]
    print("Long runs: the Shimizu-Morioka spectrum\n")
    print_table(["Measure", "Of", "Result", "At most", ""], rows)


if __name__ == "__main__":
    main()
