"""From documents to a table of mentions."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter

import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Engine, Shared, concatenated, where, without
from coref_spark.errors import InputError
from coref_spark.extraction.annotations import given_spans
from coref_spark.extraction.documents import DOCUMENTS, UNREAD, Finder, count_outcomes, warn_of_faults
from coref_spark.extraction.files import Listed, list_documents
from coref_spark.extraction.name_list import NameFinder
from coref_spark.extraction.pages import read_page
from coref_spark.extraction.patterns import PatternFinder, compile_pattern
from coref_spark.extraction.rows import SCHEMA, mention_rows
from coref_spark.extraction.sources import documents_in, file_texts, table_texts
from coref_spark.extraction.tagging import Journal, pinned, tagged
from coref_spark.settings import Settings
from coref_spark.settings.extract import ExtractSettings
from coref_spark.tables.provenance import ORDER
from coref_spark.uris import shown

BATCH_BYTES, TAGGED_BATCH_BYTES = 1 << 20, 1 << 15
"""Of files. An interrupt waits for the batches that have begun, and the model is slow."""
NO_JOURNAL = Journal()
# Beside its mentions each document leaves one row, so that a single pass yields both tables.
_FOUND = pa.unify_schemas([SCHEMA, DOCUMENTS, pa.schema([(ORDER, pa.int64())])])


@dataclass(frozen=True)
class Method:
    """How to find mentions, by default as named entities. The fields are the options of `extract`."""

    pattern: str | None = None
    names: str | tuple[str, ...] | None = None
    """A file, until it has been read."""
    ner: str | None = None
    links: bool = False
    spans: str | None = None
    types: Sequence[str] = ()

    def __post_init__(self) -> None:
        given = [name for name in ("pattern", "names", "ner", "links", "spans") if getattr(self, name)]
        if len(given) > 1:
            raise InputError(f"--{given[0]} and --{given[1]} are two ways to find mentions. Give one.")
        if self.types and not self.gives_types:
            raise InputError("--types needs --ner or --spans, since only their mentions have a type. Leave it out.")
        if self.pattern:
            compile_pattern(self.pattern)

    @property
    def gives_types(self) -> bool:
        return not (self.pattern or self.names or self.links)

    def finder(self, settings: ExtractSettings) -> Finder:
        """For one batch of documents. Named entities have been found beforehand, as annotations."""
        if self.pattern:
            return PatternFinder(self.pattern, settings.pattern_seconds)
        return self._listed if self.names else attrgetter("links") if self.links else given_spans

    @cached_property
    def _listed(self) -> Finder:
        return NameFinder(self.names or ())


@dataclass(frozen=True)
class Extraction:
    ordered: Dataset
    """The mentions, with their ORDER by file and offset."""
    outcomes: Dataset
    """A row of DOCUMENTS for each."""
    mentions: int
    documents: int
    documents_with_mentions: int
    unread: int

    @property
    def rows(self) -> Dataset:
        return without(self.ordered, ORDER)

    def check_read(self, origin: str) -> None:
        if not self.documents:
            raise InputError(
                f"{origin}: none of its files has text that can be read. Give text, HTML, PDF or Word files."
            )


def extract_mentions(
    engine: Engine,
    documents: str | Dataset | list[Listed],
    method: Method,
    settings: Settings,
    excluded: str | None = None,
    journal: Journal = NO_JOURNAL,
) -> Extraction:
    """The mentions in a folder, file, glob, table or list of files. The file `excluded` is not read."""
    listed = list_documents(documents, excluded) if isinstance(documents, str) else documents
    if isinstance(listed, list) and method.spans:
        raise InputError(f"{shown(str(documents))}: --spans needs a table, with a column of text and one of spans.")
    is_tagged, markup = method.gives_types and not method.spans, bool(method.links or method.spans)
    if isinstance(listed, list):
        texts = file_texts(engine, listed, settings, markup, TAGGED_BATCH_BYTES if is_tagged else BATCH_BYTES)
    else:
        texts = table_texts(engine, listed or str(documents), method.spans, settings, markup)
    with tagged(engine, texts, pinned(settings.extract), journal) if is_tagged else nullcontext(texts) as texts:
        found = texts.map(partial(_examine, engine.share(method), settings.extract), _FOUND).cache()
    names = [name for name in SCHEMA.names if name != "entity_id" or method.links]
    rows = where(found.select(*names, ORDER), lambda batch: batch["mention_id"].is_valid())
    outcomes = where(found.select(*DOCUMENTS.names), lambda batch: batch["mentions"].is_valid())
    warn_of_faults(outcomes, counts := count_outcomes(outcomes))
    unread = sum(counts[fault] for fault in UNREAD)
    return Extraction(rows, outcomes, counts["mentions"], counts["read"], counts["with_mentions"], unread)


def _examine(shared: Shared[Method], settings: ExtractSettings, texts: pa.Table) -> pa.Table:
    find, types = shared.value.finder(settings), {kind.casefold() for kind in settings.types}
    tables, outcomes = [], texts.select(DOCUMENTS.names[:-1]).to_pylist()
    for document, number, outcome in zip(documents_in(texts), texts["number"].to_pylist(), outcomes, strict=True):
        if shared.value.links:
            document = read_page(document.doc_id, document.text)
        spans = (span for span in find(document) if not types or (span.entity_type or "").casefold() in types)
        if rows := [row | {ORDER: number << 32 | at} for at, row in enumerate(mention_rows(document, spans, settings))]:
            tables.append(pa.Table.from_pylist(rows, _FOUND))
        outcome["mentions"] = len(rows)
    return concatenated([*tables, pa.Table.from_pylist(outcomes, _FOUND)], _FOUND).combine_chunks()
