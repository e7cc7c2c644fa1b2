"""Every point ends with a status, and its result depends on that point alone."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hpdev import ODE, Map, Regime, Status, lyapunov, systems
from hpdev._charts.run import progress
from support.optional import threadpool_limits

BOTH_TYPES = pytest.mark.parametrize("dtype", [np.float64, np.float32])
BOTH_STEPPERS = pytest.mark.parametrize("stepping", [{}, {"dt": 0.001}], ids=["adaptive", "rk4"])
FIELDS = ["status", "exponents", "error", "final", "regime", "dimension"]
# Compiling takes longer than running, so a parameter lets two tests share their kernels.
BLOWS_UP = ODE("x' = where(leaves == 1, -sqrt(x) - 1, a*x^2); a = 0; leaves = 0; x(0) = 1")
LEAVES_ITS_DOMAIN = BLOWS_UP.replace(params={"leaves": 1})


def assert_failed(chart, status):
    assert (chart.status == status).all()
    assert np.isnan(chart.exponents).all()
    assert np.isnan(chart.error).all()
    assert np.isnan(chart.dimension).all()
    assert (chart.regime == Regime.UNDEFINED).all()


@BOTH_TYPES
@BOTH_STEPPERS
@pytest.mark.once_per_backend
@pytest.mark.compiles_each_case
@pytest.mark.takes_turns
def test_blow_up_in_finite_time(device, dtype, stepping):
    a = np.linspace(-1, 1, 41)
    chart = lyapunov(
        BLOWS_UP, {"a": a}, time=9.5, transient=0, dtype=dtype, device=device, **stepping
    )
    stays = a < 1 / 9.5
    assert_array_equal(chart.status, np.where(stays, Status.OK, Status.ESCAPED))
    x = 1 / (1 - 9.5 * a[stays])
    assert_allclose(chart.final[stays, 0], x, rtol=1e-3)
    assert_allclose(chart.exponents[stays, 0], 2 * np.log(x) / 9.5, atol=1e-4)
    assert np.isnan(chart.exponents[~stays]).all()
    assert (chart.final[~stays] > 1e6).all()


@BOTH_TYPES
@BOTH_STEPPERS
@pytest.mark.once_per_backend
@pytest.mark.compiles_each_case
@pytest.mark.takes_turns
def test_a_blow_up_that_overflows_is_an_escape(device, dtype, stepping):
    system = ODE("x' = x^5 - y^5; y' = x^5 + y^5")
    chart = lyapunov(system, {"x": np.linspace(1, 2, 9)}, dtype=dtype, device=device, **stepping)
    assert_failed(chart, Status.ESCAPED)


@BOTH_TYPES
@BOTH_STEPPERS
@pytest.mark.once_per_backend
@pytest.mark.takes_turns
def test_leaving_the_domain_is_invalid(device, dtype, stepping):
    chart = lyapunov(LEAVES_ITS_DOMAIN, {"x": [-1, 0.1, 5]}, dtype=dtype, device=device, **stepping)
    assert_failed(chart, Status.INVALID)


@pytest.mark.once_per_backend
@pytest.mark.takes_turns
def test_an_infinite_derivative_is_invalid(device):
    assert_failed(lyapunov(Map("x' = sqrt(x)"), x0=[0], device=device), Status.INVALID)


@pytest.mark.once_per_backend
@pytest.mark.takes_turns
def test_a_stiff_point_stalls_and_its_neighbour_does_not(device):
    system = ODE("x'' = mu*(1 - x^2)*x' - x; mu = 1", x0=(2, 0))
    chart = lyapunov(system, {"mu": [1e7, 1]}, method="explicit", device=device)
    assert_array_equal(chart.status, [Status.STALLED, Status.OK])


@pytest.mark.once_per_backend
@pytest.mark.takes_turns
def test_max_steps_stops_fixed_steps_only_when_given(device):
    options = {"time": 1000, "transient": 0, "device": device}
    assert lyapunov(systems.henon, max_steps=1000, **options).status == Status.OK
    assert_failed(lyapunov(systems.henon, max_steps=999, **options), Status.STALLED)
    assert lyapunov(systems.lorenz, time=1, transient=0, dt=1e-6, device=device).status == Status.OK


@pytest.mark.once_per_backend
@pytest.mark.takes_turns
def test_bound_is_checked_at_every_step(device):
    system = ODE("x'' = -d*x' - x + f*cos(t); d = 0; f = 0")  # the spectra's tests compile it too
    chart = lyapunov(system, {"x'": [0.79, 0.81]}, x0=[0.6, 0], bound=1, dt=0.1, device=device)
    assert_array_equal(chart.status, [Status.OK, Status.ESCAPED])
    both_inside = lyapunov(Map("x' = x; y' = y"), x0=[0.9, 0.9], bound=1, device=device)
    assert both_inside.status == Status.OK


@pytest.mark.takes_turns
def test_bad_starts_get_a_status(device):
    x0 = [[np.nan, 0], [0.1, 0.1], [1e7, 0], [np.inf, 0]]
    chart = lyapunov(systems.henon, {"a": [1.4] * 4}, x0=x0, device=device)
    assert_array_equal(chart.status, [Status.INVALID, Status.OK, Status.ESCAPED, Status.ESCAPED])


@BOTH_STEPPERS
@pytest.mark.once_per_backend
@pytest.mark.takes_turns
def test_an_angle_wraps_and_never_escapes(device, stepping):
    system = ODE("theta' = 3; period(theta) = P; P = 7")
    chart = lyapunov(
        system, {"P": [7, 11, -1]}, x0=[0], time=100, bound=2, device=device, **stepping
    )
    assert_array_equal(chart.status, [Status.OK, Status.OK, Status.INVALID])
    assert_allclose(chart.final[:2, 0], [600 % 7, 600 % 11], rtol=1e-9)


# Over a from -1 to 6 these have points that rest, cycle, are chaotic, escape, collapse or turn NaN.
MIXED_FLOW = ODE(
    "x' = 10*(y - x) + sin(t); y' = x*(6*a - z) - y; z' = x*y - (5 - a)*sqrt(a + 0.5)*z; a = 1"
)
MIXED_MAP = Map("x' = a*x*(1 - x) + y*sqrt(a + 0.5); y' = where(a < 2, 0, sin(x)/100); a = 1")
MIXED = {
    "adaptive": (MIXED_FLOW, {"time": 20, "transient": 1, "max_steps": 600, "bound": 200}),
    "rk4": (MIXED_FLOW, {"time": 20, "transient": 1, "dt": 0.01, "bound": 200}),
    "map": (MIXED_MAP, {"time": 500, "transient": 10}),
}
VALUES = np.linspace(-1, 6, 57)


def assert_same_bits(chart, reference, chosen):
    for field in FIELDS:
        assert_array_equal(getattr(chart, field), getattr(reference, field)[chosen], field)


@BOTH_TYPES
@pytest.mark.parametrize("case", MIXED)
@pytest.mark.slow_cases
@pytest.mark.compiles_each_case
def test_a_point_ignores_its_neighbours(device, case, dtype):
    system, options = MIXED[case]
    options = {**options, "dtype": dtype, "device": device}
    reference = lyapunov(system, {"a": VALUES}, **options)
    assert {Status.OK, Status.ESCAPED, Status.INVALID} <= set(reference.status.tolist())

    random = np.random.default_rng(0)
    for length in [*range(1, 10), 15, 16, 17, 31, 32, 33, 40]:  # around each width of a lane
        chosen = random.integers(len(VALUES), size=length)
        assert_same_bits(lyapunov(system, {"a": VALUES[chosen]}, **options), reference, chosen)


@pytest.mark.parametrize("case", MIXED)
@pytest.mark.compiles_each_case
def test_launches_and_threads_change_no_bit(device, case, monkeypatch):
    system, options = MIXED[case]
    reference = lyapunov(system, {"a": VALUES}, device=device, **options)
    with monkeypatch.context() as patch:
        patch.setattr(progress, "SLICE_SECONDS", 0)
        assert_same_bits(lyapunov(system, {"a": VALUES}, device=device, **options), reference, ...)
    chosen = np.random.default_rng(0).integers(len(VALUES), size=2500)
    for threads in (1, 3):
        with threadpool_limits(threads, user_api="openmp"):
            chart = lyapunov(system, {"a": VALUES[chosen]}, device=device, **options)
        assert_same_bits(chart, reference, chosen)
