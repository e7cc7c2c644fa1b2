from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]
_Doubles: TypeAlias = NDArray[np.float64]
_Diagnosis: TypeAlias = tuple[int, int, float] | None

# bind_config.c
def count_devices(backend: str, /) -> int: ...
def describe_device(
    device: str, /
) -> tuple[tuple[str, str, str, str, int, bool], tuple[bool, int]]: ...
def variable(name: str, /) -> str | None: ...
def configuration() -> dict[str, Any]: ...

# bind_call.c
EventRow: TypeAlias = tuple[int, str, int, float, float, tuple[float, float] | None]

def begin_call(device: str, keeps_events: bool, /) -> object: ...
def call_events(call: object, /) -> list[EventRow]: ...
def call_notice(call: object, /) -> str | None: ...
def seconds() -> float: ...

# bind_linalg.c
def gemm(
    a: _Array, b: _Array, c: _Array | np.dtype[Any], alpha: float, beta: float, device: object, /
) -> _Array: ...
def solve(
    a: _Array, b: _Array, dtype: np.dtype[Any], check: bool, device: object, /
) -> tuple[_Array, _Diagnosis]: ...
def lu_factor(a: _Array, lu: _Array, piv: _Array, device: object, /) -> tuple[Any, _Diagnosis]: ...
def lu_solve(
    lu: _Array, piv: _Array, b: _Array, transposed: bool, device: object, /
) -> tuple[_Array, _Diagnosis]: ...

# bind_system.c
def system_parse(text: bytes, is_map: bool, offered: tuple[bytes, ...], /) -> object: ...
def system_describe(system: object, /) -> tuple[str, str, str, bytes, bool]: ...
def system_evaluate(
    system: object,
    parameters: _Doubles,
    states: _Doubles,
    times: _Doubles,
    out: _Doubles,
    jacobian: bool,
    /,
) -> None: ...
def system_start(system: object, parameters: _Doubles, out: _Doubles, /) -> None: ...
def system_has_pulses(
    system: object, parameters: _Doubles, start: float, stop: float, /
) -> bool: ...
def system_jumps(system: object, parameters: _Doubles, /) -> str: ...
def canonical_name(name: bytes, /) -> str: ...
def suggest_name(name: bytes, known: tuple[bytes, ...], /) -> str: ...

# bind_sweep.c
def lyapunov_job(
    system: object,
    common: tuple[object, ...],
    count: int,
    exponents: _Array,
    errors: _Array,
    motion: _Array,
    /,
) -> object: ...
def advance_job(job: object, seconds: float, /) -> tuple[bool, float]: ...
def free_job(job: object, /) -> None: ...
def kernel_source(system: object, device: object, /) -> str: ...

# bind_chart.c
def interpret_spectra(
    exponents: _Array,
    motion: _Array,
    count: int,
    variables: int,
    is_autonomous_flow: bool,
    transient: float,
    time: float,
    zero: float,
    regimes: _Array | None,
    dimensions: _Array | None,
    /,
) -> None: ...
