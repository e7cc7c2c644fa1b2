"""The chart's place in the browser. map.js is the other half."""

from pathlib import Path

import anywidget
import traitlets


class Map(anywidget.AnyWidget):
    """It sends the messages "move", "hover", "click", "enter" and "leave"."""

    _esm = Path(__file__).with_name("map.js").read_text()
    _css = Path(__file__).with_name("map.css").read_text()

    picture: "traitlets.Dict[str, object]" = traitlets.Dict().tag(sync=True)
    # What the picture is to become, and the gesture that this answers.
    window: "traitlets.Dict[str, object]" = traitlets.Dict().tag(sync=True)
    marker: "traitlets.List[float]" = traitlets.List().tag(sync=True)
    reading = traitlets.Unicode().tag(sync=True)
    is_stale = traitlets.Bool().tag(sync=True)  # it is not of what the controls say
