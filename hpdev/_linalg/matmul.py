"""Matrix products: the rules for types and outputs."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from .. import _core
from .._base.errors import DeviceError
from .._device.choice import is_plain
from .._device.device_array import (
    NUMBER_TYPES,
    DeviceArray,
    Operand,
    as_device_array,
    as_operand,
    refuse_masked,
)
from .._device.host_memory import LEAST_CHECKED, require_memory
from . import placement, ufunc_keywords
from .labels import labels_of, require_aligned, transposed_labels
from .large_product import LargeProduct
from .matrices import (
    COMPLEX64,
    COMPLEX128,
    CONJUGATE_TRANSPOSED,
    FLOAT32,
    FLOAT64,
    Input,
    Transpose,
    as_matrices,
    as_transposition,
    keeping_matrix,
    unwrapped,
)
from .placement import Cost
from .product import Weights, needs_copy, note_partial_output
from .staging import Stage
from .ufunc_keywords import Casting, Options, reordered

_Dtype: TypeAlias = np.dtype[Any]

_PLAIN_PRODUCT = Weights()


def matmul(
    a: Input,
    b: Input,
    out: Any = None,
    *,
    dtype: DTypeLike | None = None,
    axes: list[Any] | None = None,
    casting: Casting = "same_kind",
    order: str | None = "K",
    subok: bool = True,
    device: Any = None,
) -> Any:
    """The matrix product of `a` and `b`, as ``numpy.matmul`` gives it.

    Vectors, stacks, broadcasting and the result's type follow NumPy. Integers are exact and wrap
    around, booleans use "and" and "or", and float16 is computed in float32.

    Parameters
    ----------
    a, b : array_like or DeviceArray
        Arrays of at least one dimension, with any strides. A CUDA array of CuPy, PyTorch or JAX
        counts as a `DeviceArray`, here and in the other functions of linear algebra.
    out : ndarray or DeviceArray, optional
        Receives the result, under NumPy's "same_kind" casting. It may overlap `a` or `b`.
    dtype : dtype, optional
        The type of the product, to which both operands are converted.
    axes : list of three tuples, optional
        The axes that hold the matrices of `a`, of `b` and of the result. A vector has one.
    casting, order, subok
        As for a ufunc. The order "K" gives C's order.
    device : str, Device, list or dict, optional
        Where to compute. The default is that of an operand on a device, else that of
        `use_device`, else ``HPDEV_DEVICE``, else "auto". With "all", a list or a dict of shares,
        those devices share a product or a stack, and the fastest takes a single factorisation.

    Returns
    -------
    ndarray, scalar or DeviceArray
        `out` if it was given; else a `DeviceArray` if an operand is one; a scalar for two vectors.
        An ``np.matrix`` if an operand is one.

    Raises
    ------
    ValueError
        If `a` and `b` are of pandas or xarray, and their labels disagree on the summed axis.

    Notes
    -----
    Blocks of the operands are packed and multiplied in tiles that stay in registers
    (Goto and van de Geijn, ACM TOMS 34, 2008).
    """
    is_usual = dtype is None and axes is None and casting == "same_kind" and order == "K"
    if is_usual and is_plain(device, a, b) and (c := _core.plain_matmul(a, b, out)) is not None:
        return c
    if isinstance(out, tuple) and len(out) == 1:
        (out,) = out
    return _as_ufunc(a, b, out, dtype, axes, Options(casting, order, subok), device)


DeviceArray._matmul = matmul  # for the operator @


def _as_ufunc(
    a: Input,
    b: Input,
    out: Any,
    dtype: DTypeLike | None,
    axes: object,
    options: Options,
    device: object,
) -> Any:
    """`matmul` with any of NumPy's keywords, and operands of any class."""
    left, right, labels = as_operand(a, "a"), as_operand(b, "b"), [labels_of(a), labels_of(b)]
    working = ufunc_keywords.product_type(left, right, dtype, options.casting)
    target = None if out is None else _as_output(out, "out", working, options.casting)
    by_columns = out is None and ufunc_keywords.wants_columns(options.order, left, right)
    if axes is not None:
        *orders, of_result = ufunc_keywords.axis_orders(axes, left, right, target)
        left, right = reordered(left, orders[0]), reordered(right, orders[1])
        target = None if target is None else reordered(target, of_result)
        labels = [
            own and [own[i] for i in order] for own, order in zip(labels, orders, strict=True)
        ]
    require_aligned(labels[0], labels[1], -1)
    if dtype is not None:
        left, right = (ufunc_keywords.narrowed(each, working) for each in (left, right))
    if target is not None:
        _multiply_into("matmul", left, right, target, working, _PLAIN_PRODUCT, device)
        return out
    result = _new_product(left, right, working, device)
    if axes is not None:
        result = reordered(result, np.argsort(of_result).tolist())
    if by_columns:
        require_memory("a product in Fortran's order", result.nbytes)
        result = np.asarray(result, order="F")
    return keeping_matrix(unwrapped(result), *((a, b) if options.subok else ()))


def _new_product(a: Operand, b: Operand, dtype: _Dtype, device: object) -> Any:
    if dtype.char == "e":
        return _multiply_halves(a, b, device)
    return _multiply("matmul", a, b, None, dtype, _PLAIN_PRODUCT, device)


def gemm(
    a: Input,
    b: Input,
    c: Any = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    trans_a: Transpose = "N",
    trans_b: Transpose = "N",
    device: Any = None,
) -> Any:
    """Set `c` to ``alpha * op(a) @ op(b) + beta * c``, and return it.

    The work is done in the common type of `a`, `b` and `c`: at least float32, and float64 if all
    are integers or booleans. It is complex if `alpha` or `beta` is.

    Parameters
    ----------
    a, b : array_like
        Matrices, or stacks of them that broadcast.
    c : ndarray or DeviceArray, optional
        A floating-point array, updated in place. It may overlap `a` or `b`. Without it the result
        is a new array, and `beta` must be 0.
    alpha, beta : float or complex
        As in BLAS, `c` is not read if ``beta == 0``, nor are `a` and `b` if ``alpha == 0``.
    trans_a, trans_b : {"N", "T", "C"}
        ``op``: the matrix itself, its transpose, or its conjugate transpose.
    device : str or Device, optional
        Where to compute, as in `matmul`.
    """
    op_a, op_b = as_transposition(trans_a, "trans_a"), as_transposition(trans_b, "trans_b")
    if type(a) is not np.ndarray:
        require_aligned(transposed_labels(a, op_a), transposed_labels(b, op_b), -1)
    a, b = as_matrices(a, "a"), as_matrices(b, "b")
    a, b = a.mT if op_a else a, b.mT if op_b else b
    alpha, beta = _as_weight(alpha, "alpha"), _as_weight(beta, "beta")
    weights = Weights(alpha, beta, op_a == CONJUGATE_TRANSPOSED, op_b == CONJUGATE_TRANSPOSED)
    least = COMPLEX64 if isinstance(alpha, complex) or isinstance(beta, complex) else FLOAT32
    dtype = np.promote_types(a.dtype, b.dtype)
    if c is None:
        if beta != 0:
            raise ValueError("beta is not 0, but there is no c for it to scale")
        dtype = np.promote_types(dtype if dtype.kind in "fc" else FLOAT64, least)
        return _multiply("gemm", a, b, None, dtype, weights, device)
    is_complex = dtype.kind == "c" or least.kind == "c"
    target = _as_output(c, "c", COMPLEX128 if is_complex else FLOAT64)
    dtype = np.result_type(dtype, as_matrices(target, "c").dtype, least)
    _multiply_into("gemm", a, b, target, dtype, weights, device)
    return c


def _as_weight(value: complex, name: str) -> complex:
    if type(value) not in (int, float):
        array = np.asarray(value)
        if array.ndim or array.dtype.char not in NUMBER_TYPES:
            raise TypeError(f"{name} must be a number, not {value!r}")
        if array.dtype.kind == "c":
            return complex(value)
    return float(value.real)


def _as_output(value: object, name: str, dtype: _Dtype, casting: Casting = "same_kind") -> Operand:
    array = value if isinstance(value, np.ndarray) else as_device_array(value, name)
    if array is None:
        raise TypeError(
            f"{name} must be a NumPy array or a DeviceArray, not {type(value).__name__}"
        )
    if type(array) is not np.ndarray:
        refuse_masked(array, name)
    if isinstance(array, DeviceArray) and array._storage.read_only:
        raise ValueError(f"{name} is read-only, not aligned, or lent as a copy")
    if isinstance(array, np.ndarray) and not array.flags.writeable:
        raise ValueError(f"{name} is read-only")
    if isinstance(array, DeviceArray) and casting == "unsafe":
        casting = "same_kind"  # the most that a device converts
    if array.dtype != dtype and (
        array.dtype.kind not in "biufc" or not np.can_cast(dtype, array.dtype, casting)
    ):
        raise TypeError(f"{name} has dtype {array.dtype}, which cannot hold a {dtype} result")
    return array


def _multiply_halves(a: Operand, b: Operand, device: object) -> Any:
    size = math.prod(_core.product_shape(a.shape, b.shape))
    itemsize = np.dtype(np.float16).itemsize + FLOAT32.itemsize
    require_memory("a float16 product, with its float32 original,", size * itemsize)
    result = _multiply("matmul", a, b, None, FLOAT32, _PLAIN_PRODUCT, device)
    return result if isinstance(result, DeviceArray) else result.astype(np.float16)


def _multiply_into(
    what: str, a: Operand, b: Operand, out: Operand, dtype: _Dtype, weights: Weights, device: object
) -> None:
    """Multiplies into `out`, through a copy unless the core can write this type there."""
    working = FLOAT32 if dtype.char == "e" else dtype
    if isinstance(out, DeviceArray) or (out.dtype == dtype == working and out.flags.aligned):
        _multiply(what, a, b, out, working, weights, device)
        return
    itemsize = working.itemsize + (dtype != working) * dtype.itemsize
    require_memory("the copy of an output of another type or alignment", out.size * itemsize)
    copy = np.array(out, working) if weights.beta != 0 else np.empty(out.shape, working)
    _multiply(what, a, b, copy, working, weights, device)
    np.copyto(out, copy.astype(dtype, copy=False), "unsafe")  # `_as_output` has checked it


def _multiply(
    what: str,
    a: Operand,
    b: Operand,
    c: Operand | None,
    dtype: _Dtype,
    weights: Weights,
    device: object,
) -> Any:
    """Computes the product in `dtype`. A `c` on the host must have that type, and be aligned."""
    has_small_c = c is None or (not isinstance(c, DeviceArray) and c.nbytes < LEAST_CHECKED)
    if has_small_c and is_plain(device, a, b) and _core.is_small(a, b):
        return _core.gemm(a, b, dtype if c is None else c, *weights, "cpu")
    shape, is_read = _core.product_shape(a.shape, b.shape), weights.beta != 0

    def multiply(stage: Stage) -> Operand:
        result = stage.new(shape, dtype) if c is None else stage.open_output(c, dtype, is_read)
        left = stage.put(a)
        right = left if b is a else stage.put(b)
        try:
            _core.gemm(left, right, result, *weights, stage.place)
            if c is None:
                return stage.take(result)
            stage.close_output(result, c, is_read)
            return c
        except (DeviceError, KeyboardInterrupt) as problem:
            if c is not None:
                note_partial_output(problem)
            raise

    operations = 2.0 * math.prod(shape) * a.shape[-1]
    if c is None:
        cost = Cost(operations, dtype, results=math.prod(shape) * dtype.itemsize, is_product=True)
    else:
        cost = Cost(
            operations, dtype, results=0, workspace=_bytes_to_copy(c, a, b, dtype), is_product=True
        )
    parts = None
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray) and not isinstance(c, DeviceArray):
        parts = LargeProduct(a, b, c, shape, dtype, weights)
    return placement.run(what, device, (a, b) if c is None else (a, b, c), cost, multiply, parts)


def _bytes_to_copy(c: Operand, a: Operand, b: Operand, dtype: _Dtype) -> int:
    """The bytes of the copy that `c` needs if it has another type or overlaps an operand."""
    if isinstance(c, DeviceArray):
        storages = (each._storage for each in (a, b) if isinstance(each, DeviceArray))
        is_copied = c.dtype != dtype or any(each is c._storage for each in storages)
    else:
        is_copied = needs_copy(c, [each for each in (a, b) if isinstance(each, np.ndarray)])
    return is_copied * c.size * dtype.itemsize
