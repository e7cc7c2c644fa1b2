"""The tune command, which times a device's tile and work-group sizes and keeps the best."""

import argparse
import contextlib

from .._bench.tune import Plan, make_plan, run_plan, tune
from .._bench.tune_result import title
from .._bench.tune_search import OK, WRONG
from .._charts.common.typed import number
from .messages import BadInput, Failure
from .options import Option, add_options, flag, given_options
from .tables import add_outputs, check_outputs, write_files


def _numbers(text: str) -> list[float]:
    return [number(entry) for entry in text.split(",")]


DEFAULTS = dict(tune.__kwdefaults__ or {})
OPTIONS = {
    "device": Option("DEVICE", "auto, cpu, gpu, or one that hpdev devices lists", str),
    "candidates": Option(
        "SIZES", "compare these work-group sizes, as in 32,64,128, on OpenCL or CUDA", _numbers
    ),
    "budget": Option("SECONDS", f"the most time to take; by default {DEFAULTS['budget']}"),
}
TUNE_EPILOG = """\
examples:
  hpdev tune
  hpdev tune --device cpu --budget 20
  hpdev tune --device opencl --candidates 32,64,128,256 -o groups.csv -o groups.png

The winners serve later processes too. To undo that, delete the *.tuning files in
the kernel cache, which hpdev devices names.
The exit code is 1 if a candidate's result is wrong, or if none could be timed."""


def add_tune_options(parser: argparse.ArgumentParser) -> None:
    add_options(parser, OPTIONS)
    add_outputs(parser, "the table", "the times")


def run_tune(options: argparse.Namespace) -> None:
    check_outputs(options.output)
    plan = _plan(options)
    with contextlib.suppress(OSError):  # the tuning is worth having even if stdout fails
        print(title(plan.device), flush=True)
    result = run_plan(plan)
    # The files come first, because printing to a closed pipe would end the command.
    problems = write_files(result, options.output)
    print(result._body())
    if wrong := sum(row.status == WRONG for row in result):
        problems.append(f"{wrong} of {len(result)} candidates gave a wrong result")
    elif not any(row.status == OK for row in result):
        problems.append("no candidate could be timed")
    if problems:
        raise Failure("; ".join(problems))


def _plan(options: argparse.Namespace) -> Plan:
    given = given_options(options, OPTIONS)
    try:
        return make_plan(**{"device": None} | DEFAULTS | given)
    except (ValueError, TypeError) as problem:
        keyword, _, rest = str(problem).partition(" ")
        raise BadInput(f"{flag(keyword) if keyword in OPTIONS else keyword} {rest}") from None
