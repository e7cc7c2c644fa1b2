"""Basins, attractors, equilibria and curves on the command line, beside exact results."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from numpy.testing import assert_allclose, assert_array_equal

from support.cli import HENON, columns_of, error_of

pytestmark = pytest.mark.usefixtures("_in_an_empty_folder")

WINDOW = "--sweep a=-0.5:2 --sweep b=-0.6:0.6"


@pytest.fixture
def cubic():
    """For 1 < r < 2 it rests at ±sqrt(r - 1), and for r < 1 at 0. Far starts escape."""
    Path("cubic.txt").write_text("x' = r*x - x^3; r = 1.25")
    return "chart cubic.txt --map"


def test_each_start_has_the_columns_of_its_attractor(run, cubic):
    outcome = run(f"{cubic} --kind basins --sweep x=-0.3:0.8:4 -o b.csv -o b.png")
    assert "attractor 1\n" in outcome.out
    assert run(f"{cubic} --kind basins --sweep x=0.5:9:2 -o b.csv").code == 0
    table = columns_of("b.csv")
    assert_array_equal(table["label"], ["0", "-1"])
    assert_array_equal(table["regime"], ["PERIODIC", "UNDEFINED"])
    assert_allclose(table["fraction"].astype(float), [0.5, 0])
    assert_allclose(table["state.x"].astype(float), [0.5, np.nan])
    assert_allclose(table["exponents.1"].astype(float), [np.log(0.5), np.nan])


def test_a_row_for_each_attractor_of_a_point(run, cubic):
    options = "--kind attractors --starts x=-1/4:1/2"
    assert run(f"{cubic} {options} --sweep r=0.3125:5:3:log -o a.csv -o a.png").code == 0
    table = columns_of("a.csv")
    assert_allclose(table["r"].astype(float), [0.3125, 1.25, 1.25, 5])
    assert_array_equal(table["attractor"].astype(int), [0, 0, 1, -1])
    assert_array_equal(table["count"].astype(int), [1, 2, 2, 0])
    assert_array_equal(table["status"], ["OK", "OK", "OK", "ESCAPED"])
    assert_allclose(table["state.x"].astype(float), [0, 0.5, -0.5, np.nan], atol=1e-12)
    assert_allclose(table["fraction"].astype(float), [1, 2 / 3, 1 / 3, 0], atol=1 / 16)
    assert "  state       -0.5\n" in run(f"{cubic} {options}").out


def test_an_eigenvalue_is_two_columns(run):
    assert run("chart henon --kind equilibria --sweep a=0 --sweep b=-1/4 -o e.csv").code == 0
    table = columns_of("e.csv")
    parts = [table[f"eigenvalues_{part}.{k}"] for part in ("real", "imag") for k in (1, 2)]
    assert_allclose(np.array(parts, float).ravel(), [0, 0, 0.5, -0.5], atol=1e-14)
    assert (*table["type"], float(*table["state.x"])) == ("STABLE_FOCUS", pytest.approx(0.8))


def test_the_curves_of_the_henon_map(run):
    Path("map.txt").write_text(HENON.replace("a", "kind"))
    outcome = run(f"curves map.txt --map {WINDOW.replace('a', 'kind')} -o c.csv -o c.png")
    assert [line.split()[0] for line in outcome.out.splitlines()] == ["fold", "flip"]
    table = columns_of("c.csv")
    a, b, x, y = (table[name].astype(float) for name in ("kind_", "b", "state.x", "state.y"))
    assert_allclose(a, np.where(table["kind"] == "fold", -1, 3) * (1 - b) ** 2 / 4, atol=1e-8)
    assert_allclose([x, y], [1 - a * x**2 + y, b * x], atol=1e-8)
    assert_array_equal(table["curve"] == "0", table["kind"] == "fold")


def test_curves_take_the_catalogues_window_and_fixed_values(run):
    assert run("curves lorenz --sweep b=2 -o c.csv").code == 0
    table = columns_of("c.csv")
    r, sigma = (table[name][table["kind"] == "hopf"].astype(float) for name in ("r", "sigma"))
    assert len(r) > 10
    assert_allclose(r, sigma * (sigma + 5) / (sigma - 3), rtol=1e-7)


def test_a_window_without_curves(run):
    outcome = run("curves henon --sweep a=1:1.4 --sweep b=0.2:0.3:log -o c.csv -o c.png")
    assert outcome == (0, "no curve in this window\n", "")
    assert Path("c.csv").read_text() == '"a","b","state.x","state.y","curve","kind"\n'


def test_curves_are_drawn_over_a_chart(run):
    command = "chart henon --kind equilibria --sweep a=0.1:1:5 --sweep b=0.1:0.3:5"
    assert run(f"{command} -o plain.png").code == run(f"{command} --curves -o c.png").code == 0
    plain, drawn = ((imread(name)[..., :3] == 0).all(axis=-1) for name in ("plain.png", "c.png"))
    assert (drawn >= plain).all()
    assert (drawn > plain).sum() > 500


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("chart henon --kind attractors", "needs a box of starts, such as --starts"),
        ("chart henon --kind attractors --starts x=1", "is not a box of starts"),
        ("chart henon --kind basins --sweep a=0:1:3 -o b.csv", "basins sweeps starts"),
        ("chart henon --kind equilibria --saddle 0,0", "and not for equilibria"),
        ("chart henon --sweep a=0:1:3 --curves -o c.png", "a window of two parameters"),
        ("chart henon --sweep a=0:1:3 --sweep b=0:1:3 --curves -o c.csv", "there is no picture"),
        ("curves henon --sweep a=0:1 --sweep x=0:1", "a window of two parameters"),
        ("curves henon --sweep a=0:1 --sweep q=0:1", "no parameter 'q'"),
        ("curves duffing", "forced system"),
        (f"curves henon {WINDOW} -o c.npz", "must end in .csv"),
    ],
)
def test_mistakes(command, cause, run):
    assert cause in error_of(run(command))
