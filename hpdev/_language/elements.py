"""The names of a network's elements, such as x[3] and A[1,2], and arrays as their values."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._base.arguments import real_array

MOST_AXES = 4  # HP_MAX_INDICES
_ELEMENT = re.compile(r"([^\[\]]+)\[((?: *-?[0-9]{1,10} *,){0,3} *-?[0-9]{1,10} *)\]('*)")


class Element(NamedTuple):
    stem: str
    indices: tuple[int, ...]
    primes: int

    def __str__(self) -> str:
        return f"{self.stem}[{','.join(map(str, self.indices))}]" + "'" * self.primes


def read_element(name: str) -> Element | None:
    """The primes may stand on either side of the brackets."""
    if not (match := _ELEMENT.fullmatch(name)):
        return None
    stem = match[1].rstrip("'")
    primes = len(match[1]) - len(stem) + len(match[3])
    return Element(stem, tuple(map(int, match[2].split(","))), primes)


def is_plain_name(name: str) -> bool:
    """Whether it is a name or an element, without primes."""
    element = read_element(name)
    return element.stem.isidentifier() and not element.primes if element else name.isidentifier()


def frozen_array(value: ArrayLike, what: str) -> NDArray[np.float64]:
    """A read-only copy. SciPy's sparse matrices are made dense."""
    array = np.array(real_array(getattr(value, "toarray", lambda: value)(), what), order="C")
    if array.ndim > MOST_AXES:
        raise ValueError(f"{what} can have at most {MOST_AXES} axes, not {array.ndim}")
    if not np.isfinite(array).all():
        raise ValueError(f"{what} must hold finite numbers")
    array.flags.writeable = False
    return array


def entry_of(array: NDArray[np.float64] | None, element: Element | None) -> float | None:
    """The entry at an element's indices, which count from 1, if the array has it."""
    if array is None or element is None or array.ndim != len(element.indices):
        return None
    pairs = zip(element.indices, array.shape, strict=True)
    if not all(1 <= index <= length for index, length in pairs):
        return None
    return float(array[tuple(index - 1 for index in element.indices)])


def spread(name: str, value: object, variables: Iterable[str]) -> dict[str, object]:
    """The starts that x0={"x": values} gives x[1], x[2] and so on; none if there are no such.

    They go by their indices, whatever the order of the equations.
    """
    stem = name.rstrip("'")
    primes = len(name) - len(stem)
    elements = (read_element(each) for each in variables if each.startswith(stem + "["))
    own = sorted(each for each in elements if each and each.primes == primes)
    if not own:
        return {}
    values = real_array(value, f"x0[{name!r}]").squeeze()  # type: ignore[arg-type]
    if values.size not in (1, len(own)):
        raise ValueError(f"x0[{name!r}] has {values.size} numbers, but {name} has {len(own)}")
    lengths = (len(set(axis)) for axis in zip(*(each.indices for each in own), strict=False))
    shape = tuple(length for length in lengths if length > 1)
    if values.ndim > 1 and values.shape != shape:
        raise ValueError(f"x0[{name!r}] has the shape {values.shape}, but {name} has {shape}")
    starts = np.broadcast_to(values.ravel(), len(own)).tolist()
    return dict(zip(map(str, own), starts, strict=True))
