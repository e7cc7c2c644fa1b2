"""A program's time and error at ever tighter settings, and its time at a given error."""

import dataclasses
import itertools
import math
import time
from collections.abc import Callable, Iterable
from typing import Self

import numpy as np
from flows import Problem
from timing import PAUSE_SECONDS

Solver = Callable[[Problem, float], np.ndarray]

STATED_ERROR = 1e-5
SMALLEST_ERROR = 1e-7  # a ladder ends below this
QUANTILE = 0.9  # of the points' errors
SLOW_SECONDS = 0.6  # past the stated error, a ladder ends at a run as slow as this
ROUNDS = 7
# A rung takes no more turns once it has had this long: one beside the stated error, and another.
DECISIVE_SECONDS, OTHER_SECONDS = 1.0, 0.2


@dataclasses.dataclass
class Rung:
    setting: float
    error: float
    times: list[float]


@dataclasses.dataclass
class Ladder:
    solve: Solver
    problem: Problem
    rungs: list[Rung] = dataclasses.field(default_factory=list)

    def run(self, setting: float) -> tuple[np.ndarray, float]:
        start = time.perf_counter()
        return self.solve(self.problem, setting), time.perf_counter() - start

    def climb(self, settings: Iterable[float], reference: np.ndarray) -> Self:
        one_block = dataclasses.replace(self.problem, time=self.problem.span, blocks=1)
        for setting in settings:
            self.solve(one_block, setting)  # to compile
            exponents, seconds = self.run(setting)
            error = error_of(exponents, reference)
            self.rungs.append(Rung(setting, error, [seconds]))
            if error < (STATED_ERROR if seconds > SLOW_SECONDS else SMALLEST_ERROR):
                break
        return self

    def moved_to(self, problem: Problem) -> Self:
        """The same settings and errors, timed on other points."""
        moved = dataclasses.replace(self, problem=problem, rungs=[])
        for rung in self.around(STATED_ERROR) or self.rungs[:1]:
            moved.rungs.append(Rung(rung.setting, rung.error, [moved.run(rung.setting)[1]]))
        return moved

    def take_turn(self) -> None:
        decisive = self.around(STATED_ERROR)
        due = [
            rung
            for rung in self.rungs
            if sum(rung.times) < (DECISIVE_SECONDS if rung in decisive else OTHER_SECONDS)
        ]
        if due:
            time.sleep(PAUSE_SECONDS)
        for rung in due:
            rung.times.append(self.run(rung.setting)[1])

    def around(self, error: float) -> tuple[Rung, ...]:
        """The last rung with more than this error, and the next; or none."""
        pairs = itertools.pairwise(self.rungs)
        crossings = [(a, b) for a, b in pairs if a.error > error >= b.error]
        return crossings[-1] if crossings else ()

    def cost(self, rung: Rung) -> float:
        """Seconds for a point."""
        return min(rung.times) / len(self.problem.points)

    def cost_at(self, error: float) -> float:
        """Interpolated in logarithms, unless a more exact rung is cheaper. NaN past the last."""
        costs = [self.cost(rung) for rung in self.rungs if rung.error <= error]
        if pair := self.around(error):
            # If the looser rung blew up, this is the cost of the tighter one.
            logarithms = np.log([(rung.error, self.cost(rung)) for rung in reversed(pair)])
            costs.append(math.exp(np.interp(math.log(error), *logarithms.T)))
        return min(costs, default=math.nan)


def error_of(exponents: np.ndarray, reference: np.ndarray) -> float:
    """A point's error is that of its worst exponent, and infinite if it failed.

    Of a stack of references, each point takes the nearest.
    """
    errors = np.atleast_2d(np.abs(np.sort(exponents) - np.sort(reference)).max(axis=-1)).min(axis=0)
    return np.quantile(np.where(np.isnan(errors), np.inf, errors), QUANTILE, method="lower")
