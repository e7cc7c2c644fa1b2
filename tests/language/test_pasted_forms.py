"""Functions, factors on the left, starts that use others, and the forms that papers print."""

import math

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hpdev import ODE, EquationError, Map, Status, orbit

X, Y, T, A = 0.7, -1.3, 0.4, 2.5


def side_of(text):
    return ODE(f"{text}\ny' = 1; a = {A}").rhs([X, Y], t=T)[0]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("x' = 2x - 3 y", 2 * X - 3 * Y),
        ("x' = -2x^2/3", -2 * X**2 / 3),
        ("x' = 2(x - y)^2", 2 * (X - Y) ** 2),
        ("x' = a(x - y)^2", A * (X - Y) ** 2),
        ("x' = c(x + 1); c = 2a", 2 * A * (X + 1)),
        ("x' = 4x(1 - x)", 4 * X * (1 - X)),
        ("x' = (1 - x)(1 + y)a", (1 - X) * (1 + Y) * A),
        ("x' = x²y + 2sin(2π*t)", X**2 * Y + 2 * math.sin(2 * math.pi * T)),
        ("x' = 1e-3x", 1e-3 * X),
        ("x'(t) = x(t)y(t) - sin(t)", X * Y - math.sin(T)),
        ("dx(t)/dt = x(t)(1 - y'(t))", 0),
        ("ẋ(t) = I(t) + I(t - 1); I(t) = a*t", A * (2 * T - 1)),
        ("x' = b*c, b = 2, c = 3,", 6),
        ("x' = x + y. # (1)", X + Y),
        ("x' = np.sin(x) + math.pi*numpy.maximum(x, y)", math.sin(X) + math.pi * X),
        ("x' = math.e*e; e = 0.1", math.e / 10),
        ("x' = x.*y./a + x.^2", X * Y / A + X**2),
        ("a*dx/dt = y", Y / A),
        ("a dx/dt = y", Y / A),
        ("2a*ẋ = y", Y / (2 * A)),
        ("(1 + x^2)x' = y + 1", (Y + 1) / (1 + X**2)),
        ("1/a*x' = y", A * Y),
        ("x' = f(y, x); f(x, y) = x - 2*y + a", Y - 2 * X + A),
        (
            "x' = f(f(x)) + g(2)^2; f(u) = u^2 + g(u); g(a) = a*y",
            (u := X**2 + X * Y) ** 2 + u * Y + 4 * Y**2,
        ),
        ("x' = f(x); f(u) = u*w; w = g(y); g(u) = u + 1", X * (Y + 1)),
        ("x' = f(0); f(u) = where(u == 0, 1, sin(u)/u)", 1),
    ],
)
def test_a_form_has_the_value_of_its_formula(text, value):
    assert side_of(text) == pytest.approx(value, rel=1e-14)


def test_a_factor_before_a_second_derivative():
    for left in ("L*C*x''", "L*C*d^2x/dt^2", "L*C d²x/dt²", "(L*C) ẍ"):
        assert ODE(f"{left} = -x; L = 2; C = 4").rhs([1, 0]).tolist() == [0, -1 / 8]


def test_a_function_has_exact_derivatives_and_the_kernel_of_its_body():
    called = ODE("gate(v, h) = 1/(1 + exp(h - v)); x' = gate(x, k); k = 0.2")
    gate = 1 / (1 + math.exp(0.2 - X))
    assert called.jacobian([X])[0, 0] == pytest.approx(gate * (1 - gate))
    assert called.source("cpu") == ODE("x' = 1/(1 + exp(k - x)); k = 0.2").source("cpu")
    assert list(called.params) == ["k"]


@pytest.mark.parametrize(
    "condition",
    [
        "x > 0 and y > 0",
        "x > 0 or y <= 0",
        "(x > 0) & (y != 0) | (x + y) == 0",
        "x >= 0 and (y < 0 or x == y) and (x + 1)*2 > y",
        "((x < 0) | (y < 0)) & ((x > -1) | (y > -1))",
    ],
)
def test_joined_comparisons_are_those_of_python(condition):
    system = ODE(f"x' = where({condition}, 2x, 3); y' = 0")
    in_python = condition.replace("&", "and").replace("|", "or")
    for x in (-1, 0, 1):
        for y in (-1, 0, 1):
            holds = eval(in_python, {"x": x, "y": y})
            assert system.rhs([x, y])[0] == (2 * x if holds else 3)
            assert system.jacobian([x, y])[0, 0] == 2 * holds


def test_a_reset_on_joined_comparisons():
    system = Map("x' = y; y' = z; z' = 0; when x > 0 and y > 0 or x < -5: x = 9")
    states = [[0, 1, 1], [0, 1, 0], [0, 0, 1], [0, -6, 0]]
    assert system.rhs(states)[:, 0].tolist() == [9, 1, 0, 9]


@pytest.mark.parametrize(
    "text",
    [
        "x[n+1] = 1 - 2x[n]^2 + y[n] + n; y[n+1] = x[n+1]/2; x[0] = 3",
        "x(k + 1) = 1 - 2x(k)^2 + y(k) + k, y(k + 1) = x(k + 1)/2, x(0) = 3.",
        "x_{n+1} = 1 - 2x_n^2 + y_{n} + n; y_{n+1} = x_{n+1}/2; x_0 = 3",
        "x(t+1) = 1 - 2x(t)² + y + t; y' = x'/2; x(0) = 3",
    ],
)
def test_a_map_with_an_index(text):
    system = Map(text)
    new = 1 - 2 * X**2 + Y + 5
    assert (system.variables, system.x0[0]) == (("x", "y"), 3)
    assert_allclose(system.rhs([X, Y], t=5), [new, new / 2], rtol=1e-15)


def test_names_that_look_like_an_index_keep_their_definitions():
    system = Map("x[n+1] = x_n*x[n]^n; x_n = 3", params={"n": 2})
    assert system.rhs([5], t=7).tolist() == [75]


ON_SHELL = "x'' = -x; z' = 0; z(0) = 2x'(0); x'(0) = sqrt(2E - x(0)^2); x(0) = 0.6; E = 0.5"


def test_a_start_follows_the_starts_that_it_uses():
    system = ODE(ON_SHELL)
    assert system.x0 == pytest.approx((0.6, 0.8, 1.6))
    assert system.replace(x0={"x": 0.8}).x0 == pytest.approx((0.8, 0.6, 1.2))
    assert system.replace(params={"E": 0.68}, x0={"z": 7}).x0 == pytest.approx((0.6, 1, 7))
    assert ODE("x' = 1; y' = 1; x0 = 4; y(0) = f(x(0)); f(u) = u^2").x0 == (4, 16)


def test_so_it_does_in_a_sweep():
    still = Map("x' = x; y' = y; y(0) = sqrt(1 - x(0)^2)")
    chart = orbit(still, {"x": [0, 0.6, 2]}, samples=1, transient=0)
    assert_allclose(chart.final[:2], [[0, 1], [0.6, 0.8]])
    assert_array_equal(chart.status, [Status.OK, Status.OK, Status.INVALID])


@pytest.mark.parametrize("body", ["@(u) + @(u)", "@(u + 1)*@(2*u)"])
def test_a_doubling_chain_of_calls_is_refused(body):
    lines = [f"f{i + 1}(u) = {body.replace('@', f'f{i}')}" for i in range(200)]
    with pytest.raises(EquationError, match=r"more than (4000000 terms|500000 operations)"):
        ODE("\n".join(["x' = f200(x)", "f0(u) = sin(u)", *lines]))


def test_a_long_chain_of_calls_takes_no_stack():
    lines = [f"f{i + 1}(u) = f{i}(u + 1)" for i in range(20_000)]
    assert ODE("\n".join(["x' = f20000(x)", "f0(u) = u", *lines])).rhs([1]).tolist() == [20_001]


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        (ODE, "x' = u(0); u(t) = 2w; w = sin(x)", "column 6: u can be taken only at t"),
        (ODE, "x' = v(t/2); v(t) = u(t); u(s) = s*x", "v can be taken only at t"),
        (Map, "x(n+1) = x(n) + u(n-1); u(n) = -0.5x(n)", "u can be taken only at t"),
        (ODE, "(1) x' = y\n(2) y' = -x", "label"),
        (ODE, "x' = y\n(2b) dy/dt = -x", "label"),
        (ODE, "1. x' = y\n2. y' = -x", "label"),
        (ODE, "x' = y\n2  y' = -x", "label"),
        (ODE, "x' = sin(x) (1-2)", "label"),
        (ODE, "dE/dt = -E + tanh(16E-12I); dI/dt = E - I", "16E-12 has two readings"),
        (ODE, "ẋ = -x; τż = x - 1; τ = 2", r"write τ\*ż"),
        (ODE, "Cv̇ = -v; C = 2", r"write C\*v̇"),
        (ODE, "x' = a*x; s' = 1; a = 0.5 s⁻¹", "unit"),
        (ODE, "x' = a*x; h' = 1; a = 0.5h^-1", "unit"),
    ],
)
def test_what_may_mean_something_else_is_refused(kind, text, cause):
    with pytest.raises(EquationError, match=cause):
        kind(text)


@pytest.mark.parametrize(
    "text",
    [
        "x' = u(t) + 2; u(t) = 2x(t)",
        "x' = u(t + 4); u(t) = a*t; a = 2",
        "x' = u(x + 1); u(t) = 2t",
        "2x' = 16",
        "0.5*x' = 4",
        "x' = 2e-1x + 7.4",
        "x' = w; w = 2k/m; k = 8; m = 2",
    ],
)
def test_their_neighbours_are_read(text):
    assert ODE(text).rhs([3])[0] == pytest.approx(8)
