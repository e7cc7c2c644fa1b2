"""All that the core needs to compute a chart's points, or some of them."""

import functools
import math
import os
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._call import Call
from ._devices import Work
from ._probes import Probes
from ._room import free_memory
from ._settings import Run
from ._sweep import SETTING_UP, Arrays, Layout, Steps, advance, bytes_per_point
from ._system import System
from ._tiles import Tiles
from ._zig import offer_zig

SHARED_RESULTS = ("status", "final", "observed")
# Within these, all that the host does at one stretch takes a small part of a slice.
LIGHT_VARIABLES, LIGHT_CHARACTERS, LIGHT_RESULT_BYTES, LIGHT_TAIL_STEPS = 16, 2000, 1 << 16, 20_000
FEW_POINTS = 16
QUICK_SETUP_SECONDS = 0.05  # no compiler is this fast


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
        what = f"{self.kind} of {self.points} point{'s' * (self.points != 1)}, {self.run.dtype}"
        return Call(what, device)

    @property
    def is_light(self) -> bool:
        """A block of its steps is short, and its workspace small."""
        step = self.run.dt or (1 if self.equations.is_map else 0.05)
        return (
            self.equations.variables <= LIGHT_VARIABLES
            and sum(len(text or "") for text in self.equations.texts) <= LIGHT_CHARACTERS
            and bytes_per_point(self.layout) <= LIGHT_RESULT_BYTES
            and self.run.tail <= LIGHT_TAIL_STEPS * step
            and (self.points <= FEW_POINTS or not self.equations.divides_steps)
        )

    def start(
        self, device: str, place: object, arrays: Arrays, waits: Callable[[], bool] = lambda: True
    ) -> Steps:
        """Compiles for as long as the caller waits, and gives the steps that fill the arrays."""
        is_on_host = device == "cpu"
        runs_here, kernel = is_on_host and self.is_light, _history_of(self._kernel_key(device))
        promised = sum(array.nbytes for array in arrays.values())
        job = self._create_job(place, arrays, math.inf if runs_here else free_memory(promised))
        sets_up_here, start = runs_here and kernel.was_quick, time.monotonic()
        steps = advance(job, sets_up_here=sets_up_here, runs_here=runs_here, is_on_host=is_on_host)
        try:
            while next(steps) == SETTING_UP and waits():
                pass
        except BaseException:
            steps.close()
            raise
        kernel.was_quick = time.monotonic() - start < QUICK_SETUP_SECONDS
        return steps

    def _kernel_key(self, device: str) -> Hashable:
        """All that may call for another compilation."""
        build = (os.environ.get(name) for name in ("HPDEV_ISA", "HPDEV_CC", "HPDEV_CACHE_DIR"))
        system = (hash(self.equations.texts), self.equations.is_map)
        return (
            device,
            self.kind,
            *system,
            *self.options,
            self.run.dtype,
            self.run.tol is None,
            *build,
        )

    def _create_job(self, place: object, arrays: Arrays, spare_bytes: float) -> object:
        # Dask may deliver arrays unaligned and read-only.
        aligned = (None if each is None else np.require(each, None, "A") for each in self.inputs)
        inputs = tuple(
            None if each is None else np.broadcast_to(each, self.shape) for each in aligned
        )
        separatrix = self.separatrix and (self.separatrix[0].copy(), self.separatrix[1])
        grid = (self.points, *self.chain, inputs, separatrix)
        own = tuple(arrays[name] for name in self.layout if name not in SHARED_RESULTS)
        analysis = (self.kind, tuple(self.options), own)
        shared = (arrays[name] for name in SHARED_RESULTS)
        offer_zig()
        run = self.run.for_core(spare_bytes)
        return _core.create_job(place, self.equations.handle, run, grid, analysis, *shared)


@dataclass
class _KernelHistory:
    """A thread adds much to a small chart, so a kernel that is known to load needs none."""

    was_quick: bool = False


@functools.lru_cache(maxsize=64)
def _history_of(key: Hashable) -> _KernelHistory:
    return _KernelHistory()


def _gather(values: NDArray[np.float64], points: NDArray[np.int64]) -> NDArray[np.float64]:
    """Without the repeats along either axis, since it may have to travel."""
    if not any(values.strides):
        return np.asarray(values.flat[0])
    bits = np.asarray(values.flat[points]).view(np.int64)
    for first in (np.s_[:1], np.s_[:, :1]):
        if (bits == bits[first]).all():
            bits = bits[first].copy()
    return bits.view(np.float64)
