"""The Python program that computes a view. A user's text enters it only as a literal."""

from collections.abc import Mapping
from typing import Any

from .. import systems
from .._charts.common.separatrix import Separatrix
from .._system import System
from .axis import Axis
from .equations import catalogue_name, typed_params
from .layers import Layer
from .view import View


def program_of(layer: Layer) -> str:
    view, chart = layer
    keywords = view.keywords() | {"device": chart.settings["device"]}
    axes = (f"    {axis.name!r}: {_values(axis)},\n" for axis in view.axes)
    return (
        "import numpy as np\nimport hpdev\n\n"
        f"system = {_system(view.system)}\n"
        f"sweep = {{\n{''.join(axes)}}}\n"
        f"chart = hpdev.{view.kind}(system, sweep, {_arguments(keywords)})\n"
        f"{_plotting(view)}\n"
    )


def _plotting(view: View) -> str:
    plot = f"chart.plot({_arguments(view.plot_keywords())})"
    if not view.curves:
        return plot
    guess = ", guess=system.x0" * (view.curves == "start")
    return f"ax = {plot}\nfor curve in hpdev.curves(system, sweep{guess}):\n    curve.plot(ax)"


def _arguments(keywords: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name}={'hpdev.' * isinstance(value, Separatrix)}{_literal(value)}"
        for name, value in keywords.items()
    )


def _literal(value: object) -> str:
    return "np.inf" if value == float("inf") else repr(value)


def _system(system: System) -> str:
    if name := catalogue_name(system):
        changes = _changes(getattr(systems, name)._params, system)
        return f"hpdev.systems.{name}{f'.replace({changes})' if changes else ''}"
    arguments = filter(None, [_text(system.text), _changes(typed_params(system), system)])
    return f"hpdev.{'Map' if system._is_map else 'ODE'}({', '.join(arguments)})"


def _text(text: str) -> str:
    """Returns a literal for the equations: in triple quotes if that is safe, or else their repr."""
    is_plain = text.replace("\n", "").isprintable() and not {'"', "\\"} & set(text)
    return f'"""{text}"""' if is_plain else repr(text)


def _changes(usual: Mapping[str, float], system: System) -> str:
    """Returns the keywords for a system's own starts, and its parameters that are not as usual."""
    params = {
        name: value for name, value in system._listed_params().items() if value != usual.get(name)
    }
    given = {"params": params, "x0": system._starts}
    return _arguments({name: values for name, values in given.items() if values})


def _values(axis: Axis) -> str:
    if axis.listed:
        return repr(list(axis.listed))
    return f"np.{'geom' if axis.is_log else 'lin'}space({axis.first}, {axis.last}, {axis.points})"
