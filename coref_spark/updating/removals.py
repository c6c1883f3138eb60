"""The mentions that a user asks to remove."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.sides import SIDE
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values, whole
from coref_spark.settings.input import InputSettings
from coref_spark.store.checksums import digest
from coref_spark.tables.headers import find_header
from coref_spark.tables.keyed import distinct, hash_sums, keys_of, mention_keys
from coref_spark.tables.provenance import Provenance
from coref_spark.tables.reading import Source, open_table


@dataclass(frozen=True)
class Removals:
    keys: Dataset
    """Each key appears once."""
    digest: str | None
    rows: Dataset | None = None
    """The rows keep each `mention_id` as it was written, for messages, and any SIDE."""
    header: str = "mention_id"
    """The header that the ids were read from, as the run spells it."""


def read_removals(
    engine: Engine, source: Source | None, settings: InputSettings, headers: Sequence[str] = ()
) -> Removals | None:
    """The ids may be headed as they are in the mentions. After `link`, `headers` are those of the two tables' ids."""
    if source is None:
        return None
    opened = partial(open_table, engine, source, optional=["mention_id", SIDE], origin="the removals")
    found: list[str] = []
    if headers and "mention_id" not in (table := opened(InputSettings())).names:
        origin = table.provenance.origin
        if len(found := [one for one in dict.fromkeys(headers) if find_header(one, table.names, origin)]) > 1:
            raise InputError(f"{origin} has the id columns of both tables. Keep one, or give mention_id.")
    table = opened(InputSettings(columns={"mention_id": found[0]} if found else settings.columns), ["mention_id"])
    rows = table.select("mention_id", *{SIDE} & set(table.names)).cache()
    keys = distinct(keys_of(rows, partial(_checked_keys, table.provenance)))
    sums = hash_sums(keys, lambda batch: values(batch["key"]))
    return Removals(keys, digest(sums) if any(sums) else None, rows, *found)


def _checked_keys(provenance: Provenance, table: pa.Table) -> np.ndarray:
    ids = pc.utf8_trim_whitespace(whole(table["mention_id"]).fill_null(""))
    if (row := pc.index(ids, "").as_py()) >= 0:
        raise InputError(f"{provenance.of_row(table, row)}: mention_id is empty. Give one, or delete the row.")
    return mention_keys(table)
