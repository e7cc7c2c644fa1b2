"""The run-time compiler and the kernel cache."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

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


@pytest.fixture
def empty_path(cache, tmp_path, monkeypatch):
    monkeypatch.delenv("HPDEV_CC", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))


def test_a_missing_compiler_says_what_to_install(empty_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ziglang", None)
    advice = r"C compiler.*hpdev\[cc\].*apt install gcc"
    with pytest.raises(hpdev.DeviceError, match=advice):
        lyapunov(HALVING)
    hpdev.show_config()
    assert re.search(advice, capsys.readouterr().out)
    assert HALVING.rhs([4]) == [2]


@pytest.fixture
def install_zig(tmp_path, monkeypatch):
    """Installs a ziglang whose program only prints its arguments, and returns that program."""

    def install():
        package = tmp_path / "packages" / "ziglang"
        package.mkdir(parents=True)
        (package / "__init__.py").write_text("raise AssertionError('it must not be imported')")
        monkeypatch.syspath_prepend(package.parent)
        return write_program(package / "zig", 'echo "$@"; exit 1')

    return install


def test_zig_is_found_as_soon_as_it_is_installed(empty_path, install_zig, monkeypatch, capsys):
    hpdev.show_config()
    zig = install_zig()
    hpdev.show_config()
    assert capsys.readouterr().out.count(zig) == 1
    monkeypatch.setenv("HPDEV_ISA", "portable")
    with pytest.raises(hpdev.DeviceError, match="cc -mcpu=baseline"):
        lyapunov(HALVING)


def test_zig_comes_last_unless_it_is_named(cache, install_zig, tmp_path, monkeypatch):
    zig = install_zig()
    monkeypatch.delenv("HPDEV_CC", raising=False)
    assert_works()
    monkeypatch.setenv("PATH", str(tmp_path))
    write_program(tmp_path / "cc", "exit 1")
    monkeypatch.setenv("HPDEV_CC", "zig")
    with pytest.raises(hpdev.DeviceError, match=re.escape(f"{zig} could not compile")):
        lyapunov(HALVING)


def test_zig_gets_the_environment_but_not_the_users_caches(cache, tmp_path, monkeypatch):
    """It may be a cluster's wrapper."""
    script = 'echo "<$ZIG_ROOT, $ZIG_LOCAL_CACHE_DIR>"; exit 1'
    monkeypatch.setenv("HPDEV_CC", write_program(tmp_path / "zig", script))
    monkeypatch.setenv("ZIG_ROOT", "kept")
    monkeypatch.setenv("ZIG_LOCAL_CACHE_DIR", "theirs")
    with pytest.raises(hpdev.DeviceError, match=r"<kept, /.*hpdev"):
        lyapunov(HALVING)


def test_a_named_compiler_is_never_swapped(cache, monkeypatch):
    monkeypatch.setenv("HPDEV_CC", "no-such-cc")
    with pytest.raises(hpdev.DeviceError, match="HPDEV_CC is 'no-such-cc'"):
        lyapunov(HALVING)


def test_a_failed_compile_shows_its_output_and_leaves_nothing(cache, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch space"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    mess = 'for folder in "$TMPDIR"/hpdev-*; do mkdir -p "$folder/a/b"; done'
    mess += "; echo out of order >&2; exit 1"
    with monkeypatch.context() as patch:
        patch.setenv("HPDEV_CC", write_program(tmp_path / "cc", mess))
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


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="it lists loaded files on Linux")
def test_the_last_kernels_stay_loaded_but_not_all(cache, tmp_path, monkeypatch):
    """Bytes after a library's end make it another binary, and cost no compile."""
    built, scratch = shlex.quote(str(tmp_path / "built")), tmp_path / "scratch"
    body = f"""
        for word; do [ "$last" = -o ] && out=$word; last=$word; done
        [ -e {built} ] || {{ cc "$@" && cp "$out" {built}; }}
        echo >> {built}; cp {built} "$out"
    """
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))

    def loaded_after_a_chart(compiler):
        monkeypatch.setenv("HPDEV_CC", compiler)
        assert_works()
        lines = Path("/proc/self/maps").read_text().splitlines()
        return {line.partition(str(scratch))[2] for line in lines if str(scratch) in line}

    for number in range(20):
        compiler = write_program(tmp_path / f"cc{number}", body)
        loaded = loaded_after_a_chart(compiler)
    assert 1 < len(loaded) <= 8
    assert loaded_after_a_chart(compiler) == loaded
