"""Matrices whose diagonal is a difference: A - lambda I, and P - I of a Markov chain."""

import pickle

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
    e = in_spite_of_doubt(a, device=device)
    assert (e.rank, e.doubt.rank) == (3, 2)  # a million times P - I can have such digits too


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
    levels = np.logspace(0, 3, 4)
    a = (np.eye(4) + 0.1 * np.cos(np.outer(range(1, 5), range(1, 5)))) * np.outer(levels, levels)
    value = np.linalg.eigvalsh(a[::-1, ::-1])[0] + np.finfo(float).eps * a.max()
    with pytest.warns(hpdev.IllConditionedWarning, match="rank 3 and .* last digit, it has rank 4"):
        e = hpdev.eliminate(a - value * np.eye(4), device=device)
    assert (e.rank, e.certain, e.doubt.rank, e.doubt.consistent) == (3, False, 4, True)


@pytest.mark.parametrize("excess", [2e-13, 1e-11])
def test_a_loss_that_they_do_not_rule_out_does_too(device, excess):
    a = np.array([[1e3 + 1 / 3, 1], [1, (1 + excess) / (1e3 + 1 / 3)]])
    with pytest.warns(hpdev.IllConditionedWarning, match="rank 2 and .* lost digits.* rank 1"):
        e = hpdev.eliminate(a, [1, 1], device=device)
    assert (e.rank, e.certain, e.doubt.rank, e.doubt.consistent) == (2, False, 1, False)


def test_pivots_that_fade_into_rounding_leave_the_rank_open(device):
    e = in_spite_of_doubt(scipy.linalg.hilbert(12), device=device)
    assert (e.rank, e.certain, e.doubt.rank) == (11, False, 12)


def test_the_result_shows_its_doubt():
    e = pickle.loads(pickle.dumps(in_spite_of_doubt(np.diag([1, np.sin(np.pi)]))))
    for text in (str(e), e._repr_html_()):
        assert "of rank 2 (not certain)" in text
        assert f"But {e.doubt.condition}, it has rank 1 and is consistent" in text


@pytest.mark.parametrize(
    ("a", "tol"),
    [([[1.0, 2], [2, 4]], None), (np.diag([1, 1e-17]), 0), ([[10**18, 0], [0, 1]], None)],
)
def test_plain_numbers_a_tolerance_and_integers_leave_none(a, tol):
    e = hpdev.eliminate(a, [0.0, 0.0], tol=tol)
    assert (e.certain, e.doubt) == (True, None)
    assert "certain" not in str(e)


@pytest.mark.parametrize("rate", [1e-4, 1e-7, 1e-10])
def test_lost_digits_show_in_any_row_and_any_power_of_two(device, rate):
    rows, columns = np.exp2([[9], [-4], [2]]), np.exp2([-7, 0, 5])
    expected = scipy.linalg.null_space(MOVES.T - np.diag(MOVES.sum(axis=1)))
    e = hpdev.eliminate((rows * rare_mutations(rate) * columns)[[2, 0, 1]], device=device)
    basis = columns[:, None] * e.nullspace
    assert e.certain
    assert_allclose(basis / basis.sum(), expected / expected.sum(), rtol=1e-15 / rate)


@pytest.mark.parametrize(("n", "arrivals"), [(84, 0.2), (102, 0.1), (194, 0.25), (300, 0.22)])
def test_so_is_a_longer_queue_singular_in_single_precision(device, n, arrivals):
    rates = arrivals * np.eye(n, k=1) + 0.3 * np.eye(n, k=-1)
    e = hpdev.eliminate((rates - np.diag(rates.sum(axis=1))).T.astype("f4"), device=device)
    assert (e.rank, e.certain) == (n - 1, True)
    assert_allclose(e.nullspace[:, 0] / e.nullspace[0], (arrivals / 0.3) ** np.arange(n), atol=1e-4)


def queue(n, random):
    rates = random.uniform(0.1, 1) * (random.uniform(0.05, 0.9) * np.eye(n, k=1) + np.eye(n, k=-1))
    return (rates - np.diag(rates.sum(axis=1))).T


@pytest.mark.compiles_each_case
@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("decades", [0, 3])
def test_each_of_several_long_queues_has_a_distribution(device, count, decades):
    random = np.random.default_rng(count)
    for _ in range(12 if device == "cpu" else 1):
        a = scipy.linalg.block_diag(*(queue(n, random) for n in random.integers(20, 100, count)))
        units = 10 ** random.uniform(-decades, decades, len(a))
        e = hpdev.eliminate(a * units, device=device)
        assert (e.rank, e.certain) == (len(a) - count, True)
        basis = units[:, None] * e.nullspace
        assert (abs(a @ basis).max(axis=0) < 1e-10 * abs(basis).max(axis=0)).all()


@pytest.mark.parametrize("is_transposed", [False, True])
def test_long_queues_reach_only_sides_that_balance(device, is_transposed):
    random = np.random.default_rng(0)
    for _ in range(8 if device == "cpu" else 1):
        a = scipy.linalg.block_diag(queue(90, random), queue(50, random))
        a = a.T if is_transposed else a
        assert hpdev.eliminate(a, a @ random.standard_normal(140), device=device).consistent
        assert not hpdev.eliminate(a, random.uniform(0.1, 1, 140), device=device).consistent


def test_a_large_solution_hides_no_small_contradiction_in_short_queues():
    """Each column sums to 0, and so must a side."""
    random = np.random.default_rng(0)
    for _ in range(200):
        a = scipy.linalg.block_diag(*(queue(n, random) for n in random.integers(5, 30, 2)))
        b = a @ random.standard_normal(len(a))
        assert in_spite_of_doubt(a, b).consistent
        assert not in_spite_of_doubt(a, b + 1e-7 * abs(b).max()).consistent


def test_a_slight_contradiction_in_a_rounded_product_is_never_certainly_none():
    random = np.random.default_rng(1)
    for _ in range(200):
        a = random.standard_normal((120, 90)) @ random.standard_normal((90, 120))
        b = a @ random.standard_normal(120)
        e = hpdev.eliminate(a, b)
        assert (e.consistent, e.certain) == (True, True)
        e = in_spite_of_doubt(a, b + 1e-9 * abs(b).max() * random.random(120))
        assert not (e.consistent and e.certain)


def test_the_null_vector_of_a_generator_is_all_ones_to_its_end(device):
    rates = 0.03 * np.eye(80, k=1) + 0.7 * np.eye(80, k=-1)
    e = hpdev.eliminate(rates - np.diag(rates.sum(axis=1)), device=device)
    assert_allclose(e.nullspace, np.ones((80, 1)), rtol=1e-11)


def test_a_queue_takes_no_pivot_from_an_ill_conditioned_triangle(device):
    triangle = np.eye(70) - np.triu(1 + random_array((70, 70)) / 10, 1)
    rates = 0.07 * np.eye(80, k=1) + 0.3 * np.eye(80, k=-1)
    a = scipy.linalg.block_diag(triangle, (rates - np.diag(rates.sum(axis=1))).T)
    assert hpdev.eliminate(a, device=device).rank == 149


@pytest.mark.parametrize("rate", [1e-6, 1e-9, 1e-12])
@pytest.mark.parametrize("units", [1 / 0.3, [0.3, 70, 1.1], [[0.3], [-70], [1.1]]])
def test_digits_that_other_units_hide_leave_a_doubt(device, rate, units):
    a = rare_mutations(rate) * units
    e = in_spite_of_doubt(a, device=device)
    assert 2 in (e.rank, e.doubt and e.doubt.rank)
    e = in_spite_of_doubt(np.vstack([a, np.ones(3)]), np.eye(4)[3], device=device)
    assert e.consistent or e.doubt.consistent


def test_a_sparse_chain_with_four_digits_left_loses_one_pivot(device):
    random = np.random.default_rng(0)
    for _ in range(300 if device == "cpu" else 2):
        moves = (random.random((10, 10)) < 0.2) * (1 - np.eye(10)) + np.roll(np.eye(10), 1, 1)
        moves *= 1e-12 * random.uniform(0.05, 1, (10, 10))
        a = moves + np.diag(1 - moves.sum(axis=1)) - np.eye(10)
        assert in_spite_of_doubt(a, device=device).rank == 9


def test_a_state_whose_rate_is_under_the_last_bit_leaves_a_doubt(device):
    moves = 1e-12 * MOVES * [[1], [1], [5e-5]]
    e = in_spite_of_doubt(moves + np.diag(1 - moves.sum(axis=1)) - np.eye(3), device=device)
    assert 2 in (e.rank, e.doubt and e.doubt.rank)


@pytest.mark.parametrize("rate", [1e-5, 1e-9])
def test_sums_that_miss_on_both_sides_show_a_chain_in_another_unit(device, rate):
    moves = np.random.default_rng(0).random((12, 12)) * (1 - np.eye(12))
    a = (rate * moves + np.diag(1 - rate * moves.sum(axis=0)) - np.eye(12)) / 365.25
    expected = scipy.linalg.null_space(moves - np.diag(moves.sum(axis=0)))
    basis = in_spite_of_doubt(a, device=device).nullspace
    assert_allclose(basis, expected / expected[-1], rtol=1e-14 / rate)


@pytest.mark.parametrize("coupling", [1e-4, 1e-7, 1e-9])
def test_weak_couplings_show_an_eigenvalue_in_another_unit(device, coupling):
    a = 1.602e-19 * (np.diag([1, 1.5, 2.3]) + coupling * (MOVES + MOVES.T))
    for k, value in enumerate(np.linalg.eigvalsh(a)):
        e = in_spite_of_doubt((a - value * np.eye(3)) / 1.055e-34, device=device)
        assert e.rank == 2
        assert_allclose(e.nullspace[:, 0] / e.nullspace[k], np.eye(3)[k], atol=10 * coupling)


def test_close_levels_in_another_unit_leave_a_doubt(device):
    """Less its lowest level, such a matrix may have the look of a covariance."""
    for offset in np.logspace(8, 10, 9):
        a = offset * np.eye(3) + MOVES + MOVES.T
        for level in np.linalg.eigvalsh(a):
            e = in_spite_of_doubt((a - level * np.eye(3)) / np.pi, device=device)
            assert 2 in (e.rank, e.doubt and e.doubt.rank)


def test_a_poor_unit_for_one_unknown_is_no_weak_coupling(device):
    units = np.array([1e-7, 1, 2]) / 3
    e = hpdev.eliminate((np.eye(3) + (MOVES + MOVES.T) / 2) * np.outer(units, units), device=device)
    assert (e.rank, e.certain) == (3, True)


def test_hidden_digits_leave_a_doubt_in_a_chain_with_many_classes(device):
    a = scipy.linalg.block_diag(*map(rare_mutations, np.linspace(1e-10, 2e-10, 25))) / np.pi
    assert not in_spite_of_doubt(a, device=device).certain


@pytest.mark.parametrize(
    "a",
    [
        [[1, 2], [2, 4.000001]],
        np.vander(np.array([2000, 2010, 2020, 2030]) + 1 / 3),
        np.array([[1 + 1e-8, -1, 0], [-1, 3, -2], [0, -2, 2]]) / 47,
        np.array([[1 + 1e-4, -1, 0], [-1, 3, -2], [0, -2, 2]]) / [[3], [7], [11]],
        np.eye(3) - 0.999 * MOVES / MOVES.sum(axis=0),
        np.cov([[1, 2, 4, 8], [1.3, 2, 4, 8], [3, 1, 4, 1]]),
    ],
    ids=[
        "typed",
        "a cubic through four years",
        "a circuit with a weak ground",
        "springs over their masses",
        "a discounted chain",
        "a covariance of nearly equal variables",
    ],
)
def test_but_not_in_these(device, a):
    e = hpdev.eliminate(a, device=device)
    assert (e.rank, e.certain) == (len(a), True)


def less_eigenvalue(a, random):
    return a - random.choice(np.linalg.eigvalsh(a)) * np.eye(len(a), dtype=a.dtype), len(a) - 1


def weakly_coupled(coupling, dtype):
    def make(n, random):
        part = coupling * random.standard_normal((n, n))
        a = np.diag(random.uniform(0.1, 1, n)) + part + part.T
        return less_eigenvalue((10 ** random.uniform(-2, 2) * a).astype(dtype), random)

    return make


def graded(n, random):
    part, levels = 0.1 * random.standard_normal((n, n)), np.logspace(0, random.uniform(1, 3), n)
    return less_eigenvalue((np.eye(n) + part + part.T) * np.outer(levels, levels), random)


def graded_and_not_symmetric(n, random):
    n, top = n + 1, random.uniform(2, 3)
    levels = np.logspace(0, top, n)
    a = (np.eye(n) + 0.02 * random.standard_normal((n, n))) * np.outer(levels, levels)
    return a - min(np.linalg.eigvals(a), key=abs) * np.eye(n), n - 1


def shuffled_chain(n, random):
    moves = 10 ** random.uniform(-10, -3) * random.random((n, n)) * (1 - np.eye(n)) / n
    a = (moves + np.diag(1 - moves.sum(axis=1))).T - np.eye(n)
    return random.permutation(a * np.exp2(random.integers(-10, 10, n))), n - 1


def regular_in_poor_units(n, random):
    left, right = np.linalg.qr(random.standard_normal((2, n, n)))[0]
    return left * np.logspace(0, -12, n) @ right * 10 ** random.uniform(-9, 9, n), n


@pytest.mark.backends("cpu")
@pytest.mark.parametrize(
    "make",
    [
        pytest.param(weakly_coupled(1e-6, "f8"), id="weakly coupled"),
        pytest.param(weakly_coupled(1e-2, "f4"), id="weakly coupled in float32"),
        graded,
        graded_and_not_symmetric,
        shuffled_chain,
        regular_in_poor_units,
    ],
)
def test_hard_families_are_seldom_wrong_and_then_not_certain(device, make):
    random, wrong = np.random.default_rng(0), []
    for n in (2, 3, 6, 30) * 75:
        a, rank = make(n, random)
        if (e := in_spite_of_doubt(a, device=device)).rank != rank:
            wrong.append((e.doubt and e.doubt.rank, rank))
    assert len(wrong) <= 6
    assert all(other == rank for other, rank in wrong)
