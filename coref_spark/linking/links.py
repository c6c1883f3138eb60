"""The `links` table: every pair of a left and a right row that are one entity."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.sides import OWN_ID, SIDE, SIDES, Side
from coref_spark.engines.dataset import Dataset
from coref_spark.engines.matching import ascending
from coref_spark.kernels.buffers import places_in_runs, values
from coref_spark.rounds.probabilities import DECIMALS
from coref_spark.tables.keyed import distinct, hashed, keys_of, mention_keys, totals
from coref_spark.tables.portable import TEXT

LINKS = pa.schema([("left_id", TEXT), ("right_id", TEXT), ("confidence", pa.float64())])
_ROWS = pa.schema([("key", pa.int64()), ("is_right", pa.bool_()), ("id", TEXT)])
_ASSIGNED = pa.schema([("key", pa.int64()), ("entity", pa.int64()), ("confidence", pa.float64())])


def find_links(mentions: Dataset, nodes: Dataset) -> Dataset:
    """A link's confidence is the lower of its two rows' probabilities of being with the core of their entity."""
    rows = mentions.select("mention_id", SIDE, OWN_ID).map(_rows, _ROWS)
    leaves = nodes.select("key", "size", "entity", "attachment")
    return rows.join(leaves.map(_assigned, _ASSIGNED), "key").map_groups("entity", _links, LINKS)


def _rows(table: pa.Table) -> pa.Table:
    return pa.table([mention_keys(table), pc.equal(table[SIDE], "right"), table[OWN_ID]], schema=_ROWS)


def _assigned(table: pa.Table) -> pa.Table:
    table = table.filter(pc.equal(table["size"], 1))
    confidence = values(table["attachment"]).astype(np.float64).round(DECIMALS)
    return pa.table([table["key"], table["entity"], confidence], schema=_ASSIGNED)


def _links(table: pa.Table) -> pa.Table:
    left = table.filter(pc.invert(table["is_right"])).sort_by("id")
    right = ascending(table.filter(table["is_right"]), "entity", "id")
    starts, ends = (np.searchsorted(values(right["entity"]), values(left["entity"]), end) for end in ("left", "right"))
    lefts = np.repeat(np.arange(len(left)), ends - starts)
    left, right = left.take(lefts), right.take(starts[lefts] + places_in_runs(lefts))
    confidence = pc.min_element_wise(left["confidence"], right["confidence"])
    return pa.table([left["id"], right["id"], confidence], schema=LINKS)


def count_links(mentions: Dataset, links: Dataset) -> dict[str, int]:
    """For the manifest: the links, each table's rows, and how many of those have a link."""
    rows = totals(mentions.select(SIDE), lambda table: np.bincount(values(pc.equal(table[0], "right")), minlength=2), 2)
    counts = {"links": links.count()}
    for side, count in zip(SIDES, rows, strict=True):
        counts |= {f"{side}_rows": count, f"{side}_linked": linked_keys(links, side).count()}
    return counts


def linked_keys(links: Dataset, side: Side) -> Dataset:
    """The hashes of one table's ids that have a link."""
    return distinct(keys_of(links.select(f"{side}_id"), hashed(f"{side}_id")))
