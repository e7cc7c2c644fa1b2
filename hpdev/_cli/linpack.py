"""The linpack command. It prints each trial as it ends, since a run can take many minutes."""

import argparse
import contextlib
from collections.abc import Sequence
from pathlib import Path

from .. import _linpack_table as table
from .._files import write_whole
from .._linpack import TYPES, Plan, linpack, make_plan, run_trials
from .._linpack_result import LinpackResult
from . import values
from .messages import BadInput, Failure, reason_for
from .options import OUTPUT_FLAGS, SHARED, Option, flag
from .outputs import check_output, is_picture
from .picture import LEAST_DPI, check_matplotlib, encode, new_axes

DATA_SUFFIX = ".csv"
SIZES = [1000, 2000, 4000]
DEFAULTS = dict(linpack.__kwdefaults__ or {})
OPTIONS = {
    "trials": Option(
        "N", f"how many systems to solve at each size; by default {DEFAULTS['trials']}"
    ),
    "dtype": Option("TYPE", f"{', '.join(TYPES)}; by default the first", str, choices=TYPES),
    "device": SHARED["device"],
}
LINPACK_EPILOG = """\
examples:
  hpdev linpack 1000
  hpdev linpack 1000 2000 5000 --trials 3 --dtype float32 -o speed.csv -o speed.png
  hpdev linpack $(seq 1000 1000 18000) --device gpu

The exit code is 1 if a solution fails the residual test."""


def add_linpack_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sizes",
        nargs="*",
        type=values.number,
        default=SIZES,
        metavar="SIZE",
        help=f"the number of equations; by default {' '.join(map(str, SIZES))}",
    )
    for name, option in OPTIONS.items():
        parser.add_argument(flag(name), **option.for_argparse())
    parser.add_argument(
        *OUTPUT_FLAGS,
        action="append",
        default=[],
        metavar="FILE",
        help="the trials (.csv), or a picture of the speed over the sizes (.png, .jpg, .pdf, .svg, "
        ".eps); it may be repeated",
    )


def run_linpack(options: argparse.Namespace) -> None:
    for path in options.output:
        check_output(path, DATA_SUFFIX)
    if any(map(is_picture, options.output)):
        check_matplotlib(DATA_SUFFIX)
    result = _run_aloud(_plan(options), has_files=bool(options.output))
    problems = _write_files(result, options.output)  # before printing what a closed pipe would end
    print(table.closing(result))
    if not all(trial.passed for trial in result):
        problems.append(table.verdict(result))
    if problems:
        raise Failure("; ".join(problems))


def _plan(options: argparse.Namespace) -> Plan:
    given = {name: value for name in OPTIONS if (value := getattr(options, name)) is not None}
    try:
        return make_plan(options.sizes, **DEFAULTS | given)
    except (ValueError, TypeError) as problem:
        keyword, _, rest = str(problem).partition(" ")
        spelt = {"n": "a size", "trials": flag("trials")}.get(keyword, keyword)
        raise BadInput(f"{spelt} {rest}") from None


def _run_aloud(plan: Plan, has_files: bool) -> LinpackResult:
    def show(text: str) -> None:
        # If stdout fails, the run goes on only for the sake of its files.
        with contextlib.suppress(OSError) if has_files else contextlib.nullcontext():
            print(text, flush=True)

    show(table.opening(table.title(plan.dtype, plan.device)))
    trials = []
    for trial in run_trials(plan):
        trials.append(trial)
        show(table.trial_line(trial))
    return LinpackResult(trials, plan.dtype, plan.device)


def _write_files(result: LinpackResult, paths: Sequence[str]) -> list[str]:
    """Writes all that it can, and returns what went wrong. The printed table is the rescue."""
    problems = []
    for path in sorted(paths, key=is_picture):
        try:
            _write(result, path)
        except Exception as problem:
            problems.append(f"cannot write {path}: {reason_for(problem)}")
    return problems


def _write(result: LinpackResult, path: str) -> None:
    if is_picture(path):
        contents = encode(result.plot(new_axes()), path, LEAST_DPI)
    else:
        contents = result._csv().encode()
    write_whole(Path(path), lambda file: file.write(contents))
