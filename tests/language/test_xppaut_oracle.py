"""read_xpp against XPPAUT itself: its examples, its quirks, and formulas made at random."""

import random
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hpdev
from support import xppaut

STEP, STEPS = 2**-9, 256
PLAIN_RUN = "@ trans=0,nout=1,njmp=1,bound=1e30,bounds=1e30,maxstor=100000"


def read(text, folder):
    (path := folder / "model.ode").write_text(text, "latin-1")
    return hpdev.read_xpp(path)


def stepped(system, count):
    """XPPAUT's own steps, so that the two agree through jumps and in stiff systems too."""
    states, f, h = [np.array(system.x0)], system.rhs, STEP
    for k in range(count):
        x, t = states[-1], k * h
        if isinstance(system, hpdev.Map):
            states.append(f(x, t=k))
            continue
        a = f(x, t=t)
        b = f(x + h / 2 * a, t=t + h / 2)
        c = f(x + h / 2 * b, t=t + h / 2)
        states.append(x + h / 6 * (a + 2 * b + 2 * c + f(x + h * c, t=t + h)))
    return np.array(states)


def assert_same_steps(system, text, folder, starts=""):
    is_map, n = isinstance(system, hpdev.Map), len(system.variables)
    count = 12 if is_map else STEPS
    run = f"@ total={count}" if is_map else f"@ meth=runge,dt={STEP},total={STEP * count}"
    theirs = xppaut.run(text, folder, f"{starts}\n{PLAIN_RUN}\n{run}")[: count + 1, 1 : n + 1]
    ours = stepped(system, count)
    if system._angles:
        ours, theirs = np.sin(ours), np.sin(theirs)
    assert_allclose(ours, theirs, rtol=1e-6, atol=1e-6 if system._angles else 1e-12)


def assert_same_jumps(system, text, folder, time):
    """XPPAUT finds a crossing by a straight line, so it takes short steps."""
    run = f"{PLAIN_RUN}\n@ meth=runge,dt={time / 2**17},nout={2**11},njmp={2**11},total={time}"
    theirs = xppaut.run(text, folder, run)[:65, 1 : len(system.variables) + 1]
    ours = hpdev.orbit(system, time=time, transient=0, samples=65, device="cpu").states
    # At each of its jumps, XPPAUT's time may be off by a step.
    assert_allclose(ours, theirs, atol=2e-3 * np.abs(theirs).max())


def test_the_examples(tmp_path):
    loaded, refusals = 0, []
    for path in xppaut.examples():
        text = path.read_text("latin-1")
        if xppaut.run(text, tmp_path, "@ total=1,trans=0") is None:
            continue
        try:
            system = hpdev.read_xpp(path)
        except hpdev.EquationError as error:
            refusals.append(str(error))
            continue
        loaded += 1
        print(path.name)  # shown if it fails
        if "when" in system.text:
            assert_same_jumps(system, text, tmp_path, time=40)
            continue
        assert_same_steps(system, text, tmp_path)
        # Many start at rest, where most terms vanish.
        moved = np.array(system.x0) + np.random.default_rng(1).uniform(0.01, 0.1, len(system.x0))
        starts = "\n".join(
            f"init {x}={value}" for x, value in zip(system.variables, moved, strict=True)
        )
        assert_same_steps(system.replace(x0=moved), text, tmp_path, starts)
    print(f"{loaded} load, and {len(refusals)} do not")
    assert loaded >= 0.6 * (loaded + len(refusals)) > 0
    assert [each for each in refusals if not re.match(r"line \d+: hpdev has no ", each)] == []


@pytest.mark.parametrize(
    "text",
    [
        "X'=-x*K+y\ndY/dT=T-X\nPARAMETERS k=2 unused\nI y=3",
        "x'=x/(x+y)+1\ny'=0/0+y/t",
        "x'=heav(0)+2^3^2+2*3<4-x",
        "x'=t-x\n@ t0=2.5",
        "x'=u(t-1)+dydt(t)\nu(t)=1+x*t\ndydt(t)=2*t\npar a=1 % rate\nend",
        "par a\nx'=1\\\n+x\n# a comment \\\ninit x=5\n% y is none",
        "p n=3,w1=1,w2=-2,w3=4\nx[1..3]'=[j*2]-sum(0,n-1)of(shift(w1,i')*shift(x1,i'))",
        "%[3..1]\nu[j]'=v[j]+[j-1]\nv[j]'=-u[j]\n%\ninit u[1..2]=.5",
        "par a=2\nx[1..3]'=-x[j]\nx[1..2](0)=a*[j]\ninit x1=7,x3=9",
        "num a=2\n!b=a^2\nx'=b-x*c\nc=sin(b)",
        "xdot=3*x\nzdot=x\ndxdt=2\npar x0=4,x_init=5\nx'=1-x\naux ydot=x",
        "when'=and-when\nand=or*2\npar or=1",
        "where(u,when)=u-when\nperiod(x)=x\ny'=where(period(y),1)",
        "x(t+1)=a*x*(1-x)+t/1000\npar a=3.3\nx(0)=.2",
        "n'=f(n)+k\nk'=g(t)\nf(n)=n/2\ng(k)=k+n\n@ method=Discrete",
    ],
)
def test_quirks(text, tmp_path):
    assert_same_steps(read(text, tmp_path), text, tmp_path)


@pytest.mark.parametrize(
    "reset",
    [
        "global 1 x-1 {x=-.5;y=y+x}",
        "global 1 {x-1} {y=y/2+1; x=-f(.1); y=y+1}\nf(u)=u*y",
        "global -1 1-x {x=0;y=y+old}\nold=2*x",
        "global 1 x {y=y+1}\nglobal 1 x-1 {x=-.3}",
        "global 1 x-1 {x=0}\nglobal 1 {X - 1} {y=y+1+x}",
        "global 1 t {y=y+1}\nglobal -1 x {x=1}",
    ],
)
def test_resets_assign_in_turn(reset, tmp_path):
    text = f"x'=1.3-x\ny'=-y/5\n{reset}"
    assert_same_jumps(read(text, tmp_path), text, tmp_path, time=10)


def random_formula(draw, depth):
    def operand():
        if depth == 0 or draw.random() < 0.5:
            return draw.choice(["a", "B", "x", "0", "1", "2", ".5", "3.e0", "pi"])
        shape = draw.choice(
            [
                *(
                    "(@)",
                    "(-@)",
                    "(not(@))",
                    "heav(@)",
                    "sign(@)",
                    "flr(@)",
                    "abs(@)^2^.5",
                    "max(@,@)",
                ),
                *("mod(@,3)", "if(@)then(@)else(@)", "sum(1,2)of(i'*@)", "f(@,@)"),
            ]
        )
        # XPPAUT's inner sum spoils the index of an outer one.
        inner = lambda _: random_formula(draw, 0 if "sum" in shape else depth - 1)  # noqa: E731
        return re.sub("@", inner, shape)

    signs = ["+", "-", "*", "/4*", "&", "|", "<", ">", "<=", ">=", "=="]
    return "".join(operand() + draw.choice(signs) for _ in range(draw.randrange(3))) + operand()


@pytest.mark.parametrize("seed", range(3))
def test_random_formulas(seed, tmp_path):
    draw = random.Random(seed)
    lines = [f"y{i}'={random_formula(draw, 2)}" for i in range(200)]
    text = "\n".join(["x'=x+1", *lines, "par A=2,b=-1.5", "f(u,a)=u-2*a", "@ meth=disc"])
    assert_same_steps(read(text, tmp_path), text, tmp_path)
