"""From documents to a table of mentions."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, Engine, Shared, concatenated
from coref_spark.extraction.finders import Links, ListedNames, Method, Ner, Pattern, Spans
from coref_spark.extraction.pages import is_html, read_page
from coref_spark.extraction.rows import SCHEMA, mention_rows
from coref_spark.extraction.sources import Source, map_documents
from coref_spark.extraction.spans import Document
from coref_spark.settings import Settings
from coref_spark.settings.extract import ExtractSettings

__all__ = ["Extraction", "Links", "ListedNames", "Method", "Ner", "Pattern", "Spans", "extract_mentions"]

log = logging.getLogger(__name__)

# Beside its mentions each document leaves one row with an outcome, so that a single pass yields them and the counts.
_FOUND = SCHEMA.append(pa.field("outcome", pa.int64()))
WITH_MENTIONS, WITHOUT_MENTIONS, NOT_TEXT, DAMAGED = _OUTCOMES = range(4)
_WARNINGS = {
    NOT_TEXT: "Files that are not text or HTML were passed over: %s, such as %s.",
    DAMAGED: "Documents hold bytes that could not be decoded: %s, such as %s. If it matters, set input.encoding.",
}


@dataclass(frozen=True)
class Extraction:
    rows: Dataset
    mentions: int
    documents: int
    documents_with_mentions: int


def extract_mentions(
    engine: Engine,
    documents: str | Dataset,
    method: Method,
    settings: Settings,
    types: Collection[str] = (),
    excluded: str | None = None,
) -> Extraction:
    """The mentions in a folder, file, glob or table: all, or those of some `types`. The file `excluded` is not read."""
    source = Source(documents, method.column if isinstance(method, Spans) else None, excluded)
    examine = partial(_examine, engine.share(method), {kind.casefold() for kind in types}, settings.extract)
    found = map_documents(engine, source, settings, examine, _FOUND).cache()
    outcomes = found.select("doc_id", "outcome")
    *counts, mentions = outcomes.sum(_tally, len(_OUTCOMES) + 1).tolist()
    for outcome, warning in _WARNINGS.items():
        if counts[outcome]:
            example = outcomes.map(partial(_having, outcome), outcomes.schema).collect(1)["doc_id"][0]
            log.warning(warning, f"{counts[outcome]:,}", example)
    schema = SCHEMA if isinstance(method, Links) else SCHEMA.remove(SCHEMA.get_field_index("entity_id"))
    rows = found.map(lambda batch: batch.filter(batch["outcome"].is_null()).select(schema.names), schema)
    return Extraction(rows, mentions, counts[WITH_MENTIONS] + counts[WITHOUT_MENTIONS], counts[WITH_MENTIONS])


def _examine(
    shared: Shared[Method], types: set[str], settings: ExtractSettings, documents: Iterator[Document | str]
) -> pa.Table:
    method = shared.value
    find = method.start(settings)
    tables, outcomes = [], []
    for document in documents:
        if isinstance(document, str):
            outcomes.append({"doc_id": document, "outcome": NOT_TEXT})
            continue
        if "\ufffd" in document.text:
            outcomes.append({"doc_id": document.doc_id, "outcome": DAMAGED})
        if isinstance(method, Links) or (not isinstance(method, Spans) and is_html(document.doc_id, document.text)):
            document = read_page(document.doc_id, document.text)
        spans = (span for span in find(document) if not types or (span.entity_type or "").casefold() in types)
        if rows := list(mention_rows(document, spans, settings)):
            tables.append(pa.Table.from_pylist(rows, _FOUND))
        outcomes.append({"doc_id": document.doc_id, "outcome": WITH_MENTIONS if rows else WITHOUT_MENTIONS})
    return concatenated([*tables, pa.Table.from_pylist(outcomes, _FOUND)], _FOUND).combine_chunks()


def _tally(batch: pa.Table, counts: np.ndarray) -> None:
    counts += np.bincount(batch["outcome"].fill_null(len(_OUTCOMES)).to_numpy(), minlength=len(counts))


def _having(outcome: int, batch: pa.Table) -> pa.Table:
    return batch.filter(pc.equal(batch["outcome"], outcome))
