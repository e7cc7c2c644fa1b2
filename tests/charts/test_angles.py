"""Minimal angles, against published values, linear systems and covariant vectors from NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp
from scipy.linalg import subspace_angles

import hpdev
from hpdev import ODE, Map, Status, angles, systems

pytestmark = pytest.mark.takes_turns

TRIANGULAR = ODE("x' = a*x + s*z; y' = b*y; z' = c*z; a = -1; b = -2; c = -3; s = 0", x0=(0, 0, 0))
ROWS = ["x", "y", "z", "w"]
LINEAR_MAP = Map(
    {i: " + ".join(f"{i}{j}*{j}" for j in ROWS) for i in ROWS},
    params={i + j: 0 for i in ROWS for j in ROWS},
    x0=(0, 0, 0, 0),
)
COUPLED_HENON = Map(
    "x' = 1 - 1.4*x^2 + y + 0.02*(z - x); y' = 0.3*x;"
    "z' = 1 - 1.3*z^2 + w + 0.02*(x - z); w' = 0.2*z"
)


def covariant_angles(jacobians, split):
    """The angle after each step, from frames that go forward and adjoint frames that go back."""
    n, random = len(jacobians[0]), np.random.default_rng(0)
    forward, frames = random.standard_normal((n, split)), []
    for jacobian in jacobians:
        forward = np.linalg.qr(jacobian @ forward)[0]
        frames.append(forward)
    adjoint, found = np.linalg.qr(random.standard_normal((n, n)))[0], []
    for jacobian, frame in zip(jacobians[::-1], frames[::-1], strict=True):
        found.append(np.arcsin(np.linalg.svdvals(adjoint[:, :split].T @ frame).min()))
        adjoint = np.linalg.qr(jacobian.T @ adjoint)[0]
    return np.array(found[::-1])


@pytest.mark.once_per_backend
def test_shimizu_morioka(device):
    """The minimum depends on the orbit, so the median of nearby starts stands for each point."""
    points = [(0.5, 0.85), (0.4, 0.9), (0.45, 0.555)]
    sweep = {("alpha", "lambda"): points, "x": [0.1, 0.11, 0.12, 0.13, 0.14]}
    chart = angles(systems.shimizu_morioka, sweep, time=25000, device=device, progress=False)
    typical = np.median(chart.angle, axis=1)
    assert_allclose(typical[:2], [0.32, 0.245], atol=0.01)
    assert typical[2] < 0.001
    assert chart.converged.all()
    assert_array_equal(chart.pseudohyperbolic(0.05).T, [[True, True, False]] * 5)
    assert (chart.angle <= chart.angle_early).all()
    assert_allclose(chart.exponents[1].mean(axis=0), [0.042, 0, -1.342], atol=0.002)


def test_lorenz():
    classic = angles(systems.lorenz, {"x": [1, 2, 3]}, time=5000)
    assert 0.08 <= np.median(classic.angle) <= 0.18
    assert classic.pseudohyperbolic(0.02).all()
    hooked = angles(systems.lorenz, {"r": 35}, time=50000)
    assert hooked.angle < 0.01
    assert not hooked.pseudohyperbolic(0.02)


@pytest.mark.once_per_backend
def test_a_linear_flow_has_the_angle_of_its_eigenvectors(device):
    """The third eigenvector is (-s / 2, 0, 1). A right angle alone is not pseudohyperbolic."""
    shear = np.array([0, 1, 2, 200])
    chart = angles(TRIANGULAR, {"s": shear}, time=20, device=device)
    assert_allclose(chart.angle, np.arctan2(2, shear), rtol=1e-6)
    assert_allclose(chart.exponents, [[-1, -2, -3]] * 4, atol=1e-4)
    assert chart.converged.all()
    assert not chart.pseudohyperbolic(0.001).any()


@pytest.mark.once_per_backend
def test_a_verdict_needs_a_long_tail_and_a_splitting(device):
    sweep = {("a", "b", "c"): [(1, 0, -1), (1, 0, -0.1), (2, 1, 0.5), (1, -1.5, -3)]}
    chart = angles(TRIANGULAR, sweep, time=20, device=device)
    assert_array_equal(chart.converged, [True, False, True, True])
    assert_array_equal(chart.pseudohyperbolic(1.5), [True, False, False, False])
    assert not chart.pseudohyperbolic(1.6).any()
    assert not chart.pseudohyperbolic(1.5, zero=1.1).any()
    assert angles(TRIANGULAR, sweep, time=20, tail=400, device=device).converged.all()


def test_a_tail_of_too_many_steps_is_cut_and_judged_by_what_is_left():
    """With c = -3000 the steps are near 1e-4, and the gap between a and b needs a time of 36."""
    chart = angles(TRIANGULAR, {"c": [-3, -3000]}, split=1, time=5, tail=40, max_steps=10**7)
    assert_array_equal(chart.status, Status.OK)
    assert_array_equal(chart.converged, [True, False])


def linear_map_cases(split):
    bases = np.random.default_rng(split).standard_normal((5, 4, 4))
    bases[0] = np.linalg.qr(bases[0])[0]
    matrices = bases @ np.diag([3, -1.5, 0.6, 0.2]) @ np.linalg.inv(bases)
    exact = [subspace_angles(basis[:, :split], basis[:, split:]).min() for basis in bases]
    return {tuple(LINEAR_MAP.params): matrices.reshape(5, 16)}, exact


@pytest.mark.parametrize("split", [1, 2, 3])
def test_every_split_of_a_linear_map(split):
    sweep, exact = linear_map_cases(split)
    assert_allclose(angles(LINEAR_MAP, sweep, split=split, time=30).angle, exact, rtol=1e-7)


@pytest.mark.once_per_backend
def test_two_planes_in_float32(device):
    sweep, exact = linear_map_cases(2)
    chart = angles(LINEAR_MAP, sweep, split=2, time=30, dtype="float32", device=device)
    assert_allclose(chart.angle, exact, atol=1e-4)


def iterate(system, x, count):
    states = [np.array(x)]
    for _ in range(count - 1):
        states.append(system.rhs(states[-1]))
    return np.array(states)


def test_a_chaotic_map_against_covariant_vectors():
    """Both round differently, so the run is short enough for the two orbits to stay together."""
    chart = angles(COUPLED_HENON, split=2, time=10, transient=0, tail=14, bins=9)
    jacobians = COUPLED_HENON.jacobian(iterate(COUPLED_HENON, COUPLED_HENON.x0, 38))
    expected = covariant_angles(jacobians, 2)[14:24]
    assert_allclose([chart.angle, chart.angle_early], [expected.min(), expected[0]], atol=1e-7)
    assert_allclose(chart.histogram, np.histogram(expected, chart.bin_edges)[0] / 10, atol=1e-15)


@pytest.mark.once_per_backend
def test_every_iteration_counts_once_over_many_windows(device):
    """The orbit rests, and the Jacobian varies with t alone, so a long run is repeatable."""
    system = Map("x' = (2 + sin(t))*x + 3*cos(0.37*t)*y; y' = 0.3*sin(1.7*t)*x + 0.4*y", x0=(0, 0))
    chart = angles(system, time=2000, transient=70, tail=60, bins=20, device=device)
    expected = covariant_angles(system.jacobian([0, 0], t=np.arange(2130)), 1)[70:2070]
    assert_allclose(chart.angle, expected.min(), rtol=1e-8)
    assert_allclose(chart.angle_early, expected[:200].min(), rtol=1e-8)
    assert_allclose(2000 * chart.histogram, np.histogram(expected, chart.bin_edges)[0], atol=1e-9)


def test_a_chaotic_flow_against_covariant_vectors():
    system = systems.shimizu_morioka

    def variational(_, flat):
        """Of many points at once, each with its state and then its tangent vectors."""
        rows = flat.reshape(-1, 4, 3)
        tangents = rows[:, 1:] @ system.jacobian(rows[:, 0]).mT
        return np.concatenate([system.rhs(rows[:, :1]), tangents], axis=1).ravel()

    tight = {"method": "DOP853", "rtol": 1e-11, "atol": 1e-12}
    times = 0.08 * np.arange(1000)
    states = solve_ivp(lambda _, x: system.rhs(x), (0, 80), system.x0, t_eval=times, **tight).y.T
    starts = np.concatenate([states[:, None], np.tile(np.eye(3), (1000, 1, 1))], axis=1)
    ends = solve_ivp(variational, (0, 0.08), starts.ravel(), **tight).y[:, -1]
    propagators = ends.reshape(-1, 4, 3)[:, 1:].mT
    expected = covariant_angles(propagators, 2)[250:750]
    lengths = {"time": 40, "transient": 20, "tail": 20, "bins": 4}
    fixed = angles(system, dt=0.01, **lengths)  # it takes the angle at the same times
    assert_allclose([fixed.angle, fixed.angle_early], [expected.min(), expected[:50].min()], 1e-6)
    adaptive = angles(system, tol=1e-12, **lengths)
    assert_allclose(adaptive.angle, expected.min(), rtol=0.01)
    shares = np.histogram(expected, adaptive.bin_edges)[0] / 500
    assert_allclose(adaptive.histogram, shares, atol=0.03)


def test_a_singular_map_and_a_point_that_escapes():
    """With b = 0 the direction (1, 2ax) collapses at once, and the other is the x axis."""
    chart = angles(systems.henon, {"a": [0.5, 3], "b": 0}, bins=3)
    assert_allclose(chart.angle, [np.arctan(np.sqrt(3) - 1), np.nan], rtol=1e-10)
    assert_array_equal(chart.converged, [True, False])
    assert_array_equal(chart.histogram, [[0, 1, 0], [np.nan] * 3])
    assert not chart.pseudohyperbolic(0).any()


def test_memory_does_not_grow_with_time():
    def allocated(time):
        with hpdev.profile() as profile:
            angles(systems.henon, {"a": [1.3, 1.4]}, time=time)
        return sum(event.bytes for event in profile.events if event.phase == "alloc")

    assert allocated(1_000_000) == allocated(100) > 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"split": 0}, "split must be a whole number from 1"),
        ({"split": 1.5}, "split must be a whole number"),
        ({"split": 3}, "split is 3.*at most 2"),
        ({"tail": 0}, "tail must be positive"),
        ({"bins": 0}, "bins must be a whole number"),
        ({"bins": 10**9}, "bins can be at most"),
    ],
)
def test_bad_settings(options, cause):
    with pytest.raises(ValueError, match=cause):
        angles(systems.lorenz, **options)


def test_one_variable_has_no_split():
    with pytest.raises(ValueError, match="no split of one variable"):
        angles(systems.logistic)
