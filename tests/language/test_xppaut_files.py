"""read_xpp: files as they are saved, what is refused, and limits. None of this needs XPPAUT."""

import pickle
import random
import re

import numpy as np
import pytest

import hpdev
from hpdev import EquationError
from hpdev._xpp.lines import statements
from hpdev._xpp.model import read_model
from hpdev._xpp.scope import Remedies, Scope
from hpdev._xpp.writing import write

NEURON = """\
# Morris-Lecar, in µA/cm²
par Iapp=0.25, phi=2
minf(V)=.5*(1+tanh(v))
dV/dt=iapp-minf(v)*w
w'=phi*(v-\\
   w)
aux I.Ca=minf(V)
aux w=w
init w=3
@ total=10, fold=v, tor_per=4
done
any text = may follow
"""


@pytest.fixture
def read(tmp_path):
    def read(content, name="model.ode"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return hpdev.read_xpp(tmp_path / name)

    return read


def test_names_keep_the_spelling_of_their_definition(read):
    system = read(NEURON)
    assert (system.variables, system.x0) == (("V", "w"), (0, 3))
    assert dict(system.params) == {"Iapp": 0.25, "phi": 2}
    assert system.rhs(system.x0).tolist() == [-1.25, -6]
    assert "I_Ca = minf(V)" in system.text
    assert "period(V) = 4" in system.text
    assert hpdev.ODE(system.text) == system == pickle.loads(pickle.dumps(system))


@pytest.mark.parametrize(
    "content",
    [
        NEURON.replace("\n", "\r").encode("mac-roman", "replace"),
        NEURON.replace("\n", " \t\r\n").encode("cp1252"),
        NEURON.encode("utf-8-sig"),
        NEURON.replace("=", " = ").replace("phi = 2", "phi = 2  # per ms"),
        NEURON.replace("par ", '% a remark\n" {phi=3} a button\nPARAM\t'),
    ],
)
def test_files_as_they_are_saved(read, content):
    assert read(content) == read(NEURON)


def test_large_files(read):
    cells = read("v[1..512]'=1\nglobal 1 v[1..512]-1 {v[j]=0}\nv7(0)=1\nDone.\nthe end")
    assert len(cells.variables) == cells.text.count("when") == 512
    assert read("x'=1\n" + "aux a=x\n" * 8000).text.endswith("a_7999 = x")


@pytest.mark.parametrize(
    ("text", "right_side"),
    [
        ("y'=delay(x,tau)", "x(t - tau)"),
        ("y'=delay(x,2*tau)\nx(0)=.5", "x(t - (2*tau))"),
        ("y'=delay(x,0)+delay(x,-1)", "x + x"),
        ("y'=delay(x,1-tau)", "x(t - max(1 - tau, 0))"),
        ("y'=delay(x,tau)\ninit x=1", "where(t < tau, 0, x(t - tau))"),
        ("y'=delay(x,tau)\nx(0)=2\ninit x=1", "where(t < tau, 2, x(t - tau))"),
        ("y'=delay(x,1)\nx(0)=f(2)\ninit x=1\nf(u)=u*t", "where(t < 1, 2*(t - 1), x(t - 1))"),
        ("y'=delay(x,1)\nx(0)=sin(t)\n@ t0=5", "where(t < 1, sin(t + 5 - 1), x(t - 1))"),
        ("y'=f(tau+1)\nf(u)=u*delay(x,u)", "(tau + 1)*x(t - (tau + 1))"),
        ("y'=sum(0,1)of(del_shft(x,i',tau))", "x(t - tau) + y(t - tau)"),
    ],
)
def test_a_delay_reads_the_history_and_then_the_past(text, right_side):
    model = read_model(statements(f"par tau=2\nx'=1\n{text}\n@ delay=9"))
    assert f"y' = {right_side}" in dict(write(Scope(model, False, Remedies())))


def test_a_modulus_that_is_made_negative_leaves_no_value(read):
    system = read("par m=3\nx'=heav(mod(x,m)-1)")
    assert system.rhs([-1]) == 1
    assert np.isnan(system.rhs([-1], params={"m": -3}))


@pytest.mark.slow
def test_a_guarded_division_hides_no_jump_and_no_pulse(read):
    """x stays at 0 once it is there, and y gains the area of a Lorentzian."""
    text = "x'=.5-x/abs(x)\ny'=w/(w^2+(t-50.3)^2)\npar w=1e-6\ninit x=1"
    final = hpdev.orbit(read(text), time=100, transient=0, samples=2).final
    assert final == pytest.approx([0, np.pi], abs=1e-5)


def test_what_makes_a_map(read):
    assert isinstance(read("x'=x/2", "model.dif"), hpdev.Map)
    assert isinstance(read("x'=x/2\n@ meth=disc"), hpdev.Map)
    assert isinstance(read("x'=x/2\n@ meth=5dp"), hpdev.ODE)


def test_a_parameter_that_sizes_a_sum_cannot_be_changed(read):
    system = read("par n=3,a=2\nx'=a*sum(1,n)of(i')/n")
    assert dict(system.params) == {"a": 2}
    assert system.rhs([0]).tolist() == [4]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("wiener w", "noise (wiener)"),
        ("y'=normal(0,1)", "noise (normal)"),
        ("table f f.tab", "tables"),
        ("markov z 2", "Markov"),
        ("u(t)=1+int{t#u}", "Volterra"),
        ("0=x+y", "algebraic"),
        ("y'=delay(x,1)", "no room for the past"),
        ("y'=delay(x,q)\nq=1+y\n@ delay=9", "delay that depends on a variable"),
        ("y'=f(t)\nf(u)=delay(x,u)\n@ delay=9", "delay that depends on a variable or on t"),
        ("y'=f(x)\nf(x)=delay(x,1)\n@ delay=9", "name of a variable"),
        ("y'=delay(x+1,1)\n@ delay=9", "name of a variable"),
        ("y'=del_shft(x,2,1)\nq=x\n@ delay=9", "name of a variable"),
        ("y'=del_shft(x,y,1)\n@ delay=9", "not known in advance"),
        ("x(0)=y*t\ny'=delay(x,1)\n@ delay=9", "history that uses y"),
        ("y'=delay(x,1.5)\n@ delay=9,meth=disc", "such delay in a map"),
        ("!b=x", "derived parameter (!) that uses x"),
        ("!b=f(1)\nf(u)=u*t", "derived parameter (!) that uses t"),
        ("!b=c\n!c=a", "c is used before"),
        ("global 1 x-2*pi {x=0}\n@ fold=x", "folded variable x"),
        ("global 1 y {y=q}\ny'=1\nq=2*x\nglobal 1 x {x=1}", "uses q, which another global"),
        ("y'=erf(x)", "(erf)"),
        ("#include more.ode", "#include"),
        ("global 0 t {x=1}", "sign 0"),
        ("global 1 x {a=1}", "a is no variable"),
        ("global 1 x", "no reset"),
        ("@ dt=-.1", "backwards"),
        ("par b=1/3", "no number"),
        ("x(0)=a", "no number"),
        ("init y=1", "y is no variable"),
        ("par A=2", "already defined in line 2"),
        ("y'=2x", "unexpected 'x'"),
        ("y'=(x", "ends too soon"),
        ("y'=b", "named b"),
        ("y'=sin(x,a)", "takes 1 argument"),
        ("y'=x[j]", "range"),
        ("y'=shift(x,5)", "shift by 5"),
        ("y'=sum(0,x)of(1)", "not known in advance"),
        ("dy /dt=1", "no keyword"),
        ("y=y+1", "in a circle"),
        ("f(u)=f(u)", "in a circle"),
    ],
)
def test_a_mistake_names_its_cause_and_line(read, line, cause):
    with pytest.raises(EquationError, match=f"^line 4: [^\n]*{re.escape(cause)}") as caught:
        read(f"# a model\npar a=1\nx'=-a*x\n{line}\n")
    assert caught.value.line == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no equation"),
        ("x(t+1)=b\nb=f(1)\nf(u)=u*c\nc=x", "line 2: c is used before"),
        ("x(t+1)=x\nglobal 1 x {x=0}", "global in a map"),
        ("x[0..999999999]'=1", "unroll to more than"),
        ("x[0..5000]'=1", "4096"),
        ("x'=sum(0,1e15)of(sum(0,1e15)of(x))", "unroll to more than"),
        ("x'=sum(1,30000)of(sum(1,0)of(x" + "+x" * 3000 + "))", "unroll to more than"),
        ("x'=" + "(" * 3000 + "x" + ")" * 3000, "nested too deeply"),
        ("x'=" + "-" * 3000 + "x", "nested too deeply"),
        ("x'=1\nglobal 1 x {x=1;x=f(x)}\nf(u)=f(u)", "nested too deeply"),
        ("x'=1\nglobal 1 x {" + "x=x*x+x;" * 100 + "}", "unroll to more than"),
        ("x'=f60(x)\nf0(u)=sin(u)\nf[1..60](u)=f[j-1](f[j-1](u))", "more than"),
        ("x(t+1)=delay(x,1e9)\n@ delay=1e9", "unroll to more than"),
        ("%[1..2]\nx[j]'=1\nx[j](0)=2*[j]\n%", "line 3: the value of x1 is no number"),
        ("x'=1" + "+1" * 5000, "statement has more than"),
        ("#" * 300_000, "file has more than"),
    ],
    ids=lambda value: value[:20],
)
def test_files_that_are_refused(read, text, cause):
    with pytest.raises(EquationError, match=cause):
        read(text)


def test_damaged_files_load_or_get_a_message(read):
    pieces = re.findall(r"\w+|\W", NEURON.partition("done")[0] + "global 1 w-1 {v=0;w=minf(v)}\n")
    extras = ["[1..2]", "[j]", "sum(0,2)of(", "shift(", "i'", "if(", "%", "!", "1e999", "\0", "é"]
    extras += ["delay(", "del_shft(", "mod(", "/"]
    draw, loaded, unplaced = random.Random(0), 0, set()
    for _ in range(2000):
        damaged = list(pieces)
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(damaged))
            damaged[at : at + draw.randrange(3)] = draw.choices(
                pieces + extras * 3, k=draw.randrange(2)
            )
        try:
            loaded += bool(read("".join(damaged)).variables)
        except EquationError as error:
            unplaced |= {str(error)} if error.line is None else set()
    assert loaded > 100
    assert unplaced <= {"the file has no equation, such as x'=-x"}
