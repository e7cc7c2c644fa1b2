"""The longest time for which a call of linear algebra would leave Ctrl-C unanswered.

python benchmarks/interrupts.py [--order 6000] [--device cpu]
"""

import argparse
import signal
import time
from collections.abc import Callable

import numpy as np
from timing import print_table

import hpdev

TARGET_SECONDS = 0.5


def longest_silence(call: Callable[[], object]) -> tuple[float, float]:
    """Signals all through the call. Returns its time, and the longest without an answer."""
    answers = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: answers.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    call()
    signal.setitimer(signal.ITIMER_REAL, 0)
    answers.append(time.perf_counter())
    return answers[-1] - answers[0], float(np.diff(answers).max())


def workloads(n: int, device: str) -> dict[str, Callable[[], object]]:
    a = np.random.default_rng(0).standard_normal((n, n))
    whole, stack = (100 * a).astype(int), np.broadcast_to(a[:200, :200], (n, 200, 200))
    return {
        "matmul": lambda: hpdev.matmul(a, a, device=device),
        "solve": lambda: hpdev.solve(a, a[0], device=device),
        "inv": lambda: hpdev.inv(a, device=device),
        "lu_factor": lambda: hpdev.lu_factor(a, device=device),
        "det of a stack": lambda: hpdev.det(stack, device=device),
        "eliminate": lambda: hpdev.eliminate(a, a[0], device=device),
        "eliminate, integers": lambda: hpdev.eliminate(whole, device=device),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--order", type=int, default=6000)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    for call in workloads(1500, options.device).values():  # compiles the kernels
        call()
    rows = []
    for name, call in workloads(options.order, options.device).items():
        total, silence = longest_silence(call)
        rows.append(
            [
                name,
                f"{total:.2f}",
                f"{silence:.2f}",
                "met" if silence <= TARGET_SECONDS else "MISSED",
            ]
        )
    print_table(["Call", "Seconds", "Longest wait", f"Within {TARGET_SECONDS} s"], rows)


if __name__ == "__main__":
    main()
