"""Long stacks of small matrices, which take a SIMD lane or a work item each."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

import hpdev
from support.linalg import (
    COMPLEX,
    FLOATS,
    assert_is_product,
    laid_out,
    product_ratio,
    random_array,
    residual_ratio,
    with_flaw,
)
from support.optional import given, layouts, seeded, st

pytestmark = pytest.mark.without_lanes

sizes = st.integers(1, 17)
dtypes = st.sampled_from(FLOATS + COMPLEX)
stacks = st.sampled_from([(16,), (37,), (3, 7), (2, 1, 13)])


@pytest.fixture(scope="module")
def length(device):
    """Enough for the device to give each matrix a work item, and not a whole number of vectors."""
    kinds = {each.id: each.kind for each in hpdev.devices()}
    return 9001 if kinds[device] == "gpu" else 1101


@pytest.mark.backends("cpu")
@seeded(200)
@given(stacks, sizes, sizes, sizes, dtypes, layouts, layouts)
def test_products(device, stack, m, k, n, dtype, a_layout, out_layout):
    a, b = (
        laid_out(random_array((*stack, m, k), dtype), a_layout),
        random_array((*stack, k, n), dtype, 1),
    )
    assert_is_product(hpdev.matmul(a, b, device=device), a, b)
    first = a.reshape(-1, m, k)[0].real
    assert_is_product(hpdev.matmul(first, b, device=device), first, b)
    before = random_array((*stack, m, n), dtype, 2)
    c = laid_out(before, out_layout, writeable=True)
    hpdev.gemm(a.mT.conj(), b, c, alpha=-0.5, beta=3, trans_a="C", device=device)
    assert product_ratio(c, a, b, -0.5, 3, before) < 16


@seeded(60)
@given(sizes, sizes, dtypes, layouts)
def test_solves(device, length, n, k, dtype, layout):
    a = laid_out(random_array((length, n, n), dtype), layout)
    b = random_array((length, n, k), dtype, 1)
    assert residual_ratio(a, hpdev.solve(a, b, check=False, device=device), b) < 16


@pytest.mark.backends("cpu")
@pytest.mark.parametrize("dtype", FLOATS + COMPLEX)
def test_each_order_has_the_same_bits_with_and_without_checks(device, dtype):
    for n in range(1, 17):
        a, b = random_array((37, n, n), dtype), random_array((37, n, 2), dtype, 1)
        x = hpdev.solve(a, b, device=device)
        assert residual_ratio(a, x, b) < 16
        assert_array_equal(hpdev.solve(a, b, check=False, device=device), x)
        assert_array_equal(
            hpdev.solve(a, b[..., :1].copy(), check=False, device=device), x[..., :1]
        )


@pytest.mark.backends("cpu")
@pytest.mark.parametrize("n", range(2, 11))
def test_ties_and_bad_matrices_at_each_order(device, n):
    a = np.sign(random_array((37, n, n))) * 2.0 ** np.arange(n)
    a[:, :, 1:] += random_array((37, n, n - 1))
    b = random_array((37, n, 1), seed=1)
    pivots = [scipy.linalg.lu_factor(each)[1] for each in a]
    assert_array_equal(hpdev.lu_factor(a, device=device)[1], pivots)
    expected = np.linalg.solve(a, b)
    a[3, -1, 0], a[9, :, -1], a[-1, 0, -1] = np.nan, 0, np.inf
    expected[[3, 9, -1]] = np.nan
    assert_allclose(hpdev.solve(a, b, check=False, device=device), expected, rtol=1e-9)


@pytest.mark.backends("cpu")
@pytest.mark.parametrize("n", [3, 6])
@pytest.mark.parametrize("threads", [1, 3, 64])
def test_stacks_of_any_spacing_on_any_threads(device, n, threads):
    a, b = random_array((6, 1, 3001, n, n)), random_array((6, 1, 3001, n, 1), seed=1)
    x = hpdev.solve(a, b, device=device)
    assert residual_ratio(a, x, b) < 16
    with threadpool_limits(threads, "openmp"):
        for part in [np.s_[:], np.s_[::-1, :, ::-1], np.s_[::2], np.s_[..., :5, :, :]]:
            assert_array_equal(hpdev.solve(a[part], b[part], check=False, device=device), x[part])
        assert_array_equal(hpdev.solve(a.copy("F"), b.copy("F"), device=device), x)
        assert_is_product(hpdev.matmul(a, b[0], device=device), a, b[0])
        a[-1, 0, -1] = 0
        with pytest.raises(hpdev.SingularMatrixError, match=r"\(5, 0, 3000\)"):
            hpdev.solve(a, b, device=device)


@pytest.mark.parametrize("check", [True, False])
def test_right_sides_of_any_type_and_layout(device, length, check):
    a, b = random_array((length, 3, 3)), random_array((length, 3, 2), np.int8)
    for sides in [b, b[0], b[0, :, 0], b.astype(float)[::-1, ::-1], b.astype(np.complex64)]:
        assert residual_ratio(a, hpdev.solve(a, sides, check=check, device=device), sides) < 16


def test_one_bad_right_side_or_solution_is_found(device, length):
    a, b = random_array((length, 3, 3)), random_array((length, 3, 2), seed=1)
    b[-1, 2, 1] = np.inf
    with pytest.raises(ValueError, match="b contains NaN"):
        hpdev.solve(a, b, device=device)
    a[-1], b[-1, 2, 1] = np.eye(3) / 4, 1e308
    with pytest.raises(ValueError, match="solution overflowed"):
        hpdev.solve(a, b, device=device)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("n", [1, 3, 16])
def test_factors_are_lapacks(device, length, dtype, n):
    a = random_array((length, n, n), dtype)
    lu, piv = hpdev.lu_factor(a, device=device)
    for item in [*range(20), -1]:
        expected_lu, expected_piv = scipy.linalg.lu_factor(a[item])
        assert_array_equal(piv[item], expected_piv)
        assert_allclose(lu[item], expected_lu, rtol=0, atol=1e-12)


def test_a_bad_matrix_spoils_no_neighbour(device, length):
    a, b = random_array((length, 4, 4)), random_array((length, 4, 2), seed=1)
    expected = hpdev.solve(a, b, device=device)
    a[3, 1, 2], a[4, :, 2], a[-1, 0, 0] = np.nan, 0, np.inf
    expected[[3, 4, -1]] = np.nan
    assert_array_equal(hpdev.solve(a, b, check=False, device=device), expected)
    with pytest.raises(ValueError, match="a contains NaN"):
        hpdev.solve(a, b, device=device)
    a[3] = a[-1] = np.eye(4)
    with pytest.raises(hpdev.SingularMatrixError) as caught:
        hpdev.solve(a, b, device=device)
    assert (caught.value.index, caught.value.column) == (4, 2)
    a[4] = np.kron(np.eye(2), [[1, 1], [-1, 1]]) * 1e308  # whose factors overflow unless scaled
    b[4] = 1e308
    assert hpdev.solve(a, b, device=device)[4, :, 0].tolist() == [0, 1, 0, 1]


def test_the_warning_has_the_worst_matrixs_own_condition(device, length):
    a = random_array((length, 6, 6))
    a[[9, -2]] = with_flaw(a[[9, -2]])
    inverse = np.linalg.inv(a[-2])
    a[9, :, 0] *= 1e-17
    a[-2, :, 3] *= 1e-25
    inverse[3] /= 1e-25
    rcond = 1 / (np.linalg.norm(a[-2], 1) * np.linalg.norm(inverse, 1))
    with pytest.warns(hpdev.IllConditionedWarning, match=f"matrix {length - 2} .*{rcond:.1e}"):
        hpdev.solve(a, np.ones(6), device=device)
