"""The evidence in a column's cells, by its kind."""

import pyarrow as pa

from coref_spark.evidence.cleaning import trimmed
from coref_spark.evidence.columns import Column
from coref_spark.evidence.kinds import KINDS
from coref_spark.kernels.buffers import whole
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import Cells

__all__ = ["evidence", "trimmed"]


def evidence(cells: Cells, column: Column, settings: InputSettings) -> pa.Array:
    """Null where there is none; else lists of text, float64 numbers or days, float32 vectors, or text."""
    return KINDS[column.kind].prepares(whole(cells), column, settings)
