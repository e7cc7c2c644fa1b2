"""The examples of the manual run, at a small size, and its links lead somewhere.

The blocks of a page share a namespace and a folder. One that needs what a test machine lacks has
the line <!-- not run: why --> above it.
"""

import doctest
import importlib
import re

import numpy as np
import pytest

import hpdev
from support.examples import FEW, _small_explorers  # noqa: F401
from support.paths import ROOT
from support.tune import cache, clock  # noqa: F401

AT_THE_ROOT = [ROOT / name for name in ("README.md", "CONTRIBUTING.md", "CHANGELOG.md")]
PAGES = {path.name: path for path in [*AT_THE_ROOT, *sorted((ROOT / "docs").glob("*.md"))]}
BLOCK = re.compile(r"^(<!-- not run: .* -->\n)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)


def blocks(page, language):
    found = BLOCK.findall(PAGES[page].read_text("utf-8"))
    return [code for excuse, kind, code in found if kind == language and not excuse]


def shrunk(code):
    """Axes get a few points, and LINPACK small orders."""
    code = re.sub(r"((?:lin|geom)space\([^()]*, )\d\d+\)", rf"\g<1>{FEW})", code)
    code = re.sub(r"(--sweep \S+:\S+:)\d+", rf"\g<1>{FEW}", code)
    return re.sub(r"linpack.*", lambda line: re.sub(r"(?<=\d)000\b", "0", line[0]), code)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [line.partition(" #")[0] for line in lines if line.startswith("hpdev ")]


@pytest.fixture
def _quick_tuning(page, request):
    if re.search(r"^(\w+ = )?hpdev.tune", PAGES[page].read_text("utf-8"), re.MULTILINE):
        request.getfixturevalue("clock")


@pytest.mark.usefixtures("_in_an_empty_folder", "_small_explorers", "_quick_tuning")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
@pytest.mark.slow_cases
def test_python_examples(page):
    namespace = {"np": np, "hpdev": hpdev}
    for number, code in enumerate(blocks(page, "python"), 1):
        exec(compile(shrunk(code), f"<block {number} of {page}>", "exec"), namespace)


@pytest.mark.usefixtures("_in_an_empty_folder", "_small_explorers", "_quick_tuning")
@pytest.mark.parametrize("page", list(filter(commands, PAGES)))
def test_shell_examples(page, run):
    for command in commands(page):
        outcome = run(shrunk(command).removeprefix("hpdev "))
        assert outcome.code == 0, (command, outcome.err)


def test_examples_in_docstrings():
    paths = [path for path in (ROOT / "hpdev").rglob("*.py") if " >>> " in path.read_text("utf-8")]
    modules = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths]
    results = [doctest.testmod(importlib.import_module(module)) for module in modules]
    assert results
    assert all(result.attempted and not result.failed for result in results)


def prose(path):
    return BLOCK.sub("", path.read_text("utf-8"))


def anchors(path):
    titles = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    entries = re.findall(r"^::: (\S+)", prose(path), re.MULTILINE)  # of the reference
    return {*entries, *(re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles)}


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)# ]*)#?([^) ]*)\)", prose(PAGES[page])):
        target = PAGES[page].parent / (name or page)
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), (name, anchor)


@pytest.mark.parametrize("page", PAGES)
def test_the_files_that_a_page_names_exist(page):
    folders = "benchmarks|csrc|docs|examples|hpdev|kernels|notebooks|tests|tools"
    for name in re.findall(rf"`((?:{folders})/[\w./-]*)`", prose(PAGES[page])):
        assert (ROOT / name).exists(), name


def test_the_pages_that_the_source_names_exist():
    patterns = ["hpdev/**/*.py", "csrc/**/*.[ch]", "kernels/**/*.[ch]", "notebooks/*.ipynb"]
    source = "".join(path.read_text("utf-8") for each in patterns for path in ROOT.glob(each))
    named = set(re.findall(r"docs/([\w-]+\.md)", source))
    assert named
    assert named <= set(PAGES)
