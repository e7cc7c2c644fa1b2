"""Sine and cosine as polynomials, good to about 1e-15 for small arguments.

Numba and XLA call the C library for theirs, one lane at a time, which makes a step of Thomas's flow
many times slower.
"""

import math
from collections.abc import Callable
from typing import Any

Function = Callable[[Any], Any]
# Taylor's, from the highest power down.
SINE, COSINE = (
    tuple((-1) ** k / math.factorial(2 * k + odd) for k in range(10 - odd, -1, -1))
    for odd in (1, 0)
)


def sine_and_cosine(rint: Function, decorate: Callable[[Any], Any]) -> tuple[Function, Function]:
    """`rint` is the peer's rounding, and `decorate` makes a function one that the peer can call."""

    @decorate
    def series(x, coefficients):
        """Gives x less its half turns, and the series in its square with the sign that they add."""
        half_turns = rint(x * (1 / math.pi))
        rest = x - math.pi * half_turns
        total = 0.0
        for coefficient in coefficients:
            total = total * (rest * rest) + coefficient
        return rest, total * (1 - 2 * abs(half_turns - 2 * rint(half_turns / 2)))

    @decorate
    def sine(x):
        rest, total = series(x, SINE)
        return rest * total

    return sine, decorate(lambda x: series(x, COSINE)[1])
