"""What a batch and a list of removals change in the stored mentions."""

import logging
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns import Mentions
from coref_spark.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values, whole
from coref_spark.reading.identity import content_hashes
from coref_spark.reading.places import Placed, Places
from coref_spark.reading.portable import TEXT, common_type, converted
from coref_spark.reading.tables import adopt, open_table
from coref_spark.settings.input import InputSettings
from coref_spark.updating.keyed import KEYS, distinct, keys_of, mention_keys, picked

log = logging.getLogger(__name__)
_CONTENTS = pa.schema([("key", pa.int64()), ("content", pa.int64()), ("mention_id", TEXT)])
_STORED = pa.schema([("key", pa.int64()), ("stored_content", pa.int64()), ("stored_id", TEXT)])


@dataclass(frozen=True)
class Removals:
    keys: Dataset
    """Distinct."""
    digest: str | None
    rows: Dataset | None = None
    """With each `mention_id` as it was written, for messages."""


@dataclass(frozen=True)
class Delta:
    stored: Dataset
    """The earlier run's rows, with the columns and types of `arriving`."""
    arriving: Dataset
    """The rows that are new, or that replace others."""
    leaving: Dataset
    """The keys of the stored rows that are removed or replaced."""
    live: Dataset
    """The keys of all mentions afterwards."""
    counts: dict[str, int]
    """Of the mentions `added`, `replaced`, `removed` and `unchanged`: those of the batch that were stored already."""

    @property
    def size(self) -> int:
        return self.counts["added"] + self.counts["replaced"] + self.counts["removed"]

    @property
    def only_adds(self) -> bool:
        return self.size == self.counts["added"]

    @property
    def rows(self) -> Dataset:
        return (self.stored if self.only_adds else picked(self.stored, self.leaving, "anti")).union(self.arriving)


def read_removals(engine: Engine, source: str | None, settings: InputSettings) -> Removals | None:
    """The ids in a file, folder, glob or catalog table. They may be headed as they are in the mentions."""
    if source is None:
        return None
    return _removals(open_table(engine, source, InputSettings(columns=settings.columns), ["mention_id"]))


def understand_removals(rows: Dataset, settings: InputSettings, origin: str = "the removals") -> Removals:
    """As `read_removals`, for rows of any Arrow types."""
    return _removals(adopt(rows, InputSettings(columns=settings.columns), ["mention_id"], [], origin))


def compare(engine: Engine, stored: Dataset, batch: Mentions | None, removals: Removals | None) -> Delta:
    """A mention that is both in the batch and among the removals is removed."""
    known, nothing = keys_of(stored.select("mention_id")).cache(), engine.distribute(KEYS.empty_table())
    arriving = batch.rows if batch and batch.count else engine.distribute(stored.schema.empty_table())
    stored, arriving = alike(stored, arriving)
    removed = nothing
    if removals:
        removed = known.join(removals.keys, "key", "inner").cache()
        _warn_of_unknown(removals, removals.keys.join(removed, "key", "anti").join(keys_of(arriving), "key", "anti"))
        arriving = picked(arriving, removals.keys, "anti").cache()
        if batch and (left_out := batch.count - arriving.count()):
            log.warning("Mentions of the batch that are to be removed, and are left out: %d.", left_out)
    again = known.join(keys_of(arriving).cache(), "key", "inner").cache()
    counts = {"added": arriving.count() - again.count(), "removed": removed.count()}
    same = _unchanged(picked(stored, again, "inner"), arriving) if again.count() else nothing
    arriving, leaving = picked(arriving, same, "anti").cache(), again.join(same, "key", "anti").union(removed).cache()
    counts |= {"replaced": again.count() - same.count(), "unchanged": same.count()}
    return Delta(stored, arriving, leaving, known.join(leaving, "key", "anti").union(keys_of(arriving)), counts)


def _warn_of_unknown(removals: Removals, unknown: Dataset) -> None:
    """It is no error, since the same removals may be sent twice."""
    if count := (unknown := unknown.cache()).count():
        found = picked(removals.rows, unknown, "inner").collect(1)["mention_id"].to_pylist() if removals.rows else []
        example = f', such as "{found[0][:200]}"' if found else ""
        log.warning("Ids to remove that no mention has: %d%s.", count, example)


def _removals(placed: Placed) -> Removals:
    rows = placed.rows.select("mention_id", placed.rows.schema.names[-1]).cache()
    keys = distinct(keys_of(rows, partial(_checked_keys, placed.places)))
    totals = keys.sum(_tally_keys, 3).tolist()
    return Removals(keys, "-".join(f"{total:x}" for total in totals) if totals[0] else None, rows)


def _checked_keys(places: Places, table: pa.Table) -> np.ndarray:
    if (row := pc.index(pc.utf8_trim_whitespace(whole(table["mention_id"]).fill_null("")), "").as_py()) >= 0:
        raise InputError(
            f"{places.describe(table[-1][row].as_py())}: mention_id is empty. Give one, or delete the row."
        )
    return mention_keys(table)


def _tally_keys(table: pa.Table, totals: np.ndarray) -> None:
    keys = values(table["key"])
    totals += [len(keys), (keys & 0xFFFFFFFF).sum(), (keys >> 32 & 0xFFFFFFFF).sum()]


def alike(stored: Dataset, batch: Dataset) -> tuple[Dataset, Dataset]:
    """Both with every column of either, in a type that holds the values of both."""
    sides = (stored.schema, batch.schema)
    names = dict.fromkeys([*stored.schema.names, *batch.schema.names])
    schema = pa.schema(
        [(name, common_type(side.field(name).type for side in sides if name in side.names)) for name in names]
    )
    first, second = (
        rows if rows.schema == schema else rows.map(partial(_conformed, schema), schema) for rows in (stored, batch)
    )
    return first, second


def _conformed(schema: pa.Schema, table: pa.Table) -> pa.Table:
    present = set(table.column_names)
    columns = [
        converted(table[field.name], field.type) if field.name in present else pa.nulls(len(table), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def _unchanged(stored: Dataset, batch: Dataset) -> Dataset:
    before = stored.map(partial(_contents, _STORED), _STORED)
    return batch.map(partial(_contents, _CONTENTS), _CONTENTS).join(before, "key", "inner").map(_equal, KEYS).cache()


def _contents(schema: pa.Schema, table: pa.Table) -> pa.Table:
    contents = content_hashes(table.append_column("", pa.nulls(len(table))))
    return pa.table([mention_keys(table), contents, table["mention_id"]], schema=schema)


def _equal(table: pa.Table) -> pa.Table:
    for clash in table.filter(pc.not_equal(table["mention_id"], table["stored_id"])).slice(0, 1).to_pylist():
        raise InputError(
            f'mention_id "{clash["mention_id"]}" has the same 64-bit hash as the stored "{clash["stored_id"]}". '
            "Change one of them."
        )
    return table.filter(pc.equal(table["content"], table["stored_content"])).select(["key"])
