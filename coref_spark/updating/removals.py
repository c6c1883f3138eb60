"""The mentions that a user asks to remove."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.sides import SIDE
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values, whole
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import find_header
from coref_spark.tables.keyed import distinct, keys_of, mention_keys
from coref_spark.tables.provenance import Provenance, Traced
from coref_spark.tables.reading import adopt, open_table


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
    engine: Engine, source: str | Dataset | None, settings: InputSettings, headers: Sequence[str] = ()
) -> Removals | None:
    """The ids in a file, folder, glob, catalog table or dataset. They may be headed as they are in the mentions.

    After `link`, `headers` are those of the two tables' ids.
    """

    def opened(columns: dict[str, str], required: Sequence[str]) -> Traced:
        if isinstance(source, str):
            return open_table(engine, source, InputSettings(columns=columns), required, ["mention_id", SIDE])
        assert source is not None
        return adopt(source, InputSettings(columns=columns), required, ["mention_id", SIDE], "the removals")

    if source is None:
        return None
    if headers and "mention_id" not in (table := opened({}, ())).names:
        found = [one for one in dict.fromkeys(headers) if find_header(one, table.names, table.provenance.origin)]
        if len(found) > 1:
            raise InputError(
                f"{table.provenance.origin} has the id columns of both tables. Keep one, or give mention_id."
            )
        if found:
            return replace(_removals(opened({"mention_id": found[0]}, ["mention_id"])), header=found[0])
    return _removals(opened(settings.columns, ["mention_id"]))


def understand_removals(rows: Dataset, settings: InputSettings, origin: str = "the removals") -> Removals:
    """As `read_removals`, for rows of any Arrow types."""
    return _removals(adopt(rows, InputSettings(columns=settings.columns), ["mention_id"], [], origin))


def _removals(traced: Traced) -> Removals:
    rows = traced.select("mention_id", *{SIDE} & set(traced.names)).cache()
    keys = distinct(keys_of(rows, partial(_checked_keys, traced.provenance)))
    count, low, high = keys.sum(_tally_keys, 3).tolist()
    return Removals(keys, f"{count:x}-{low:x}-{high:x}" if count else None, rows)


def _checked_keys(provenance: Provenance, table: pa.Table) -> np.ndarray:
    ids = pc.utf8_trim_whitespace(whole(table["mention_id"]).fill_null(""))
    if (row := pc.index(ids, "").as_py()) >= 0:
        raise InputError(f"{provenance.of_row(table, row)}: mention_id is empty. Give one, or delete the row.")
    return mention_keys(table)


def _tally_keys(table: pa.Table, totals: np.ndarray) -> None:
    """Count the keys, and sum their low and high 32 bits apart, so that the sums cannot overflow."""
    keys = values(table["key"])
    totals += [len(keys), (keys & 0xFFFFFFFF).sum(), (keys >> 32 & 0xFFFFFFFF).sum()]
