"""Small cases that together reach every kernel and each of its shapes, with ragged edges.

They are what slow emulators and sanitizers run, and they need only pytest and NumPy.
"""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from hpdev import _core
from support.linalg import (
    FLOATS,
    assert_is_product,
    factor_ratio,
    laid_out,
    product_ratio,
    random_array,
    residual_ratio,
)

pytestmark = pytest.mark.short_pass

BOTH_TYPES = pytest.mark.parametrize("dtype", FLOATS)


@pytest.fixture(scope="module")
def enough(device):
    """A stack whose items keep all of the device busy, as its large-scale kernels require."""
    kinds = {each.id: each.kind for each in hpdev.devices()}
    return 150 if kinds[device] == "gpu" else 1


@BOTH_TYPES
def test_large_tiles(device, enough, dtype):
    a, b = random_array((enough, 121, 26), dtype), random_array((enough, 26, 115), dtype, 1)
    before = random_array((enough, 121, 115), dtype, 2)
    c = hpdev.gemm(a, b, before.copy(), alpha=0.5, beta=-2, device=device)
    assert product_ratio(c, a, b, 0.5, -2, before) < 16


@pytest.mark.backends("opencl", "cuda")
def test_matrix_tiles(device, enough):
    """With NVIDIA's matrix instructions where a device has them, and else with their plain twin."""
    a, b = random_array((enough, 121, 26)), random_array((enough, 26, 115), seed=1)
    hpdev.to_device([0], device)  # its check sets its own choice
    did = _core.use_matrix_instructions(device, True)
    try:
        assert_is_product(hpdev.matmul(a, b, device=device), a, b)
    finally:
        _core.use_matrix_instructions(device, did)


@pytest.mark.parametrize(
    ("a_type", "b_type"), [("f4", "f4"), ("f8", "i2"), ("i1", "u1"), ("i8", "u4"), ("?", "?")]
)
def test_small_tiles(device, enough, a_type, b_type):
    a = laid_out(random_array((enough, 61, 37), a_type), "Fortran")
    b = laid_out(random_array((enough, 37, 59), b_type, 1), "reversed")
    assert_is_product(hpdev.matmul(a, b, device=device), a, b)


@pytest.mark.parametrize("dtype", [*FLOATS, np.int8])
@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [((2, 1, 5, 3), (3, 3, 7)), ((9, 150), (150,)), ((150,), (150, 9)), ((3, 0), (0, 2))],
    ids=["stack", "along rows", "along columns", "no terms"],
)
def test_direct_products(device, dtype, a_shape, b_shape):
    a, b = random_array(a_shape, dtype), random_array(b_shape, dtype, 1)
    assert_is_product(hpdev.matmul(a, b, device=device), a, b)


def test_more_stack_axes_than_a_kernel_takes(device):
    a, b = random_array((2, 1, 3, 1, 2, 1, 2, 3)), random_array((2, 1, 2, 1, 2, 3, 2), seed=1)
    assert_is_product(hpdev.matmul(a, b, device=device), a, b)


@BOTH_TYPES
def test_solve_with_two_panels(device, dtype):
    a, b = random_array((67, 67), dtype), random_array((67, 2), dtype, 1)
    assert residual_ratio(a, hpdev.solve(a, b, check=False, device=device), b) < 16


def test_transposed_solve_with_many_right_sides(device):
    a, b = random_array((19, 19)), random_array((19, 75), seed=1)
    x = hpdev.lu_solve(hpdev.lu_factor(a, device=device), b, trans="T", device=device)
    assert residual_ratio(a.T, x, b) < 16


@BOTH_TYPES
def test_checked_stack_of_tiny_systems(device, enough, dtype):
    a, b = random_array((70 * enough, 3, 3), dtype), random_array((3,), dtype, 1)
    a[4, :, 1] *= 1e-20  # only its units are bad
    a[5] = [[1, 1, 0], [1, 1 + np.finfo(dtype).eps, 0], [0, 0, 1]]
    with pytest.warns(hpdev.IllConditionedWarning, match="matrix 5 "):
        x = hpdev.solve(a, b, device=device)
    assert residual_ratio(a, x, b) < 16


def test_checked_solve(device):
    a, b = random_array((9, 9)), random_array((9,), seed=1)
    assert residual_ratio(a, hpdev.solve(a, b, device=device), b) < 16


@pytest.mark.parametrize("shape", [(261, 35), (1030, 10), (18, 35)])
def test_rectangular_factors(device, shape):
    a = random_array(shape)
    a[-2, 0], a[-1, 0], a[7, 0] = 2, 2, -2
    lu, piv = hpdev.lu_factor(a, device=device)
    assert piv[0] == 7
    assert abs(np.tril(lu, -1)).max() <= 1
    assert factor_ratio(a, lu, piv) < 30


@pytest.mark.parametrize(("m", "k", "n"), [(61, 13, 59), (5, 150, 1)], ids=["tiles", "direct"])
def test_complex_products(device, enough, m, k, n):
    a, b, before = (random_array(s, "c16") for s in [(enough, k, m), (k, n), (enough, m, n)])
    c = hpdev.gemm(a, b, before.copy(), alpha=1 - 2j, beta=0.5j, trans_a="C", device=device)
    assert product_ratio(c, a.mT.conj(), b, 1 - 2j, 0.5j, before) < 16


def test_complex_solve(device):
    a, b = random_array((35, 35), "c16"), random_array((35, 2), "c16", 1)
    assert residual_ratio(a, hpdev.solve(a, b, check=False, device=device), b) < 16


def test_echelon_form(device):
    a = random_array((19, 17)) @ random_array((17, 20))
    a[:, 2] = a[:, 0] - a[:, 1]
    e = hpdev.eliminate(a, a[:, 3], device=device)
    assert e.free.tolist() == [2, 18, 19]
    assert_allclose(e.solution, np.eye(20)[3], atol=1e-11)
    assert_allclose(a @ e.nullspace, 0, atol=1e-11)


def test_singular_system_of_a_stack(device):
    a = np.array([[[0, 2], [4, 0]], [[1, 2], [2, 4]]], np.float32)
    x = hpdev.solve(a, np.array([2, 8], np.float32), check=False, device=device)
    assert_array_equal(x, [[2, 1], [np.nan, np.nan]])


@pytest.mark.parametrize(("dtype", "stepping"), [(np.float64, {}), (np.float32, {"dt": 0.05})])
def test_chart_of_a_linear_flow(device, dtype, stepping):
    rates = np.array([-0.5, 0.25, 0.5])
    flow = hpdev.ODE("x' = a*x; a = 0")
    options = {"time": 2, "transient": 0.5, "dtype": dtype, "device": device}
    chart = hpdev.lyapunov(flow, {"a": rates}, x0=[1], **options, **stepping)
    assert_allclose(chart.exponents[:, 0], rates, atol=1e-4)


def test_chart_of_the_cat_map(device):
    cat = hpdev.Map("x' = mod(2*x + y, 1); y' = mod(x + y, 1)")
    chart = hpdev.lyapunov(cat, time=40, transient=30, device=device)
    exact = math.log((3 + math.sqrt(5)) / 2)
    assert_allclose(chart.exponents, [exact, -exact], rtol=1e-10)


def test_chart_of_angles(device):
    """The run goes round its ring of factors. The eigenvectors are two axes and two diagonals."""
    shear = hpdev.Map("x' = 4*x - s*3.5*z; y' = 3*y - 2.75*w; z' = z/2; w' = w/4; s = 1")
    options = {"split": 2, "time": 500, "transient": 0, "tail": 25, "bins": 3, "device": device}
    chart = hpdev.angles(shear, {"s": [0, 4]}, x0=np.zeros(4), **options)
    assert_allclose(chart.angle, np.arctan([1, 1 / 4]), rtol=1e-10)
    assert_array_equal(chart.histogram, [[0, 1, 0], [1, 0, 0]])


def test_chart_of_words(device):
    """The orbit is a cosine, about a level that it passes or not."""
    spring = hpdev.ODE("x'' = level - x; level = 0")
    options = {"length": 17, "tol": 1e-3, "dtype": np.float32, "device": device}
    chart = hpdev.kneadings(spring, {"level": [0, 2]}, x0=[1, 0], **options)
    assert_array_equal(chart.symbols, [np.arange(17) % 2, np.ones(17)])


def test_chart_of_periods_with_an_observable(device):
    phase = hpdev.ODE("x' = w; period(x) = 2*pi; w = 1")
    options = {"time": 6, "transient": 0, "dt": 0.5, "observe": {"c": "cos(x)"}, "device": device}
    chart = hpdev.periods(phase, {"w": [np.pi, 2 * np.pi / 3]}, strobe=1, **options)
    assert_array_equal(chart.period, [2, 3])
    assert_allclose(chart.observed["c"], [[0, 0], [-1, -1], [1, 1]], atol=1e-5)


def test_chart_that_leaves_samples_untaken(device):
    counter = hpdev.Map("x' = abs(x) + a; a = 1; x(0) = 0")
    chart = hpdev.orbit(counter, {"a": [1, 6]}, samples=2, transient=0, bound=10, device=device)
    assert_array_equal(chart.states[..., 0], [[1, 2], [6, np.nan]])


def test_chart_of_iterates_that_inherit(device):
    counter = hpdev.Map("x' = abs(x) + a; a = 1; x(0) = 0")
    chart = hpdev.orbit(counter, {"a": [1, 10]}, samples=2, transient=0, inherit="a", device=device)
    assert_allclose(chart.states[..., 0], [[1, 2], [12.000002, 22.000002]], rtol=1e-12)


@pytest.mark.once_per_backend
def test_chart_with_a_delay(device):
    """The vector keeps its history. Its exponent solves s = exp(-s), whatever the start."""
    flow = hpdev.ODE("x' = x(t - 1); x(0) = 1")
    options = {"count": 1, "time": 5, "transient": 5, "tol": 1e-3, "device": device}
    with pytest.warns(hpdev.FailedChartWarning):
        chart = hpdev.lyapunov(flow, {"x": [1, 2]}, **options)
    assert_allclose(chart.exponents, 0.5671433, atol=0.1 / 5)
