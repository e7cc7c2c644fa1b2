"""A device is checked before its first work, and "auto" goes by its verdict and its rates."""

import contextlib
import io
import os
import resource
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hpdev
from hpdev import DeviceError, _core
from hpdev._bench import known_answers, selftest
from hpdev._device import auto, devices, examination, rates, trust, verdicts
from support import drivers
from support.cuda_stand_in import Controls
from support.cuda_stand_in.isolation import fork, forked

CHECKED = {"HPDEV_CHECK_DEVICES": None}
WRONG_PRODUCT = {
    "OPENCL_FAULTS_OLD": "hp_add_product(kept,",
    "OPENCL_FAULTS_NEW": "hp_add_product(kept + 1,",
}
FAULTS = {
    "miscompile": (
        WRONG_PRODUCT,
        r"a product in float64, c\[0, \d+\] is -?\d+, and should be -?\d+",
    ),
    "crash": ({"OPENCL_FAULTS_DISGUISE": "gpu crash"}, "a product in float64, .* with SIGSEGV"),
    "crash on opening": ({"OPENCL_FAULTS_DISGUISE": "gpu fatal-opening"}, "opening it.* SIGSEGV"),
}


def forbid_children(patch):
    patch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("it was checked again"))


def verdict_files():
    return list(Path(os.environ["HPDEV_CACHE_DIR"]).glob("*.verdict"))


@pytest.mark.slow
@pytest.mark.backends("opencl", "cuda", "omp-target")
def test_a_sound_device_passes_and_the_cache_remembers(device, monkeypatch):
    monkeypatch.delenv("HPDEV_CHECK_DEVICES")
    monkeypatch.setattr(trust, "_known", {})
    try:
        measured = trust.require_sound(device, is_renewed=True)
        trust._known.clear()
        forbid_children(monkeypatch)
        assert trust.require_sound(device) == measured
        drivers.matmul(device)
    finally:
        _core.use_matrix_instructions(device, False)
    assert bool(measured) == (devices.describe(device).device.kind == "gpu")


def be_refused(message, is_cached):
    if is_cached:
        forbid_children(pytest.MonkeyPatch())
    for job in drivers.BASIC_JOBS:
        for device in ("opencl", "gpu", ["cpu", "opencl"]):
            if job is not drivers.device_array or device != ["cpu", "opencl"]:
                with pytest.raises(DeviceError, match=f"opencl:0 .* failed its check.*{message}"):
                    job(device)
    drivers.chart("all")
    auto.LEAST_OPERATIONS = auto.LEAST_OPERATIONS_PER_BYTE = 0
    with pytest.warns(RuntimeWarning, match=f"{message}.*'auto', the CPU") as seen:
        _ = [job("auto") for job in (drivers.matmul, drivers.solve, drivers.device_array)]
    assert len(seen) == 1


@pytest.mark.parametrize("fault", FAULTS)
def test_a_device_that_fails_is_refused_or_passed_over(on_opencl, fault, tmp_path):
    planted, message = FAULTS[fault]
    variables = CHECKED | {"HPDEV_CACHE_DIR": tmp_path, "OPENCL_FAULTS_DISGUISE": "gpu"}
    on_opencl(be_refused, message=message, is_cached=False, variables=variables | planted)
    on_opencl(be_refused, message=message, is_cached=True, variables=variables)


def findings_are(*findings):
    """Stands in for the child, and counts its runs."""
    runs = []

    def run(device):
        runs.append(device)
        return {"status": 0, "last words": ""} | findings[min(len(runs), len(findings)) - 1]

    examination._findings_of_child = run
    return runs


PASS, FAILURE = {"case": "the last", "rates": {}}, {"case": "a test", "wrong": "it was wrong"}


@forked(CUDA_STAND_IN_DEVICES="90,90,80", **CHECKED)
def test_a_verdict_belongs_to_a_model_a_driver_and_a_version(tmp_path):
    os.environ["HPDEV_CACHE_DIR"] = str(tmp_path)
    runs = findings_are(FAILURE, PASS)
    with pytest.raises(DeviceError, match="in a test, it was wrong"):
        trust.require_sound("cuda:0")
    for device in ("cuda:1", "cuda:2"):  # the twin of one that has failed may be sound
        trust.require_sound(device)
    assert (verdicts.find("cuda:0", False).failure != "", len(runs)) == (True, 3)
    trust.require_sound("cuda:0", is_renewed=True)
    assert (verdicts.find("cuda:0", False).failure, len(runs)) == ("", 4)
    verdicts.__version__ += "1"
    assert [verdicts.find(each, False).failure for each in ("cuda:0", "cuda:1")] == ["", ""]
    assert len(runs) == 5


def print_fingerprint():
    print(examination.fingerprint("cuda:0"))


def test_a_new_driver_is_checked_anew():
    first, again, newer = (
        fork(print_fingerprint, CUDA_STAND_IN_DRIVER=v) for v in (13000, 13000, 13010)
    )
    assert first == again != newer


@forked(**CHECKED)
def test_what_may_pass_is_not_held_against_a_device(tmp_path):
    os.environ["HPDEV_CACHE_DIR"] = str(tmp_path)
    full, killed = {"case": "a test", "out of memory": "full"}, {"case": "a test", "status": -9}
    findings_are(full, killed, {"case": "a test", "error": "the disk is full"})
    for error, message in [(MemoryError, "full"), (DeviceError, "SIGKILL"), (DeviceError, "disk")]:
        with pytest.raises(error, match=message):
            trust.require_sound("cuda:0")
    assert not verdict_files()


@forked(**CHECKED)
def test_a_crash_under_a_limit_on_memory_is_not_held_against_a_device(tmp_path):
    os.environ["HPDEV_CACHE_DIR"] = str(tmp_path)
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 45, resource.RLIM_INFINITY))
    findings_are({"case": "a test", "status": -11})
    with pytest.raises(DeviceError, match="SIGSEGV"):
        trust.require_sound("cuda:0")
    assert not verdict_files()


def mistype_a_variable():
    with pytest.raises((DeviceError, ValueError), match="HPDEV_POOL_MB is '1G'"):
        drivers.matmul("opencl")
    assert not verdict_files()


def test_a_mistyped_variable_is_not_held_against_a_device(on_opencl, tmp_path):
    variables = CHECKED | {"HPDEV_CACHE_DIR": tmp_path, "HPDEV_POOL_MB": "1G"}
    on_opencl(mistype_a_variable, variables=variables)


@forked(**CHECKED)
def test_a_check_that_hangs_is_ended(tmp_path):
    os.environ["HPDEV_CACHE_DIR"] = str(tmp_path)
    examination.LONGEST_SECONDS = 0.01
    with pytest.raises(DeviceError, match=r"did not end in 0\.01 s"):
        trust.require_sound("cuda:0")
    assert not verdict_files()


def check_without_a_child(python):
    sys.executable = python
    with hpdev.profile() as profile, pytest.raises(DeviceError, match=FAULTS["miscompile"][1]):
        drivers.solve("opencl")
    assert not profile.events
    assert not verdict_files()


@pytest.mark.parametrize("python", ["/absent/python", None])
def test_the_cases_run_here_if_no_child_can(on_opencl, python, tmp_path):
    variables = CHECKED | WRONG_PRODUCT | {"HPDEV_CACHE_DIR": tmp_path}
    on_opencl(check_without_a_child, python=python, variables=variables)


@forked(**CHECKED)
def test_selftest_checks_again(tmp_path):
    os.environ["HPDEV_CACHE_DIR"] = str(tmp_path)
    findings_are(FAILURE, PASS)
    selftest.CHECKS = []
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert [selftest.selftest(["cuda"]) for _ in range(2)] == [False, True]
    assert "it was wrong" in printed.getvalue()


# The matrix instructions


def try_the_matrix_tile(gain):
    patch, found = pytest.MonkeyPatch(), devices.describe("opencl:0")
    patch.setattr(known_answers, "describe", lambda _: found._replace(architecture=90))
    patch.setattr(known_answers, "findings", lambda _: [{"rates": {"float64": rates.Rates(1, 1)}}])
    patch.setattr(rates, "measure", lambda *_: rates.Rates(gain, 1))
    print(list(known_answers._with_trial_of_mma("opencl:0"))[-1]["uses mma"], end="")


@pytest.mark.slow
def test_matrix_instructions_must_be_right_and_faster(on_opencl, tmp_path):
    def choice(gain, **variables):
        variables["OPENCL_FAULTS_DISGUISE"] = "gpu"
        return on_opencl(try_the_matrix_tile, gain=gain, variables=variables)

    swapped = {
        "OPENCL_FAULTS_OLD": "member % 4 * 4 + j % 4",
        "OPENCL_FAULTS_NEW": "member % 4 + j % 4 * 4",
    }
    assert (choice(1.5), choice(1.0)) == ("True", "False")
    assert choice(1.5, HPDEV_CACHE_DIR=tmp_path, **swapped) == "False"


@pytest.mark.parametrize("uses", [True, False])
@forked(CUDA_STAND_IN_DRY=1, **CHECKED)
def test_products_follow_the_verdict_on_matrix_instructions(uses, tmp_path):
    os.environ["HPDEV_CACHE_DIR"] = str(tmp_path)
    findings_are(PASS | {"uses mma": uses})
    with hpdev.profile() as profile:
        hpdev.matmul(np.ones((512, 64)), np.ones((64, 512)), device="cuda")
    assert any(" mma " in event.name for event in profile.events) == uses
    assert (_core.offered_tilings(np.dtype(float), "cuda:0")[0][3] == 12) == uses


# "auto"


def choices():
    """For a product of order 8192 in float32 and in float64, and for its solve in float32."""
    n = 8192
    works = [auto.Work(2 * n**3, 3 * n * n * size, 0, 0, size == 8) for size in (4, 8)]
    works.append(auto.Work(2 / 3 * n**3, n * n * 4, 0, 0, False, eliminates=True))
    return [auto.run_on("auto", lambda work=work: work, str) for work in works]


@pytest.mark.parametrize(
    ("single", "double", "expected"),
    [
        (50, 50, "cuda:0 cuda:0 cuda:0"),
        (12, 0.25, "cuda:0 cpu cuda:0"),  # a gaming card
        (3, 0.5, "cuda:0 cpu cpu"),
        (1.5, 0.4, "cpu cpu cpu"),  # an integrated GPU
    ],
)
@forked(**CHECKED)
def test_auto_takes_a_gpu_only_where_it_is_clearly_faster(single, double, expected, tmp_path):
    os.environ["HPDEV_CACHE_DIR"] = str(tmp_path)
    drivers.pretend_rates(pytest.MonkeyPatch())
    measured = {"float32": [single * 1e11, 1e10], "float64": [double * 1e11, 1e10]}
    findings_are(PASS | {"rates": measured})
    assert choices() == expected.split()
    assert not any(Controls().live().values())  # the choice has opened nothing


@forked(**CHECKED)
def test_auto_counts_a_slow_bus(tmp_path):
    os.environ["HPDEV_CACHE_DIR"] = str(tmp_path)
    drivers.pretend_rates(pytest.MonkeyPatch())
    findings_are(PASS | {"rates": dict.fromkeys(["float32", "float64"], (5e12, 1e8))})
    assert choices() == ["cpu"] * 3


@forked()
def test_auto_measures_that_the_stand_in_is_slower_than_its_host():
    assert choices() == ["cpu"] * 3
    assert hpdev.to_device([1.0]).device == "cpu"
    assert Controls().calls("cuLaunchKernel") > 0


@forked()
def test_auto_repeats_on_the_cpu_after_any_failure():
    drivers.pretend_rates(pytest.MonkeyPatch())
    auto.LEAST_OPERATIONS = auto.LEAST_OPERATIONS_PER_BYTE = 0
    controls, values = Controls(), np.arange(16.0).reshape(4, 4)

    def square_in_place():
        a = values.copy()
        assert_array_equal(hpdev.matmul(a, a, out=a), values @ values)

    def add_product():
        assert_array_equal(
            hpdev.gemm(values, values, values.copy(), beta=1), values @ values + values
        )

    warnings.simplefilter("ignore", RuntimeWarning)
    for job in (square_in_place, add_product, lambda: drivers.solve("auto")):
        outcomes = list(
            drivers.fail_in_turn(controls, job, "cuStreamSynchronize", is_profiled=False)
        )
        assert len(outcomes) > 2
        assert not any(problem for _, problem in outcomes)
