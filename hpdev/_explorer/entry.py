"""`hpdev.explore`. It imports the explorer's optional libraries only when it is called."""

from typing import TYPE_CHECKING, Any

from .._charts.common.grid import Sweep
from .._system import System

if TYPE_CHECKING:
    from .widget import Explorer


def explore(
    system: System, sweep: Sweep | None = None, *, kind: str = "lyapunov", **options: Any
) -> "Explorer":
    """Return a chart to wander over in a notebook. It needs the extra ``hpdev[jupyter]``.

    Dragging pans, the wheel zooms, and a click shows a point's orbit. Each window comes coarse at
    first, and is refined in the background.

    Parameters
    ----------
    system : ODE or Map
    sweep : dict, optional
        One or two axes, and any fixed values. An axis is an array, or a pair (from, to) that gets
        200 points. By default, a catalogue system's window, or the first two parameters around
        their values.
    kind : str
        "lyapunov", "angles", "kneadings", "periods", "attractors" or "equilibria"; over starts,
        also "basins"; over one axis, also "orbit".
    **options
        The keywords of that function, and ``show`` for the first picture: an entry of the
        explorer's list, or an exponent's index. ``curves=True`` draws the bifurcation curves of
        all equilibria over the chart, and ``curves="start"`` those that the start leads to.
    """
    try:
        from .arguments import first_view
        from .widget import Explorer
    except ImportError as missing:
        raise ImportError(
            "explore needs anywidget, ipywidgets and matplotlib: pip install 'hpdev[jupyter]', "
            "and then start Jupyter again"
        ) from missing
    return Explorer(first_view(system, sweep, kind, options))
