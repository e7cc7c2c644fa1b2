"""The order of the layers, as docs/architecture.md gives it: includes and imports point down."""

import ast
import graphlib
import importlib.util
import re
from pathlib import Path

import pytest

from support import kernel_files
from support.paths import ROOT

# What each folder of csrc/ may include beside itself. kernels/ holds what devices share with it.
BELOW = {
    "python": {"linalg", "sweep", "chart", "expr", "device", "base"},
    "linalg": {"device", "base", "kernels"},
    "sweep": {"chart", "expr", "device", "base", "kernels"},
    "chart": {"base", "kernels"},
    "expr": {"base"},
    "device": {"base"},
    "base": set(),
}
# The parts of hpdev/, from the bottom up. Each imports only from itself and those before it. A
# module belongs to the longest name that it starts with.
PYTHON_ORDER = [
    "hpdev._core",
    "hpdev._version",
    "hpdev._base",
    "hpdev._device",
    "hpdev._linalg",
    "hpdev._language",
    "hpdev._system",
    "hpdev.systems",
    "hpdev._xpp",
    "hpdev._charts.common",
    "hpdev._charts.run",
    "hpdev._charts.io",
    "hpdev._charts",
    "hpdev._charts.plot",
    "hpdev._bench",
    "hpdev._explorer",
    "hpdev._cli",
    "hpdev",
]


def includes(path):
    """From the root, whichever folder the compiler would find them in."""
    for name in re.findall(r'^\s*#\s*include\s*"(.*)"', path.read_text("utf-8"), re.MULTILINE):
        places = [folder / name for folder in (path.parent, ROOT / "csrc", ROOT)]
        yield next(filter(Path.exists, places)).resolve().relative_to(ROOT.resolve())


def sources(folder):
    paths = sorted((ROOT / folder).rglob("*.[ch]"))
    assert paths
    return {path.relative_to(ROOT): list(includes(path)) for path in paths}


def layer_of(path):
    return path.parts[1] if path.parts[0] == "csrc" else path.parts[0]


def test_every_folder_is_a_layer():
    assert {path.name for path in (ROOT / "csrc").iterdir()} == set(BELOW)


@pytest.mark.parametrize("layer", BELOW)
def test_includes_point_down(layer):
    for path, headers in sources(f"csrc/{layer}").items():
        assert {layer_of(header) for header in headers} <= {layer, *BELOW[layer]}, path


def test_kernels_include_nothing_of_the_core():
    for path, headers in sources("kernels").items():
        assert {layer_of(header) for header in headers} <= {"kernels"}, path


def test_no_header_includes_itself_through_others():
    graph = sources("csrc") | sources("kernels")
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= set(graph)


@pytest.mark.parametrize(
    ("backend", "others"),
    [("cuda", {"omp/devices.c"}), ("opencl", set()), ("omp", set())],  # omp asks which GPU it has
)
def test_only_the_registry_knows_a_backend(backend, others):
    folder = Path("csrc/device", backend)
    users = {
        path
        for path, headers in sources("csrc").items()
        if not path.is_relative_to(folder) and any(each.is_relative_to(folder) for each in headers)
    }
    assert users <= {Path("csrc/device", name) for name in ("registry.c", *others)}


def test_a_kernel_file_includes_what_it_uses():
    """Or its opening comment names that as the includer's part. A program's head has the rest."""
    head = [
        name for name in kernel_files.names() if re.match(r"target/(?!lane.h)|linalg/real", name)
    ]
    files = [name for name in kernel_files.names() if name not in head]
    in_head = set().union(*map(kernel_files.defined_by, head))
    for name in set(files) - set(kernel_files.CHOICES["HP_TABLEAU"]):
        text = (kernel_files.KERNELS / name).read_text("utf-8")
        assert text.startswith("/* "), name
        known = set().union(*map(kernel_files.defined_by, kernel_files.reached_from(name)))
        known |= set(re.findall(r"\w+", text.partition("*/")[0]))
        family = [each for each in files if ("linalg/" in each) == ("linalg/" in name)]
        defined = set().union(*map(kernel_files.defined_by, family)) - in_head
        assert not kernel_files.used_by(name) & defined - known, name


def test_no_kernel_file_is_included_under_a_condition():
    """The embedder puts a file where it is first named, whatever an #if would say there."""
    for name in kernel_files.names():
        depth = 0
        for line in re.findall(r"^#(?!ifndef HP_KERNELS).*", kernel_files.code_of(name), re.M):
            depth += line.startswith("#if") - line.startswith("#endif")
            assert depth == 0 or not re.match(r'#include ["H]', line), name


def test_controllers_know_no_method():
    of_methods = set().union(*map(kernel_files.defined_by, ["step/tableau.h", "step/verner7.h"]))
    for name in kernel_files.CHOICES["HP_CONTROLLER"]:
        assert not kernel_files.used_by(name) & (of_methods | {"HP_STAGES"}), name


def module_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def imports(path, modules):
    """Also those inside a function, and those that only a type checker sees."""
    package = ".".join(path.relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for name in (f"{source}.{alias.name}" for alias in node.names):
                yield name if name in modules else source
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.fixture(scope="module")
def import_graph():
    paths = {module_of(path): path for path in (ROOT / "hpdev").rglob("*.py")}
    modules = {*paths, "hpdev._core"}
    return {name: set(imports(path, modules)) & modules for name, path in paths.items()}


def rank_of(module):
    parts = [part for part in PYTHON_ORDER if f"{module}.".startswith(f"{part}.")]
    return PYTHON_ORDER.index(max(parts, key=len))


def test_every_package_has_its_place(import_graph):
    on_top = {name for name in import_graph if PYTHON_ORDER[rank_of(name)] == "hpdev"}
    assert on_top == {"hpdev", "hpdev.__main__"}


def test_imports_point_down(import_graph):
    upward = [
        (name, other)
        for name, others in import_graph.items()
        for other in others
        if rank_of(other) > rank_of(name)
    ]
    assert not upward


def test_no_module_imports_itself_through_others(import_graph):
    assert set(graphlib.TopologicalSorter(import_graph).static_order()) >= set(import_graph)


def test_the_library_does_not_lean_on_its_front_ends(import_graph):
    for package, entrance in [("hpdev._cli.", "hpdev.__main__"), ("hpdev._explorer.", "hpdev")]:
        users = {
            name
            for name, others in import_graph.items()
            if not name.startswith(package) and any(each.startswith(package) for each in others)
        }
        assert users == {entrance}
