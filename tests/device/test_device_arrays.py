"""to_device and DeviceArray: operands that stay on a device. These need only pytest and NumPy."""

import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hpdev
from hpdev import DeviceArray, to_device
from support.linalg import (
    EXACT,
    FLOATS,
    LAYOUTS,
    assert_is_product,
    factor_ratio,
    laid_out,
    product_ratio,
    random_array,
    residual_ratio,
)

pytestmark = pytest.mark.without_lanes


def transfers(profile):
    return [(e.phase, e.bytes) for e in profile.events if e.phase in ("upload", "download")]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(), (0, 3), (5,), (2, 3, 4)])
def test_there_and_back(device, shape, layout):
    for dtype in FLOATS + EXACT:
        a = np.asarray(random_array(shape, dtype))
        d = to_device(laid_out(a, layout), device)
        assert (d.shape, d.dtype, d.device) == (shape, dtype, device)
        assert (d.ndim, d.size, d.nbytes) == (a.ndim, a.size, a.nbytes)
        assert_array_equal(d.numpy(), a, strict=True)
        assert_array_equal(d.T.numpy(), a.T, strict=True)
        assert_array_equal(np.asarray(d), a, strict=True)


def test_it_is_a_copy_and_so_is_numpy(device):
    a = np.ones(3)
    d = to_device(a, device)
    a[0] = d.numpy()[1] = 7
    assert d.numpy().tolist() == [1, 1, 1]
    assert to_device(d) is to_device(d, device) is d


def test_products_move_nothing(device):
    a, b = random_array((70, 50)), random_array((70, 60))
    left, right = to_device(a, device), to_device(b, device)
    with hpdev.profile() as profile:
        c = left.T @ right
        again = hpdev.matmul(left.T, right, c)
    assert (type(c), c.device, transfers(profile)) == (DeviceArray, device, [])
    assert again is c
    assert_is_product(c.numpy(), a.T, b)


@pytest.mark.parametrize("dtype", ["f4", "f8", "i2", "?", "f2"])
def test_a_host_operand_joins_the_other(device, dtype):
    a, b = random_array((2, 9, 9), "f4"), laid_out(random_array((9, 9), dtype), "swapped")
    d = to_device(a, device)
    assert_is_product((d @ b).numpy(), a, b)
    assert_is_product((b @ d.mT).numpy(), b, a.mT)
    assert (to_device([1, 2], device) @ [3, 4]).numpy().tolist() == 11


def test_outputs_on_either_side(device):
    a, before = random_array((20, 20)), random_array((20, 20), seed=1)
    d = to_device(a, device)
    for layout in LAYOUTS:
        c = laid_out(before, layout, writeable=True)
        assert hpdev.gemm(d, d, c, beta=2) is c
        assert product_ratio(c.astype(float), a, a, 1, 2, before) < 16
    for dtype in FLOATS:
        c = to_device(before.astype(dtype), device)
        assert hpdev.gemm(a, a, c.T, beta=2).device == device
        assert product_ratio(c.numpy().T, a, a, 1, 2, before.astype(dtype).T) < 16
    assert_is_product(hpdev.matmul(d, d.T, out=d).numpy(), a, a.T)


def test_a_result_is_computed_in_its_own_type_and_then_cast(device):
    a = np.full((3, 3), 13, np.int8)
    for dtype in (np.int64, np.float32):
        out = hpdev.matmul(a, a, to_device(np.zeros((3, 3), dtype), device))
        assert_array_equal(out.numpy(), (a @ a).astype(dtype), strict=True)
    with pytest.raises(TypeError, match="cannot hold"):
        hpdev.matmul(a / 2, a, to_device(a, device))
    with pytest.raises(ValueError, match="output has shape"):
        hpdev.matmul(a, a, to_device(a[:2], device))


def test_elimination_brings_back_only_its_evidence(device):
    a, b = random_array((90, 90)), random_array((90, 4))
    matrix, sides = to_device(a, device), to_device(b, device)
    with hpdev.profile() as profile:
        x = hpdev.solve(matrix, sides, check=False)
    # The host reads the diagonal. Other devices send the norms of the pivots and of x.
    assert transfers(profile) == [("download", 8 * (90 if device == "cpu" else 2))]
    assert residual_ratio(a, x.numpy(), b) < 16
    assert_array_equal(matrix.numpy(), a)


def test_factors_stay_on_the_device(device):
    a, b = random_array((40, 40), "f4"), random_array((40,))
    lu, piv = hpdev.lu_factor(to_device(a, device))
    assert (lu.device, piv.device) == (device, device)
    assert factor_ratio(a, lu.numpy(), piv.numpy()) < 30
    for factors in [(lu, piv), (lu.numpy(), piv), (lu, piv.numpy())]:
        x = hpdev.lu_solve(factors, b, trans="T").numpy()
        assert x.dtype == np.float64
        assert residual_ratio(a.T, x.astype("f4"), b) < 16
    piv[...] = 40
    with pytest.raises(ValueError, match="from 0 to 39"):
        hpdev.lu_solve((lu, piv), b)


def test_assignment(device):
    a = random_array((4, 4))
    d = to_device(np.zeros((4, 4)), device)
    for value in [a, a.T, a[0], a[:, :1], 3, [1, 2, 3, 4], a.astype("f4"), a > 0]:
        for source in (value, to_device(value, device), to_device(value, "cpu")):
            d[...] = source
            assert_array_equal(d.numpy(), np.broadcast_to(value, (4, 4)))
    d.T[:] = a
    assert_array_equal(d.numpy(), a.T)
    d[...] = d.T
    assert_array_equal(d.numpy(), a)


@pytest.mark.parametrize(
    ("index", "value", "error", "cause"),
    [
        (0, 1, TypeError, "as a whole"),
        (..., np.ones(3, "u1"), ValueError, "broadcast"),
        (..., np.ones((2, 2), "u1"), ValueError, r"broadcast .* \(2, 2\) to \(2,\)"),
        (..., 1.5, TypeError, "cannot hold"),
        (..., 256, OverflowError, "256"),
        (..., 1j, TypeError, "complex"),
    ],
)
def test_a_bad_assignment_changes_nothing(device, index, value, error, cause):
    d = to_device(np.uint8([1, 2]), device)
    with pytest.raises(error, match=cause):
        d[index] = value
    if isinstance(value, np.ndarray):
        with pytest.raises(error, match=cause):
            d[index] = to_device(value, device)
    assert d.numpy().tolist() == [1, 2]


def test_a_freed_array_is_refused(device):
    d, other = to_device(np.eye(2), device), to_device(np.eye(2), device)
    transpose = d.T
    d.free()
    d.free()
    assert "freed" in repr(d)
    for use in [
        d.numpy,
        transpose.numpy,
        d.__dlpack__,
        lambda: d @ other,
        lambda: hpdev.matmul(other, other, d),
        lambda: hpdev.solve(other, transpose),
        lambda: d.__setitem__(..., 0),
        lambda: other.__setitem__(..., d),
        lambda: to_device(d, device),
    ]:
        with pytest.raises(ValueError, match="was freed"):
            use()
    assert_array_equal((other @ other).numpy(), np.eye(2))


def test_a_transpose_outlives_its_array(device):
    a = random_array((300, 200))
    transpose = to_device(a, device).T
    gc.collect()
    to_device(np.zeros((300, 200)), device)
    assert_array_equal(transpose.numpy(), a.T)


def test_free_during_a_call_in_another_thread(device):
    a = random_array((150, 150))

    def multiply_until_freed(d):
        while True:
            try:
                c = d @ d
            except ValueError as problem:
                return str(problem)
            assert_is_product(c.numpy(), a, a)

    with ThreadPoolExecutor(2) as pool:
        for _ in range(3):
            d = to_device(a, device)
            users = [pool.submit(multiply_until_freed, d) for _ in range(2)]
            d @ d
            d.free()
            assert all("was freed" in user.result() for user in users)


@pytest.mark.backends("opencl", "cuda", "omp-target")
def test_operands_keep_to_their_device(device):
    here, there = to_device(np.eye(2), device), to_device(np.eye(2), "cpu")
    with pytest.raises(hpdev.DeviceError, match=f"on cpu and {device}"):
        here @ there
    with pytest.raises(hpdev.DeviceError, match=f"an operand is on {device}"):
        hpdev.solve(here, [1, 2], device="cpu")
    with hpdev.use_device("cpu"):
        assert (here @ here).device == device
    for name in ("auto", device.partition(":")[0]):
        assert hpdev.matmul(here, here, device=name).device == device
    assert_array_equal((to_device(here, "cpu") @ there).numpy(), np.eye(2))


def test_a_product_of_vectors_acts_as_its_number(device):
    x = to_device([1.0, 2.0], device)
    assert (float(x @ x), bool(x @ x), bool(x @ [2, -1])) == (5, True, False)
    with pytest.raises(ValueError, match="ambiguous"):
        bool(x)


@pytest.mark.backends("opencl", "cuda", "omp-target")
def test_more_than_the_memory_is_an_error_and_the_next_call_works(device):
    column = np.ones((2**20, 1))
    with pytest.raises(MemoryError, match="out of memory") as caught:
        hpdev.matmul(column, column.T, device=device)
    assert isinstance(caught.value, hpdev.DeviceError)
    assert hpdev.matmul(column.T, column, device=device) == 2**20


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda d: to_device(np.ones(2, "f2"), "cpu"), "float16"),
        (lambda d: to_device(["1"], "cpu"), "has dtype"),
        (lambda d: DeviceArray(), "to_device"),
        (lambda d: d[0], r"numpy\(\)"),
        (lambda d: np.ones(2) * d, "DeviceArray"),
        (lambda d: d == d.T, r"numpy\(\)"),
        (lambda d: np.ones(2) != d, r"numpy\(\)"),
        (pickle.dumps, r"numpy\(\)"),
    ],
)
def test_what_a_device_array_is_not(use, cause):
    with pytest.raises(TypeError, match=cause):
        use(to_device([1, 2], "cpu"))
