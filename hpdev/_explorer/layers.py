"""Charts that lie over one another. After a move, the sharp part of the old window stays."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._charts.chart import Chart
from .._system import System
from .axis import Axis
from .view import View

MOST_POINTS_OF_A_MOSAIC = 250  # on each axis; more would delay the first picture


class Layer(NamedTuple):
    """A chart, and the view that computes exactly it."""

    view: View
    chart: Chart

    @property
    def cell(self) -> float:
        """The area of one point."""
        return math.prod((a.limits[1] - a.limits[0]) / (a.points - 1) for a in self.view.axes)


class Point(NamedTuple):
    """One point of a layer."""

    view: View
    chart: Chart
    place: tuple[int, ...]  # in the chart's arrays

    @property
    def values(self) -> dict[str, float]:
        pairs = zip(self.view.axes, self.place, strict=True)
        return {axis.name: float(axis.values()[index]) for axis, index in pairs}

    @property
    def system(self) -> System:
        """With this point's parameters and starts."""
        system, values = self.view.system, self.values
        params = {name: value for name, value in values.items() if name in system._params}
        starts = {name: value for name, value in values.items() if name not in params}
        return system.replace(params=params, x0=starts)


def stack(view: View, newest: Layer, others: list[Layer]) -> list[Layer]:
    """The layers that make up a view's picture, coarse to fine."""
    # Older layers are of no use with `inherit`, where results depend on the window; for the kinds
    # that group a chart's orbits; or over one axis, where a curve would show repeats as steps.
    is_whole = "inherit" in view.keywords() or view.kind in ("basins", "attractors")
    if newest.view == view or is_whole or len(view.axes) == 1:
        return [newest]
    sharper = [each for each in others if each.cell < newest.cell and _overlaps(each.view, view)]
    return [newest, *sorted(sharper, key=lambda layer: -layer.cell)]


def _overlaps(one: View, other: View) -> bool:
    """Whether two views compute the same thing, over windows that overlap."""
    if not one.is_move_of(other):
        return False
    pairs = zip(one.axes, other.axes, strict=True)
    return all(a.ends[0] < b.ends[1] and b.ends[0] < a.ends[1] for a, b in pairs)


def mosaic(view: View, layers: list[Layer]) -> Layer:
    """Merges layers into one chart for drawing.

    Each of its points copies the nearest point of the finest layer that covers it.
    """
    if len(layers) == 1:
        return layers[0]
    coarse, chart = layers[0]
    axes = [
        axis.with_points(max(least.points, min(axis.points, MOST_POINTS_OF_A_MOSAIC)))
        for axis, least in zip(view.axes, coarse.axes, strict=True)
    ]
    values, shape = [axis.values() for axis in axes], [axis.points for axis in axes]
    arrays = {
        name: np.empty((*shape, *array.shape[len(shape) :]), array.dtype)
        for name, array in chart._arrays.items()
    }
    for layer in layers:
        pairs = list(zip(layer.view.axes, values, strict=True))
        covered = [(axis.ends[0] <= wanted) & (wanted <= axis.ends[1]) for axis, wanted in pairs]
        sources = [_nearest(*pair)[inside] for pair, inside in zip(pairs, covered, strict=True)]
        for name, array in arrays.items():
            array[np.ix_(*covered)] = layer.chart._arrays[name][np.ix_(*sources)]
    grid = dict(zip(chart.axes, values, strict=True))
    return Layer(view.with_axes(axes), type(chart)(chart.system, grid, chart.settings, arrays))


def point_at(layers: list[Layer], places: list[float]) -> Point | None:
    """Returns the point whose colour is drawn at these places on the axes, if there is one."""
    for view, chart in reversed(layers):
        pairs = list(zip(view.axes, places, strict=False))
        if len(places) == len(view.axes) and all(a.limits[0] <= p <= a.limits[1] for a, p in pairs):
            index = (_nearest(axis, np.array(axis.value_at(place))) for axis, place in pairs)
            return Point(view, chart, tuple(map(int, index)))
    return None


def _nearest(axis: Axis, wanted: NDArray[np.float64]) -> NDArray[np.intp]:
    order = np.argsort(values := axis.values())
    borders = (values[order[:-1]] + values[order[1:]]) / 2
    return order[np.searchsorted(borders, wanted)]
