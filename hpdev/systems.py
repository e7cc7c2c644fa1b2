"""A catalogue of classic systems, each with a start that works and run lengths that suit it."""

from textwrap import dedent as _dedent
from typing import TypeVar as _TypeVar

from . import _system

__all__ = ["henon", "logistic", "lorenz", "rossler", "shimizu_morioka"]

_Kind = _TypeVar("_Kind", bound=_system.System)


def _entry(kind: type[_Kind], text: str, *, time: float, transient: float) -> _Kind:
    return kind(_dedent(text).strip())._with(_run_length=(time, transient))


# T. Shimizu and N. Morioka, Physics Letters A 76 (1980) 201.
shimizu_morioka = _entry(
    _system.ODE,
    """
    x' = y
    y' = x - lambda*y - x*z
    z' = -alpha*z + x^2
    alpha = 0.4; lambda = 0.9
    x(0) = 0.1; y(0) = 0.1; z(0) = 0.1
    """,
    time=2000,
    transient=200,
)

# E. N. Lorenz, Journal of the Atmospheric Sciences 20 (1963) 130.
lorenz = _entry(
    _system.ODE,
    """
    x' = sigma*(y - x)
    y' = x*(r - z) - y
    z' = x*y - b*z
    sigma = 10; r = 28; b = 8/3
    x(0) = 1; y(0) = 1; z(0) = 1
    """,
    time=1000,
    transient=100,
)

# O. E. Rössler, Physics Letters A 57 (1976) 397.
rossler = _entry(
    _system.ODE,
    """
    x' = -y - z
    y' = x + a*y
    z' = b + z*(x - c)
    a = 0.2; b = 0.2; c = 5.7
    x(0) = 1; y(0) = 1; z(0) = 0.1
    """,
    time=5000,
    transient=500,
)

# M. Hénon, Communications in Mathematical Physics 50 (1976) 69.
henon = _entry(
    _system.Map,
    """
    x' = 1 - a*x^2 + y
    y' = b*x
    a = 1.4; b = 0.3
    x(0) = 0.1; y(0) = 0.1
    """,
    time=10000,
    transient=1000,
)

# R. M. May, Nature 261 (1976) 459.
logistic = _entry(
    _system.Map,
    """
    x' = r*x*(1 - x)
    r = 4
    x(0) = 0.1
    """,
    time=10000,
    transient=1000,
)
