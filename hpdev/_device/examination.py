"""Has a device take the known-answer cases in a child process, so that its crash is survived.

The cases use the whole package, and so are known here only by name. They report a series of
findings, each a dict, of which the later ones overrule the earlier.
"""

import contextlib
import hashlib
import importlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .. import _core
from .._base.errors import DeviceError, DeviceMemoryError
from .._base.host_os import memory_limits, name_crash

CASES = "hpdev._bench.known_answers"
LONGEST_SECONDS = 600
# These come from outside, and so say nothing about the device.
_OUTSIDE_SIGNALS = ("SIGINT", "SIGTERM", "SIGKILL", "SIGHUP", "SIGXCPU", "SIGUSR1", "SIGUSR2")


class Verdict(NamedTuple):
    failure: str = ""
    rates: Mapping[str, list[float]] = {}  # of a GPU: for each real type, the fields of Rates
    uses_mma: bool = False
    is_lasting: bool = True  # else it holds only for this process


def fingerprint(device: str) -> str:
    return hashlib.sha256(_core.identify_device(device)).hexdigest()


def examine(device: str) -> Verdict:
    """Raises ``DeviceError`` if the cases were cut short by something that may pass."""
    found = _findings_of_child(device)
    if "case" in found and "is out of reach" not in found:
        return _judge(device, found)
    if found.get("status", 0) is None:
        return _judge(device, found | {"case": "starting Python"})
    # No child can reach it, as when this process holds a GPU that admits only one.
    _core.begin_call(device, False)  # a device that does not open has not failed
    found = {}
    for finding in importlib.import_module(CASES).findings(device):
        found |= finding
    return _judge(device, found)._replace(is_lasting=False)


def _findings_of_child(device: str) -> dict[str, Any]:
    """With its exit status, which is None if its time ran out."""
    if not sys.executable or hasattr(sys, "frozen"):  # an application, which would start again
        return {}
    found: dict[str, Any] = {}
    with contextlib.suppress(OSError), tempfile.TemporaryDirectory(prefix="hpdev-") as folder:
        report = Path(folder, "findings")
        found = _run_child([CASES, device, fingerprint(device), str(report)])
        for line in report.read_text().splitlines():
            found |= json.loads(line)
    return found


def _run_child(arguments: list[str]) -> dict[str, Any]:
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "HPDEV_NOTIFY": ""}
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", *arguments],
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=LONGEST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return {"status": None}
    last_words = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return {"status": child.returncode, "last words": last_words[-300:]}


def _judge(device: str, found: dict[str, Any]) -> Verdict:
    case = found["case"]
    if "rates" in found:  # only the trial of the matrix instructions comes later
        return Verdict(rates=found["rates"], uses_mma=found.get("uses mma", False))
    if "wrong" in found:
        return Verdict(f"in {case}, {found['wrong']}")
    if "error" in found:
        return Verdict(f"in {case}, {found['error']}", is_lasting=False)
    if "out of memory" in found:
        raise DeviceMemoryError(found["out of memory"])
    if found["status"] is None:
        return Verdict(f"its short cases did not end in {LONGEST_SECONDS} s", is_lasting=False)
    crash = name_crash(found["status"])
    ending = crash or f"status {found['status']}"
    if ending in _OUTSIDE_SIGNALS:
        raise DeviceError(f"the check of {device} was ended by {ending}")
    printed = f", after printing {found['last words']!r}" if found["last words"] else ""
    return Verdict(
        f"in {case}, its driver ended the process with {ending}{printed}",
        # Batch systems limit memory, and drivers crash when they meet such a limit.
        is_lasting=bool(crash) and not memory_limits(),
    )
