"""Rows given later for the tables of a link run, converted to the run's columns and ids."""

import logging
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import Column, Mentions
from coref_spark.columns.given import Given, with_names
from coref_spark.columns.given_tables import read_given, under_headers
from coref_spark.columns.mentions import understand_again
from coref_spark.columns.sides import LINK_COLUMNS, OWN_ID, SIDE, SIDES, Side
from coref_spark.engines.dataset import Dataset
from coref_spark.errors import InputError
from coref_spark.linking.ids import held_by, of_side
from coref_spark.linking.linkage import Linkage
from coref_spark.linking.reading import Source, open_side, read_side
from coref_spark.linking.union import united
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import ADDED, plain, without_clashes
from coref_spark.tables.portable import as_text
from coref_spark.tables.provenance import Traced
from coref_spark.tables.reading import as_given

log = logging.getLogger(__name__)


def read_batch(stored: StoredRun, linkage: Linkage, source: Source, side: Side, settings: InputSettings) -> Mentions:
    """Read more rows of one table, under the run's columns."""
    return _united(stored, linkage, {side: _read(stored, linkage, source, side, settings)}, settings)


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
        if not linkage.prefixed and (taken := held_by(stored, other, batch.rows)):
            raise InputError(
                f'{origin}: the id "{taken}" is that of a row of the {other} table, and these rows are for the {each}. '
                f"To replace that row, add --side {other}. Otherwise give this one another id, or link the two whole "
                "tables again."
            )
        if linkage.prefixed and is_assumed and (taken := held_by(stored, None, batch.rows)):
            raise InputError(f'{origin}: the row "{taken}" could be of either table. Add --side left or --side right.')
    if is_assumed:
        log.warning("%s is taken for rows of the left table. If they are of the right one, add --side right.", origin)
    return _united(stored, linkage, sides, settings)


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
    return united(sides, linkage, replace(settings, columns={}), known, "the updated run")


def compositions(linkage: Linkage, side: Side) -> list[Column]:
    """The run's columns that one table fills from several of its own."""
    reading = linkage.readings[side]
    holders = {own[0]: name for name, own in reading.sources.items() if len(own) == 1}
    parts = {holders[one.name]: one.parts for one in reading.columns if one.parts and one.name in holders}
    parts |= {name: tuple(own) for name, own in reading.sources.items() if len(own) > 1}
    return [Column(name, "text", parts=tuple(holders.get(one, one) for one in own)) for name, own in parts.items()]


def _read(
    stored: StoredRun, linkage: Linkage, source: Source, side: Side, settings: InputSettings, origin: str = ""
) -> Mentions:
    reading = linkage.readings[side]
    own = replace(settings, columns=reading.mapping | settings.columns, kinds={})
    columns = tuple(column for column in reading.columns if column.kind != "ignored")
    return read_side(open_side(stored.engine, source, side, own, origin=origin), own, {}, columns, False)[0]


def _united(stored: StoredRun, linkage: Linkage, sides: dict[Side, Mentions], settings: InputSettings) -> Mentions:
    origin = next(iter(sides.values())).origin
    return united(sides, linkage, replace(settings, columns={}), stored.model.columns, origin)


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
    for row in rows.map(_of_no_side, rows.schema).collect(1).select([SIDE]).to_pylist():
        raise InputError(
            f'{table.provenance.origin}: {SIDE} is "{row[SIDE] or ""}". Write "left" or "right" in each row.'
        )
    columns = {side: _exported(given[side], OWN_ID in table.names) for side in SIDES}
    taken = {"mention_id", *LINK_COLUMNS, *(header for own in columns.values() for header in own)}
    sources: dict[Side, Source] = {}
    for side, own in columns.items():
        wanted = {
            own.get(header, header): header for header in rows.schema.names if header in own or header not in taken
        }
        sources[side] = with_names(rows.map(partial(of_side, side), rows.schema), wanted)
    return sources


def _exported(given: Given, is_of_format_2: bool) -> dict[str, str]:
    """The headers of an export that are this table's, each as it is to be read. Format 2 had the run's names."""
    names = under_headers(given)
    headers = without_clashes(ADDED, list(names))
    written = without_clashes(ADDED, [given.columns[name].holder for name in names.values()])
    return dict(zip(written if is_of_format_2 else headers, headers, strict=True))


def _of_no_side(table: pa.Table) -> pa.Table:
    sides = as_text(table[SIDE])
    return table.filter(pc.invert(pc.is_in(sides, pa.array(SIDES, sides.type))))
