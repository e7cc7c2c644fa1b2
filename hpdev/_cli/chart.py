"""The chart command. All that can be checked comes before the long computation."""

import argparse
import math
import warnings
from typing import Any

import numpy as np

from .._base.errors import FailedChartWarning
from .._charts.chart import Chart
from .._charts.common.arrays import allocate, blank_pending
from .._charts.common.codes import Status
from .._charts.diagnosis import diagnose
from .._charts.kinds import KINDS, check_call
from .._charts.orbit import OrbitChart
from .._system import System
from .curves import find_curves
from .finished import check_apart_from_checkpoint, check_shard
from .messages import BadInput, Failure, say
from .mistakes import as_bad_input
from .options import chart_keywords, check_kind, given_options, spell_as_options
from .outputs import DATA_SUFFIX, DATA_SUFFIXES, check_output, deliver
from .picture import View, check_drawable, check_matplotlib, is_picture
from .report import print_report, print_samples
from .system import find_system, is_in_catalogue


def run_chart(options: argparse.Namespace) -> None:
    quietly = warnings.catch_warnings(action="ignore", category=FailedChartWarning)
    with as_bad_input(options.system), quietly:
        chart, view = _check_and_compute(options)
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


def _check_and_compute(options: argparse.Namespace) -> tuple[Chart, View]:
    view = View(options.show, options.threshold)
    kind, sweep = options.kind or "lyapunov", options.sweep or {}
    shape = tuple(len(values) for values in sweep.values() if np.ndim(values))
    check_kind(options, kind)
    system = find_system(options.system, options.map, sweep)
    keywords = chart_keywords(options, kind, system)
    _check_outputs(options, math.prod(shape))
    if pictures := list(filter(is_picture, options.output)):
        check_matplotlib(DATA_SUFFIX)
        check_drawable(_blank_corner(kind, system, sweep, keywords), shape, pictures, view)
    if options.curves:
        view = view._replace(curves=find_curves(system, sweep, options.guess))
    return KINDS[kind].function(system, sweep, **keywords), view


def _check_outputs(options: argparse.Namespace, points: int) -> None:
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
    drawing = [*given_options(options, ["show", "threshold"]), *["curves"] * options.curves]
    if drawing and not any(map(is_picture, options.output)):
        raise BadInput(
            f"--{drawing[0]} chooses what to draw, and there is no picture: add -o chart.png"
        )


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
