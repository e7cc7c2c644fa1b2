"""Matrices whose diagonal is a difference: A - lambda I, and P - I of a Markov chain."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

import hpdev
from support.linalg import in_spite_of_doubt, random_array

pytestmark = pytest.mark.once_per_backend
MOVES = np.array([[0, 0.3, 0.1], [0.7, 0, 0.2], [0.1, 0.6, 0]])


def rare_mutations(rate, dtype="f8"):
    """P - I of a Markov chain, transposed. Every such matrix is singular."""
    moves = rate * MOVES
    return (moves + np.diag(1 - moves.sum(axis=1))).T.astype(dtype) - np.eye(3, dtype=dtype)


def assert_finds_eigenvector(a, k, device, eliminate=hpdev.eliminate):
    values, vectors = np.linalg.eigh(a)
    basis = eliminate(a - values[k] * np.eye(len(a)), device=device).nullspace
    assert basis.shape == (len(a), 1)
    assert abs(vectors[:, k].conj() @ basis) / np.linalg.norm(basis) == pytest.approx(1)


@pytest.mark.parametrize("n", [3, 8, 40, 150])
def test_a_computed_eigenvalue_leaves_one_free_unknown(device, n):
    for k in (0, n // 2):
        assert_finds_eigenvector(random_array((n, n)) + random_array((n, n)).T, k, device)


@pytest.mark.parametrize("dtype", ["f8", "c16"])
@pytest.mark.parametrize("coupling", [1, 0.1, 0.01])
@pytest.mark.parametrize("levels", [[100.0, 200, 300, 400], [1e5] * 4])
def test_so_it_does_where_the_diagonal_dominates(device, levels, coupling, dtype):
    part = coupling * random_array((4, 4), dtype)
    for k in range(4):
        a = np.diag(levels) + part + part.conj().T
        assert_finds_eigenvector(a, k, device, in_spite_of_doubt)


def test_so_it_does_for_the_mathieu_equation(device):
    a = np.diag((2.0 * np.arange(1, 31)) ** 2) + np.eye(30, k=1) + np.eye(30, k=-1)
    for k in (0, 5, 20):
        assert_finds_eigenvector(a, k, device, in_spite_of_doubt)


@pytest.mark.parametrize(
    ("rate", "dtype"), [(1e-4, "f8"), (1e-7, "f8"), (1e-9, "f8"), (1e-11, "f8"), (3e-3, "f4")]
)
def test_rare_mutations_have_a_stationary_distribution(device, rate, dtype):
    expected = scipy.linalg.null_space(MOVES.T - np.diag(MOVES.sum(axis=1)))
    expected, limit = expected / expected.sum(), 10 * np.finfo(dtype).eps / rate
    basis = hpdev.eliminate(rare_mutations(rate, dtype), device=device).nullspace
    assert_allclose(basis / basis.sum(), expected, rtol=limit)
    summed = np.vstack([rare_mutations(rate, dtype), np.ones(3, dtype)])
    found = hpdev.eliminate(summed, np.eye(4, dtype=dtype)[3], device=device)
    assert_allclose(found.solution, expected[:, 0], rtol=limit)
    found = hpdev.eliminate(np.roll(summed, 1, 0), np.eye(4, dtype=dtype)[0], device=device)
    assert_allclose(found.solution, expected[:, 0], rtol=limit)


def test_each_closed_class_has_its_own(device):
    a = scipy.linalg.block_diag(rare_mutations(1e-7), rare_mutations(3e-5))
    assert hpdev.eliminate(a, device=device).rank == 4


def test_a_leak_that_is_over_the_lost_digits_counts(device):
    a = rare_mutations(1e-7) - np.diag([2.0**-40, 0, 0])
    assert hpdev.eliminate(a, device=device).rank == 3


@pytest.mark.parametrize("arrivals", [0.03, 0.07, 0.1, 0.13])
@pytest.mark.parametrize(("n", "dtype"), [(80, "f8"), (20, "f4")])
def test_the_generator_of_a_long_queue_is_singular(device, arrivals, n, dtype):
    rates = arrivals * np.eye(n, k=1) + 0.3 * np.eye(n, k=-1)
    a = (rates - np.diag(rates.sum(axis=1))).T.astype(dtype)
    assert in_spite_of_doubt(a, device=device).rank == n - 1


@pytest.mark.parametrize(
    "a",
    [
        np.vander(np.arange(1991.0, 2050, 6), 5),
        [[1, 0.1], [10, 1 + 2.0**-30]],
        [[123456789.5, 123456789.3], [123456789.3, 123456789.5]],
    ],
)
def test_typed_numbers_have_lost_no_digits(device, a):
    assert hpdev.eliminate(a, device=device).rank == len(a[0])


@pytest.mark.parametrize("penalty", [1e12 / 3, 1e20, 1e30])
def test_nor_has_a_mesh_whose_ends_are_held_by_a_penalty(device, penalty):
    a = (2 + (9 / 16) ** 2) * np.eye(17) - np.eye(17, k=1) - np.eye(17, k=-1)
    a[0, 0] = a[-1, -1] = penalty
    found = in_spite_of_doubt(a, np.ones(17), device=device)
    assert_allclose(found.solution, np.linalg.solve(a, np.ones(17)), rtol=1e-12)


def test_nor_has_data_from_single_precision(device):
    a = scipy.linalg.block_diag(scipy.linalg.hilbert(6).astype("f4"), 1e8 / 3)
    assert in_spite_of_doubt(a, device=device).rank == 7


def test_nor_have_exact_binary_fractions(device):
    assert in_spite_of_doubt(np.vander(np.arange(1, 11) / 16), device=device).rank == 10


def test_a_loss_that_the_bits_do_not_prove_names_the_other_verdict(device):
    a = np.array([[1e3 + 1 / 3, 1], [1, (1 + 2e-13) / (1e3 + 1 / 3)]])
    with pytest.warns(hpdev.IllConditionedWarning, match="rank 1 and .* last digit, it has rank 2"):
        hpdev.eliminate(a, device=device)


def test_a_loss_that_they_do_not_rule_out_does_too(device):
    a = np.array([[1e3 + 1 / 3, 1], [1, (1 + 1e-11) / (1e3 + 1 / 3)]])
    with pytest.warns(hpdev.IllConditionedWarning, match="rank 2 and .* lost digits.* rank 1"):
        hpdev.eliminate(a, device=device)
