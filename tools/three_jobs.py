"""A product, a solve and a chart, by an installed hpdev. tools/check_install.sh runs this.

Each argument is a regular expression that the output of show_config() must match.
"""

import contextlib
import io
import re
import sys
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import hpdev


def check_configuration(patterns: list[str]) -> None:
    assert Path(hpdev.__file__).is_relative_to(sys.prefix), f"{hpdev.__file__} is not the install"
    with contextlib.redirect_stdout(io.StringIO()) as output:
        hpdev.show_config()
    for pattern in patterns:
        assert re.search(pattern, output.getvalue()), f"no '{pattern}' in\n{output.getvalue()}"


def check_linear_algebra() -> None:
    """Large enough for several threads. Whole numbers make the product exact."""
    a, x = np.random.default_rng(0).integers(-9, 10, (2, 301, 301)).astype(float)
    assert_array_equal(hpdev.matmul(a, x, device="cpu"), a @ x)
    assert_allclose(hpdev.solve(a, a @ x, device="cpu"), x, atol=1e-9)


def check_chart() -> None:
    """Each orbit falls to the origin, where the slopes are a and 1/4.

    The functions come from the C library, whose vector versions the kernel must find.
    """
    system = hpdev.Map("x' = a*sin(x); y' = (exp(tanh(y)) - 1)/4; a = 1")
    slopes = np.linspace(0.3, 0.9, 37)
    chart = hpdev.lyapunov(system, {"a": slopes}, device="cpu")
    assert_allclose(chart.exponents.sum(axis=1), np.log(slopes / 4), rtol=1e-10)
    step = hpdev.orbit(system, {"a": slopes}, x0=[1, 2], samples=1, transient=0, device="cpu")
    assert_allclose(step.final[:, 0], slopes * np.sin(1), rtol=1e-14)
    assert_allclose(step.final[:, 1], np.expm1(np.tanh(2)) / 4, rtol=1e-14)


if __name__ == "__main__":
    check_configuration(sys.argv[1:])
    check_linear_algebra()
    check_chart()
