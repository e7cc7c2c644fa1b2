"""Fair timing of several contenders, and Markdown tables of the results."""

import math
import time
from collections.abc import Callable, Iterable, Sequence

# The idle threads of OpenBLAS and of OpenMP spin for up to about 0.1 s after a call, and would
# take cores from the next contender.
PAUSE_SECONDS = 0.15
# A turn repeats a short call for this long, so that the contender is also seen with its threads
# awake and its caches warm.
TURN_SECONDS = 0.1


def best_of_turn(call: Callable[[], object]) -> float:
    time.sleep(PAUSE_SECONDS)
    best = math.inf
    deadline = time.perf_counter() + TURN_SECONDS
    while (start := time.perf_counter()) < deadline or best == math.inf:
        call()
        best = min(best, time.perf_counter() - start)
    return best


def race(contenders: dict[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Each contender's best time in seconds: one call to warm up, then `rounds` turns each."""
    for call in contenders.values():
        call()
    best = dict.fromkeys(contenders, math.inf)
    for _ in range(rounds):
        for name, call in contenders.items():
            best[name] = min(best[name], best_of_turn(call))
    return best


def describe_threads() -> str:
    from threadpoolctl import threadpool_info

    pools = (
        f"{pool['internal_api']} {pool['num_threads']} {pool.get('architecture', '')}".rstrip()
        for pool in threadpool_info()
    )
    return f"threads: {', '.join(pools)}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table with aligned columns. Each cell goes through str()."""
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = (cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        print("| " + " | ".join(cells) + " |")
    print(flush=True)


def verdict(ratio: float, target: float | None) -> list[str]:
    """The last three cells of a row."""
    if target is None:
        return [f"{ratio:.2f}", "", ""]
    return [f"{ratio:.2f}", f"{target:.2f}", "met" if ratio >= target else "MISSED"]
