"""The kernel cache: its entries, its folder and its cap, and the kernels that stay loaded."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from hpdev import Map, lyapunov
from support.compilers import HALVING, assert_works, quick_compiler, twin, twin_compiler


@pytest.fixture
def cache(tmp_path, monkeypatch):
    folder = tmp_path / "new" / "кэш 'of' $kernels"
    monkeypatch.setenv("HPDEV_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def compilations(cache, tmp_path, monkeypatch):
    """Counts the runs of a compiler that HPDEV_CC names."""
    log = tmp_path / "runs"
    log.touch()
    compiler = quick_compiler(tmp_path / "my cc", f"echo >> {shlex.quote(str(log))}")
    monkeypatch.setenv("HPDEV_CC", compiler)
    return lambda: log.stat().st_size


@pytest.fixture
def twins(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("HPDEV_CC", twin_compiler(tmp_path / "cc"))


EIGHT_AT_ONCE = """
import math, os, hpdev
for _ in range(8):
    if os.fork() == 0:
        chart = hpdev.lyapunov(hpdev.Map("x' = a*x; a = 0.5"))
        os._exit(not math.isclose(chart.exponents[0], math.log(0.5)))
assert not any([os.wait()[1] for _ in range(8)])
"""


def test_eight_processes_fill_a_cold_cache_and_a_later_one_compiles_nothing(compilations, cache):
    assert_works()  # so that the compiler is quick from now on
    shutil.rmtree(cache)
    subprocess.run([sys.executable, "-c", EIGHT_AT_ONCE], check=True, timeout=120)
    before = compilations()
    assert_works()
    assert compilations() == before > 1
    assert len(list(cache.iterdir())) == 1
    assert cache.stat().st_mode & 0o777 == 0o700


def test_values_and_names_are_not_in_the_program(compilations):
    assert_works()
    assert_works(HALVING.replace(params={"a": 0.25}, x0=[3]))
    lyapunov(Map("other' = rate*other; rate = 1"), {"rate": [0.1, 0.2]}, time=7, bound=5)
    assert compilations() == 1
    lyapunov(HALVING, dtype=np.float32)
    assert compilations() == 2


def rewrite(change):
    return lambda entry: entry.write_bytes(change(entry.read_bytes()))


DAMAGE = {
    "cut": rewrite(lambda b: b[:-2000]),
    "emptied": rewrite(lambda b: b""),
    "overwritten": rewrite(lambda b: b[:-2000] + bytes(1000) + b[-1000:]),
    "open to others": lambda entry: entry.chmod(0o666),
    "a pipe": lambda entry: (entry.unlink(), os.mkfifo(entry, 0o600)),
}
if os.geteuid() == 0:
    DAMAGE["another user's"] = lambda entry: os.chown(entry, 12345, -1)


@pytest.mark.parametrize("damage", DAMAGE)
def test_an_entry_that_cannot_be_trusted_is_compiled_again(compilations, cache, damage):
    assert_works()
    (entry,) = cache.iterdir()
    DAMAGE[damage](entry)
    assert_works()
    assert_works()
    assert compilations() == 2


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_folder_that_others_can_write_is_not_used(compilations, cache, tmp_path, is_linked):
    cache.parent.mkdir()
    folder = tmp_path / "elsewhere" if is_linked else cache
    folder.mkdir()
    folder.chmod(0o777)
    if is_linked:
        cache.symlink_to(folder)
    with pytest.warns(RuntimeWarning, match="others can write"):
        assert_works()
    assert not list(folder.iterdir())


def test_an_unusable_cache_only_costs_time(compilations, cache):
    cache.parent.touch()
    with pytest.warns(RuntimeWarning, match="HPDEV_CACHE_DIR"):
        assert_works()


def test_a_tilde_in_the_cache_folder_is_the_home_folder(compilations, monkeypatch, tmp_path):
    home = tmp_path / "-дом 'of' \"mine\""
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("HPDEV_CACHE_DIR", "~/kernels")
    assert_works()
    assert len(list((home / "kernels").iterdir())) == 1


def make_old(path, days):
    then = time.time() - 86400 * days
    os.utime(path, (then, then))


def plant(folder, name, days, size=400_000):
    (folder / name).write_bytes(bytes(size))
    make_old(folder / name, days)
    return folder / name


def test_the_cap_removes_the_least_recently_used_and_nothing_foreign(twins, cache, monkeypatch):
    monkeypatch.setenv("HPDEV_CACHE_MB", "1")
    assert_works(twin(0))
    (used,) = cache.iterdir()
    make_old(used, 9)
    stem = "0123456789abcdef"
    foreign = ["thesis.kernel", f"{stem}.kernel.backup", f"{stem}0.kernel", f"{stem}.tuning"]
    room = 990_000 - 2 * used.stat().st_size  # beside the two twins
    kept = {plant(cache, name, 20) for name in foreign} | {plant(cache, f"{stem}.kernel", 1, room)}
    for name in (f"{stem}.helper", f"{stem}.kernel.draft-AbC123", f"{stem[::-1]}.kernel"):
        plant(cache, name, 5, size=600_000)
    assert_works(twin(0))
    before = set(cache.iterdir())
    assert len(before) == 9
    assert_works(twin(1))
    assert set(cache.iterdir()) & before == kept | {used}


def test_the_newest_entry_stays_under_any_cap(twins, cache, monkeypatch):
    monkeypatch.setenv("HPDEV_CACHE_MB", "0")
    for number in range(3):
        assert_works(twin(number))
        assert len(list(cache.iterdir())) == 1


@pytest.mark.parametrize("cap", ["1GB", "-1", "0.5", "9" * 30])
def test_a_cap_that_is_no_number_of_megabytes(cap, monkeypatch):
    monkeypatch.setenv("HPDEV_CACHE_MB", cap)
    with pytest.raises(ValueError, match=f"HPDEV_CACHE_MB is '{cap}'"):
        lyapunov(HALVING)


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="it lists loaded files on Linux")
def test_the_last_kernels_stay_loaded_but_not_all(twins, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))

    def loaded_after_a_chart(number):
        assert_works(twin(number))
        lines = Path("/proc/self/maps").read_text().splitlines()
        return {line.partition(str(scratch))[2] for line in lines if str(scratch) in line}

    descriptors = len(os.listdir("/proc/self/fd"))
    for number in range(12):
        loaded = loaded_after_a_chart(number)
    assert 1 < len(loaded) <= 8
    assert loaded_after_a_chart(number) == loaded
    assert len(os.listdir("/proc/self/fd")) <= descriptors
