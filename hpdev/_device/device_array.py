"""Arrays that stay on a device between calls."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import _core
from .._base.display import facts, note, panel
from .._base.text import amount_of_memory
from . import dlpack, resident
from .auto import Work, run_on
from .call import Call
from .choice import request, stands_for
from .devices import Device
from .host_memory import require_memory
from .resident import Resident, Shape

NUMBER_TYPES = frozenset("?bBhHiIlLqQefdFD")


@dataclass
class _Storage:
    """What an array shares with its transposes."""

    memory: object | None  # None once it is freed
    device: str
    read_only: bool


class DeviceArray:
    """An array in a device's memory, from `to_device` or from a call with such an operand.

    ``a @ b`` is `matmul`, ``d.numpy()`` copies it to the host, and ``d[...] = a`` overwrites it.
    On the CPU and on CUDA, ``from_dlpack`` of NumPy, CuPy, PyTorch or JAX shares its memory. That
    is released when the array, its transposes and such borrowers are gone, or by `free`.
    """

    _storage: _Storage
    _layout: Resident  # with no memory, which would outlive `free`
    _matmul: ClassVar[Callable[..., Any]]  # `_linalg/matmul.py`, a layer above, installs it
    __array_ufunc__ = None  # so NumPy leaves `array @ d` to us, and computes nothing unasked

    def __init__(self) -> None:
        raise TypeError("use hpdev.to_device(array, device) to make a DeviceArray")

    @classmethod
    def _of(cls, array: Resident, device: str, read_only: bool = False) -> "DeviceArray":
        return cls._sharing(_Storage(array.memory, device, read_only), array)

    @classmethod
    def _sharing(cls, storage: _Storage, layout: Resident) -> "DeviceArray":
        self = cls.__new__(cls)
        self._storage, self._layout = storage, layout._replace(memory=None)
        return self

    def _resident(self) -> Resident:
        if (memory := self._storage.memory) is None:
            raise ValueError(f"this array on {self.device} was freed, or a transpose of it was")
        return self._layout._replace(memory=memory)

    @property
    def shape(self) -> Shape:
        """The length of each axis."""
        return self._layout.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy type of its elements."""
        return self._layout.dtype

    @property
    def device(self) -> str:
        """The id of its device, such as "cuda:0"."""
        return self._storage.device

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """The bytes that its elements take."""
        return self.size * self.dtype.itemsize

    @property
    def T(self) -> "DeviceArray":
        """The same memory with the axes reversed, as in NumPy."""
        return self._transposed(list(reversed(range(self.ndim))))

    @property
    def mT(self) -> "DeviceArray":
        """The same memory with each matrix of a stack transposed."""
        if self.ndim < 2:
            raise ValueError(f"mT needs at least two axes, and the shape is {self.shape}")
        return self._transposed([*range(self.ndim - 2), self.ndim - 1, self.ndim - 2])

    def _transposed(self, order: list[int]) -> "DeviceArray":
        return self._sharing(self._storage, self._resident().transposed(order))

    def numpy(self) -> NDArray[Any]:
        """Return a copy in the host's memory."""
        with Call(f"download of {describe_arrays(self)}", self.device) as place:
            return resident.download(self._resident(), place)

    def free(self) -> None:
        """Release the memory now, and any that devices keep idle for later calls.

        Later use of the array or its transposes raises ValueError.
        """
        self._storage.memory = None
        _core.empty_pools()

    def __setitem__(self, index: object, value: "ArrayLike | DeviceArray") -> None:
        """``d[...] = value``, which broadcasts and converts under NumPy's "same_kind" rule."""
        if index is not Ellipsis and not (isinstance(index, slice) and index == slice(None)):
            raise TypeError("a DeviceArray is assigned as a whole: d[...] = value")
        source = as_operand(value, "the value")
        if self._storage.read_only:
            raise ValueError("this array is read-only")
        if type(value) is int:
            source = np.asarray(value, self.dtype)  # which refuses one that is out of range
        if not np.can_cast(source.dtype, self.dtype, "same_kind"):
            raise TypeError(f"an array of {self.dtype} cannot hold values of {source.dtype}")
        if isinstance(source, DeviceArray) and source.device != self.device:
            source = source.numpy()
        resident.require_broadcast(source.shape, self.shape)
        title = f"assignment to {describe_arrays(self)}"
        if isinstance(source, DeviceArray) and source._storage is self._storage:
            require_memory(title, 0, self.device, self.nbytes)  # it goes through a copy
        with Call(title, self.device) as place:
            if isinstance(source, DeviceArray):
                _core.assign(source._resident().broadcast_to(self.shape), self._resident(), place)
            else:
                resident.write(self._resident(), np.broadcast_to(source, self.shape), place)

    def __getitem__(self, index: object) -> NoReturn:
        raise TypeError("a DeviceArray cannot be indexed: index d.numpy() instead")

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("a DeviceArray cannot be compared: compare d.numpy() instead")

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __float__(self) -> float:
        return float(self.numpy())

    def __complex__(self) -> complex:
        return complex(self.numpy())

    def __matmul__(self, other: "ArrayLike | DeviceArray") -> Any:
        return DeviceArray._matmul(self, other)

    def __rmatmul__(self, other: "ArrayLike | DeviceArray") -> Any:
        return DeviceArray._matmul(other, self)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a DeviceArray reaches NumPy by a copy, or by numpy.from_dlpack")
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.device_of(self.device)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Exports the array by DLPack.

        Every call has finished its work, so the consumer's stream has nothing to wait for.
        """
        self._resident()  # a freed one is refused
        moves = dl_device is not None and tuple(dl_device) != self.__dlpack_device__()
        if moves and (copy is False or dl_device != (dlpack.CPU, 0)):
            raise BufferError(f"this array is on {self.device}, and can be copied only to the CPU")
        lent = to_device(self, "cpu") if moves else self
        dlpack.require_shareable(lent.device)
        is_versioned = max_version is not None and max_version[0] >= 1
        # JAX asks for no version, and must get no memory that it could take for writable.
        needs_copy = lent._storage.read_only and not is_versioned
        if needs_copy and copy is False:
            raise BufferError("this array is read-only, which DLPack can say only from version 1.0")
        if needs_copy or (copy and not moves):
            lent = self._copy()
        read_only = lent._storage.read_only
        return dlpack.lend(lent._resident(), lent.device, is_versioned, read_only, lent is not self)

    def _copy(self, dtype: np.dtype[Any] | None = None) -> "DeviceArray":
        dtype = self.dtype if dtype is None else dtype
        size = self.size * dtype.itemsize
        require_memory(f"a copy of {describe_arrays(self)}", 0, self.device, size)
        return self._of(resident.converted(self._resident(), dtype, self.device), self.device)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a DeviceArray cannot be pickled or copied: use d.numpy()")

    def __repr__(self) -> str:
        state = ", freed" if self._storage.memory is None else ""
        return f"<DeviceArray of shape {self.shape}, {self.dtype}, on {self.device}{state}>"

    def _repr_html_(self) -> str:
        """A summary without the values, since showing an array must not download it."""
        is_freed = self._storage.memory is None
        rows = [
            ("shape", str(self.shape)),
            ("dtype", str(self.dtype)),
            ("device", self.device),
            ("memory", "freed" if is_freed else amount_of_memory(self.nbytes)),
        ]
        hint = "" if is_freed else note("numpy() copies its values to the host.")
        return panel("DeviceArray", facts(rows), hint)


Operand: TypeAlias = NDArray[Any] | DeviceArray


def describe_arrays(*arrays: Operand) -> str:
    return " and ".join(f"{array.shape} {array.dtype}" for array in arrays)


def refuse_masked(value: object, name: str) -> None:
    if isinstance(value, np.ndarray) and np.ma.is_masked(value):
        raise ValueError(f"{name} has masked entries: give them a value with {name}.filled(...)")


def as_device_array(value: object, name: str) -> DeviceArray | None:
    """The value as a DeviceArray if it is one or lies on a CUDA device, and otherwise None."""
    if isinstance(value, DeviceArray):
        return value
    return DeviceArray._of(*dlpack.borrow(value, name)) if dlpack.is_on_cuda(value) else None


def as_operand(value: Any, name: str) -> Operand:
    """The value as an array of numbers, on the host or on the device where it already is."""
    if type(value) is not np.ndarray:
        if (on_device := as_device_array(value, name)) is not None:
            return on_device
        refuse_masked(value, name)
        if hasattr(type(value), "toarray") and hasattr(value, "nnz"):
            raise TypeError(f"{name} is sparse, and hpdev takes dense arrays: use {name}.toarray()")
        only_by_dlpack = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
        value = np.from_dlpack(value) if only_by_dlpack else np.asarray(value)
    array: NDArray[Any] = value
    if array.dtype.char in NUMBER_TYPES:
        return array
    raise TypeError(
        f"{name} has dtype {array.dtype}: use a dense array of booleans, integers, "
        "or floats up to float64 and complex128, as np.array(..., dtype=float) makes"
    )


def to_device(a: "ArrayLike | DeviceArray", device: str | Device | None = None) -> DeviceArray:
    """Return `a` as a `DeviceArray`, so that many calls can use it with no transfer.

    Parameters
    ----------
    a : array_like
        Booleans, integers, float32, float64, complex64 or complex128. A host array is copied. A
        `DeviceArray`, or a CUDA array of CuPy, PyTorch or JAX, is shared if it is on that device
        already, and else copied.
    device : str or Device, optional
        The default is that of an array that is on a device, else that of `use_device`, else
        ``HPDEV_DEVICE``, else "auto": here the best GPU that suits the array, or else the CPU.
    """
    array = as_operand(a, "a")
    if isinstance(array, DeviceArray):
        if stands_for(device, array.device):
            held = array._resident()  # a freed one is refused
            if array is not a:
                dlpack.wait_for_producer(held, array.device)
            return array
        chosen, array = request(device), array.numpy()
    else:
        chosen = request(device)
    dtype = array.dtype.newbyteorder("=")
    if dtype.char == "e":
        raise TypeError("a device array cannot be float16: use a.astype('float32')")

    def upload(target: str) -> DeviceArray:
        title, is_dense = f"upload of {describe_arrays(array)}", array.flags.c_contiguous
        copied = 0 if is_dense and array.dtype == dtype else array.nbytes
        require_memory(title, copied, target, array.nbytes)
        with Call(title, target) as place:
            return DeviceArray._of(resident.upload_in_c_order(array, dtype, place), target)

    size = Work(math.inf, 0, array.nbytes, array.nbytes, dtype.char in "dD")
    return run_on(chosen, lambda: size, upload)
