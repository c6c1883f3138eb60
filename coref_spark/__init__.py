"""Cross-document coreference: which mentions are the same entity. docs/python.md describes these names."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from coref_spark.errors import CorefError, CorefWarning, InputError, WarningHandler

__version__ = "0.3.0"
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
    from coref_spark.api.evaluate import evaluate
    from coref_spark.api.example import example
    from coref_spark.api.explain import explain
    from coref_spark.api.export import export
    from coref_spark.api.extract import extract
    from coref_spark.api.link import link
    from coref_spark.api.lookup import lookup
    from coref_spark.api.report import report
    from coref_spark.api.resolve import resolve
    from coref_spark.api.review import review
    from coref_spark.api.run import Run, load
    from coref_spark.api.train import train
    from coref_spark.api.update import update
    from coref_spark.scoring.model import Model
    from coref_spark.views.explain import Explanation
    from coref_spark.workflows.evaluate import Scores
else:
    _HOMES = {
        "api.run": ("Run", "load"),
        "workflows.evaluate": ("Scores",),
        "views.explain": ("Explanation",),
        "scoring.model": ("Model",),
    }
    """Any other name is in the module of `api` that is called so."""

    def __getattr__(name: str) -> Any:
        """The API loads numba, which `--help` and a bare import must not wait for."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = next((module for module, names in _HOMES.items() if name in names), f"api.{name}")
        return getattr(import_module(f"{__name__}.{home}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
