"""Lyapunov charts beside Numba and heyoka, on the same threads. Prints Markdown tables."""

import functools
import os
import subprocess
import sys
import tempfile

import numba
import numpy as np
import peer_heyoka
import peer_numba
import peer_numba_flows
from flows import Flow, Problem
from precision_problems import hpdev_frame
from timing import print_table, race
from workers import Workers

import hpdev

SYSTEM = hpdev.systems.shimizu_morioka
GRID = {"alpha": np.linspace(0.2, 0.7, 64), "lambda": np.linspace(0.6, 1.2, 64)}
POINTS = np.stack(np.meshgrid(*GRID.values(), indexing="ij"), axis=-1).reshape(-1, 2)
START = (0.1, 0.1, 0.1)
TIME, TRANSIENT, DT = 200, 100, 0.01
THREADS = numba.get_num_threads()
ROUNDS = 7


def chart(x0=START, time=TIME, transient=TRANSIENT, **options):
    result = hpdev.lyapunov(
        SYSTEM, GRID, time=time, transient=transient, x0=x0, progress=False, **options
    )
    return result.exponents.reshape(-1, 3)


def descending(exponents):
    return -np.sort(-exponents)


def check_agreement(ours, theirs):
    """Many orbits are chaotic, so only the median point can agree."""
    difference = np.median(np.abs(ours - descending(theirs)))
    if not difference < 1e-3:
        raise SystemExit(f"the peer's exponents differ from ours by {difference:.1e}")


def row(work, peer, ours, theirs, target):
    return [work, peer, f"{1e3 * ours:.1f}", f"{1e3 * theirs:.1f}", f"{theirs / ours:.2f}", target]


def against_numba():
    variants = {
        "Numba, Gram-Schmidt every step": (1, False, "7"),
        "Numba, Gram-Schmidt every 50 steps": (50, False, "7"),
        "Numba, every 50 steps, last exponent from the trace": (50, True, "none"),
    }
    arguments = (*POINTS.T.copy(), START, DT, round(TRANSIENT / DT), round(TIME / DT))
    contenders = {"hpdev": functools.partial(chart, dt=DT)}
    for name, (interval, use_trace, _) in variants.items():
        solver = peer_numba.make_solver(interval, use_trace, hpdev_frame(len(START)))
        contenders[name] = functools.partial(solver, *arguments)
        # After a transient, hpdev leaves the swing of the speed out of the zero exponent.
        check_agreement(whole_chart(dt=DT), solver(*arguments[:-2], 0, sum(arguments[-2:])))
    best = race(contenders, ROUNDS)
    return [
        row("RK4, `dt=0.01`", name, best["hpdev"], best[name], target)
        for name, (_, _, target) in variants.items()
    ]


def problem_with(interval):
    """For peers that have no transient, with this time between Gram-Schmidts."""
    time = TRANSIENT + TIME
    text = SYSTEM.text.replace("lambda", "damping")  # SymPy reads it as Python
    flow = Flow(text, ("alpha", "damping"), (), len(START))
    starts = np.tile(START, (len(POINTS), 1))
    return Problem(flow, POINTS, starts, hpdev_frame(flow.size), time, round(time / interval))


whole_chart = functools.partial(chart, time=TRANSIENT + TIME, transient=0)


def against_numba_in_simd():
    contenders = {
        "hpdev": functools.partial(chart, dt=DT),
        "Numba": functools.partial(peer_numba_flows.solve, problem_with(50 * DT), DT),
    }
    check_agreement(whole_chart(dt=DT), contenders["Numba"]())
    best = race(contenders, ROUNDS)
    return [row("RK4, `dt=0.01`", "Numba, points in SIMD lanes", *best.values(), "none")]


def run_heyoka(workers, task, batch, tol=1e-5):
    return workers.solve(functools.partial(task, batch=batch), problem_with(5), tol, run=batch)


def race_heyoka(workers, task, name, target):
    """The row of its fastest size of batch, and that size."""
    peers = {n: functools.partial(run_heyoka, workers, task, n) for n in (8, 16, 32, 64)}
    best = race({"hpdev": chart, **peers}, ROUNDS)
    batch = min(peers, key=best.__getitem__)
    peer = f"{name}, batches of {batch}"
    return row("default settings", peer, best["hpdev"], best[batch], target), batch


def check_end_states(theirs):
    """Most orbits are chaotic, so only the others can end at the same state."""
    ours = hpdev.lyapunov(SYSTEM, GRID, time=TIME, transient=TRANSIENT, x0=START).final
    difference = np.quantile(np.abs(ours.reshape(-1, 3) - theirs).max(axis=1), 0.1)
    if not difference < 1e-2:
        raise SystemExit(f"the peer's end states differ from ours by {difference:.1e}")


def against_heyoka():
    workers = Workers(THREADS)
    bare, batch = race_heyoka(workers, peer_heyoka.integrate, "heyoka, no Gram-Schmidt", "3")
    check_end_states(run_heyoka(workers, peer_heyoka.integrate, batch))
    driven, batch = race_heyoka(workers, peer_heyoka.solve, "heyoka", "10")
    theirs = descending(run_heyoka(workers, peer_heyoka.solve, batch))
    exact = descending(run_heyoka(workers, peer_heyoka.solve, 8, 1e-12))
    check_agreement(whole_chart(), theirs)
    ours = np.abs(whole_chart() - whole_chart(tol=1e-12))
    return [driven, bare], {"hpdev": ours, "heyoka": np.abs(theirs - exact)}


def against_float64():
    rows = []
    for work, options in [("RK4, `dt=0.01`", {"dt": DT}), ("default settings", {})]:
        charts = {
            dtype: functools.partial(chart, dtype=dtype, **options)
            for dtype in ("float32", "float64")
        }
        check_agreement(charts["float32"](), charts["float64"]())
        best = race(charts, ROUNDS)
        rows.append(row(f"{work}, float32", "float64", best["float32"], best["float64"], "1.7"))
    return rows


def find_sensitive_points():
    """Those where moving the start by the tolerance moves the exact answer by over 1e-4.

    Their orbits are chaotic, at least for a while. Any error grows there, so two runs differ by the
    sampling error, whatever the integrator.
    """
    exact = whole_chart(tol=1e-12)
    nudged = (whole_chart(tol=1e-12, x0=START + 1e-5 * axis) for axis in np.eye(3))
    return np.max([np.abs(other - exact) for other in nudged], axis=(0, 2)) > 1e-4


def error_rows(errors):
    sensitive = find_sensitive_points()
    return [
        [name, f"{chosen.sum()} {label}", *(f"{e:.0e}" for e in np.quantile(worst, [0.5, 0.99, 1]))]
        for label, chosen in [("regular", ~sensitive), ("sensitive", sensitive)]
        for name, error in errors.items()
        for worst in [error[chosen].max(axis=1)]
    ]


def with_decaying_points():
    def lorenz(lowest_r):
        grid = {"sigma": np.linspace(5, 15, 16), "r": np.linspace(lowest_r, 30, 64)}
        return hpdev.lyapunov(hpdev.systems.lorenz, grid, time=2000, dt=0.01, progress=False)

    best = race({"some": lambda: lorenz(0.1), "none": lambda: lorenz(2)}, 3)
    return [
        "Lorenz chart with some r < 1, over one without",
        f"{best['some'] / best['none']:.2f}",
        "1.5",
    ]


def first_chart_times():
    program = (
        "import time, hpdev; start = time.perf_counter(); "
        "hpdev.lyapunov(hpdev.systems.rossler, time=1); print(time.perf_counter() - start)"
    )
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "HPDEV_CACHE_DIR": cache}
        cold, warm = (
            float(subprocess.check_output([sys.executable, "-c", program], env=environment))
            for _ in range(2)
        )
    return [
        ["first chart of a new system, seconds", f"{cold:.2f}", "1.5"],
        ["the same in a later process, seconds", f"{warm:.3f}", "no compiling"],
    ]


def main():
    print(f"Shimizu-Morioka, 64 x 64, time {TIME} after {TRANSIENT}, {THREADS} threads\n")
    heyoka_rows, errors = against_heyoka()
    header = ["hpdev", "peer", "hpdev, ms", "peer, ms", "ratio", "target"]
    numba_rows = against_numba() + against_numba_in_simd()
    print_table(header, numba_rows + heyoka_rows + against_float64())
    print("\nEach point's largest error at tol=1e-5, against the same program at tol=1e-12\n")
    print_table(["program", "points", "median", "99%", "largest"], error_rows(errors))
    print()
    print_table(["measure", "result", "at most"], [with_decaying_points(), *first_chart_times()])


if __name__ == "__main__":
    with hpdev.use_device("cpu"):
        main()
