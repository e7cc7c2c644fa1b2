"""Whether a team shares a call of linear algebra, and if not, which member takes it."""

from .._device import rates
from .._device.auto import Work
from .._device.choice import Team
from .._device.devices import ranked

# The least effort that a team shares: by measured speed, and in shares that the caller has given.
LEAST_TO_SHARE, LEAST_IN_SHARES = 1e8, 1e6
LEAST_TO_LEAVE_HOST = 1e10  # for a factorisation, whose many small launches hold a GPU back
_OPERATIONS_PER_BYTE = 16  # that a CPU does in the time that it takes to read one


def effort(work: Work) -> float:
    """The work's size in operations, including the time that its bytes take to read."""
    return work.operations + _OPERATIONS_PER_BYTE * work.moved_bytes


def narrow(team: Team, work: Work, can_be_shared: bool) -> str | Team:
    """Chooses the members that take part: the team, or one device of it.

    Each named device must be able to do the job, whatever the size of the work.
    """
    least = LEAST_TO_SHARE if can_be_shared or "cpu" not in team.devices else LEAST_TO_LEAVE_HOST
    is_small = effort(work) < (LEAST_IN_SHARES if team.shares else least)
    if is_small and team.is_all:
        return "cpu"  # without opening the GPUs
    able = team.able(work.needs_fp64)
    if isinstance(able, str) or (can_be_shared and not is_small):
        return able
    if able.shares:
        return able.devices[able.shares.index(max(able.shares))]
    if is_small:
        return "cpu" if "cpu" in able.devices else ranked(able.devices)[0]
    return max(able.devices, key=lambda device: rates.recent(device, work.real).operations)
