"""What only Windows does differently: its DLLs, open files, access lists, stacks and threads."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import threading
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from hpdev import _core
from hpdev._base import host_os
from support.compilers import HALVING, assert_works
from support.isolation import output_of

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="it is for Windows")

ODD = "a b'ü & Ж %PATH% 空🙂"
CHART = """import hpdev, os; hpdev.lyapunov(hpdev.Map("x' = a*x; a = 0.5"))\n"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / ODD).mkdir()
    return tmp_path / ODD


def test_the_cache_is_in_the_users_local_folder(folder, monkeypatch):
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("HPDEV_CACHE_DIR", "~\\kernels")
    assert Path(_core.configuration()["cache"]) == folder / "kernels"
    monkeypatch.delenv("HPDEV_CACHE_DIR")
    assert Path(_core.configuration()["cache"]) == Path(os.environ["LOCALAPPDATA"], "hpdev")


def test_any_name_for_the_cache_and_the_temporary_files(folder, monkeypatch):
    cache = folder / "new" / "cache"
    monkeypatch.setenv("HPDEV_CACHE_DIR", str(cache))
    monkeypatch.setenv("TMP", str(folder))
    assert_works()
    (entry,) = cache.iterdir()
    written = entry.stat().st_ino
    assert_works()
    assert [each.stat().st_ino for each in cache.iterdir()] == [written]

    entry.write_bytes(b"damaged")
    (cache / "0123456789abcdef.kernel").write_bytes(b"old")
    monkeypatch.setenv("HPDEV_CACHE_MB", "0")
    assert_works()
    assert list(cache.iterdir()) == [entry]
    assert entry.stat().st_size > 1000


def test_a_cache_that_others_can_write_is_not_used(folder, monkeypatch):
    security, rights, access_list = ctypes.windll.advapi32, ctypes.c_void_p(), 4
    convert = security.ConvertStringSecurityDescriptorToSecurityDescriptorW
    assert convert("D:(A;OICI;FA;;;WD)", 1, ctypes.byref(rights), None)  # all rights for everyone
    assert security.SetFileSecurityW(str(folder), access_list, rights)
    monkeypatch.setenv("HPDEV_CACHE_DIR", str(folder))
    with pytest.warns(Warning, match="others can write to it") as caught:
        assert_works()
    assert str(folder) in str(caught[0].message)
    assert not list(folder.iterdir())


def test_a_process_removes_its_dlls_and_those_of_one_that_was_killed(folder):
    output_of(CHART + "os._exit(0)", TMP=folder)
    assert [path.name for path in folder.glob("*/*")] == ["kernel.so"]
    (folder / "hpdev-scratch-notes").mkdir()
    output_of(CHART, TMP=folder)
    assert [path.name for path in folder.iterdir()] == ["hpdev-scratch-notes"]


def test_a_failed_compile_says_why(folder, monkeypatch):
    monkeypatch.setenv("HPDEV_CC", str(folder / "zig"))
    with pytest.raises(hpdev.DeviceError, match=r"not a program.*hpdev\[cc\]"):
        assert_works()
    monkeypatch.setenv("HPDEV_CC", sys.executable)
    with pytest.raises(hpdev.DeviceError, match=r"It printed:\n\S"):
        assert_works()


def test_a_library_is_found_by_its_path_or_on_path(folder):
    shutil.copy(Path(sys.base_prefix, "python3.dll"), folder / "other.dll")
    program = """
import hpdev, os
for name in ("absent.dll", "other.dll", os.environ["PATH"].split(";")[0] + "/other.dll"):
    os.environ["HPDEV_OPENCL_LIBRARY"] = name
    try:
        hpdev.matmul([1], [1], device="opencl")
    except hpdev.DeviceError as problem:
        print("it lacks cl" in str(problem))
"""
    found = output_of(program, PATH=f"{folder};{os.environ['PATH']}")
    assert found.split() == ["False", "True", "True"]


@pytest.mark.parametrize("order", [1, -1], ids=["before", "after"])
def test_another_copy_of_openmp_lives_beside_ours(order, folder):
    """MKL and PyTorch bring one, and either of two copies would end the process."""
    (ours,) = Path(hpdev.__file__).parents[1].glob("hpdev.libs/libomp*.dll")
    other = shutil.copy(ours, folder / "libiomp5md.dll")
    lines = [
        f"import ctypes; print(ctypes.CDLL({str(other)!a}).omp_get_max_threads())",
        "import hpdev; print(hpdev._core.configuration()['threads'])",
    ]
    found = output_of("\n".join(lines[::order]), OMP_NUM_THREADS=3, KMP_DUPLICATE_LIB_OK=None)
    assert found.split() == ["3", "3"]


def test_saving_waits_for_a_reader_or_says_that_there_is_one(folder, monkeypatch):
    old, new = (hpdev.lyapunov(hpdev.Map(f"x' = a*x; a = {a}")) for a in (0.5, 0.25))
    old.save(path := folder / "chart.npz")
    with path.open("rb") as reader:
        with monkeypatch.context() as patch:
            patch.setattr("hpdev._base.windows.PATIENCE_SECONDS", 0)
            with pytest.raises(PermissionError, match=r"has the file open.*chart\.npz"):
                new.save(path)
        assert_array_equal(hpdev.load(path).exponents, old.exponents)
        threading.Timer(0.2, reader.close).start()
        new.save(path)
    assert_array_equal(hpdev.load(path).exponents, new.exponents)
    assert list(folder.iterdir()) == [path]


@pytest.mark.parametrize("name", [ODD, "~draft", "~\\c", "~/c"])
def test_any_name_for_a_chart(name, folder, monkeypatch):
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.chdir(folder)
    hpdev.lyapunov(HALVING).save(name)
    assert os.listdir(folder) == ["c" if name.endswith("c") else name]
    assert_allclose(hpdev.load(name).exponents, [np.log(0.5)])


def test_ctrl_c_stops_a_chart_and_the_next_one_works():
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        hpdev.lyapunov(hpdev.systems.henon, {"a": np.full(500, 1.4)}, time=10**9, progress=False)
    assert_works()


def test_a_crash_is_told_from_an_exit():
    leave = "import ctypes, sys; ctypes.windll.kernel32.ExitProcess(int(sys.argv[1], 0))"
    codes = ["0xC0000005", "3"]
    endings = [subprocess.run([sys.executable, "-c", leave, code]).returncode for code in codes]
    assert list(map(host_os.name_crash, endings)) == ["exception 0xc0000005", None]


def test_the_callers_rounding_is_ignored_and_kept():
    control, upward, rounding = ctypes.cdll.ucrtbase._controlfp, 0x200, 0x300
    a, b = np.random.default_rng(0).normal(size=(2, 40, 40))
    expected = hpdev.matmul(a, b)
    control(upward, rounding)
    try:
        product, kept = hpdev.matmul(a, b), control(0, 0) & rounding
    finally:
        control(0, rounding)
    assert kept == upward
    assert_array_equal(product, expected)


def test_exact_solutions_are_rounded_once():
    """Windows starts a thread with `long double` cut to the digits of a double."""
    a = np.random.default_rng(0).integers(-(10**6), 10**6, (12, 12))
    x = np.arange(1, 13)
    assert_array_equal(hpdev.eliminate(7 * a, a @ x).solution, [float(Fraction(k, 7)) for k in x])


def test_large_frames_sines_and_threads():
    """Each unit rests where sin(x) = a*cos(x), with the exponent -sqrt(1 + a*a)."""
    units = hpdev.ODE("x[i]' = a*cos(x[i]) - sin(x[i]) for i in 1..N; N = 600; a = 0")
    a = np.linspace(0, 1, 40)
    chart = hpdev.lyapunov(units, {"a": a}, x0=np.zeros(600), count=1, time=1, transient=20)
    assert_allclose(chart.exponents[:, 0], -np.hypot(1, a), rtol=1e-4)
