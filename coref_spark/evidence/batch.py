"""The names and terms of one batch of mentions, each worked out once."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cells import as_a_whole, evidence
from coref_spark.columns.column import Column
from coref_spark.columns.kinds import KINDS
from coref_spark.evidence.fields import Field, Layout
from coref_spark.evidence.names.parsing import Names, parse_names
from coref_spark.evidence.quantities import in_base_units
from coref_spark.evidence.spellings import parse_values, split_codes, split_grams
from coref_spark.evidence.words import choose_words, hash_values, split_words
from coref_spark.kernels.buffers import Packed, frozen, taken, values, whole
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.parts import DATE_VALUE, SHARED_VALUE, offsets
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import TEXT

_WINDOWS = {"context_near": 4, "document_near": 25}
"""Words on each side of every occurrence of the name."""
_PROSE = (*_WINDOWS, "context", "document", "capitals", "text", "vector")
_SHORT_NAME = 3
"""A name of more words may hold what other rows have in their other cells."""
_CELL_LETTERS = {"grams": 120, "name_grams": 120, "row_grams": 80, "row_words": 400, "row_codes": 400}
"""How much of a cell is read, so that a long description does not drown the rest of a row."""
_PROBED, _FEW = 2048, 0.9
"""A column is taken to repeat itself if, of this many cells, less than this share are distinct."""


@dataclass(frozen=True)
class Reader:
    layout: Layout
    settings: InputSettings

    def as_compared(self, name: str) -> Column:
        """How a rule reads a column: as a whole, and a code in the same way however it is written."""
        known = (column for field in self.layout.fields for column in field.columns if column.name == name)
        return next((one for one in known if one.kind in ("identifier", "phone", "email")), as_a_whole(name))


class _Repeats(NamedTuple):
    distinct: "Batch"
    rows: np.ndarray
    """For each row, its row in `distinct`."""


class Batch:
    """Where a column's cells repeat, each distinct one is prepared once."""

    def __init__(self, reader: Reader, table: pa.Table, is_distinct: bool = False) -> None:
        self.reader, self.table, self._is_distinct = reader, table, is_distinct
        self._words: dict[str, Packed] = {}
        self._cells: dict[Column, pa.Array] = {}
        self._values: dict[Field, np.ndarray] = {}
        self._texts: dict[tuple[tuple[Column, ...], int], pa.Array] = {}
        self._repeats: dict[str, _Repeats | None] = {}

    def cells(self, column: Column | None) -> pa.Array:
        """A column that the table lacks is empty."""
        assert column is not None
        if column not in self._cells:
            if repeats := self._repeats_in(column):
                self._cells[column] = repeats.distinct.cells(column).take(repeats.rows)
            else:
                known = column.name in self.table.schema.names
                cells = self.table[column.name] if known else pa.nulls(len(self.table), TEXT)
                cells = evidence(cells, column, self.reader.settings)
                if column.kind == "name" and (as_name := KINDS[self.reader.layout.name_kind].as_name):
                    cells = as_name(cells)
                self._cells[column] = in_base_units(cells) if column.kind in ("name", "title") else cells
        return self._cells[column]

    @cached_property
    def names(self) -> Names:
        (column,) = self.reader.layout.fields[0].columns
        if not (repeats := self._repeats_in(column)):
            return parse_names(self.cells(column))
        names, words = repeats.distinct.names
        return Names(names.take(repeats.rows), taken(Packed(offsets(names["words"]), words), repeats.rows).data.copy())

    def all_terms(self, field: Field) -> Packed:
        """Every term of the field's column."""
        if field.vocabulary not in self._words:
            self._words[field.vocabulary] = frozen(self._split(field))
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
        cells = self.cells(self.reader.as_compared(column.name))
        return values(cells.is_valid()), hash_strings(cells.drop_null())

    def values(self, field: Field) -> np.ndarray:
        """A VALUE for each row, of length 0 where there is none. It does not yet say how rare it is."""
        if field not in self._values:
            repeats = self._repeats_in(*field.columns)
            self._values[field] = repeats.distinct.values(field).take(repeats.rows) if repeats else self._parse(field)
        return self._values[field]

    def _repeats_in(self, column: Column, *others: Column) -> "_Repeats | None":
        """The distinct cells of a lone column, if they are few enough to be worth the detour."""
        if others or self._is_distinct or column.name not in self.table.schema.names:
            return None
        if column.name not in self._repeats:
            cells, self._repeats[column.name] = whole(self.table[column.name]), None
            if not pa.types.is_nested(cells.type) and len(cells[:_PROBED].unique()) < min(len(cells), _PROBED) * _FEW:
                encoded = cells.dictionary_encode(null_encoding="encode")
                distinct = Batch(self.reader, pa.table({column.name: encoded.dictionary}), is_distinct=True)
                self._repeats[column.name] = _Repeats(distinct, values(encoded.indices))
        return self._repeats[column.name]

    def _parse(self, field: Field) -> np.ndarray:
        kind = KINDS[field.columns[0].kind]
        found = parse_values(self._spelled(field.columns[0]))
        if kind.name == "name":  # as it was parsed: turned round, and without titles
            names = self.names.names
            found["id"], found["variant"] = names["letters"] & ~1, names["block"]
            found["house"] = (1 + names["numbers"] % 255) * (names["numbers"] != 0)
        elif kind.variant:
            coarse = parse_values(kind.variant(self.cells(field.column)))
            found["variant"] = coarse["id"] * (coarse["length"] > 0)
        for name, numbers in kind.door(self.cells(field.column)).items() if kind.door else ():
            found[name] = (1 + hash_strings(numbers) % 255) * values(numbers.is_valid())
        found["sort"] = DATE_VALUE * (kind.name == "date")
        if kind.shared:
            is_shared = pc.match_substring_regex(self.cells(field.column), kind.shared).fill_null(False)
            found["sort"][values(is_shared)] = SHARED_VALUE
        return found

    def _spelled(self, column: Column) -> pa.Array:
        spells = KINDS[column.kind].spells
        return spells(self.cells(column)) if spells else self.cells(column)

    def text(self, field: Field) -> pa.Array:
        """The start of each of the field's cells, with spaces between them."""
        if (key := (field.columns, letters := _CELL_LETTERS[field.kind])) not in self._texts:
            texts = [self._opening(column, letters) for column in field.columns]
            joined = pc.binary_join_element_wise(*texts, pa.scalar(" ", TEXT))
            self._texts[key] = self._unless_bare(field, texts, joined) if field.kind.startswith("row_") else joined
        return self._texts[key]

    def _unless_bare(self, field: Field, cells: list[pa.Array], rows: pa.Array) -> pa.Array:
        """A row of nothing but a short name is no row to compare, or all that it lacks would count as a difference."""
        (name,) = self.reader.layout.fields[0].columns
        columns = zip(field.columns, cells, strict=True)
        others = [values(pc.binary_length(own)) for column, own in columns if column.name not in ("name", *name.parts)]
        if not others or (is_filled := np.any(others, axis=0)).all():
            return rows
        return pc.if_else(is_filled | (self.names.names["words"] > _SHORT_NAME), rows, "")

    def _opening(self, column: Column, letters: int) -> pa.Array:
        if repeats := self._repeats_in(column):
            return repeats.distinct._opening(column, letters).take(repeats.rows)
        texts = (
            (self.cells(column) if self.cells(column).type == TEXT else self._spelled(column)).cast(TEXT).fill_null("")
        )
        return (
            pc.utf8_slice_codeunits(texts, 0, letters)
            if (pc.max(pc.binary_length(texts)).as_py() or 0) > letters
            else texts
        )

    def _split(self, field: Field) -> Packed:
        if field.kind != "value" and (repeats := self._repeats_in(*field.columns)):
            return taken(repeats.distinct.all_terms(field), repeats.rows)
        match field.kind:
            case "value":
                found = self.values(field)
                return Packed(offsets(found["length"] > 0), found["id"][found["length"] > 0])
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
            items = Packed(items.starts[offsets(values(cells.value_lengths().fill_null(0)))], items.data)
            # A list of co-authors often holds the author too, which would only repeat the name.
            own = hash_values(self.cells(self.reader.layout.fields[0].column), ends_only=True)
            return Packed(*choose_words(frozen(items), frozen(own), 0, False))
        return split_words(cells)
