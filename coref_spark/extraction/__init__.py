"""From documents to a table of mentions."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Engine, Shared, concatenated
from coref_spark.errors import InputError
from coref_spark.extraction.files import Listed, list_documents
from coref_spark.extraction.finders import Links, ListedNames, Method, Ner, Pattern, Spans
from coref_spark.extraction.outcomes import DOCUMENTS, count_outcomes, warn_of_faults
from coref_spark.extraction.pages import read_page
from coref_spark.extraction.rows import SCHEMA, mention_rows
from coref_spark.extraction.sources import documents_in, file_texts, table_texts
from coref_spark.extraction.tagging import Journal, pinned, tagged
from coref_spark.settings import Settings
from coref_spark.settings.extract import ExtractSettings
from coref_spark.tables.provenance import ORDER
from coref_spark.uris import shown

__all__ = ["Extraction", "Links", "ListedNames", "Method", "Ner", "Pattern", "Spans", "extract_mentions"]

BATCH_BYTES, TAGGED_BATCH_BYTES = 1 << 20, 1 << 15
"""Of files. An interrupt waits for the batches that have begun, and the model is slow."""
# Beside its mentions each document leaves one row, so that a single pass yields both tables.
_FOUND = pa.unify_schemas([SCHEMA, DOCUMENTS, pa.schema([(ORDER, pa.int64())])])


@dataclass(frozen=True)
class Extraction:
    ordered: Dataset
    """The mentions, with their ORDER by file and offset."""
    outcomes: Dataset
    """A row of DOCUMENTS for each."""
    mentions: int
    documents: int
    documents_with_mentions: int

    @property
    def rows(self) -> Dataset:
        return self.ordered.select(*self.ordered.schema.names[:-1])


def extract_mentions(
    engine: Engine,
    documents: str | Dataset | list[Listed],
    method: Method,
    settings: Settings,
    excluded: str | None = None,
    journal: Journal | None = None,
) -> Extraction:
    """The mentions in a folder, file, glob, table or list of files. The file `excluded` is not read."""
    listed = list_documents(documents, excluded) if isinstance(documents, str) else documents
    if isinstance(listed, list) and isinstance(method, Spans):
        raise InputError(f"{shown(str(documents))}: --spans needs a table, with a column of text and one of spans.")
    spans, markup = method.column if isinstance(method, Spans) else None, isinstance(method, Links | Spans)
    if isinstance(listed, list):
        batch_bytes = TAGGED_BATCH_BYTES if isinstance(method, Ner) else BATCH_BYTES
        texts = file_texts(engine, listed, settings, markup, batch_bytes)
    else:
        texts = table_texts(engine, listed or str(documents), spans, settings, markup)
    annotated: AbstractContextManager[Dataset] = nullcontext(texts)
    if isinstance(method, Ner):
        annotated = tagged(engine, texts, pinned(settings.extract), journal or Journal())
    with annotated as texts:
        found = texts.map(partial(_examine, engine.share(method), settings.extract), _FOUND).cache()
    names = [name for name in SCHEMA.names if name != "entity_id" or isinstance(method, Links)]
    rows, outcomes = _having(found, "mention_id", [*names, ORDER]), _having(found, "mentions", DOCUMENTS.names)
    warn_of_faults(outcomes, counts := count_outcomes(outcomes))
    return Extraction(rows, outcomes, counts["mentions"], counts["read"], counts["with_mentions"])


def _examine(shared: Shared[Method], settings: ExtractSettings, texts: pa.Table) -> pa.Table:
    find, types = shared.value.start(settings), {kind.casefold() for kind in settings.types}
    tables, outcomes = [], texts.select(DOCUMENTS.names[:-1]).to_pylist()
    for document, number, outcome in zip(documents_in(texts), texts["number"].to_pylist(), outcomes, strict=True):
        if isinstance(shared.value, Links):
            document = read_page(document.doc_id, document.text)
        spans = (span for span in find(document) if not types or (span.entity_type or "").casefold() in types)
        if rows := [row | {ORDER: number << 32 | at} for at, row in enumerate(mention_rows(document, spans, settings))]:
            tables.append(pa.Table.from_pylist(rows, _FOUND))
        outcome["mentions"] = len(rows)
    return concatenated([*tables, pa.Table.from_pylist(outcomes, _FOUND)], _FOUND).combine_chunks()


def _having(found: Dataset, column: str, names: Sequence[str]) -> Dataset:
    found = found.select(*names)
    return found.map(lambda batch: batch.filter(batch[column].is_valid()), found.schema)
