"""A table as its user gave it: the cells in their own types, under their own headers, and the order of the rows.

Most columns are understood just as they were given. Those are not kept twice, but are read from the mentions.
"""

import base64
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import Column
from coref_spark.engines.dataset import Dataset, Engine, with_column, with_names, without
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.store import RunFolder
from coref_spark.store.checksums import digest
from coref_spark.tables.headers import unused
from coref_spark.tables.keyed import hash_sums, joined
from coref_spark.tables.portable import TEXT, as_text
from coref_spark.tables.provenance import (
    LINE,
    LINE_BITS,
    ORDER,
    OURS,
    SOURCE,
    UNSTEADY_ORDER,
    Traced,
    given_copy,
    positions_of,
)
from coref_spark.tables.recasting import retyped

MENTION = f"{OURS}mention"
PLACE = pa.schema([(MENTION, TEXT), (ORDER, pa.int64()), (SOURCE, pa.int64())])
"""Of each given row: its `mention_id` in the run, a number that rises down the table, and the number of its file."""


class GivenColumn(NamedTuple):
    header: str
    """Empty if the column was made from others before it was understood, as the name of a graph's node is."""
    type: pa.DataType
    holder: str
    """The column of the mentions that has its cells as they were understood, if any has."""
    is_apart: bool
    """Whether the holder cannot give the cells back, so that they are kept by themselves."""


@dataclass(frozen=True)
class Given:
    columns: dict[str, GivenColumn]
    """In the table's order, by the names that they had when they were understood."""
    apart: Dataset
    """The PLACE of each row, and the columns that are apart."""
    composed: tuple[Column, ...] = ()
    """The columns that were composed of these. Where one was also given, its parts fill only its empty cells."""
    has_ids: bool = True
    """If not, its `mention_id` was derived."""
    has_order: bool = True
    """Whether the same input always has the same ORDER."""

    @classmethod
    def of(cls, table: Traced, composed: Sequence[Column], has_ids: bool) -> Self:
        """Of a table that has its `mention_id`, and a copy of each column that was rewritten or dropped."""
        headers, present = table.provenance.headers, table.rows.schema.names
        made = {name: table.rows.schema.field(name).type for name in table.names if name not in headers}
        types = {name: made[name] for name in made if name == "mention_id"} | dict(table.provenance.types) | made
        headers = {"mention_id": "mention_id", **headers}
        columns = {
            name: GivenColumn(headers.get(name, ""), kind, name * (name in present), given_copy(name) in present)
            for name, kind in types.items()
        }
        copies = {name: given_copy(name) for name, column in columns.items() if column.is_apart}
        orders = [name for name in (ORDER, UNSTEADY_ORDER) if name in present]
        rows = table.select("mention_id", *orders, *copies.values())
        schema = pa.schema([*PLACE, *(rows.schema.field(copy).with_name(name) for name, copy in copies.items())])
        order = orders[0] if orders else LINE if table.provenance.files else None
        apart = rows.map(partial(_apart, order, schema), schema)
        return cls(columns, apart, tuple(composed), has_ids, order != UNSTEADY_ORDER)

    @property
    def headers(self) -> dict[str, str]:
        """The columns that an export gives back."""
        return {name: column.header for name, column in self.columns.items() if column.header}

    def cells(
        self, mentions: Dataset, names: Sequence[str] | None = None, understood: Mapping[str, str] | None = None
    ) -> Dataset:
        """The PLACE and the given cells of those `mentions` that are rows of this table.

        `understood` names further columns, each with the column of the mentions that it is to have.
        """
        columns = {name: self.columns[name] for name in (self.columns if names is None else names)}
        held = {name: column.holder for name, column in columns.items() if not column.is_apart} | dict(understood or {})
        apart = self.apart.select(*PLACE.names, *(name for name in columns if name not in held))
        rows = joined(with_names(mentions, {MENTION: "mention_id"} | held), apart, MENTION, "inner")
        types = {name: column.type for name, column in columns.items()}
        return retyped(rows, pa.schema([*PLACE, *types.items(), *map(rows.schema.field, understood or ())]))

    def held_in(self, mentions: Dataset, holders: Mapping[str, str], rewritten: Collection[str], prefix: str) -> Self:
        """For when the columns of its `mentions` get other names, some are `rewritten`, and the ids get a prefix."""
        columns = {}
        for name, column in self.columns.items():
            holder = holders.get(column.holder, "")
            is_apart = column.is_apart or not holder or holder in rewritten
            columns[name] = column._replace(holder=holder, is_apart=is_apart)
        apart = [name for name, column in columns.items() if column.is_apart]
        rows = self.apart if set(apart) <= set(self.apart.schema.names) else self.cells(mentions, apart)
        rows = with_column(rows, MENTION, TEXT, lambda table: pc.utf8_replace_slice(table[MENTION], 0, 0, prefix))
        return replace(self, columns=columns, apart=rows)

    def digest(self, mentions: Dataset) -> str:
        """A hash of what an export gives back and `Mentions.digest` leaves out: headers, types, order and labels."""
        tables = [self.apart if self.has_order else without(self.apart, ORDER)]
        if any(column.holder == "entity_id" for column in self.columns.values()):
            tables.append(mentions.select("mention_id", "entity_id"))
        columns = [(column.header, str(column.type)) for column in self.columns.values()]
        return digest([columns, [hash_sums(rows, _quick_hashes) for rows in tables]])


def row_hashes(table: pa.Table) -> np.ndarray:
    """Equal for rows whose cells are spelled alike, whatever their types."""
    hashes = np.zeros(len(table), np.int64)
    for cells in table.columns:
        hashes = hash_pairs(hashes, hash_strings(as_text(whole(cells))))
    return hashes


def unordered_places(table: pa.Table) -> pa.Table:
    """Rows that came in no order are put in that of their ids' hashes."""
    order = hash_strings(table["mention_id"]) & ((1 << LINE_BITS) - 1)
    return pa.table([table["mention_id"], order, np.zeros(len(table), np.int64)], schema=PLACE)


def given_rows(engine: Engine, run: RunFolder) -> Dataset:
    """Of a run of one table: each row's MENTION and ORDER, and then its given cells under their headers."""
    given = read_given(engine, run)[""]
    cells = given.cells(run.read(engine, "mentions"), list(given.headers))
    return with_names(cells, {name: name for name in PLACE.names[:2]} | under_headers(given))


def under_headers(given: Given) -> dict[str, str]:
    """The column of each header. Two files may have had one header for different columns."""
    names: dict[str, str] = {}
    for name, header in given.headers.items():
        names[unused(header, names)] = name
    return names


def write_given(tables: Mapping[str, Given], table: Callable[[str], str]) -> dict[str, Any]:
    """Write what is apart, and return the entry for the manifest's `input`."""
    for side, given in tables.items():
        given.apart.write(table(table_name(side)))
    return {"given": {side: as_json(one.columns, one.composed, one.has_ids) for side, one in tables.items()}}


def read_given(engine: Engine, run: RunFolder) -> dict[str, Given]:
    """One table, or after `link` one for each side."""
    tables = {}
    for side, described in run.manifest["input"]["given"].items():
        types = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(described["schema"])))
        columns = {
            field.name: GivenColumn(header, field.type, holder, is_apart)
            for field, (header, holder, is_apart) in zip(types, described["columns"], strict=True)
        }
        composed = tuple(Column(one["name"], one["kind"], parts=one["parts"]) for one in described["composed"])
        tables[side] = Given(columns, run.read(engine, table_name(side)), composed, described["has_ids"])
    return tables


def as_json(columns: Mapping[str, GivenColumn], composed: Sequence[Column], has_ids: bool) -> dict[str, Any]:
    types = pa.schema([(name, column.type) for name, column in columns.items()])
    return {
        "columns": [[one.header, one.holder, one.is_apart] for one in columns.values()],
        "schema": base64.b64encode(types.serialize()).decode(),
        "composed": [asdict(column) for column in composed],
        "has_ids": has_ids,
    }


def table_name(side: str) -> str:
    return f"given_{side}" if side else "given"


def _apart(order: str | None, schema: pa.Schema, table: pa.Table) -> pa.Table:
    places = table[order] if order else unordered_places(table)[ORDER]
    copies = [table[given_copy(name)] for name in schema.names[len(PLACE) :]]
    return pa.table([table["mention_id"], places, values(positions_of(table)) >> LINE_BITS, *copies], schema=schema)


def _quick_hashes(table: pa.Table) -> np.ndarray:
    """As `row_hashes`, but whole numbers are not spelled."""
    hashes = hash_strings(table[0])
    for cells in table.columns[1:]:
        is_whole = cells.type == pa.int64() and not cells.null_count
        hashes = hash_pairs(hashes, values(cells) if is_whole else hash_strings(as_text(whole(cells))))
    return hashes
