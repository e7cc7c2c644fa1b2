"""Complex products and solves against NumPy and SciPy."""

import re

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from support.linalg import (
    COMPLEX,
    assert_is_product,
    factor_ratio,
    laid_out,
    product_ratio,
    random_array,
    residual_ratio,
    with_flaw,
)
from support.optional import given, layouts, mutually_broadcastable_shapes, seeded, st

pytestmark = pytest.mark.without_lanes

BOTH_TYPES = pytest.mark.parametrize("dtype", COMPLEX)
OPERATIONS = {"N": lambda a: a, "T": lambda a: a.mT, "C": lambda a: a.mT.conj()}
shapes = mutually_broadcastable_shapes(
    signature=np.matmul.signature, max_dims=2, min_side=0, max_side=9
)
lengths = st.integers(0, 50)
weights = st.sampled_from([0, 1, -1, 0.75, 1j, 0.5 - 2j])
transposes = st.sampled_from("NTC")
complex_types = st.sampled_from(COMPLEX)
other_types = st.sampled_from([*COMPLEX, "f2", "f4", "f8", "i2", "i8", "?"])


@seeded(80)
@given(shapes, complex_types, other_types, layouts, layouts)
def test_products_with_any_type_and_layout(device, shapes, a_type, b_type, a_layout, b_layout):
    a = laid_out(random_array(shapes.input_shapes[0], a_type, 1), a_layout)
    b = laid_out(random_array(shapes.input_shapes[1], b_type, 2), b_layout)
    assert_is_product(hpdev.matmul(a, b, device=device), a, b)


@BOTH_TYPES
@pytest.mark.parametrize(
    ("m", "k", "n"), [(53, 1100, 61), (2100, 7, 300), (1, 700, 301), (301, 700, 1), (9001, 3, 4)]
)
def test_sizes_past_each_block(device, dtype, m, k, n):
    a, b = random_array((m, k), dtype, 1), random_array((k, n), dtype, 2)
    assert_is_product(hpdev.matmul(a, b, device=device), a, b)


@seeded(100)
@given(
    st.tuples(lengths, lengths, lengths),
    complex_types,
    weights,
    weights,
    transposes,
    transposes,
    layouts,
)
def test_weights_and_conjugates(device, size, dtype, alpha, beta, trans_a, trans_b, layout):
    m, n, k = size
    a, b, before = (random_array(s, dtype, i) for i, s in enumerate([(m, k), (k, n), (m, n)]))
    c = laid_out(before if beta else np.nan * before, layout, writeable=True)
    stored = OPERATIONS[trans_a](a).copy(), OPERATIONS[trans_b](b).copy()
    hpdev.gemm(*stored, c, alpha=alpha, beta=beta, trans_a=trans_a, trans_b=trans_b, device=device)
    assert product_ratio(c, a, b, alpha, beta, before) < 16


def test_an_array_times_its_own_conjugate_transpose(device):
    a = random_array((9, 5), np.complex128)
    for operand in (a, hpdev.to_device(a, device)):
        result = hpdev.gemm(operand, operand, trans_a="C", device=device)
        assert product_ratio(np.asarray(result), a.T.conj(), a) < 16


@pytest.mark.parametrize(("dtype", "expected"), [("f4", "c8"), ("f8", "c16"), ("i1", "c16")])
def test_a_complex_weight_makes_a_real_product_complex(dtype, expected):
    a = np.array([[1, 2], [3, 4]], dtype)
    assert_array_equal(hpdev.gemm(a, a, alpha=2j), (2j * (a @ a)).astype(expected), strict=True)


@BOTH_TYPES
@pytest.mark.parametrize(("n", "k"), [(1, 1), (7, 3), (97, 1), (230, 70)])
def test_solves(device, dtype, n, k):
    a, b = random_array((n, n), dtype), random_array((n, k), dtype, 1)
    for left, right in [(a, b), (a.real, b), (a, b.real)]:
        x = hpdev.solve(left, right, device=device)
        assert x.dtype == dtype
        assert residual_ratio(left, x, right) < 16


@pytest.mark.parametrize("shape", [(9, 9), (150, 150), (70, 20), (20, 70)])
def test_factors_are_scipys(device, shape):
    a = random_array(shape, np.complex128)
    lu, piv = hpdev.lu_factor(a, device=device)
    assert factor_ratio(a, lu, piv) < 30
    assert_array_equal(piv, scipy.linalg.lu_factor(a)[1])


@BOTH_TYPES
@pytest.mark.parametrize("trans", "NTC")
@pytest.mark.parametrize("b_shape", [(130,), (130, 21)])
@pytest.mark.once_per_backend
def test_factors_are_exchanged_with_scipy(device, dtype, trans, b_shape):
    a, b = random_array((130, 130), dtype), random_array(b_shape, dtype, 1)
    ours, theirs = hpdev.lu_factor(a, device=device), scipy.linalg.lu_factor(a)
    for x in [
        scipy.linalg.lu_solve(ours, b, trans="NTC".index(trans)),
        hpdev.lu_solve(theirs, b, trans=trans, device=device),
    ]:
        assert residual_ratio(OPERATIONS[trans](a), x, b) < 16


@pytest.mark.parametrize("n", [5, 20, 60])
def test_condition_number_is_lapacks(device, n):
    a = with_flaw(random_array((n, n), np.complex128) * np.geomspace(1e-20, 1, n))
    expected, _ = scipy.linalg.lapack.zgecon(scipy.linalg.lu_factor(a)[0], np.linalg.norm(a, 1))
    with pytest.warns(hpdev.IllConditionedWarning) as caught:
        hpdev.solve(a, np.zeros(n), device=device)
    reported = float(re.search(r"number (\S+)\)", str(caught[0].message))[1])
    assert reported / expected == pytest.approx(1, rel=0.1)


@pytest.mark.parametrize("n", [2, 20])
@pytest.mark.parametrize("pivot", [1.7e308 + 1.7e308j, 1e-308j, 3e-300 - 4e-300j, 1e300 - 1e-300j])
def test_division_at_the_ends_of_the_range(device, n, pivot):
    b = np.full(n, complex(pivot.real / 2, pivot.imag / 2))
    a = np.diag(np.full(n, pivot))
    assert_allclose(hpdev.solve(a, b, device=device), 0.5, rtol=1e-14)


@pytest.mark.parametrize("n", [2, 40])
@pytest.mark.parametrize("bad", [complex(1, np.nan), complex(0, np.inf), complex(np.nan, 0)])
def test_either_part_may_be_what_is_not_finite(device, n, bad):
    a = np.eye(n, dtype=complex)
    a[0, -1] = bad
    with pytest.raises(ValueError, match="a contains NaN"):
        hpdev.solve(a, np.ones(n), device=device)
    with pytest.raises(ValueError, match="b contains NaN"):
        hpdev.solve(np.eye(n), a, device=device)
    assert np.isnan(hpdev.solve(a, np.ones(n), check=False, device=device).view(float)).all()
