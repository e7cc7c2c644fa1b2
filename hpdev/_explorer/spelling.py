"""Numbers as the explorer writes them: short at any size, and in a form that its boxes read."""

import math
from fractions import Fraction

PLAIN_POWERS = range(-3, 5)
ALL_DIGITS, USUAL_DIGITS = 15, 6
LARGEST_DENOMINATOR = 100


def spell(value: float, digits: int = USUAL_DIGITS) -> str:
    """Such as 0.25, 4.7e-9 and 1e6."""
    if not math.isfinite(value):
        return str(value)
    mantissa, _, power = f"{value:.{digits - 1}e}".partition("e")
    plain = f"{value:z.{max(digits, int(power) + 1) if int(power) in PLAIN_POWERS else digits}g}"
    scientific = f"{float(mantissa):.{digits}g}e{int(power)}"
    is_shorter = int(power) > 0 and len(plain) < len(scientific)
    return plain if int(power) in PLAIN_POWERS or is_shorter else scientific


def spell_entry(value: object) -> str:
    """The text of a box: a number, which may be a fraction such as 8/3, or numbers in a list."""
    if isinstance(value, dict):
        return ", ".join(f"{name} = {spell_entry(each)}" for name, each in value.items())
    if isinstance(value, tuple | list):  # a state; a range of starts
        return (", " if isinstance(value, tuple) else ":").join(map(spell_entry, value))
    if not isinstance(value, int | float):
        return "" if value is None else str(value)
    text = spell(value, ALL_DIGITS)
    if math.isfinite(value) and float(text) != value:
        fraction = Fraction(value).limit_denominator(LARGEST_DENOMINATOR)
        if float(fraction) == value and len(str(fraction)) < len(text):
            return str(fraction)
    return text


def spell_pair(value: complex) -> str:
    """With its conjugate."""
    real = spell(value.real, 4)
    return f"{real} ± {spell(abs(value.imag), 4)}i" if value.imag else real


def spell_with_error(value: float, error: float) -> str:
    """Such as 0.42 ± 0.01 and (4.2 ± 0.1)e8, rounded to the error's first digit."""
    if not 10.0**-USUAL_DIGITS * abs(value) < error < math.inf:
        return spell(value)
    power = math.floor(math.log10(max(abs(value), error)))
    power = 0 if power in PLAIN_POWERS else power
    decimals = max(0, power - math.floor(math.log10(error)))
    both = f"{value / 10.0**power:z.{decimals}f} ± {error / 10.0**power:.{decimals}f}"
    return f"({both})e{power}" if power else both
