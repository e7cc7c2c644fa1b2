"""The verdicts on devices, as the cache keeps them.

A pass serves every device of the same model, driver and hpdev that shares the cache. A failure is
kept for that one device of that one machine, since its hardware may be at fault.
"""

import json
import platform

from .. import _core
from .._version import __version__
from .examination import Verdict, examine, fingerprint


def find(device: str, is_renewed: bool) -> Verdict:
    shared = f"hpdev {__version__} verdict {fingerprint(device)}"
    own = f"{shared} on {platform.node()!a} {device}"
    if not is_renewed and (kept := _core.read_verdict(own) or _core.read_verdict(shared)):
        return Verdict(**json.loads(kept))
    verdict = examine(device)
    text = json.dumps(verdict._asdict())
    if verdict.is_lasting and (verdict.failure or _core.read_verdict(own)):
        _core.write_verdict(own, text)
    if verdict.is_lasting and not verdict.failure:
        _core.write_verdict(shared, text)
    return verdict
