"""The command line. What it computes is compared with the Python call that it stands for."""

import functools
import inspect
import io
import os
import pkgutil
import re
import shlex
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

import hpdev
from hpdev import systems
from hpdev._charts.run import bar, progress
from hpdev._cli import main as _cli
from hpdev._cli import values
from support.cli import HENON, KINDS, LINE, assert_is_the_line, error_of, replace_function
from support.paths import ROOT

pytestmark = pytest.mark.usefixtures("_in_an_empty_folder")


@pytest.fixture
def call_of(run, around_computing):
    """The call that a command makes, which is stopped before it compiles anything."""

    def find(command):
        calls = []

        def stop(call):
            calls.append(call)
            raise KeyboardInterrupt

        around_computing(stop)
        assert run(command).err == "hpdev: interrupted\n"
        return calls[0]

    return find


def rows_of(outcome):
    assert (outcome.code, outcome.err) == (0, "")
    return {name: values for name, *values in map(str.split, outcome.out.splitlines())}


def start_process(command, **streams):
    environment = os.environ | {"PYTHONPATH": str(Path(hpdev.__file__).parent.parent)}
    arguments = [sys.executable, "-m", "hpdev", *shlex.split(command)]
    return subprocess.Popen(arguments, env=environment, text=True, **streams)


# Commands


def test_the_console_script_is_the_modules_start():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert pkgutil.resolve_name(project["scripts"]["hpdev"]) is _cli.start


def test_the_library_does_not_import_the_command_line():
    program = "import sys, hpdev; print([m for m in sys.modules if m.startswith('hpdev._cli')])"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True) == "[]\n"


def test_version(run):
    assert run("--version") == (0, f"hpdev {hpdev.__version__}\n", "")


def test_devices_lists_each(run):
    outcome = run("devices")
    assert outcome.code == 0
    for device in hpdev.devices():
        assert re.search(f"{device.id} +{re.escape(device.name)}", outcome.out)


@pytest.mark.parametrize(("passes", "code"), [(True, 0), (False, 1)])
def test_selftest_keeps_its_exit_codes(passes, code, run, monkeypatch):
    asked = []
    monkeypatch.setattr(_cli, "selftest", lambda names: asked.extend(names) or passes)
    assert run("selftest --device cpu --device opencl").code == code
    assert asked == ["cpu", "opencl"]


@pytest.mark.parametrize("command", ["", "devices", "chart", "curves", "selftest"])
def test_help_has_examples(command, run):
    outcome = run(f"{command} --help")
    assert outcome.code == 0
    assert re.search(f"examples?:\n  hpdev {command}", outcome.out)


def test_the_examples_pass_every_check_of_their_options(run, call_of, monkeypatch):
    monkeypatch.setattr("hpdev._cli.chart.is_picture", lambda _: False)  # spares the compiles
    Path("my_map.txt").write_text(HENON)
    text = run("chart --help").out + (ROOT / "docs/command-line.md").read_text()
    examples = re.findall(r"(?m)^ *hpdev (chart \w[^#\n]*)", text)
    assert len(examples) > 5
    for example in examples:
        call = call_of(re.sub(r"--show \S+|--curves", "", example))
        system, sweep = call.args
        assert set(sweep) <= {*system.params, *system.variables}


# Options

KEYWORDS = {
    "count": ("2", 2),
    "split": ("1", 1),
    "tail": ("50.5", 50.5),
    "bins": ("8", 8),
    "length": ("12", 12),
    "skip": ("0", 0),
    "section": ('"-x\'"', "-x'"),
    "symbol": ("-y", "-y"),
    "alphabet": ("3", 3),
    "strobe": ("2*pi/r", "2*pi/r"),
    "max_period": ("9", 9),
    "match": ("1e-3", 1e-3),
    "samples": ("1e3", 1000),
    "starts": ("x=-1/2:2,z=0:1", {"x": [-0.5, 2], "z": [0, 1]}),
    "guess": ("z=27", {"z": 27}),
    "time": ("1e4", 10_000),
    "transient": ("0", 0),
    "tol": ("1e-7", 1e-7),
    "dt": (".01", 0.01),
    "method": ("stiff", "stiff"),
    "dtype": ("float32", "float32"),
    "x0": ("-1,2,3", [-1, 2, 3]),
    "bound": ("inf", np.inf),
    "max_steps": ("1e6", 10**6),
    "observe": ("'a=where(x==0, 1, y)' --observe b=z", {"a": "where(x==0, 1, y)", "b": "z"}),
    "inherit": ("r", "r"),
    "checkpoint": ("run", "run"),
    "shard": ("1/8", (1, 8)),
    "device": ("cuda:1", "cuda:1"),
}


def keywords_of(kind):
    return list(inspect.signature(getattr(hpdev, kind)).parameters)[2:]


def option_for(keyword):
    return f"--{keyword.replace('_', '-')} {KEYWORDS[keyword][0]}"


@pytest.mark.parametrize("kind", KINDS)
def test_every_keyword_is_an_option(kind, call_of):
    names = [name for name in keywords_of(kind) if name not in ("progress", "executor")]
    call = call_of(f"chart lorenz --kind {kind} --no-progress {' '.join(map(option_for, names))}")
    assert call.func is getattr(hpdev, kind)
    assert call.keywords == {name: KEYWORDS[name][1] for name in names} | {"progress": False}
    needed = ["starts"] if kind == "attractors" else []
    call = call_of(f"chart lorenz --kind {kind} {' '.join(map(option_for, needed))}")
    assert list(call.keywords) == needed


@pytest.mark.parametrize("kind", KINDS)
def test_an_option_of_another_kind_names_its_kinds(kind, run):
    for name in KEYWORDS.keys() - keywords_of(kind):
        *others, last = (other for other in KINDS if name in keywords_of(other))
        owners = f"{', '.join(others)} or {last}" if others else last
        outcome = run(f"chart lorenz --kind {kind} {option_for(name)}")
        assert f"is for --kind {owners}, and not for {kind}" in error_of(outcome)


@pytest.mark.parametrize(
    ("options", "start"),
    [
        ("--x0 'x=-1, z=3'", {"x": -1, "z": 3}),
        ("--x0 separatrix", hpdev.Separatrix()),
        ("--x0 separatrix --saddle -1,0,2 --branch -1", hpdev.Separatrix([-1, 0, 2], -1)),
        ("--saddle z=27", hpdev.Separatrix({"z": 27})),
        ("--branch -1", hpdev.Separatrix(branch=-1)),
    ],
)
def test_starts(options, start, call_of):
    assert call_of(f"chart lorenz {options}").keywords == {"x0": start}


def test_the_commas_of_a_lattice_divide_no_names(call_of):
    Path("lattice.txt").write_text("u[i, j]' = -u[j, i] for i in 1..2, j in 1..2")
    call = call_of("chart lattice.txt --x0 'u[1,2]=3, u[2, 1]=4'")
    assert call.keywords == {"x0": {"u[1,2]": 3, "u[2, 1]": 4}}
    assert values.picture_choice("u[1,1],u[1, 2]") == ("u[1,1]", "u[1, 2]")


@pytest.mark.parametrize(
    ("axis", "expected"),
    [
        ("1e-3:10:5:log", [0.001, 0.01, 0.1, 1, 10]),
        ("-2^3:-1:2^2:log", [-8, -4, -2, -1]),
        ("-pi:2pi:4", np.pi * np.array([-1, 0, 1, 2])),
        ("8/3", 8 / 3),
        ("(1+sqrt(5))/2", (1 + 5**0.5) / 2),
    ],
)
def test_sweeps(axis, expected, call_of):
    sweep = call_of(f"chart lorenz --sweep r={axis} -o c.npz").args[1]
    np.testing.assert_allclose(sweep["r"], expected, rtol=1e-15)


def test_any_number_may_be_an_expression(call_of):
    keywords = call_of("chart lorenz --time 200*pi --count 6/3 --x0 -1/3,max(1,2),10^3").keywords
    assert keywords == {"time": 200 * np.pi, "count": 2, "x0": [-1 / 3, 2, 1000]}
    assert call_of("chart lorenz --x0 x=min(1,2),z=1/4").keywords == {"x0": {"x": 1, "z": 0.25}}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "required: command"),
        ("chart henon --tim 5", "unrecognized arguments: --tim"),
        ("chart henon --kind lyapunof", "invalid choice: 'lyapunof'"),
        ("chart henon --time soon", "--time: 'soon' is not a number"),
        ("chart henon --time 1.5", "a map's time must be a whole number"),
        ("chart henon --time 1 --time 2", "--time: it is given twice"),
        ("chart henon --sweep a=1 --sweep a=0:1:5", "--sweep: a is given twice"),
        ("chart henon --sweep a=0:1", "neither NAME=FIRST:LAST:COUNT[:log] nor NAME=VALUE"),
        ("chart henon --sweep a=1:2:5:ln", "only :log can follow"),
        ("chart henon --sweep a=0:1:5:log", "cannot reach zero"),
        ("chart henon --sweep a=-3:2:5:log", "not their exponents"),
        ("chart henon --sweep a=2*b", "b is not defined"),
        ("chart henon --sweep a=1/0", "finite"),
        ("chart henon --sweep a=sqrt(-1)", "finite"),
        ("chart henon --sweep a=1,5", "'1,5' is not a number"),
        ("chart henon --sweep 'a=k;k=2'", "is not a number"),
        ("chart henon --sweep 'a=1#2'", "is not a number"),
        ("chart henon --sweep a=2*t", "is not a number"),
        ("chart henon --sweep a=0:1:0.1", "not in a step"),
        ("chart henon --sweep a=0:1:0", "from 1 to"),
        ("chart henon --sweep a=0:inf:5", "'inf' is not a finite number"),
        ("chart lorenz --sweep sigm=1", "did you mean sigma?"),
        ("chart henon --x0 1,2,3", "a state has 2 numbers"),
        ("chart henon --x0 1,y=2", "1,2,3 or x=1,z=3"),
        ("chart henon --x0 a=1", "its value goes in --sweep"),
        ("chart henon --x0 1,2 --branch 1", "--x0 gives another start"),
        ("chart henon --branch 0", "branch must be +1 or -1"),
        ("chart henon --observe x^2", "not NAME=EXPRESSION"),
        ("chart henon --observe r=2q", "--observe r, column 2: q is not defined"),
        ("chart lorenz --kind orbit --section 2q", "--section, column 2: q is not defined"),
        ("chart lorenz --kind orbit --section -o c.npz", "--section: expected one argument"),
        ("chart lorenz --kind orbit --strobe -1", "strobe must be a positive"),
        ("chart henon --kind kneadings", "a map needs --symbol,"),
        ("chart henon --threshold 0.1", "is for --kind angles"),
        ("chart henon --show regime -o c.npz", "there is no picture"),
        ("chart lorenz --map", "lorenz is a flow: leave out --map"),
        ("chart Lorentz", "did you mean lorenz?"),
        ("chart equations.txt", "neither a file nor in the catalogue"),
        ("chart .", "cannot read .: Is a directory"),
    ],
)
def test_bad_input_gets_one_line(command, cause, run):
    assert cause in error_of(run(command))


def test_a_picture_of_one_point_asks_for_a_sweep(run):
    assert "add an axis, as in --sweep" in error_of(run("chart henon -o c.png"))


def test_a_files_name_is_not_respelt_as_options(run):
    assert "dt=1,time=2.png" in error_of(run(f"{LINE} --show 7 -o dt=1,time=2.png"))


def test_a_picture_from_a_gpu_needs_no_compiler_for_the_cpu(run, monkeypatch):
    def on_a_node_with_only_a_gpu(system, sweep, **keywords):
        if len(sweep["a"]) < 5:  # "auto" leaves so few points to the CPU
            raise hpdev.DeviceError("charts need a C compiler")
        return hpdev.lyapunov(system, sweep, **keywords)

    stand_in = functools.wraps(hpdev.lyapunov)(on_a_node_with_only_a_gpu)
    replace_function(monkeypatch, "lyapunov", stand_in)
    assert run(f"{LINE} -o c.png").code == 0
    assert imread("c.png").size


def test_a_machine_that_cannot_do_the_job_is_not_bad_input(run):
    assert "'cuda:99' is not available" in error_of(run("chart henon --device cuda:99"), code=1)
    huge = "chart henon --sweep a=0:1:1e6 --sweep b=0:1:1e6 -o c.npz"
    assert "GiB" in error_of(run(huge), code=1)


# Results


def test_a_grid_is_that_of_the_python_call(run):
    sweeps = "--sweep a=-0.1:2:4 --sweep b=0.2 --sweep y=0:-0.1:3"
    outcome = run(f"chart henon --map {sweeps} --time 1e3 --inherit a -o c.npz")
    sweep = {"a": np.linspace(-0.1, 2, 4), "b": 0.2, "y": np.linspace(0, -0.1, 3)}
    expected = hpdev.lyapunov(systems.henon, sweep, time=1000, inherit="a")
    saved = hpdev.load("c.npz")
    assert (saved.system, saved.settings) == (expected.system, expected.settings)
    np.testing.assert_array_equal(saved.exponents, expected.exponents)
    assert outcome == (0, "lyapunov of 4 a x 3 y on cpu: 9 OK, 3 ESCAPED\n", "")


def test_one_point_is_printed(run):
    rows = rows_of(run("chart henon --time 1e6"))
    # Sprott, Chaos and Time-Series Analysis (2003)
    assert np.array(rows["exponents"], float) == pytest.approx([0.41922, -1.62319], abs=0.003)
    assert (rows["status"], rows["regime"]) == (["OK"], ["CHAOTIC"])
    assert re.search("^status +ESCAPED$", run("chart henon --sweep a=5:5:1").out, re.MULTILINE)


def test_a_period_and_an_observable_are_printed(run):
    rows = rows_of(run("chart logistic --kind periods --sweep r=3.2 --observe x=x"))
    cycle = np.sort(np.roots([3.2**2, -3.2 * 4.2, 4.2]))
    assert rows["period"] == ["2"]
    assert np.array(rows["x.min"] + rows["x.max"], float) == pytest.approx(cycle)


def test_a_long_word_is_printed_whole(run):
    word = hpdev.kneadings(systems.lorenz, length=100).symbols
    rows = rows_of(run("chart lorenz --kind kneadings --length 100"))
    assert rows["symbols"] == ["".join(map(str, word))]


def test_an_angle_is_printed(run):
    rows = rows_of(run("chart henon --kind angles"))
    assert float(*rows["angle"]) == pytest.approx(hpdev.angles(systems.henon).angle)


def test_one_orbit_is_printed_as_a_table(run):
    table = np.loadtxt(io.StringIO(run("chart henon --kind orbit --samples 7").out))
    expected = hpdev.orbit(systems.henon, samples=7)
    np.testing.assert_array_equal(table, np.c_[expected.t, expected.states])


# Files of equations


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_file_from_windows_reads_like_any_other(encoding, newline, call_of):
    text = "x' = -α*x  # Hénon\nα = 2\n"
    Path("flow.txt").write_text(text, encoding=encoding, newline=newline)
    assert call_of("chart flow.txt").args[0] == hpdev.ODE(text)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_that_is_not_utf_8(encoding, run):
    Path("map.txt").write_text(f"# Hénon\n{HENON}", encoding=encoding)
    assert "map.txt is not UTF-8" in error_of(run("chart map.txt --map"))


def test_a_file_of_xppaut(run, call_of):
    Path("noisy.ode").write_text("x'=w\nwiener w")
    assert error_of(run("chart noisy.ode")).startswith("noisy.ode:2: hpdev has no noise")
    assert "neither a file" in error_of(run("chart none.ode"))
    Path("Decay.ODE").write_bytes(b"# H\xe9non\rpar k=2\rX'=-K*x\r")
    assert "meth=discrete" in error_of(run("chart Decay.ODE --map"))
    system = call_of("chart Decay.ODE --sweep k=1:5:3 -o c.npz").args[0]
    assert (system.variables, system.x0, system.rhs([1])[0]) == (("X",), (0,), -3)


def test_a_file_with_no_end(run):
    assert "far too long" in error_of(run("chart /dev/zero"))


def test_names_of_files_need_no_help_from_a_shell(run, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    name = os.fsdecode(b"H\xe9non's map")
    Path(name).write_text(HENON)
    words = ["chart", f"~/{name}", "--map", "--sweep=a=1:1.4:5", f"--output=~/{name}.npz"]
    assert run(shlex.join(words)).code == 0
    assert_is_the_line(f"{name}.npz")


def test_utf_16_without_a_mark(run):
    Path("map.txt").write_text(HENON, encoding="utf-16-le")
    assert "not UTF-8" in error_of(run("chart map.txt --map"))


def test_the_sweep_gives_the_parameters_that_a_file_leaves_open(run):
    Path("map.txt").write_text("x' = 1 - a*x^2 + y; y' = b*x")
    command = "chart map.txt --map --sweep a=1:1.4:5 --sweep y=0.1 --time 1e4 -o c.npz"
    assert re.match(r"map.txt:1:26: b is not defined.* or in --sweep$", error_of(run(command)))
    assert run(f"{command} --sweep b=0.3").code == 0
    assert_is_the_line("c.npz")


def test_a_mistake_has_its_file_line_and_column(run):
    Path("flow.txt").write_text("x' = y\ny' = -k x\n", encoding="utf-8-sig", newline="\r\n")
    assert error_of(run("chart flow.txt")) == (
        "flow.txt:2:9: missing * between k and x. Hint: a product needs a *: write k*x\n"
    )


def test_a_name_that_is_both_a_file_and_in_the_catalogue(run, call_of):
    Path("henon").write_text("x' = x/2")
    outcome = run("chart henon")
    assert "CHAOTIC" in outcome.out
    assert re.fullmatch(r"hpdev: warning: .* write \./henon\n", outcome.err)
    assert call_of("chart ./henon --map").args[0] == hpdev.Map("x' = x/2")


# Streams and signals


@pytest.mark.filterwarnings("always")
def test_a_warning_is_one_line_and_comes_once(run):
    Path("flow.txt").write_text("x' = 2 - x; when x > 1: x = a")
    outcome = run("chart flow.txt --sweep a=0:1:2 --dt 0.1 -o c.png")
    assert outcome.code == 0
    assert re.fullmatch("hpdev: warning: 1 of 2 points have ended as CHATTERING.*\n", outcome.err)


def test_a_name_that_the_locale_lacks_is_escaped(run, monkeypatch):
    Path("map.txt").write_text(HENON.replace("a", "α"), encoding="utf-8")
    with open("out.txt", "w", encoding="ascii") as out, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", out)
        assert run("chart map.txt --map --sweep α=1:1.4:5 -o c.npz").code == 0
    assert r"5 \u03b1" in Path("out.txt").read_text()


def test_progress_in_a_log_is_a_few_whole_lines(run, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "SLICE_SECONDS", 0)
    command = f"{LINE} -o c.npz"
    assert re.fullmatch(r"lyapunov: 0%[^\r\n]*\nlyapunov: 100%, 5/5[^\r\n]*\n", run(command).err)
    monkeypatch.setattr(bar, "LOG_SECONDS", 0)
    assert run(command).err.count("\n") > 2
    assert run(f"{command} --no-progress").err == ""


def test_progress_on_a_terminal_is_redrawn(run, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert re.fullmatch(r"(\rlyapunov[^\r\n]*)+\n", run(f"{LINE} -o c.npz").err)


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_a_closed_stderr_does_not_stop_the_chart(run, closed_pipe, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    with open(closed_pipe, "w", closefd=False) as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stream)
        assert run(f"{LINE} -o c.npz").code == 0
    assert_is_the_line("c.npz")


def test_a_closed_stdout_is_silent_and_keeps_the_chart(closed_pipe):
    command = f"{LINE} --no-progress -o c.npz"
    with start_process(command, stdout=closed_pipe, stderr=subprocess.PIPE) as child:
        assert (child.stderr.read(), child.wait()) == ("", 141)
    assert_is_the_line("c.npz")


def test_ctrl_c():
    with start_process("chart henon --time 1e13 -o c.npz", stderr=subprocess.PIPE) as child:
        try:
            assert child.stderr.readline().startswith("lyapunov: 0%")
            child.send_signal(signal.SIGINT)
            assert child.wait(timeout=60) == -signal.SIGINT  # which stops a shell's loop too
        finally:
            child.kill()
        others = [line for line in child.stderr if not line.startswith("lyapunov: ")]
    assert (others, os.listdir()) == (["hpdev: interrupted\n"], [])


def test_the_direction_of_a_sweep_does_not_change_its_defaults(run):
    Path("flow.txt").write_text("x' = -a*x")
    for name, sweep in [("up", "1e-6:2e-3:3"), ("down", "2e-3:1e-6:3")]:
        assert run(f"chart flow.txt --sweep a={sweep} -o {name}.npz").code == 0
    assert hpdev.load("up.npz").settings == hpdev.load("down.npz").settings
