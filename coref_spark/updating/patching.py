"""A batch laid over a stored table. A column that the batch lacks keeps its stored cells; an empty cell clears one."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import Column, Mentions
from coref_spark.columns.composition import with_composed
from coref_spark.columns.given import MENTION, PLACE, Given, row_hashes, under_headers
from coref_spark.columns.kinds import KINDS
from coref_spark.columns.sides import LINK_COLUMNS
from coref_spark.engines.dataset import Dataset, with_columns, with_names, without
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.hashing import hash_strings
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import ADDED, RESULT, header_words, plain, without_clashes
from coref_spark.tables.keyed import distinct, hashed, joined, keys_of, picked, totals
from coref_spark.tables.portable import MIXED, as_text
from coref_spark.tables.provenance import ORDER, OURS, SOURCE, placed_after
from coref_spark.tables.recasting import alike, is_restorable, retyped

log = logging.getLogger(__name__)


class Patch(NamedTuple):
    given: Given
    """The whole table afterwards."""
    rows: Dataset
    """The mentions that are new, or have a cell that differs, with all their columns."""


def patched(
    stored: Given, mentions: Dataset, later: Given, batch: Mentions, composed: Sequence[Column], settings: InputSettings
) -> Patch | None:
    """None if the batch changes no cell. `composed` are the columns of the `mentions` that are made of others."""
    names = _aligned(stored, later)
    if _has_our_ids(later, batch.rows) and not _has_our_ids(stored, mentions):
        names = {name: own for name, own in names.items() if later.columns[own].header not in ADDED}
    cells = later.cells(batch.rows, list(names.values()))
    cells = with_names(cells, {name: name for name in PLACE.names} | names).cache()
    keys = keys_of(cells, hashed(MENTION)).cache()
    has_met = picked(mentions.select("mention_id"), keys, "inner").count() > 0
    met = picked(mentions, keys, "inner").cache() if has_met else None
    brought = {later.columns[own].holder for name, own in names.items() if _is_held_alike(stored, name, later, own)}
    has_notation = any(KINDS[column.kind].notation for column in batch.columns if column.name in brought)
    cells = placed_after(stored.apart, cells, ORDER, SOURCE)
    edited = _edited(cells, stored.cells(met) if met else None, has_notation).cache()
    if not edited.count():
        return None
    rows = picked(batch.rows, keys := keys_of(edited, hashed(MENTION)).cache(), "inner")
    unwanted = {column.holder for column in later.columns.values()} - brought - {"mention_id", *LINK_COLUMNS}
    rows = without(rows, *unwanted)
    if met:
        rows = _filled(rows, met, brought | {"mention_id", *LINK_COLUMNS}, composed, settings)
    return Patch(_overlaid(stored, mentions, later, names, edited, keys), rows)


def without_rows(given: Given, keys: Dataset) -> Given:
    return replace(given, apart=picked(given.apart, keys, "anti", hashed(MENTION)))


def check_columns_of(batch: Mentions, given: dict[str, Given], mentions: Dataset) -> None:
    """Warn of columns that the run lacks, and refuse a batch whose ids seem to be under one of them."""
    for side, later in batch.given.items():
        known = {plain(text) for name, column in given[side].columns.items() for text in (name, column.header)}
        new = [name for name in later.headers if plain(name) not in known and later.columns[name].holder]
        if given[side].has_ids and not later.has_ids:
            header = given[side].headers["mention_id"]
            lacks = f'{batch.origin} lacks the run\'s id column "{header}", so its rows would replace none'
            ids = distinct(keys_of(given[side].cells(mentions, ["mention_id"]), _last_hashes))
            for name in new:
                other, cells = later.headers[name], keys_of(later.cells(batch.rows, [name]), _last_hashes)
                is_named_so = f" {header_words(header)} " in f" {header_words(other)} "
                if is_named_so or 2 * cells.join(ids, "key", "inner").count() >= batch.count:
                    raise InputError(
                        f'{lacks}. If "{other}" holds the ids, add --column mention_id="{other}". '
                        f'If not, add "{header}".'
                    )
            log.warning("%s. They are added.", lacks)
        if headers := [later.headers[name] for name in new if name != "entity_id"]:
            log.warning(
                "Columns that the run lacked are kept, but are no evidence before a refresh: %s.", ", ".join(headers)
            )


def _aligned(stored: Given, later: Given) -> dict[str, str]:
    """The batch's column for each of the table's, old or new. What an export added to the table is left out."""
    headers = under_headers(stored)
    exported = dict(zip(without_clashes(ADDED, list(headers)), headers.values(), strict=True))
    displaced = {header: name for header, name in exported.items() if header not in headers}
    spellings = {plain(name): name for name in stored.columns if name not in later.columns}
    names = {displaced[header]: own for own, header in later.headers.items() if header in displaced}
    for own in later.columns:
        name = own if own in stored.columns else spellings.get(plain(own), own)
        if own not in names.values() and (name in stored.columns or not own.startswith(RESULT)):
            names.setdefault(name, own)
    return names


def _has_our_ids(given: Given, rows: Dataset) -> bool:
    """An export that has lost some of its columns is still known by the ids under `entity_id`."""

    def count(table: pa.Table) -> list[int]:
        ids = whole(as_text(table[0]))
        return [pc.not_equal(ids, "").true_count, pc.match_substring_regex(ids, "^e[0-9a-f]{16}$").true_count]

    if not any(column.header == column.holder == "entity_id" for column in given.columns.values()):
        return False
    filled, ours = totals(rows.select("entity_id"), count, 2)
    return 2 * ours > filled


def _is_held_alike(stored: Given, name: str, later: Given, own: str) -> bool:
    return name not in stored.columns or stored.columns[name].holder == later.columns[own].holder


def _edited(cells: Dataset, before: Dataset | None, has_notation: bool) -> Dataset:
    """The rows that are new or differ. A stored one keeps its place, and its file unless numbers or dates come."""
    if before is None:
        return cells
    own, lacking = cells.schema.names[len(PLACE) :], without(before, *cells.schema.names).schema
    schema, kept = pa.schema([*cells.schema, *lacking]), [ORDER] if has_notation else [ORDER, SOURCE]

    def edited(table: pa.Table) -> pa.Table:
        nothing = pa.nulls(len(table))
        old = [table[_stored(name)] if _stored(name) in table.column_names else nothing for name in own]
        differs = row_hashes(table.select(own)) != row_hashes(pa.table(old, own))
        table = table.filter(differs | values(table[_stored(ORDER)].is_null()))
        columns = {name: pc.coalesce(table[_stored(name)], table[name]) for name in kept}
        columns |= {field.name: table[_stored(field.name)] for field in lacking}
        return with_columns(table, schema, **columns)

    return joined(cells, _marked(before, MENTION), MENTION).map(edited, schema)


def _filled(
    rows: Dataset, met: Dataset, brought: set[str], composed: Sequence[Column], settings: InputSettings
) -> Dataset:
    """Understood cells are taken as they are stored, since they were read in the notation of their own file."""
    lacking, changed = [name for name in met.schema.names if name not in brought], set(brought)
    rows, before = alike(rows, met.select("mention_id", *lacking))
    schema = rows.schema

    def with_stored(table: pa.Table) -> pa.Table:
        """A batch has cells in a column that it lacks only where it has composed them. Those yield to stored ones."""
        cells = {name: table[_stored(name)] for name in lacking}
        cells |= {name: pc.coalesce(cells[name], table[name]) for name in cells if table[name].null_count < len(table)}
        return with_columns(table, schema, **cells)

    both = joined(rows, _marked(before.select("mention_id", *lacking), "mention_id"), "mention_id")
    filled = both.map(with_stored, schema)
    for column in composed:
        if column.name in lacking and changed & set(column.parts):
            filled = with_composed(without(filled, column.name), [column], settings)
            changed.add(column.name)
    return filled


def _overlaid(
    stored: Given, mentions: Dataset, later: Given, names: dict[str, str], edited: Dataset, keys: Dataset
) -> Given:
    composed = {column.name: column for column in (*later.composed, *stored.composed)}
    columns, types = dict(stored.columns), {name: column.type for name, column in stored.columns.items()}
    if unlike := [name for name in names if name in types and types[name] != edited.schema.field(name).type]:
        old = picked(stored.cells(mentions, unlike), keys, "anti", hashed(MENTION)).select(*unlike)
        joint = alike(old, edited.select(*unlike), mixed_as=MIXED)[0].schema
        types |= zip(joint.names, joint.types, strict=True)
    for name, own in names.items():
        new = later.columns[own]
        old_column = columns.get(name, new)
        kind = types.get(name, new.type)
        is_apart = old_column.is_apart or new.is_apart or old_column.holder != new.holder or not is_restorable(kind)
        columns[name] = old_column._replace(header=old_column.header or new.header, type=kind, is_apart=is_apart)
    columns |= {name: columns[name]._replace(is_apart=True) for name in columns.keys() & composed.keys()}
    schema = pa.schema([*PLACE, *((name, column.type) for name, column in columns.items() if column.is_apart)])
    earlier = [name for name in schema.names if name in stored.columns]
    rows = stored.apart if set(earlier) <= set(stored.apart.schema.names) else stored.cells(mentions, earlier)
    apart = retyped(picked(rows, keys, "anti", hashed(MENTION)), schema).union(retyped(edited, schema))
    return replace(stored, columns=columns, apart=apart, composed=tuple(composed.values()))


def _stored(name: str) -> str:
    return f"{OURS}stored {name}"


def _marked(rows: Dataset, on: str) -> Dataset:
    return with_names(rows, {name if name == on else _stored(name): name for name in rows.schema.names})


def _last_hashes(table: pa.Table) -> np.ndarray:
    return hash_strings(as_text(table[-1]))
