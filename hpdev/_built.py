"""Python would blame a circular import for a missing C core, so this is imported first."""

import importlib.util
import os

if not importlib.util.find_spec(f"{__package__}._core"):
    raise ImportError(
        f"{os.path.dirname(__file__)} is hpdev's source, and has not been built. Run "
        "pip install -e . in the clone, or start Python in another folder to get an installed hpdev"
    )
