"""Arrays shared with other libraries, by DLPack."""

from typing import Any

import numpy as np

from . import _core
from ._devices import resolve
from ._resident import Resident, converted, dense_strides

CPU, CUDA, OPENCL, OTHER, CUDA_MANAGED = 1, 2, 4, 12, 13
_DEVICE_TYPES = {"cpu": CPU, "cuda": CUDA, "opencl": OPENCL, "omp-target": OTHER}
_TYPE_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_DTYPES = {
    (_TYPE_CODES[dtype.kind], 8 * dtype.itemsize, 1): dtype
    for dtype in map(
        np.dtype, ["?", *(f"{kind}{size}" for kind in "iu" for size in (1, 2, 4, 8)), *"fdFD"]
    )
}
_READ_ONLY, _IS_COPIED = 1, 2
_LEGACY_STREAM = 1  # hpdev's own stream waits for all that was queued there


def device_of(device_id: str) -> tuple[int, int]:
    backend, _, number = device_id.partition(":")
    return _DEVICE_TYPES[backend], int(number or 0)


def lend(
    array: Resident,
    device_id: str,
    max_version: tuple[int, int] | None,
    read_only: bool,
    is_copy: bool,
) -> object:
    device = device_of(device_id)
    is_versioned = max_version is not None and max_version[0] >= 1
    if device[0] not in (CPU, CUDA):
        raise BufferError(
            f"DLPack shares arrays on the CPU and CUDA, not on {device_id}: use numpy()"
        )
    if read_only and not is_versioned:
        raise BufferError("this array is read-only, which DLPack can say only from version 1.0")
    flags = _READ_ONLY * read_only | _IS_COPIED * is_copy
    return _core.lend(array, device, _TYPE_CODES[array.dtype.kind], is_versioned, flags)


def is_on_cuda(value: Any) -> bool:
    locate = getattr(value, "__dlpack_device__", None)
    try:
        return locate is not None and locate()[0] in (CUDA, CUDA_MANAGED)
    except BufferError:  # such as an array that JAX has sharded, which NumPy can still read
        return False


def borrow(value: Any, name: str) -> tuple[Resident, str, bool]:
    """A CUDA array where it lies, its device, and whether it is read-only."""
    device_id = resolve(f"cuda:{int(value.__dlpack_device__()[1])}", f"the device of {name},")
    try:
        capsule = value.__dlpack__(stream=_LEGACY_STREAM, max_version=(1, 0))
    except TypeError:  # a producer from before version 1.0
        capsule = value.__dlpack__(stream=_LEGACY_STREAM)
    memory, address, kind, shape, steps, read_only = _core.borrow(capsule, device_id)
    if kind not in _DTYPES:
        raise TypeError(
            f"{name} has dtype {getattr(value, 'dtype', kind)}: on a device, use booleans, "
            "integers, float32, float64, complex64 or complex128"
        )
    dtype = _DTYPES[kind]
    size = dtype.itemsize
    strides = dense_strides(shape, size) if steps is None else tuple(size * s for s in steps)
    if address % size == 0:
        return Resident(memory, dtype, shape, strides), device_id, read_only
    # A GPU faults on an unaligned number, so this takes a copy of its bytes.
    as_bytes = Resident(memory, np.dtype(np.uint8), (*shape, size), (*strides, 1))
    aligned = converted(as_bytes, as_bytes.dtype, device_id)
    return Resident(aligned.memory, dtype, shape, aligned.strides[:-1]), device_id, True
