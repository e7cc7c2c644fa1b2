"""Small widgets that the explorer uses in several places."""

import html
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets


class Message:
    """Lines of plain text, which take no room while there are none."""

    def __init__(self, *classes: str) -> None:
        self.widget = marked(widgets.HTML(), "message", *classes)
        self.say("")

    def say(self, text: str) -> None:
        self.widget.value = f"<pre>{html.escape(text)}</pre>" if text else ""
        self.widget.layout.display = None if text else "none"


def marked(widget: Any, *classes: str) -> Any:
    """Gives a widget these CSS classes, each with the prefix "hpdev-"."""
    for name in classes:
        widget.add_class(f"hpdev-{name}")
    return widget


def row(*children: Any, **layout: str) -> Any:
    return widgets.HBox(
        children, layout={"flex_flow": "row wrap", "align_items": "center", **layout}
    )


def grid() -> Any:
    """Fields in as many columns as fit."""
    return marked(widgets.Box(), "grid")


def button(label: str, tooltip: str, action: Callable[[], object]) -> Any:
    made = widgets.Button(description=label, tooltip=tooltip, layout={"width": "auto"})
    made.on_click(lambda _: action())
    return made


def close_all(widget: Any) -> None:
    """Closes a widget and all its parts, which ipywidgets would otherwise keep alive."""
    for part in (
        *getattr(widget, "children", ()),
        *(getattr(widget, key, None) for key in ("layout", "style")),
    ):
        if part is not None:
            close_all(part)
    widgets.Widget.close(widget)


def describe(problem: Exception) -> str:
    """Returns an exception's message, with its type unless it is one that hpdev raises."""
    is_ours = isinstance(problem, ValueError | TypeError | RuntimeError | MemoryError)
    return str(problem) if is_ours and str(problem) else repr(problem)
