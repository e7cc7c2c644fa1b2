"""One suite for every backend: a test that takes `device` runs on each target that is there.

--part everyday is what `make test` runs, and --part rest is all the other tests. The everyday part
has the host's widest level, and on the other targets only the tests marked short_pass. It leaves
out the tests marked slow, and all but the first case of those marked slow_cases.

The markers once_per_backend, without_lanes and takes_turns leave out targets that would only repeat
another, and compiles_each_case leaves out cases. --full-matrix overrides them. So does --targets,
which runs the tests that take `device` alone, on some targets, of which a missing one is an error.
"""

import collections
import contextlib
import functools
import os
import signal
import tempfile

import pytest

import hpdev
from hpdev import _core
from hpdev._device import devices
from support.availability import is_required

pytest_plugins = ["support.cli", "support.opencl_faults"]

# The value for `device=`, and that of HPDEV_ISA. "scalar" gives kernels their shape for a GPU.
TARGETS = {isa: ("cpu", isa) for isa in ("avx512", "avx2", "portable", "scalar")} | {
    "opencl": ("opencl", ""),
    "opencl-scalar": ("opencl", "scalar"),
    "cuda": ("cuda", ""),
    "omp-target": ("omp-target", ""),
}
# A test marked once_per_backend takes the first of these that each backend has. With vectors on the
# host and scalars on OpenCL, it still meets both kinds of lane.
PREFERRED = ["opencl-scalar", *TARGETS]
TESTS_PER_TURN = 4
MARKERS = [
    "slow: not in the everyday part",
    "slow_cases: the everyday part takes only its first case",
    "short_pass: the everyday part runs it on every backend",
    "once_per_backend(also=None): one target of each backend will do, and the one that is named",
    "without_lanes: linear algebra, in which the host's `scalar` runs the code of `portable`",
    "compiles_each_case: the host's widest level takes all the cases, and each other target one",
    "takes_turns: the widest level runs it, and the other targets share a few such tests",
]


def pytest_addoption(parser):
    parser.addoption("--part", choices=["everyday", "rest"], help="by default, both")
    parser.addoption("--targets", help=f"some of {','.join(TARGETS)}")
    parser.addoption("--full-matrix", action="store_true", help="every test on every target")


@functools.cache
def offload_compiler():
    """The value of HPDEV_CC for omp-target: Clang's devices on the CPU stand in for a GPU."""
    with contextlib.suppress(hpdev.DeviceError):
        devices.resolve("omp-target")
        return os.environ.get("HPDEV_CC", "")
    return "clang"


def set_up(target, patch):
    name, isa = TARGETS[target]
    patch.setenv("HPDEV_ISA", isa)
    if name == "omp-target":
        patch.setenv("HPDEV_CC", offload_compiler())


@functools.cache
def why_missing(target):
    name, isa = TARGETS[target]
    with pytest.MonkeyPatch.context() as patch:
        set_up(target, patch)
        if name == "cpu":
            return "" if _core.configuration()["isa"] == isa else "this CPU lacks it"
        try:
            devices.resolve(name)
        except hpdev.DeviceError as problem:
            return str(problem)
    return ""


def chosen_targets(config):
    named = config.getoption("targets")
    return named.split(",") if named else list(TARGETS)


def present_targets(config):
    return [target for target in chosen_targets(config) if not why_missing(target)]


def share_a_kernel_cache(config):
    """The workers of xdist start later and inherit it, so that none compiles what another has."""
    os.environ.setdefault("HPDEV_CACHE_MB", "4096")  # the suite has more kernels than the default
    if "HPDEV_CACHE_DIR" not in os.environ:
        folder = tempfile.TemporaryDirectory(prefix="hpdev-kernels-")
        config.add_cleanup(folder.cleanup)
        os.environ["HPDEV_CACHE_DIR"] = folder.name


def pytest_configure(config):
    # A job in the background ignores Ctrl-C, and the tests' processes would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    share_a_kernel_cache(config)
    # Each new cache would repeat a device's check, and fill with its kernels. It has its own tests.
    os.environ.setdefault("HPDEV_CHECK_DEVICES", "0")
    for marker in MARKERS:
        config.addinivalue_line("markers", marker)
    for target in chosen_targets(config):
        if target not in TARGETS:
            raise pytest.UsageError(f"{target} is not one of {', '.join(TARGETS)}")
        if why_missing(target) and (config.getoption("targets") or is_required(target)):
            raise pytest.UsageError(f"the target {target} is required: {why_missing(target)}")


def pytest_terminal_summary(terminalreporter, config):
    for target in filter(why_missing, chosen_targets(config)):
        terminalreporter.write_line(f"NOT RUN on {target}: {why_missing(target)}")


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        present = present_targets(metafunc.config)
        metafunc.parametrize("device", present, indirect=True, scope="module")


def takes_everything(config):
    return config.getoption("full_matrix") or config.getoption("targets")


def repeats_another(item, target):
    if takes_everything(item.config):
        return False
    if once := item.get_closest_marker("once_per_backend"):
        backend = TARGETS[target][0]
        siblings = [each for each in present_targets(item.config) if TARGETS[each][0] == backend]
        return target not in (min(siblings, key=PREFERRED.index), once.kwargs.get("also"))
    return target == "scalar" and bool(item.get_closest_marker("without_lanes"))


def target_of(item):
    return getattr(item, "callspec", None) and item.callspec.params.get("device")


def is_wanted(item):
    target = target_of(item)
    if not target:
        return not item.config.getoption("targets")
    only = item.get_closest_marker("backends")
    return (not only or TARGETS[target][0] in only.args) and not repeats_another(item, target)


def spare_cases(config, items):
    """A target takes the case at its own place in the list, so that few of them take the same."""
    others = present_targets(config)[1:]
    groups = collections.defaultdict(list)
    for item in items:
        if target_of(item) in others and item.get_closest_marker("compiles_each_case"):
            groups[item.function, target_of(item)].append(item)
    for (_, target), cases in groups.items():
        del cases[others.index(target) % len(cases)]
        yield from cases


def out_of_turn(config, items):
    """Every few tests of a module also run on one other target: the one with the fewest turns."""
    others = present_targets(config)[1:]
    tests = collections.defaultdict(list)
    for item in items:
        takes_turns = item.get_closest_marker("takes_turns")
        if target_of(item) in others and takes_turns and not item.get_closest_marker("short_pass"):
            tests[item.function].append(item)
    turns = collections.defaultdict(collections.Counter)
    for function, cases in tests.items():
        taken = turns[function.__module__]
        chosen = min(map(target_of, cases), key=lambda each: (taken[each], -others.index(each)))
        chosen = None if taken.total() % TESTS_PER_TURN else chosen
        taken[chosen] += 1
        yield from (item for item in cases if target_of(item) != chosen)


def everyday_part(config, items):
    widest, seen = present_targets(config)[0], set()
    for item in items:
        target = target_of(item)
        is_elsewhere = target and target != widest and not item.get_closest_marker("short_pass")
        if is_elsewhere or item.get_closest_marker("slow"):
            continue
        if not (item.get_closest_marker("slow_cases") and (item.function, target) in seen):
            seen.add((item.function, target))
            yield item


def pytest_collection_modifyitems(config, items):
    items[:] = filter(is_wanted, items)
    if not takes_everything(config):
        spare = {*spare_cases(config, items), *out_of_turn(config, items)}
        items[:] = [item for item in items if item not in spare]
    if part := config.getoption("part"):
        everyday = set(everyday_part(config, items))
        items[:] = [item for item in items if (item in everyday) == (part == "everyday")]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    """In `device`, the level would last for the module, and reach tests that do not take it."""
    with pytest.MonkeyPatch.context() as patch:
        if target := target_of(item):
            set_up(target, patch)
        yield


@pytest.fixture(scope="module")
def device(request):
    """The value for `device=`."""
    return devices.resolve(TARGETS[request.param][0])
