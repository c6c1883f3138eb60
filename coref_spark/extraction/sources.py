"""The texts of documents from files or from a table, spread over the workers in batches."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Engine, map_items, with_columns
from coref_spark.errors import InputError
from coref_spark.extraction.documents import Document, Fault
from coref_spark.extraction.files import Listed, check_size, read_document
from coref_spark.extraction.pages import is_html, read_page
from coref_spark.kernels.hashing import hash_strings
from coref_spark.settings import Settings
from coref_spark.tables.headers import DOCUMENT_TEXT
from coref_spark.tables.portable import TEXT
from coref_spark.tables.provenance import Provenance, positions_of
from coref_spark.tables.reading import open_table

FEWEST_BATCHES, MOST_BATCHES = 16, 10_000
DERIVED_ID_DIGITS = 20
_READ = pa.schema(
    [("doc_id", TEXT), ("text", TEXT), ("annotations", TEXT), ("pages", pa.list_(pa.int64())), ("fault", TEXT)]
)
TEXTS = pa.schema([*_READ, ("checksum", pa.int64()), ("number", pa.int64())])
"""The fields of a Document, the hash of its text, and its place in the list of files."""
_ROWS = pa.schema([("key", pa.int64()), ("doc_id", TEXT), ("text", TEXT), ("spans", TEXT), ("position", pa.int64())])


def file_texts(engine: Engine, listed: Sequence[Listed], settings: Settings, markup: bool, batch_bytes: int) -> Dataset:
    """HTML keeps its `markup`, or is reduced to what a reader sees."""

    def read(batch: tuple[int, Sequence[Listed]]) -> Iterator[pa.Table]:
        yield _as_table((read_document(*entry, settings) for entry in batch[1]), markup, batch[0])

    batches = min(max(FEWEST_BATCHES, sum(file.size for _, file in listed) // batch_bytes), MOST_BATCHES)
    step = max(1, len(listed) // batches)
    return map_items(engine, [(at, listed[at : at + step]) for at in range(0, len(listed), step)], read, TEXTS)


def table_texts(engine: Engine, source: str | Dataset, spans: str | None, settings: Settings, markup: bool) -> Dataset:
    """As `file_texts`, with the cells of the column `spans` as the annotations. Repeats of a `doc_id` come together."""

    def read(batch: pa.Table) -> pa.Table:
        return _as_table(_from_rows(batch, provenance, settings), markup, None)

    table = open_table(engine, source, settings.input, [DOCUMENT_TEXT, *filter(None, [spans])], ["doc_id"])
    provenance, header = table.provenance, settings.input.columns.get("doc_id")
    if header is not None and "doc_id" not in table.names:
        raise InputError(
            f'{provenance.origin}: no column "{header}" for doc_id. Give one of: {", ".join(table.names)}.'
        )
    return table.rows.map(partial(_keyed, spans), _ROWS).map_groups("key", read, TEXTS)


def documents_in(texts: pa.Table) -> Iterator[Document]:
    return (Document(**row) for row in texts.select(_READ.names).to_pylist())


def _as_table(documents: Iterable[Document], markup: bool, first: int | None) -> pa.Table:
    """Files are numbered from `first`. The rows of a table have no order."""
    rows = []
    for document in documents:
        if "\ufffd" in document.text:
            document = document._replace(fault=document.fault or Fault.STRAY_BYTES)
        if not markup and not document.pages and is_html(document.doc_id, document.text):
            document = document._replace(text=read_page(document.doc_id, document.text).text)
        rows.append(document._asdict())
    table = pa.Table.from_pylist(rows, _READ)
    numbers = np.zeros(len(table), np.int64) if first is None else first + np.arange(len(table))
    return with_columns(table, TEXTS, checksum=hash_strings(table["text"]), number=numbers)


def _keyed(spans_column: str | None, batch: pa.Table) -> pa.Table:
    nothing, texts = pa.nulls(len(batch), TEXT), batch[DOCUMENT_TEXT].fill_null("")
    given = batch["doc_id"] if "doc_id" in batch.column_names else nothing
    ids = [
        doc_id.as_py() or hashlib.sha256(text.as_buffer()).hexdigest()[:DERIVED_ID_DIGITS]
        for doc_id, text in zip(given, texts, strict=True)
    ]
    spans = batch[spans_column] if spans_column else nothing
    return pa.table([hash_strings(pa.array(ids, TEXT)), ids, texts, spans, positions_of(batch)], schema=_ROWS)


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
