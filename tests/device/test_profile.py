"""Is it really on the device, and does it compile again? profile(), HPDEV_NOTIFY, use_device and
the cache answer. These need only pytest and NumPy."""

import json
import re
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hpdev
from hpdev import _core, systems
from support.isolation import run_alone
from support.nursery import run_forked

A = np.eye(64) + 1
JOBS = {
    "matmul": lambda **where: hpdev.matmul(A, A.T, **where),
    "gemm": lambda **where: hpdev.gemm(A, A, **where),
    "solve": lambda **where: hpdev.solve(A, A[0], **where),
    "lu_factor": lambda **where: hpdev.lu_factor(A, **where),
    "lu_solve": lambda **where: hpdev.lu_solve((A, np.arange(64)), A, **where),
    "lyapunov": lambda **where: hpdev.lyapunov(systems.henon, time=100, **where),
    "upload": lambda **where: hpdev.to_device(A, **where),
}


def has_clock(device):
    return device.startswith(("opencl", "cuda"))


def devices_of(call):
    with hpdev.profile() as profile:
        call()
    return {event.device for event in profile.events}


@pytest.mark.parametrize("job", JOBS)
def test_each_way_to_name_a_device(device, job, monkeypatch):
    assert devices_of(lambda: JOBS[job](device=device)) == {device}
    monkeypatch.setenv("HPDEV_DEVICE", device)
    assert devices_of(JOBS[job]) == {device}
    monkeypatch.setenv("HPDEV_DEVICE", "abacus")
    with hpdev.use_device(next(each for each in hpdev.devices() if each.id == device)):
        assert devices_of(JOBS[job]) == {device}
        assert devices_of(lambda: JOBS[job](device="cpu")) == {"cpu"}


def test_use_device_nests_ends_and_keeps_to_its_thread(device):
    with hpdev.use_device(device), ThreadPoolExecutor(1) as pool:
        with pytest.raises(ZeroDivisionError), hpdev.use_device("auto"):  # noqa: PT012
            assert devices_of(JOBS["matmul"]) == {"cpu"}
            raise ZeroDivisionError
        assert devices_of(JOBS["matmul"]) == {device}
        assert pool.submit(devices_of, JOBS["matmul"]).result() == {"cpu"}
    assert devices_of(JOBS["matmul"]) == {"cpu"}


@pytest.mark.parametrize(
    ("name", "error"),
    [("cuda:99", hpdev.DeviceError), ("opencl:x", hpdev.DeviceError), (None, TypeError)],
)
def test_use_device_refuses_at_once(name, error):
    with pytest.raises(error, match=str(name)), hpdev.use_device(name):
        pytest.fail("the block ran")


def test_the_events_of_a_product(device):
    a, b = np.ones((300, 200)), np.ones((200, 100), np.float32)
    hpdev.matmul(a, b, device=device)
    started = time.perf_counter()
    with hpdev.profile() as profile:
        hpdev.matmul(a, b, device=device)
    taken = time.perf_counter() - started
    moved = [(e.phase, e.bytes) for e in profile.events if e.phase in ("upload", "download")]
    expected = [("upload", a.nbytes), ("upload", b.nbytes), ("download", 8 * 300 * 100)]
    assert moved == ([] if device == "cpu" else expected)
    assert not {"compile", "cache"} & {event.phase for event in profile.events}
    kernels = [event for event in profile.events if event.phase == "kernel"]
    assert {event.on_device for event in kernels} == {has_clock(device)}
    assert 0 < sum(event.seconds for event in kernels) < taken
    assert sum(event.host_seconds for event in profile.events) < taken
    assert all(0 <= event.start < taken for event in profile.events)


def test_the_table_and_the_trace(device, tmp_path):
    _core.empty_pools()
    with hpdev.profile() as profile:
        JOBS["lyapunov"](device=device)
    kernels = [event for event in profile.events if event.phase == "kernel"]
    header, *rows = (re.split(r"\s\s+", line) for line in str(profile).splitlines())
    assert header == ["device", "phase", "count", "host ms", "device ms", "MB"]
    uploads = [] if device == "cpu" else ["upload"]
    assert [row[1] for row in rows][1:] == ["alloc", *uploads, "kernel", "download"]
    host = f"{1e3 * sum(event.host_seconds for event in kernels):.3f}"
    own = f"{1e3 * sum(event.seconds for event in kernels):.3f}" if has_clock(device) else "-"
    assert rows[-2] == [device, "kernel", str(len(kernels)), host, own, "-"]

    profile.save_trace(tmp_path / "trace.json")
    trace = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {"name": device} in [entry["args"] for entry in trace if entry["ph"] == "M"]
    track = 2 if has_clock(device) else 1
    spans = [entry for entry in trace if entry.get("cat") == "kernel" and entry["tid"] == track]
    assert [span["name"] for span in spans] == [event.name for event in kernels]
    assert_allclose([span["dur"] for span in spans], [1e6 * event.seconds for event in kernels])


def test_profiles_nest_and_outlast_an_error():
    with hpdev.profile() as outer:
        JOBS["matmul"]()
        with pytest.raises(hpdev.SingularMatrixError), hpdev.profile() as inner:
            hpdev.solve(np.zeros((2, 2)), [1, 1])
    JOBS["matmul"]()
    assert "solve_small" in [event.name for event in inner.events]
    assert [event.name for event in outer.events] == ["gemm", *(e.name for e in inner.events)]


@pytest.mark.parametrize("job", JOBS)
def test_notify_prints_one_line_for_a_call(device, job, monkeypatch, capsys):
    for quiet in ("", "0", "Off "):
        monkeypatch.setenv("HPDEV_NOTIFY", quiet)
        JOBS[job](device=device)
    monkeypatch.setenv("HPDEV_NOTIFY", "1")
    JOBS[job](device=device)
    out, err = capsys.readouterr()
    assert re.fullmatch(rf"hpdev: {job} of .* on {device} \(.+\): \d+\.\d+ ms\n", err)
    assert not out


def print_sources_of_programs(device):
    """Whether each program was compiled or came from the cache, and the warnings."""
    with hpdev.profile() as profile, warnings.catch_warnings(record=True, action="always") as seen:
        chart = hpdev.lyapunov(hpdev.Map("x' = x/2"), device=device)
        assert_allclose(chart.exponents, np.log(0.5))
        assert hpdev.matmul([1, 2], [3, 4], device=device) == 11
    print(*{event.phase for event in profile.events} & {"compile", "cache"})
    print(*(f"{warning.filename == __file__}: {warning.message}" for warning in seen), sep="\n")


def sources(device, cache, start=run_alone):
    return start(
        print_sources_of_programs, {"device": device}, HPDEV_CACHE_DIR=cache
    ).stdout.strip()


@pytest.mark.once_per_backend
def test_the_cache_serves_a_later_process(device, tmp_path):
    assert [sources(device, tmp_path) for _ in range(2)] == ["compile", "cache"]


def test_a_damaged_cache_mends_itself_and_an_unusable_one_warns(tmp_path):
    """The cache sits above the drivers, so the host stands for all."""
    assert sources("cpu", tmp_path, run_forked) == "compile"
    for entry in tmp_path.glob("*.kernel"):
        entry.write_bytes(entry.read_bytes()[:-500] + bytes(500))
    assert [sources("cpu", tmp_path, run_forked) for _ in range(2)] == ["compile", "cache"]
    first, warned = sources("cpu", entry / "under a file", run_forked).splitlines()
    assert first == "compile"
    assert re.match("True: cannot use .* HPDEV_CACHE_DIR", warned)
