"""Matrix products beside NumPy's OpenBLAS and beside the machine's peak, on the same threads.

python benchmarks/products.py [--only squares|shapes|integers] [--sizes 100 2000] [--plot FILE]

For the AVX2 path on a machine with AVX-512, set HPDEV_ISA=avx2 and OPENBLAS_CORETYPE=Haswell.
"""

import argparse
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from peak import multiply_adds
from plots import Rates, plot_rates
from timing import describe_threads, print_table, race, verdict

import hpdev
from hpdev import _core

SIZES = [100, 127, 200, 333, 500, 1000, 1501, 2000, 3001, 4000]
SQUARES = [(np.float64, "a b"), (np.float64, "a.T b"), (np.float64, "a b.T")]
SQUARES += [(np.float32, "a b"), (np.float32, "a.T b.T")]
SQUARES += [(np.complex128, "a b"), (np.complex64, "a b"), (np.complex128, "a.T b.T")]
SQUARE_TARGET, PEAK_TARGET, SHAPE_TARGET, INTEGER_TARGET = 1.0, 0.9, 0.9, 10
PEAK_FROM = 2000
# A complex product has four times the work of a real one, and is at its full rate well before this.
LARGEST_COMPLEX = 4000
SHAPES = {
    "tall": [(100_000, 16, 16), (20_000, 100, 100), (4000, 4000, 8), (100_000, 3, 3)],
    "flat": [(16, 16, 100_000), (100, 100, 20_000), (8, 4000, 4000), (4000, 16, 4000)],
    "long sums": [(16, 100_000, 16), (100, 20_000, 100), (3, 100_000, 3), (1, 1_000_000, 1)],
    "matrix-vector": [(300, 300, 1), (1000, 1000, 1), (4000, 4000, 1), (100_000, 16, 1)],
}


class Case(NamedTuple):
    dtype: type[np.number]
    shape: tuple[int, int, int]
    layout: str = "a b"

    @property
    def operations(self) -> int:
        return math.prod(self.shape) * (8 if issubclass(self.dtype, np.complexfloating) else 2)

    def operands(self) -> list[NDArray]:
        m, k, n = self.shape
        pairs = zip([(m, k), (k, n)], self.layout.split(), strict=True)
        return [uniform(self.dtype, shape, "F" if ".T" in name else "C") for shape, name in pairs]


def uniform(dtype: type[np.number], shape: tuple[int, int], order: str) -> NDArray:
    random = np.random.default_rng(shape)
    values = random.uniform(-1, 1, shape) * (100 if issubclass(dtype, np.integer) else 1)
    if issubclass(dtype, np.complexfloating):
        values = values + 1j * random.uniform(-1, 1, shape)
    return values.astype(dtype, order=order)


def rates_of(case: Case, rounds: int, with_peak: bool = False) -> dict[str, float]:
    """In GFLOP/s."""
    a, b = case.operands()
    tolerance = 0 if a.dtype.kind == "i" else 8 * a.shape[1] * np.finfo(a.dtype).eps
    np.testing.assert_allclose(hpdev.matmul(a, b[:, :99]), a @ b[:, :99], rtol=0, atol=tolerance)
    contenders = {"hpdev": lambda: hpdev.matmul(a, b), "NumPy": lambda: a @ b}
    if with_peak:
        contenders["peak"] = multiply_adds(
            "float" if a.dtype.char in "fF" else "double", case.operations
        )
    return {name: case.operations / time / 1e9 for name, time in race(contenders, rounds).items()}


def square_rates(dtype: type[np.number], layout: str, sizes: list[int], rounds: int) -> Rates:
    largest = LARGEST_COMPLEX if issubclass(dtype, np.complexfloating) else math.inf
    return {
        n: rates_of(Case(dtype, (n, n, n), layout), rounds, n >= PEAK_FROM and layout == "a b")
        for n in sizes
        if n <= largest
    }


def ratio_cell(rates: dict[str, float], peer: str, target: float) -> str:
    if peer not in rates:
        return ""
    ratio = rates["hpdev"] / rates[peer]
    return f"{ratio:.2f}" + " MISSED" * (ratio < target)


def compare_squares(sizes: list[int], rounds: int, picture: str | None) -> None:
    table = {
        f"{dtype.__name__}, {layout.replace(' ', ' @ ')}": square_rates(
            dtype, layout, sizes, rounds
        )
        for dtype, layout in SQUARES
    }
    rows = [
        [name, peer, target, *(ratio_cell(rates.get(n, {}), peer, target) for n in sizes)]
        for peer, target in [("NumPy", SQUARE_TARGET), ("peak", PEAK_TARGET)]
        for name, rates in table.items()
        if any(peer in each for each in rates.values())
    ]
    plotted = {name: table[name] for name in ("float64, a @ b", "float32, a @ b")}
    for name, rates in plotted.items():
        rows.append([name, "GFLOP/s", "", *(f"{rates[n]['hpdev']:.0f}" for n in sizes)])
    print_table(["Squares", "Peer", "Target", *map(str, sizes)], rows)
    if picture:
        plot_rates(plotted, picture)


def compare_shapes(rounds: int) -> None:
    rows = []
    for kind, shapes in SHAPES.items():
        for shape in shapes:
            cases = [Case(np.float64, shape, layout) for layout in ("a b", "a.T b")]
            cases.append(Case(np.float32, shape))
            cells = (ratio_cell(rates_of(case, rounds), "NumPy", SHAPE_TARGET) for case in cases)
            rows.append([kind, " x ".join(map(str, shape)), SHAPE_TARGET, *cells])
    print_table(["Kind", "m x k x n", "Target", "float64", "float64, a.T @ b", "float32"], rows)


def compare_integers() -> None:
    """NumPy takes a second, so one round will do."""
    rows = []
    for dtype in (np.int8, np.int16, np.int32, np.int64):
        rates = rates_of(Case(dtype, (1000, 1000, 1000)), rounds=1)
        rows.append([dtype.__name__, *verdict(rates["hpdev"] / rates["NumPy"], INTEGER_TARGET)])
    print_table(["Integers, n = 1000", "Ratio", "Target", ""], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["squares", "shapes", "integers"])
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--plot", metavar="FILE")
    options = parser.parse_args()
    isa = _core.configuration()["isa"]
    print(f"Products with {isa}. NumPy {np.__version__}; {describe_threads()}\n")
    if options.only in (None, "squares"):
        compare_squares(options.sizes, options.rounds, options.plot)
    if options.only in (None, "shapes"):
        compare_shapes(options.rounds)
    if options.only in (None, "integers"):
        compare_integers()


if __name__ == "__main__":
    with hpdev.use_device("cpu"):
        main()
