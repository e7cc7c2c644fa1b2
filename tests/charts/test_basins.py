"""`basins` and `attractors`. The tests share a few systems, since each costs a compile."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp

import hpdev
from hpdev import ODE, Map, Regime, Status, attractors, basins, lyapunov
from hpdev._charts.run import progress

pytestmark = pytest.mark.takes_turns

PENDULUM = ODE("x' = v; v' = -0.2*v - sin(x) + f*cos(t); period(x) = 2*pi; f = 1.66")
# Its variables are u*x + o and v/u, and its time is t/w. The wrap of its angle is a switch, so none
# of its cycles is proved.
IN_UNITS = ODE("""
    x' = w*u*u*v; v' = w*(-0.2*u*v - sin((x - o)/u) + 1.66*cos(w*t))/u
    period(x) = 2*pi*u; u = 1; o = 0; w = 1
""")
LORENZ = ODE("x' = 10*(y - x); y' = x*(r - z) - y; z' = x*y - 8/3*z; r = 28; x(0) = 1; z(0) = 20")
# Hénon's map, or with c = 1 two logistic maps side by side.
PLANAR = Map("""
    x' = 1 - a*x^2 + (1 - c)*y; y' = b*x + c*(1 - a*y^2)
    a = 1.4; b = 0.3; c = 0; x(0) = 0.1; y(0) = 0.2
""")
TWINS = PLANAR.replace(params={"b": 0, "c": 1})
MACHINES = ODE("""
    a' = u; b' = v; u' = p - 0.1*u - k*sin(a - b); v' = -p - 0.1*v + k*sin(a - b); p = 2; k = 8
""")
SQUARE = {"x": np.linspace(-0.9, 0.9, 23), "y": np.linspace(-0.87, 0.93, 20)}
BOX = {"x": (-20, 20), "y": (-20, 20), "z": (0, 40)}


def pendulum_basins(side, f=1.66, **options):
    starts = {"f": f, "x": np.linspace(-np.pi, np.pi, side), "v": np.linspace(-2, 4, side)}
    return basins(PENDULUM, starts, **options)


def pendulum_miss(state, periods, f=1.66):
    """How far SciPy's orbit is from its start after so many periods of the forcing."""

    def field(t, state):
        return state[1], -0.2 * state[1] - np.sin(state[0]) + f * np.cos(t)

    span = (0, 2 * np.pi * periods)
    x, v = solve_ivp(field, span, state, "DOP853", rtol=1e-10, atol=1e-12).y[:, -1] - state
    return max(abs(np.sin(x / 2)), abs(v))


def late_exponent(a, b, x, y, iterations):
    """The first exponent of Hénon's map, in the second half of a run."""
    u, v, logarithms = 1.0, 0.0, []
    for _ in range(iterations):
        x, y, u, v = 1 - a * x * x + y, b * x, -2 * a * x * u + v, b * u
        logarithms.append(math.log(length := math.hypot(u, v)))
        u, v = u / length, v / length
    return np.mean(logarithms[iterations // 2 :])


def lorenz_basins(r):
    """The start (-x, -y) is the mirror image of (x, y), and the middle one is on the z axis."""
    return basins(LORENZ, {"r": r, "x": 4.0 * np.arange(-4, 5), "y": 4.0 * np.arange(-4, 5)})


def test_henon_keeps_its_share_of_the_starts():
    side = np.linspace(-2, 2, 100)
    chart = basins(PLANAR, {"x": side, "y": side})
    x, y = np.meshgrid(side, side, indexing="ij")
    with np.errstate(all="ignore"):
        for _ in range(200):
            x, y = 1 - 1.4 * x * x + y, 0.3 * x
    assert_array_equal(chart.label, np.where(np.isfinite(x), 0, -1))
    assert_array_equal(chart.status, np.where(np.isfinite(x), Status.OK, Status.ESCAPED))
    (found,) = chart.attractors
    assert (round(found.fraction, 3), found.regime, found.period) == (0.426, Regime.CHAOTIC, 0)
    assert_allclose(found.exponents, [0.419, -1.623], atol=0.02)


@pytest.mark.parametrize(("u", "o", "w"), [(1e-9, 0, 1e4), (1e6, 9e8, 1e-3)])
@pytest.mark.slow
def test_basins_are_the_same_in_any_units(u, o, w):
    usual = pendulum_basins(10, tol=1e-10)
    system = IN_UNITS.replace(params={"u": u, "o": o, "w": w}, x0={"x": o})
    chart = basins(system, {"x": u * usual.axes["x"] + o, "v": usual.axes["v"] / u}, tol=1e-10)
    assert sorted(each.period for each in chart.attractors) == [1, 2, 2]
    pairs = np.unique(4 * usual.label + chart.label, return_counts=True)[1]
    assert np.sort(pairs)[-3:].sum() >= 95  # the others lie on the fractal boundary


def test_the_forced_pendulum_has_three_attractors():
    chart = pendulum_basins(70)
    assert [each.period for each in chart.attractors] == [2, 2, 1]
    assert_allclose([each.fraction for each in chart.attractors], [0.40, 0.37, 0.23], atol=0.02)
    assert (chart.status == Status.OK).all()


@pytest.mark.once_per_backend
def test_a_forced_attractors_state_is_a_start_at_time_zero(device):
    chart = pendulum_basins(6, device=device)
    assert len(chart.attractors) == 3
    for found in chart.attractors:
        assert pendulum_miss(found.state, found.period) < 1e-3


def test_the_way_to_a_long_cycle_that_is_barely_stable_is_no_chaos():
    """The default run has under four laps of two mirror images, each of 44 periods.

    SciPy's monodromy matrix gives their exponent. Their 22 narrow bands are some 0.01 wide.
    """
    chart = pendulum_basins(8, f := 1.570886075949367)
    assert [each.regime for each in chart.attractors] == [Regime.PERIODIC] * 3
    assert (chart.status == Status.OK).all()
    cycles = sorted(chart.attractors, key=lambda each: each.exponents[0])[1:]
    for found in cycles:
        assert found.exponents[0] == pytest.approx(-0.0035, abs=2e-4)
        assert pendulum_miss(found.state, 44, f) < 0.02


def test_weak_chaos_is_an_attractor_and_its_longer_run_leaves_the_ends_alone(tmp_path):
    """Just past Feigenbaum's point, the default run stretches by some 20 factors of e."""
    starts = {"a": (a := 1.401158), "b": 0, "x": np.linspace(-0.8, 0.9, 40), "y": 0}
    chart = basins(PLANAR, starts)
    (found,) = chart.attractors
    assert (found.regime, found.fraction) == (Regime.CHAOTIC, 1)
    assert found.exponents[0] == pytest.approx(late_exponent(a, 0, 0.1, 0, 200_000), rel=0.1)
    assert_allclose(chart.final, lyapunov(PLANAR, starts).final, atol=1e-3)
    assert_same(basins(PLANAR, starts, checkpoint=tmp_path), chart)
    assert_same(hpdev.load(tmp_path), chart)


@pytest.mark.parametrize(
    ("r", "regime"), [(15, Regime.EQUILIBRIUM), (250, Regime.PERIODIC), (213, Regime.CHAOTIC)]
)
def test_mirror_images_are_different_attractors(r, regime):
    chart = lorenz_basins(r)
    assert [each.regime for each in chart.attractors] == [regime, regime]
    assert_array_equal(chart.label[:4], 1 - chart.label[:4:-1, ::-1])


@pytest.mark.parametrize("r", [28, 160, 166.1])  # chaos, a cycle, and intermittency
def test_a_symmetric_attractor_is_one_and_a_saddle_is_none(r):
    chart = lorenz_basins(r)
    assert len(chart.attractors) == 1
    assert_array_equal(np.argwhere(chart.label < 0), [[4, 4]])
    assert chart.status[4, 4] == Status.UNSETTLED


@pytest.mark.parametrize(("a", "count"), [(0.5, 1), (1, 2), (1.3, 4), (1.5, 2), (1.9, 1)])
def test_two_maps_have_an_attractor_for_each_shift_between_their_phases(a, count):
    """Each has that many points or chaotic bands. All these attractors have the same marginals."""
    chart = basins(TWINS, {"a": a, **SQUARE})
    assert len(chart.attractors) == count
    assert (chart.label >= 0).all()


@pytest.mark.parametrize("excess", [1e-7, 1e-10])
def test_transient_chaos_is_no_attractor(excess):
    """Past a = 2, all but a Cantor set of starts escape: here after half a run, or some 20 runs."""
    starts = {"a": 2 + excess, "x": np.linspace(-0.9, 0.9, 201), "y": 0}
    with pytest.warns(hpdev.FailedChartWarning):
        chart = basins(PLANAR.replace(params={"b": 0}), starts)
    assert chart.attractors == []
    assert set(chart.status) == {Status.ESCAPED, Status.UNSETTLED}


def test_strong_chaos_that_ends_in_weak_chaos_is_no_attractor():
    starts = {"a": 1.182, "x": np.linspace(-0.8, 0.8, 40), "y": 0}
    (found,) = basins(PLANAR, starts).attractors
    assert found.regime == Regime.CHAOTIC
    assert found.exponents[0] == pytest.approx(late_exponent(1.182, 0.3, 0, 0, 200_000), rel=0.15)


def test_starts_beside_the_neutral_point_of_a_flip_are_no_attractors():
    """At a = 3 (1 - b)^2 / 4 the fixed point still attracts, but only by its cubic term."""
    starts = {"a": 0.3675, "x": np.linspace(-1.5, 1.5, 100), "y": np.linspace(-0.5, 0.5, 100)}
    assert len(basins(hpdev.systems.henon, starts).attractors) == 1


def test_orbits_that_run_away_at_the_pace_of_the_chaos_have_not_left_it():
    """Far out, Chua's circuit is a focus whose area grows at the double scroll's own rate."""
    starts = {"x": np.linspace(-2, 2, 24), "y": np.linspace(-0.5, 0.5, 24)}
    chart = basins(hpdev.systems.chua, starts)
    assert [each.regime for each in chart.attractors] == [Regime.CHAOTIC]
    assert set(chart.status.flat) == {Status.OK, Status.ESCAPED}


def test_chaos_on_a_diagonal_that_repels_is_no_attractor():
    """Between two maps side by side, a difference grows as fast as each one's errors do."""
    side = np.arange(-3, 5) / 5
    chart = basins(TWINS, {"a": 1.9, "x": side, "y": side})
    assert [each.regime for each in chart.attractors] == [Regime.HYPERCHAOTIC]
    assert_array_equal(chart.status == Status.UNSETTLED, np.equal.outer(abs(side), abs(side)))


@pytest.mark.slow
@pytest.mark.once_per_backend
def test_synchronous_chaos_is_an_attractor_only_if_it_attracts(device):
    """Across the diagonal, the exponents are Lorenz's own less 2 k, and its first is 0.906."""
    pair = ODE("""
        x' = 10*(y - x) + k*(X - x); y' = x*(28 - z) - y + k*(Y - y); z' = x*y - 8/3*z + k*(Z - z)
        X' = 10*(Y - X) + k*(x - X); Y' = X*(28 - Z) - Y + k*(y - Y); Z' = X*Y - 8/3*Z + k*(z - Z)
        k = 0.2
    """)
    sweep = {"k": [0.2, 0.4, 0.5, 2]}
    chart = attractors(pair, sweep, starts={"z": (1, 1)}, samples=1, x0=np.ones(6), device=device)
    assert_array_equal(chart.count, [0, 0, 1, 1])


@pytest.mark.slow
def test_chaos_without_a_species_is_an_attractor_only_if_that_cannot_invade():
    """Alone, x has the mean 3. So a rare y grows at the rate 1 - 3 c."""
    rivals = Map("x' = x*exp(3 - x - 0.3*y); y' = y*exp(1 - y - c*x); c = 0.2")
    chart = attractors(rivals, {"c": [0.2, 0.32, 0.35, 2], "y": 0}, starts={"x": (0.5, 2)})
    assert_array_equal(chart.count, [0, 0, 1, 1])


@pytest.mark.slow
def test_chaos_with_a_riddled_basin_is_an_attractor():
    """Ott, Sommerer, Alexander, Kan and Yorke (1993): the plane y = 0 attracts from p = 1.79 on."""
    particle = ODE("""
        x'' = -0.05*x' + 4*x*(1 - x^2) - y^2 + 2.3*sin(3.5*t); y'' = -0.05*y' - 2*y*(x + 1.9)
    """)
    chart = basins(particle, {"x": np.linspace(-1.5, 1.5, 80), "y": np.linspace(0, 1.5, 80)})
    (found,) = chart.attractors
    assert found.regime == Regime.CHAOTIC
    assert found.fraction + np.mean(chart.status == Status.ESCAPED) > 0.95


def test_a_map_that_keeps_areas_has_no_attractor():
    starts = {"a": 0.2, "b": -1, "x": np.linspace(0.4, 0.6, 9), "y": -0.45}
    with pytest.warns(hpdev.FailedChartWarning, match="all are UNSETTLED.*without damping"):
        assert basins(PLANAR, starts).attractors == []


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::hpdev.FailedChartWarning")
@pytest.mark.parametrize("r", [23.5, 23.7])
def test_a_long_chaotic_transient_of_a_flow_is_no_attractor(r):
    """Lorenz's chaos attracts only from r = 24.06 on."""
    side = np.linspace(-10, 10, 16)
    chart = basins(LORENZ, {"r": r, "x": side, "y": side, "z": r - 1})
    assert [each.regime for each in chart.attractors] == [Regime.EQUILIBRIUM] * 2
    x = np.sqrt(8 / 3 * (r - 1))
    values = np.linalg.eigvals([[-10, 10, 0], [1, -1, -x], [x, x, -8 / 3]])
    for found in chart.attractors:
        assert_allclose(found.exponents, np.sort(values.real)[::-1])


@pytest.mark.slow
def test_a_cycle_as_long_as_a_batch_is_one_attractor():
    """This predator has just one stable cycle (Cheng, 1981), whose period is near 100 here."""
    prey = ODE("x' = x*(1 - x/K) - x*y/(1 + x); y' = x*y/(1 + x) - 0.2*y; K = 3")
    chart = attractors(prey, {"K": np.linspace(12, 13, 21)}, starts={"x": (0, 3), "y": (0, 3)})
    assert_array_equal(chart.count, 1)


@pytest.mark.slow
@pytest.mark.once_per_backend
def test_two_machines_are_locked_or_slip_whatever_their_common_angle(device):
    starts = {"a": np.linspace(-3, 3, 4), "u": np.linspace(-9, 9, 5)}
    slipping, locked = sorted(
        (chart := basins(MACHINES, starts, device=device)).attractors, key=lambda each: -each.regime
    )
    assert (chart.label >= 0).all()
    assert np.sin(locked.state[0] - locked.state[1]) == pytest.approx(2 / 8)
    assert_allclose(locked.exponents, [0, -0.05, -0.05, -0.1], atol=1e-9)
    assert_allclose(slipping.state[2:], [20, -20], atol=0.5)
    assert np.abs(slipping.state[:2]).max() <= np.pi
    rest = lyapunov(MACHINES, device=device)
    assert_allclose(rest.exponents, [0, -0.05, -0.05, -0.1], atol=1e-9)


def test_machines_that_slip_under_opposite_torques_are_periodic():
    """a + b comes to rest, and a - b is a pendulum that goes round under a constant torque."""
    sweep = {"p": [2, 4], "k": [1, 8], "a": np.linspace(-3, 3, 4), "u": np.linspace(15, 29, 4)}
    chart = lyapunov(MACHINES, sweep, time=300, transient=200)
    assert_array_equal(chart.regime, Regime.PERIODIC)


@pytest.mark.slow
def test_an_orbit_that_rests_in_rounding_does_not_stall():
    """The pulls of two magnets cancel at the third, whose y is 0."""
    angles = 2 * np.pi * np.arange(3) / 3
    pulls = [
        (x, y, f"((x - {x})^2 + (y - {y})^2 + 0.04)^1.5")
        for x, y in zip(np.cos(angles), np.sin(angles), strict=True)
    ]
    along_x = " + ".join(f"({x} - x)/{cube}" for x, _, cube in pulls)
    along_y = " + ".join(f"({y} - y)/{cube}" for _, y, cube in pulls)
    magnets = ODE(f"x'' = -0.2*x' - 0.5*x + {along_x}; y'' = -0.2*y' - 0.5*y + {along_y}")
    chart = basins(magnets, {"x": [0.9, 1, 1.1, 1.25], "y": [-0.1, 0.05]})
    assert_array_equal(chart.label, 0)
    assert_allclose(chart.attractors[0].state, [1, 0, 0, 0], atol=0.01)


@pytest.mark.slow
def test_an_epidemic_with_nobody_infected_is_on_a_saddle():
    text = "S' = 0.02 - 3*S*I - 0.02*S; I' = 3*S*I - I; R' = 0.98*I - 0.02*R"
    chart = basins(ODE(text), {"S": [0.2, 0.9], "I": [0, 0.01, 0.1]})
    assert_array_equal(chart.label, [[-1, 0, 0]] * 2)
    assert chart.attractors[0].state[0] == pytest.approx(1 / 3)


@pytest.mark.slow
def test_tiny_populations_have_their_own_time_scale_and_totals_are_left_out():
    allee = ODE("N' = 0.5*N*(N/1e-9 - 1)*(1 - N/1e-7); harvest' = N")
    sizes = np.geomspace(1e-14, 1e-6, 30)
    chart = basins(allee, {"N": sizes})
    assert_array_equal(chart.label, sizes > 1e-9)
    assert [each.regime for each in chart.attractors] == [Regime.EQUILIBRIUM] * 2
    assert chart.attractors[1].state[0] == pytest.approx(1e-7, rel=1e-4)


def test_a_family_of_fixed_points_is_told_apart_up_to_a_limit():
    line = Map("x' = x*(1 - y^2); y' = 0.5*y")
    assert len(basins(line, {"x": np.linspace(1, 2, 300), "y": 0.1}).attractors) == 300
    with pytest.warns(hpdev.FailedChartWarning, match="more than 1024 attractors"):
        chart = basins(line, {"x": np.linspace(1, 2, 1100), "y": 0.1})
    assert np.count_nonzero(chart.status == Status.UNSETTLED) == 1100 - 1024


@pytest.mark.parametrize("box", [1, 4, 5])
def test_entropy_is_the_mean_over_whole_boxes(box):
    chart = basins(TWINS, {"a": 1.3, "x": np.linspace(-2, 2, 23), "y": SQUARE["y"]})
    assert {Status.OK, Status.ESCAPED} == set(chart.status.flat)
    entropies = []
    for i, j in np.ndindex(23 // box, 20 // box):
        labels = chart.label[i * box : (i + 1) * box, j * box : (j + 1) * box]
        shares = np.unique(labels, return_counts=True)[1] / box**2
        entropies.append(-(shares * np.log(shares)).sum())
    assert chart.entropy(box) == pytest.approx(np.mean(entropies))
    mixed = [each for each in entropies if each > 0] or [np.nan]
    assert chart.entropy(box, boundary=True) == pytest.approx(np.mean(mixed), nan_ok=True)
    with pytest.raises(ValueError, match="box=21 does not fit"):
        chart.entropy(21)


def test_lorenz_has_three_attractors_between_its_crisis_and_its_hopf_point():
    chart = attractors(LORENZ, {"r": [0.5, 10, 24.2, 28]}, starts=BOX, samples=128)
    assert_array_equal(chart.count, [1, 2, 3, 1])
    rest, chaos = Regime.EQUILIBRIUM, Regime.CHAOTIC
    assert_array_equal(
        chart.regime, [[rest, 0, 0], [rest, rest, 0], [chaos, rest, rest], [chaos, 0, 0]]
    )
    assert_allclose(chart.fraction.sum(axis=-1), 1)
    assert_allclose(np.sort(chart.state[1, :2, 0]), [-np.sqrt(24), np.sqrt(24)])
    assert np.isnan(chart.state[1, 2]).all()


def test_the_logistic_map_never_has_two_attractors():
    """Its Schwarzian derivative is negative (Singer, 1978)."""
    sweep = {"a": np.linspace(0.1, 1.99, 400), "b": 0, "y": 0}
    assert_array_equal(attractors(PLANAR, sweep, starts={"x": (-0.9, 0.9)}).count, 1)


def test_the_slow_approach_beside_a_flip_is_no_attractor_of_its_own():
    """The fixed point flips at a = 3 / 4. Orbits then close in as the root of time does."""
    offsets = np.geomspace(1e-7, 1e-3, 6)
    sweep = {"a": 0.75 + np.r_[-offsets, offsets], "b": 0, "y": 0}
    assert_array_equal(attractors(PLANAR, sweep, starts={"x": (-0.9, 0.9)}).count, 1)


def test_small_oscillations_about_a_neutral_point_are_no_attractors():
    """At the flip itself, those that start near the fixed point hardly shrink in a whole run."""
    x = np.r_[np.linspace(-0.6, 0.6, 20), 2 / 3 + np.geomspace(1e-4, 1e-3, 10)]
    chart = basins(PLANAR, {"a": 0.75, "b": 0, "x": x, "y": 0})
    assert [each.regime for each in chart.attractors] == [Regime.PERIODIC]


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"dt": 0.1}, {"dtype": "float32"}])
def test_errors_in_a_conserved_length_are_no_drift(options):
    """A spin of length 1 precesses at z = 0.4."""
    spin = ODE(
        "g = 0.1*(z - 0.4); x' = g*x*z - y*(1 + z); y' = g*y*z + x*(1 + z); z' = -g*(x^2 + y^2)"
    )
    starts = {("x", "y", "z"): [[0.6, 0, 0.8], [1, 0, 0], [0, 0.8, -0.6]]}
    (found,) = basins(spin, starts, **options).attractors
    assert (found.fraction, found.state[2]) == (1, pytest.approx(0.4, abs=1e-3))


def test_progress_never_goes_back_for_the_longer_run(monkeypatch):
    monkeypatch.setattr(progress, "SLICE_SECONDS", 1e-4)
    shares = []
    token = progress.watcher.set(shares.append)
    try:
        basins(PLANAR, {"a": 1.401158, "b": 0, "x": np.linspace(-0.8, 0.9, 200), "y": 0})
    finally:
        progress.watcher.reset(token)
    assert len(shares) > 10
    assert shares == sorted(shares)


def test_attractors_groups_each_point_as_basins_does():
    chart = attractors(TWINS, {"a": [1, 1.3, 3]}, starts={"y": (-0.8, 0.9), "x": (-0.5, 0.5)})
    path = np.stack([chart.starts["x"], chart.starts["y"]], axis=-1)
    assert (np.abs(path[:, 0]) < 0.5).all()
    assert len(np.unique(path)) == 64
    assert_array_equal(chart.label[1], basins(TWINS, {"a": 1.3, ("x", "y"): path}).label)
    assert_array_equal(chart.status, [Status.OK, Status.OK, Status.ESCAPED])
    assert_array_equal(chart.count, [2, 4, 0])


def twin_basins(**options):
    return basins(TWINS, {"a": 1.42, **SQUARE}, **options)


def twin_attractors(**options):
    sweep, starts = {"a": np.linspace(0.9, 1.5, 5), "c": [1, 1]}, {"x": (-0.9, 0.9)}
    return attractors(TWINS, sweep, starts=starts, x0=[0, 0.25], samples=20, **options)


BOTH_KINDS = pytest.mark.parametrize("compute", [twin_basins, twin_attractors])


def assert_same(chart, other):
    assert type(chart) is type(other)
    for name in ("label", "status", "final"):
        assert_array_equal(getattr(chart, name), getattr(other, name))


@BOTH_KINDS
def test_labels_do_not_depend_on_how_the_work_is_cut(compute, tmp_path):
    long = {"time": 200_000}  # for several tiles
    whole = compute(**long)
    part = compute(checkpoint=tmp_path, shard=(1, 2), **long)
    assert Status.PENDING in part.status
    assert_same(hpdev.load(tmp_path), part)
    with ThreadPoolExecutor(2) as pool:
        assert_same(compute(checkpoint=tmp_path, executor=pool, **long), whole)
    assert_same(hpdev.load(tmp_path), whole)


@BOTH_KINDS
def test_it_saves_repeats_plots_and_goes_to_xarray(compute, tmp_path):
    figures, _ = pytest.importorskip("matplotlib.figure"), pytest.importorskip("xarray")
    chart = compute()
    chart.save(tmp_path / "chart.npz")
    assert_same(hpdev.load(tmp_path / "chart.npz"), chart)
    assert_same(pickle.loads(pickle.dumps(chart)), chart)
    assert_same(getattr(hpdev, chart._kind)(chart.system, chart.axes, **chart.settings), chart)
    dataset = chart.to_xarray()
    assert_array_equal(dataset["label"], chart.label)
    assert dataset["state"].dims[-2:] == ("attractor", "variable")
    ax = chart.plot(figures.Figure().add_subplot())
    keys = len(chart.attractors) if compute is twin_basins else len(np.unique(chart.count))
    assert len(ax.get_legend().get_texts()) == keys


def test_the_key_says_where_a_fixed_point_is():
    figures = pytest.importorskip("matplotlib.figure")
    ax = basins(TWINS, {"a": 0.5, **SQUARE}).plot(figures.Figure().add_subplot())
    assert ax.get_legend().get_texts()[0].get_text() == "0: fixed point (0.732, 0.732), 100%"


def test_one_point_and_none():
    assert "2 attractors" in repr(one := attractors(TWINS, {"a": 1}, starts={"x": (-0.9, 0.9)}))
    assert "PERIODIC" in one._repr_html_()
    assert "chaotic" in basins(PLANAR)._repr_html_()
    assert basins(PLANAR, {"x": []}).attractors == []
    assert attractors(PLANAR, {"a": []}, starts={"x": (0, 1)}).fraction.shape == (0, 0)


@pytest.mark.parametrize(
    ("kind", "sweep", "options", "message"),
    [
        (basins, {"a": [1, 2]}, {}, "a is a parameter"),
        (basins, {"x": [0, 1]}, {"inherit": "x"}, "cannot use inherit"),
        (attractors, {}, {"starts": {}}, "dict of ranges"),
        (attractors, {}, {"starts": {"a": (0, 1)}}, "variable"),
        (attractors, {}, {"starts": {"x": (1, 0)}}, "low, high"),
        (attractors, {}, {"starts": {"x": (0, 1)}, "samples": 0}, "samples"),
        (attractors, {"x": [0, 1]}, {"starts": {"x": (0, 1)}}, "so does starts="),
        (attractors, {"a": [0, 1]}, {"starts": {"x": (0, 1)}, "inherit": "a"}, "inherit"),
    ],
)
def test_bad_input_is_named(kind, sweep, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        kind(PLANAR, sweep, **options)
