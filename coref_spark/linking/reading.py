"""Each of two tables read by itself, with its own ids, headers and notations, and then put under the run's columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import UNKNOWN, Column, Mentions
from coref_spark.columns.composition import composed_cells
from coref_spark.columns.mentions import understand, understood
from coref_spark.columns.notation import undecided
from coref_spark.columns.sides import LINK_COLUMNS, OWN_ID, SIDES, Side
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.linking.alignment import Pair
from coref_spark.linking.linkage import Linkage
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import STANDARD, find_header, mapped_parts, plain
from coref_spark.tables.portable import TEXT
from coref_spark.tables.provenance import Traced
from coref_spark.tables.reading import Source, open_table
from coref_spark.tables.recasting import alike
from coref_spark.uris import escaped

Sources = dict[Side, dict[str, list[str]]]
"""For each table and each of the run's columns, the table's own columns that fill it."""


def open_side(
    engine: Engine, source: Source, side: Side, settings: InputSettings, labels: bool = False, origin: str = ""
) -> Traced:
    if side == "right" and settings.rejects:
        place, mark, options = escaped(settings.rejects).partition("?")
        stem, dot, extension = place.rpartition(".")
        settings = replace(settings, rejects=f"{stem}-right{dot}{extension}{mark}{options}")
    return open_table(engine, source, settings, (), STANDARD, labels, origin or f"the {side} DataFrame")


def read_side(
    table: Traced, settings: InputSettings, own: Mapping[str, str], known: tuple[Column, ...], labels: bool
) -> tuple[Mentions, dict[str, str]]:
    """The mentions, and the column mapping that applied. Only the `own` mapping is an error if it does not fit."""
    origin = table.provenance.origin
    mapping = {
        name: header
        for name, header in settings.columns.items()
        if name in own or name in table.names or mapped_parts(name, table.names, settings, origin)
    }
    kinds = {header: kind for header, kind in settings.kinds.items() if find_header(header, table.names, origin)}
    return understood(table, replace(settings, columns=mapping, kinds=kinds), known, labels), mapping


def name_columns(pairs: Sequence[Pair], own: dict[Side, list[str]], names: tuple[Sequence[str], ...]) -> Sources:
    """A pair takes its standard name, or else its left header. `names` are the columns that hold each table's names."""
    sources: Sources = {side: {} for side in SIDES}
    taken = {plain(name) for name in ("mention_id", *LINK_COLUMNS)}
    for pair in sorted(pairs, key=lambda pair: _joint_name(pair, names) not in STANDARD):
        name = _unique(_joint_name(pair, names), "left", taken)
        sources["left"][name], sources["right"][name] = list(pair.left), list(pair.right)
    for side in SIDES:
        alone = {columns[0] for columns in sources[side].values() if len(columns) == 1}
        for column in (column for column in own[side] if column not in alone):
            sources[side][_unique(column, side, taken)] = [column]
        sources[side] = dict(sorted(sources[side].items(), key=lambda entry: own[side].index(entry[1][0])))
    return sources


def stacked(
    sides: Mapping[Side, Mentions],
    linkage: Linkage,
    settings: InputSettings,
    known: tuple[Column, ...],
    origin: str,
    labels: bool = False,
) -> Mentions:
    """The rows of either table or both as mentions of the run, with each table as it was given."""
    sources = {side: _sources(table, linkage, side) for side, table in sides.items()}
    compared = [name for name, why in linkage.reasons.items() if why != "no evidence"]
    for side, table in sides.items():
        paired = [own for name in compared for own in sources[side].get(name, ())]
        for column in (column for column in table.columns if column.notation == UNKNOWN and column.name in paired):
            raise undecided(table.rows, column, table.origin, "is compared with the dates of the other table")
    first, *others = alike(*(_projected(sides[side].rows, sources[side], linkage, side, settings) for side in sides))
    mentions = understand(first.union(*others), settings, known, origin, labels)
    columns, given = mentions.given[""].columns.values(), {}
    renamed = {column.header: column.holder for column in columns}
    rewritten = [column.holder for column in columns if column.is_apart]
    for side, table in sides.items():
        holders = {own[0]: renamed[name] for name, own in sources[side].items() if len(own) == 1}
        holders["mention_id"] = OWN_ID
        given[str(side)] = table.given[""].held_in(table.rows, holders, rewritten, linkage.prefix(side))
    return replace(mentions, given=given)


def _joint_name(pair: Pair, names: tuple[Sequence[str], ...]) -> str:
    single = [columns[0] for columns in (pair.left, pair.right) if len(columns) == 1]
    if standard := [name for name in STANDARD if name in single]:
        return standard[0]
    if pair.reason != "header" and (pair.left, pair.right) == names:
        return "name"
    return single[0] if single else "+".join(pair.left)


def _unique(name: str, side: Side, taken: set[str]) -> str:
    while plain(name) in taken:
        name = f"{side}_{name}"
    taken.add(plain(name))
    return name


def _sources(table: Mentions, linkage: Linkage, side: Side) -> dict[str, list[str]]:
    """The run's columns that a table can fill. A new one keeps its name, unless another of its own has that."""
    known, present = linkage.readings[side].sources, set(table.rows.schema.names)
    used = {"", "mention_id", *(name for own in known.values() for name in own)}
    taken = {plain(name) for name in (*known, *LINK_COLUMNS)}
    new = [column.holder for column in table.given[""].columns.values() if column.holder not in used]
    filled = {name: own for name, own in known.items() if present & set(own)}
    return filled | {_unique(name, side, taken): [name] for name in new}


def _projected(
    rows: Dataset, sources: dict[str, list[str]], linkage: Linkage, side: Side, settings: InputSettings
) -> Dataset:
    types = [rows.schema.field(own[0]).type if len(own) == 1 else TEXT for own in sources.values()]
    schema = pa.schema([("mention_id", TEXT), *zip(sources, types, strict=True), *((n, TEXT) for n in LINK_COLUMNS)])
    prefix, is_unique = linkage.prefix(side), linkage.is_unique(side)

    def projected(table: pa.Table) -> pa.Table:
        cells = [
            table[own[0]] if len(own) == 1 else composed_cells(table, Column(name, "text", parts=tuple(own)), settings)
            for name, own in sources.items()
        ]
        ids, sides = table["mention_id"], pa.repeat(pa.scalar(side, TEXT), len(table))
        unique = sides if is_unique else pa.nulls(len(table), TEXT)
        return pa.table([pc.utf8_replace_slice(ids, 0, 0, prefix), *cells, sides, ids, unique], schema=schema)

    return rows.map(projected, schema)
