"""The form under the chart. It shows a view, and turns each change into an edit of that view."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import ipywidgets as widgets

from .._charts.common.labels import label_of
from .._charts.common.settings import Common
from .._charts.kinds import KINDS, keywords_of
from .._device.devices import devices
from . import edits
from .equations import typed_params
from .parts import Message, button, describe, marked, row
from .view import View

Edit = Callable[[View], View]
Entry = Callable[[View, str], View]  # applies a field's text to a view
LOOK = {"layout": {"width": "17em"}, "style": {"description_width": "5.5em"}}
ONLY_FOR_FLOWS = ("tol", "dt", "section", "strobe")


class Controls:
    """The menus and text boxes of the form.

    Each is made once and kept under a key, because a rebuilt widget would lose the keyboard focus.
    """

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
        # The equations are applied when their box loses the focus, as by a click on this button.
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
            self._parameters(view) + self._starts(view),
        ]
        for line, children in zip(self._rows, contents, strict=True):
            line.children = children
        self._mistake.say("")
        # Equations with a mistake stay in their box until the view has others.
        if self._shown.get("equations") != view.system.text:
            self._fill("equations", view.system.text)
            self._text.rows = min(view.system.text.count("\n") + 2, 16)
            self._mistake_in_text.say("")

    def fields(self) -> list[Any]:
        """Returns every field made so far, including those that are not on the screen now."""
        return list(self._fields.values())

    def _choices(self, view: View) -> list[Any]:
        kinds = {kind: kind for kind in KINDS if kind != "orbit" or len(view.axes) == 1}
        pictures = view.pictures()
        shown = next(label for label, show in pictures.items() if show == view.show)
        return [
            self._menu("kind", "chart", kinds, view.kind, edits.with_kind),
            self._menu(
                "show", "show", {label: label for label in pictures}, shown, edits.with_picture
            ),
            self._menu("device", "device", self._devices, view.option("device"), edits.with_device),
        ]

    def _axis(self, view: View, position: int) -> list[Any]:
        key = ("horizontal", "vertical")[position]
        system, axis = view.system, view.axes[position] if position < len(view.axes) else None
        names = {label_of(system, name): name for name in (*system._params, *system.variables)}
        names = {"(none)": "", **names} if position else names
        menu = self._menu(
            key, key, names, axis.name if axis else "", partial(edits.with_name, position)
        )
        if not axis:
            return [menu]
        values = {"from": axis.first, "to": axis.last, "points": axis.points}
        return [menu] + [
            self._box(f"{key}-{part}", part, value, partial(edits.with_extent, position, part))
            for part, value in values.items()
        ]

    def _options(self, view: View) -> list[Any]:
        own = [name for name in keywords_of(view.kind) if name not in (*Common._fields, "bins")]
        names = ["time", "transient", "tol", "dt", *own]
        signature = inspect.signature(KINDS[view.kind].function).parameters
        usual = {name: signature[name].default for name in names} | view.usual_lengths()
        return [
            self._box(
                f"option-{name}",
                name,
                view.option(name),
                partial(edits.with_option, name),
                usual[name],
            )
            for name in names
            if not (view.system._is_map and name in ONLY_FOR_FLOWS)
        ]

    def _parameters(self, view: View) -> list[Any]:
        typed = typed_params(view.system)
        return [
            self._box(
                f"parameter-{name}",
                name,
                value,
                partial(edits.with_parameter, name),
                typed.get(name, "a number"),
            )
            for name, value in view.system._params.items()
            if name not in view.names
        ]

    def _starts(self, view: View) -> list[Any]:
        given = view.system._starts
        return [
            self._box(
                f"start-{name}",
                f"{name}(0)",
                given.get(name),
                partial(edits.with_start, name),
                "as typed",
            )
            for name in view.system.variables
            if name not in view.names and not view.leaves_a_saddle
        ]

    def _menu(
        self,
        key: str,
        label: str,
        options: Mapping[str, str],
        value: str,
        edit: Entry,
    ) -> Any:
        if key not in self._fields:
            self._keep(key, widgets.Dropdown(description=label, **LOOK), edit)
        menu = self._fields[key]
        if dict(menu.options) != options:
            menu.unobserve(menu.on_value, "value")  # new options select the first of them
            menu.options = list(options.items())
            menu.observe(menu.on_value, "value")
        return self._fill(key, value)

    def _box(self, key: str, label: str, value: object, edit: Entry, usual: object = None) -> Any:
        if key not in self._fields:
            box = widgets.Text(description=label, continuous_update=False, **LOOK)
            self._keep(key, box, edit)
        self._fields[key].placeholder = _spelt(usual) or "default"
        return self._fill(key, _spelt(value))

    def _keep(self, key: str, field: Any, edit: Entry) -> None:
        field.on_value = lambda _: self._changed(key, edit)
        field.observe(field.on_value, "value")
        self._fields[key] = marked(field, key)

    def _fill(self, key: str, value: str) -> Any:
        """Sets a field's value without treating that as the user's edit."""
        field = self._fields[key]
        field.unobserve(field.on_value, "value")
        field.value = self._shown[key] = value
        field.observe(field.on_value, "value")
        return field

    def _changed(self, key: str, edit: Entry) -> None:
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
