"""What a call takes of a GPU and gives back, counted on the stand-in: memory, stacks and waits."""

import gc
import os
import warnings

import numpy as np
import pytest

import hpdev
from hpdev import DeviceError, _core
from hpdev._device import host_memory
from support import drivers
from support.cuda_stand_in import Controls, OtherLibrary
from support.cuda_stand_in.isolation import forked
from support.linalg import assert_is_product, random_array, residual_ratio

MIB = 2**20
WAITS = ("cuStreamSynchronize", "cuEventSynchronize", "cuMemFree_v2", "cuMemFreeHost")


def costs_of_repeating(call):
    """Its allocations and its waits, and its result."""
    call()
    controls = Controls()
    before = controls.calls("cuMemAlloc_v2", "cuMemHostAlloc"), controls.calls(*WAITS)
    result = call()
    after = controls.calls("cuMemAlloc_v2", "cuMemHostAlloc"), controls.calls(*WAITS)
    return (after[0] - before[0], after[1] - before[1]), result


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@forked()
def test_a_repeated_resident_call_allocates_nothing_and_waits_once(dtype):
    a, b = (
        random_array((130, 130), dtype) + 30 * np.eye(130, dtype=dtype),
        random_array((130, 2), dtype),
    )
    left, right = hpdev.to_device(a, "cuda"), hpdev.to_device(b, "cuda")
    costs, c = costs_of_repeating(lambda: left @ left)
    assert costs == (0, 1)
    assert_is_product(c.numpy(), a, a)
    for check in (True, False):
        costs, x = costs_of_repeating(lambda check=check: hpdev.solve(left, right, check=check))
        assert costs == (0, 1)
        assert residual_ratio(a, x.numpy(), b) < 16


@forked(CUDA_STAND_IN_DEVICES="90:81920:132", CUDA_STAND_IN_DRY=1)
def test_so_do_large_ones_on_a_large_gpu():
    for n in (1024, 4096):
        a = hpdev.to_device(np.zeros((n, n)), "cuda")
        assert costs_of_repeating(lambda a=a: a @ a)[0] == (0, 1)
        assert costs_of_repeating(lambda a=a: hpdev.solve(a, a, check=False))[0] == (0, 1)


def drop_arrays(*sizes):
    for size in sizes:
        hpdev.to_device(np.zeros(size, np.int8), "cuda")


def bytes_in_use():
    with OtherLibrary() as other:
        return hpdev.devices()[1].memory - other.free_bytes()


@forked(CUDA_STAND_IN_DEVICES="90:64")
def test_the_pool_has_a_cap_and_free_empties_it():
    drop_arrays(*range(MIB, MIB + 10))
    assert 3 * MIB < bytes_in_use() <= 4 * MIB
    drop_arrays(5 * MIB, *range(1, 100))
    assert Controls().live()["allocations"] <= 64
    hpdev.to_device([1], "cuda").free()
    assert bytes_in_use() == 0
    os.environ["HPDEV_POOL_MB"] = "0"
    drop_arrays(1)
    assert bytes_in_use() == 0
    os.environ["HPDEV_POOL_MB"] = "1 GB"
    with pytest.raises(ValueError, match="HPDEV_POOL_MB is '1 GB'"):
        drop_arrays(1)


@forked(CUDA_STAND_IN_DEVICES="90:64")
def test_the_pool_gives_way_when_memory_is_short():
    drop_arrays(3 * MIB, 63 * MIB)
    assert bytes_in_use() == 0
    drop_arrays(3 * MIB)
    host_memory.free_memory = lambda *_: 0 if bytes_in_use() else 2**40
    host_memory.require_memory("a test", 2**30)


@forked()
def test_memory_that_was_lent_is_freed_and_not_pooled():
    """Only freeing waits for the borrower's streams."""
    capsule = hpdev.to_device([1.0], "cuda").__dlpack__()
    del capsule
    gc.collect()
    assert bytes_in_use() == 0


# An H100 holds 270 336 threads. Lorenz-96 with 20 variables needs 15 KB of stack for each.
STACKS = {"CUDA_STAND_IN_STACK": 15_000, "HPDEV_POOL_MB": 0}


@forked(CUDA_STAND_IN_DEVICES="90:8192:132", **STACKS)
def test_a_charts_stacks_are_given_back():
    seen, advance = [], _core.advance_job
    _core.advance_job = lambda *arguments: (advance(*arguments), seen.append(bytes_in_use()))[0]
    drivers.work_in_eight_threads(["cuda:0"])
    assert min(seen) > 3.7e9
    assert bytes_in_use() == 0
    Controls().fail("cuLaunchKernel", nth=3)
    assert drivers.problem_of(lambda: drivers.chart("cuda"))
    assert bytes_in_use() == 0


@forked(CUDA_STAND_IN_DEVICES="90:2048:132", **STACKS)
def test_stacks_that_do_not_fit_are_refused_before_any_launch():
    with pytest.raises(DeviceError, match=r"15000 bytes of stack.*3867 MiB.*count=") as refusal:
        drivers.chart("cuda")
    assert isinstance(refusal.value, MemoryError)
    assert (Controls().calls("cuLaunchKernel"), bytes_in_use()) == (0, 0)


@forked(CUDA_STAND_IN_DEVICES="90:64:2", **STACKS)
def test_the_workspace_leaves_room_for_the_stacks():
    """They take 55 of the 64 MiB, and the workspace would otherwise take a quarter."""
    warnings.simplefilter("ignore", hpdev.FailedChartWarning)  # the run is too short for a verdict
    sweep = {"b": np.linspace(0.1, 0.3, 30_000)}
    chart = hpdev.lyapunov(hpdev.systems.henon, sweep, time=20, device="cuda", progress=False)
    np.testing.assert_allclose(chart.exponents.sum(axis=-1), np.log(sweep["b"]))
