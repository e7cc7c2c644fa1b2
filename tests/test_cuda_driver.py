"""The CUDA driver on the stand-in: what it does when things are missing or fail."""

import contextlib
import gc
import io
import itertools
import multiprocessing
import os
import re
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cuda_stand_in
import cuda_toolkit
import numpy as np
import pytest
from cuda_stand_in import Controls, OtherLibrary, isolation
from cuda_stand_in.isolation import isolated
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from hpdev import DeviceError, _core, systems

CONTRACTIONS = np.linspace(0.1, 0.3, 70)  # more than one block, and not a whole number of them


def chart(device="cuda"):
    """The Henon map's exponents add up to log b."""
    options = {"time": 10, "transient": 0, "progress": False}  # a bar would pass for a complaint
    result = hpdev.lyapunov(systems.henon, {"b": CONTRACTIONS}, device=device, **options)
    assert_allclose(result.exponents.sum(axis=-1), np.log(CONTRACTIONS), rtol=1e-12)
    return result


def matmul(device="cuda"):
    a = np.arange(64 * 32.0).reshape(64, 32)
    assert_array_equal(hpdev.matmul(a, a.T, device=device), a @ a.T)


def solve(device="cuda"):
    assert_array_equal(hpdev.solve([[0.0, 2], [4, 0]], [2.0, 8], device=device), [2, 1])


def to_device(device="cuda"):
    a = np.arange(6.0).reshape(2, 3)
    assert_array_equal(hpdev.to_device(a, device).T.numpy(), a.T)


JOBS = {job.__name__: job for job in (chart, matmul, solve, to_device)}


def held(controls):
    """What the stand-in has handed out. A shared module looks its functions up as it needs them."""
    gc.collect(0)
    return controls.live() | {"functions": 0}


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
    isolation.run(refusal, {"message": message}, **variables)


@isolated()
def test_the_toolkits_stub_is_recognised():
    stub = cuda_toolkit.find_in_toolkit("lib64/stubs/libcuda.so")
    if stub:
        os.environ["HPDEV_CUDA_LIBRARY"] = str(stub)
    else:
        Controls().fail("cuInit", code=34)
    refusal("stub, not a driver.*LD_LIBRARY_PATH")


@isolated()
def test_a_search_that_failed_is_made_again():
    for variable in ("HPDEV_CUDA_LIBRARY", "HPDEV_NVRTC_LIBRARY"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(variable, "/absent")
            refusal("/absent")
    chart()


@isolated(CUDA_STAND_IN_DEVICES="75:512,90:4096")
def test_devices_are_listed_without_a_context():
    assert hpdev.devices()[1:] == [
        hpdev.Device("cuda:0", "cuda", "Stand-in for sm_75", "gpu", 512 << 20, True),
        hpdev.Device("cuda:1", "cuda", "Stand-in for sm_90", "gpu", 4096 << 20, True),
    ]
    refusal(r"'cuda:2' is not available: there is only cuda:0 .*, cuda:1 ", "cuda:2")
    assert not any(Controls().live().values())


@isolated(CUDA_STAND_IN_DEVICES="70,90")
def test_show_config_says_why_a_gpu_cannot_be_used():
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        hpdev.show_config()
    old, new = re.findall("^device cuda.*", printed.getvalue(), re.MULTILINE)
    assert re.search(r"cannot be used: .*sm_70.*hpdev\[cuda12\]", old)
    assert new.endswith("GiB")
    assert not any(Controls().live().values())


@isolated()
def test_each_step_of_starting_may_fail():
    controls = Controls()
    failed = []
    for nth in itertools.count(1):
        controls.fail(nth=nth)
        try:
            _core.count_devices("cuda")
        except DeviceError:
            failed.append(controls.failed())
        else:
            break
    assert not controls.failed()
    assert {"cuInit", "cuDeviceGetAttribute", "nvrtcGetSupportedArchs"} <= set(failed)
    for function in ("cuDevicePrimaryCtxRetain", "cuCtxPushCurrent_v2", "cuStreamCreate"):
        controls.fail(function, code=46)
        refusal("cuda:0 could not create.*Another process")
        assert not any(controls.live().values())
    chart()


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


@isolated(HPDEV_NVRTC_LIBRARY="", CUDA_STAND_IN_DRIVER=12040)
def test_the_wheel_of_nvrtc_12_is_found_beside_a_newer_one(tmp_path):
    folder = tmp_path / "nvidia/cuda_nvrtc/lib"
    folder.mkdir(parents=True)
    cuda_stand_in.build(folder / "libnvrtc.so.12")
    sys.path.insert(0, str(tmp_path))
    chart()


# Failures at work


@isolated(CUDA_STAND_IN_DEVICES="90:64")
def test_out_of_memory():
    kept, controls = hpdev.to_device(np.zeros(60 << 20, np.int8), "cuda"), Controls()
    matmul()
    before = held(controls)
    with pytest.raises(MemoryError, match=r"cuda:0 .* 8 MiB are needed, and 60 of its 64 MiB"):
        hpdev.matmul(np.ones((1024, 1)), np.ones((1, 1024)), device="cuda")
    with pytest.raises(DeviceError, match="cuda:0 is out of memory"):
        hpdev.lyapunov(systems.henon, {"a": np.linspace(1, 1.4, 20_000)}, device="cuda")
    assert held(controls) == before
    kept.free()
    assert hpdev.matmul(np.ones((1024, 1)), np.ones((1, 1024)), device="cuda").all()


@isolated()
def test_a_failed_compile_shows_the_log(tmp_path):
    os.environ["HPDEV_CACHE_DIR"] = str(tmp_path)
    (tmp_path / "broken.h").write_text("#error the compiler is out of order")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDA_STAND_IN_BUILTINS", str(tmp_path / "broken.h"))
        with pytest.raises(DeviceError, match=r"(?s)cuda:0 could not compile.*out of order"):
            chart()
    assert not list(tmp_path.glob("*.kernel"))
    controls = Controls()
    for function in ("CreateProgram", "CompileProgram", "GetCUBINSize", "GetCUBIN"):
        controls.fail(f"nvrtc{function}", code=11)
        with pytest.raises(DeviceError, match="cuda:0 could not compile"):
            chart()
    controls.fail("cuModuleLoadData")
    with pytest.raises(DeviceError, match="cuda:0 could not load"):
        chart()
    assert {kind for kind, count in controls.live().items() if count} == {"retains", "streams"}
    chart()


def outcome_of(job, is_profiled):
    """None if the job gave the right answer, or else its message."""
    try:
        with hpdev.profile() if is_profiled else contextlib.nullcontext():
            job()
    except DeviceError as problem:
        return str(problem)
    return None


@pytest.mark.parametrize("is_profiled", [False, True])
@pytest.mark.parametrize("job", JOBS)
@isolated()
def test_every_call_fails_in_turn(job, is_profiled):
    job, controls, reported = JOBS[job], Controls(), set()
    job()
    for nth in itertools.count(1):
        before = held(controls)
        controls.fail(nth=nth)
        message = outcome_of(job, is_profiled)
        function, after = controls.failed(), held(controls)
        if not function:
            break
        if message:
            assert re.search(r"cuda:0 could not .*CUDA error 999", message), (function, message)
            reported.add(function)
        if function == "cuCtxPushCurrent_v2" and not message:
            assert after["pushes"] == 0  # but without its context, nothing can be freed
        else:
            assert after == before, (nth, function)
        controls.fail(nth=0)
        job()
    assert message is None
    assert {"cuCtxPushCurrent_v2", "cuMemAlloc_v2", "cuStreamSynchronize"} <= reported
    assert {"cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2"} <= reported
    assert ("cuEventRecord" in reported) == is_profiled


@pytest.mark.parametrize("code", [700, 702, 719])
@isolated(CUDA_STAND_IN_DEVICES="90,90")
def test_a_fault_that_sticks_asks_for_a_restart(code):
    controls = Controls()
    controls.fail("cuStreamSynchronize", nth=4, code=code)
    for _ in range(2):
        with pytest.raises(DeviceError, match=rf"cuda:0 .*CUDA error {code}.*restart the process"):
            chart("cuda:0")
    assert controls.live()["pushes"] == 0
    chart("cuda:1")


# Living in the user's process


@isolated(CUDA_STAND_IN_DEVICES="90,90")
def test_another_librarys_context_stays_current():
    with OtherLibrary(1) as other:
        other.allocate(8)
        chart("cuda:0")
        other.free()


@isolated(CUDA_STAND_IN_DEVICES="90,90")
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


@isolated(CUDA_STAND_IN_DEVICES="80,90")
def test_threads_share_two_devices():
    def work(turn):
        with hpdev.profile() as profile:
            for job in JOBS.values():
                job(f"cuda:{turn % 2}")
        return {event.device for event in profile.events}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(16))) == [{"cuda:0"}, {"cuda:1"}] * 8
    live = Controls().live()
    assert (live["retains"], live["streams"]) == (2, 2)
    assert (live["pushes"], live["allocations"], live["events"]) == (0, 0, 0)


@pytest.mark.parametrize("user", ["hpdev", "another library"])
@isolated(PYTHONWARNINGS="ignore::DeprecationWarning")
def test_a_forked_child_is_refused(user):
    kept = hpdev.to_device([1.0], "cuda") if user == "hpdev" else OtherLibrary()

    def in_child():
        refusal("fork.*'spawn'")
        if user == "hpdev":
            kept.free()  # must not reach the driver

    child = multiprocessing.get_context("fork").Process(target=in_child)
    child.start()
    child.join()
    assert child.exitcode == 0
    chart()


@isolated()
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
        return isolation.run(print_first_phase, **variables)

    assert [first_phase(each) for each in ("90", "90:512", "80")] == ["compile", "cache", "compile"]


# The choice of a device


def device_of_chart(points, time):
    """Every orbit escapes at once, so the work is large only on paper."""
    sweep = {"a": np.linspace(50, 60, points)}
    return hpdev.lyapunov(systems.henon, sweep, time=time, device="auto").settings["device"]


@isolated(CUDA_STAND_IN_DEVICES="90:1024,90:4096,70:8192")
def test_gpu_is_the_largest_that_works():
    assert chart("gpu").settings["device"] == "cuda:1"


@isolated()
def test_auto_takes_the_gpu_for_large_work_only():
    assert device_of_chart(points=10_000, time=1000) == "cpu"
    assert device_of_chart(points=100, time=10**9) == "cpu"
    assert_allclose(hpdev.solve(hpdev.matmul(np.eye(300), np.eye(300)), np.ones(300)), 1)
    assert not is_loaded(cuda_stand_in.library())
    assert not is_loaded("libnvrtc")
    assert device_of_chart(points=10_000, time=10**6) == "cuda:0"
    assert is_loaded(cuda_stand_in.library())


@isolated()
def test_auto_sends_a_large_product_to_the_gpu():
    """It would take the stand-in minutes, so an injected failure tells where it went."""
    a = np.broadcast_to(np.float32(1), (4000, 4000))
    Controls().fail("cuMemAlloc_v2")
    with pytest.raises(DeviceError, match="cuda:0 could not allocate"):
        hpdev.matmul(a, a)


@isolated(CUDA_STAND_IN_DEVICES="90:1024")
def test_auto_leaves_a_gpu_that_others_have_filled():
    with OtherLibrary() as other:
        other.allocate(1023 << 20)
    a, c = np.broadcast_to(np.float32(1), (4000, 4000)), np.ones((4000, 4000), "f4")
    for is_done_on_the_host in (
        lambda: device_of_chart(points=10_000, time=10**6) == "cpu",
        lambda: hpdev.to_device(c).device == "cpu",
        lambda: (hpdev.gemm(a, a, c, beta=2) == 4002).all(),
    ):
        with pytest.warns(RuntimeWarning, match="cuda:0 is out of memory.*the CPU takes") as seen:
            assert is_done_on_the_host()
        assert [warning.filename for warning in seen] == [__file__]
    with other:
        other.free()


@isolated()
def test_a_singular_system_keeps_no_memory_in_its_traceback():
    zeros, controls = hpdev.to_device(np.zeros((2, 2)), "cuda"), Controls()
    before = held(controls)["allocations"]
    with pytest.raises(hpdev.SingularMatrixError) as first:
        hpdev.solve(zeros, [1, 1])
    with pytest.raises(hpdev.SingularMatrixError) as second:
        hpdev.lu_solve((zeros, [0, 1]), [1, 1])
    assert held(controls)["allocations"] == before, (first, second)


@isolated(CUDA_STAND_IN_DEVICES="70")
def test_auto_keeps_to_the_host_if_the_gpu_does_not_work():
    assert device_of_chart(points=10_000, time=10**6) == "cpu"
