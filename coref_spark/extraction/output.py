"""Writing the mentions without harm to a file that is already there."""

import logging

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.kernels.hashing import hash_strings
from coref_spark.settings.input import InputSettings
from coref_spark.store.folder import Location
from coref_spark.tables.portable import TEXT, as_text
from coref_spark.tables.reading import read_table
from coref_spark.tables.writing import write_table

log = logging.getLogger(__name__)


def write_mentions(engine: Engine, rows: Dataset, uri: str, overwrite: bool) -> None:
    """A file with these very rows is left as it is. Any other needs `overwrite`."""
    target = Location.at(uri)
    if overwrite or not target.exists():
        write_table(rows, uri)
    elif _holds(engine, uri, rows):
        log.info("%s already holds these mentions.", target)
    else:
        raise InputError(f"{target} exists, and does not hold these mentions. Add --overwrite, or give another --out.")


def _holds(engine: Engine, uri: str, rows: Dataset) -> bool:
    try:
        stored = read_table(engine, uri, InputSettings(), rows.schema.names)
    except InputError:
        return False
    if len(stored.schema) != len(rows.schema):
        return False
    return bool((stored.select(*rows.schema.names).sum(_digest, 2) == rows.sum(_digest, 2)).all())


def _digest(batch: pa.Table, total: np.ndarray) -> None:
    """Ignores what writing a CSV file changes: an apostrophe before a formula, and white space."""
    cells = [pc.utf8_trim(as_text(column).fill_null(""), "' \t\r\n") for column in batch.columns]
    hashes = hash_strings(pc.binary_join_element_wise(*cells, pa.scalar("\x1f", TEXT)))
    total += [len(batch), (hashes >> 32).sum()]
