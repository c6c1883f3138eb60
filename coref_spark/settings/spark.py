"""Settings for the Spark engine. None of them changes a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SparkSettings:
    pass
