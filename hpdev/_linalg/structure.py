"""SciPy's `assume_a`: the full matrix that a part of `a` stands for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._device.device_array import DeviceArray, Operand
from .._device.host_memory import require_memory

# SciPy finds the band of a "banded" matrix by itself, so it reads all of it.
_WHOLE = ("general", "gen", "banded")
# How many diagonals are read below the main one, and above it. None is all of them.
_BANDS = {
    "diagonal": (0, 0),
    "tridiagonal": (1, 1),
    "upper triangular": (0, None),
    "lower triangular": (None, 0),
}
_SYMMETRIC = ("symmetric", "sym")
_HERMITIAN = ("hermitian", "her", "positive definite", "pos")
_NAMES = (*_WHOLE, *_BANDS, *_SYMMETRIC, *_HERMITIAN)


def assumed(a: Operand, assume_a: str, lower: bool, checks_finite: bool) -> Operand:
    """The matrices that SciPy takes `a` for. As there, the check covers the unread part too."""
    if not isinstance(assume_a, str) or assume_a not in _NAMES:
        names = ", ".join(map(repr, _NAMES))
        raise ValueError(f"assume_a must be None or one of {names}, not {assume_a!r}")
    if assume_a in _WHOLE:
        return a
    if isinstance(a, DeviceArray):
        raise TypeError(
            f"assume_a={assume_a!r} needs a on the host: pass a.numpy(), or leave assume_a out "
            "if the whole matrix is filled in"
        )
    if not a.size:
        return a
    require_memory(f"the copy of a for assume_a={assume_a!r}", 2 * a.nbytes + a.size)
    if checks_finite and not np.isfinite(a).all():
        raise ValueError("a contains NaN or infinity: check_finite=False skips what is not read")
    if assume_a in _BANDS:
        return _band(a, *_BANDS[assume_a])
    return _mirrored(a, lower, assume_a in _HERMITIAN and a.dtype.kind == "c")


def _band(a: NDArray[Any], below: int | None, above: int | None) -> NDArray[Any]:
    a = a if below is None else np.triu(a, -below)
    return a if above is None else np.tril(a, above)


def _mirrored(a: NDArray[Any], lower: bool, conjugates: bool) -> NDArray[Any]:
    is_read = np.tri(a.shape[-1], dtype=bool)
    full = np.where(is_read if lower else is_read.T, a, a.mT.conj() if conjugates else a.mT)
    if conjugates:  # LAPACK does not read the imaginary parts of a Hermitian diagonal
        diagonal = np.arange(a.shape[-1])
        full.imag[..., diagonal, diagonal] = 0
    return full
