"""The Python side of opencl_faults.c, which stands between hpdev and PoCL."""

import ctypes
import os
import subprocess

import pytest

from support.availability import require_pocl
from support.nursery import run_forked
from support.paths import ROOT, SUPPORT


@pytest.fixture(scope="session")
def on_opencl(tmp_path_factory):
    """Calls a function in a new process, with no CUDA, and opencl_faults.c for a loader."""
    require_pocl()
    library = tmp_path_factory.mktemp("opencl") / "faults.so"
    command = ["cc", "-shared", "-fPIC", f"-I{ROOT / 'csrc'}", SUPPORT / "opencl_faults.c"]
    subprocess.run([*command, "-o", library, "-ldl"], check=True)
    usual = {"HPDEV_OPENCL_LIBRARY": library, "HPDEV_CUDA_LIBRARY": os.devnull}
    return lambda function, *, variables=(), **arguments: (
        run_forked(function, arguments, **usual | dict(variables)).stdout
    )


def control(name, kind=ctypes.c_long):
    return kind.in_dll(ctypes.CDLL(os.environ["HPDEV_OPENCL_LIBRARY"]), name)


class Faults:
    """As the Controls of the CUDA stand-in."""

    def __init__(self):
        self._function = control("failing_function", ctypes.c_char * 64)
        self._failed = control("failed_function", ctypes.c_char_p)
        self._countdown, self._code = (
            control("calls_until_failure"),
            control("failure_code", ctypes.c_int),
        )
        self._live = {kind: control(f"live_{kind}") for kind in ("objects", "queues")}

    def fail(self, function="", nth=1, code=-5):
        self._function.value, self._failed.value = function.encode(), None
        self._countdown.value, self._code.value = nth, code

    def always_fail(self, function=""):
        control("broken_function", ctypes.c_char * 64).value = function.encode()

    def failed(self):
        return (self._failed.value or b"").decode()

    def live(self):
        return {kind: count.value for kind, count in self._live.items()}
