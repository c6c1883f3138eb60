"""The links of a run of two tables, with both rows side by side."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.given import Given, with_names
from coref_spark.columns.given_tables import has_given, read_given
from coref_spark.columns.sides import OWN_ID, SIDES, Side
from coref_spark.engines.dataset import Dataset, Engine, renamed, with_columns
from coref_spark.linking.linkage import Linkage
from coref_spark.linking.links import LINKS, linked_keys
from coref_spark.store import RunFolder
from coref_spark.tables.headers import plain, unused
from coref_spark.tables.keyed import hashed, keyed
from coref_spark.tables.provenance import ORDER, OURS
from coref_spark.tables.recasting import retyped

_ORDERS = {side: f"{OURS}{side} order" for side in SIDES}
_ID = f"{OURS}own id"


def linked_rows(engine: Engine, run: RunFolder, unmatched: Sequence[Side]) -> Dataset:
    Linkage.needed(run, "--links")
    return side_by_side(engine, run, engine.read_parquet(run.table("links")), unmatched)


def side_by_side(engine: Engine, run: RunFolder, links: Dataset, unmatched: Sequence[Side] = ()) -> Dataset:
    """The columns of `links`, then each table's cells, in the order of the left table and then of the right.

    Rows of the `unmatched` sides that have no link are among them.
    """
    linkage, tables, joined = Linkage.needed(run, "--links"), read_given(engine, run), links
    headers, mentions = _headers(linkage, tables, has_given(run)), engine.read_parquet(run.table("mentions"))
    alone = []
    for side in SIDES:
        own = {header: name for (each, name), header in headers.items() if each == side}
        rows = tables[side].cells(mentions, list(own.values()), {_ID: OWN_ID})
        rows, key = with_names(rows, {f"{side}_id": _ID, _ORDERS[side]: ORDER} | own), f"{OURS}{side} key"
        rows = keyed(rows, key, hashed(f"{side}_id"))
        joined = keyed(joined, key, hashed(f"{side}_id")).join(rows.select(*rows.schema.names[1:]), key)
        if side in unmatched:
            alone.append(rows.join(renamed(linked_keys(links, side), [key]), key, "anti"))
    joined = joined.select(*_ORDERS.values(), *links.schema.names, *headers.values())
    joined = joined.union(*(retyped(rows, joined.schema) for rows in alone))
    ordered = joined.map(partial(_ordered, joined.schema), joined.schema).sort(*_ORDERS.values())
    return ordered.select(*links.schema.names, *headers.values())


def _ordered(schema: pa.Schema, table: pa.Table) -> pa.Table:
    """A right row without a link comes after all left rows."""
    left, right = (table[name] for name in _ORDERS.values())
    orders = pc.coalesce(left, pc.add(right, 1 << 62)), right.fill_null(0)
    return with_columns(table, schema, **dict(zip(_ORDERS.values(), orders, strict=True)))


def _headers(linkage: Linkage, tables: dict[str, Given], with_ids: bool) -> dict[tuple[Side, str], str]:
    """The output header of each side's columns. Columns that were lined up come first, side by side."""
    paired = [(side, own) for name in linkage.reasons for side in SIDES for own in linkage.readings[side].sources[name]]
    rest = [(side, name) for side in SIDES for name in tables[side].headers if name != "mention_id"]
    ids = [
        (side, "mention_id") for side in SIDES if plain(tables[side].headers["mention_id"]) not in ("id", "mentionid")
    ]
    headers: dict[tuple[Side, str], str] = {}
    for side, name in dict.fromkeys([*paired, *rest, *ids * with_ids]):
        if header := tables[side].headers.get(name):
            headers[side, name] = unused(f"{side}_{header}", [*LINKS.names, *headers.values()])
    return headers
