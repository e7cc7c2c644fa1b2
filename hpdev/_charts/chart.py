"""What the results of all charts have in common."""

import io
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from enum import IntEnum
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._base.display import Row, facts, note, panel
from .._base.errors import ShapeError
from .._base.plots import plotter
from .._base.text import assignments, listing
from .._system import System
from .common.arrays import Arrays
from .common.codes import Status
from .common.contents import Contents
from .common.grid import Axes, unswept
from .common.labels import Labelled
from .table import describe_axes, describe_run, spread, tally

if TYPE_CHECKING:
    import matplotlib.axes
    import matplotlib.figure
    import xarray


class Observed(NamedTuple):
    """One expression of ``observe``, along each orbit.

    Attributes
    ----------
    mean, min, max : arrays of the grid's shape
        Over the run after the transient. NaN unless the point's status is OK.
    """

    mean: NDArray[np.floating[Any]]
    min: NDArray[np.floating[Any]]
    max: NDArray[np.floating[Any]]


class Chart(ABC):
    """Results over a grid of points. A notebook shows its picture, or a table if it has none.

    Attributes
    ----------
    status : int8 array of the grid's shape
        How each point's run ended, as ``hpdev.Status``.
    final : array of shape (*grid, n)
        Each orbit's last state; for one that failed, the state where it stopped.
    observed : dict
        For each name in ``observe``, an `Observed`: the expression's ``mean``, ``min`` and ``max``.
    axes : dict
        The values along each of the grid's axes, in their order.
    system : ODE or Map
        With the values that the sweep fixed.
    settings : dict
        The keywords that, with ``system`` and ``axes``, compute this chart again. ``"device"`` is
        the one that ran it, or a list or the shares if several did.
    """

    _kind: ClassVar[str]  # the name of the function that computes it
    _codes: ClassVar[dict[str, type[IntEnum]]] = {"status": Status}  # the arrays that hold codes

    def __init__(self, system: System, axes: Axes, settings: dict[str, Any], arrays: Arrays):
        self.system = system
        self.axes = axes
        self.settings = settings
        self.status: NDArray[np.int8] = arrays["status"]
        self.final: NDArray[np.floating[Any]] = arrays["final"]
        self.observed: dict[str, Observed] = {
            name: Observed(*(arrays["observed"][..., index, field] for field in range(3)))
            for index, name in enumerate(settings.get("observe") or {})
        }
        self._arrays = arrays

    def _completed(self) -> Self:
        """With the settings that the results have decided."""
        if "undamped" in self._arrays and self._arrays["undamped"].any():
            self.settings["tol"] = None  # these points took a tighter one than the others
        return self

    @abstractmethod
    def _summary(self) -> str:
        """The result of a chart of one point, in words."""

    @abstractmethod
    def _findings(self) -> list[Row]:
        """The rows of its table that are particular to the kind. The grid is not empty."""

    @abstractmethod
    def plot(self, ax: "matplotlib.axes.Axes | None" = None) -> "matplotlib.axes.Axes":
        """Draw the chart, and return the matplotlib axes. Each kind has its own options."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the chart to an ``.npz`` file, which ``hpdev.load`` reads.

        The file has exactly this name, and appears whole or not at all. It never replaces a file of
        a checkpoint, and a chart with PENDING points does not replace one that has them computed:
        both raise ``ValueError``.
        """
        from .._base.writing import as_file
        from .io.files import write_chart  # not at the top: zipfile is slow to import
        from .io.overwriting import keeping_finished_work

        with keeping_finished_work(as_file(path), self._arrays["status"]):
            write_chart(as_file(path), self._contents())

    def to_xarray(self) -> "xarray.Dataset":
        """Return the results as an ``xarray.Dataset``. It needs the extra ``hpdev[xarray]``.

        Each axis is a dimension with a coordinate, and a path is the dimension "path", with a
        coordinate for each of its names. A swept name that the dataset uses itself, such as
        "status", gets a trailing underscore. The equations and the settings are attributes. The
        arrays share the chart's memory.
        """
        from .io.xarray import to_dataset

        return to_dataset(self._contents(), self._labelled_results(), self._labelled_coordinates())

    def _contents(self) -> Contents:
        return Contents(self._kind, self.system, self.axes, self.settings, self._arrays)

    def _labelled_results(self) -> dict[str, Labelled]:
        results = {
            "status": Labelled(self.status, "status", codes=Status),
            "final": Labelled(self.final, "final state", ("variable",)),
        }
        if self.observed:
            dimensions = ("observable", "statistic")
            results["observed"] = Labelled(self._arrays["observed"], "observed", dimensions)
        if isinstance(self.settings["x0"], np.ndarray):
            starts = np.broadcast_to(
                self.settings["x0"], (*self.status.shape, self.final.shape[-1])
            )
            results["x0"] = Labelled(starts, "start given as x0", ("variable",))
        return results

    def _labelled_coordinates(self) -> dict[str, Labelled]:
        """One for each dimension of the results that is not the grid's."""
        names = {"variable": self.system.variables}
        if self.observed:
            names |= {"observable": tuple(self.observed), "statistic": Observed._fields}
        return {key: Labelled(np.array(values), key, (key,)) for key, values in names.items()}

    def _extent(self) -> str:
        sizes = " x ".join(f"{len(values)} {name}" for name, values in self.axes.items())
        return sizes or "one point"

    def _outcomes(self) -> str:
        counts = {status.name: np.count_nonzero(self.status == status) for status in Status}
        return ", ".join(f"{count} {name}" for name, count in counts.items() if count) or "empty"

    def __repr__(self) -> str:
        summary = "" if self.axes else f", {self._summary()}"
        return f"<{type(self).__name__} of {self._extent()}: {self._outcomes()}{summary}>"

    def _repr_png_(self) -> bytes | None:
        figure = self._figure_or_excuse()
        if isinstance(figure, str):
            return None
        picture = io.BytesIO()
        figure.savefig(picture, format="png")
        return picture.getvalue()

    def _repr_html_(self) -> str | None:
        # A notebook prefers HTML to a picture, so there must be none beside one.
        excuse = self._figure_or_excuse()
        return self._table(excuse) if isinstance(excuse, str) else None

    def _figure_or_excuse(self) -> "matplotlib.figure.Figure | str":
        try:
            plotter(self._kind)
        except ImportError as missing:
            return str(missing)
        from matplotlib.figure import Figure

        figure = Figure(layout="constrained")
        try:
            self.plot(figure.add_subplot())
        except ShapeError as problem:
            return str(problem)
        return figure

    def _table(self, why_no_picture: str) -> str:
        is_point = self.status.size == 1
        rows = [*describe_axes(self.axes), ("status", tally(self.status, Status))]
        if self.status.size:
            rows += [*self._findings(), *self._observed_rows()]
        if is_point:
            rows += self._final_rows()
        if fixed := unswept(self.axes, self.system._params):
            rows.append(("params", assignments(fixed.items())))
        rows.append(("settings", describe_run(self.settings)))
        extent = "one point" if is_point else " x ".join(map(str, self.status.shape)) + " points"
        remark = "" if is_point else note(f"No picture: {why_no_picture}")
        return panel(f"{type(self).__name__} of {extent}", facts(rows), remark)

    def _final_rows(self) -> list[Row]:
        state = zip(self.system.variables, self.final.ravel(), strict=True)
        return [("final", listing(f"{name} = {value:.6g}" for name, value in state))]

    def _observed_rows(self) -> Iterator[Row]:
        for name, observed in self.observed.items():
            parts = (f"{field} {spread(values)}" for field, values in observed._asdict().items())
            yield f"observed {name}", ", ".join(parts)
