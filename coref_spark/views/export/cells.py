"""A run's rows with the cells that were given, under the columns of its mentions. Two linked tables are as one."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.given import MENTION, Given, read_given
from coref_spark.columns.sides import LINK_COLUMNS, OWN_ID
from coref_spark.engines.dataset import Dataset, with_column, with_names
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.headers import plain, unused
from coref_spark.tables.portable import MIXED
from coref_spark.tables.provenance import ORDER, OURS
from coref_spark.tables.recasting import alike, unmixed

OWN_IDS = f"{OURS}id "
"""Starts the name of the column of a linked table's own ids."""
_SECOND_TABLE = 1 << 62


class Cells(NamedTuple):
    rows: Dataset
    """MENTION, ORDER and the columns of `headers`. Numbers and dates are also `as_understood`."""
    headers: dict[str, str]
    spellings: dict[str, str]
    """The column of each header, those of both linked tables included."""


def as_understood(name: str) -> str:
    return f"{OURS}understood {name}"


def given_cells(stored: StoredRun, mentions: Dataset) -> Cells:
    """Of some of the run's `mentions`. Columns that were lined up have the header of the left table."""
    tables = read_given(stored.engine, stored.run)
    columns = {side: _columns(given) for side, given in tables.items()}
    headers: dict[str, str] = {}
    spellings: dict[str, str] = {}
    if not stored.run.is_current:
        headers = {name: header for name, header in stored.headers().items() if name not in LINK_COLUMNS}
    elif "" not in tables and not any("mention_id" in own for own in columns.values()):
        headers["mention_id"] = "mention_id"
    for side, own in columns.items():
        for column, name in own.items():
            spellings.setdefault(header := tables[side].columns[name].header, column)
            if column not in headers and stored.run.is_current:
                headers[column] = unused(header, headers.values())
    spellings = {header: name for header, name in spellings.items() if name in headers}
    quantities = [one.name for one in stored.model.columns if one.kind in ("date", "number") and one.name in headers]
    parts = []
    for side, given in tables.items():
        own = {column: name for column, name in columns[side].items() if column in headers}
        more = {as_understood(name): name for name in quantities}
        more |= {as_understood(name): name for name in headers if name not in own and name in mentions.schema.names}
        rows = given.cells(mentions, list(own.values()), more)
        others = {name: as_understood(name) for name in headers if name not in own and as_understood(name) in more}
        kept = {name: name for name in (MENTION, ORDER, *map(as_understood, quantities))}
        parts.append(with_names(rows, kept | own | others))
    return Cells(one_after_another(parts), headers, spellings | {header: name for name, header in headers.items()})


def shown_rows(stored: StoredRun, rows: pa.Table) -> tuple[pa.Table, dict[str, str]]:
    """A few of the run's mentions with their given cells in place of the understood ones, and each column's header."""
    cells = given_cells(stored, stored.engine.distribute(rows))
    found = unmixed(cells.rows).collect()
    found = found.take(pc.index_in(rows["mention_id"], found[MENTION]))
    given = cells.headers.keys() - {"mention_id", *(column.name for column in stored.model.columns if column.parts)}
    return pa.table({name: (found if name in given else rows)[name] for name in rows.column_names}), cells.headers


def one_after_another(tables: list[Dataset]) -> Dataset:
    """The rows of one table or of two, with every column of either, and an ORDER in which the first comes first."""
    first, *others = alike(*tables, mixed_as=MIXED)
    later = (with_column(rows, ORDER, pa.int64(), lambda table: pc.add(table[ORDER], _SECOND_TABLE)) for rows in others)
    return first.union(*later)


def _columns(given: Given) -> dict[str, str]:
    """The table's own name for each column. Two tables' ids share a column only if they share a header."""

    def column(name: str) -> str:
        header, _, holder, _ = given.columns[name]
        if holder != OWN_ID:
            return holder or f"{OURS}{name}"
        return "mention_id" if plain(header) == plain("mention_id") else OWN_IDS + plain(header)

    return {column(name): name for name in given.headers}
