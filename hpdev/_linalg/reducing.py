"""The core's work on an echelon form: in floating point, exactly, and the null space."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._device.call import Call
from .._device.device_array import DeviceArray, Operand, describe_arrays, to_device
from .._device.host_memory import require_memory
from . import placement
from .factoring import elimination_operations
from .placement import Cost
from .rationals import Numbers, as_limbs, on_host
from .staging import Stage

PROBE_ROWS = 8  # that the core puts under the matrix
_LEAF_COLUMNS, _PADDING_BYTES = 16, 128  # the most that the core adds to each row
_BYTES_PER_LINE = 80  # for the scale of each row and column, and its lost digits
_COPIES_OF_SIDES = 4
_WEAK_DIRECTIONS, _SPARE_VECTORS = 16, 18  # of complex numbers, which measure the distance
_EXACT_BYTES = 40  # for each entry: its limb, two residues and its result, with some to spare
IF_PRECISE = "if all entries are right to their last digit"
# For each reason in the core's hp_doubt.
_CONDITIONS = (
    None,
    "if its smallest entries are rounding errors of the largest",
    "if b was rounded a little {amount} than is assumed",
    "if some entries have lost digits, as the diagonal of P - I does",
    IF_PRECISE,
)


class Doubt(NamedTuple):
    """Another verdict that the same numbers allow.

    Attributes
    ----------
    rank : int
        The number of pivots in that verdict.
    consistent : bool
        Whether every column of `b` then has a solution.
    condition : str
        When that verdict holds, in words.
    """

    rank: int
    consistent: bool
    condition: str


class Echelon(NamedTuple):
    rref: Operand
    solution: Operand
    pivots: NDArray[np.int64]
    consistent: bool
    doubt: Doubt | None = None
    is_exact: bool = False  # whether the numbers were rounded only once, at the end


def reduce(
    a: Operand, b: Operand, dtype: np.dtype[Any], tol: float, seeks_doubt: bool, device: object
) -> Echelon:
    shape = (a.shape[1], *b.shape[1:])

    def work(stage: Stage) -> Echelon:
        rref, solution = stage.new(a.shape, dtype), stage.new(shape, dtype)
        pivots = np.empty(min(a.shape), np.int64)
        rank, consistent, doubt = _core.eliminate(
            stage.put(a), stage.put(b), tol, seeks_doubt, rref, solution, pivots, stage.place
        )
        results = stage.take(rref), stage.take(solution)
        return Echelon(*results, pivots[:rank], consistent, _as_doubt(*doubt))

    operations = elimination_operations(a) + 2 * b.size * min(a.shape)
    results = (a.size + math.prod(shape)) * dtype.itemsize
    factors = (a.size + b.size) * dtype.itemsize
    cost = Cost(operations, dtype, results, factors, _workspace(a, b, dtype))
    return placement.run("eliminate", device, (a, b), cost, work)


def _as_doubt(reason: int, rank: int, consistent: bool) -> Doubt | None:
    if (condition := _CONDITIONS[reason]) is None:
        return None
    return Doubt(rank, consistent, condition.format(amount="more" if consistent else "less"))


def _workspace(a: Operand, b: Operand, dtype: np.dtype[Any]) -> int:
    """The bytes of the scaled system, of its factors and free columns, and of a few columns."""
    m, n = a.shape
    row = n * dtype.itemsize
    row += min(_LEAF_COLUMNS, n) * dtype.itemsize + min(_PADDING_BYTES, row)
    copies = (m + min(m, n)) * n + _COPIES_OF_SIDES * (m + n) * math.prod(b.shape[1:])
    line = _BYTES_PER_LINE + 16 * (2 * min(m, n, _WEAK_DIRECTIONS) + _SPARE_VECTORS)
    return (m + PROBE_ROWS) * row + copies * dtype.itemsize + (m + n) * line


def make_exact(found: Echelon, a: Operand, b: Numbers) -> Echelon:
    """Corrects the form of integers or fractions.

    Floats in `b` may be rounded, so their verdict stands, unless it came from the wrong pivots.
    """
    title = f"eliminate of {describe_arrays(a)}"
    require_memory(title, (a.size + b.rounded.size) * _EXACT_BYTES)
    matrix = on_host(a)
    if found.doubt and found.doubt.rank != len(found.pivots):  # the rank will be beyond doubt
        found = found._replace(doubt=None)
    if b.exact is not None:
        return _corrected(title, found, matrix, on_host(b.exact))
    alone = _corrected(title, found, matrix, None)
    if np.array_equal(alone.pivots, found.pivots):
        return found._replace(rref=alone.rref)
    unclaimed = found._replace(pivots=found.pivots[:0])
    both = _corrected(title, unclaimed, matrix, on_host(b.rounded))
    return both._replace(consistent=both.consistent or found.consistent, is_exact=False)


def exact_verdict(a: NDArray[np.int64], b: NDArray[np.int64] | None) -> tuple[int, bool]:
    """The rank and the consistency. Each operand is a stack of its real and imaginary parts."""
    title = f"eliminate of {describe_arrays(a[0])}"
    sides = np.empty((*a.shape[:2], 0), int) if b is None else b
    require_memory(title, (len(a) * a.size + sides.size) * _EXACT_BYTES)
    matrix = a[0] if len(a) == 1 else np.block([[a[0], -a[1]], [a[1], a[0]]])
    sides = sides.reshape(len(matrix), sides.size // len(matrix))
    results = np.empty(matrix.shape, float), np.empty((matrix.shape[1], sides.shape[1]), float)
    pivots = np.empty(min(matrix.shape), np.int64)
    with Call(title, "cpu") as place:
        rank, consistent, _ = _core.eliminate_exactly(
            as_limbs(matrix, sides), True, 0, True, *results, pivots, place
        )
    return rank // len(a), consistent


def _corrected(title: str, found: Echelon, a: NDArray[Any], b: NDArray[Any] | None) -> Echelon:
    sides = np.empty((len(a), 0), int) if b is None else b.reshape(len(a), b.size // len(a))
    if is_complex := sides.dtype.kind == "c":  # each part is a right side of its own
        sides = np.ascontiguousarray(sides, complex).view(float)
    # Without a dtype, NumPy 2.4 keeps a reference to float64 for each new array.
    rref, solution = np.zeros(a.shape, float), np.zeros((a.shape[1], sides.shape[1]), float)
    pivots = np.resize(found.pivots, min(a.shape))
    claim = len(found.pivots), found.consistent or b is None
    with Call(title, "cpu") as place:
        rank, consistent, has_values = _core.eliminate_exactly(
            as_limbs(a, sides), False, *claim, rref, solution, pivots, place
        )
    if not has_values:
        return found._replace(consistent=consistent)
    kind = np.finfo(found.rref.dtype)
    if not (abs(rref) <= kind.max).all() or (consistent and not (abs(solution) <= kind.max).all()):
        raise ValueError(f"the exact result has entries that are too large for {kind.dtype}")
    values = solution.view(complex) if is_complex else solution
    results = (
        _like(found.rref, rref),
        found.solution if b is None else _like(found.solution, values),
    )
    return Echelon(*results, pivots[:rank], consistent, is_exact=True)


def _like(model: Operand, values: NDArray[Any]) -> Operand:
    """The values, with the shape, the type and the place of the model."""
    array = values.reshape(model.shape).astype(model.dtype, copy=False)
    return to_device(array, model.device) if isinstance(model, DeviceArray) else array


def null_space(rref: Operand, pivots: NDArray[np.int64]) -> Operand:
    """Builds the null space where `rref` is. That only moves numbers, so needs no GPU."""
    shape = (rref.shape[1], rref.shape[1] - len(pivots))

    def arrange(stage: Stage) -> Operand:
        basis = stage.new(shape, rref.dtype)
        _core.null_space(stage.put(rref), pivots, basis, stage.place)
        return stage.take(basis)

    place = rref.device if isinstance(rref, DeviceArray) else "cpu"
    row = shape[1] * rref.dtype.itemsize
    cost = Cost(0, rref.dtype, results=shape[0] * row, workspace=len(pivots) * row)
    return placement.run("nullspace", place, (rref,), cost, arrange)
