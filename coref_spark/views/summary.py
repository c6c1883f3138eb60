"""A finished run in a few lines."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Engine
from coref_spark.identity.ids import EVENTS
from coref_spark.store import RunFolder
from coref_spark.uris import shown
from coref_spark.views.link_summary import lined_up, link_counts
from coref_spark.wording import clipped, counted, printable

SHOWN, WIDTH = 12, 100


def summarise(engine: Engine, run: RunFolder) -> str:
    counts, largest = run.manifest["counts"], largest_entities(engine, run)
    lines = [*headlines(run), *lined_up(run)]
    if largest:
        lines += ["", f"{'Mentions':>8}  {'Entity':<32}Also written"]
    for entity in largest:
        line = f"{entity['size']:8,}  {entity['name'] or '(no name)':<30}  {'; '.join(entity['aliases'])}".rstrip()
        lines.append(printable(clipped(line, WIDTH)))
    if counts["entities"] > len(largest):
        lines.append(f"{'':10}and {counts['entities'] - len(largest):,} more")
    return "\n".join(lines)


def headlines(run: RunFolder) -> list[str]:
    counts = run.manifest["counts"]
    mentions = counted(counts["mentions"], "mention is", "mentions are")
    entities = counted(counts["entities"], "entity", "entities")
    return [f"{mentions} {entities}. The run is in {shown(run.uri)}.", *link_counts(run), *_changes(run)]


def _changes(run: RunFolder) -> list[str]:
    """What changed since the run that this one took its ids from, if there is one."""
    lines = []
    if mentions := run.manifest.get("update"):
        counts = (f"{mentions[what]:,} {what}" for what in ("added", "replaced", "removed"))
        lines.append(f"Mentions: {', '.join(counts)}.")
    if entities := run.manifest.get("changes"):
        lines.append("Entities: " + ", ".join(f"{entities[event]:,} {event}" for event in EVENTS) + ".")
        lines.append(f"Earlier mentions with another entity id: {entities['reassigned_mentions']:,}.")
    return lines


def largest_entities(engine: Engine, run: RunFolder) -> list[dict[str, Any]]:
    entities = engine.read_parquet(run.table("entities"))
    return list(_largest(entities.map(_largest, entities.schema).collect()).to_pylist())


def _largest(table: pa.Table) -> pa.Table:
    order = [("size", "descending"), ("entity_id", "ascending")]
    return table.take(pc.select_k_unstable(table, SHOWN, order)) if len(table) else table
