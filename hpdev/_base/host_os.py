"""What depends on the operating system. `posix` and `windows` each define all of these."""

import sys

if sys.platform == "win32":
    from . import windows as _half
else:
    from . import posix as _half

OLDER_NVRTC, ZIG = _half.OLDER_NVRTC, _half.ZIG
at_fork = _half.at_fork
end_by_interrupt = _half.end_by_interrupt
expand_home = _half.expand_home
locked = _half.locked
memory_limits = _half.memory_limits
name_crash = _half.name_crash
replace = _half.replace
temporary_folder = _half.temporary_folder
