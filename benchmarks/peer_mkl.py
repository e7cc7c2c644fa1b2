"""MKL's dgesv through ctypes, from the `mkl` wheel."""

import ctypes
import importlib.metadata
import math
import os
import time
from ctypes import byref, c_int64, c_void_p

import numpy as np
from numpy.typing import NDArray

LINE, PAGE = 8, 512  # in doubles


def open_mkl(threads: int) -> ctypes.CDLL:
    """Raises OSError if it cannot."""
    try:
        files = importlib.metadata.files("mkl") or []
    except importlib.metadata.PackageNotFoundError:
        raise OSError("it is not installed (pip install mkl, on x86-64)") from None
    paths = [file.locate() for file in files if file.name.startswith("libmkl_rt.")]
    if not paths:
        raise OSError("the package mkl has no libmkl_rt")
    # By default its idle threads would spin for 200 ms, and so into the next contender's turn.
    os.environ.setdefault("KMP_BLOCKTIME", "100")
    mkl = ctypes.CDLL(str(paths[0]))
    mkl.MKL_Set_Dynamic(0)  # or it may take fewer threads than it is given
    mkl.MKL_Set_Num_Threads(threads)
    return mkl


def describe_mkl(mkl: ctypes.CDLL) -> str:
    return f"MKL {importlib.metadata.version('mkl')} on {mkl.MKL_Get_Max_Threads()} threads"


def empty_columns(n: int) -> NDArray[np.float64]:
    """The layout that suits MKL: from a page's start, with an odd number of lines for a column."""
    stride = (math.ceil(n / LINE) | 1) * LINE
    memory = np.empty(n * stride + PAGE)
    start = -memory.ctypes.data // memory.itemsize % PAGE
    return memory[start : start + n * stride].reshape(n, stride).T[:n]


class Dgesv:
    """Solves one system at each call. It keeps its own time, which leaves out copying the input."""

    def __init__(self, mkl: ctypes.CDLL, a: NDArray[np.float64], b: NDArray[np.float64]) -> None:
        self.dgesv, self.a, self.b = mkl.dgesv_64, np.asfortranarray(a), b
        self.factors, self.pivots = empty_columns(len(b)), np.zeros(len(b), np.int64)
        self.best_seconds = math.inf

    def __call__(self) -> NDArray[np.float64]:
        self.factors[...], x = self.a, self.b.copy()
        n, stride = c_int64(len(x)), c_int64(self.factors.strides[1] // x.itemsize)
        a, pivots, b = (c_void_p(array.ctypes.data) for array in (self.factors, self.pivots, x))
        one, info = c_int64(1), c_int64()
        start = time.perf_counter()
        self.dgesv(byref(n), byref(one), a, byref(stride), pivots, b, byref(n), byref(info))
        self.best_seconds = min(self.best_seconds, time.perf_counter() - start)
        if info.value:
            raise np.linalg.LinAlgError(f"MKL's dgesv gave info = {info.value}")
        return x
