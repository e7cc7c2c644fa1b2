"""Charts of kneading sequences."""

import math
import string
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _core
from .._base.arguments import finite_number, whole_number
from .._base.aside import wait_for
from .._base.display import Row
from .._base.plots import plotter
from .._device.choice import Devices
from .._device.devices import describe
from .._device.host_memory import require_room
from .._system import System
from .chart import Chart
from .common.arrays import PIECE_NUMBERS, by_point, pieces
from .common.grid import (
    AxisName,
    Starts,
    Sweep,
    make_grid,
    require_no_delay,
    swept_starts,
    without_repeats,
)
from .common.labels import Labelled, numbering
from .common.plan import IS_SAVED, Analysis, Arguments, Plan, make_plan
from .common.probes import (
    Expression,
    Probes,
    leading_variable,
    maxima_of_leading_variable,
    read_expression,
    read_hits,
)
from .common.separatrix import Separatrix
from .common.settings import TOLERANCE_FOR_STATES, Common, Folder, bounded_count, make_run
from .common.shared_docs import with_shared_docs
from .request import compute
from .table import shares, spread

if TYPE_CHECKING:
    import matplotlib.axes

MOST_SYMBOLS_SHOWN = 64
DIGITS = string.digits + string.ascii_lowercase  # as text, a word has one for each symbol
LARGEST_ALPHABET = len(DIGITS)

# The arrays `packed` and `reached`, the length and the alphabet.
Words = tuple[NDArray[np.uint8], NDArray[np.int32], int, int]


def spell(symbols: Iterable[int]) -> str:
    return "".join("?" if symbol < 0 else DIGITS[symbol] for symbol in symbols)


class KneadingChart(Chart):
    """The result of ``hpdev.kneadings``.

    Attributes
    ----------
    symbols : int8 array of shape (*grid, length)
        From 0 to ``alphabet - 1``, or -1 where the word was not reached. Words are kept as bits,
        and are expanded when this is first read.
    alphabet : int
        How many different symbols there can be: 2, unless ``alphabet`` was given.
    period : int32 array of the grid's shape
        The shortest period of the whole word, if it fits in twice. Otherwise 0, as for a word that
        is incomplete. Use ``skip`` to leave out the symbols before an orbit has settled.
    complexity : array of the grid's shape
        The number of phrases (Lempel and Ziv, 1976) over the length. NaN for an incomplete word.
    status, final, observed, axes, system, settings
        As for every chart. ``final`` is the state at the last symbol.
    """

    _kind = "kneadings"

    @property
    def alphabet(self) -> int:
        return int(self.settings["alphabet"] or 2)

    @property
    def _symbol_bits(self) -> int:
        return _core.symbol_bits(self.alphabet)

    @cached_property
    def symbols(self) -> NDArray[np.int8]:
        places = np.arange(self.settings["length"], dtype=np.int32)
        width = self._symbol_bits

        def expand(words: Words, symbols: NDArray[np.int8]) -> None:
            packed, reached, length, _ = words
            bits = np.unpackbits(packed, axis=-1, count=length * width, bitorder="little")
            symbols[...] = bits[:, ::width]
            for bit in range(1, width):
                symbols |= bits[:, bit::width].view(np.int8) << bit
            symbols[places >= reached[:, None]] = -1

        return self._derive("the symbols", np.int8, expand, each=places.shape)

    def invariant(
        self, q: float | None = None, start: int = 0, stop: int | None = None
    ) -> NDArray[np.float64]:
        """Return the sum of ``s[n] * q**(n - start + 1)`` over ``symbols[..., start:stop]``.

        It is NaN where one of those symbols is missing. By default q is ``1 / alphabet``, so the
        symbols are the digits of a number from 0 to 1. Then float64 tells 53 symbols apart if
        there are two kinds of them, and about ``53 / log2(alphabet)`` if there are more.
        """
        length = self.settings["length"]
        start = whole_number("start", start, least=0)
        stop = length if stop is None else whole_number("stop", stop, least=1)
        if not start < stop <= length:
            raise ValueError(
                f"start={start} and stop={stop} must pick some of the {length} stored symbols"
            )
        q = 1 / self.alphabet if q is None else finite_number("q", q)
        return self._derive(
            "the invariants",
            np.float64,
            lambda words, out: _core.word_invariants(words, q, start, stop, out),
        )

    @cached_property
    def period(self) -> NDArray[np.int32]:
        return self._derive(
            "the periods", np.int32, lambda words, out: _core.measure_words(words, out, None)
        )

    @cached_property
    def complexity(self) -> NDArray[np.float64]:
        return self._derive(
            "the complexities",
            np.float64,
            lambda words, out: _core.measure_words(words, None, out),
            working_bytes=8 * (self.alphabet + 2),  # two states of an automaton
        )

    def _derive(
        self,
        what: str,
        dtype: DTypeLike,
        fill: Callable[[Words, NDArray[Any]], None],
        each: tuple[int, ...] = (),
        working_bytes: int = 32,
    ) -> NDArray[Any]:
        """A new array, filled from a few words at a time so that Ctrl-C gets in between.

        A thread needs `working_bytes` for each symbol of the word that it is at.
        """
        grid, points, length = self.status.shape, self.status.size, self.settings["length"]
        threads = describe("cpu").units
        working = min(threads, points) * length * working_bytes
        needed = points * math.prod(each) * np.dtype(dtype).itemsize + working
        require_room(needed, f"{what} of {points} words of length {length}")
        result = np.empty((*grid, *each), dtype)
        arrays = (self._arrays["packed"], self._arrays["reached"], result)
        packed, reached, rows = (by_point(values, grid) for values in arrays)
        for piece in pieces(points, length, least=threads):
            work = partial(
                fill, (packed[piece], reached[piece], length, self.alphabet), rows[piece]
            )
            if length > PIECE_NUMBERS:  # one word is too long, and a piece has one for each thread
                wait_for(work)
            else:
                work()
        return result

    def plot(
        self,
        ax: "matplotlib.axes.Axes | None" = None,
        show: str | None = None,
        *,
        start: int | None = None,
        stop: int | None = None,
        **style: Any,
    ) -> "matplotlib.axes.Axes":
        """Draw the chart, and return the matplotlib axes. It needs the extra ``hpdev[plot]``.

        Over two axes each word has a colour of its own, so homoclinic curves show as borders. Over
        one axis the words stand side by side, symbol by symbol. Incomplete words and points that
        failed are marked, and named in the legend.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw; by default, a new figure.
        show : str, optional
            "word", "invariant", "period" or "complexity". The default is "word". Over two axes,
            words of more than 256 symbols would be noise wherever there is chaos, so without
            ``start`` and ``stop`` they show the period of their second half.
            "r", "r.min" and "r.max" draw the mean and the extremes of an observable r.
        start, stop : int, optional
            Draws ``symbols[..., start:stop]`` in place of the whole word.
        **style
            Goes to matplotlib's ``pcolormesh`` or ``plot``: ``cmap``, ``vmin``, ``linewidth``, ...
        """
        return plotter(self._kind)(self, ax, show, start, stop, style)

    def _summary(self) -> str:
        return f"word {self._spell_only_word()}"

    def _spell_only_word(self) -> str:
        symbols = self.symbols.ravel()
        word = spell(symbols[:MOST_SYMBOLS_SHOWN])
        return word + "..." * (len(word) < len(symbols))

    def _findings(self) -> list[Row]:
        if self.status.size == 1:
            return [
                ("word", self._spell_only_word()),
                ("period", str(self.period.item() or "none")),
                ("complexity", spread(self.complexity)),
            ]
        # Expanding or measuring the long words of a grid is too much work for a glance.
        length = self.settings["length"]
        is_complete = self._arrays["reached"] >= length
        words = shares({"complete": is_complete, "incomplete": ~is_complete})
        return [(f"words of length {length}", words)]

    def _labelled_results(self) -> dict[str, Labelled]:
        q = "0.5" if self.alphabet == 2 else f"1/{self.alphabet}"
        return {
            "symbols": Labelled(self.symbols, "symbol, or -1 where not reached", ("place",)),
            "invariant": Labelled(self.invariant(), f"kneading invariant at q = {q}"),
            "period": Labelled(self.period, "period of the word, or 0 for none"),
            "complexity": Labelled(self.complexity, "Lempel-Ziv complexity"),
            **super()._labelled_results(),
        }

    def _labelled_coordinates(self) -> dict[str, Labelled]:
        length, first = self.settings["length"], self.settings["skip"] + 1
        places = numbering("place", length, "place in the word", first)
        return places | super()._labelled_coordinates()


@with_shared_docs
def kneadings(
    system: System,
    sweep: Sweep | None = None,
    *,
    length: int = 16,
    skip: int = 0,
    section: Expression = None,
    symbol: Expression = None,
    alphabet: int | None = None,
    time: float | None = None,
    transient: float | None = None,
    tol: float | None = None,
    dt: float | None = None,
    method: str = "auto",
    dtype: DTypeLike = np.float64,
    x0: Starts | None = None,
    bound: float | None = None,
    max_steps: int | None = None,
    observe: Mapping[str, Expression] | None = None,
    inherit: AxisName | None = None,
    device: Devices | None = None,
    progress: bool = True,
    checkpoint: Folder | None = None,
    shard: tuple[int, int] | None = None,
    executor: Any = None,
) -> KneadingChart:
    """Return the word of symbols that an orbit writes, at every point of a sweep.

    A flow starts on ``Separatrix()``, unless ``x0`` or the sweep gives a start. Then a maximum of
    the first variable above the saddle writes 1, and a minimum below it writes 0; from any other
    start, 0 takes the saddle's place. The word changes at homoclinic bifurcations. An orbit that
    comes to rest repeats its last symbol.

    Parameters
    ----------
    {system, sweep}
    length : int
        How many symbols to keep.
    skip : int
        How many to leave out before those.
    section, symbol : str, optional
        Another rule: each upward zero crossing of ``section`` writes 1 where ``symbol`` is
        positive, and else 0. A map needs ``symbol`` alone, and writes one after each iteration.
    alphabet : int, optional
        How many different symbols there are, from 2 to 36. The whole part of ``symbol`` is then
        written, from 0 to ``alphabet - 1``, and any other value makes the point INVALID. A
        ``symbol`` that counts, such as "floor(x)" or a counter, is refused without it.
    time : float, optional
        Ends a word that is not complete by then. Without it, a point has stalled once it has
        crossed nothing for the time that other charts run by default.
    transient : float, optional
        The time before the first symbol, 0 by default.
    tol : float, optional
        The error allowed in one adaptive step, relative to each variable's own size and range:
        1e-9 by default, 1e-6 in float32, and a tenth of that for a flow without damping.
    {common}

    Notes
    -----
    Barrio, Shilnikov and Shilnikov, International Journal of Bifurcation and Chaos 22 (2012),
    1230016. On a chaotic orbit each symbol takes more digits than the last, so the end of a long
    word belongs to a nearby orbit.
    """
    return compute(KneadingChart, check_kneadings, locals())


def check_kneadings(arguments: Arguments) -> Plan:
    system, common = arguments["system"], Common.among(arguments)
    sweep = arguments["sweep"]
    require_no_delay(system, "kneadings", "a separatrix would be a whole history")
    grid = make_grid(system, sweep, common.x0, common.inherit)
    keeps_own_start = not system._is_map and grid.x0 is None
    if keeps_own_start and common.x0 is None and not swept_starts(system, sweep):
        common = common._replace(x0=Separatrix())
        grid, keeps_own_start = make_grid(system, sweep, common.x0, common.inherit), False
    common = common._replace(transient=0 if common.transient is None else common.transient)
    run = make_run(system, common, TOLERANCE_FOR_STATES, is_open=True)
    length = bounded_count("length", arguments["length"])
    skip = bounded_count("skip", arguments["skip"], least=0)
    rule = _read_rule(system, arguments["section"], arguments["symbol"])
    by_extremes = rule == Probes()
    alphabet = _read_alphabet(arguments["alphabet"], by_extremes)
    own = Analysis(
        "kneadings",
        {
            "length": length,
            "skip": skip,
            "section": rule.section,
            "symbol": rule.symbol,
            "alphabet": alphabet,
        },
        {"length": length, "skip": skip, "alphabet": alphabet or 0, "by_extremes": by_extremes},
        probes=Probes(section=maxima_of_leading_variable(system)) if by_extremes else rule,
    )
    if keeps_own_start:
        own.settings["x0"] = {}  # as None would ask for a separatrix
    plan = make_plan(own, grid, run, common)
    if alphabet is None and not by_extremes and not arguments.get(IS_SAVED):
        _require_two_symbols(plan)
    return plan


def _read_alphabet(given: object, by_extremes: bool) -> int | None:
    if given is None:
        return None
    alphabet = bounded_count("alphabet", given, least=2, most=LARGEST_ALPHABET)
    if by_extremes and alphabet > 2:
        raise ValueError(
            f"alphabet={alphabet} needs section= and symbol=, an expression whose whole part is "
            f"from 0 to {alphabet - 1}: without them a flow writes only 0 and 1"
        )
    return alphabet


def _whole_ends(view: NDArray[np.float64] | None) -> tuple[float, float]:
    """The least and the largest value of an input, as `symbol_needs_alphabet` takes them."""
    if view is None:
        return math.nan, math.nan
    values = without_repeats(view)
    if values.size and (values.min() == values.max() or (values == np.floor(values)).all()):
        return values.min(), values.max()
    return math.inf, math.inf


def _require_two_symbols(plan: Plan) -> None:
    ends = zip(*map(_whole_ends, plan.grid.values()), strict=True)
    if any(_core.symbol_needs_alphabet(plan.equations.handle, np.array(each)) for each in ends):
        symbol = plan.settings["symbol"]
        raise ValueError(
            f"symbol={symbol!r} gives whole numbers, and without alphabet= only their sign would "
            "be written. Give the number of symbols, such as alphabet=3 for the values 0, 1 and 2; "
            f"or for a 1 wherever it is positive, write symbol={f'where({symbol} > 0, 1, 0)'!r}"
        )


def _read_rule(system: System, section: Expression, symbol: Expression) -> Probes:
    rule = read_hits(system, section, None)._replace(symbol=read_expression("symbol", symbol))
    if symbol is None and (system._is_map or section is not None):
        rule.compile(system, None)  # a mistake in the section comes first
        raise ValueError(
            f"{'a map' if system._is_map else 'a section'} needs symbol=, an expression that is "
            f"positive for a 1, such as {system.variables[0]!r}, or with alphabet= one whose whole "
            "part is the symbol"
        )
    if symbol is not None and section is None and not system._is_map:
        rule.compile(system, None)
        raise ValueError(
            "symbol= needs section=, to say when a flow writes it: "
            f"{maxima_of_leading_variable(system)!r} takes the maxima of {leading_variable(system)}"
        )
    return rule
