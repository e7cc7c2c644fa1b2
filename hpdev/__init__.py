"""Matrix products, Gaussian elimination and charts of chaos, on NumPy arrays."""

from . import systems
from ._config import Device, devices, show_config
from ._enums import Regime, Status
from ._errors import *
from ._linalg import *
from ._load import load
from ._lyapunov import lyapunov
from ._system import *
from ._version import __version__
