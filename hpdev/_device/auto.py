"""The rule by which "auto" chooses between the host and a GPU."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from .._base.errors import DeviceError, DeviceMemoryError, warn_caller
from . import rates
from .devices import NATIVE_BACKENDS, DeviceInfo, gpus_among, survey
from .trust import require_sound

# The least work that goes to a GPU. About a second on a laptop, it pays for opening and compiling.
LEAST_OPERATIONS = 1e11
# Under this arithmetic intensity, no PCIe bus feeds a GPU much faster than a CPU works.
LEAST_OPERATIONS_PER_BYTE = 50
# A GPU must promise to be this many times as fast as the CPU, since a promise is only an estimate.
MARGIN = 2
# Beside a CPU, a GPU reaches about this share of its rate in products when it eliminates.
ELIMINATION_SHARE = 0.5

_Result = TypeVar("_Result")
_reported: set[str] = set()


class Work(NamedTuple):
    """The size of a call, for "auto"."""

    operations: float
    moved_bytes: int  # to the device and back
    held_bytes: int  # on it at once
    largest_buffer: int
    needs_fp64: bool
    eliminates: bool = False

    @property
    def real(self) -> str:
        """The type whose rates count."""
        return "float64" if self.needs_fp64 else "float32"

    def fits_on(self, info: DeviceInfo) -> bool:
        """Whether the device can hold it at once, with half its memory left for other uses."""
        has_room = self.held_bytes <= info.device.memory / 2
        return has_room and self.largest_buffer <= info.largest_buffer


def run_on(requested: str, size: Callable[[], Work], work: Callable[[str], _Result]) -> _Result:
    """Does the work on the device that `request` gave. Only "auto" may end up on another."""
    if requested != "auto":
        return work(requested)
    if (chosen := _choose_automatically(size())) != "cpu":
        try:
            return work(chosen)
        except DeviceError as problem:
            _report(problem, "the CPU takes this call")
    return work("cpu")


def any_gpu() -> str:
    """The best sound GPU, however slow it is, else the host."""
    return _choose_automatically(Work(math.inf, 0, 0, 0, False), margin=0)


def _report(problem: DeviceError, outcome: str) -> None:
    """Warns of each fault once, but of every lack of memory, since that comes and goes."""
    if isinstance(problem, DeviceMemoryError) or str(problem) not in _reported:
        _reported.add(str(problem))
        warn_caller(f"{problem}. As the device is 'auto', {outcome}")


def _choose_automatically(work: Work, margin: float = MARGIN) -> str:
    """The best sound GPU that the work pays for and fits on, else the host."""
    if work.operations < max(LEAST_OPERATIONS, LEAST_OPERATIONS_PER_BYTE * work.moved_bytes):
        return "cpu"
    slow: set[str] = set()  # by name, as another backend may reach the same GPU
    for gpu in gpus_among(survey(NATIVE_BACKENDS)[0]):
        if gpu.device.name in slow or not work.fits_on(gpu) or work.needs_fp64 > gpu.device.fp64:
            continue
        try:
            if _gain(gpu.device.id, work) >= margin:
                return gpu.device.id
            slow.add(gpu.device.name)
        except DeviceError as problem:
            _report(problem, "the CPU or another GPU takes its work")
    return "cpu"


def _gain(gpu: str, work: Work) -> float:
    """How many times as fast as the host the GPU should be, with its transfers."""
    kept = require_sound(gpu).get(work.real)
    theirs = rates.Rates(*kept) if kept else rates.recent(gpu, work.real)
    computing = 1 / (theirs.operations * (ELIMINATION_SHARE if work.eliminates else 1))
    moving = work.moved_bytes / work.operations / theirs.uploaded_bytes
    return 1 / rates.recent("cpu", work.real).operations / (computing + moving)
