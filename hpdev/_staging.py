"""The core's linear algebra on any device: where a call runs, and how its arrays get there."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core, _devices, _resident
from ._call import Call, is_watched
from ._choice import request, stands_for
from ._device_array import DeviceArray, Operand, describe_arrays
from ._devices import Work, run_on
from ._errors import DeviceError
from ._resident import Resident, Shape

_Dtype: TypeAlias = np.dtype[Any]
_Staged: TypeAlias = NDArray[Any] | Resident
_Result = TypeVar("_Result")
Diagnosis: TypeAlias = tuple[int, int, float] | None


class Weights(NamedTuple):
    """What a product does besides multiplying."""

    alpha: complex = 1
    beta: complex = 0
    conjugates_a: bool = False
    conjugates_b: bool = False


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
        distinct = array[(*(slice(None if step else 1) for step in array.strides), ...)]
        dtype = np.dtype(np.float32) if array.dtype.char == "e" else array.dtype.newbyteorder("=")
        return _resident.upload(distinct, dtype, self.place).broadcast_to(array.shape)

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
        raise DeviceError(
            f"the device is {request(device)}, but an operand is on {places[0]}: move it with "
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
) -> _Result:
    holder = _locate(device, arrays)

    def call(chosen: str) -> _Result:
        with Call(f"{what} of {describe_arrays(*arrays[:2])}", chosen) as place:
            return work(_Stage(place, chosen, holder is not None))

    return run_on(holder or request(device), lambda: _size_up(size[0], arrays, *size[1:]), call)


def _is_plain(device: object, a: Operand, b: Operand) -> bool:
    """Whether this is surely a call on the host that nobody watches. Small ones must be quick."""
    if type(a) is not np.ndarray or type(b) is not np.ndarray or is_watched():
        return False
    chosen = request(device)
    # No product or solve takes more operations than this.
    return chosen == "cpu" or (
        chosen == "auto" and 8 * a.size * (a.size + b.size) < _devices.LEAST_OPERATIONS
    )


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
    if not isinstance(c, DeviceArray) and _is_plain(device, a, b):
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
    return _run(what, device, arrays, size, multiply)


def _elimination_operations(a: Operand) -> float:
    short, long = sorted(a.shape[-2:])
    return math.prod(a.shape[:-2]) * short**2 * (long - short / 3)


def solve(
    a: Operand, b: Operand, dtype: _Dtype, options: tuple[bool, bool], device: object
) -> tuple[Any, Diagnosis]:
    """The options are `check` and `mixed`."""
    if _is_plain(device, a, b):
        return _core.solve(a, b, dtype, *options, "cpu")
    shape = _core.solution_shape(a.shape, b.shape)

    def eliminate(stage: _Stage) -> tuple[Operand, Diagnosis]:
        x = stage.new(shape, dtype)
        _, diagnosis = _core.solve(stage.put(a), stage.put(b), x, *options, stage.place)
        return stage.take(x), diagnosis

    operations = _elimination_operations(a) + 2 * math.prod(shape) * a.shape[-1]
    working = np.promote_types(dtype, np.float64) if options[1] else dtype
    size = (operations, math.prod(shape) + a.size, working)
    return _run("solve", device, (a, b), size, eliminate)


def inv(a: Operand, dtype: _Dtype, check: bool, device: object) -> tuple[Any, Diagnosis]:
    def invert(stage: _Stage) -> tuple[Operand, Diagnosis]:
        x = stage.new(a.shape, dtype)
        _, diagnosis = _core.inv(stage.put(a), x, check, stage.place)
        return stage.take(x), diagnosis

    if _is_plain(device, a, a):
        return invert(_ON_HOST)
    return _run("inv", device, (a,), (4 * _elimination_operations(a), 2 * a.size, dtype), invert)


def determinant(a: Operand, dtype: _Dtype, in_logarithms: bool, device: object) -> list[Operand]:
    """The determinants, or else their signs and logarithms."""

    def multiply_pivots(stage: _Stage) -> list[Operand]:
        dtypes = [dtype, np.dtype(dtype.char.lower())] if in_logarithms else [dtype]
        results = [stage.new(a.shape[:-2], each) for each in dtypes]
        _core.det(stage.put(a), stage.place, *results)
        return [stage.take(result) for result in results]

    if _is_plain(device, a, a):
        return multiply_pivots(_ON_HOST)
    size = (_elimination_operations(a), a.size, dtype)
    return _run("slogdet" if in_logarithms else "det", device, (a,), size, multiply_pivots)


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
    def factor(stage: _Stage) -> tuple[Operand, Operand, Diagnosis]:
        lu = stage.new(a.shape, dtype)
        piv = stage.new((*a.shape[:-2], min(a.shape[-2:])), np.dtype(np.int32))
        _, diagnosis = _core.lu_factor(stage.put(a), lu, piv, stage.place)
        return stage.take(lu), stage.take(piv), diagnosis

    if _is_plain(device, a, a):
        return factor(_ON_HOST)
    size = (_elimination_operations(a), a.size, dtype)
    return _run("lu_factor", device, (a,), size, factor)


def lu_solve(
    lu: Operand, piv: Operand, b: Operand, dtype: _Dtype, transposition: int, device: object
) -> tuple[Any, Diagnosis]:
    shape = _core.solution_shape(lu.shape, b.shape)

    def substitute(stage: _Stage) -> tuple[Operand, Diagnosis]:
        factors = stage.put_as(lu, dtype), stage.put_pivots(piv, lu.shape[-1])
        x = stage.new(shape, dtype)
        _, diagnosis = _core.lu_solve(*factors, stage.put(b), x, transposition, stage.place)
        return stage.take(x), diagnosis

    if type(piv) is np.ndarray and _is_plain(device, lu, b):
        return substitute(_ON_HOST)
    size = (2.0 * math.prod(shape) * lu.shape[-1], math.prod(shape), dtype)
    return _run("lu_solve", device, (lu, b, piv), size, substitute)
