"""Spectra of any flow from pynamicalsys, which takes one point at a time."""

import functools
import math

import numba
import numpy as np
import sympy
from flows import Flow, Problem, parse
from pynamicalsys import ContinuousDynamicalSystem

SEED = 13


def first_frame(size: int) -> np.ndarray:
    """The vectors that pynamicalsys draws from `SEED`, as orthonormal rows."""
    return np.linalg.qr(2 * np.random.RandomState(SEED).rand(size, size) - 1).Q.T


def as_callback(flow: Flow, values: np.ndarray) -> object:
    """A C function has the same type for every flow, so pynamicalsys is compiled only once."""
    x, p, _ = parse(flow)
    lines = [f"{name} = state[{i}]" for i, name in enumerate(x)]
    lines += [f"{name} = parameters[{i}]" for i, name in enumerate(p)]
    lines += [f"result = np.zeros({values.shape})"]
    lines += [f"result[{i}] = {sympy.pycode(e)}" for i, e in np.ndenumerate(values) if e != 0]
    scope = {"np": np, "math": math}
    exec(f"def callback(t, state, parameters): {'; '.join(lines)}; return result", scope)
    result = numba.types.Array(numba.float64, values.ndim, "C")
    signature = result(numba.float64, numba.float64[::1], numba.float64[::1])
    return numba.cfunc(signature, fastmath=True)(scope["callback"])


@functools.cache
def system(flow: Flow) -> ContinuousDynamicalSystem:
    x, p, field = parse(flow)
    return ContinuousDynamicalSystem(
        equations_of_motion=as_callback(flow, np.array(field).ravel()),
        jacobian=as_callback(flow, np.array(field.jacobian(x))),
        system_dimension=flow.size,
        number_of_parameters=len(p),
    )


def solve(problem: Problem, tol: float) -> np.ndarray:
    """By its adaptive method, which beats its RK4 at equal error on these flows."""
    solver = system(problem.flow)
    solver.integrator("rk45", atol=tol, rtol=tol)
    return np.array(
        [
            solver.lyapunov(start, problem.time, parameters=point, seed=SEED, endpoint=False)
            for start, point in zip(problem.starts, problem.points, strict=True)
        ]
    )
