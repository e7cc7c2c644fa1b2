"""The short cases on stand-ins for a GPU, each in a process of its own."""

import functools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hpdev
from hpdev._device import resident
from support import cuda_stand_in
from support.availability import missing, require_pocl
from support.cuda_stand_in import isolation
from support.linalg import assert_is_product, random_array, residual_ratio
from support.paths import TESTS

OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt.so")
RUNNER = """
import json, os, sys, hpdev, pytest
if "OCLGRIND_UNINITIALIZED" in os.environ:  # that check crashes off the thread that opened it
    hpdev._base.aside._Maker.try_to_start = lambda _: False
with hpdev.profile() as profile:
    status = pytest.main(sys.argv[1:])
used = {event.name for event in profile.events if event.phase in ("compile", "cache", "kernel")}
print(json.dumps(sorted(used)))
sys.exit(status)
"""
KERNELS = {"hp_copy", "hp_scale", "hp_fold", "hp_multiply_directly", "hp_add_parts"}
KERNELS |= {"hp_multiply_tiles", "hp_factor_leaf", "hp_swap_rows", "hp_substitute", "hp_advance"}
KERNELS |= {"hp_solve_small", "hp_reduce", "hp_scramble"}
GROUPED_PROGRAMS = {
    "tiles 128x128 float32 in groups of 256",
    "tiles 128x64 float64 in groups of 128",
    *(f"tiles 64x64 {t} in groups of 256" for t in ("float32", "float64", "uint32", "uint64")),
    *(f"leaf float64 in groups of {members}" for members in (64, 256, 1024)),
    *(f"rows {dtype} in groups of 256" for dtype in ("float64", "complex128")),
    "echelon float64 in groups of 256",
}


def run_short_cases(target, cases="", modules=("short_cases",), **variables):
    """The names of the programs and kernels that they used."""
    paths = [TESTS / f"device/test_{module}.py" for module in modules]
    command = [sys.executable, "-c", RUNNER, *paths, "-q", "-x"]
    command += ["-p", "no:cacheprovider", "--targets", target, "-k", cases]
    variables |= {"PYTHONPATH": str(Path(hpdev.__file__).parents[1]), "HPDEV_TEST_REQUIRE": ""}
    done = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return set(json.loads(done.stdout.splitlines()[-1]))


def grouped(programs):
    return {name for name in programs if " in groups of " in name}


@pytest.fixture(scope="module")
def oclgrind_library(tmp_path_factory):
    """Oclgrind, but never freeing a buffer, nor a program with the buffers of its constants.

    Its record of uninitialised bytes outlives a buffer, and then passes for that of the next one.
    """
    if not OCLGRIND.exists():
        missing("oclgrind", f"{OCLGRIND} does not exist")
    library = tmp_path_factory.mktemp("oclgrind") / "keep_buffers.so"
    library.with_name("libOpenCL.so").symlink_to(OCLGRIND)  # the name that it gives itself
    command = ["cc", "-shared", "-fPIC", "-o", library, "-xc", "-", "-xnone"]
    command += ["-Wl,--no-as-needed", OCLGRIND, f"-Wl,-rpath,{library.parent}"]
    source = b"int clReleaseMemObject() { return 0; } int clReleaseProgram() { return 0; }"
    subprocess.run(command, input=source, check=True)
    return library


@pytest.fixture
def oclgrind(oclgrind_library, tmp_path):
    """Runs cases on Oclgrind, which does not fail by itself but writes what it finds to a log."""
    log = tmp_path / "oclgrind.log"
    checks = {f"OCLGRIND_{name}": "1" for name in ("DATA_RACES", "UNINITIALIZED", "CHECK_API")}
    checks |= {"HPDEV_OPENCL_LIBRARY": str(oclgrind_library), "OCLGRIND_LOG": str(log)}
    checks["HPDEV_POOL_MB"] = "0"  # a buffer from the pool has been written
    # Without PoCL's forced inlining, LLVM leaves an intrinsic that Oclgrind 21.10 does not know.
    checks["OCLGRIND_BUILD_OPTIONS"] = "-DPOCL_DEVICE_ADDRESS_BITS=64"

    def run(cases="", **variables):
        used = run_short_cases("opencl", cases, OCLGRIND_MAX_ERRORS="5", **checks, **variables)
        assert log.exists(), "the cases did not run on Oclgrind"
        assert not log.read_text(), log.read_text()
        return used

    return run


@pytest.fixture
def pocl():
    require_pocl()
    # Kernels are chosen by how well they fill the device, which must not vary with the machine.
    one_unit = {"POCL_MAX_PTHREAD_COUNT": "1", "POCL_CPU_MAX_CU_COUNT": "1"}
    return functools.partial(run_short_cases, "opencl-scalar", **one_unit)


@pytest.mark.slow
def test_oclgrind_finds_no_race_and_no_bad_access(oclgrind):
    assert oclgrind() >= KERNELS | GROUPED_PROGRAMS


def test_little_local_memory_leaves_flat_kernels(oclgrind):
    used = oclgrind("small_tiles and f8 or transposed", OCLGRIND_LOCAL_MEM_SIZE="1024")
    assert "tiles 4x4 float64" in used
    assert not grouped(used)


@pytest.mark.parametrize(
    ("limit", "expected"), [(1, set()), (16, set()), (64, {"leaf float64 in groups of 64"})]
)
@pytest.mark.slow
def test_small_groups_and_little_memory(pocl, limit, expected):
    cases = "float64 and not chart or transposed or rectangular"
    used = pocl(cases, POCL_MAX_WORK_GROUP_SIZE=str(limit), POCL_MEMORY_LIMIT="1")
    assert grouped(used) == expected


@pytest.mark.slow
def test_plain_twin_of_the_matrix_instruction(oclgrind):
    used = oclgrind("matrix_tiles", OCLGRIND_LOCAL_MEM_SIZE="49152")
    assert "tiles 128x128 mma float64 in groups of 256" in used


def test_cuda_stand_in_has_no_complaint(tmp_path):
    isolation.require_compiler()
    log = tmp_path / "complaints"
    log.touch()
    modules = ("short_cases", "device_arrays", "dlpack", "profile")
    variables = cuda_stand_in.environment() | {"CUDA_STAND_IN_LOG": str(log)}
    variables |= {"CUDA_STAND_IN_INITCHECK": "1", "HPDEV_POOL_MB": "0"}
    variables["HPDEV_CACHE_DIR"] = str(tmp_path)  # other tests' kernels do not check their reads
    used = run_short_cases("cuda", "not other_libraries", modules, **variables)
    assert not log.read_text(), log.read_text()
    assert used >= {*KERNELS, *GROUPED_PROGRAMS, "tiles 128x128 mma float64 in groups of 256"}


def read_unwritten_memory():
    unwritten = resident.empty((4,), np.dtype(float), hpdev.to_device([0], "cuda").device)
    resident.converted(unwritten._replace(shape=(1,)), unwritten.dtype, "cuda:0")
    resident.download(unwritten, "cuda:0")


def test_the_stand_in_notices_reads_of_unwritten_memory(tmp_path):
    log = tmp_path / "complaints"
    variables = {
        "CUDA_STAND_IN_INITCHECK": 1,
        "CUDA_STAND_IN_LOG": log,
        "HPDEV_CACHE_DIR": tmp_path,
    }
    isolation.fork(read_unwritten_memory, **variables)
    assert re.findall(r": ([\w ]+) reads unwritten", log.read_text()) == ["hp_copy", "a copy"]


@isolation.isolated(CUDA_STAND_IN_DEVICES="90:24:2")
def test_work_is_cut_to_fit_a_small_workspace():
    for a_shape, b_shape in [
        ((130, 2100), (2100, 200)),  # in all three directions
        ((3, 1, 30, 60, 40), (2, 1, 40, 61)),  # within a stack's inner axis
        ((7, 5, 60, 40), (5, 40, 61)),  # and within its outer one
    ]:
        a, b = random_array(a_shape), random_array(b_shape, seed=1)
        assert_is_product(hpdev.matmul(a, b, device="cuda"), a, b)
    a, b = random_array((3, 2000, 5, 5)), random_array((5, 2), seed=1)
    x = hpdev.lu_solve(hpdev.lu_factor(a, device="cuda"), b, device="cuda")
    assert residual_ratio(a, x, b) < 16
