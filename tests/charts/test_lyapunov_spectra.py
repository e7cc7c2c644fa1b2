"""Spectra against published and exact values."""

import itertools
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

from hpdev import ODE, Map, Regime, Status, lyapunov, systems

pytestmark = pytest.mark.takes_turns

CHUA = ODE(
    "x' = 9*(y - x + 5*x/7 + 3/14*(abs(x+1) - abs(x-1))); y' = x - y + z; z' = -100*y/7",
    x0=(0, 0, 0.6),
)
# Compiling takes longer than running, and systems that differ only in parameters share kernels.
LINEAR = ODE("x' = a*x; a = 0.01")
OSCILLATOR = ODE("x'' = -d*x' - x + f*cos(t); d = 0.5; f = 1")
BOTH_TYPES = pytest.mark.parametrize("dtype", [np.float64, np.float32])
BOTH_STEPPERS = pytest.mark.parametrize("stepping", [{}, {"dt": 0.005}], ids=["adaptive", "rk4"])
# The phase of a float32 run needs an exact product, which without FMA comes from the C library.
ALSO_WITHOUT_FMA = pytest.mark.once_per_backend(also="portable")
WARNINGS_ONLY = {"shard": (1, 2)}  # it has no tile of so small a chart, and so compiles nothing


def mean_over_starts(system, starts=16, **options):
    """The mean spectrum of nearby starts, and its standard error from their spread."""
    x0 = np.asarray(system.x0, float)
    chart = lyapunov(system, {system.variables[0]: x0[0] + 1e-3 * np.arange(starts)}, **options)
    assert (chart.status == Status.OK).all()
    assert (chart.regime == Regime.CHAOTIC).all()
    exponents = chart.exponents.astype(float)
    return exponents.mean(axis=0), exponents.std(axis=0, ddof=1) / math.sqrt(starts)


# The last column is the precision to which the value is known. From J. C. Sprott, Chaos and
# Time-Series Analysis (2003), but for Shimizu-Morioka, on which two separate computations agree.
PUBLISHED = {
    "lorenz": (systems.lorenz, [0.9056, 0, -14.5723], 1e-4),
    "rossler": (systems.rossler, [0.0714, 0, -5.3943], 1e-4),
    "chua": (CHUA, [0.327, 0, -2.520], 1e-3),
    "shimizu-morioka": (
        systems.shimizu_morioka.replace(params={"alpha": 0.4, "lambda": 0.9}),
        [0.042, 0, -1.342],
        1e-3,
    ),
}
METHODS = {"adaptive": {}, "float32": {"dtype": np.float32}, "rk4": {"dt": 0.005}}


def published_cases():
    """Every SIMD level gets Lorenz in adaptive steps. The other cases take the same sums and
    products, but at width 1, Chua's abs in adaptive steps is hard on compilers."""
    for method, name in itertools.product(METHODS, PUBLISHED):
        is_adaptive = method != "rk4"
        once = pytest.mark.once_per_backend(also="scalar" if is_adaptive and name == "chua" else "")
        yield pytest.param(method, name, marks=() if is_adaptive and name == "lorenz" else once)


@pytest.mark.parametrize(("method", "name"), list(published_cases()))
@pytest.mark.slow_cases
@pytest.mark.compiles_each_case
def test_published_flows(device, method, name):
    system, expected, precision = PUBLISHED[name]
    time = 10_000
    mean, error = mean_over_starts(system, time=time, device=device, **METHODS[method])
    assert (np.abs(mean - expected) < 4 * error + precision + 2 / time).all(), (mean, error)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.once_per_backend
def test_a_start_beside_a_saddle_does_not_mix_the_exponents(device, method):
    system, expected, _ = PUBLISHED["shimizu-morioka"]
    options = {"time": 1000, "transient": 100, "device": device, **METHODS[method]}
    chart = lyapunov(system, {"x": np.geomspace(1e-8, 1e-3, 32), "y": 0, "z": 0}, **options)
    assert_allclose(chart.exponents.mean(axis=0), expected, atol=3 / 1000)


@BOTH_TYPES
def test_henon(device, dtype):
    mean, error = mean_over_starts(systems.henon, time=100_000, dtype=dtype, device=device)
    assert (np.abs(mean - [0.41922, -1.62319]) < 4 * error + 1e-5).all(), (mean, error)
    assert mean.sum() == pytest.approx(math.log(0.3), abs=1e-6)


def test_logistic_at_four(device):
    # The map is conjugate to the tent map, so only the orbit's two ends add to ln 2: at most about
    # ln(1 / sqrt(eps)) / time.
    chart = lyapunov(systems.logistic, {"r": 4}, time=100_000, device=device)
    assert chart.exponents == pytest.approx([math.log(2)], abs=2e-4)


@pytest.mark.parametrize(
    "text",
    [
        "x' = mod(2*x + y, 1); y' = mod(x + y, 1)",
        "x' = 2*x + y; y' = x + y; period(x) = 1; period(y) = 1",
    ],
)
@pytest.mark.once_per_backend
def test_cat_map(device, text):
    chart = lyapunov(Map(text), device=device)
    exact = math.log((3 + math.sqrt(5)) / 2)
    assert_allclose(chart.exponents, [exact, -exact], rtol=1e-12)
    assert ((chart.final >= 0) & (chart.final < 1)).all()


@BOTH_TYPES
def test_lorenz_at_rest(device, dtype):
    chart = lyapunov(systems.lorenz, {"r": 0.5}, time=20_000, dtype=dtype, device=device)
    root = math.sqrt(101)
    assert_allclose(chart.exponents, [(root - 11) / 2, -8 / 3, -(root + 11) / 2], atol=2e-4)
    assert chart.regime == Regime.EQUILIBRIUM
    assert chart.dimension == 0


@BOTH_STEPPERS
def test_the_largest_exponent_is_found_off_the_first_axis(stepping):
    chart = lyapunov(ODE("x' = -2*x; y' = -y"), count=1, **stepping)
    assert_allclose(chart.exponents, [-1], atol=1e-5)


@pytest.mark.parametrize("stepping", [{}, {"dt": 0.01}, {"dt": 0.3}, {"dt": 1 / 3}, {"dt": 2}])
@pytest.mark.once_per_backend
def test_the_last_partial_interval_counts(device, stepping):
    chart = lyapunov(LINEAR, time=1, transient=0.7, x0=[1], device=device, **stepping)
    assert_allclose(chart.exponents, [0.01], rtol=1e-8)
    assert_allclose(chart.final, [math.exp(0.017)], rtol=1e-10)


@BOTH_TYPES
@pytest.mark.once_per_backend
def test_singular_maps_give_minus_infinity(device, dtype):
    options = {"dtype": dtype, "device": device}
    superstable = lyapunov(systems.logistic, {"r": 2}, x0=[0.5], **options)
    assert superstable.status == Status.OK
    assert superstable.exponents[0] == -np.inf
    assert superstable.regime == Regime.PERIODIC
    assert not np.isnan(superstable.error).any()

    flat = lyapunov(systems.henon, {"a": np.linspace(0.1, 1.9, 19), "b": 0}, x0=[0.1, 0], **options)
    assert (flat.exponents[:, 1] < -30).all()
    assert not np.isnan(flat.exponents).any()
    # With b = 0 this is the logistic map, whose fixed point has this multiplier.
    assert flat.exponents[0, 0] == pytest.approx(math.log(math.sqrt(1.4) - 1), abs=1e-5)


def test_a_collapse_in_the_transient_is_forgotten(device):
    chart = lyapunov(systems.logistic, {"r": 4}, x0=[0.5], device=device)
    assert_allclose(chart.exponents, [math.log(4)], rtol=1e-12)


@pytest.mark.once_per_backend
def test_float32_rounding_onto_the_critical_point_is_no_collapse(device):
    r = np.linspace(3.95, 3.96, 4000)
    chart = lyapunov(systems.logistic, {"r": r}, x0=[0.5], transient=0, dtype="f", device=device)
    assert np.isfinite(chart.exponents).mean() > 0.99


@pytest.mark.parametrize(("dtype", "rate"), [("float64", 1e200), ("float32", 1e25)])
@pytest.mark.once_per_backend
def test_extreme_rates_of_a_map(device, dtype, rate):
    system = Map("x' = a*x; a = 1", x0=[0])
    chart = lyapunov(system, {"a": [1 / rate, 2, rate]}, dtype=dtype, device=device)
    assert_allclose(chart.exponents[:, 0], np.log([1 / rate, 2, rate]), rtol=1e-6)


@BOTH_TYPES
@BOTH_STEPPERS
@pytest.mark.once_per_backend
def test_forced_oscillator(device, dtype, stepping):
    chart = lyapunov(OSCILLATOR, dtype=dtype, device=device, **stepping)
    assert_allclose(chart.exponents, [-0.25, -0.25], atol=1 / 1000)
    assert chart.regime == Regime.PERIODIC
    # At resonance the response is 2 sin t.
    assert_allclose(chart.final, [2 * math.sin(1100), 2 * math.cos(1100)], atol=2e-4)


@ALSO_WITHOUT_FMA
def test_float32_keeps_the_phase_of_a_long_forced_run(device):
    system = ODE("x' = -x + cos(w*t + 1); w = 1.25")
    chart = lyapunov(system, time=200_000, transient=0, dtype=np.float32, device=device)
    exact = (np.exp(1j * (1.25 * 200_000 + 1)) / (1 + 1.25j)).real
    assert_allclose(chart.final, [exact], atol=1e-4)


@ALSO_WITHOUT_FMA
def test_float32_counts_iterations_past_its_mantissa(device):
    chart = lyapunov(
        Map("x' = cos(t) + x/2"), time=2**24 + 1001, transient=0, dtype="f", device=device
    )
    last = np.arange(2**24 + 1000, 2**24 + 940, -1)
    assert_allclose(chart.final, [(np.cos(last) * 0.5 ** np.arange(60)).sum()], atol=1e-5)
    assert_allclose(chart.exponents, [-math.log(2)], rtol=1e-6)


@pytest.fixture(scope="module")
def van_der_pol_spectrum():
    """Van der Pol's nonzero exponent is the mean of its trace, which SciPy integrates.

    The first pair is the cycle's own. The second is that of a finite run, which fixed steps give.
    """

    def field(t, s):
        return [s[1], (1 - s[0] ** 2) * s[1] - s[0], 1 - s[0] ** 2]

    exact = solve_ivp(
        field, (0, 600), [2, 0, 0], "DOP853", t_eval=[100, 600], rtol=1e-11, atol=1e-11
    )
    speeds = [math.hypot(*field(0, state)[:2]) for state in exact.y.T]
    along = math.log(speeds[1] / speeds[0]) / 500
    across = np.diff(exact.y[2])[0] / 500 - along
    period = 6.6632868593231
    lap = solve_ivp(field, (0, period), exact.y[:, 1], "DOP853", rtol=1e-11, atol=1e-11)
    return [0, (lap.y[2, -1] - lap.y[2, 0]) / period], [along, across]


@BOTH_STEPPERS
@pytest.mark.once_per_backend
def test_limit_cycle_with_a_varying_trace(device, stepping, van_der_pol_spectrum):
    system = ODE("x'' = mu*(1 - x^2)*x' - x; mu = 1")  # the test of stiff points compiles it too
    chart = lyapunov(system, time=500, x0=[2, 0], device=device, **stepping)
    assert_allclose(chart.exponents, van_der_pol_spectrum["dt" in stepping], atol=2e-5)
    assert chart.regime == Regime.PERIODIC
    assert chart.dimension == pytest.approx(1, abs=2 / 500)


@BOTH_STEPPERS
@pytest.mark.once_per_backend
@pytest.mark.slow_cases
@pytest.mark.compiles_each_case
def test_a_large_linear_system_gives_its_eigenvalues(device, stepping):
    """Large systems loop where small ones unroll, and integrate every tangent vector."""
    rates = -0.3 * np.arange(1, 11)
    basis = np.random.default_rng(1).standard_normal((10, 10)) + 3 * np.eye(10)
    matrix = basis @ np.diag(rates) @ np.linalg.inv(basis)
    equations = {
        f"x{i}": " + ".join(f"({float(entry)!r})*x{j}" for j, entry in enumerate(row))
        for i, row in enumerate(matrix)
    }
    chart = lyapunov(ODE(equations), time=100, device=device, **stepping)
    assert_allclose(chart.exponents, rates, atol=1e-4)


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.once_per_backend
def test_count_gives_the_largest(device, count):
    options = {"time": 10, "transient": 5, "dt": 0.005, "device": device}
    full = lyapunov(systems.lorenz, {"r": 0.5}, **options)
    assert_allclose(
        lyapunov(systems.lorenz, {"r": 0.5}, count=count, **options).exponents,
        full.exponents[:count],
    )


@pytest.mark.parametrize(("tol", "within"), [(1e-5, 1e-4), (1e-9, 1e-8), (1e-13, 1e-12)])
@pytest.mark.once_per_backend
def test_the_error_follows_tol(device, tol, within):
    free = OSCILLATOR.replace(params={"d": 0, "f": 0})
    chart = lyapunov(free, time=10, transient=0, x0=[0, 1], tol=tol, device=device)
    assert_allclose(chart.final, [math.sin(10), math.cos(10)], rtol=0, atol=within)


@pytest.mark.once_per_backend
def test_dt_is_classic_rk4(device):
    h, steps = 0.5, 200
    factor = sum((-h) ** k / math.factorial(k) for k in range(5))
    chart = lyapunov(LINEAR, {"a": -1}, time=h * steps, transient=0, x0=[1], dt=h, device=device)
    assert_allclose(chart.final, [factor**steps], rtol=1e-12)
    assert_allclose(chart.exponents, [math.log(factor) / h], rtol=1e-12)


def test_the_error_is_the_standard_error_of_batch_means(device):
    x, logs = 0.3, []
    for _ in range(30):
        logs.append(math.log(abs(3.9 * (1 - 2 * x))))
        x = 3.9 * x * (1 - x)
    means = np.reshape(logs, (10, 3)).mean(axis=1)
    chart = lyapunov(systems.logistic, {"r": 3.9}, x0=[0.3], time=30, transient=0, device=device)
    assert_allclose(chart.exponents, [means.mean()], rtol=1e-7)
    assert_allclose(chart.error, [means.std(ddof=1) / math.sqrt(10)], rtol=1e-7)


def test_free_rotors_rest_on_a_line_with_an_exponent_of_zero():
    """Their common phase is neutral, and the flow's own direction has no part in it."""
    grid = ODE("a' = u; b' = v; u' = 2 - 0.1*u - 8*sin(a - b); v' = -2 - 0.1*v + 8*sin(a - b)")
    starts = np.random.default_rng(0).uniform(-0.5, 0.5, (64, 4))
    starts[:32, 3], starts[0] = -starts[:32, 2], 0
    for time in (1e3, 1e4):
        chart = lyapunov(grid, {("a", "b", "u", "v"): starts}, time=time)
        assert (chart.regime == Regime.EQUILIBRIUM).all()
        assert_allclose(chart.exponents, 64 * [[0, -0.05, -0.05, -0.1]], atol=1e-9)


def test_the_error_matches_the_spread_over_starts(device):
    chart = lyapunov(systems.henon, {"x": np.linspace(0, 0.1, 400)}, device=device)
    assert chart.error[:, 0].mean() == pytest.approx(chart.exponents[:, 0].std(), rel=0.2)


@pytest.mark.once_per_backend
@pytest.mark.parametrize(("dtype", "extreme"), [(np.float64, 1e300), (np.float32, 1e35)])
def test_a_planar_map_whose_determinant_is_out_of_range(device, dtype, extreme):
    system = Map("x' = k*x; y' = k*y/2; k = where(mod(t, 4) < 3, 1e-3, s); s = 1")
    sizes = np.array([1 / extreme, 1, extreme])
    chart = lyapunov(system, {"s": sizes}, x0=(0, 0), time=400, dtype=dtype, device=device)
    largest = (3 * np.log(1e-3) + np.log(sizes)) / 4
    assert_allclose(chart.exponents, largest[:, None] + np.log([1, 0.5]), rtol=1e-5)


@pytest.mark.parametrize(
    ("text", "regular"),
    [
        ("u = 0.3*x + 0.6*y + 0.1*z; x' = r*u*(1 - u); y' = sin(u); z' = u^2; r = 3", 1),
        ("u = 0.1*x - 0.3*y + 1; x' = 3*r*sin(u); y' = r*sin(u); r = 3", 0),
        ("u = sin(0.3*x + 0.7*y); x' = 2*r*u + 1; y' = 0.37*r*u; r = 3", 1),
    ],
)
@pytest.mark.parametrize("transient", [0, 1000], ids=["measured", "settled"])
def test_rounding_makes_no_exponent_of_a_singular_jacobian(text, regular, transient):
    chart = lyapunov(Map(text), {"r": np.linspace(2.5, 4.5, 50)}, transient=transient)
    assert not (chart.exponents[:, regular:] > -np.inf).any()
    assert np.isfinite(chart.exponents[:, :regular]).all()


@pytest.mark.parametrize("count", [1, 4])
def test_a_nilpotent_jacobian_leaves_only_the_direction_that_lives_on(count):
    """The cube of the first three rows' matrix is 0, unless k rounds its entries."""
    system = Map("""x' = k*(2*x + 2*y - 2*z) + 1; y' = k*(5*x + y - 3*z); z' = k*(x + 5*y - 3*z)
        w' = s*w; k = 1; s = 0""")
    chart = lyapunov(system, {"k": [1, 0.3], "s": [0, 1e-7, 0.5]}, count=count)
    exact, rounded = chart.exponents
    assert_allclose(exact[:, 0], [-np.inf, math.log(1e-7), math.log(0.5)], rtol=1e-6)
    assert (exact[:, 1:] == -np.inf).all()
    assert_allclose(rounded[1:, 0], exact[1:, 0], rtol=1e-6)
    assert not (rounded[exact == -np.inf] > -np.inf).any()


def test_a_reset_spares_a_direction_that_has_underflowed():
    """Between two resets x outgrows y by more than the range of numbers."""
    system = Map("x' = where(mod(t, 1000) < 1, 0, 9*x); y' = r*y*(1 - y); r = 4", x0=(0, 0.3))
    chart = lyapunov(system, {"r": [2.5, 4]}, count=1)
    assert_allclose(chart.exponents[:, 0], np.log([0.5, 2]), atol=0.01)
    assert chart.regime[1] != Regime.PERIODIC


@pytest.mark.parametrize("transient", [0, 1000], ids=["measured", "settled"])
def test_a_slope_that_underflows_makes_no_collapse(transient):
    """At the fixed point 2, the slope is 2 r / cosh(2 r)^2."""
    system, r = Map("x' = 2*tanh(r*x); r = 1", x0=[2]), np.array([10, 30, 400])
    found = lyapunov(system, {"r": r}, dtype="float32", transient=transient).exponents[:, 0]
    assert found[0] == pytest.approx(math.log(80) - 40, rel=1e-5)
    assert np.isnan(found[1:]).all()


def test_the_last_exponent_of_flour_beetles_in_float32_is_right_or_unknown():
    """These are from the products of their cycles' Jacobians, in 600 digits."""
    system = Map(
        "L' = 6.598*A*exp(-0.01209*L - 0.01155*A); P' = L*(1 - 0.2055);"
        "A' = P*exp(-c*A) + A*(1 - m); c = 0; m = 0",
        x0=(250, 5, 100),
    )
    points = [[1.1707092429920323, 0.96], [0.44650551671523825, 0.9469626833150498]]
    exact = np.array([[-0.17613135, -1.51834807, -47.845595], [-0.105946, -0.138757, -2.468929]])
    found = lyapunov(system, {("c", "m"): points}, dtype="float32").exponents
    assert_allclose(found[:, :2], exact[:, :2], rtol=1e-4)
    assert not (abs(found / exact - 1) > 1e-3).any()


@pytest.mark.once_per_backend
@pytest.mark.parametrize("transient", [0, 1000], ids=["measured", "settled"])
def test_an_exponent_that_rounding_hides_is_unknown(device, transient):
    """The exponents sum to log B. At the smaller B, an iteration leaves no digit of the last."""
    henon = Map("x' = y; y' = z; z' = 0.5 + B*x + 0.1*y - z^2; B = 0.1", x0=(0.1, 0.1, 0.1))
    chart = lyapunov(henon, {"B": [1e-9, 1e-30]}, transient=transient, device=device)
    assert chart.exponents[0].sum() == pytest.approx(math.log(1e-9), abs=1e-4)
    assert_allclose(chart.exponents[1, :2], chart.exponents[0, :2], atol=1e-3)
    assert np.isnan([chart.exponents[1, 2], chart.error[1, 2]]).all()
    assert (chart.regime == Regime.PERIODIC).all()
    assert (chart.classify(1e-3) == Regime.PERIODIC).all()
