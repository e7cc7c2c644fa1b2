"""read_xpp: files as they are saved, what is refused, and limits. None of this needs XPPAUT."""

import pickle
import random
import re

import pytest

import hpdev
from hpdev import EquationError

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
    assert (len(cells.variables), cells.text.count("when"), cells.text.count("t == 0")) == (
        512,
        512,
        1,
    )
    assert read("x'=1\n" + "aux a=x\n" * 8000).text.endswith("a_7999 = x")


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
        ("y'=delay(x,1)", "delays"),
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
        ("x[0..600]'=1", "512"),
        ("x'=sum(0,1e15)of(sum(0,1e15)of(x))", "unroll to more than"),
        ("x'=sum(1,30000)of(sum(1,0)of(x" + "+x" * 3000 + "))", "unroll to more than"),
        ("x'=" + "(" * 3000 + "x" + ")" * 3000, "nested too deeply"),
        ("x'=" + "-" * 3000 + "x", "nested too deeply"),
        ("x'=1\nglobal 1 x {x=1;x=f(x)}\nf(u)=f(u)", "nested too deeply"),
        ("x'=1\nglobal 1 x {" + "x=x*x+x;" * 100 + "}", "unroll to more than"),
        ("x'=f60(x)\nf0(u)=sin(u)\nf[1..60](u)=f[j-1](f[j-1](u))", "more than"),
        ("x'=1" + "+1" * 5000, "statement has more than"),
        ("#" * 300_000, "file has more than"),
    ],
    ids=lambda value: value[:20],
)
def test_files_that_are_refused(read, text, cause):
    with pytest.raises(EquationError, match=cause):
        read(text)


def test_damaged_files_load_or_get_a_message(read):
    pieces = re.findall(r"\w+|\W", NEURON.partition("done")[0] + "global 1 v-1 {v=0;w=minf(v)}\n")
    extras = ["[1..2]", "[j]", "sum(0,2)of(", "shift(", "i'", "if(", "%", "!", "1e999", "\0", "é"]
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
