"""The texts of documents from files or from a table, spread over the workers in batches."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.extraction.files import Listed, check_size, read_document
from coref_spark.extraction.pages import is_html, read_page
from coref_spark.extraction.spans import Document, Fault
from coref_spark.kernels.hashing import hash_strings
from coref_spark.settings import Settings
from coref_spark.tables.files import File
from coref_spark.tables.headers import DOCUMENT_TEXT
from coref_spark.tables.portable import TEXT
from coref_spark.tables.provenance import Provenance, positions_of
from coref_spark.tables.reading import adopt, open_table

FEWEST_BATCHES, MOST_BATCHES = 16, 10_000
DERIVED_ID_DIGITS = 20
_READ = pa.schema(
    [("doc_id", TEXT), ("text", TEXT), ("annotations", TEXT), ("pages", pa.list_(pa.int64())), ("fault", TEXT)]
)
TEXTS = pa.schema([*_READ, ("checksum", pa.int64()), ("number", pa.int64())])
"""The fields of a Document, the hash of its text, and its place in the list of files."""
_FILES = pa.schema([("doc_id", TEXT), ("uri", TEXT), ("label", TEXT), ("size", pa.int64()), ("number", pa.int64())])
_ROWS = pa.schema([("key", pa.int64()), ("doc_id", TEXT), ("text", TEXT), ("spans", TEXT), ("position", pa.int64())])


def file_texts(engine: Engine, listed: Sequence[Listed], settings: Settings, markup: bool, batch_bytes: int) -> Dataset:
    """HTML keeps its `markup`, or is reduced to what a reader sees."""

    def read(batch: pa.Table) -> pa.Table:
        rows = batch.to_pylist()
        documents = (
            read_document(row["doc_id"], File(row["uri"], row["label"], row["size"]), settings) for row in rows
        )
        return _as_table(documents, markup).append_column("number", batch["number"])

    rows = [{"doc_id": doc_id, "number": at, **file._asdict()} for at, (doc_id, file) in enumerate(listed)]
    batches = min(max(FEWEST_BATCHES, sum(file.size for _, file in listed) // batch_bytes), MOST_BATCHES)
    return engine.distribute(pa.Table.from_pylist(rows, _FILES), max(1, len(listed) // batches)).map(read, TEXTS)


def table_texts(engine: Engine, source: str | Dataset, spans: str | None, settings: Settings, markup: bool) -> Dataset:
    """As `file_texts`, with the cells of the column `spans` as the annotations."""

    def read(batch: pa.Table) -> pa.Table:
        table = _as_table(_from_rows(batch, provenance, settings), markup)
        return table.append_column("number", pa.repeat(0, len(table)))

    rows, provenance = _table_rows(engine, source, spans, settings)
    return rows.map_groups("key", read, TEXTS)


def documents_in(texts: pa.Table) -> Iterator[Document]:
    return (Document(**row) for row in texts.select(_READ.names).to_pylist())


def _as_table(documents: Iterable[Document], markup: bool) -> pa.Table:
    rows = []
    for document in documents:
        if "\ufffd" in document.text:
            document = document._replace(fault=document.fault or Fault.STRAY_BYTES)
        if not markup and not document.pages and is_html(document.doc_id, document.text):
            document = document._replace(text=read_page(document.doc_id, document.text).text)
        rows.append(document._asdict())
    table = pa.Table.from_pylist(rows, _READ)
    return table.append_column("checksum", pa.array(hash_strings(table["text"])))


def _table_rows(
    engine: Engine, source: str | Dataset, spans: str | None, settings: Settings
) -> tuple[Dataset, Provenance]:
    """The rows are keyed by `doc_id`, so that repeats end up in one group."""
    required = [DOCUMENT_TEXT, *filter(None, [spans])]
    if isinstance(source, str):
        table = open_table(engine, source, settings.input, required, ["doc_id"])
    else:
        table = adopt(source, settings.input, required, ["doc_id"], "the DataFrame")
    if "doc_id" in settings.input.columns and "doc_id" not in table.names:
        origin, header = table.provenance.origin, settings.input.columns["doc_id"]
        raise InputError(f'{origin}: no column "{header}" for doc_id. Give one of: {", ".join(table.names)}.')
    return table.rows.map(partial(_keyed, spans), _ROWS), table.provenance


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
