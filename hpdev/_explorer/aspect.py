"""How a clicked point is looked at: its projection, and its section or strobe."""

from dataclasses import dataclass
from typing import Any

from .. import _core
from .._charts.common.probes import maxima_of_leading_variable
from .._charts.common.time_scale import usual_lengths
from .layers import Point

NEXT, EARLIER = "(next)", "(delayed)"  # a variable against its own future or past


@dataclass(frozen=True)
class Aspect:
    """An empty name or expression stands for the default."""

    across: str = ""
    up: str = ""
    sampling: str = ""  # or "section", or "strobe"
    section: str = ""
    strobe: str = ""
    attractor: int = 0

    def rule(self, point: Point) -> dict[str, Any]:
        """Returns the keyword of `orbit` that takes the hits, or none for a whole orbit."""
        if not self.sampling or point.view.system._is_map:
            return {}
        if not (rule := getattr(self, self.sampling).strip() or usual_rule(point, self.sampling)):
            raise ValueError("this system has no periodic forcing: type the period of the strobe")
        return {self.sampling: rule}


def usual_rule(point: Point, sampling: str) -> str | float | None:
    """The chart's own, or else the maxima of the first variable, or the period of the forcing."""
    if own := point.chart.settings.get(sampling):
        return str(own)
    is_section = sampling == "section"
    return maxima_of_leading_variable(point.view.system) if is_section else forcing_period(point)


def forcing_period(point: Point) -> float | None:
    """It is None or 0 unless a flow has a periodic forcing."""
    system = point.system
    time = point.chart.settings.get("time") or usual_lengths(point.view.system)[0]
    return _core.forcing_period(system._handle, system._parameter_array(), time)
