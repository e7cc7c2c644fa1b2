"""`show_config`, which prints how hpdev is set up."""

import platform

import numpy as np

from .. import _core
from .._base.text import show
from .._device.devices import Device, describe, survey
from .._device.zig import offer_zig
from .._version import __version__
from .tune import kept_tilings


def show_config() -> None:
    """Print the build, the threads, the kernel cache, each device, and why a backend is missing."""
    offer_zig()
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
    others, missing = survey()
    for device, obstacle in ((each.device, each.obstacle) for each in (describe("cpu"), *others)):
        caveat = f", but it cannot be used: {obstacle}" if obstacle else _tuning_of(device)
        rows[f"device {device.id}"] = summarise(device) + caveat
    rows |= {backend: f"missing: {reason}" for backend, reason in missing.items()}
    width = max(map(len, rows))
    for label, value in rows.items():
        show(f"{label:<{width}}  {value}")


def _tuning_of(device: Device) -> str:
    tuned = [name for name, tiling in kept_tilings(device.id).items() if tiling.rows]
    return f", tuned for {' and '.join(tuned)}" if tuned else ""


def summarise(device: Device) -> str:
    precision = "" if device.fp64 else ", no float64"
    return f"{device.name}, {device.kind.upper()}, {device.memory / 2**30:.1f} GiB{precision}"
