"""The names and terms of one batch of mentions, each worked out once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from coref_spark.evidence.cells import evidence
from coref_spark.evidence.columns import Column
from coref_spark.evidence.fields import Field, Layout
from coref_spark.evidence.names.parsing import Names, parse_names
from coref_spark.evidence.words import choose_words, hash_values, split_words
from coref_spark.kernels.buffers import Packed, values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.parts import offsets
from coref_spark.settings.input import InputSettings

_WINDOWS = {"context_near": 4, "document_near": 25}
"""Words on each side of every occurrence of the name."""


@dataclass(frozen=True)
class Reader:
    layout: Layout
    settings: InputSettings


class Batch:
    def __init__(self, reader: Reader, table: pa.Table) -> None:
        self.reader, self.table = reader, table
        self._words: dict[str, Packed] = {}

    def cells(self, column: Column | None) -> pa.Array:
        """A column that the table lacks is empty."""
        assert column is not None
        known = column.name in self.table.schema.names
        cells = self.table[column.name] if known else pa.nulls(len(self.table), pa.large_string())
        return evidence(cells, column, self.reader.settings)

    @cached_property
    def names(self) -> Names:
        return parse_names(self.cells(self.reader.layout.fields[0].column))

    def all_terms(self, field: Field) -> Packed:
        """Every term of the field's column."""
        assert field.column is not None
        if field.column.name not in self._words:
            self._words[field.column.name] = self._split(field)
        return self._words[field.column.name]

    def terms(self, field: Field) -> Packed:
        """The terms of the field. Prose leaves out the words of the name, which would only repeat its evidence."""
        words = self.all_terms(field)
        if field.kind in ("name_words", "list", "category"):
            return words
        own = self.all_terms(self.reader.layout.fields[0])
        return Packed(*choose_words(words, own, _WINDOWS.get(field.kind, 0), field.kind == "capitals"))

    def exact_values(self, column: Column) -> tuple[np.ndarray, np.ndarray]:
        """Which rows have a value, and a hash of each as a whole. Only in ids does case matter."""
        is_id = column.name in ("mention_id", "doc_id", "entity_id")
        cells = self.cells(Column(column.name, column.name if is_id else "category"))
        return values(cells.is_valid()), hash_strings(cells.drop_null())

    def _split(self, field: Field) -> Packed:
        cells = self.cells(field.column)
        if field.kind == "category":
            return hash_values(cells)
        if field.kind == "list":
            items = hash_values(cells.flatten(), ends_only=True)
            return Packed(items.starts[offsets(values(cells.value_lengths().fill_null(0)))], items.data)
        return split_words(cells)
