"""Charts where every folder that hpdev writes to is mounted noexec, as on many clusters.

The mount is real, and lies in a namespace that only one child process sees.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import hpdev
from support.compilers import HALVING, assert_works, write_program
from support.isolation import run_alone

UNSHARE = ["unshare", "--map-root-user", "--mount", "sh", "-c"]


@pytest.fixture
def run_under_noexec(tmp_path, monkeypatch):
    """Calls a function of this module in a process whose TMPDIR and cache are on the mount."""
    folder = tmp_path / "mount"
    folder.mkdir()
    mount = f"mount -t tmpfs -o noexec none {shlex.quote(str(folder))}"
    if subprocess.run(shlex.join([*UNSHARE, mount]), shell=True, capture_output=True).returncode:
        pytest.skip("this machine gives a process no mounts of its own")
    launcher = tmp_path / "python"
    inside = shlex.join([*UNSHARE, f'{mount} && exec "$0" "$@"', sys.executable])
    launcher.write_text(f'#!/bin/sh\nexec {inside} "$@"\n')
    launcher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(launcher))
    folders = {"TMPDIR": folder, "XDG_CACHE_HOME": folder, "HPDEV_CACHE_DIR": folder / "cache"}
    return lambda function, **arguments: run_alone(function, arguments, **folders)


def two_charts(device):
    """Each must run its own kernel, though the second's copy gets the first's descriptor."""
    folder = Path(os.environ["TMPDIR"])
    assert os.statvfs(folder).f_flag & os.ST_NOEXEC
    assert_works(HALVING, device=device)
    descriptors = os.listdir("/proc/self/fd")
    assert_works(hpdev.Map("x' = a*sin(x); a = 0.25"), device=device)
    assert os.listdir("/proc/self/fd") == descriptors
    assert len(list(folder.glob("cache/*.kernel"))) >= 2
    assert not list(folder.glob("hpdev-*"))


@pytest.mark.backends("cpu", "omp-target")
@pytest.mark.once_per_backend
def test_charts_run_from_memory(run_under_noexec, device):
    run_under_noexec(two_charts, device=str(device))


def chart_without_proc():
    """A copy in memory is reached through /proc, which an empty mount hides here."""
    subprocess.run(["mount", "-t", "tmpfs", "none", "/proc"], check=True)
    with pytest.raises(hpdev.DeviceError, match=r"mounted noexec.*set TMPDIR"):
        assert_works(device="cpu")
    assert not list(Path(os.environ["TMPDIR"]).glob("hpdev-*"))


def test_the_error_says_what_to_do_where_memory_is_no_way(run_under_noexec, tmp_path, monkeypatch):
    monkeypatch.setenv("HPDEV_CC", write_program(tmp_path / "cc", 'echo library > "$out"'))
    run_under_noexec(chart_without_proc)
