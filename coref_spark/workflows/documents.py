"""A folder of documents as the input of a run: its named entities, and the run's table of what was read."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark import __version__
from coref_spark.columns.given import row_hashes
from coref_spark.columns.sides import OWN_ID, SIDE
from coref_spark.engines.dataset import Dataset, Engine, where, with_columns
from coref_spark.errors import InputError
from coref_spark.extraction import BATCH_BYTES, Method, extract_mentions
from coref_spark.extraction.documents import DOCUMENTS, count_outcomes, were_read
from coref_spark.extraction.files import Listed, list_documents
from coref_spark.extraction.sources import file_texts
from coref_spark.extraction.tagging import Journal, full_name, pinned
from coref_spark.kernels.buffers import values
from coref_spark.linking.linkage import of_side
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings import Settings
from coref_spark.settings.extract import ExtractSettings
from coref_spark.store import Draft, RunFolder, open_run
from coref_spark.store.checksums import digest
from coref_spark.store.draft import check_place
from coref_spark.store.folder import Location
from coref_spark.store.run import EXTRACTED, SOURCES, UNFINISHED
from coref_spark.tables.headers import STANDARD
from coref_spark.tables.keyed import distinct, grouped, hash_sums, hashed, keys_of, looked_up, picked
from coref_spark.tables.portable import TEXT
from coref_spark.tables.provenance import Traced
from coref_spark.tables.reading import adopt
from coref_spark.tables.recasting import retyped
from coref_spark.updating.removals import Removals
from coref_spark.uris import shown
from coref_spark.wording import counted

log = logging.getLogger(__name__)
_DOCUMENT_KEYS = hashed("doc_id")
_LEFT = pa.schema([("doc_id", TEXT), ("left", pa.int64())])


@dataclass(frozen=True)
class Documents:
    """The documents that a command has read. In an update, those are the new and the changed ones."""

    mentions: Traced
    outcomes: Dataset
    settings: Settings
    """With the model's revision, which the run keeps."""

    def digest(self) -> str:
        return digest(hash_sums(self.outcomes, row_hashes))


def read_documents(
    engine: Engine,
    folders: Sequence[str],
    settings: Settings,
    out: str,
    overwrite: bool,
    stored: StoredRun | None = None,
) -> Documents:
    """The model's work is kept in `out` until the run there is whole. A later folder replaces a `doc_id`."""
    if stored:
        _check_same_model(stored, settings.extract, out)
    files = {doc_id: file for folder in folders for doc_id, file in _listed(folder)}
    listed = [Listed(*entry) for entry in sorted(files.items())]
    settings, work = replace(settings, extract=pinned(settings.extract)), Location.at(out) / UNFINISHED / EXTRACTED
    if not engine.can_cache:
        engine.use_scratch((work / "scratch").absolute_uri)
    if stored and SOURCES in stored.run.tables:
        listed = _new_or_changed(engine, listed, settings, stored.run.read(engine, SOURCES))
    runs = [run for run in (stored and stored.run, _finished(out)) if run and _tagged_alike(run, settings.extract)]
    earlier = [run.read(engine, SOURCES) for run in runs]
    journal = Journal(work.absolute_uri, earlier, partial(_check_free, out, overwrite, folders))
    found = extract_mentions(engine, listed, Method(), settings, journal=journal)
    origin = ", ".join(map(shown, folders))
    if not stored:
        found.check_read(origin)
    log.info("Found %s in %s.", counted(found.mentions, "mention"), counted(found.documents, "document"))
    return Documents(adopt(found.ordered, settings.input, (), STANDARD, origin), found.outcomes, settings)


def with_former_mentions(stored: StoredRun, documents: Documents | None, removals: Removals | None) -> Removals | None:
    """The removals, and the mentions that changed documents no longer have. The documents' digest covers those.

    One that can no longer be read, such as a half-copied file, keeps its mentions and so their constraints.
    """
    rows = stored.table("mentions")
    if not documents or "doc_id" not in rows.schema.names:
        return removals
    is_linked = SIDE in rows.schema.names
    rows = rows.select("mention_id", "doc_id", *(SIDE, OWN_ID) * is_linked)
    rows = of_side(rows, "left") if is_linked else rows
    rows = picked(rows, keys_of(were_read(documents.outcomes), _DOCUMENT_KEYS).cache(), "inner", _DOCUMENT_KEYS)
    staying = keys_of(documents.mentions.rows.select("mention_id")).cache()
    keys = keys_of(picked(rows, staying, "anti", hashed(OWN_ID if is_linked else "mention_id"))).cache()
    if removals:
        return replace(removals, keys=distinct(removals.keys.union(keys)))
    return Removals(keys, None) if keys.count() else None


def write_documents(
    draft: Draft, engine: Engine, documents: Documents | None, stored: StoredRun | None = None
) -> dict[str, Any]:
    """Write the table, if the run has documents, once the mentions are written. Returns entries for the manifest."""
    tables = [documents.outcomes] if documents else []
    if stored and SOURCES in stored.run.tables:
        earlier = stored.table(SOURCES)
        if documents:
            earlier = _other_than(earlier, were_read(documents.outcomes))
            tables = [_other_than(documents.outcomes, earlier)]
        tables.append(earlier)
    if not tables:
        return {}
    rows = tables[0].union(*tables[1:])
    if stored:
        rows = _without_removed(rows, engine.read_parquet(draft.table("mentions")))
    counts = count_outcomes(rows.write(draft.table(SOURCES)))
    return {"documents": {name: count for name, count in counts.items() if name != "mentions"}}


def _without_removed(documents: Dataset, mentions: Dataset) -> Dataset:
    """A document that loses a mention loses its spans, which say where that stood. With the last, it is forgotten."""

    def tally(table: pa.Table) -> pa.Table:
        return pa.table(pc.value_counts(table["doc_id"]).flatten(), schema=_LEFT)

    def erased(table: pa.Table) -> pa.Table:
        left = values(table["left"].fill_null(0))
        is_whole = left == values(table["mentions"])
        spans = pc.if_else(is_whole, table["annotations"], None)
        return with_columns(table, DOCUMENTS, annotations=spans).filter(is_whole | (left > 0))

    ids = mentions.select("doc_id" if "doc_id" in mentions.schema.names else "mention_id")
    ids = retyped(ids, _LEFT.remove(1))  # a table's run gains the column only with a mention
    left = grouped(where(ids, lambda table: table[0].is_valid()), _DOCUMENT_KEYS, tally, _LEFT)
    return looked_up(documents, "doc_id", left, "doc_id", {"left": "left"}).map(erased, DOCUMENTS)


def _other_than(documents: Dataset, others: Dataset) -> Dataset:
    return picked(documents, keys_of(others, _DOCUMENT_KEYS).cache(), "anti", _DOCUMENT_KEYS)


def _listed(folder: str) -> list[Listed]:
    if (listed := list_documents(folder)) is None:
        raise InputError(f"{shown(folder)}: holds tables, where documents were expected. Move them elsewhere.")
    return listed


def _check_same_model(stored: StoredRun, now: ExtractSettings, out: str) -> None:
    stored.check_apart_from(out)
    if (was := stored.settings.extract).revision and (full_name(now.model), now.revision) != (was.model, was.revision):
        raise InputError(
            f'The run\'s names were found by "{was.model}" at revision {was.revision}. Take extract.model and '
            "extract.revision out of --config, or resolve all the documents again with --ids-from."
        )


def _new_or_changed(engine: Engine, listed: list[Listed], settings: Settings, before: Dataset) -> list[Listed]:
    """One that could not be read counts as new, so that it is named each time."""

    def versions(table: pa.Table) -> np.ndarray:
        return row_hashes(table.select(["doc_id", "checksum"]))

    read = keys_of(were_read(before.select("doc_id", "checksum", "fault")), versions).cache()
    texts = file_texts(engine, listed, settings, False, BATCH_BYTES).select("doc_id", "checksum", "number")
    numbers = picked(texts, read, "anti", versions).select("number").collect()["number"].to_pylist()
    log.info(
        "Documents: %s new, changed or unread, %s unchanged.", f"{len(numbers):,}", f"{len(listed) - len(numbers):,}"
    )
    return [listed[number] for number in sorted(numbers)]


def _finished(out: str) -> RunFolder | None:
    with suppress(InputError):  # whatever else is there is refused in its turn
        (run := open_run(out)).table(SOURCES)
        return run
    return None


def _tagged_alike(run: RunFolder, settings: ExtractSettings) -> bool:
    revision = run.manifest["settings"].get("extract", {}).get("revision")
    return SOURCES in run.tables and (run.manifest["version"], revision) == (__version__, settings.revision)


def _check_free(out: str, overwrite: bool, inputs: Sequence[str]) -> None:
    """Refuse now, and not after the model's work. A run that lacks some of these documents is not this one."""
    check_place(folder := Location.at(out), inputs)
    if not overwrite and set(folder.names()) - {UNFINISHED}:
        raise InputError(
            f"{folder} is not empty, and is not a run of these documents. Add --overwrite to replace it, choose "
            "another --out, or use update."
        )
