"""The explorer: what each gesture, button and finished chart leads to."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import ipywidgets as widgets

from .._charts.chart import Chart
from .call import program_of
from .controls import Controls, Edit
from .edits import with_kind
from .history import History, Visit
from .layers import Layer, Point, mosaic, point_at, stack
from .map import Map
from .overlay import Overlay, find_overlay
from .panels import PointPanel, Progress
from .parts import Message, button, close_all, describe, marked, row
from .picture import draw, window_of
from .reading import read_point
from .view import View
from .words import describe_sameness
from .work import Task, Worker, refine

POLL_SECONDS = 0.02


class Explorer(widgets.VBox):  # type: ignore[misc]
    """The result of ``hpdev.explore``: an ipywidgets box, which a notebook shows as it is."""

    def __init__(self, view: View) -> None:
        self._lock = threading.RLock()  # shared by the browser's messages, cells and the worker
        self._worker, self._history = Worker(), History(view)
        self._layers: list[Layer] = []  # on the screen. The first is the current chart
        self._overlay: Overlay | None = None  # the curves that were found last
        self._failure: Exception | None = None
        self._asked = 0  # the time stamp of the browser's last gesture
        self._is_unseen = self._is_closed = False
        super().__init__(self._lay_out())
        marked(self, "explorer")
        self._start()

    @property
    def chart(self) -> Chart:
        """The latest chart, which may still be coarse. Before the first, it waits."""
        return self._current().chart

    @property
    def code(self) -> str:
        """The Python program that computes and plots ``chart``."""
        return program_of(self._current())

    def wait(self) -> Chart:
        """Return the chart once it has its full resolution, or raise what it failed with."""
        with self._lock:
            if not (self._worker.is_busy or self._failure or self._is_complete or self._is_closed):
                self._start()
        while self._worker.is_busy:
            time.sleep(POLL_SECONDS)
        if self._failure:
            raise self._failure
        if not self._is_complete:
            raise RuntimeError("the explorer was stopped before its chart was complete")
        return self.chart

    def close(self) -> None:
        """End its work, and take it off the screen. ``chart`` stays."""
        with self._lock:
            if self._is_closed:
                return
            self._is_closed = True
            self._worker.cancel()
            self._point.clear()
            self._history.forget_charts()
            for part in (self, *self._controls.fields(), *self._point.fields()):
                close_all(part)

    @property
    def _is_complete(self) -> bool:
        return bool(self._layers) and self._layers[0].view == self._history.now.view

    def _current(self) -> Layer:
        while not self._layers and self._worker.is_busy:
            time.sleep(POLL_SECONDS)
        if not self._layers:
            raise self._failure or RuntimeError("the explorer was stopped before its first chart")
        return self._layers[0]

    def _lay_out(self) -> list[Any]:
        self._controls, self._point = Controls(self._edit), PointPanel(self._show_basins)
        self._progress = Progress(self._stop_or_resume)
        self._map = Map()
        self._map.on_msg(self._receive)
        self._error, self._warning = Message("error", "chart-error"), Message("warning")
        self._program = marked(widgets.Textarea(), "code", "program")
        self._back = button(
            "Back", "Undo the last move or change", partial(self._go, History.go_back)
        )
        self._forward = button("Forward", "Redo it", partial(self._go, History.go_forward))
        buttons = [
            self._back,
            self._forward,
            button(
                "Reset", "Return to the first window", lambda: self._edit(self._history.at_home)
            ),
            button("+", "Zoom in", partial(self._zoom, 2)),
            button("−", "Zoom out", partial(self._zoom, 1 / 2)),
        ]
        program = widgets.VBox([self._program])
        pages = {**self._controls.pages, "Point": self._point.widget, "Python": program}
        self._pages = marked(widgets.Tab(list(pages.values()), titles=list(pages)), "pages")
        return [
            row(*buttons, *self._progress.widgets),
            marked(widgets.HBox([marked(widgets.VBox([self._map]), "chart"), self._pages]), "both"),
            self._controls.widget,
            marked(widgets.VBox([self._error.widget, self._warning.widget]), "notes"),
        ]

    # What the user does.

    def _edit(self, edit: Edit) -> None:
        with self._lock:
            view = edit(self._history.now.view)
            if view != self._history.now.view:
                self._history.go_to(view)
                self._start()

    def _go(self, step: Callable[[History], None]) -> None:
        with self._lock:
            step(self._history)
            self._start()

    def _zoom(self, factor: float) -> None:
        self._edit(lambda view: view.with_axes([axis.zoomed(factor) for axis in view.axes]))

    def _stop_or_resume(self) -> None:
        with self._lock:
            if self._worker.is_busy:
                self._stop()
            else:
                self._start()

    def _show_basins(self, point: Point) -> None:
        self._edit(lambda view: with_kind(replace(view, system=point.system), "basins"))

    def _receive(self, _: object, message: dict[str, Any], __: object) -> None:
        with self._lock:
            match message["type"]:
                case "move":
                    self._move(message["limits"], message["asked"])
                case "hover":
                    point = point_at(self._layers, message["place"])
                    self._map.reading = read_point(point) if point else ""
                case "click":
                    self._click(message["place"])
                case "leave":
                    self._pause()
                case "enter" if self._is_unseen:
                    self._start()

    def _move(self, limits: list[list[float]], asked: int) -> None:
        self._asked, view = asked, self._history.now.view
        if (
            self._layers
            and self._layers[0].view.plane == view.plane
            and len(limits) == len(view.axes)
        ):
            axes = [axis.moved(pair) for axis, pair in zip(view.axes, limits, strict=True)]
            self._edit(lambda view: view.with_axes(axes))
        self._send_window()  # also if it stays: the browser has moved, and must come back

    def _send_window(self) -> None:
        self._map.window = window_of(self._history.now.view) | {"answers": self._asked}

    def _click(self, place: list[float]) -> None:
        if point := point_at(self._layers, place):
            pairs = zip(point.view.axes, point.values.values(), strict=True)
            self._map.marker = [axis.place_of(value) for axis, value in pairs]
            self._point.show(point)
            self._pages.selected_index = self._pages.children.index(self._point.widget)

    def _pause(self) -> None:
        """Stops the work when a display of the explorer is removed, until another one answers.

        Otherwise a cell that is run again would leave its old explorer computing unseen.
        """
        if self._worker.is_busy:
            self._stop()
            self._is_unseen = True
            self._map.send({"type": "roll call"})  # any other display answers with "enter"

    # What the worker does.

    def _start(self) -> None:
        visit, self._failure, self._is_unseen = self._history.now, None, False
        self._controls.show(visit.view)
        self._back.disabled = not self._history.has_past
        self._forward.disabled = not self._history.has_future
        self._send_window()
        self._progress.begin(visit.view, visit.view)
        self._error.say("")
        self._map.is_stale = bool(self._layers) and not visit.view.is_move_of(self._layers[0].view)
        self._worker.start(partial(self._compute, visit, self._history.layers()))

    def _stop(self) -> None:
        self._worker.cancel()
        self._progress.end("Stopped", self._history.now.layer)

    def _compute(self, visit: Visit, others: list[Layer], task: Task) -> None:
        task.on_progress = self._progress.advance
        task.warnings += visit.warnings
        failure = None
        try:
            for layer in refine(visit.view, visit.layer, partial(self._announce, task)):
                visit.layer, visit.warnings = layer, tuple(dict.fromkeys(task.warnings))
                self._show(visit, stack(visit.view, layer, others), task)
        except Exception as problem:
            failure = problem
        with self._lock:
            task.check()
            self._failure, self._map.is_stale = failure, bool(failure)
            self._error.say(describe(failure) if failure else "")
            self._progress.end(*(("Failed", None) if failure else ("Done", visit.layer)))

    def _show(self, visit: Visit, layers: list[Layer], task: Task) -> None:
        """Draws the layers. The search for curves comes after, so that the chart need not wait."""
        view, overlay = visit.view, self._overlay
        overlay = overlay if overlay and overlay.suits(view) else None
        picture = draw(mosaic(view, layers), overlay.curves if overlay else [])
        is_final = overlay and overlay.covers(view)
        warnings = (*visit.warnings, *(overlay.warnings if overlay and is_final else ()))
        if layers[0].view == view:
            warnings += tuple(describe_sameness(layers[0].chart))
        with self._lock:
            task.check()
            self._publish(layers, picture, warnings)
        if view.curves and not is_final:
            self._overlay = find_overlay(view)
            self._show(visit, layers, task)

    def _announce(self, task: Task, level: View) -> None:
        with self._lock:
            task.check()
            task.warnings.clear()  # a coarse chart may fail where a finer one does not
            self._progress.begin(level, self._history.now.view)

    def _publish(
        self, layers: list[Layer], picture: dict[str, Any], warnings: tuple[str, ...]
    ) -> None:
        if self._layers and not self._layers[0].view.shares_plane(layers[0].view):
            self._map.marker = []
            self._point.clear()
        self._layers = layers
        self._map.picture, self._map.is_stale, self._map.reading = picture, False, ""
        self._warning.say("\n".join(f"Warning: {_in_terms_of_the_form(text)}" for text in warnings))
        self._program.value = program_of(layers[0])


def _in_terms_of_the_form(warning: str) -> str:
    warning = warning.replace("Separatrix(saddle=...)", "Options")
    return warning.replace("start in x0=", "start in Values (with x0 in Options set to it)")
