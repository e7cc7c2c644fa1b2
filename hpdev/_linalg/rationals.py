"""Matrices of integers and fractions, in the form in which the core eliminates them exactly."""

import math
import numbers
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._device.device_array import DeviceArray, Operand, as_operand

_LIMB_BITS = 32  # as in the core's linalg.h
_LEADING_BITS = 62  # that the first limb has room for


class Numbers(NamedTuple):
    """An operand, and its true entries if they are integers or fractions."""

    rounded: Operand
    exact: Operand | None


def read_numbers(value: Any, name: str) -> Numbers:
    entries = _as_objects(value)
    if entries is None:
        array = as_operand(value, name)
        return Numbers(array, array if array.dtype.kind in "biu" else None)
    is_exact = all(isinstance(entry, numbers.Rational) for entry in entries.flat)
    is_complex = any(isinstance(entry, complex) for entry in entries.flat)
    try:
        rounded = entries.astype(complex if is_complex else float)
    except OverflowError:
        raise ValueError(f"{name} has an entry that is too large for float64") from None
    return Numbers(rounded, entries if is_exact else None)


def _as_objects(value: Any) -> NDArray[Any] | None:
    """The entries, if they are numbers that only Python's objects can hold."""
    is_sequence = isinstance(value, list | tuple)
    holds_objects = getattr(value, "dtype", None) == np.dtype(object) or hasattr(value, "is_Matrix")
    if not (is_sequence or holds_objects) or np.ma.is_masked(value):
        return None
    array = np.asarray(value)
    if is_sequence and array.dtype == np.float64 and abs(array).max(initial=0) >= 2**63:
        array = np.asarray(value, object)  # NumPy rounds such integers, if others are negative
    is_numeric = array.dtype == object and all(isinstance(x, numbers.Number) for x in array.flat)
    return array if is_numeric else None


def on_host(array: Operand) -> NDArray[Any]:
    return array.numpy() if isinstance(array, DeviceArray) else array


def as_limbs(*blocks: NDArray[Any]) -> NDArray[np.int64]:
    """Real matrices side by side, with each row made whole, as the core's hp_whole_system asks."""
    if all(np.can_cast(block.dtype, np.int64) for block in blocks):
        return np.ascontiguousarray(np.concatenate(blocks, axis=1, dtype=np.int64))[None]
    rows = np.concatenate([block.astype(object) for block in blocks], axis=1)
    whole = np.array([_cleared(row) for row in rows], object)
    bits = max(entry.bit_length() for entry in whole.flat)
    last = max(0, math.ceil((bits - _LEADING_BITS) / _LIMB_BITS))
    limbs = [(whole >> place * _LIMB_BITS) % 2**_LIMB_BITS for place in reversed(range(last))]
    return np.array([whole >> last * _LIMB_BITS, *limbs], np.int64)


def _cleared(row: NDArray[Any]) -> list[int]:
    """The row times the least common multiple of its denominators."""
    entries = [Fraction(entry) if isinstance(entry, float) else entry for entry in row]
    multiple = math.lcm(*(int(entry.denominator) for entry in entries))
    return [int(entry.numerator) * (multiple // int(entry.denominator)) for entry in entries]
