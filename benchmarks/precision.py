"""Lyapunov spectra of five flows at equal error, beside heyoka, Numba, JAX and pynamicalsys.

Each program climbs a ladder of tolerances or steps. Its error is its distance from heyoka at a
tight tolerance, started from the same tangent vectors. hpdev runs in two ways, and the faster
counts: without a transient, like the peers, and with one, which lets orbits settle. The error of
the second is its distance from itself at that tolerance, in the same run or in a longer one.

Errors are measured at regular points. On a chaotic orbit any error grows until two runs differ by
the sampling error, so there each program is timed with the settings that it needed at the others.
"""

import argparse
import dataclasses
import functools
import importlib.metadata
import math

import numba
import numpy as np
import peer_heyoka
import peer_jax_flows
import peer_numba_flows
import peer_pynamicalsys
import precision_plot
from flows import Problem
from heyoka import recommended_simd_size
from ladders import ROUNDS, SMALLEST_ERROR, STATED_ERROR, Ladder, Solver
from precision_problems import CASES, CHAOTIC, REGULAR, Case, make_problem, solve_with_hpdev
from threadpoolctl import threadpool_limits
from timing import print_table, race, verdict
from workers import Workers

import hpdev

TARGET = 3
PEERS = ["heyoka", "Numba", "JAX", "pynamicalsys"]
THREADS = numba.get_num_threads()
SIMD = recommended_simd_size()

TOLERANCES = 10.0 ** -np.arange(2, 12)
# heyoka takes its order from the tolerance, and its step from the order: one of these for each.
TAYLOR_TOLERANCES = np.exp(1.0 - 2 * np.arange(3, 13))
STEPS = 2.0 ** -np.arange(14)
REFERENCE_TOLERANCE = 1e-12
LONGER = 10
SETTLING = "hpdev, settling"


def heyoka_solver(workers: Workers, batch: int) -> Solver:
    peer = functools.partial(peer_heyoka.solve, batch=batch)
    return functools.partial(workers.solve, peer, run=batch)


def fastest_heyoka(workers: Workers, problem: Problem) -> Solver:
    """Wider batches spend less time in Python, and more waiting for their slowest lane."""
    if not problem.flow.is_small:
        return heyoka_solver(workers, SIMD)
    solvers = {str(batch): heyoka_solver(workers, batch) for batch in (SIMD, 2 * SIMD, 4 * SIMD)}
    trials = {k: functools.partial(s, problem, TAYLOR_TOLERANCES[3]) for k, s in solvers.items()}
    best = race(trials, rounds=3)
    return solvers[min(best, key=best.__getitem__)]


def pynamicalsys_ladder(workers: Workers, problem: Problem) -> Ladder:
    """It is given a sample of the points, as it is slow; and it has a first frame of its own."""
    frame = peer_pynamicalsys.first_frame(problem.flow.size)
    count = THREADS * (4 if problem.flow.is_small else 2)
    chosen = (2 * np.arange(count) + 1) * len(problem.points) // (2 * count)
    sample = dataclasses.replace(problem[chosen], frame=frame)
    whole_batches = sample[np.arange(max(SIMD * THREADS, count)) % count]
    reference = heyoka_solver(workers, SIMD)(whole_batches, REFERENCE_TOLERANCE)[:count]
    ladder = Ladder(functools.partial(workers.solve, peer_pynamicalsys.solve), sample)
    return ladder.climb(TOLERANCES[2::2], reference)


def measure(workers: Workers, case: Case) -> dict[str, Ladder]:
    problem = make_problem(case, THREADS, REGULAR)
    reference = heyoka_solver(workers, SIMD)(problem, REFERENCE_TOLERANCE)
    ours, settling = (functools.partial(solve_with_hpdev, case.system, s) for s in (0, 1 / 11))
    longer = dataclasses.replace(problem, time=LONGER * problem.time)
    own = np.array([settling(each, REFERENCE_TOLERANCE) for each in (problem, longer)])
    jax = functools.partial(workers.solve, peer_jax_flows.solve)
    heyoka = fastest_heyoka(workers, problem)
    ladders = {
        "hpdev": Ladder(ours, problem).climb(TOLERANCES, reference),
        SETTLING: Ladder(settling, problem).climb(TOLERANCES, own),
        "heyoka": Ladder(heyoka, problem).climb(TAYLOR_TOLERANCES, reference),
        "Numba": Ladder(peer_numba_flows.solve, problem).climb(STEPS, reference),
        "JAX": Ladder(jax, problem).climb(STEPS, reference),
        "pynamicalsys": pynamicalsys_ladder(workers, problem),
    }
    for name, ladder in ladders.items():
        if name != SETTLING and math.isnan(ladder.cost_at(STATED_ERROR)):
            raise SystemExit(f"{name} stays {ladder.rungs[-1].error:.1e} away from the reference")
    for _ in range(ROUNDS):
        for ladder in ladders.values():
            ladder.take_turn()
    return ladders


def measure_in_chaos(case: Case, regular: dict[str, Ladder]) -> dict[str, Ladder]:
    """pynamicalsys is left out: it has its own sample of points, and is far behind."""
    problem = make_problem(case, THREADS, CHAOTIC)
    ladders = {name: regular[name].moved_to(problem) for name in ["hpdev", SETTLING, *PEERS[:-1]]}
    for _ in range(ROUNDS):
        for ladder in ladders.values():
            ladder.take_turn()
    return ladders


def our_cost(ladders: dict[str, Ladder], error: float) -> float:
    return np.fmin(ladders["hpdev"].cost_at(error), ladders[SETTLING].cost_at(error))


def ratios(ladders: dict[str, Ladder], error: float) -> dict[str, float]:
    ours = our_cost(ladders, error)
    return {peer: ladders[peer].cost_at(error) / ours for peer in PEERS if peer in ladders}


def verdict_row(system: str, ladders: dict[str, Ladder]) -> list[str]:
    each = ratios(ladders, STATED_ERROR)
    best = min(each, key=each.__getitem__)
    milliseconds = 1e3 * our_cost(ladders, STATED_ERROR)
    return [system, f"{milliseconds:.3g}", best, *verdict(each[best], TARGET)]


def print_results(results: dict[str, dict[str, Ladder]]) -> None:
    versions = ", ".join(f"{peer} {importlib.metadata.version(peer)}" for peer in PEERS)
    print(f"Full spectra at an error of {STATED_ERROR:.0e}, on {THREADS} threads; {versions}\n")
    header = ["system", "hpdev, ms a point", "best peer", "ratio", "target", "verdict"]
    print_table(header, [verdict_row(*result) for result in results.items()])
    print("At chaotic points, with the same settings\n")
    chaotic = {system: measure_in_chaos(CASES[system], each) for system, each in results.items()}
    print_table(header, [verdict_row(*result) for result in chaotic.items()])
    print("The ratio to each peer; blank where its ladder ends before that error\n")
    rows = [
        [system, f"{error:.0e}", *("" if math.isnan(r) else f"{r:.2f}" for r in each.values())]
        for system, ladders in results.items()
        for error in (1e-3, STATED_ERROR, SMALLEST_ERROR)
        for each in [ratios(ladders, error)]
    ]
    print_table(["system", "error", *PEERS], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=CASES, metavar="SYSTEM", help=", ".join(CASES))
    parser.add_argument("--plot", metavar="FILE", help="draw work against precision as a PNG")
    options = parser.parse_args()
    workers = Workers(THREADS)
    results = {s: measure(workers, CASES[s]) for s in ([options.only] if options.only else CASES)}
    print_results(results)
    if options.plot:
        precision_plot.draw(results, THREADS, options.plot)


if __name__ == "__main__":
    with hpdev.use_device("cpu"), threadpool_limits(THREADS, "openmp"):
        main()
