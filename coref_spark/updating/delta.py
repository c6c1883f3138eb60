"""What a batch and a list of removals change in the stored mentions."""

import logging
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.evidence.columns import Mentions
from coref_spark.evidence.mention_ids import content_hashes
from coref_spark.tables.keyed import KEYS, alike, keys_of, mention_keys, picked
from coref_spark.tables.portable import TEXT
from coref_spark.updating.removals import Removals

log = logging.getLogger(__name__)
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
    rewired: Dataset | None = None
    """The keys of the mentions that gain or lose an edge, if any does."""

    def with_edges_at(self, keys: Dataset) -> "Delta":
        return replace(self, rewired=keys) if keys.count() else self

    @property
    def size(self) -> int:
        return self.counts["added"] + self.counts["replaced"] + self.counts["removed"]

    @property
    def only_adds(self) -> bool:
        return self.size == self.counts["added"]

    @property
    def rows(self) -> Dataset:
        return (self.stored if self.only_adds else picked(self.stored, self.leaving, "anti")).union(self.arriving)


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
    """An unknown id is no error, since the same removals may be sent twice."""
    if count := (unknown := unknown.cache()).count():
        found = picked(removals.rows, unknown, "inner").collect(1)["mention_id"].to_pylist() if removals.rows else []
        example = f', such as "{found[0][:200]}"' if found else ""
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
