"""The linpack command. It prints each trial as it ends, since a run can take many minutes."""

import argparse
import contextlib

from .._bench import linpack_table as table
from .._bench.linpack import TYPES, Plan, linpack, make_plan, run_trials
from .._bench.linpack_result import LinpackResult
from .._charts.common.typed import number
from .messages import BadInput, Failure
from .options import SHARED, Option, add_options, explaining, flag, given_options
from .tables import add_outputs, check_outputs, write_files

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
        type=explaining(number),
        default=SIZES,
        metavar="SIZE",
        help=f"the number of equations; by default {' '.join(map(str, SIZES))}",
    )
    add_options(parser, OPTIONS)
    add_outputs(parser, "the trials", "the speed over the sizes")


def run_linpack(options: argparse.Namespace) -> None:
    check_outputs(options.output)
    result = _run_and_print(_plan(options), has_files=bool(options.output))
    # The files come first, because printing to a closed pipe would end the command.
    problems = write_files(result, options.output)
    print(table.closing(result))
    if not all(trial.passed for trial in result):
        problems.append(table.verdict(result))
    if problems:
        raise Failure("; ".join(problems))


def _plan(options: argparse.Namespace) -> Plan:
    given = given_options(options, OPTIONS)
    try:
        return make_plan(options.sizes, **DEFAULTS | given)
    except (ValueError, TypeError) as problem:
        keyword, _, rest = str(problem).partition(" ")
        spelt = {"n": "a size", "trials": flag("trials")}.get(keyword, keyword)
        raise BadInput(f"{spelt} {rest}") from None


def _run_and_print(plan: Plan, has_files: bool) -> LinpackResult:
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
