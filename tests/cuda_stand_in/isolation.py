"""A process opens its libraries once, so each test on the stand-in has a process of its own."""

import functools
import os
import subprocess
import sys

from availability import missing

from . import HERE, environment, find_compiler

# What would change a test's outcome, on a machine with a GPU or under run.py.
UNSET = ("CUDA_STAND_IN_", "CUDA_VISIBLE_DEVICES", "HPDEV_DEVICE", "HPDEV_MMA", "HPDEV_NOTIFY")
PROGRAM = """
import inspect, sys
from pathlib import PosixPath
sys.path.insert(0, {folder!r})
import {module}
inspect.unwrap({module}.{name})(**{arguments!r})
"""


def require_compiler():
    if not find_compiler() or sys.platform != "linux":
        missing("c++", "the CUDA stand-in needs a C++ compiler on Linux")


def run(function, arguments=None, **variables):
    """Calls a function of a test module in a new process, which has no OpenCL.

    Fails if the function does or if the stand-in complains. Returns what was printed.
    """
    require_compiler()
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(UNSET)}
    chosen = environment() | {"HPDEV_OPENCL_LIBRARY": os.devnull} | variables
    program = PROGRAM.format(
        folder=str(HERE.parent),
        module=function.__module__,
        name=function.__name__,
        arguments=arguments or {},
    )
    result = subprocess.run(
        [sys.executable, "-c", program],
        env=inherited | {name: str(value) for name, value in chosen.items()},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result.stdout


def isolated(**variables):
    """Makes a test run in a process of its own, with these variables set."""

    def decorate(test):
        @functools.wraps(test)
        def run_test(**arguments):
            run(test, arguments, **variables)

        return run_test

    return decorate
