"""A run's links, or its joins and near misses, each with the cells of both rows side by side."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.given import MENTION, Given, read_given, under_headers
from coref_spark.columns.sides import OWN_ID, SIDE, SIDES, Side
from coref_spark.engines.dataset import Dataset, renamed, with_column, with_columns, with_names
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.linking.linkage import Linkage
from coref_spark.linking.links import LINKS, linked_keys
from coref_spark.rounds.pairs import pairs_of, warn_without_near_misses
from coref_spark.rounds.probabilities import DECIMALS
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.headers import plain, unused
from coref_spark.tables.keyed import KEY, grouped, hashed, joined, keyed, mention_keys
from coref_spark.tables.portable import TEXT
from coref_spark.tables.provenance import ORDER, OURS
from coref_spark.tables.recasting import retyped
from coref_spark.views.scanning import first_of_each

SHOWN = pa.schema([("left_id", TEXT), ("right_id", TEXT), ("probability", pa.float64()), ("same_entity", pa.bool_())])
_STAND_INS = pa.schema([("key", pa.int64()), ("is_right", pa.bool_()), ("left_id", TEXT), ("right_id", TEXT)])
_ORDERS = {side: f"{OURS}{side} order" for side in SIDES}
_ID = f"{OURS}own id"


def paired_rows(stored: StoredRun) -> Dataset:
    """SHOWN, then the cells. Those of one table come with the likeliest first, and those of two in the left's order."""
    warn_without_near_misses(stored)
    if Linkage.of(stored.run.manifest):
        return side_by_side(stored, linked_pairs(stored))
    given = read_given(stored.engine, stored.run)[""]
    own = {header: name for header, name in under_headers(given).items() if name != "mention_id"}
    headers: dict[str, tuple[str, str]] = {}
    for header, name in own.items():
        for side in SIDES:
            headers[unused(f"{side}_{header}", [*SHOWN.names, *headers])] = side, name
    cells = given.cells(stored.table("mentions"), list(own.values())).cache()
    keys, order = {side: OURS + side for side in SIDES}, f"{OURS}rank"
    kept = {name: name for name in (*SHOWN.names[2:], order)} | {key: side for side, key in keys.items()}
    pairs = with_names(keyed(pairs_of(stored), order, _rank), kept)
    for side, key in keys.items():
        names = {f"{side}_id": MENTION} | {header: name for header, (each, name) in headers.items() if each == side}
        pairs = pairs.join(keyed(with_names(cells, names), key, hashed(f"{side}_id")), key)
    return pairs.sort(order, *keys.values()).select(*SHOWN.names, *headers)


def side_by_side(stored: StoredRun, links: Dataset, unmatched: Sequence[Side] = ()) -> Dataset:
    """The columns of `links`, then each table's cells, in the order of the left table and then of the right.

    Rows of the `unmatched` sides that have no link are among them.
    """
    tables, both, alone = read_given(stored.engine, stored.run), links, []
    headers = _headers(Linkage.needed(stored.run, "--links"), tables, stored.run.is_current)
    for side in SIDES:
        own = {header: name for (each, name), header in headers.items() if each == side}
        rows = tables[side].cells(stored.table("mentions"), list(own.values()), {_ID: OWN_ID})
        rows, key = with_names(rows, {f"{side}_id": _ID, _ORDERS[side]: ORDER} | own), f"{OURS}{side} key"
        rows = keyed(rows, key, hashed(f"{side}_id"))
        both = keyed(both, key, hashed(f"{side}_id")).join(rows.select(*rows.schema.names[1:]), key)
        if side in unmatched:
            alone.append(rows.join(renamed(linked_keys(links, side), [key]), key, "anti"))
    both = both.select(*_ORDERS.values(), *links.schema.names, *headers.values())
    both = both.union(*(retyped(rows, both.schema) for rows in alone))
    both = both.map(partial(_ordered, both.schema), both.schema).sort(*_ORDERS.values())
    return both.select(*links.schema.names, *headers.values())


def linked_pairs(stored: StoredRun) -> Dataset:
    """SHOWN, in each table's own ids: every link, and the near misses between a left row and a right one."""
    rows = stored.table("mentions").select("mention_id", SIDE, OWN_ID)
    rows = joined(rows, stored.table("assignments"), "mention_id")
    rows = grouped(rows, hashed("entity_id"), _stand_ins, _STAND_INS).cache()
    pairs = pairs_of(stored)
    for side in SIDES:
        pairs = pairs.join(renamed(rows, [side, *(f"{side}:{name}" for name in _STAND_INS.names[1:])]), side)
    misses = grouped(pairs.map(_across, SHOWN), _pair_keys, _likeliest, SHOWN)
    links = with_column(stored.table("links"), "same_entity", pa.bool_(), lambda table: np.ones(len(table), bool))
    return renamed(links, SHOWN.names).union(misses)


def _rank(pairs: pa.Table) -> np.ndarray:
    doubt = ((1 - values(pairs["probability"])) * 10**DECIMALS).round().astype(np.int64)
    return doubt << 40 | hash_pairs(values(pairs["left"]), values(pairs["right"])) & (1 << 40) - 1


def _stand_ins(table: pa.Table) -> pa.Table:
    """Each row stands for itself in its own table, and the first of its entity's does so in the other."""
    table = table.sort_by(OWN_ID)
    ids, entities, is_right = table[OWN_ID], table[KEY], pc.equal(table[SIDE], "right")
    columns = [
        pc.if_else(own, ids, ids.filter(own).take(pc.index_in(entities, entities.filter(own))))
        for own in (pc.invert(is_right), is_right)
    ]
    return pa.table([mention_keys(table), is_right, *columns], schema=_STAND_INS)


def _across(pairs: pa.Table) -> pa.Table:
    """The left row of one group and the right row of the other, keeping the first core's own row where that can be."""
    pairs = pairs.filter(pc.invert(pairs["same_entity"]))
    ways = [[pairs[f"{one}:left_id"], pairs[f"{other}:right_id"]] for one, other in (SIDES, SIDES[::-1])]
    straight, turned = (values(pc.and_(left.is_valid(), right.is_valid())) for left, right in ways)
    is_straight = straight & ~(turned & values(pairs["left:is_right"]))
    ids = [pc.if_else(is_straight, *own) for own in zip(*ways, strict=True)]
    return pa.table([*ids, pairs["probability"], pairs["same_entity"]], schema=SHOWN).filter(straight | turned)


def _pair_keys(pairs: pa.Table) -> np.ndarray:
    return hash_pairs(hash_strings(pairs["left_id"]), hash_strings(pairs["right_id"]))


def _likeliest(misses: pa.Table) -> pa.Table:
    return first_of_each(misses, 1, KEY, "-probability").select(SHOWN.names)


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
