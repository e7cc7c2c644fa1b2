"""Full spectra of rings of 20 to 60 variables: each must sum to the mean trace."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

from hpdev import ODE, Regime, lyapunov

pytestmark = pytest.mark.takes_turns

TOL = 1e-5  # lyapunov's default, which bounds the relative error of a rate


def ring(unit, size, x0):
    """In the unit's text, {i} is its own number and {left}, {far} and {right} its neighbours'."""
    lines = (
        unit.format(i=i, left=(i - 1) % size, far=(i - 2) % size, right=(i + 1) % size)
        for i in range(size)
    )
    return ODE("\n".join(lines), x0=x0)


def lorenz_96_is_hyperchaotic(device):
    system = ring("x{i}' = (x{right} - x{far})*x{left} - x{i} + 8", 40, np.sin(np.arange(40)))
    chart = lyapunov(system, time=20, transient=10, device=device, progress=False)
    assert chart.exponents.shape == (40,)
    assert_allclose(chart.exponents.sum(), -40, rtol=TOL)
    assert chart.regime == Regime.HYPERCHAOTIC


def a_ring_of_phase_oscillators_locks(device):
    """In phase, the Jacobian is the ring's Laplacian, whose eigenvalues are known."""
    unit = "p{i}' = 1 + sin(p{left} - p{i}) + sin(p{right} - p{i}); period(p{i}) = 2*pi"
    system = ring(unit, 20, np.sin(np.arange(20)) / 2)
    chart = lyapunov(system, time=100, transient=200, device=device)
    exact = np.sort(2 * np.cos(2 * np.pi * np.arange(20) / 20) - 2)[::-1]
    assert_allclose(chart.exponents, exact, rtol=TOL, atol=TOL)
    assert chart.regime == Regime.PERIODIC


@pytest.mark.once_per_backend
@pytest.mark.parametrize("check", [lorenz_96_is_hyperchaotic, a_ring_of_phase_oscillators_locks])
def test_a_large_ring(device, check):
    check(device)


def test_a_ring_of_rossler_oscillators():
    """A varying trace. With c = 2.5 each unit is periodic, so SciPy follows the same orbit."""

    def sides_and_trace(t, state):
        x, y, z = state[:-1].reshape(20, 3).T
        coupling = 0.05 * (np.roll(x, 1) - 2 * x + np.roll(x, -1))
        sides = [-y - z + coupling, x + 0.2 * y, 0.2 + z * (x - 2.5)]
        return np.append(np.transpose(sides), np.sum(-0.1 + 0.2 + x - 2.5))

    unit = """
        x{i}' = -y{i} - z{i} + 0.05*(x{left} - 2*x{i} + x{right})
        y{i}' = x{i} + 0.2*y{i}
        z{i}' = 0.2 + z{i}*(x{i} - 2.5)
    """
    system = ring(unit, 20, 1 + np.sin(np.arange(60)) / 2)
    exact = solve_ivp(sides_and_trace, (0, 20), [*system.x0, 0], "DOP853", rtol=1e-10, atol=1e-10)
    chart = lyapunov(system, time=20, transient=0, device="cpu")
    assert chart.exponents.shape == (60,)
    assert_allclose(chart.exponents.sum(), exact.y[-1, -1] / 20, rtol=TOL)


@pytest.mark.once_per_backend
@pytest.mark.slow
def test_a_sparse_network_in_loops(device):
    """Its phases lock, and the exponents are then the eigenvalues of the weights' Laplacian."""
    random = np.random.default_rng(0)
    weights = np.triu(random.random((60, 60)) * (random.random((60, 60)) < 0.15), 1)
    weights += weights.T
    text = "p[i]' = 1 + sum(A[i, j]*sin(p[j] - p[i]) for j in 1..60) for i in 1..60"
    system = ODE(text, params={"A": weights}, x0=random.random(60))
    assert "hp_table" in system.source("cpu")
    chart = lyapunov(system, count=2, time=20, transient=200, device=device)
    exact = np.linalg.eigvalsh(weights - np.diag(weights.sum(1)))[::-1]
    assert_allclose(chart.exponents, exact[:2], atol=1e-3)


def test_the_largest_network_comes_to_rest():
    """Each unit drives the next, so the slowest mode is the uniform one."""
    ring = ODE("x[i]' = tanh(x[i-1])/2 - x[i] for i in 1..4096")
    chart = lyapunov(ring, {"x[1]": [0, 1]}, count=1, time=100, device="cpu")
    assert (chart.regime == Regime.EQUILIBRIUM).all()
    assert_allclose(chart.exponents, -0.5, atol=1 / 100)


def test_two_lorenz_systems_in_step():
    """Across the synchronous orbit, each exponent is less by twice the coupling."""
    text = """
        x[i]' = 10*(y[i] - x[i]) + k*(x[i+1] - x[i]) for i in 1..2
        y[i]' = x[i]*(28 - z[i]) - y[i] + k*(y[i+1] - y[i]) for i in 1..2
        z[i]' = x[i]*y[i] - 8/3*z[i] + k*(z[i+1] - z[i]) for i in 1..2
    """
    chart = lyapunov(ODE(text, params={"k": 1.5}), device="cpu")
    own = np.array([0.9056, 0, -14.5723])
    assert (abs(chart.exponents - np.sort([*own, *own - 3])[::-1]) < 4 * chart.error + 2e-3).all()
