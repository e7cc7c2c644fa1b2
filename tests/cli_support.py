"""Runs the command line in this process. conftest.py loads these fixtures."""

import functools
import shlex
from typing import NamedTuple

import numpy as np
import pytest

import hpdev
from hpdev import _kinds, _sweep, systems
from hpdev._cli import main as _cli

KINDS = ["lyapunov", "angles", "kneadings", "periods", "orbit"]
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
    monkeypatch.setattr(_sweep, "QUIET_SECONDS", 1e9)  # however busy the machine is
    return lambda command: Outcome(_cli.main(shlex.split(command)), *capsys.readouterr())


@pytest.fixture
def around_computing(monkeypatch):
    """Puts a function around each kind's real run. A rehearsal, of one step, goes past it,
    and so does the call with which `load` checks a file's settings."""

    def install(around):
        for kind in KINDS:
            real = getattr(hpdev, kind)

            @functools.wraps(real)
            def stand_in(*arguments, real=real, **keywords):
                call = functools.partial(real, *arguments, **keywords)
                is_real = keywords.get("max_steps") != 1 and "executor" not in keywords
                return around(call) if is_real else call()

            monkeypatch.setitem(_kinds.FUNCTIONS, kind, stand_in)

    return install


def error_of(outcome, code=2):
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (code, "", 1), outcome
    return outcome.err


def assert_is_the_line(path):
    expected = hpdev.lyapunov(systems.henon, {"a": np.linspace(1, 1.4, 5)})
    np.testing.assert_array_equal(hpdev.load(path).exponents, expected.exponents)
