"""The form under the chart. It shows a view, and turns each change into an edit of that view."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import ipywidgets as widgets

from .._arguments import finite_number, whole_number
from .._devices import devices
from .._kinds import FUNCTIONS, keywords_of
from .._settings import Common
from .axis import Axis
from .parts import Message, button, describe, marked, row
from .reading import label_of
from .view import View

Edit = Callable[[View], View]
EXPRESSIONS = ("section", "symbol", "strobe")
LOOK = {"layout": {"width": "17em"}, "style": {"description_width": "5.5em"}}
NO_CONTROL = ("bins",)  # it changes no picture here


class Controls:
    """Rebuilding a widget would take the keyboard from it, so each is kept under a key."""

    def __init__(self, submit: Callable[[Edit], None]) -> None:
        self._submit = submit
        self._fields: dict[str, Any] = {}
        self._shown: dict[str, object] = {}  # what the view last put into each
        self._devices = {"auto": "auto"} | {f"{d.id} ({d.name})": d.id for d in devices()}
        self._rows = [row() for _ in range(4)] + [row(max_height="12em", overflow="auto")]
        self._mistake = Message("error", "entry-error")
        self._mistake_in_text = Message("error", "equation-error")
        self._text = widgets.Textarea(continuous_update=False, layout={"flex": "1 1 30em"})
        self._keep("equations", marked(self._text, "code"), View.with_equations)
        # Leaving the box applies it, and a button is somewhere to go.
        apply = button(
            "Apply", "Use these equations", partial(self._changed, "equations", View.with_equations)
        )
        self.widget = widgets.VBox(
            [
                *self._rows,
                self._mistake.widget,
                row(self._text, apply, align_items="flex-end"),
                self._mistake_in_text.widget,
            ]
        )

    def show(self, view: View) -> None:
        contents = [
            self._choices(view),
            self._axis(view, 0),
            self._axis(view, 1),
            self._options(view),
            self._parameters(view),
        ]
        for line, children in zip(self._rows, contents, strict=True):
            line.children = children
        self._mistake.say("")
        # Equations with a mistake stay in their box until the view has others.
        if self._shown.get("equations") != view.system.text:
            self._fill("equations", view.system.text)
            self._text.rows = min(view.system.text.count("\n") + 2, 16)
            self._mistake_in_text.say("")

    def show_defaults(self, settings: Mapping[str, Any]) -> None:
        for name, value in settings.items():
            if field := self._fields.get(f"option-{name}"):
                field.placeholder = _spelt(value) or "none"

    def _choices(self, view: View) -> list[Any]:
        kinds = {kind: kind for kind in FUNCTIONS if kind != "orbit" or len(view.axes) == 1}
        pictures = view.pictures()
        shown = next(label for label, show in pictures.items() if show == view.show)
        return [
            self._menu("kind", "chart", kinds, view.kind, lambda v, kind: replace(v, kind=kind)),
            self._menu("show", "show", {label: label for label in pictures}, shown, _with_picture),
            self._menu("device", "device", self._devices, view.option("device"), _with_device),
        ]

    def _axis(self, view: View, position: int) -> list[Any]:
        key = ("horizontal", "vertical")[position]
        system, axis = view.system, view.axes[position] if position < len(view.axes) else None
        names = {label_of(view, name): name for name in (*system.params, *system.variables)}
        names = {"(none)": "", **names} if position else names
        menu = self._menu(key, key, names, axis.name if axis else "", partial(_with_name, position))
        if not axis:
            return [menu]
        values = {"from": axis.first, "to": axis.last, "points": axis.points}
        return [menu] + [
            self._box(f"{key}-{part}", part, value, partial(_with_extent, position, part))
            for part, value in values.items()
        ]

    def _options(self, view: View) -> list[Any]:
        own = [
            name for name in keywords_of(view.kind) if name not in (*Common._fields, *NO_CONTROL)
        ]
        if view.system._is_map:
            own = [name for name in own if name not in ("section", "strobe")]
        return [
            self._box(f"option-{name}", name, view.option(name), partial(_with_option, name))
            for name in ("time", "transient", *own)
        ]

    def _parameters(self, view: View) -> list[Any]:
        return [
            self._box(f"parameter-{name}", name, value, partial(_with_parameter, name))
            for name, value in view.system.params.items()
            if name not in view.names
        ]

    def _menu(
        self,
        key: str,
        label: str,
        options: Mapping[str, str],
        value: str,
        edit: Callable[[View, str], View],
    ) -> Any:
        if key not in self._fields:
            self._keep(key, widgets.Dropdown(description=label, **LOOK), edit)
        menu = self._fields[key]
        if dict(menu.options) != options:
            menu.unobserve(menu.on_value, "value")  # new options select the first of them
            menu.options = list(options.items())
            menu.observe(menu.on_value, "value")
        return self._fill(key, value)

    def _box(self, key: str, label: str, value: object, edit: Callable[[View, str], View]) -> Any:
        if key not in self._fields:
            box = widgets.Text(description=label, continuous_update=False, **LOOK)
            self._keep(key, box, edit)
        return self._fill(key, _spelt(value))

    def _keep(self, key: str, field: Any, edit: Callable[[View, str], View]) -> None:
        field.on_value = lambda _: self._changed(key, edit)
        field.observe(field.on_value, "value")
        self._fields[key] = marked(field, key)

    def _fill(self, key: str, value: str) -> Any:
        field = self._fields[key]
        field.unobserve(field.on_value, "value")
        field.value = self._shown[key] = value
        field.observe(field.on_value, "value")
        return field

    def _changed(self, key: str, edit: Callable[[View, str], View]) -> None:
        message = self._mistake_in_text if key == "equations" else self._mistake
        value = self._fields[key].value
        try:
            self._submit(lambda view: edit(view, value))
        except (ValueError, TypeError) as problem:
            message.say(describe(problem))
        else:
            message.say("")


def _spelt(value: object) -> str:
    text = "" if value is None else str(value)
    return text.removesuffix(".0") if isinstance(value, float) else text


def _number(name: str, text: str) -> float:
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        raise ValueError(f"{name} must be a number such as 0.5 or 1e4, not {text!r}") from None
    finite_number(name, number)
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _with_picture(view: View, label: str) -> View:
    return view.with_option("show", view.pictures()[label])


def _with_device(view: View, device: str) -> View:
    return view.with_option("device", device)


def _with_option(name: str, view: View, text: str) -> View:
    if not text.strip():
        return view.with_option(name, None)
    return view.with_option(name, text if name in EXPRESSIONS else _number(name, text))


def _with_parameter(name: str, view: View, text: str) -> View:
    return replace(view, system=view.system.replace(params={name: _number(name, text)}))


def _with_name(position: int, view: View, name: str) -> View:
    axes = list(view.axes)
    if not name:
        return view.with_axes(axes[:position])
    if name in view.names:
        if len(axes) == 1:
            raise ValueError(f"{name} is the horizontal axis already")
        return view.with_axes(axes[::-1])
    points = axes[position].points if position < len(axes) else min(axes[0].points, 1000)
    axes[position : position + 1] = [Axis.around(view.system, name).with_points(points)]
    kind = "periods" if view.kind == "orbit" and position else view.kind
    return replace(view, axes=tuple(axes), kind=kind)


def _with_extent(position: int, part: str, view: View, text: str) -> View:
    axes, number = list(view.axes), _number(part, text)
    axis = axes[position]
    if part == "points":
        axes[position] = axis.with_points(whole_number("points", number, least=2))
    else:
        ends = {"from": axis.first, "to": axis.last, part: float(number)}
        axes[position] = axis.between(*ends.values())
    return view.with_axes(axes)
