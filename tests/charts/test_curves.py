"""Bifurcation curves, against exact formulas. They need no compiler."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hpdev import ODE, EquationError, Map, MissedCurveWarning, curves, equilibria, systems

LORENZ = ODE("x' = s*(y - x); y' = x*(r - z) - y; z' = x*y - b*z; s = 10; r = 28; b = 8/3")
HENON = Map("x' = 1 - a*x^2 + y; y' = b*x; a = 1.4; b = 0.3")
EXACT = {"rtol": 1e-9, "atol": 1e-9}


def of_kinds(found, *kinds):
    assert [curve.kind for curve in found] == list(kinds)
    return found


def assert_spans(values, low, high):
    assert_allclose([values.min(), values.max()], [low, high], atol=1e-6 * (high - low))


@pytest.mark.parametrize(
    "window", [{"r": (0, 60), "s": (0, 30)}, {"r": (0.1, 1e3), "s": (0.1, 30)}]
)
def test_lorenz(window):
    branch, hopf = of_kinds(curves(LORENZ, window), "branch", "hopf")
    assert_allclose(branch.points[:, 0], 1, **EXACT)
    assert_allclose(branch.states, 0, atol=1e-9)
    assert_spans(branch.points[:, 1], *window["s"])
    r, s = hopf.points.T
    assert_allclose(r, s * (s + 17 / 3) / (s - 11 / 3), **EXACT)
    assert_allclose(hopf.states[:, 2], r - 1, **EXACT)
    assert (s[0], r[-1]) == (30, window["r"][1])


def test_a_guess_picks_the_equilibria():
    window = {"r": (10, 60), "s": (4, 30)}  # without the branch point that joins them
    of_kinds(curves(LORENZ, window), "hopf")
    of_kinds(curves(LORENZ, window, guess=(0, 0, 0)))
    assert (curves(LORENZ, window, guess=(-8, -8, 27))[0].states[:, 0] < 0).all()


def test_shimizu_morioka():
    system = ODE("x' = y; y' = x - l*y - x*z; z' = -a*z + x^2; a = 0.4; l = 0.9")
    (hopf,) = of_kinds(curves(system, {"a": np.linspace(0.1, 2, 5), "l": (2, 0)}), "hopf")
    a, damping = hopf.points.T
    assert_allclose(a, 2 / damping - damping, **EXACT)
    assert_spans(a, 0.1, 2)


def test_henon():
    found = curves(HENON, {"a": (-1.5, 4), "b": (-1.2, 0.8)})
    fold, flip, torus = (each.points.T for each in of_kinds(found, "fold", "flip", "torus"))
    assert_allclose(fold[0], -((1 - fold[1]) ** 2) / 4, **EXACT)
    assert_allclose(flip[0], 3 * (1 - flip[1]) ** 2 / 4, **EXACT)
    assert_allclose(torus[1], -1, **EXACT)
    assert_spans(torus[0], -1, 3)  # beyond these, and on the other fixed point, the pair is real


@pytest.mark.parametrize(
    ("size", "origin", "rate", "unit"),
    [(1, 0, 1, 1), (1e-9, 0, 1e7, 1e-12), (1e12, 1e15, 1e-6, 1e9)],
)
def test_brusselator_in_any_units(size, origin, rate, unit):
    text = f"""u = (x - {origin})/{size}; v = y*{size}; a = p/{unit}; p = {unit}; b = 2
        x' = {rate}*{size}*(a - (b + 1)*u + u^2*v); y' = {rate}/{size}*(b*u - u^2*v)"""
    system = ODE(text, x0=(origin + size, 1 / size))
    (hopf,) = of_kinds(curves(system, {"p": (0.1 * unit, 2 * unit), "b": (1, 6)}), "hopf")
    assert_allclose(hopf.points[:, 1], 1 + (hopf.points[:, 0] / unit) ** 2, **EXACT)
    assert_spans(hopf.points[:, 0] / unit, 0.1, 2)


def test_a_neutral_saddle_is_no_hopf_point():
    takens = ODE("x' = y; y' = a + b*x + x^2 - x*y; a = 0; b = 1")
    fold, hopf = of_kinds(curves(takens, {"a": (-1, 1), "b": (-1, 1)}), "fold", "hopf")
    assert_allclose(fold.points[:, 0], fold.points[:, 1] ** 2 / 4, **EXACT)
    assert_allclose(hopf.points[:, 0], 0, **EXACT)
    assert_spans(hopf.points[:, 1], -1, 0)
    assert (hopf.points[:, 1] < 0).all()


def test_a_tunnel_diode_in_farads_and_henries():
    circuit = ODE("1e-12*v' = i - 1e-3*(v^3/3 - v); 1e-6*i' = E - v - R*i; R = 500; E = 0")
    fold, hopf = of_kinds(curves(circuit, {"E": (-1, 1), "R": (100, 3000)}), "fold", "hopf")
    for curve, square in [(fold, 1 - 1e3 / fold.points[:, 1]), (hopf, 1 - hopf.points[:, 1] / 1e3)]:
        assert_allclose(curve.states[:, 0] ** 2, square, **EXACT)
    assert_spans(fold.points[:, 0], -1, 1)  # through the cusp


def test_predators_invade_and_then_cycle():
    text = "x' = x*(1 - x/K) - 1e6*x*y/(1e9 + x); y' = x*y/(1e9 + x) - d*y; K = 3e9; d = 0.2"
    found = curves(ODE(text, x0=(1e9, 1e3)), {"K": (1e8, 8e9), "d": (0.05, 0.9)})
    branch, hopf = (each.points.T for each in of_kinds(found, "branch", "hopf"))
    assert_allclose(branch[0], 1e9 * branch[1] / (1 - branch[1]), **EXACT)
    assert_allclose(hopf[0], 1e9 * (1 + hopf[1]) / (1 - hopf[1]), **EXACT)


def test_gray_and_scott_from_a_start_in_the_wrong_units():
    """Its other equilibria are not connected with the trivial one."""
    text = "u' = -u*(1e8*v)^2 + F*(1e-10 - u); v' = 1e18*u*v^2 - (F + k)*v; F = 0.1; k = 0.05"
    fold, hopf = of_kinds(curves(ODE(text), {"F": (0, 0.3), "k": (0, 0.08)}), "fold", "hopf")
    feed, kill = fold.points.T
    assert_allclose(4 * (feed + kill) ** 2, feed, **EXACT)
    feed, kill = hopf.points.T
    assert_allclose((feed + kill) ** 2, feed * np.sqrt(kill), **EXACT)


def test_a_very_fast_variable_changes_nothing():
    system = ODE("x' = a - (b + 1)*x + x^2*y; y' = b*z - x^2*y; 1e-10*z' = x - z; a = 1; b = 2")
    (hopf,) = of_kinds(curves(system, {"a": (0.2, 2), "b": (1, 6)}), "hopf")
    assert_allclose(hopf.points[:, 1], 1 + hopf.points[:, 0] ** 2, atol=1e-8)


def test_chua_has_a_curve_beyond_its_kinks():
    """Rounding leaves its origin a little off 0, which must not pass for the size of the state."""
    (hopf,) = of_kinds(curves(systems.chua, {"alpha": (5, 11), "beta": (14, 18)}), "hopf")
    alpha, beta = hopf.points.T
    assert_allclose(beta, 5 / 7 * alpha * (1 + 2 / 7 * alpha), **EXACT)
    assert_spans(beta, 14, 18)


@pytest.mark.parametrize("width", [1e-2, 1e-6])
def test_a_narrow_window_has_the_curves_of_distant_equilibria(width):
    """The start leads to the fixed point below 0, which hardly moves."""
    x, r = 1.3, 2
    for _ in range(100):  # to where the slope is -1
        r = 1 / x + np.exp(r * (x - 1)) / x
    c = x - x * np.exp(r * (1 - x))
    ricker = Map("x' = x*exp(r*(1 - x)) + c; r = 2; c = 0")
    window = {"r": (r - width, r + width), "c": (c - width, c + width)}
    (flip,) = of_kinds(curves(ricker, window), "flip")
    r, x = flip.points[:, 0], flip.states[:, 0]
    assert_allclose((1 - r * x) * np.exp(r * (1 - x)), -1, rtol=1e-12)


@pytest.mark.parametrize("ends", [(1, 10), (0, 1), (1 - 1e-6, 10), (0.99991, 10), (0, 1 + 1e-9)])
def test_a_branch_point_on_the_edge(ends):
    """At s = 0 the equilibria form a line, which is no curve."""
    (branch,) = of_kinds(curves(LORENZ, {"r": ends, "s": (0, 30)}), "branch")
    assert_allclose(branch.points[:, 0], 1, rtol=1e-11)
    assert_spans(branch.points[:, 1], 0, 30)


def test_curves_along_the_edges():
    pendulum = ODE("x'' = a - sin(x) - b*x'; a = 0; b = 1")
    fold, hopf = of_kinds(curves(pendulum, {"a": (0, 1), "b": (0, 1)}), "fold", "hopf")
    assert_allclose(fold.points[:, 0], 1, **EXACT)
    assert_allclose(hopf.points[:, 1], 0, **EXACT)
    assert_spans(fold.points[:, 1], 0, 1)
    assert curves(pendulum, {"a": (0, 1 - 1e-9), "b": (1e-9, 1)}) == []
    logistic = Map("x' = r*x*(1 - x/K); r = 2; K = 1")
    branch, flip = of_kinds(curves(logistic, {"r": (1, 3), "K": (0, 1)}), "branch", "flip")
    assert_allclose(branch.points[:, 0], 1, **EXACT)
    assert_allclose(flip.points[:, 0], 3, **EXACT)


def test_a_curve_on_the_edge_comes_in_one_piece():
    """Moore and Spiegel's star has the eigenvalues -1 and ±i sqrt(T) at R = 0."""
    star = ODE("x''' = -x'' - (T - R + R*x^2)*x' - T*x; T = 6; R = 20")
    (hopf,) = of_kinds(curves(star, {"T": (0, 30), "R": (0, 100)}), "hopf")
    assert_allclose(hopf.points[:, 1], 0, **EXACT)
    assert_spans(hopf.points[:, 0], 0, 30)


def test_curves_that_end_on_one_along_the_edge():
    """The trace at the equilibrium is m (1 - a^2)."""
    biased = ODE("x'' = m*(1 - x^2)*x' - x + a; m = 1; a = 0")
    found = curves(biased, {"m": (0, 1), "a": (-2, 2)})
    ends = sorted(sorted(curve.points[[0, -1]].round(5).tolist()) for curve in found)
    assert ends == [[[0, -2], [0, 2]], [[0, -1], [1, -1]], [[0, 1], [1, 1]]]


def test_a_weak_damping_has_each_curve_once():
    biased = ODE("x'' = m*(1 - x^2)*x' - x + a; m = 1; a = 0")
    for hopf in of_kinds(curves(biased, {"m": (1e-9, 10), "a": (-2, 2)}), "hopf", "hopf"):
        assert_allclose(abs(hopf.points[:, 1]), 1, atol=4e-8, rtol=0)
        assert_spans(np.log10(hopf.points[:, 0]), -9, 1)
    with pytest.warns(MissedCurveWarning):  # the damping is lost in the frequency's rounding
        found = curves(biased, {"m": (1e-20, 10), "a": (-2, 2)})
    for hopf in of_kinds(found, "hopf", "hopf"):
        assert_allclose(abs(hopf.points[:, 1]), 1, atol=4e-8, rtol=0)


def test_a_plate_pulls_in_along_a_curve_that_ends_in_a_singular_corner():
    plate = ODE("1e-10*x'' = -1e-6*x' - k*x + 4e-20*V^2/(2e-6 - x)^2; k = 1; V = 3")
    (fold,) = of_kinds(curves(plate, {"V": (0, 20), "k": (0, 10)}), "fold")
    volts, stiffness = fold.points.T
    assert_allclose(stiffness, 27 * 4e-20 * volts**2 / (4 * 8e-18), **EXACT)


@pytest.mark.parametrize("people", [1e5, 1e9])
def test_an_epidemic_has_its_threshold_in_the_lowest_decades(people):
    text = f"S' = 0.01*({people} - S) - b*S*I; I' = b*S*I - (g + 0.01)*I; b = 0.1; g = 0.1"
    (branch,) = of_kinds(curves(ODE(text), {"b": (0, 1), "g": (0, 1)}), "branch")
    b, g = branch.points.T
    assert_allclose(b * people, g + 0.01, rtol=1e-9)
    assert_spans(g, 0, 1)


@pytest.mark.parametrize(
    ("term", "ends", "place"),
    [
        ("1e-8/a", (0, 1), lambda b: 1e-8 / b),
        ("-1e-8/a", (-1, 0), lambda b: -1e-8 / b),
        ("1e-6/(1 - a)", (0, 1), lambda b: 1 - 1e-6 / b),
        ("sqrt(1e8*a)", (0, 1), lambda b: 1e-8 * b**2),
        ("log(1e8*a)", (0, 1), lambda b: 1e-8 * np.exp(b)),
    ],
)
def test_a_curve_beside_a_singular_edge(term, ends, place):
    system = ODE(f"x'' = ({term} - b - x^2)*x' - x; a = {np.mean(ends)}; b = 1")
    (hopf,) = of_kinds(curves(system, {"a": ends, "b": (1, 2)}), "hopf")
    assert_allclose(hopf.points[:, 0], place(hopf.points[:, 1]), rtol=1e-11)
    assert_spans(hopf.points[:, 1], 1, 2)


@pytest.mark.parametrize("side", [1, -1], ids=["elsewhere", "only there"])
def test_a_curve_that_clips_a_corner(side):
    system = ODE(f"x' = {side}*(a + b - 1e-6) - x^2; a = 0; b = 0")
    (fold,) = of_kinds(curves(system, {"a": (0, 1), "b": (0, 1)}), "fold")
    assert_allclose(fold.points.sum(axis=1), 1e-6, rtol=1e-9)
    assert_spans(fold.points[:, 0], 0, 1e-6)


@pytest.mark.parametrize("guess", [(1, 2), {"x": "one"}])
def test_a_bad_guess_is_named(guess):
    window = {"r": (0, 60), "s": (1, 30)}
    for function in (curves, equilibria):
        with pytest.raises((ValueError, TypeError), match=r"^guess"):
            function(LORENZ, window, guess=guess)


def test_a_curve_does_not_return_on_its_mirror_image():
    """Both Hopf curves end on the pitchfork."""
    system = ODE("x'' = a*x + b*x' - x^3 - x^2*x'; a = 0; b = 0")
    found = of_kinds(curves(system, {"a": (-1, 1), "b": (-1, 2)}), "branch", "hopf", "hopf")
    a, b = max(found, key=lambda curve: curve.points[:, 0].max()).points.T
    assert_allclose(a, b, **EXACT)
    assert (np.diff(a) > 0).all()
    assert_allclose([a[0], a[-1]], [0, 1], atol=1e-4)


def test_a_narrow_cusp_keeps_both_its_folds():
    system = ODE("x' = a + b*x - x^3; a = 0; b = 0")
    (fold,) = of_kinds(curves(system, {"a": (-1e4, 1e4), "b": (-1, 1)}), "fold")
    assert_spans(fold.points[:, 0], -np.sqrt(4 / 27), np.sqrt(4 / 27))


def test_an_undamped_mode_is_no_hopf_point():
    spring = """r'' = r*h'^2 + cos(h) - 1 - a*(r - 1) - f*r'; h'' = -(2*r'*h' + sin(h))/r
        a = 0.15; f = 0; r(0) = 1"""
    (hopf,) = of_kinds(curves(ODE(spring), {"a": (0.03, 0.45), "f": (-1, 1)}), "hopf")
    assert_allclose(hopf.points[:, 1], 0, **EXACT)


def test_a_collision_of_undamped_modes_is_reported():
    top = ODE("x'' = k*x + g*y'; y'' = k*y - g*x'; k = 1; g = 1")
    with pytest.warns(MissedCurveWarning, match="collide"):
        assert curves(top, {"k": (0.1, 1), "g": (0, 3)}) == []


def test_a_food_chain_passes_a_pole_in_silence():
    chain = ODE("""f = 5*x*y/(1 + b*x); g = 0.1*y*z/(1 + 2*y); b = 3; d = 0.4
        x' = x*(1 - x) - f; y' = f - g - d*y; z' = g - 0.01*z""")
    found = of_kinds(
        curves(chain, {"b": (1, 6), "d": (0.1, 1)}), "branch", "branch", "hopf", "hopf"
    )
    b, d = max(found[:2], key=lambda curve: curve.states[:, 0].min()).points.T
    assert_allclose(d * (1 + b), 5, **EXACT)


@pytest.mark.parametrize("size", [3, 4])
def test_branch_points_with_several_zero_eigenvalues(size):
    """Equal units that all drive each other lose their synchrony in size - 1 directions at once."""
    text = "x[i]' = a*tanh(x[i]) - x[i] + k*sum(tanh(x[j]) for j in 1..N)/N for i in 1..N"
    found = curves(ODE(f"N = {size}; a = 1; k = 0; {text}"), {"a": (0.5, 1.5), "k": (-0.4, -0.1)})
    in_step = [each for each in found if np.ptp(each.states, axis=1).max() < 1e-3]
    in_step.sort(key=lambda curve: curve.points[:, 0].mean())
    at_rest, whole, active = of_kinds(in_step, *3 * ["branch"])
    assert_allclose(whole.points.sum(axis=1), 1, **EXACT)
    for curve in (at_rest, active):
        assert_allclose(curve.points[:, 0], np.cosh(curve.states[:, 0]) ** 2, **EXACT)
    assert_spans(at_rest.points[:, 1], -0.4, -0.1)
    assert (active.points[0, 1], active.points[-1, 0]) == (-0.1, 1.5)


def test_an_imperfect_pitchfork_is_a_fold():
    system = ODE("x' = 1e-5 + (a - b)*x - x^3; a = 0; b = 0")
    (fold,) = of_kinds(curves(system, {"a": (-1, 1), "b": (-0.5, 0.5)}), "fold")
    assert_allclose(fold.points @ [1, -1], np.cbrt(27e-10 / 4), **EXACT)


def test_a_closed_curve_ends_at_its_start():
    system = ODE("x'' = (0.3 - a^2 - b^2 - x^2)*x' - x; a = 0; b = 0")
    (hopf,) = of_kinds(curves(system, {"a": (-1, 1), "b": (-1, 1)}), "hopf")
    assert_allclose(np.hypot(*hopf.points.T), np.sqrt(0.3), **EXACT)
    assert_array_equal(hopf.points[0], hopf.points[-1])
    assert_allclose(np.ptp(np.unwrap(np.arctan2(*hopf.points.T))), 2 * np.pi)


@pytest.mark.parametrize(("radius", "flattening"), [(1e-3, 1), (1e-2, 3)])
def test_a_closed_curve_between_the_lines_of_the_grid(radius, flattening):
    system = ODE(f"""u = a + b - 0.83; v = {flattening}*(a - b + 0.21); a = 0; b = 0
        x'' = ({radius}^2 - u^2 - v^2 - x^2)*x' - x""")
    (hopf,) = of_kinds(curves(system, {"a": (0, 1), "b": (0, 1)}), "hopf")
    a, b = hopf.points.T
    assert_allclose(np.hypot(a + b - 0.83, flattening * (a - b + 0.21)), radius, **EXACT)
    assert_array_equal(hopf.points[0], hopf.points[-1])


def test_a_window_that_is_far_too_wide_keeps_its_curves():
    """Bazykin's second fold is on a sheet of its own, where d is under 1e-7 of the window."""
    system = ODE("f = x*y/(1 + a*x); x' = x - f - 0.01*x^2; y' = f - y - d*y^2; a = 0.2; d = 0.2")
    found = curves(system, {"a": (0, 1.1), "d": (0, 1e5)})
    for fold in of_kinds(found, "fold", "fold", "branch", "hopf", "hopf")[:2]:
        (a, d), x = fold.points.T, fold.states[:, 0]
        slope_of_prey = a - 0.01 - 0.02 * a * x  # of its nullcline, which touches the other
        assert_allclose(d * slope_of_prey, 1 / (1 + a * x) ** 2, atol=1e-7)


@pytest.mark.filterwarnings("ignore::hpdev.MissedCurveWarning")
def test_a_chemostat_seems_linear_over_most_of_its_window():
    text = "g = S/(0.1 + S + S^2/2); S' = D*(F - S) - 2*X*g; X' = X*(g - D); D = 0.3; F = 5"
    found = curves(ODE(text), {"D": (0, 1), "F": (0, 1e6)})
    for branch in of_kinds(found, "fold", "branch", "branch")[1:]:
        rate, feed = branch.points.T
        assert_allclose(rate, feed / (0.1 + feed + feed**2 / 2), atol=1e-8)


def test_the_circle_map_locks():
    circle = Map("x' = mod(x + w - K/(2*pi)*sin(2*pi*x), 1); w = 0; K = 1")
    for fold in of_kinds(curves(circle, {"w": (0, 1), "K": (0.1, 1.9)}), "fold", "fold"):
        w, strength = fold.points.T
        assert_allclose(2 * np.pi * np.minimum(w, 1 - w), strength, **EXACT)


def test_each_mode_of_a_ring_has_its_curve():
    """Its symmetry doubles one pair of eigenvalues."""
    ring = ODE("""N = 4; a = 1; b = 1
        u[i]' = a - (b + 1)*u[i] + u[i]^2*v[i] + (u[i+1] - 2*u[i] + u[i-1])/10 for i in 1..N
        v[i]' = b*u[i] - u[i]^2*v[i] + (v[i+1] - 2*v[i] + v[i-1])/10 for i in 1..N""")
    found = curves(ring, {"a": (1, 1.2), "b": (1, 3.3)}, guess={"u": 1, "v": 1})
    shifts = [
        each.points[:, 1] - 1 - each.points[:, 0] ** 2 for each in of_kinds(found, *3 * ["hopf"])
    ]
    for shift, wanted in zip(sorted(shifts, key=np.mean), [0, 0.4, 0.8], strict=True):
        assert_allclose(shift, wanted, **EXACT)


@pytest.mark.parametrize(
    ("text", "reason"),
    [("x' = a - b*x + abs(x)", "meets a switch"), ("x' = 2 + a + b + x^2", "no equ")],
)
def test_what_it_misses(text, reason):
    with pytest.warns(MissedCurveWarning, match=reason):
        assert curves(ODE(text + "; a = 0; b = 0"), {"a": (-1, 1), "b": (-0.5, 0.5)}) == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x' = a - b*x(t - 1)", "delay"),
        ("x' = a*cos(t) - b*x", "forced"),
        ("x[i]' = a - b*x[i] for i in 1..65", "at most 64 variables"),
        ("S' = b*I - a*S*I; I' = a*S*I - b*I", "isolated"),
        ("x' = -a*x - b*sign(x); x(0) = 0", "on a switch"),
    ],
)
def test_what_it_cannot_do(text, reason):
    with pytest.raises(ValueError, match=reason):
        curves(ODE(text + "; a = 1; b = 1"), {"a": (1, 2), "b": (1, 2)})


@pytest.mark.parametrize(
    ("window", "error", "reason"),
    [
        ({"a": (0, 1)}, ValueError, "two parameters"),
        ({"a": (0, 1), "x": (0, 1)}, EquationError, "x is a variable"),
        ({"a": (0, 1), "b": 0.3}, ValueError, "low, high"),
        ({"a": (0, np.nan), "b": (0, 1)}, ValueError, "low, high"),
        ({"a": (1, 1 + 1e-10), "b": (0, 1)}, ValueError, "too narrow"),
        ([(0, 1), (0, 1)], TypeError, "dict"),
    ],
)
def test_bad_windows(window, error, reason):
    with pytest.raises(error, match=reason):
        curves(HENON, window)


def test_curves_leave_a_picture_as_it_is():
    figure = pytest.importorskip("matplotlib.figure").Figure(layout="constrained")
    ax = figure.add_subplot(xlabel="b", ylabel="a")
    ax.plot([0, 0.5], [0, 1], label="own")
    own = ax.legend()
    figure.draw_without_rendering()
    before = ax.axis(), ax.get_position().bounds
    found = curves(HENON, {"a": (-1.5, 4), "b": (-1.2, 0.8)})
    for curve in 2 * found:
        assert curve.plot(ax) is ax
    figure.draw_without_rendering()
    assert_allclose((ax.axis(), ax.get_position().bounds), before, atol=1e-3)
    assert_array_equal(ax.lines[1].get_xydata(), found[0].points[:, ::-1])
    (key,) = ax.artists
    assert [text.get_text() for text in key.get_texts()] == ["fold", "flip", "torus"]
    assert ax.get_legend() is own
    assert found[0].plot(figure.add_subplot()).axis() == (-1.5, 4, -1.2, 0.8)
    with pytest.raises(ValueError, match=r"axis of x\(0\)"):
        found[0].plot(figure.add_subplot(xlabel="a", ylabel="x(0)"))
    alone = curves(HENON, {"a": (1e-3, 10), "b": (0.1, 0.8)})[0].plot(figure.add_subplot())
    assert (alone.get_xscale(), alone.get_yscale()) == ("log", "linear")
