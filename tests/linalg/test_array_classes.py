"""Operands that are more than arrays: np.matrix, labelled data and sparse matrices."""

import importlib

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import hpdev
from support.availability import missing

A, V = np.array([[2.0, 1], [5, 3]]), np.array([1.0, 10])
M = A.view(np.matrix)


def library(name):
    try:
        return importlib.import_module(name)
    except ImportError as problem:
        missing("libraries", str(problem))


@pytest.mark.parametrize(
    ("name", "operands"),
    [("matmul", pair) for pair in [(M, M), (M, A), (A, M), (M, V), (V, M)]]
    + [("solve", pair) for pair in [(M, M), (M, A), (A, M), (M, V)]]
    + [("inv", (M,)), ("det", (M,))],
)
def test_a_matrix_comes_back_where_numpy_gives_one(name, operands):
    result, expected = (getattr(each, name)(*operands) for each in (hpdev, np.linalg))
    assert (type(result), result.shape) == (type(expected), expected.shape)
    assert_allclose(result, expected, atol=1e-14)


def test_where_no_matrix_comes_back():
    assert type(hpdev.matmul(M, M, subok=False)) is np.ndarray
    assert type(hpdev.matmul(M, np.ones((3, 2, 2)))) is np.ndarray


@pytest.mark.parametrize("kind", [scipy.sparse.csr_array, scipy.sparse.dok_matrix])
def test_sparse_matrices_are_told_of_toarray(kind):
    for function in (hpdev.inv, hpdev.det, hpdev.lu_factor, hpdev.eliminate, hpdev.to_device):
        with pytest.raises(TypeError, match=r"a\.toarray\(\)"):
            function(kind(A))
    for function in (hpdev.matmul, hpdev.solve):
        with pytest.raises(TypeError, match=r"b\.toarray\(\)"):
            function(A, kind(A))


def test_pandas_labels_must_agree():
    pandas = library("pandas")
    frame = pandas.DataFrame(A, index=["p", "q"], columns=["dims", "indexes"])
    x, y = pandas.Series(V, frame.columns), pandas.Series(V, frame.index)
    assert_allclose(hpdev.matmul(frame, x), frame @ x)
    assert_allclose(hpdev.matmul(y, frame), y @ frame)
    assert_allclose(hpdev.matmul(frame, V), A @ V)
    assert_allclose(hpdev.matmul(frame, y, axes=[(1, 0), 0, 0]), y @ frame)
    assert_allclose(hpdev.gemm(frame, frame, trans_a="T"), frame.T @ frame)
    assert_allclose(hpdev.solve(frame, y), np.linalg.solve(A, V))
    assert_allclose(hpdev.solve(frame, x, transposed=True), np.linalg.solve(A.T, V))
    for refused in (
        lambda: hpdev.matmul(frame, x[::-1]),
        lambda: hpdev.matmul(x, x[::-1]),
        lambda: hpdev.matmul(frame, x, axes=[(1, 0), 0, 0]),
        lambda: hpdev.gemm(frame, frame),
        lambda: hpdev.solve(frame, frame[::-1]),
        lambda: hpdev.solve(frame, y, transposed=True),
    ):
        with pytest.raises(ValueError, match=r"labelled differently.*' against '.*position 0"):
            refused()


def test_xarray_names_and_coordinates_must_agree():
    array = library("xarray").DataArray
    a = array([A, 2 * A], dims=("t", "i", "j"), coords={"t": [0, 1], "j": [5, 6]})
    b = a.rename(j="k").rename(i="j")
    v = array(V, coords={"j": [5, 6]})
    assert_allclose(hpdev.matmul(a, v), a @ v)
    assert_allclose(hpdev.matmul(a, b), a.values @ b.values)
    for other, message in [
        (v[::-1], "5 against 6"),
        (a, "'j' against 'i'"),
        (b[::-1], "0 against 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            hpdev.matmul(a, other)
