"""The `when` statement: how it may be written, and what a mistake in it is told."""

import pytest
from numpy.testing import assert_array_equal

from hpdev import ODE, EquationError, Map

HEAD = "v' = v + 1; u' = u; c = -1; d = 2\n"


@pytest.mark.parametrize(
    "reset",
    [
        "when v > 3: v = c, u = u + d",
        "when (v > 3): v = c, u = u + d",
        "when 3 < v : u = u + d , v = c  # a spike",
        "when (v - 1)*2 > 4:\n    v = c,\n    u = u + d",
        "when v ≥ 3.5: v = c, u = u + d;",
        "top = 3; when v > top: v = c, u = next; next = u + d",
    ],
)
def test_spellings(reset):
    """A map shows its resets in its right side."""
    images = Map(HEAD + reset).rhs([[1, 5], [2.5, 5], [4, 5]])
    assert_array_equal(images, [[2, 5], [-1, 7], [5, 5]])


def test_a_reset_leaves_a_flows_right_side_alone():
    system = ODE(HEAD + "when v > k: v = c", params={"k": 3})
    assert list(system.params) == ["c", "d", "k"]
    assert_array_equal(system.rhs([7, 1]), [8, 1])


def test_when_is_still_a_name():
    assert ODE("x' = when*x; when = 3").params == {"when": 3}
    assert ODE("when' = 1; when(0) = 2").x0 == (2,)


@pytest.mark.parametrize(
    ("reset", "message", "hint"),
    [
        ("when v > 3 ▸v = c", "expected a :", "when v > 30: v = c"),
        ("when v▸: v = c", "needs a comparison", "when v > 30"),
        ("when ▸: v = c", "needs a comparison", "when v > 30"),
        ("when v ▸= 3: v = c", "not an equality", "on the way up"),
        ("when v ▸== 3: v = c", "not an equality", "on the way up"),
        ("when v > 3 and u ▸>= 1: v = c", "must be alike", "only <"),
        ("when v >= 3, ▸crossing: v = c", "must pass its level", "write < or >"),
        ("when 1 < v ▸< 3: v = c", "chained", "and x < 1"),
        ("when v > 3▸:", "a variable to reset", "when v > 30"),
        ("when v > 3: v = c▸,", "a variable to reset", "when v > 30"),
        ("when v > 3: u ▸+= d", "single =", "u = u \\+ d"),
        ("when v > 3: ▸c = 1", "c", "variable"),
        ("when v > 3: v = 1, ▸v = 2", "twice", ""),
        ("when v > 3: ▸w = 1", "w", ""),
        ("when v > ▸top: v = 1", "top", ""),
    ],
)
def test_a_mistake_has_a_caret_and_a_hint(reset, message, hint):
    with pytest.raises(EquationError, match=message) as caught:
        ODE(HEAD + reset.replace("▸", ""))
    error = caught.value
    assert (error.line, error.column) == (2, reset.index("▸") + 1)
    assert error.hint
    caught.match(hint)


def test_resets_have_a_limit():
    with pytest.raises(EquationError, match=r"more than \d+ resets"):
        ODE("x' = 1" + "; when x > 1: x = 0" * 2000)
