"""Checkpoints and shards. A chart in tiles must have the bits of the same chart in one piece."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import hpdev
from hpdev import systems
from hpdev._charts.io import checkpoint
from hpdev._charts.run import progress
from support.cli import error_of
from support.paths import DATA, TESTS
from support.tiles import GRID, OWN, assert_same, chart, count_computed, pending

POINTS, TILE = 29 * 23, 16


def tiles_in(folder):
    return sorted(folder.glob("*.tile"))


def snapshot(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


@pytest.mark.parametrize("kind", OWN)
def test_shards_add_up_to_the_chart(kind, tmp_path, monkeypatch):
    whole, tile_of_point = chart(kind), np.arange(POINTS).reshape(29, 23) // TILE
    for index in (2, 0):
        part = chart(kind, checkpoint=tmp_path, shard=(index, 3))
        np.testing.assert_array_equal(~pending(part), tile_of_point % 3 == index)
        assert_same(part, whole, ~pending(part))
    partial = hpdev.load(tmp_path)
    np.testing.assert_array_equal(pending(partial), tile_of_point % 3 == 1)
    assert_same(partial, whole, ~pending(partial))
    assert np.isnan(partial.final[pending(partial)]).all()
    assert partial._repr_png_() or partial._repr_html_()
    computed = count_computed(monkeypatch)
    resumed = chart(kind, checkpoint=tmp_path)
    assert sum(computed) == pending(partial).sum()
    for result in (resumed, hpdev.load(tmp_path), chart(kind, checkpoint=tmp_path)):
        assert_same(result, whole)
        assert result.settings == whole.settings
    assert sum(computed) == pending(partial).sum()


@pytest.mark.once_per_backend
def test_tiles_have_the_bits_of_the_whole_on_each_device(device, tmp_path):
    assert_same(chart(checkpoint=tmp_path, device=device), chart(device=device))
    assert chart(checkpoint=tmp_path, device="cpu").settings["device"] == device


@pytest.mark.parametrize(
    "options",
    [
        {"inherit": "a"},
        {"inherit": "b", "grid": {"x": [0, 0.1, 0.2], "b": GRID["b"], "a": GRID["a"]}},
        {"x0": np.random.default_rng(0).uniform(-0.1, 0.1, (23, 2))},
        {"x0": hpdev.Separatrix({"x": 0.6, "y": 0.2}, -1)},
        {"grid": {("a", "b"): np.linspace([1, 0.1], [1.4, 0.3], 50), "x": 0.2}},
        {"observe": {"a": "x*y"}},
        {"grid": None},
        {"grid": {"a": []}},
    ],
)
def test_any_sweep_and_start(options, tmp_path):
    whole = chart(**options)
    chart(checkpoint=tmp_path, shard=(1, 2), **options)
    assert_same(chart(checkpoint=tmp_path, **options), whole)
    assert_same(hpdev.load(tmp_path), whole)


def test_a_pending_point_has_no_result(tmp_path):
    part = chart(shard=(0, 2))
    assert np.isnan(part.exponents[pending(part)]).all()
    assert (part.regime[pending(part)] == hpdev.Regime.UNDEFINED).all()
    part.save(tmp_path / "part.npz")
    assert_same(hpdev.load(tmp_path / "part.npz"), part)
    words = chart("kneadings", shard=(0, 2))
    assert (words.symbols[pending(words)] == -1).all()
    assert pending(chart(shard=(50, 100))).all()


KILLED = """
import os, signal, sys
from pathlib import Path
from support.tiles import chart
rename, left = Path.replace, [int(sys.argv[2])]
def rename_or_die(draft, target):
    left[0] -= 1
    return rename(draft, target) if left[0] >= 0 else os.kill(os.getpid(), signal.SIGKILL)
Path.replace = rename_or_die
chart(checkpoint=sys.argv[1])
"""


@pytest.mark.parametrize("files", [0, 1, 10])
def test_a_process_that_is_killed_as_it_writes(files, tmp_path, monkeypatch):
    whole = chart()
    killed = subprocess.run([sys.executable, "-c", KILLED, tmp_path, str(files)], cwd=TESTS)
    assert killed.returncode == -signal.SIGKILL
    computed = count_computed(monkeypatch)
    assert_same(chart(checkpoint=tmp_path), whole)
    assert sum(computed) == POINTS - TILE * max(files - 1, 0)


def test_ctrl_c_keeps_the_finished_tiles(tmp_path):
    def interrupt(share):
        if share > 0.7 or len(tiles_in(tmp_path)) > 0:
            raise KeyboardInterrupt

    large = {"a": np.linspace(1, 1.4, 20000)}
    token = progress.watcher.set(interrupt)
    with pytest.raises(KeyboardInterrupt):
        chart(grid=large, checkpoint=tmp_path)
    progress.watcher.reset(token)
    assert 0 < pending(hpdev.load(tmp_path)).mean() < 1
    assert_same(chart(grid=large, checkpoint=tmp_path), chart(grid=large))


def test_damaged_tiles_are_computed_again(tmp_path, monkeypatch):
    whole = chart(checkpoint=tmp_path)
    sound, tiles = snapshot(tmp_path), tiles_in(tmp_path)
    data = tiles[0].read_bytes()
    tiles[0].write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    tiles[3].write_bytes(tiles[3].read_bytes()[:200])
    tiles[5].write_bytes(b"")
    tiles[6].write_bytes(data)  # sound, but another tile
    tiles[7].unlink()
    os.mkfifo(tiles[7])
    os.truncate(tiles[8], 1 << 40)
    tiles[9].unlink()
    tiles[9].symlink_to(tiles[9].with_suffix(".lost"))
    assert pending(hpdev.load(tmp_path)).sum() == 7 * TILE
    computed = count_computed(monkeypatch)
    assert_same(chart(checkpoint=tmp_path), whole)
    assert sum(computed) == 7 * TILE
    assert all(tile.read_bytes() == sound[tile.name][0] for tile in tiles)


def test_a_damaged_head_costs_no_tile(tmp_path, monkeypatch):
    whole, head = chart(checkpoint=tmp_path), tmp_path / "checkpoint.npz"
    head.write_bytes(head.read_bytes()[:99])
    with pytest.raises(ValueError, match=r"unreadable.*delete it"):
        chart(checkpoint=tmp_path)
    head.unlink()
    with pytest.raises(ValueError, match="tiles of another run"):
        chart(checkpoint=tmp_path, time=201)
    computed = count_computed(monkeypatch)
    assert_same(chart(checkpoint=tmp_path), whole)
    assert not computed


def test_a_full_disk_keeps_what_was_saved(tmp_path, monkeypatch):
    write_whole = checkpoint.write_whole

    def overflow(file):
        file.write(b"the start of a tile")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def filling(path, write, **options):
        write_whole(path, write if len(tiles_in(tmp_path)) < 7 else overflow, **options)

    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "write_whole", filling)
        with pytest.raises(OSError, match=r"checkpoint.*No space left.*Free some") as caught:
            chart(checkpoint=tmp_path)
    assert caught.value.errno == errno.ENOSPC
    assert len(os.listdir(tmp_path)) == 1 + 7
    assert pending(hpdev.load(tmp_path)).sum() == POINTS - 7 * TILE
    assert_same(chart(checkpoint=tmp_path), chart())


def test_jobs_share_a_new_folder(tmp_path):
    folder, whole = tmp_path / "a night's" / "работа", chart()
    with ThreadPoolExecutor(4) as pool:
        shards = [None, None, (0, 2), (1, 2)]
        results = list(pool.map(lambda shard: chart(checkpoint=folder, shard=shard), shards))
    for result in (*results[:2], hpdev.load(folder)):
        assert_same(result, whole)
    assert len(os.listdir(folder)) == 1 + 42


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"kind": "periods"}, "the kind of chart"),
        ({"grid": GRID | {"b": GRID["b"] * (1 + 1e-15)}}, "the grid"),
        ({"grid": dict(reversed(GRID.items()))}, "the grid"),
        ({"x0": {"x": 0.3}}, "the start"),
        ({"x0": [0.3, 0]}, "x0"),
        ({"time": 201, "count": 1}, "count, time"),
        ({"dtype": "float32"}, "dtype"),
        ({"inherit": "a"}, "inherit"),
        ({"observe": {"a": "x*y"}}, "observe"),
    ],
)
def test_another_runs_folder_is_refused_untouched(change, cause, tmp_path):
    chart(checkpoint=tmp_path, shard=(0, 9))
    before = snapshot(tmp_path)
    with pytest.raises(ValueError, match=f"another run's, which differs in {cause}\\."):
        chart(checkpoint=tmp_path, **change)
    assert snapshot(tmp_path) == before


def test_other_equations_are_refused_but_not_other_blanks(tmp_path):
    def run(text, **fixed):
        sweep = {"a": [1, 1.4], **fixed}
        return hpdev.lyapunov(hpdev.Map(text), sweep, time=50, checkpoint=tmp_path)

    text = systems.henon.text
    first = run(text)
    assert_same(run("\r\n" + text.replace("\n", "  # a comment\r\n")), first)
    with pytest.raises(ValueError, match="differs in the equations"):
        run(text.replace("b*x", "b*y"))
    with pytest.raises(ValueError, match="differs in the parameters"):
        run(text, b=0.2)


def test_a_word_with_no_time_depends_on_its_systems_usual_time(tmp_path):
    typed = hpdev.ODE(systems.shimizu_morioka.text)
    hpdev.kneadings(typed, checkpoint=tmp_path, shard=(1, 2))
    with pytest.raises(ValueError, match="differs in the system's usual time"):
        hpdev.kneadings(systems.shimizu_morioka, checkpoint=tmp_path)


def test_a_run_notices_that_another_has_taken_its_folder(tmp_path):
    chart(checkpoint=tmp_path / "other", time=9, shard=(50, 99))
    mine = tmp_path / "mine"
    token = progress.watcher.set(lambda _: shutil.copy(tmp_path / "other/checkpoint.npz", mine))
    with pytest.raises(ValueError, match="another run has taken"):
        chart(checkpoint=mine)
    progress.watcher.reset(token)
    assert not tiles_in(mine)


def test_a_run_notices_that_its_head_is_damaged(tmp_path):
    token = progress.watcher.set(lambda _: os.truncate(tmp_path / "checkpoint.npz", 99))
    with pytest.raises(ValueError, match=r"cannot go on.*cut short"):
        chart(checkpoint=tmp_path)
    progress.watcher.reset(token)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_format_opens_and_goes_on(version, tmp_path):
    """x' = a*x has the exponent log(a). The folder has the first and the last of three tiles."""
    folder = shutil.copytree(DATA / f"checkpoint-format-{version}", tmp_path / "old")
    old, rates = hpdev.load(folder), np.arange(1, 41) / 32
    assert pending(old).tolist() == [False] * 16 + [True] * 16 + [False] * 8
    system = hpdev.Map("x' = a*x; a = 1; x(0) = 0")
    done = hpdev.lyapunov(system, {"a": rates}, time=100, transient=0, checkpoint=folder)
    assert_same(done, old, ~pending(old))
    np.testing.assert_allclose(done.exponents[:, 0], np.log(rates), atol=1e-14)


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"shard": (3, 3)}, ValueError, "from 0 to 2"),
        ({"shard": (-1, 3)}, ValueError, "shard's number"),
        ({"shard": (0, 0)}, ValueError, "number of shards"),
        ({"shard": "0/3"}, TypeError, "a pair"),
        ({"checkpoint": True}, TypeError, "path of a folder"),
        ({"checkpoint": ""}, ValueError, "is empty"),
        ({"checkpoint": __file__}, ValueError, "is a file"),
        ({"checkpoint": f"{__file__}/below"}, OSError, "cannot write to the checkpoint"),
        ({"device": "abacus"}, hpdev.DeviceError, "unknown"),
        ({"executor": 4}, TypeError, "Dask Client"),
    ],
)
def test_bad_arguments_make_no_folder(options, error, cause, tmp_path):
    with pytest.raises(error, match=cause):
        chart(**{"checkpoint": tmp_path / "new"} | options)
    assert not os.listdir(tmp_path)


def test_load_names_what_is_no_checkpoint(tmp_path):
    with pytest.raises(ValueError, match="no checkpoint"):
        hpdev.load(tmp_path)
    chart(checkpoint=tmp_path, shard=(0, 42))
    with pytest.raises(ValueError, match="load its folder"):
        hpdev.load(tmp_path / "checkpoint.npz")


@pytest.mark.usefixtures("_in_an_empty_folder")
def test_a_job_array_from_the_command_line(run):
    command = "chart henon --sweep a=1:1.4:40 --checkpoint run"
    assert run(f"{command} --shard 0/2").out.endswith("on cpu: 24 OK, 16 PENDING\n")
    assert run(f"{command} --shard 1/2").out.endswith("on cpu: 16 OK, 24 PENDING\n")
    before = snapshot(Path("run"))
    assert run(f"{command} -o all.npz -o all.png").code == 0
    assert snapshot(Path("run")) == before
    assert_same(
        hpdev.load("all.npz"), hpdev.lyapunov(systems.henon, {"a": np.linspace(1, 1.4, 40)})
    )
    assert "differs in time" in error_of(run(f"{command} --time 5"))
    assert "from 0 to 1" in error_of(run(f"{command} --shard 2/2"))
    assert "is not I/N" in error_of(run(f"{command} --shard /2"))
