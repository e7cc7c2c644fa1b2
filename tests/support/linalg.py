"""Operands in awkward layouts, and the accuracy ratios of BLAS, LAPACK and HPL."""

import warnings

import numpy as np

import hpdev

FLOATS = [np.float32, np.float64]
COMPLEX = [np.complex64, np.complex128]
EXACT = [np.bool_, np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]


def random_array(shape, dtype=np.float64, seed=0):
    """Floats in [-1, 1], integers over their whole range, or booleans of which a tenth are true."""
    random = np.random.default_rng([seed, *shape])
    if np.dtype(dtype).kind == "f":
        return random.uniform(-1, 1, shape).astype(dtype)
    if np.dtype(dtype).kind == "c":
        return (random.uniform(-1, 1, (*shape, 2)) @ [1, 1j]).astype(dtype)
    if np.dtype(dtype).kind == "b":
        return random.random(shape) < 0.1
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def with_condition(n, condition, dtype=np.float64):
    """A dense matrix whose singular values fall geometrically from 1 to 1 / condition."""
    wide = np.promote_types(dtype, np.float64)
    u, v = (np.linalg.qr(random_array((n, n), wide, seed)).Q for seed in (1, 2))
    return (u * np.geomspace(1, 1 / condition, n) @ v).astype(dtype)


def with_flaw(a):
    """A copy whose last two equations are nearly the same, which no scaling can cure."""
    flawed = a.copy()
    flawed[..., -2:, :] = flawed[..., :, -2:] = 0
    flawed[..., -2:, -2:] = [[1, 1], [1, 1 + np.finfo(a.dtype).eps]]
    return flawed


def widened(array, real=np.float64):
    array = np.asarray(array)
    return array.astype(np.promote_types(real, array.dtype))


def _spaced(array):
    every_other = (slice(1, None, 2),) * array.ndim
    return np.ones([2 * length + 1 for length in array.shape], array.dtype)[(*every_other, ...)]


def _unaligned(array):
    return np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)


_BLANKS = {
    "C": lambda array: np.empty(array.shape, array.dtype),
    "Fortran": lambda array: np.empty(array.shape, array.dtype, order="F"),
    "reversed": lambda array: np.empty_like(array)[(*[slice(None, None, -1)] * array.ndim, ...)],
    "spaced": _spaced,
    "unaligned": _unaligned,
    "swapped": lambda array: np.empty(array.shape, array.dtype.newbyteorder()),
}
LAYOUTS = list(_BLANKS)


def laid_out(array, layout, writeable=False):
    """The same values in another layout; read-only unless asked otherwise."""
    copy = _BLANKS[layout](array)
    copy[...] = array
    copy.flags.writeable = writeable
    return copy


def product_ratio(result, a, b, alpha=1, beta=0, c=0):
    """The BLAS test ratio, which passes under 16. The reference is NumPy's product, in extended
    precision where that is quick."""
    a, b, c = (widened(x) for x in (a, b, c))
    wide = np.longdouble if a.size * b.shape[-1] < 2e6 else np.float64
    exact = alpha * (widened(a, wide) @ widened(b, wide)) + beta * widened(c, wide)
    scale = abs(alpha) * (abs(a) @ abs(b)) + abs(beta) * abs(c)
    limits = np.finfo(result.dtype)
    bound = float(limits.eps) * scale + float(limits.smallest_subnormal)
    return np.max(abs(result - exact) / bound, initial=0)


def assert_is_product(result, a, b):
    """NumPy's type and shape; its exact values for integers, and the BLAS ratio for floats."""
    expected = np.matmul(a, b)
    assert type(result) is type(expected)
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind in "fc":
        assert product_ratio(result, a, b) < 16
    else:
        np.testing.assert_array_equal(result, expected)


def residual_ratio(a, x, b):
    """HPL's scaled residual, which passes under 16: the worst of all items and right sides."""
    unit = np.finfo(x.dtype).eps / 2
    a, x, b = (widened(array) for array in (a, x, b))
    if b.ndim == 1:
        x, b = x[..., None], b[:, None]
    norm = abs(a).sum(-1).max(-1)[..., None]
    scale = unit * a.shape[-1] * (norm * abs(x).max(-2) + abs(b).max(-2))
    return np.max(abs(a @ x - b).max(-2) / scale, initial=0)


def factor_ratio(a, lu, piv):
    """LAPACK's ratio for the LU factors of one matrix, which passes under 30."""
    (m, n), k = a.shape, min(a.shape)
    permuted, factors = widened(a), widened(lu)
    for i, row in enumerate(piv):
        permuted[[i, row]] = permuted[[row, i]]
    product = (np.tril(factors[:, :k], -1) + np.eye(m, k)) @ np.triu(factors[:k])
    scale = n * np.linalg.norm(permuted, 1) * np.finfo(lu.dtype).eps
    return np.linalg.norm(product - permuted, 1) / scale


def in_spite_of_doubt(a, b=None, **options):
    with warnings.catch_warnings(action="ignore", category=hpdev.IllConditionedWarning):
        return hpdev.eliminate(a, b, **options)
