"""Rows, ids and constraints given later for one table of a link run, converted to the run's columns and ids."""

from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Dataset
from coref_spark.errors import InputError
from coref_spark.evidence.columns import Mentions
from coref_spark.evidence.mentions import understand
from coref_spark.evidence.sides import LINK_COLUMNS, SIDE, SIDES, Side
from coref_spark.linking.linkage import Linkage
from coref_spark.linking.reading import Source, open_side, read_side
from coref_spark.linking.union import projected
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.input import InputSettings
from coref_spark.tables.keyed import keys_of, picked
from coref_spark.tables.portable import TEXT, Cells

_IDS = pa.schema([("mention_id", TEXT)])


def read_batch(stored: StoredRun, linkage: Linkage, source: Source, side: Side, settings: InputSettings) -> Mentions:
    """Read more rows of one table, under the run's columns."""
    reading = linkage.readings[side]
    own = replace(settings, columns=reading.mapping | settings.columns, kinds={})
    batch, _ = read_side(open_side(stored.engine, source, side, own), own, {}, reading.columns, False)
    used = {"mention_id", *LINK_COLUMNS, *(column for columns in reading.sources.values() for column in columns)}
    rows = projected(batch.rows, linkage, side, own, [name for name in batch.described["headers"] if name not in used])
    return understand(rows, replace(settings, columns={}), stored.model.columns, batch.origin)


def update_batch(stored: StoredRun, linkage: Linkage, source: Source, side: Side, settings: InputSettings) -> Mentions:
    """As `read_batch`. A row may replace one of its own table, but never one of the other."""
    batch = read_batch(stored, linkage, source, side, settings)
    if not linkage.prefixed:
        _check_ids(stored, batch, side)
    return batch


def qualified_pairs(linkage: Linkage, constraints: Constraints) -> Constraints:
    """An id without a table's prefix belongs to the left or the right table, according to its column."""
    table = constraints.table
    for side in SIDES:
        table = table.set_column(table.column_names.index(side), side, _qualified(linkage, side, table[side]))
    return replace(constraints, table=table)


def qualified_ids(linkage: Linkage, rows: Dataset, side: Side) -> Dataset:
    return rows.select("mention_id").map(partial(_qualified_rows, linkage, side), _IDS)


def _qualified_rows(linkage: Linkage, side: Side, table: pa.Table) -> pa.Table:
    return pa.table([_qualified(linkage, side, table["mention_id"])], schema=_IDS)


def _qualified(linkage: Linkage, side: Side, ids: Cells) -> Cells:
    has_prefix = pc.or_(*(pc.starts_with(ids, linkage.prefix(each)) for each in SIDES))
    return pc.if_else(has_prefix, ids, pc.utf8_replace_slice(ids, 0, 0, linkage.prefix(side)))


def _check_ids(stored: StoredRun, batch: Mentions, side: Side) -> None:
    rows = stored.table("mentions").select("mention_id", SIDE)
    others = rows.map(lambda table: table.filter(pc.not_equal(table[SIDE], side)), rows.schema)
    for row in picked(others, keys_of(batch.rows).cache(), "inner").collect(1).to_pylist():
        raise InputError(
            f'{batch.origin}: the id "{row["mention_id"][:200]}" is that of a row of the {row[SIDE]} table, and these '
            f"rows are for the {side}. To replace that row, add --side {row[SIDE]}. Otherwise give this one another "
            "id, or link the two whole tables again."
        )
