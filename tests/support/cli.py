"""Runs the command line in this process. conftest.py loads these fixtures."""

import csv
import functools
import shlex
from typing import NamedTuple

import numpy as np
import pytest

import hpdev
from hpdev import systems
from hpdev._charts import kinds
from hpdev._charts.run import progress
from hpdev._cli import main as _cli

KINDS = [
    "lyapunov",
    "angles",
    "kneadings",
    "periods",
    "orbit",
    "basins",
    "attractors",
    "equilibria",
]
HENON = systems.henon.text
LINE = "chart henon --sweep a=1:1.4:5"


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 1e9)  # however busy the machine is
    return lambda command: Outcome(_cli.main(shlex.split(command)), *capsys.readouterr())


def replace_function(patch, kind, function):
    patch.setitem(kinds.KINDS, kind, kinds.KINDS[kind]._replace(function=function))


@pytest.fixture
def around_computing(monkeypatch):
    """Puts a function around each kind's run."""

    def install(around):
        for kind in KINDS:
            real = getattr(hpdev, kind)

            @functools.wraps(real)
            def stand_in(*arguments, real=real, **keywords):
                return around(functools.partial(real, *arguments, **keywords))

            replace_function(monkeypatch, kind, stand_in)

    return install


def error_of(outcome, code=2):
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (code, "", 1), outcome
    return outcome.err


def columns_of(path):
    with open(path, encoding="utf-8", newline="") as file:
        names, *rows = csv.reader(file)
    assert len(set(names)) == len(names)
    return dict(zip(names, np.array(rows).T, strict=True))


def assert_is_the_line(path):
    expected = hpdev.lyapunov(systems.henon, {"a": np.linspace(1, 1.4, 5)})
    np.testing.assert_array_equal(hpdev.load(path).exponents, expected.exponents)
