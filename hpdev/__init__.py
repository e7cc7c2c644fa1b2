"""Matrix products, Gaussian elimination and charts of chaos, on NumPy arrays."""

from ._base import built as _built  # noqa: F401

# isort: split
from . import systems
from ._base.errors import (
    DeviceError,
    DiscontinuityWarning,
    EquationError,
    FailedChartWarning,
    IllConditionedWarning,
    MissedCurveWarning,
    SingularMatrixError,
)
from ._bench.config import show_config
from ._bench.linpack import linpack
from ._bench.tune import tune
from ._charts.angles import angles
from ._charts.attractors import attractors
from ._charts.basins import basins
from ._charts.common.codes import EquilibriumType, Regime, Status
from ._charts.common.separatrix import Separatrix
from ._charts.curves import curves
from ._charts.equilibria import equilibria
from ._charts.kneadings import kneadings
from ._charts.load import load
from ._charts.lyapunov import lyapunov
from ._charts.orbit import orbit
from ._charts.periods import periods
from ._device.choice import use_device
from ._device.device_array import DeviceArray, to_device
from ._device.devices import Device, devices
from ._device.profile import profile
from ._explorer.entry import explore
from ._linalg.determinants import det, slogdet
from ._linalg.eliminate import eliminate
from ._linalg.matmul import gemm, matmul
from ._linalg.solve import inv, lu_factor, lu_solve, solve
from ._system import ODE, Map
from ._version import __version__
from ._xpp.entry import read_xpp

__all__ = [
    "ODE",
    "Device",
    "DeviceArray",
    "DeviceError",
    "DiscontinuityWarning",
    "EquationError",
    "EquilibriumType",
    "FailedChartWarning",
    "IllConditionedWarning",
    "Map",
    "MissedCurveWarning",
    "Regime",
    "Separatrix",
    "SingularMatrixError",
    "Status",
    "__version__",
    "angles",
    "attractors",
    "basins",
    "curves",
    "det",
    "devices",
    "eliminate",
    "equilibria",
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
    "read_xpp",
    "show_config",
    "slogdet",
    "solve",
    "systems",
    "to_device",
    "tune",
    "use_device",
]
