"""Has a device take the known-answer cases in a child process, so that its crash is survived.

The cases use the whole package, and so are known here only by name. They report a series of
findings, each a dict, of which the later ones overrule the earlier.
"""

import hashlib
import importlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .. import _core
from .._base.errors import DeviceError, DeviceMemoryError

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
    try:
        found = _findings_of_child(device)
    except subprocess.TimeoutExpired:
        return Verdict(f"its short cases did not end in {LONGEST_SECONDS} s", is_lasting=False)
    if "case" in found:
        return _judge(device, found)
    # No child can reach it, as when this process holds a GPU that admits only one.
    found = {}
    for finding in importlib.import_module(CASES).findings(device):
        found |= finding
    return _judge(device, found)._replace(is_lasting=False)


def _findings_of_child(device: str) -> dict[str, Any]:
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "HPDEV_NOTIFY": ""}
    found: dict[str, Any] = {}
    try:
        with tempfile.TemporaryDirectory(prefix="hpdev-") as folder:
            report = Path(folder, "findings")
            child = subprocess.run(
                [sys.executable, "-P", "-m", CASES, device, fingerprint(device), report],
                env=variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=LONGEST_SECONDS,
            )
            for line in report.read_text().splitlines():
                found |= json.loads(line)
    except OSError:
        return {}
    last_words = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return found | {"status": child.returncode, "last words": last_words[-300:]}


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
    ending = _name_ending(found["status"])
    if ending in _OUTSIDE_SIGNALS:
        raise DeviceError(f"the check of {device} was ended by {ending}")
    printed = f", after printing {found['last words']!r}" if found["last words"] else ""
    return Verdict(f"in {case}, its driver ended the process with {ending}{printed}")


def _name_ending(status: int) -> str:
    names = {-each.value: each.name for each in signal.Signals}
    return names.get(status, f"status {status}")
