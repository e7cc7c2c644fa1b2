"""The real NVRTC compiles what the driver hands over, into kernels that keep to their registers."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import hpdev
from hpdev import _core, systems
from support import cuda_toolkit
from support.availability import missing
from support.cuda_stand_in import isolation

ARCHITECTURES = [75, 80, 90, "newest"]
EVERY_FUNCTION = """
x' = tanh(x) + sinh(y) + cosh(x) + asin(x) + acos(y) + atan(x) + atan2(x, y) + exp(x) + t
y' = log(y) + log10(y) + cbrt(x) + sqrt(y) + y^a + abs(x) + min(x, y) + max(x, a)
a = 1.5; x(0) = 0.5; y(0) = 0.5
"""
PENDULUM = "x' = y; y' = -sin(x) - tan(y/9) + cos(t); period(x) = 2*pi; x(0) = 1; y(0) = 0"
LORENZ_96 = "\n".join(
    f"x{i}' = (x{(i + 1) % 40} - x{(i - 2) % 40})*x{(i - 1) % 40} - x{i} + 8; x{i}(0) = {i}/40"
    for i in range(40)
)
DELAYED_RING = "x[i]' = sin(x[i-1]) - x[i] + x[1](t - 1)/i for i in 1..200"
LORENZ_CHARTS = {
    f"Lorenz, {method}, {dtype}": (systems.lorenz, {"dtype": dtype, "dt": dt})
    for dtype in ("float64", "float32")
    for method, dt in (("adaptive", None), ("RK4", 0.01))
}
OTHER_CHARTS = {
    "Henon, float32": (systems.henon, {"dtype": "float32"}),
    "every function, float32": (hpdev.ODE(EVERY_FUNCTION), {"dtype": "float32"}),
    "pendulum, float32": (hpdev.ODE(PENDULUM), {"dtype": "float32"}),
    "resets and sliding": (systems.impact_oscillator, {}),
    "stiff, float32": (systems.oregonator, {"method": "stiff", "dtype": "float32"}),
    "a delayed network, float32": (hpdev.ODE(DELAYED_RING), {"count": 1, "dtype": "float32"}),
}
SINGLE = {"dtype": "float32"}
OTHER_KINDS = {
    "angles": (systems.lorenz_4d, {"kind": hpdev.angles, "split": 2, **SINGLE}),
    "basins": (systems.lorenz, {"kind": hpdev.basins, **SINGLE}),
    "kneadings": (systems.lorenz, {"kind": hpdev.kneadings, **SINGLE}),
    "periods": (systems.lorenz, {"kind": hpdev.periods, "strobe": 1, "dt": 0.1, **SINGLE}),
    "orbit": (systems.lorenz, {"kind": hpdev.orbit, "observe": {"x": "x"}, **SINGLE}),
}
CHARTS = LORENZ_CHARTS | OTHER_CHARTS | OTHER_KINDS
CHARTS["RK4"] = (systems.shimizu_morioka, {"dt": 0.01})
CHARTS["Lorenz-96"] = (hpdev.ODE(LORENZ_96), {})


def hand_over_chart(system, kind=hpdev.lyapunov, **options):
    """Only its source is wanted, which the stand-in keeps before it starts a compiler."""
    with pytest.raises(hpdev.DeviceError, match="could not compile"):
        kind(system, time=10, transient=0, device="cuda", **options)


def hand_over_charts():
    for system, options in CHARTS.values():
        hand_over_chart(system, **options)


def run_studies():
    hpdev.lyapunov(systems.henon, x0=hpdev.Separatrix(), dtype="float32", device="cuda")
    hpdev.equilibria(systems.lorenz, device="cuda")


def run_linear_algebra():
    for dtype in (np.float64, np.float32, np.int64, np.int32):
        for order in (3, 64, 512):  # no tiles, small ones, and large ones
            hpdev.matmul(np.ones((order, 32), dtype), np.ones((32, order), dtype), device="cuda")
    for dtype in (np.float64, np.float32):
        for shape in ((1100, 8), (300, 8), (20, 20), (5000, 3, 3)):  # each size of team
            a = np.broadcast_to(np.eye(*shape[-2:], dtype=dtype), shape)
            hpdev.lu_factor(a, device="cuda")
        for a in (np.eye(70, dtype=dtype), np.tile(np.eye(3, dtype=dtype), (5000, 1, 1))):
            hpdev.solve(a, a, device="cuda")
    hpdev.matmul(np.ones((512, 32), complex), np.ones((32, 512)), device="cuda")
    hpdev.eliminate(np.eye(20, dtype=np.complex64), np.ones(20, np.float32), device="cuda")
    hpdev.inv(np.tile(np.eye(9, dtype=np.complex64), (5000, 1, 1)), device="cuda")
    hpdev.det(np.eye(20, dtype=np.complex64), device="cuda")


def run_matrix_instructions():
    _core.use_matrix_instructions("cuda:0", True)
    hpdev.matmul(np.ones((512, 32)), np.ones((32, 512)), device="cuda")


def handed_over(work, folder, **variables):
    """The name, options and source of each program that the work compiles, in order."""
    isolation.fork(work, CUDA_STAND_IN_KEEP=folder, HPDEV_CACHE_DIR=folder / "cache", **variables)
    files = [path.read_text().split("\n", 2) for path in sorted(folder.glob("*.cu"))]
    return [(name, options.split(), source) for name, options, source in files]


def compile_all(programs, architecture):
    nvrtc = cuda_toolkit.nvrtc()
    target = f"sm_{max(nvrtc.architectures) if architecture == 'newest' else architecture}"

    def compile_one(program):
        name, options, source = program
        return nvrtc.compile(name, [re.sub(r"sm_\d+", target, each) for each in options], source)

    with ThreadPoolExecutor(4) as pool:
        return dict(zip(programs, pool.map(compile_one, programs.values()), strict=True))


def spills_of(compiled):
    """In bytes, for each function."""
    pattern = r"properties for (\S+)\n.* (\d+) bytes spill stores, (\d+) bytes spill loads"
    found = re.findall(pattern, compiled.log)
    assert found, compiled.log
    return {name: int(stores) + int(loads) for name, stores, loads in found}


def float64_instructions(compiled):
    return set(re.findall(r"\b[a-z][\w.]*\.f64[\w.]*", compiled.ptx))


@pytest.fixture(scope="module")
def charts(tmp_path_factory):
    cuda_toolkit.nvrtc()
    folder = tmp_path_factory.mktemp("cu")
    programs = handed_over(hand_over_charts, folder, CUDA_STAND_IN_CXX="false")
    return dict(zip(CHARTS, programs, strict=True))


@pytest.fixture(scope="module")
def linear_algebra(tmp_path_factory):
    cuda_toolkit.nvrtc()
    programs = handed_over(run_linear_algebra, tmp_path_factory.mktemp("cu"))
    programs += handed_over(run_matrix_instructions, tmp_path_factory.mktemp("cu"))
    return {program[0]: program for program in programs}


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.slow
def test_gemm_spills_nothing(linear_algebra, architecture):
    programs = {name: each for name, each in linear_algebra.items() if name.startswith("tiles")}
    assert sum("mma" in name for name in programs) == 1
    assert sum("tiles 128" in name for name in programs) == 3
    if architecture not in (75, 90):  # one of these copies through registers, and one without
        programs = {name: each for name, each in programs.items() if name.startswith("tiles 128")}
    for name, compiled in compile_all(programs, architecture).items():
        spills = spills_of(compiled)
        assert "hp_multiply_tiles" in spills
        assert not any(spills.values()), f"{name} spills: {spills}"
        assert ("mma.sync" in compiled.ptx) == ("mma" in name and architecture != 75)
        assert "tf32" not in compiled.ptx


@pytest.mark.slow
def test_the_rest_of_linear_algebra_compiles_and_keeps_subnormals(linear_algebra):
    programs = {name: each for name, each in linear_algebra.items() if not name.startswith("tiles")}
    kinds = {"passes", "direct", "leaf", "rows", "small", "echelon"}
    assert {name.split()[0] for name in programs} == kinds
    for name, compiled in compile_all(programs, 90).items():
        assert re.search("float64|complex128", name) or not float64_instructions(compiled), name
        if name.startswith("small 3x3"):
            assert ".local" not in compiled.ptx, f"{name} is not in registers"
    assert all("--ftz=false" in options for _, options, _ in linear_algebra.values())


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.slow_cases
def test_the_lorenz_sweep_spills_nothing(charts, architecture):
    names = LORENZ_CHARTS if architecture == 90 else ["Lorenz, adaptive, float64"]  # the hungriest
    programs = {name: charts[name] for name in names}
    for name, compiled in compile_all(programs, architecture).items():
        spills = spills_of(compiled)
        assert "hp_advance" in spills
        assert not any(spills.values()), f"{name} spills: {spills}"
        assert bool(float64_instructions(compiled)) == ("float64" in name)


@pytest.mark.slow
def test_the_search_for_saddles_and_the_verdicts_compile(tmp_path):
    cuda_toolkit.nvrtc()
    programs = {each[0]: each for each in handed_over(run_studies, tmp_path)[1:]}
    compiled = compile_all(programs, 90)
    assert "hp_find_saddles" in compiled["saddles"].ptx
    assert "hp_find_equilibria" in compiled["equilibria"].ptx
    assert "hp_summarise_points" in compiled["summaries"].ptx


def test_sweeps_flush_subnormals_and_round_correctly(charts):
    for _, options, _ in charts.values():
        assert {"--ftz=true", "--prec-div=true", "--prec-sqrt=true"} <= set(options)
        assert not any("fast" in option for option in options)


@pytest.mark.slow
def test_other_charts_compile_and_those_in_float32_compute_in_it(charts):
    for_hopper = compile_all({name: charts[name] for name in OTHER_CHARTS | OTHER_KINDS}, 90)
    for name in ["Henon, float32", "every function, float32", *OTHER_KINDS]:
        assert float64_instructions(for_hopper[name]) == set(), name
    # NVIDIA's own sinf, cosf and tanf make one such product to reduce an angle beyond 1e5.
    reduction = {"cvt.rn.f64.s64", "mul.f64", "mul.rn.f64", "cvt.rn.ftz.f32.f64"}
    assert float64_instructions(for_hopper["pendulum, float32"]) <= reduction


def test_the_inner_loop_of_rk4_is_arithmetic_on_registers(charts):
    (compiled,) = compile_all({"RK4": charts["RK4"]}, 90).values()
    loops = re.findall(r"(?s)(\$L__\w+):((?:(?!\$L__).)*)\1;", compiled.ptx)
    body = max((body for _, body in loops), key=len)
    instructions = re.findall(r"(?m)^\s+([a-z][\w.]+)\s", body)
    arithmetic = [each for each in instructions if re.match(r"(fma|mul|add|sub)\..*f64", each)]
    assert not [each for each in instructions if each.startswith(("ld.", "st.", "call"))]
    assert len(arithmetic) > 0.75 * len(instructions)
    # With more than 128, a multiprocessor could not hold four warps for each of its schedulers.
    registers = re.search(r"(?s)properties for hp_advance\n.*?Used (\d+) registers", compiled.log)
    assert int(registers[1]) <= 128


def test_a_large_system_compiles_to_loops(charts):
    (compiled,) = compile_all({"Lorenz-96": charts["Lorenz-96"]}, 90).values()
    assert len(compiled.cubin) < 2**20


def compile_through_the_driver(wheel=None):
    """The stand-in loads a real cubin, but then finds no kernel in it."""
    with hpdev.profile() as profile, pytest.raises(hpdev.DeviceError, match=r"stacks.*error 801"):
        hpdev.lyapunov(systems.henon, device="cuda")
    assert profile.events[0].phase == "compile"
    if wheel:  # and no toolkit's copy beside it
        loaded = re.findall(r"/\S*libnvrtc\.so\.13\S*", Path("/proc/self/maps").read_text())
        assert set(loaded) == {str(wheel.resolve())}


def test_the_driver_gets_a_cubin_from_the_real_nvrtc(tmp_path):
    path = cuda_toolkit.nvrtc().path
    variables = {"HPDEV_NVRTC_LIBRARY": path, "HPDEV_CACHE_DIR": tmp_path}
    isolation.fork(compile_through_the_driver, **variables)


def test_the_wheel_is_found_with_nothing_set(tmp_path):
    wheel = cuda_toolkit.find_in_wheels("lib/libnvrtc.so.13")
    if not wheel:
        missing("nvrtc-wheel", 'it is not installed: pip install "hpdev[cuda]"')
    variables = {"HPDEV_NVRTC_LIBRARY": "", "HPDEV_CACHE_DIR": tmp_path}
    isolation.run(compile_through_the_driver, {"wheel": wheel}, **variables)
