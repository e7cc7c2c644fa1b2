"""The kinds of chart, for the explorer and the command line to offer."""

import inspect
from collections.abc import Callable

from ._angles import angles
from ._chart import Chart
from ._kneadings import kneadings
from ._lyapunov import lyapunov
from ._orbit import orbit
from ._periods import periods

FUNCTIONS: dict[str, Callable[..., Chart]] = {
    function.__name__: function for function in (lyapunov, angles, kneadings, periods, orbit)
}


def keywords_of(kind: str) -> list[str]:
    """All that follow the system and the sweep."""
    return list(inspect.signature(FUNCTIONS[kind]).parameters)[2:]
