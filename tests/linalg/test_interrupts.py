"""Ctrl-C in calls that would take minutes."""

import contextlib
import os
import signal
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hpdev
from support.linalg import random_array

pytestmark = pytest.mark.once_per_backend
# Python raises after a call that ignored the signal too, so only the time tells the two apart. The
# limit leaves room for compiling kernels on a busy machine.
MOST_SECONDS = 30


def repeated(matrix, count):
    return np.broadcast_to(matrix, (count, *matrix.shape))


def nearly_equal_rows(n):
    """Large integers whose rank floats get wrong, so that thousands of primes are needed."""
    a = np.random.default_rng(0).integers(0, 2**61, (n, n + 1))
    a[-1] = a[0]
    a[-1, 0] += 1
    return a


def long_product(device):
    row = np.broadcast_to(np.int64(1), (600, 2**24))
    return hpdev.matmul(row, row.T, device=device)


def product_of_large_blocks(device):
    """Its operands take no memory, so one block of a pipeline has minutes of work."""
    row = np.broadcast_to(np.int64(1), (3000, 2**20))
    return hpdev.matmul(row, row.T, device=device)


CALLS = {
    "large blocks": product_of_large_blocks,
    "product": long_product,
    "determinants": lambda device: hpdev.det(
        repeated(random_array((500, 500)), 10**5), device=device
    ),
    "exact elimination": lambda device: hpdev.eliminate(nearly_equal_rows(700), device=device),
}


@contextlib.contextmanager
def ctrl_c_soon():
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


@pytest.mark.parametrize("name", CALLS)
def test_ctrl_c_stops_a_call_and_the_next_one_works(device, name):
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt), ctrl_c_soon():
        CALLS[name](device)
    assert time.monotonic() - start < MOST_SECONDS
    a, x = random_array((300, 300)), random_array((300,))
    assert_allclose(hpdev.solve(a, hpdev.matmul(a, x, device=device), device=device), x, atol=1e-9)
