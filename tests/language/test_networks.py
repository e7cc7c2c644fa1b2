"""Indexed equations, sums and arrays, beside the same networks in NumPy."""

import pickle
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from hpdev import ODE, EquationError, Map, systems

RANDOM = np.random.default_rng(0)
WEIGHTS = np.array([[0, 1, 0], [2, 0, 0.5], [0, 0, 0]])
RATES = ODE(
    "x[i]' = -x[i] + g*sum(A[i, j]*tanh(x[j]) for j in 1..N) for i in 1..N; g = 2",
    params={"A": WEIGHTS, "N": 3},
)


def test_a_ring_of_any_size():
    for n in 4, 41, 4096:
        ring, x = systems.lorenz_96.replace(params={"N": n, "F": 7}), RANDOM.random(n)
        assert ring.variables == tuple(f"x[{i}]" for i in range(1, n + 1))
        assert_allclose(ring.x0, 7 + 0.01 * np.arange(1, n + 1))
        assert_allclose(ring.rhs(x), (np.roll(x, -1) - np.roll(x, 2)) * np.roll(x, 1) - x + 7)


@pytest.mark.parametrize(
    "text",
    [
        "x[i]' = i*x[i+1] for i in 1..3",
        "x'[i] = i*x[i + 1] FOR i in 1...3",
        "dx[i]/dt = i*x[i+1](t), for i in 1:3.",
        "ẋ[i] = i(x[i+1] + 0) for i ∈ 1…3",
        "x_{i}' = i*x_{i+1} for i in 1..3",
        "x[1]' = x[2]; 2x[i]' = 2i*x[i-2] for i in 2..N; N = M - 1; M = 2^2",
        "x[i]' = sum(i*x[j] for j in 1..3 if j == mod(i, 3) + 1) for i in 1..3",
        "x[i]' = w[i]*x[4 + i] + sum(1 for j in 1..0) for i in 1..3\nw[k] = k for k in 1..3",
    ],
)
def test_ways_to_write_one_network(text):
    system = ODE(text)
    assert system.variables == ("x[1]", "x[2]", "x[3]")
    assert_array_equal(system.rhs([5, 7, 11]), [7, 22, 15])


def test_a_lattice_wraps_in_both_directions():
    text = "u[i, j]' = u[i-1, j] - 2*u[i, j+1] for i in 0..2, j in 1..4"
    u = RANDOM.random((3, 4))
    assert_allclose(ODE(text).rhs(u.ravel()), (np.roll(u, 1, 0) - 2 * np.roll(u, -1, 1)).ravel())


def test_a_chain_has_the_ends_that_it_defines():
    chain = ODE("q[0] = 0; q[4] = 9; q[i]'' = q[i-1] + q[i+1] for i in 1..3; q[2]'(0) = 5")
    assert chain.variables[:3] == ("q[1]", "q[1]'", "q[2]")
    assert_array_equal(chain.rhs([1, 0, 2, 0, 3, 0])[1::2], [2, 4, 11])
    assert chain.x0[3] == 5


def test_an_axis_with_an_end_does_not_wrap():
    with pytest.raises(EquationError, match=r"x\[-1\] is not defined"):
        ODE("x[i]' = x[i-2] for i in 1..4; x[0] = 0; x[5] = 0")
    cylinder = ODE("u[i, j]' = u[i-1, j+1] for i in 1..2, j in 1..2; u[0, j] = -j for j in 1..2")
    assert cylinder.rhs([1, 2, 3, 4]).tolist() == [-2, -1, 2, 1]


def test_a_weight_of_zero_leaves_out_a_quotient():
    text = "x[i]' = sum(A[i, j]/(x[i] - x[j]) for j in 1..2) for i in 1..2"
    assert ODE(text, params={"A": 1 - np.eye(2)}).rhs([1, 3]).tolist() == [-0.5, 0.5]


def test_starts_go_by_their_indices():
    chain = ODE("x[i]' = 0 for i in 2..3; x[1]' = 1; x[4]' = 1", x0={"x": [1, 2, 3, 4]})
    assert chain.x0 == (2, 3, 1, 4)
    lattice = ODE("u[i, j]' = 0 for j in 1..3, i in 1..2")
    assert lattice.replace(x0={"u": [[11, 12, 13], [21, 22, 23]]}).x0 == (11, 21, 12, 22, 13, 23)
    with pytest.raises(ValueError, match=r"u has \(2, 3\)"):
        lattice.replace(x0={"u": np.ones((3, 2))})


def test_a_map_of_a_ring_with_resets():
    text = "x[i][n+1] = x[i-1][n] + 1 for i in 1..3; when x[i] > 5:\n x[i+1] = 0 for i in 1..3"
    assert_array_equal(Map(text).rhs([1, 5, 2]), [0, 2, 6])


def test_the_new_words_stay_free_as_names():
    system = ODE("for' = sum*in + sum(1 + if); sum = 2; in = 3; if = 4")
    assert (system.variables, system.rhs([0])) == (("for",), 16)


def test_arrays():
    x = RANDOM.random(3)
    assert_allclose(RATES.rhs(x), -x + 2 * WEIGHTS @ np.tanh(x))
    assert_allclose(RATES.rhs(x, params={"A": WEIGHTS.T}), -x + 2 * WEIGHTS.T @ np.tanh(x))
    assert_allclose(RATES.rhs(x, params={"A[3, 1]": 4})[2], -x[2] + 8 * np.tanh(x[0]))
    assert_array_equal(RATES.params["A"], WEIGHTS)
    assert RATES.replace(params={"A": 2 * WEIGHTS}) != RATES
    assert {RATES} == {pickle.loads(pickle.dumps(RATES)), eval(repr(RATES))}


def test_an_array_overrides_the_text_and_gives_indices():
    system = ODE(
        "w[i] = 1 for i in 1..2; x[i]' = w[i]*x[next[i]] for i in 1..2", params={"next": [2, 2]}
    )
    assert_array_equal(system.rhs([3, 5]), [5, 5])
    assert_array_equal(system.replace(params={"w": [2, 3]}).rhs([3, 5]), [10, 15])


def test_starts_by_name():
    assert RATES.replace(x0={"x": [1, 2, 3]}).replace(x0={"x[ 2 ]": 7}).x0 == (1, 7, 3)
    assert RATES.replace(x0={"x": 0}).x0 == (0, 0, 0)
    with pytest.raises(ValueError, match="has 2 numbers, but x has 3"):
        RATES.replace(x0={"x": [1, 2]})


def test_a_chart_sweeps_an_entry_and_keeps_its_arrays(tmp_path):
    """The rest at 0 has the eigenvalues of 2 A - 1."""
    entries = np.array([0.02, 0.08])
    sweep, observe = {"A[1, 2]": entries}, {"mean": "sum(x[k] for k in 1..N)/N"}
    chart = hpdev.lyapunov(RATES, sweep, count=1, observe=observe, checkpoint=tmp_path / "run")
    assert_allclose(chart.exponents[:, 0], 2 * np.sqrt(2 * entries) - 1, rtol=1e-4)
    chart.save(tmp_path / "chart.npz")
    assert hpdev.load(tmp_path / "chart.npz").system == chart.system
    assert '"A": [[0.0, 1.0' in chart.to_xarray().attrs["params"]
    other = RATES.replace(params={"A": WEIGHTS / 2})
    with pytest.raises(ValueError, match="parameters"):
        hpdev.lyapunov(other, sweep, count=1, observe=observe, checkpoint=tmp_path / "run")


def test_a_size_cannot_be_swept():
    with pytest.raises(ValueError, match="N is a size"):
        hpdev.lyapunov(systems.lorenz_96, {"N": [10, 20]})
    with pytest.raises(ValueError, match="g is a size"):
        hpdev.lyapunov(RATES, {"g": [1, 2]}, observe={"a": "x[g]"})


@pytest.mark.parametrize(
    "text",
    [
        systems.lorenz_96.text,
        "x[i]' = sum(sin(x[j] - x[i]) for j in i-20..i+20)/N + i for i in 1..N; N = 2",
        "x[i]' = sum(x[j]^2 for j in 1..1) + m*x[i] for i in 1..N; m = sum(x[j] for j in 1..N)",
    ],
)
def test_the_kernel_does_not_grow_with_the_network(text):
    lines = [ODE(text, params={"N": n}).source("cpu").count("const lane v") for n in (300, 1200)]
    assert lines[1] < 1.3 * lines[0] < 1000


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x[i]' = 1", "i is neither the index of a loop nor a size"),
        ("x[i]' = x for i in 1..3", r"give it an index, as in x\[1\]"),
        ("x_i' = 1 for i in 1..3", "give it the loop's index"),
        ("x[i]' = x[i/2] for i in 1..3", "no whole number"),
        ("x[i]' = 1 for i in range(3)", "first and last index"),
        ("x[i]' = 1 for i = 1..3", "the word in"),
        ("x[i]' = 1 for i in 1, 3", r"expected \.\."),
        ("for i in 1..3: x[i]' = 1", "after what it repeats"),
        ("x' = (x for i in 1..3)", "not in a sum"),
        ("x[i]' = sum(x[i] for i in 1..3) for i in 1..3", "needs another"),
        ("x[i]' = 1 for i in 1..N; N = M; M = N", "no fixed number"),
        ("x[i]' = 1 for i in 1..3; x[0](0) = 1", "not a variable"),
        ("x[i]' = A[i, 4] for i in 1..3", "outside the array"),
        ("x[i]' = A[i] for i in 1..3", "has 2 axes"),
        ("x' = 1", "no array 'A'"),
    ],
)
def test_mistakes(text, words):
    with pytest.raises(EquationError, match=words):
        ODE(text, params={"A": WEIGHTS})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x[i]' = 1 for i in 1..4097", "more than 4096 variables"),
        ("x[i]' = 1 for i in 1..1e9", "rounds"),
        ("x[i]' = 1 for i in 1..1e300", "too large"),
        ("x' = 1; a[i] = 1 for i in 1..1e6", "names with indices"),
        ("x' = sum(x for i in 1..9999, j in 1..9999 if j < i)", "names, numbers and signs"),
        ("x' = sum(x for i in 1..9999, j in 1..9999 if j < 0)", "rounds"),
    ],
)
def test_a_huge_network_is_refused_at_once(text, words):
    start = time.thread_time()
    with pytest.raises(EquationError, match=words):
        ODE(text)
    assert time.thread_time() - start < 10
