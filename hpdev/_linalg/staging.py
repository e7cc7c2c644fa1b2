"""How the arrays of a call of linear algebra get to its device, and its results back."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._device import resident
from .._device.device_array import DeviceArray, Operand
from .._device.resident import Resident, Shape

_Dtype: TypeAlias = np.dtype[Any]
Staged: TypeAlias = NDArray[Any] | Resident

PIVOT_TYPE = np.dtype(np.int32)


class Stage:
    """Moves one call's arrays to where the core can reach them, and its results back."""

    def __init__(self, place: object, device: str, stays: bool) -> None:
        self.place, self._device = place, device
        self._stays = stays  # results are device arrays
        self._in_place = device == "cpu" and not stays
        self._uploaded: list[NDArray[Any]] = []

    def put(self, array: Operand) -> Staged:
        if isinstance(array, DeviceArray):
            return array._resident()
        if self._device == "cpu" and 0 not in array.strides:
            return array  # the core converts it if need be, but would spell out any repeats
        return self.put_as(array, resident.device_type(array.dtype))

    def put_as(self, array: Operand, dtype: _Dtype) -> Staged:
        if isinstance(array, DeviceArray):
            own = array._resident()
            return own if array.dtype == dtype else resident.converted(own, dtype, self.place)
        if self._device == "cpu":
            return resident.readable(array, dtype)
        self._uploaded.append(array)
        return resident.upload(resident.distinct(array), dtype, self.place).broadcast_to(
            array.shape
        )

    def put_pivots(self, piv: Operand, order: int) -> Staged:
        """Stages a checked copy of the pivots, which no other thread can change meanwhile."""
        if isinstance(piv, DeviceArray):
            piv = resident.download(piv._resident(), self.place)
        rows = np.array(piv)
        if rows.size and (rows.min() < 0 or rows.max() >= order):
            raise ValueError(f"piv must hold row numbers from 0 to {order - 1}")
        return self.put_as(np.ascontiguousarray(rows, PIVOT_TYPE), PIVOT_TYPE)

    def new(self, shape: Shape, dtype: _Dtype) -> Staged:
        if self._in_place:
            return np.empty(shape, dtype)
        return resident.empty(shape, dtype, self.place)

    def take(self, result: Staged) -> Operand:
        if not isinstance(result, Resident):
            return result
        if self._stays:
            return DeviceArray._of(result, self._device)
        return resident.download(result, self.place)

    def open_output(self, out: Operand, dtype: _Dtype, is_read: bool) -> Staged:
        """Where to compute a result of this type that is meant for `out`."""
        if isinstance(out, DeviceArray):
            if is_read or out.dtype == dtype:
                return self.put_as(out, dtype)
        elif self._device == "cpu":
            return out
        elif is_read:
            return resident.upload(out, dtype, self.place)
        return self.new(out.shape, dtype)

    def close_output(self, result: Staged, out: Operand, is_read: bool) -> None:
        if isinstance(out, DeviceArray):
            if out.dtype != result.dtype:
                _core.assign(result, out._resident(), self.place)
        elif isinstance(result, Resident):
            target = out.view(np.ndarray)
            is_input = is_read or any(np.may_share_memory(target, each) for each in self._uploaded)
            if is_input and not self._stays:  # if the device fails, the CPU may start again from it
                np.copyto(target, resident.download(result, self.place))
            else:
                resident.download(result, self.place, target)


ON_HOST = Stage("cpu", "cpu", stays=False)
