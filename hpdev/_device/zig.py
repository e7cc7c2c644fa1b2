"""The C compiler that the extra hpdev[cc] brings."""

import importlib.util
import os

from .. import _core
from .._base.host_os import ZIG


def offer_zig() -> None:
    """Tells the core where the ziglang package keeps its program, without importing the package.

    It looks afresh each time, so that an install from a running notebook counts.
    """
    spec = importlib.util.find_spec("ziglang")
    path = os.path.join(os.path.dirname(spec.origin), ZIG) if spec and spec.origin else ""
    _core.offer_zig(os.fsencode(path))
