"""What is given later for the tables of a link run, under the run's columns and ids: rows, removals and pairs."""

import logging
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import Column, Mentions
from coref_spark.columns.given import Given, read_given, under_headers
from coref_spark.columns.mentions import understand_again
from coref_spark.columns.sides import LINK_COLUMNS, OWN_ID, SIDE, SIDES, Side
from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Dataset, any_row, where, with_column, with_columns, with_names
from coref_spark.errors import InputError
from coref_spark.linking.linkage import Linkage, of_side
from coref_spark.linking.reading import open_side, read_side, stacked
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import ADDED, plain, without_clashes
from coref_spark.tables.keyed import distinct, hashed, keys_of, picked
from coref_spark.tables.portable import TEXT, Cells, as_text
from coref_spark.tables.provenance import Traced
from coref_spark.tables.reading import Source, as_given

log = logging.getLogger(__name__)


def read_batch(stored: StoredRun, linkage: Linkage, source: Source, side: Side, settings: InputSettings) -> Mentions:
    """Read more rows of one table, under the run's columns."""
    batch = _read(stored, linkage, source, side, settings)
    return stacked({side: batch}, linkage, replace(settings, columns={}), stored.model.columns, batch.origin)


def update_batch(
    stored: StoredRun, linkage: Linkage, source: Source, side: Side | None, settings: InputSettings
) -> Mentions:
    """As `read_batch`, or for the rows of both tables in an export. A row never replaces one of the other table."""
    given = read_given(stored.engine, stored.run)
    table = open_side(stored.engine, source, side or "left", replace(settings, columns={}))
    sources = _split(table, given) if SIDE in table.names else {side or "left": source}
    is_assumed = side is None and SIDE not in table.names and not _shows_left(table, given)
    origin = table.provenance.origin
    sides = {each: _read(stored, linkage, rows, each, settings, origin) for each, rows in sources.items()}
    for each, batch in sides.items():
        other = SIDES[each == "left"]
        if not linkage.prefixed and (taken := _held_by(stored, other, batch.rows)):
            raise InputError(
                f'{origin}: the id "{taken}" is that of a row of the {other} table, and these rows are for the {each}. '
                f"To replace that row, add --side {other}. Otherwise give this one another id, or link the two whole "
                "tables again."
            )
        if linkage.prefixed and is_assumed and (taken := _held_by(stored, None, batch.rows)):
            raise InputError(f'{origin}: the row "{taken}" could be of either table. Add --side left or --side right.')
    if is_assumed:
        log.warning("%s is taken for rows of the left table. If they are of the right one, add --side right.", origin)
    return stacked(sides, linkage, replace(settings, columns={}), stored.model.columns, origin)


def understand_tables_again(
    linkage: Linkage, given: dict[str, Given], rows: Dataset, settings: InputSettings, known: tuple[Column, ...]
) -> Mentions:
    """Each table is read again by itself, in its own notations, and lined up as it was."""
    sides = {}
    for side, reading in linkage.readings.items():
        kinds = {name: settings.kinds.get(column.holder) for name, column in given[side].columns.items()}
        chosen = {name: kind for name, kind in kinds.items() if kind and not kind.startswith("ignore")}
        own = tuple(column for column in reading.columns if column.kind != "ignored")
        own_settings = replace(settings, columns=reading.mapping, kinds=chosen)
        sides[side] = understand_again(given[side], rows, own_settings, own, own)
    return stacked(sides, linkage, replace(settings, columns={}), known, "the updated run")


def compositions(linkage: Linkage, side: Side) -> list[Column]:
    """The run's columns that one table fills from several of its own."""
    reading = linkage.readings[side]
    holders = {own[0]: name for name, own in reading.sources.items() if len(own) == 1}
    parts = {holders[one.name]: one.parts for one in reading.columns if one.parts and one.name in holders}
    parts |= {name: tuple(own) for name, own in reading.sources.items() if len(own) > 1}
    return [Column(name, "text", parts=tuple(holders.get(one, one) for one in own)) for name, own in parts.items()]


def qualified_pairs(linkage: Linkage, constraints: Constraints) -> Constraints:
    """An id without a table's prefix belongs to the left or the right table, according to its column."""
    ids = {str(side): _qualified(linkage, side, constraints.table[side]) for side in SIDES}
    return replace(constraints, table=with_columns(constraints.table, constraints.table.schema, **ids))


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

    def qualified(table: pa.Table) -> Cells:
        ids = table["mention_id"]
        for each in SIDES if SIDE in table.column_names and not side else ():
            ids = pc.if_else(pc.equal(table[SIDE], each).fill_null(False), _qualified(linkage, each, ids), ids)
        return _qualified(linkage, side, ids) if side else ids

    rows = with_column(rows, "mention_id", TEXT, qualified).select("mention_id").cache()
    keys, own_ids, other = distinct(keys_of(rows)), hashed(OWN_ID), SIDES[side == "left"]
    if side and (row := any_row(picked(_rows_of(stored, other), keys, "inner"))):
        raise InputError(
            f'--remove names "{row["mention_id"][:200]}", a row of the {other} table and not of the {side}. '
            "Remove the rows of one table at a time, or drop --side."
        )
    if side or not linkage.prefixed:
        return rows
    left, right = (picked(_rows_of(stored, each), keys, "inner", own_ids).cache() for each in SIDES)
    if row := any_row(picked(left, keys_of(right, own_ids).cache(), "inner", own_ids)):
        raise InputError(
            f'--remove names "{row[OWN_ID][:200]}", which both tables have. Add --side left or --side right.'
        )
    found = left.union(right)
    return picked(rows, keys_of(found, own_ids).cache(), "anti").union(found.select("mention_id"))


def _read(
    stored: StoredRun, linkage: Linkage, source: Source, side: Side, settings: InputSettings, origin: str = ""
) -> Mentions:
    reading = linkage.readings[side]
    own = replace(settings, columns=reading.mapping | settings.columns, kinds={})
    columns = tuple(column for column in reading.columns if column.kind != "ignored")
    return read_side(open_side(stored.engine, source, side, own, origin=origin), own, {}, columns, False)[0]


def _shows_left(table: Traced, given: dict[str, Given]) -> bool:
    """Whether the headers say that rows are of the left table. Those that say it is the right one are refused."""
    headers = {*map(plain, table.provenance.headers.values())}
    left, right = (len(headers & {*map(plain, given[side].headers.values())}) for side in SIDES)
    if right > left:
        raise InputError(
            f"{table.provenance.origin} has the headers of the right table. "
            "Add --side right, or --side left if its rows are of the left one all the same."
        )
    is_of_any_table = plain("mention_id") in headers - {*map(plain, given["left"].headers.values())}
    return left > right and not is_of_any_table


def _split(table: Traced, given: dict[str, Given]) -> dict[Side, Source]:
    """The rows of each table in an export, with its own columns and any that were added since."""
    rows = as_given(table).cache()
    sides = pa.array(SIDES, TEXT)
    if row := any_row(where(rows.select(SIDE), lambda batch: pc.invert(pc.is_in(as_text(batch[0]), sides)))):
        raise InputError(
            f'{table.provenance.origin}: {SIDE} is "{row[SIDE] or ""}". Write "left" or "right" in each row.'
        )
    columns = {side: _exported(given[side], OWN_ID in table.names) for side in SIDES}
    taken = {"mention_id", *LINK_COLUMNS, *(header for own in columns.values() for header in own)}
    sources: dict[Side, Source] = {}
    for side, own in columns.items():
        headers = [header for header in rows.schema.names if header in own or header not in taken]
        sources[side] = with_names(of_side(rows, side), {own.get(header, header): header for header in headers})
    return sources


def _exported(given: Given, is_of_format_2: bool) -> dict[str, str]:
    """The headers of an export that are this table's, each as it is to be read. Format 2 had the run's names."""
    names = under_headers(given)
    headers = without_clashes(ADDED, list(names))
    written = without_clashes(ADDED, [given.columns[name].holder for name in names.values()])
    return dict(zip(written if is_of_format_2 else headers, headers, strict=True))


def _held_by(stored: StoredRun, side: Side | None, rows: Dataset) -> str | None:
    """One of the rows' ids that a table, or either, has as its own."""
    row = any_row(picked(_rows_of(stored, side), keys_of(rows.select("mention_id")).cache(), "inner", hashed(OWN_ID)))
    return row[OWN_ID][:200] if row else None


def _rows_of(stored: StoredRun, side: Side | None) -> Dataset:
    rows = stored.table("mentions").select("mention_id", SIDE, OWN_ID)
    return of_side(rows, side) if side else rows


def _qualified(linkage: Linkage, side: Side, ids: Cells) -> Cells:
    has_prefix = pc.or_(*(pc.starts_with(ids, linkage.prefix(each)) for each in SIDES))
    return pc.if_else(has_prefix, ids, pc.utf8_replace_slice(ids, 0, 0, linkage.prefix(side)))
