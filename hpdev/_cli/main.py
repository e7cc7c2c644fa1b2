"""The command line: its commands, and how each of them ends."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn, TextIO

from .._base.host_os import end_by_interrupt
from .._bench.config import show_config
from .._bench.selftest import selftest
from .._version import __version__
from .chart import run_chart
from .curves import CURVES_EPILOG, add_curves_options, run_curves
from .linpack import LINPACK_EPILOG, add_linpack_options, run_linpack
from .messages import BadInput, Failure, reason_for, say, warnings_as_lines
from .options import CHART_EPILOG, add_chart_options, attach_values
from .tune import TUNE_EPILOG, add_tune_options, run_tune

INTERRUPTED, CLOSED_PIPE = 130, 141  # as a shell reports SIGINT and SIGPIPE

EPILOG = """\
examples:
  hpdev devices
  hpdev chart henon --sweep a=0:1.4:500 --sweep b=0:0.3:500 -o henon.png
  hpdev chart --help
  hpdev curves shimizu_morioka -o curves.csv
  hpdev linpack 1000 2000
  hpdev tune --device gpu

exit codes: 0 done, 1 failed, 2 bad input, 130 Ctrl-C, 141 closed pipe"""
DEVICES_EPILOG = "example:\n  hpdev devices"
SELFTEST_EPILOG = "examples:\n  hpdev selftest\n  hpdev selftest --device cpu --device cuda"


class _Parser(argparse.ArgumentParser):
    """A parser that raises BadInput, where argparse would print its usage and exit."""

    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message} (see {self.prog} --help)")


def start() -> NoReturn:
    """The entry point of the `hpdev` program: runs `main`, and exits with its code."""
    code = main()
    if code == INTERRUPTED:
        end_by_interrupt()
    sys.exit(code)


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Greek names, in any locale
    try:
        with warnings_as_lines():
            code = _run(sys.argv[1:] if arguments is None else arguments)
        print(end="", flush=True)
        return code
    except KeyboardInterrupt as interruption:
        say("; ".join(["hpdev: interrupted", *interruption.args]))
        return INTERRUPTED
    except BrokenPipeError:
        return CLOSED_PIPE
    except Failure as failure:
        say(f"{failure.place}: {failure}")
        return failure.exit_code
    except Exception as problem:
        say(f"hpdev: {reason_for(problem)}")
        return Failure.exit_code
    finally:
        _flush_or_drop(sys.stdout)
        _flush_or_drop(sys.stderr)


def _run(arguments: Sequence[str]) -> int:
    try:
        options = _make_parser().parse_args(attach_values(arguments))
    except SystemExit:  # after --help or --version
        return 0
    if options.command == "selftest":
        return 0 if selftest(options.device) else Failure.exit_code
    if options.command == "devices":
        show_config()
    elif options.command == "curves":
        run_curves(options)
    elif options.command == "linpack":
        run_linpack(options)
    elif options.command == "tune":
        run_tune(options)
    else:
        run_chart(options)
    return 0


def _make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="hpdev",
        description="Charts of chaos, the LINPACK benchmark, and tuning and checks of the devices.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"hpdev {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def add(name: str, summary: str, epilog: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # a new option could make a script's abbreviation ambiguous
        )

    add("devices", "list the devices, and say why a backend is missing", DEVICES_EPILOG)
    add_chart_options(add("chart", "compute a chart, and draw or save it", CHART_EPILOG))
    summary = "find the bifurcation curves of equilibria or fixed points"
    add_curves_options(add("curves", summary, CURVES_EPILOG))
    summary = "time the solution of random dense systems, and test the residuals"
    add_linpack_options(add("linpack", summary, LINPACK_EPILOG))
    summary = "time tile and work-group sizes on a device, and keep the winners"
    add_tune_options(add("tune", summary, TUNE_EPILOG))
    summary = "check each device against known answers, and print its speed"
    add("selftest", summary, SELFTEST_EPILOG).add_argument(
        "--device", action="append", default=[], help="check only this one; it may be repeated"
    )
    return parser


def _flush_or_drop(stream: TextIO | None) -> None:
    """Flushes a stream, or redirects it to the null device if that fails.

    Otherwise Python would flush it again at exit, print the error, and change the exit code.
    """
    if stream is None:
        return
    try:
        stream.flush()
    except OSError:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
