"""The forced pendulum's basins by RK4, for Numba's prange.

The scan knows no attractor beforehand. It has the forcing in a table, and it may stop an orbit as
soon as that repeats.
"""

import math

import numba
import numpy as np

inlined = numba.njit(fastmath=True, error_model="numpy", inline="always")

LONGEST_CYCLE, MOST_PERIODS = 8, 175  # the second is as long as a default run
NEAR, SAME_ATTRACTOR = 1e-4, 1e-2


@inlined
def pull(x, v, force):
    return force - 0.2 * v - math.sin(x)


@inlined
def one_period(x, v, h, forces):
    for k in range(0, len(forces) - 1, 2):
        a1 = pull(x, v, forces[k])
        v2 = v + h / 2 * a1
        a2 = pull(x + h / 2 * v, v2, forces[k + 1])
        v3 = v + h / 2 * a2
        a3 = pull(x + h / 2 * v2, v3, forces[k + 1])
        v4 = v + h * a3
        a4 = pull(x + h * v3, v4, forces[k + 2])
        x, v = x + h / 6 * (v + 2 * (v2 + v3) + v4), v + h / 6 * (a1 + 2 * (a2 + a3) + a4)
    return x % (2 * math.pi), v


@numba.njit(fastmath=True)
def mean_speed(x, v, h, forces, stops):
    """Over the strobed states of the cycle that the orbit reaches; -1e9 if it reaches none."""
    states = np.full((LONGEST_CYCLE, 2), 1e9)
    for count in range(MOST_PERIODS):
        x, v = one_period(x, v, h, forces)
        total = 0.0
        for period in range(1, LONGEST_CYCLE + 1):
            earlier = states[(count - period) % LONGEST_CYCLE]
            total += earlier[1]
            may_stop = stops or count == MOST_PERIODS - 1
            if may_stop and abs(x - earlier[0]) + abs(v - earlier[1]) < NEAR:
                return total / period
        states[count % LONGEST_CYCLE] = x, v
    return -1e9


@numba.njit(parallel=True)
def mean_speeds(xs, vs, h, forces, stops):
    speeds = np.empty((xs.size, vs.size))
    for i in numba.prange(xs.size):
        for j in range(vs.size):
            speeds[i, j] = mean_speed(xs[i], vs[j], h, forces, stops)
    return speeds


def scan(xs: np.ndarray, vs: np.ndarray, steps: int, stops: bool) -> np.ndarray:
    """Returns a label for each start, with so many steps in a period of the forcing."""
    forces = 1.66 * np.cos(np.linspace(0, 2 * np.pi, 2 * steps + 1))
    speeds = mean_speeds(xs, vs, 2 * np.pi / steps, forces, stops)
    ordered = np.sort(speeds, axis=None)
    return np.searchsorted(ordered[:-1][np.diff(ordered) > SAME_ATTRACTOR], speeds)
