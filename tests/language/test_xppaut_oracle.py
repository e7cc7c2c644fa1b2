"""read_xpp against XPPAUT itself: its examples, its quirks, and formulas made at random."""

import random
import re
import textwrap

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
    n -= sum("_lag" in name for name in system.variables)
    theirs = xppaut.run(text, folder, f"{starts}\n{PLAIN_RUN}\n{run}")[: count + 1, 1 : n + 1]
    ours = stepped(system, count)[:, :n]
    if system._angles:
        ours, theirs = np.sin(ours), np.sin(theirs)
    assert_allclose(ours, theirs, rtol=1e-6, atol=1e-6 if system._angles else 1e-12)


def assert_same_jumps(system, text, folder, time):
    """XPPAUT places a crossing and a delayed value only roughly, so it takes short steps."""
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
        if re.search(r"(?im)^[^#\n]*delay\(", text):
            assert_same_jumps(system, text, tmp_path, time=20)
            continue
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
        "x'=heav(0/0)+heav(a/b)+heav(sqrt(a-1))\npar a,b",
        "x(t+1)=x-1\ny(t+1)=(x-2)/(x-2)+heav(x/x)+f(x-1)/1e14\nf(u)=1/u\ninit x=4",
        "x(t+1)=x-1\ny(t+1)=mod(x,-3)+10*mod(x,1-a)+100*mod(t,-a)\npar a=5\ninit x=5",
        "x(t+1)=x-1\ny(t+1)=f(x,m)+10*f(x,a)\nf(u,v)=mod(u,v)\npar a=3\n!m=-a\ninit x=5",
        "x(t+1)=x-1\ny(t+1)=mod(7,x)+10*mod(t-8,x)\ninit x=5.5",
        "x(t+1)=x+1\ny(t+1)=delay(x,n)-delay(y,1)/2\nx(0)=3+n*t\ninit y=1\npar n=3\n@ delay=4",
        "x'=1\ny'=1\nz'=1\nx(0)=-2-t\ny(0)=cos(t)\nz(0)=t\ninit z=4",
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


def test_globals_at_one_instant_and_at_a_touch(tmp_path):
    text = """
        x[1..4]'=1.3-x[j]
        y[1..4]'=-y[j]/5
        # The first undoes the third, which sets off the second.
        global 1 x1-1 {x1=0;y1=y1/2}
        global 1 y1-3 {y1=y1-2}
        global -1 2-2*x1 {y1=y1+3+x1}
        # The first is raised again after it has fired.
        global 1 x2-1 {x2=0;y2=2}
        global 1 y2-1.5 {x2=1.1}
        # These touch 0, stay there, or are put there.
        global 1 mod(t,.7001) {y3=y3+1}
        global -1 mod(t,.9001) {x3=0}
        global 1 heav(x3-1) {y3=5}
        global 1 x4-1 {x4=1;y4=y4+1}
    """
    text = textwrap.dedent(text)
    assert_same_jumps(read(text, tmp_path), text, tmp_path, time=10)


def test_a_start_on_a_threshold_does_not_fire(tmp_path):
    text = "x'=1.3-x\ny'=-y/5\npar top=1\nglobal 1 x-top {x=-.5;y=y+x}"
    system, run = read(text, tmp_path), {"time": 1, "transient": 0, "samples": 2}
    for start in (1 - 1e-9, 1, 1 + 1e-9):
        assert_same_jumps(system.replace(x0={"x": start}), f"{text}\ninit x={start}", tmp_path, 10)
    swept = hpdev.orbit(system, {"top": [0, 0.5]}, **run)
    assert (swept.final[:, 1] != 0).tolist() == [False, True]


@pytest.mark.slow
def test_a_start_that_is_inherited_from_a_spike_fires(tmp_path):
    neuron = read("v'=i-v\npar i=2\nglobal 1 v-1 {v=0}", tmp_path)
    drive = np.linspace(2, 3, 12)
    spikes = hpdev.orbit(neuron, {"i": drive}, inherit="i", section="v - 1", samples=2)
    assert_allclose(np.diff(spikes.t)[:, 0], np.log(drive / (drive - 1)), rtol=1e-5)


def test_delays_have_its_histories(tmp_path):
    text = "\n".join(
        [
            "par tau=1.5",
            "x'=-f(tau)+y",
            "y'=-del_shft(x,1,1)/2",
            "z'=1-delay(z,tau/2)/4",
            "f(u)=delay(x,u)",
            "global 1 z-2 {z=delay(z,tau)/2}",
            "x(0)=1+sin(t)",
            "init y=1",
            "z(0)=.5",
            "@ delay=2,t0=2",
        ]
    )
    assert_same_jumps(read(text, tmp_path), text, tmp_path, time=12)


def test_fold_wraps_an_angle(tmp_path):
    """XPPAUT 6.11 takes this option only from a set. It wraps as it writes a row."""
    text = "x'=4+y/9\ny'=x-y\nz'=-1-z/9\ninit z=1"
    options = "fold=x,fold=z,tor_per=3"
    system = read(f"{text}\n@ {options}", tmp_path)
    run = f"set wrapped {{{options}}}\n{PLAIN_RUN}\n@ dt={2**-13},total=4"
    xppaut.run(text, tmp_path, run)
    theirs = np.loadtxt(tmp_path / "wrapped.dat")[:: 2**9, 1:]
    ours = hpdev.orbit(system, time=4, transient=0, samples=65, device="cpu").states
    assert_allclose(ours, theirs, atol=2e-3)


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
