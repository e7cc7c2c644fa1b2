"""clang-format and clang-tidy on all C, and GCC's and Clang's warnings as errors.

The files of kernels/ are only parts of a program, so they are checked in the programs that real
calls assemble from them: for the host, for an OpenCL device, for the tests' CUDA stand-in, and for
Clang's offload devices.
"""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np

import hpdev
from hpdev import _core

sys.path.insert(0, "tests")
from support import cuda_stand_in

WARNINGS = ["-Wall", "-Wextra", "-Werror"]
# The analyser follows each function's paths this far. Its own default takes many times as long.
ANALYSIS = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=20000"]
CORE_FLAGS = ["-std=gnu11", "-Icsrc", "-I.", "-fopenmp", "-isystem", sysconfig.get_path("include")]
CORE_FLAGS += ["-isystem", np.get_include()]
# C for Windows is read with MinGW's headers, and with Clang's own for OpenMP.
WINDOWS_FLAGS = ["-std=gnu11", "-Icsrc", "-fopenmp", "--target=x86_64-w64-mingw32", "-D_UCRT"]
KERNEL_FLAGS = {
    "omp-target": ["-std=gnu11", "-fopenmp", "-DHP_ON_GPU=0", "-DHP_MAY_BE_OFFLOADED="],
    "cpu": ["-std=gnu11"],
    "opencl": ["-xcl", "-cl-std=CL1.2", "-march=skylake-avx512", "--target=x86_64-linux-gnu"],
    "cuda": [
        *("-xc++", "-std=c++17", "-include", "tests/support/cuda_stand_in/builtins.h"),
        *(
            "-D__global__=",
            "-D__shared__=static",
            "-D__launch_bounds__(n)=",
            "-DSTAND_IN_FLUSHES=0",
        ),
    ],
}
FLOW = hpdev.ODE("x' = y; y' = -sin(x) - a*y + cos(t); z' = y*y - z*z; period(x) = 2*pi; a = 0.1")
JUMPS = hpdev.ODE("x'' = -tanh(x) - sign(x') + floor(x); when x < 0: x' = -x'/2")
ECHOES = hpdev.ODE("x' = 2 - x(t - 1)*sign(x(t - 2)); when x > 1: x = 0")
HENON, OBSERVE = hpdev.systems.henon, {"observe": {"a": "x*y"}}
CHARTS = [
    ("cpu", "portable", hpdev.lyapunov, FLOW, {}),
    ("cpu", "portable", hpdev.periods, FLOW, {"dt": 0.1, "dtype": "float32", "strobe": 1}),
    ("cpu", "scalar", hpdev.angles, hpdev.systems.lorenz_4d, {"dtype": "float32", "split": 2}),
    ("cpu", "scalar", hpdev.lyapunov, HENON, OBSERVE),
    ("cpu", "portable", hpdev.kneadings, FLOW, {"x0": {}, **OBSERVE}),
    ("cpu", "portable", hpdev.lyapunov, hpdev.systems.lozi, {"dtype": "float32"}),
    ("cpu", "portable", hpdev.lyapunov, JUMPS, {"method": "stiff", "observe": {"a": "abs(x)"}}),
    ("cpu", "scalar", hpdev.periods, hpdev.systems.lorenz, {}),
    ("cpu", "portable", hpdev.lyapunov, ECHOES, {}),
    ("cpu", "portable", hpdev.basins, FLOW, {}),
    ("cpu", "scalar", hpdev.basins, HENON, {"dtype": "float32"}),
    ("opencl", "", hpdev.periods, JUMPS, {}),
    ("opencl", "", hpdev.kneadings, HENON, {"symbol": "x + 2", "alphabet": 4}),
    ("cuda", "", hpdev.orbit, HENON, {"x0": hpdev.Separatrix()}),
    ("omp-target", "", hpdev.lyapunov, hpdev.systems.lorenz, {"dt": 0.1}),
]


def compile_kernels(device: str) -> None:
    warnings.simplefilter("ignore", hpdev.FailedChartWarning)  # the runs are only there to compile
    for where, isa, chart, system, options in CHARTS:
        if where == device:
            os.environ["HPDEV_ISA"] = isa
            chart(system, time=1, transient=0, device=device, **options)
    if device in ("cpu", "cuda"):
        hpdev.equilibria(hpdev.systems.lorenz, device=device)
    if device == "omp-target":
        hpdev.matmul([1.0], [1.0], device=device)
    elif device != "cpu":
        stack = np.ones((8, 128, 128))
        for uses_mma in (False, True):
            _core.use_matrix_instructions(f"{device}:0", uses_mma)
            hpdev.matmul(stack, stack, device=device)
        hpdev.matmul(stack[0], stack[0, 0], device=device)
        hpdev.lu_factor(np.eye(300, 9), device=device)
        hpdev.solve(np.eye(100), np.ones(100), device=device)
        hpdev.inv(np.tile(np.eye(2, dtype=complex), (5000, 1, 1)), device=device)
        hpdev.eliminate([[1j]], device=device)


def variables_of(device: str) -> dict[str, str]:
    """OpenMP offload comes before CUDA, or it would take the stand-in for a GPU."""
    if device == "omp-target":
        return {"HPDEV_CC": "clang", "HPDEV_CUDA_LIBRARY": os.devnull}
    return cuda_stand_in.environment() if device == "cuda" else {}


def assemble_kernels(device: str, folder: Path) -> list[Path]:
    """An entry of the kernel cache starts with its key, which ends with the source and a NUL."""
    with mock.patch.dict(
        os.environ, variables_of(device), HPDEV_CACHE_DIR=str(folder), HPDEV_CHECK_DEVICES="0"
    ):
        compile_kernels(device)
    for entry in [*folder.glob("*.kernel"), *list(folder.glob("*.helper"))[:1]]:
        key = entry.read_bytes().partition(b"\0")[0].decode()
        source = key[key.index("\n#") + 1 :]
        # clang-tidy takes #line to mean a file that it was not asked about.
        entry.with_suffix(".c").write_text(re.sub(r"(?m)^#line (.*)", r"/* \1 */", source))
    return list(folder.glob("*.c"))


def checks_of(path: Path, flags: list[str], is_plain_c: bool = True) -> list[list[str]]:
    """clang-tidy reports Clang's own warnings too."""
    tidy = ["clang-tidy", "--quiet", "--config-file=.clang-tidy", str(path), "--"]
    gcc = [["cc", "-fsyntax-only", *WARNINGS, *flags, str(path)]] if is_plain_c else []
    return [[*tidy, *ANALYSIS, *WARNINGS, *flags], *gcc]


def kernel_checks(folder: Path) -> list[list[str]]:
    commands, programs = [], []
    for device, flags in KERNEL_FLAGS.items():
        for path in assemble_kernels(device, folder / device):
            commands += checks_of(path, flags, is_plain_c=device in ("cpu", "omp-target"))
            programs.append(path.read_text())
    for path in Path("kernels").rglob("*.[ch]"):
        if not any(f'"{path.relative_to("kernels")}"' in each for each in programs):
            sys.exit(f"{path} is in none of the programs that {__file__} checks")
    return commands


def passes(command: list[str]) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode:
        print(result.stdout)
    return result.returncode == 0


def main() -> int:
    folders = ("benchmarks", "csrc", "kernels", "tests")
    files = [path for top in folders for path in Path(top).rglob("*.[ch]")]
    commands = [["clang-format", "--dry-run", "--Werror", *map(str, files)]]
    for path in files:
        if path.suffix == ".c" and "windows" in path.parts:
            commands += checks_of(path, WINDOWS_FLAGS, is_plain_c=False)
        elif path.suffix == ".c" and path.parts[0] != "kernels":
            commands += checks_of(path, CORE_FLAGS)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        commands += kernel_checks(Path(folder))
        failures = sum(not passed for passed in pool.map(passes, commands))
    print(f"C: {len(commands) - failures} of {len(commands)} checks passed")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
