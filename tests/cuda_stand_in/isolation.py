"""Tests on the stand-in, each in a process of its own."""

import functools
import os
import sys

from availability import missing
from isolation import run_alone

from . import environment, find_compiler

# What would change a test's outcome, on a machine with a GPU or under run.py.
UNSET = ("CUDA_STAND_IN_", "CUDA_VISIBLE_DEVICES", "HPDEV_MMA")


def require_compiler():
    if not find_compiler() or sys.platform != "linux":
        missing("c++", "the CUDA stand-in needs a C++ compiler on Linux")


def run(function, arguments=None, **variables):
    """Calls a function of a test module in a new process, which has no OpenCL.

    Fails if the function does or if the stand-in complains. Returns what was printed.
    """
    require_compiler()
    unset = {name: None for name in os.environ if name.startswith(UNSET)}
    chosen = unset | environment() | {"HPDEV_OPENCL_LIBRARY": os.devnull} | variables
    result = run_alone(function, arguments, **chosen)
    assert not result.stderr, result.stderr
    return result.stdout


def isolated(**variables):
    """Makes a test run in a process of its own, with these variables set."""

    def decorate(test):
        @functools.wraps(test)
        def run_test(**arguments):
            run(test, arguments, **variables)

        return run_test

    return decorate
