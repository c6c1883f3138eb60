"""One best record for each entity."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, renamed
from coref_spark.evidence.sides import LINK_COLUMNS
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.parts import offsets
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import unused
from coref_spark.tables.portable import TEXT, TEXTS
from coref_spark.views.export.picking import Members, pick, picked_types
from coref_spark.views.export.rows import keyed, named_assignments, without_clashes
from coref_spark.views.export.rules import Pick, parse_rules

ENTITY_COLUMNS = pa.schema([("entity_id", TEXT), ("entity_name", TEXT), ("entity_size", pa.int64())])


def best_records(
    stored: StoredRun, picks: Mapping[str, str], provenance: bool, among: Dataset | None = None
) -> Dataset:
    """Each entity's id, name and size, then every input column under its input header.

    With `provenance`, the mention that gave each value follows, and then the headers whose values conflicted.
    `among` has the keys of the only entity ids that are wanted.
    """
    rows, headers = stored.table("mentions"), input_headers(stored)
    rules = dict.fromkeys(headers, Pick()) | parse_rules(stored, picks, headers)
    headers = dict(zip(headers, without_clashes(ENTITY_COLUMNS.names, [*headers.values()]), strict=True))
    schema = _schema(rows.schema, headers, rules, provenance)
    key, entity, *added = (unused(name, rows.schema.names) for name in ("key", "entity", "entity_id", "entity_name"))
    assigned = keyed(named_assignments(stored.engine, stored.run), "mention_id", key)
    assigned = keyed(assigned, "entity_id", entity).select(key, entity, "entity_id", "entity_name")
    if among is not None:
        assigned = assigned.join(renamed(among, [entity]), entity, "inner")
    members = keyed(rows, "mention_id", key).join(renamed(assigned, [key, entity, *added]), key, "inner")
    return members.map_groups(entity, partial(_records, headers, rules, stored.settings.input, schema), schema)


def input_headers(stored: StoredRun) -> dict[str, str]:
    """The columns of a record. Those that `link` added are no part of it."""
    return {name: header for name, header in stored.headers().items() if name not in LINK_COLUMNS}


def _schema(columns: pa.Schema, headers: dict[str, str], rules: dict[str, Pick], provenance: bool) -> pa.Schema:
    types = {header: picked_types(columns.field(name).type, rules[name], TEXT) for name, header in headers.items()}
    fields = dict(zip(ENTITY_COLUMNS.names, ENTITY_COLUMNS.types, strict=True))
    fields |= {header: cells for header, (cells, _) in types.items()}
    if provenance:
        for header, (_, sources) in types.items():
            fields[unused(f"{header}_from", fields)] = sources
        fields[unused("conflicts", fields)] = TEXTS
    return pa.schema(fields)


def _records(
    headers: dict[str, str], rules: dict[str, Pick], settings: InputSettings, schema: pa.Schema, table: pa.Table
) -> pa.Table:
    table = table.sort_by("mention_id")
    keys, ids, names = table.columns[-3:]
    _, firsts, entities, sizes = np.unique(values(keys), return_index=True, return_inverse=True, return_counts=True)
    members = Members(table, entities, whole(names), settings)
    picked = [pick(members, name, rules[name]) for name in headers]
    columns = [ids.take(firsts), names.take(firsts), sizes, *(found.cells for found in picked)]
    if len(schema) > len(columns):
        expected = np.array([name == "mention_id" or rules[name].name == "all" for name in headers])
        conflicts = np.column_stack([found.conflicts for found in picked]) & ~expected
        listed = pa.array(headers.values(), TEXT).take(np.nonzero(conflicts)[1])
        starts = offsets(conflicts.sum(axis=1)).astype(np.int32)
        columns += [*(found.sources for found in picked), pa.ListArray.from_arrays(starts, listed)]
    return pa.table(columns, schema=schema)
