"""CLBlast's GEMM through ctypes, from host arrays to a host array."""

import ctypes
import ctypes.util
from ctypes import byref, c_char_p, c_double, c_float, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

ALL_DEVICES, DEVICE_NAME, READ_WRITE = 0xFFFFFFFF, 0x102B, 1
ROW_MAJOR, AS_STORED = 101, 111
NATIVE_FLOATS = 0x103A

# The best of a search on PoCL, by (has AVX-512, bits of a number): a vector's lanes, a work item's
# rows and columns, the members of a group, and the depth of a step.
CPU_SHAPES = {
    (False, 32): (16, 32, 16, 8, 32),
    (False, 64): (8, 64, 8, 8, 16),
    (True, 32): (16, 32, 8, 16, 32),
    (True, 64): (8, 16, 8, 4, 16),
}


def cpu_parameters(has_avx512: bool, bits: int) -> dict[str, int]:
    lanes, rows, columns, members, depth = CPU_SHAPES[has_avx512, bits]
    return {
        "GEMMK": 0, "KREG": 1, "KWG": depth, "KWI": 1, "SA": 0, "SB": 0, "STRM": 0, "STRN": 0,
        "MDIMA": 1, "MDIMC": 1, "MWG": rows, "VWM": lanes,
        "NDIMB": members, "NDIMC": members, "NWG": columns * members, "VWN": 8,
    }  # fmt: skip


def open_library(name: str) -> ctypes.CDLL:
    path = ctypes.util.find_library(name)
    if not path:
        raise OSError(f"lib{name} is not installed")
    return ctypes.CDLL(path)


def check(code: int) -> None:
    if code:
        raise OSError(f"OpenCL or CLBlast gave error {code}")


class CLBlast:
    """Works on the OpenCL device that has this name. Raises OSError if it cannot."""

    def __init__(self, device_name: str) -> None:
        self.cl, self.blast = open_library("OpenCL"), open_library("clblast")
        self.device = device = self.find_device(device_name)
        self.context = self.create("clCreateContext", None, 1, byref(device), None, None)
        self.queue = self.create("clCreateCommandQueue", self.context, device, c_uint64(0))

    def create(self, name: str, *arguments: object) -> c_void_p:
        function, code = getattr(self.cl, name), c_int()
        function.restype = c_void_p
        handle = c_void_p(function(*arguments, byref(code)))
        check(code.value)
        return handle

    def find_device(self, wanted: str) -> c_void_p:
        platforms, devices, count = (c_void_p * 16)(), (c_void_p * 64)(), c_uint()
        name = ctypes.create_string_buffer(1024)
        check(self.cl.clGetPlatformIDs(len(platforms), platforms, byref(count)))
        for platform in map(c_void_p, platforms[: count.value]):
            kinds = c_uint64(ALL_DEVICES)
            if self.cl.clGetDeviceIDs(platform, kinds, len(devices), devices, byref(count)):
                continue
            for device in map(c_void_p, devices[: count.value]):
                check(self.cl.clGetDeviceInfo(device, DEVICE_NAME, c_size_t(len(name)), name, None))
                if name.value.decode().startswith(wanted):
                    return device
        raise OSError(f"OpenCL has no device {wanted}")

    def tune_for_cpu(self) -> None:
        """Its defaults for a CPU that it does not know are several times slower."""
        floats = c_uint()
        check(self.cl.clGetDeviceInfo(self.device, NATIVE_FLOATS, c_size_t(4), byref(floats), None))
        for bits in (32, 64):
            chosen = cpu_parameters(floats.value >= 16, bits)
            names = (c_char_p * len(chosen))(*map(str.encode, chosen))
            values = (c_size_t * len(chosen))(*chosen.values())
            table = c_size_t(len(chosen)), names, values
            check(self.blast.CLBlastOverrideParameters(self.device, b"Xgemm", bits, *table))

    def allocate(self, array: NDArray[Any]) -> c_void_p:
        size = c_size_t(array.nbytes)
        return self.create("clCreateBuffer", self.context, c_uint64(READ_WRITE), size, None)

    def transfer(self, function: Any, buffer: c_void_p, array: NDArray[Any]) -> None:
        place = c_size_t(0), c_size_t(array.nbytes), c_void_p(array.ctypes.data)
        check(function(self.queue, buffer, True, *place, 0, None, None))

    def matmul(self, a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
        """For matrices in C order, both float32 or both float64."""
        c = np.empty((a.shape[0], b.shape[1]), a.dtype)
        is_double = a.dtype == np.float64
        gemm = self.blast.CLBlastDgemm if is_double else self.blast.CLBlastSgemm
        real = c_double if is_double else c_float
        buffers = [self.allocate(array) for array in (a, b, c)]
        left, right, result = (
            (buffer, c_size_t(0), c_size_t(array.shape[1]))
            for buffer, array in zip(buffers, (a, b, c), strict=True)
        )
        shape = ROW_MAJOR, AS_STORED, AS_STORED, *map(c_size_t, (*c.shape, a.shape[1]))
        try:
            self.transfer(self.cl.clEnqueueWriteBuffer, buffers[0], a)
            self.transfer(self.cl.clEnqueueWriteBuffer, buffers[1], b)
            check(gemm(*shape, real(1), *left, *right, real(0), *result, byref(self.queue), None))
            self.transfer(self.cl.clEnqueueReadBuffer, buffers[2], c)
        finally:
            for buffer in buffers:
                self.cl.clReleaseMemObject(buffer)
        return c
