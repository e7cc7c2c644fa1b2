"""Runs XPPAUT itself, which is the oracle for read_xpp."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

from support.availability import missing

EXAMPLES = Path("/usr/share/doc/xppaut/examples/ode")


def require_xppaut():
    if not shutil.which("xppaut"):
        missing("xppaut", "it is not installed")


def examples():
    if not (found := sorted(EXAMPLES.glob("*.ode"))):
        missing("xppaut", "its examples are not installed")
    return found


def run(text, folder, added="", timeout=60):
    """The rows of time, variables and aux, in float32, or None if XPPAUT refuses the file.

    `added` goes after the file's own statements, so that it overrides them.
    """
    require_xppaut()
    own = re.split(r"(?im)^d(?:one)?\s*$", text)[0]
    own = re.sub(r"(?im)^(only|set) (.*\\.*\n)*.*", "", own)  # They redirect the output.
    (folder / "run.ode").write_text(f"{own}\n{added}\ndone\n", "latin-1")
    (output := folder / "output.dat").unlink(missing_ok=True)
    command = ["xppaut", "run.ode", "-silent"]
    subprocess.run(
        command,
        cwd=folder,
        capture_output=True,
        stdin=subprocess.DEVNULL,
        timeout=timeout,
        check=False,
    )
    return np.loadtxt(output, ndmin=2) if output.exists() and output.stat().st_size else None
