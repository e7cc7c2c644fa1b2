"""python -m hpdev selftest, and the plan of make gpu-check."""

import os
import re
import runpy
import subprocess
import sys
import tarfile

import pytest

import hpdev
from hpdev._bench import selftest
from support.paths import ROOT, TESTS


@pytest.fixture(autouse=True)
def _smallest_sizes(monkeypatch):
    monkeypatch.setattr(selftest, "ENOUGH_SECONDS", 0)
    monkeypatch.setenv("HPDEV_ISA", "")


def verdicts(text):
    return re.findall(r"(?m)^  (\w+) +\w+ +(ok|FAILED)", text)


def test_the_host_passes_and_shows_its_speed(capsys):
    assert selftest.selftest(["cpu"])
    text = capsys.readouterr().out
    assert set(verdicts(text)) == {("matmul", "ok"), ("solve", "ok"), ("lyapunov", "ok")}
    assert (text.count("GFLOP/s"), text.count("points a second")) == (4, 2)


def wrong_product(a, b, *out, **options):
    product = hpdev.matmul(a, b, *out, **options)
    if isinstance(product, hpdev.DeviceArray):
        values = product.numpy()
        values[-1, 3] += 1
        product[...] = values
    return product


def wrong_solution(a, b, **options):
    return hpdev.solve(a.T, b, **options)


def wrong_chart(system, *sweep, **options):
    name, value = next(iter(system.params.items()))
    return hpdev.lyapunov(system.replace(params={name: 0.98 * value}), *sweep, **options)


@pytest.mark.parametrize(
    ("job", "wrong"),
    [("matmul", wrong_product), ("solve", wrong_solution), ("lyapunov", wrong_chart)],
)
def test_a_wrong_answer_is_found(job, wrong, monkeypatch, capsys):
    monkeypatch.setattr(selftest, job, wrong)
    assert not selftest.selftest(["cpu"])
    text = capsys.readouterr().out
    assert {name for name, verdict in verdicts(text) if verdict == "FAILED"} == {job}
    assert text.endswith("FAILED on cpu\n")


def test_a_missing_device_is_an_error_of_one_line():
    done = subprocess.run(
        [sys.executable, "-m", "hpdev", "selftest", "--device", "cuda"],
        env=os.environ | {"HPDEV_CUDA_LIBRARY": os.devnull},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert re.fullmatch("hpdev: device 'cuda' is not available: .*\n", done.stderr)


def test_gpu_check_keeps_its_logs_in_one_archive(tmp_path, capsys):
    check = runpy.run_path(ROOT / "tools/gpu_check.py")["Check"](tmp_path, tmp_path / "out")
    assert check.run("one step", [sys.executable, "-c", "print(6 * 7)"], 60)
    assert not check.run("endless", [sys.executable, "-c", "while True: pass"], 0)
    assert check.conclude() == 1
    (only,) = (tmp_path / "out").iterdir()
    with tarfile.open(only) as archive:
        texts = {name: archive.extractfile(name).read().decode() for name in archive.getnames()}
    assert texts["gpu-check/one-step.log"] == "42\n"
    assert re.search("one step +passed.*\nendless +FAILED", texts["gpu-check/summary.txt"])
    assert str(only) in capsys.readouterr().out


def would_run_on_cuda(item):
    only = item.get_closest_marker("backends")
    return "device" in item.fixturenames and (not only or "cuda" in only.args)


def name_of(path):
    """As gpu_check.py names a module: "linalg/lu" for tests/linalg/test_lu.py."""
    return path.relative_to(TESTS).with_suffix("").as_posix().replace("/test_", "/")


def test_gpu_check_names_each_module_that_runs_on_devices(request):
    """Of those that this run has collected: to collect them all again would take seconds."""
    groups = runpy.run_path(ROOT / "tools/gpu_check.py")["TEST_GROUPS"]
    named = {module for group in groups.values() for module in group}
    needed = {name_of(item.path) for item in request.session.items if would_run_on_cuda(item)}
    assert needed <= named <= set(map(name_of, TESTS.rglob("test_*.py")))
