"""The core's work with LU factors, on a matrix or a stack: the steps of each call, and its cost."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._device import resident
from .._device.choice import is_plain
from .._device.device_array import Operand
from .._device.resident import Resident, Shape
from . import placement
from .matrices import CONJUGATE_TRANSPOSED
from .placement import Cost
from .stacks import Diagnosis, Outcome, ResultSpec, Routine, Stack
from .staging import ON_HOST, PIVOT_TYPE, Stage, Staged

_Dtype: TypeAlias = np.dtype[Any]
# A call of the core that reads a stack's inputs and writes its results.
_Step: TypeAlias = Callable[[Stage, Sequence[Operand], list[Staged]], Diagnosis]

_NO_SIDES = np.empty(0)
# The core's workspace, rounded up. docs/linear-algebra.md has the parts.
_PANEL_COLUMNS, _REFINED_COPIES = 64, 8
_BYTES_PER_PIVOT, _BYTES_PER_MATRIX = 16, 40


class _Systems(NamedTuple):
    """Elimination on a matrix, or on each of a stack. The fields are much as in `Stack`."""

    inputs: tuple[Operand, ...]
    own_axes: Shape
    specs: list[ResultSpec]
    step: _Step
    unchecked: _Step | None = None
    tolerates_zero_pivots: bool = False

    def at_once(self, stage: Stage) -> Outcome:
        results = [stage.new(*spec) for spec in self.specs]
        diagnosis = self.step(stage, self.inputs, results)
        return [stage.take(result) for result in results], diagnosis

    def result_bytes(self) -> int:
        return sum(math.prod(shape) * dtype.itemsize for shape, dtype in self.specs)

    def run(self, what: str, device: object, cost: Cost) -> Outcome:
        on_host = [each for each in self.inputs if isinstance(each, np.ndarray)]
        stack = None
        if len(on_host) == len(self.inputs) and on_host[0].ndim > 2:
            routines = _as_routine(self.step), self.unchecked and _as_routine(self.unchecked)
            stack = Stack(on_host, self.own_axes, self.specs, *routines, self.tolerates_zero_pivots)
        return placement.run(what, device, self.inputs, cost, self.at_once, stack)


def _as_routine(step: _Step) -> Routine:
    def routine(
        device: str, place: object, inputs: list[NDArray[Any]], outs: list[NDArray[Any]]
    ) -> Diagnosis:
        stage = Stage(place, device, stays=False)
        results = [
            out if device == "cpu" and out.flags.c_contiguous else stage.new(out.shape, out.dtype)
            for out in outs
        ]
        diagnosis = step(stage, inputs, results)
        for result, out in zip(results, outs, strict=True):
            if isinstance(result, Resident):
                resident.download(result, place, out)
            elif result is not out:
                np.copyto(out, result)
        return diagnosis

    return routine


def elimination_operations(a: Operand) -> float:
    short, long = sorted(a.shape[-2:])
    return math.prod(a.shape[:-2]) * short**2 * (long - short / 3)


def _cost_with_own_factors(systems: _Systems, dtype: _Dtype, sides: int) -> Cost:
    """The cost of a call that factors a copy of each matrix in turn.

    `sides` counts the elements of the right sides.
    """
    a = systems.inputs[0]
    order = a.shape[-1]
    operations = elimination_operations(a) + 2 * sides * order
    copy = order * (order + _PANEL_COLUMNS) * dtype.itemsize if a.size else 0
    return Cost(operations, dtype, systems.result_bytes(), a.size * dtype.itemsize, copy)


def _bytes_to_inspect(lu: Operand, dtype: _Dtype) -> int:
    """The bytes that the checks take, which read all of a stack's pivots through two copies."""
    each = min(lu.shape[-2:]) * (_BYTES_PER_PIVOT + 2 * dtype.itemsize) + _BYTES_PER_MATRIX
    return math.prod(lu.shape[:-2]) * each if lu.size else 0


def solve(
    a: Operand, b: Operand, dtype: _Dtype, options: tuple[bool, bool], device: object
) -> tuple[Any, Diagnosis]:
    """Returns the solution and its diagnosis. The options are `check` and `mixed`."""
    if is_plain(device, a, b) and _core.is_small(a, b):
        return _core.solve(a, b, dtype, *options, "cpu")
    shape, (check, mixed) = _core.solution_shape(a.shape, b.shape), options

    def eliminate(check: bool) -> _Step:
        return lambda stage, inputs, results: _core.solve(
            stage.put(inputs[0]), stage.put(inputs[1]), results[0], check, mixed, stage.place
        )[1]

    steps = eliminate(check), eliminate(False)
    systems = _Systems((a, b), (2, min(b.ndim, 2)), [(shape, dtype)], *steps)
    working = np.promote_types(dtype, np.float64) if mixed else dtype
    cost = _cost_with_own_factors(systems, working, math.prod(shape))
    if mixed and a.size:
        refining = _REFINED_COPIES * math.prod(shape) * working.itemsize
        cost = cost._replace(workspace=cost.workspace + refining)
    (x,), diagnosis = systems.run("solve", device, cost)
    return x, diagnosis


def inv(a: Operand, dtype: _Dtype, check: bool, device: object) -> tuple[Any, Diagnosis]:
    if is_plain(device, a, a) and _core.is_small(a, a):
        inverse = np.empty(a.shape, dtype)
        return inverse, _core.inv(a, inverse, check, "cpu")[1]

    def invert(check: bool) -> _Step:
        return lambda stage, inputs, results: _core.inv(
            stage.put(inputs[0]), results[0], check, stage.place
        )[1]

    systems = _Systems((a,), (2,), [(a.shape, dtype)], invert(check), invert(False))
    cost = _cost_with_own_factors(systems, dtype, a.size)
    (x,), diagnosis = systems.run("inv", device, cost)
    return x, diagnosis


def determinant(
    a: Operand, dtype: _Dtype, in_logarithms: bool, device: object
) -> Sequence[Operand]:
    """The determinants, or else their signs and logarithms."""
    shape = a.shape[:-2]
    dtypes = [dtype, np.dtype(dtype.char.lower())] if in_logarithms else [dtype]
    if is_plain(device, a, _NO_SIDES) and _core.is_small(a, _NO_SIDES):
        on_host = [np.empty(shape, each) for each in dtypes]
        _core.det(a, "cpu", *on_host)
        return on_host

    def multiply_pivots(stage: Stage, inputs: Sequence[Operand], results: list[Staged]) -> None:
        _core.det(stage.put(inputs[0]), stage.place, *results)

    systems = _Systems((a,), (2,), [(shape, each) for each in dtypes], multiply_pivots)
    cost = _cost_with_own_factors(systems, dtype, 0)
    return systems.run("slogdet" if in_logarithms else "det", device, cost)[0]


def lu_factor(a: Operand, dtype: _Dtype, device: object) -> tuple[Any, Any, Diagnosis]:
    def factor(stage: Stage, inputs: Sequence[Operand], results: list[Staged]) -> Diagnosis:
        return _core.lu_factor(stage.put(inputs[0]), results[0], results[1], stage.place)[1]

    specs: list[ResultSpec] = [(a.shape, dtype), ((*a.shape[:-2], min(a.shape[-2:])), PIVOT_TYPE)]
    systems = _Systems((a,), (2,), specs, factor, tolerates_zero_pivots=True)
    if is_plain(device, a, _NO_SIDES) and _core.is_small(a, _NO_SIDES):
        (lu, piv), diagnosis = systems.at_once(ON_HOST)
        return lu, piv, diagnosis
    panel = min(a.shape[-2] * _PANEL_COLUMNS, a.size) * dtype.itemsize
    workspace = panel + _bytes_to_inspect(a, dtype)
    cost = Cost(elimination_operations(a), dtype, systems.result_bytes(), workspace=workspace)
    (lu, piv), diagnosis = systems.run("lu_factor", device, cost)
    return lu, piv, diagnosis


def lu_solve(
    lu: Operand, piv: Operand, b: Operand, dtype: _Dtype, transposition: int, device: object
) -> tuple[Any, Diagnosis]:
    shape = _core.solution_shape(lu.shape, b.shape)

    def substitute(stage: Stage, inputs: Sequence[Operand], results: list[Staged]) -> Diagnosis:
        factors = stage.put_as(inputs[0], dtype), stage.put_pivots(inputs[2], lu.shape[-1])
        right = stage.put(inputs[1])
        return _core.lu_solve(*factors, right, results[0], transposition, stage.place)[1]

    systems = _Systems((lu, b, piv), (2, min(b.ndim, 2), 1), [(shape, dtype)], substitute)
    if type(piv) is np.ndarray and is_plain(device, lu, b) and _core.is_small(lu, b):
        (x,), diagnosis = systems.at_once(ON_HOST)
        return x, diagnosis
    copies = piv.size * (piv.dtype.itemsize + PIVOT_TYPE.itemsize)
    copies += (lu.dtype != dtype) * lu.size * dtype.itemsize
    if transposition == CONJUGATE_TRANSPOSED and dtype.kind == "c":
        copies += systems.result_bytes()  # for the conjugate of the solution
    operations, workspace = 2.0 * math.prod(shape) * lu.shape[-1], _bytes_to_inspect(lu, dtype)
    cost = Cost(operations, dtype, systems.result_bytes(), workspace=workspace + copies)
    (x,), diagnosis = systems.run("lu_solve", device, cost)
    return x, diagnosis
