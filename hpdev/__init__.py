"""Matrix products, Gaussian elimination and charts of chaos, on NumPy arrays."""

from . import systems
from ._errors import *
from ._linalg import *
from ._system import *
from ._version import __version__
