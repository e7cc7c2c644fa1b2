"""The devices of this process: finding them, their names, and their ranking."""

import contextlib
import ctypes
import glob
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .. import _core
from .._base.display import columns, panel
from .._base.errors import DeviceError
from .._base.host_os import OLDER_NVRTC
from .._base.text import amount_of_memory, counted
from .trust import require_sound

NATIVE_BACKENDS = ("cuda", "opencl")  # these are found without a compiler's help
BACKENDS = (*NATIVE_BACKENDS, "omp-target")  # in the order of preference

_opened: set[str] = set()


@dataclass(frozen=True)
class Device:
    """A place to compute. Pass it, or its ``id``, as ``device=``.

    Attributes
    ----------
    id : str
        "cpu", or a backend and a number, such as "cuda:0".
    backend : str
        "openmp" for the host, "cuda", "opencl" or "omp-target".
    name : str
        The hardware's name.
    kind : str
        "cpu" or "gpu".
    memory : int
        Its size in bytes.
    fp64 : bool
        Whether it computes in float64.
    """

    id: str
    backend: str
    name: str
    kind: str
    memory: int
    fp64: bool

    def _repr_html_(self) -> str:
        return _tabulate("Device", [self])


class DeviceList(list[Device]):
    """A list of devices that a notebook shows as a table."""

    def _repr_html_(self) -> str | None:
        is_intact = all(isinstance(member, Device) for member in self)
        return _tabulate("Devices", self) if is_intact else None


def _tabulate(title: str, listed: list[Device]) -> str:
    rows = [
        (d.id, d.backend, d.name, d.kind, amount_of_memory(d.memory), "yes" if d.fp64 else "no")
        for d in listed
    ]
    headings = ("id", "backend", "name", "kind", "memory", "fp64")
    return panel(title, columns(headings, rows, "<<<<><"))


class DeviceInfo(NamedTuple):
    """A device, and what else decides whether "auto" takes it."""

    device: Device
    is_integrated: bool
    largest_buffer: int
    units: int  # threads, compute units or multiprocessors
    obstacle: str  # what is known to keep it from working, or nothing
    architecture: int = 0  # of a CUDA device, such as 90


def describe(device_id: str) -> DeviceInfo:
    public, private = _core.describe_device(device_id)
    return DeviceInfo(Device(*public), *private)


def name_device(device_id: str) -> str:
    """The device's id and hardware, for the title of a timing."""
    details = describe(device_id).device.name
    if device_id == "cpu":
        details += f", {counted(_core.configuration()['threads'], 'thread')}"
    return f"{device_id} ({details})"


def find(backend: str) -> list[DeviceInfo]:
    """Lists a backend's devices, after opening its libraries.

    ``DeviceError`` says why it has none.
    """
    # OpenMP offload learns of its GPUs from the CUDA backend, which looks for NVRTC only once.
    if backend in ("cuda", "omp-target") and _opened.isdisjoint(("cuda", backend)):
        _load_nvrtc()
    count = _core.count_devices(backend)
    _opened.add(backend)
    return [describe(f"{backend}:{index}") for index in range(count)]


def _load_nvrtc() -> None:
    """Loads the NVRTC of a Python wheel, if there is one.

    The core opens NVRTC by name, which finds a copy in a wheel only once that is loaded.
    """
    if _core.variable("HPDEV_NVRTC_LIBRARY"):
        return
    # Without the extra, or without NVRTC, the core tries the system's own and says what is missing.
    with contextlib.suppress(ImportError, RuntimeError):
        from cuda.pathfinder import load_nvidia_dynamic_lib

        load_nvidia_dynamic_lib("nvrtc")
    # That takes only the newest, and an older driver or GPU needs the one of hpdev[cuda12].
    for folder in sys.path:
        if older := [path for each in OLDER_NVRTC for path in glob.glob(each, root_dir=folder)]:
            with contextlib.suppress(OSError):
                for path in older:
                    ctypes.CDLL(os.path.abspath(os.path.join(folder, path)))
            return


def survey(backends: Sequence[str] = BACKENDS) -> tuple[list[DeviceInfo], dict[str, str]]:
    """All devices but the host, and for each backend that has none, why."""
    found, missing = [], {}
    for backend in backends:
        try:
            found += find(backend)
        except DeviceError as problem:
            missing[backend] = str(problem)
    return found, missing


def _survey_for_gpus() -> tuple[list[DeviceInfo], dict[str, str]]:
    """Like `survey`, but it skips OpenMP offload if another backend has a usable GPU."""
    found, missing = survey(NATIVE_BACKENDS)
    return (found, missing) if any(not gpu.obstacle for gpu in gpus_among(found)) else survey()


def devices() -> list[Device]:
    """Return a list of the devices that this process finds, the host first."""
    return DeviceList(found.device for found in (describe("cpu"), *survey()[0]))


def physical_devices() -> list[str]:
    """The devices that "all" means. Of several backends that reach a GPU, the preferred counts."""
    backends: dict[str, str] = {}  # by the hardware's name
    gpus = [each.device for each in gpus_among(_survey_for_gpus()[0]) if not each.obstacle]
    for gpu in gpus:
        backends.setdefault(gpu.name, gpu.backend)
    return ["cpu", *(gpu.id for gpu in gpus if backends[gpu.name] == gpu.backend)]


def ranked(device_ids: Sequence[str]) -> list[str]:
    """Sorts by likely speed: GPUs as "gpu" prefers them, then the host, then the rest."""
    gpus = [each.device.id for each in gpus_among([describe(each) for each in device_ids])]
    return gpus + sorted((each for each in device_ids if each not in gpus), key="cpu".__ne__)


def resolve(name: str, origin: str = "device") -> str:
    if name in ("cpu", "auto"):
        return name
    backend = name.partition(":")[0]
    if backend in ("omp", "openmp"):
        raise DeviceError(
            f"{origin} {name!r} is ambiguous: OpenMP threads on the host are 'cpu', and OpenMP "
            "offload is 'omp-target'"
        )
    if name != "gpu" and not (backend in BACKENDS and re.fullmatch("[^:]+(:[0-9]{1,9})?", name)):
        *others, last = map(repr, BACKENDS)
        raise DeviceError(
            f"{origin} {name!r} is unknown: use 'cpu', 'auto', 'gpu', 'all', or "
            f"{', '.join(others)} or {last} with or without a number, as in 'cuda:0'"
        )
    try:
        return _locate(name)
    except DeviceError as problem:
        raise DeviceError(f"{origin} {name!r} is not available: {problem}") from None


def _locate(name: str) -> str:
    if name == "gpu":
        return _best_gpu()
    backend, _, number = name.partition(":")
    found = find(backend)
    if not number and backend == "opencl":  # whose order is that of the drivers' files
        usable = [each for each in found if not each.obstacle]
        return (gpus_among(usable) or usable or found)[0].device.id
    if not number:
        return found[0].device.id
    if int(number) >= len(found):
        known = ", ".join(f"{each.device.id} ({each.device.name})" for each in found)
        raise DeviceError(f"there is only {known}")
    return found[int(number)].device.id


def gpus_among(found: list[DeviceInfo]) -> list[DeviceInfo]:
    """The GPUs, best first: cards before integrated ones, then by backend, then by memory."""
    return sorted(
        (each for each in found if each.device.kind == "gpu"),
        key=lambda each: (
            each.is_integrated,
            BACKENDS.index(each.device.backend),
            -round(each.device.memory / 2**30),
        ),
    )


def open_device(device_id: str, keeps_events: bool = False) -> object:
    """Begins a call on a device that has passed its check, and gives the place of its work."""
    require_sound(device_id)
    return _core.begin_call(device_id, keeps_events)


def _best_gpu() -> str:
    found, reasons = _survey_for_gpus()
    for gpu in gpus_among(found):
        try:
            open_device(gpu.device.id)
        except DeviceError as problem:
            reasons[gpu.device.id] = str(problem)
        else:
            return gpu.device.id
    reasons |= {each.device.id: "it is not a GPU" for each in found if each.device.kind != "gpu"}
    raise DeviceError("no GPU was found" + "".join(f"\n  {k}: {v}" for k, v in reasons.items()))
