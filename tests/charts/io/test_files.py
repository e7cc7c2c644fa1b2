"""Saving and loading charts."""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from hpdev import ODE, Regime, Status, lyapunov, systems
from hpdev._base import writing
from support.paths import DATA


@pytest.fixture(scope="module")
def chart():
    return lyapunov(systems.henon, {"a": [1, 1.4, 3], "b": [0, 0.3]}, time=100)


@pytest.mark.parametrize(
    ("system", "sweep", "options"),
    [
        (systems.henon, {"a": [1, 1.4, 3], "b": [0, 0.3]}, {"dtype": "float32", "count": 1}),
        (systems.lorenz, None, {"dt": 0.01, "bound": np.inf}),
        (ODE("ξ'' = -α*ξ' - ξ  # ü\nα = 1"), {("α", "ξ'"): [[1, 2], [3, 4]]}, {"x0": [1, 2]}),
        (systems.logistic.replace(x0=[0.3]), {"r": []}, {}),
    ],
)
def test_round_trip(tmp_path, system, sweep, options):
    chart = lyapunov(system, sweep, time=50, **options)
    chart.save(tmp_path / "a chärt")
    loaded = hpdev.load(tmp_path / "a chärt")
    assert type(loaded) is type(chart)
    assert loaded.system == chart.system
    assert list(loaded.axes) == list(chart.axes)
    np.testing.assert_equal(loaded.axes, chart.axes)
    np.testing.assert_equal(loaded.settings, chart.settings)
    again = lyapunov(loaded.system, loaded.axes, **loaded.settings)
    for field in ["exponents", "error", "status", "final", "regime", "dimension"]:
        assert_array_equal(getattr(loaded, field), getattr(chart, field), strict=True)
        assert_array_equal(getattr(again, field), getattr(chart, field), strict=True)
    assert_array_equal(loaded.classify(0.1), chart.classify(0.1))


PUBLIC_ARRAYS = {
    "angles": ["angle", "angle_early", "exponents", "converged", "histogram", "bin_edges"],
    "kneadings": ["symbols", "period", "complexity"],
    "periods": ["period"],
    "orbit": ["t", "states"],
}


@pytest.mark.parametrize(
    ("kind", "system", "sweep", "options"),
    [
        ("angles", systems.henon, {"a": [1.4, 3]}, {"bins": 4, "time": 100}),
        ("angles", systems.henon, None, {"time": 100}),
        ("kneadings", systems.lorenz, {"r": [0.5, 28]}, {"length": 21, "skip": 2}),
        ("kneadings", systems.lorenz, None, {"x0": hpdev.Separatrix({"z": 1}, branch=-1)}),
        ("kneadings", systems.lorenz, {"x": [1, 2]}, {}),
        ("periods", systems.logistic, {("r", "x"): [[3.2, 0.1], [3.5, 0.2]]}, {"inherit": "r"}),
        ("orbit", systems.henon, {"a": [1.4, 3]}, {"samples": 3, "observe": {"ξ/$": "x", "": 1}}),
    ],
)
def test_round_trip_of_other_kinds(tmp_path, kind, system, sweep, options):
    chart = getattr(hpdev, kind)(system, sweep, **options)
    chart.save(tmp_path / "chart")
    loaded = hpdev.load(tmp_path / "chart")
    assert loaded.settings == chart.settings
    again = getattr(hpdev, kind)(loaded.system, loaded.axes, **loaded.settings)
    for other in (loaded, again):
        assert repr(other) == repr(chart)
        np.testing.assert_equal(other.observed, chart.observed)
        for field in ["status", "final", *PUBLIC_ARRAYS[kind]]:
            assert_array_equal(getattr(other, field), getattr(chart, field), strict=True)


@pytest.mark.parametrize("version", [2, 3, 4])
def test_files_of_each_kind_open(version):
    spectra, angles, words, periods, orbit = (
        hpdev.load(DATA / f"{kind}-format-{version}.npz") for kind in ["lyapunov", *PUBLIC_ARRAYS]
    )
    assert_allclose(spectra.exponents[:, 0], np.log([0.5, 0.4]))
    assert_allclose(spectra.observed["x"].mean, [0.6, 4.2 / 6.4])
    assert spectra.settings["inherit"] == "r"
    assert_array_equal(spectra.regime, Regime.PERIODIC)
    assert_array_equal(spectra.dimension, 0)
    assert_allclose(angles.angle, np.pi / 4)
    assert_array_equal(angles.histogram, [0, 1, 0])
    assert angles.pseudohyperbolic(0.5)
    assert_array_equal(words.symbols, [[-1] * 10, [1] + [0] * 9])
    assert words.settings["x0"] == hpdev.Separatrix([0, 0, 0])
    assert_array_equal(periods.period, [2, 4, 3])
    for chart, cycles in ((spectra, [1, 2]), (periods, [2, 4, 3])):
        assert_array_equal(chart.settled, version >= 4)
        assert_array_equal(chart.cycle_time, cycles if version >= 4 else np.nan)
    assert_array_equal(orbit.t, [1, 2, np.nan])
    assert_array_equal(orbit.states[:, 0], [0.75, 0.75, np.nan])


def test_a_file_of_format_1_opens():
    chart = hpdev.load(DATA / "lyapunov-format-1.npz")
    assert chart.system.variables == ("x", "y")
    assert chart.observed == {}
    assert chart.system.params == {"a": 1, "b": -2}
    assert_array_equal(chart.axes["a"], [-1, 1])
    assert_array_equal(chart.status, [Status.OK, Status.ESCAPED])
    assert_allclose(chart.exponents, [[-1, -2], [np.nan, np.nan]], atol=1e-4)
    assert_array_equal(chart.regime, [Regime.EQUILIBRIUM, Regime.UNDEFINED])
    assert_array_equal(chart.classify(0.01), chart.regime)
    again = lyapunov(chart.system, chart.axes, **chart.settings)
    assert_allclose(again.exponents, chart.exponents, atol=1e-4)


@pytest.mark.parametrize(
    ("mishap", "message"),
    [(OSError(28, "No space left on device"), r"No space.*c\.npz"), (KeyboardInterrupt(), None)],
)
def test_a_failed_save_keeps_the_old_file(mishap, message, chart, tmp_path, monkeypatch):
    path = tmp_path / "c.npz"
    path.write_bytes(b"old")

    def stop_halfway(file, *_, **__):
        file.write(b"half")
        raise mishap

    monkeypatch.setattr(np, "savez", stop_halfway)
    with pytest.raises(type(mishap), match=message):
        chart.save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


def test_ctrl_c_as_a_member_is_closed_stays_ctrl_c(chart, tmp_path, monkeypatch):
    def fail_to_close(*_, **__):
        try:
            raise KeyboardInterrupt
        finally:
            raise ValueError("Can't close the ZIP file while there is an open writing handle on it")

    monkeypatch.setattr(np, "savez", fail_to_close)
    with pytest.raises(KeyboardInterrupt):
        chart.save(tmp_path / "c.npz")


def test_the_data_reach_the_disk_before_the_name_and_then_the_name(chart, tmp_path, monkeypatch):
    path, synced = tmp_path / "c.npz", []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file), path.exists())))
    chart.save(path)
    (data, named_before), (folder, named_after) = synced
    assert (data.st_ino, data.st_size) == (path.stat().st_ino, path.stat().st_size)
    assert (named_before, folder.st_ino, named_after) == (False, tmp_path.stat().st_ino, True)


def test_of_two_writers_the_last_to_end_wins_whole(chart, tmp_path):
    def let_another_in(file):
        file.write(b"first half, ")
        chart.save(tmp_path / "c.npz")
        assert_array_equal(hpdev.load(tmp_path / "c.npz").status, chart.status)
        file.write(b"second half")

    writing.write_whole(tmp_path / "c.npz", let_another_in)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first half, second half"]


@pytest.mark.parametrize(
    "name",
    ['it\'s "a" $(b) *', "図表\n", "\udce9\udcff", "~draft", "-o", "c" * 255, "~/c"],
)
def test_any_name_of_a_file_or_a_checkpoint(name, chart, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    place = tmp_path / name.removeprefix("~/")
    chart.save(name)
    for spelling in (name, Path(name), os.fsencode(name), *os.scandir(tmp_path)):
        assert_array_equal(hpdev.load(spelling).exponents, chart.exponents)
    place.unlink()
    lyapunov(chart.system, chart.axes, **chart.settings, checkpoint=name)
    assert list(tmp_path.iterdir()) == [place]
    assert_array_equal(hpdev.load(name).exponents, chart.exponents)


def test_links_are_followed(chart, tmp_path):
    link, loop = tmp_path / "link", tmp_path / "loop"
    link.symlink_to("new")
    loop.symlink_to("loop")
    chart.save(link)
    assert link.is_symlink()
    assert_array_equal(hpdev.load(tmp_path / "new").status, chart.status)
    for path, cause in [(loop, "symbolic links"), (tmp_path / ("c" * 256), "too long")]:
        with pytest.raises(OSError, match=cause):
            chart.save(path)
    assert sorted(os.listdir(tmp_path)) == ["link", "loop", "new"]


def test_text_replaces_a_file_and_goes_through_a_pipe(tmp_path):
    (tmp_path / "t.csv").write_text("old")
    with open(tmp_path / "t.csv") as old:
        writing.write_text(tmp_path / "t.csv", "é")
        assert (old.read(), (tmp_path / "t.csv").read_bytes()) == ("old", b"\xc3\xa9")
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        writing.write_text(tmp_path / "pipe", "text")
        assert reader.read() == b"text"


def test_saving_again_keeps_the_files_permissions(chart, tmp_path):
    path = tmp_path / "private.npz"
    path.touch(0o600)
    chart.save(path)
    assert path.stat().st_mode & 0o777 == 0o600
    assert_array_equal(hpdev.load(path).status, chart.status)


def test_a_picture_or_a_pipe_is_not_replaced(chart, tmp_path):
    (tmp_path / "chart.png").write_text("picture")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="savefig"):
        chart.save(tmp_path / "chart.png")
    with pytest.raises(ValueError, match="not a regular file"):
        chart.save(tmp_path / "pipe")
    assert (tmp_path / "chart.png").read_text() == "picture"
    assert (tmp_path / "pipe").is_fifo()


def test_the_name_of_a_folder_is_not_made_a_file(tmp_path):
    result = hpdev.lyapunov(systems.henon, time=10)
    with pytest.raises(IsADirectoryError, match="results/"):
        result.save(f"{tmp_path}/results/")
    assert not list(tmp_path.iterdir())
