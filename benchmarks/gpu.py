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
START, TIME, TRANSIENT, DT = (0.1, 0.1, 0.1), 200, 100, 0.01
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


def time_matmul(cupy: ModuleType | None, n: int, dtype: str, mma: bool, rounds: int) -> Rows:
    os.environ["HPDEV_MMA"] = str(int(mma))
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
    os.environ["HPDEV_MMA"] = "0"
    work = f"matmul {dtype}, n = {n}{', HPDEV_MMA=1' * mma}"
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


def measure_peak(cupy: ModuleType) -> float:
    """Float64 multiply-adds a second."""
    blocks, threads, rounds = 2**14, 256, 2**12
    kernel, out = cupy.RawKernel(PEAK_KERNEL, "multiply_and_add"), cupy.empty(blocks * threads)
    call = finished(cupy, lambda: kernel((blocks,), (threads,), (out, np.int32(rounds))))
    return 8 * rounds * blocks * threads / race({"peak": call}, 2)["peak"]


def time_chart(cupy: ModuleType | None, jax: ModuleType | None, side: int, rounds: int) -> Rows:
    grid = {"alpha": np.linspace(0.2, 0.7, side), "lambda": np.linspace(0.6, 1.2, side)}
    options = {"time": TIME, "transient": TRANSIENT, "dt": DT, "x0": START, "progress": False}

    def ours() -> np.ndarray:
        chart = hpdev.lyapunov(hpdev.systems.shimizu_morioka, grid, **options)
        return chart.exponents.reshape(-1, 3)

    def theirs(unroll: int) -> np.ndarray:
        alpha, lam = (each.ravel() for each in np.meshgrid(*grid.values(), indexing="ij"))
        steps = round(TRANSIENT / DT), round(TIME / DT)
        return np.asarray(jax.solve(alpha, lam, START, DT, *steps, unroll))

    peers = {f"JAX, unrolled by {n}": functools.partial(theirs, n) for n in (1, 5) if jax}
    for name, peer in peers.items():
        difference = np.median(abs(ours() + np.sort(-peer())))
        np.testing.assert_array_less(difference, 1e-3, f"{name} disagrees")
    seconds = race({"hpdev": ours, **peers}, rounds)
    with hpdev.profile() as profile:
        ours()
    print(f"The chart's profile\n{profile}\n")

    work, taken = f"RK4 chart, {side} x {side}", seconds.pop("hpdev")
    rows = [[work, f"{taken:.3f} s", "JAX", "skipped", "", "10.00", ""]]
    if peers:
        best = min(seconds, key=seconds.__getitem__)
        rows[0][2:] = best, f"{seconds[best]:.3f} s", *verdict(seconds[best] / taken, 10)
    flops = 2 * OPERATIONS_PER_STEP * side**2 * (TIME + TRANSIENT) / DT
    peak = {"the peak": flops / 2 / measure_peak(cupy)} if cupy else {}
    return [*rows, rate_row(work, flops, {"hpdev": taken, **peak}, "the peak", 0.7)]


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
    # Each table is printed as soon as it is known, and the one that has never passed comes last.
    with hpdev.use_device("cuda:0"):
        rows = time_matmul(cupy, n, "float64", False, rounds)
        rows += time_matmul(cupy, n, "float32", False, rounds) + time_lu(cupy, n, rounds)
        print_table(header, rows)
        print_table(header, time_chart(cupy, jax, options.side, rounds))
        print_table(header, time_matmul(cupy, n, "float64", True, rounds))


if __name__ == "__main__":
    main()
