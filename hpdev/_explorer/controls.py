"""The form around the chart. It shows a view, and turns each change into an edit of that view."""

import inspect
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import ipywidgets as widgets

from .._charts.common.labels import label_of
from .._charts.common.methods import METHODS
from .._charts.common.separatrix import Separatrix
from .._charts.common.settings import Common
from .._charts.kinds import KINDS, WITHOUT_SEPARATRIX, keywords_of
from .._device.devices import devices
from . import edits
from .equations import typed_params
from .fields import Fields
from .parts import Message, button, grid, marked, row
from .ranges import sweepable
from .spelling import spell
from .view import CURVES, View

Edit = Callable[[View], View]
RUN = ("time", "transient", "tol", "dt", "method", "dtype", "bound", "max_steps", "inherit")
ONLY_FOR_FLOWS = ("tol", "dt", "method", "section", "strobe")
CHOICES = {"method": METHODS, "dtype": ("float64", "float32")}  # the first is the default
WIDE = ("section", "symbol", "strobe", "starts", "observe")
MOST_BOXES = 24  # more parameters or starts than this share one box


class Controls:
    """`widget` goes under the chart, and `pages` beside it."""

    def __init__(self, submit: Callable[[Edit], None]) -> None:
        self._mistake = Message("error", "entry-error")
        mistake_in_text = Message("error", "equation-error")
        self._fields, self._text = Fields(submit, self._mistake), Fields(submit, mistake_in_text)
        self._devices = {"auto": "auto"} | {f"{d.id} ({d.name})": d.id for d in devices()}
        self._rows = [row(), row(), row(), grid(), grid(), grid()]
        # The equations are applied when their box loses the focus, as by a click on this button.
        apply = button("Apply", "Use these equations", partial(self._text.apply, "equations"))
        area = marked(self._text.area("equations", "", View.with_equations), "code")
        self.widget = marked(widgets.VBox([*self._rows[:3], self._mistake.widget]), "form")
        self.pages = {
            "Options": widgets.VBox(self._rows[3:4]),
            "Values": widgets.VBox(self._rows[4:]),
            "Equations": widgets.VBox([area, mistake_in_text.widget, row(apply)]),
        }

    def show(self, view: View) -> None:
        contents = [
            self._choices(view),
            self._axis(view, 0),
            self._axis(view, 1),
            self._options(view) + self._saddle(view),
            self._parameters(view),
            self._starts(view),
        ]
        for line, children in zip(self._rows, contents, strict=True):
            line.children = children
        self._mistake.say("")
        self._text.area("equations", view.system.text, View.with_equations)

    def fields(self) -> list[Any]:
        return self._fields.all()

    def _choices(self, view: View) -> list[Any]:
        kinds = _named(view.kinds())
        pictures, menu = view.pictures(), self._fields.menu
        shown = next(label for label, show in pictures.items() if show == view.show)
        curves = menu(
            "curves", "curves", CURVES, view.curves or "", partial(edits.with_choice, "curves")
        )
        curves.disabled = not view.is_plane_of_parameters
        device = view.option("device")
        return [
            menu("kind", "chart", kinds, view.kind, edits.with_kind),
            menu("show", "show", _named(pictures), shown, edits.with_picture),
            curves,
            menu("device", "device", self._devices, device, partial(edits.with_choice, "device")),
        ]

    def _axis(self, view: View, position: int) -> list[Any]:
        key, fields = ("horizontal", "vertical")[position], self._fields
        system, axis = view.system, view.axes[position] if position < len(view.axes) else None
        params = [] if view.kind == "basins" else sweepable(system)
        names = {label_of(system, name): name for name in (*params, *system.variables)}
        names = {"(none)": "", **names} if position else names
        menu = fields.menu(
            key, key, names, axis.name if axis else "", partial(edits.with_name, position)
        )
        if not axis:
            return [menu]
        values = {"from": axis.first, "to": axis.last, "points": axis.points}
        boxes = [
            fields.box(f"{key}-{part}", part, value, partial(edits.with_extent, position, part))
            for part, value in values.items()
        ]
        log = fields.tick(f"{key}-log", "log", axis.is_log, partial(edits.with_scale, position))
        return [menu, *boxes, log]

    def _options(self, view: View) -> list[Any]:
        """A field for each keyword of the kind. The start stands for x0 and for a guess."""
        taken = keywords_of(view.kind)
        own = [name for name in taken if name not in (*Common._fields, "guess")]
        names = [name for name in (*RUN, *own, "observe") if name in taken]
        names += ["threshold"] * (view.kind == "angles")
        signature = inspect.signature(KINDS[view.kind].function).parameters
        usual = {name: each.default for name, each in signature.items()} | view.usual_lengths()
        usual |= {"starts": "x = -2:2, y = 0:1", "observe": "such as r = x^2 + y^2; v = x'"}
        fields = (
            self._option(view, name, usual.get(name))
            for name in sorted(names, key=WIDE.__contains__)
            if not (view.system._is_map and name in ONLY_FOR_FLOWS)
        )
        return [field for field in fields if field]

    def _option(self, view: View, name: str, usual: object) -> Any:
        key, value, choose = f"option-{name}", view.option(name), partial(edits.with_choice, name)
        if name == "inherit":
            axes = view.axes_to_inherit_along
            choices, value = {"(none)": "", **_named(axes)}, value if value in axes else ""
            return self._fields.menu(key, name, choices, value, choose) if axes else None
        if listed := CHOICES.get(name):
            return self._fields.menu(key, name, _named(listed), value or listed[0], choose)
        if name == "observe":
            value = "; ".join(edits.spell_observables(view))
        box = self._fields.box(key, name, value, partial(edits.with_option, name), usual)
        return marked(box, *["wide"] * (name in WIDE))

    def _saddle(self, view: View) -> list[Any]:
        if view.kind in WITHOUT_SEPARATRIX or view.system._delayed or view.system._is_forced:
            return []
        x0 = (view.option("x0") or Separatrix()) if view.leaves_a_saddle else None
        sides = {"the start in Values": 0, "separatrix, branch +1": 1, "separatrix, branch -1": -1}
        fields = [self._fields.menu("x0", "x0", sides, x0.branch if x0 else 0, edits.with_branch)]
        if x0:
            usual = "near the origin; or such as 1, 2, 3"
            fields.append(self._fields.box("saddle", "saddle", x0.saddle, edits.with_saddle, usual))
        return [marked(field, "wide") for field in fields]

    def _parameters(self, view: View) -> list[Any]:
        system, typed = view.system, typed_params(view.system)
        values = {name: value for name, value in system._params.items() if name not in view.names}
        if len(values) > MOST_BOXES:
            values = {name: value for name, value in values.items() if "[" not in name}
        boxes = [
            self._fields.box(
                f"parameter-{name}",
                name,
                value,
                partial(edits.with_parameter, name),
                typed.get(name, "a number"),
            )
            for name, value in values.items()
        ]
        if others := [name for name in system._params if name not in (*values, *view.names)]:
            usual = f"set some, as in {others[0]} = 1"
            box = self._fields.box("parameters", "others", None, edits.with_parameters, usual)
            boxes.append(marked(box, "wide"))
        return boxes

    def _starts(self, view: View) -> list[Any]:
        given, variables = view.system._starts, view.system.variables
        if view.leaves_a_saddle:
            return []
        if len(variables) > MOST_BOXES:
            usual = f"as typed; or such as {variables[0]} = 1, {variables[1]} = 2"
            box = self._fields.box("start", "start", dict(given), edits.with_starts, usual)
            return [marked(box, "wide")]
        return [
            self._fields.box(
                f"start-{name}",
                f"{name}(0)",
                given.get(name),
                partial(edits.with_start, name),
                spell(usual),
            )
            for name, usual in zip(variables, view.system._with(_starts={}).x0, strict=True)
            if name not in view.names
        ]


def _named(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in names}
