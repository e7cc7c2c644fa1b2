"""A number in a form that the language lacks is never read as another number."""

import pytest

import hpdev
from hpdev import ODE, EquationError

RAISED_POINT, FLAT, PIECES = "raised decimal point", "no longer raised", "several pieces"
POWER, ONE_POINT = "written with e", "one decimal point and no other mark"

# Each row has the pasted number, words of the message, and words of the hint.
REFUSED = [
    *((f"0{dot}5", RAISED_POINT, "write 0.5 ") for dot in ["·", "⋅", "∙", "•", " · ", "· "]),
    ("−12·75*x", RAISED_POINT, "write 12.75 "),
    ("1 · 05", RAISED_POINT, "write 1.05 "),
    ("2·10", RAISED_POINT, "write 2.10 "),
    ("1·5e-3", RAISED_POINT, "write 1.5e-3 "),
    ("1·5×10⁻³", RAISED_POINT, "write 1.5 "),
    ("x^0·5", RAISED_POINT, "write 0.5 "),
    *(
        (number, FLAT, "write 5e-3 or 5*10^-3")
        for number in ["5×10−3", "5 × 10−3", "5 × 10 − 3", "5·10-3", "5×10–3", "5*10−3", "5×10−3*x"]
    ),
    ("2.5×10+4", FLAT, "write 2.5e+4 "),
    ("5×103", FLAT, "write 5e3 "),
    ("6.02 × 1023", FLAT, "write 6.02e23 "),
    ("10−3", FLAT, "write 1e-3 "),
    ("x·10−3 + 1", FLAT, "write 1e-3 "),
    ("10−7.4", FLAT, "write 10^-7.4"),
    ("20–30", "range", "from 20 to 30"),
    ("1.0d-3", POWER, "write 1.0e-3 "),
    ("2D+3", POWER, "write 2e3 "),
    ("0.5d0*x", POWER, "write 0.5e0 "),
    *(
        (number, POWER, "write 5e-3 ")
        for number in ["5e -3", "5 e-3", "5e^-3", "5E⁻³", "5e(-3)", "5x10^-3", "5 x 10-3", "5X10⁻³"]
    ),
    ("5×10(−3)", "after 10", "write 10^-3 "),
    ("5×10 3", "after 10", "write 10^3 "),
    *((f"1{gap}000", PIECES, "write 1000 ") for gap in " \u00a0\u2009\u202f_"),
    ("10 000", PIECES, "write 10000 "),
    ("1 000 000.5", PIECES, "write 1000000.5 "),
    ("0.000 001", PIECES, "write 0.000001 "),
    ("0. 5", PIECES, "write 0.5 "),
    ("1.000.000", PIECES, ONE_POINT),
    ("1,000", "comma", "write 1000 for thousands, or 1.000 "),
    ("0,125", "comma", "write 0.125 "),
    *((number, "comma", ONE_POINT) for number in ["1,000,000", "1.000,5", "1,000.5"]),
    *((number, "unexpected character", ONE_POINT) for number in ["1'000", "1’000", "0:5"]),
    *((number, "not defined", "no unit or suffix") for number in ["5 mV", "1.0_dp"]),
    *((number, "may be a unit", "no unit or suffix") for number in ["10k", "1.0f"]),
    ("5%", "unexpected character", "0.05"),
    ("90°", "unexpected character", "radians"),
    ("½", "unexpected character", "(1/2)"),
    ("1 ± 0.1", "unexpected character", "one value"),
]


@pytest.mark.parametrize(("number", "cause", "remedy"), REFUSED, ids=ascii)
def test_the_error_names_the_likely_meaning(number, cause, remedy):
    with pytest.raises(EquationError) as caught:
        ODE(f"x' = a\na = {number}")
    assert caught.value.line == 2
    assert cause in str(caught.value).splitlines()[0]
    assert remedy in caught.value.hint


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        *((number, 5e-3) for number in ["5×10⁻³", "5·10^-3", "5 × 10^−3", "5·10^(−3)", "5e−3"]),
        ("2·10³", 2000),
        ("2 · 4", 8),
        ("2×4", 8),
        ("2·0.5", 1),
        ("0.5·4", 2),
        ("2·x·4", 24),
        ("x²·2", 18),
        ("2×100", 200),
        ("2×1000", 2000),
        ("2×10 − x", 17),
        ("5*10-3", 47),
        ("5*103", 515),
        ("10-3", 7),
        ("10 − 3", 7),
        ("10−3·x", 1),
        ("10−3²", 1),
        ("2^10−1", 1023),
        ("1−2", -1),
        ("8–2", 6),
    ],
    ids=ascii,
)
def test_arithmetic_that_leaves_no_doubt_is_read(expression, value):
    assert ODE(f"x' = {expression}").rhs([3])[0] == pytest.approx(value, rel=1e-15)


@pytest.mark.parametrize("section", ["0·5 - x", "x - 5×10−3", "10−3"])
def test_a_charts_expressions_are_checked_too(section):
    with pytest.raises(EquationError, match=r"^section, column"):
        hpdev.periods(hpdev.systems.lorenz, section=section)
