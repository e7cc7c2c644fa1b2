"""A strict stand-in for NVIDIA's driver and for NVRTC, on the CPU. It is no proof of a GPU run.

    python tests/support/cuda_stand_in/run.py python -m pytest --targets cuda

It compiles hpdev's CUDA source with the host's C++ compiler, without inline PTX, and runs it.
Device memory starts as NaN, lies between guard pages, and cannot be read by the host. Nothing that
is queued happens before a wait needs it, but events are timed as if each stream had run on its own.
Each misuse is a line on stderr: a call without a context, a dead or foreign handle, a range outside
its allocation, a free of what queued work uses, two streams that use an allocation in no set order,
a non-blocking stream's copy of unpinned memory, a launch beyond the limits, a misaligned vector,
a barrier that some threads miss, or an exit during a call.

CUDA_STAND_IN_DEVICES  architecture[:MiB[:multiprocessors]] of each device, as in "90,75:512:4"
CUDA_STAND_IN_SLOWDOWN how many times as long each device's kernels take, as in "1,1,20". The extra
                       time is slept while other devices work. Kernels themselves run one at a
                       time, so among n busy devices only a factor well over n tells
CUDA_STAND_IN_BREAK    each device's first launch to fail, as in "0,5": from 1, and 0 for none. All
                       its later launches fail too, with error 999. Its memory can still be freed
CUDA_STAND_IN_DRIVER   the driver's version of CUDA, as in "12040"
CUDA_STAND_IN_STACK    the bytes of stack that hp_advance needs for each thread
CUDA_STAND_IN_INITCHECK  if set, a kernel's or a copy's read of unwritten memory is a complaint
CUDA_STAND_IN_DRY      if set, no kernel runs: each takes a millisecond, and memory starts as zeros
CUDA_STAND_IN_CTRL_C   if set, each compile gets a SIGINT while NVRTC has its own handler for it
CUDA_STAND_IN_LOG      a file that takes the complaints instead of stderr
CUDA_STAND_IN_KEEP     a folder that gets the name, options and source of each compiled program
CUDA_STAND_IN_STORE    a folder of what it has compiled, for other processes and architectures

Once the devices are found, `Controls.slow_down` and `Controls.break_device` change those two lists.
"""

import ctypes
import functools
import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
FLAGS = ["-std=gnu11", "-O1", "-fPIC", "-shared", "-fvisibility=hidden", "-Wl,-Bsymbolic"]
# As `kind` in stand_in.h
KINDS = (
    "retains",
    "pushes",
    "streams",
    "allocations",
    "modules",
    "functions",
    "events",
    "programs",
    "pinned",
)


def find_compiler():
    return next(filter(None, map(shutil.which, ("c++", "g++", "clang++"))), None)


def build(target):
    command = ["cc", *FLAGS, f"-Wl,-soname,{target.name}", f"-I{ROOT / 'csrc'}", *HERE.glob("*.c")]
    subprocess.run([*command, "-o", target, "-pthread", "-ldl"], check=True)


@functools.cache
def library():
    """Builds it if need be. Its path changes with its sources, and so do hpdev's cache keys."""
    inputs = [*sorted(HERE.glob("*.[ch]")), ROOT / "csrc/device/cuda/api.h"]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    target = ROOT / "build/cuda_stand_in" / f"{digest[:16]}.so"
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            build(Path(folder, target.name))
            Path(folder, target.name).replace(target)
    return target


def environment():
    """The variables that make a new process take the stand-in for its driver and its NVRTC."""
    store = library().with_suffix("")
    store.mkdir(exist_ok=True)
    return {
        "HPDEV_CUDA_LIBRARY": str(library()),
        "HPDEV_NVRTC_LIBRARY": str(library()),
        "CUDA_STAND_IN_CXX": find_compiler(),
        "CUDA_STAND_IN_BUILTINS": str(HERE / "builtins.h"),
        "CUDA_STAND_IN_STORE": str(store),
    }


class Controls:
    """For a process that runs on the stand-in. `api` also has the driver's own functions."""

    def __init__(self):
        self.api = ctypes.CDLL(os.environ["HPDEV_CUDA_LIBRARY"])
        self.api.stand_in_fail.argtypes = [ctypes.c_char_p, ctypes.c_long, ctypes.c_uint32]
        self.api.stand_in_slow_down.argtypes = [ctypes.c_int, ctypes.c_double]
        self.api.stand_in_break.argtypes = [ctypes.c_int, ctypes.c_long]
        self.api.stand_in_failed.restype = ctypes.c_char_p
        self.api.stand_in_live.restype = self.api.stand_in_calls.restype = ctypes.c_long

    def fail(self, function="", nth=1, code=999):
        """Makes the nth call from now of this function, or of any, fail. 0 calls that off.

        Waits and frees do their work all the same. Codes such as 700 stick to the context.
        """
        self.api.stand_in_fail(function.encode(), nth, code)

    def always_fail(self, function="", code=999):
        """Beside that, makes each call of one function fail, or of none."""
        self.api.stand_in_always_fail(function.encode(), code)

    def slow_down(self, device, factor):
        """Makes the kernels of the device with this number take `factor` times as long."""
        self.api.stand_in_slow_down(device, factor)

    def break_device(self, device, nth=1):
        """Makes the device's launches fail, from the nth from now on. 0 mends it."""
        self.api.stand_in_break(device, nth)

    def reset(self, device):
        """As cudaDeviceReset: all in the device's context is gone, but its handle stays."""
        self.api.stand_in_reset(device)

    def failed(self):
        """The function that has failed since `fail`, if one has."""
        return (self.api.stand_in_failed() or b"").decode()

    def calls(self, *functions):
        """How often these have been called, together."""
        return sum(self.api.stand_in_calls(each.encode()) for each in functions)

    def seconds(self):
        """How long all calls have taken, with the kernels and copies that they waited for."""
        self.api.stand_in_seconds.restype = ctypes.c_double
        return self.api.stand_in_seconds()

    def live(self):
        return {kind: self.api.stand_in_live(index) for index, kind in enumerate(KINDS)}


class OtherLibrary:
    """What CuPy or PyTorch does beside us. Its context is current in a ``with`` block."""

    def __init__(self, index=0):
        self.controls = Controls()
        self.api, self.index, device = self.controls.api, index, ctypes.c_int()
        self.context, self.address = ctypes.c_void_p(), ctypes.c_void_p()
        assert self.api.cuInit(0) == 0
        assert self.api.cuDeviceGet(ctypes.byref(device), index) == 0
        assert self.api.cuDevicePrimaryCtxRetain(ctypes.byref(self.context), device) == 0

    def __enter__(self):
        assert self.api.cuCtxPushCurrent_v2(self.context) == 0
        return self

    def __exit__(self, *_):
        popped = ctypes.c_void_p()
        assert self.api.cuCtxPopCurrent_v2(ctypes.byref(popped)) == 0
        assert popped.value == self.context.value

    def allocate(self, size):
        assert self.api.cuMemAlloc_v2(ctypes.byref(self.address), ctypes.c_size_t(size)) == 0

    def free(self):
        assert self.api.cuMemFree_v2(self.address) == 0

    def free_bytes(self):
        left, total = ctypes.c_size_t(), ctypes.c_size_t()
        assert self.api.cuMemGetInfo_v2(ctypes.byref(left), ctypes.byref(total)) == 0
        return left.value

    def start_upload(self, values):
        """On the legacy stream. The result lies at the device's address, so never read it."""
        self.allocate(values.nbytes)
        size, legacy = ctypes.c_size_t(values.nbytes), ctypes.c_void_p(1)
        assert self.api.cuMemcpyHtoDAsync_v2(self.address, values.ctypes, size, legacy) == 0
        memory = (ctypes.c_char * values.nbytes).from_address(self.address.value)
        return np.frombuffer(memory, values.dtype).reshape(values.shape)

    def lend(self, array):
        """A DLPack producer: NumPy's capsule, with this device written into it."""
        device = (2, self.index)
        open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )

        def export(stream, **_):
            assert stream == 1
            capsule = array.__dlpack__()
            after_data = open_capsule(capsule, b"dltensor") + ctypes.sizeof(ctypes.c_void_p)
            (ctypes.c_int32 * 2).from_address(after_data)[:] = device
            return capsule

        return SimpleNamespace(__dlpack__=export, __dlpack_device__=lambda: device)
