"""How often `eliminate` finds a rank that is known by construction, or says that it may not have.

python benchmarks/ranks.py [--cases 3000] [--seed 0] [--only "P - I"]

Each row of the table, which is that of docs/echelon-forms.md, takes so many cases of each family.
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.linalg
from numpy.random import Generator
from numpy.typing import NDArray
from timing import print_table

import hpdev

Case = tuple[NDArray, int]  # a matrix and its rank
Family = Callable[[int, Generator], Case]
ORDERS = (2, 3, 4, 6, 10, 30)


def decades(random: Generator, least: float, most: float, shape: object = None) -> NDArray:
    return 10 ** random.uniform(least, most, shape)


def either(*families: Family) -> Family:
    return lambda n, random: families[random.integers(len(families))](n, random)


def shuffled(family: Family) -> Family:
    def make(n: int, random: Generator) -> Case:
        a, rank = family(n, random)
        return random.permutation(random.permutation(a), axis=1), rank

    return make


def rescaled(family: Family, by_powers_of_two: bool = False) -> Family:
    """The rows, the columns, both or the whole matrix in other units."""

    def make(n: int, random: Generator) -> Case:
        a, rank = family(n, random)
        for shape in ((len(a), 1), (1, a.shape[1])):
            factors = decades(random, -3, 3, shape if random.random() < 0.6 else None)
            if random.random() < 0.3:
                factors = 10 ** np.round(np.log10(factors))
            if by_powers_of_two:
                factors = np.exp2(np.round(np.log2(factors)))
            a = (a * factors).astype(a.dtype)
        return a, rank

    return make


def times_factor(family: Family) -> Family:
    """The whole matrix in another unit."""

    def make(n: int, random: Generator) -> Case:
        a, rank = family(n, random)
        return a * decades(random, -20, 20), rank

    return make


def with_side(family: Family) -> Family:
    """A singular matrix, and as its last column a right side that it reaches or does not."""

    def make(n: int, random: Generator) -> Case:
        a, rank = family(n, random)
        if random.random() < 0.5:
            return np.column_stack([a, a @ random.standard_normal(a.shape[1])]), rank
        return np.column_stack([a, abs(a).max(axis=1) * random.uniform(0.1, 1, len(a))]), rank + 1

    return make


def gaussian(n: int, random: Generator) -> Case:
    return random.standard_normal((n, n)), n


def typed(n: int, random: Generator) -> Case:
    """Whole numbers, or numbers with one or two decimals."""
    inner = random.integers(1, n + 1)
    whole = random.integers(-9, 10, (n, inner)) @ random.integers(-9, 10, (inner, n))
    return whole / 10 ** random.integers(3), np.linalg.matrix_rank(whole)


def product(n: int, random: Generator) -> Case:
    rank, columns = random.integers(1, n), n + random.integers(3)
    draw = random.random if random.random() < 0.5 else random.standard_normal
    return draw((n, rank)) @ draw((rank, columns)), rank


def chain(least: float, most: float, n: int, random: Generator, dtype: type = float) -> Case:
    """P - I, whose states are left at a rate between two powers of ten."""
    moves = random.random((n, n)) * (1 - np.eye(n))
    if random.random() < 0.5:
        moves *= (random.random((n, n)) < 0.2) | (np.roll(np.eye(n), 1, 1) > 0)
    moves *= decades(random, least, most) / moves.sum(axis=1).mean()
    a = (moves + np.diag(1 - moves.sum(axis=1))).astype(dtype) - np.eye(n, dtype=dtype)
    return (a.T if random.random() < 0.5 else a), n - 1


def classes(family: Family) -> Family:
    def make(n: int, random: Generator) -> Case:
        blocks, ranks = zip(*(family(n, random) for _ in range(random.integers(2, 5))), strict=True)
        return scipy.linalg.block_diag(*blocks), sum(ranks)

    return make


def queues(count: int, _: int, random: Generator) -> Case:
    """The generator of disconnected birth-death chains, each of 20 to 120 states."""
    blocks = []
    for n in random.integers(20, 121, count):
        service = random.uniform(0.1, 1)
        rates = service * (random.uniform(0.05, 0.9) * np.eye(n, k=1) + np.eye(n, k=-1))
        if random.random() < 0.3:
            rates *= random.uniform(0.7, 1.3, (n, n))
        blocks.append(rates - np.diag(rates.sum(axis=1)))
    a = scipy.linalg.block_diag(*blocks)
    return (a.T if random.random() < 0.5 else a), len(a) - count


def less_eigenvalue(a: NDArray, random: Generator) -> Case:
    values = np.linalg.eigvalsh(a) if (a == a.T).all() else np.linalg.eigvals(a)
    value = random.choice(values)
    return a - (value if value.imag else value.real) * np.eye(len(a)), len(a) - 1


def coupled(least: float, most: float, n: int, random: Generator) -> Case:
    part = decades(random, least, most) * random.standard_normal((n, n))
    a = np.diag(random.uniform(0.1, 1, n)) + (part + part.T if random.random() < 0.5 else part)
    return less_eigenvalue(decades(random, -2, 2) * a, random)


def offset(n: int, random: Generator) -> Case:
    """Levels that are up to 1e10 times their differences."""
    part = random.standard_normal((n, n))
    return less_eigenvalue(part + part.T + decades(random, 3, 10) * np.eye(n), random)


def graded(is_symmetric: bool, n: int, random: Generator) -> Case:
    part, levels = 0.1 * random.standard_normal((n, n)), np.logspace(0, random.uniform(1, 3), n)
    a = np.eye(n) + (part + part.T if is_symmetric else part)
    return less_eigenvalue(a * np.outer(levels, levels), random)


def ill_conditioned(n: int, random: Generator) -> Case:
    left, right = np.linalg.qr(random.standard_normal((2, n, n)))[0]
    return left * np.logspace(0, -random.uniform(0, 12), n) @ right, n


def leaky(n: int, random: Generator) -> Case:
    """Compartments with rates over four decades, of which one loses down to 1e-10 of its flow."""
    rates = decades(random, -2, 2, n) * random.random((n, n)) * (1 - np.eye(n))
    leaks = np.eye(n)[random.integers(n)] * decades(random, -10, 0)
    return rates - np.diag((1 + leaks) * rates.sum(axis=0)), n


def covariance(n: int, random: Generator) -> Case:
    """Of variables in any units, two of which differ by as little as a thousandth."""
    samples = random.standard_normal((n, 9 * n))
    samples[1] = samples[0] + decades(random, -3, 0) * samples[1]
    return np.cov(samples * decades(random, -3, 3, (n, 1))), n


def discounted(n: int, random: Generator) -> Case:
    """I - γP, as in PageRank and in decision processes."""
    moves = random.random((n, n)) ** 3
    return np.eye(n) - random.choice([0.85, 0.99, 0.999]) * moves / moves.sum(axis=0), n


def springs(n: int, random: Generator) -> Case:
    """A chain of masses on a wall, in SI units: the stiffness over the mass, or K - ω²M."""
    k, masses = np.append(decades(random, 3, 7, n), 0), random.uniform(1, 10, (n, 1))
    a = np.diag(k[1:] + k[:-1]) - np.diag(k[1:-1], 1) - np.diag(k[1:-1], -1)
    return (
        a / masses if random.random() < 0.5 else a - decades(random, 2, 6) * masses * np.eye(n)
    ), n


def normalised(n: int, random: Generator) -> Case:
    """The equations of a stationary distribution, with their right side as the last column."""
    moves = random.random((n, n)) * (1 - np.eye(n)) * decades(random, -11, -1) / n
    a = moves + np.diag(1 - moves.sum(axis=0)) - np.eye(n)
    return np.block([[a, np.zeros((n, 1))], [np.ones(n + 1)]]), n


def laplacian(spread: float, n: int, random: Generator) -> Case:
    """Of a connected graph, whose weights spread over so many decades."""
    links = np.triu(random.random((n, n)) < 2 / n, 1) | np.eye(n, k=1, dtype=bool)
    weights = links * decades(random, -spread - 1, -1, (n, n))
    weights = weights + weights.T
    return np.diag(weights.sum(axis=1)) - weights, n - 1


def circuit(n: int, random: Generator) -> Case:
    """Resistors from 10 ohms to a megohm with one node grounded, and perhaps capacitors."""
    a = laplacian(5, n + 1, random)[0][1:, 1:]
    if random.random() < 0.3:
        a = a + 1j * decades(random, 2, 6) * np.diag(decades(random, -12, -6, n))
    return a, n


def stoichiometry(n: int, random: Generator) -> Case:
    """Reactions among a few species each, weighted by molar masses."""
    counts = random.integers(-2, 3, (n, n + 2)) * (random.random((n, n + 2)) < 3 / n)
    counts[-1] = -counts[:-1].sum(axis=0)
    return counts * random.uniform(1e-3, 0.3, (n, 1)), np.linalg.matrix_rank(counts)


def beam(n: int, random: Generator) -> Case:
    """Steel in SI units, either clamped or free with its two rigid modes."""
    a = np.zeros((2 * n + 2, 2 * n + 2))
    element = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]])
    for k, length in enumerate(decades(random, -3, 1) * random.uniform(0.5, 2, n)):
        units = np.array([1, length, 1, length])
        a[2 * k : 2 * k + 4, 2 * k : 2 * k + 4] += (
            2.1e5 / length**3 * element * np.outer(units, units)
        )
    return (a if random.random() < 0.5 else a[2:, 2:]), 2 * n


def vandermonde(n: int, random: Generator) -> Case:
    """Up to a cubic through years, or up to degree 9 through points of the unit interval."""
    if n <= 4:
        return np.vander(1990 + np.cumsum(random.uniform(5, 15, n))), n
    return np.vander((np.arange(n) + random.uniform(0, 0.5, n)) / n, min(n, 10)), min(n, 10)


def leontief(n: int, random: Generator) -> Case:
    """A closed economy, or an open one."""
    inputs, is_closed = random.random((n, n)) ** 3, random.random() < 0.5
    shares = 1 if is_closed else random.uniform(0.3, 0.99, n)
    return np.eye(n) - shares * inputs / inputs.sum(axis=0), n - is_closed


def unimodular(n: int, random: Generator) -> Case:
    """Whole floats with the determinant 1: Frank's matrix, Pascal's or a product of triangles."""
    n, kind = n + 12, random.integers(3)
    if kind == 0:
        return np.triu(n - np.maximum(*np.indices((n, n))), -1).astype(float), n
    if kind == 1:
        return scipy.linalg.pascal(min(n, 22)).astype(float), min(n, 22)
    lower, upper = np.tril(random.integers(-9, 10, (2, n, n)), -1) + np.eye(n)
    return lower @ upper.T, n


PLAIN, COUPLED = either(gaussian, typed, product), partial(coupled, -5, 0)
CHAIN = either(partial(chain, -12, -1), shuffled(partial(chain, -12, -1)))
WEAK = partial(coupled, -10, -5)
QUEUES = either(partial(queues, 1), partial(queues, 2), partial(queues, 2), partial(queues, 4))
ANY_QUEUES = either(QUEUES, shuffled(QUEUES), rescaled(QUEUES))
FED, POSED, SUMMED = with_side(ANY_QUEUES), with_side(rescaled(product)), rescaled(normalised)
WITH_B = (FED, POSED, normalised, SUMMED)
FAMILIES: dict[str, list[Family]] = {
    "Gaussian, typed and whole numbers, and rounded products": [
        PLAIN,
        rescaled(PLAIN),
        POSED,
        unimodular,
    ],
    "Laplacians, reactions, beams, Vandermonde, Leontief and circuits": [
        either(partial(laplacian, 5), classes(partial(laplacian, 2))),
        *(stoichiometry, beam, vandermonde, leontief, circuit),
    ],
    "Covariances, discounted chains and springs": [covariance, discounted, springs],
    "One to four long queues, in any order and units": [ANY_QUEUES, FED],
    "Regular, with a condition up to 1e12 or a leak down to 1e-10": [
        *(rescaled(ill_conditioned), leaky, rescaled(leaky))
    ],
    "P - I, with rates down to 1e-12, also times powers of two": [
        *(CHAIN, rescaled(CHAIN, by_powers_of_two=True), classes(CHAIN), normalised)
    ],
    "P - I, with rates down to 1e-10, times one factor": [times_factor(partial(chain, -10, -1))],
    "P - I, with rates down to 1e-12, shuffled and in any units": [
        *(times_factor(CHAIN), rescaled(CHAIN), rescaled(classes(CHAIN)), SUMMED)
    ],
    "P - I, with rates of 1e-14 to 1e-12, times one factor": [
        times_factor(partial(chain, -14, -12))
    ],
    "P - I in float32, with rates down to 1e-5, in any units": [
        rescaled(partial(chain, -5, -1, dtype=np.float32))
    ],
    "A - λI, graded or with couplings down to 1e-5, also times one factor": [
        *(COUPLED, times_factor(COUPLED), partial(graded, True), partial(graded, False))
    ],
    "The same couplings, shuffled or in any units": [
        *(shuffled(COUPLED), rescaled(COUPLED, by_powers_of_two=True), rescaled(COUPLED))
    ],
    "A - λI, with couplings of 1e-10 to 1e-5, also times one factor": [WEAK, times_factor(WEAK)],
    "The same couplings, in any units": [rescaled(WEAK)],
    "A - λI, with levels up to 1e10 times their gaps, times one factor": [times_factor(offset)],
}


def count_verdicts(family: Family, cases: int, seed: int) -> NDArray:
    """All cases, the right but not certain, the wrong and not certain, and the wrong and certain.

    The rank of a system with a right side is that of both together.
    """
    counts = np.zeros((2, 2), int)
    for case in range(cases):
        a, rank = family(ORDERS[case % len(ORDERS)], np.random.default_rng([seed, case]))
        found = hpdev.eliminate(a[:, :-1], a[:, -1]) if family in WITH_B else hpdev.eliminate(a)
        counts[int(found.rank + (not found.consistent) != rank), int(found.certain)] += 1
    return np.array([cases, counts[0, 0], *counts[1]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a part of the rows' names")
    options = parser.parse_args()
    print_table(
        [
            "Family",
            "Cases",
            "Right, but not certain",
            "Wrong, and not certain",
            "Wrong and certain",
        ],
        (
            [name, *sum(count_verdicts(each, options.cases, options.seed) for each in families)]
            for name, families in FAMILIES.items()
            if options.only in name
        ),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", hpdev.IllConditionedWarning)
    with hpdev.use_device("cpu"):
        main()
