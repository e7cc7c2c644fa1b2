"""A CUDA GPU beside cuBLAS and cuSOLVER (through CuPy) and JAX. An absent peer is skipped.

python benchmarks/gpu.py [--size 8192] [--side 1000] [--rounds 2]

Matrices are resident. A chart's time runs from the host's grid to its exponents on the host. The
targets are for an H100.
"""

import argparse
import functools
import importlib
import os
from collections.abc import Callable
from types import ModuleType

import numpy as np
from timing import print_table, race, verdict

import hpdev

Rows = list[list[object]]
START, TRANSIENT = (0.1, 0.1, 0.1), 100
TIME, DT = 200, 0.01  # of the chart by RK4
# Beside default steps, the peer's RK4 takes long ones, which keep its exponents to about 1e-3.
DEFAULT_TIME, PEER_DT, MOST_SECONDS = 1000, 0.1, 0.5
# The kernel's loop for sm_90 has 93 multiply-adds, and 38 sums and products that cost as much.
OPERATIONS_PER_STEP = 131
PEAK_KERNEL = """
extern "C" __global__ void multiply_and_add(double *out, int rounds) {
    double sums[8], total = 0;
    for (int i = 0; i < 8; i++)
        sums[i] = threadIdx.x + i;
    #pragma unroll 16
    for (int round = 0; round < rounds; round++)
        for (int i = 0; i < 8; i++)
            sums[i] = fma(sums[i], 0.5, 0.25);
    for (int i = 0; i < 8; i++)
        total += sums[i];
    out[blockIdx.x * blockDim.x + threadIdx.x] = total;
}
"""


def optional(name: str, peers: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ImportError as problem:
        print(f"Skipped: {peers} ({problem})")
        return None


def finished(cupy: ModuleType, call: Callable[[], object]) -> Callable[[], object]:
    def run() -> object:
        result = call()
        cupy.cuda.runtime.deviceSynchronize()
        return result

    return run


def rate_row(work: str, flops: float, seconds: dict[str, float], peer: str, target: float) -> list:
    rates = {name: f"{flops / taken / 1e12:.2f} TFLOP/s" for name, taken in seconds.items()}
    if peer not in seconds:
        return [work, rates["hpdev"], peer, "skipped", "", f"{target:.2f}", ""]
    ratio = seconds[peer] / seconds["hpdev"]
    return [work, rates["hpdev"], peer, rates[peer], *verdict(ratio, target)]


def time_row(work: str, seconds: dict[str, float], peers: str, target: float | None) -> list:
    """Beside the quickest of the others."""
    others = {name: taken for name, taken in seconds.items() if name != "hpdev"}
    ours = [work, f"{1e3 * seconds['hpdev']:.3f} ms"]
    if not others:
        return [*ours, peers, "skipped", "", f"{target:.2f}" if target else "", ""]
    best = min(others, key=others.__getitem__)
    return [
        *ours,
        best,
        f"{1e3 * others[best]:.3f} ms",
        *verdict(others[best] / seconds["hpdev"], target),
    ]


def time_matmul(cupy: ModuleType | None, n: int, dtype: str, rounds: int) -> Rows:
    a, b = np.random.default_rng(n).uniform(-1, 1, (2, n, n)).astype(dtype)
    left, right, out = (hpdev.to_device(each) for each in (a, b, a))
    contenders = {"hpdev": lambda: hpdev.matmul(left, right, out)}
    if cupy:
        theirs = [cupy.asarray(each) for each in (a, b, a)]
        contenders["cuBLAS"] = finished(cupy, lambda: cupy.matmul(*theirs[:2], out=theirs[2]))
    # This tolerance also shows that neither side has used TF32.
    rows = slice(None, None, 61)
    expected, tolerance = a[rows].astype(float) @ b, n * np.finfo(dtype).eps
    for name, call in contenders.items():
        result = call().numpy() if name == "hpdev" else call().get()
        np.testing.assert_allclose(result[rows], expected, rtol=0, atol=tolerance, err_msg=name)
    seconds = race(contenders, rounds)
    work = f"matmul {dtype}, n = {n}"
    return [rate_row(work, 2 * n**3, seconds, "cuBLAS", 0.85 if dtype == "float64" else 0.8)]


def time_lu(cupy: ModuleType | None, n: int, rounds: int) -> Rows:
    """Both copy the matrix, each into the order that it works in."""
    a = np.random.default_rng(n).uniform(-1, 1, (n, n))
    ours = hpdev.to_device(a)
    contenders = {"hpdev": lambda: hpdev.lu_factor(ours)}
    x = hpdev.lu_solve(hpdev.lu_factor(ours), a[0]).numpy()
    scale = 2.0**-53 * n * (np.linalg.norm(a, np.inf) * abs(x).max() + abs(a[0]).max())
    np.testing.assert_array_less(abs(a @ x - a[0]).max() / scale, 16, "HPL's residual test")
    if cupy:
        factor = importlib.import_module("cupyx.scipy.linalg").lu_factor
        theirs = cupy.asfortranarray(cupy.asarray(a))
        contenders["cuSOLVER"] = finished(cupy, lambda: factor(theirs, check_finite=False))
    work = f"lu_factor float64, n = {n}"
    return [rate_row(work, 2 / 3 * n**3, race(contenders, rounds), "cuSOLVER", 1.0)]


def time_small_calls(cupy: ModuleType | None, n: int, rounds: int) -> Rows:
    """Each makes its own result, and has finished when it returns. Only hpdev checks a solve."""
    a = np.random.default_rng(n).uniform(-1, 1, (n, n))
    rows: Rows = []
    for name, operands in [("matmul", (a, a)), ("solve", (a, a[0]))]:
        contenders = {
            "hpdev": functools.partial(getattr(hpdev, name), *map(hpdev.to_device, operands))
        }
        if cupy:
            peer = getattr(cupy.linalg if name == "solve" else cupy, name)
            contenders["CuPy"] = finished(
                cupy, functools.partial(peer, *map(cupy.asarray, operands))
            )
        rows.append(time_row(f"{name} float64, n = {n}", race(contenders, rounds), "CuPy", None))
    return rows


def measure_peak(cupy: ModuleType) -> float:
    """Float64 multiply-adds a second."""
    blocks, threads, rounds = 2**14, 256, 2**12
    kernel, out = cupy.RawKernel(PEAK_KERNEL, "multiply_and_add"), cupy.empty(blocks * threads)
    call = finished(cupy, lambda: kernel((blocks,), (threads,), (out, np.int32(rounds))))
    return 8 * rounds * blocks * threads / race({"peak": call}, 2)["peak"]


def race_charts(
    jax: ModuleType | None, side: int, time: float, dt: float | None, rounds: int
) -> dict[str, float]:
    grid = {"alpha": np.linspace(0.2, 0.7, side), "lambda": np.linspace(0.6, 1.2, side)}
    options = {"time": time, "transient": TRANSIENT, "dt": dt, "x0": START, "progress": False}

    def ours() -> np.ndarray:
        chart = hpdev.lyapunov(hpdev.systems.shimizu_morioka, grid, **options)
        return chart.exponents.reshape(-1, 3)

    def theirs(unroll: int) -> np.ndarray:
        alpha, lam = (each.ravel() for each in np.meshgrid(*grid.values(), indexing="ij"))
        h = dt or PEER_DT
        return np.asarray(
            jax.solve(alpha, lam, START, h, round(TRANSIENT / h), round(time / h), unroll)
        )

    peers = {f"JAX, unrolled by {n}": functools.partial(theirs, n) for n in (1, 5) if jax}
    for name, peer in peers.items():  # chaotic orbits part, and their means then differ by chance
        difference = np.median(abs(ours() + np.sort(-peer())))
        np.testing.assert_array_less(difference, 1e-3 if dt else 5e-3, f"{name} disagrees")
    seconds = race({"hpdev": ours, **peers}, rounds)
    with hpdev.profile() as profile:
        ours()
    print(f"The chart's profile\n{profile}\n")
    return seconds


def time_default_chart(jax: ModuleType | None, side: int, rounds: int) -> Rows:
    work, seconds = (
        f"Default chart, {side} x {side}",
        race_charts(jax, side, DEFAULT_TIME, None, rounds),
    )
    limit = {"hpdev": seconds["hpdev"], "the target": MOST_SECONDS}
    return [time_row(work, limit, "", 1), time_row(work, seconds, "JAX", 10)]


def time_rk4_chart(cupy: ModuleType | None, jax: ModuleType | None, side: int, rounds: int) -> Rows:
    work, seconds = f"RK4 chart, {side} x {side}", race_charts(jax, side, TIME, DT, rounds)
    flops = 2 * OPERATIONS_PER_STEP * side**2 * (TIME + TRANSIENT) / DT
    peak = {"the peak": flops / 2 / measure_peak(cupy)} if cupy else {}
    beside_peak = rate_row(work, flops, {"hpdev": seconds["hpdev"], **peak}, "the peak", 0.7)
    return [time_row(work, seconds, "JAX", 10), beside_peak]


def uses_matrix_instructions() -> bool:
    uses = hpdev._core.use_matrix_instructions("cuda:0", False)
    hpdev._core.use_matrix_instructions("cuda:0", uses)
    return uses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=8192)
    parser.add_argument("--side", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    os.environ |= {"CUPY_TF32": "0", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    cupy = optional("cupy", "cuBLAS, cuSOLVER and the measured peak")
    jax = optional("peer_jax", "JAX")
    if jax and jax.jax.default_backend() != "gpu":
        jax = print("Skipped: JAX (it finds no GPU)")
    header = ["Work", "hpdev", "Peer", "Its figure", "Ratio", "Target", ""]
    n, rounds = options.size, options.rounds
    # Each table is printed as soon as it is known.
    with hpdev.use_device("cuda:0"):
        rows = time_matmul(cupy, n, "float64", rounds) + time_matmul(cupy, n, "float32", rounds)
        print_table(header, rows + time_lu(cupy, n, rounds))
        print(f"Matrix instructions: {'on' if uses_matrix_instructions() else 'off'}\n")
        print_table(header, time_default_chart(jax, options.side, rounds))
        orders = (n // 32, n // 8)
        print_table(
            header, [row for each in orders for row in time_small_calls(cupy, each, rounds)]
        )
        print_table(header, time_rk4_chart(cupy, jax, options.side, rounds))


if __name__ == "__main__":
    main()
