"""The chart command. All that can be checked comes before the long computation."""

import argparse
import math
import re
import warnings
from typing import Any

import numpy as np

from .._base.errors import EquationError, FailedChartWarning
from .._charts.chart import Chart
from .._charts.common.arrays import allocate, blank_pending
from .._charts.common.codes import Status
from .._charts.diagnosis import diagnose
from .._charts.kinds import KINDS, check_call
from .._charts.orbit import OrbitChart
from .._system import System
from .finished import check_apart_from_checkpoint, check_shard
from .messages import BadInput, Failure, say
from .options import chart_keywords, check_kind, spell_as_options
from .outputs import DATA_SUFFIX, DATA_SUFFIXES, check_output, deliver
from .picture import View, check_drawable, check_matplotlib, is_picture
from .report import print_report, print_samples
from .system import find_system, is_in_catalogue


def run_chart(options: argparse.Namespace) -> None:
    view = View(options.show, options.threshold)
    try:
        with warnings.catch_warnings(action="ignore", category=FailedChartWarning):
            chart = _check_and_compute(options, view)
    except EquationError as mistake:
        raise _locate(mistake, options.system) from None
    except (ValueError, TypeError) as problem:
        raise BadInput(spell_as_options(str(problem))) from None
    failure = diagnose(chart)
    try:
        # The files come before any printing, which a closed pipe would end.
        deliver(chart, options.output, view, options.shard)
    except Failure as problem:
        raise Failure("; ".join(filter(None, [_in_option_terms(failure), str(problem)]))) from None
    if isinstance(chart, OrbitChart) and not options.output:
        print_samples(chart)
    else:
        print_report(chart)
    # A shard may have met only the part of a chart that fails, so its job goes on.
    if failure and (chart.status == Status.PENDING).any():
        say(f"hpdev: warning: in this shard, {_in_option_terms(failure)}")
    elif failure:
        raise Failure(_in_option_terms(failure))


def _in_option_terms(failure: str | None) -> str:
    """Returns the diagnosis of a failed chart, with options in place of Python's keywords."""
    return spell_as_options((failure or "").replace("Separatrix(saddle=...)", "--saddle"))


def _check_and_compute(options: argparse.Namespace, view: View) -> Chart:
    kind, sweep = options.kind or "lyapunov", options.sweep or {}
    shape = tuple(len(values) for values in sweep.values() if np.ndim(values))
    check_kind(options, kind)
    system = find_system(options.system, options.map, sweep)
    keywords = chart_keywords(options, kind, system)
    _check_outputs(options, view, math.prod(shape))
    if pictures := list(filter(is_picture, options.output)):
        check_matplotlib(DATA_SUFFIX)
        check_drawable(_blank_corner(kind, system, sweep, keywords), shape, pictures, view)
    return KINDS[kind].function(system, sweep, **keywords)


def _check_outputs(options: argparse.Namespace, view: View, points: int) -> None:
    if points > 1 and not options.output and options.checkpoint is None:
        raise BadInput(
            f"a chart of {points} points needs a file to go to: add -o chart.png for a picture, "
            "-o chart.npz for the data, or both"
        )
    equation_file = None if is_in_catalogue(options.system) else options.system
    for path in options.output:
        check_output(path, DATA_SUFFIXES, equation_file)
        check_shard(path, options.shard)
        if options.checkpoint:
            check_apart_from_checkpoint(path, options.checkpoint)
    if view != View() and not any(map(is_picture, options.output)):
        given = "--show" if view.show is not None else "--threshold"
        raise BadInput(f"{given} chooses what to draw, and there is no picture: add -o chart.png")


def _blank_corner(
    kind: str, system: System, sweep: dict[str, Any], keywords: dict[str, Any]
) -> Chart:
    """Returns a chart of the first two values of each axis, in which every point is PENDING.

    Plotting it shows whether the picture can be drawn, before anything is computed.
    """
    corner = {name: values[:2] if np.ndim(values) else values for name, values in sweep.items()}
    plan = check_call(kind, system, corner, keywords)
    arrays = allocate(plan.grid.shape, plan.layout)
    blank_pending(arrays)
    return KINDS[kind].chart(plan.grid.system, plan.grid.axes, plan.settings, arrays)


def _locate(mistake: EquationError, file: str) -> BadInput:
    """Turns a mistake in the equations into one line, at a file:line:column for editors."""
    headline = str(mistake).splitlines()[0]
    hint = f". Hint: {spell_as_options(mistake.hint)}" if mistake.hint else ""
    if mistake.line is None:
        return BadInput(headline + hint)
    if headline.startswith("line "):
        message = headline.partition(": ")[2]
        place = (str(part) for part in (file, mistake.line, mistake.column) if part)
        return BadInput(message + hint, ":".join(place))
    # The headline begins with the keyword that gave the expression: section, or observe['r'].
    return BadInput("--" + re.sub(r"^observe\[.(.*?).\]", r"observe \1", headline) + hint)
