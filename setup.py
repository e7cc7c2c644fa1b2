"""Builds the extension: objects in parallel, each redone only when its sources or flags change."""

import importlib.resources
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError, PlatformError

# isort: split
# Importing setuptools provides these.
from distutils.unixccompiler import UnixCCompiler
from distutils.util import split_quoted

# These follow the user's CFLAGS, which would otherwise drop the optimisation level.
FLAGS = ["-std=gnu11", "-O3", "-ffp-contract=fast", "-fno-math-errno", "-fno-wrapv"]
FLAGS += ["-fvisibility=hidden", "-Wall", "-Wextra"]
# Python's own -g would double the time of a build.
FLAGS += [] if "-g" in os.environ.get("CFLAGS", "").split() else ["-g0"]
INCLUDES = ["csrc", "."]


class Unit(NamedTuple):
    """One compilation of a source file."""

    source: Path
    variant: str = "plain"
    flags: tuple[str, ...] = ()


# The files of this folder are compiled once for each of their element types and each SIMD level.
TYPED = Path("csrc/linalg/cpu/typed")
# Each has the C type of its parts.
FLOATS = {"float32": "float", "float64": "double", "complex64": "float", "complex128": "double"}
INTEGERS = {"bool": "uint8_t"} | {f"uint{bits}": f"uint{bits}_t" for bits in (8, 16, 32, 64)}
ELEMENTS = {"product": FLOATS | INTEGERS, "elimination": FLOATS, "small": FLOATS}
Levels = dict[str, tuple[str, ...]]


def is_for_x86(compiler: list[str]) -> bool:
    """The compiler has to be asked: it may build for another machine than this one."""
    command = [*compiler, "-E", "-dM", "-Icsrc", "csrc/base/isa.h"]
    return b"#define __x86_64__ " in subprocess.check_output(command)


def sources_for(sources: list[str], is_windows: bool) -> list[Path]:
    """Leaves out the other system's half of csrc/base/os."""
    other = Path("csrc/base/os" if is_windows else "csrc/base/os/windows")
    return [path for path in map(Path, sources) if path.parent != other]


# Zig would replace these functions of Windows by slower ones. Kernels call the system's too.
SYSTEM_FUNCTIONS = """acos asin atan atan2 cbrt ceil cos cosh exp exp2 expm1 floor fmax fmin fmod
    log log10 log1p log2 memcmp memcpy memmove memset pow remainder round sin sinh sqrt tan tanh"""


def user_flags(*variables: str) -> list[str]:
    return [flag for name in variables for flag in split_quoted(os.environ.get(name, ""))]


def zig_for_windows(folder: Path, includes: list[str], libraries: list[str]) -> UnixCCompiler:
    """Microsoft's compiler has no vector types, and GCC does not align the stack for AVX. Zig works
    on Windows as on other systems, and brings its own headers."""
    zig = shutil.which("zig", path=str(importlib.resources.files("ziglang")))
    exports, imports = folder / "system.def", str(folder / "system.lib")
    exports.write_text("\n".join(["LIBRARY ucrtbase.dll", "EXPORTS", *SYSTEM_FUNCTIONS.split()]))
    subprocess.run([zig, "dlltool", "-m", "i386:x86-64", "-d", exports, "-l", imports], check=True)

    cc = [zig, "cc", "-target", "x86_64-windows-gnu", "-mcpu=baseline", "-fno-sanitize=undefined"]
    # With -fno-builtin-cos, no call becomes Zig's sincos.
    flags = ["-DNDEBUG", "-DMS_WIN64", "-fno-builtin-cos", *user_flags("CPPFLAGS", "CFLAGS")]
    compiler = UnixCCompiler()
    compiler.set_executables(
        compiler_so=[*cc, *flags], linker_so=[*cc, "-shared", "-s", imports, *user_flags("LDFLAGS")]
    )
    compiler.set_include_dirs(includes)
    compiler.set_library_dirs(libraries)
    compiler.set_libraries(["python3"])
    return compiler


def simd_levels(compiler: list[str]) -> Levels:
    """The flags of each SIMD level that the target's CPUs may have."""
    levels: Levels = {"portable": ("-DHP_VECTOR_BYTES=16",)}
    if is_for_x86(compiler):
        avx2 = ("-mavx2", "-mfma")
        avx512 = (*avx2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl")
        levels["avx512"] = (*avx512, "-DHP_VECTOR_BYTES=64")
        levels["avx2"] = (*avx2, "-DHP_VECTOR_BYTES=32")
    return levels


def units_of(source: Path, levels: Levels) -> list[Unit]:
    if source.parent != TYPED:
        return [Unit(source)]
    return [
        Unit(
            source,
            f"{dtype}_{level}",
            (
                *flags,
                f"-DHP_TABLE=hp_{source.stem}_{dtype}_{level}",
                f"-DHP_DTYPE=HP_{dtype.upper()}",
                f"-DHP_PART={part}",
                f"-DHP_IS_FLOAT={int(dtype in FLOATS)}",
                f"-DHP_IS_COMPLEX={int(dtype.startswith('complex'))}",
                f"-DHP_IS_BOOLEAN={int(dtype == 'bool')}",
            ),
        )
        for dtype, part in ELEMENTS[source.stem].items()
        for level, flags in levels.items()
    ]


def embed_kernels(folder: Path) -> Path:
    """Writes the C file that holds every file of kernels/ as a string."""
    lines = ['#include "device/embedded.h"', "const hp_embedded_file hp_embedded_files[] = {"]
    paths = sorted(Path("kernels").rglob("*.[ch]"))
    for path in paths:
        characters = ",".join(map(str, path.read_text("utf-8").encode()))  # without CRs
        name = path.relative_to("kernels").as_posix()
        lines.append(f'{{"{name}", (const char[]){{{characters},0}}}},')
    lines.append("{0, 0}};")
    lines.append(f'_Static_assert({len(paths)} <= HP_MOST_EMBEDDED_FILES, "raise that limit");\n')
    target = folder / "embedded_files.c"
    text = "\n".join(lines)
    if not target.exists() or target.read_text() != text:
        target.write_text(text)
    return target


def is_current(target: Path, command: str) -> bool:
    """Whether an object was made by this command and is newer than all that it includes."""
    try:
        rule = target.with_suffix(".d").read_text("utf-8").replace("\\\n", " ").split(": ", 1)[1]
        inputs = [Path(name.replace("\\ ", " ")) for name in re.split(r"(?<!\\)\s+", rule.strip())]
        newest = max(path.stat().st_mtime for path in inputs)
        same_command = target.with_suffix(".command").read_text() == command
        return same_command and target.stat().st_mtime > newest
    except (OSError, IndexError):
        return False


class BuildCore(build_ext):
    @property
    def is_for_windows(self) -> bool:
        return self.plat_name.startswith("win")

    def build_extension(self, extension: Extension) -> None:
        # pip hands editable builds a throw-away folder; this one keeps objects between builds.
        self.objects = Path("build", "objects")
        self.objects.mkdir(parents=True, exist_ok=True)
        if self.is_for_windows:
            self.compiler = zig_for_windows(self.objects, self.include_dirs, self.library_dirs)
        compiler = self.compiler.compiler_so[0]
        if not shutil.which(compiler):
            raise PlatformError(
                f"building hpdev needs a C compiler, and {compiler} was not found. Install GCC or "
                "Clang (Debian, Ubuntu: apt install gcc), or name one in CC"
            )
        self.openmp, libraries = self.probe_openmp()
        levels = simd_levels(self.compiler.compiler_so)
        sources = sources_for(extension.sources, self.is_for_windows)
        units = [unit for source in sources for unit in units_of(source, levels)]
        units.append(Unit(embed_kernels(self.objects)))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(self.compile_unit, units))
        self.compiler.force = True
        self.compiler.link_shared_object(
            objects,
            self.get_ext_fullpath(extension.name),
            extra_postargs=libraries + ([] if self.is_for_windows else ["-pthread", "-lm", "-ldl"]),
        )

    def get_ext_filename(self, fullname: str) -> str:
        """setuptools would give a module for Windows the suffix of the machine that builds it."""
        if self.is_for_windows:
            return os.path.join(*fullname.split(".")) + ".pyd"
        return super().get_ext_filename(fullname)

    def compile_unit(self, unit: Unit) -> str:
        folder = str(self.objects / unit.variant)
        (name,) = self.compiler.object_filenames([str(unit.source)], output_dir=folder)
        target = Path(name)
        flags = [*FLAGS, *self.openmp, *unit.flags]
        command = repr([self.compiler.compiler_so, sys.version, numpy.__version__, flags])
        flags += ["-MMD", "-isystem", numpy.get_include()]
        if not is_current(target, command):
            self.compiler.compile(
                [str(unit.source)], folder, include_dirs=INCLUDES, extra_postargs=flags
            )
            target.with_suffix(".command").write_text(command)
        return name

    def probe_openmp(self) -> tuple[list[str], list[str]]:
        """The compiler's and the linker's flags for OpenMP; none where it is missing."""
        candidates = [(["-fopenmp"], ["-fopenmp"]), (["-Xpreprocessor", "-fopenmp"], ["-lomp"])]
        if self.is_for_windows:
            candidates = [(["-fopenmp"], ["-llibomp"])]
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text("#include <omp.h>\nint main(void) { return !omp_get_max_threads(); }")
            for flags, libraries in candidates:
                try:
                    objects = self.compiler.compile([str(probe)], folder, extra_postargs=flags)
                    self.compiler.link_shared_object(
                        objects, "probe.so", folder, extra_postargs=libraries
                    )
                except (CompileError, LinkError):
                    continue
                return flags, libraries
        self.warn("this compiler has no OpenMP: hpdev will run on one thread")
        return ["-Wno-unknown-pragmas"], []


if __name__ == "__main__":
    sources = sorted(str(path) for path in Path("csrc").rglob("*.c"))
    setup(
        ext_modules=[Extension("hpdev._core", sources, py_limited_api=True)],
        cmdclass={"build_ext": BuildCore},
        options={"bdist_wheel": {"py_limited_api": "cp311"}},
    )
