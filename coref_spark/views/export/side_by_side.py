"""The links of a run of two tables, with both rows side by side."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, Engine, renamed
from coref_spark.evidence.sides import OWN_ID, SIDE, SIDES, Side
from coref_spark.linking.linkage import Linkage
from coref_spark.linking.links import LINKS, linked_keys
from coref_spark.store import RunFolder
from coref_spark.tables.headers import unused
from coref_spark.tables.portable import conformed
from coref_spark.views.export.rows import keyed


def linked_rows(engine: Engine, run: RunFolder, unmatched: Sequence[Side]) -> Dataset:
    """The ids and the confidence, then each table's cells. Rows of the `unmatched` sides that have no link follow."""
    linkage = Linkage.needed(run, "--links")
    headers, mentions = _headers(linkage), engine.read_parquet(run.table("mentions"))
    links = joined = engine.read_parquet(run.table("links"))
    alone = []
    for side in SIDES:
        own = {OWN_ID: f"{side}_id"} | {name: header for (each, name), header in headers.items() if each == side}
        rows = mentions.select(SIDE, *own)
        rows = renamed(rows.map(partial(_of_side, side), rows.schema).select(*own), [*own.values()])
        rows, key = keyed(rows, f"{side}_id", f"key_{side}"), f"key_{side}"
        joined = keyed(joined, f"{side}_id", key).join(rows.select(*rows.schema.names[1:]), key)
        if side in unmatched:
            alone.append(rows.join(renamed(linked_keys(links, side), [key]), key, "anti"))
    joined = joined.select(*LINKS.names, *headers.values())
    return joined.union(*(rows.map(partial(conformed, joined.schema), joined.schema) for rows in alone))


def _headers(linkage: Linkage) -> dict[tuple[Side, str], str]:
    """The output header of each side's columns. Columns that were lined up come first, side by side."""
    originals = {side: linkage.readings[side].originals() for side in SIDES}
    headers: dict[tuple[Side, str], str] = {}
    for name in (*linkage.reasons, *originals["left"], *originals["right"]):
        for side in SIDES:
            for column in linkage.readings[side].holders(name):
                if column in originals[side] and (side, column) not in headers:
                    headers[side, column] = unused(
                        f"{side}_{originals[side][column]}", [*LINKS.names, *headers.values()]
                    )
    return headers


def _of_side(side: Side, table: pa.Table) -> pa.Table:
    return table.filter(pc.equal(table[SIDE], side))
