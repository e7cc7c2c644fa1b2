"""How products and LU are cut into launches, on a stand-in that only counts and times them."""

import warnings

import numpy as np
import pytest

import hpdev
from hpdev._device import resident
from support import drivers
from support.cuda_stand_in import Controls
from support.cuda_stand_in.isolation import forked
from support.linalg import factor_ratio, random_array


def zeros(shape, dtype):
    device = hpdev.to_device([0], "cuda").device
    return hpdev.DeviceArray._of(resident.empty(shape, np.dtype(dtype), device), device)


def kernels_of(call):
    warnings.simplefilter("ignore")  # nothing is computed, so every matrix is singular
    with hpdev.profile() as profile:
        call()
    return [event for event in profile.events if event.phase == "kernel"]


def overlap(a, b):
    return min(a.start + a.seconds, b.start + b.seconds) - max(a.start, b.start)


@forked(CUDA_STAND_IN_DEVICES="90:81920:132", CUDA_STAND_IN_DRY=1)
def test_lu_of_order_8192_takes_under_800_launches_and_looks_ahead():
    """The stand-in would complain if the two streams shared memory in no set order."""
    a = zeros((8192, 8192), float)
    kernels = kernels_of(lambda: hpdev.lu_factor(a))
    assert len(kernels) < 800
    spans = [each for each in kernels if each.name == "hp_factor_leaf"]
    updates = [each for each in kernels if each.name == "hp_multiply_tiles"]
    beside = [each for each in updates if any(overlap(each, span) > 5e-4 for span in spans)]
    assert (
        len(beside) == 8192 // 512 - 2
    )  # no update comes before the first block, or after the last


@forked(CUDA_STAND_IN_DRY=1)
def test_a_failure_beside_an_update_leaves_nothing_in_use():
    a, controls = zeros((600, 1100), float), Controls()
    warnings.simplefilter("ignore")
    for function in ("cuLaunchKernel", "cuEventRecord", "cuStreamWaitEvent"):
        outcomes = drivers.fail_in_turn(
            controls, lambda: hpdev.lu_factor(a), function, is_profiled=False
        )
        assert {problem is None for _, problem in outcomes} == {False}


@pytest.mark.once_per_backend
@pytest.mark.parametrize(("shape", "dtype"), [((1100, 1100), "f8"), ((530, 1100), "c8")])
@pytest.mark.slow
def test_factors_that_were_made_beside_an_update(device, shape, dtype):
    a = random_array(shape, dtype)
    assert factor_ratio(a, *hpdev.lu_factor(a, device=device)) < 30


@pytest.mark.parametrize(("dtype", "cost"), [("f8", 1), ("c16", 4)])
@pytest.mark.parametrize("shape", [(4096, 2048, 4096), (128, 2048, 16384), (4, 2**17, 2**12)])
@forked(CUDA_STAND_IN_DEVICES="75:81920:1", CUDA_STAND_IN_DRY=1)
def test_no_launch_outlasts_a_watchdog(shape, dtype, cost):
    """A multiprocessor of the slowest card does 2.8e9 real multiply-adds a second."""
    m, k, n = shape
    a, b = zeros((m, k), dtype), zeros((k, n), dtype)
    launches = sum(each.name.startswith("hp_multiply") for each in kernels_of(lambda: a @ b))
    assert cost * m * k * n / launches / 2.8e9 < 0.4
