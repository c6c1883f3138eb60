"""From documents to mentions, by the one way of finding them that was asked for."""

import logging
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.given import row_hashes
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.extraction import Extraction, Method, extract_mentions
from coref_spark.extraction.name_list import read_names
from coref_spark.extraction.tagging import Journal
from coref_spark.settings import Settings
from coref_spark.settings.input import InputSettings
from coref_spark.store.folder import Location
from coref_spark.tables.keyed import hash_sums
from coref_spark.tables.portable import as_text
from coref_spark.tables.reading import read_table
from coref_spark.tables.writing import check_destination, write_table
from coref_spark.uris import absolute, shown

log = logging.getLogger(__name__)


def extract(
    engine: Engine,
    documents: str | Dataset,
    method: Method,
    settings: Settings,
    out: str | None,
    overwrite: bool = False,
) -> Extraction:
    """The mentions, which are also written to `out` if there is one. A file with these very rows is left as it is."""
    if out is not None:
        check_destination(out, [source for source in (documents, method.names) if isinstance(source, str)])
        if Location.at(out).exists() and not overwrite:
            log.warning("%s exists. Without --overwrite, it will only be compared with what is found.", shown(out))
    chosen = replace(settings.extract, model=method.ner, revision="") if method.ner else settings.extract
    types = tuple(method.types) or settings.extract.types * method.gives_types
    settings, journal = replace(settings, extract=replace(chosen, types=types)), Journal(out and _beside(out))
    origin = shown(documents) if isinstance(documents, str) else "the DataFrame"
    log.info("Looking for mentions in %s (%s).", origin, engine.name)
    if isinstance(method.names, str) and method.names:
        method = replace(method, names=read_names(engine, method.names, settings))
    found = extract_mentions(engine, documents, method, settings, out, journal)
    if found.unread:  # a table may have no rows
        found.check_read(origin)
    if out is not None:
        _write(engine, found.rows, Location.at(out), overwrite)
        Location.at(_beside(out)).delete()
    if not found.mentions:
        log.warning("No mention was found%s.", f" with a type among {', '.join(types)}" if types else "")
    return found


def _write(engine: Engine, rows: Dataset, target: Location, overwrite: bool) -> None:
    if overwrite or not target.exists():
        write_table(rows, target.uri)
    elif _holds(engine, target.uri, rows):
        log.info("%s already holds these mentions.", target)
    else:
        raise InputError(f"{target} exists, and does not hold these mentions. Add --overwrite, or give another --out.")


def _beside(out: str) -> str:
    """The hidden folder from which an interrupted run of the model resumes."""
    return re.sub(r"([^/\\?]+\.\w+)(\?\w+=.*)?$", r".\1.unfinished\2", absolute(out), count=1)


def _holds(engine: Engine, uri: str, rows: Dataset) -> bool:
    """The files' bytes cannot be compared, since the order of the rows depends on the engine."""

    def hashes(batch: pa.Table) -> np.ndarray:
        """They ignore white space, which reading a CSV file may trim."""
        return row_hashes(pa.table([*map(pc.utf8_trim_whitespace, map(as_text, batch.columns))], batch.column_names))

    with suppress(InputError):
        if len((stored := read_table(engine, uri, InputSettings(), rows.schema.names)).schema) == len(rows.schema):
            return hash_sums(stored.select(*rows.schema.names), hashes) == hash_sums(rows, hashes)
    return False
