"""The attractors that a chart's finished orbits have reached."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._base.errors import FailedChartWarning, warn_caller
from ..._device.host_memory import require_room
from .arrays import Arrays
from .codes import Regime, Status
from .labels import Labelled

_READ = (
    "status",
    "standing",
    "regime",
    "signature",
    "exponents",
    "error",
    "cycle_time",
    "early_rates",
)


class Grouping(NamedTuple):
    """Each set of orbits has a row of attractors, by falling share."""

    label: NDArray[np.int32]  # of each orbit, or -1
    members: NDArray[np.int64]  # 0 beyond a set's last attractor
    leaders: NDArray[np.int64]  # the orbit of the set that stands for each
    regimes: NDArray[np.int8]
    is_crowded: bool  # some set has more attractors than are told apart

    def warn_if_crowded(self) -> None:
        if self.is_crowded:
            warn_caller(
                f"there are more than {_core.most_attractors()} attractors, as in a family of "
                "equilibria or cycles. The orbits of the others are UNSETTLED",
                FailedChartWarning,
            )


def group_orbits(arrays: Arrays, sets: tuple[int, ...]) -> Grouping:
    """Groups the orbits at each place of the leading axes, whose shape is `sets`.

    Whether an orbit is OK or UNSETTLED depends on the others, so this replaces the status.
    """
    status = arrays["status"]
    size = math.prod(status.shape[len(sets) :])
    room = (*sets, min(size, _core.most_attractors()))
    require_room(8 * status.size + 17 * math.prod(room), "the labels of the orbits")
    label = np.empty(status.shape, np.int32)
    members, leaders = np.zeros(room, np.int64), np.zeros(room, np.int64)
    regimes = np.zeros(room, np.int8)
    sizes = (math.prod(sets), size, arrays["signature"].shape[-1], arrays["exponents"].shape[-1])
    orbits = (*sizes, *(np.require(arrays[name], None, ("C", "A")) for name in _READ))
    is_crowded = _core.group_orbits(orbits, label, members, leaders, regimes)
    arrays["status"] = status = status.copy()
    np.copyto(status, Status.UNSETTLED.value, where=status == Status.OK.value)
    np.copyto(status, Status.OK.value, where=label >= 0)
    most = np.count_nonzero(members, axis=-1).max(initial=0)
    members, leaders = members[..., :most].copy(), leaders[..., :most].copy()
    return Grouping(label, members, leaders, regimes[..., :most].copy(), is_crowded)


def attractor_results(
    fraction: NDArray[np.float64],
    regime: NDArray[np.int8],
    of_leaders: Callable[[str], NDArray[Any]],
) -> dict[str, Labelled]:
    """For a dataset. `of_leaders` gives an array's values at the orbit of each attractor."""
    each = ("attractor",)
    return {
        "fraction": Labelled(fraction, "share of the starts", each),
        "regime": Labelled(regime, "regime", each, codes=Regime),
        "cycle_time": Labelled(of_leaders("cycle_time"), "period of a cycle; 0 at rest", each),
        "state": Labelled(of_leaders("state"), "state on the attractor", (*each, "variable")),
        "exponents": Labelled(of_leaders("exponents"), "Lyapunov exponent", (*each, "exponent")),
    }
