"""What a chart on CUDA costs one thread of the host, and the bytes that it moves. It needs no GPU.

python benchmarks/host_share.py [--side 1000] [--rounds 3]

The tests' stand-in plays an H100, and the time inside it is left out. To stub the steps, every
orbit has `max_steps=1`, so that it ends in its first launch.
"""

import argparse
import os
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from timing import print_table

import hpdev

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support import cuda_stand_in

TARGET_SECONDS, TARGET_MEGABYTES = 0.1, 150


def host_seconds(call: Callable[[], object], driver: cuda_stand_in.Controls) -> float:
    inside, start = driver.seconds(), time.perf_counter()
    call()
    return time.perf_counter() - start - (driver.seconds() - inside)


def megabytes(call: Callable[[], object]) -> float:
    with hpdev.profile() as profile:
        call()
    return sum(each.bytes for each in profile.events if each.name.startswith("to ")) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    os.environ.update(
        cuda_stand_in.environment(), CUDA_STAND_IN_DEVICES="90:81920:132", HPDEV_CHECK_DEVICES="0"
    )
    warnings.simplefilter("ignore", hpdev.FailedChartWarning)
    driver, system = cuda_stand_in.Controls(), hpdev.systems.shimizu_morioka
    sweep = {name: np.linspace(*ends, options.side) for name, ends in system.window.items()}
    per_million, rows = 1e6 / options.side**2, []
    for kind in (hpdev.lyapunov, hpdev.kneadings, hpdev.periods):

        def call(kind: Callable[..., object] = kind) -> object:
            return kind(system, sweep, max_steps=1, device="cuda", progress=False)

        with threadpool_limits(1):
            moved = megabytes(call)
            seconds = min(host_seconds(call, driver) for _ in range(options.rounds))
        rows.append([kind.__name__, f"{seconds * per_million:.3f}", f"{moved * per_million:.0f}"])
    header = [
        "For a million points",
        f"Seconds (target {TARGET_SECONDS})",
        f"MB (target {TARGET_MEGABYTES})",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    main()
