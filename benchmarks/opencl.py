"""An OpenCL device beside CLBlast on the same device, NumPy's OpenBLAS and hpdev's CPU path.

python benchmarks/opencl.py [--device opencl:1] [--only matmul|solve|charts] [--size 2000]

Arrays start and end on the host. The targets are for PoCL, which shares the CPU with the peers.
"""

import argparse
import functools
import itertools
from collections.abc import Callable

import numpy as np
from peer_clblast import CLBlast
from timing import print_table, race, verdict

import hpdev

MATMUL_TARGETS = {"CLBlast": 2.0, "OpenBLAS": 0.6}
SOLVE_TARGETS = {"OpenBLAS": 0.5}
CHART_TARGET = 0.6
GRID = {"alpha": np.linspace(0.2, 0.7, 64), "lambda": np.linspace(0.6, 1.2, 64)}
LINE = {"b": np.linspace(0.1, 0.4, 4096)}
CHARTS = {
    "default settings": (hpdev.systems.shimizu_morioka, GRID, {}),
    "dt=0.01": (hpdev.systems.shimizu_morioka, GRID, {"dt": 0.01}),
    "sines": (
        hpdev.ODE("x' = sin(y) - b*x; y' = sin(z) - b*y; z' = sin(x) - b*z; b = 0"),
        LINE,
        {},
    ),
    "exponentials": (hpdev.Map("x' = exp(-6.2*x^2) - b; b = 0"), LINE, {"time": 5000}),
    "powers": (hpdev.Map("x' = 1 - 4*b*abs(x)^1.7; b = 0"), LINE, {"time": 3000}),
}
Rows = list[list[object]]


def compare(
    work: str,
    contenders: dict[str, Callable[[], object]],
    flops: float,
    targets: dict[str, float],
    rounds: int,
) -> Rows:
    """A row for each peer."""
    rates = {name: flops / seconds / 1e9 for name, seconds in race(contenders, rounds).items()}
    ours, rows = rates.pop("hpdev"), []
    for peer, theirs in rates.items():
        figures = f"{ours:.1f} GFLOP/s", peer, f"{theirs:.1f} GFLOP/s"
        rows.append([work, *figures, *verdict(ours / theirs, targets.get(peer))])
    return rows


def time_matmul(
    device: hpdev.Device, clblast: CLBlast | None, n: int, dtype: type[np.floating], rounds: int
) -> Rows:
    a, b = np.random.default_rng(n).uniform(-1, 1, (2, n, n)).astype(dtype)
    contenders = {"hpdev": lambda: hpdev.matmul(a, b, device=device)}
    if clblast:
        contenders["CLBlast"] = lambda: clblast.matmul(a, b)
    expected, tolerance = a @ b, 4 * n * np.finfo(dtype).eps
    for name, call in contenders.items():
        np.testing.assert_allclose(call(), expected, rtol=0, atol=tolerance, err_msg=name)
    contenders["OpenBLAS"] = lambda: a @ b
    work = f"matmul {dtype.__name__}, n = {n}"
    return compare(work, contenders, 2 * n**3, MATMUL_TARGETS, rounds)


def time_solve(device: hpdev.Device, n: int, rounds: int) -> Rows:
    random = np.random.default_rng(n)
    a, b = random.uniform(-1, 1, (n, n)), random.uniform(-1, 1, n)
    contenders = {
        "hpdev": lambda: hpdev.solve(a, b, check=False, device=device),
        "OpenBLAS": lambda: np.linalg.solve(a, b),
    }
    x = contenders["hpdev"]()
    scale = 2.0**-53 * n * (np.linalg.norm(a, np.inf) * abs(x).max() + abs(b).max())
    np.testing.assert_array_less(abs(a @ x - b).max() / scale, 16, "HPL's residual test")
    operations = 2 / 3 * n**3 + 2 * n**2
    return compare(f"solve float64, n = {n}", contenders, operations, SOLVE_TARGETS, rounds)


def time_chart(device: hpdev.Device, name: str, dtype: type[np.floating], rounds: int) -> Rows:
    system, grid, settings = CHARTS[name]

    def chart(where: hpdev.Device | str) -> np.ndarray:
        options = {"time": 200, "transient": 100, "dtype": dtype, "progress": False} | settings
        return hpdev.lyapunov(system, grid, device=where, **options).exponents

    # Rounding differs, so chaotic points agree only within their sampling error.
    np.testing.assert_array_less(np.median(abs(chart(device) - chart("cpu"))), 1e-3)
    contenders = {where: functools.partial(chart, where) for where in (device.id, "cpu")}
    ours, theirs = race(contenders, 2 * rounds).values()
    figures = f"{1e3 * ours:.0f} ms", "hpdev on the CPU", f"{1e3 * theirs:.0f} ms"
    return [[f"chart {dtype.__name__}, {name}", *figures, *verdict(theirs / ours, CHART_TARGET)]]


def open_clblast(device: hpdev.Device, is_tuned: bool) -> CLBlast | None:
    try:
        clblast = CLBlast(device.name)
        if is_tuned and device.kind == "cpu":
            clblast.tune_for_cpu()
    except OSError as problem:
        print(f"CLBlast is skipped: {problem}")
        return None
    return clblast


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="opencl:0")
    parser.add_argument("--only", choices=["matmul", "solve", "charts"])
    parser.add_argument("--size", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--untuned", action="store_true", help="leave CLBlast its defaults")
    options = parser.parse_args()
    device = next((each for each in hpdev.devices() if each.id == options.device), None)
    if not device:
        print(f"Skipped: there is no {options.device}; hpdev.show_config() says why")
        return
    rows, dtypes = [], (np.float64, np.float32) if device.fp64 else (np.float32,)
    if options.only in (None, "matmul"):
        clblast = open_clblast(device, not options.untuned)
        for dtype in dtypes:
            rows += time_matmul(device, clblast, options.size, dtype, options.rounds)
    if options.only in (None, "solve") and device.fp64:
        rows += time_solve(device, options.size, options.rounds)
    if options.only in (None, "charts"):
        for name, dtype in itertools.product(CHARTS, dtypes):
            rows += time_chart(device, name, dtype, options.rounds)
    print(f"OpenCL on {device.name}. NumPy {np.__version__}\n")
    print_table(["Work", "hpdev", "Peer", "Its figure", "Ratio", "Target", ""], rows)


if __name__ == "__main__":
    main()
