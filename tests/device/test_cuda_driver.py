"""The CUDA driver on the stand-in: what it does when things are missing or fail."""

import contextlib
import ctypes
import io
import itertools
import multiprocessing
import os
import re
import shutil
import signal
import sys
import threading
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from hpdev import DeviceError, _core, systems
from hpdev._device import auto
from support import cuda_stand_in, cuda_toolkit
from support import drivers as both
from support.cuda_stand_in import Controls, OtherLibrary, isolation
from support.cuda_stand_in.isolation import forked
from support.drivers import fail_in_turn, held

# A buffer cannot be freed without its context.
NEEDED_TO_FREE = {"cuCtxPushCurrent_v2", "cuCtxGetId"}


def chart(device="cuda"):
    return both.chart(device)


def outcome_of(job, is_profiled):
    """None if the job gave the right answer, or else its message."""
    problem = both.problem_of(job, is_profiled)
    return problem and str(problem)


def is_loaded(library):
    return str(library) in Path("/proc/self/maps").read_text()


# Finding the libraries and the devices


def refusal(message, device="cuda"):
    with pytest.raises(DeviceError, match=message):
        chart(device)
    chart("cpu")


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"HPDEV_CUDA_LIBRARY": "/absent/libcuda.so.1"}, "/absent/libcuda.*install its driver"),
        ({"HPDEV_CUDA_LIBRARY": "libm.so.6"}, "libm.so.6 is not a driver.*lacks cuInit"),
        ({"CUDA_STAND_IN_DEVICES": ""}, "finds no GPU.*nvidia-smi"),
        ({"CUDA_VISIBLE_DEVICES": ""}, "no GPU with CUDA_VISIBLE_DEVICES=''"),
        ({"HPDEV_NVRTC_LIBRARY": "/absent/nvrtc"}, r'/absent/nvrtc.*pip install "hpdev\[cuda\]"'),
        ({"HPDEV_NVRTC_LIBRARY": "/absent", "CUDA_STAND_IN_DRIVER": 12040}, r"hpdev\[cuda12\]"),
        ({"HPDEV_NVRTC_LIBRARY": "libm.so.6"}, "libm.so.6 is not NVRTC"),
        ({"CUDA_STAND_IN_DRIVER": 12040}, r"CUDA 12.4, too old for NVRTC 13.0.*hpdev\[cuda12\]"),
        ({"CUDA_STAND_IN_DEVICES": "70"}, r"sm_70, which NVRTC 13.0.*older.*hpdev\[cuda12\]"),
        ({"CUDA_STAND_IN_DEVICES": "150"}, "sm_150, which NVRTC 13.0.*newer.*--upgrade"),
    ],
)
def test_what_is_missing_is_named_with_its_remedy(variables, message):
    isolation.fork(refusal, {"message": message}, **variables)


@forked()
def test_the_toolkits_stub_is_recognised():
    stub = cuda_toolkit.find_in_toolkit("lib64/stubs/libcuda.so")
    if stub:
        os.environ["HPDEV_CUDA_LIBRARY"] = str(stub)
    else:
        Controls().fail("cuInit", code=34)
    refusal("stub, not a driver.*LD_LIBRARY_PATH")


@forked()
def test_a_search_that_failed_is_made_again():
    for variable in ("HPDEV_CUDA_LIBRARY", "HPDEV_NVRTC_LIBRARY"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(variable, "/absent")
            refusal("/absent")
    chart()


@forked(CUDA_STAND_IN_DEVICES="75:512,90:4096")
def test_devices_are_listed_without_a_context():
    assert hpdev.devices()[1:] == [
        hpdev.Device("cuda:0", "cuda", "Stand-in for sm_75", "gpu", 512 << 20, True),
        hpdev.Device("cuda:1", "cuda", "Stand-in for sm_90", "gpu", 4096 << 20, True),
    ]
    refusal(r"'cuda:2' is not available: there is only cuda:0 .*, cuda:1 ", "cuda:2")
    assert not any(Controls().live().values())


@forked(CUDA_STAND_IN_DEVICES="70,90")
def test_show_config_says_why_a_gpu_cannot_be_used():
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        hpdev.show_config()
    old, new = re.findall("^device cuda.*", printed.getvalue(), re.MULTILINE)
    assert re.search(r"cannot be used: .*sm_70.*hpdev\[cuda12\]", old)
    assert new.endswith("GiB")
    assert not any(Controls().live().values())


def chart_on_each(count):
    sys.modules["cuda.pathfinder"] = None  # it would load a real NVRTC of the same name
    sys.path[:] = [folder for folder in sys.path if not Path(folder, "nvidia").exists()]
    for index in range(count):
        chart(f"cuda:{index}")


@pytest.mark.parametrize(
    ("driver", "devices", "expected"),
    [
        (12040, "90", {("12", "90")}),
        (13000, "70,103", {("12", "70"), ("13", "100")}),
    ],
)
def test_each_device_gets_the_newest_nvrtc_that_serves_it(driver, devices, expected, tmp_path):
    isolation.require_compiler()
    for major in (12, 13):
        shutil.copy(cuda_stand_in.library(), tmp_path / f"libnvrtc.so.{major}")
    isolation.run(
        chart_on_each,
        {"count": len(expected)},
        HPDEV_NVRTC_LIBRARY="",
        LD_LIBRARY_PATH=f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}",
        HPDEV_CACHE_DIR=tmp_path,
        CUDA_STAND_IN_DRIVER=driver,
        CUDA_STAND_IN_DEVICES=devices,
    )
    keys = [path.read_text("latin-1") for path in tmp_path.glob("*.kernel")]
    assert {re.search(r"so\.(\d+) .*\n.*sm_(\d+)", key).groups() for key in keys} == expected


@forked(HPDEV_NVRTC_LIBRARY="", CUDA_STAND_IN_DRIVER=12040)
def test_the_wheel_of_nvrtc_12_is_found_beside_a_newer_one(tmp_path):
    folder = tmp_path / "nvidia/cuda_nvrtc/lib"
    folder.mkdir(parents=True)
    cuda_stand_in.build(folder / "libnvrtc.so.12")
    sys.path.insert(0, str(tmp_path))
    chart()


# Failures at work


@forked(CUDA_STAND_IN_DEVICES="90:64")
def test_out_of_memory():
    kept, controls = hpdev.to_device(np.zeros(60 << 20, np.int8), "cuda"), Controls()
    both.matmul("cuda")
    before = held(controls)
    with pytest.raises(MemoryError, match=r"cuda:0 .* 8 MiB are needed, and 60 of its 64 MiB"):
        hpdev.matmul(np.ones((1024, 1)), np.ones((1, 1024)), device="cuda")
    with pytest.raises(DeviceError, match="cuda:0 is out of memory"):
        hpdev.lyapunov(systems.henon, {"a": np.linspace(1, 1.4, 20_000)}, device="cuda")
    assert held(controls) == before
    kept.free()
    assert hpdev.matmul(np.ones((1024, 1)), np.ones((1, 1024)), device="cuda").all()


def fail_to_find(controls):
    for nth in itertools.count(1):
        controls.fail(nth=nth)
        with contextlib.suppress(DeviceError):
            _core.count_devices("cuda")
            assert not controls.failed()
            return
        yield controls.failed()


def fail_to_open(controls):
    for function in ("cuDevicePrimaryCtxRetain", *NEEDED_TO_FREE, "cuStreamCreate"):
        controls.fail(function, code=46)
        refusal("cuda:0 could not create.*Another process")
        assert not any(controls.live().values())
        yield controls.failed()


def fail_to_compile(controls):
    for function in ("CreateProgram", "CompileProgram", "GetCUBINSize", "GetCUBIN"):
        controls.fail(f"nvrtc{function}", code=11)
        with pytest.raises(DeviceError, match="cuda:0 could not compile"):
            chart()
        yield controls.failed()
    controls.fail("nvrtcDestroyProgram")
    chart()
    yield controls.failed()
    assert {kind for kind, count in held(controls).items() if count} == {"retains", "streams"}


def fail_after_a_failure(controls, first, code, functions, message):
    """Some functions are called only to explain a failure, or to clear up after it."""
    controls.always_fail(first, code)
    for function in functions:
        controls.fail(function)
        with pytest.raises(DeviceError, match=message):
            chart()
        yield controls.failed()
    controls.always_fail()


def fail_at_work(controls):
    reported = set()
    for job in (*both.BASIC_JOBS, both.product_in_blocks):
        for failed, problem in fail_in_turn(
            controls, partial(job, "cuda"), may_leak=NEEDED_TO_FREE
        ):
            reported |= {failed} if problem else set()
            yield failed
    assert reported >= {*NEEDED_TO_FREE, "cuMemAlloc_v2", "cuStreamSynchronize", "cuEventRecord"}
    assert reported >= {"cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2", "cuLaunchKernel"}


@forked(CUDA_STAND_IN_STACK=2000)
@pytest.mark.slow
def test_every_declared_function_fails_in_turn(tmp_path):
    os.environ["HPDEV_CACHE_DIR"] = str(tmp_path)
    controls, logs = Controls(), ["nvrtcGetProgramLogSize", "nvrtcGetProgramLog"]
    second = partial(fail_after_a_failure, controls)
    failed = {
        *fail_to_find(controls),
        *second("cuStreamCreate", 999, ["cuDevicePrimaryCtxRelease_v2"], "create a stream"),
        *fail_to_open(controls),
        *second("nvrtcCompileProgram", 6, logs, "(?s)could not compile.*nothing"),
        *second("cuModuleLoadData", 2, ["cuGetErrorString"], "could not load.*unknown error"),
        *fail_to_compile(controls),
        *second("cuMemAlloc_v2", 2, ["cuMemGetInfo_v2"], "could not allocate.*out of memory"),
        *fail_at_work(controls),
    }
    assert failed == both.declared_functions("cuda") - {"nvrtcGetErrorString"}  # it has no status


@forked()
def test_each_operation_of_other_work_may_fail():
    functions = ["cuMemAlloc_v2", "cuMemcpyHtoDAsync_v2", "cuLaunchKernel", "cuMemcpyDtoHAsync_v2"]
    both.fail_each_operation(Controls(), "cuda:0", functions)
    both.fail_each_operation_of_a_team(Controls(), "cuda:0", functions)


@forked()
def test_a_chart_that_nobody_times_may_fail_too():
    outcomes = fail_in_turn(Controls(), chart, may_leak=NEEDED_TO_FREE, is_profiled=False)
    assert {"cuStreamSynchronize", "cuLaunchKernel"} <= {
        name for name, raised in outcomes if raised
    }


@forked()
def test_a_failed_compile_shows_the_log(tmp_path):
    (tmp_path / "broken.h").write_text("#error the compiler is out of order")
    os.environ["HPDEV_CACHE_DIR"] = str(tmp_path)
    os.environ["CUDA_STAND_IN_BUILTINS"] = str(tmp_path / "broken.h")
    with pytest.raises(DeviceError, match=r"(?s)cuda:0 could not compile.*out of order"):
        chart()
    assert not list(tmp_path.glob("*.kernel"))


@forked()
def test_the_drivers_objects_do_not_pile_up():
    both.repeat_and_vary(Controls(), "cuda")


@pytest.mark.parametrize("code", [700, 702, 719])
@forked(CUDA_STAND_IN_DEVICES="90,90")
def test_a_fault_that_sticks_asks_for_a_restart(code):
    controls = Controls()
    controls.fail("cuStreamSynchronize", nth=4, code=code)
    for _ in range(2):
        with pytest.raises(DeviceError, match=rf"cuda:0 .*CUDA error {code}.*restart the process"):
            chart("cuda:0")
    assert controls.live()["pushes"] == 0
    chart("cuda:1")


# Living in the user's process


@forked(CUDA_STAND_IN_DEVICES="90,90")
def test_another_librarys_context_stays_current():
    with OtherLibrary(1) as other:
        other.allocate(8)
        chart("cuda:0")
        other.free()


@forked(CUDA_STAND_IN_DEVICES="90,90")
def test_another_librarys_array_is_read_after_its_work_and_never_freed():
    values = np.arange(12.0).reshape(3, 4)
    with OtherLibrary(1) as other:
        theirs = other.start_upload(values)
    product = hpdev.matmul(other.lend(theirs[1:, ::-1]), np.eye(4))
    assert product.device == "cuda:1"
    assert_array_equal(product.numpy(), values[1:, ::-1])
    del product
    assert held(other.controls)["allocations"] == 1
    with other:
        other.free()


@forked(CUDA_STAND_IN_DEVICES="90,90")
def test_a_reset_by_another_library_is_noticed():
    """The stand-in would complain of any use of the stream, or of the array's address."""
    kept = hpdev.to_device([1.0], "cuda:0")
    Controls().reset(0)
    for job in (kept.numpy, chart):
        with pytest.raises(DeviceError, match="Another library has reset the GPU: restart"):
            job()
    kept.free()
    chart("cuda:1")


@pytest.mark.parametrize("count", [1, 2])
@forked(CUDA_STAND_IN_DEVICES="80,90")
def test_eight_threads_share_devices(count):
    both.work_in_eight_threads(["cuda:0", "cuda:1"][:count])
    live = held(Controls())
    assert (live["retains"], live["streams"]) == (count, count)
    assert (live["pushes"], live["allocations"], live["events"]) == (0, 0, 0)


def test_exit_waits_for_a_daemon_threads_kernel():
    """The stand-in would complain."""
    assert isolation.fork(leave_a_kernel_running) == "running\n"


def leave_a_kernel_running():
    both.leave_a_kernel_running("cuda", lambda: Controls().live()["allocations"] > 2)
    print("running")


def assert_child_is_refused(afterwards=lambda: None):
    def in_child():
        signal.alarm(60)
        refusal("fork.*'spawn'")
        afterwards()

    warnings.simplefilter("ignore", DeprecationWarning)
    child = multiprocessing.get_context("fork").Process(target=in_child)
    child.start()
    child.join()
    assert child.exitcode == 0


def action_of_ctrl_c():
    """The handler and the flags in Linux's struct sigaction."""
    action = (ctypes.c_uint32 * 64)()
    ctypes.CDLL(None).sigaction(signal.SIGINT, None, action)
    return action[:2], action[34]


def interrupt_a_compile():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    before = action_of_ctrl_c()
    with pytest.raises(KeyboardInterrupt):
        hpdev.matmul([[1.0]], [[2.0]], device="cuda")
    assert action_of_ctrl_c() == before
    del os.environ["CUDA_STAND_IN_CTRL_C"]
    assert hpdev.matmul([[1.0]], [[2.0]], device="cuda") == 2


def test_ctrl_c_inside_an_old_nvrtc_reaches_python(tmp_path):
    isolation.fork(interrupt_a_compile, CUDA_STAND_IN_CTRL_C=1, HPDEV_CACHE_DIR=tmp_path)


@forked()
def test_a_forked_child_is_refused_and_frees_nothing():
    assert_child_is_refused(hpdev.to_device([1.0], "cuda").free)
    chart()


@forked()
def test_a_child_is_refused_if_another_library_has_used_cuda():
    OtherLibrary()
    assert_child_is_refused()
    chart()


@forked()
def test_a_child_is_refused_while_another_thread_looks_for_devices():
    controls, search = Controls(), threading.Thread(target=hpdev.devices)
    controls.api.stand_in_hold()
    search.start()
    while not controls.api.stand_in_waiting():
        time.sleep(0.001)
    assert_child_is_refused()
    controls.api.stand_in_let_go()
    search.join()
    chart()


@forked()
def test_a_profile_has_the_devices_own_times():
    started = time.perf_counter()
    with hpdev.profile() as profile:
        hpdev.lyapunov(systems.henon, time=2_000_000, device="cuda")
    taken = time.perf_counter() - started
    timed = [event for event in profile.events if event.on_device]
    assert timed == [e for e in profile.events if e.phase in ("upload", "kernel", "download")]
    assert {event.phase for event in timed} == {"upload", "kernel", "download"}
    # The stand-in works only while the host waits, so the launches alone take next to no time.
    assert 0.005 < sum(event.seconds for event in timed if event.name == "hp_advance") < taken
    assert all(0 <= event.start <= event.start + event.seconds <= taken for event in timed)
    assert Controls().live()["events"] == 0


def print_first_phase():
    with hpdev.profile() as profile:
        chart()
    print(profile.events[0].phase, end="")


def test_a_second_process_compiles_nothing(tmp_path):
    def first_phase(devices):
        variables = {"HPDEV_CACHE_DIR": tmp_path, "CUDA_STAND_IN_DEVICES": devices}
        return isolation.fork(print_first_phase, **variables)

    assert [first_phase(each) for each in ("90", "90:512", "80")] == ["compile", "cache", "compile"]


# The choice of a device


def device_of_chart(points, time):
    """Every orbit escapes at once, so the work is large only on paper."""
    sweep = {"a": np.linspace(50, 60, points)}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", hpdev.FailedChartWarning)
        return hpdev.lyapunov(systems.henon, sweep, time=time, device="auto").settings["device"]


@forked(CUDA_STAND_IN_DEVICES="90:1024,90:4096,70:8192")
def test_gpu_is_the_largest_that_works():
    assert chart("gpu").settings["device"] == "cuda:1"


@forked()
def test_auto_takes_the_gpu_for_large_work_only():
    both.pretend_rates(pytest.MonkeyPatch())
    assert device_of_chart(points=10_000, time=1000) == "cpu"
    assert device_of_chart(points=100, time=10**9) == "cpu"
    assert_allclose(hpdev.solve(hpdev.matmul(np.eye(300), np.eye(300)), np.ones(300)), 1)
    assert not is_loaded(cuda_stand_in.library())
    assert not is_loaded("libnvrtc")
    assert device_of_chart(points=10_000, time=10**6) == "cuda:0"
    assert is_loaded(cuda_stand_in.library())


@forked()
def test_auto_sends_a_large_product_to_the_gpu():
    """It would take the stand-in minutes, so an injected failure tells where it went."""
    a = np.broadcast_to(np.float32(1), (4000, 4000))
    both.pretend_rates(pytest.MonkeyPatch())
    Controls().fail("cuMemAlloc_v2")
    with pytest.warns(RuntimeWarning, match="cuda:0 could not allocate.*the CPU takes"):
        assert (hpdev.matmul(a, a) == 4000).all()


@forked(CUDA_STAND_IN_DEVICES="90:1024")
def test_auto_leaves_a_gpu_that_others_have_filled():
    with OtherLibrary() as other:
        other.allocate(1023 << 20)
    auto.LEAST_OPERATIONS = 1e8
    both.pretend_rates(pytest.MonkeyPatch())
    a, c = np.broadcast_to(np.float32(1), (600, 600)), np.ones((600, 600), "f4")
    for is_done_on_the_host in (
        lambda: device_of_chart(points=10_000, time=10**6) == "cpu",
        lambda: hpdev.to_device(c).device == "cpu",
        lambda: (hpdev.gemm(a, a, c, beta=2) == 602).all(),
    ):
        with pytest.warns(RuntimeWarning, match="cuda:0 is out of memory.*the CPU takes") as seen:
            assert is_done_on_the_host()
        assert [warning.filename for warning in seen] == [__file__]
    with other:
        other.free()


@forked()
def test_a_singular_system_keeps_no_memory_in_its_traceback():
    zeros, controls = hpdev.to_device(np.zeros((2, 2)), "cuda"), Controls()
    before = held(controls)["allocations"]
    with pytest.raises(hpdev.SingularMatrixError) as first:
        hpdev.solve(zeros, [1, 1])
    with pytest.raises(hpdev.SingularMatrixError) as second:
        hpdev.lu_solve((zeros, [0, 1]), [1, 1])
    assert held(controls)["allocations"] == before, (first, second)


@forked(CUDA_STAND_IN_DEVICES="70")
def test_auto_keeps_to_the_host_if_the_gpu_does_not_work():
    with pytest.warns(RuntimeWarning, match=r"sm_70.*hpdev\[cuda12\].*'auto', the CPU") as seen:
        assert [device_of_chart(points=10_000, time=10**6) for _ in range(2)] == ["cpu"] * 2
    assert len(seen) == 1
