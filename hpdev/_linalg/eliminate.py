"""The reduced echelon form of any system, and all that follows from it."""

import numbers
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.errors import IllConditionedWarning, warn_caller
from .._device.device_array import DeviceArray, Operand
from . import eliminate_text, reducing
from .labels import labels_of, require_aligned
from .matrices import Input, elimination_type, refuse_too_many_rows
from .rationals import Numbers, read_numbers
from .reducing import Doubt, Echelon
from .whole_floats import checked_exactly

_DEFAULT_TOL = -1.0  # the core's value for the default


class Elimination:
    """What `eliminate` found. Printing it says in words what the system's solutions are.

    Attributes
    ----------
    rank : int
        The number of pivots.
    rref : (m, n) ndarray or DeviceArray
        The reduced row echelon form of `a` alone. It is read-only.
    pivots, free : ndarray of int
        The numbers of the columns with a pivot, and of those without, from 0.
    consistent : bool
        Whether every column of `b` has a solution.
    solution : (n,) or (n, k) ndarray or DeviceArray, or None
        The solution whose free unknowns are 0; None unless the system is consistent.
    doubt : Doubt or None
        Another verdict that the same numbers allow; None if this one is certain.
    """

    doubt: Doubt | None = None

    def __init__(self, found: Echelon, a: Operand, b: Operand, has_b: bool) -> None:
        self.rref: Any = found.rref
        self.pivots: NDArray[np.int64] = found.pivots
        self.rank = len(self.pivots)
        self.free: NDArray[np.int64] = np.delete(np.arange(self.rref.shape[1]), self.pivots)
        self.consistent = found.consistent
        self.doubt = found.doubt
        self.solution: Any = found.solution if found.consistent else None
        self._has_b, self._is_exact = has_b, found.is_exact
        self._has_many = found.solution.shape[1:] not in ((), (1,))
        self._system = eliminate_text.copy_if_written_out(a, b)
        # The null space is made from these later.
        self._own_rref, self._own_pivots = found.rref, found.pivots.copy()
        if isinstance(self.rref, DeviceArray):
            self.rref._storage.read_only = True
        else:
            self.rref.flags.writeable = False

    @property
    def certain(self) -> bool:
        """Whether the numbers decide `rank` and `consistent`. If they do not, see `doubt`."""
        return self.doubt is None

    @cached_property
    def nullspace(self) -> Any:
        """An n x (n - rank) basis of the solutions of ``a @ x = 0``, made when first asked for.

        Column i has a 1 for the unknown ``free[i]``, and 0 for the other free ones.
        """
        return reducing.null_space(self._own_rref, self._own_pivots)

    def __repr__(self) -> str:
        return eliminate_text.as_text(self)

    def _repr_html_(self) -> str:
        return eliminate_text.as_html(self)


def eliminate(
    a: Input, b: Input | None = None, *, tol: float | None = None, device: Any = None
) -> Elimination:
    """Bring the system ``a @ x = b``, of any shape and rank, to reduced echelon form.

    Parameters
    ----------
    a : (m, n) array_like
        One matrix. The results' types are as in `solve`. Integers and fractions, in a SymPy matrix
        too, get an exact rank, exact pivots and, if `b` is of them as well, an exact verdict. So
        do floats that are all small whole numbers, though not exact pivots. Short decimals get an
        exact rank.
    b : (m,) or (m, k) array_like, optional
        One right side, or several in columns. The default is zero.
    tol : float, optional
        What counts as zero, as a share of the largest entry: of `a` for a pivot, and of each
        eliminated column of `b` for what is left of it. Give the accuracy of measured data here,
        with a margin. The default follows the rounding errors of the elimination, and does not
        depend on the units of any row or column.
    device : str or Device, optional
        Where to compute, as in `matmul`.

    Raises
    ------
    ValueError
        If the input has a NaN or an infinity, or a result overflows. Also if `a` and `b` are of
        pandas or xarray, and the labels of their rows disagree.

    Warns
    -----
    IllConditionedWarning
        If the numbers allow another verdict too, as when the smallest entries may be rounding
        errors. The warning names both verdicts, and the result's `certain` is False.

    Notes
    -----
    Blocked Gaussian elimination with partial pivoting, from the left column to the right, after
    scaling by powers of two. Exact verdicts come from elimination modulo primes, on the host.
    """
    share, (matrix, exact) = _as_tol(tol), read_numbers(a, "a")
    if matrix.ndim != 2:
        raise np.linalg.LinAlgError(f"a must be one matrix, but has shape {matrix.shape}")
    refuse_too_many_rows(matrix, reducing.PROBE_ROWS)
    sides = _as_right_sides(b, matrix)
    require_aligned(labels_of(a), labels_of(b), -2)
    if tol is not None or matrix.size == 0:
        exact = None
    dtype = elimination_type(matrix, matrix if b is None else sides.rounded)
    seeks_doubt = exact is None or sides.exact is None
    found = reducing.reduce(matrix, sides.rounded, dtype, share, seeks_doubt, device)
    if exact is not None:
        found = reducing.make_exact(found, exact, sides)
    elif tol is None and matrix.size > 0:
        found = checked_exactly(found, matrix, sides.rounded, b is not None)
    if doubt := found.doubt:
        verdict = eliminate_text.rank_and_consistency(len(found.pivots), found.consistent)
        other = eliminate_text.other_verdict(doubt)
        warn_caller(f"the system has {verdict}. But {other}", IllConditionedWarning)
    return Elimination(found, matrix, sides.rounded, b is not None)


def _as_right_sides(value: Input | None, a: Operand) -> Numbers:
    rows = a.shape[0]
    b = read_numbers(np.broadcast_to(False, rows) if value is None else value, "b")
    if b.rounded.ndim not in (1, 2) or b.rounded.shape[0] != rows:
        raise ValueError(
            f"b has shape {b.rounded.shape}, but a has {rows} rows: "
            f"b must be ({rows},) or ({rows}, k)"
        )
    return b


def _as_tol(tol: object) -> float:
    if tol is None:
        return _DEFAULT_TOL
    if isinstance(tol, bool) or not isinstance(tol, numbers.Real):
        raise TypeError(f"tol must be a real number or None, not {tol!r}")
    if not 0 <= float(tol) < 1:
        raise ValueError(f"tol is a share of the largest entry, from 0 to under 1, not {tol!r}")
    return float(tol)
