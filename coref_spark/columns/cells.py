"""The evidence in a column's cells, by its kind."""

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import trimmed, without_nulls
from coref_spark.columns.column import Column
from coref_spark.columns.kinds import KINDS
from coref_spark.columns.kinds.lists import as_lists
from coref_spark.kernels.buffers import whole
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import Cells


def evidence(cells: Cells, column: Column, settings: InputSettings) -> pa.Array:
    """Null where there is none; else lists of text, float64 numbers or dates, float32 vectors, or text."""
    kind = KINDS[column.kind]
    prepared = kind.prepares(whole(cells), column, settings)
    return pc.if_else(kind.dummies(prepared), None, prepared) if kind.dummies else prepared


def shown(cells: Cells, column: Column, settings: InputSettings) -> pa.Array:
    """As `evidence`, for people to read: words and items keep their capitals and punctuation."""
    if column.kind == "list":
        lists = as_lists(whole(cells), settings.list_separator, settings)
        return without_nulls(lists, trimmed(lists.flatten(), settings))
    if KINDS[column.kind].bag in ("text", "category"):
        return trimmed(whole(cells), settings)
    return evidence(cells, column, settings)


def as_a_whole(name: str) -> Column:
    """For comparing a column's cells as single values. Only in ids does case matter."""
    return Column(name, name if name in ("mention_id", "doc_id", "entity_id") else "category")
