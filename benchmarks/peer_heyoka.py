"""Spectra of any flow from heyoka's batch integrator, on the variational equations."""

import functools
from typing import Any

import heyoka
import numpy as np
from flows import Flow, Problem, formulas, spectra


def variational_equations(flow: Flow, span: float) -> list[tuple[Any, Any]]:
    """Written out, as `var_ode_sys` would add the vector that the trace makes needless."""
    field, tangent, trace = formulas(flow, heyoka.sin, heyoka.cos)
    x, *frame = (
        heyoka.make_vars(*(f"v{k}_{i}" for i in range(flow.size))) for k in range(flow.vectors + 1)
    )
    p = [heyoka.par[i] for i in range(len(flow.swept))]
    equations = list(zip(x, field(x, p), strict=True))
    for v in frame:
        equations += zip(v, tangent(x, v, p), strict=True)
    # The tolerance is relative to the largest variable, so the trace's integral is kept small:
    # it is the mean over one block, of length `span`.
    return [
        *equations,
        (heyoka.expression("mean_trace"), trace(x, p) * heyoka.expression(1 / span)),
    ]


@functools.cache
def integrator(flow: Flow, span: float, batch: int, tol: float) -> Any:
    equations = variational_equations(flow, span)
    state = np.zeros((len(equations), batch))
    # Unrolled, the code for a large system is too long to compile.
    return heyoka.taylor_adaptive_batch(
        equations, state, tol=tol, compact_mode=not flow.is_small, fast_math=True
    )


def orthonormalise(frames: np.ndarray) -> np.ndarray:
    """In place over (group, vector, component, lane). Gives the logarithms of the lengths."""
    if frames.shape[1] > 2:
        q, r = np.linalg.qr(frames.transpose(0, 3, 2, 1))
        frames[:] = q.transpose(0, 3, 2, 1)
        return np.log(np.abs(np.einsum("glkk->gkl", r)))
    lengths = np.empty_like(frames[:, :, 0])
    vectors = frames.swapaxes(0, 1)
    for k, vector in enumerate(vectors):
        for unit in vectors[:k]:
            vector -= np.einsum("gil,gil->gl", vector, unit)[:, None] * unit
        lengths[:, k] = np.sqrt(np.einsum("gil,gil->gl", vector, vector))
        vector /= lengths[:, k, None]
    return np.log(lengths)


def in_groups(rows: np.ndarray, batch: int) -> np.ndarray:
    return rows.reshape(-1, batch, rows.shape[1]).swapaxes(1, 2).copy()


class Batches:
    """A problem's states, in groups for one integrator. The points are a multiple of `batch`."""

    def __init__(self, problem: Problem, tol: float, batch: int) -> None:
        self.solver = integrator(problem.flow, problem.span, batch, tol)
        self.solver.set_time(0.0)
        rest = np.tile(
            np.append(problem.frame[: problem.flow.vectors], 0), (len(problem.starts), 1)
        )
        self.states = in_groups(np.hstack([problem.starts, rest]), batch)
        self.groups = list(zip(self.states, in_groups(problem.points, batch), strict=True))

    def advance(self, time: float) -> None:
        state, parameters, propagate = (
            self.solver.state,
            self.solver.pars,
            self.solver.propagate_for,
        )
        for saved, values in self.groups:
            state[:], parameters[:] = saved, values
            propagate(time)
            saved[:] = state


def integrate(problem: Problem, tol: float, batch: int) -> np.ndarray:
    """One call for each batch, with no Gram-Schmidt. It gives end states, and no exponents."""
    batches = Batches(problem, tol, batch)
    batches.advance(problem.time)
    return batches.states[:, : problem.flow.size].swapaxes(1, 2).reshape(-1, problem.flow.size)


def solve(problem: Problem, tol: float, batch: int) -> np.ndarray:
    flow, batches = problem.flow, Batches(problem, tol, batch)
    states = batches.states
    frames = states[:, flow.size : -1].reshape(-1, flow.vectors, flow.size, batch)
    growths, traces = np.zeros_like(frames[:, :, 0]), np.zeros_like(states[:, -1])
    for _ in range(problem.blocks):
        batches.advance(problem.span)
        growths += orthonormalise(frames)
        traces += states[:, -1] / problem.blocks
        states[:, -1] = 0
    return spectra(growths.swapaxes(1, 2).reshape(-1, flow.vectors), traces.ravel(), problem)
