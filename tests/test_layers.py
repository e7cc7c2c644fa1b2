"""The order of the layers, as docs/architecture.md gives it: includes and imports point down."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# What each folder of csrc/ may include beside itself. kernels/ holds what devices share with it.
BELOW = {
    "python": {"linalg", "sweep", "chart", "expr", "device", "base"},
    "linalg": {"device", "base", "kernels"},
    "sweep": {"chart", "expr", "device", "base", "kernels"},
    "chart": {"base"},
    "expr": {"base"},
    "device": {"base"},
    "base": set(),
}
FRONT_ENDS = {"_cli": {"__main__"}, "_explorer": {"_explore"}}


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
    graph = sources("csrc")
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


def imports(path):
    """The modules and packages beside it."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level == 1:
            yield from ((node.module or alias.name).partition(".")[0] for alias in node.names)


@pytest.mark.parametrize(("package", "entrances"), FRONT_ENDS.items())
def test_the_library_does_not_lean_on_its_front_ends(package, entrances):
    users = {path.stem for path in (ROOT / "hpdev").glob("*.py") if package in imports(path)}
    assert users == entrances
