"""solve against numpy.linalg.solve, HPL's residual test, and what check= promises."""

import pickle
import re

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from support.linalg import FLOATS, laid_out, random_array, residual_ratio, with_condition, with_flaw
from support.optional import given, layouts, mutually_broadcastable_shapes, seeded, st

pytestmark = pytest.mark.without_lanes

stacks = mutually_broadcastable_shapes(num_shapes=2, max_dims=2, min_side=0, max_side=3)
dtypes = st.sampled_from([*FLOATS, np.int16, np.int64])


def reported_rcond(a, device):
    with pytest.warns(hpdev.IllConditionedWarning) as caught:
        hpdev.solve(a, np.zeros(a.shape[-1], a.dtype), device=device)
    return float(re.search(r"number (\S+)\)", str(caught[0].message))[1])


@seeded(150)
@given(stacks, st.integers(1, 60), st.none() | st.integers(0, 40), dtypes, dtypes, layouts, layouts)
def test_any_shapes_types_and_layouts(device, stacks, n, k, a_type, b_type, a_layout, b_layout):
    a_stack, b_stack = stacks.input_shapes
    a = laid_out(random_array((*a_stack, n, n), a_type, 1), a_layout)
    b = laid_out(random_array((n,) if k is None else (*b_stack, n, k), b_type, 2), b_layout)
    x, expected = hpdev.solve(a, b, check=False, device=device), np.linalg.solve(a, b)
    assert (x.dtype, x.shape) == (expected.dtype, expected.shape)
    assert residual_ratio(a, x, b) < 16


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("n", "k"), [(97, 1), (193, 2), (256, 300), (611, 1), (611, 45)])
def test_blocked_sizes_leave_their_input_alone(device, dtype, n, k):
    a, b = random_array((n, n), dtype), random_array((n, k), dtype, 1)
    assert residual_ratio(a, hpdev.solve(a, b, device=device), b) < 16
    assert_array_equal(a, random_array((n, n), dtype))
    assert_array_equal(b, random_array((n, k), dtype, 1))


@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [
        ((70000, 12, 12), (70000, 12, 1)),
        ((2, 2), (2, 600000)),
        ((40, 40), (500, 40, 2)),
        ((3, 1, 150, 50, 50), (2, 1, 50, 3)),
    ],
)
@pytest.mark.once_per_backend(also="opencl")
def test_long_stacks_and_many_right_sides(device, a_shape, b_shape):
    a, b = random_array(a_shape), random_array(b_shape, seed=1)
    assert residual_ratio(a, hpdev.solve(a, b, device=device), b) < 16


def test_known_solution_that_needs_pivoting(device):
    x = hpdev.solve([[0, 2, 1], [1, 0, 0], [4, 0, 8]], [7, 1, 28], device=device)
    assert x.tolist() == [1, 2, 3]
    assert hpdev.solve([[1e-30, 1], [1, 1]], [1, 2], device=device).tolist() == [1, 1]
    assert hpdev.solve(np.eye(2, dtype=bool), [True, False], device=device).tolist() == [1, 0]


def test_empty_system(device):
    assert hpdev.solve(np.ones((0, 0)), np.ones((0, 3)), device=device).shape == (0, 3)


@pytest.mark.parametrize("n", [5, 70])
@pytest.mark.parametrize(
    ("dtype", "scale"),
    [("f8", s) for s in (1e-300, 1e-150, 1e150, 1e300)] + [("f4", 1e-30), ("f4", 1e30)],
)
def test_scale_changes_neither_solution_nor_verdict(device, n, dtype, scale):
    a, b = with_condition(n, 100, dtype), random_array((n,), dtype)
    expected = np.linalg.solve(a, b)
    tolerance = 100 * n * np.finfo(dtype).eps * abs(expected).max()
    assert_allclose(hpdev.solve(a * scale, b * scale, device=device), expected, 0, tolerance)
    a = with_flaw(a)
    a[:, 0] *= np.finfo(dtype).eps / 1e4
    scale = 2.0 ** round(np.log2(scale))  # another factor would round the flaw
    assert reported_rcond(a * scale, device) / reported_rcond(a, device) == pytest.approx(
        1, rel=0.1
    )


def test_entries_whose_norm_overflows_are_still_finite(device):
    a = np.array([[1e308, 0], [1e308, 1e308]])
    assert hpdev.solve(a, [1e308, 1e308], device=device).tolist() == [1, 0]


def test_overflow_in_elimination_is_never_a_wrong_answer(device):
    a = np.array([[1, 1], [-1, 1]]) * 1e308
    assert hpdev.solve(a, [1e308, 1e308], device=device).tolist() == [0, 1]
    with pytest.raises(ValueError, match="factorisation overflowed"):
        hpdev.lu_factor(a, device=device)
    assert np.isnan(hpdev.solve(a, [1, 1], check=False, device=device)).all()


def test_a_solution_that_overflows_is_an_error(device):
    a, b = [[1.0, 1], [-1, 1]], [1e308, 1e308]
    assert hpdev.solve(a, b, device=device).tolist() == [0, 1e308]
    with pytest.raises(ValueError, match="solution overflowed"):
        hpdev.solve(np.divide(a, 4), b, device=device)
    with pytest.raises(ValueError, match="solution is not finite"):
        hpdev.lu_solve(hpdev.lu_factor(a, device=device), b, device=device)
    assert not np.isfinite(hpdev.solve(a, b, check=False, device=device)).any()


def test_singular_textbook_system_is_never_silent(device):
    with pytest.raises((hpdev.SingularMatrixError, hpdev.IllConditionedWarning)):
        hpdev.solve([[0, 1, -4], [2, -3, 2], [5, -8, 7]], [8, 1, 1], device=device)


@pytest.mark.parametrize("n", [3, 130])
@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_zero_pivot_names_its_column(device, n, place):
    a, column = random_array((n, n)), int(place * (n - 1))
    a[:, column] = 0
    with pytest.raises(np.linalg.LinAlgError, match=f"column {column} ") as caught:
        hpdev.solve(a, np.ones(n), device=device)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.column, error.index) == (hpdev.SingularMatrixError, column, None)


@pytest.mark.parametrize(("stack", "index"), [((9000,), 8765), ((3, 3000), (2, 2001)), ((1,), 0)])
def test_one_singular_matrix_in_a_stack(device, stack, index):
    a, b = random_array((*stack, 8, 8)), random_array((2, *stack, 8, 1))
    expected = np.linalg.solve(a, b)
    a[index][:, 5] = 0
    with pytest.raises(hpdev.SingularMatrixError) as caught:
        hpdev.solve(a, b, device=device)
    assert (caught.value.index, caught.value.column) == (index, 5)
    expected[0][index] = expected[1][index] = np.nan
    assert_allclose(hpdev.solve(a, b, check=False, device=device), expected, rtol=1e-6)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("n", [2, 70])
@pytest.mark.parametrize("place", [(0, 0), (0, -1), (-1, 0), (-1, -1)])
def test_input_that_is_not_finite(device, bad, n, place):
    good = np.stack([np.eye(n)] * 3)
    spoilt = good.copy()
    spoilt[1][place] = bad
    with pytest.raises(ValueError, match="a contains NaN or infinity"):
        hpdev.solve(spoilt, good, device=device)
    with pytest.raises(ValueError, match="b contains NaN or infinity"):
        hpdev.solve(good, spoilt, device=device)
    x = hpdev.solve(spoilt, good, check=False, device=device)
    assert np.isnan(x[1]).all()
    assert_array_equal(x[::2], good[::2])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("n", [2, 20, 25, 200])
def test_warning_starts_at_epsilon(device, dtype, n):
    a, b = np.eye(n, dtype=dtype), np.ones(n, dtype)
    a[-2:, -2:] = 1  # with d added to the last entry, the reciprocal condition number is d / 4
    a[-1, -1] = 1 + 5 * np.finfo(dtype).eps
    assert residual_ratio(a, hpdev.solve(a, b, device=device), b) < 16
    a[-1, -1] = 1 + 3 * np.finfo(dtype).eps
    with pytest.warns(hpdev.IllConditionedWarning, match="the matrix") as caught:
        x = hpdev.solve(a, b, device=device)
    assert caught[0].filename == __file__
    assert_array_equal(hpdev.solve(a, b, check=False, device=device), x)


def with_graded_columns(n, seed):
    """An ill-conditioned matrix whose inverse is still known accurately, and that inverse."""
    base = with_flaw(random_array((n, n), seed=seed))
    scales = np.r_[np.random.default_rng(seed).permutation(np.geomspace(1e-20, 1, n - 2)), 1, 1]
    return base * scales, np.linalg.inv(base) / scales[:, None]


@pytest.mark.parametrize("n", [3, 7, 24])
def test_condition_number_of_a_small_matrix_is_exact(device, n):
    a, inverse = with_graded_columns(n, 0)
    expected = 1 / (np.linalg.norm(a, 1) * np.linalg.norm(inverse, 1))
    assert reported_rcond(a, device) / expected == pytest.approx(1, rel=0.05)  # two digits shown


@pytest.mark.parametrize("n", [25, 60, 300])
@pytest.mark.once_per_backend
def test_condition_estimate_lies_between_lapacks_and_the_truth(device, n):
    for seed in range(5):
        a, inverse = with_graded_columns(n, seed)
        exact = 1 / (np.linalg.norm(a, 1) * np.linalg.norm(inverse, 1))
        lapacks, _ = scipy.linalg.lapack.dgecon(scipy.linalg.lu_factor(a)[0], np.linalg.norm(a, 1))
        assert 0.95 * exact <= reported_rcond(a, device) <= 1.05 * lapacks


def test_ill_conditioning_that_no_pivot_shows(device):
    a = np.eye(70) - np.triu(np.ones((70, 70)), 1)
    assert reported_rcond(a, device) * 70 * 2.0**69 == pytest.approx(1, rel=0.05)
    assert reported_rcond(scipy.linalg.hilbert(13), device) < 2.0**-52


@pytest.mark.once_per_backend
def test_warning_names_the_worst_matrix_of_a_stack(device):
    a = random_array((2, 300, 30, 30))
    a[:, [7, 250]] = with_flaw(a[:, [7, 250]])
    a[0, 7, :, 3] *= 1e-18
    a[1, 250, :, 9] *= 1e-25
    with pytest.warns(hpdev.IllConditionedWarning, match=r"matrix \(1, 250\)"):
        hpdev.solve(a, np.ones(30), device=device)


@pytest.mark.parametrize(
    ("a", "b", "error", "cause"),
    [
        (np.ones(3), np.ones(3), np.linalg.LinAlgError, "must be a matrix"),
        (np.ones((2, 3)), np.ones(2), np.linalg.LinAlgError, "must be square"),
        (np.eye(3), np.ones(2), ValueError, r"\(3, 3\).*\(2,\)"),
        (np.eye(1), 1.0, ValueError, "b must be"),
        (np.ones((5, 3, 3)), np.ones((5, 3)), ValueError, "b must be"),
        (np.ones((5, 3, 3)), np.ones((4, 3, 1)), ValueError, "broadcast"),
        (np.eye(1, dtype=np.longdouble), [1], TypeError, "a has dtype"),
        (np.ma.masked_equal(np.eye(2), 0), [1, 1], ValueError, "masked"),
    ],
)
def test_bad_input(a, b, error, cause):
    with pytest.raises(error, match=cause):
        hpdev.solve(a, b, check=False)
