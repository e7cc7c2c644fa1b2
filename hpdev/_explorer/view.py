"""What the explorer is asked to show. A view never changes: each control makes a new one."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from .._chart import Chart
from .._kinds import FUNCTIONS, keywords_of
from .._settings import Common
from .._system import System
from .axis import Axis
from .equations import rewritten

MOST_POINTS = 4_000_000  # more than a screen has pixels
# A word starts at a saddle, and ends when it is complete. Other charts' values would spoil it.
OWN_TO_WORDS = ("time", "transient", "tol", "x0", "max_steps", "inherit")
SHARED = ""

Options = Mapping[tuple[str, str], Any]  # by the kind that they belong to, or SHARED, and by name
Show = int | str | None


@dataclass(frozen=True)
class View:
    system: System
    axes: tuple[Axis, ...]
    kind: str
    options: Options

    def __post_init__(self) -> None:
        if self.kind == "orbit" and len(self.axes) > 1:
            raise ValueError("a chart of orbits is a bifurcation diagram, and has only one axis")
        if self.points > MOST_POINTS:
            raise ValueError(f"the explorer takes {MOST_POINTS} points at most, not {self.points}")

    @property
    def points(self) -> int:
        return math.prod(axis.points for axis in self.axes)

    @property
    def names(self) -> list[str]:
        return [axis.name for axis in self.axes]

    @property
    def plane(self) -> list[tuple[str, bool]]:
        return [(axis.name, axis.is_log) for axis in self.axes]

    def shares_plane(self, other: "View") -> bool:
        """Whether a place means the same system in both."""
        return (self.system, self.plane) == (other.system, other.plane)

    def option(self, name: str) -> Any:
        return self.options.get(_key(self.kind, name))

    def keywords(self) -> dict[str, Any]:
        given = {name: self.option(name) for name in keywords_of(self.kind)}
        if given["inherit"] not in self.names:
            given["inherit"] = None
        return {name: value for name, value in given.items() if value is not None}

    def compute(self) -> Chart:
        sweep = {axis.name: axis.values() for axis in self.axes}
        return FUNCTIONS[self.kind](self.system, sweep, **self.keywords())

    def with_option(self, name: str, value: object) -> Self:
        options = {**self.options, _key(self.kind, name): value}
        return replace(
            self, options={key: each for key, each in options.items() if each is not None}
        )

    def with_axes(self, axes: Iterable[Axis]) -> Self:
        return replace(self, axes=tuple(axes))

    def with_equations(self, text: str) -> Self:
        if text == self.system.text:
            return self
        system = rewritten(self.system, text)
        names = [*system.params, *system.variables]
        spare = (Axis.around(system, name) for name in names if name not in self.names)
        axes = [axis if axis.name in names else next(spare, None) for axis in self.axes]
        view = self.with_lengths_spelt_out()
        if not {*self.system.params, *self.system.variables} <= set(names):
            view = view.with_option("observe", None)  # it may use a lost name, and has no control
        return replace(view, system=system, axes=tuple(filter(None, axes)))

    def with_lengths_spelt_out(self) -> Self:
        """A call cannot give typed equations the run lengths that a catalogue system brings."""
        keys = [(SHARED, "time"), (SHARED, "transient")]
        lengths = dict(zip(keys, self.system._run_length or (), strict=False))
        system = self.system._with(_run_length=None)
        return replace(self, system=system, options={**lengths, **self.options})

    def thinned(self, factor: int) -> Self:
        """With about 1 / factor² of the points."""
        return self.with_axes([axis.thinned(factor ** (2 // len(self.axes))) for axis in self.axes])

    def computes_like(self, other: "View") -> bool:
        mine, theirs = ((v.system, v.axes, v.kind, v.keywords()) for v in (self, other))
        return mine == theirs

    def is_move_of(self, other: "View") -> bool:
        """Whether only the window and the resolution differ."""
        return self.plane == other.plane and self.with_axes(other.axes).computes_like(other)

    def pictures(self) -> dict[str, Show]:
        """The values of ``show``, by their labels."""
        variables = self.system.variables
        count = min(self.option("count") or math.inf, len(variables))
        own: dict[str, dict[str, Show]] = {
            "lyapunov": {
                "exponents" if len(self.axes) == 1 else "exponent 1": None,
                **{f"exponent {index + 1}": index for index in range(1, int(count))},
                **_named("regime", "dimension"),
            },
            "angles": {"angle": None, "early angle": "angle_early"},
            "kneadings": {"word": None, **_named("invariant", "period", "complexity")},
            "periods": {"period": None},
            "orbit": {variables[0]: None, **_named(*variables[1:])},
        }
        observed = self.option("observe") or {}
        fields = (f"{name}.{field}" for name in observed for field in ("mean", "min", "max"))
        return own[self.kind] | _named(*fields)

    @property
    def show(self) -> Show:
        """An edit may have taken the chosen picture away."""
        wanted: Show = self.option("show")
        return wanted if wanted in self.pictures().values() else None


def _named(*names: str) -> dict[str, Show]:
    return {name: name for name in names}


def _key(kind: str, name: str) -> tuple[str, str]:
    is_own = name not in Common._fields or (kind == "kneadings" and name in OWN_TO_WORDS)
    return kind if is_own else SHARED, name
