"""A plugin for pytest that puts hpdev's functions under NumPy's and SciPy's own tests.

It belongs in a process of its own. The file of --outcomes gets a symptom for each test that
failed, and None for each that called hpdev and passed.
"""

import functools
import json
import traceback
from pathlib import Path

import numpy as np
import pytest

import hpdev

calls, outcomes = [], {}


def pytest_addoption(parser):
    parser.addoption("--outcomes")


def counted(name):
    @functools.wraps(getattr(hpdev, name))
    def function(*arguments, **options):
        calls.append(name)
        return getattr(hpdev, name)(*arguments, **options)

    return function


@pytest.fixture(autouse=True)
def _hpdev_stands_in(request, monkeypatch):
    """SciPy's tests take their expected values from NumPy, which must stay itself for them."""
    calls.clear()
    if "scipy" in request.path.parts[-4:]:
        for name in ("solve", "inv", "det", "lu_factor", "lu_solve"):
            monkeypatch.setattr(request.module, name, counted(name), raising=False)
        monkeypatch.setattr(request.module, "LinAlgWarning", hpdev.IllConditionedWarning, False)
    elif hasattr(request.cls, "matmul"):
        monkeypatch.setattr(np, "matmul", counted("matmul"))
        monkeypatch.setattr(request.cls, "matmul", staticmethod(np.matmul))
        # Tests that loop over all types would stop at long doubles and objects.
        types = "".join(code for code in request.cls.types if code not in "gGO")
        monkeypatch.setattr(request.cls, "types", types)
    else:
        for name in ("solve", "inv", "det", "slogdet"):
            monkeypatch.setattr(np.linalg, name, counted(name))


def symptom(failure, path):
    """The error, after the last line of the peer's file that led to it."""
    lines = [each.line for each in traceback.extract_tb(failure.tb) if each.filename == str(path)]
    return "\n".join([*lines[-1:], failure.exconly()])


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item, call):
    """Notes the outcome, and clears a failure: pytest would take long to describe each."""
    name = f"{item.cls.__name__}.{item.name}"
    if call.excinfo is None:
        if call.when == "call" and calls:
            outcomes[name] = None
    elif not call.excinfo.errisinstance(pytest.skip.Exception):
        outcomes[name], call.excinfo = symptom(call.excinfo, item.path), None


def pytest_sessionfinish(session):
    Path(session.config.getoption("outcomes")).write_text(json.dumps(outcomes), "utf-8")
