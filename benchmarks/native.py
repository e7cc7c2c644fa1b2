"""Builds the C files of the benchmarks."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def load(name: str, *arguments: str) -> ctypes.CDLL:
    """Compiles benchmarks/`name`.c. Paths in the arguments start at the repository's root."""
    command = ["cc", "-O3", "-ffp-contract=fast", "-fopenmp", "-shared", "-fPIC"]
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/{name}.so"
        command += ["-Icsrc", "-I.", f"benchmarks/{name}.c", *arguments, "-o", library]
        subprocess.run(command, check=True, cwd=ROOT)
        return ctypes.CDLL(library)
