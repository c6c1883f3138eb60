"""Cross-document coreference: which mentions are the same entity. docs/python.md describes these names."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from coref_spark.errors import CorefError, CorefWarning, InputError, WarningHandler

__version__ = "0.2.0"
__all__ = [
    "CorefError",
    "CorefWarning",
    "Explanation",
    "InputError",
    "Model",
    "Run",
    "Scores",
    "evaluate",
    "example",
    "explain",
    "export",
    "extract",
    "link",
    "load",
    "lookup",
    "report",
    "resolve",
    "review",
    "train",
    "update",
]

logging.getLogger(__name__).addHandler(WarningHandler())

if TYPE_CHECKING:
    from coref_spark.api.asking import evaluate, explain
    from coref_spark.api.examples import example
    from coref_spark.api.exporting import export, report
    from coref_spark.api.extracting import extract
    from coref_spark.api.linking import link
    from coref_spark.api.looking_up import lookup
    from coref_spark.api.making import resolve, train, update
    from coref_spark.api.reviewing import review
    from coref_spark.api.run import Run, load
    from coref_spark.scoring.model import Model
    from coref_spark.views.explain import Explanation
    from coref_spark.workflows.evaluate import Scores
else:
    _HOMES = {
        "api.asking": ("evaluate", "explain"),
        "api.examples": ("example",),
        "api.exporting": ("export", "report"),
        "api.extracting": ("extract",),
        "api.linking": ("link",),
        "api.looking_up": ("lookup",),
        "api.making": ("resolve", "train", "update"),
        "api.reviewing": ("review",),
        "api.run": ("Run", "load"),
        "workflows.evaluate": ("Scores",),
        "views.explain": ("Explanation",),
        "scoring.model": ("Model",),
    }

    def __getattr__(name: str) -> Any:
        """The API loads numba, which `--help` and a bare import must not wait for."""
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
