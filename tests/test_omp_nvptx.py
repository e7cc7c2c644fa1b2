"""GCC compiles and links the real programs for an NVIDIA GPU, with the driver's own command.

Nothing runs on one. The CUDA stand-in names a GPU that GCC's library then does not find, and the
programs' sources come from Clang's devices on the CPU.
"""

import ctypes
import re
import shutil
import subprocess
import warnings

import numpy as np
import pytest
import test_omp_driver as driver
from availability import missing
from cuda_stand_in import isolation as stand_in
from isolation import run_alone

import hpdev

FLOW = """
x' = tanh(x) + sinh(y) + cosh(x) + asin(x) + acos(y) + atan(x) + atan2(x, y) + exp(x) + sin(t)
y' = log(y) + log10(y) + cbrt(x) + sqrt(y) + y^a + abs(x) + tan(y) + cos(x)
a = 1.5; x(0) = 0.5; y(0) = 0.5
"""
# Each program's last file, and one of its kernels.
PROGRAMS = {
    "chart": ("sweep.c", "hp_advance"),
    "product": ("linalg/tile_flat.c", "hp_multiply_tiles"),
    "LU": ("linalg/leaf.c", "hp_factor_leaf"),
    "small solve": ("linalg/small_flat.c", "hp_solve_small"),  # the largest frame in linear algebra
    "complex copy": ("linalg/passes.c", "hp_copy"),
    "echelon": ("linalg/echelon.c", "hp_reduce"),
}


def key_of(entry):
    """An entry of the cache starts with the compiler's flags, then has the source, then a NUL."""
    head, mark, rest = re.split(
        "(?m)^(#)", entry.read_bytes().partition(b"\0")[0].decode(), maxsplit=1
    )
    return [line for line in head.splitlines() if line.startswith("-")], mark + rest


def run_programs():
    warnings.simplefilter("ignore", hpdev.DiscontinuityWarning)
    a = np.eye(100)
    hpdev.lyapunov(hpdev.ODE(FLOW), time=0.01, transient=0, device=driver.OMP)
    hpdev.matmul(a, a, device=driver.OMP)
    hpdev.lu_factor(a, device=driver.OMP)
    hpdev.inv(np.tile(np.eye(9, dtype=complex), (5000, 1, 1)), device=driver.OMP)
    hpdev.eliminate(a[:3] * 1j, device=driver.OMP)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    driver.run(run_programs, HPDEV_CACHE_DIR=cache)
    return [key_of(entry)[1] for entry in cache.glob("*.kernel")]


def require_gcc_for_nvptx():
    command = ["gcc", "-print-prog-name=accel/nvptx-none/mkoffload"]
    if not shutil.which("gcc") or not subprocess.check_output(command).startswith(b"/"):
        missing("gcc-nvptx", "GCC's compiler for nvptx is not installed")


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    require_gcc_for_nvptx()
    cache = tmp_path_factory.mktemp("cache")
    variables = {"HPDEV_CC": "gcc", "HPDEV_CACHE_DIR": cache, "CUDA_VISIBLE_DEVICES": None}
    for policy in driver.POLICIES:
        reason = stand_in.run(driver.report_absence, OMP_TARGET_OFFLOAD=policy, **variables)
        if not reason:
            break  # there is a real GPU
        assert "finds no device to offload to" in reason
    (helper,) = cache.glob("*.helper")
    return ["gcc", *key_of(helper)[0], "-shared"]


def build(command, source, folder):
    (folder / "kernel.c").write_text(source)
    words = [*command, "kernel.c", "-o", "kernel.so", "-lm"]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True)


def launch_without_a_gpu(library, kernel):
    """Null buffers: any work on the host would crash."""
    launch = getattr(ctypes.CDLL(library), kernel)
    arguments, buffers = (ctypes.c_char * 4096)(*b"\1" * 4096), (ctypes.c_void_p * 4)()
    assert launch(0, 1, ctypes.c_int64(100), arguments, buffers) == 0


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_program_builds_for_the_gpu_and_idles_on_the_host(program, command, sources, tmp_path):
    last, kernel = PROGRAMS[program]
    candidates = [each for each in sources if f'"{last}"' in each]
    source = max(candidates, key=lambda each: "HP_IS_COMPLEX 1" in each)
    built = build(command, source, tmp_path)
    assert built.returncode == 0, built.stderr
    binary = (tmp_path / "kernel.so").read_bytes()
    assert re.search(rb"\.target\s+sm_75", binary)
    assert f".entry {kernel}$_omp_fn$".encode() in binary
    assert b"%simtstack_ar[20" in binary  # each lane of a warp takes items, on a stack of its own
    arguments = {"library": str(tmp_path / "kernel.so"), "kernel": kernel}
    run_alone(launch_without_a_gpu, arguments, CUDA_VISIBLE_DEVICES="", OMP_TARGET_OFFLOAD=None)


def test_a_frame_that_would_overrun_its_stack_does_not_build(command, sources, tmp_path):
    prelude = sources[0][sources[0].index('#line 1 "prelude_omp.h"') :].split("\n#line")[0]
    kernel = "HP_KERNEL(large, int) { volatile char frame[5000]; frame[*arguments] = 1; }"
    built = build(command, f"{prelude}\n{kernel}", tmp_path)
    assert built.returncode != 0
    assert "frame-larger-than" in built.stderr
