"""Delays and networks. Prints Markdown tables.

python benchmarks/models.py [delays] [networks]
"""

import argparse
import itertools
import os
import tempfile
import time
from functools import partial
from unittest import mock

import numpy as np
from timing import print_table, race, verdict

import hpdev
from hpdev import systems

ROUNDS = 3
SIDE = 12
TOLERANCES = 1e-2 * 0.3 ** np.arange(10)
ROSSLER_RING = """
    x[i]' = -y[i] - z[i] + k*(x[i+1] - 2*x[i] + x[i-1]) for i in 1..N
    y[i]' = x[i] + 0.2*y[i] for i in 1..N
    z[i]' = 0.2 + z[i]*(x[i] - 5.7) for i in 1..N
    x[i](0) = 5*sin(i), y[i](0) = 5*cos(i), z[i](0) = 0.1 for i in 1..N
    N = 500; k = 0.02
"""


def time_delays():
    """The error is the median over the regular points, beside a far longer and tighter run. The
    peer takes the loosest tolerance that is as exact as hpdev, or nearly as its own tightest."""
    import peer_jitcdde as peer

    system = systems.mackey_glass
    grid = {name: np.linspace(*ends, SIDE) for name, ends in system.window.items()}
    points = np.array(list(itertools.product(*grid.values())))
    ours = partial(hpdev.lyapunov, system, grid, device="cpu", progress=False)
    chart, exact = ours(), ours(tol=1e-9, time=1e6)
    is_regular = np.isin(exact.regime, [1, 2]) & np.isfinite(chart.exponents).all(axis=-1)
    wanted = exact.exponents[is_regular]

    def error_of(exponents):
        return np.median(np.abs(exponents - wanted).max(axis=-1))

    peer.compile_once()
    run = chart.settings["transient"], chart.settings["time"]
    threads = len(os.sched_getaffinity(0))
    regular = points[is_regular.ravel()]
    errors = [error_of(peer.chart(regular, *run, each, threads)) for each in TOLERANCES]
    error = error_of(chart.exponents[is_regular])
    place = next(k for k, each in enumerate(errors) if each <= max(error, 1.2 * min(errors)))
    theirs = partial(peer.chart, points, *run, TOLERANCES[place], threads)
    seconds = race({"hpdev": ours, "jitcdde": theirs}, ROUNDS)
    cells = [f"{TOLERANCES[place]:.1e}", f"{error:.1e}", f"{errors[place]:.1e}"]
    cells += [f"{each:.3f}" for each in seconds.values()]
    print_table(
        ["work", "rtol", "error", "peer's", "s", "peer's", "ratio", "target", ""],
        [["Mackey-Glass", *cells, *verdict(seconds["jitcdde"] / seconds["hpdev"], 20)]],
    )


def seconds_to_compile(text, units):
    """From the text to the end of a run of no length to speak of, with an empty cache."""
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, HPDEV_CACHE_DIR=cache):
        start = time.perf_counter()
        system = hpdev.ODE(text, params={"N": units})
        hpdev.lyapunov(system, {"k": []}, count=1, device="cpu")
        return time.perf_counter() - start


def time_networks():
    compiles = {units: seconds_to_compile(ROSSLER_RING, units) for units in (50, 500, 1365)}
    rows = [
        [f"{units} units: compile", f"{seconds:.2f}", *verdict(3 / seconds, 1)]
        for units, seconds in compiles.items()
    ]
    run = partial(hpdev.lyapunov, count=1, device="cpu", progress=False)
    rings = {units: hpdev.ODE(ROSSLER_RING, params={"N": units}) for units in (50, 500)}
    sweep = {"k": np.linspace(0.01, 0.05, 32)}
    seconds = race({units: partial(run, ring, sweep) for units, ring in rings.items()}, ROUNDS)
    growth = seconds[500] / seconds[50]
    rows.append([f"500 units: {growth:.1f} x 50", f"{seconds[500]:.2f}", *verdict(13 / growth, 1)])
    indexed = systems.lorenz_96.replace(params={"N": 40})
    lines = (
        f"x{i}' = (x{(i + 1) % 40} - x{(i - 2) % 40})*x{(i - 1) % 40} - x{i} + F" for i in range(40)
    )
    typed = hpdev.ODE("\n".join(lines), params={"F": 8}, x0=indexed.x0)
    options = {
        "sweep": {"F": np.linspace(6, 10, 64)},
        "x0": indexed.x0,
        "time": 200,
        "transient": 20,
    }
    forms = {"indexed": indexed, "typed": typed}
    seconds = race({name: partial(run, each, **options) for name, each in forms.items()}, ROUNDS)
    ratio = seconds["typed"] / seconds["indexed"]
    rows.append(["Lorenz-96, indexed", f"{seconds['indexed']:.3f}", *verdict(ratio, 0.9)])
    print_table(["work", "s", "ratio", "target", ""], rows)


if __name__ == "__main__":
    parts = {"delays": time_delays, "networks": time_networks}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=" or ".join(parts))
    for part in parser.parse_args().parts or parts:
        parts[part]()
