"""Exact echelon forms of integers and fractions, where floating point would be wrong."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
import sympy
from numpy.testing import assert_allclose, assert_array_equal

import hpdev

pytestmark = pytest.mark.once_per_backend

FIRST_PRIME = 2076541  # or near it: multiples of the primes in use must not vanish


def nearly_singular(size):
    """Its determinant is 1."""
    return [[size, size + 1], [size - 1, size]]


@pytest.mark.short_pass
@pytest.mark.parametrize("size", [10**7, 10**17, 2**63, 10**40])
def test_a_determinant_of_one_among_large_entries(device, size):
    e = hpdev.eliminate(nearly_singular(size), [1, 0], device=device)
    assert (e.rank, e.consistent) == (2, True)
    assert_array_equal(e.rref, np.eye(2))
    assert_allclose(e.solution, [float(size), float(1 - size)], rtol=1e-15)


@pytest.mark.parametrize("b", [[0.5, 0.0], [0.5j, 0]])
def test_floats_in_b_leave_the_rank_exact(device, b):
    e = hpdev.eliminate(nearly_singular(10**9), b, device=device)
    assert_allclose(e.solution, b[0] * np.array([10**9, 1 - 10**9]), rtol=1e-15)


def test_floats_in_b_may_be_rounded_and_integers_may_not(device):
    assert hpdev.eliminate([[1, 1], [3, 3]], [0.1, 0.3], device=device).consistent
    assert not hpdev.eliminate([[1, 1], [3, 3]], [10**17, 3 * 10**17 + 1], device=device).consistent


@pytest.mark.parametrize("holder", [list, sympy.Matrix])
def test_hilberts_matrix_of_fractions(holder):
    n = 20
    a = holder([[Fraction(1, i + j + 1) for j in range(n)] for i in range(n)])
    e = hpdev.eliminate(a, [1] + [0] * (n - 1))
    assert_allclose(e.solution, scipy.linalg.invhilbert(n, exact=True)[0].astype(float), rtol=1e-15)


def test_negative_integers_beside_unsigned_ones_are_not_rounded():
    assert hpdev.eliminate([[2**63, -(2**62)], [2**63 + 1, -(2**62)]]).rank == 2
    assert hpdev.eliminate(np.array(nearly_singular(2**63), np.uint64)).rank == 2


def test_multiples_of_the_primes_are_not_zero():
    primes = list(sympy.primerange(FIRST_PRIME - 200, FIRST_PRIME + 1))
    for a in (np.diag(primes), np.diag(primes * 12), [[sympy.prod(primes)]]):
        assert hpdev.eliminate(a).rank == len(a)


def test_a_large_system_whose_rank_floats_would_miss(device):
    random = np.random.default_rng(0)
    a = random.integers(-9, 10, (120, 70)) @ random.integers(-9, 10, (70, 100))
    x = random.integers(-9, 10, 100)
    e = hpdev.eliminate(a, a @ x, device=device)
    assert (e.rank, e.consistent) == (70, True)
    a *= 10**13
    a[-1, -1] += 1
    e = hpdev.eliminate(a, device=device)
    assert e.pivots.tolist() == [*range(70), 99]
    assert abs(a @ e.nullspace).max() < 1e-12 * abs(a).max() * abs(e.nullspace).max()


def test_exact_results_stay_on_the_device(device):
    e = hpdev.eliminate(hpdev.to_device(np.array(nearly_singular(10**9)), device), [1, 0])
    assert (e.rref.device, e.solution.device) == (device, device)
    assert e.solution.numpy().tolist() == [10**9, 1 - 10**9]


def test_a_tolerance_or_one_float_makes_the_numbers_approximate():
    assert hpdev.eliminate(nearly_singular(10**9), tol=1e-12).rank == 1
    assert hpdev.eliminate([[Fraction(1, 10), 0.3], [1, 3]]).rank == 1


@pytest.mark.parametrize(
    ("a", "b", "error", "cause"),
    [
        ([[10**400]], None, ValueError, "too large for float64"),
        (nearly_singular(10**200), [10**200, 0], ValueError, "too large for float64"),
        (sympy.Matrix([[sympy.Symbol("x")]]), None, TypeError, "dtype object"),
        ([[Fraction(1, 2), "1"]], None, TypeError, "dtype object"),
        (pd.DataFrame([[1], [2]], ["p", "q"]), pd.Series([2, 1], ["q", "p"]), ValueError, "label"),
    ],
)
def test_bad_input(a, b, error, cause):
    with pytest.raises(error, match=cause):
        hpdev.eliminate(a, b)


def test_exact_numbers_are_printed_however_small(device):
    e = hpdev.eliminate([[1, 1], [1, -1]], [10**15 + 1, 10**15 - 1], device=device)
    assert "x[1] = 1\n" in repr(e)
    e = hpdev.eliminate([[1, 1, 10**15 + 1], [1, -1, 10**15 - 1]], device=device)
    assert "x[1] = -x[2]\n" in repr(e)


def frank(n):
    """Its determinant is 1, though a rounding of its entries could make that 0."""
    return np.triu(n - np.maximum(*np.indices((n, n))), -1)


@pytest.mark.parametrize("dtype", ["f8", "f4", "c16"])
@pytest.mark.parametrize("unit", [1, 2.0**-9])
def test_floats_that_are_small_whole_numbers_get_the_exact_verdict(device, dtype, unit):
    a, x = (unit * frank(20)).astype(dtype), np.arange(20, dtype=dtype)
    e = hpdev.eliminate(a, a @ x, device=device)
    assert (e.rank, e.certain, e.solution.dtype) == (20, True, dtype)
    assert_array_equal(e.solution, x)


@pytest.mark.parametrize("dtype", ["f8", "f4", "c16"])
@pytest.mark.parametrize("unit", [0.1, 0.037, 1 / 3])
def test_so_do_multiples_of_one_unit(device, dtype, unit):
    a, b = ((unit * each).astype(dtype) for each in (frank(20), frank(20) @ np.arange(20)))
    e = hpdev.eliminate(a, b, device=device)
    assert (e.rank, e.certain, e.solution.dtype) == (20, True, dtype)
    assert_array_equal(e.solution, np.arange(20))


def test_short_decimals_get_the_exact_rank(device):
    a = scipy.linalg.block_diag(frank(20) / 10, [[0.07, 0.21], [0.11, 0.33]])
    e = hpdev.eliminate(a, device=device)
    assert (e.rank, e.certain) == (21, True)
    assert_allclose(e.nullspace[:, 0], [0] * 20 + [-3, 1], rtol=1e-15)


def test_so_they_do_beside_a_rounded_side_and_in_a_contradiction(device):
    e = hpdev.eliminate(np.array(nearly_singular(1e9)), [0.1, 0], device=device)
    assert_allclose(e.solution, [1e8, 0.1 - 1e8], rtol=1e-15)
    assert not hpdev.eliminate([[1.0, 1], [3, 3]], [1e11, 3e11 + 1], device=device).consistent
    assert hpdev.eliminate([[1.0, 1], [3, 3]], [0.1, 0.3], device=device).consistent


def test_with_imaginary_parts_the_exact_verdict_is_the_doubt(device):
    with pytest.warns(hpdev.IllConditionedWarning, match="rank 19 and .* rank 20"):
        hpdev.eliminate((1 + 2j) * frank(20), device=device)
