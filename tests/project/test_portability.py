"""What a port to another system or processor has to supply, and where."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hpdev
from hpdev import _core
from support.paths import ROOT

CORE = ROOT / "csrc"
OS = CORE / "base" / "os"
# Not <time.h>, <signal.h> or <threads.h>: standard as they are, they reach the operating system.
PLAIN_HEADERS = {"errno", "fenv", "float", "inttypes", "limits", "math", "stdarg", "stdatomic"}
PLAIN_HEADERS |= {"stdbool", "stddef", "stdint", "stdio", "stdlib", "string", "complex"}
OWN_HEADERS = {"base/threads.c": {"omp"}, "python/binding.h": {"Python", "numpy/arrayobject"}}
OWN_HEADERS |= {"linalg/cpu/typed/lanes.h": {"immintrin"}, "base/isa.c": {"cpuid"}}
# These need no header of their own, as <stdio.h>, <stdlib.h> or <Python.h> declares them.
SYSTEM_CALLS = re.compile(
    r"(?<![\w.>])(f[dr]?e?open|popen|remove|rename|tmpfile|system|mk[a-z]*temps?|realpath|[gs]etenv"
    r"|posix_\w+|pthread_\w+|sched_\w+|clock\w*|sysconf|getpid|fork|u?sleep)\("
)


def sources_beside_os():
    paths = [path for path in CORE.rglob("*.[ch]") if not path.is_relative_to(OS)]
    assert paths
    return {path.relative_to(CORE).as_posix(): path.read_text("utf-8") for path in paths}


def test_only_one_folder_includes_the_operating_systems_headers():
    for name, text in sources_beside_os().items():
        included = set(re.findall(r"#\s*include\s*<(.*)\.h>", text))
        assert included <= PLAIN_HEADERS | OWN_HEADERS.get(name, set()), name


def test_only_one_folder_calls_the_operating_system():
    assert SYSTEM_CALLS.search((OS / "process.c").read_text("utf-8"))
    for name, text in sources_beside_os().items():
        assert not SYSTEM_CALLS.findall(text), name


def test_both_halves_of_that_folder_define_all_of_its_interface():
    headers = (CORE / "base/os.h").read_text("utf-8") + (OS / "process_state.h").read_text("utf-8")
    declared = set(re.findall(r"^\w.*?(hp_os_\w+)\(", headers, re.M))
    declared -= set(re.findall(r"^static inline .*?(hp_os_\w+)\(", headers, re.M))
    assert declared
    for half in (OS, OS / "windows"):
        text = "".join(path.read_text("utf-8") for path in half.glob("*.c"))
        assert declared <= set(re.findall(r"^\w.*?(hp_os_\w+)\(", text, re.M)), half


def test_aligned_memory_has_its_own_release():
    """Linux would take free() for it, and Windows would crash."""
    for name, text in sources_beside_os().items():
        if name.endswith(".c"):
            taken = len(re.findall(r"\b(hp_os_allocate|hp_scratch_create)\(", text))
            assert text.count("hp_os_free(") >= taken, name


@pytest.mark.backends("cpu")
@pytest.mark.once_per_backend
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_chart_flushes_subnormals_and_then_restores_the_mode(device, dtype):
    least = np.finfo(dtype).smallest_normal
    options = {"time": 1, "transient": 0, "dtype": dtype, "device": device}
    chart = hpdev.lyapunov(hpdev.Map("x' = a*x; a = 1"), {"a": [2, 0.5]}, x0=[least], **options)
    assert_array_equal(chart.final[:, 0], [2 * least, 0])
    assert least / 2 > 0


def test_the_simd_level_is_the_widest_that_numpy_finds(monkeypatch):
    monkeypatch.delenv("HPDEV_ISA", raising=False)
    has = np._core._multiarray_umath.__cpu_features__.get
    widest = (
        "avx512" if has("AVX512_SKX") else "avx2" if has("AVX2") and has("FMA3") else "portable"
    )
    assert _core.configuration()["isa"] == widest
