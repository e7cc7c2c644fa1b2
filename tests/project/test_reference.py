"""docs/reference.md lists every public name and result, and each of those is documented."""

import ast
import inspect
import pkgutil
import re
from functools import cached_property

import pytest

import hpdev
from support.paths import ROOT

PATHS = re.findall(r"^::: (\S+)", (ROOT / "docs/reference.md").read_text("utf-8"), re.MULTILINE)
NAMES = {path.rpartition(".")[2] for path in PATHS}


def resolve(path):
    if "_explorer" in path:
        pytest.importorskip("anywidget")
    return pkgutil.resolve_name(path)


def definition_of(value):
    return ast.parse(inspect.getsource(value)).body[0]


def attributes_of(kind):
    """The annotation of each public attribute, from the class's body and from its methods."""
    definition = definition_of(kind)
    annotations = {
        ast.unparse(node.target).removeprefix("self."): node.annotation
        for node in ast.walk(definition)
        if isinstance(node, ast.AnnAssign)
        and (node in definition.body or ast.unparse(node.target).startswith("self."))
    }
    return {name: node for name, node in annotations.items() if not name.startswith("_")}


def undocumented(kind):
    headings = re.findall(r"^(\w+(?:, \w+)*)(?: : .*)?$", inspect.getdoc(kind), re.MULTILINE)
    names = {*attributes_of(kind), *getattr(kind, "__members__", ())}
    for name, member in vars(kind).items():
        is_member = inspect.isfunction(member) or isinstance(member, property | cached_property)
        if is_member and not name.startswith("_") and not member.__doc__:
            names.add(name)
    return names - set(", ".join(headings).split(", "))


def test_every_public_name_is_listed():
    assert {f"hpdev.{name}" for name in hpdev.__all__} - set(PATHS) == {"hpdev.__version__"}


def test_every_result_is_listed():
    source = "\n".join(path.read_text("utf-8") for path in (ROOT / "hpdev").rglob("*.py"))
    ours = set(re.findall(r"^class ([A-Z]\w*)", source, re.MULTILINE))
    annotations = []
    for value in map(resolve, PATHS):
        if inspect.isfunction(value):
            annotations.append(definition_of(value).returns)
        elif inspect.isclass(value):
            annotations += attributes_of(value).values()
    results = ours & set(re.findall(r"\w+", " ".join(map(ast.unparse, annotations))))
    assert "LyapunovChart" in results
    assert results <= NAMES


@pytest.mark.parametrize("path", PATHS)
def test_it_is_documented(path):
    value = resolve(path)
    # By the source, as a dataclass or a named tuple makes up a docstring for itself.
    assert value.__doc__ if inspect.ismodule(value) else ast.get_docstring(definition_of(value))
    if inspect.isclass(value):
        assert not undocumented(value)


def test_a_missing_docstring_is_named(monkeypatch):
    monkeypatch.setattr(hpdev.DeviceArray.free, "__doc__", None)
    assert undocumented(hpdev.DeviceArray) == {"free"}
