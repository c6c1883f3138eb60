"""Free text, which is what a column holds if it holds nothing else."""

import pyarrow as pa

from coref_spark.columns.cleaning import folded
from coref_spark.columns.column import Column
from coref_spark.columns.kind import Kind
from coref_spark.settings.input import InputSettings


def folded_cells(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    return folded(cells, settings)


TEXT_KIND = Kind("text", folded_cells, lambda sample: True, bag="text")
