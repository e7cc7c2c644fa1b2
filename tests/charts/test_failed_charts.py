"""A failed chart names its likely cause and a keyword, and that keyword helps."""

import numpy as np
import pytest

import hpdev
from hpdev import ODE, FailedChartWarning, Map, Regime, Separatrix, Status, lyapunov, systems

pytestmark = pytest.mark.filterwarnings("error::hpdev.FailedChartWarning")

HENON, LORENZ = systems.henon, systems.lorenz
CHAOS = {"a": np.linspace(1.35, 1.4, 4)}
ROOT = Map("x' = sqrt(x - 1) + a; a = 2")
FAST = ODE("x' = 1e9*y; y' = -1e9*(x + 3*(x^2 - 1)*y); x(0) = 2")
LONG = {"time": 1000, "transient": 0, "max_steps": 10**6}
TORUS = ODE("x'' = (1 - x^2)*x' - x; y'' = (1 - y^2)*y' - 2*y")
SHIFTED = ODE(
    "x' = 10*(y - x + 50); y' = (x - 50)*(28 - z) - y; z' = (x - 50)*y - 8/3*z; x(0) = 51"
)


@pytest.mark.parametrize(
    ("kind", "system", "sweep", "options", "message", "remedy"),
    [
        ("lyapunov", HENON, CHAOS, {"x0": [9, 9]}, "all are ESCAPED.*x0=", {"x0": [0, 0]}),
        ("periods", LORENZ, {}, {"bound": 5}, "it is ESCAPED.*raise bound=", {"bound": None}),
        ("orbit", LORENZ, {}, {"dt": 0.5}, "ESCAPED.*lower dt=", {"dt": 0.01}),
        ("angles", LORENZ, {}, {"max_steps": 99}, "STALLED.*max_steps=", {"max_steps": None}),
        ("lyapunov", FAST, {}, LONG, "STALLED.*lower time=", {"time": None}),
        ("orbit", ROOT, {}, {"x0": [0]}, "INVALID. The right side of x .*x0=", {"x0": [2]}),
        ("orbit", ROOT, {"a": [0, 0.5]}, {"x0": [2]}, "INVALID.*left the domain", None),
        ("lyapunov", HENON, CHAOS, {"time": 5}, "UNDEFINED at 4 of 4.*time=", {"time": None}),
        ("lyapunov", TORUS, {}, {"count": 1}, "UNDEFINED.*raise count=", {"count": 4}),
        (
            "kneadings",
            SHIFTED,
            {},
            {"x0": Separatrix([45, 9, 30])},
            "NO_SADDLE.*saddle=",
            {"x0": Separatrix([50, 0, 0])},
        ),
    ],
)
def test_the_warning_names_a_keyword_that_helps(kind, system, sweep, options, message, remedy):
    compute = getattr(hpdev, kind)
    with pytest.warns(FailedChartWarning, match=message) as seen:
        compute(system, sweep, **options)
    assert [warning.filename for warning in seen] == [__file__]
    if remedy:
        assert (compute(system, sweep, **options | remedy).status == Status.OK).all()


@pytest.mark.parametrize("length", ["time", "transient"])
def test_a_length_in_the_wrong_unit_is_refused_at_once(length):
    with pytest.raises(ValueError, match=r"times this system's own of .*check the unit"):
        lyapunov(FAST, **{length: 1000})


def test_a_chart_with_answers_is_silent_however_many_points_escape():
    chart = lyapunov(HENON, {"a": [1.4, *range(3, 30)]})
    assert chart.regime.tolist() == [Regime.CHAOTIC] + [Regime.UNDEFINED] * 27
    assert lyapunov(HENON, {"a": []}).status.size == 0


@pytest.mark.usefixtures("_in_an_empty_folder")
class TestCommandLine:
    def test_it_says_why_in_its_own_words_and_keeps_the_chart(self, run):
        outcome = run("chart henon --sweep a=1.35:1.4:4 --time 5 -o c.npz")
        assert outcome.code == 1
        assert "UNDEFINED at 4 of 4 points" in outcome.err
        assert "raise --time" in outcome.err
        assert outcome.err.count("\n") == 1
        assert (hpdev.load("c.npz").status == Status.OK).all()

    @pytest.mark.parametrize("kind", ["lyapunov", "angles", "periods", "orbit"])
    def test_each_kind_exits_with_1(self, run, kind):
        outcome = run(f"chart henon --kind {kind} --sweep a=5:6:3 -o c.npz")
        assert (outcome.code, "all are ESCAPED" in outcome.err) == (1, True)

    def test_a_shard_only_warns(self, run):
        command = "chart henon --sweep a=5:6:4096 --checkpoint run"
        shard = run(f"{command} --shard 0/2")
        assert (shard.code, "in this shard, no point" in shard.err) == (0, True)
        assert run(f"{command} -o c.npz").code == 1
        assert (hpdev.load("c.npz").status == Status.ESCAPED).all()
