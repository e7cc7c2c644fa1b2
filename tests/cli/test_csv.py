"""Charts as CSV, read back with Python's own reader."""

import csv
import io
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hpdev
from hpdev._cli import csv_file
from support.cli import HENON, LINE, columns_of, error_of

pytestmark = pytest.mark.usefixtures("_in_an_empty_folder")


def test_a_row_for_each_point(run, monkeypatch):
    monkeypatch.setattr(csv_file, "CELLS_AT_ONCE", 50)
    assert run("chart henon --sweep a=1:3:3 --sweep y=0:0.1:2 -o c.CSV -o c.npz").code == 0
    table, chart = columns_of("c.CSV"), hpdev.load("c.npz")
    assert list(table)[:4] == ["a", "y(0)", "exponents.1", "exponents.2"]
    assert_array_equal(table["a"].astype(float), [1, 1, 2, 2, 3, 3])
    assert_array_equal(table["y(0)"].astype(float), [0, 0.1] * 3)
    assert_array_equal(table["exponents.2"].astype(float), chart.exponents[..., 1].ravel())
    assert_array_equal(table["final.y"].astype(float), chart.final[..., 1].ravel())
    assert_array_equal(table["settled"].astype(int), chart.settled.ravel())
    assert_array_equal(table["status"], ["OK"] * 2 + ["ESCAPED"] * 4)
    assert_array_equal(table["regime"], ["PERIODIC"] * 2 + ["UNDEFINED"] * 4)


def test_a_row_for_each_sample(run):
    options = "--kind orbit --sweep r=2:4:2 --x0 1/4 --transient 0 --samples 3"
    assert run(f"chart logistic {options} -o c.csv").code == 0
    table = columns_of("c.csv")
    assert list(table) == ["r", "t", "x", "status"]
    r, t, x = (table[name].astype(float) for name in "rtx")
    assert_array_equal(r, [2, 2, 2, 4, 4, 4])
    assert_array_equal(x, np.where(r == 2, (1 - 0.5**2**t) / 2, 0.75))


def test_a_word_has_a_column_for_each_symbol(run):
    assert run("chart lorenz --kind kneadings --skip 2 --length 3 -o c.csv").code == 0
    table, word = columns_of("c.csv"), hpdev.kneadings(hpdev.systems.lorenz).symbols
    assert [int(*table[f"symbols.{place}"]) for place in (3, 4, 5)] == list(word[2:5])


def test_a_name_that_a_result_has_too(run):
    Path("map.txt").write_text(HENON.replace("a", "status"))
    assert run("chart map.txt --map --sweep status=1:1.4:2 -o c.csv").code == 0
    table = columns_of("c.csv")
    assert (list(table["status_"]), list(table["status"])) == (["1.0", "1.4"], ["OK", "OK"])


def test_no_name_is_a_formula():
    risky, plain = ["=1+1", "+x", "-x", "@x", "\t=x", " =x", "\uff1dx"], ['a",=1', "b;=1", "α"]
    observe = dict.fromkeys(risky + plain, "x")
    file = io.BytesIO()
    csv_file.write_csv(hpdev.orbit(hpdev.systems.henon, samples=1, observe=observe), file)
    header = file.getvalue().decode().splitlines()[0]
    means = [name.removesuffix(".mean") for name in next(csv.reader([header])) if ".mean" in name]
    assert means == [f"'{name}" for name in risky] + plain
    assert '"b;=1.mean"' in header


@pytest.mark.parametrize(
    ("command", "code", "cause"),
    [
        (f"{LINE} --shard 0/2", 2, "one shard would replace a table"),
        ("chart henon --sweep a=5:6:2", 1, "no point is OK, so the earlier file is kept"),
    ],
)
def test_a_table_is_not_replaced_by_less(command, code, cause, run):
    assert run(f"{LINE} -o c.csv").code == 0
    finished = Path("c.csv").read_text()
    assert cause in error_of(run(f"{command} -o c.csv"), code)
    assert Path("c.csv").read_text() == finished


def test_a_table_is_no_rescue(run, around_computing):
    os.mkdir("pictures")
    around_computing(lambda call: (call(), os.rmdir("pictures"))[0])
    assert "hpdev-rescued-" in error_of(run(f"{LINE} -o c.csv -o pictures/c.png"), code=1)
