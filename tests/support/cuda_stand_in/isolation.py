"""Tests on the stand-in, each in a process of its own."""

import functools
import os
import sys

from support.availability import missing
from support.isolation import run_alone
from support.nursery import run_forked

from . import environment, find_compiler

# What would change a test's outcome, on a machine with a GPU or under run.py.
UNSET = ("CUDA_STAND_IN_", "CUDA_VISIBLE_DEVICES", "HPDEV_POOL_MB")


def require_compiler():
    if not find_compiler() or sys.platform != "linux":
        missing("c++", "the CUDA stand-in needs a C++ compiler on Linux")


def run(function, arguments=None, start=run_alone, **variables):
    """Calls a function of a test module in a new process, which has no OpenCL.

    Fails if the function does or if the stand-in complains. Returns what was printed.
    """
    require_compiler()
    unset = {name: None for name in os.environ if name.startswith(UNSET)}
    chosen = unset | environment() | {"HPDEV_OPENCL_LIBRARY": os.devnull} | variables
    result = start(function, arguments, **chosen)
    assert not result.stderr, result.stderr
    return result.stdout


def isolated(start=run_alone, **variables):
    """Makes a test run in a process of its own, with these variables set."""

    def decorate(test):
        @functools.wraps(test)
        def run_test(**arguments):
            run(test, arguments, start, **variables)

        return run_test

    return decorate


# The same two, for the cheap processes of nursery.py.
fork = functools.partial(run, start=run_forked)
forked = functools.partial(isolated, run_forked)
