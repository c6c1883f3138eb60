"""Each table's own ids, in constraints and removals, as those of the run."""

from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.sides import OWN_ID, SIDE, SIDES, Side
from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Dataset
from coref_spark.errors import InputError
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.keyed import distinct, hashed, keys_of, picked
from coref_spark.tables.portable import TEXT, Cells, as_text

_IDS = pa.schema([("mention_id", TEXT)])


def qualified_pairs(linkage: Linkage, constraints: Constraints) -> Constraints:
    """An id without a table's prefix belongs to the left or the right table, according to its column."""
    table = constraints.table
    for side in SIDES:
        table = table.set_column(table.column_names.index(side), side, _qualified(linkage, side, table[side]))
    return replace(constraints, table=table)


def id_headers(linkage: Linkage) -> dict[Side, str]:
    return {side: reading.headers.get("mention_id", "mention_id") for side, reading in linkage.readings.items()}


def ids_to_remove(stored: StoredRun, linkage: Linkage, rows: Dataset, header: str, side: Side | None) -> Dataset:
    """The run's ids for rows that have a `mention_id`, which was read from `header`, and may have a SIDE.

    An id is of the table that its prefix, its SIDE, `side` or the header names, or else of the only one that has it.
    """
    owners = [each for each, own in id_headers(linkage).items() if own == header != "mention_id"]
    if side and owners and side not in owners:
        raise InputError(
            f'--remove has the header "{header}" of the {owners[0]} table, and --side is {side}. Drop --side.'
        )
    side = side or (owners[0] if len(owners) == 1 else None)
    if SIDE in rows.schema.names and not side:
        rows = rows.map(partial(_with_sides, linkage), _IDS)
    rows = rows.select("mention_id")
    if side:
        ids, other = rows.map(partial(_qualified_rows, linkage, side), _IDS).cache(), SIDES[side == "left"]
        for row in picked(_rows_of(stored, other), distinct(keys_of(ids)), "inner").collect(1).to_pylist():
            raise InputError(
                f'--remove names "{row["mention_id"][:200]}", a row of the {other} table and not of the {side}. '
                "Remove the rows of one table at a time, or drop --side."
            )
        return ids
    if not linkage.prefixed:
        return rows
    left, right = (
        picked(_rows_of(stored, each), distinct(keys_of(rows)), "inner", hashed(OWN_ID)).cache() for each in SIDES
    )
    for row in picked(left, keys_of(right, hashed(OWN_ID)).cache(), "inner", hashed(OWN_ID)).collect(1).to_pylist():
        raise InputError(
            f'--remove names "{row[OWN_ID][:200]}", which both tables have. Add --side left or --side right.'
        )
    found = left.union(right)
    return picked(rows, keys_of(found, hashed(OWN_ID)).cache(), "anti").union(found.select("mention_id"))


def held_by(stored: StoredRun, side: Side | None, rows: Dataset) -> str | None:
    """One of the rows' ids that a table, or either, has as its own."""
    found = picked(_rows_of(stored, side), keys_of(rows.select("mention_id")).cache(), "inner", hashed(OWN_ID)).collect(
        1
    )
    return found[OWN_ID][0].as_py()[:200] if len(found) else None


def of_side(side: Side, table: pa.Table) -> pa.Table:
    return table.filter(pc.equal(as_text(table[SIDE]), side))


def _rows_of(stored: StoredRun, side: Side | None) -> Dataset:
    rows = stored.table("mentions").select("mention_id", SIDE, OWN_ID)
    return rows.map(partial(of_side, side), rows.schema) if side else rows


def _with_sides(linkage: Linkage, table: pa.Table) -> pa.Table:
    ids = table["mention_id"]
    for side in SIDES:
        ids = pc.if_else(pc.equal(table[SIDE], side).fill_null(False), _qualified(linkage, side, ids), ids)
    return pa.table([ids], schema=_IDS)


def _qualified_rows(linkage: Linkage, side: Side, table: pa.Table) -> pa.Table:
    return pa.table([_qualified(linkage, side, table["mention_id"])], schema=_IDS)


def _qualified(linkage: Linkage, side: Side, ids: Cells) -> Cells:
    has_prefix = pc.or_(*(pc.starts_with(ids, linkage.prefix(each)) for each in SIDES))
    return pc.if_else(has_prefix, ids, pc.utf8_replace_slice(ids, 0, 0, linkage.prefix(side)))
