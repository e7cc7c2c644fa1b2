"""Draws the manual's three charts of the Shimizu-Morioka system, in about two minutes on two cores.

    python examples/gallery.py [folder]

The pictures replace those in docs/, unless another folder is given.
"""

import io
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image  # comes with matplotlib

import hpdev

SYSTEM = hpdev.systems.shimizu_morioka


def window(across: int, up: int) -> dict[str, np.ndarray]:
    return {"alpha": np.linspace(0.01, 0.7, across), "lambda": np.linspace(0.3, 1.5, up)}


def save_picture(chart, path: Path, **style) -> None:
    figure = Figure(figsize=(7, 5.5), layout="constrained")
    chart.plot(figure.add_subplot(), **style)
    # Drawn at twice the size and averaged, so that stripes finer than a pixel do not turn to grain.
    large = io.BytesIO()
    figure.savefig(large, format="png", dpi=300)
    Image.open(large).convert("RGB").reduce(2).save(path, quality=85, subsampling=0, optimize=True)
    print(f"{path}: {chart}")


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    exponents = hpdev.lyapunov(SYSTEM, window(600, 480), count=1, dtype="float32")
    save_picture(exponents, folder / "shimizu-morioka.jpg")
    angles = hpdev.angles(SYSTEM, window(400, 320), time=4000, dtype="float32")
    save_picture(angles, folder / "shimizu-morioka-angles.jpg", vmin=1e-3)
    words = hpdev.kneadings(SYSTEM, window(1500, 1200), length=10)
    save_picture(words, folder / "shimizu-morioka-kneadings.jpg")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "docs")
