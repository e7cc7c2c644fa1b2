"""Pictures of kneading charts."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_hex
from matplotlib.ticker import MaxNLocator

from ..._base.arguments import whole_number
from ..kneadings import KneadingChart
from .colours import KEY_COLOURS, word_colours, word_shades
from .drawing import WHITE, Canvas, given, scales_of
from .keys import add_side_key
from .observed import draw_observed
from .periods import draw_periods

LONGEST_SHORT_WORD = 256  # by default, a map of longer words shows their periods
SYMBOL_COLOURS = ("#f5c63c", "#27408b", *KEY_COLOURS[2:12])  # more symbols get a colour bar
MOST_KEYS_ABOVE = 5  # the key of a larger alphabet stands beside the picture
CHOICES = "'word', 'invariant', 'period' or 'complexity'"


def draw(
    chart: KneadingChart,
    ax: Axes | None,
    show: str | None,
    start: int | None,
    stop: int | None,
    style: dict[str, Any],
) -> Axes:
    length, style = chart.settings["length"], given(style)
    if show not in (None, "word", "invariant", "period", "complexity"):
        return draw_observed(chart, ax, show, style, CHOICES)
    is_long = length > LONGEST_SHORT_WORD and len(scales_of(chart)) == 2
    if is_long and show is None and start is None and stop is None:
        show, start = "period", length // 2  # by then, most orbits have settled
    window = _read_window(length, start, stop)
    canvas, words = Canvas(chart, ax), _cut(chart, window)
    _draw_words(canvas, words, show, style)
    canvas.mark_where(words._arrays["reached"] < len(window), "incomplete", WHITE)
    if canvas.is_plane or show not in (None, "word"):
        first = words.settings["skip"] + 1
        canvas.add_note(f"symbols {first} to {first + len(window) - 1}")
    return canvas.finish()


def _read_window(length: int, start: int | None, stop: int | None) -> range:
    start = 0 if start is None else whole_number("start", start, least=0)
    stop = length if stop is None else whole_number("stop", stop, least=1)
    if not start < stop <= length:
        raise ValueError(
            f"start={start} and stop={stop} must pick some of the {length} stored symbols"
        )
    return range(start, stop)


def _cut(chart: KneadingChart, window: range) -> KneadingChart:
    """Returns the chart of a part of each word. It shifts the packed bits, to save memory."""
    length, bits = len(window), chart._symbol_bits
    if length == chart.settings["length"]:
        return chart
    (first, shift), size = divmod(window.start * bits, 8), (length * bits + 7) // 8
    source = chart._arrays["packed"][..., first : first + size + 1]
    packed = source[..., :size] >> shift
    packed[..., : source.shape[-1] - 1] |= source[..., 1:] << (8 - shift)
    packed[..., -1] &= 255 >> (-length * bits % 8)
    reached = (chart._arrays["reached"] - window.start).clip(0, length)
    settings = chart.settings | {"length": length, "skip": chart.settings["skip"] + window.start}
    arrays = {**chart._arrays, "packed": packed, "reached": reached}
    return KneadingChart(chart.system, chart.axes, settings, arrays)


def _draw_words(
    canvas: Canvas, words: KneadingChart, show: str | None, style: dict[str, Any]
) -> None:
    if show == "invariant":
        canvas.quantity(words.invariant(), "kneading invariant", style)
    elif show == "complexity":
        canvas.quantity(words.complexity, "Lempel-Ziv complexity", style)
    elif show == "period":
        draw_periods(canvas, words.period, style)
        is_complete = words._arrays["reached"] == words.settings["length"]
        canvas.mark_where(is_complete & (words.period == 0), "no period")
    elif canvas.is_plane:
        look = word_shades if "cmap" in style else word_colours
        limits = {"vmin": 0, "vmax": 1} if "cmap" in style and "norm" not in style else {}
        packed, length = words._arrays["packed"], words.settings["length"]
        canvas.paint(look(packed, length, words._symbol_bits), limits | style)
    else:
        _paint_symbols(canvas, words, style)


def _paint_symbols(canvas: Canvas, words: KneadingChart, style: dict[str, Any]) -> None:
    edges = words.settings["skip"] + np.arange(words.settings["length"] + 1) + 0.5
    symbols, has_key = np.arange(words.alphabet), words.alphabet <= len(SYMBOL_COLOURS)
    palette = ListedColormap(SYMBOL_COLOURS[: words.alphabet]) if has_key else "plasma"
    style = {"cmap": palette, "vmin": 0, "vmax": words.alphabet - 1, **style}
    mesh = canvas.paint_columns(np.ma.masked_less(words.symbols, 0), edges, style)
    colours = list(map(to_hex, mesh.to_rgba(symbols)))
    if not has_key:
        canvas.add_bar(mesh, symbols, "symbol").locator = MaxNLocator(integer=True)
    elif words.alphabet > MOST_KEYS_ABOVE:
        add_side_key(canvas.ax, "symbol", list(map(str, symbols)), colours)
    else:
        for symbol, colour in enumerate(colours):
            canvas.add_key(str(symbol), colour)
    canvas.ax.set_ylabel("place in the word")
    canvas.ax.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
