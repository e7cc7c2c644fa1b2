"""Writes docs/reference.md from the docstrings of hpdev's public names.

    python tools/reference.py [--check]

With --check it writes nothing, and fails if the page is stale or a docstring is missing.
Annotations are read from the source, since their repr changes with Python and NumPy.
"""

import argparse
import ast
import importlib
import inspect
import re
import sys
import textwrap
from enum import Enum
from functools import cache, cached_property
from pathlib import Path

import hpdev

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
INTRODUCTION = """\
# API reference

`python tools/reference.py` writes this page from the docstrings, which `help()` shows too.
`hpdev.__version__` is the version, as text. A class that is not written `hpdev.Name` cannot be
imported: its instances come from the functions."""
PUBLIC = {name: getattr(hpdev, name) for name in hpdev.__all__ if name != "__version__"}
CHARTS = [hpdev.lyapunov, hpdev.angles, hpdev.kneadings, hpdev.periods, hpdev.orbit]
CHARTS += [hpdev.basins, hpdev.attractors]
LISTS = {"Parameters", "Attributes", "Returns", "Raises", "Warns"}


# What there is to document


def is_ours(value):
    return inspect.isclass(value) and value.__module__.startswith("hpdev.")


@cache
def syntax_of(module):
    return ast.parse(inspect.getsource(sys.modules[module]))


def definition_of(value):
    top_level = syntax_of(value.__module__).body
    return next(node for node in top_level if getattr(node, "name", None) == value.__name__)


def look_up(name, module):
    """Also finds what the module imports only for type checkers, or inside a function."""
    if hasattr(sys.modules[module], name):
        return getattr(sys.modules[module], name)
    for node in ast.walk(syntax_of(module)):
        if isinstance(node, ast.ImportFrom) and node.level and node.module:
            for alias in node.names:
                if (alias.asname or alias.name) == name:
                    return getattr(
                        importlib.import_module(
                            "." * node.level + node.module, sys.modules[module].__package__
                        ),
                        alias.name,
                    )
    return None


def attributes_of(kind):
    """The annotation of each public attribute, from the class's body and its methods."""
    definition = definition_of(kind)
    return {
        name: node.annotation
        for node in ast.walk(definition)
        if isinstance(node, ast.AnnAssign)
        and (node in definition.body or ast.unparse(node.target).startswith("self."))
        and not (name := ast.unparse(node.target).removeprefix("self.")).startswith("_")
    }


def members_of(kind):
    """Its own public methods and properties, as functions."""
    return {
        name: getattr(member, "fget", None) or getattr(member, "func", member)
        for name, member in vars(kind).items()
        if not name.startswith("_")
        and (inspect.isfunction(member) or isinstance(member, property | cached_property))
    }


def results_of(value):
    """Our classes that a function returns, or that a class's attributes and methods give."""
    definition = definition_of(value)
    if inspect.isclass(value):
        members = [*members_of(value), "__getitem__"]
        annotations = [n.returns for n in definition.body if getattr(n, "name", None) in members]
        annotations += attributes_of(value).values()
    else:
        annotations = [definition.returns]
    names = re.findall(r"\w+", " ".join(ast.unparse(node) for node in annotations if node))
    return list(filter(is_ours, (look_up(name, value.__module__) for name in names)))


def bases_of(value):
    return list(filter(is_ours, getattr(value, "__bases__", ())))


@cache
def everything():
    found = list(PUBLIC.values())
    for value in found:  # which grows on the way
        if not inspect.ismodule(value):
            found += set(bases_of(value) + results_of(value)) - set(found)
    return sorted(found, key=lambda value: name_of(value).lower())


def has_docstring(value):
    """By the source, as a dataclass or a named tuple makes one up for itself."""
    return value.__doc__ and (inspect.ismodule(value) or ast.get_docstring(definition_of(value)))


def undocumented():
    for value in everything():
        if not has_docstring(value):
            yield name_of(value)
        elif inspect.isclass(value):
            names = [*attributes_of(value), *getattr(value, "__members__", ())]
            names += [name for name, member in members_of(value).items() if not member.__doc__]
            headings = [*entries_of(value, "Attributes"), *entries_of(value, "Parameters")]
            listed = {name for heading in headings for name in names_in(heading)}
            yield from (f"{name_of(value)}.{name}" for name in names if name not in listed)


# Docstrings, in NumPy's layout


def sections_of(value):
    text = inspect.cleandoc(value.__doc__ or "")
    summary, *rest = re.split(r"^(\w[\w ]*)\n-{3,}\n", text, flags=re.M)
    return {"": summary, **dict(zip(rest[::2], rest[1::2], strict=True))}


def entries_of(value, section):
    """From each heading, such as "a, b : array", to its description."""
    found = re.findall(r"^(\S.*)((?:\n+ .*)*)", sections_of(value).get(section, ""), re.M)
    return {heading: " ".join(text.split()) for heading, text in found}


def names_in(heading):
    return heading.partition(" : ")[0].split(", ")


@cache
def shared_keywords():
    first, *others = (inspect.signature(function).parameters for function in CHARTS)
    return {name: parameter for name, parameter in first.items() if all(name in o for o in others)}


def is_shared(heading):
    return set(names_in(heading)) <= set(shared_keywords())


# Markdown


def name_of(value):
    return value.__name__.removeprefix("hpdev.")


def title_of(value):
    return f"hpdev.{name_of(value)}" if name_of(value) in PUBLIC else name_of(value)


def link(value):
    return f"[`{name_of(value)}`](#{title_of(value).replace('.', '').lower()})"


def inline(text):
    pieces = " ".join(text.split()).replace("``", "`").split("`")
    pieces[::2] = (re.sub(r"[*<$]", r"\\\g<0>", piece) for piece in pieces[::2])
    return re.sub(r"docs/([\w-]+\.md)", r"[\g<0>](\1)", "`".join(pieces))


def prose(text):
    for paragraph in filter(None, text.strip().split("\n\n")):
        yield code(paragraph, "pycon") if paragraph.startswith(">>>") else inline(paragraph)


def code(text, language):
    return f"```{language}\n{text}\n```"


def table(headings, rows):
    lines = (" | ".join(cell.replace("|", r"\|") for cell in row) for row in [headings, *rows])
    head, *body = (f"| {line} |" for line in lines)
    return "\n".join([head, "|---" * len(headings) + "|", *body])


def label(heading):
    names, _, kind = heading.partition(" : ")
    if re.search(r"\w \w", names):  # a type alone, in words
        return inline(heading)
    return ", ".join(f"`{name}`" for name in names_in(heading)) + (kind and f": {inline(kind)}")


def spell(parameter):
    default = parameter.default
    name = str(parameter.replace(annotation=parameter.empty, default=parameter.empty))
    if default is parameter.empty:
        return name
    if inspect.isclass(default):
        return f"{name}={default.__module__}.{default.__name__}".replace("builtins.", "")
    if isinstance(default, float):
        return f"{name}={default:g}".replace("e+0", "e")
    return f"{name}={default!r}".replace("'", '"')


def signature(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    keywords = [p for p in parameters if p.kind is p.KEYWORD_ONLY]
    hidden = [p for p in keywords if function in CHARTS and p.name in shared_keywords()]
    words = [spell(p) for p in parameters if p not in hidden] + ["**common"] * bool(hidden)
    if keywords and not any(p.kind is p.VAR_POSITIONAL for p in parameters):
        words.insert(parameters.index(keywords[0]), "*")
    return call(name, words)


def call(name, words):
    line = f"{name}({', '.join(words)})"
    # Not "python": ruff would reformat such a block, and so make the page stale.
    return code(textwrap.fill(line, 100, subsequent_indent=" " * (len(name) + 1)), "text")


def docstring(value):
    for section, text in sections_of(value).items():
        if section in LISTS:
            rows = [
                (label(heading), inline(meaning))
                for heading, meaning in entries_of(value, section).items()
                if not (value in CHARTS and is_shared(heading))
            ]
            yield table((section, ""), rows)
        else:
            yield from prose(text)


def is_constructed(kind):
    """Whether users call the class, rather than get its instances from hpdev."""
    functions = filter(inspect.isfunction, PUBLIC.values())
    is_result = any(kind in results_of(function) for function in functions)
    return name_of(kind) in PUBLIC and not is_result and not issubclass(kind, Enum | Exception)


def describe_function(function):
    yield signature(title_of(function), function)
    yield from docstring(function)
    remarks = [f"See {link(kind)}." for kind in results_of(function)]
    if function in CHARTS:
        remarks.append("The other arguments are [common to all charts](#common-to-all-charts).")
    if remarks:
        yield " ".join(remarks)


def describe_class(kind):
    if is_constructed(kind):
        yield signature(title_of(kind), kind.__init__)
    yield from docstring(kind)
    if issubclass(kind, Exception):
        yield f"A subclass of {' and '.join(f'`{base.__name__}`' for base in kind.__bases__)}."
    else:
        yield from (f"It also has all that {link(base)} has." for base in bases_of(kind))
    members = {name: member for name, member in members_of(kind).items() if member.__doc__}
    methods = [name for name in members if inspect.isfunction(vars(kind)[name])]
    if properties := [name for name in members if name not in methods]:
        rows = [(f"`{name}`", inline(members[name].__doc__)) for name in properties]
        yield table(("Properties", ""), rows)
    for name in methods:
        yield from (f"#### {name_of(kind)}.{name}", signature(name, members[name]))
        yield from docstring(members[name])


def describe(value):
    yield f"### {title_of(value)}"
    if inspect.ismodule(value):
        yield from docstring(value)
        yield ", ".join(f"`{name}`" for name in value.__all__)
    else:
        yield from describe_class(value) if inspect.isclass(value) else describe_function(value)


def shared_rows():
    """One for each wording, which names its functions unless all have it."""
    wordings = {}
    for function in CHARTS:
        for heading, meaning in entries_of(function, "Parameters").items():
            if is_shared(heading):
                wordings.setdefault((heading, meaning), []).append(f"`{function.__name__}`")
    order = list(shared_keywords())
    for heading, meaning in sorted(wordings, key=lambda key: order.index(names_in(key[0])[0])):
        users = wordings[heading, meaning]
        scope = "" if len(users) == len(CHARTS) else f"**In {', '.join(users)}:** "
        yield label(heading), scope + inline(meaning)


def chapter_of(value):
    if inspect.isfunction(value):
        return "Functions"
    if inspect.isclass(value) and issubclass(value, Exception):
        return "Errors and warnings"
    return "Classes and modules" if name_of(value) in PUBLIC else "Results and base classes"


def page():
    titles = ["Functions", "Classes and modules", "Results and base classes", "Errors and warnings"]
    chapters = {title: [v for v in everything() if chapter_of(v) == title] for title in titles}
    index = [(title, ", ".join(map(link, values))) for title, values in chapters.items()]
    keywords = [spell(p) for p in shared_keywords().values() if p.kind is p.KEYWORD_ONLY]
    blocks = [INTRODUCTION, table(("Contents", ""), index), "## Common to all charts"]
    blocks += [f"{', '.join(map(link, CHARTS))} take these. The defaults are:"]
    blocks.append(call("common = dict", keywords))
    blocks.append(table(("Parameters", ""), shared_rows()))
    for title, values in chapters.items():
        blocks += [f"## {title}", *(block for value in values for block in describe(value))]
    return "\n\n".join(blocks) + "\n"


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--check", action="store_true", help="only say whether the page is current")
    problems = [f"{name} is not documented" for name in undocumented()]
    if not parser.parse_args(arguments).check:
        PAGE.write_text(page(), encoding="utf-8")
    elif not PAGE.exists() or PAGE.read_text(encoding="utf-8") != page():
        problems.append(f"{PAGE.name} is stale: run python tools/reference.py")
    return "\n".join(problems) or None


if __name__ == "__main__":
    sys.exit(main())
