"""The run-time compiler and the kernel cache."""

import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hpdev
from hpdev import ODE, Map, lyapunov

HALVING = Map("x' = a*x; a = 0.5")


def assert_works(system=HALVING):
    assert_allclose(lyapunov(system).exponents, [np.log(system.params["a"])])


def write_program(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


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
    body = f'echo >> {shlex.quote(str(log))}; exec cc "$@"'
    monkeypatch.setenv("HPDEV_CC", write_program(tmp_path / "my cc", body))
    return lambda: log.stat().st_size


def test_a_later_process_compiles_nothing(compilations, cache):
    assert_works()
    program = 'import hpdev; hpdev.lyapunov(hpdev.Map("x\' = a*x; a = 0.5"))'
    subprocess.run([sys.executable, "-c", program], check=True)
    assert compilations() == 1
    assert cache.stat().st_mode & 0o777 == 0o700


def test_values_and_names_are_not_in_the_program(compilations):
    assert_works()
    assert_works(HALVING.replace(params={"a": 0.25}, x0=[3]))
    lyapunov(Map("other' = rate*other; rate = 1"), {"rate": [0.1, 0.2]}, time=7, bound=5)
    assert compilations() == 1
    lyapunov(HALVING, dtype=np.float32)
    assert compilations() == 2


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-2000], lambda b: b"", lambda b: b[:-2000] + bytes(1000) + b[-1000:]]
)
def test_a_damaged_entry_is_compiled_again(compilations, cache, damage):
    assert_works()
    (entry,) = cache.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert_works()
    assert_works()
    assert compilations() == 2


def test_a_folder_that_others_can_write_is_not_used(cache):
    cache.mkdir(parents=True)
    cache.chmod(0o777)
    with pytest.warns(RuntimeWarning, match="others can write"):
        assert_works()
    assert not list(cache.iterdir())


def test_an_unusable_cache_only_costs_time(cache):
    cache.parent.touch()
    with pytest.warns(RuntimeWarning, match="HPDEV_CACHE_DIR"):
        assert_works()


def test_a_missing_compiler_says_what_to_install(cache, tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("HPDEV_CC", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(hpdev.DeviceError, match=r"C compiler.*apt install gcc"):
        lyapunov(HALVING)
    hpdev.show_config()
    assert "apt install gcc" in capsys.readouterr().out
    assert HALVING.rhs([4]) == [2]


def test_a_named_compiler_is_never_swapped(cache, monkeypatch):
    monkeypatch.setenv("HPDEV_CC", "no-such-cc")
    with pytest.raises(hpdev.DeviceError, match="HPDEV_CC is 'no-such-cc'"):
        lyapunov(HALVING)


def test_a_failed_compile_shows_its_output_and_leaves_nothing(cache, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch space"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with monkeypatch.context() as patch:
        patch.setenv("HPDEV_CC", write_program(tmp_path / "cc", "echo out of order >&2; exit 1"))
        with pytest.raises(hpdev.DeviceError, match="out of order"):
            lyapunov(HALVING)
    assert_works()
    assert not list(scratch.iterdir())


@pytest.mark.skipif(not shutil.which("clang"), reason="clang is not installed")
@pytest.mark.parametrize("options", [{}, {"dt": 0.01, "dtype": "float32"}], ids=str)
@pytest.mark.backends("cpu")
def test_clang_compiles_the_kernels(device, options, monkeypatch):
    monkeypatch.setenv("HPDEV_CC", "clang")
    chart = lyapunov(ODE("x'' = -0.5*x' - x + cos(t)"), device=device, **options)
    assert_allclose(chart.exponents, [-0.25, -0.25], atol=1 / 1000)


def test_source_is_a_whole_program_without_the_users_text(tmp_path):
    source = ODE("Zebra' = -Quagga*Zebra  # */ Okapi\nQuagga = 2").source("cpu")
    assert not any(word in source for word in ("Zebra", "Quagga", "Okapi"))
    (tmp_path / "kernel.c").write_text(source)
    subprocess.run(["cc", "-fsyntax-only", "-w", tmp_path / "kernel.c"], check=True)


def test_a_tilde_in_the_cache_folder_is_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HPDEV_CACHE_DIR", "~/kernels")
    hpdev.lyapunov(hpdev.systems.logistic)
    assert len(list((tmp_path / "kernels").iterdir())) == 1
