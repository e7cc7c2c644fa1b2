"""The widget that shows the chart and takes the mouse. map.js is its half in the browser."""

from pathlib import Path

import anywidget
import traitlets


class Map(anywidget.AnyWidget):
    """The state shared with map.js, which sends "move", "hover", "click", "enter" and "leave"."""

    _esm = Path(__file__).with_name("map.js").read_text("utf-8")
    _css = Path(__file__).with_name("map.css").read_text("utf-8")

    picture: "traitlets.Dict[str, object]" = traitlets.Dict().tag(sync=True)
    # The window that is being computed, with the time stamp of the gesture that asked for it.
    window: "traitlets.Dict[str, object]" = traitlets.Dict().tag(sync=True)
    marker: "traitlets.List[float]" = traitlets.List().tag(sync=True)
    reading = traitlets.Unicode().tag(sync=True)
    is_stale = traitlets.Bool().tag(sync=True)  # the picture does not match the form
