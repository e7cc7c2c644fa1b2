"""The Shimizu-Morioka spectrum from heyoka's batch integrator and variational equations."""

import functools

import heyoka
import numpy as np

INTERVAL = 5.0  # time between orthonormalisations
FRAME = np.array([[0.6, 0.8, 0.0], [0.48, -0.36, 0.8], [0.64, -0.48, -0.6]])


@functools.cache
def integrator(batch: int, tol: float):
    x, y, z = heyoka.make_vars("x", "y", "z")
    alpha, lam = heyoka.par[0], heyoka.par[1]
    equations = [(x, y), (y, x - lam * y - x * z), (z, x * x - alpha * z)]
    variational = heyoka.var_ode_sys(equations, heyoka.var_args.vars, order=1)
    return heyoka.taylor_adaptive_batch(
        variational, np.zeros((3, batch)), tol=tol, compact_mode=False, fast_math=True
    )


def orthonormalise(frames: np.ndarray) -> np.ndarray:
    """Modified Gram-Schmidt in place over (batches, component, vector, lane); gives log lengths."""
    lengths = np.empty((3, *frames[:, 0, 0].shape))
    for k in range(3):
        vector = frames[:, :, k]
        for j in range(k):
            vector -= np.einsum("bil,bil->bl", vector, frames[:, :, j])[:, None] * frames[:, :, j]
        lengths[k] = np.sqrt(np.einsum("bil,bil->bl", vector, vector))
        vector /= lengths[k][:, None]
    return np.log(lengths)


def in_batches(points: np.ndarray, start, batch: int) -> tuple[np.ndarray, np.ndarray]:
    """The parameters and the first states, with their frames, as (batches, number, lane)."""
    groups = points.reshape(-1, batch, 2).transpose(0, 2, 1).copy()
    states = np.empty((len(groups), 12, batch))
    states[:] = np.concatenate([start, FRAME.ravel()])[:, None]
    return groups, states


def propagate(solver, groups: np.ndarray, states: np.ndarray, time: float) -> None:
    state, parameters, propagate_for = solver.state, solver.pars, solver.propagate_for
    for saved, values in zip(states, groups, strict=True):
        state[:], parameters[:] = saved, values
        propagate_for(time)
        saved[:] = state


def integrate(points: np.ndarray, start, transient: float, time: float, batch: int, tol: float):
    """The same equations in one call for each batch. It gives end states, and no exponents."""
    groups, states = in_batches(points, start, batch)
    propagate(integrator(batch, tol), groups, states, transient + time)
    return states[:, :3].transpose(0, 2, 1).reshape(-1, 3)


def solve(points: np.ndarray, start, transient: float, time: float, batch: int, tol: float):
    """`points` has a row of (alpha, lambda) for each point; its length is a multiple of `batch`."""
    solver = integrator(batch, tol)
    groups, states = in_batches(points, start, batch)
    frames = states[:, 3:].reshape(len(groups), 3, 3, batch)
    total = np.zeros((3, len(groups), batch))
    for interval in range(round((transient + time) / INTERVAL)):
        propagate(solver, groups, states, INTERVAL)
        growth = orthonormalise(frames)
        if interval * INTERVAL >= transient:
            total += growth
    return total.reshape(3, -1).T / time
