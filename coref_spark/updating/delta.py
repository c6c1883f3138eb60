"""What a batch and a list of removals change in the stored mentions."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import Column, Mentions
from coref_spark.columns.given import Given
from coref_spark.columns.mention_ids import content_hashes
from coref_spark.engines.dataset import Dataset, Engine, any_row
from coref_spark.errors import InputError
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.input import InputSettings
from coref_spark.tables.keyed import KEYS, keys_of, mention_keys, picked
from coref_spark.tables.portable import TEXT
from coref_spark.tables.recasting import alike
from coref_spark.updating.patching import patched, without_rows
from coref_spark.updating.removals import Removals

log = logging.getLogger(__name__)
Compositions = Mapping[str, Sequence[Column]]
"""For each given table, the columns of its mentions that are made of others."""
_CONTENTS = pa.schema([("key", pa.int64()), ("content", pa.int64()), ("mention_id", TEXT)])
_STORED = pa.schema([("key", pa.int64()), ("stored_content", pa.int64()), ("stored_id", TEXT)])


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
    """How many mentions are `added`, `replaced`, `removed`, and `unchanged` (in the batch, but stored already)."""
    given: dict[str, Given]
    """The tables as they are given afterwards."""
    rows: Dataset
    """All mentions afterwards."""
    relabelled: bool
    """Whether a row is given otherwise and understood as before, as when only its `entity_id` differs."""
    rewired: Dataset | None = None
    """The keys of the mentions that gain or lose an edge, if any does."""

    @classmethod
    def none(cls, engine: Engine, rows: Dataset) -> "Delta":
        counts, nothing = dict.fromkeys(("added", "replaced", "removed"), 0), engine.distribute(KEYS.empty_table())
        return cls(rows, engine.distribute(rows.schema.empty_table()), nothing, keys_of(rows), counts, {}, rows, False)

    @property
    def size(self) -> int:
        return self.counts["added"] + self.counts["replaced"] + self.counts["removed"]

    @property
    def only_adds(self) -> bool:
        return self.size == self.counts["added"]


def compare(
    stored: StoredRun,
    given: dict[str, Given],
    batch: Mentions | None,
    removals: Removals | None,
    composed: Compositions,
    settings: InputSettings,
) -> Delta:
    """A mention that is both in the batch and among the removals is removed."""
    rows = stored.table("mentions")
    known, nothing = keys_of(rows.select("mention_id")).cache(), stored.engine.distribute(KEYS.empty_table())
    removed = known.join(removals.keys, "key", "inner").cache() if removals else nothing
    if removals:
        unknown = removals.keys.join(removed, "key", "anti")
        _warn_of_unknown(removals, unknown.join(keys_of(batch.rows), "key", "anti") if batch else unknown)
        batch = batch and _without(batch, removals)
    patches = {
        side: patched(given[side], rows, later, batch, composed[side], settings)
        for side, later in (batch.given if batch and batch.count else {}).items()
        if batch
    }
    given = given | {side: patch.given for side, patch in patches.items() if patch}
    rows, *edits = alike(rows, *(patch.rows for patch in patches.values() if patch))
    edited = stored.engine.distribute(rows.schema.empty_table()).union(*edits).cache()
    again = known.join(keys_of(edited).cache(), "key", "inner").cache()
    same = _unchanged(picked(rows, again, "inner"), edited) if (met := again.count()) else nothing
    counts = {"added": edited.count() - met, "removed": removed.count(), "replaced": met - same.count()}
    counts["unchanged"] = (batch.count if batch else 0) - counts["added"] - counts["replaced"]
    arriving, leaving = picked(edited, same, "anti").cache(), again.join(same, "key", "anti").union(removed).cache()
    if counts["removed"]:
        given = {side: without_rows(table, removed) for side, table in given.items()}
    kept = picked(rows, again.union(removed).cache(), "anti") if met or counts["removed"] else rows
    live = known.join(leaving, "key", "anti").union(keys_of(arriving))
    return Delta(rows, arriving, leaving, live, counts, given, kept.union(edited), same.count() > 0)


def _without(batch: Mentions, removals: Removals) -> Mentions:
    rows = picked(batch.rows, removals.keys, "anti").cache()
    if left_out := batch.count - rows.count():
        log.warning("Mentions of the batch that are to be removed, and are left out: %d.", left_out)
    return replace(batch, rows=rows, count=batch.count - left_out)


def _warn_of_unknown(removals: Removals, unknown: Dataset) -> None:
    """An unknown id is no error, since the same removals may be sent twice."""
    if count := (unknown := unknown.cache()).count():
        row = any_row(picked(removals.rows, unknown, "inner")) if removals.rows else None
        example = f', such as "{row["mention_id"][:200]}"' if row else ""
        log.warning("Ids to remove that no mention has: %d%s.", count, example)


def _unchanged(stored: Dataset, batch: Dataset) -> Dataset:
    before = stored.map(partial(_contents, _STORED), _STORED)
    return batch.map(partial(_contents, _CONTENTS), _CONTENTS).join(before, "key", "inner").map(_equal, KEYS).cache()


def _contents(schema: pa.Schema, table: pa.Table) -> pa.Table:
    return pa.table([mention_keys(table), content_hashes(table), table["mention_id"]], schema=schema)


def _equal(table: pa.Table) -> pa.Table:
    for clash in table.filter(pc.not_equal(table["mention_id"], table["stored_id"])).slice(0, 1).to_pylist():
        raise InputError(
            f'mention_id "{clash["mention_id"]}" has the same 64-bit hash as the stored "{clash["stored_id"]}". '
            "Change one of them."
        )
    return table.filter(pc.equal(table["content"], table["stored_content"])).select(["key"])
