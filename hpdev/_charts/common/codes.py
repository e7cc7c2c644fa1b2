"""The codes in a chart's arrays. Result files keep these numbers, so members are only added."""

from enum import IntEnum


class Status(IntEnum):
    """How the run of one point ended. Later versions may add members.

    Attributes
    ----------
    OK : 0
        It ran to its end.
    ESCAPED : 1
        The orbit ran away, or a variable passed the ``bound`` that was given.
    STALLED : 2
        It used up ``max_steps``, no step was short enough, or a word's next symbol never came.
    INVALID : 3
        The equations or their derivatives gave NaN, or a variable came back from below the range of
        numbers.
    NO_SADDLE : 4
        There is no separatrix to start on.
    PENDING : 5
        It is not computed yet: it belongs to another shard, or is missing from a checkpoint.
    CHATTERING : 6
        Its switches or resets came ever faster, and sliding along one of them does not continue it.
    NO_EQUILIBRIUM : 7
        Newton's method has found no equilibrium or fixed point from the guess.
    NOT_SMOOTH : 8
        The equilibrium lies on a switch or a kink, or a slope is infinite there, so it has no
        eigenvalues.
    UNSETTLED : 9
        In ``basins`` and ``attractors``: it ran to its end, but was not seen to reach an attractor.
    """

    OK = 0
    ESCAPED = 1
    STALLED = 2
    INVALID = 3
    NO_SADDLE = 4
    PENDING = 5
    CHATTERING = 6
    NO_EQUILIBRIUM = 7
    NOT_SMOOTH = 8
    UNSETTLED = 9


class Regime(IntEnum):
    """The kind of attractor that a Lyapunov spectrum points to. Later versions may add members.

    Attributes
    ----------
    UNDEFINED : 0
        The point failed, or its run does not tell.
    EQUILIBRIUM : 1
        A flow at rest, or on its way there.
    PERIODIC : 2
        A cycle. That includes a map's fixed point, and a flow that is locked to its forcing.
    QUASIPERIODIC : 3
        A torus, or a map's closed curve.
    CHAOTIC : 4
        One exponent is positive, and no second is known to be.
    HYPERCHAOTIC : 5
        Two or more are.
    """

    UNDEFINED = 0
    EQUILIBRIUM = 1
    PERIODIC = 2
    QUASIPERIODIC = 3
    CHAOTIC = 4
    HYPERCHAOTIC = 5


class EquilibriumType(IntEnum):
    """What the eigenvalues make of an equilibrium or a fixed point. Later versions may add members.

    The leading eigenvalues are the nearest to the edge of stability, on each side of it.

    Attributes
    ----------
    UNDEFINED : 0
        The point failed.
    STABLE_NODE : 1
        All are stable, and the leading one is real.
    STABLE_FOCUS : 2
        All are stable, and the leading ones are complex.
    SADDLE : 3
        Some are stable and some unstable, and the leading ones are real.
    SADDLE_FOCUS : 4
        The same, with a leading complex pair on either side.
    UNSTABLE_NODE : 5
        All are unstable, and the leading one is real.
    UNSTABLE_FOCUS : 6
        All are unstable, and the leading ones are complex.
    NONHYPERBOLIC : 7
        One is on the edge: at a bifurcation, at a centre, or on a line of equilibria.
    """

    UNDEFINED = 0
    STABLE_NODE = 1
    STABLE_FOCUS = 2
    SADDLE = 3
    SADDLE_FOCUS = 4
    UNSTABLE_NODE = 5
    UNSTABLE_FOCUS = 6
    NONHYPERBOLIC = 7
