"""A chart's kernel that a device has miscompiled is refused. Faults are planted in its source."""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hpdev
from hpdev import DeviceError
from hpdev._device import auto
from support import drivers

FLOW = hpdev.ODE("x' = y; y' = -x - a*y + x*y/4; a = 1; x(0) = 1; y(0) = 0")
MAP = hpdev.Map("x' = 1 - a*x^2 + y; y' = 0.3*x; a = 1; x(0) = 0.1; y(0) = 0.1")
SWEEP = {"a": np.linspace(0, 1, 20)}
SLIGHTLY = "HP_LITERAL(1.001) * "
# The system and its options; a text of the source and what it becomes; the message.
MISCOMPILES = {
    "a right side": (FLOW, {}, "    s[0] = ", f"f[1] *= {SLIGHTLY}1; s[0] = ", r"y is -?\d"),
    "a tangent": (FLOW, {}, "    w[1] = ", f"w[1] = {SLIGHTLY}", "a tangent vector is"),
    "the trace": (FLOW, {}, "    return s[", f"return {SLIGHTLY}s[", "growth of a volume is"),
    "a dropped store": (FLOW, {}, " growth[k].stretch = hp_multiply(", "hp_multiply(", "tangent"),
    "the clock": (FLOW, {}, "orbit->t = hp_add(orbit->t, elapsed);", "", "longest step .* is 0"),
    "NaN": (FLOW, {}, "    s[0] = ", "f[1] = hp_sqrt(-HP_ONE); s[0] = ", "longest step .* is 0"),
    "the start": (FLOW, {}, "hp_copy(orbit->x, orbit->input.start);", "", "t = 0, x is 0, .* 1"),
    "RK4": (FLOW, {"dt": 0.1}, "    w[1] = ", f"w[1] = {SLIGHTLY}", "a tangent vector is"),
    "float32": (FLOW, {"dtype": "f4"}, "    s[0] = ", "f[1] *= 1.1f; s[0] = ", r"y is -?\d"),
    "a map": (MAP, {}, "hp_copy(orbit->x, image);", "orbit->x[0] = image[0];", "y is 0.1,"),
}


def plant(name):
    system, options, old, new, message = MISCOMPILES[name]
    os.environ |= {"OPENCL_FAULTS_OLD": old, "OPENCL_FAULTS_NEW": new}
    return system, options | {"progress": False}, message


def refuse_and_keep_nothing(name):
    system, options, message = plant(name)
    with pytest.raises(DeviceError, match=f"opencl:0 .* compiled this chart wrongly: .*{message}"):
        hpdev.lyapunov(system, SWEEP, device="opencl", **options)
    assert not list(Path(os.environ["HPDEV_CACHE_DIR"]).glob("*.kernel"))


@pytest.mark.slow_cases
@pytest.mark.parametrize("name", MISCOMPILES)
def test_a_miscompile_is_refused_and_not_cached(on_opencl, name, tmp_path):
    on_opencl(refuse_and_keep_nothing, name=name, variables={"HPDEV_CACHE_DIR": tmp_path})


def fall_back():
    system, options, _ = plant("a map")
    drivers.pretend_rates(pytest.MonkeyPatch())
    auto.LEAST_OPERATIONS = 0
    sweep = {"a": np.linspace(1, 1.4, 10_000)}
    with pytest.warns(RuntimeWarning, match="chart wrongly.*the CPU takes") as seen:
        charts = [hpdev.lyapunov(system, sweep, time=500, **options) for _ in range(2)]
    assert len(seen) == 1
    for chart in charts:
        assert chart.settings["device"] == "cpu"
        assert_allclose(chart.exponents.sum(axis=-1), np.log(0.3))


@pytest.mark.slow
def test_auto_takes_the_cpu_with_one_warning(on_opencl, tmp_path):
    on_opencl(fall_back, variables={"HPDEV_CACHE_DIR": tmp_path, "OPENCL_FAULTS_DISGUISE": "gpu"})


def kernels_of(call):
    with hpdev.profile() as profile:
        call()
    return {event.name for event in profile.events if event.phase == "kernel"}


@pytest.mark.once_per_backend
@pytest.mark.backends("opencl", "cuda", "omp-target")
def test_only_a_new_kernel_is_checked(device, tmp_path, monkeypatch):
    monkeypatch.setenv("HPDEV_CACHE_DIR", str(tmp_path))
    checked = ["hp_inspect" in kernels_of(lambda: drivers.chart(device)) for _ in range(2)]
    assert checked == [True, False]


@pytest.mark.once_per_backend
@pytest.mark.backends("opencl", "cuda")
@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::hpdev.FailedChartWarning")
@pytest.mark.parametrize(
    "system",
    [
        hpdev.ODE("x' = (1 - cos(y))/y^2 - x; y' = x/1000 - y; x(0) = 1; y(0) = 1e-3"),
        hpdev.ODE("x'' = -1e38*x/(x^2 + 1)^1.5; x(0) = 5.25e12; x'(0) = 0"),
        hpdev.Map("x' = 20*x*exp(-x/1e6) + y/1000; y' = sin(1e5*x); x(0) = 1e6; y(0) = 0"),
    ],
)
def test_a_device_is_not_blamed_for_what_float32_loses(device, system):
    assert hpdev.lyapunov(system, time=40, dtype="f4", device=device).settings["device"] == device


@pytest.mark.once_per_backend
@pytest.mark.backends("opencl")
def test_a_kernel_whose_points_could_not_start_is_checked_later(device, tmp_path, monkeypatch):
    monkeypatch.setenv("HPDEV_CACHE_DIR", str(tmp_path))
    system = hpdev.Map("x' = x/2; x(0) = sqrt(a); a = -1")

    def is_kept():  # A GPU also keeps the program that gives its verdicts.
        return any(b"KERNEL(hp_advance" in path.read_bytes() for path in tmp_path.glob("*.kernel"))

    with pytest.warns(hpdev.FailedChartWarning):
        hpdev.lyapunov(system, {"a": [-1]}, device=device)
    assert not is_kept()
    hpdev.lyapunov(system, {"a": [1]}, device=device)
    assert is_kept()
