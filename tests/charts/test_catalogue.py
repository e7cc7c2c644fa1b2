"""The catalogue. Its charts run on the CPU alone, with one kernel for each system."""

import functools
import math
import pickle

import numpy as np
import pytest
from numpy import cos, pi, sin
from numpy.testing import assert_allclose

import hpdev
from hpdev import Regime, Status, lyapunov, systems

EVERY_SYSTEM = pytest.mark.parametrize("name", systems.__all__)
T = 0.7
STARTS = 16


def ikeda(x, y):
    z = complex(x, y)
    z = 1 + 0.9 * z * np.exp(1j * (0.4 - 6 / (1 + abs(z) ** 2)))
    return [z.real, z.imag]


def chua(x, y, z):
    h = np.interp(x, [-8, -1, 1, 8], [-13 / 7, 1 / 7, -1 / 7, 13 / 7])
    return [9 * (y - h), x - y + z, -100 / 7 * y]


def hodgkin_huxley(potential, m, h, n):
    """As the paper has it, with the displacement v from rest, and depolarisation negative."""
    v = -65 - potential
    rates = [
        (m, 0.1 * (v + 25) / np.expm1((v + 25) / 10), 4 * np.exp(v / 18)),
        (h, 0.07 * np.exp(v / 20), 1 / (np.exp((v + 30) / 10) + 1)),
        (n, 0.01 * (v + 10) / np.expm1((v + 10) / 10), 0.125 * np.exp(v / 80)),
    ]
    ionic = 36 * n**4 * (v - 12) + 120 * m**3 * h * (v + 115) + 0.3 * (v + 10.613)
    return [10 + ionic, *(alpha * (1 - gate) - beta * gate for gate, alpha, beta in rates)]


# At the default parameters, and at time T.
RIGHT_SIDES = {
    "chen": lambda x, y, z: [35 * (y - x), -7 * x - x * z + 28 * y, x * y - 3 * z],
    "chua": chua,
    "circle": lambda theta: [theta + 0.5 - sin(2 * pi * theta) / pi],
    "duffing": lambda x, v: [v, x - x**3 - v / 4 + 0.4 * cos(T)],
    "henon": lambda x, y: [y + 1 - 1.4 * x**2, 0.3 * x],
    "henon_3d": lambda x, y, z: [y, z, 0.7 * x + 0.85 * y - z**2],
    "hindmarsh_rose": lambda x, y, z: [
        y - x**3 + 3 * x**2 + 3.25 - z,
        1 - 5 * x**2 - y,
        0.006 * (4 * (x + 1.6) - z),
    ],
    "hyperchaotic_rossler": lambda x, y, z, w: [-y - z, x + y / 4 + w, 3 + x * z, w / 20 - z / 2],
    "hodgkin_huxley": hodgkin_huxley,
    "ikeda": ikeda,
    "impact_oscillator": lambda x, v: [v, cos(2.8 * T) - x],
    "izhikevich": lambda v, u: [v**2 / 25 + 5 * v + 41 - u, (2 * v - u) / 5],
    "kuramoto": lambda *theta: (
        np.linspace(-1, 1, 7) + 0.8 * sin(np.subtract.outer(theta, theta)).mean(0)
    ),
    "logistic": lambda x: [4 * x * (1 - x)],
    "lorenz": lambda x, y, z: [10 * (y - x), 28 * x - y - x * z, x * y - 8 * z / 3],
    "lorenz_4d": lambda x, y, z, w: [
        10 * (y - x),
        25 * x - y - x * z,
        x * y - 8 * z / 3 + 7 * w,
        -8 * w / 3 - 7 * z,
    ],
    "lorenz_84": lambda x, y, z: [
        2 - y**2 - z**2 - x / 4,
        x * y - 4 * x * z - y + 1,
        4 * x * y + x * z - z,
    ],
    "lorenz_96": lambda *x: (np.roll(x, -1) - np.roll(x, 2)) * np.roll(x, 1) - x + 8,
    "mackey_glass": lambda x: [0.2 * x / (1 + x**10) - 0.1 * x],
    "lozi": lambda x, y: [y + 1 - 1.7 * abs(x), x / 2],
    "oregonator": lambda x, y, z: [
        77.27 * (y + x * (1 - 8.375e-6 * x - y)),
        (z - (1 + x) * y) / 77.27,
        0.161 * (x - z),
    ],
    "pendulum": lambda theta, v: [v, 1.5 * cos(2 * T / 3) - v / 2 - sin(theta)],
    "rossler": lambda x, y, z: [-y - z, x + 0.2 * y, 0.2 + x * z - 5.7 * z],
    "rulkov": lambda x, y: [4.1 / (1 + x**2) + y, y - (x + 1) / 1000],
    "shimizu_morioka": lambda x, y, z: [y, x * (1 - z) - 0.9 * y, x**2 - 0.4 * z],
    "standard": lambda theta, p: [theta + p + sin(theta), p + sin(theta)],
    "thomas": lambda x, y, z: [sin(y) - 0.18 * x, sin(z) - 0.18 * y, sin(x) - 0.18 * z],
    "van_der_pol": lambda x, v: [v, 5 * cos(2.466 * T) - 5 * (x**2 - 1) * v - x],
}

# Where the defaults are not plainly chaotic.
REGIMES = {
    "hodgkin_huxley": Regime.PERIODIC,
    "kuramoto": Regime.HYPERCHAOTIC,
    "lorenz_96": Regime.HYPERCHAOTIC,
    "oregonator": Regime.PERIODIC,
    "hyperchaotic_rossler": Regime.HYPERCHAOTIC,
    # A discrete Lorenz attractor resembles a flow's, and its second exponent is all but zero.
    "henon_3d": [Regime.CHAOTIC, Regime.HYPERCHAOTIC],
}

# The trace of a flow, or the logarithm of a map's determinant, where that is constant.
SUMS = {
    "chen": -35 + 28 - 3,
    "duffing": -0.25,
    "henon": math.log(0.3),
    "henon_3d": math.log(0.7),
    "ikeda": 2 * math.log(0.9),
    "lorenz": -10 - 1 - 8 / 3,
    "lorenz_4d": -10 - 1 - 16 / 3,
    "lorenz_96": -10,
    "lozi": math.log(0.5),
    "pendulum": -0.5,
    "shimizu_morioka": -0.9 - 0.4,
    "standard": 0,
    "thomas": -3 * 0.18,
}

# Each spectrum with the precision to which it is known; test_lyapunov_spectra.py has more.
PUBLISHED = {
    # J. C. Sprott, Chaos and Time-Series Analysis (2003), second-hand.
    "chen": ([2.0272, 0, -12.0272], 1e-4),
    "chua": ([0.3271, 0, -2.5197], 1e-4),
    "thomas": ([0.0349, 0, -0.5749], 1e-4),
    # J. C. Sprott and A. Xiong, Chaos 25 (2015) 083101, second-hand.
    "ikeda": ([0.5076, -0.7183], 1e-4),
    # K. Ramasubramanian and M. S. Sriram, arXiv:chao-dyn/9909029, table 1, second-hand. The
    # precision is the gap between two of their methods.
    "hyperchaotic_rossler": ([0.1121, 0.0196, 0, -25.1886], [0.0007, 0.0018, 0, 0.44]),
}

# As older files hold them. Any change would make a system differ from its saved self.
RELEASED = {
    "shimizu_morioka": (
        "x' = y\ny' = x - lambda*y - x*z\nz' = -alpha*z + x^2\nalpha = 0.4; lambda = 0.9\n"
        "x(0) = 0.1; y(0) = 0.1; z(0) = 0.1",
        "ode",
        [2000, 200],
    ),
    "lorenz": (
        "x' = sigma*(y - x)\ny' = x*(r - z) - y\nz' = x*y - b*z\nsigma = 10; r = 28; b = 8/3\n"
        "x(0) = 1; y(0) = 1; z(0) = 1",
        "ode",
        [1000, 100],
    ),
    "rossler": (
        "x' = -y - z\ny' = x + a*y\nz' = b + z*(x - c)\na = 0.2; b = 0.2; c = 5.7\n"
        "x(0) = 1; y(0) = 1; z(0) = 0.1",
        "ode",
        [5000, 500],
    ),
    "henon": (
        "x' = 1 - a*x^2 + y\ny' = b*x\na = 1.4; b = 0.3\nx(0) = 0.1; y(0) = 0.1",
        "map",
        [10000, 1000],
    ),
    "logistic": ("x' = r*x*(1 - x)\nr = 4\nx(0) = 0.1", "map", [10000, 1000]),
}


@functools.cache
def near_the_start(name):
    """A chart over the catalogue's start and some close to it, with the catalogue's run lengths."""
    system = getattr(systems, name)
    starts = system.x0[0] + 1e-3 * np.arange(STARTS)
    return lyapunov(system, {system.variables[0]: starts}, device="cpu")


def mean_and_error(chart):
    return chart.exponents.mean(axis=0), chart.exponents.std(axis=0, ddof=1) / math.sqrt(STARTS)


@EVERY_SYSTEM
def test_the_equations(name):
    system = getattr(systems, name)
    states = np.random.default_rng(0).uniform(-3, 3, (20, len(system.variables)))
    expected = [RIGHT_SIDES[name](*state) for state in states]
    assert_allclose(system.rhs(states, t=T), expected, rtol=1e-14, atol=1e-12)


@EVERY_SYSTEM
@pytest.mark.slow_cases
def test_the_regime_of_the_defaults(name):
    chart = near_the_start(name)
    assert (chart.status == Status.OK).all()
    assert np.isin(chart.regime, REGIMES.get(name, Regime.CHAOTIC)).all()


@pytest.mark.parametrize("name", SUMS)
def test_exact_sums(name):
    # A flow's rates are as exact as its steps, whose tol is 1e-5; a map's, up to rounding.
    within = 1e-12 if isinstance(getattr(systems, name), hpdev.Map) else 1e-5
    assert_allclose(near_the_start(name).exponents.sum(axis=1), SUMS[name], within, within)


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_spectra(name):
    chart, (expected, precision) = near_the_start(name), PUBLISHED[name]
    mean, error = mean_and_error(chart)
    allowed = 4 * error + precision + 2 / chart.settings["time"]
    assert (np.abs(mean - expected) < allowed).all(), (mean, error)


def test_the_standard_map_tends_to_chirikovs_estimate():
    """That is ln(K/2), within 1/K. At K = 1, the exponent needs over 1e7 steps to settle."""
    chart = lyapunov(systems.standard, {"K": 1e4, "theta": np.arange(STARTS)}, device="cpu")
    mean, error = mean_and_error(chart)
    assert abs(mean[0] - math.log(1e4 / 2)) < 4 * error[0] + 1e-4


@pytest.mark.parametrize(
    ("name", "periods"), [("circle", [1]), ("pendulum", [2 * pi]), ("standard", [2 * pi, 2 * pi])]
)
def test_angles_are_wrapped(name, periods):
    angles = near_the_start(name).final[:, : len(periods)]
    assert ((angles >= 0) & (angles < periods)).all()


@EVERY_SYSTEM
@pytest.mark.slow_cases
def test_a_window_holds_the_defaults_regime_and_something_else(name):
    system = getattr(systems, name)
    assert all(low <= system.params[key] <= high for key, (low, high) in system.window.items())
    # Chaos takes only a fiftieth of the window of van der Pol's oscillator.
    points = {1: 49, 2: 15 if name == "van_der_pol" else 7}[len(system.window)]
    sweep = {key: np.linspace(*ends, points) for key, ends in system.window.items()}
    chart = lyapunov(system, sweep, device="cpu", progress=False)
    assert np.isin(chart.status, [Status.OK, Status.ESCAPED]).all()
    assert (chart.status == Status.OK).mean() > 2 / 3
    own = min(np.min(REGIMES.get(name, Regime.CHAOTIC)), Regime.CHAOTIC)
    assert (chart.regime >= own).any()
    assert (chart.regime < own).any()


@EVERY_SYSTEM
def test_reference_and_window_stay_with_copies(name, tmp_path):
    system = getattr(systems, name)
    near_the_start(name).save(tmp_path / "chart.npz")
    changed = system.replace(params=dict.fromkeys(system.window, 1), x0=np.ones(len(system.x0)))
    assert isinstance(system.reference, str)
    for copy in pickle.loads(pickle.dumps(changed)), hpdev.load(tmp_path / "chart.npz").system:
        assert copy.reference == system.reference
        assert list(copy.window.items()) == list(system.window.items())


def test_a_window_is_read_only():
    with pytest.raises(TypeError):
        systems.lorenz.window["r"] = (0, 1)


@pytest.mark.parametrize("name", RELEASED)
def test_a_system_from_an_older_file_equals_the_catalogues(name):
    text, kind, run_length = RELEASED[name]
    record = {"kind": kind, "text": text, "params": {}, "x0": {}, "run_length": run_length}
    old = hpdev.ODE._from_record(record)
    assert {old} == {getattr(systems, name)}
    assert (old.reference, old.window) == (None, None)
