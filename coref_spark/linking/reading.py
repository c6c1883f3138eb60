"""Each of the two tables, read by itself: its own ids, headers and notations."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import pyarrow as pa

from coref_spark.columns.cleaning import trimmed
from coref_spark.columns.column import Column, Mentions
from coref_spark.columns.mentions import understood
from coref_spark.columns.sides import Side
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.kernels.buffers import whole
from coref_spark.kernels.hashing import hash_strings
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import STANDARD, find_header, mapped_parts
from coref_spark.tables.keyed import KEYS, distinct
from coref_spark.tables.provenance import Traced
from coref_spark.tables.reading import adopt, open_table
from coref_spark.uris import escaped

Source = str | Dataset | Traced
"""A path, the rows of a DataFrame, or a table that is open already."""


def open_side(
    engine: Engine, source: Source, side: Side, settings: InputSettings, labels: bool = False, origin: str = ""
) -> Traced:
    if isinstance(source, Traced):
        return source
    if side == "right" and settings.rejects:
        place, mark, options = escaped(settings.rejects).partition("?")
        stem, dot, extension = place.rpartition(".")
        settings = replace(settings, rejects=f"{stem}-right{dot}{extension}{mark}{options}")
    if isinstance(source, str):
        return open_table(engine, source, settings, (), STANDARD, labels)
    return adopt(source, settings, (), STANDARD, origin or f"the {side} DataFrame", labels)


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


def id_header(table: Traced, settings: InputSettings, is_reference: bool, labels: bool) -> str | None:
    """The column to use for a missing `mention_id`. As evidence, two tables' ids would agree only by accident."""
    origin = table.provenance.origin
    if "mention_id" in table.names:
        return None
    header = find_header("id", table.names, origin)
    if is_reference:
        return header or (table.provenance.headers.get("entity_id") if not labels else None)
    if header is None:
        return None
    cells = table.rows.select(header)
    return header if distinct(cells.map(partial(_hashes, settings), KEYS)).count() == cells.count() else None


def _hashes(settings: InputSettings, table: pa.Table) -> pa.Table:
    return pa.table([hash_strings(trimmed(whole(table[0]), settings).drop_null())], schema=KEYS)
