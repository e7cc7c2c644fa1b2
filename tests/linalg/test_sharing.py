"""Products and stacks that several devices share, and stacks too large for one."""

import contextlib
import functools
import heapq
import os
import signal
import threading
import time
import warnings
from collections import Counter

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

import hpdev
from device.test_cuda_driver import held
from hpdev._device.choice import Team
from hpdev._linalg import large_product, sharing
from hpdev._linalg import member as member_module
from support.availability import require_pocl
from support.cuda_stand_in import Controls
from support.cuda_stand_in.isolation import isolated
from support.isolation import run_alone
from support.linalg import assert_is_product, product_ratio, random_array, residual_ratio, with_flaw

EIGHT = [f"cuda:{number}" for number in range(8)]
ON_EIGHT = {"CUDA_STAND_IN_DEVICES": ",".join(["90"] * 8)}


def share_everything():
    """For the rest of the process."""
    member_module.LEAST_TO_SHARE = member_module.LEAST_IN_SHARES = 0


def watched(function, *arguments, **options):
    """The result, and the bytes that each device sent back. The host sends none."""
    with hpdev.profile() as profile:
        result = function(*arguments, **options)
    sent = Counter()
    for event in profile.events:
        sent[event.device] += event.bytes if event.phase == "download" else 0
    return result, sent


def systems(stack=(60,), order=5):
    return random_array((*stack, order, order)) + 3 * np.eye(order)


def check_products(team):
    for left, right in [((90, 20), (20, 30)), ((8, 20), (20, 90)), ((2, 40, 5, 6), (40, 6, 4))]:
        a, b = random_array(left), random_array(right)
        result, sent = watched(hpdev.matmul, a, b, device=team)
        assert_is_product(result, a, b)
        assert set(sent) == set(team)
    a, b = random_array((64, 64)), random_array((64, 64), seed=1)
    c = b.copy()
    assert hpdev.gemm(a, c, c, alpha=2, beta=3, trans_a="T", device=team) is c
    assert product_ratio(c, a.T, b, 2, 3, b) < 16


def check_stacks(team):
    a = systems((2, 30))
    for b in (random_array((5,)), random_array((5, 2)), random_array((3, 1, 30, 5, 2))):
        x, sent = watched(hpdev.solve, a, b, device=team)
        assert x.shape == np.linalg.solve(a, b).shape
        assert residual_ratio(a, x, b) < 16
        assert set(sent) == set(team)
    assert residual_ratio(a, hpdev.inv(a, device=team), np.eye(5)) < 16
    assert_allclose(hpdev.det(a, device=team), np.linalg.det(a), rtol=1e-13)
    assert_allclose(hpdev.slogdet(a, device=team), np.linalg.slogdet(a), rtol=1e-13)
    lu, piv = hpdev.lu_factor(a, device=team)
    assert_array_equal(piv[1], [scipy.linalg.lu_factor(each)[1] for each in a[1]])
    assert residual_ratio(a.mT, hpdev.lu_solve((lu, piv), b, trans="T", device=team), b) < 16


def on_two_pocl_devices():
    share_everything()
    team = ["opencl:0", "cpu", "opencl:1"]
    check_products(team)
    a, b = systems(), random_array((5,))
    x, sent = watched(hpdev.solve, a, b, device=team)
    assert residual_ratio(a, x, b) < 16
    assert set(sent) == set(team)


def test_two_pocl_devices_and_the_host():
    require_pocl()
    run_alone(on_two_pocl_devices, POCL_DEVICES="pthread pthread", HPDEV_CUDA_LIBRARY=os.devnull)


@isolated(**ON_EIGHT, CUDA_STAND_IN_SLOWDOWN="1,1,2,2,3,3,5,9")
def test_eight_unequal_gpus_and_the_host():
    share_everything()
    check_products(["cpu", *EIGHT])
    check_stacks(["cpu", *EIGHT])
    a = random_array((90, 20))
    with hpdev.use_device("all"):
        assert set(watched(hpdev.matmul, a, a.T)[1]) == {"cpu", *EIGHT}
    kept = hpdev.to_device(a, "cuda:3")
    assert hpdev.matmul(kept, a.T, device=EIGHT).device == "cuda:3"
    with pytest.raises(hpdev.DeviceError, match="is cpu and cuda:0, but an operand is on cuda:3"):
        hpdev.matmul(kept, a.T, device=["cpu", "cuda:0"])


@isolated(CUDA_STAND_IN_DEVICES="90,90")
def test_shares_are_followed_and_small_work_takes_one_member():
    a, shares = random_array((200, 40)), {"cuda:0": 1, "cpu": 4, "cuda:1": 5}
    result, sent = watched(hpdev.matmul, a, a.T, device=shares)
    assert_is_product(result, a, a.T)
    assert sent == {"cuda:0": result.nbytes // 10, "cpu": 0, "cuda:1": result.nbytes // 2}
    assert "cpu" in sent
    for team, member in [
        (shares, "cuda:1"),
        (["cuda:1", "cpu"], "cpu"),
        (["cuda:1", "cuda:0"], "cuda:1"),
        ("all", "cpu"),
    ]:
        assert list(watched(hpdev.matmul, a[:4], a[0], device=team)[1]) == [member]
        assert list(watched(hpdev.det, a[:4, :4], device=team)[1]) == [member]


@isolated(CUDA_STAND_IN_DEVICES="90,90", CUDA_STAND_IN_SLOWDOWN="50,1")
def test_a_single_factorisation_takes_the_fastest():
    share_everything()
    a, team = systems(()), ["cuda:0", "cuda:1"]
    x, sent = watched(hpdev.solve, a, a, device=team)
    assert residual_ratio(a, x, a) < 16
    assert list(sent) == ["cuda:1"]
    Controls().break_device(0)  # so it is not measured again
    for function in (hpdev.inv, hpdev.det, hpdev.lu_factor, hpdev.eliminate):
        assert list(watched(function, a, device=team)[1]) == ["cuda:1"]
    assert hpdev.linpack(5, trials=1, device=team).device == "cuda:1"


def faults_of(function, *arguments, device):
    """The exception and the warnings, without the figures in which devices round differently."""
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        try:
            function(*arguments, device=device)
            error = None
        except ValueError as problem:
            error = type(problem), str(problem), getattr(problem, "index", None)
    return error, [(each.category, str(each.message)[:45], each.filename) for each in seen]


@isolated(CUDA_STAND_IN_DEVICES="90,90")
def test_faults_are_those_of_one_device():
    share_everything()
    team, ones = {"cuda:0": 1, "cpu": 1, "cuda:1": 1}, np.ones((2, 30, 5, 1))
    singular, doubtful, bad_b = systems((2, 30)), systems((2, 30)), ones.copy()
    singular[1, 2, :, 1] = singular[0, 27, :, 3] = singular[1, 15] = 0
    doubtful[:, [3, 25]] = with_flaw(doubtful[:, [3, 25]])
    doubtful[0, 3, :, 0] *= 1e-20
    doubtful[1, 25, :, 0] *= 1e-30
    bad_a, bad_b[1, 29], tiny = singular.copy(), np.inf, systems((2, 30))
    bad_a[1, 29] = np.nan
    tiny[0, 15] *= 1e-200
    excused = tiny.copy()
    excused[1, 25] = doubtful[1, 25]
    assert faults_of(hpdev.solve, singular, ones, device=team)[0][2] == (0, 27)
    assert "matrix (1, 25) of" in faults_of(hpdev.inv, doubtful, device=team)[1][0][1]
    with pytest.warns(hpdev.IllConditionedWarning):
        factors = hpdev.lu_factor(singular, device="cpu")
    for function, *arguments in [
        (hpdev.solve, singular, ones),
        (hpdev.solve, singular, bad_b),
        (hpdev.solve, bad_a, ones),
        (hpdev.solve, doubtful, ones),
        (hpdev.solve, tiny, 1e200 * ones),
        (hpdev.solve, excused, 1e200 * ones),
        (hpdev.solve, singular[0], ones),
        (hpdev.inv, singular),
        (hpdev.lu_factor, singular),
        (hpdev.lu_factor, bad_a),
        (hpdev.lu_solve, factors, ones),
        (hpdev.lu_solve, (factors[0], factors[1] + 1), bad_b),
    ]:
        expected = faults_of(function, *arguments, device="cpu")
        assert any(expected)
        assert faults_of(function, *arguments, device=team) == expected
    with pytest.warns(hpdev.IllConditionedWarning):
        x = hpdev.solve(excused, 1e200 * ones, device={"cpu": 1, "cuda:0": 3})
    assert residual_ratio(excused[0, :15], x[0, :15], 1e200 * ones[0, :15]) < 16


@isolated(CUDA_STAND_IN_DEVICES="90,90")
def test_a_failure_or_an_interrupt_stops_all_and_leaks_nothing():
    share_everything()
    team, controls, a = ["cpu", "cuda:0", "cuda:1"], Controls(), systems()
    calls = [lambda: hpdev.matmul(a, a, device=team), lambda: hpdev.inv(a, device=team)]
    for call in calls:
        call()
    before = held(controls) | {"modules": 0}
    controls.break_device(1)
    for call in calls:
        with pytest.raises(hpdev.DeviceError, match="cuda:1 could not launch"):
            call()
    controls.break_device(1, 0)
    threads = []

    def interrupt(*_):
        threads.append(threading.current_thread())
        signal.raise_signal(signal.SIGINT)

    large_product._multiply_on_host = interrupt
    with pytest.raises(KeyboardInterrupt):
        calls[0]()
    assert threads == threading.enumerate() == [threading.main_thread()]
    assert held(controls) | {"modules": 0} == before


@isolated(CUDA_STAND_IN_DEVICES="90:1")
def test_a_stack_may_exceed_the_memory():
    a, b = systems((6000,)), random_array((5,))
    assert residual_ratio(a, hpdev.solve(a, b, device="cuda"), b) < 16
    a[5000] = a[5500] = 0
    with pytest.raises(hpdev.SingularMatrixError) as caught:
        hpdev.solve(a, b, device="cuda")
    assert caught.value.index == 5000


@pytest.mark.parametrize(
    "speeds", [[1, 1], [1, 300], [1, 1, 2, 3, 5, 8, 13, 100], [1, *[200] * 8], [100, 1, 1, 1]]
)
def test_a_slow_device_does_not_hold_up_the_end(speeds):
    """On a simulated clock. With equal parts, most of these would take many times as long."""
    length, speeds = 100_000, {f"cuda:{n}": speed for n, speed in enumerate(speeds)}
    scheduler = sharing.schedule(Team(tuple(speeds)), length, 20)
    free, covered, count = [(0.0, device, 0.0) for device in speeds], np.zeros(length), 0
    while free:
        now, device, seconds = heapq.heappop(free)
        if seconds:
            scheduler.finish(device, seconds)
        if batch := scheduler.assign(device, now):
            assert isinstance(batch.units, range)
            covered[batch.units] += 1
            count += 1
            seconds = len(batch.units) / speeds[device]
            heapq.heappush(free, (now + seconds, device, seconds))
    assert (covered == 1).all()
    assert now < 1.05 * length / sum(speeds.values())
    assert count < 25 * len(speeds)


def test_ctrl_c_leaves_no_thread_at_work():
    steps = []

    def do(device, part):
        if device == "cpu":  # the caller is soon done, and gets the signal while it waits
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
            return
        try:
            for _ in range(3000):
                time.sleep(0.01)
                sharing.stop_if_cancelled()
        finally:
            time.sleep(0.1)
            steps.append(_)

    def start_worker(device, place):
        return contextlib.nullcontext(functools.partial(do, device))

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(sharing, "Call", lambda *_: contextlib.nullcontext())
        sharing.share("work", Team(("cpu", "other"), (0.5, 0.5)), 2, 1, start_worker)
    assert len(steps) == 1
    assert steps[0] < 2999


@isolated(CUDA_STAND_IN_DEVICES="90:8:2")
def test_pieces_shrink_when_the_core_needs_more_than_their_arrays():
    a = np.tile(np.float32([[2, 0], [0, 4]]), (3000, 1, 1))
    b = np.ones((3000, 2, 100), np.float32)
    x = hpdev.solve(a, b, mixed=True, device="cuda")
    assert (x == np.float32([[0.5], [0.25]])).all()
