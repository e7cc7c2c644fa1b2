"""Menus and boxes that show a state, and turn each change into an edit of that state."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

import ipywidgets as widgets

from .parts import Message, describe, marked
from .spelling import spell_entry

State = TypeVar("State")
Entry = Callable[[State, Any], State]  # applies a field's value to a state


class Fields(Generic[State]):
    """Each is made once and kept under a key, because a rebuilt widget would lose the focus."""

    def __init__(self, submit: Callable[[Callable[[State], State]], None], errors: Message) -> None:
        self._submit, self._errors = submit, errors
        self._fields: dict[str, Any] = {}
        self._edits: dict[str, Entry[State]] = {}
        self._shown: dict[str, object] = {}  # what the state last put into each
        self._typing: str | None = None  # the key of the field whose edit is being applied

    def all(self) -> list[Any]:
        """Returns every field made so far, including those that are not on the screen now."""
        return list(self._fields.values())

    def menu(
        self, key: str, label: str, options: Mapping[str, Any], value: Any, edit: Entry[State]
    ) -> Any:
        menu = self._field(key, widgets.Dropdown, edit, description=label)
        if list(menu.options) != list(options.items()):
            self._set(key, "options", list(options.items()))  # which selects the first of them
        return self._set(key, "value", value)

    def tick(self, key: str, label: str, value: bool, edit: Entry[State]) -> Any:
        self._field(key, widgets.Checkbox, edit, description=label, indent=False)
        return self._set(key, "value", value)

    def box(
        self, key: str, label: str, value: object, edit: Entry[State], usual: object = None
    ) -> Any:
        """An entry such as 2*pi stays as it was typed, until its value changes."""
        box = self._field(key, widgets.Text, edit, description=label, continuous_update=False)
        box.placeholder, box.tooltip = spell_entry(usual) or "default", label
        text = spell_entry(value)
        if key == self._typing and box.value.strip():
            box.spelling = (text, box.value)
        meant, typed = getattr(box, "spelling", (text, text))
        return self._set(key, "value", typed if meant == text else text)

    def area(self, key: str, text: str, edit: Entry[State]) -> Any:
        """Text with a mistake stays in its box until the state has another."""
        area = self._field(key, widgets.Textarea, edit, continuous_update=False)
        if self._shown.get(key) != text:
            self._shown[key] = text
            self._set(key, "value", text)
            self._errors.say("")
        return area

    def apply(self, key: str) -> None:
        edit, value, self._typing = self._edits[key], self._fields[key].value, key
        try:
            self._submit(lambda state: edit(state, value))
        except (ValueError, TypeError) as problem:
            self._errors.say(describe(problem))
        else:
            self._errors.say("")
        finally:
            self._typing = None

    def _field(self, key: str, kind: type, edit: Entry[State], **looks: object) -> Any:
        if key not in self._fields:
            field = self._fields[key] = marked(kind(**looks), key, "field")
            field.on_value = lambda _: self.apply(key)
            field.observe(field.on_value, "value")
        self._edits[key] = edit
        return self._fields[key]

    def _set(self, key: str, trait: str, value: object) -> Any:
        """Changes a field without treating that as the user's edit."""
        field = self._fields[key]
        field.unobserve(field.on_value, "value")
        setattr(field, trait, value)
        field.observe(field.on_value, "value")
        return field
