"""The codes in a chart's arrays. Result files keep these numbers, so members are only added."""

from enum import IntEnum


class Status(IntEnum):
    """How the run of one point ended."""

    OK = 0
    ESCAPED = 1  # a variable passed `bound`
    STALLED = 2  # it needed more than `max_steps` steps, or no step was short enough
    INVALID = 3  # the equations or their derivatives gave NaN
    NO_SADDLE = 4  # there is no separatrix to start on
    PENDING = 5  # not computed yet


class Regime(IntEnum):
    """The kind of attractor that a Lyapunov spectrum points to."""

    UNDEFINED = 0
    EQUILIBRIUM = 1
    PERIODIC = 2
    QUASIPERIODIC = 3
    CHAOTIC = 4
    HYPERCHAOTIC = 5
