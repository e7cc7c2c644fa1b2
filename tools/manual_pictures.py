"""Draws the pictures in docs/pictures/, by running the examples that they follow in the manual.

    python tools/manual_pictures.py [page ...]

Without a page, such as docs/delays.md, it draws them all, in about a minute on two cores.
"""

import contextlib
import io
import re
import sys
import tempfile
from pathlib import Path

from matplotlib import pyplot
from PIL import Image  # comes with matplotlib

DOCS = Path(__file__).resolve().parents[1] / "docs"
EXAMPLE_OR_PICTURE = re.compile(
    r"(?<!-->\n)^```python\n(?P<code>(?s:.*?))^```$|\]\((?P<picture>pictures/[\w-]+\.png)\)",
    re.MULTILINE,
)
COLOURS = 96  # a palette makes a file a quarter of the size


def save_figure(path: Path) -> None:
    drawn = io.BytesIO()
    pyplot.savefig(drawn, format="png", dpi=100)
    pyplot.close("all")
    picture = Image.open(drawn).convert("RGB")
    picture.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=2).save(path, optimize=True)
    print(f"{path.name}: {path.stat().st_size // 1024} KB")


def draw_page(text: str) -> None:
    """Runs a page's examples in one namespace and an empty folder, up to its last picture."""
    namespace, waiting = {}, []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for found in EXAMPLE_OR_PICTURE.finditer(text):
            if found["code"]:
                waiting.append(found["code"])
            else:
                exec("".join(waiting), namespace)
                waiting.clear()
                save_figure(DOCS / found["picture"])


if __name__ == "__main__":
    pyplot.switch_backend("agg")
    for page in list(map(Path, sys.argv[1:])) or sorted(DOCS.glob("*.md")):
        draw_page(page.read_text("utf-8"))
