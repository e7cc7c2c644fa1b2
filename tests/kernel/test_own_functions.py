"""Sines and exponentials where the C library has none for vectors: on aarch64, and outside glibc.

The compiler is told that there is no glibc, so that x86-64 runs them too.
"""

import platform
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hpdev
from hpdev import _core
from support.compilers import write_program

SYSTEM = hpdev.Map("x' = sin(x*a/b); y' = cos(y*a/b); z' = exp(z*a/b); a = 1; b = 1")
# Products and fused multiply-adds: those of vectors, and those of single numbers.
PRODUCTS = {
    "x86_64": (r"\bv(mul|fn?m(add|sub)\d+)p[sd]\b", r"\bv(mul|fn?m(add|sub)\d+)s[sd]\b"),
    "aarch64": (r"\bf(mul|mla|mls)\s+v\d", r"\bf(n?mul|n?madd|n?msub|mla|mls)\s+[sd]\d"),
}
pytestmark = [pytest.mark.backends("cpu"), pytest.mark.once_per_backend]


@pytest.fixture(scope="module", params=[np.float64, np.float32])
def dtype(request):
    return request.param


@pytest.fixture(scope="module")
def folder(tmp_path_factory, dtype):
    """It has a compiler that leaves its assembly there, and that compiler's cache."""
    folder = tmp_path_factory.mktemp("compiler")
    keep = f'cp "${{out%/*}}"/*.s "{folder}/kernel.s"'
    write_program(folder / "cc", f'cc -DHP_GLIBC_VERSION=0 -save-temps=obj "$@" && {keep}')
    return folder


@pytest.fixture
def evaluate(device, dtype, folder, monkeypatch):
    """Gives the sine, the cosine and the exponential of a / b, as three rows."""
    if platform.system() != "Linux" or platform.machine() not in PRODUCTS:
        pytest.skip("only the assembly of x86-64 and aarch64 on Linux is known")
    if platform.machine() == "x86_64" and _core.configuration()["isa"] in ("portable", "scalar"):
        pytest.skip("this level has no fused multiply-add")
    monkeypatch.setenv("HPDEV_CC", str(folder / "cc"))
    monkeypatch.setenv("HPDEV_CACHE_DIR", str(folder / "cache"))
    options = {"x0": [1, 1, 1], "time": 1, "transient": 0, "count": 1, "dtype": dtype}

    def evaluate(a, b=1):
        sweep = {("a", "b"): np.transpose(np.broadcast_arrays(a, b))}
        return hpdev.lyapunov(SYSTEM, sweep, device=device, **options).final.T

    return evaluate


def ulps(found, function, arguments):
    exact = function(arguments.astype(np.longdouble))
    return np.max(abs(found - exact) / np.spacing(abs(exact).astype(arguments.dtype)))


def test_sines_keep_their_digits_at_any_angle(evaluate, dtype):
    rng = np.random.default_rng(4)
    sizes = 2 ** rng.uniform(-20, 45, 500) * rng.choice([-1, 1], 500)
    angles = np.r_[rng.uniform(-7, 7, 500), sizes, np.rint(sizes) * np.pi / 2].astype(dtype)
    sine, cosine, _ = evaluate(angles)
    assert ulps(sine, np.sin, angles) <= 2.5
    assert ulps(cosine, np.cos, angles) <= 2.5


def test_exponentials_keep_their_digits_over_the_whole_range(evaluate, dtype):
    rng, info = np.random.default_rng(5), np.finfo(dtype)
    ends = np.nextafter(np.log(np.array([info.smallest_normal, info.max])), dtype(0))
    small = 2 ** rng.uniform(-60, 2, 500) * rng.choice([-1, 1], 500)
    powers = np.r_[ends, rng.uniform(*ends, 1000), small].astype(dtype)
    assert ulps(evaluate(powers)[2], np.exp, powers) <= 1.5


def test_extremes_are_right_and_leave_their_neighbours_alone(evaluate, dtype):
    """Parameters must be finite, so the arguments are quotients. Subnormals count as zero."""
    beyond = np.log(np.finfo(dtype).max) + 0.01
    extremes = [(0, 1), (0, 0), (1, 0), (-1, 0), (beyond, 1), (-beyond, 1), (1e30, 1), (-1e30, 1)]
    a, b = np.linspace(-3, 3, 3 * len(extremes)), np.ones(3 * len(extremes))
    plain = evaluate(a, b)
    a[::3], b[::3] = np.transpose(extremes)
    mixed = evaluate(a, b)
    assert_array_equal(mixed[2, ::3], [1, np.nan, np.inf, 0, np.inf, 0, np.inf, 0])
    assert_array_equal(mixed[:2, :12:3], [[0, np.nan, np.nan, np.nan], [1, np.nan, np.nan, np.nan]])
    usual = np.arange(len(a)) % 3 > 0
    assert_array_equal(mixed[:, usual], plain[:, usual])


def test_they_compile_to_vector_instructions(evaluate, folder):
    evaluate([0.5])
    assembly = (folder / "kernel.s").read_text()
    of_vectors, of_numbers = PRODUCTS[platform.machine()]
    for name in ("hp_sin", "hp_cos", "hp_sincos", "hp_exp"):
        (body,) = re.findall(rf"(?ms)^{name}(?:\.(?!cold)[\w.]+)?:.*?\.cfi_endproc", assembly)
        assert len(re.findall(of_vectors, body)) >= 10, name
        assert not re.findall(of_numbers, body), name
    assert not re.search(r"\b(call|bl?)\s+(expf?\b|_ZGV)", assembly)
