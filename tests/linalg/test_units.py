"""Systems in the units of physics, whose verdicts and solutions must be those of plain numbers."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.linalg
import sympy
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from support.linalg import (
    COMPLEX,
    FLOATS,
    in_spite_of_doubt,
    random_array,
    residual_ratio,
    with_condition,
)

pytestmark = pytest.mark.once_per_backend


def exact_solution(a, b):
    matrix, side = (sympy.Matrix(np.vectorize(Fraction)(np.asarray(x, float))) for x in (a, b))
    return np.array(matrix.LUsolve(side), float).ravel()


def growth_matrix(n, dtype=float):
    """Wilkinson's, whose last pivot is 2^(n - 1) though its condition number is only n."""
    a = np.eye(n, dtype=dtype) - np.tril(np.ones((n, n), dtype), -1)
    a[:, -1] = 1
    return a


IN_SI_UNITS = {
    "a cubic through four years": (np.vander([2000.0, 2010, 2020, 2030]), [1, 2, 4, 9]),
    "a piezoelectric": ([[1.2e11, -15], [15, 7e-9]], [1e6, 0]),
    "mass and charge": ([[1, 1], [1.6e-19, -1.6e-19]], [10, 0]),
    "picofarads and megohms": (np.diag([1e-12, 1e6]), [3e-12, 2e6]),
}


@pytest.mark.short_pass
@pytest.mark.parametrize("name", IN_SI_UNITS)
def test_systems_in_si_units_have_their_one_solution(device, name):
    a, b = IN_SI_UNITS[name]
    e = in_spite_of_doubt(a, b, device=device)
    assert (e.rank, e.consistent) == (len(b), True)
    for x in (e.solution, hpdev.solve(a, b, device=device)):
        assert_allclose(x, exact_solution(a, b), rtol=1e-7)


def test_small_equations_can_contradict_each_other(device):
    e = in_spite_of_doubt([[1, 0], [0, 1], [0, 1]], [230, 1e-12, 2e-12], device=device)
    assert (e.rank, e.consistent) == (2, False)


def test_a_verdict_that_rests_on_possible_noise_names_the_other(device):
    turn = np.array([[np.cos(np.pi), -np.sin(np.pi)], [np.sin(np.pi), np.cos(np.pi)]])
    a = scipy.linalg.block_diag(turn + np.eye(2), 2)
    with pytest.warns(hpdev.IllConditionedWarning, match="rank 3 and is .* rank 1 and is .*tol="):
        assert hpdev.eliminate(a, device=device).rank == 3
    assert hpdev.eliminate(a, tol=1e-12, device=device).rank == 1


@pytest.mark.parametrize(("dtype", "decades"), [("f8", 30), ("f4", 6), ("c16", 30)])
def test_scaled_integer_systems_keep_their_exact_form(device, dtype, decades):
    random = np.random.default_rng(1)
    for case in range(40):
        m, n, inner = random.integers(1, 7, 3)
        whole = random.integers(-3, 4, (m, inner)) @ random.integers(-3, 4, (inner, n))
        side = whole @ random.integers(-3, 4, n) if case % 2 else random.integers(-3, 4, m)
        pivots = sympy.Matrix(np.column_stack([whole, side])).rref()[1]
        rows, columns = (10 ** random.uniform(-decades, decades, k) for k in (m, n))
        a, b = (rows[:, None] * whole * columns).astype(dtype), (rows * side).astype(dtype)
        e = in_spite_of_doubt(a, b, device=device)
        assert (*e.pivots, *[n] * (not e.consistent)) == pivots


@pytest.mark.parametrize("dtype", FLOATS + COMPLEX)
def test_powers_of_two_change_no_bit(device, dtype):
    a = random_array((30, 12), dtype) @ random_array((12, 20), dtype)
    b = a @ random_array((20,), dtype)
    rows, columns = (np.exp2(np.round(20 * random_array((k,), "f4"))) for k in a.shape)
    plain = hpdev.eliminate(a, b, device=device)
    scaled = in_spite_of_doubt(rows[:, None] * a * columns, rows * b, device=device)
    assert plain.rank == scaled.rank == 12
    assert_array_equal(scaled.solution * columns, plain.solution)


@pytest.mark.backends("cpu")
@pytest.mark.parametrize("seed", range(4))
def test_gaussian_matrices_have_full_rank_in_single_precision(device, seed):
    a = np.random.default_rng(seed).standard_normal((1000, 1000), np.float32)
    assert in_spite_of_doubt(a, device=device).rank == 1000


def test_a_side_that_was_summed_with_cancellation_is_consistent(device):
    for seed in range(10):
        a = random_array((12, 5), seed=seed) @ random_array((5, 9), seed=seed)
        x = random_array((9,), seed=seed) + 1000 * scipy.linalg.null_space(a)[:, 0]
        assert hpdev.eliminate(a, a @ x, device=device).consistent


@pytest.mark.parametrize("band", [(1, -2, 1), (1, 4, 1), (0, 1, -0.5), (-1.9, 2, -0.1)])
def test_long_bands_are_regular(device, band):
    a = sum(value * np.eye(400, k=k) for k, value in enumerate(band, -1))
    x = random_array((400,))
    assert_allclose(hpdev.eliminate(a, a @ x, device=device).solution, x, atol=1e-9)


@pytest.mark.parametrize(("dtype", "decades"), [("f8", 60), ("f4", 8), ("c16", 60)])
@pytest.mark.parametrize("shape", [(2, 2), (9, 9), (90, 90), (40, 4, 4), (3, 20, 20)])
def test_solutions_and_inverses_are_accurate_in_any_units(device, dtype, decades, shape):
    n = shape[-1]
    plain, x = with_condition(n, 10, dtype), random_array((n, 1), dtype)
    rows, columns = (10 ** (decades * random_array((*shape[:-1], 1), seed=k)) for k in (1, 2))
    a, b = (rows * plain * columns.mT).astype(dtype), (rows * (plain @ x)).astype(dtype)
    limit = 300 * np.finfo(dtype).eps
    assert abs(hpdev.solve(a, b, device=device) * columns - x).max() < limit
    inverse = columns * hpdev.inv(a, device=device) * rows.mT
    assert abs(inverse - np.linalg.inv(plain)).max() < 10 * limit
    hpdev.lu_factor(a, device=device)  # with no warning


@pytest.mark.parametrize(("dtype", "n"), [("f8", 60), ("f8", 200), ("f4", 30), ("f4", 140)])
def test_growth_does_not_spoil_a_solution(device, dtype, n):
    a, x = growth_matrix(n, dtype), random_array((n,), dtype)
    limit = 30 * n * np.finfo(dtype).eps
    assert_allclose(hpdev.solve(a, a @ x, device=device), x, atol=limit)
    assert_allclose(hpdev.inv(a, device=device) @ a, np.eye(n), atol=limit)


def test_what_scaling_does_not_cure_is_warned_of(device):
    a = np.arange(1, 10).reshape(3, 3) * np.array([0.1, 1e-7, 0.3])
    a[2, 2] = np.nextafter(a[2, 2], 9)
    with pytest.warns(hpdev.IllConditionedWarning):
        hpdev.lu_factor(a, device=device)
    with pytest.warns(hpdev.IllConditionedWarning):
        hpdev.inv(scipy.linalg.hilbert(14), device=device)
    with pytest.warns(hpdev.IllConditionedWarning):
        x = hpdev.solve(scipy.linalg.hilbert(14), np.ones(14), device=device)
    assert residual_ratio(scipy.linalg.hilbert(14), x, np.ones(14)) < 16
