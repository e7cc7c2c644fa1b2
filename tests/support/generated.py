"""Runs the code generator, and the source that it writes, with no kernel around them."""

import ctypes
import functools
import os
import re
import subprocess
from unittest import mock

import numpy as np

from hpdev import systems
from support.paths import ROOT

CORE = ROOT / "csrc"
STAGES = """
    code code_events derive emit features freeze graph linearize lines loops lower names operators
    pieces program reset_switches rewrite sequence shape simplify sliding source starts
"""


class Clock(ctypes.Structure):
    _fields_ = (("high", ctypes.c_double), ("low", ctypes.c_double))


class Options(ctypes.Structure):
    _fields_ = (("locates_events", ctypes.c_bool), ("is_stiff", ctypes.c_bool))


def build_library(target, *arguments):
    flags = ["-std=gnu11", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, *arguments, "-o", target, "-lm"], check=True)
    return ctypes.CDLL(str(target))


def build_generator(folder):
    """The extension exports none of these functions, so they are compiled again."""
    sources = [CORE / "expr" / f"{stage}.c" for stage in STAGES.split()]
    sources += [CORE / "base" / "text.c", CORE / "base" / "error.c"]
    library = build_library(folder / "generator.so", f"-I{CORE}", *sources)
    library.hp_code_source.restype = ctypes.c_char_p
    library.hp_code_scratch_count.restype = ctypes.c_size_t
    return library


@functools.cache
def prelude():
    """What precedes the equations in a kernel on one double. They are then exported."""
    with mock.patch.dict(os.environ, HPDEV_ISA="scalar"):
        head = systems.logistic.source("cpu").partition('#line 1 "equations"')[0]
    return f"{head}#undef HP_FUNCTION\n#define HP_FUNCTION\n"


def address_of(system):
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    unwrap = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    return ctypes.c_void_p(unwrap(system._handle, b"hpdev.system"))


class Generated:
    """A system's source, with the constants and the start for its parameters."""

    def __init__(self, generator, system):
        code, error = ctypes.c_void_p(), ctypes.create_string_buffer(4096)
        assert (
            generator.hp_code_create(address_of(system), Options(), ctypes.byref(code), error) == 0
        )
        self.source = generator.hp_code_source(code).decode()
        self.constants = np.empty(generator.hp_code_constant_count(code))
        self.start = np.full(len(system.variables), np.nan)
        scratch = np.empty(generator.hp_code_scratch_count(code))
        arrays = system._parameter_array(), self.constants, self.start, scratch
        generator.hp_code_prepare(code, *(array.ctypes for array in arrays))
        generator.hp_code_free(code)

    def size(self, name):
        return int(re.search(rf"#define {name} (\d+)", self.source)[1])

    def body(self, function):
        return re.search(rf" {function}\(.*?\n}}", self.source, re.DOTALL)[0]

    def operations(self, function):
        """The arithmetic of a function, with a product that feeds one sum counted as fused."""
        body = self.body(function)
        products = re.findall(r"(v\d+) = \S+ \* ", body)
        fusible = {name for name in products if len(re.findall(rf"\b{name}\b", body)) == 2}
        sums = re.findall(r"= (\S+) [-+] (\S+);", body)
        others = re.findall(r"= (?:-|\S+ / )", body)
        return len(products) + len(others) + sum(not fusible & set(pair) for pair in sums)

    def compile(self, folder):
        path = folder / "system.c"
        path.write_text(prelude() + self.source)
        self.library = build_library(path.with_suffix(".so"), path)
        self.library.hp_trace.restype = ctypes.c_double
        return self

    def evaluate(self, x, t=0.0):
        """The right side, the Jacobian, and its trace or a planar map's determinant."""
        x, c = np.array(x, float), self.constants.ctypes
        f, s = np.full(len(x), np.nan), np.full(self.size("HP_LINEAR"), np.nan)
        self.library.hp_rhs(c, Clock(t), x.ctypes, f.ctypes, s.ctypes)
        columns = np.full((len(x), len(x)), np.nan)
        for v, w in zip(np.eye(len(x)), columns, strict=True):
            self.library.hp_tangent(c, s.ctypes, v.ctypes, w.ctypes)
        return f, columns.T, self.library.hp_trace(c, s.ctypes)


def growth_of_first_vector(matrices):
    """The log of how much each stretches a chart's first tangent vector: see hp_frame_seed."""
    bits = np.arange(1, np.shape(matrices)[-1] + 1, dtype=np.uint32) * np.uint32(0x9E3779B9)
    bits = (bits ^ bits >> 15) * np.uint32(0x85EBCA6B)
    bits = (bits ^ bits >> 13) * np.uint32(0xC2B2AE35)
    vector = (bits >> 12) / 2**19 - 1
    return np.log(np.linalg.norm(matrices @ vector, axis=-1) / np.linalg.norm(vector))
