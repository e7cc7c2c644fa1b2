"""What the examples of a manual need to run in a test."""

import pytest

import hpdev
from support.availability import missing

FEW = 5  # points on an axis


@pytest.fixture
def _small_explorers(monkeypatch):
    """Each is finished before the example goes on, as it is by the time a user runs a next cell."""
    try:
        from matplotlib import pyplot

        from hpdev._explorer import axis
    except ImportError as problem:
        missing("libraries", str(problem))
    opened = []

    def explore(*arguments, real=hpdev.explore, **options):
        opened.append(explorer := real(*arguments, **options))
        explorer.wait()
        return explorer

    # A dataclass has taken its defaults by now, so a change of the constant would do nothing.
    start = axis.Axis.__init__
    few = tuple(FEW if each == axis.USUAL_POINTS else each for each in start.__defaults__)
    monkeypatch.setattr(start, "__defaults__", few)
    monkeypatch.setattr(hpdev, "explore", explore)
    yield
    while opened:
        opened.pop().close()
    pyplot.close("all")
