"""What the functions of linear algebra ask of their matrices, and the types that they work in."""

import numbers
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._device.device_array import DeviceArray, Operand, as_operand

Input: TypeAlias = ArrayLike | DeviceArray
Transpose: TypeAlias = Literal["N", "T", "C", 0, 1, 2]

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
COMPLEX64, COMPLEX128 = np.dtype(np.complex64), np.dtype(np.complex128)
PLAIN, TRANSPOSED, CONJUGATE_TRANSPOSED = range(3)  # as in the core's hp_transposition
_TRANSPOSES = {"N": PLAIN, "T": TRANSPOSED, "C": CONJUGATE_TRANSPOSED, 0: 0, 1: 1, 2: 2}


def as_matrices(value: Input, name: str) -> Operand:
    array = as_operand(value, name)
    if array.ndim < 2:
        raise np.linalg.LinAlgError(
            f"{name} must be a matrix or a stack of matrices, but has shape {array.shape}"
        )
    return array


def as_square(value: Input, name: str) -> Operand:
    array = as_matrices(value, name)
    if array.shape[-1] != array.shape[-2]:
        raise np.linalg.LinAlgError(f"{name} must be square, but has shape {array.shape}")
    return array


def as_transposition(value: object, name: str) -> int:
    key = value.upper() if isinstance(value, str) else value
    if not isinstance(key, str | numbers.Integral) or key not in _TRANSPOSES:
        raise ValueError(f"{name} must be 'N', 'T' or 'C' (or 0, 1 or 2), not {value!r}")
    return _TRANSPOSES[key]


def unwrapped(result: Operand) -> Any:
    """The result, as a scalar if it is on the host and has no axes."""
    return result if isinstance(result, DeviceArray) or result.ndim else result[()]


def keeping_matrix(result: Any, *sources: object) -> Any:
    """The result as an ``np.matrix`` if a source is one. A stack cannot be, and stays an array."""
    for source in sources:
        if isinstance(source, np.matrix) and isinstance(result, np.ndarray) and result.ndim <= 2:
            return result.view(type(source))
    return result


def refuse_too_many_rows(a: Operand, spare: int = 0) -> None:
    if a.shape[-2] > np.iinfo(np.int32).max - spare:
        raise ValueError(f"a has {a.shape[-2]} rows, more than 32-bit pivots can number")


def elimination_type(a: Operand, b: Operand) -> np.dtype[Any]:
    is_single = a.dtype.char in "efF" and b.dtype.char in "efF"
    if a.dtype.kind == "c" or b.dtype.kind == "c":
        return COMPLEX64 if is_single else COMPLEX128
    return FLOAT32 if is_single else FLOAT64
