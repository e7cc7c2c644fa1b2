"""Matrix products, Gaussian elimination and charts of chaos, on NumPy arrays."""

from . import _built, systems  # noqa: F401
from ._angles import angles
from ._choice import use_device
from ._config import show_config
from ._determinants import det, slogdet
from ._device_array import DeviceArray, to_device
from ._devices import Device, devices
from ._eliminate import eliminate
from ._enums import Regime, Status
from ._errors import (
    DeviceError,
    DiscontinuityWarning,
    EquationError,
    FailedChartWarning,
    IllConditionedWarning,
    SingularMatrixError,
)
from ._explore import explore
from ._kneadings import kneadings
from ._linpack import linpack
from ._load import load
from ._lyapunov import lyapunov
from ._matmul import gemm, matmul
from ._orbit import orbit
from ._periods import periods
from ._profile import profile
from ._separatrix import Separatrix
from ._solve import inv, lu_factor, lu_solve, solve
from ._system import ODE, Map
from ._tune import tune
from ._version import __version__

__all__ = [
    "ODE",
    "Device",
    "DeviceArray",
    "DeviceError",
    "DiscontinuityWarning",
    "EquationError",
    "FailedChartWarning",
    "IllConditionedWarning",
    "Map",
    "Regime",
    "Separatrix",
    "SingularMatrixError",
    "Status",
    "__version__",
    "angles",
    "det",
    "devices",
    "eliminate",
    "explore",
    "gemm",
    "inv",
    "kneadings",
    "linpack",
    "load",
    "lu_factor",
    "lu_solve",
    "lyapunov",
    "matmul",
    "orbit",
    "periods",
    "profile",
    "show_config",
    "slogdet",
    "solve",
    "systems",
    "to_device",
    "tune",
    "use_device",
]
