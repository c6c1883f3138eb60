"""What a finished run prints."""

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.dataset import Engine
from coref_spark.store import Run

SHOWN, WIDTH = 12, 100


def summarise(engine: Engine, run: Run) -> str:
    counts, entities = run.manifest["counts"], engine.read_parquet(run.table("entities"))
    largest = _largest(entities.map(_largest, entities.schema).collect()).to_pylist()
    lines = [f"{counts['mentions']:,} mentions are {counts['entities']:,} entities. The run is in {run.uri}."]
    if largest:
        lines += ["", f"{'Mentions':>8}  {'Entity':<32}Also written"]
    for entity in largest:
        line = f"{entity['size']:8,}  {entity['name'] or '(no name)':<30}  {'; '.join(entity['aliases'])}".rstrip()
        line = "".join(character if character.isprintable() else " " for character in line[: WIDTH + 1])
        lines.append(line if len(line) <= WIDTH else line[: WIDTH - 3] + "...")
    if counts["entities"] > len(largest):
        lines.append(f"{'':10}and {counts['entities'] - len(largest):,} more")
    return "\n".join(lines)


def _largest(table: pa.Table) -> pa.Table:
    order = [("size", "descending"), ("entity_id", "ascending")]
    return table.take(pc.select_k_unstable(table, SHOWN, order)) if len(table) else table
