"""The names and terms of one batch of mentions, each worked out once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.evidence.cells import as_a_whole, evidence
from coref_spark.evidence.columns import Column
from coref_spark.evidence.fields import Field, Layout
from coref_spark.evidence.kinds import KINDS
from coref_spark.evidence.names.parsing import Names, parse_names
from coref_spark.evidence.spellings import parse_values, split_codes, split_grams
from coref_spark.evidence.words import choose_words, hash_values, split_words
from coref_spark.kernels.buffers import Packed, values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.parts import offsets
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import TEXT

_WINDOWS = {"context_near": 4, "document_near": 25}
"""Words on each side of every occurrence of the name."""
_PROSE = (*_WINDOWS, "context", "document", "capitals", "text", "vector")
_CELL_LETTERS = {"grams": 120, "name_grams": 120, "row_grams": 80, "row_words": 400, "row_codes": 400}
"""How much of a cell is read, so that a long description does not drown the rest of a row."""


@dataclass(frozen=True)
class Reader:
    layout: Layout
    settings: InputSettings


class Batch:
    def __init__(self, reader: Reader, table: pa.Table) -> None:
        self.reader, self.table = reader, table
        self._words: dict[str, Packed] = {}
        self._cells: dict[Column, pa.Array] = {}
        self._values: dict[Field, np.ndarray] = {}

    def cells(self, column: Column | None) -> pa.Array:
        """A column that the table lacks is empty."""
        assert column is not None
        if column not in self._cells:
            known = column.name in self.table.schema.names
            cells = self.table[column.name] if known else pa.nulls(len(self.table), TEXT)
            self._cells[column] = evidence(cells, column, self.reader.settings)
        return self._cells[column]

    @cached_property
    def names(self) -> Names:
        return parse_names(self.cells(self.reader.layout.fields[0].column))

    def all_terms(self, field: Field) -> Packed:
        """Every term of the field's column."""
        if field.vocabulary not in self._words:
            self._words[field.vocabulary] = self._split(field)
        return self._words[field.vocabulary]

    def terms(self, field: Field) -> Packed:
        """The terms of the field. Prose leaves out the words of the name, which would only repeat its evidence."""
        words = self.all_terms(field)
        if field.kind not in _PROSE:
            return words
        own = self.all_terms(self.reader.layout.fields[0])
        return Packed(*choose_words(words, own, _WINDOWS.get(field.kind, 0), field.kind == "capitals"))

    def exact_values(self, column: Column) -> tuple[np.ndarray, np.ndarray]:
        """Which rows have a value, and a hash of each as a whole."""
        cells = self.cells(as_a_whole(column.name))
        return values(cells.is_valid()), hash_strings(cells.drop_null())

    def values(self, field: Field) -> np.ndarray:
        """A VALUE for each row, of length 0 where there is none. It does not yet say how rare it is."""
        if field not in self._values:
            cells, kind = self.cells(field.column), KINDS[field.columns[0].kind]
            self._values[field] = found = parse_values(kind.spells(cells) if kind.spells else cells)
            if kind.name == "name":  # as it was parsed: turned round, and without titles
                names = self.names.names
                found["id"], found["variant"] = names["letters"] & ~1, names["block"]
            elif kind.variant:
                coarse = parse_values(kind.variant(cells))
                found["variant"] = coarse["id"] * (coarse["length"] > 0)
        return self._values[field]

    def text(self, field: Field) -> pa.Array:
        """The start of each of the field's cells, with spaces between them."""
        texts = [
            pc.utf8_slice_codeunits(self._written(column), 0, _CELL_LETTERS[field.kind]) for column in field.columns
        ]
        return pc.binary_join_element_wise(*(text.fill_null("") for text in texts), pa.scalar(" ", TEXT))

    def _written(self, column: Column) -> pa.Array:
        cells, spells = self.cells(column), KINDS[column.kind].spells
        return (spells(cells) if spells and cells.type != TEXT else cells).cast(TEXT)

    def _split(self, field: Field) -> Packed:
        match field.kind:
            case "value":
                filled = self.values(field)["length"] > 0
                return Packed(offsets(filled), self.values(field)["id"][filled])
            case "grams" | "name_grams" | "row_grams":
                return split_grams(self.text(field), 4 if field.kind == "row_grams" else 3)
            case "row_words":
                return split_words(self.text(field))
            case "row_codes":
                return split_codes(self.text(field))
        cells = self.cells(field.column)
        if field.kind == "category":
            return hash_values(cells)
        if field.kind == "list":
            items = hash_values(cells.flatten(), ends_only=True)
            return Packed(items.starts[offsets(values(cells.value_lengths().fill_null(0)))], items.data)
        return split_words(cells)
