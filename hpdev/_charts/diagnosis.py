"""Why a chart has failed, and which keyword to try."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._system import System
from .chart import Chart
from .common.codes import Regime, Status
from .common.grid import names_of
from .common.separatrix import Separatrix
from .common.settings import HISTORY, usual_max_steps
from .common.time_scale import started_at, usual_lengths
from .run.stiff import LONGER_HISTORY

FAR_FROM_USUAL = 100  # a run this many times longer than the system's own is likely in a wrong unit
FEWEST_DELAYS = 10  # in a run that has a verdict: HP_BATCHES


def diagnose(chart: Chart) -> str | None:
    """None unless no point is OK, or most have no regime. An escape is an answer, and so leaves no
    regime open."""
    ends = chart._arrays["status"]  # of each orbit, where a point has several
    counts = {status: int(np.count_nonzero(ends == status)) for status in ADVICE}
    computed = sum(counts.values())
    if computed == 0:
        return None
    if counts[Status.OK] == 0:
        cause = max(counts, key=counts.__getitem__)
        finding = "no point of this chart is OK" if computed > 1 else "this point has failed"
        return f"{finding}: {_share(counts[cause], computed)} {cause.name}. {ADVICE[cause](chart)}"
    if "regime" not in chart._arrays:
        return None
    if "standing" in chart._arrays:
        return _describe_unlabelled(chart, counts)
    undefined = (chart._arrays["regime"] == Regime.UNDEFINED) & (ends == Status.OK)
    open_counts = {
        status: counts[status] for status in (Status.STALLED, Status.INVALID, Status.CHATTERING)
    }
    open_counts[Status.OK] = int(np.count_nonzero(undefined))
    if 2 * sum(open_counts.values()) <= computed:
        return None
    cause = max(open_counts, key=open_counts.__getitem__)
    where = f" at {sum(open_counts.values())} of {computed} points" if computed > 1 else ""
    why = "" if cause == Status.OK else f", of which {open_counts[cause]} are {cause.name}"
    return f"the regime is UNDEFINED{where}{why}. {ADVICE[cause](chart)}"


def _describe_unlabelled(chart: Chart, counts: dict[Status, int]) -> str | None:
    """An orbit that is OK has an attractor, whatever its own verdict."""
    failed = {key: count for key, count in counts.items() if key not in (Status.OK, Status.ESCAPED)}
    computed, cause = sum(counts.values()), max(failed, key=failed.__getitem__)
    if 2 * sum(failed.values()) <= computed:
        return None
    return f"{_share(counts[cause], computed)} {cause.name}. {ADVICE[cause](chart)}"


def describe_chatter(chart: Chart) -> str | None:
    if not (count := int(np.count_nonzero(chart.status == Status.CHATTERING))):
        return None
    which = f"{count} of {chart.status.size} points have" if chart.axes else "this point has"
    return f"{which} ended as CHATTERING. {_for_chattering(chart)}"


def _share(count: int, whole: int) -> str:
    return "it is" if whole == 1 else "all are" if count == whole else f"{count} of {whole} are"


def _own(chart: Chart) -> System:
    return started_at(chart.system, chart.settings["x0"])


def _delays_at(chart: Chart, chosen: NDArray[np.bool_]) -> tuple[float, float]:
    """The shortest delay and the longest, at the middle one of the chosen points."""
    points = np.flatnonzero(chosen)
    index = np.unravel_index(points[len(points) // 2], chosen.shape)[: len(chart.axes)]
    params = chart.system._params
    for (key, axis), place in zip(chart.axes.items(), index, strict=True):
        values = zip(names_of(key), np.atleast_1d(axis[place]), strict=True)
        params = params | {name: value for name, value in values if name in params}
    return chart.system._with(_params=params)._delays()


def _for_undefined(chart: Chart) -> str:
    settings, variables = chart.settings, len(chart.system.variables)
    time, usual_time = settings["time"], usual_lengths(_own(chart))[0]
    if time < usual_time:
        return (
            f"A run of {time:g} is too short to tell, as this system's own is {usual_time:g}: "
            "raise time=, or leave it out"
        )
    is_ok = chart._arrays["status"] == Status.OK
    if chart.system._delayed:
        is_open = (chart._arrays["regime"] == Regime.UNDEFINED) & is_ok
        if time < FEWEST_DELAYS * (longest := _delays_at(chart, is_open)[1]):
            return (
                f"A run of {time:g} is too short for a delay of {longest:g}: raise time= and "
                "transient=, or give the system that delay, from which its defaults follow"
            )
    exponents = chart._arrays["exponents"][is_ok]
    if settings["count"] < variables and np.median(np.abs(exponents[:, -1])) < 2 / time:
        return "The last exponent is zero, so the next one decides: raise count="
    return (
        "By the end of the run the orbit still drifts or grows, or its exponents have not "
        f"converged: try time={10 * time:g} and transient={time:g}"
    )


def _for_unsettled(chart: Chart) -> str:
    time = chart.settings["time"]
    return (
        "The orbits have reached no attractor. A system without damping has none, and a family of "
        f"equilibria or cycles may have more than {_core.most_attractors()}. Otherwise their "
        f"transients or their periods are long: try time={10 * time:g} and transient={10 * time:g}"
    )


def _for_escaped(chart: Chart) -> str:
    bound, dt = chart.settings["bound"], chart.settings["dt"]
    if bound is not None:
        return f"A variable passed {bound:g}: raise bound=, or leave it out"
    if dt is not None:
        return f"Steps of {dt:g} may be too long for this system: lower dt=, or leave it out"
    return "The orbit runs away: check the equations' signs, or give another start in x0="


def _for_stalled_delay(chart: Chart) -> str | None:
    """The advice where the length of a delay is the cause."""
    time, limit, dt = (chart.settings[key] for key in ("time", "max_steps", "dt"))
    shortest, longest = _delays_at(chart, chart._arrays["status"] == Status.STALLED)
    if time and limit and 0 < shortest * limit < time + chart.settings["transient"]:
        return (
            f"No step is longer than the delay of {shortest:g}, so {limit} steps were not enough: "
            "raise max_steps=, lower time=, or make that delay 0"
        )
    if dt and longest > dt * HISTORY * LONGER_HISTORY:
        return f"A delay of {longest:g} spans more steps than a history holds: raise dt="
    return None


def _for_stalled(chart: Chart) -> str:
    settings, system = chart.settings, _own(chart)
    time, limit, usual_time = settings["time"], settings["max_steps"], usual_lengths(system)[0]
    if system._delayed and (advice := _for_stalled_delay(chart)):
        return advice
    if limit is None:
        return (
            f"No crossing came for a time of {usual_time:g}, or the steps were too short: check "
            "section=, or give time= or max_steps="
        )
    if time is not None and time > FAR_FROM_USUAL * usual_time:
        return (
            f"A run of {time:g} is very long for this system, whose own is {usual_time:g}: "
            "lower time=, or raise max_steps="
        )
    if settings["tol"] is None or limit < usual_max_steps(system, time or usual_time):
        return f"The run takes more than {limit} steps: raise max_steps=, or leave it out"
    if system._delayed:
        return (
            f"{limit} steps were not enough, or a delay spans more steps than a history holds. The "
            "system is stiff, very fast or singular here, and a delay allows no stiff steps: raise "
            "max_steps= or tol=, or shorten the delay"
        )
    if settings["method"] == "explicit":
        return f"{limit} steps were not enough, so the system may be stiff: leave method= out"
    may_be_stiff = " stiff," * (len(system.variables) > _core.MOST_STIFF_VARIABLES)
    return (
        f"{limit} steps were not enough, so the system is{may_be_stiff} very fast or singular "
        "here: raise max_steps=, or lower time="
    )


def _for_invalid(chart: Chart) -> str:
    system, settings = _own(chart), chart.settings
    if system._delayed:
        shortest, longest = _delays_at(chart, chart._arrays["status"] == Status.INVALID)
        if not 0 <= shortest <= longest < np.inf:
            return (
                "A delay is negative or not finite there: check the parameters that it is made of"
            )
    is_own_start = np.ndim(settings["x0"]) <= 1
    undefined = ~np.isfinite(system.rhs(system.x0))
    if is_own_start and undefined.any():
        name = system.variables[int(np.argmax(undefined))]
        return f"The right side of {name} is no number at the start: give another in x0="
    if settings.get("symbol") and (alphabet := settings["alphabet"]):
        return (
            f"The whole part of symbol= was not from 0 to {alphabet - 1}, or the orbit left the "
            "domain of the equations: raise alphabet=, or shift a symbol that can be negative"
        )
    advice = (
        "lower dt=, or leave it out"
        if settings["dt"] is not None
        else "try dtype='float64', or another start in x0="
        if settings["dtype"] == "float32"
        else "try another start in x0="
    )
    probes = " and ".join(f"{key}=" for key in ("section", "symbol", "strobe") if settings.get(key))
    return (
        "The orbit left the domain of the equations, as in the root of a negative number, or a "
        f"variable came back from below the range of numbers: {advice}"
        + f", and check {probes}"
        * bool(probes)
    )


def _for_no_saddle(chart: Chart) -> str:
    start = chart.settings["x0"]
    near = start.saddle if isinstance(start, Separatrix) and start.saddle else "the origin"
    return (
        f"There is no equilibrium with just one unstable direction near {near}: name the saddle "
        "in Separatrix(saddle=...), or give a start in x0="
    )


def _for_chattering(chart: Chart) -> str:
    return (
        "Switches or resets came ever faster, as when an orbit sticks on two switches at once or a "
        "reset leaves its condition about to fire: `final` has the state there. A steep smooth "
        "function, such as tanh(k*x) for sign(x), may go on"
    )


def _for_no_equilibrium(chart: Chart) -> str:
    return (
        "Newton's method has found no equilibrium from this start: give another in guess=, such as "
        "the `final` of a chart that follows orbits. A variable with a constant rate allows none"
    )


def _for_not_smooth(chart: Chart) -> str:
    return (
        "The equilibrium, which `final` has, lies on a switch or a kink, or a slope is infinite "
        "there: it has no eigenvalues. Try another guess=, or a smooth function such as tanh(k*x)"
    )


ADVICE: dict[Status, Callable[[Chart], str]] = {
    Status.OK: _for_undefined,
    Status.UNSETTLED: _for_unsettled,
    Status.ESCAPED: _for_escaped,
    Status.STALLED: _for_stalled,
    Status.INVALID: _for_invalid,
    Status.CHATTERING: _for_chattering,
    Status.NO_SADDLE: _for_no_saddle,
    Status.NO_EQUILIBRIUM: _for_no_equilibrium,
    Status.NOT_SMOOTH: _for_not_smooth,
}
