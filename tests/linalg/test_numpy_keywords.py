"""NumPy's keywords for a ufunc, in matmul."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hpdev

pytestmark = pytest.mark.once_per_backend


def counting(*shape, dtype=np.float64):
    return (np.arange(np.prod(shape)) % 11).reshape(shape).astype(dtype)


@pytest.mark.parametrize(
    ("given", "dtype"),
    [
        ("i1", "i8"),
        ("i8", "i1"),
        ("?", "i4"),
        ("f4", "f8"),
        ("f8", "f4"),
        ("f8", "c8"),
        ("i8", "f4"),
    ],
)
def test_dtype(device, given, dtype):
    a, b = counting(3, 40, dtype=given), counting(40, 2, dtype=given)
    expected = np.matmul(a, b, dtype=dtype)
    for left in (a, hpdev.to_device(a, device)):
        result = hpdev.matmul(left, b, dtype=dtype, device=device)
        assert_array_equal(np.asarray(result), expected, strict=True)


@pytest.mark.parametrize(("dtype", "small"), [("f4", 2.0**-30), ("f2", 2.0**-15)])
def test_operands_are_rounded_to_dtype_first(device, dtype, small):
    assert hpdev.matmul([1 + small, -1], [1.0, 1.0], dtype=dtype, device=device) == 0


def test_unsafe_casting(device):
    a = counting(3, 3) + 0.75
    result = hpdev.matmul(a, a, dtype=int, casting="unsafe", device=device)
    assert_array_equal(result, np.matmul(a, a, dtype=int, casting="unsafe"), strict=True)
    out = hpdev.matmul(a, a, np.empty((3, 3), int), casting="unsafe", device=device)
    assert_array_equal(out, (a @ a).astype(int))
    with pytest.raises(TypeError, match="cannot be converted"):
        hpdev.matmul(hpdev.to_device(a, device), a, dtype=int, casting="unsafe")


@pytest.mark.parametrize(
    ("a_shape", "b_shape", "axes"),
    [
        ((2, 3, 5), (3, 4, 5), [(0, 1), (0, 1), (0, 1)]),
        ((3, 5, 2), (4, 3), [(-1, 0), (1, 0), (2, 0)]),
        ((3, 5, 2), (3,), [(2, 0), 0, 0]),
        ((3,), (3, 2, 4), [(0,), (0, 2), (0,)]),
        ((3,), (3,), [0, 0, ()]),
    ],
)
def test_axes(device, a_shape, b_shape, axes):
    a, b = counting(*a_shape), counting(*b_shape)
    expected = np.matmul(a, b, axes=axes)
    for left in (a, hpdev.to_device(a, device)):
        result = hpdev.matmul(left, b, axes=axes, device=device)
        assert_array_equal(np.asarray(result), expected, strict=True)
    for out in (np.zeros(expected.shape), hpdev.to_device(np.zeros(expected.shape), device)):
        assert hpdev.matmul(a, b, out, axes=axes, device=device) is out
        assert_array_equal(np.asarray(out), expected)


@pytest.mark.parametrize("order", "CFA")
def test_order(order):
    for a in (counting(3, 3), counting(3, 3).T):
        result, expected = hpdev.matmul(a, a, order=order), np.matmul(a, a, order=order)
        assert_array_equal(result, expected)
        assert result.strides == expected.strides


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"dtype": int}, TypeError, "cannot cast a from float64 to int64"),
        ({"dtype": "f4", "casting": "safe"}, TypeError, "cannot cast a"),
        ({"out": np.empty((2, 2), "f4"), "casting": "safe"}, TypeError, "cannot hold"),
        ({"casting": "any"}, ValueError, "casting must be"),
        ({"order": "Z"}, ValueError, "order must be"),
        ({"where": True}, TypeError, "keyword argument 'where'"),
        ({"axes": ((0, 1),) * 3}, TypeError, "must be a list"),
        ({"axes": [(0, 1)] * 2}, ValueError, "three entries"),
        ({"axes": [(0, 1), 0, (0, 1)]}, ValueError, "2 axes of b"),
        ({"axes": [(0, 2), (0, 1), (0, 1)]}, ValueError, "axes of a"),
        ({"axes": [(0, 1), (0, 1), (1, 1)]}, ValueError, "repeated axis"),
    ],
)
def test_what_numpy_refuses(options, error, message):
    with pytest.raises(error, match=message):
        hpdev.matmul(np.eye(2), np.eye(2), **options)
    with pytest.raises(error):
        np.matmul(np.eye(2), np.eye(2), **options)
