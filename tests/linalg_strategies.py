"""What needs Hypothesis. The rest of linalg_support.py also serves machines without it."""

from hypothesis import settings
from hypothesis import strategies as st
from linalg_support import LAYOUTS

layouts = st.sampled_from(LAYOUTS)


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)
