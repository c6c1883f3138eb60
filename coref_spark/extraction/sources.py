"""Documents from files or from a table, spread over the workers in batches."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.extraction.files import Listed, check_size, list_documents, read_text
from coref_spark.extraction.spans import Document
from coref_spark.kernels.hashing import hash_strings
from coref_spark.settings import Settings
from coref_spark.tables.files import File
from coref_spark.tables.headers import DOCUMENT_TEXT
from coref_spark.tables.portable import TEXT
from coref_spark.tables.provenance import Provenance, positions_of
from coref_spark.tables.reading import adopt, open_table
from coref_spark.uris import shown

BATCH_BYTES = 1 << 20
FEWEST_BATCHES = 16
DERIVED_ID_DIGITS = 20
_FILES = pa.schema([("doc_id", TEXT), ("uri", TEXT), ("label", TEXT), ("size", pa.int64())])
_ROWS = pa.schema([("key", pa.int64()), ("doc_id", TEXT), ("text", TEXT), ("spans", TEXT), ("position", pa.int64())])

Examine = Callable[[Iterator[Document | str]], pa.Table]
"""Takes the documents of a batch. A file that is not text comes as its `doc_id` alone."""


class Source(NamedTuple):
    documents: str | Dataset
    spans_column: str | None
    excluded: str | None


def map_documents(engine: Engine, source: Source, settings: Settings, examine: Examine, schema: pa.Schema) -> Dataset:
    listed = list_documents(source.documents, source.excluded) if isinstance(source.documents, str) else None
    if listed is None:
        rows, provenance = _table_rows(engine, source, settings)
        return rows.map_groups("key", lambda batch: examine(_from_rows(batch, provenance, settings)), schema)
    if source.spans_column:
        raise InputError(
            f"{shown(str(source.documents))}: --spans needs a table, with a column of text and one of spans."
        )
    return _file_rows(engine, listed).map(lambda batch: examine(_from_files(batch, settings)), schema)


def _file_rows(engine: Engine, listed: list[Listed]) -> Dataset:
    rows = [{"doc_id": doc_id, "uri": file.uri, "label": file.label, "size": file.size} for doc_id, file in listed]
    batches = max(FEWEST_BATCHES, sum(file.size for _, file in listed) // BATCH_BYTES)
    return engine.distribute(pa.Table.from_pylist(rows, _FILES), max(1, len(listed) // batches))


def _from_files(batch: pa.Table, settings: Settings) -> Iterator[Document | str]:
    for row in batch.to_pylist():
        text = read_text(File(row["uri"], row["label"], row["size"]), settings)
        yield row["doc_id"] if text is None else Document(row["doc_id"], text)


def _table_rows(engine: Engine, source: Source, settings: Settings) -> tuple[Dataset, Provenance]:
    """The rows are keyed by `doc_id`, so that repeats end up in one group."""
    required = [DOCUMENT_TEXT, *filter(None, [source.spans_column])]
    if isinstance(source.documents, str):
        table = open_table(engine, source.documents, settings.input, required, ["doc_id"])
    else:
        table = adopt(source.documents, settings.input, required, ["doc_id"], "the DataFrame")
    if "doc_id" in settings.input.columns and "doc_id" not in table.names:
        origin, header = table.provenance.origin, settings.input.columns["doc_id"]
        raise InputError(f'{origin}: no column "{header}" for doc_id. Give one of: {", ".join(table.names)}.')
    return table.rows.map(partial(_keyed, source.spans_column), _ROWS), table.provenance


def _keyed(spans_column: str | None, batch: pa.Table) -> pa.Table:
    nothing, texts = pa.nulls(len(batch), TEXT), batch[DOCUMENT_TEXT].fill_null("")
    given = batch["doc_id"] if "doc_id" in batch.column_names else nothing
    ids = [doc_id.as_py() or _derived_id(text.as_py()) for doc_id, text in zip(given, texts, strict=True)]
    spans = batch[spans_column] if spans_column else nothing
    return pa.table([hash_strings(pa.array(ids, TEXT)), ids, texts, spans, positions_of(batch)], schema=_ROWS)


def _derived_id(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:DERIVED_ID_DIGITS]


def _from_rows(batch: pa.Table, provenance: Provenance, settings: Settings) -> Iterator[Document]:
    """As with mentions, identical rows count once."""
    last, last_position = None, 0
    for row in batch.sort_by("doc_id").to_pylist():
        document = Document(row["doc_id"], row["text"], annotations=row["spans"])
        if last is None or last.doc_id != document.doc_id:
            check_size(provenance.describe(row["position"]), len(document.text.encode()), settings)
            yield document
        elif last != document:
            raise InputError(
                f'{provenance.describe(last_position, row["position"])}: doc_id "{document.doc_id}" appears twice with '
                "different content. Make the ids unique, or drop the column."
            )
        last, last_position = document, row["position"]
