"""The rule that a device gets no work before it has passed its check."""

import contextvars
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING

from .. import _core
from .._base.errors import DeviceError

if TYPE_CHECKING:
    from .examination import Verdict

is_examining = contextvars.ContextVar("hpdev examination", default=False)

_known: dict[tuple[str, str | None], "Verdict"] = {}
_lock = threading.Lock()


def require_sound(device: str, is_renewed: bool = False) -> Mapping[str, list[float]]:
    """Checks the device unless its verdict is known, and raises ``DeviceError`` if it has failed.

    Returns the rates that the check has measured.
    """
    if device == "cpu" or is_examining.get() or _core.variable("HPDEV_CHECK_DEVICES") == "0":
        return {}
    name = device, _core.variable("HPDEV_ISA")  # which may give the device other kernels
    if is_renewed or name not in _known:
        _core.identify_device(device)  # which refuses a forked child, whose lock may be taken
        with _lock:
            if is_renewed or name not in _known:
                # In a context of its own, so that no profile or default device reaches the cases.
                _known[name] = contextvars.Context().run(_find_verdict, device, is_renewed)
    if failure := _known[name].failure:
        hardware = _core.describe_device(device)[0][2]
        raise DeviceError(
            f"{device} ({hardware}) has failed its check, which `hpdev selftest` repeats: {failure}"
        )
    return _known[name].rates


def _find_verdict(device: str, is_renewed: bool) -> "Verdict":
    from .verdicts import find  # not at the top: subprocess is slow to import

    is_examining.set(True)
    verdict = find(device, is_renewed)
    _core.use_matrix_instructions(device, verdict.uses_mma)
    return verdict
