"""Works the explorer's widgets as a browser would."""

import re
import threading
import time

import numpy as np
from numpy.testing import assert_array_equal

PLANE = {"a": np.linspace(1.0, 1.4, 21), "b": np.linspace(0.1, 0.3, 11)}
LORENZ_PLANE = {"r": np.linspace(20, 40, 5), "sigma": np.linspace(8, 12, 5)}


def workers():
    return [thread for thread in threading.enumerate() if thread.name == "hpdev.explore"]


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def descendants(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from descendants(child)


def part(explorer, name):
    return next(each for each in descendants(explorer) if f"hpdev-{name}" in each._dom_classes)


def press(explorer, label):
    next(
        each for each in descendants(explorer) if getattr(each, "description", "") == label
    ).click()


def send(explorer, kind, **message):
    explorer._map._handle_custom_msg({"type": kind, **message}, [])


def move(explorer, *limits):
    send(explorer, "move", limits=list(limits), asked=1)


def reading_at(explorer, *place):
    send(explorer, "hover", place=list(place))
    return explorer._map.reading


def window_of(chart):
    return {name: (values[0], values[-1], len(values)) for name, values in chart.axes.items()}


def assert_same(chart, other):
    assert (type(chart), chart.system.params) == (type(other), other.system.params)
    for name, values in other.axes.items():
        assert_array_equal(chart.axes[name], values)
    for name, array in other._arrays.items():
        assert_array_equal(chart._arrays[name], array)


def assert_code_reproduces(explorer):
    chart, names = explorer.wait(), {}
    program, _ = re.split(r"(?m)^(?:ax = )?chart\.plot\(", explorer.code)
    exec(program, names)
    assert part(explorer, "program").value == explorer.code
    assert_same(names["chart"], chart)


def enter(explorer, **entries):
    for name, value in entries.items():
        part(explorer, name.replace("_", "-", 1)).value = value
        assert not part(explorer, "entry-error").value
