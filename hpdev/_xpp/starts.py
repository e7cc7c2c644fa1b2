"""A variable's start, and its history for delays. XPPAUT keeps the two apart."""

import re

from .model import NUMBER, Model, Setting, number_of, tokens_of


def plain_start(start: Setting) -> float:
    """x(0)=1-t is a history. XPPAUT starts at the number with which it begins, or else at 0."""
    if "t" not in tokens_of(start.value):
        return number_of(start)
    number = re.match(f"-?{NUMBER}", start.value)
    return number_of(start._replace(value=number[0])) if number else 0


def history_is_start(model: Model, key: str) -> bool:
    """Whether both are one number. Either is 0 unless it is given."""
    settings = model.histories.get(key), model.starts.get(key)
    texts = [each.value.rstrip(";") if each else "0" for each in settings]
    return all(re.fullmatch(f"[-+]?{NUMBER}", each) for each in texts) and (
        float(texts[0]) == float(texts[1])
    )
