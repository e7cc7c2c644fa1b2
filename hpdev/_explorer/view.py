"""What the explorer is asked to show. A view never changes: each control makes a new one."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from .._charts.chart import Chart
from .._charts.common.separatrix import Separatrix
from .._charts.common.settings import Common
from .._charts.common.time_scale import usual_lengths
from .._charts.kinds import KINDS, WITHOUT_SEPARATRIX, keywords_of
from .._charts.lyapunov import read_count
from .._system import System
from .axis import Axis
from .equations import rewritten, still_defined
from .ranges import axis_for, sweepable

MOST_POINTS = 4_000_000  # more than a screen has pixels
# The options that kneadings does not share with the other kinds. A word starts at a saddle and ends
# when it is complete, so values that suit the others would spoil it.
OWN_TO_WORDS = ("time", "transient", "tol", "x0", "max_steps", "inherit", "section")
SHARED = ""
CURVES = {"none": "", "all": "all", "from the start": "start"}  # by their labels
MOST_LISTED = 100  # of the exponents or eigenvalues in the menu of pictures

Options = Mapping[tuple[str, str], Any]  # a key is (a kind or SHARED, the option's name)
Show = int | str | None


@dataclass(frozen=True)
class View:
    system: System
    axes: tuple[Axis, ...]
    kind: str
    options: Options
    lengths: tuple[float, float] | None = None  # time and transient, kept from the catalogue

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

    @property
    def is_plane_of_parameters(self) -> bool:
        return len(set(self.names) - set(self.system.variables)) == 2

    @property
    def curves(self) -> str | None:
        """Whose bifurcation curves are drawn: those of "all" equilibria, or of the "start"."""
        return self.option("curves") if self.is_plane_of_parameters else None

    @property
    def axes_to_inherit_along(self) -> list[str]:
        params = [name for name in self.names if name not in self.system.variables]
        return [] if self.kind == "attractors" else params

    @property
    def leaves_a_saddle(self) -> bool:
        if self.kind in WITHOUT_SEPARATRIX or set(self.names) & set(self.system.variables):
            return False
        if self.option("x0") is not None:
            return isinstance(self.option("x0"), Separatrix)
        return self.kind == "kneadings" and not self.system._is_map

    def kinds(self) -> list[str]:
        """Those that can chart this system over these axes, and the present one."""
        is_delayed = bool(self.system._delayed)
        is_refused = {
            "orbit": len(self.axes) > 1,
            "angles": is_delayed or len(self.system.variables) == 1,
            "kneadings": is_delayed,
            "equilibria": is_delayed or self.system._is_forced,
        }
        return [kind for kind in KINDS if kind == self.kind or not is_refused.get(kind)]

    def shares_plane(self, other: "View") -> bool:
        """Whether a place means the same system in both."""
        return (self.system, self.plane) == (other.system, other.plane)

    def option(self, name: str) -> Any:
        return self.options.get(_key(self.kind, name))

    def keywords(self) -> dict[str, Any]:
        given = {name: self.option(name) for name in keywords_of(self.kind)}
        if given["inherit"] not in self.axes_to_inherit_along:
            given["inherit"] = None
        if isinstance(given["x0"], Separatrix) and not self.leaves_a_saddle:
            given["x0"] = None
        if box := given.get("starts"):
            free = set(self.system.variables) - set(self.names)
            given["starts"] = {name: ends for name, ends in box.items() if name in free}
        spelt_out = self.usual_lengths() if self.lengths else {}
        return spelt_out | {name: value for name, value in given.items() if value is not None}

    def usual_lengths(self) -> dict[str, float]:
        """Returns the default `time` and `transient`.

        Words, and orbits that are sampled at hits, have no `time`: they run until they are
        complete.
        """
        if self.kind == "equilibria":
            return {}
        time, transient = self.lengths or usual_lengths(self.system)
        takes_hits = self.system._is_map or self.option("section") or self.option("strobe")
        if self.kind == "kneadings":
            return {"transient": 0}
        return {"transient": transient} | (
            {} if self.kind == "orbit" and takes_hits else {"time": time}
        )

    def compute(self) -> Chart:
        sweep = {axis.name: axis.values() for axis in self.axes}
        return KINDS[self.kind].function(self.system, sweep, **self.keywords())

    def with_option(self, name: str, value: object) -> Self:
        options = {**self.options, _key(self.kind, name): value}
        return replace(
            self, options={key: each for key, each in options.items() if each is not None}
        )

    def with_axes(self, axes: Iterable[Axis]) -> Self:
        return replace(self, axes=tuple(axes))

    def with_own_start(self) -> Self:
        """For kneadings {} asks for it, since None would ask for a separatrix."""
        return self.with_option("x0", {} if self.kind == "kneadings" else None)

    def with_system(self, system: System) -> Self:
        """An axis whose name the new system lacks gives way to another."""
        names = [*(sweepable(system) if self.kind != "basins" else ()), *system.variables]
        spare = (axis_for(system, name) for name in names if name not in self.names)
        axes = [axis if axis.name in names else next(spare, None) for axis in self.axes]
        return replace(self, system=system, axes=tuple(filter(None, axes)))

    def with_equations(self, text: str) -> Self:
        if text == self.system.text:
            return self
        system = rewritten(self.system, text)
        observe = still_defined(system, self.option("observe") or {})
        view = self.with_lengths_spelt_out().with_option("observe", observe or None)
        return view.with_system(system)

    def with_lengths_spelt_out(self) -> Self:
        """Moves a catalogue system's default run lengths from the system into the view.

        They then appear as keywords in the view's program, which has no other way to give them to a
        system that is made from text.
        """
        lengths = self.system._run_length or self.lengths
        return replace(self, system=self.system._with(_run_length=None), lengths=lengths)

    def thinned(self, factor: int) -> Self:
        """Returns the view with about 1 / factor² of its points."""
        return self.with_axes([axis.thinned(factor ** (2 // len(self.axes))) for axis in self.axes])

    def computes_like(self, other: "View") -> bool:
        mine, theirs = ((v.system, v.axes, v.kind, v.keywords()) for v in (self, other))
        return mine == theirs

    def is_move_of(self, other: "View") -> bool:
        """Whether only the window and the resolution differ."""
        return self.plane == other.plane and self.with_axes(other.axes).computes_like(other)

    def pictures(self) -> dict[str, Show]:
        """The values of ``show``, by their labels. The first is the default.

        A kind that is not named here gets what its ``plot()`` draws by default.
        """
        variables = self.system.variables
        is_line, count = len(self.axes) == 1, self.option("count") or read_count(self.system, None)
        count = min(count, MOST_LISTED, math.inf if self.system._delayed else len(variables))
        eigenvalues = range(min(len(variables), MOST_LISTED))
        own: dict[str, dict[str, Show]] = {
            "lyapunov": {
                **({"exponents": None} if is_line else {}),
                **{f"exponent {index + 1}": index for index in range(max(1, int(count)))},
                **_named("regime", "dimension"),
            },
            "angles": {
                "angle": None,
                "early angle": "angle_early",
                **_named(*["pseudohyperbolic"] * (self.option("threshold") is not None)),
                **_named(*["histogram"] * (is_line and bool(self.option("bins")))),
            },
            "kneadings": {"word": None, **_named("invariant", "period", "complexity")},
            "periods": {"period": None},
            "orbit": _named(*variables),
            "basins": {"attractor": None},
            "attractors": {"count": None, "share": "fraction"},
            "equilibria": {
                **_named(*variables[:is_line], "type", "unstable"),
                "saddle index": "saddle_index",
                **{f"eigenvalue {index + 1}": index for index in eigenvalues},
                **_named(*variables),
            },
        }
        observed = {} if self.kind in ("attractors", "equilibria") else self.option("observe") or {}
        fields = (f"{name}.{field}" for name in observed for field in ("mean", "min", "max"))
        return own.get(self.kind, {self.kind: None}) | _named(*fields)

    @property
    def show(self) -> Show:
        """The chosen picture, or the default one if an edit has made that unavailable."""
        wanted: Show = self.option("show")
        choices = list(self.pictures().values())
        return wanted if wanted in choices else choices[0]

    def plot_keywords(self) -> dict[str, Any]:
        threshold = self.option("threshold") if self.show == "pseudohyperbolic" else None
        given = {"show": self.show, "threshold": threshold}
        return {name: value for name, value in given.items() if value is not None}


def _named(*names: str) -> dict[str, Show]:
    return {name: name for name in names}


def _key(kind: str, name: str) -> tuple[str, str]:
    """Returns the key of an option in `View.options`."""
    is_common = name in (*Common._fields, "section", "strobe", "curves")
    is_own = not is_common or (kind == "kneadings" and name in OWN_TO_WORDS)
    return (kind if is_own else SHARED), name
