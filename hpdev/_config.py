"""What hpdev can run on, and how it is set up."""

import platform
from dataclasses import dataclass

import numpy as np

from . import _core
from ._version import __version__


@dataclass(frozen=True)
class Device:
    """A place to compute. Pass it, or its ``id``, as ``device=``."""

    id: str
    backend: str
    name: str
    kind: str  # "cpu" or "gpu"
    memory: int  # bytes
    fp64: bool


def devices() -> list[Device]:
    """Return the devices that this process can use, the host first."""
    return [Device(*row) for row in _core.devices()]


def show_config() -> None:
    """Print the build, the SIMD level, the threads, the run-time compiler and the kernel cache."""
    found = _core.configuration()
    openmp = "with OpenMP" if found["openmp"] else "without OpenMP, so it runs on one thread"
    rows = {
        "hpdev": f"{__version__} (Python {platform.python_version()}, NumPy {np.__version__})",
        "build": f"{found['built_by']}, {openmp}",
        "SIMD level": found["isa"],
        "threads": found["threads"],
        "compiler": found["compiler"] if found["has_compiler"] else f"none: {found['compiler']}",
        "kernel cache": found["cache"] or "none: set HPDEV_CACHE_DIR",
    }
    for device in devices():
        rows[f"device {device.id}"] = f"{device.name}, {device.memory / 2**30:.1f} GiB"
    rows["cuda, opencl, omp-target"] = "missing: this version has no such backend"
    width = max(map(len, rows))
    for label, value in rows.items():
        print(f"{label:<{width}}  {value}")
