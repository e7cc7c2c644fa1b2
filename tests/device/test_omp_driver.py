"""The OpenMP offload driver: it never runs on the host in silence, and never ends the process.

Clang's devices on the CPU stand in for a GPU. An OpenMP library reads its settings once, so most
tests have a process of their own.
"""

import ctypes
import functools
import io
import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from hpdev._bench import selftest
from hpdev._device import devices
from support import drivers as both
from support.availability import missing
from support.compilers import write_program
from support.cuda_stand_in import isolation as stand_in
from support.isolation import run_alone
from support.paths import SUPPORT

OMP = "omp-target"
POLICIES = [None, "DEFAULT", "MANDATORY"]
ALONE = {"HPDEV_CC": "clang", "HPDEV_CUDA_LIBRARY": os.devnull, "HPDEV_OPENCL_LIBRARY": os.devnull}
ALONE |= {"OMP_TARGET_OFFLOAD": None, "KMP_DUPLICATE_LIB_OK": None}
SCALING = hpdev.Map("x' = a*x; a = 1")


def report_absence():
    print(devices.survey()[1].get(OMP, ""), end="")


@functools.cache
def why_missing():
    return run_alone(report_absence, **ALONE).stdout


def run(function, arguments=None, **variables):
    if why_missing():
        missing(OMP, why_missing())
    done = run_alone(function, arguments, **(ALONE | variables))
    assert not done.stderr
    return done.stdout


def multiply(device=OMP):
    assert hpdev.matmul([1.0, 2.0], [3.0, 4.0], device=device) == 11


def chart(device=OMP):
    rates = np.linspace(0.9, 1, 50)
    result = hpdev.lyapunov(SCALING, {"a": rates}, x0=[1], time=100, transient=0, device=device)
    assert_allclose(result.exponents[:, 0], np.log(rates), atol=1e-12)


def is_loaded(library):
    return library in Path("/proc/self/maps").read_text()


def clang_with(folder, script):
    """Clang, after some lines of Python that may change `words`."""
    path = folder / "wrapped clang"
    path.write_text(
        f"#!{sys.executable} -S\nimport os, sys\nwords = sys.argv[1:]\n{script}\n"
        f"os.execv({shutil.which('clang')!r}, ['clang', *words])\n"
    )
    path.chmod(0o700)
    return path


def is_refused(reason):
    with pytest.raises(hpdev.DeviceError, match=f"(?s){reason}"):
        multiply()
    multiply("cpu")


def is_missing(reason):
    is_refused(f"'omp-target' is not available: .*{reason}")
    assert OMP not in [device.backend for device in hpdev.devices()]
    hpdev.show_config()
    selftest.CHECKS.clear()
    assert selftest.selftest([])


def lists_devices():
    found = hpdev.devices()[1:]
    assert [(each.id, each.backend, each.kind) for each in found] == [
        (f"{OMP}:{number}", OMP, "cpu") for number in range(4)
    ]
    assert not is_loaded("libomptarget")
    assert devices.physical_devices() == ["cpu"]
    with pytest.raises(hpdev.DeviceError, match="omp-target:0: it is not a GPU"):
        multiply("gpu")
    with pytest.raises(hpdev.DeviceError, match="there is only omp-target:0"):
        multiply(f"{OMP}:4")  # which OpenMP would take for the host


def works():
    with hpdev.profile() as profile:
        multiply(f"{OMP}:3")
    assert {event.device for event in profile.events} == {f"{OMP}:3"}


@pytest.mark.parametrize("policy", ["DEFAULT", "MANDATORY"])  # the other tests leave it unset
def test_it_offloads_under_each_policy_that_allows_it(policy):
    run(works, OMP_TARGET_OFFLOAD=policy)


ABSENCES = [
    ({"OMP_TARGET_OFFLOAD": "DISABLED"}, "OMP_TARGET_OFFLOAD is DISABLED"),
    ({"OMP_TARGET_OFFLOAD": "disabled"}, "OMP_TARGET_OFFLOAD is DISABLED"),
    ({"HPDEV_CC": ""}, "no NVIDIA GPU.*HPDEV_CC=clang"),
    ({"HPDEV_CC": "gcc", "OMP_TARGET_OFFLOAD": "MANDATORY"}, "no NVIDIA GPU"),
    ({"HPDEV_CC": "no-such-cc"}, "no program 'no-such-cc'"),
]


def shows_each_absence():
    for variables, reason in ABSENCES:
        with mock.patch.dict(os.environ, variables), redirect_stdout(io.StringIO()) as printed:
            is_missing(reason)
        assert re.search(f"omp-target +missing: .*{reason}", printed.getvalue())
        assert re.search(f"{OMP}: not checked, as it is missing: .*{reason}", printed.getvalue())


def fails_in_turn(compiler):
    shows_each_absence()
    os.environ["HPDEV_CC"] = compiler
    is_refused("killed by signal 2")
    is_refused("out of order")  # a failure that Ctrl-C caused does not stand


def test_the_reason_for_its_absence_shows(tmp_path):
    script = f"""[ -z "$source" ] && exec clang "$@"
mkdir {shlex.quote(str(tmp_path / "once"))} 2> /dev/null && kill -INT $$
echo out of order; exit 1"""
    run(fails_in_turn, {"compiler": write_program(tmp_path / "cc", script)})


def is_disabled_late():
    lists_devices()
    os.environ["OMP_TARGET_OFFLOAD"] = "DISABLED"
    is_refused("did not run on omp-target:0")
    del os.environ["OMP_TARGET_OFFLOAD"]
    multiply()


def test_a_list_of_devices_loads_no_library_and_offload_may_be_disabled_after_it():
    run(is_disabled_late)


@pytest.fixture(scope="module")
def forgetful_clang(tmp_path_factory):
    """It builds the helper for the devices, but the kernels only for the host."""
    script = """
if any(w.endswith('.c') and 'hp_omp_works' not in open(w).read() for w in words):
    words = [w for w in words if not w.startswith('-fopenmp-targets')]
    words = [w for w in words if w not in ('-Xopenmp-target', '-DHP_MAY_BE_OFFLOADED')]"""
    return clang_with(tmp_path_factory.mktemp("compiler"), script)


@pytest.mark.parametrize("policy", [None, "MANDATORY"])  # the first means DEFAULT
def test_a_launch_that_falls_back_to_the_host_is_an_error(policy, forgetful_clang):
    reason = "did not run hp_multiply_directly on omp-target:0.*fall back to the host"
    run(is_refused, {"reason": reason}, HPDEV_CC=forgetful_clang, OMP_TARGET_OFFLOAD=policy)


def fail_each_call():
    os.environ["HPDEV_POOL_MB"] = "0"  # so that each buffer is allocated, and freed
    multiply()  # whose trial, in another process, must not see the address
    countdown, live = 0, 1
    counters, problems = (ctypes.c_long * 2)(), set()
    os.environ["OMP_FAULTS"] = hex(ctypes.addressof(counters))
    for job in both.BASIC_JOBS:
        job(OMP)
        for nth in itertools.count(1):
            before, counters[countdown] = counters[live], nth
            problem = both.problem_of(functools.partial(job, OMP), False)
            assert bool(problem) == (counters[countdown] <= 0), (job, nth, problem)
            counters[countdown] = 0
            assert counters[live] == before, (job, nth, problem)
            if not problem:
                break
            problems.add(str(problem))
    del os.environ["OMP_FAULTS"]
    assert any("memory" in each for each in problems), problems
    assert len({each for each in problems if "could not copy" in each}) == 2, problems


@pytest.mark.slow
def test_each_allocation_and_copy_may_fail(tmp_path):
    script = f"""
if any(w.endswith('.c') and 'hp_omp_works' in open(w).read() for w in words):
    words += ['-include', {str(SUPPORT / "omp_faults.h")!r}]"""
    run(fail_each_call, HPDEV_CC=clang_with(tmp_path, script))


def test_a_library_that_aborts_takes_only_the_trial_with_it(tmp_path):
    script = """
for name in (w for w in words if w.endswith('.c')):
    source = open(name).read().replace('int sent = 1', 'abort(); int sent = 1')
    open(name, 'w').write(source)"""
    compiler = clang_with(tmp_path, script)
    run(is_refused, {"reason": "a trial of OpenMP offload.*failed"}, HPDEV_CC=compiler)


def keeps_off_the_compiler(log):
    multiply("auto")
    hpdev.solve(np.eye(20), np.ones(20))
    hpdev.to_device([1.0])
    assert not log.exists()
    for _ in range(2):
        assert len(hpdev.devices()) == 5


def test_auto_compiles_nothing_and_a_list_compiles_once(tmp_path):
    log = tmp_path / "log"
    compiler = clang_with(tmp_path, f"print(*words, file=open({str(log)!r}, 'a'), flush=True)")
    for compilations in (1, 0):
        run(keeps_off_the_compiler, {"log": log}, HPDEV_CC=compiler)
        assert log.read_text().count("-fopenmp-targets") == compilations
        log.unlink()


def shares_devices():
    hpdev.lyapunov(SCALING, device=OMP)  # or each thread would compile it

    def work(number):
        device = f"{OMP}:{number % 4}"
        for job in (chart, multiply) if number % 2 else (multiply, chart):
            for _ in range(4):
                job(device)
        return hpdev.to_device([number], device)

    with ThreadPoolExecutor(6) as pool:
        arrays = list(pool.map(work, range(12)))
    assert [array.numpy()[0] for array in arrays] == list(range(12))
    mapped = Path("/proc/self/maps").read_text()
    assert 0 < len(set(re.findall(r"\S+/kernel\.so", mapped))) < 10  # not one for each chart


def test_threads_share_devices_and_programs():
    run(shares_devices)


def forks():
    here = hpdev.to_device([1.0, 2.0], OMP)
    multiply()
    if os.fork() == 0:
        is_refused("omp-target cannot be used after a fork")
        del here
        sys.exit(0)  # through the libraries' destructors
    assert os.wait()[1] == 0
    chart()
    assert_array_equal(here.numpy(), [1, 2])


def forks_and_exits_while_busy():
    def go_on():
        while True:
            hpdev.lyapunov(SCALING, {"a": np.ones(50)}, time=10**7, device=OMP, progress=False)

    forks()
    sys.kept = hpdev.to_device(np.ones(100), f"{OMP}:1")
    chart()
    worker = threading.Thread(target=go_on, daemon=True)
    worker.start()
    worker.join(0.3)
    assert worker.is_alive()


@pytest.mark.unsanitized("its allocator can stay locked in a forked child")
def test_a_forked_child_is_refused_and_its_parent_may_end_with_arrays_and_a_running_kernel():
    run(forks_and_exits_while_busy, PYTHONWARNINGS="ignore::DeprecationWarning")


def flushes_subnormals():
    least = np.finfo(float).smallest_normal
    options = {"x0": [least], "time": 1, "transient": 0, "device": OMP}
    result = hpdev.lyapunov(SCALING, {"a": [2, 0.5] * 50}, **options)
    assert_array_equal(result.final[:, 0], [2 * least, 0] * 50)
    assert least / 2 > 0
    # The same threads now keep them.
    halves = hpdev.matmul(np.full((5000, 1, 1), least), [[0.5]], device=OMP)
    assert (halves.view(np.int64) == 1 << 51).all()


def works_beside(library, mode):
    assert ctypes.CDLL(library, mode).omp_get_max_threads() > 0
    a = np.ones((300, 300))
    for _ in range(2):
        assert (hpdev.matmul(a, a, device="cpu") == 300).all()
        chart()
    flushes_subnormals()


def llvm_openmp():
    if why_missing():
        missing(OMP, why_missing())
    resources = subprocess.check_output(["clang", "-print-resource-dir"], text=True).strip()
    return next(Path(resources).parents[1].glob("**/libomp.so"))


def test_it_works_and_keeps_each_threads_mode_beside_gnu_openmp_as_pytorch_loads_it():
    run(works_beside, {"library": "libgomp.so.1", "mode": ctypes.RTLD_GLOBAL})


def test_it_works_after_its_own_library_as_in_a_build_by_clang():
    run(works_beside, {"library": str(llvm_openmp()), "mode": ctypes.RTLD_LOCAL})


def meets_a_rival(path):
    assert ctypes.CDLL(path).omp_get_max_threads() > 0
    is_refused("would abort beside .*libxmp")


def test_a_second_copy_of_llvms_openmp_is_refused(tmp_path):
    original = llvm_openmp().read_bytes()
    rival = tmp_path / "libxmp.so"  # Intel's, which MKL loads, is the same under another name
    rival.write_bytes(original.replace(b"libomp.so", b"libxmp.so"))
    run(meets_a_rival, {"path": str(rival)})


def counts_each_gpu_once():
    assert devices.physical_devices() == ["cpu", "cuda:0"]
    assert devices.resolve("gpu") == "cuda:0"


def test_all_and_gpu_leave_it_alone_where_cuda_reaches_the_gpu(tmp_path):
    log = tmp_path / "log"
    stand_in.run(counts_each_gpu_once, HPDEV_CC=clang_with(tmp_path, f"open({str(log)!r}, 'w')"))
    assert not log.exists()
