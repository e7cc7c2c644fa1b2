"""Colours for words and periods. A word or a short period has the same one in every chart."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

# These matrices convert from Oklab (Björn Ottosson, 2020), a colour space in which equal distances
# look about equally different.
CONES_FROM_LAB = [[1, 0.39634, 0.21580], [1, -0.10556, -0.06385], [1, -0.08948, -1.29149]]
RGB_FROM_CONES = [
    [4.07674, -3.30771, 0.23097],
    [-1.26844, 2.60976, -0.34132],
    [-0.00420, -0.70342, 1.70761],
]

GAMMA = 2.2  # of a display

# A word is hashed to a place on a circle of TURN units, by one step for each bit that is set.
TURN = 2**16
ORIGIN = 5 * TURN // 8  # from here, sums of quarter turns stay away from where the circle wraps
# The steps of the leading symbols. They set the commonest words far apart: 1111, 1000, 1010, ...
FAMILY_STEPS = (0.34, 0.7, 0.47, 0.46, 0.68, 0.36, 0.65)
# In a larger alphabet, a symbol takes its value times a step. Those of the shade are each far from
# a whole turn, and so are their doubles and triples.
SHADE_STEPS = (0.382, 0.618, 0.276, 0.724)
LEADING_OF_LARGER_ALPHABET = 3

# The colours of a key, and of periods 1, 2, 3, ... An eye cannot tell many more apart.
KEY_COLOURS = (
    *("#2f6db5", "#f5c63c", "#d7352b", "#7b3fa0", "#8fd14f", "#22b8cf", "#f08bc0", "#f5821f"),
    *("#0b5d5b", "#b5179e", "#a9a0f0", "#7a1528", "#1b2478", "#7be8c0", "#ffb59a", "#a3a516"),
)


def word_colours(packed: NDArray[np.uint8], length: int, bits: int = 1) -> NDArray[np.float64]:
    """RGB for words whose symbols are packed in so many bits each.

    Every symbol changes the shade. Only the leading ones move the hue far, so where words change
    from one point to the next, their family still shows.
    """
    if bits == 1:
        family = _hash_to_circle(_switches(packed[..., :1]), np.array(FAMILY_STEPS[:length]))
    else:
        leading = np.array(FAMILY_STEPS[: min(length, LEADING_OF_LARGER_ALPHABET)])
        family = _hash_to_circle(packed, _by_bit(leading, bits))
    tint = _hash_to_circle(packed, _by_bit(1 / 2 + _jitter(b"tint", length) / 6, bits))
    return _palette(0.8 * family + 0.2 * tint, word_shades(packed, length, bits))


def word_shades(packed: NDArray[np.uint8], length: int, bits: int = 1) -> NDArray[np.float64]:
    """A number in [0, 1) for each word, which differs by 0.2 or more between neighbours.

    Across a homoclinic curve of a symmetric system, all symbols flip from some place on: that is
    one switch between 0 and 1 more or less. A single flipped symbol changes two switches in a row,
    and steps of a half and a quarter cannot cancel.

    With more symbols, the neighbours are the words in which one symbol is up to 2 more or less.
    """
    if bits > 1:
        choices = (2 * _jitter(b"step", length) + 2).astype(int)
        steps = np.array(SHADE_STEPS)[choices] + _jitter(b"shade", length) / 100
        return _hash_to_circle(packed, _by_bit(steps, bits))
    steps = np.resize([1 / 2, 1 / 4], length)[::-1] + _jitter(b"shade", length) / 40
    return _hash_to_circle(_switches(packed), steps)


def period_colours(periods: list[int]) -> list[str]:
    """Returns a colour for each of a key's periods. Long ones take those that are left over."""
    own = dict(enumerate(KEY_COLOURS, start=1))
    spare = (colour for period, colour in own.items() if period not in periods)
    return [own.get(period) or next(spare) for period in periods]


def _by_bit(steps: NDArray[np.float64], bits: int) -> NDArray[np.float64]:
    """Returns the step of each bit, for symbols that take their value times these steps."""
    return np.outer(steps, 2.0 ** np.arange(bits)).ravel()


def _switches(packed: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Returns packed bits that are set where a symbol differs from the one before it."""
    previous = packed << 1
    previous[..., 1:] |= packed[..., :-1] >> 7
    return np.asarray(packed ^ previous, np.uint8)


def _jitter(seed: bytes, count: int) -> NDArray[np.float64]:
    """Returns fixed pseudo-random numbers in [-1, 1).

    They come from a hash, because NumPy's generators may change between versions.
    """
    return np.asarray(np.frombuffer(hashlib.shake_128(seed).digest(2 * count), "<i2") / 2**15)


def _hash_to_circle(packed: NDArray[np.uint8], steps: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns the sum of steps[n] over the set bits n, modulo 1. Integers keep the sum exact."""
    weights = (steps * TURN).astype(int)
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    total = np.full(packed.shape[:-1], ORIGIN)
    for first in range(0, len(weights), 8):
        part = weights[first : first + 8]
        total += (bits[:, : len(part)] @ part)[packed[..., first // 8]]
    return np.asarray(total % TURN / TURN)


def _palette(place: NDArray[Any], shade: NDArray[Any]) -> NDArray[np.float64]:
    """Returns RGB for a place among the hues and a shade, both from 0 to 1.

    The hues run from teal through violet to red, and in light shades on to yellow. That leaves
    grey, green and brown to the points that failed.
    """
    lightness, chroma = 0.36 + 0.58 * shade, 0.14 - 0.03 * shade
    hue = np.radians(205 - 25 * shade + place * (175 + 125 * shade))
    lab = np.stack([lightness, chroma * np.cos(hue), chroma * np.sin(hue)], axis=-1)
    linear = ((lab @ np.transpose(CONES_FROM_LAB)) ** 3 @ np.transpose(RGB_FROM_CONES)).clip(0, 1)
    return np.asarray(linear ** (1 / GAMMA))
