"""The system that the chart command names: one from the catalogue, or a file of equations."""

import difflib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from .. import systems
from .._language.parsing import parse, unknown
from .._system import ODE, Map, System
from .._xpp.entry import XPP_SUFFIXES, read_xpp
from .messages import BadInput, reason_for, say

# Reading stops here, since a device or a pipe may have no end. The parser's own limit is far lower.
MOST_LETTERS = 1 << 24


def is_in_catalogue(name: str) -> bool:
    return name in systems.__all__


def find_system(name: str, is_map: bool, sweep: Mapping[str, ArrayLike]) -> System:
    """Returns the catalogue's system of this name, or else the one in the file of this name.

    The catalogue comes first, so that a command means the same in every folder.
    """
    if is_in_catalogue(name):
        return _from_catalogue(name, is_map)
    if name.lower().endswith(XPP_SUFFIXES):
        return _from_xppaut(name, is_map, sweep)
    text, kind = _read_equations(name), Map if is_map else ODE
    # Only the parser can tell parameters from variables.
    return kind(text, params=_medians(parse(text, is_map, unknown(sweep)).params, sweep))


def _from_catalogue(name: str, is_map: bool) -> System:
    system: System = getattr(systems, name)
    for_file = f"for the file of that name, write ./{name}" if os.path.isfile(name) else ""
    if is_map and not system._is_map:
        raise BadInput(f"the catalogue's {name} is a flow: {for_file or 'leave out --map'}")
    if for_file:
        say(f"hpdev: warning: this is the catalogue's {name}; {for_file}")
    return system


def _from_xppaut(name: str, is_map: bool, sweep: Mapping[str, ArrayLike]) -> System:
    with _reading(name):
        system = read_xpp(name)
    if is_map and not system._is_map:
        raise BadInput(f"{name} is a flow to XPPAUT: for a map, give it the line @ meth=discrete")
    return system.replace(params=_medians(system._params, sweep))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise BadInput(f"{name} is not UTF-8 text: save it with the encoding UTF-8") from None
    except FileNotFoundError:
        raise BadInput(f"{name} is neither a file nor in the catalogue: {_suggest(name)}") from None
    except OSError as problem:
        raise BadInput(f"cannot read {name}: {reason_for(problem)}") from None


def _read_equations(name: str) -> str:
    with _reading(name), open(name, encoding="utf-8-sig") as file:
        text = file.read(MOST_LETTERS + 1)
    if len(text) > MOST_LETTERS:
        raise BadInput(f"{name} is far too long for a file of equations")
    return text


def _suggest(name: str) -> str:
    nearest = difflib.get_close_matches(name.lower(), systems.__all__, n=1)
    return f"did you mean {nearest[0]}?" if nearest else "hpdev chart --help lists the catalogue"


def _medians(parameters: Iterable[str], sweep: Mapping[str, ArrayLike]) -> dict[str, float]:
    """Returns the median of each swept parameter, to which the text need not give a value.

    The system's time scale is found at these values. An end of the sweep would serve less well,
    since it often lies at a bifurcation.
    """
    return {name: float(np.median(np.asarray(sweep[name]))) for name in parameters if name in sweep}
