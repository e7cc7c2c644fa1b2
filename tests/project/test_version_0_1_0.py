"""What users made with 0.1.0 still works: its files, its checkpoints and its manual's examples."""

import doctest
import json
import re
import runpy
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hpdev
from hpdev import Status
from support.examples import FEW, _small_explorers  # noqa: F401
from support.paths import DATA

OLD = DATA / "version-0.1.0"
WRITER = runpy.run_path(str(OLD / "write.py"))
EACH_KIND = pytest.mark.parametrize("kind", WRITER["CALLS"])
_, *PARTS = re.split(r"(?m)^## (.*)\n", (OLD / "examples.md").read_text("utf-8"))
PAGES = dict(zip(PARTS[::2], PARTS[1::2], strict=True))


def shown_then(name):
    with np.load(OLD / "shown.npz") as saved:
        return {key.partition("/")[2]: saved[key] for key in saved if key.startswith(f"{name}/")}


def assert_is_whole(chart, name):
    then, now = shown_then(name), WRITER["shown"](chart)
    old_facts, facts = (json.loads(str(each.pop("facts"))) for each in (then, now))
    assert facts["system"] == old_facts["system"]
    assert facts["settings"].items() >= old_facts["settings"].items()
    for key, array in then.items():
        assert_array_equal(now[key], array, strict=True, err_msg=key)


@EACH_KIND
@pytest.mark.parametrize("suffix", [".npz", ""], ids=["file", "checkpoint"])
def test_saved_results_open_whole(kind, suffix, tmp_path):
    chart = hpdev.load(OLD / f"{kind}{suffix}")
    assert_is_whole(chart, kind + suffix)
    chart.save(tmp_path / "again.npz")
    assert_is_whole(hpdev.load(tmp_path / "again.npz"), kind + suffix)


@EACH_KIND
@pytest.mark.slow_cases
def test_the_same_call_finishes_a_checkpoint(kind, tmp_path):
    system, sweep, options = WRITER["CALLS"][kind]
    folder = shutil.copytree(OLD / kind, tmp_path / kind)
    chart = getattr(hpdev, kind)(system, sweep, **options, checkpoint=folder)
    then = shown_then(kind)
    done = then["status"] != Status.PENDING
    assert 0 < done.sum() < done.size
    assert_array_equal(chart.final[done], then["final"][done])
    assert_array_equal(chart.status, shown_then(f"{kind}.npz")["status"])


def examples(page, language):
    """The blocks of a page, with a few points on each axis and small orders for LINPACK."""
    text = re.sub(r"(linspace\([^()]*, |--sweep \S+:\S+:)\d+", rf"\g<1>{FEW}", PAGES[page])
    text = re.sub(r"linpack.*", lambda line: line[0].replace("00", "0"), text)
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", text)


def pages_with(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if examples(page, language)])


@pytest.mark.usefixtures("_in_an_empty_folder", "_small_explorers")
@pytest.mark.slow_cases
@pages_with("python")
def test_python_examples(page):
    exec("".join(examples(page, "python")), {"np": np, "hpdev": hpdev})


@pytest.mark.usefixtures("_in_an_empty_folder", "_small_explorers")
@pytest.mark.slow_cases
@pages_with("sh")
def test_commands(page, run):
    for command in re.findall(r"(?m)^hpdev ([^#\n]*)", "".join(examples(page, "sh"))):
        outcome = run(command)
        assert outcome.code == 0, (command, outcome.err)


def test_the_reference_prints_the_same():
    text = "\n".join(examples("reference", "pycon"))
    session = doctest.DocTestParser().get_doctest(text, dict(vars(hpdev)), "reference", None, 0)
    assert doctest.DocTestRunner().run(session) == (0, 4)
