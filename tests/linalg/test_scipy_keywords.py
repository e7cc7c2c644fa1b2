"""SciPy's keywords and positions in solve, inv, det, lu_factor and lu_solve."""

import inspect

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from hpdev._linalg import factoring
from support.linalg import random_array

pytestmark = pytest.mark.once_per_backend

BANDS = ["diagonal", "upper triangular", "lower triangular"]
MIRRORS = ["sym", "her", "pos"]


def dominant(shape, dtype=np.float64):
    """Every part of it is well conditioned, and either triangle is positive definite."""
    return random_array(shape, dtype) + 20 * np.eye(shape[-1], dtype=dtype)


@pytest.mark.parametrize("name", ["solve", "inv", "det", "lu_factor", "lu_solve"])
def test_the_parameters_start_as_scipys(name):
    ours, theirs = (inspect.signature(getattr(each, name)) for each in (hpdev, scipy.linalg))
    ours, theirs = ([(p.name, p.kind) for p in each.parameters.values()] for each in (ours, theirs))
    assert ours[: len(theirs)] == theirs
    assert {kind for _, kind in ours[len(theirs) :]} == {inspect.Parameter.KEYWORD_ONLY}


@pytest.mark.parametrize("assume_a", [*BANDS, *MIRRORS, "tridiagonal", "banded", "gen", None])
@pytest.mark.parametrize("lower", [False, True])
def test_solve_reads_the_part_that_scipy_reads(device, assume_a, lower):
    for dtype, transposed in [(np.float64, False), (np.float64, True), (np.complex128, False)]:
        a, b = dominant((2, 5, 5), dtype), random_array((5, 3), dtype, 1)
        arguments = a, b, lower, False, False, True, assume_a, transposed
        expected = scipy.linalg.solve(*arguments)
        assert_allclose(hpdev.solve(*arguments, device=device), expected, atol=1e-14)


@pytest.mark.parametrize("assume_a", [*BANDS, *MIRRORS])
@pytest.mark.parametrize("lower", [False, True])
def test_inv_reads_the_part_that_scipy_reads(device, assume_a, lower):
    a = dominant((5, 5), np.complex128)
    expected = scipy.linalg.solve(a, np.eye(5), lower, assume_a=assume_a)
    result = hpdev.inv(a, assume_a=assume_a, lower=lower, device=device)
    assert_allclose(result, expected, atol=1e-14)


def test_the_unread_part_is_checked_unless_that_is_declined():
    a = np.array([[2, 1], [np.nan, 3]])
    with pytest.raises(ValueError, match="check_finite=False"):
        hpdev.solve(a, [3, 4], assume_a="sym")
    for declined in ({"check_finite": False}, {"check": False}):
        assert_allclose(hpdev.solve(a, [3, 4], assume_a="sym", **declined), [1, 1])


def test_an_indefinite_matrix_is_solved_under_pos():
    assert_allclose(hpdev.solve([[1, 2], [0, 1]], [3, 3], assume_a="pos"), [1, 1])


@pytest.mark.parametrize("assume_a", ["upper", "", 1, ["sym"]])
def test_an_unknown_structure(assume_a):
    with pytest.raises(ValueError, match="assume_a must be"):
        hpdev.inv(np.eye(2), assume_a=assume_a)


def test_keywords_with_device_arrays(device):
    a, b = dominant((5, 5), np.complex128), random_array((5,))
    held = hpdev.to_device(a, device)
    x = hpdev.solve(held, b, check_finite=False, assume_a="gen", transposed=True)
    assert_allclose(x.numpy(), np.linalg.solve(a.T, b), atol=1e-14)
    with pytest.raises(TypeError, match="needs a on the host"):
        hpdev.solve(held, b, assume_a="her")
    with pytest.raises(ValueError, match="NaN or infinity"):
        hpdev.solve(held, b * np.nan, check_finite=False)


def test_positions_and_permissions_to_overwrite(device):
    a, b = np.asfortranarray(dominant((4, 4))), random_array((4,))
    a.flags.writeable = b.flags.writeable = False
    assert_allclose(hpdev.solve(a, b, True, True, True, device=device), np.linalg.solve(a, b))
    assert_allclose(hpdev.inv(a, True, False, device=device), np.linalg.inv(a))
    assert_allclose(hpdev.det(a, True, True, device=device), np.linalg.det(a))
    factors = hpdev.lu_factor(a, True, False, device=device)
    x = hpdev.lu_solve(factors, b, 1, True, False, device=device)
    assert_allclose(x, np.linalg.solve(a.T, b))


@pytest.mark.parametrize("sides", [[1, 2], [[1, np.nan], [2, 3]]])
def test_without_check_finite_bad_input_gives_nan(device, sides):
    a = np.array([[[2, 1], [1, 3]], [[np.nan, 1], [1, 3]]])
    options = {"check_finite": False, "device": device}
    expected, inverse = np.linalg.solve(a, sides), np.linalg.inv(a)
    expected[1] = inverse[1] = np.nan  # LAPACK leaves a number here and there
    assert_allclose(hpdev.solve(a, sides, **options), expected)
    assert_allclose(hpdev.lu_solve(hpdev.lu_factor(a, **options), sides, **options), expected)
    assert_allclose(hpdev.inv(a, **options), inverse)


def test_without_check_finite_a_singular_matrix_is_still_refused(device):
    a = np.array([np.full((2, 2), np.nan), np.ones((2, 2))])
    with pytest.raises(hpdev.SingularMatrixError, match="matrix 1 of"):
        hpdev.solve(a, [1, np.nan], check_finite=False, device=device)


def test_det_checks_its_input_if_asked(device):
    a = np.array([[1, 2], [3, np.inf]])
    for given in (a, hpdev.to_device(a, device)):
        with pytest.raises(ValueError, match="NaN or infinity"):
            hpdev.det(given, check_finite=True, device=device)


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
@pytest.mark.parametrize(("order", "scale"), [(60, 10), (60, 0.1), (2, 1e30), (2, 1e-30)])
def test_a_determinant_out_of_range_warns(device, dtype, order, scale):
    a = scale * np.eye(order, dtype=dtype)
    stack = np.array([0 * a, np.eye(order, dtype=dtype), a])
    fault = "overflows" if scale > 1 else "underflows"
    for given in (a, stack, hpdev.to_device(stack, device)):
        with pytest.warns(RuntimeWarning, match=f"{fault}.*slogdet"):
            result = np.asarray(hpdev.det(given, device=device))
        assert abs(result.flat[-1]) == (np.inf if scale > 1 else 0)
    assert_array_equal(hpdev.det(stack[:2], device=device), [0, 1])


@pytest.mark.parametrize("dtype", [*"ilfdFD", ">f8"])
def test_a_tiny_determinant_has_numpys_type(dtype):
    a = np.array([[1, 2], [3, 4]], dtype)
    assert type(hpdev.det(a)) is type(np.linalg.det(a))
    assert hpdev.det(a) == pytest.approx(-2)


def test_lu_factor_passes_on_a_diagnosis_of_condition(monkeypatch):
    monkeypatch.setattr(factoring, "lu_factor", lambda *_: (None, None, (1, -1, 1e-18)))
    with pytest.warns(hpdev.IllConditionedWarning, match="matrix 1 of the stack is ill.*1.0e-18"):
        hpdev.lu_factor(np.ones((2, 3, 3)))
