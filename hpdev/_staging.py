"""The core's linear algebra on any device: where a call runs, and how its arrays get there."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core, _resident
from ._call import Call
from ._choice import Team, is_plain, request_team, stands_for
from ._device_array import DeviceArray, Operand, describe_arrays
from ._devices import Work, run_on
from ._errors import DeviceError
from ._large_product import LargeProduct
from ._member import narrow
from ._product import Weights
from ._resident import Resident, Shape
from ._stacks import Blank, Diagnosis, Outcome, Routine, Stack

_Dtype: TypeAlias = np.dtype[Any]
_Staged: TypeAlias = NDArray[Any] | Resident
_Result = TypeVar("_Result")
_Made = TypeVar("_Made", covariant=True)
# A call of the core, from a stack's inputs into its results.
_Step: TypeAlias = Callable[["_Stage", Sequence[Operand], list[_Staged]], Diagnosis]


class _InParts(Protocol[_Made]):
    """The other way to do a call on host arrays."""

    def can_be_cut(self) -> bool: ...
    def is_too_large_for(self, device: str, work: Work) -> bool: ...
    def run_on(self, title: str, device: str, may_be_repeated: bool) -> _Made: ...
    def share(self, title: str, team: Team, work: Work) -> _Made: ...


class Echelon(NamedTuple):
    rref: Operand
    solution: Operand
    pivots: NDArray[np.int64]
    consistent: bool


class _Stage:
    """The arrays of one call, where the core can reach them."""

    def __init__(self, place: object, device: str, stays: bool) -> None:
        self.place, self._device = place, device
        self._stays = stays  # results are device arrays
        self._in_place = device == "cpu" and not stays

    def put(self, array: Operand) -> _Staged:
        if isinstance(array, DeviceArray):
            return array._resident()
        if self._device == "cpu":
            return array
        values, dtype = _resident.distinct(array), _resident.device_type(array.dtype)
        return _resident.upload(values, dtype, self.place).broadcast_to(array.shape)

    def put_as(self, array: Operand, dtype: _Dtype) -> _Staged:
        if not isinstance(array, DeviceArray):
            return self.put(array.astype(dtype, copy=False))
        own = array._resident()
        return own if array.dtype == dtype else _resident.converted(own, dtype, self.place)

    def put_pivots(self, piv: Operand, order: int) -> _Staged:
        """A checked copy, which no other thread can change while the core follows it."""
        if isinstance(piv, DeviceArray):
            piv = _resident.download(piv._resident(), self.place)
        rows = np.array(piv)
        if rows.size and (rows.min() < 0 or rows.max() >= order):
            raise ValueError(f"piv must hold row numbers from 0 to {order - 1}")
        return self.put(np.ascontiguousarray(rows, np.int32))

    def new(self, shape: Shape, dtype: _Dtype) -> _Staged:
        if self._in_place:
            return np.empty(shape, dtype)
        return _resident.empty(shape, dtype, self.place)

    def take(self, result: _Staged) -> Operand:
        if not isinstance(result, Resident):
            return result
        if self._stays:
            return DeviceArray._of(result, self._device)
        return _resident.download(result, self.place)

    def open_output(self, out: Operand, dtype: _Dtype, is_read: bool) -> _Staged:
        """Where to compute a result of this type that is meant for `out`."""
        if isinstance(out, DeviceArray):
            if is_read or out.dtype == dtype:
                return self.put_as(out, dtype)
        elif self._device == "cpu":
            return out
        elif is_read:
            return _resident.upload(out, dtype, self.place)
        return self.new(out.shape, dtype)

    def close_output(self, result: _Staged, out: Operand) -> Operand:
        if isinstance(result, Resident) and not isinstance(out, DeviceArray):
            _resident.download(result, self.place, out.view(np.ndarray))
        elif isinstance(out, DeviceArray) and out.dtype != result.dtype:
            _core.assign(result, out._resident(), self.place)
        return out


_ON_HOST = _Stage("cpu", "cpu", stays=False)


def _locate(device: object, arrays: tuple[Operand, ...]) -> str | None:
    """The device that holds some of the arrays, if any does."""
    places = sorted({array.device for array in arrays if isinstance(array, DeviceArray)})
    if len(places) > 1:
        raise DeviceError(
            f"the operands are on {' and '.join(places)}: bring them together with to_device"
        )
    if places and not stands_for(device, places[0]):
        named = request_team(device)
        name = named if isinstance(named, str) else " and ".join(named.devices)
        raise DeviceError(
            f"the device is {name}, but an operand is on {places[0]}: move it with "
            "to_device, or leave device= out"
        )
    return places[0] if places else None


def _size_up(operations: float, arrays: tuple[Operand, ...], made: int, dtype: _Dtype) -> Work:
    """`made` counts the elements of results and factors."""
    sizes = [made * dtype.itemsize]
    for array in arrays:
        assert isinstance(array, np.ndarray)
        lengths = (n for n, step in zip(array.shape, array.strides, strict=True) if step)
        sizes.append(math.prod(lengths) * max(array.itemsize, dtype.itemsize))
    operations *= 4 if dtype.kind == "c" else 1
    return Work(operations, sum(sizes), sum(sizes), max(sizes), dtype.char in "dD")


def _run(
    what: str,
    device: object,
    arrays: tuple[Operand, ...],
    size: tuple[float, int, _Dtype],
    work: Callable[[_Stage], _Result],
    parts: _InParts[_Result] | None = None,
) -> _Result:
    holder, title = _locate(device, arrays), f"{what} of {describe_arrays(*arrays[:2])}"

    def call(chosen: str) -> _Result:
        with Call(title, chosen) as place:
            return work(_Stage(place, chosen, holder is not None))

    requested = holder or request_team(device)
    if holder or requested == "cpu":
        return call(holder or "cpu")
    load = _size_up(size[0], arrays, *size[1:])
    if isinstance(requested, Team):
        needs_fp64 = load.needs_fp64 or any(array.dtype.char in "dD" for array in arrays)
        can_be_shared = parts is not None and parts.can_be_cut()
        requested = narrow(requested, load._replace(needs_fp64=needs_fp64), can_be_shared)
    if isinstance(requested, Team):
        assert parts is not None
        return parts.share(title, requested, load)

    def call_or_cut(chosen: str) -> _Result:
        if (
            parts
            and chosen != "cpu"
            and parts.is_too_large_for(chosen, load)
            and parts.can_be_cut()
        ):
            return parts.run_on(title, chosen, requested == "auto")
        return call(chosen)

    def least_load() -> Work:
        fits_anywhere = isinstance(parts, LargeProduct) and parts.can_be_cut()
        return load._replace(held_bytes=0, largest_buffer=0) if fits_anywhere else load

    return run_on(requested, least_load, call_or_cut)


def gemm(
    what: str,
    a: Operand,
    b: Operand,
    c: Operand | None,
    dtype: _Dtype,
    weights: Weights,
    device: object,
) -> Any:
    """Works in `dtype`. A `c` on the host has that type, and is aligned."""
    if not isinstance(c, DeviceArray) and is_plain(device, a, b):
        return _core.gemm(a, b, dtype if c is None else c, *weights, "cpu")
    shape = _core.product_shape(a.shape, b.shape)

    def multiply(stage: _Stage) -> Operand:
        if c is None:
            result = stage.new(shape, dtype)
        else:
            result = stage.open_output(c, dtype, is_read=weights.beta != 0)
        left = stage.put(a)
        _core.gemm(left, left if b is a else stage.put(b), result, *weights, stage.place)
        return stage.take(result) if c is None else stage.close_output(result, c)

    made = math.prod(shape)
    arrays = (a, b) if c is None else (a, b, c)
    size = (2.0 * made * a.shape[-1], made if c is None else 0, dtype)
    parts = None
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray) and not isinstance(c, DeviceArray):
        parts = LargeProduct(a, b, c, shape, dtype, weights)
    return _run(what, device, arrays, size, multiply, parts)


class _Systems(NamedTuple):
    """Elimination on a matrix, or on each of a stack. The fields are much as in `Stack`."""

    inputs: tuple[Operand, ...]
    own_axes: Shape
    blanks: list[Blank]
    step: _Step
    unchecked: _Step | None = None
    tolerates_zero_pivots: bool = False

    def at_once(self, stage: _Stage) -> Outcome:
        results = [stage.new(*blank) for blank in self.blanks]
        diagnosis = self.step(stage, self.inputs, results)
        return [stage.take(result) for result in results], diagnosis

    def run(self, what: str, device: object, size: tuple[float, int, _Dtype]) -> Outcome:
        on_host = [each for each in self.inputs if isinstance(each, np.ndarray)]
        stack = None
        if len(on_host) == len(self.inputs) and on_host[0].ndim > 2:
            routines = _as_routine(self.step), self.unchecked and _as_routine(self.unchecked)
            stack = Stack(
                on_host, self.own_axes, self.blanks, *routines, self.tolerates_zero_pivots
            )
        return _run(what, device, self.inputs, size, self.at_once, stack)


def _as_routine(step: _Step) -> Routine:
    def routine(
        device: str, place: object, inputs: list[NDArray[Any]], outs: list[NDArray[Any]]
    ) -> Diagnosis:
        stage = _Stage(place, device, stays=False)
        results = [
            out if device == "cpu" and out.flags.c_contiguous else stage.new(out.shape, out.dtype)
            for out in outs
        ]
        diagnosis = step(stage, inputs, results)
        for result, out in zip(results, outs, strict=True):
            if isinstance(result, Resident):
                _resident.download(result, place, out)
            elif result is not out:
                np.copyto(out, result)
        return diagnosis

    return routine


def _elimination_operations(a: Operand) -> float:
    short, long = sorted(a.shape[-2:])
    return math.prod(a.shape[:-2]) * short**2 * (long - short / 3)


def solve(
    a: Operand, b: Operand, dtype: _Dtype, options: tuple[bool, bool], device: object
) -> tuple[Any, Diagnosis]:
    """The options are `check` and `mixed`."""
    if is_plain(device, a, b):
        return _core.solve(a, b, dtype, *options, "cpu")
    shape = _core.solution_shape(a.shape, b.shape)

    def eliminate(check: bool) -> _Step:
        return lambda stage, inputs, results: _core.solve(
            stage.put(inputs[0]), stage.put(inputs[1]), results[0], check, options[1], stage.place
        )[1]

    operations = _elimination_operations(a) + 2 * math.prod(shape) * a.shape[-1]
    working = np.promote_types(dtype, np.float64) if options[1] else dtype
    size = (operations, math.prod(shape) + a.size, working)
    steps = eliminate(options[0]), eliminate(False)
    systems = _Systems((a, b), (2, min(b.ndim, 2)), [(shape, dtype)], *steps)
    (x,), diagnosis = systems.run("solve", device, size)
    return x, diagnosis


def inv(a: Operand, dtype: _Dtype, check: bool, device: object) -> tuple[Any, Diagnosis]:
    if is_plain(device, a, a):
        inverse = np.empty(a.shape, dtype)
        return inverse, _core.inv(a, inverse, check, "cpu")[1]

    def invert(check: bool) -> _Step:
        return lambda stage, inputs, results: _core.inv(
            stage.put(inputs[0]), results[0], check, stage.place
        )[1]

    systems = _Systems((a,), (2,), [(a.shape, dtype)], invert(check), invert(False))
    (x,), diagnosis = systems.run(
        "inv", device, (4 * _elimination_operations(a), 2 * a.size, dtype)
    )
    return x, diagnosis


def determinant(
    a: Operand, dtype: _Dtype, in_logarithms: bool, device: object
) -> Sequence[Operand]:
    """The determinants, or else their signs and logarithms."""
    shape = a.shape[:-2]
    dtypes = [dtype, np.dtype(dtype.char.lower())] if in_logarithms else [dtype]
    if is_plain(device, a, a):
        on_host = [np.empty(shape, each) for each in dtypes]
        _core.det(a, "cpu", *on_host)
        return on_host

    def multiply_pivots(stage: _Stage, inputs: Sequence[Operand], results: list[_Staged]) -> None:
        _core.det(stage.put(inputs[0]), stage.place, *results)

    systems = _Systems((a,), (2,), [(shape, each) for each in dtypes], multiply_pivots)
    size = (_elimination_operations(a), a.size, dtype)
    return systems.run("slogdet" if in_logarithms else "det", device, size)[0]


def eliminate(a: Operand, b: Operand, dtype: _Dtype, tol: float, device: object) -> Echelon:
    shape = (a.shape[1], *b.shape[1:])

    def reduce(stage: _Stage) -> Echelon:
        rref, solution = stage.new(a.shape, dtype), stage.new(shape, dtype)
        pivots = np.empty(min(a.shape), np.int64)
        system = stage.put(a), stage.put(b)
        rank, consistent = _core.eliminate(*system, tol, rref, solution, pivots, stage.place)
        results = stage.take(rref), stage.take(solution)
        return Echelon(*results, pivots[:rank], consistent)

    operations = _elimination_operations(a) + 2 * b.size * min(a.shape)
    size = (operations, 2 * a.size + b.size + math.prod(shape), dtype)
    return _run("eliminate", device, (a, b), size, reduce)


def null_space(rref: Operand, pivots: NDArray[np.int64]) -> Operand:
    """It only moves numbers, so a form that has come to the host is not sent back."""
    shape = (rref.shape[1], rref.shape[1] - len(pivots))

    def arrange(stage: _Stage) -> Operand:
        basis = stage.new(shape, rref.dtype)
        _core.null_space(stage.put(rref), pivots, basis, stage.place)
        return stage.take(basis)

    place = rref.device if isinstance(rref, DeviceArray) else "cpu"
    return _run("nullspace", place, (rref,), (0, 0, rref.dtype), arrange)


def lu_factor(a: Operand, dtype: _Dtype, device: object) -> tuple[Any, Any, Diagnosis]:
    def factor(stage: _Stage, inputs: Sequence[Operand], results: list[_Staged]) -> Diagnosis:
        return _core.lu_factor(stage.put(inputs[0]), results[0], results[1], stage.place)[1]

    blanks: list[Blank] = [
        (a.shape, dtype),
        ((*a.shape[:-2], min(a.shape[-2:])), np.dtype(np.int32)),
    ]
    systems = _Systems((a,), (2,), blanks, factor, tolerates_zero_pivots=True)
    (lu, piv), diagnosis = (
        systems.at_once(_ON_HOST)
        if is_plain(device, a, a)
        else systems.run("lu_factor", device, (_elimination_operations(a), a.size, dtype))
    )
    return lu, piv, diagnosis


def lu_solve(
    lu: Operand, piv: Operand, b: Operand, dtype: _Dtype, transposition: int, device: object
) -> tuple[Any, Diagnosis]:
    shape = _core.solution_shape(lu.shape, b.shape)

    def substitute(stage: _Stage, inputs: Sequence[Operand], results: list[_Staged]) -> Diagnosis:
        factors = stage.put_as(inputs[0], dtype), stage.put_pivots(inputs[2], lu.shape[-1])
        right = stage.put(inputs[1])
        return _core.lu_solve(*factors, right, results[0], transposition, stage.place)[1]

    systems = _Systems((lu, b, piv), (2, min(b.ndim, 2), 1), [(shape, dtype)], substitute)
    size = (2.0 * math.prod(shape) * lu.shape[-1], math.prod(shape), dtype)
    (x,), diagnosis = (
        systems.at_once(_ON_HOST)
        if type(piv) is np.ndarray and is_plain(device, lu, b)
        else systems.run("lu_solve", device, size)
    )
    return x, diagnosis
