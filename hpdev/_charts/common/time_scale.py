"""The defaults that come from a system's own time scale."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._system import System
from .separatrix import Separatrix

TRANSIENTS_PER_RUN = 10
# The steps that a flow may take in a run of its usual time, unless it is seen to need more.
STEPS_PER_RUN = 1_000_000
STEPS_PER_RUN_WITH_DELAYS = 5_000_000  # those are of a lower order, and so shorter
# Other points of a chart may need this many times the steps that the system's own does.
STEP_MARGIN = 20
# A system that would need more steps than this is stiff, and stalls soon rather than late.
MOST_STEPS_PER_RUN = 400_000_000
USUAL_FLOW_TIME = 1000
USUAL_STEP = 0.05  # of a flow, in its own unit of time
MOST_VARIABLES_FOR_SADDLE = 64  # the search in a larger system would take longer than the pilot
OFF_THE_MIDDLE = 0.62  # a quantile of swept starts


class TimeScale(NamedTuple):
    """What a short run at a system's own parameters and start has shown."""

    time: float
    first_pulse: float  # the time of a stimulus that passes, or 0
    step: float  # about the mean one; 0 if unknown
    is_conservative: bool


_scales: WeakKeyDictionary[System, TimeScale] = WeakKeyDictionary()
_started: WeakKeyDictionary[System, System] = WeakKeyDictionary()


def time_scale_of(system: System) -> TimeScale:
    if (scale := _scales.get(system)) is None:
        found = _core.run_pilot(system._handle, system._parameter_array(), np.array(system.x0))
        time = int(found[0]) if system._is_map else found[0]
        scale = _scales[system] = TimeScale(time, *found[1:])
    return scale


def started_at(system: System, x0: object) -> System:
    """The system with the start that ``x0=`` gives, if that is one for the whole chart."""
    start = _only_start(system, x0)
    if start is None:
        return system
    # The last one is kept, and so its time scale is.
    started = system.replace(x0=start)
    if (known := _started.get(system)) == started:
        return known
    _started[system] = started
    return started


def start_among(system: System, x0: Any, swept: Mapping[str, NDArray[np.float64]]) -> Any:
    """An ``x0=`` for the pilot of a chart that sweeps these starts.

    A start outside the range of the sweep, such as the default one of a model in tiny units, has
    another time scale. It gives way to a swept value off the middle, where a saddle often is.
    """
    own = dict(zip(system.variables, started_at(system, x0).x0, strict=True))
    moved = {
        name: float(np.quantile(values, OFF_THE_MIDDLE, method="higher"))
        for name, values in swept.items()
        if values.size and not values.min() <= own[name] <= values.max()
    }
    return own | moved if moved else x0


def _only_start(system: System, x0: Any) -> Any:
    if isinstance(x0, Mapping):
        return x0 or None
    n = len(system.variables)
    if isinstance(x0, Separatrix):
        if n > MOST_VARIABLES_FOR_SADDLE:
            return None
        start, guess = np.empty(n), (x0._guess(system), x0.branch)
        _core.find_separatrix(system._handle, system._parameter_array(), guess, start)
    elif x0 is not None and np.ndim(x0) <= 1:
        start = np.broadcast_to(np.asarray(x0, float), n)
    else:
        return None
    return start if np.isfinite(start).all() else None


def usual_lengths(system: System) -> tuple[float, float]:
    """The default time and transient."""
    if system._run_length:
        return system._run_length
    time, pulse = time_scale_of(system)[:2]
    if system._is_map:
        return time, time // TRANSIENTS_PER_RUN
    before_pulse = 10.0 ** math.floor(math.log10(pulse / 2)) if pulse else math.inf
    return time, _tidy(min(time / TRANSIENTS_PER_RUN, before_pulse))


def time_unit(system: System) -> float:
    """What a time of 1 is to a flow whose scale is near 1, as those of the catalogue are."""
    return 1 if system._run_length else _tidy(time_scale_of(system).time / USUAL_FLOW_TIME)


def usual_tail(system: System) -> float:
    if not system._is_map:
        return _tidy(100 * time_unit(system))
    return 500 if system._run_length else time_scale_of(system).time // 20


def step_rate(system: System) -> float:
    """The steps that a flow may take in each unit of time."""
    steps = STEPS_PER_RUN_WITH_DELAYS if system._delayed else STEPS_PER_RUN
    usual = steps / (USUAL_FLOW_TIME * time_unit(system))
    step = time_scale_of(system).step
    needed = STEP_MARGIN / step if step else 0
    if needed <= usual or needed * usual_lengths(system)[0] > MOST_STEPS_PER_RUN:
        return _tidy(usual)
    return math.pow(10, math.ceil(math.log10(needed)))


def _tidy(number: float) -> float:
    """Without the last bit that a product with a power of ten may add."""
    return float(f"{number:.12g}")
