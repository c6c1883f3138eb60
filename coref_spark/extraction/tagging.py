"""Running the named-entity model over many texts, none of which it reads twice, even after an interruption."""

import json
import logging
import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coref_spark.engines.dataset import Dataset, Engine, with_columns
from coref_spark.extraction.ner import passages, recognise
from coref_spark.extraction.progress import progress_bar
from coref_spark.extraction.sources import TEXTS
from coref_spark.extraction.tagger import load_tagger, revision_of
from coref_spark.kernels.buffers import values
from coref_spark.settings.extract import ExtractSettings
from coref_spark.store.folder import Location
from coref_spark.tables.keyed import totals
from coref_spark.tables.portable import TEXT
from coref_spark.wording import counted

log = logging.getLogger(__name__)
PASSAGE_CHARS = 1 << 14
"""A worker saves its spans after so much text, which takes the default model a few seconds."""
_SAVED = pa.schema([("checksum", pa.int64()), ("annotations", TEXT), ("start", pa.int64()), ("stop", pa.int64())])
"""The spans of one passage of a text."""
_KNOWN = pa.schema([("checksum", pa.int64()), ("known", TEXT), ("stop", pa.int64())])
"""Those of a text from its start on."""
_WHOLE = 1 << 62


@dataclass(frozen=True)
class Journal:
    """What the model has already found, by the checksum of each text."""

    folder: str | None = None
    """Where workers save more. The name of each file starts with the number of characters that it covers."""
    earlier: Sequence[Dataset] = ()
    """Tables with the `annotations` of whole texts, by the same model."""
    check: Callable[[], None] = lambda: None
    """Called before anything is saved, to refuse the folder."""


def pinned(settings: ExtractSettings) -> ExtractSettings:
    """With the model as every worker, and every later update, is to find it."""
    return replace(settings, model=full_name(settings.model), revision=revision_of(settings.model, settings.revision))


def full_name(model: str) -> str:
    return os.path.abspath(model) if os.path.isdir(model) else model


@contextmanager
def tagged(engine: Engine, texts: Dataset, settings: ExtractSettings, journal: Journal) -> Iterator[Dataset]:
    """The texts with their annotations, lazily. Compute them once, within the context, which shows the progress.

    Every document is read beforehand, so that one which is refused costs none of the model's time.
    """
    folder = Location.at(journal.folder) / settings.revision if journal.folder else None
    saved = [table.select("checksum", "annotations").map(_as_passages, _SAVED) for table in journal.earlier]
    saved += [engine.read_parquet(folder.absolute_uri)] if folder and _saved_chars(folder) else []
    if saved:
        texts = texts.join(saved[0].union(*saved[1:]).map_groups("checksum", _joined, _KNOWN).cache(), "checksum")
    reused, new, chars = totals(texts, _work_left, 3)
    if reused:
        log.info("The names in %s were found before.", counted(reused, "document"))
    annotated = texts.map(partial(_tag, settings, folder.absolute_uri if folder else None), TEXTS)
    if not new or not folder:
        yield annotated
        return
    journal.check()
    folder.create()
    log.info("Reading %s with %s.", counted(new, "document"), settings.model)
    before = _saved_chars(folder)
    with progress_bar("Finding names", chars, lambda: _saved_chars(folder) - before):
        yield annotated


def _tag(settings: ExtractSettings, folder: str | None, texts: pa.Table) -> pa.Table:
    cells, unsaved = [], []
    for row in texts.to_pylist():
        text, spans = row["text"], json.loads(row.get("known") or "[]")
        for start, stop in passages(text, row.get("stop") or 0, PASSAGE_CHARS):
            found = recognise(load_tagger(settings.model, settings.revision), text[start:stop])
            spans += (new := [(start + span.start, start + span.end, span.entity_type) for span in found])
            unsaved.append({"checksum": row["checksum"], "annotations": json.dumps(new), "start": start, "stop": stop})
            if _chars(unsaved) >= PASSAGE_CHARS:
                _save(folder, unsaved)
                unsaved = []
        cells.append(json.dumps(spans) if text else None)
    _save(folder, unsaved)
    return with_columns(texts, TEXTS, annotations=pa.array(cells, TEXT))


def _save(folder: str | None, rows: list[dict[str, Any]]) -> None:
    if folder and rows:
        pq.write_table(pa.Table.from_pylist(rows, _SAVED), sink := pa.BufferOutputStream(), write_page_checksum=True)
        (Location.at(folder) / f"{_chars(rows)}-{uuid.uuid4().hex}.parquet").write(sink.getvalue().to_pybytes())


def _chars(rows: list[dict[str, Any]]) -> int:
    return sum(row["stop"] - row["start"] for row in rows)


def _work_left(texts: pa.Table) -> list[Any]:
    """The texts that are done, those that are not, and the characters that are left."""
    done = values(texts["stop"].fill_null(0)) if "stop" in texts.column_names else 0
    left = np.maximum((lengths := values(pc.utf8_length(texts["text"]))) - done, 0)
    return [np.count_nonzero(lengths) - np.count_nonzero(left), np.count_nonzero(left), left.sum()]


def _saved_chars(folder: Location) -> int:
    return sum(int(name.partition("-")[0]) for name in folder.names() if name.endswith(".parquet"))


def _as_passages(whole: pa.Table) -> pa.Table:
    whole = whole.drop_null()
    return with_columns(whole, _SAVED, start=np.zeros(len(whole), np.int64), stop=np.full(len(whole), _WHOLE))


def _joined(saved: pa.Table) -> pa.Table:
    """The passages that follow each other from a text's start. One that was saved twice counts once."""
    known: dict[int, tuple[list[Any], int]] = {}
    for row in saved.sort_by([("start", "ascending"), ("stop", "descending")]).to_pylist():
        spans, stop = known.get(row["checksum"], ([], 0))
        if row["start"] == stop:
            known[row["checksum"]] = spans + json.loads(row["annotations"]), row["stop"]
    rows = [{"checksum": key, "known": json.dumps(spans), "stop": stop} for key, (spans, stop) in known.items()]
    return pa.Table.from_pylist(rows, _KNOWN)
