"""GCC compiles and links the real programs for an NVIDIA GPU, with the driver's own command.

Nothing runs on one. The CUDA stand-in names a GPU that GCC's library then does not find, and the
programs' sources come from Clang's devices on the CPU.
"""

import functools
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest

import hpdev
from device import test_omp_driver as driver
from support.availability import missing
from support.compilers import write_program
from support.cuda_stand_in import isolation as stand_in
from support.isolation import output_of

FLOW = """
x' = tanh(x) + sinh(y) + cosh(x) + asin(x) + acos(y) + atan(x) + atan2(x, y) + exp(x) + sin(t)
y' = log(y) + log10(y) + cbrt(x) + sqrt(y) + y^a + abs(x) + tan(y) + cos(x)
a = 1.5; x(0) = 0.5; y(0) = 0.5
"""
# Each program's last file, and one of its kernels.
PROGRAMS = {
    "chart": ("sweep/entry.c", "hp_advance"),
    "verdicts": ("study/summaries.c", "hp_summarise_points"),
    "saddles": ("study/saddles.c", "hp_find_saddles"),
    "product": ("linalg/tile_flat.c", "hp_multiply_tiles"),
    "LU": ("linalg/leaf.c", "hp_factor_leaf"),
    "small solve": ("linalg/small_flat.c", "hp_solve_small"),  # the largest frame in linear algebra
    "complex copy": ("linalg/passes.c", "hp_copy"),
    "echelon": ("linalg/echelon.c", "hp_reduce"),
}


def flags_of(entry):
    """An entry of the cache starts with the compiler's flags, and its source with a `#`."""
    head = entry.read_bytes().partition(b"\n#")[0].decode()
    return [line for line in head.splitlines() if line.startswith("-")]


def ask_for_programs():
    a = np.eye(100)
    for function, *arguments in [
        (hpdev.lyapunov, hpdev.ODE(FLOW)),
        (hpdev.lyapunov, hpdev.systems.logistic),
        (functools.partial(hpdev.orbit, x0=hpdev.Separatrix()), hpdev.systems.logistic),
        (hpdev.matmul, a, a),
        (hpdev.lu_factor, a),
        (hpdev.inv, np.tile(np.eye(9, dtype=complex), (5000, 1, 1))),
        (hpdev.eliminate, a[:3] * 1j),
    ]:
        with pytest.raises(hpdev.DeviceError, match="only its source was wanted"):
            function(*arguments, device=driver.OMP)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """Clang compiles only what a call needs on the way to the program in question."""
    folder = tmp_path_factory.mktemp("sources")
    wanted = "|".join(last for last, _ in PROGRAMS.values() if last != "linalg/passes.c")
    script = f"""[ -z "$source" ] && exec clang "$@"
grep -q 'HP_IS_MAP 1' "$source" && grep -q '"sweep/entry.c"' "$source" && exec clang "$@" -O0
cp "$source" {shlex.quote(str(folder))}/$$.c
grep -qE '"({wanted})"' "$source" && echo only its source was wanted && exit 1
exec clang "$@" -O0"""
    driver.run(ask_for_programs, HPDEV_CC=write_program(folder / "cc", script))
    return [path.read_text() for path in folder.glob("*.c")]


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
    return ["gcc", *flags_of(helper), "-shared"]


def build(command, source, folder):
    (folder / "kernel.c").write_text(source)
    words = [*command, "kernel.c", "-o", "kernel.so", "-lm"]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True)


# Null buffers: any work on the host would crash.
LAUNCH = """
import ctypes
arguments, buffers = (ctypes.c_char * 4096)(*[1] * 4096), (ctypes.c_void_p * 4)()
print(ctypes.CDLL({library!r}).{kernel}(0, 1, ctypes.c_int64(100), arguments, buffers))
"""


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.slow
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
    launch = LAUNCH.format(library=str(tmp_path / "kernel.so"), kernel=kernel)
    assert output_of(launch, CUDA_VISIBLE_DEVICES="", OMP_TARGET_OFFLOAD=None) == "0\n"


@pytest.mark.slow
def test_a_frame_that_would_overrun_its_stack_does_not_build(command, sources, tmp_path):
    prelude = sources[0][sources[0].index('#line 1 "target/prelude_omp.h"') :].split("\n#line")[0]
    kernel = "HP_KERNEL(large, int) { volatile char frame[5000]; frame[*arguments] = 1; }"
    built = build(command, f"{prelude}\n{kernel}", tmp_path)
    assert built.returncode != 0
    assert "frame-larger-than" in built.stderr
