"""Words of more than two symbols: their digits, measures, text, files and pictures."""

import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp

import hpdev
from hpdev import ODE, FailedChartWarning, Map, Status, kneadings
from hpdev._charts.kinds import check_call
from hpdev._charts.plot.colours import word_colours
from support.paths import DATA
from support.pictures import key_at, legend_of, new_axes
from support.words import period_of, phrases

# It is long division: from x = 1, the symbols are the digits of 1 / m in base b, from the second.
DIVISION = Map("x' = mod(b*x, m); b = 3; m = 7; s = 0; x(0) = 1")
DIGIT = "(b*x + 0.5)/m + s"


def divide(base, sweep, **options):
    return kneadings(DIVISION, {"b": base, **sweep}, symbol=DIGIT, **{"alphabet": base} | options)


def digits(base, modulus, length):
    return np.base_repr(base ** (length + 1) // modulus % base**length, base).zfill(length).lower()


def assert_digits_and_measures(base, **options):
    length, moduli = 75, np.arange(base + 1, 150)
    chart = divide(base, {"m": moduli}, length=length, **options)
    expected = [digits(base, m, length) for m in moduli.tolist()]
    assert_array_equal(chart.symbols, [[int(each, base) for each in word] for word in expected])
    assert_array_equal(chart.period, [period_of(word) for word in expected])
    assert_array_equal(chart.complexity, [phrases(word) / length for word in expected])
    assert_allclose(chart.invariant(), base / moduli, rtol=1e-14)
    assert_allclose(chart.invariant(0.7, 13, 40), chart.symbols[:, 13:40] @ 0.7 ** np.arange(1, 28))


@pytest.mark.once_per_backend
def test_ternary_digits_and_their_measures(device):
    assert_digits_and_measures(3, device=device)


@pytest.mark.parametrize(
    ("base", "dtype"),
    [
        (2, "float64"),
        (4, "float64"),
        (5, "float64"),
        (16, "float64"),
        (17, "float32"),
        (36, "float32"),
    ],
)
def test_each_width_of_symbol(base, dtype):
    assert_digits_and_measures(base, dtype=dtype)


@pytest.mark.once_per_backend
def test_a_value_outside_the_alphabet_is_invalid(device):
    """In base 3, 1/7 is 0.010212... A shift of -1 takes its second value here to -0.07."""
    chart = divide(3, {"s": [0, 1, -1, 1e300]}, length=5, device=device)
    assert_array_equal(chart.status, [Status.OK] + [Status.INVALID] * 3)
    assert_array_equal(chart.symbols[:2], [[1, 0, 2, 1, 2], [2, 1, -1, -1, -1]])
    assert_array_equal(chart.symbols[2:], [[0, -1, -1, -1, -1], [-1] * 5])
    assert np.isnan(chart.invariant()[1:]).all()


def test_a_chart_with_too_small_an_alphabet_says_so():
    with pytest.warns(FailedChartWarning, match="not from 0 to 2.*raise alphabet="):
        divide(4, {"m": 5}, alphabet=3, skip=4)


def test_a_flow_against_scipy_and_at_rest():
    """A damped pendulum is thrown over the top a few times, and comes to rest at 4 pi."""
    pendulum = ODE("x'' = -sin(x) - x'/10", x0=(0, 3))
    rule = {"section": "sin(3*x) + x'", "symbol": "x/0.8", "alphabet": 20}
    chart = kneadings(pendulum, x0={}, length=3001, **rule)

    def section(_, state):
        return np.sin(3 * state[0]) + state[1]

    def flow(_, state):
        return state[1], -np.sin(state[0]) - state[1] / 10

    section.direction = 1
    run = solve_ivp(flow, (0, 100), [0, 3], "DOP853", rtol=1e-10, events=section, max_step=0.1)
    expected = run.y_events[0][:, 0] // 0.8
    assert len(set(expected)) > 2
    assert chart.status == Status.OK
    assert_array_equal(chart.symbols[: len(expected)], expected)
    assert_array_equal(chart.symbols[len(expected) :], 4 * np.pi // 0.8)


@pytest.mark.parametrize(
    "symbol",
    [
        *(
            "where(x > 1, 1, 0) + where(x > 2, 1, 0)",
            "where(x > 1, 1, 0) - where(x < -1, 1, 0)",
            "where(x > s, 1, 0) + 2*where(x > m, 1, 0)",
            "1 + where(x > 0, 1, 0)",
        ),
        *("floor(x)", "1 - floor(x)^2", "mod(floor(x), 3)", "mod(floor(x), b)", "min(floor(x), b)"),
        *("where(x < 0, 0, where(x < 1, 1, 2))", "heaviside(x) + heaviside(x - 1)"),
        *("(sign(x) + sign(x - 1))/2 + 1", " + ".join(f"where(x > {k}, 1, 0)" for k in range(80))),
    ],
    ids=lambda symbol: symbol[:40],
)
def test_a_symbol_that_counts_needs_an_alphabet(symbol):
    with pytest.raises(ValueError, match="alphabet=3"):
        kneadings(DIVISION, symbol=symbol)
    check_call("kneadings", DIVISION, None, {"symbol": f"where({symbol} > 0, 1, 0)"})


@pytest.mark.parametrize(
    "symbol",
    [
        *(
            "x",
            "2",
            "where(x > 1, 1, 0)",
            "sign(x)",
            "heaviside(x)",
            "where(x > 0, 5, -5)",
            "2*where(x > 0, 1, 0) - 1",
        ),
        *(
            "where(x > 0, 1, 0) - where(x < 0, 1, 0)",
            "where(x > 1, 1, 0) + where(x < -1, 1, 0)",
            "where(x > s, 1, 0)*where(x < m, 1, 0)",
            "mod(floor(x), 2)",
        ),
        *(
            "floor(x) - 0.5",
            "floor(x) - s",
            "x - floor(x) - 0.5",
            "where(x > 1, 1, 0) + where(x > 2, 1, 0) - 1.5",
        ),
    ],
)
def test_a_symbol_of_two_signs_needs_none(symbol):
    check_call("kneadings", DIVISION, {"x": [0.3, 1]}, {"symbol": symbol})


def check_symbol(text, symbol, sweep):
    """A text with a reset belongs to an oscillator, and any other to the logistic map."""
    if "when" in text:
        system, rule = ODE(f"x'' = -x; n' = 0; {text}"), {"section": "x", "symbol": symbol}
    else:
        system, rule = Map(f"x' = 3.9*x*(1 - x); {text}"), {"symbol": symbol}
    check_call("kneadings", system, sweep, rule)


@pytest.mark.parametrize(
    ("text", "symbol", "sweep"),
    [
        ("when x > 0: n = n + 1", "n", None),
        ("when x > 0: n = n + d; d = 0; n(0) = 0", "n - 2", {"d": [0, 1]}),
        ("when x > 0: n = mod(n + 1, 3); n(0) = 1", "n", None),
        ("when x > 0: n = n + 1; when n > 2: n = 0; n(0) = 0", "n", None),
        ("when x > 0: n = 0; when x < 0: n = 1; when x' > 0: n = 2", "n", None),
        ("when x > 0: n = 2; n(0) = 1", "n", None),
        ("n' = floor(3*x)", "n", None),
        ("n' = where(x > 0.5, n + 1, 0)", "n", None),
        ("n' = mod(b*n, m); b = 3; m = 7; n(0) = 1", "n", {"m": [7, 11]}),
        ("k' = n; n' = mod(n + 1, m); m = 2; n(0) = 0; k(0) = 0", "k", {"m": [2, 3]}),
        ("", "mod(t, 3)", None),
    ],
)
def test_a_variable_that_counts_needs_an_alphabet(text, symbol, sweep):
    with pytest.raises(ValueError, match="alphabet=3"):
        check_symbol(text, symbol, sweep)


@pytest.mark.parametrize(
    ("text", "symbol", "sweep"),
    [
        ("when x > 0: n = n + 1", "n - 2.5", None),
        ("when x > 0: n = n + 1; k = 2", "n - k", None),
        ("when x > 0: n = n + 1; n(0) = 0", "mod(n, 2)", None),
        ("when x > 0: n = x'", "n", None),
        ("when x > 0: n = 0.9*n - 1; n(0) = 3", "n", None),
        ("when x > 0: n = -n; n(0) = 1", "n", {"n": [-1, 1]}),
        ("when x > 0: n = 1 - n; n(0) = 0", "n", None),
        ("when x > 0: n = n + 1; when n > 1: n = 0; n(0) = 0", "n", None),
        ("when x > 0.1: n = on; when x < -0.1: n = -on; on = 1; n(0) = 0", "n", None),
        ("n' = where(x > 0.7, 1, where(x < 0.3, -1, n)); n(0) = 0", "n", None),
        ("n' = where(n < 1, n + 1, 0); n(0) = 0", "n", None),
        ("n' = a - n^2; a = 2; n(0) = 0", "n", {"a": [1, 2]}),
        ("n' = a - n^2; a = 2; n(0) = 0", "n", {"a": [-1, 1.5, 3]}),
        ("n' = 4*n*(1 - n); n(0) = 1e-15", "2*n - 1", None),
        ("n' = 3 - n^2 + k; k' = n; n(0) = 1; k(0) = 0.3", "k", None),
    ],
)
def test_a_variable_that_is_continuous_or_two_valued_needs_none(text, symbol, sweep):
    check_symbol(text, symbol, sweep)


@pytest.mark.parametrize(
    ("alphabet", "error", "cause"),
    [
        (1, ValueError, "alphabet must be a whole number from 2 up"),
        (2.5, ValueError, "alphabet must be a whole number"),
        (37, ValueError, "alphabet can be at most 36"),
        ("LCR", TypeError, "alphabet must be one real number"),
        (3, ValueError, "alphabet=3 needs section= and symbol="),
    ],
)
def test_a_bad_alphabet(alphabet, error, cause):
    with pytest.raises(error, match=cause):
        kneadings(hpdev.systems.lorenz, alphabet=alphabet)


def test_text_and_xarray():
    chart = divide(16, {"m": 19}, length=12)
    assert f"word {digits(16, 19, 12)}>" in repr(chart)
    assert "alphabet = 16" in chart._repr_html_()
    data = chart.to_xarray()
    assert (data.attrs["alphabet"], data["invariant"].long_name[-8:]) == (16, "q = 1/16")
    assert_allclose(data["invariant"], 16 / 19)


def test_the_command_line(run, tmp_path):
    (path := tmp_path / "division.txt").write_text(DIVISION.text)
    options = f"--symbol '{DIGIT}' --alphabet 16 --sweep b=16 --sweep m=19"
    assert digits(16, 19, 16) in run(f"chart {path} --map --kind kneadings {options}").out


def test_files_and_checkpoints_keep_the_alphabet(tmp_path):
    sweep, folder = {"m": [7, 11]}, tmp_path / "run"
    chart = divide(3, sweep, checkpoint=folder)
    chart.save(tmp_path / "c.npz")
    for path in (folder, tmp_path / "c.npz", DATA / "kneadings-alphabet-3.npz"):
        loaded = hpdev.load(path)
        assert loaded.alphabet == loaded.settings["alphabet"] == 3
        assert_array_equal(loaded.symbols, [list(map(int, digits(3, m, 16))) for m in (7, 11)])
    for other in (4, None):
        with pytest.raises(ValueError, match="differs in alphabet"):
            divide(3, sweep, checkpoint=folder, alphabet=other)


def test_a_counting_symbol_from_before_alphabets_opens_and_goes_on(tmp_path):
    """Its word is the signs of the digits of 1/7."""
    folder = shutil.copytree(DATA / "checkpoint-counting-symbol", tmp_path / "run")
    old = hpdev.load(folder)
    again = kneadings(old.system, old.axes, **old.settings, checkpoint=folder)
    again.save(tmp_path / "c.npz")
    for chart in (old, again, hpdev.load(tmp_path / "c.npz")):
        assert_array_equal(chart.symbols, [1, 0, 1, 1, 1, 0])
    with np.load(tmp_path / "c.npz") as file:
        assert "alphabet" not in json.loads(str(file["hpdev"]))["settings"]


def colours_of(symbols, width):
    bits = (symbols[..., None] >> np.arange(width) & 1).reshape(*symbols.shape[:-1], -1)
    return word_colours(np.packbits(bits, axis=-1, bitorder="little"), symbols.shape[-1], width)


@pytest.mark.parametrize(("alphabet", "width"), [(3, 2), (10, 4), (36, 8)])
@pytest.mark.parametrize("change", [1, 2])
def test_neighbouring_words_differ_sharply(alphabet, width, change):
    some = np.random.default_rng(0).integers(alphabet - change, size=(50, 1, 61))
    neighbours = some + change * np.eye(61, dtype=int)
    differences = colours_of(some, width) - colours_of(neighbours, width)
    assert np.linalg.norm(differences, axis=-1).min() > 0.15


@pytest.mark.parametrize(("base", "width", "start", "stop"), [(3, 2, 3, 12), (10, 4, 5, 16)])
def test_a_picture_takes_its_window(base, width, start, stop):
    chart = divide(base, {"m": [11, 13, 17], "x": [1, 2]})
    drawn = chart.plot(new_axes(), start=start, stop=stop).collections[0].get_array()
    assert_allclose(drawn.swapaxes(0, 1), colours_of(chart.symbols[..., start:stop], width))
    drawn = chart.plot(new_axes(), "invariant", start=start, stop=stop).collections[0].get_array()
    assert_array_equal(drawn.T, chart.invariant(start=start, stop=stop))


@pytest.mark.parametrize("base", [3, 10])
def test_the_key_names_each_symbol(base):
    ax = new_axes()
    divide(base, {"m": [7, 17]}, length=6).plot(ax)
    key = ax.artists[0] if base == 10 else None
    assert [key_at(ax, 17, place, key) for place in range(1, 7)] == list(digits(base, 17, 6))
    assert key or legend_of(ax) == ["0", "1", "2"]
