"""All that needs a real NVIDIA GPU, offline and within ten minutes: `make gpu-check`.

It builds in place with the Python that runs it, which needs setuptools, NumPy, SciPy, tqdm and
pytest. Whatever else is absent is skipped and named. The full logs go into one archive.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ARCHIVE = "gpu-check.tar.gz"
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--targets", "cuda"]
SHORT_CASES = "tests/device/test_short_cases.py"
# The modules whose tests take `device`, in groups that run side by side: compiling takes most of
# their time, and one thread.
TEST_GROUPS = {
    "products": ["linalg/matmul", "linalg/gemm", "device/short_cases"],
    "blocks": ["linalg/large_products"],
    "elimination": ["linalg/solve", "linalg/lu", "linalg/public_matrices", "linalg/launches"],
    "checks": ["device/trust", "device/spot_checks"],
    "complex": [
        "linalg/complex",
        "linalg/hard_matrices",
        "linalg/inverse_and_determinant",
        "linalg/mixed",
    ],
    "echelon": ["linalg/eliminate", "linalg/small_stacks"],
    "scaling": ["linalg/units", "linalg/lost_digits", "linalg/exact", "linalg/interrupts"],
    "keywords": ["linalg/numpy_keywords", "linalg/scipy_keywords"],
    "timed": ["bench/linpack", "cli/linpack", "bench/tune", "cli/tune"],
    "arrays": ["device/device_arrays", "device/dlpack", "device/profile", "base/process"],
    "spectra": ["charts/lyapunov_spectra", "charts/large_systems"],
    "points": ["charts/lyapunov_points", "kernel/functions"],
    "regimes": ["charts/regimes", "charts/verdicts"],
    "settling": ["charts/settling", "charts/run/refill"],
    "units": ["charts/units", "charts/disguises"],
    "switches": ["charts/switches", "charts/sliding"],
    "pulses and stiffness": ["charts/pulses", "charts/stiff"],
    "delays": ["charts/delays"],
    "angles": ["charts/angles"],
    "basins": ["charts/basins"],
    "hits": ["charts/kneadings", "charts/orbits", "charts/periods"],
    "equilibria": ["charts/equilibria"],
    "alphabets": ["charts/alphabets"],
    "all charts": ["charts/all_charts", "charts/io/checkpoints"],
    "limits": ["base/allocations", "linalg/limits", "charts/run/interrupts"],
    "random systems": ["kernel/random_systems"],
}
SANITIZERS = ["memcheck", "racecheck", "initcheck", "synccheck"]
# Seconds from the start by which each stage must have ended.
BUILT_BY, TESTED_BY, TIMED_BY = 180, 400, 580


class Check:
    def __init__(self, logs: Path, folder: Path) -> None:
        self.start, self.logs, self.archive = time.monotonic(), logs, folder.resolve() / ARCHIVE
        self.lock = threading.Lock()
        self.finished: list[Path] = []
        self.outcomes: dict[str, str] = {}
        # These commands share the selftest's verdict, which is timed on a quiet GPU.
        self.with_verdict = ["env", "HPDEV_CHECK_DEVICES=1", f"HPDEV_CACHE_DIR={logs / 'cache'}"]

    def run(self, name: str, command: list[str], deadline: float, lines: int = 12) -> bool:
        """Prints the last lines of the command's output, or more if it fails."""
        log, began = self.logs / f"{name.replace(' ', '-')}.log", time.monotonic()
        variables = os.environ | {"PYTHONPATH": search_path(), "PYTHONUNBUFFERED": "1"}
        with (
            log.open("w") as output,
            subprocess.Popen(
                command, cwd=ROOT, env=variables, stdout=output, stderr=output, process_group=0
            ) as child,
        ):
            try:
                outcome = "FAILED" if child.wait(self.start + deadline - began) else "passed"
            except subprocess.TimeoutExpired:
                outcome = "FAILED: out of time"
            finally:
                if child.poll() is None:
                    os.killpg(child.pid, signal.SIGKILL)
        with self.lock:
            self.outcomes[name] = f"{outcome} ({time.monotonic() - began:.0f} s)"
            self.pack(log)
        shown = log.read_text(errors="replace").splitlines()[
            -max(lines, 40 * (outcome != "passed")) :
        ]
        print("\n".join([f"== {name}: {self.outcomes[name]}", *shown, ""]), flush=True)
        return outcome == "passed"

    def summary(self) -> str:
        return "".join(f"{name:<32}{outcome}\n" for name, outcome in self.outcomes.items())

    def pack(self, log: Path) -> None:
        """Renews the archive after each step, so that a run which is killed leaves one too."""
        self.finished.append(log)
        (summary := self.logs / "summary.txt").write_text(self.summary())
        self.archive.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(draft := self.archive.with_suffix(".part"), "w:gz") as archive:
            for path in (summary, *self.finished):
                archive.add(path, f"gpu-check/{path.name}")
        draft.replace(self.archive)

    def conclude(self) -> int:
        print(f"== Summary, after {time.monotonic() - self.start:.0f} s. Logs: {self.archive}")
        print(self.summary(), end="")
        return any("FAILED" in outcome for outcome in self.outcomes.values())


def search_path() -> str:
    return os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))


def path_of(module: str) -> str:
    folder, _, name = module.rpartition("/")
    return f"tests/{folder}/test_{name}.py"


def test_commands(check: Check) -> dict[str, list[str]]:
    commands = {
        f"tests of {group}": [*PYTEST, *map(path_of, modules)]
        for group, modules in TEST_GROUPS.items()
    }
    # The other tests skip the device's check, and so the matrix instructions that it turns on.
    checked = map(path_of, ["linalg/gemm", "linalg/lu", "linalg/complex"])
    commands["tests after the check"] = [*check.with_verdict, *PYTEST, *checked]
    if not shutil.which("compute-sanitizer"):
        check.outcomes["compute-sanitizer"] = "skipped: it is not on PATH"
        return commands
    # A buffer from the pool would count as written, and as still allocated after its release.
    sanitizer = ["env", "HPDEV_POOL_MB=0", "compute-sanitizer", "--error-exitcode", "1", "--tool"]
    return {tool: [*sanitizer, tool, *PYTEST, SHORT_CASES] for tool in SANITIZERS} | commands


def run_all(check: Check, benchmark_options: list[str]) -> int:
    python = sys.executable
    config = "import hpdev; hpdev.show_config(); hpdev._core.begin_call('cuda:0', False)"
    if not (
        check.run("build", [python, "setup.py", "-q", "build_ext", "--inplace"], BUILT_BY)
        and check.run("configuration", [python, "-c", config], BUILT_BY, lines=40)
    ):
        return check.conclude()
    trusting = [*check.with_verdict, python]
    check.run("selftest", [*trusting, "-m", "hpdev", "selftest", "--device", "cuda"], TESTED_BY)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda job: check.run(*job, TESTED_BY), test_commands(check).items()))
    check.run(
        "benchmarks", [*trusting, "benchmarks/gpu.py", *benchmark_options], TIMED_BY, lines=60
    )
    return check.conclude()


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Others go to benchmarks/gpu.py.", allow_abbrev=False
    )
    usual = ROOT / "build"
    parser.add_argument("--out", type=Path, default=usual, help=f"the folder for {ARCHIVE}")
    options, benchmark_options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as logs:
        return run_all(Check(Path(logs), options.out), benchmark_options)


if __name__ == "__main__":
    sys.exit(main())
