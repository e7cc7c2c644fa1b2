"""Whatever has befallen a file or a checkpoint, `load` gives a sound chart or one ValueError."""

import copy
import io
import itertools
import json
import os
import shutil
import zipfile

import numpy as np
import pytest

import hpdev
from hpdev import _core
from hpdev._device import host_memory
from support.paths import DATA
from support.tiles import assert_same, chart

WRONG_VALUES = [None, -1, 1.5, 10**400, float("nan"), "<b>", [[1]], {"a": []}]
ABSENT = object()


@pytest.fixture(scope="module")
def sound():
    return chart(grid={"a": [1, 1.4, 3], "b": [0, 0.3]}, x0=np.zeros(2))


@pytest.fixture
def path(sound, tmp_path):
    sound.save(tmp_path / "c.npz")
    return tmp_path / "c.npz"


def entries_of(path):
    with np.load(path) as archive:
        return dict(archive)


def rewrite(path, change, key="hpdev"):
    entries = entries_of(path)
    header = json.loads(str(entries.pop(key)))
    change(header, entries)
    np.savez(path, **{key: json.dumps(header), **entries})


def load_or_none(path):
    try:
        return hpdev.load(path)
    except ValueError as problem:
        message = str(problem)
    assert message.startswith(f"cannot load {str(path)!r}: ")
    return None


def assert_refused_or_the_same(path, data, sound):
    path.write_bytes(data)
    if loaded := load_or_none(path):
        assert_same(loaded, sound)
        np.testing.assert_equal((loaded.axes, loaded.settings), (sound.axes, sound.settings))


def flipped(data, place, bit):
    return data[:place] + bytes([data[place] ^ 1 << bit]) + data[place + 1 :]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda header, _: header.update(format=99), "format 99.*upgrade"),
        (lambda header, _: header.update(format="2"), "header: '2' is no int"),
        (lambda header, _: header.update(kind="future"), "kind 'future'.*upgrade"),
        (lambda header, _: header.update(axes=["a", "a"]), "each axis once"),
        (lambda header, _: header["system"].update(text="x' = x x"), "system: line 1"),
        (lambda header, _: header["system"].update(window=[["a", 0, "1"]]), "'1' is no float"),
        (lambda header, _: header["settings"].update(time=-1), "settings: a map's time must"),
        (lambda header, _: header["settings"].update(time=None), "time cannot be None"),
        (lambda header, _: header["settings"].update(count=10**12), "only 2 exponents"),
        (lambda header, _: header["settings"].update(checkpoint="x"), "no setting 'checkpoint'"),
        (lambda header, _: header["settings"].pop("bound"), "lacks 'bound'"),
        (lambda _, entries: entries.pop("error"), "lacks 'error'"),
        (lambda _, entries: entries.pop("x0"), "lacks 'x0'"),
        (lambda _, entries: entries.update(hpdev="[" * 10**5), "header: maximum recursion"),
        (lambda _, entries: entries.update(final=np.zeros(3)), "'final' does not fit"),
        (lambda _, entries: entries.update(final=np.zeros((3, 2, 2), "f4")), "does not fit"),
        (lambda _, entries: entries.update(final=np.array([{}])), "pickle"),
        (lambda _, entries: entries.update(axis_0=np.float64(1)), "no array of float64"),
        (lambda _, entries: entries["status"].fill(99), "no status 99"),
        (lambda _, entries: entries["regime"].fill(-1), "no regime -1"),
    ],
)
def test_a_wrong_file_names_the_cause(path, change, cause):
    rewrite(path, change)
    with pytest.raises(ValueError, match=f"c.npz.*{cause}"):
        hpdev.load(path)


def test_foreign_and_truncated_files(path):
    whole = path.read_bytes()
    for damaged in [b"x' = y", *(whole[:end] for end in range(0, len(whole), 97)), whole[:-1]]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="cut short"):
            hpdev.load(path)
    np.savez(path, x=np.ones(3))
    with pytest.raises(ValueError, match="not one that hpdev saved"):
        hpdev.load(path)
    path.unlink()
    with pytest.raises(FileNotFoundError):
        hpdev.load(path)
    os.mkfifo(path)
    with pytest.raises(ValueError, match="not a regular file"):
        hpdev.load(path)


def test_damage_to_the_zip_directory_is_refused_or_harmless(sound, path):
    whole = path.read_bytes()
    for place, bit in itertools.product(range(len(whole) - 130, len(whole)), (0, 6)):
        assert_refused_or_the_same(path, flipped(whole, place, bit), sound)


def test_a_wrong_length_of_a_large_arrays_header_does_not_shift_its_numbers(tmp_path):
    path, sound = tmp_path / "c.npz", chart(grid={"a": np.linspace(1, 1.4, 2000)})
    sound.save(path)
    whole = path.read_bytes()
    length = whole.index(b"\x93NUMPY", whole.index(b"exponents.npy")) + 8
    for bit in range(8):
        assert_refused_or_the_same(path, flipped(whole, length, bit), sound)


@pytest.mark.parametrize("is_in_the_directory_too", [False, True])
def test_an_absurd_size_takes_no_memory(is_in_the_directory_too, path):
    header = io.BytesIO()
    facts = {"descr": "<f8", "fortran_order": False, "shape": (2**50,)}
    np.lib.format.write_array_header_1_0(header, facts)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("vast.npy", header.getvalue())
        archive.getinfo("vast.npy").file_size += 2**53 * is_in_the_directory_too
    with pytest.raises(ValueError, match=r"size is not that of its shape|cannot hold all"):
        hpdev.load(path)


def test_a_file_too_large_for_the_memory(path, monkeypatch):
    monkeypatch.setattr(host_memory, "LEAST_CHECKED_IN_CHARTS", 0)
    monkeypatch.setattr(host_memory, "free_memory", lambda _: 1000)
    with pytest.raises(MemoryError, match=r"c\.npz.*has room for 1000 bytes"):
        hpdev.load(path)


def test_compression_and_other_orders_change_nothing(sound, path):
    entries = entries_of(path)
    swapped = {name: x.astype(x.dtype.newbyteorder(), order="F") for name, x in entries.items()}
    np.savez_compressed(path, **swapped)
    assert_same(hpdev.load(path), sound)


def with_each_field_wrong(value):
    """Takes the wrong values in turn, two for each field."""
    wrong = itertools.cycle([ABSENT, *WRONG_VALUES])

    def variants(node):
        keys = node if isinstance(node, dict) else range(len(node)) if type(node) is list else []
        for key in keys:
            for replacement in [next(wrong), next(wrong), *variants(node[key])]:
                changed = copy.copy(node)
                changed[key] = replacement
                if replacement is ABSENT:
                    del changed[key]
                yield changed

    return variants(value)


@pytest.mark.parametrize("name", ["angles", "kneadings", "lyapunov", "orbit", "periods"])
def test_a_wrong_field_is_refused_or_leaves_a_chart_that_works(name, tmp_path, monkeypatch):
    monkeypatch.setattr(_core, "create_job", lambda *_: pytest.fail("load has compiled"))
    entries, path = entries_of(DATA / f"{name}-format-4.npz"), tmp_path / "c.npz"
    for header in with_each_field_wrong(json.loads(str(entries["hpdev"]))):
        np.savez(path, **entries | {"hpdev": json.dumps(header)})
        if loaded := load_or_none(path):
            shown = loaded._table("") + loaded.system._repr_html_()
            assert "<b>" not in shown
            assert type(loaded).__name__ in repr(loaded)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda facts: facts.update(format=4), "format 4.*upgrade hpdev"),
        (lambda facts: facts.update(run="../elsewhere"), "run's name"),
        (lambda facts: facts.update(tile=0), "tile must be a whole number"),
        (lambda facts: facts.update(tile=8), "does not fit the tile"),
        (lambda facts: facts.pop("arrays"), "lacks 'arrays'"),
        (lambda facts: facts["arrays"].pop(), "not those of its settings"),
        (lambda facts: facts["arrays"].reverse(), "not those of its settings"),
        (lambda facts: facts["arrays"][1].__setitem__(2, "O"), "not those of its settings"),
    ],
)
def test_a_wrong_head_of_a_checkpoint_names_the_cause(change, cause, tmp_path):
    folder = shutil.copytree(DATA / "checkpoint-format-1", tmp_path / "run")
    old = hpdev.load(folder)
    rewrite(folder / "checkpoint.npz", lambda facts, _: change(facts), "checkpoint")
    with pytest.raises(ValueError, match=cause):
        hpdev.load(folder)
    with pytest.raises(ValueError, match=cause):
        hpdev.lyapunov(old.system, old.axes, **old.settings, checkpoint=folder)
    assert (os.listdir(tmp_path), len(os.listdir(folder))) == (["run"], 3)
