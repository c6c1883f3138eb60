"""Mention ids: derived where there are none, and unique."""

import hashlib
import logging
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cells import evidence
from coref_spark.columns.column import Column
from coref_spark.columns.samples import is_filled
from coref_spark.engines.dataset import Dataset
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import Packed, binaries, places_in_runs, run_starts, values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.hex_ids import DIGITS, as_ids
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import plain, unused
from coref_spark.tables.keyed import half_sums
from coref_spark.tables.limits import check_tokens
from coref_spark.tables.portable import TEXT, TEXTS, as_text, is_list, relisted
from coref_spark.tables.provenance import Provenance, Traced, positions_of, without_positions

log = logging.getLogger(__name__)
_ROW_HASHES = pa.schema([(name, pa.int64()) for name in ("key", "content", "empty")])
_CENSUS = pa.schema([(name, pa.int64()) for name in ("rows", "repeats", "empty", "low", "high", "conflict")])


class Identified(NamedTuple):
    table: Traced
    count: int  # type: ignore[assignment]
    digest: str


def identify(table: Traced, settings: InputSettings, labels: bool) -> Identified:
    """The cached rows, each with its own `mention_id`. Only with `labels` does `entity_id` count as content."""
    rows, derived = table.rows.cache(), "mention_id" not in table.names
    if derived:
        rows = rows.map(_with_derived_ids, rows.schema.insert(0, pa.field("mention_id", TEXT))).cache()
    census = _census(rows, table.provenance, settings, labels)
    if census["conflict"].null_count < len(census) and not derived:
        raise _conflict(rows, pc.min(census["conflict"]).as_py(), table.provenance, labels)
    if repeats := _total(census, "repeats"):
        if not derived:
            log.warning(
                "%s: rows that repeat another, id and all, and count once: %d.", table.provenance.origin, repeats
            )
        rows = _without_repeats(rows, table.order, derived).cache()
        census = _census(rows, table.provenance, settings, labels)
    if _total(census, "repeats"):
        raise _conflict(rows, pc.min(census["conflict"]).as_py(), table.provenance, labels)
    if empty := _total(census, "empty"):
        log.warning("%s: rows with nothing but an id, each alone if it is new: %d.", table.provenance.origin, empty)
    count = _total(census, "rows")
    digest = hashlib.sha256(repr([count, _total(census, "low"), _total(census, "high")]).encode()).hexdigest()[:32]
    return Identified(Traced(rows, table.provenance), count, digest)


def ids_of(table: pa.Table) -> pa.Array:
    """The id that `identify` gives each row of a whole traced table. Identical rows are numbered from the top."""
    if "mention_id" in table.column_names:
        return whole(table["mention_id"])
    stems = _stems(table)
    order = np.argsort(keys := hash_strings(stems), kind="stable")
    occurrences = np.empty(len(table), np.int64)
    occurrences[order] = 1 + places_in_runs(keys[order])
    return _numbered(stems, occurrences)


def content_hashes(table: pa.Table, labels: bool = False) -> np.ndarray:
    """A hash of each row that does not depend on the order, spelling or types of its columns.

    An empty cell adds nothing, so neither does an empty column. Derived ids depend on this: it can never change.
    """
    names = [name for name in table.column_names if labels or name != "entity_id"]
    empty, *salts = hash_strings(pa.array(["", *map(plain, names)], TEXT))
    hashes = np.zeros(len(table), np.int64)
    for name, salt in zip(names, salts, strict=True):
        cells = hash_strings(_spelling(whole(table[name])))
        hashes += np.where(cells == empty, 0, hash_pairs(cells, salt))
    return hashes


def _spelling(cells: pa.Array) -> pa.Array:
    if cells.type == TEXTS:
        return pc.binary_join(relisted(cells, cells.flatten().fill_null("")), pa.scalar("; ", TEXT))
    if is_list(cells.type):
        lists = relisted(cells, cells.flatten())
        return binaries(Packed(values(lists.offsets).astype(np.int64), values(lists.values.fill_null(0))))
    return as_text(cells)


def _with_derived_ids(table: pa.Table) -> pa.Table:
    return table.add_column(0, "mention_id", _numbered(_stems(table), np.ones(len(table), np.int64)))


def _stems(table: pa.Table) -> pa.Array:
    """A derived id is its row's hash in hexadecimal, a dash and an occurrence number."""
    return as_ids(content_hashes(without_positions(table)), "")


def _numbered(stems: pa.Array, occurrences: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(stems, pa.array(occurrences).cast(TEXT), pa.scalar("-", TEXT))


def _census(rows: Dataset, provenance: Provenance, settings: InputSettings, labels: bool) -> pa.Table:
    """A row of totals for each batch. Only hashes are shuffled."""
    hashes = rows.map(partial(_row_hashes, provenance, settings, labels), _ROW_HASHES)
    return hashes.map_groups("key", _totals, _CENSUS).collect()


def _row_hashes(provenance: Provenance, settings: InputSettings, labels: bool, table: pa.Table) -> pa.Table:
    where, ids = partial(provenance.of_row, table), whole(table["mention_id"])
    blank = pc.index(pc.or_(pc.equal(ids, ""), pc.utf8_is_space(ids)).fill_null(True), True).as_py()
    if blank >= 0:
        raise InputError(f"{where(blank)}: mention_id is empty. Give every row an id, or drop the column.")
    own = without_positions(table)
    check_tokens([table[name] for name in own.column_names if name != "entity_id"], where, settings)
    return pa.table([hash_strings(ids), content_hashes(own, labels), _are_empty(own, settings)], schema=_ROW_HASHES)


def _are_empty(table: pa.Table, settings: InputSettings) -> np.ndarray:
    empty = np.ones(len(table), np.int64)
    if "name" in table.column_names:
        empty[values(evidence(table["name"], Column("name", "name"), settings).is_valid())] = 0
    for name in set(table.column_names) - {"mention_id", "name", "entity_id"}:
        if len(rows := np.flatnonzero(empty)):
            empty[rows[is_filled(whole(table[name].take(rows)), settings)]] = 0
    return empty


def _totals(hashes: pa.Table) -> pa.Table:
    order = np.argsort(keys := values(hashes["key"]))
    keys, contents = keys[order], values(hashes["content"])[order]
    repeated = keys[1:] == keys[:-1]
    conflicts = keys[1:][repeated & (contents[1:] != contents[:-1])]
    low, high = half_sums(contents)
    totals = {
        "rows": len(keys),
        "repeats": int(repeated.sum()),
        "empty": pc.sum(hashes["empty"]).as_py(),
        "low": low,
        "high": high,
        "conflict": int(conflicts[0]) if len(conflicts) else None,
    }
    return pa.Table.from_pylist([totals], _CENSUS)


def _total(census: pa.Table, name: str) -> int:
    return sum(census[name].to_pylist())


def _without_repeats(rows: Dataset, order: str, derived: bool) -> Dataset:
    """Rows that share a given id count once, and those that share a derived one are numbered."""
    schema, key = rows.schema, unused("key", rows.schema.names)

    def keyed(table: pa.Table) -> pa.Table:
        return table.append_column(key, pa.array(hash_strings(table["mention_id"])))

    def settled(table: pa.Table) -> pa.Table:
        # Repeats may differ in their labels, so these order them: labelled rows first.
        labels = table["entity_id"] if "entity_id" in schema.names else table[key]
        ranks = pa.table({"key": table[key], "label": labels, "order": table[order]})
        table = table.take(
            pc.sort_indices(ranks, [("key", "ascending"), ("label", "descending"), ("order", "ascending")])
        )
        keys, table = values(table[key]), table.drop_columns(key)
        if not derived:
            return table.take(run_starts(keys)[:-1])
        stems = pc.utf8_slice_codeunits(whole(table["mention_id"]), 0, DIGITS)
        return table.set_column(0, "mention_id", _numbered(stems, 1 + places_in_runs(keys)))

    return rows.map(keyed, schema.append(pa.field(key, pa.int64()))).map_groups(key, settled, schema)


def _conflict(rows: Dataset, key: int, provenance: Provenance, labels: bool) -> InputError:
    schema = pa.schema([("id", TEXT), ("content", pa.int64()), ("position", pa.int64())])

    def holders(table: pa.Table) -> pa.Table:
        table = table.filter(hash_strings(table["mention_id"]) == key)
        contents = content_hashes(without_positions(table), labels)
        found = pa.table([table["mention_id"], contents, positions_of(table)], schema=schema).sort_by("position")
        _, firsts = np.unique(values(found["content"]), return_index=True)
        return found.take(np.sort(firsts)[:2])

    first, *rest = rows.map(holders, schema).collect().sort_by("position").to_pylist()
    second = next(row for row in rest if row["content"] != first["content"])
    where = provenance.describe(first["position"], second["position"])
    if first["id"] != second["id"]:
        return InputError(
            f'{where}: mention_id "{first["id"]}" and "{second["id"]}" have the same 64-bit hash. Change one of them.'
        )
    return InputError(
        f'{where}: mention_id "{first["id"][:200]}" appears twice with different content. '
        "Make the ids unique, or drop the column."
    )
