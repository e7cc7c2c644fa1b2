"""Charts on Dask, and on Python's own executors."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from availability import missing
from isolation import run_alone
from tiles_support import OWN, assert_same, chart, count_computed, pending

import hpdev
from hpdev import _core, _executor, _sweep

LARGE = {"a": np.linspace(1, 1.4, 150), "b": np.linspace(0, 0.3, 100)}


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.mark.parametrize("kind", OWN)
def test_processes_give_the_same_bits(kind, processes, monkeypatch):
    options = {"inherit": "b"} if kind == "periods" else {}
    whole, here = chart(kind, **options), count_computed(monkeypatch)
    result = chart(kind, executor=processes, **options)
    assert_same(result, whole)
    assert result.settings == whole.settings
    assert not here


def test_starts_observables_shards_and_checkpoints(processes, tmp_path):
    options = {"x0": np.random.default_rng(0).uniform(0, 0.1, (29, 1, 2)), "observe": {"a": "x*y"}}
    whole = chart(**options)
    part = chart(executor=processes, shard=(1, 2), checkpoint=tmp_path, **options)
    assert_same(part, whole, ~pending(part))
    assert pending(hpdev.load(tmp_path)).sum() == 21 * 16
    for _ in range(2):
        assert_same(chart(executor=processes, checkpoint=tmp_path, **options), whole)


def test_the_workers_find_the_device(processes, monkeypatch):
    chart(executor=processes)
    monkeypatch.setenv("HPDEV_DEVICE", "abacus")
    assert chart(executor=processes).settings["device"] == "cpu"
    with pytest.raises(hpdev.DeviceError, match="'cuda:99' is not available"):
        chart(executor=processes, device="cuda:99")


def test_a_worker_of_another_version_is_refused(processes, monkeypatch):
    monkeypatch.setattr(_executor, "__version__", "0.0.0")
    with pytest.raises(RuntimeError, match=f"a worker has hpdev {hpdev.__version__}"):
        chart(executor=processes)


def test_a_failure_keeps_the_finished_tiles_and_cancels_the_rest(tmp_path, monkeypatch):
    computed, create = count_computed(monkeypatch), _core.create_job

    def failing(*arguments):
        if len(computed) >= 3:
            raise hpdev.DeviceError("it broke")
        return create(*arguments)

    monkeypatch.setattr(_core, "create_job", failing)
    with ThreadPoolExecutor(1) as pool, pytest.raises(hpdev.DeviceError, match="it broke"):
        chart(grid=LARGE, executor=pool, checkpoint=tmp_path)
    assert (~pending(hpdev.load(tmp_path))).sum() == sum(computed) > 0


def test_an_executor_that_is_shut_down_ends_the_call():
    pool, gate = ThreadPoolExecutor(1), threading.Event()
    pool.submit(gate.wait)
    threading.Timer(0.2, pool.shutdown, (False,), {"cancel_futures": True}).start()
    try:
        with pytest.raises(RuntimeError, match=r"cancelled this chart's tasks|after shutdown"):
            chart(executor=pool)
    finally:
        gate.set()


def test_a_workers_warning_comes_to_the_caller_once(monkeypatch):
    monkeypatch.setattr(_core, "call_notice", lambda _: "the cache is read-only")
    with ThreadPoolExecutor(2) as pool, pytest.warns(RuntimeWarning) as caught:
        chart(executor=pool)
    assert [str(each.message) for each in caught] == ["on a worker: the cache is read-only"]


def kill_a_dask_worker_in_mid_run():
    from distributed import Client, LocalCluster

    options = {"grid": LARGE, "time": 20000, "x0": hpdev.Separatrix([0.6, 0.2])}
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        victims, killed_at = list(client.run(os.getpid).values())[:1], []

        def kill(share):
            if share > 0 and victims:
                os.kill(victims.pop(), signal.SIGKILL)
                killed_at.append(share)

        token = _sweep.watcher.set(kill)
        result = chart(executor=client, **options)
        _sweep.watcher.reset(token)
    assert 0 < killed_at[0] < 1
    assert_same(result, chart(**options))


def test_dask_outlives_a_worker():
    try:
        import distributed  # noqa: F401
    except ModuleNotFoundError:
        missing("libraries", "Dask is not installed")
    run_alone(kill_a_dask_worker_in_mid_run)
