import pytest

import hpdev
from support.availability import missing
from support.explorer import part, send, until, workers


@pytest.fixture
def explore(monkeypatch):
    try:
        import anywidget  # noqa: F401
    except ImportError as problem:
        missing("libraries", str(problem))
    monkeypatch.setattr("hpdev._explorer.picture.DOTS_PER_INCH", 30)  # nobody looks at these
    made = []

    def make(*arguments, **options):
        made.append(hpdev.explore(*arguments, **options))
        return made[-1]

    yield make
    for explorer in made:
        explorer.close()
    until(lambda: not workers())


@pytest.fixture
def click(monkeypatch):
    """Gives the axes of the orbit, the series, the power and the exponents."""

    def click(explorer, *place, **choices):
        from hpdev._explorer import portrait

        figures = []
        monkeypatch.setattr(portrait, "png_of", lambda figure: figures.append(figure) or b"png")
        explorer.wait()
        send(explorer, "click", place=list(place))
        for name, value in choices.items():
            part(explorer, f"point-{name}").value = value
        until(lambda: "Computing" not in part(explorer, "caption").value)
        assert figures, part(explorer, "caption").value
        return figures[-1].axes

    return click
