"""The Shimizu-Morioka spectrum by RK4, unrolled by hand for Numba's prange."""

import math

import numba
import numpy as np

compiled = numba.njit(fastmath=True, error_model="numpy")
inlined = numba.njit(fastmath=True, error_model="numpy", inline="always")


@inlined
def field(p, alpha, lam):
    return p[1], p[0] - lam * p[1] - p[0] * p[2], p[0] * p[0] - alpha * p[2]


@inlined
def tangent(p, v, alpha, lam):
    return v[1], (1 - p[2]) * v[0] - lam * v[1] - p[0] * v[2], 2 * p[0] * v[0] - alpha * v[2]


@inlined
def shifted(p, h, k):
    return p[0] + h * k[0], p[1] + h * k[1], p[2] + h * k[2]


@inlined
def combined(p, h, k1, k2, k3, k4):
    return (
        p[0] + h / 6 * (k1[0] + 2 * (k2[0] + k3[0]) + k4[0]),
        p[1] + h / 6 * (k1[1] + 2 * (k2[1] + k3[1]) + k4[1]),
        p[2] + h / 6 * (k1[2] + 2 * (k2[2] + k3[2]) + k4[2]),
    )


@inlined
def step_tangent(v, p1, p2, p3, p4, h, alpha, lam):
    k1 = tangent(p1, v, alpha, lam)
    k2 = tangent(p2, shifted(v, h / 2, k1), alpha, lam)
    k3 = tangent(p3, shifted(v, h / 2, k2), alpha, lam)
    k4 = tangent(p4, shifted(v, h, k3), alpha, lam)
    return combined(v, h, k1, k2, k3, k4)


@inlined
def without(v, unit):
    return shifted(v, -(v[0] * unit[0] + v[1] * unit[1] + v[2] * unit[2]), unit)


@inlined
def normalised(v):
    length = math.sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2])
    inverse = 1 / length
    return (v[0] * inverse, v[1] * inverse, v[2] * inverse), math.log(length)


def make_solver(interval: int, use_trace: bool, frame: np.ndarray):
    """Gram-Schmidt every `interval` steps; with `use_trace`, the last exponent from the trace."""
    first_vectors = tuple(map(tuple, frame))

    @compiled
    def spectrum(alpha, lam, p, h, skipped, measured):
        u, v, w = first_vectors
        first = second = third = 0.0
        for block in range((skipped + measured) // interval):
            for _ in range(interval):
                k1 = field(p, alpha, lam)
                p2 = shifted(p, h / 2, k1)
                k2 = field(p2, alpha, lam)
                p3 = shifted(p, h / 2, k2)
                k3 = field(p3, alpha, lam)
                p4 = shifted(p, h, k3)
                u = step_tangent(u, p, p2, p3, p4, h, alpha, lam)
                v = step_tangent(v, p, p2, p3, p4, h, alpha, lam)
                if not use_trace:
                    w = step_tangent(w, p, p2, p3, p4, h, alpha, lam)
                p = combined(p, h, k1, k2, k3, field(p4, alpha, lam))
            if block * interval == skipped:
                first = second = third = 0.0
            u, growth = normalised(u)
            first += growth
            v, growth = normalised(without(v, u))
            second += growth
            if not use_trace:
                w, growth = normalised(without(without(w, u), v))
                third += growth
        time = measured * h
        if use_trace:
            third = -(alpha + lam) * time - first - second
        return first / time, second / time, third / time

    @numba.njit(parallel=True)
    def solve(alphas, lambdas, start, h, skipped, measured):
        result = np.empty((alphas.size, 3))
        for i in numba.prange(alphas.size):
            result[i] = spectrum(alphas[i], lambdas[i], start, h, skipped, measured)
        return result

    return solve
