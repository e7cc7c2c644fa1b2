"""Whether a line can join a flow's samples, and closer samples where it cannot."""

from typing import Any

import numpy as np

from ..._base.errors import DeviceError
from ..common.codes import Status
from ..common.time_scale import USUAL_STEP, started_at, time_scale_of, time_unit
from ..orbit import OrbitChart, orbit

# A line looks smooth, or at least follows the flow, if no more than this share of its length turns
# by an angle with a smaller cosine than this.
SMOOTH, FOLLOWS = (0.1, 0.95), (0.3, 0.7)
NOISE = 1e-6  # a variable that varies by less than this fraction of its size counts as constant
MOST_ORBITS_TESTED = 100
SAMPLES_PER_STEP, FEWEST_SAMPLES_PER_STEP = 12, 3  # of the pilot run
FEWEST_SAMPLES = 100_000  # in all: a mean step is too long for an orbit that mostly rests
# A picture may take this many samples in all, and this many numbers: a second or so.
MOST_SAMPLES, MOST_NUMBERS = 1_000_000, 20_000_000


def is_plain_flow(chart: OrbitChart) -> bool:
    settings = chart.settings
    return not chart.system._is_map and settings["section"] is None and settings["strobe"] is None


def can_be_joined(chart: OrbitChart) -> bool:
    """Between distant samples, lines would be a false tangle."""
    return _bends_gently(chart, *FOLLOWS)


def retraced(chart: OrbitChart) -> OrbitChart:
    """Returns the same orbits with samples enough for a smooth line, if that costs little.

    Otherwise, or if it has enough, it returns the chart itself. A spline would not do: between
    two samples an orbit may have gone round many times.
    """
    is_ok = chart.status == Status.OK
    is_sound = is_ok.any() and (is_ok | (chart.status == Status.ESCAPED)).all()
    if not is_plain_flow(chart) or not is_sound or _bends_gently(chart, *SMOOTH):
        return chart
    if (samples := _affordable_samples(chart)) <= chart.settings["samples"]:
        return chart
    changes: dict[str, Any] = {"samples": samples, "device": "auto", "progress": False}
    try:
        closer = orbit(chart.system, chart.axes, **chart.settings | changes)
    except (DeviceError, MemoryError, ValueError):
        # A saved chart is drawn with no compiler too, and with settings that are now refused.
        return chart
    return closer if np.array_equal(closer.status, chart.status) else chart


def _affordable_samples(chart: OrbitChart) -> int:
    """How many each orbit is to have, or 0 if the run is too long to repeat."""
    system, settings = started_at(chart.system, chart.settings["x0"]), chart.settings
    step = time_scale_of(system).step or USUAL_STEP * time_unit(system)
    most = min(MOST_SAMPLES, MOST_NUMBERS // len(system.variables)) // chart.status.size
    steps = settings["time"] / step
    work = (settings["transient"] + settings["time"]) / (settings["dt"] or step)
    if FEWEST_SAMPLES_PER_STEP * steps > most or work > most:
        return 0
    return int(min(max(SAMPLES_PER_STEP * steps, FEWEST_SAMPLES / chart.status.size), most))


def _bends_gently(chart: OrbitChart, share: float, least_cosine: float) -> bool:
    """Weighs each corner by its shorter side: a spike counts, and a jump or a slow drift little."""
    if chart.t.shape[-1] < 3:
        return False
    states = chart.states.reshape(-1, *chart.states.shape[-2:])
    states = states[:: 1 + len(states) // MOST_ORBITS_TESTED].astype(float)
    spreads = np.fmax.reduce(states, axis=1) - np.fmin.reduce(states, axis=1)
    # A variable that has come to rest shows only the errors of its steps.
    moves = spreads > NOISE * np.fmax.reduce(np.abs(states), axis=1)
    with np.errstate(all="ignore"):
        steps = np.diff(states, axis=1) / np.where(moves, spreads, np.inf)[:, None]
        lengths = np.linalg.norm(steps, axis=-1)
        cosines = (steps[:, 1:] * steps[:, :-1]).sum(axis=-1) / (lengths[:, 1:] * lengths[:, :-1])
    weights = np.minimum(lengths[:, 1:], lengths[:, :-1])
    return bool(weights[cosines < least_cosine].sum() <= share * np.nansum(weights))
