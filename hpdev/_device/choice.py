"""From what ``device=`` says to the device of a call, or to a team of several."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import NamedTuple, TypeAlias

from .. import _core
from .._base.arguments import real_number
from .._base.errors import DeviceError
from . import auto
from .devices import Device, describe, open_device, physical_devices, ranked, resolve
from .profile import active

Devices: TypeAlias = (
    str | Device | Sequence[str | Device] | Mapping[str, float] | Mapping[Device, float]
)


class Team(NamedTuple):
    """Two devices or more that share a call."""

    devices: tuple[str, ...]
    shares: tuple[float, ...] | None = None  # that sum to 1; None to go by measured speed
    is_all: bool = False  # from "all", which leaves out a device that cannot do the job

    @property
    def fractions(self) -> dict[str, float]:
        """Each device's share by its id. Empty if the team goes by measured speed."""
        return dict(zip(self.devices, self.shares, strict=True)) if self.shares else {}

    def able(self, needs_fp64: bool) -> "str | Team":
        """Opens the devices, and returns those that can do the job.

        One that cannot raises ``DeviceError``, unless the team came from "all".
        """
        able = []
        for device in self.devices:
            try:
                if needs_fp64 and not describe(device).device.fp64:
                    raise DeviceError(f"{device} has no float64: use float32, or leave it out")
                open_device(device)
                able.append(device)
            except DeviceError:
                if not self.is_all:
                    raise
        return self._replace(devices=tuple(able)) if len(able) > 1 else able[0]

    def as_argument(self) -> list[str] | dict[str, float]:
        return self.fractions or list(self.devices)


_chosen: ContextVar[str | Team | None] = ContextVar("hpdev device", default=None)
_active_profiles = active.get  # bound once, since the fast path calls it every time


@contextlib.contextmanager
def use_device(device: Devices) -> Iterator[None]:
    """Make `device` the default of the calls in a ``with`` block.

    It takes what ``device=`` takes, and raises ``DeviceError`` at once if that is not available.
    The choice holds for this thread or asyncio task. Operands that are on a device keep to theirs.
    """
    token = _chosen.set(_read(device, "device"))
    try:
        yield
    finally:
        _chosen.reset(token)


def request_team(device: object) -> str | Team:
    """The id of the device that ``device=`` stands for, or "auto", or a team."""
    if device is not None:
        return _read(device, "device")
    if chosen := _chosen.get():
        return chosen
    name = _core.variable("HPDEV_DEVICE")
    return _read(name, "HPDEV_DEVICE") if name else "auto"


def is_plain(device: object, a: object, b: object) -> bool:
    """Whether a call can take the fast path: it surely runs on the host, and is not watched."""
    if device is None:
        device = _chosen.get()
    elif type(device) is Device:
        device = device.id
    return not _active_profiles() and _core.is_plain(device, a, b, auto.LEAST_OPERATIONS)


def request(device: object) -> str:
    """Like `request_team`, for a call that takes one device. A default team gives its leader."""
    chosen = request_team(device)
    if isinstance(chosen, str):
        return chosen
    if device is not None:
        raise DeviceError(f"this call takes one device, not {' and '.join(chosen.devices)}")
    if chosen.shares:
        return chosen.devices[chosen.shares.index(max(chosen.shares))]
    return ranked(chosen.devices)[0]


def unresolved(device: object) -> object:
    """The choice of device in a form that another process can resolve for itself.

    It leaves out this process's HPDEV_DEVICE, which is not meant for the other.
    """
    if device is not None or not (chosen := _chosen.get()):
        return device
    return chosen if isinstance(chosen, str) else "all" if chosen.is_all else chosen.as_argument()


def stands_for(device: object, device_id: str) -> bool:
    """Whether ``device=`` lets a call run where its operands are. "cuda" suits "cuda:1" too."""
    name = "auto" if device is None else getattr(device, "id", device)
    if isinstance(name, str) and name in ("auto", "all", device_id, device_id.partition(":")[0]):
        return True
    if isinstance(name, str) and name == "gpu":
        return describe(device_id).device.kind == "gpu"
    chosen = _read(device, "device")
    return device_id in (chosen.devices if isinstance(chosen, Team) else [chosen])


def _read(device: object, origin: str) -> str | Team:
    if isinstance(device, str):
        if device == "all":
            found = physical_devices()
            return Team(tuple(found), is_all=True) if len(found) > 1 else found[0]
        if "," not in device and "=" not in device:
            return resolve(device, origin)
        device = _parse(device, origin)
    if isinstance(device, Mapping):
        return _in_shares(device, origin)
    if isinstance(device, list | tuple):
        members = _members(device, origin)
        return Team(members) if len(members) > 1 else members[0]
    return resolve(_name_of(device), origin)


def _parse(text: str, origin: str) -> list[str] | dict[str, float]:
    """Parses a list, "cpu,cuda:0", or shares, "cpu=1,cuda:0=9", as a shell gives them."""
    entries = [entry.partition("=") for entry in text.split(",")]
    names = [name.strip() for name, _, _ in entries]
    if "=" not in text:
        return names
    try:
        shares = [float(share) for _, _, share in entries]
    except ValueError:
        raise DeviceError(
            f"{origin} {text!r} must give each device a share, as in 'cpu=1,cuda:0=9'"
        ) from None
    return dict(zip(_members(names, origin), shares, strict=True))


def _name_of(device: object) -> str:
    name = device if isinstance(device, str) else getattr(device, "id", None)
    if not isinstance(name, str):
        raise TypeError(
            f"device must be a name such as 'cpu', a list of them, or a dict of shares, "
            f"not {device!r}"
        )
    return name


def _members(given: Sequence[object], origin: str) -> tuple[str, ...]:
    if not given:
        raise ValueError(f"{origin} is empty: name at least one device")
    members: list[str] = []
    for name in map(_name_of, given):
        if name in ("auto", "all"):
            raise DeviceError(f"{origin} {name!r} stands alone: it cannot be one of several")
        if (member := resolve(name, origin)) in members:
            raise ValueError(f"{origin} names {member} twice")
        members.append(member)
    return tuple(members)


def _in_shares(given: Mapping[object, object], origin: str) -> str | Team:
    shares = {}
    for member, value in zip(_members(list(given), origin), given.values(), strict=True):
        if not 0 <= (share := real_number(f"the share of {member}", value)) < 1e300:
            raise ValueError(f"the share of {member} must be finite and not negative, not {value}")
        if share:
            shares[member] = share
    if not shares:
        raise ValueError(f"{origin} gives every device a share of 0")
    total = sum(shares.values())
    team = Team(tuple(shares), tuple(share / total for share in shares.values()))
    return team if len(shares) > 1 else team.devices[0]
