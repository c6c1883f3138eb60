"""Mentions with their names parsed and their texts split, which counting and weighting then both read."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, renamed
from coref_spark.evidence.batch import Batch, Reader
from coref_spark.evidence.fields import Field
from coref_spark.evidence.names.aliases import alias_bags
from coref_spark.evidence.names.parsing import Names
from coref_spark.kernels.buffers import Packed, binaries, packed, values
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.parts import NAME, VALUE, WORD, offsets
from coref_spark.tables.portable import TEXTS

_CELL = "cell:"
"""Marks a column that is carried as it was given, so that no header can clash with a prepared one."""


class Prepared(Batch):
    """A batch of the rows that `prepare` gives. Beside the evidence, each has its `key` and its `document`."""

    def __init__(self, reader: Reader, prepared: pa.Table) -> None:
        carried = [name for name in prepared.schema.names if name.startswith(_CELL)]
        super().__init__(reader, prepared.select(carried).rename_columns([name[len(_CELL) :] for name in carried]))
        self.prepared = prepared

    @cached_property
    def names(self) -> Names:
        return Names(packed(self.prepared["names"], NAME).data.copy(), packed(self.prepared["words"], WORD).data.copy())

    def values(self, field: Field) -> np.ndarray:
        return packed(self.prepared[f"values:{field.name}"], VALUE).data.copy()

    def _split(self, field: Field) -> Packed:
        stored = f"terms:{field.vocabulary}"
        return super()._split(field) if field.kind == "value" else packed(self.prepared[stored], np.int32)


def prepare(rows: Dataset, reader: Reader) -> Dataset:
    """The rows as Prepared takes them. Cache them if they are to be both counted and weighed."""
    fields, distinct = reader.layout.fields, reader.layout.settings.distinct
    read = {"mention_id", *distinct, *(column.name for field in fields for column in field.columns)}
    rows = rows.select(*(name for name in rows.schema.names if name in read))
    whole = [field for field in fields[1:] if not field.is_counted and field.kind != "aliases"]
    carried = {"mention_id", *distinct, *(column.name for field in whole for column in field.columns)}
    cells = [(_CELL + field.name, field.type) for field in rows.schema if field.name in carried]
    schema = pa.schema([*cells, ("key", pa.int64()), ("document", pa.int64()), *_prepared_columns(reader)])
    return rows.map(partial(_prepared, reader, schema), schema)


def carried_cells(prepared: Dataset) -> Dataset:
    """The `mention_id`, and the columns of the fields that are not counted, under their own names."""
    carried = [name for name in prepared.schema.names if name.startswith(_CELL)]
    return renamed(prepared.select(*carried), [name[len(_CELL) :] for name in carried])


def has_names_around(reader: Reader) -> bool:
    return reader.layout.find("around") > 0


def document_keys(reader: Reader, table: pa.Table) -> np.ndarray:
    """A mention with no document is alone in one."""
    cells = Batch(reader, table).cells(reader.layout.fields[reader.layout.find("around")].column)
    keys, missing = hash_strings(cells), cells.is_null()
    keys[values(missing)] = hash_pairs(hash_strings(table["mention_id"].filter(missing)), 0)
    return keys


def _sources(reader: Reader) -> Iterator[tuple[str, Field]]:
    for field in reader.layout.evidence:
        if field.kind == "value":
            yield f"values:{field.name}", field
        elif field.is_counted or field.derivation == "topics":
            yield f"terms:{field.vocabulary}", field
        if field.kind in ("list", "aliases"):
            yield f"items:{field.name}" if field.kind == "list" else "aliases", field
    yield f"terms:{reader.layout.fields[0].vocabulary}", reader.layout.fields[0]


def _prepared_columns(reader: Reader) -> list[tuple[str, pa.DataType]]:
    names = ["names", "words", *dict(_sources(reader))]
    return [(name, TEXTS if name.startswith("items:") else pa.large_binary()) for name in names]


def _prepared(reader: Reader, schema: pa.Schema, table: pa.Table) -> pa.Table:
    batch, keys = Batch(reader, table), hash_strings(table["mention_id"])
    each, (names, words) = np.arange(len(table) + 1), batch.names
    columns = {_CELL + name: table[name] for name in table.schema.names} | {
        "key": keys,
        "document": document_keys(reader, table) if has_names_around(reader) else keys,
        "names": binaries(Packed(each, names)),
        "words": binaries(Packed(offsets(names["words"]), words)),
    }
    for name, field in dict(_sources(reader)).items():
        match name.partition(":")[0]:
            case "values":
                columns[name] = binaries(Packed(each, batch.values(field)))
            case "terms":
                columns[name] = binaries(batch.all_terms(field))
            case "items":
                columns[name] = batch.cells(field.column).cast(TEXTS)
            case "aliases":
                columns[name] = binaries(alias_bags(batch, field))
    return pa.table([columns[name] for name in schema.names], schema=schema)
