"""Flows and maps, from equations that the user types."""

import math
import sys
import textwrap
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, ClassVar, NoReturn, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._base.arguments import finite_number, real_array
from ._base.display import facts, panel, verbatim
from ._base.errors import EquationError
from ._base.text import assignments
from ._device.choice import request
from ._language.elements import entry_of, frozen_array, is_plain_name, read_element, spread
from ._language.mistakes import unplaced
from ._language.parsing import _utf8 as _utf8
from ._language.parsing import has_changed_meaning, parse

# Keys go through str(), so they may be SymPy's symbols.
_Values: TypeAlias = Mapping[Any, Any]
_Start: TypeAlias = ArrayLike | _Values
_Arrays: TypeAlias = dict[str, NDArray[np.float64]]
_Window: TypeAlias = Mapping[str, tuple[float, float]]
_MOST_NAMES_SHOWN = 20
_LONGEST_NAME_SHOWN = 256
_LONGEST_TEXT = 2**20  # HP_MAX_TEXT_BYTES


def _expression_text(value: object) -> str:
    # SymPy prints Euler's number as E, which is an ordinary name here.
    sympy = sys.modules.get("sympy")
    if sympy and isinstance(value, sympy.Basic):
        value = value.xreplace({sympy.E: sympy.Symbol("exp(1)")})
    return str(value)


def _text_of(equations: str | _Values) -> str:
    """The text that the equations stand for: a bare key x is short for x'."""
    if isinstance(equations, str):
        return equations
    if not isinstance(equations, Mapping):
        raise TypeError(f"equations must be text or a mapping, not {type(equations).__name__}")
    lines, length = [], 0
    for key, value in equations.items():
        left = System._canonical_name(key)
        prime = "'" if is_plain_name(left) else ""
        lines.append(f"{left}{prime} = {_expression_text(value)}")
        length += len(lines[-1])
        if length > _LONGEST_TEXT:  # the core refuses it, whatever follows
            break
    return "\n".join(lines)


def _by_name(values: _Values | None, argument: str) -> dict[str, Any]:
    if values is None:
        return {}
    if not isinstance(values, Mapping):
        raise TypeError(f"{argument} must map names to numbers, not be a {type(values).__name__}")
    named = {}
    for key, value in values.items():
        name = System._canonical_name(key)
        if name in named:
            raise unplaced(f"{argument} gives {name} twice", "two of its keys spell the same name")
        named[name] = value
    return named


def _read_params(params: _Values | None) -> tuple[dict[str, float], _Arrays]:
    """The numbers, and the arrays."""
    numbers, arrays = {}, {}
    for name, value in _by_name(params, "params").items():
        if isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0:
            arrays[name] = frozen_array(value, f"params[{name!r}]")
        else:
            numbers[name] = finite_number(f"params[{name!r}]", value)
    return numbers, arrays


def _listing(kind: str, names: Iterable[str]) -> str:
    shown = list(names)
    if len(shown) > _MOST_NAMES_SHOWN:
        shown[_MOST_NAMES_SHOWN:] = ["..."]
    return f"the {kind} are {', '.join(shown)}" if shown else f"there are no {kind}"


class System:
    """What flows and maps share. A system never changes; it compares by value, and pickles."""

    _is_map: ClassVar[bool]
    _text: str
    _is_literal: bool  # It was saved by version 0.1.0, which read its text in another way.
    _handle: object
    _variables: tuple[str, ...]
    _expressions: tuple[str, ...]  # the named subexpressions
    _angles: tuple[str, ...]  # the variables that have a period
    _sizes: tuple[str, ...]  # the names that a network's indices and ranges use
    _is_forced: bool
    _jumps: bool
    _delayed: int  # how many variables have a delay
    _arrays: _Arrays
    _params: dict[str, float]  # in the core's order
    _starts: dict[str, float]  # those that override the text
    _run_length: tuple[float, float] | None  # a catalogue system's time and transient
    _reference: str | None
    _window: _Window | None

    def __init__(
        self, equations: str | _Values, *, params: _Values | None = None, x0: _Start | None = None
    ) -> None:
        self._read(_text_of(equations), params, x0, is_literal=False)

    def _read(self, text: str, params: _Values | None, x0: _Start | None, is_literal: bool) -> None:
        numbers, arrays = _read_params(params)
        vars(self).update(
            _text=text,
            _is_literal=is_literal,
            _arrays={},
            _starts={},
            _run_length=None,
            _reference=None,
            _window=None,
        )
        vars(self).update(vars(self._parsed_with(numbers, arrays)))
        vars(self).update(_params=self._params_with(numbers), _starts=self._starts_with(x0))

    def _parsed_with(self, numbers: dict[str, float], arrays: _Arrays) -> Self:
        """A copy whose text is read again, as sizes and arrays shape it. NaN only offers a name."""
        parsed = parse(self._text, self._is_map, {**numbers, **arrays}, self._is_literal)
        params = {
            name: value if math.isnan(numbers.get(name, math.nan)) else numbers[name]
            for name, value in parsed.params.items()
        }
        system = self._with(**{f"_{name}": value for name, value in parsed._asdict().items()})
        for name in arrays:
            if name in params:
                raise TypeError(
                    f"params[{name!r}] must be one real number, as the text gives it no index"
                )
            if name not in parsed.indexed:
                raise system._unknown_name(name, "array")
        variables = set(parsed.variables)
        starts = {name: value for name, value in self._starts.items() if name in variables}
        return system._with(_params=params, _arrays=arrays, _starts=starts)

    @property
    def text(self) -> str:
        """The equations as they were given; ``params=`` and ``x0=`` are not written into them."""
        return self._text

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the state's components, in the order of their equations."""
        return self._variables

    @property
    def params(self) -> Mapping[str, Any]:
        """The parameters' values, read-only: numbers, and then any arrays."""
        return MappingProxyType({**self._params, **self._arrays})

    @property
    def x0(self) -> tuple[float, ...]:
        """The start, in the order of ``variables``."""
        start = np.array([self._starts.get(name, np.nan) for name in self._variables])
        _core.system_start(self._handle, self._parameter_array(), start)
        return tuple(start.tolist())

    @property
    def reference(self) -> str | None:
        """The publication that a catalogue system comes from; None for any other system."""
        return self._reference

    @property
    def window(self) -> Mapping[str, tuple[float, float]] | None:
        """Where a chart of a catalogue system shows structure; None for any other system.

        It maps one or two parameters to (low, high), the horizontal one first, and is read-only.
        It was chosen with the catalogue's start and other parameters.
        """
        return None if self._window is None else MappingProxyType(self._window)

    def replace(self, *, params: _Values | None = None, x0: _Start | None = None) -> Self:
        """A copy with other parameter values or another start.

        ``params`` names the values to change. ``x0`` is a whole state, or names the components to
        change. A start that the text gives as an expression follows the new parameters. A new
        size gives a network of that size.
        """
        numbers, arrays = _read_params(params)
        system = self
        if arrays or any(
            numbers[name] != self._params.get(name) for name in numbers.keys() & self._sizes
        ):
            kept = {
                name: value
                for name, value in self._params.items()
                if name.split("[")[0] not in arrays
            }
            system = self._parsed_with(kept | numbers, self._arrays | arrays)
        system = system._with_parameters(numbers)
        return system._with(_params=system._params_with(numbers), _starts=system._starts_with(x0))

    def rhs(
        self, x: ArrayLike, *, t: ArrayLike = 0, params: _Values | None = None
    ) -> NDArray[np.float64]:
        """The right sides at states ``x`` of shape (..., n), in that shape.

        ``t`` broadcasts against the leading axes, and ``params`` overrides values for this call.
        Angles are not wrapped, and a delayed variable is taken to have always had its value. No
        compiler is needed.
        """
        return self._evaluate(x, t, params, jacobian=False)

    def jacobian(
        self, x: ArrayLike, *, t: ArrayLike = 0, params: _Values | None = None
    ) -> NDArray[np.float64]:
        """The exact Jacobian, of shape (..., n, n): ``[i, j]`` is d rhs[i] / d x[j].

        The arguments are those of ``rhs``.
        """
        return self._evaluate(x, t, params, jacobian=True)

    def source(self, device: object = None) -> str:
        """The source of the kernel that charts of this system run on a device."""
        chosen = request(device)
        where, options = "cpu" if chosen == "auto" else chosen, {"count": len(self.variables)}
        return _core.kernel_source(self._handle, where, "lyapunov", options)

    def __repr__(self) -> str:
        arguments = [repr(self._text)]
        if self.params:
            arguments.append(f"params={self._listed_params()}")
        if self._starts:
            arguments.append(f"x0={self._starts}")
        call = f"{type(self).__name__}({', '.join(arguments)})"
        return f"<{call}, as version 0.1.0 read it>" if self._is_literal else call

    def _repr_html_(self) -> str:
        window = (self._window or {}).items()
        rows = {
            "params": assignments(self._params.items()),
            "arrays": ", ".join(f"{name} {each.shape}" for name, each in self._arrays.items()),
            "x0": assignments(zip(self._variables, self.x0, strict=True)),
            "window": ", ".join(f"{name} from {low:g} to {high:g}" for name, (low, high) in window),
            "reference": self._reference,
        }
        return panel(
            type(self).__name__,
            verbatim(textwrap.dedent("\n".join(self._text.splitlines())).strip("\n")),
            facts((label, value) for label, value in rows.items() if value),
        )

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, System) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Any, ...]:
        return System._from_record, (self._to_record(),)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a system is immutable; replace() gives a changed copy")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a system is immutable; replace() gives a changed copy")

    def _key(self) -> tuple[object, ...]:
        # The reference and the window change no result, and older files lack them.
        values = frozenset(self._params.items()), frozenset(self._starts.items())
        arrays = frozenset((name, a.shape, a.tobytes()) for name, a in self._arrays.items())
        return self._is_map, self._text, self._is_literal, values, arrays, self._run_length

    def _listed_params(self) -> dict[str, Any]:
        """All of them, in JSON's types."""
        return self._params | {name: array.tolist() for name, array in self._arrays.items()}

    def _with(self, **fields: object) -> Self:
        """A copy that shares the parsed equations."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **fields)
        return copy

    def _with_parameters(self, names: Iterable[object]) -> Self:
        """A start such as x0 = 1, or an array's entry, is a parameter once the caller names it."""
        wanted = {}
        for name in set(map(self._canonical_name, names)) - set(self._params):
            element = read_element(name)
            entry = entry_of(self._arrays.get(element.stem) if element else None, element)
            if entry is not None or name in self._expressions:
                wanted[name] = math.nan if entry is None else entry
        return self._parsed_with(self._params | wanted, self._arrays) if wanted else self

    def _to_record(self) -> dict[str, Any]:
        """All that defines the system, in JSON's types."""
        return {
            "kind": "map" if self._is_map else "ode",
            "text": self._text,
            "literal": self._is_literal,
            "params": self._listed_params(),
            "x0": dict(self._starts),
            "run_length": self._run_length and list(self._run_length),
            "reference": self._reference,
            "window": self._window and [[name, *ends] for name, ends in self._window.items()],
        }

    @staticmethod
    def _from_record(record: Mapping[str, Any]) -> "System":
        kind = {"ode": ODE, "map": Map}[record["kind"]]
        text, params, is_literal = record["text"], record["params"], record.get("literal")
        if is_literal is None:  # Version 0.1.0 wrote it, and its results follow from that reading.
            is_literal = has_changed_meaning(text, kind._is_map, params)
        system: System = object.__new__(kind)
        system._read(text, params, record["x0"], bool(is_literal))
        window = record.get("window")
        return system._with(
            _run_length=record["run_length"] and tuple(record["run_length"]),
            _reference=record.get("reference"),
            _window={name: (low, high) for name, low, high in window} if window else None,
        )

    @staticmethod
    def _canonical_name(name: object) -> str:
        """A user's key, spelt as the equations would spell it."""
        text = str(name)
        if element := read_element(text):
            return str(element._replace(stem=System._canonical_name(element.stem)))
        return text if text.isascii() and text.isidentifier() else _core.canonical_name(_utf8(text))

    def _unknown_name(self, name: str, kind: str = "parameter or variable") -> EquationError:
        """The error for a name that is not of the kind wanted."""
        if name not in self._params and name in self._with_parameters([name])._params:
            hint = f"{name} gives a variable's start: use the name of that variable"
        elif name in self._expressions:
            hint = f"{name} is an expression in other names: set those, or make {name} a number"
        elif name in self._arrays:
            hint = f"{name} is an array: give all of it, or name one entry, such as {name}[1]"
        elif name in self._variables:
            hint = f"{name} is a variable: its start goes in x0="
        elif name in self._params:
            hint = f"{name} is a parameter: its value goes in params="
        else:
            known = tuple(map(_utf8, [*self._params, *self._variables]))
            question = _core.suggest_name(_utf8(name).replace(b"\0", b""), known)
            hint = (
                f"{_listing('parameters', self._params)}; {_listing('variables', self._variables)}"
            )
            hint = f"{question} T{hint[1:]}" if question else hint
        shown = name[:_LONGEST_NAME_SHOWN] + "..." * (len(name) > _LONGEST_NAME_SHOWN)
        return unplaced(f"the system has no {kind} {shown!r}", hint)

    def _params_with(self, given: dict[str, float]) -> dict[str, float]:
        for name in given:
            if name not in self._params:
                raise self._unknown_name(name, "parameter")
        return self._params | given

    def _starts_with(self, x0: _Start | None, argument: str = "x0") -> dict[str, float]:
        if x0 is not None and not isinstance(x0, Mapping):
            values = np.atleast_1d(np.asarray(x0, dtype=object))
            if values.shape != (len(self._variables),):
                raise self._wrong_shape(argument, values.shape)
            x0 = dict(zip(self._variables, values, strict=True))
        starts, variables = dict(self._starts), set(self._variables)
        for name, value in _by_name(x0, argument).items():
            given = {name: value} if name in variables else spread(name, value, self._variables)
            if not given:
                raise self._unknown_name(name, "variable")
            starts |= {
                key: finite_number(f"{argument}[{key!r}]", each) for key, each in given.items()
            }
        return starts

    def _wrong_shape(self, argument: str, shape: tuple[int, ...]) -> ValueError:
        return ValueError(
            f"{argument} has shape {shape}, but a state has {len(self._variables)} numbers: "
            + _listing("variables", self._variables)
        )

    def _parameter_array(self) -> NDArray[np.float64]:
        return np.array(list(self._params.values()), dtype=np.float64)

    def _delays(self) -> tuple[float, float]:
        """The shortest delay and the longest; without any, infinity and 0."""
        if not self._delayed:
            return math.inf, 0
        return _core.system_delays(self._handle, self._parameter_array())

    def _evaluate(
        self, x: ArrayLike, t: ArrayLike, params: _Values | None, *, jacobian: bool
    ) -> NDArray[np.float64]:
        n = len(self._variables)
        states, times = np.atleast_1d(real_array(x, "x")), real_array(t, "t")
        if states.shape[-1] != n:
            raise self._wrong_shape("x", np.shape(x))
        shape = np.broadcast_shapes(states.shape[:-1], times.shape)
        out = np.empty((*shape, n, n) if jacobian else (*shape, n))  # it may not fit: before copies
        states = np.require(np.broadcast_to(states, (*shape, n)), requirements=("C", "A"))
        times = np.require(np.broadcast_to(times, shape), requirements=("C", "A"))
        system = self if params is None else self.replace(params=params)
        values = system._parameter_array()
        _core.system_evaluate(system._handle, values, states, times, out, jacobian)
        return out


class ODE(System):
    """A flow: ``x' = ...`` or ``dx/dt = ...`` gives a variable's rate of change.

    docs/equations.md describes the language. A mistake raises ``EquationError``.

    Parameters
    ----------
    equations : str or dict
        Text, or a mapping from each variable to its right side, which goes through ``str()`` and
        so may come from SymPy.
    params : dict, optional
        Adds to or overrides the parameters of the text. An array gives ``A[i, j]``, counted from 1.
    x0 : array or dict, optional
        Overrides its start, as a whole state or by name. A network's ``x`` names all of ``x[i]``.

    Examples
    --------
    >>> duffing = ODE("x'' = -0.2*x' + x - x^3 + f*cos(t); f = 0.3", x0=(0.1, 0.25))
    >>> duffing.variables
    ('x', "x'")
    """

    _is_map = False


class Map(System):
    """A map: ``x' = ...`` gives a variable's next value, from the old state.

    ``t`` is the iteration's number. The arguments are those of ``ODE``.

    Examples
    --------
    >>> henon = Map("x' = 1 - a*x^2 + y; y' = b*x", params={"a": 1.4, "b": 0.3})
    >>> henon.rhs([0, 0])
    array([1., 0.])
    """

    _is_map = True
