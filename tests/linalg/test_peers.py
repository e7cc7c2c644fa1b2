"""The tests that come with the installed NumPy and SciPy, run on hpdev from their own files."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import scipy

from support.paths import TESTS

NUMPY, SCIPY = Path(np.__file__).parent, Path(scipy.__file__).parent


class Difference(NamedTuple):
    """Tests that may fail, if only with this symptom: a pattern for the line and its error."""

    why: str
    symptom: str
    tests: str
    is_certain: bool = True  # each of the tests fails, on any machine


NUMPY_LINALG = [
    Difference(
        "Of the subclasses only np.matrix is kept, since others may carry units or masks",
        r"isinstance\(\w+, ArraySubclass\)",
        "TestSolve.test_0_size TestSolve.test_0_size_k TestInv.test_0_size",
    ),
    Difference(
        "float32 is factored in float32, as in SciPy, so its last digit may differ",
        r"(?s)LinalgCase: c?single.*not almost equal",
        "TestDet.test_generalized_sq_cases",
        is_certain=False,
    ),
]
NUMPY_MATMUL = [
    Difference(
        "The core has no objects",
        "has dtype object",
        "TestMatmul.test_matmul_object TestMatmul.test_matmul_object_type_scalar "
        "TestMatmul.test_matmul_empty",
    ),
    Difference(
        "The error is of the same class, in other words",
        "does not match|did not match",
        "TestMatmul.test_out_arg TestMatmul.test_empty_out",
    ),
]
SCIPY_BASIC = [
    Difference(
        "overwrite_a and overwrite_b are permissions, and go unused",
        r"_inplace|!= overwrite_a|not \(a == ac\)",
        "TestSolve.test_overwrite_args TestInv.test_overwrite_a TestDet.test_overwrite_a",
    ),
    Difference(
        "transposed=True works for complex matrices too",
        "DID NOT RAISE.*NotImplementedError",
        "TestSolve.test_structure_detection",
    ),
    Difference(
        "'pos' is solved by LU, which is right for an indefinite matrix too",
        "DID NOT RAISE.*LinAlgError",
        "TestSolve.test_posdef_not_posdef TestInv.test_posdef_not_posdef",
    ),
    Difference(
        "As in NumPy, scalars are refused, and a 1 x 1 matrix does not act as one",
        r"shape \(\)|matrix of shape \(1, 1\)",
        "TestSolve.test_scalar_a_and_1D_b TestSolve.test_singular_scalar",
    ),
    Difference(
        "As in NumPy, det keeps single precision, and checks for NaN only if asked",
        r"dtype.char == 'd'|isinstance\(det|DID NOT RAISE.*ValueError",
        "TestDet.test_1x1_all_singleton_dims TestDet.test_1by1_stacked_input_output "
        "TestDet.test_sample_compatible_dtype_input TestDet.test_simple_check_finite",
    ),
    Difference(
        "Long doubles are refused, and not rounded in silence",
        "TypeError: a has dtype",
        "TestInv.test_dtypes",
    ),
    Difference(
        "The error is in other words, and an unknown assume_a is always a ValueError",
        "did not match|ValueError: assume_a must be",
        "TestDet.test_incompatible_dtype_input TestDet.test_empty_edge_cases "
        "TestInv.test_wrong_assume_a",
    ),
    Difference(
        "The warning is in other words, and not for a matrix that is only badly scaled",
        r"pytest.warns\(LinAlgWarning",
        "TestSolve.test_ill_condition_warning TestSolve.test_diagonal TestSolve.test_tridiagonal "
        "TestInv.test_ill_cond TestInv.test_diagonal",
        is_certain=False,
    ),
]
SCIPY_LU = [
    Difference(
        "One entry is 0 but for rounding, and the test wants LAPACK's own rounding error there",
        r"Mismatched elements: 1 / 12",
        "TestLUFactor.test_hrectangular TestLUFactor.test_hrectangular_complex",
        is_certain=False,
    ),
]
BASIC = ["TestSolve", "TestInv", "TestDet"]
SUITES = {
    "numpy-linalg": (NUMPY / "linalg/tests/test_linalg.py", BASIC, NUMPY_LINALG),
    "numpy-matrix": (
        NUMPY / "matrixlib/tests/test_matrix_linalg.py",
        [f"{name}Matrix" for name in BASIC],
        [],
    ),
    "numpy-matmul": (NUMPY / "_core/tests/test_multiarray.py", ["TestMatmul"], NUMPY_MATMUL),
    "scipy-basic": (SCIPY / "linalg/tests/test_basic.py", BASIC, SCIPY_BASIC),
    "scipy-lu": (
        SCIPY / "linalg/tests/test_decomp_lu.py",
        ["TestLUFactor", "TestLUSolve"],
        SCIPY_LU,
    ),
}


def run_on_hpdev(path, classes, folder):
    """Runs them in a process apart, since the peers change the settings of hypothesis."""
    (folder / "pytest.ini").write_text("[pytest]\nfilterwarnings = error::RuntimeWarning\n")
    command = [sys.executable, "-m", "pytest", "-c", "pytest.ini", "--noconftest", "--assert=plain"]
    command += ["-q", "-p", "support.peers", "--outcomes=outcomes.json"]
    command += [f"{path}::{name}" for name in classes]
    places = [os.path.abspath(each) for each in (TESTS, *sys.path)]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(places),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_ADDOPTS": "",
    }
    process = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return json.loads((folder / "outcomes.json").read_text("utf-8"))


def function_of(case):
    return case.partition("[")[0]


def is_intended(case, symptom, differences):
    listed = (each for each in differences if function_of(case) in each.tests.split())
    return any(re.search(each.symptom, symptom) for each in listed)


@pytest.mark.parametrize("suite", SUITES)
def test_only_the_intended_differences_fail(suite, tmp_path):
    path, classes, differences = SUITES[suite]
    outcomes = run_on_hpdev(path, classes, tmp_path)
    failures = {case: symptom for case, symptom in outcomes.items() if symptom}
    passed = outcomes.keys() - failures.keys()
    print(f"{suite}: {len(passed)} passed, and {len(failures)} differ")
    assert {case.partition(".")[0] for case in passed} == set(classes)
    surprises = [
        f"{case}: {why}"
        for case, why in failures.items()
        if not is_intended(case, why, differences)
    ]
    assert not surprises, "\n\n".join(surprises)
    certain = {name for each in differences if each.is_certain for name in each.tests.split()}
    always_passed = set(map(function_of, passed)) - set(map(function_of, failures))
    assert not certain & always_passed, "these no longer differ: take them off the list"
