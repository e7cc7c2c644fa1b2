"""What -o writes, what it refuses, and how a finished chart survives a failure."""

import errno
import os
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

import hpdev
from support.cli import HENON, LINE, assert_is_the_line, error_of

pytestmark = pytest.mark.usefixtures("_in_an_empty_folder")


@pytest.fixture
def after_computing(around_computing):
    def install(mishap):
        def compute_and_suffer(call):
            chart = call()
            mishap()
            return chart

        around_computing(compute_and_suffer)

    return install


@pytest.fixture
def _no_computing(around_computing):
    around_computing(lambda _: pytest.fail("the chart was computed before the check"))


# Pictures


def test_a_picture_is_that_of_plot_and_may_come_with_the_data(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)  # which would look for a display
    assert run(f"{LINE} --show 1 -o c.PNG -o c.npz --output c.pdf").code == 0
    figure = Figure(layout="constrained")
    hpdev.load("c.npz").plot(figure.add_subplot(), show=1)
    figure.savefig("expected.png", dpi=150)
    np.testing.assert_array_equal(imread("c.PNG"), imread("expected.png"))
    assert Path("c.pdf").read_bytes().startswith(b"%PDF")
    assert_is_the_line("c.npz")


@pytest.mark.parametrize(
    "options",
    [
        "henon --kind orbit --show t,x,y",
        "henon --kind angles --sweep a=1:1.4:3 --threshold 0.01",
        "lorenz --kind kneadings --sweep r=20:30:3 --sweep b=2:3:2",
        "logistic --kind periods --sweep r=3:4:3 --observe x=x --show x.max",
    ],
)
def test_each_kind_is_drawn(options, run):
    assert run(f"chart {options} -o c.png").code == 0
    assert imread("c.png").std() > 0.02


def test_a_fine_grid_gets_a_pixel_for_each_point(run):
    assert run("chart henon --sweep a=0:1:1100 --sweep b=0:0.3:2 --time 10 -o c.png").code == 0
    assert imread("c.png").shape[1] > 1.3 * 1100  # labels and the bar take their share


# A bad -o is found first


@pytest.mark.usefixtures("_no_computing")
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "needs a file to go to"),
        ("-o c.npz -o missing/c.png", "there is no folder"),
        ("-o dangling.npz", "there is no folder"),
        ("-o folder.png", "names a folder"),
        ("-o new.npz/", "names a folder"),
        ("-o map.txt/c.npz", "Not a directory"),
        ("-o ./map.txt", "it is the file of equations"),
        ("-o link.npz", "it is the file of equations"),
        ("-o pipe.npz", "not a regular file"),
        (f"-o {'c' * 300}.png", "too long"),
        ("-o c.xls", "must end in .npz or .csv"),
        ("-o c", "must end in .npz"),
        ("-o c.png --show regim", "show must be 'regime'"),
        ("-o c.png --show 2", "an exponent from 0 to 1"),
        ("-o c.png --sweep b=0:1:3 --sweep x=0:1:4", "not one of shape (5, 3, 4)"),
        ("-o c.png --sweep b=0:1:3 --kind orbit", "a bifurcation diagram has one axis"),
        ("-o c.png --kind angles --show histogram", "pass --bins"),
    ],
)
def test_a_bad_output_is_refused_before_computing(options, cause, run):
    Path("map.txt").write_text(HENON)
    Path("folder.png").mkdir()
    Path("link.npz").symlink_to("map.txt")
    Path("dangling.npz").symlink_to("missing/c.npz")
    os.mkfifo("pipe.npz")
    before = sorted(os.listdir())
    assert cause in error_of(run(f"chart map.txt --map --sweep a=1:1.4:5 --time 1e12 {options}"))
    assert sorted(os.listdir()) == before


def refuse(code):
    def call(*_, **__):
        raise OSError(code, os.strerror(code))

    return call


@pytest.mark.usefixtures("_no_computing")
def test_what_may_not_be_written_is_refused_before_computing(run, monkeypatch):
    # Permissions do not stop root, who runs the tests in a container.
    Path("old.png").touch()
    monkeypatch.setattr(os, "access", lambda *_: False)
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse(errno.EACCES))
    assert "old.png: it is read-only" in error_of(run(f"{LINE} -o old.png"))
    assert "is not writable (Permission denied)" in error_of(run(f"{LINE} -o new.png"))


@pytest.mark.usefixtures("_no_computing")
def test_a_picture_without_matplotlib_names_the_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    assert "hpdev[plot]" in error_of(run(f"{LINE} -o c.png"), code=1)


# A finished chart is not lost


def saved_in(message):
    return Path(re.search(r"saved in (.*\.npz)", message)[1])


@pytest.mark.parametrize("name", ["c.png", "c.npz"])
def test_a_chart_is_rescued_if_its_folder_goes(name, run, after_computing):
    os.mkdir("results")
    after_computing(lambda: os.rmdir("results"))
    message = error_of(run(f"{LINE} -o results/{name}"), code=1)
    assert f"cannot write results/{name}: No such file" in message
    assert_is_the_line(saved_in(message))


def test_a_full_disk_keeps_the_old_picture_and_the_chart(run, monkeypatch, tmp_path_factory):
    home, sync = tmp_path_factory.mktemp("home"), os.fsync
    monkeypatch.setenv("HOME", str(home))
    Path("c.png").write_text("the old picture")

    def sync_only_at_home(file):
        (sync if os.listdir(home) else refuse(errno.ENOSPC))(file)

    monkeypatch.setattr(os, "fsync", sync_only_at_home)
    message = error_of(run(f"{LINE} -o c.png"), code=1)
    assert "No space left" in message
    assert (os.listdir(), Path("c.png").read_text()) == (["c.png"], "the old picture")
    assert saved_in(message).parent == home
    assert_is_the_line(saved_in(message))
    saved_in(message).unlink()
    monkeypatch.setattr(os, "fsync", refuse(errno.ENOSPC))
    assert "the results are lost" in error_of(run(f"{LINE} -o c.npz"), code=1)


@pytest.mark.parametrize(
    ("mishap", "code", "outputs", "name"),
    [
        (OverflowError, 1, "-o c.png", "hpdev-rescued-*.npz"),
        (MemoryError, 1, "-o c.png -o c.npz", "c.npz"),
        (KeyboardInterrupt, 130, "-o c.png", "hpdev-rescued-*.npz"),
    ],
)
def test_a_chart_outlives_its_drawing(
    mishap, code, outputs, name, run, after_computing, monkeypatch
):
    def fail(*_, **__):
        raise mishap

    after_computing(lambda: monkeypatch.setattr(Figure, "savefig", fail))
    saved = saved_in(error_of(run(f"{LINE} {outputs}"), code))
    assert saved.match(name)
    assert os.listdir() == [saved.name]
    assert_is_the_line(saved)


def test_a_picture_replaces_the_file_behind_a_link_and_keeps_its_mode(run):
    Path("old.svg").touch(mode=0o600)
    Path("link.svg").symlink_to("old.svg")
    assert run(f"{LINE} -o link.svg").code == 0
    assert "<svg" in Path("old.svg").read_text()
    assert Path("old.svg").stat().st_mode & 0o777 == 0o600
