"""inv, det and slogdet against NumPy and exact results."""

import math

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from support.linalg import COMPLEX, FLOATS, laid_out, random_array, residual_ratio, with_flaw
from support.optional import given, layouts, seeded, st

pytestmark = pytest.mark.once_per_backend

stacks = st.sampled_from([(), (0,), (1,), (21,), (2, 3)])
dtypes = st.sampled_from([*FLOATS, *COMPLEX, np.int8])


@seeded(60)
@given(stacks, st.integers(0, 40), dtypes, layouts)
def test_shapes_types_and_values_are_numpys(device, stack, n, dtype, layout):
    a = laid_out(random_array((*stack, n, n), dtype), layout)
    inverse, det = hpdev.inv(a, check=False, device=device), hpdev.det(a, device=device)
    sign, logarithm = hpdev.slogdet(a, device=device)
    expected = np.linalg.inv(a), np.linalg.det(a), *np.linalg.slogdet(a)
    for ours, theirs in zip((inverse, det, sign, logarithm), expected, strict=True):
        assert (type(ours), ours.dtype, ours.shape) == (type(theirs), theirs.dtype, theirs.shape)
    tolerance = np.finfo(det.dtype).eps * (8 * np.linalg.cond(a).max() + 200 if a.size else 0)
    assert_allclose(det, expected[1], rtol=tolerance)
    assert_allclose(sign, expected[2], rtol=tolerance)
    assert_allclose(logarithm, expected[3], rtol=0, atol=tolerance)
    assert n == 0 or residual_ratio(a, inverse, np.eye(n)) < 16


def test_inverse_of_a_hilbert_matrix(device):
    inverse = hpdev.inv(scipy.linalg.hilbert(8), device=device)
    assert_allclose(inverse, scipy.linalg.invhilbert(8, exact=True), rtol=1e-6)


def test_a_large_inverse(device):
    a = random_array((300, 300))
    assert residual_ratio(a, hpdev.inv(a, device=device), np.eye(300)) < 16


@pytest.mark.parametrize("n", [3, 30])
def test_inv_checks_as_solve_does(device, n):
    a = np.stack([np.eye(n)] * 3)
    a[1, 2, 2] = 0
    with pytest.raises(hpdev.SingularMatrixError) as caught:
        hpdev.inv(a, device=device)
    assert (caught.value.index, caught.value.column) == (1, 2)
    assert np.isnan(hpdev.inv(a, check=False, device=device)).all(axis=(1, 2)).tolist() == [0, 1, 0]
    a[1] = with_flaw(a[0])
    with pytest.warns(hpdev.IllConditionedWarning, match="matrix 1 .* the inverse") as warned:
        hpdev.inv(a, device=device)
    assert warned[0].filename == __file__
    with pytest.raises(ValueError, match="overflowed"):
        hpdev.inv(np.eye(n) * 1e-310, device=device)


def test_exact_determinants(device):
    assert hpdev.det([[0, 2], [4, 0]], device=device) == -8
    assert hpdev.det([[1j, 0], [5, 1j]], device=device) == pytest.approx(-1, rel=1e-15)
    assert hpdev.det(np.eye(50)[::-1], device=device) == -1
    assert hpdev.det(np.vander(np.arange(6), increasing=True), device=device) == pytest.approx(
        math.prod(map(math.factorial, range(6))), rel=1e-13
    )


def test_singular_and_bad_matrices_of_a_stack(device):
    a = np.array([[[1, 2], [2, 4]], [[0, 1], [1, 0]], [[1, np.nan], [0, 1]], [[np.inf, 0], [0, 1]]])
    assert_array_equal(hpdev.det(a, device=device), [0, -1, np.nan, np.nan])
    result = hpdev.slogdet(a, device=device)
    assert_array_equal(result.sign, [0, -1, np.nan, np.nan])
    assert_array_equal(result.logabsdet, [-np.inf, 0, np.nan, np.nan])


def test_the_product_of_the_pivots_may_leave_the_range(device):
    assert hpdev.det(np.diag([2.0**900] * 4 + [2.0**-900] * 4), device=device) == 1
    for scale, det in [(-1e300, -np.inf), (1e-300, 0)]:
        with pytest.warns(RuntimeWarning, match="slogdet"):
            assert hpdev.det(scale * np.eye(31), device=device) == det
        expected = np.sign(scale), 31 * math.log(abs(scale))
        assert_allclose(hpdev.slogdet(scale * np.eye(31), device=device), expected, rtol=1e-15)


def test_a_stack_of_several_batches(device):
    a = random_array((3, 900, 12, 12))
    assert_allclose(hpdev.slogdet(a, device=device), np.linalg.slogdet(a), rtol=0, atol=1e-9)


def test_results_stay_on_the_device(device):
    a = hpdev.to_device(np.array([[0.0, 2], [4, 0]]), device)
    results = [hpdev.inv(a), hpdev.det(a), *hpdev.slogdet(a)]
    assert {result.device for result in results} == {device}
    assert results[0].numpy().tolist() == [[0, 0.25], [0.5, 0]]
    assert [float(result) for result in results[1:]] == pytest.approx([-8, -1, math.log(8)])


@pytest.mark.parametrize("function", [hpdev.inv, hpdev.det, hpdev.slogdet])
def test_bad_input(function):
    with pytest.raises(np.linalg.LinAlgError, match="must be square"):
        function(np.ones((2, 3)))
    with pytest.raises(np.linalg.LinAlgError, match="must be a matrix"):
        function([1, 2])
    with pytest.raises(TypeError, match="a has dtype"):
        function([["1"]])
