"""The registry of plots: which module draws each kind of result.

A plot imports the result that it draws, and a result imports no plot. It asks here by name, so
matplotlib is loaded only when a picture is wanted.
"""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Each module has a function `draw`, which takes the result and the arguments of its `plot`.
MODULES = {
    "lyapunov": "_charts.plot.lyapunov",
    "angles": "_charts.plot.angles",
    "basins": "_charts.plot.basins",
    "attractors": "_charts.plot.attractors",
    "kneadings": "_charts.plot.kneadings",
    "periods": "_charts.plot.periods",
    "orbit": "_charts.plot.orbit",
    "equilibria": "_charts.plot.equilibria",
    "curves": "_charts.plot.curves",
    "linpack": "_bench.linpack_plot",
    "tune": "_bench.tune_plot",
}


def plotter(name: str) -> "Callable[..., Axes]":
    """Returns the function that draws this kind of result.

    Raises ImportError, with the advice to install matplotlib, if that is missing.
    """
    draw: Callable[..., Axes] = importlib.import_module(f"hpdev.{MODULES[name]}").draw
    return draw
