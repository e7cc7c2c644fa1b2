"""What each entry in the form does to a view. A wrong one raises ``ValueError``."""

from dataclasses import replace

from .._base.arguments import finite_number, whole_number
from .._charts.common import typed
from .._charts.common.probes import Probes
from .._charts.common.separatrix import Separatrix
from .._charts.kinds import check_call
from .equations import typed_params
from .ranges import axis_for, box_of_starts, plane_of_starts, sweepable
from .view import View
from .words import with_first_rule

EXPRESSIONS = ("section", "symbol", "strobe")  # the options that are text, not numbers
MOST_POINTS_OF_NEW_AXIS = 1000


def _number(name: str, text: str) -> float:
    try:
        number = typed.number(text)
    except ValueError as problem:
        raise ValueError(f"{name}: {problem}") from None
    if name != "bound":
        finite_number(name, number)
    return number


def with_kind(view: View, kind: str) -> View:
    """Basins lie in a plane of starts. The axes that they replace come back with the next kind."""
    system, axes = view.system, view.axes
    if view.kind == "basins" and (former := view.option("former axes")):
        view = view.with_option("former axes", None)
        if {axis.name for axis in former} <= {*sweepable(system), *system.variables}:
            axes = former if kind != "orbit" else former[:1]
    if kind == "basins" and not set(view.names) <= set(system.variables):
        points = min(axes[0].points, axes[-1].points, MOST_POINTS_OF_NEW_AXIS)
        starts = tuple(
            axis.with_points(points) for axis in plane_of_starts(system, system.variables[:2])
        )
        return replace(view, kind=kind, axes=starts).with_option("former axes", axes)
    view = replace(view, kind=kind, axes=axes)
    if kind == "attractors" and not view.option("starts"):
        return view.with_option("starts", box_of_starts(system))
    return with_first_rule(view)


def with_picture(view: View, label: str) -> View:
    return view.with_option("show", view.pictures()[label])


def with_choice(name: str, view: View, choice: str) -> View:
    return view.with_option(name, choice or None)


def with_option(name: str, view: View, text: str) -> View:
    if not text.strip():
        return view.with_option(name, box_of_starts(view.system) if name == "starts" else None)
    if name == "observe":
        return view.with_option(name, _observables(view, text))
    if name == "starts":
        settings = check_call(view.kind, view.system, None, {name: typed.box(text)}).settings
        return view.with_option(name, settings[name])
    view = view.with_option(name, text if name in EXPRESSIONS else _number(name, text))
    return view.with_option("show", "pseudohyperbolic") if name == "threshold" else view


def spell_observables(view: View) -> dict[str, tuple[str, str]]:
    return {
        f"{name} = {text}": (name, text) for name, text in (view.option("observe") or {}).items()
    }


def _observables(view: View, text: str) -> dict[str, str]:
    """One that the call gave may have a name that could not be typed, so it is known by sight."""
    known, entries = spell_observables(view), filter(None, map(str.strip, text.split(";")))
    observe = typed.by_name(known.get(entry) or typed.observable(entry) for entry in entries)
    Probes().compile(view.system, observe)
    return observe


def with_branch(view: View, branch: int) -> View:
    """Starts on this side of the separatrix, or for 0 at the system's own start."""
    if not branch:
        return view.with_own_start()
    if swept := set(view.names) & set(view.system.variables):
        raise ValueError(f"an axis sets the start of {min(swept)}, and so would a separatrix")
    return view.with_option("x0", replace(view.option("x0") or Separatrix(), branch=branch))


def with_saddle(view: View, text: str) -> View:
    x0 = replace(view.option("x0") or Separatrix(), saddle=_state(text) or None)
    x0._guess(view.system)  # which checks it
    return view.with_option("x0", x0)


def _state(text: str) -> typed.State:
    return typed.state(text) if text.strip() else {}


def with_parameter(name: str, view: View, text: str) -> View:
    usual = typed_params(view.system)
    value = usual[name] if name in usual and not text.strip() else _number(name, text)
    return view.with_system(view.system.replace(params={name: value}))


def with_parameters(view: View, text: str) -> View:
    if not isinstance(values := _state(text), dict):
        raise ValueError("each value needs its name, as in w[1] = 2, w[3] = 0.5")
    return view.with_system(view.system.replace(params=values))


def with_start(name: str, view: View, text: str) -> View:
    others = {key: value for key, value in view.system._starts.items() if key != name}
    start = {name: _number(f"{name}(0)", text)} if text.strip() else {}
    return replace(view, system=view.system._with(_starts=others).replace(x0=start))


def with_starts(view: View, text: str) -> View:
    return replace(view, system=view.system._with(_starts={}).replace(x0=_state(text)))


def with_name(position: int, view: View, name: str) -> View:
    """Sweeps this name on an axis. No name removes the axis, and the other's name swaps the two."""
    axes = list(view.axes)
    if not name:
        return view.with_axes(axes[:position])
    if name in view.names:
        if len(axes) == 1:
            raise ValueError(f"{name} is the horizontal axis already")
        return view.with_axes(axes[::-1])
    is_new = position >= len(axes)
    points = min(axes[0].points, MOST_POINTS_OF_NEW_AXIS) if is_new else axes[position].points
    axes[position : position + 1] = [axis_for(view.system, name).with_points(points)]
    kind = "periods" if view.kind == "orbit" and position else view.kind
    return replace(view, axes=tuple(axes), kind=kind)


def with_extent(position: int, part: str, view: View, text: str) -> View:
    axes, number = list(view.axes), _number(part, text)
    axis = axes[position]
    if part == "points":
        axes[position] = axis.with_points(whole_number("points", number, least=2))
    else:
        ends = {"from": axis.first, "to": axis.last, part: float(number)}
        axes[position] = axis.between(*ends.values())
    return view.with_axes(axes)


def with_scale(position: int, view: View, is_log: bool) -> View:
    """A window that reaches zero keeps its three highest decades."""
    axes = list(view.axes)
    axis, high = axes[position], axes[position].ends[1]
    if is_log and high <= 0:
        raise ValueError(f"a logarithmic axis needs positive values, and {axis.name} has none here")
    if is_log:
        axis = axis.between(*(end if end > 0 else high / 1000 for end in (axis.first, axis.last)))
    axes[position] = replace(axis, is_log=is_log, listed=None)
    return view.with_axes(axes)
