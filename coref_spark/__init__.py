"""Cross-document coreference: which mentions are the same entity. docs/python.md describes these names."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from coref_spark.errors import CorefError, InputError

__version__ = "0.1.0"
__all__ = [
    "CorefError",
    "Explanation",
    "InputError",
    "Model",
    "Run",
    "Scores",
    "evaluate",
    "explain",
    "load",
    "lookup",
    "resolve",
    "train",
    "update",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())

if TYPE_CHECKING:
    from coref_spark.api import Explanation, Model, Run, Scores, evaluate, explain, load, lookup, resolve, train, update
else:

    def __getattr__(name: str) -> Any:
        """The API loads numba, which `--help` and a bare import must not wait for."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("coref_spark.api"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
