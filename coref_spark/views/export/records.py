"""One best record for each entity. For a run of documents, that is their index."""

from collections.abc import Collection, Mapping
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.given import MENTION
from coref_spark.engines.dataset import Dataset, renamed, with_names
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.parts import offsets
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import unused, without_clashes
from coref_spark.tables.keyed import KEY, grouped, hashed, joined, keyed
from coref_spark.tables.portable import TEXT, TEXTS
from coref_spark.tables.provenance import ORDER, OURS
from coref_spark.views.export.cells import OWN_IDS, given_cells
from coref_spark.views.export.picking import Members, Pick, parse_rules, pick, picked_types
from coref_spark.views.export.rows import named_assignments
from coref_spark.views.scanning import ordered

ENTITY_COLUMNS = pa.schema([("entity_id", TEXT), ("entity_name", TEXT), ("entity_size", pa.int64())])
_ENTITY, _ID, _NAME = (OURS + name for name in ("entity", "entity_id", "entity_name"))
_OF_A_PLACE = ("mention_id", "doc_id", "start", "end", "page", "context", "document")
_PLACES = pa.schema([("entity_id", TEXT), ("document_count", pa.int64()), ("documents", TEXTS), (ORDER, pa.int64())])


def best_records(
    stored: StoredRun, picks: Mapping[str, str], provenance: bool, among: Dataset | None = None
) -> Dataset:
    """Each entity's id, name and size, then every input column under its input header.

    Entities are in the order of their first rows.
    With `provenance`, the mention that gave each value follows, and then the headers whose values conflicted.
    `among` has the keys of the only entity ids that are wanted.
    """
    cells = given_cells(stored, stored.table("mentions"))
    rules = dict.fromkeys(cells.headers, Pick()) | parse_rules(stored, picks, cells)
    headers = dict(zip(cells.headers, without_clashes(ENTITY_COLUMNS.names, [*cells.headers.values()]), strict=True))
    schema = _schema(cells.rows.schema, headers, rules, provenance)
    assigned = with_names(named_assignments(stored), {MENTION: "mention_id", _ID: "entity_id", _NAME: "entity_name"})
    assigned = keyed(assigned, _ENTITY, hashed(_ID))
    if among is not None:
        assigned = assigned.join(renamed(among, [_ENTITY]), _ENTITY, "inner")
    members, ordered = joined(cells.rows, assigned, MENTION, "inner"), schema.append(pa.field(ORDER, pa.int64()))
    records = members.map_groups(_ENTITY, partial(_records, headers, rules, stored.settings.input, ordered), ordered)
    return (records.sort(ORDER) if among is None else records).select(*schema.names)


def input_headers(stored: StoredRun) -> dict[str, str]:
    """The columns of a record."""
    return given_cells(stored, stored.engine.distribute(stored.table("mentions").schema.empty_table())).headers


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
    table = table.sort_by(MENTION)
    keys, ids, names = table.select([_ENTITY, _ID, _NAME]).columns
    _, firsts, entities, sizes = np.unique(values(keys), return_index=True, return_inverse=True, return_counts=True)
    members = Members(table, entities, whole(names), settings)
    picked = [pick(members, name, rules[name]) for name in headers]
    columns = [ids.take(firsts), names.take(firsts), sizes, *(found.cells for found in picked)]
    if len(schema) > len(columns) + 1:
        expected = [name == "mention_id" or name.startswith(OWN_IDS) or rules[name].name == "all" for name in headers]
        conflicts = np.column_stack([found.conflicts for found in picked]) & ~np.array(expected)
        listed = pa.array(headers.values(), TEXT).take(np.nonzero(conflicts)[1])
        starts = offsets(conflicts.sum(axis=1)).astype(np.int32)
        columns += [*(found.sources for found in picked), pa.ListArray.from_arrays(starts, listed)]
    order = np.full(len(firsts), np.iinfo(np.int64).max)
    np.minimum.at(order, entities, values(table[ORDER]))
    return pa.table([*columns, order], schema=schema)


def indexed(stored: StoredRun, records: Dataset, picked: Collection[str]) -> Dataset:
    """The best records, the most mentioned first, with each entity's aliases, type and documents before the rest.

    An entity has no one place, so the columns that give a mention's are left out unless they were `picked`.
    """
    mentions = stored.table("mentions").select("mention_id", "doc_id")
    members = joined(mentions, stored.table("assignments").select("mention_id", "entity_id"), "mention_id", "inner")
    places = grouped(members, hashed("entity_id"), _places, _PLACES)
    index = joined(stored.table("entities").select("entity_id", "aliases"), places, "entity_id")
    unwanted = {name + suffix for name in _OF_A_PLACE if name not in picked for suffix in ("", "_from")}
    names = [name for name in records.schema.names if name not in unwanted]
    aliases, count, documents = (unused(name, names) for name in ("entity_aliases", "document_count", "documents"))
    index = renamed(index, ["entity_id", aliases, count, documents, ORDER])
    first = [*ENTITY_COLUMNS.names, aliases, *{"entity_type"} & {*names}, count, documents]
    rows = keyed(joined(records, index, "entity_id"), tie := f"{ORDER} of ties", hashed("entity_id"))
    return rows.sort(ORDER, tie).select(*dict.fromkeys([*first, *names]))


def _places(table: pa.Table) -> pa.Table:
    """An entry of a reference list has no document."""
    table = ordered(table, KEY, "doc_id")
    _, firsts, entities, sizes = np.unique(values(table[KEY]), True, True, True)
    rows = np.sort(np.unique(hash_pairs(hash_strings(table["doc_id"]), entities), return_index=True)[1])
    rows = rows[values(pc.is_valid(table["doc_id"]))[rows]]
    counts = np.bincount(entities[rows], minlength=len(firsts))
    documents = pa.ListArray.from_arrays(offsets(counts).astype(np.int32), whole(table["doc_id"]).take(rows))
    order = -sizes << 24 | values(table[KEY])[firsts] & 0xFFFFFF  # few may share a key of the sort
    return pa.table([table["entity_id"].take(firsts), counts, documents, order], schema=_PLACES)
