"""clang-format and clang-tidy on all C, and GCC's and Clang's warnings as errors.

The files of kernels/ are only parts of a program, so they are checked in the programs that real
charts assemble from them.
"""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import hpdev

WARNINGS = ["-std=gnu11", "-Wall", "-Wextra", "-Werror"]
CORE_FLAGS = ["-Icsrc", "-I.", "-fopenmp", "-isystem", sysconfig.get_path("include")]
CORE_FLAGS += ["-isystem", np.get_include()]
FLOW = hpdev.ODE("x' = y; y' = -sin(x) - a*y + cos(t); z' = y*y - z*z; period(x) = 2*pi; a = 0.1")
CHARTS = [
    ("portable", FLOW, {}),
    ("portable", FLOW, {"dt": 0.1, "dtype": "float32"}),
    ("scalar", FLOW, {"dtype": "float32", "count": 1}),
    ("scalar", hpdev.systems.henon, {}),
]


def assemble_kernels(folder: Path) -> list[Path]:
    """Keeps what each chart hands to the compiler."""
    compiler = folder / "cc"
    compiler.write_text(
        '#!/bin/sh\nfor word; do case $word in *.c) cp "$word" "$KEEP";; esac; done\nexec cc "$@"\n'
    )
    compiler.chmod(0o700)
    paths = [folder / f"program{index}.c" for index in range(len(CHARTS))]
    for path, (isa, system, options) in zip(paths, CHARTS, strict=True):
        os.environ.update(HPDEV_CC=str(compiler), HPDEV_CACHE_DIR=str(folder), HPDEV_ISA=isa)
        os.environ["KEEP"] = str(path)
        hpdev.lyapunov(system, time=1, transient=0, **options)
        # clang-tidy takes #line to mean a file that it was not asked about.
        path.write_text(re.sub(r"(?m)^#line (.*)", r"/* \1 */", path.read_text()))
    return paths


def checks_of(path: Path, flags: list[str]) -> list[list[str]]:
    tidy = [
        "clang-tidy",
        "--quiet",
        "--config-file=.clang-tidy",
        str(path),
        "--",
        *WARNINGS,
        *flags,
    ]
    return [
        tidy,
        *([name, "-fsyntax-only", *WARNINGS, *flags, str(path)] for name in ("cc", "clang")),
    ]


def passes(command: list[str]) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode:
        print(result.stdout)
    return result.returncode == 0


def main() -> int:
    files = [path for top in ("csrc", "kernels", "tests") for path in Path(top).rglob("*.[ch]")]
    commands = [["clang-format", "--dry-run", "--Werror", *map(str, files)]]
    for path in files:
        if path.suffix == ".c" and path.parts[0] != "kernels":
            commands += checks_of(path, CORE_FLAGS)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        for path in assemble_kernels(Path(folder)):
            commands += checks_of(path, [])
        failures = sum(not passed for passed in pool.map(passes, commands))
    print(f"C: {len(commands) - failures} of {len(commands)} checks passed")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
