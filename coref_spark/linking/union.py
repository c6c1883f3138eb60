"""The rows of one table under the run's columns, with the columns that say which table they are from."""

from collections.abc import Iterable, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset
from coref_spark.evidence.columns import Column
from coref_spark.evidence.composition import composed_cells
from coref_spark.evidence.sides import LINK_COLUMNS, SIDES, Side
from coref_spark.linking.alignment import Pair
from coref_spark.linking.linkage import Linkage
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import STANDARD, plain
from coref_spark.tables.portable import TEXT

Sources = dict[Side, dict[str, list[str]]]
"""For each table and each of the run's columns, the table's own columns that fill it."""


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


def projected(
    rows: Dataset, linkage: Linkage, side: Side, settings: InputSettings, more: Iterable[str] = ()
) -> Dataset:
    """The columns that `rows` can fill, and `more` of their own as they are."""
    present = set(rows.schema.names)
    sources = {name: own for name, own in linkage.readings[side].sources.items() if present & set(own)}
    sources = {name: [name] for name in more} | sources
    types = [rows.schema.field(own[0]).type if len(own) == 1 else TEXT for own in sources.values()]
    schema = pa.schema([("mention_id", TEXT), *zip(sources, types, strict=True), *((n, TEXT) for n in LINK_COLUMNS)])
    return rows.map(partial(_projected, sources, linkage, side, settings, schema), schema)


def _projected(
    sources: dict[str, list[str]],
    linkage: Linkage,
    side: Side,
    settings: InputSettings,
    schema: pa.Schema,
    table: pa.Table,
) -> pa.Table:
    cells = [
        table[own[0]] if len(own) == 1 else composed_cells(table, Column(name, "text", parts=tuple(own)), settings)
        for name, own in sources.items()
    ]
    ids, sides = table["mention_id"], pa.repeat(pa.scalar(side, TEXT), len(table))
    unique = sides if linkage.is_unique(side) else pa.nulls(len(table), TEXT)
    return pa.table([pc.utf8_replace_slice(ids, 0, 0, linkage.prefix(side)), *cells, sides, ids, unique], schema=schema)
