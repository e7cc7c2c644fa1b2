"""What a chart takes of memory and of stacks, and what it leaves behind."""

import contextlib
import gc
import os
import resource
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hpdev
from hpdev import _core, systems
from hpdev._charts.run import job, progress
from hpdev._device import host_memory
from support.isolation import run_alone
from support.tiles import OWN, chart

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's records of memory")

MIB = 2**20


def status_bytes(name):
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{name}:")[1].split()[0])


def square(side):
    return {"a": np.linspace(1, 1.4, side), "b": np.linspace(0.2, 0.3, side)}


@contextlib.contextmanager
def refused_at_once(cause):
    """Nothing is compiled or launched, and no large array is made."""
    tracemalloc.start()
    try:
        with hpdev.profile() as profile, pytest.raises(MemoryError, match=cause):
            yield
        assert tracemalloc.get_traced_memory()[1] < 8 * MIB
    finally:
        tracemalloc.stop()
    assert not profile.events


@pytest.fixture
def little_is_free(tmp_path, monkeypatch):
    """As when other programs hold the rest. Linux would still grant far more."""
    (tmp_path / "meminfo").write_text(f"MemAvailable: {100 * 1024} kB\n")
    monkeypatch.setattr(host_memory, "PROC", tmp_path)


@pytest.mark.parametrize("kind", OWN)
@pytest.mark.parametrize("options", [{}, {"x0": [0, 0]}, {"inherit": "a"}, {"shard": (0, 10**6)}])
@pytest.mark.parametrize("names", ["abx", "abxy"], ids=["too large", "past 64 bits"])
def test_a_grid_that_no_machine_holds(kind, options, names):
    with refused_at_once(r"the results of a 100000 x 100000 x .* grid need [\d.]+ GiB"):
        chart(kind, dict.fromkeys(names, np.full(10**5, 0.5)), **options)


@pytest.mark.parametrize(
    ("kind", "side", "options", "cause"),
    [
        ("lyapunov", 2000, {}, r"2000 x 2000 grid need 263\.2 MiB.* room for 100\.0 MiB"),
        ("periods", 200, {"observe": {str(i): "x" for i in range(200)}}, r"need 184\.2 MiB"),
        ("angles", 50, {"bins": 10_000}, r"need 190\.9 MiB"),
        ("kneadings", 10, {"length": 10**7}, r"need 119\.2 MiB"),
        ("orbit", 1, {"samples": 10**7}, r"need 228\.9 MiB"),
        ("angles", 1, {"tail": 10**6}, "to work in.*tail="),
        ("lyapunov", 5000, {"x0": np.broadcast_to(0.1, (5000, 5000, 2))}, r"x0 need 381\.5 MiB"),
    ],
)
def test_each_size_counts_against_what_is_free(little_is_free, kind, side, options, cause):
    with refused_at_once(cause):
        chart(kind, square(side), **options)


def test_an_axis_that_is_only_a_range():
    with refused_at_once(r"the sweep's 'a' need 7450\.6 GiB"):
        chart(grid={"a": range(10**12)})


@pytest.mark.parametrize(("tiles", "cause"), [({}, "to work in"), ({"shard": (0, 2)}, "its tiles")])
def test_results_that_fit_only_without_their_copy(little_is_free, tiles, cause):
    points, samples = (32, 10**5) if tiles else (1, 3 * 10**6)
    with hpdev.profile() as profile, pytest.raises(MemoryError, match=cause):
        chart("orbit", {"a": np.ones(points)}, samples=samples, **tiles)
    assert not profile.events


def test_words_are_expanded_only_if_they_fit(little_is_free):
    words = chart("kneadings", square(40), length=100_000, time=1)
    with refused_at_once("the symbols of 1600 words of length 100000 need"):
        _ = words.symbols
    assert not words.period.any()
    one = chart("kneadings", {}, length=10**7, time=1)
    with refused_at_once("the complexities of 1 words"):
        _ = one.complexity


def within_bounds_and_under_a_limit():
    hpdev.lyapunov(systems.henon, square(30), time=10)
    for points, length in [(4, 5_000_000), (1_000_000, 10)]:
        grid = {"a": np.linspace(1, 1.4, points // 4), "b": np.linspace(0.2, 0.3, 4)}
        before = status_bytes("VmHWM")
        result = hpdev.lyapunov(systems.henon, grid, time=length, transient=0)
        held = sum(array.nbytes for array in result._arrays.values())
        assert status_bytes("VmHWM") - before - held < 16 * MIB

    hard = resource.getrlimit(resource.RLIMIT_AS)[1]
    resource.setrlimit(resource.RLIMIT_AS, (status_bytes("VmSize") + 200 * MIB, hard))
    with refused_at_once(r"need 263\.2 MiB"):
        chart(grid=square(2000))
    with refused_at_once("tail="):
        chart("angles", {}, tail=2 * 10**6)
    assert_allclose(chart(grid={}).exponents.sum(), np.log(0.3))


@pytest.mark.unsanitized("its own memory would be counted")
def test_a_chart_needs_its_results_and_a_bounded_workspace_and_knows_of_ulimit():
    run_alone(within_bounds_and_under_a_limit, OMP_NUM_THREADS=2)


def on_small_stacks():
    """The ten slopes of 512 variables take 80 KiB in the narrowest vectors."""
    large = hpdev.ODE({f"x{i}": f"-x{i}" for i in range(512)})
    threading.stack_size(64 * 1024)
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(hpdev.lyapunov, large, count=2, time=1, transient=0).result()
        assert_allclose(result.exponents, [-1, -1], rtol=1e-6)
        for _ in range(3):  # only at first does a small system have a thread of its own
            assert_allclose(pool.submit(chart, grid={}).result().exponents.sum(), np.log(0.3))
        network = pool.submit(hpdev.ODE, "x[i]' = -x[i] for i in 1..4096").result()
        with pytest.raises(MemoryError, match=r"KiB of stack.*raise its stack's size"):
            pool.submit(network.source, "cpu").result()
    assert threading.stack_size() == 64 * 1024
    if _core.configuration()["threads"] > 1:
        with refused_at_once("KiB of stack.*raise OMP_STACKSIZE"):
            hpdev.lyapunov(large, {"x0": np.ones(64)})


def test_a_large_system_works_or_is_refused_on_small_stacks():
    run_alone(on_small_stacks, OMP_NUM_THREADS=2, OMP_STACKSIZE="64K")


def stop(share):
    if share > 0:
        raise KeyboardInterrupt


def calls_of_every_fate(grid):
    """Ten: some that work, two that fail before and in the core, and one that is interrupted."""
    for kind in OWN:
        chart(kind, grid, time=3, transient=0, **{"tail": 2} if kind == "angles" else {})
    assert chart("kneadings", grid, time=3).complexity.shape == (3,)
    chart(grid=grid, time=3, x0=hpdev.Separatrix())
    with pytest.raises(hpdev.EquationError):
        chart(grid=grid, observe={"q": "q"})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HPDEV_CC", "no-such-compiler")
        with pytest.raises(hpdev.DeviceError):
            chart(grid=grid)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(progress, "SLICE_SECONDS", 0)
        token = progress.watcher.set(stop)
        with pytest.raises(KeyboardInterrupt):
            chart(grid=grid, time=10**9)
        progress.watcher.reset(token)


def footprint(grid):
    """What must stay the same, and what may drift a little: Python's blocks and resident bytes."""
    for thread in threading.enumerate()[1:]:
        thread.join()
    gc.collect()
    libraries = Path("/proc/self/maps").read_text().count(".so")
    held = [sys.getrefcount(each) for each in (grid["a"], systems.henon, systems.henon._handle)]
    same = (libraries, len(os.listdir("/proc/self/fd")), *held)
    drifting = (len(os.listdir("/proc/self/task")), sys.getallocatedblocks(), status_bytes("VmRSS"))
    return same, np.array(drifting)


def many_calls(rounds):
    grid = {"a": np.array([1.2, 1.3, 1.4])}

    def work(count):
        for turn in range(count):
            job.LIGHT_VARIABLES = 16 * (turn % 2)  # every other round on threads of its own
            calls_of_every_fate(grid)
        return footprint(grid)

    (same, before), (again, after) = work(40), work(rounds)
    assert again == same
    threads, blocks, resident = after - before
    assert threads <= 1  # one that has ended may still be listed
    assert blocks < 5 * rounds  # free lists fill up at first
    assert resident < MIB


@pytest.mark.unsanitized("its own memory would be counted")
def test_many_calls_leave_nothing_behind():
    """When two threads happen to overlap, glibc would open one more arena, of 1.5 MiB."""
    run_alone(many_calls, {"rounds": 100}, MALLOC_ARENA_MAX=1)
