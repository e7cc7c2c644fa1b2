"""A flow's formulas for the peers, which SymPy derives from the text that hpdev is given."""

import dataclasses
import functools
import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import sympy
from sympy.printing.pycode import PythonCodePrinter

Function = Callable[..., Any]


@dataclasses.dataclass(frozen=True)
class Flow:
    """Hashable, so that what is compiled for it can be cached."""

    equations: str
    swept: tuple[str, ...]
    constants: tuple[tuple[str, float], ...]
    size: int

    @property
    def is_small(self) -> bool:
        return self.size <= 3

    @property
    def vectors(self) -> int:
        """As in hpdev, a small system's last exponent comes from the trace, not from a vector."""
        return self.size - 1 if self.is_small else self.size


@dataclasses.dataclass(frozen=True)
class Problem:
    flow: Flow
    points: np.ndarray  # a row of the swept parameters for each point
    starts: np.ndarray  # and a row of the state
    frame: np.ndarray  # the first tangent vectors, as rows
    time: float
    blocks: int  # the run is cut into this many, and Gram-Schmidt follows each

    @property
    def span(self) -> float:
        return self.time / self.blocks

    def steps_per_block(self, dt: float) -> int:
        return math.ceil(self.span / dt)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return dataclasses.replace(self, points=self.points[chosen], starts=self.starts[chosen])


class Formulas(NamedTuple):
    """Functions of a state x, a tangent vector v and the swept parameters p, each a sequence."""

    field: Function  # (x, p)
    tangent: Function  # (x, v, p)
    trace: Function  # (x, p)


class ProductPrinter(PythonCodePrinter):
    """Writes a power as a product: the Taylor series of a general power divides by its base."""

    def _print_Pow(self, power: sympy.Pow, rational: bool = False) -> str:
        return "(" + "*".join([f"({self._print(power.base)})"] * int(power.exp)) + ")"


@functools.cache
def parse(flow: Flow) -> tuple[list[sympy.Symbol], list[sympy.Symbol], sympy.Matrix]:
    """The variables, the swept parameters and the right sides."""
    sides = dict(re.findall(r"^(\w+)' = (.*)$", flow.equations, re.MULTILINE))
    names = {name: sympy.Symbol(name) for name in (*sides, *flow.swept)}
    values = {name: int(value) if value % 1 == 0 else value for name, value in flow.constants}
    field = sympy.Matrix([sympy.sympify(side, values | names) for side in sides.values()])
    return [names[name] for name in sides], [names[name] for name in flow.swept], field


@functools.cache
def formulas(flow: Flow, sin: Function, cos: Function) -> Formulas:
    """In plain arithmetic and the peer's own sine and cosine, so they take the peer's values."""
    x, p, field = parse(flow)
    v, epsilon = sympy.symbols(f"v:{flow.size}"), sympy.Dummy()
    # Unlike a product with the Jacobian, this keeps the factors that the equations have.
    moved = field.xreplace({a: a + epsilon * b for a, b in zip(x, v, strict=True)})
    tangent = moved.diff(epsilon).xreplace({epsilon: 0})
    trace = sum(side.diff(variable) for side, variable in zip(field, x, strict=True))
    printer = ProductPrinter({"fully_qualified_modules": False})
    function = functools.partial(
        sympy.lambdify, modules=[{"sin": sin, "cos": cos}], printer=printer, cse=True
    )
    return Formulas(
        function([x, p], tuple(field)), function([x, v, p], tuple(tangent)), function([x, p], trace)
    )


def spectra(growths: np.ndarray, mean_traces: np.ndarray, problem: Problem) -> np.ndarray:
    """From the logarithms of the vectors' growth, with a row for each point."""
    rates = growths / problem.time
    return np.column_stack([rates, mean_traces - rates.sum(axis=1)])[:, : problem.flow.size]
