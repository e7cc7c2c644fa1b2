"""eliminate against SymPy's exact forms, and on matrices whose rank is known by construction."""

import pickle

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from support.linalg import COMPLEX, FLOATS, laid_out, random_array, widened
from support.optional import given, layouts, seeded, st

pytestmark = pytest.mark.without_lanes

EVERY_TYPE = pytest.mark.parametrize("dtype", FLOATS + COMPLEX)
FAMILY = [[1, 2, 3, 4], [2, 4, 7, 9], [3, 6, 10, 13]]


def low_rank(m, n, rank, dtype=np.float64, offset=0):
    """A product, with its rounding errors."""
    return (random_array((m, rank), dtype, 1) + offset) @ (
        random_array((rank, n), dtype, 2) + offset
    )


def small_integers(shape, seed):
    return np.round(2.4 * random_array(shape, seed=seed)).astype(int)


def exact_rref(matrix):
    form, pivots = matrix.to_DM(sympy.QQ_I).rref()
    return form.to_Matrix(), pivots


def as_complex(matrix):
    """Many times quicker than SymPy's own conversion."""
    parts = (entry.as_coeff_Add() for entry in matrix)
    return np.reshape([complex(re, im / sympy.I) for re, im in parts], matrix.shape)


def assert_solves(a, x, b):
    limit = 30 * max(a.shape) * np.finfo(x.dtype).eps * abs(a).max()
    assert (abs(widened(a) @ x - b) <= limit * abs(x).sum(axis=0)).all()


@pytest.mark.once_per_backend
@seeded(100)
@given(st.tuples(*[st.integers(1, 7)] * 3), st.integers(0, 999), st.booleans(), layouts)
def test_small_integer_systems_are_sympys(device, sizes, seed, is_complex, layout):
    m, n, inner = sizes
    a = small_integers((m, inner), seed) @ small_integers((inner, n), seed + 1)
    if is_complex:
        a = a + 1j * small_integers((m, inner), seed) @ small_integers((inner, n), seed + 2)
    b = a @ small_integers((n,), seed) if seed % 2 else small_integers((m,), seed)
    both = np.column_stack([a, b])
    exact = sympy.Matrix(both.real.astype(int)) + sympy.I * sympy.Matrix(both.imag.astype(int))
    (rref, pivots), (whole, all_pivots) = exact_rref(exact[:, :n]), exact_rref(exact)
    e = hpdev.eliminate(laid_out(a, layout), b, device=device)
    assert (e.rank, tuple(e.pivots), e.consistent) == (len(pivots), pivots, n not in all_pivots)
    assert e.free.tolist() == sorted(set(range(n)) - set(pivots))
    assert_allclose(e.rref, as_complex(rref), rtol=1e-11, atol=1e-11)
    basis = as_complex(
        sympy.Matrix.hstack(sympy.zeros(n, 0), *rref.nullspace(iszerofunc=lambda entry: entry == 0))
    )
    assert_allclose(e.nullspace, basis, rtol=1e-11, atol=1e-11)
    if e.consistent:
        solution = np.zeros(n, complex)
        solution[list(pivots)] = as_complex(whole)[: len(pivots), n]
        assert_allclose(e.solution, solution, rtol=1e-11, atol=1e-11)
    else:
        assert e.solution is None


@EVERY_TYPE
@pytest.mark.parametrize(
    ("m", "n", "rank"),
    [(3, 3, 2), (40, 70, 17), (70, 40, 39), (20, 300, 20), (2000, 9, 4), (150, 150, 100)],
)
@pytest.mark.parametrize("offset", [0, 1])
def test_rounded_products_of_low_rank(device, dtype, m, n, rank, offset):
    a = low_rank(m, n, rank, dtype, offset)
    b = a @ random_array((n, 2), dtype)
    e = hpdev.eliminate(a, b, device=device)
    assert (e.rank, e.consistent) == (rank, True)
    assert {e.rref.dtype, e.solution.dtype, e.nullspace.dtype} == {np.dtype(dtype)}
    assert_solves(a, e.solution, b)
    assert_solves(a, e.nullspace, 0)
    b[0, 1] += abs(b).max()
    assert hpdev.eliminate(a, b, device=device).consistent == (rank == m)


def test_free_columns_anywhere(device):
    random = np.random.default_rng(0)
    pivots = np.sort(random.choice(np.arange(3, 200), 90, replace=False))
    rref = np.zeros((120, 200))
    rref[:90] = random_array((90, 200)) * (np.arange(200) > pivots[:, None])
    rref[:, pivots] = np.eye(120, 90)
    e = hpdev.eliminate(random_array((120, 120)) @ rref, device=device)
    assert_array_equal(e.pivots, pivots)
    assert_allclose(e.rref, rref, rtol=0, atol=1e-11)
    assert_array_equal(e.rref == 0, rref == 0)
    assert not np.signbit(e.rref[rref == 0]).any()
    assert_array_equal(e.nullspace[e.free], np.eye(110))
    assert_array_equal(e.solution, np.zeros(200))


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [("f8", s) for s in (1e-300, 1e-150, 1e150, 1e306)] + [("f4", 1e-30), ("f4", 1e36)],
)
def test_scale_changes_neither_rank_nor_solution(device, dtype, scale):
    a = low_rank(30, 40, 12, dtype)
    b = a @ random_array((40,), dtype)
    plain, scaled = (hpdev.eliminate(a * s, b * s, device=device) for s in (1, scale))
    assert plain.rank == scaled.rank == 12
    tolerance = 1e4 * np.finfo(dtype).eps
    assert_allclose(scaled.solution, plain.solution, 0, tolerance * abs(plain.solution).max())
    assert_allclose(scaled.rref, plain.rref, 0, tolerance * abs(plain.rref).max())


@pytest.mark.parametrize("scale", [1e-300, 1e-20, 1, 1e20, 1e300])
def test_each_right_side_is_judged_on_its_own_scale(device, scale):
    good, bad = np.array([1, 3, 4]), np.array([1, 3, 4.000001])
    e = hpdev.eliminate(FAMILY, np.column_stack([good, scale * good]), device=device)
    assert_allclose(e.solution / [1, scale], [[-2, -2], [0, 0], [1, 1], [0, 0]], atol=1e-14)
    for b in (scale * bad, np.column_stack([good] * 20 + [scale * bad])):
        assert not hpdev.eliminate(FAMILY, b, device=device).consistent


def test_the_textbook_system_that_has_no_solution(device):
    e = hpdev.eliminate([[0, 1, -4], [2, -3, 2], [5, -8, 7]], [8, 1, 1], device=device)
    assert (e.rank, e.consistent, e.solution) == (2, False, None)


@pytest.mark.once_per_backend
def test_clear_pivots_count_however_ill_conditioned_the_matrix(device):
    a = np.eye(1100) - np.triu(np.ones((1100, 1100)), 1)
    assert_array_equal(hpdev.eliminate(a, device=device).rref, np.eye(1100))


def test_tol_is_a_share_of_the_largest_entry(device):
    a = np.diag([100, 1, 1e-3, 1e-30])
    ranks = [hpdev.eliminate(a, tol=tol, device=device).rank for tol in (0.1, 1e-3, 1e-9, 0)]
    assert ranks == [1, 2, 3, 4]
    measured = low_rank(20, 10, 4) + 1e-8 * random_array((20, 10))
    b = measured[:, -1] + 1e-8 * random_array((20,))
    with pytest.warns(hpdev.IllConditionedWarning, match="tol="):
        assert hpdev.eliminate(measured, b, device=device).rank == 10
    e = hpdev.eliminate(measured, b, tol=1e-5, device=device)
    assert (e.rank, e.consistent) == (4, True)


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (3, 20)])
def test_empty_and_zero_matrices(device, shape):
    m, n = shape
    e = hpdev.eliminate(np.zeros(shape), np.zeros((m, 2)), device=device)
    assert (e.rank, e.consistent, e.rref.shape, e.solution.shape) == (0, True, shape, (n, 2))
    assert_array_equal(e.nullspace, np.eye(n))
    assert hpdev.eliminate(np.zeros(shape), np.ones(m), device=device).consistent == (m == 0)
    assert hpdev.eliminate(np.ones(shape), np.ones((m, 0)), device=device).solution.shape == (n, 0)


def test_a_null_space_too_large_to_hold_is_no_obstacle():
    assert hpdev.eliminate(np.ones((1, 10**6)), [3]).solution[:2].tolist() == [3, 0]


def test_results_stay_on_the_device(device):
    e = hpdev.eliminate(hpdev.to_device(np.array(FAMILY), device), [1, 3, 4])
    assert {e.rref.device, e.solution.device, e.nullspace.device} == {device}
    assert_allclose(e.nullspace.numpy().T, [[-2, 1, 0, 0], [-1, 0, -1, 1]], atol=1e-14)
    with hpdev.profile() as profile:
        assert "x[1], x[3] are free" in str(e)
    assert not profile.events


def test_the_null_space_cannot_be_spoilt_before_it_is_made():
    e = pickle.loads(pickle.dumps(hpdev.eliminate([[1, 2]])))
    e.pivots[0] = 99
    assert e.nullspace.tolist() == [[-2], [1]]
    with pytest.raises(ValueError, match="read-only"):
        hpdev.eliminate([[1, 2]]).rref[0, 1] = 0


@pytest.mark.parametrize(
    ("system", "phrases"),
    [
        (([[1, 2], [3, 4]], [5, 6]), ["One solution", "x[0] = -4\n", "x[1] = 4.5\n"]),
        (([[1, 1], [2, 2]], [1, 3]), ["2 equations in 2 unknowns, of rank 1", "No solution"]),
        ((FAMILY, [1, 3, 4]), ["x[1], x[3] are free", "x[0] = -2 - 2 x[1] - x[3]\n"]),
        (([[1, -1j]],), ["1 equation in", "of a @ x = 0: x[1] is free", "x[0] = 1j x[1]\n"]),
        ((np.eye(2), [1e20, 1]), ["x[0] = 1e+20\n", "x[1] = 1\n"]),
        ((np.eye(2), [1, 1e-17]), ["x[1] = 1e-17\n"]),
        (([[0.3, 0.7], [0.9, 0.2]], [0.1, 0.3]), ["x[1] = 0\n", "shown as 0"]),
        ((np.ones((2, 50)), np.ones((2, 3))), ["for each right side", "37 more", ".nullspace @ t"]),
    ],
)
def test_printing_says_what_it_means(system, phrases):
    e = hpdev.eliminate(*system)
    for phrase in phrases:
        assert phrase in str(e)
        assert phrase.strip() in e._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"a": [1, 2]}, np.linalg.LinAlgError, "one matrix"),
        ({"a": np.ones((2, 2, 2))}, np.linalg.LinAlgError, "one matrix"),
        ({"a": np.broadcast_to(1.0, (2**31 - 1, 1))}, ValueError, "32-bit"),
        ({"a": np.broadcast_to(1.0, (2**29, 2**29))}, MemoryError, "out of memory"),
        ({"a": [[1, np.nan]]}, ValueError, "a contains NaN"),
        ({"a": [[1e-200, 1e200]], "tol": 0}, ValueError, "too large for its type"),
        ({"a": [[1e-200]], "b": [1e200]}, ValueError, "solution overflowed"),
        ({"b": [1, np.inf]}, ValueError, "b contains NaN"),
        ({"b": [1, 2, 3]}, ValueError, r"b must be \(2,\)"),
        ({"b": 1}, ValueError, "b has shape"),
        ({"tol": -1e-9}, ValueError, "tol is a share"),
        ({"tol": np.nan}, ValueError, "tol is a share"),
        ({"tol": 1}, ValueError, "tol is a share"),
        ({"tol": "1e-9"}, TypeError, "tol must be"),
    ],
)
def test_bad_input(arguments, error, cause):
    with pytest.raises(error, match=cause):
        hpdev.eliminate(**{"a": np.eye(2)} | arguments)


def test_growth_beyond_the_range_is_an_error(device):
    a = np.eye(140, dtype="f4") - np.tril(np.ones((140, 140), "f4"), -1)
    a[:, -1] = 1
    with pytest.raises(ValueError, match="elimination overflowed"):
        hpdev.eliminate(a, device=device)
