"""All that the core needs to compute a chart's points, or some of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._auto import Work
from ._call import Call
from ._probes import Probes
from ._settings import Run
from ._sweep import Layout
from ._system import System
from ._text import counted
from ._tiles import Tiles


class Equations:
    """A system with its probes, parsed. It pickles as text."""

    def __init__(self, system: System, probes: Probes, observe: Mapping[str, str] | None) -> None:
        self._parts = system, probes, observe
        self.handle = probes.compile(system, observe)
        self.texts = (system.text, *probes, *(observe or {}).values())
        self.variables, self.is_map = len(system.variables), system._is_map
        # Then each step may be looked into a thousand times.
        self.divides_steps = not system._is_map and bool(observe or probes.strobe)

    def __reduce__(self) -> tuple[Any, ...]:
        return Equations, self._parts


@dataclass(frozen=True)
class Problem:
    kind: str
    equations: Equations
    run: Run
    options: Sequence[float]
    layout: Layout  # of the arrays that the core fills: the shared ones, then the kind's own
    shape: tuple[int, ...]
    chain: tuple[int, int]  # as in Grid
    inputs: tuple[NDArray[np.float64] | None, ...]  # they broadcast to the shape
    separatrix: tuple[NDArray[np.float64], int] | None
    operations_each: float
    work: Work  # of the whole chart, also in a part of it

    @property
    def points(self) -> int:
        return math.prod(self.shape)

    def tiles(self) -> Tiles:
        return Tiles.of(self.points, self.chain, self.operations_each)

    def part(self, points: NDArray[np.int64]) -> "Problem":
        """The problem of these points of the grid, which has a row for each chain."""
        inputs = tuple(None if each is None else _gather(each, points) for each in self.inputs)
        return replace(self, shape=points.shape, chain=(points.shape[1], 1), inputs=inputs)

    def call(self, device: str) -> Call:
        return Call(f"{self.kind} of {counted(self.points, 'point')}, {self.run.dtype}", device)


def _gather(values: NDArray[np.float64], points: NDArray[np.int64]) -> NDArray[np.float64]:
    """Without the repeats along either axis, since it may have to travel."""
    if not any(values.strides):
        return np.asarray(values.flat[0])
    bits = np.asarray(values.flat[points]).view(np.int64)
    for first in (np.s_[:1], np.s_[:, :1]):
        if (bits == bits[first]).all():
            bits = bits[first].copy()
    return bits.view(np.float64)
