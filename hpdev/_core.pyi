from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]
_Doubles: TypeAlias = NDArray[np.float64]
_Shape: TypeAlias = tuple[int, ...]
_Diagnosis: TypeAlias = tuple[int, int, float] | None

# bind_config.c
def count_devices(backend: str, /) -> int: ...
def describe_device(
    device: str, /
) -> tuple[tuple[str, str, str, str, int, bool], tuple[bool, int, int, str]]: ...
def variable(name: str, /) -> str | None: ...
def offer_zig(path: bytes, /) -> None: ...
def configuration() -> dict[str, Any]: ...

# bind_call.c
EventRow: TypeAlias = tuple[int, str, int, float, float, tuple[float, float] | None]

def begin_call(device: str, keeps_events: bool, /) -> object: ...
def call_events(call: object, /) -> list[EventRow]: ...
def call_notice(call: object, /) -> str | None: ...
def seconds() -> float: ...
def keep_to_one_thread() -> None: ...

# bind_memory.c
def allocate(size: int, dtype: np.dtype[Any], place: object, /) -> object: ...
def transfer(resident: object, host: _Array, downloads: bool, place: object, /) -> None: ...
def assign(source: object, target: object, place: object, /) -> None: ...

# bind_conveyor.c. An operand is a Resident with a slot's number for its memory.
def open_conveyor(slot_sizes: NDArray[np.int64], tray_bytes: int, place: object, /) -> object: ...
def close_conveyor(conveyor: object, /) -> None: ...
def convey(conveyor: object, slot: int, host: _Array, downloads: bool, /) -> None: ...
def multiply_slots(
    conveyor: object,
    a: object,
    b: object,
    c: object,
    alpha: complex,
    beta: complex,
    conjugates_a: bool,
    conjugates_b: bool,
    /,
) -> None: ...

# bind_dlpack.c
def lend(
    resident: object, device: tuple[int, int], type_code: int, is_versioned: bool, flags: int, /
) -> object: ...
def borrow(
    capsule: object, place: object, /
) -> tuple[object, int, tuple[int, int, int], _Shape, _Shape | None, bool]: ...

# bind_linalg.c. An array is NumPy's or a Resident. A dtype as the result asks for a new one.
def product_shape(a: _Shape, b: _Shape, /) -> _Shape: ...
def solution_shape(a: _Shape, b: _Shape, /) -> _Shape: ...
def gemm(
    a: object,
    b: object,
    c: object,
    alpha: complex,
    beta: complex,
    conjugates_a: bool,
    conjugates_b: bool,
    place: object,
    /,
) -> Any: ...
def solve(
    a: object, b: object, x: object, check: bool, mixed: bool, place: object, /
) -> tuple[Any, _Diagnosis]: ...
def lu_factor(a: object, lu: object, piv: object, place: object, /) -> tuple[Any, _Diagnosis]: ...
def lu_solve(
    lu: object, piv: object, b: object, x: object, transposition: int, place: object, /
) -> tuple[Any, _Diagnosis]: ...
def inv(a: object, x: object, check: bool, place: object, /) -> tuple[None, _Diagnosis]: ...
def det(a: object, place: object, results: object, logarithms: object = ..., /) -> None: ...
def eliminate(
    a: object,
    b: object,
    tol: float,
    rref: object,
    solution: object,
    pivots: object,
    place: object,
    /,
) -> tuple[int, bool]: ...
def null_space(rref: object, pivots: object, basis: object, place: object, /) -> None: ...

# bind_tune.c. The kept tilings are those of float32 and float64.
def offered_tilings(dtype: np.dtype[Any], place: object, /) -> list[_Shape]: ...
def try_tiling(
    tiling: _Shape, a: object, b: object, c: object, alpha: float, beta: float, place: object, /
) -> None: ...
def kept_tilings(device: str, refreshes: bool, /) -> list[_Shape]: ...
def keep_tilings(single: _Shape, double: _Shape, place: object, /) -> str: ...

# bind_system.c
def system_parse(
    text: bytes,
    is_map: bool,
    offered: tuple[bytes, ...],
    probes_and_labels: tuple[tuple[bytes | None, ...], tuple[str, ...]] = ...,
    /,
) -> object: ...
def system_describe(system: object, /) -> tuple[str, str, str, str, bytes, bool]: ...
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
def create_job(
    place: object,
    system: object,
    run: tuple[float, ...],
    grid: tuple[object, ...],
    analysis: tuple[str, tuple[float, ...], tuple[_Array, ...]],
    status: _Array,
    final: _Array,
    observed: _Array,
    /,
) -> object: ...
def advance_job(job: object, seconds: float, /) -> tuple[bool, float]: ...
def free_job(job: object, /) -> None: ...
def kernel_source(system: object, device: object, /) -> str: ...

# bind_chart.c
_Words: TypeAlias = tuple[_Array, _Array, int]

def word_invariants(words: _Words, q: float, start: int, stop: int, out: _Doubles, /) -> None: ...
def measure_words(
    words: _Words, periods: _Array | None, complexities: _Doubles | None, /
) -> None: ...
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
