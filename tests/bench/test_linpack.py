"""linpack: its systems, its residual test, its tables and its refusals."""

import csv
import dataclasses
import pickle
import re
import tracemalloc
import types

import numpy as np
import pytest

import hpdev
from hpdev import _core
from hpdev._bench import linpack, linpack_memory, linpack_system
from hpdev._device import devices, host_memory
from support.cuda_stand_in import Controls
from support.cuda_stand_in.isolation import isolated
from support.pictures import legend_of, new_axes

MIB = 2**20
TYPES = ["float64", "float32", "complex128", "complex64"]


@pytest.fixture
def solved(monkeypatch):
    """The a, b and x of each solve, warm-ups included."""
    calls = []

    def spy(a, b, **options):
        x = hpdev.solve(a, b, **options)
        calls.append((a.numpy(), b.numpy(), x.numpy()))
        return x

    monkeypatch.setattr(linpack, "solve", spy)
    return calls


@pytest.fixture
def result(monkeypatch):
    """Solves of 1, 2, 3... microseconds. The first and the fourth are warm-ups."""
    clock = iter([reading for solve in range(1, 7) for reading in (0, 1e-6 * solve)])
    monkeypatch.setattr(linpack, "time", types.SimpleNamespace(perf_counter=clock.__next__))
    return hpdev.linpack([30, 15], trials=2, device="cpu")


def spoil_solutions(monkeypatch, factor):
    def solve(a, b, **_):
        return hpdev.to_device(factor * np.linalg.solve(a.numpy(), b.numpy()), "cpu")

    monkeypatch.setattr(linpack, "solve", solve)


# The trials


@pytest.mark.once_per_backend
@pytest.mark.parametrize("dtype", TYPES)
def test_each_row_has_the_residual_of_its_own_system(dtype, device, solved, monkeypatch):
    monkeypatch.setattr(linpack_system, "BLOCK_ELEMENTS", 500)  # five blocks, and a short one
    rows = hpdev.linpack(51, trials=2, dtype=dtype, device=device)
    assert (rows.device, rows.dtype) == (device, dtype)
    for row, arrays in zip(rows, solved[1:], strict=True):
        assert {array.dtype.name for array in arrays} == {dtype}
        a, b, x = (array.astype(complex) for array in arrays)
        norms = [np.linalg.norm(array, np.inf) for array in (a, x, b)]
        scale = np.finfo(dtype).eps / 2 * (norms[0] * norms[1] + norms[2]) * 51
        # In double precision, the rounding of A x is as large as the residual.
        factor = 1 + 1e-6 if np.finfo(dtype).bits == 32 else 5
        assert 1 / factor < row.residual / abs(a @ x - b).max() < factor
        np.testing.assert_allclose(row.scaled_residual, row.residual / scale, rtol=1e-6)
        operations = (88434 + 5202) * (4 if "complex" in dtype else 1)
        np.testing.assert_allclose(row.gflops * row.seconds * 1e9, operations)
        assert row.passed is True


@pytest.mark.parametrize("dtype", TYPES)
def test_entries_fill_their_range_and_only_a_new_trial_changes_them(dtype, solved):
    for _ in range(2):
        hpdev.linpack(100, trials=2, dtype=dtype, device="cpu")
    (a, b, _), (next_a, next_b, _) = solved[1:3]
    for part in [np.real, np.imag] if "complex" in dtype else [np.real]:
        counts, _ = np.histogram(part(a), 4, (-10000, 10000))
        assert counts.sum() == a.size
        np.testing.assert_allclose(counts, 2500, rtol=0.1)
        assert 9000 < abs(part(b)).max() <= 10000
    assert np.mean(a == next_a) + np.mean(b == next_b) < 0.01
    np.testing.assert_array_equal(solved[4][0], a)


@pytest.mark.parametrize(
    ("n", "sizes"),
    [
        (1, [1]),
        (np.int32(3), [3]),
        (1e1, [10]),
        ([5, 2, 5], [5, 2, 5]),
        (range(2, 7, 2), [2, 4, 6]),
        (np.linspace(4, 8, 2), [4, 8]),
    ],
)
def test_there_are_ten_trials_of_each_size_in_order(n, sizes):
    rows = hpdev.linpack(n)
    assert [row.n for row in rows] == np.repeat(sizes, 10).tolist()
    assert all(row.passed for row in rows)
    assert (rows.device, rows.dtype) == ("cpu", np.float64)


@pytest.mark.parametrize("factor", [1 + 1e-9, np.nan, np.inf])
def test_a_wrong_solution_fails(factor, monkeypatch):
    spoil_solutions(monkeypatch, factor)
    rows = hpdev.linpack(20, trials=2)
    assert [row.passed for row in rows] == [False, False]
    assert str(rows).count(" FAIL\n") == 2
    assert str(rows).endswith("Residual checks FAILED in 2 of 2 trials")


@pytest.mark.once_per_backend
@pytest.mark.backends("opencl", "cuda", "omp-target")
def test_no_trial_times_a_compilation_or_the_transfer_of_an_operand(device, monkeypatch):
    timed = []

    def spy(a, b, **options):
        with hpdev.profile() as profile:
            x = hpdev.solve(a, b, **options)
        timed.append(profile.events)
        return x

    monkeypatch.setattr(linpack, "solve", spy)
    with hpdev.use_device(device):
        hpdev.linpack(70, trials=1, dtype="float32")
    _, trial = timed
    assert {event.device for event in trial} == {device}
    assert not [event for event in trial if event.phase in ("compile", "cache", "upload")]


def test_ctrl_c_ends_the_run_and_frees_the_matrix(monkeypatch):
    matrices = []

    def interrupted(a, b, **_):
        matrices.append(a)
        raise KeyboardInterrupt

    monkeypatch.setattr(linpack, "solve", interrupted)
    with pytest.raises(KeyboardInterrupt):
        hpdev.linpack([10, 20])
    assert ["freed" in repr(a) for a in matrices] == [True]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"n": 0}, ValueError, "n must be a whole number from 1 up, not 0"),
        ({"n": [10, 2.5]}, ValueError, "n must be a whole number from 1 up, not 2.5"),
        ({"n": []}, ValueError, "n is empty"),
        ({"n": "100"}, TypeError, "n must be one real number, not '100'"),
        ({"n": np.eye(2)}, TypeError, "n must be one real number"),
        ({"trials": 0}, ValueError, "trials must be a whole number from 1 up"),
        ({"trials": None}, TypeError, "trials must be one real number"),
        ({"dtype": int}, TypeError, "dtype must be float64, .* or complex64, not int64"),
        ({"dtype": "float16"}, TypeError, "dtype must be .*, not float16"),
        ({"dtype": "real"}, TypeError, "dtype must be .*, not 'real'"),
        ({"device": "abacus"}, hpdev.DeviceError, "'abacus' is unknown"),
    ],
)
def test_bad_arguments_are_named_before_any_work(arguments, error, message, solved):
    with pytest.raises(error, match=message):
        hpdev.linpack(**{"n": 10} | arguments)
    assert not solved


# Memory


def largest_in(refusal):
    return int(re.search(r"the largest n that fits is (\d+)$", str(refusal.value))[1])


@pytest.mark.once_per_backend
def test_a_size_that_cannot_fit_is_refused_before_the_others_run(device, solved):
    with pytest.raises(MemoryError, match=r"n = 10000000 in float32 needs [\d.]+ GiB") as refusal:
        hpdev.linpack([10, 10**7, 20], dtype="float32", device=device)
    assert 0 < 2 * 4 * largest_in(refusal) ** 2 < devices.describe(device).device.memory
    assert not solved


def test_the_largest_size_in_the_message_is_the_largest_that_runs(monkeypatch):
    monkeypatch.setattr(linpack_memory, "free_memory", lambda **_: 130 * MIB)
    with pytest.raises(MemoryError, match=r"host's memory.* 130\.0 MiB") as refusal:
        hpdev.linpack(1000)
    assert hpdev.linpack(largest_in(refusal), trials=1)[0].passed
    with pytest.raises(MemoryError):
        hpdev.linpack(largest_in(refusal) + 1)


def test_order_18000_is_accepted_in_little_more_than_two_matrices(monkeypatch):
    monkeypatch.setattr(linpack_memory, "free_memory", lambda **_: int(2.1 * 8 * 18000**2))
    assert linpack.make_plan(18000, 10, float, "cpu").sizes == [18000]


def test_the_host_keeps_no_matrix_while_the_device_solves(monkeypatch):
    held = []

    def spy(a, b, **options):
        held.append(tracemalloc.get_traced_memory()[0])  # NumPy's arrays, and not the core's
        return hpdev.solve(a, b, **options)

    monkeypatch.setattr(linpack, "solve", spy)
    monkeypatch.setattr(linpack_system, "BLOCK_ELEMENTS", 5000)
    hpdev.linpack(1, trials=1)  # for its imports
    tracemalloc.start()
    try:
        hpdev.linpack(500, trials=2, device="cpu")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert max(held) < 0.2 * 8 * 500**2
    assert peak < 1.2 * 8 * 500**2


@pytest.mark.parametrize(
    ("host", "buffer", "message", "about"),
    [
        (2**16, 2**13, "on cuda:0, and of its 8.0 GiB this process can get 8.0 GiB", 22000),
        (2**16, 2**11, "in one buffer, and cuda:0 allows 2.0 GiB", 16384),
        (2**10, 2**13, "of the host's memory", 10800),
    ],
)
def test_the_tightest_limit_of_a_card_is_named(host, buffer, message, about, monkeypatch):
    card = hpdev.Device("cuda:0", "cuda", "a card", "gpu", 2**33, True)
    found = devices.DeviceInfo(card, False, buffer * MIB, 1, "")
    for module in (linpack_memory, host_memory):
        monkeypatch.setattr(module, "describe", lambda _: found)
    monkeypatch.setattr(linpack_memory, "free_memory", lambda **_: host * MIB)
    monkeypatch.setattr(_core, "free_bytes", lambda _: card.memory)
    with pytest.raises(MemoryError, match=message) as refusal:
        linpack_memory.check_memory(30000, np.dtype(float), "cuda:0")
    assert largest_in(refusal) == pytest.approx(about, rel=0.02)


@isolated(CUDA_STAND_IN_DEVICES="90:8")
def test_a_card_that_is_mostly_in_use_runs_the_size_that_it_offers():
    kept = hpdev.to_device(np.zeros(7 * MIB, np.int8), "cuda")
    with pytest.raises(MemoryError, match=r"of its 8\.0 MiB this process can get 1\.0") as refusal:
        hpdev.linpack(300, device="cuda")
    assert Controls().calls("cuMemAlloc_v2") == 2  # asking has taken none of it
    assert hpdev.linpack(largest_in(refusal), trials=1, device="cuda")[0].passed
    kept.free()
    assert linpack.make_plan(300, 1, float, "cuda").device == "cuda:0"


# The result. Orders 30 and 15 take 19800 and 2700 operations.


def test_the_result_is_a_sequence_that_pickles(result):
    assert [row.gflops for row in result] == pytest.approx([9.9, 6.6, 0.54, 0.45])
    assert [*result[:3], result[-1]] == list(result) == list(pickle.loads(pickle.dumps(result)))


def test_the_table_has_each_trial_and_then_each_size(result):
    title, trials, _, summary, verdict = str(result).split("\n\n")
    assert title.startswith("LINPACK in float64 on cpu")
    rows = [line.split() for line in trials.splitlines()]
    assert rows[0] == ["Size", "Time(s)", "GFlops", "Residual", "Residual(norm)", "Check"]
    for cells, row in zip(rows[1:], result, strict=True):
        np.testing.assert_allclose(np.array(cells[:5], float), dataclasses.astuple(row)[:5], 1e-6)
    assert " ".join(summary.split()) == "Size Average Maximal 30 8.2500 9.9000 15 0.4950 0.5400"
    assert verdict == "Residual checks PASSED"


def test_a_notebook_shows_the_same_numbers(result):
    cells = re.findall(r"<td[^>]*>([^<]*)</td>", result._repr_html_())
    _, trials, _, summary, _ = str(result).split("\n\n")
    assert cells == summary.split()[3:] + trials.split()[6:]
    assert "PASSED" in result._repr_html_()


def test_the_csv_keeps_every_digit(result, tmp_path):
    result.to_csv(tmp_path / "speed.csv")
    lines = csv.DictReader((tmp_path / "speed.csv").read_text().splitlines())
    for line, row in zip(lines, result, strict=True):
        words = [line.pop(name) for name in ("passed", "dtype", "device")]
        assert words == ["True", "float64", "cpu"]
        assert len(line) == 5
        assert all(float(text) == getattr(row, name) for name, text in line.items())


def test_the_plot_joins_the_averages_in_order_of_size(result):
    ax = result.plot(new_axes(), lw=3)
    line, dots = ax.lines
    np.testing.assert_allclose(line.get_xydata(), [[15, 0.495], [30, 8.25]])
    np.testing.assert_allclose(dots.get_ydata(), [9.9, 6.6, 0.54, 0.45])
    assert (line.get_linewidth(), ax.get_ylim()[0], legend_of(ax)) == (3, 0, ["float64 on cpu"])


def test_results_share_axes_and_failures_are_marked(result, monkeypatch):
    ax = result.plot(new_axes(), label="good")
    monkeypatch.undo()
    spoil_solutions(monkeypatch, 2)
    hpdev.linpack(60, trials=1).plot(ax, label="bad")
    assert legend_of(ax) == ["good", "bad", "failed the residual test"]
    assert ax.get_xlim()[1] > 60
