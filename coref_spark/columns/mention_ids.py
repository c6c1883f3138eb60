"""Mention ids: derived where there are none, and unique."""

import logging
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cells import evidence
from coref_spark.columns.column import Column
from coref_spark.columns.samples import is_filled
from coref_spark.engines.dataset import Dataset, with_column
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import Packed, binaries, places_in_runs, run_starts, values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.hex_ids import DIGITS, as_ids
from coref_spark.settings.input import InputSettings
from coref_spark.store.checksums import digest
from coref_spark.tables.headers import plain
from coref_spark.tables.keyed import KEY, grouped, half_sums, mention_keys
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
    rows, derived, origin = table.rows.cache(), "mention_id" not in table.names, table.provenance.origin
    if derived:
        rows = with_column(rows, "mention_id", TEXT, lambda one: _numbered(_stems(one), np.ones(len(one), np.int64)))
        rows = rows.select("mention_id", *table.rows.schema.names).cache()
    census, conflict = _census(rows, table.provenance, settings, labels)
    if census["repeats"] and (derived or conflict is None):
        if not derived:
            log.warning("%s: rows that repeat another, id and all, and count once: %d.", origin, census["repeats"])
        rows = grouped(rows, mention_keys, partial(_without_repeats, table.order, derived), rows.schema).cache()
        census, conflict = _census(rows, table.provenance, settings, labels)
    if conflict is not None:
        raise _conflict(rows, conflict, table.provenance, labels)
    if census["empty"]:
        log.warning("%s: rows with nothing but an id, each alone if it is new: %d.", origin, census["empty"])
    return Identified(
        replace(table, rows=rows), census["rows"], digest([census["rows"], census["low"], census["high"]])
    )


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


def _stems(table: pa.Table) -> pa.Array:
    """A derived id is its row's hash in hexadecimal, a dash and an occurrence number."""
    return as_ids(content_hashes(without_positions(table)), "")


def _numbered(stems: pa.Array, occurrences: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(stems, pa.array(occurrences).cast(TEXT), pa.scalar("-", TEXT))


def _census(
    rows: Dataset, provenance: Provenance, settings: InputSettings, labels: bool
) -> tuple[dict[str, int], int | None]:
    """The totals, and the least key that rows of different content share. Only hashes are shuffled."""
    hashes = rows.map(partial(_row_hashes, provenance, settings, labels), _ROW_HASHES)
    found = hashes.map_groups("key", _totals, _CENSUS).collect()
    return {name: sum(found[name].to_pylist()) for name in _CENSUS.names[:-1]}, pc.min(found["conflict"]).as_py()


def _row_hashes(provenance: Provenance, settings: InputSettings, labels: bool, table: pa.Table) -> pa.Table:
    place, ids = partial(provenance.of_row, table), whole(table["mention_id"])
    blank = pc.index(pc.or_(pc.equal(ids, ""), pc.utf8_is_space(ids)).fill_null(True), True).as_py()
    if blank >= 0:
        raise InputError(f"{place(blank)}: mention_id is empty. Give every row an id, or drop the column.")
    own = without_positions(table)
    check_tokens([table[name] for name in own.column_names if name != "entity_id"], place, settings)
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
    totals = len(keys), repeated.sum(), values(hashes["empty"]).sum(), *half_sums(contents), next(iter(conflicts), None)
    return pa.table([[total] for total in totals], schema=_CENSUS)


def _without_repeats(order: str, derived: bool, table: pa.Table) -> pa.Table:
    """Rows that share a given id count once, and those that share a derived one are numbered.

    Repeats may differ in their labels, so these order them: labelled rows first.
    """
    labels = [("entity_id", "descending")] * ("entity_id" in table.column_names)
    table = table.sort_by([(KEY, "ascending"), *labels, (order, "ascending")])
    keys, table = values(table[KEY]), table.drop_columns(KEY)
    if not derived:
        return table.take(run_starts(keys)[:-1])
    stems = pc.utf8_slice_codeunits(whole(table["mention_id"]), 0, DIGITS)
    return table.set_column(0, "mention_id", _numbered(stems, 1 + places_in_runs(keys)))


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
