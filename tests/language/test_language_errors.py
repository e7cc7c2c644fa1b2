"""Every mistake names its cause, its place and a remedy."""

import pickle
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hpdev import ODE, EquationError, Map, systems

# The text, with ‸ where the caret belongs; words of the message; words of the hint.
MISTAKES = [
    # Products
    ("x' = x ‸y; y' = 1", "missing *", "x*y"),
    ("x' = 1/2‸x", "two readings", "/(2*x) or /2*x"),
    ("x' = 1/a‸(x - 1); a = 1", "two readings", "/(a*(...)) or /a*(...)"),
    ("x' = e^-2‸x; e = 3", "two readings", "^(-2*x) or ^-2*x"),
    ("x' = a‸(x); a = 1", "may not be a product", "a*("),
    ("x' = u‸(x - 1); u = x^2", "may not be a product", "u(x) = ..."),
    ("x' = x‸(1)", "takes no argument", "x*("),
    ("x' = ‸a(t); a = 1", "does not change with t", "a*t"),
    ("x' = 2*(1 - x) ‸(3)", "may be a label", "#"),
    ("x' = 1 - 2 ‸(3a); a = 1", "may be a label", "#"),
    ("x' = k/R; k = 2; R = 10‸k", "may be a unit", "10*k"),
    ("x' = ‸xz; z' = 1", "xz is not defined", "x*z"),
    ("x' = 2*x ‸mod 1", "not an operator", "mod(a, b)"),
    ("x' = ‸sgn(x)", "unknown function", "sign(x)"),
    ("x' = ‸sech(x)", "unknown function", "1/cosh(x)"),
    ("x' = ‸Piecewise((0, x < 0), (x, True))", "unknown function", "where("),
    # Numbers
    ("x' = 0‸,5*x", "decimal comma", "0.5"),
    ("x' = x; x(0) = 1‸,25", "decimal comma", "1.25"),
    ("x' = sin(0‸,5*x)", "decimal comma", "0.5"),
    ("x' = max(x, 0‸,5)", "decimal comma", "space after the comma"),
    ("x' = ‸1e999", "too large", "1.8e308"),
    ("x' = x + 1‸/0", "no finite real number", "division by zero"),
    ("x' = a; a = ‸sqrt(-1)", "no finite real number", "domain"),
    # Names
    ("x' = ‸alpah*x; alpha = 1; beta = 2", "alpah is not defined", "did you mean alpha?"),
    ("x' = ‸lamda; lambda = 1", "lamda is not defined", "did you mean lambda?"),
    ("x' = ‸X", "X is not defined", "did you mean x?"),
    ("x' = ‸PI", "PI is not defined", "did you mean pi?"),
    ("x' = ‸α; alpha = 1", "α is not defined", "did you mean alpha?"),
    ("x' = -‸х", "х is not defined", "Cyrillic"),
    ("с = 1; x' = ‸c", "c is not defined", "Cyrillic"),
    ("x' = -‸k*x", "no value", "params="),
    ("x' = 1; unused = ‸k", "k is not defined", "params="),
    ("x' = ‸e^x", "e is not defined", "exp(x)"),
    ("x' = ‸x''", "x'' is not defined", "goes up to x'"),
    ("x' = ‸a'; a = 1", "a' is not defined", "only a variable"),
    ("x' = 1; y' = ‸dx/dt", "dx is not defined", "x'"),
    ("x' = 1; ‸t = 0", "t is reserved", "another name"),
    ("x' = 1; ‸π = 3.14", "pi is reserved", "another name"),
    ("‸t' = 1", "t is reserved", "time"),
    # Twice, and in a circle
    ("x' = a\na = 1\n‸a = 2", "a is defined twice", "remove"),
    ("x' = 1\n‸dx/dt = 2", "x is defined twice", "remove"),
    ("x' = 1; ‸x'' = 2", "x is defined twice", "remove"),
    ("x' = 1; ‸x = 0.1", "x is defined twice", "x(0)"),
    ("x' = 1; x(0) = 1; ‸x(0) = 2", "start of x is defined twice", "once"),
    ("x' = a; a = b; b = c + 1; c = 2*‸a", "circle: a <- c <- b <- a", "own value"),
    ("x' = 1; a = ‸a + 1", "a is defined in a circle", "equation"),
    ("x' = y'; y' = ‸x'", "x' is defined in a circle", "own value"),
    # Starts and periods
    ("x' = 1; y' = 1; ‸y(0) = x", "depends on a variable", "parameters"),
    ("x' = 1; ‸x(0) = t", "depends on a variable or on t", "parameters"),
    ("x' = 1; ‸x'(0) = 1", "x' is not a variable", "fewer primes"),
    ("theta' = 1; period(‸thta) = 1", "thta is not a variable", "did you mean theta?"),
    ("x' = 1; period(‸x) = 0", "not positive", "period"),
    ("x' = 1; x(‸1) = 0", "only a start", "x(0)"),
    # Functions
    ("x' = ‸sine(x)", "unknown function sine", "did you mean sin?"),
    ("x' = ‸besselj(0, x)", "unknown function", "atan2"),
    ("x' = ‸sin(x, 1)", "sin takes 1 argument, not 2", "sin(x)"),
    ("x' = ‸max(x)", "max takes 2 arguments, not 1", "max(a, b)"),
    ("x' = ‸where(x < 0, 1)", "where takes 3 arguments, not 2", "where(x < 0, a, b)"),
    ("x' = where(x‸, 1, 2)", "needs a comparison", "<="),
    ("x' = where(x ‸= 0, 1, 2)", "needs a comparison", "=="),
    ("x' = where(0 < x ‸< 1, 1, 2)", "unexpected <", "0 < x and x < 1"),
    ("x' = (x ‸> 0)*x", "unexpected >", "where("),
    ("x' = sin ‸x", "sin needs parentheses", "sin("),
    ("x' = ‸sin", "sin is not defined", "parentheses"),
    ("x' = sin‸^2(x)", "a power between", "sin(x)^2"),
    ("x' = cos‸²(x)", "a power between", "cos(x)^2"),
    ("x' = sin(‸)", "unexpected )", "a number, a name"),
    ("x' = ‸f(x, 1); f(u) = u", "f takes 1 argument, not 2", "definition"),
    ("x' = ‸f; f(u) = u", "f is a function", "f(x)"),
    ("x' = f(x); f(u) = g(u); g(u) = ‸f(u - 1)", "f is defined in a circle", "call itself"),
    ("x' = 1; f(u) = ‸f(u)", "f is defined in a circle", "call itself"),
    ("x' = 1; f(u) = ‸v", "v is not defined", "params="),
    ("x' = 1; ‸sin(u) = u", "a function already", "another name"),
    ("x' = 1; f(u, ‸u) = u", "an argument twice", "rename"),
    ("x' = 1; f(u) = u; ‸f = 2", "defined twice", "remove"),
    ("x' = 1; y' = 1; ‸x(0) = y(0); y(0) = x(0)", "in a circle", "numbers and parameters"),
    ("‸x' = x/N; N = x(0)", "uses a start", "a parameter"),
    ("x' = where(" + "x > 1 & " * 8 + "x ‸> 2, 1, 2)", "more than 8", "min"),
    # Habits from elsewhere
    ("x(‸n+1) = 2*x(n)", "x(n+1)", "x' ="),
    ("x[‸n+1] = 2*x[n]", "neither the index of a loop", "belongs to a Map"),
    ("x' = x‸(n - 1)", "takes no argument", "for a delay"),
    ("x' = x‸(n)", "takes no argument", "x alone"),
    ("x'' ‸+ x = 0", "expected a single =", "highest derivative alone"),
    ("‸dx/dy = 1", "dx/dt", "x' ="),
    ("‸d²x/dt = 1", "d^2x/dt^2", "x' ="),
    ("x' = ‸np.sinc(x)", "unknown function sinc", "sin(x)"),
    ("x' = ‸np.a; a = 1", "unknown function a", "only pi"),
    ("‸Rössler's system (1976)\nx' = 1", "a title", "#"),
    ("x' = a\n  ‸Parameters:\na = 1", "a title", "#"),
    ("‸\\dot{x} = y", "LaTeX", "plain text"),
    ("x' = ‸|x|", "unexpected |", "abs(x)"),
    ("x' = ‸√x", "√, U+221A", "sqrt(x)"),
    ("x' = x ‸% 2", "unexpected character %", "mod(a, b)"),
    ("x' = x /‸/ remark", "unexpected /", "#"),
    ("x' = ‸\\alpha", "LaTeX", "plain text"),
    ("x ‸' = 1", "unexpected character '", "straight after"),
    ("x' = x‸⁻ⁿ", "raised sign", "^"),
    ("x' = ‸\u00adx", "U+00AD", "names, numbers"),
    ("x' = x‸\0 + 1", "U+0000", "not UTF-8"),
    ("x' = ‸\ud800", "unexpected character", "where"),
    # Structure
    ("‸", "no equation", "x' ="),
    ("‸dx = -x", "no equation", "prime"),
    ("x' = ‸(x + 1\ny' = 2", "never closed", ")"),
    ("x' = sin‸(x", "never closed", ")"),
    ("x' = x‸)", "unexpected )", "no ( is open"),
    ("x' ‸=", "nothing follows", "parentheses"),
    ("x' = x ‸+\n  1", "nothing follows", "parentheses"),
    ("x' = x\n  ‸+ 1", "begins with a name", "parentheses"),
    ("x' = x * ‸* 2", "unexpected *", "a number, a name"),
    ("x' = x‸, 1", "unexpected ,", ";"),
    ("x' = 1 ‸y' = 2", "run together", ";"),
    ("x' = a ‸= 1", "unexpected =", "one ="),
    # Columns count the user's own characters.
    ("\ufeffθ′ = −é\u0301·θ²·𝑥 ‸θ", "missing *", "θ"),
]
LIMITS = [
    ("x' = " + "(" * 200 + "‸(x" + ")" * 201, "nested more than 200", "a name"),
    ("x' = " + "x^" * 200 + "x‸^x", "nested more than 200", "a name"),
    ("x' = " + "sin(" * 200 + "sin‸(" + "(" * 500_000, "nested more than 200", "a name"),
    ("".join(f"x{i}' = 1\n" for i in range(4096)) + "‸y' = 1", "more than 4096", "primes"),
    ("‸x" + "'" * 4097 + " = 1", "more than 4096", "primes"),
    ("x' = ‸" + "k" * 257, "longer than 256", "shorter"),
    ("x' = 1".ljust(2**20) + "‸ ", "longer than 1 MB", "once"),
]


def error_of(text, kind=ODE, **arguments):
    with pytest.raises(EquationError) as caught:
        kind(text, **arguments)
    return caught.value


@pytest.mark.parametrize(
    ("marked", "cause", "remedy"), MISTAKES + LIMITS, ids=lambda text: ascii(text[:30])
)
def test_a_mistake_has_a_cause_a_place_and_a_hint(marked, cause, remedy):
    error = error_of(marked.replace("‸", ""))
    lines_before = marked[: marked.index("‸")].split("\n")
    assert (error.line, error.column) == (len(lines_before), len(lines_before[-1]) + 1)
    assert cause in str(error).splitlines()[0]
    assert remedy in error.hint
    assert len(str(error)) < 1000


def test_the_whole_message():
    error = error_of("x' = y\ny' = -k x  # a spring")
    assert isinstance(error, ValueError)
    assert str(error).splitlines() == [
        "line 2, column 9: missing * between k and x",
        "    y' = -k x  # a spring",
        "            ^",
        "Hint: a product needs a *: write k*x",
    ]


@pytest.mark.parametrize(
    ("text", "cells"), [("\tx' =\t2q", 7), ("速度' = 2q", 9), ("\ufeffe\u0301' = 2q", 6)]
)
def test_the_caret_lines_up_in_a_terminal(text, cells):
    assert str(error_of(text)).splitlines()[2] == " " * (4 + cells) + "^"


def test_a_long_line_is_shown_around_the_caret():
    _, shown, caret, _ = str(error_of("x' = " + "x + " * 500 + "q" + " + x" * 500)).splitlines()
    assert shown[caret.index("^")] == "q"
    assert len(shown) < 140


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\u2028"])
def test_every_kind_of_new_line_counts_once(newline):
    error = error_of(newline.join(["", "# remark", "x' = (1 +", " q)"]))
    assert (error.line, error.column) == (4, 2)


@pytest.mark.parametrize("text", ["x' = 2 {0}", "x' = {0}", "x' = {0}z; {0} = 1", "x' = {0}(x)"])
def test_a_long_name_is_cut_between_two_characters(text):
    error = error_of(text.format("a" + "速" * 30))
    assert re.search("a速{23}[^速]", str(error).splitlines()[0] + " ")


def test_a_long_name_is_suggested_for_a_bad_key():
    name = "a" + "速" * 30
    hint = error_of(f"x' = {name}; {name} = 1", params={f"{name}z": 1}).hint
    assert f"did you mean {name[:24]}?" in hint


def test_an_error_pickles():
    error = error_of("x' = 2q")
    copy = pickle.loads(pickle.dumps(error))
    assert (str(copy), copy.line, copy.column, copy.hint) == (str(error), 1, 7, error.hint)


def test_a_map_gets_advice_for_maps():
    assert "old value" in error_of("x(n+2) = 2*x(n)", Map).hint
    assert "y[n+1] = x[n]" in error_of("x[n+1] = x[n] + x[n-1]", Map).hint
    assert "use ODE" in str(error_of("dx/dt = x", Map))


def test_a_long_circle_is_cut_short():
    lines = [f"u{i} = u{(i + 1) % 30_000}" for i in range(30_000)]
    assert "... <- u0" in str(error_of("\n".join(["x' = u0", *lines])))


@pytest.mark.parametrize(
    ("arguments", "cause", "remedy"),
    [
        ({"params": {"alpah": 1}}, "no parameter 'alpah'", "did you mean alpha?"),
        ({"params": {"q": 1}}, "no parameter 'q'", "the parameters are alpha"),
        ({"params": {"t": 1}}, "no parameter 't'", "the parameters are alpha"),
        ({"params": {"alpha\0": 1}}, "no parameter", "did you mean alpha?"),
        ({"params": {"x": 1}}, "no parameter 'x'", "x0="),
        ({"params": {"twice": 1}}, "no parameter 'twice'", "an expression in other names"),
        ({"params": {"alpha": 1, " alpha": 2}}, "alpha twice", "same name"),
        ({"x0": {"х": 1}}, "no variable 'х'", "Cyrillic"),
        ({"x0": {"alpha": 1}}, "no variable 'alpha'", "params="),
    ],
)
def test_a_bad_key(arguments, cause, remedy):
    error = error_of("x' = twice*x; twice = 2*alpha; alpha = 1", **arguments)
    assert cause in str(error)
    assert remedy in error.hint
    assert (error.line, error.column) == (None, None)


def test_a_misspelling_in_the_text_is_matched_against_params():
    assert "did you mean alpha?" in error_of("x' = alpah", params={"alpha": 1}).hint


def test_a_swept_name_that_the_system_lacks():
    error = systems.shimizu_morioka._unknown_name("lamda")
    assert "no parameter or variable 'lamda'" in str(error)
    assert "did you mean lambda?" in error.hint


PIECES = [*"xya01td'()+-*/^=,;<.#\n ²⁻′é\u0301\u200b", "x' = ", "sin(", "where(", "(0)", "/dt", "e"]


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.sampled_from(["", "x' = "]), st.lists(st.sampled_from(PIECES) | st.characters()))
def test_any_text_gives_a_system_or_a_placed_error(head, pieces):
    try:
        outcome = ODE(head + "".join(pieces))
    except EquationError as error:
        outcome = error
    if isinstance(outcome, EquationError):
        assert min(outcome.line, outcome.column, len(outcome.hint)) >= 1
    else:
        assert outcome.jacobian(outcome.x0).shape == (len(outcome.variables),) * 2
