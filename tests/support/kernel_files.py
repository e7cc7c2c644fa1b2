"""The files of kernels/ as text: what each includes, defines and uses."""

import functools
import re

from support.paths import ROOT

KERNELS = ROOT / "kernels"
# The files that `#include HP_NAME` may stand for.
CHOICES = {
    "HP_SYSTEM": [],
    "HP_ANALYSIS": ["analysis/lyapunov.h", "analysis/angles.h"],
    "HP_CONTROLLER": ["step/adaptive.h", "step/fixed.h", "step/iterated.h"],
    "HP_STEPPER": ["step/runge_kutta.h", "step/rosenbrock.h"],
    "HP_TABLEAU": ["step/dormand5.h", "step/rk4.h", "step/rodas5p.h", "step/verner7.h"],
    "HP_DETECTOR": ["events/clock.h", "events/iterations.h", "events/section.h"],
    "HP_STAGE_PRODUCT": ["linalg/stage_fma.h", "linalg/stage_mma.h"],
}
NAME = r"(?:hp|HP)_\w+"
DEFINITIONS = [
    rf"^#define ({NAME})",
    rf"^(?:HP_FUNCTION|HP_OUT_OF_LINE|HP_STAGE_FUNCTION|HP_CONSTANT)[^(\[=]*?\b({NAME})[(\[]",
    rf"^(?:\}}|typedef [^{{;]*?) ({NAME})\b[^;{{]*;",
]


def names():
    return sorted(path.relative_to(KERNELS).as_posix() for path in KERNELS.rglob("*.[ch]"))


@functools.cache
def code_of(name):
    return re.sub(r"/\*.*?\*/", "", (KERNELS / name).read_text("utf-8"), flags=re.DOTALL)


def included_by(name):
    named = re.findall(r'^#include "kernels/(.*)"', code_of(name), re.MULTILINE)
    chosen = re.findall(r"^#include (HP_\w+)", code_of(name), re.MULTILINE)
    return named + [each for macro in chosen for each in CHOICES[macro]]


def reached_from(name):
    """The file, and all that it includes through others."""
    return {name}.union(*map(reached_from, included_by(name)))


def used_by(name):
    return set(re.findall(rf"\b{NAME}", code_of(name)))


@functools.cache
def defined_by(name):
    code = code_of(name)
    found = {each for pattern in DEFINITIONS for each in re.findall(pattern, code, re.MULTILINE)}
    for members in re.findall(r"^enum \{(.*?)\}", code, re.MULTILINE | re.DOTALL):
        found.update(re.findall(rf"(?:^|,)\s*({NAME})", members))
    return found
