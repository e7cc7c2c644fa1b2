"""An extension for mkdocstrings, which reads hpdev's source without importing it.

The docstrings of charts are completed at import (hpdev/_charts/common/shared_docs.py), so the
manual must take them from the imported functions.
"""

import inspect

import griffe


class RuntimeDocstrings(griffe.Extension):
    def on_function(self, *, func: griffe.Function, **_) -> None:
        if any(each.callable_path.endswith(".with_shared_docs") for each in func.decorators):
            func.docstring.value = inspect.getdoc(griffe.dynamic_import(func.path))
