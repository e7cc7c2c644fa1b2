"""solve(mixed=True): the accuracy and the verdicts of double precision, from factors in single."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from support.linalg import laid_out, random_array, residual_ratio, with_condition, with_flaw

pytestmark = pytest.mark.once_per_backend


def count_factorisations(a, b, **options):
    with hpdev.profile() as profile:
        hpdev.solve(a, b, mixed=True, device="cpu", **options)
    return sum(event.name == "factor" for event in profile.events)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [((200, 200), (200,)), ((3, 1, 40, 40), (2, 40, 3)), ((5, 5), (5, 40)), ((30, 30), (30, 0))],
)
def test_residuals_are_those_of_double_precision(device, dtype, a_shape, b_shape):
    a, b = laid_out(random_array(a_shape, dtype), "spaced"), random_array(b_shape, dtype, 1)
    x = hpdev.solve(a, b, mixed=True, device=device)
    assert (x.dtype, x.shape) == (dtype, np.linalg.solve(a, b).shape)
    assert residual_ratio(a, x, b) < 16
    assert count_factorisations(a, b) == 1


@pytest.mark.parametrize("check", [False, True])
@pytest.mark.parametrize(("condition", "factorisations"), [(1e2, 1), (1e5, 1), (1e9, 2), (1e13, 2)])
def test_it_falls_back_where_single_precision_cannot_converge(
    device, condition, factorisations, check
):
    a, b = with_condition(100, condition), random_array((100,))
    assert residual_ratio(a, hpdev.solve(a, b, mixed=True, check=check, device=device), b) < 16
    assert count_factorisations(a, b, check=check) == factorisations


def test_rows_and_right_sides_of_any_scale_get_all_their_digits(device):
    a = np.round(100 * random_array((60, 60))) * 2.0 ** -np.arange(60)[:, None]
    exact = np.round(100 * random_array((60, 3), seed=1)) * [1, 2.0**-30, 0]
    x = hpdev.solve(a, a @ exact, mixed=True, check=False, device=device)
    assert (abs(x - exact) <= 1e-12 * abs(exact).max(axis=0)).all()


@pytest.mark.parametrize(
    ("a_scale", "b_scale"), [(1e200, 1), (1e-200, 1), (1, 1e-40), (1e-42, 1e-42), (1, 1e60)]
)
def test_numbers_beyond_the_range_of_single_precision(device, a_scale, b_scale):
    a, b = a_scale * random_array((50, 50)), b_scale * random_array((50,))
    assert residual_ratio(a, hpdev.solve(a, b, mixed=True, device=device), b) < 16


@pytest.mark.parametrize("seed", range(5))
def test_a_singular_matrix_is_not_hidden_by_a_right_side_that_suits_it(device, seed):
    a = random_array((80, 79), seed=seed) @ random_array((79, 80), seed=seed)
    with pytest.raises((hpdev.IllConditionedWarning, hpdev.SingularMatrixError)):
        hpdev.solve(a, a @ np.ones(80), mixed=True, device=device)


def test_errors_and_warnings_are_those_of_double_precision(device):
    a, b = np.stack([np.eye(30)] * 2), np.ones(30)
    a[1] = with_flaw(a[1])
    a[1, 7, 7] = 1e-20
    with pytest.warns(hpdev.IllConditionedWarning, match="matrix 1 .*5.0e-21"):
        hpdev.solve(a, b, mixed=True, device=device)
    a[1, 7, 7] = 0
    with pytest.raises(hpdev.SingularMatrixError, match=r"matrix 1 .*column 7"):
        hpdev.solve(a, b, mixed=True, device=device)
    assert_array_equal(hpdev.solve(a, b, mixed=True, check=False, device=device), [b, b * np.nan])
    a[1, 7, 7] = np.nan
    with pytest.raises(ValueError, match="a contains NaN"):
        hpdev.solve(a, b, mixed=True, device=device)


def test_single_precision_input_gets_the_rounded_solution(device):
    a, b = with_condition(40, 1e5, np.float32), random_array((40,), np.float32)
    x = hpdev.solve(a, b, mixed=True, device=device)
    assert x.dtype == np.float32
    assert_allclose(x, scipy.linalg.solve(a.astype(float), b), rtol=1e-7)


@pytest.mark.backends("cpu")
def test_entries_below_single_precisions_range_are_kept(device):
    a = 10 * np.eye(60) - np.eye(60, k=1) - np.eye(60, k=-1)
    x = hpdev.solve(a, np.eye(60)[0], mixed=True, device=device)
    np.testing.assert_allclose(x, np.linalg.solve(a, np.eye(60)[0]), rtol=1e-12)
