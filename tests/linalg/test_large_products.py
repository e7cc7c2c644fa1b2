"""Products of host arrays that go through a device in blocks."""

import ctypes
import itertools
import json
import os
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hpdev
from device.test_cuda_driver import held, outcome_of
from hpdev._device import auto, devices
from hpdev._linalg import large_product, pipeline
from hpdev._linalg import product as product_module
from support.cuda_stand_in import Controls, OtherLibrary, isolation
from support.cuda_stand_in.isolation import isolated
from support.drivers import pretend_rates, problem_of
from support.linalg import LAYOUTS, assert_is_product, laid_out, product_ratio, random_array
from support.opencl_faults import control

pytestmark = pytest.mark.once_per_backend
on_accelerators = pytest.mark.backends("opencl", "cuda")
MEBIBYTE = 2**20


def cut_everything(patch=None, staging_bytes=1000):
    """Small products then take the way of large ones. Without `patch`, for the whole process."""
    patch = patch or pytest.MonkeyPatch()
    patch.setattr(large_product, "LEAST_BYTES", 0)
    patch.setattr(pipeline, "STAGING_BYTES", staging_bytes)


def went_in_blocks(profile):
    """A whole product has three transfers. A driver with one queue pins nothing."""
    transfers = [event for event in profile.events if event.phase in ("upload", "download")]
    return len(transfers) > 3 or "pinned" in [event.name for event in profile.events]


def moved(profile, phase):
    return sum(event.bytes for event in profile.events if event.phase == phase)


def check(a, b, device):
    with hpdev.profile() as profile:
        assert_is_product(hpdev.matmul(a, b, device=device), a, b)
    assert went_in_blocks(profile)
    return profile


def check_shapes(device):
    for left, right in [
        ((70, 51), (51, 93)),
        ((300, 3), (3, 5)),
        ((3, 700), (700, 2)),
        ((900,), (900,)),
        ((40,), (3, 40, 17)),
        ((5, 21, 40), (40,)),
        ((37, 6, 7), (7, 8)),
        ((3, 1, 9, 10), (5, 10, 11)),
        ((30, 0), (0, 20)),
    ]:
        check(random_array(left), random_array(right, seed=1), device)
    a = random_array((40, 30))
    check(np.broadcast_to(a[0], (50, 30)), np.broadcast_to(a.T, (4, 30, 40)), device)


def check_layouts(device):
    a, b, c = random_array((2, 33, 29)), random_array((29, 31)), random_array((2, 33, 31))
    for layout in LAYOUTS:
        check(laid_out(a, layout), laid_out(b, layout), device)
        target = laid_out(c, layout, writeable=True)
        assert hpdev.gemm(a, b, target, alpha=2, beta=-3, device=device) is target
        assert product_ratio(target, a, b, 2, -3, c) < 16


def check_outputs(device):
    a, b = random_array((48, 48)), random_array((48, 48), seed=1)
    left, right = a.copy(), b.copy()
    hpdev.matmul(left, b, out=left, device=device)
    assert product_ratio(left, a, b) < 16
    hpdev.gemm(a, right, right.T, beta=0.5, device=device)
    assert product_ratio(right.T, a, b, 1, 0.5, b.T) < 16
    stack = np.full((3, 48, 48), np.nan)
    assert product_ratio(hpdev.matmul(a, b, out=stack, device=device), a, b) < 16
    assert_array_equal(hpdev.gemm(a * np.nan, b, a.copy(), alpha=0, beta=2, device=device), 2 * a)
    with pytest.raises(ValueError, match=r"the output has shape \(48, 47\)"):
        hpdev.matmul(a, b, out=np.empty((48, 47)), device=device)


@on_accelerators
@pytest.mark.parametrize("cases", [check_shapes, check_layouts, check_outputs])
def test_blocks_give_numpys_result(device, cases, monkeypatch):
    cut_everything(monkeypatch)
    cases(device)


@isolated()
def test_blocks_keep_the_rules_of_cuda():
    cut_everything()
    for cases in (check_shapes, check_layouts, check_outputs):
        cases("cuda")
    for left, right in ["??", "bb", "ee", "bd"]:
        check(random_array((9, 200), left), random_array((200, 8), right, seed=1), "cuda")
    a, b = random_array((20, 9), complex), random_array((8, 20), complex)
    result = hpdev.gemm(a, b, alpha=1j, trans_a="C", trans_b="T", device="cuda")
    assert product_ratio(result, a.conj().T, b.T, 1j) < 16


def test_a_driver_with_one_queue_takes_blocks_too(monkeypatch):
    """The host's driver is such a one."""
    cut_everything(monkeypatch)
    a, b, c = random_array((70, 51)), random_array((51, 93)), random_array((70, 93))
    result, weights = c.copy(), product_module.Weights(2, 3)
    product = large_product.LargeProduct(a, b, result, c.shape, c.dtype, weights)
    with hpdev.profile() as profile:
        product.run_on("gemm", "cpu", False)
    assert product_ratio(result, a, b, 2, 3, c) < 16
    assert sum(event.name == "gemm" for event in profile.events) >= 4


@on_accelerators
def test_the_size_decides_and_what_fits_travels_once(device):
    small = np.ones((100, 100))
    with hpdev.profile() as profile:
        hpdev.matmul(small, small, device=device)
    assert not went_in_blocks(profile)
    a, b = random_array((2900, 3)), random_array((3, 2900))
    with hpdev.profile() as profile:
        result = hpdev.matmul(a, b, device=device)
    assert went_in_blocks(profile)
    assert product_ratio(result[::97], a[::97], b) < 16
    assert (moved(profile, "upload"), moved(profile, "download")) == (2 * a.nbytes, result.nbytes)


@isolated()
def test_the_trace_shows_transfers_beside_kernels(tmp_path):
    """The stand-in's clocks show what the order of the work allows, on any load of the machine."""
    cut_everything(staging_bytes=MEBIBYTE)
    a, b = random_array((256, 256)), random_array((256, 256), seed=1)
    check(a, b, "cuda").save_trace(tmp_path / "trace.json")
    trace = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    tracks = {each["args"]["name"]: each["tid"] for each in trace if each["name"] == "thread_name"}

    def spans(phase, track):
        chosen = [e for e in trace if e.get("cat") == phase and e["tid"] == tracks[track]]
        return [(each["ts"], each["ts"] + each["dur"]) for each in chosen]

    kernels = spans("kernel", "kernels")
    assert not spans("kernel", "transfers") + spans("upload", "kernels")
    for phase in ("upload", "download"):
        pairs = itertools.product(spans(phase, "transfers"), kernels)
        assert any(max(one[0], other[0]) < min(one[1], other[1]) for one, other in pairs), phase


@isolated(CUDA_STAND_IN_DEVICES="90:1")
def test_operands_may_exceed_the_memory():
    a, b, c = random_array((400, 400)), random_array((400, 12)), random_array((400, 12))
    check(a, b, "cuda")
    check(b, b.T, "cuda")
    check(random_array((3000, 8, 8)), b[:8, :2], "cuda")
    kept = hpdev.to_device(np.zeros(800_000, np.int8), "cuda")
    assert product_ratio(hpdev.gemm(a, b, c.copy(), beta=2, device="cuda"), a, b, 1, 2, c) < 16
    kept.free()


def exceed_the_largest_buffer():
    a = np.zeros((4200, 8192))  # 262 MiB, of which the host holds few pages
    a[::1000] = random_array((5, 8192))
    x, expected = random_array((8192,)), np.zeros(4200)
    assert devices.describe("opencl:0").largest_buffer < a.nbytes
    result = hpdev.matmul(a, x, device="opencl")
    assert product_ratio(result[::1000], a[::1000], x) < 16
    expected[::1000] = result[::1000]
    assert_array_equal(result, expected)


def test_an_operand_may_exceed_the_largest_buffer(on_opencl):
    on_opencl(exceed_the_largest_buffer, variables={"POCL_MEMORY_LIMIT": 1})


@isolated(CUDA_STAND_IN_DEVICES="90:1")
def test_auto_sends_what_does_not_fit_and_a_failure_does_not_spoil_c():
    auto.LEAST_OPERATIONS, auto.LEAST_OPERATIONS_PER_BYTE = 1, 0
    pretend_rates(pytest.MonkeyPatch())
    a, b, c = random_array((400, 4)), random_array((4, 400)), random_array((400, 400))
    assert {event.device for event in check(a, b, "auto").events} == {"cuda:0"}
    Controls().fail("cuMemcpyDtoHAsync_v2", nth=4, code=2)
    with pytest.warns(RuntimeWarning, match="out of memory.*the CPU takes"):
        result = hpdev.gemm(a, b, c.copy(), beta=2)
    assert product_ratio(result, a, b, 1, 2, c) < 16


def small_product(device="cuda"):
    a = np.arange(12.0).reshape(3, 4)
    assert_array_equal(hpdev.gemm(a, a.T, np.eye(3), beta=1, device=device), a @ a.T + np.eye(3))


@isolated()
def test_every_call_of_cuda_may_fail_and_nothing_leaks():
    cut_everything(staging_bytes=32)
    controls, reported = Controls(), set()
    small_product()
    functions = ["cuStreamCreateWithPriority", "cuMemAlloc_v2", "cuMemHostAlloc", "cuEventCreate"]
    functions += ["cuEventRecord", "cuStreamWaitEvent", "cuEventSynchronize", "cuLaunchKernel"]
    functions += ["cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2", "cuStreamSynchronize"]
    before = held(controls)
    for function in functions:
        for nth in itertools.count(1):
            controls.fail(function, nth)
            message = outcome_of(small_product, is_profiled=nth % 2)
            assert held(controls) == before, (function, nth)
            if not controls.failed():
                break
            if message:
                assert re.search(r"cuda:0 could not .*CUDA error 999", message)
                reported.add(function)
        assert message is None
    assert reported == set(functions)


def fail_each_call_of_opencl():
    os.environ["HPDEV_POOL_MB"] = "0"  # so that each buffer is allocated, and freed
    cut_everything(staging_bytes=32)
    countdown, actions = control("calls_until_failure"), set()
    control("failure_code", ctypes.c_int).value = -5
    small_product("opencl")
    before = control("live_objects").value, control("live_queues").value
    for nth in itertools.count(1):
        countdown.value = nth
        if problem := problem_of(lambda: small_product("opencl")):
            actions.add(re.match(r"opencl:0 could not (\w+).*OpenCL error", str(problem))[1])
        assert (control("live_objects").value, control("live_queues").value) == before, nth
        if countdown.value > 0:
            break
    assert actions == {"allocate", "create", "pin", "receive", "order", "launch", "send", "finish"}


@pytest.mark.slow
def test_every_call_of_opencl_may_fail_and_nothing_leaks(on_opencl):
    on_opencl(fail_each_call_of_opencl)


def copy_on_two_streams(is_ordered):
    stream, event, host = (ctypes.c_void_p() for _ in range(3))
    values, size = np.ones(8), ctypes.c_size_t(64)
    with OtherLibrary() as other:
        api = other.api
        assert api.cuStreamCreate(ctypes.byref(stream), 1) == 0
        assert api.cuMemHostAlloc(ctypes.byref(host), size, 0) == 0
        assert api.cuEventCreate(ctypes.byref(event), 2) == 0
        other.start_upload(values)
        assert api.cuEventRecord(event, ctypes.c_void_p(1)) == 0
        if is_ordered:
            assert api.cuStreamWaitEvent(stream, event, 0) == 0
        assert api.cuMemcpyDtoHAsync_v2(host, other.address, size, stream) == 0
        assert api.cuStreamSynchronize(stream) == 0
    assert (ctypes.string_at(host, 64) == values.tobytes()) == is_ordered


def test_the_stand_in_catches_a_missing_dependency(tmp_path):
    isolation.run(copy_on_two_streams, {"is_ordered": True})
    isolation.run(copy_on_two_streams, {"is_ordered": False}, CUDA_STAND_IN_LOG=tmp_path / "log")
    assert "nothing orders the two" in (tmp_path / "log").read_text()
