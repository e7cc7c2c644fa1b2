"""The options of the chart command, and the keywords that they stand for."""

import argparse
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from .. import systems
from .._base.host_os import expand_home
from .._charts.common import typed
from .._charts.common.methods import METHODS
from .._charts.common.separatrix import Separatrix
from .._charts.kinds import KINDS, WITHOUT_SEPARATRIX, keywords_of
from .._system import System
from . import values
from .messages import BadInput

CHART_EPILOG = f"""\
examples:
  hpdev chart lorenz --sweep r=28
  hpdev chart henon --sweep a=0:1.4:500 --sweep b=0:0.3:500 -o henon.png -o henon.npz
  hpdev chart lorenz --kind kneadings --sweep r=10:120:400 --sweep sigma=2:50:400 -o words.png
  hpdev chart rossler --kind orbit --sweep c=2:6:400 --section "-x'" --samples 100 -o tree.png
  hpdev chart lorenz --sweep r=1:1000:300:log --sweep b=8/3 -o exponents.csv
  hpdev chart my_map.txt --map --kind periods --sweep a=-1:1:500 --x0 -0.1,0.2 -o periods.pdf
  hpdev chart duffing --kind basins --sweep f=0.1 --sweep x=-2:2:300 --sweep "x'=-2:2:300" -o b.png
  hpdev chart duffing --kind attractors --sweep f=0:0.5:100 --starts x=-2:2 -o attractors.csv
  hpdev chart henon --kind equilibria --sweep a=-1:2:300 --sweep b=-1:1:300 --curves -o types.png

the catalogue:
{textwrap.fill(", ".join(systems.__all__), 78, initial_indent="  ", subsequent_indent="  ")}"""


class _Once(argparse.Action):
    """Stores a value, and refuses a second one, which argparse would silently prefer."""

    def __call__(self, _: object, options: argparse.Namespace, value: Any, __: Any = None) -> None:
        if getattr(options, self.dest) is not None:
            raise argparse.ArgumentError(self, "it is given twice")
        setattr(options, self.dest, value)


class ByName(argparse.Action):
    """Gathers a repeated NAME=... into a dict."""

    def __call__(self, _: object, options: argparse.Namespace, value: Any, __: Any = None) -> None:
        earlier = getattr(options, self.dest) or {}
        try:
            setattr(options, self.dest, typed.by_name([*earlier.items(), value]))
        except ValueError as problem:
            raise argparse.ArgumentError(self, str(problem)) from None


class Option(NamedTuple):
    """A row in a table of options. `read` turns the option's text into its value."""

    metavar: str
    help: str
    read: Callable[[str], object] = typed.number
    action: type[argparse.Action] = _Once
    choices: Sequence[str] | None = None


# The options that say what to chart and what to draw.
GENERAL = {
    "kind": Option("KIND", f"{', '.join(KINDS)}; by default the first", str, choices=[*KINDS]),
    "sweep": Option(
        "NAME=FIRST:LAST:COUNT[:log]",
        "an axis, with both ends, in equal steps or with :log in equal ratios; NAME=VALUE fixes a "
        "value. NAME is a parameter, or a variable for its start. A number may be an expression, "
        "such as 2*pi. It may be repeated, and the first axis is horizontal",
        values.sweep_entry,
        ByName,
    ),
    "show": Option(
        "WHAT",
        "what the picture shows, such as regime, 1 (the second exponent), r.max (of an observable) "
        "or x,z (of an orbit)",
        values.picture_choice,
    ),
}
# The keywords that every kind takes, but that equilibria takes none about the run of an orbit.
SHARED = {
    "time": Option("T", "the time, or the iterations, to measure"),
    "transient": Option("T", "the time, or the iterations, to discard before that"),
    "tol": Option("TOL", "the error allowed in one adaptive step"),
    "dt": Option("DT", "use classic RK4 with this step"),
    "method": Option("METHOD", "auto (the default), explicit, stiff or rk4", str, _Once, METHODS),
    "dtype": Option("TYPE", "float64 (the default) or float32", str, _Once, ["float64", "float32"]),
    "x0": Option("START", "1,2,3, or x=1,z=3, or the word separatrix", values.start),
    "saddle": Option("STATE", "start on the separatrix of the saddle near here", typed.state),
    "branch": Option("SIGN", "start on this side of the separatrix: 1 or -1"),
    "bound": Option("SIZE", "a point has escaped past this; by default, once it runs away"),
    "max_steps": Option("N", "a point has stalled after this many steps"),
    "observe": Option(
        "NAME=EXPRESSION",
        "keep its mean and extremes along each orbit; it may be repeated",
        typed.observable,
        ByName,
    ),
    "inherit": Option("NAME", "along this axis, start each point where the last one ended", str),
    "device": Option(
        "DEVICE",
        "auto, cpu, gpu, or one that hpdev devices lists. For several: all, or cpu,cuda:0, or in "
        "shares cpu=1,cuda:0=9",
        str,
    ),
    "checkpoint": Option("FOLDER", "keep finished tiles here, and go on from them", str),
    "shard": Option("I/N", "compute only job I of N, from 0/N on", values.shard),
}
# The keywords that only some kinds take. Each keyword of a kind's function needs a row.
PARTICULAR = {
    "count": Option("N", "how many of the largest exponents"),
    "split": Option("N", "the dimension of the expanding subspace"),
    "tail": Option("T", "the time in which each subspace settles"),
    "bins": Option("N", "keep a histogram of the angle"),
    "threshold": Option("ANGLE", "draw where the attractor is pseudohyperbolic at this angle"),
    "length": Option("N", "how many symbols to keep"),
    "skip": Option("N", "how many symbols to leave out before those"),
    "symbol": Option("EXPRESSION", "write 1 where this is positive", str),
    "alphabet": Option("N", "write the whole part of --symbol instead, from 0 to N - 1"),
    "section": Option("EXPRESSION", "take a flow where this rises through zero", str),
    "strobe": Option("PERIOD", "take a flow at multiples of this", values.number_or_expression),
    "max_period": Option("N", "the longest period to look for"),
    "match": Option("DISTANCE", "how near each variable must come back"),
    "samples": Option("N", "how many for each point"),
    "starts": Option("BOX", "take the samples' starts from here: x=-2:2,y=0:1", typed.box),
    "guess": Option("STATE", "look for the equilibrium from here; also with --curves", typed.state),
}
OPTIONS = GENERAL | SHARED | PARTICULAR
OUTPUT_FLAGS = ("-o", "--output")


def flag(keyword: str) -> str:
    return f"--{keyword.replace('_', '-')}"


def add_options(parser: "argparse._ActionsContainer", table: Mapping[str, Option]) -> None:
    for name, option in table.items():
        keywords = option._asdict()
        parser.add_argument(flag(name), type=explaining(keywords.pop("read")), **keywords)


def explaining(read: Callable[[str], object]) -> Callable[[str], object]:
    """argparse would replace the message of a ValueError by "invalid value"."""

    def explained(text: str) -> object:
        try:
            return read(text)
        except ValueError as problem:
            raise argparse.ArgumentTypeError(str(problem)) from None

    return explained


def given_options(options: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Returns the options that the user gave, so that the others keep the function's defaults."""
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def add_output_option(parser: argparse.ArgumentParser, summary: str) -> None:
    """Adds -o. It expands a leading ~ itself, since a shell leaves the one in --output=~/a.png."""
    parser.add_argument(
        *OUTPUT_FLAGS,
        action="append",
        default=[],
        type=expand_home,
        metavar="FILE",
        help=summary,
    )


def add_system_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "system",
        type=expand_home,
        metavar="SYSTEM",
        help="a name from the catalogue, or a UTF-8 file of equations",
    )
    parser.add_argument("--map", action="store_true", help="the file holds a map, not a flow")


def add_chart_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s SYSTEM [--sweep NAME=FIRST:LAST:COUNT ...] [-o FILE ...] [options]"
    add_system_options(parser)
    add_output_option(
        parser,
        "a picture (.png, .jpg, .pdf, .svg, .eps), the data (.npz) or a table (.csv); it may be "
        "repeated. Only a chart of one point, which is printed, can go without",
    )
    add_options(parser, GENERAL)
    parser.add_argument(
        "--curves",
        action="store_true",
        help="draw the bifurcation curves of equilibria over a picture of two parameters",
    )
    _add_keywords(parser)


def _add_keywords(parser: argparse.ArgumentParser) -> None:
    shared = parser.add_argument_group(
        "options of every kind", "equilibria follows no orbit, and takes none that is about one"
    )
    add_options(shared, SHARED)
    shared.add_argument(
        "--progress",
        action=argparse.BooleanOptionalAction,
        help="on stderr, for runs of over a second; it is on by default",
    )
    labelled = {
        name: option._replace(help=f"{', '.join(_kinds_taking(name))}: {option.help}")
        for name, option in PARTICULAR.items()
    }
    add_options(parser.add_argument_group("options of some kinds"), labelled)


def attach_values(arguments: Sequence[str]) -> list[str]:
    """Joins each option to a value that starts with a minus, as in --x0=-1,2,3.

    Otherwise argparse would take the value for another option.
    """
    takes_value = {*map(flag, OPTIONS), *OUTPUT_FLAGS}
    joined: list[str] = []
    for word in arguments:
        is_value = word.startswith("-") and not word.startswith("--") and word not in ("-o", "-h")
        if is_value and joined and joined[-1] in takes_value:
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def check_kind(options: argparse.Namespace, kind: str) -> None:
    for name in given_options(options, SHARED | PARTICULAR):
        if kind not in (kinds := _kinds_taking(name)) and not (name == "guess" and options.curves):
            raise BadInput(f"{flag(name)} is for --kind {_either(kinds)}, and not for {kind}")
    if kind == "attractors" and options.starts is None:
        raise BadInput("--kind attractors needs a box of starts, such as --starts x=-2:2,y=0:1")


def _either(kinds: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(kinds[:-1]), kinds[-1]]))


def chart_keywords(options: argparse.Namespace, kind: str, system: System) -> dict[str, Any]:
    given = given_options(options, (name for name in keywords_of(kind) if name != "executor"))
    start = _read_start(options, system)
    return given if start is None else given | {"x0": start}


def _kinds_taking(name: str) -> list[str]:
    if name == "threshold":  # a keyword of plot()
        return ["angles"]
    if name in ("saddle", "branch"):
        return [kind for kind in KINDS if kind not in WITHOUT_SEPARATRIX]
    return [kind for kind in KINDS if name in keywords_of(kind)]


def _read_start(options: argparse.Namespace, system: System) -> typed.State | Separatrix | None:
    x0, saddle, branch = options.x0, options.saddle, options.branch
    if x0 == values.SEPARATRIX or (x0 is None and (saddle, branch) != (None, None)):
        return Separatrix(saddle, +1 if branch is None else branch)
    if (saddle, branch) != (None, None):
        raise BadInput("--saddle and --branch choose a separatrix, and --x0 gives another start")
    if isinstance(x0, list) and len(x0) not in (1, len(system.variables)):
        raise system._wrong_shape("--x0", (len(x0),))
    start: typed.State | None = x0
    return start


def spell_as_options(message: str) -> str:
    """Rewrites the keywords in a message of the library as options: x0= becomes --x0."""

    def respell(found: re.Match[str]) -> str:
        keyword, value = found.groups()
        return flag("sweep" if keyword == "params" else keyword) + (" " if value else "")

    keywords = rf"(?<![\w'\"-])({'|'.join(OPTIONS)}|params)=(?=(['\"\w])?)"
    return re.sub(keywords, respell, message)
