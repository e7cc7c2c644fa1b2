"""The systems of the work-against-precision benchmark, and the points at which they are run."""

import math
import warnings
from typing import NamedTuple

import numpy as np
from flows import Flow, Problem

import hpdev
from hpdev import systems

# Between two Gram-Schmidts the vectors grow apart by e to this power, which costs 7 digits of 16.
WIDEST_SPREAD = 16
FEWEST_BLOCKS = 10
# At an equilibrium there is nothing to integrate.
REGULAR = [hpdev.Regime.PERIODIC, hpdev.Regime.QUASIPERIODIC]
CHAOTIC = [hpdev.Regime.CHAOTIC, hpdev.Regime.HYPERCHAOTIC]


class Case(NamedTuple):
    system: hpdev.ODE
    window: dict[str, tuple[float, float]]
    time: float
    points_per_thread: int


def lorenz_96(n: int) -> hpdev.ODE:
    sides = (
        f"x{i}' = (x{(i + 1) % n} - x{(i - 2) % n})*x{(i - 1) % n} - x{i} + F" for i in range(n)
    )
    return hpdev.ODE("\n".join(sides), params={"F": 8})


CASES = {
    "Lorenz": Case(systems.lorenz, systems.lorenz.window, 100, 256),
    "Rössler": Case(systems.rossler, systems.rossler.window, 500, 512),
    "Hindmarsh-Rose": Case(systems.hindmarsh_rose, systems.hindmarsh_rose.window, 1000, 256),
    "Thomas": Case(systems.thomas, systems.thomas.window, 1000, 256),
    "Lorenz-96": Case(lorenz_96(40), {"F": (1, 5)}, 50, 16),
}


def hpdev_frame(size: int) -> np.ndarray:
    """The vectors of `hp_frame_seed` in kernels/tangent/frame.h, as orthonormal rows."""
    bits = np.arange(1, size * size + 1, dtype=np.uint32) * 0x9E3779B9
    bits = (bits ^ bits >> 15) * 0x85EBCA6B
    bits = (bits ^ bits >> 13) * 0xC2B2AE35
    return np.linalg.qr(((bits >> 12) / 2**19 - 1).reshape(size, size).T).Q.T


def make_problem(case: Case, threads: int, regimes: list[hpdev.Regime]) -> Problem:
    """Orbits of these regimes from all over the window, each of which starts on its attractor."""
    system, count = case.system, case.points_per_thread * threads
    side = math.ceil((4 * count) ** (1 / len(case.window)))
    grid = {name: np.linspace(*ends, side) for name, ends in case.window.items()}
    chart = hpdev.lyapunov(system, grid, time=case.time, transient=4 * case.time, progress=False)
    fits = np.isin(chart.regime, regimes)
    chosen = np.linspace(0, fits.sum() - 1, count).round().astype(int)
    everywhere = np.stack(np.meshgrid(*grid.values(), indexing="ij"), axis=-1)
    points, starts, rates = (a[fits][chosen] for a in (everywhere, chart.final, chart.exponents))
    flow = Flow(system.text, tuple(grid), tuple(system.params.items()), len(system.variables))
    spread = np.max(rates[:, 0] - rates[:, flow.vectors - 1]) * case.time
    blocks = max(FEWEST_BLOCKS, math.ceil(spread / WIDEST_SPREAD))
    return Problem(flow, points, starts, hpdev_frame(flow.size), case.time, blocks)


def solve_with_hpdev(system: hpdev.ODE, share: float, problem: Problem, tol: float) -> np.ndarray:
    """The run is as long as a peer's, and this share of it is the transient."""
    sweep = {problem.flow.swept: problem.points}
    run = {"time": problem.time * (1 - share), "transient": problem.time * share, "tol": tol}
    with warnings.catch_warnings(action="ignore", category=hpdev.FailedChartWarning):
        return hpdev.lyapunov(system, sweep, x0=problem.starts, progress=False, **run).exponents
