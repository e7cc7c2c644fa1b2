"""Large equations: allowed up to each limit, and refused past it, however they come in."""

import pickle
import signal
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hpdev
from hpdev import ODE, EquationError, Map, systems
from support.isolation import run_alone

MEGABYTE = 2**20


def value_at_3(expression):
    return ODE(f"x' = {expression}").rhs([3])[0]


def nested(depth, function=""):
    return f"{function}(" * depth + "x" + ")" * depth


def chain(length, step, first="x"):
    """Defines `last` in so many steps, in each of which # is the one before."""
    steps = (f"u{i + 1} = {step.replace('#', f'u{i}')}" for i in range(length))
    return "\n".join(["", f"u0 = {first}", *steps, f"last = u{length}"])


def test_a_long_sum():
    system = ODE("x' = " + " + ".join(["x"] * 200_000))
    assert system.rhs([1]) == system.jacobian([1]) == 200_000


@pytest.mark.parametrize("step", [1, -1])
def test_a_long_chain_of_definitions(step):
    lines = ["x' = u40000; u0 = x", *(f"u{i + 1} = u{i} + x" for i in range(40_000))]
    assert ODE("\n".join(lines[::step])).jacobian([1]) == 40_001


def test_definitions_that_each_use_the_last_twice_stay_small():
    lines = [f"u{i + 1} = u{i} + sin(u{i})" for i in range(1000)]
    system = ODE("\n".join(["x' = u1000; u0 = x", *lines]))
    assert system.jacobian([0]) == 2.0**1000
    assert len(system.source("cpu")) < 1_000_000


def test_the_limits_themselves_are_allowed():
    assert value_at_3("(" * 200 + "x" + ")" * 200) == 3
    assert value_at_3("-" * 100_001 + "x") == -3
    assert value_at_3("x".ljust(2**20 - len("x' = "))) == 3
    ring = ODE("\n".join(f"x{i}' = x{(i + 1) % 512}" for i in range(512)))
    assert_array_equal(ring.jacobian(ring.x0), np.roll(np.eye(512), 1, axis=1))


def test_the_longest_name_and_the_highest_order_survive_pickling():
    name = "é" * 128
    system = pickle.loads(pickle.dumps(ODE({name + "'" * 512: "k"}, params={"k": 2})))
    assert system.variables[-1] == name + "'" * 511
    assert system.replace(x0={system.variables[-1]: 7}).rhs(np.zeros(512))[-1] == 2
    assert len(ODE("d^4096x/dt^4096 = 1").variables) == 4096


class Endless(dict):
    def items(self):
        while True:
            yield "x", "1" * 1000


PAST_A_LIMIT = {
    "a map": (lambda: Map(f"x' = {nested(201)}"), "nested more than 200"),
    "a start": (lambda: ODE(f"x' = 1; x(0) = {nested(201, 'sin')}"), "nested more than 200"),
    "a mapping": (lambda: ODE({f"x{i}": 1 for i in range(4097)}), "more than 4096 variables"),
    "a key": (lambda: ODE({"x" + "'" * 4097: 1}), "more than 4096 variables"),
    "an endless mapping": (lambda: ODE(Endless()), "longer than 1 MB"),
    "bytes": (lambda: ODE("x' = 1 #" + "速" * (MEGABYTE // 3)), "longer than 1 MB"),
    "an order": (lambda: ODE("d^4097x/dt^4097 = 1"), "more than 4096 variables"),
    "a vast order": (lambda: ODE("d^1e300x/dt^1e300 = 1"), "more than 4096 variables"),
    "params": (lambda: ODE("x' = 1", params={"é" * MEGABYTE: 1}), "no parameter"),
    "x0": (lambda: systems.henon.replace(x0={"x" + "'" * MEGABYTE: 1}), "no variable"),
    "operations": (lambda: ODE("x' = x" + "+x" * 510_000), "more than 500000 operations"),
    "derivatives": (
        lambda: ODE("x' = last" + chain(1400, "x^" * 199 + "#")),
        "more than 2097152 operations",
    ),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_past_a_limit(case):
    call, words = PAST_A_LIMIT[case]
    with pytest.raises(EquationError, match=words) as caught:
        call()
    assert caught.value.hint
    assert len(str(caught.value)) < 1000


@pytest.mark.parametrize("keyword", ["section", "symbol", "strobe", "observe"])
@pytest.mark.parametrize(
    ("text", "words"),
    [(nested(201), "nested more than 200"), ("1".ljust(MEGABYTE + 1), "longer than 1 MB")],
    ids=["deep", "long"],
)
def test_a_charts_expressions_have_the_same_limits(keyword, text, words):
    chart = hpdev.kneadings if keyword == "symbol" else hpdev.periods
    with pytest.raises(EquationError, match=words):
        chart(systems.lorenz, **{keyword: {"a": text} if keyword == "observe" else text})


def irregular_product(length):
    """Its factors are x and y, in an order that no loop repeats."""
    choices = np.random.default_rng(length).choice(["*x", "*y", "*(x + y - 1)", "/y"], length)
    return "".join(choices), np.count_nonzero(np.char.find(choices, "x") >= 0)


@pytest.mark.parametrize("length", [60_000, 120_000])
def test_a_kernel_has_a_limit_that_the_interpreter_lacks(length):
    """The shorter one passes it only with its derivatives."""
    factors, with_x = irregular_product(length)
    system = ODE(f"x' = x{factors}; y' = 0")
    for call in system.source, lambda: hpdev.lyapunov(system):
        with pytest.raises(EquationError, match="more than 100000 operations"):
            call()
    assert system.jacobian([1, 1])[0, 0] == with_x + 1


def test_observables_count_towards_a_kernels_limit():
    observe = {name: name + irregular_product(30_000)[0] for name in "xyz"}
    with pytest.raises(EquationError, match="more than 100000 operations"):
        hpdev.lyapunov(systems.lorenz, observe=observe)


def test_many_variables_share_a_long_chain():
    """A pass over the chain for each variable would take a minute, and as many nodes."""
    total = " + ".join(f"{i + 2}*x{i}" for i in range(512))
    system = ODE("; ".join(f"x{i}' = last*x{i}" for i in range(512)) + chain(9000, "sin(#)", total))
    assert len(system.source("cpu").splitlines()) < 100_000


def test_only_so_many_kinks_are_watched():
    """Each is compared with those before it, which for all of them would take half a minute."""
    system, start = ODE("x' = last" + chain(9000, "abs(# - 1)")), time.thread_time()
    assert "#define HP_SWITCHES 256\n" in system.source("cpu")
    assert time.thread_time() - start < 10


def use_the_deepest_systems_on_a_small_stack():
    def use():
        ring = "".join(f"y{i}' = sign(y{(i + 1) % 511})*cos(t);" for i in range(511))
        for side in nested(200, "sin"), nested(200).replace("(", "max(1, "), "x^" * 200 + "x":
            system = ODE(f"{ring} x' = {side}")
            print(system.jacobian(system.x0).shape, system._jumps, bool(system.source("cpu")))
        with pytest.raises(EquationError, match="nested"):
            ODE(f"x' = {nested(100_000, 'sin')}")
        print("refused")

    threading.stack_size(256 * 1024)
    threading.Thread(target=use).start()


def test_a_small_stack_is_enough():
    printed = run_alone(use_the_deepest_systems_on_a_small_stack).stdout
    assert printed.splitlines() == ["(512, 512) True True"] * 3 + ["refused"]


def test_a_long_evaluation_can_be_interrupted():
    system = ODE("x' = last" + chain(10_000, "sin(#)"))
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    states, start = np.ones((10**6, 1)), time.thread_time()  # minutes of work
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
    with pytest.raises(KeyboardInterrupt):
        system.rhs(states)
    signal.signal(signal.SIGVTALRM, before)
    assert time.thread_time() - start < 10


def test_points_keep_their_places_across_batches():
    system = ODE("x' = t*y; y' = last" + chain(5000, "# + 1"))
    x, y, t = np.arange(3000.0).reshape(3, 1000)
    assert_array_equal(system.rhs(np.c_[x, y], t=t), np.c_[t * y, x + 5000])
    assert_array_equal(system.jacobian(np.c_[x, y], t=t)[:, 0, 1], t)


def test_a_jacobian_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError):
        ODE("d^512x/dt^512 = 1").jacobian(np.broadcast_to(0.0, (10**10, 512)))
