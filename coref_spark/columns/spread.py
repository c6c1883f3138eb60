"""What numbers and dates have in common: a spread."""

from dataclasses import replace

import numpy as np

from coref_spark.columns.column import Column
from coref_spark.columns.kind import Measure, Prepare
from coref_spark.columns.samples import Sample
from coref_spark.kernels.buffers import values

SPREAD_POINTS = 256


def with_spread(prepares: Prepare) -> Measure:
    def measures(column: Column, sample: Sample) -> Column:
        return replace(column, spread=_spread(values(prepares(sample.cells, column, sample.settings).drop_null())))

    return measures


def _spread(found: np.ndarray) -> float:
    """The median distance between two values that differ. They are halved first, so that none overflows."""
    points = np.sort(found)[:: 1 + len(found) // SPREAD_POINTS] / 2
    distances = np.abs(points[:, None] - points)
    return min(2 * float(np.median(distances[distances > 0])), 1e300) if distances.any() else 1.0
