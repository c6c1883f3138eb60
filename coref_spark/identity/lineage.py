"""Retired entity ids, each with the id that its mentions have today."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset
from coref_spark.errors import InputError
from coref_spark.kernels.hashing import hash_strings
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.portable import TEXT
from coref_spark.uris import shown

LINEAGE = pa.schema([("entity_id", TEXT), ("successor_id", TEXT)])
_KEYED = LINEAGE.append(pa.field("key", pa.int64()))
_ONWARD = pa.schema([("key", pa.int64()), ("retired", TEXT), ("onward", TEXT)])


def extend_lineage(lineage: Dataset, changes: Dataset) -> Dataset:
    """Add the ids that `changes` retires. Rows that led to one of them get its successor, so no chain forms."""
    retired = changes.map(_retired, LINEAGE).cache()
    return (
        lineage.map(_keyed, _KEYED).join(retired.map(_onward, _ONWARD), "key").map(_redirected, LINEAGE).union(retired)
    )


def follow_ids(stored: StoredRun, entity_ids: Sequence[str]) -> list[str | None]:
    """The present id of each: itself, its successor, or None where all its mentions were removed."""
    having = partial(_having, pa.array(entity_ids, TEXT))
    live = stored.table("entities").select("entity_id")
    present = {entity: entity for entity in live.map(having, live.schema).collect()["entity_id"].to_pylist()}
    retired = stored.table("lineage").map(having, LINEAGE).collect()
    present |= zip(retired["entity_id"].to_pylist(), retired["successor_id"].to_pylist(), strict=True)
    for entity in entity_ids:
        if entity not in present:
            raise InputError(
                f'{shown(stored.run.uri)}: no entity has or had the id "{entity[:200]}". '
                "Give an entity_id of this run, or of one that it was updated from."
            )
    return [present[entity] for entity in entity_ids]


def _retired(changes: pa.Table) -> pa.Table:
    changes = changes.filter(pc.is_in(changes["change"], pa.array(["merged", "removed"], TEXT)))
    return pa.table([changes["old_entity_id"], changes["new_entity_id"]], schema=LINEAGE)


def _keyed(table: pa.Table) -> pa.Table:
    return table.append_column("key", pa.array(hash_strings(table["successor_id"])))


def _onward(retired: pa.Table) -> pa.Table:
    return pa.table([hash_strings(retired["entity_id"]), *retired.columns], schema=_ONWARD)


def _redirected(table: pa.Table) -> pa.Table:
    successors = pc.if_else(table["retired"].is_valid(), table["onward"], table["successor_id"])
    return pa.table([table["entity_id"], successors], schema=LINEAGE)


def _having(wanted: pa.Array, table: pa.Table) -> pa.Table:
    return table.filter(pc.is_in(table["entity_id"], wanted))
