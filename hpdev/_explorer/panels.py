"""The parts of the explorer around its chart: the state of the work, and the clicked point."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import ipywidgets as widgets

from .._charts.attractors import AttractorChart
from .aspect import EARLIER, NEXT, Aspect, usual_rule
from .fields import Fields
from .layers import Layer, Point
from .parts import Message, button, describe, grid, marked
from .portrait import draw_point
from .reading import name_point
from .view import View
from .work import Task, Worker


class Progress:
    """The Stop button, the progress bar and the line of status."""

    def __init__(self, stop_or_resume: Callable[[], None]) -> None:
        self._button = button("Stop", "Stop refining, or go on", stop_or_resume)
        self._bar = widgets.FloatProgress(max=1, layout={"width": "8em"})
        self._status = Message("status")
        self.widgets = [self._button, self._bar, self._status.widget]

    def begin(self, level: View, goal: View) -> None:
        self._button.description, self._button.disabled = "Stop", False
        self._bar.layout.display = None
        self._status.say(f"Computing {_size(level)}" + f" of {_size(goal)}" * (level != goal))

    def advance(self, share: float) -> None:
        self._bar.value = share

    def end(self, state: str, shown: Layer | None) -> None:
        self._button.description = "Stop" if state == "Done" else "Resume"
        self._button.disabled = state == "Done"
        self._bar.layout.display = "none"
        where = f": {_size(shown.view)} on {shown.chart.settings['device']}" if shown else ""
        self._status.say(state + where)


def _size(view: View) -> str:
    return " × ".join(str(axis.points) for axis in view.axes)


class PointPanel:
    """The clicked point's panel. It has its own worker, so a click does not wait for the chart."""

    def __init__(self, show_basins: Callable[[Point], None]) -> None:
        self._lock, self._worker = threading.RLock(), Worker()
        self._point: Point | None = None
        self._aspect = Aspect()
        self._image = marked(widgets.Image(), "portrait")
        self._caption, self._form = Message("caption"), grid()
        self._mistake = Message("error")
        self._fields = Fields(self._edit, self._mistake)
        tip = "Chart the starts, at this point's parameters"
        self._basins = button(
            "Basins here", tip, lambda: show_basins(self._point) if self._point else None
        )
        foot = marked(widgets.HBox([self._caption.widget, self._basins]), "foot")
        self.widget = widgets.VBox([self._form, self._mistake.widget, self._image, foot])
        self.clear()

    def fields(self) -> list[Any]:
        return self._fields.all()

    def clear(self) -> None:
        with self._lock:
            self._worker.cancel()
            self._point, self._form.children, self._basins.layout.display = None, [], "none"
            self._put(b"", "Click the chart to see a point's orbit.")

    def show(self, point: Point) -> None:
        with self._lock:
            self._point, self._form.children = point, self._choices(point)
            self._basins.layout.display = "none" if point.view.kind == "basins" else None
            self._image.add_class("hpdev-stale")
            self._caption.say(f"Computing the orbit at {name_point(point)}")
            self._worker.start(partial(self._draw, point, self._aspect))

    def _edit(self, edit: Callable[[Aspect], Aspect]) -> None:
        with self._lock:
            self._aspect = edit(self._aspect)
            if self._point:
                self.show(self._point)

    def _choices(self, point: Point) -> list[Any]:
        view, chart, place = point
        system, sampling = view.system, self._aspect.sampling
        names = {"auto": "", **{name: name for name in system.variables}}
        takes_hits = system._is_map or bool(sampling)
        itself = [NEXT] if takes_hits else [EARLIER] if system._delayed else []
        fields = [
            self._menu("across", "across", names),
            self._menu("up", "up", names | {name: name for name in itself}),
        ]
        if not system._is_map:
            choices = {"whole orbit": "", "section": "section", "strobe": "strobe"}
            fields.append(self._menu("sampling", "draw", choices))
        if sampling and not system._is_map:
            text, usual = getattr(self._aspect, sampling), usual_rule(point, sampling) or "a period"
            edit = partial(_with, sampling)
            fields.append(self._fields.box(f"point-{sampling}", sampling, text, edit, usual))
        if isinstance(chart, AttractorChart) and chart.count[place] > 1:
            numbers = {str(number): number for number in range(chart.count[place])}
            fields.append(self._menu("attractor", "attractor", numbers))
        return fields

    def _menu(self, name: str, label: str, choices: Mapping[str, Any]) -> Any:
        """A choice that this point lacks goes back to the first."""
        if (value := getattr(self._aspect, name)) not in choices.values():
            self._aspect = _with(name, self._aspect, value := next(iter(choices.values())))
        return self._fields.menu(f"point-{name}", label, choices, value, partial(_with, name))

    def _draw(self, point: Point, aspect: Aspect, task: Task) -> None:
        try:
            png, caption = draw_point(point, aspect), name_point(point)
        except Exception as problem:
            png, caption = b"", describe(problem)
        with self._lock:
            task.check()
            self._put(png, caption)

    def _put(self, png: bytes, caption: str) -> None:
        self._image.value, self._image.layout.display = png, None if png else "none"
        self._image.remove_class("hpdev-stale")
        self._caption.say(caption)


def _with(name: str, aspect: Aspect, value: Any) -> Aspect:
    return replace(aspect, **{name: value})
