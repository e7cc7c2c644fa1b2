"""Spectra of any flow by RK4 in Numba, laid out so that LLVM turns the inner loops into SIMD.

Vectors are tuples, which stay in registers. They are stored in one flat array at constant
strides, as LLVM must be able to prove that the turns of a loop are independent.
"""

import functools
import math

import numba
import numpy as np
from flows import Flow, Function, Problem, formulas, spectra
from peer_numba import normalised, without
from simd_sines import sine_and_cosine

LANES = 64  # points that a thread advances together
OPTIONS = {"fastmath": True, "error_model": "numpy"}
# Python never calls these, and the wrappers that would let it take long to compile.
compiled = numba.njit(**OPTIONS, no_cpython_wrapper=True, no_cfunc_wrapper=True)
folded = numba.njit(**OPTIONS, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


@functools.cache
def shifter(size: int) -> Function:
    """A function that gives x + h k, for tuples."""
    terms = "".join(f"x[{i}] + h * k[{i}], " for i in range(size))
    return folded(eval(f"lambda x, h, k: ({terms})"))


@functools.cache
def accessors(size: int, stride: int) -> tuple[Function, Function]:
    """Functions that load a tuple from an array, and store one there."""
    places = "".join(f"work[at + {stride * i}], " for i in range(size))
    scope: dict[str, Function] = {}
    exec(f"def load(work, at): return {places}\ndef store(work, at, v): {places} = v", scope)
    return folded(scope["load"]), folded(scope["store"])


@compiled
def aligned_zeros(size):
    """Numba's own arrays start on 32 bytes, so that a vector of 64 may straddle two cache lines."""
    room = np.zeros(size + 8)
    first = -np.int64(room.ctypes.data) % 64 // 8
    return room[first : first + size]


def steppers(flow: Flow) -> tuple[Function, Function]:
    """The step of the state, which also gives its stages and the mean trace; that of a vector."""
    field, tangent, trace = map(folded, formulas(flow, *sine_and_cosine(np.rint, folded)))
    shifted = shifter(flow.size)

    @folded
    def step_state(x, h, p):
        k1 = field(x, p)
        x2 = shifted(x, h / 2, k1)
        k2 = field(x2, p)
        x3 = shifted(x, h / 2, k2)
        k3 = field(x3, p)
        x4 = shifted(x, h, k3)
        slope = shifted(shifted(shifted(k1, 2.0, k2), 2.0, k3), 1.0, field(x4, p))
        mean_trace = (trace(x, p) + 2 * (trace(x2, p) + trace(x3, p)) + trace(x4, p)) / 6
        return shifted(x, h / 6, slope), (x, x2, x3, x4), mean_trace

    @folded
    def step_vector(v, h, stages, p):
        k1 = tangent(stages[0], v, p)
        k2 = tangent(stages[1], shifted(v, h / 2, k1), p)
        k3 = tangent(stages[2], shifted(v, h / 2, k2), p)
        k4 = tangent(stages[3], shifted(v, h, k3), p)
        return shifted(v, h / 6, shifted(shifted(shifted(k1, 2.0, k2), 2.0, k3), 1.0, k4))

    return step_state, step_vector


def across_points(flow: Flow) -> Function:
    """For three variables: each SIMD lane has a point, with its two vectors u and v."""
    step_state, step_vector = steppers(flow)
    load, store = accessors(3, LANES)
    load_parameters, store_parameters = accessors(len(flow.swept), LANES)
    X, U, V, SUMS, P = range(0, 15 * LANES, 3 * LANES)

    @compiled
    def step(work, h):
        for lane in range(LANES):
            p = load_parameters(work, P + lane)
            x, stages, mean_trace = step_state(load(work, X + lane), h, p)
            u = step_vector(load(work, U + lane), h, stages, p)
            v = step_vector(load(work, V + lane), h, stages, p)
            store(work, X + lane, x)
            store(work, U + lane, u)
            store(work, V + lane, v)
            work[SUMS + 2 * LANES + lane] += mean_trace

    @compiled
    def orthonormalise(work):
        for lane in range(LANES):
            u, growth_of_u = normalised(load(work, U + lane))
            v, growth_of_v = normalised(without(load(work, V + lane), u))
            store(work, U + lane, u)
            store(work, V + lane, v)
            work[SUMS + lane] += growth_of_u
            work[SUMS + LANES + lane] += growth_of_v

    def solve_group(sums, points, starts, frame, h, blocks, steps):
        work = aligned_zeros(P + points.size)
        for lane in range(LANES):
            store(work, X + lane, starts[lane])
            store(work, U + lane, frame[0])
            store(work, V + lane, frame[1])
            store_parameters(work, P + lane, points[lane])
        for _ in range(blocks):
            for _ in range(steps):
                step(work, h)
            orthonormalise(work)
        for lane in range(LANES):
            sums[lane, 0], sums[lane, 1], sums[lane, 2] = load(work, SUMS + lane)

    return solve_group


def across_vectors(flow: Flow) -> Function:
    """For many variables: each SIMD lane has a tangent vector of the same point."""
    n = flow.size
    step_state, step_vector = steppers(flow)
    shifted, (load, store) = shifter(n), accessors(n, n)
    dot = folded(eval("lambda a, b: " + " + ".join(f"a[{i}] * b[{i}]" for i in range(n))))
    load_state, load_parameters = accessors(n, 1)[0], accessors(len(flow.swept), 1)[0]

    @compiled
    def step(x, work, h, p):
        x, stages, _ = step_state(x, h, p)
        for k in range(n):
            store(work, k, step_vector(load(work, k), h, stages, p))
        return x

    @compiled
    def orthonormalise(work, growths):
        for j in range(n):
            pivot = load(work, j)
            square = dot(pivot, pivot)
            growths[j] += math.log(square) / 2
            own_share = 1 - 1 / math.sqrt(square)  # taking this away normalises the pivot
            # Vectors that are done lose nothing, but stay in the loop to keep its length constant.
            for k in range(n):
                v = load(work, k)
                share = (k > j) * dot(pivot, v) / square + (k == j) * own_share
                store(work, k, shifted(v, -share, pivot))

    def solve_group(sums, points, starts, frame, h, blocks, steps):
        x, p = load_state(starts[0], 0), load_parameters(points[0], 0)
        work = aligned_zeros(n * n)
        for i, component in enumerate(frame.T.flat):
            work[i] = component
        for _ in range(blocks):
            for _ in range(steps):
                x = step(x, work, h, p)
            orthonormalise(work, sums[0])

    return solve_group


@functools.cache
def group_solver(flow: Flow) -> Function:
    """As a C function it is optimised once, and not again inside the parallel loop."""
    table, real, whole = numba.float64[:, ::1], numba.float64, numba.int64
    signature = numba.void(table, table, table, table, real, whole, whole)
    layout = across_points if flow.is_small else across_vectors
    return numba.cfunc(signature, **OPTIONS)(layout(flow))


@numba.njit(parallel=True)
def solve_groups(solve_group, size, sums, points, starts, frame, h, blocks, steps):
    for group in numba.prange(len(points) // size):
        rows = slice(group * size, (group + 1) * size)
        solve_group(sums[rows], points[rows], starts[rows], frame, h, blocks, steps)


def solve(problem: Problem, dt: float) -> np.ndarray:
    """For a small system, the number of points is a multiple of `LANES`."""
    flow, steps = problem.flow, problem.steps_per_block(dt)
    sums = np.zeros((len(problem.points), flow.vectors + 1))  # the growths, and the trace
    arrays = map(np.ascontiguousarray, (sums, problem.points, problem.starts, problem.frame))
    size = LANES if flow.is_small else 1
    solve_groups(group_solver(flow), size, *arrays, problem.span / steps, problem.blocks, steps)
    return spectra(sums[:, :-1], sums[:, -1] / (steps * problem.blocks), problem)
