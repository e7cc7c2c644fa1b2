"""A process for each thread, for peers that hold the GIL or do not share their work out well."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from flows import Function, Problem
from threadpoolctl import threadpool_limits


def keep_to_one_thread() -> None:
    os.environ.update(OPENBLAS_NUM_THREADS="1", PJRT_NPROC="1")  # for what is not loaded yet
    threadpool_limits(1)


class Workers:
    def __init__(self, count: int) -> None:
        # In a common pool one process could take two shares, and another compile while timed.
        context = multiprocessing.get_context("spawn")
        self.processes = [ProcessPoolExecutor(1, context, keep_to_one_thread) for _ in range(count)]

    def solve(self, peer: Function, problem: Problem, setting: float, run: int = 1) -> np.ndarray:
        """Deals the points out in runs of neighbours, which need similar steps in one batch."""
        order = np.arange(len(problem.points)).reshape(-1, len(self.processes), run)
        shares = order.swapaxes(0, 1).reshape(len(self.processes), -1)
        jobs = [
            process.submit(peer, problem[share], setting)
            for process, share in zip(self.processes, shares, strict=True)
        ]
        return np.concatenate([job.result() for job in jobs])[np.argsort(shares, axis=None)]
