"""The bifurcation curves that lie over a view's chart."""

from typing import NamedTuple

from .._base.errors import listener
from .._charts.curves import Curve, curves
from .view import View


class Overlay(NamedTuple):
    """The curves of a view, and what their search warned of or failed with."""

    view: View
    curves: list[Curve]
    warnings: list[str]

    def suits(self, view: View) -> bool:
        """Whether these are curves of that view, though perhaps of another window."""
        return view.curves == self.view.curves and view.shares_plane(self.view)

    def covers(self, view: View) -> bool:
        return self.suits(view) and _window(view) == _window(self.view)


def find_overlay(view: View) -> Overlay:
    """A system that has no curves to offer, such as a forced one, still gets its chart."""
    warnings: list[str] = []
    guess = view.system.x0 if view.curves == "start" else None
    before = listener.set(warnings.append)
    try:
        return Overlay(view, curves(view.system, _window(view), guess=guess), warnings)
    except ValueError as problem:
        return Overlay(view, [], [str(problem)])
    finally:
        listener.reset(before)


def _window(view: View) -> dict[str, list[float]]:
    return {axis.name: axis.ends for axis in view.axes}
