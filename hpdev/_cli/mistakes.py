"""The library's refusals, in the terms of the command line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from .._base.errors import EquationError
from .messages import BadInput
from .options import spell_as_options


@contextmanager
def as_bad_input(equation_file: str) -> Iterator[None]:
    try:
        yield
    except EquationError as mistake:
        raise _locate(mistake, equation_file) from None
    except (ValueError, TypeError) as problem:
        raise BadInput(spell_as_options(str(problem))) from None


def _locate(mistake: EquationError, file: str) -> BadInput:
    """Turns a mistake in the equations into one line, at a file:line:column for editors."""
    headline = str(mistake).splitlines()[0]
    hint = f". Hint: {spell_as_options(mistake.hint)}" if mistake.hint else ""
    if mistake.line is None:
        return BadInput(headline + hint)
    if headline.startswith("line "):
        message = headline.partition(": ")[2]
        place = (str(part) for part in (file, mistake.line, mistake.column) if part)
        return BadInput(message + hint, ":".join(place))
    # The headline begins with the keyword that gave the expression: section, or observe['r'].
    return BadInput("--" + re.sub(r"^observe\[.(.*?).\]", r"observe \1", headline) + hint)
