"""Running the named-entity model over many texts, none of which it reads twice, even after an interruption."""

import json
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coref_spark.engines.dataset import Dataset, Engine, with_columns
from coref_spark.extraction.ner import recognise
from coref_spark.extraction.progress import progress_bar
from coref_spark.extraction.sources import TEXTS
from coref_spark.extraction.tagger import load_tagger, revision_of
from coref_spark.kernels.buffers import values
from coref_spark.settings.extract import ExtractSettings
from coref_spark.store.folder import Location
from coref_spark.tables.portable import TEXT
from coref_spark.wording import counted

log = logging.getLogger(__name__)
SAVED_CHARS = 1 << 14
"""A worker saves its spans after so much text, which takes the default model a few seconds."""
TAGGED = pa.schema([("checksum", pa.int64()), ("annotations", TEXT)])


@dataclass(frozen=True)
class Journal:
    """What the model has already found, by the checksum of each text."""

    folder: str | None = None
    """Where workers save more. The name of each file starts with the number of characters that it covers."""
    earlier: Sequence[Dataset] = ()
    """Tables with the columns of TAGGED, by the same model."""
    check: Callable[[], None] = lambda: None
    """Called before anything is saved, to refuse the folder."""


def pinned(settings: ExtractSettings) -> ExtractSettings:
    """With the model as every worker, and every later update, is to find it."""
    model = os.path.abspath(settings.model) if os.path.isdir(settings.model) else settings.model
    return replace(settings, model=model, revision=revision_of(model, settings.revision))


@contextmanager
def tagged(engine: Engine, texts: Dataset, settings: ExtractSettings, journal: Journal) -> Iterator[Dataset]:
    """The texts with their annotations, lazily. Compute them once, within the context, which shows the progress.

    Every document is read beforehand, so that one which is refused costs none of the model's time.
    """
    folder = Location.at(journal.folder) / settings.revision if journal.folder else None
    saved = [engine.read_parquet(folder.absolute_uri)] if folder and _saved_chars(folder) else []
    if earlier := [table.select(*TAGGED.names) for table in (*journal.earlier, *saved)]:
        known = earlier[0].union(*earlier[1:]).map_groups("checksum", _distinct, TAGGED).cache()
        others = [name for name in TEXTS.names if name != "annotations"]
        texts = texts.select(*others).join(known, "checksum").select(*TEXTS.names)
    reused, new, chars = texts.sum(_tally, 3).tolist()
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
    cells, unsaved, chars = texts["annotations"].to_pylist(), [], 0
    rows = np.flatnonzero(_untagged_chars(texts))
    for row in rows:
        text = texts["text"][row].as_py()
        cells[row] = json.dumps([span[:3] for span in recognise(load_tagger(settings.model, settings.revision), text)])
        unsaved.append({"checksum": texts["checksum"][row].as_py(), "annotations": cells[row]})
        if ((chars := chars + len(text)) >= SAVED_CHARS or row == rows[-1]) and folder:
            pq.write_table(pa.Table.from_pylist(unsaved, TAGGED), sink := pa.BufferOutputStream())
            name = f"{chars}-{texts['number'][row]}-{unsaved[0]['checksum']:x}.parquet"
            (Location.at(folder) / name).write(sink.getvalue().to_pybytes())
            unsaved, chars = [], 0
    return with_columns(texts, TEXTS, annotations=pa.array(cells, TEXT))


def _untagged_chars(texts: pa.Table) -> np.ndarray:
    return values(pc.utf8_length(texts["text"])) * values(texts["annotations"].is_null())


def _tally(texts: pa.Table, totals: np.ndarray) -> None:
    chars = _untagged_chars(texts)
    totals += [len(texts) - texts["annotations"].null_count, np.count_nonzero(chars), chars.sum()]


def _saved_chars(folder: Location) -> int:
    return sum(int(name.partition("-")[0]) for name in folder.names() if name.endswith(".parquet"))


def _distinct(table: pa.Table) -> pa.Table:
    return table.take(np.unique(values(table["checksum"]), return_index=True)[1])
