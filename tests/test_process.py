"""Living in the user's process: devices, threads, Ctrl-C, forks and memory."""

import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from optional import threadpool_limits

import hpdev
from hpdev import _core, _sweep, lyapunov, systems

JOBS = {
    "matmul": lambda device: hpdev.matmul([[2.0]], [[3.0]], device=device),
    "solve": lambda device: hpdev.solve([[2.0]], [3.0], device=device),
    "lyapunov": lambda device: lyapunov(systems.henon, device=device).exponents,
}


def output_of(program):
    command = [sys.executable, "-c", "import numpy as np, hpdev\n" + program]
    return subprocess.run(command, check=True, text=True, capture_output=True, timeout=120).stdout


def test_the_host_is_a_device():
    host = hpdev.devices()[0]
    assert (host.id, host.backend, host.kind, host.fp64) == ("cpu", "openmp", "cpu", True)
    assert host.name
    assert host.memory > 2**20


@pytest.mark.parametrize("job", JOBS)
def test_names_of_the_host(job):
    for device in ("auto", None, hpdev.devices()[0]):
        assert_array_equal(JOBS[job](device), JOBS[job]("cpu"))


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cuda:99", "'cuda:99' is not available"),
        ("opencl:99", "'opencl:99' is not available"),
        ("omp-target:99", "'omp-target:99' is not available"),
        ("cuda:-1", "'cuda:-1' is unknown"),
        ("omp", "'cpu'.*'omp-target'"),
        ("openmp", "'cpu'.*'omp-target'"),
        ("abacus", "'abacus' is unknown"),
    ],
)
def test_a_named_device_is_never_swapped(job, name, cause, monkeypatch):
    with pytest.raises(hpdev.DeviceError, match=cause):
        JOBS[job](name)
    monkeypatch.setenv("HPDEV_DEVICE", name)
    with pytest.raises(hpdev.DeviceError, match="HPDEV_DEVICE"):
        JOBS[job](None)


def test_an_unknown_simd_level(monkeypatch):
    monkeypatch.setenv("HPDEV_ISA", "avx3")
    with pytest.raises(ValueError, match="HPDEV_ISA is 'avx3'"):
        JOBS["matmul"]("cpu")


def test_show_config(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HPDEV_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("HPDEV_ISA", "portable")
    hpdev.show_config()
    text = capsys.readouterr().out
    assert all(word in text for word in (hpdev.__version__, str(tmp_path), "portable", "cuda"))


@pytest.mark.skipif(not _core.configuration()["openmp"], reason="built without OpenMP")
def test_thread_control(monkeypatch):
    with threadpool_limits(3):
        assert _core.configuration()["threads"] == 3
    monkeypatch.setenv("OMP_NUM_THREADS", "5")
    assert "threads 5" in " ".join(output_of("hpdev.show_config()").split())


def test_import_is_light():
    assert output_of("import sys; print({'matplotlib', 'tqdm'} & set(sys.modules))") == "set()\n"


def test_an_unbuilt_source_folder_says_so(tmp_path):
    source = Path(hpdev.__file__).parent
    shutil.copytree(source, tmp_path / "hpdev", ignore=shutil.ignore_patterns("*.so"))
    command = [sys.executable, "-S", "-c", "import hpdev"]  # -S hides an editable install
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "has not been built. Run pip install -e ." in done.stderr


@pytest.mark.parametrize("progress", [True, False])
def test_the_progress_bar(progress, monkeypatch, capsys):
    lyapunov(systems.henon, {"a": np.ones(7)})
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(_sweep, "QUIET_SECONDS", 0)
    lyapunov(systems.henon, {"a": np.ones(7)}, progress=progress)
    assert ("7/7" in capsys.readouterr().err) == progress


def test_a_bar_leaves_no_thread_and_no_start_method_behind():
    program = """
import multiprocessing, threading
hpdev._sweep.QUIET_SECONDS = 0
hpdev.lyapunov(hpdev.systems.logistic)
print(multiprocessing.get_start_method(allow_none=True), threading.active_count())
"""
    assert output_of(program) == "None 1\n"


def test_a_long_chart_needs_no_stderr(monkeypatch):
    monkeypatch.setattr(_sweep, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", None)
    assert lyapunov(systems.henon).exponents.sum() == pytest.approx(np.log(0.3))


@pytest.mark.once_per_backend
def test_ctrl_c_stops_an_endless_point_and_the_next_call_works(device):
    program = f"""
import signal, hpdev
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    hpdev.lyapunov(hpdev.systems.lorenz, time=1e12, device={device!r})
except KeyboardInterrupt:
    print(hpdev.lyapunov(hpdev.systems.lorenz, device={device!r}).status)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as child:
        try:
            assert b"lyapunov" in child.stderr.read(9)  # its progress: the job is under way
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == b"0\n"
        finally:
            child.kill()


def test_python_runs_while_a_job_does():
    ticks = 0
    with ThreadPoolExecutor(1) as pool, pytest.MonkeyPatch.context() as patch:
        advance, counts = _core.advance_job, []

        def watched(job, seconds):
            before = ticks
            result = advance(job, seconds)
            counts.append(ticks - before)
            return result

        patch.setattr(_core, "advance_job", watched)
        interval = sys.getswitchinterval()
        sys.setswitchinterval(1000)  # so that only a release of the GIL lets this thread in
        try:
            future = pool.submit(lyapunov, systems.lorenz, time=50_000, progress=False)
            while not future.done():
                ticks += 1
                time.sleep(0.001)
        finally:
            sys.setswitchinterval(interval)
    assert sum(counts) > 0


def test_charts_from_several_threads_on_a_cold_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HPDEV_CACHE_DIR", str(tmp_path / "cache"))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(JOBS["lyapunov"], ["cpu"] * 8))
    assert_array_equal(results, [JOBS["lyapunov"]("cpu")] * 8)


def test_a_forked_child_works():
    program = """
import os
def work():
    a = np.random.default_rng(0).random((400, 400))
    chart = hpdev.lyapunov(hpdev.systems.henon, {"a": np.linspace(1, 1.4, 400)})
    return hpdev.solve(hpdev.matmul(a, a.T) + np.eye(400), chart.exponents)
expected = work()
if os.fork() == 0:
    os._exit(not np.allclose(work(), expected))
print(os.wait()[1])
"""
    assert output_of(program) == "0\n"


def test_subnormals_survive_a_chart():
    lyapunov(systems.henon, {"a": np.linspace(1, 1.4, 500)})
    tiny = np.full((300, 300), 1e-160)
    assert (hpdev.matmul(tiny, tiny) > 0).all()
    assert sys.float_info.min / 4 > 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's record of peak memory")
@pytest.mark.parametrize(("points", "length"), [(1_000_000, 10), (4, 20_000_000)])
def test_a_chart_needs_its_results_and_a_bounded_workspace(points, length, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    program = f"""
def peak():
    return 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
grid = {{"a": np.linspace(1, 1.4, {points} // 4), "b": np.linspace(0.2, 0.3, 4)}}
hpdev.lyapunov(hpdev.systems.henon)
before = peak()
chart = hpdev.lyapunov(hpdev.systems.henon, grid, time={length}, transient=0)
print(peak() - before - sum(array.nbytes for array in chart._arrays.values()))
"""
    assert int(output_of(program)) < 16 * 2**20
