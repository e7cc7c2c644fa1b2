"""The OpenCL driver on PoCL: what it does when things are missing, fail, or pass for a GPU."""

import ctypes
import itertools
import multiprocessing
import os
import re
import shutil
import signal
import subprocess
import threading
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hpdev
from hpdev import DeviceError, _core, systems
from hpdev._device import resident
from support import drivers as both
from support.availability import missing, require_pocl
from support.drivers import fail_in_turn, held
from support.linalg import assert_is_product, random_array, residual_ratio
from support.opencl_faults import Faults, control

MEBIBYTE = 2**20
COMMANDS = ["clEnqueueWriteBuffer", "clEnqueueNDRangeKernel", "clEnqueueReadBuffer"]


def chart(device="opencl", dtype="float64"):
    both.chart(device, dtype)


def product(device="opencl", dtype="float64"):
    a = random_array((70, 70), dtype)
    assert_is_product(hpdev.matmul(a, a.T, device=device), a, a.T)


def solution(device="opencl", dtype="float64"):
    a = random_array((30, 30), dtype)
    assert residual_ratio(a, hpdev.solve(a, a[0], device=device), a[0]) < 16


JOBS = {"chart": chart, "product": product, "solution": solution}


def refusal(message, device="opencl"):
    for job in JOBS.values():
        with pytest.raises(DeviceError, match=message):
            job(device)
        job("cpu")


def missing_backend(message):
    refusal(f"'opencl' is not available: .*{message}")
    refusal(f"(?s)no GPU was found.*opencl: .*{message}", "gpu")
    assert [device.id for device in hpdev.devices()] == ["cpu"]
    hpdev.show_config()


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"HPDEV_OPENCL_LIBRARY": "/absent/libOpenCL.so"}, "/absent.*ocl-icd-libopencl1"),
        ({"HPDEV_OPENCL_LIBRARY": "libm.so.6"}, "not an OpenCL library"),
        ({"OCL_ICD_VENDORS": "/absent"}, "no platform.*pocl-opencl-icd"),
    ],
)
def test_what_is_missing_is_named_with_its_remedy(on_opencl, variables, message):
    printed = on_opencl(missing_backend, message=message, variables=variables)
    assert re.search(f"^opencl +missing: .*{message}", printed, re.MULTILINE)
    assert re.search("^cuda +missing: .*driver", printed, re.MULTILINE)


def two_devices():
    assert [device.id for device in hpdev.devices()] == ["cpu", "opencl:0", "opencl:1"]
    refusal("'opencl:2' is not available: there is only opencl:0 .*, opencl:1 ", "opencl:2")
    refusal("(?s)no GPU was found.*opencl:1: it is not a GPU", "gpu")
    for job in JOBS.values():
        job("opencl:1")
    first, second = (hpdev.to_device(np.eye(2), f"opencl:{index}") for index in (0, 1))
    assert hpdev.matmul(second, second, device="opencl").device == "opencl:1"
    with pytest.raises(DeviceError, match="on opencl:0 and opencl:1"):
        first @ second


def test_two_devices(on_opencl):
    on_opencl(two_devices, variables={"POCL_DEVICES": "pthread pthread"})


def old_and_new_devices():
    refusal("driver of opencl:0 .* is older than OpenCL 1.2", "opencl:0")
    assert [hpdev.to_device([1], name).device for name in ("opencl", "gpu")] == ["opencl:1"] * 2


def test_a_driver_before_opencl_1_2_is_refused_and_passed_over(on_opencl):
    variables = {"POCL_DEVICES": "pthread pthread", "OPENCL_FAULTS_DISGUISE": "gpu old"}
    on_opencl(old_and_new_devices, variables=variables)


failure_of = both.problem_of


def fail_to_find(faults):
    for nth in itertools.count(1):
        faults.fail(nth=nth)
        problem = failure_of(lambda: _core.count_devices("opencl"))
        if not faults.failed():
            return
        assert "could not describe its devices (OpenCL error -5)" in str(problem)
        yield faults.failed()


def fail_to_start(faults, functions, message, kept):
    for function in functions:
        faults.fail(function)
        with pytest.raises(DeviceError, match=message):
            chart()
        assert faults.live() == {"objects": kept, "queues": kept}
        yield faults.failed()


def fail_to_open_and_to_compile(faults):
    yield from fail_to_start(faults, ["clCreateContext", "clCreateCommandQueue"], "create a", 0)
    faults.always_fail("clCreateCommandQueue")
    yield from fail_to_start(faults, ["clReleaseContext"], "create a queue", 0)
    faults.always_fail()
    yield from fail_to_start(faults, ["clCreateProgramWithSource"], "take the kernel's source", 1)
    yield from fail_to_start(faults, ["clBuildProgram"], "could not compile", 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENCL_FAULTS_DISGUISE", "bad-compiler")
        yield from fail_to_start(faults, ["clGetProgramBuildInfo"], "It printed:\nnothing", 1)
        with pytest.raises(DeviceError, match=r"(?s)could not compile.*It printed.*error"):
            chart()


def fail_to_keep_and_to_load(faults):
    """Neither is an error: the kernel is compiled again."""
    steps = [("clGetProgramInfo", 1), ("clGetProgramInfo", 2), ("", 0)]
    for function, nth in [*steps, ("clCreateProgramWithBinary", 1)]:
        faults.fail(function, nth)
        with hpdev.profile() as profile:
            chart()
        assert (profile.events[0].phase, held(faults)["objects"]) == ("compile", 1)
        yield from filter(None, [faults.failed()])


def fail_at_work(faults):
    actions = set()
    for job, code in zip([*both.BASIC_JOBS, both.product_in_blocks], itertools.cycle([-5, -4])):
        for failed, problem in fail_in_turn(faults, partial(job, "opencl"), code=code):
            if problem:
                assert isinstance(problem, MemoryError) == (code == -4)
                actions.add(str(problem).split()[3])
            yield failed
    assert actions >= {"allocate", "receive", "launch", "send", "finish", "pin", "order"}


def fail_every_function():
    faults = Faults()
    stages = fail_to_find, fail_to_open_and_to_compile, fail_to_keep_and_to_load
    failed = {function for stage in stages for function in stage(faults)}
    os.environ["HPDEV_CACHE_DIR"] = os.environ["SHARED_CACHE"]
    spared = both.declared_functions("opencl") - failed - set(fail_at_work(faults))
    # How often events are polled depends on timing, so the count may have stepped over a call.
    for function in spared:
        jobs = [partial(job, "opencl") for job in (*both.BASIC_JOBS, both.product_in_blocks)]
        assert [each for job in jobs for each in fail_in_turn(faults, job, function)], function


@pytest.mark.slow
def test_every_declared_function_fails_in_turn(on_opencl, tmp_path):
    caches = {"HPDEV_CACHE_DIR": tmp_path, "SHARED_CACHE": os.environ["HPDEV_CACHE_DIR"]}
    on_opencl(fail_every_function, variables=caches)


def fail_other_work():
    both.fail_each_operation(Faults(), "opencl:0", ["clCreateBuffer", *COMMANDS])
    both.fail_each_operation_of_a_team(Faults(), "opencl:0", ["clCreateBuffer", *COMMANDS])


@pytest.mark.slow
def test_each_operation_of_other_work_may_fail(on_opencl):
    on_opencl(fail_other_work)


def fail_commands_as_they_run():
    control("fails_when_run", ctypes.c_bool).value = True
    for job, command in itertools.product([chart, both.matmul, both.product_in_blocks], COMMANDS):
        outcomes = fail_in_turn(Faults(), partial(job, "opencl"), command, is_profiled=False)
        assert {problem is None for _, problem in outcomes} == {False}, (job, command)


def test_a_command_that_fails_after_it_was_queued_gives_no_wrong_answer(on_opencl):
    on_opencl(fail_commands_as_they_run)


def queue_more_commands_than_are_watched():
    """The second launch fails, and hundreds follow before the host has a reason to wait."""
    a, b = random_array((200, 1, 2, 1, 2, 1, 2, 3)), random_array((2, 1, 2, 1, 2, 3, 2), seed=1)
    with hpdev.profile() as profile:
        assert_is_product(hpdev.matmul(a, b, device="opencl"), a, b)
    assert sum(event.phase == "kernel" for event in profile.events) > 300
    faults = Faults()
    before = held(faults)
    control("fails_when_run", ctypes.c_bool).value = True
    faults.fail("clEnqueueNDRangeKernel", 2)
    assert "could not launch" in str(failure_of(lambda: hpdev.matmul(a, b, device="opencl")))
    assert held(faults) == before


def test_a_failure_is_not_lost_in_a_long_queue(on_opencl):
    on_opencl(queue_more_commands_than_are_watched)


def repeat_and_share():
    both.work_in_eight_threads(["opencl:0"])
    both.repeat_and_vary(Faults(), "opencl")
    before = held(Faults())
    both.work_in_eight_threads(["opencl:0"])
    assert held(Faults()) == before


def test_eight_threads_share_a_device_and_its_objects_do_not_pile_up(on_opencl):
    on_opencl(repeat_and_share)


def test_a_driver_that_gives_no_binaries_works_without_the_cache(on_opencl, tmp_path):
    on_opencl(
        chart, variables={"OPENCL_FAULTS_DISGUISE": "no-binaries", "HPDEV_CACHE_DIR": tmp_path}
    )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("job", [product, solution])
def test_kernels_that_need_smaller_groups_than_the_device_allows(on_opencl, job):
    on_opencl(job, variables={"OPENCL_FAULTS_DISGUISE": "gpu small-groups"})


def fill_the_memory():
    def reserve():
        """No page of it is ever touched."""
        return resident.empty((250 * MEBIBYTE,), np.dtype(np.int8), "opencl:0")

    with pytest.raises(MemoryError, match="in one buffer, and it allows 256 MiB"):
        hpdev.to_device(np.zeros(257 * MEBIBYTE, np.int8), "opencl")
    quarters = [reserve() for _ in range(4)]
    a = np.ones((1800, 1))
    with pytest.raises(DeviceError, match=r"out of memory.* of its 1024 MiB are in use"):
        hpdev.matmul(hpdev.to_device(a, "opencl"), a.T)
    quarters.pop()
    assert (hpdev.matmul(a, a.T, device="opencl") == 1).all()
    quarters.append(reserve())


def test_out_of_memory(on_opencl):
    on_opencl(fill_the_memory, variables={"POCL_MEMORY_LIMIT": 1})


def work_without_float64():
    assert not hpdev.devices()[1].fp64
    refusal("opencl:0 .* has no float64: use float32")
    with pytest.raises(DeviceError, match="has no float64"):
        hpdev.solve([[2]], [4], device="opencl")
    for job in JOBS.values():
        job(dtype="float32")
    product(dtype="int64")
    flow = hpdev.ODE("x'' = -d*x' - x + f*cos(t); d = 0.5; f = 1")  # PoCL has it from other tests
    for stepping in ({}, {"dt": 0.01}):
        exponents = hpdev.lyapunov(flow, dtype="float32", device="opencl", **stepping).exponents
        assert_allclose(exponents, [-0.25, -0.25], atol=1e-3)


@pytest.mark.slow
def test_a_device_without_float64_works_in_float32(on_opencl, tmp_path):
    on_opencl(
        work_without_float64,
        variables={"OPENCL_FAULTS_DISGUISE": "gpu no-fp64", "HPDEV_CACHE_DIR": tmp_path},
    )
    if not shutil.which("clang"):
        missing("clang", "it is not installed")
    # PoCL has float64 whatever it says, so a compiler that lacks it reads the same programs.
    entries = [path.read_bytes() for path in tmp_path.glob("*.kernel")]
    sources = [re.search(rb"#define [^\0]*", e)[0] for e in entries if b"\nopencl\n" in e[:40]]
    assert len(sources) >= 6
    command = ["clang", "-x", "cl", "-cl-std=CL1.2", "-Xclang", "-cl-ext=-cl_khr_fp64"]
    for source in sources:
        subprocess.run([*command, "-Werror", "-fsyntax-only", "-"], input=source, check=True)


def print_automatic_choices(float64_gain):
    def choice(call):
        with hpdev.profile() as profile:
            call()
        return profile.events[-1].device

    def chart_of(points, dtype):
        """Every orbit escapes at once, so the work is large only on paper."""
        sweep = {"a": np.linspace(50, 60, points)}
        return lambda: hpdev.lyapunov(systems.henon, sweep, time=10**7, dtype=dtype)

    both.pretend_rates(pytest.MonkeyPatch(), float64=float64_gain)
    small, square = np.ones((300, 300), "f4"), np.ones((3700, 3700), "f4")
    print(choice(lambda: hpdev.matmul(small, small)), choice(chart_of(100, "f4")))
    assert "libOpenCL" not in Path("/proc/self/maps").read_text()
    print(choice(chart_of(10_000, "f4")), choice(chart_of(10_000, "f8")))
    control("launches_one_group").value = 1  # all of the product would take PoCL many seconds
    print(choice(lambda: hpdev.matmul(square, square)), hpdev.to_device([1.0]).device)


@pytest.mark.parametrize(
    ("disguise", "gain", "single", "double"),
    [
        ("", 100, "cpu", "cpu"),
        ("gpu card", 0.25, "opencl:0", "cpu"),
        ("gpu", 100, "opencl:0", "opencl:0"),
    ],
)
def test_auto_takes_a_gpu_that_pays(on_opencl, disguise, gain, single, double):
    printed = on_opencl(
        print_automatic_choices, float64_gain=gain, variables={"OPENCL_FAULTS_DISGUISE": disguise}
    )
    assert printed.split() == ["cpu", "cpu", single, double, single, double]


def in_child(kept):
    signal.alarm(60)
    with pytest.raises(DeviceError, match="after a fork"):
        kept.numpy()
    kept.free()
    refusal("after a fork.*'spawn'")


def fork_and_end_during_a_build():
    """The daemon holds the lock of shared programs. The loader aborts if it ends under a build."""
    kept = hpdev.to_device([1, 2], "opencl")
    control("builds_slowly", ctypes.c_bool).value = True

    def build_for_ever():
        product()
        while True:
            chart()

    both.start_daemon(build_for_ever, lambda: control("threads_inside").value)
    warnings.simplefilter("ignore", DeprecationWarning)
    child = multiprocessing.get_context("fork").Process(target=in_child, args=(kept,))
    child.start()
    child.join()
    assert (child.exitcode, kept.numpy().tolist()) == (0, [1, 2])


def test_a_forked_child_is_refused_and_exit_waits_for_a_daemons_build(on_opencl):
    on_opencl(fork_and_end_during_a_build)


def leave_a_kernel_running():
    both.leave_a_kernel_running("opencl", lambda: Faults().live()["objects"] > 6)
    print("running")


def test_exit_during_a_daemons_kernel(on_opencl):
    assert on_opencl(leave_a_kernel_running) == "running\n"


def state_of_process():
    """The floating-point mode without its flags, and the handler of each signal from outside."""
    libc, action = ctypes.CDLL(None), (ctypes.c_void_p * 32)()
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR2, signal.SIGPIPE)
    handlers = [(libc.sigaction(number, None, action), action[0]) for number in numbers]
    least, ulp = np.float64(5e-324), np.float64(2.0**-52)
    return handlers, float(least * 2).hex(), (1 + ulp / 4, 1 + 3 * ulp / 4, -1 - ulp / 4)


def keep_the_state_of_the_process():
    caught = []
    signal.signal(signal.SIGUSR1, lambda number, _: caught.append(number))
    before = state_of_process()
    for job in JOBS.values():
        job()
        assert state_of_process() == before
    signal.raise_signal(signal.SIGUSR1)
    assert caught == [signal.SIGUSR1]


@pytest.mark.slow
def test_signal_handlers_and_the_floating_point_mode_are_left_as_found(on_opencl):
    """This device of PoCL runs kernels on the calling thread, and a chart's flush subnormals."""
    on_opencl(keep_the_state_of_the_process, variables={"POCL_DEVICES": "basic"})


def set_a_handler_during_the_search():
    caught, search = [], threading.Thread(target=hpdev.devices)
    search.start()
    while search.is_alive() and "pocl" not in Path("/proc/self/maps").read_text():
        pass
    signal.signal(signal.SIGALRM, lambda number, _: caught.append(number))
    search.join()
    signal.raise_signal(signal.SIGALRM)
    assert caught == [signal.SIGALRM]


def test_a_handler_that_is_set_while_a_driver_starts_stays(on_opencl):
    on_opencl(set_a_handler_during_the_search)


def test_a_system_too_large_for_private_memory_is_refused_before_it_is_compiled():
    require_pocl()
    system = hpdev.Map({f"x{i}": f"x{i}/2" for i in range(400)})
    with hpdev.profile() as profile, pytest.raises(DeviceError, match=r"too large.*count="):
        hpdev.lyapunov(system, device="opencl")
    assert not profile.events


def compile_with_a_trap():
    os.environ["OPENCL_FAULTS_OLD"] = "#define HP_IS_POCL 1"
    os.environ["OPENCL_FAULTS_NEW"] = "#error this is PoCL"
    with pytest.raises(DeviceError, match="this is PoCL"):
        chart()


def test_pocl_is_recognised(on_opencl, tmp_path):
    """Else it would lose its forced inlining, and half its speed."""
    on_opencl(compile_with_a_trap, variables={"HPDEV_CACHE_DIR": tmp_path})
