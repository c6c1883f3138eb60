"""The Python API. Users take these names from `coref_spark`; where they live here is no promise."""

from coref_spark.api.asking import evaluate, explain, lookup
from coref_spark.api.making import resolve, train, update
from coref_spark.api.run import Run, load
from coref_spark.evaluation import Scores
from coref_spark.explaining import Explanation
from coref_spark.model import Model

__all__ = [
    "Explanation",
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
