"""The last stage of `resolve` and of `update`: from the forest to the tables of a run."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from coref_spark.columns.sides import LINK_COLUMNS
from coref_spark.constraints.amending import withdrawn
from coref_spark.constraints.pairs import CONSTRAINTS, Constraints
from coref_spark.engines.dataset import Dataset, Engine, Meter
from coref_spark.identity.ids import carry_ids, count_changes
from coref_spark.identity.lineage import LINEAGE, extend_lineage, find_moves, former_entities
from coref_spark.kernels.buffers import values
from coref_spark.linking.links import count_links, find_links
from coref_spark.rounds.forest import ShardedForest
from coref_spark.rounds.outputs import write_outputs
from coref_spark.rounds.probabilities import estimates
from coref_spark.rounds.rivals import with_rivals
from coref_spark.rounds.selection import cut_at_threshold, select_entities
from coref_spark.rounds.stored import StoredRun
from coref_spark.rounds.withholding import withhold
from coref_spark.sampler.job import Job
from coref_spark.store import Draft
from coref_spark.tables.keyed import keys_of
from coref_spark.workflows.symptoms import symptoms

log = logging.getLogger(__name__)


@dataclass
class Timings:
    seconds: dict[str, float] = field(default_factory=dict)
    traffic: dict[str, dict[str, float]] = field(default_factory=dict)

    @contextmanager
    def of(self, stage: str, engine: Engine) -> Iterator[None]:
        meter = Meter(engine)
        yield
        self.traffic[stage] = meter.read()
        self.seconds[stage] = self.traffic[stage].pop("seconds")

    def described(self) -> dict[str, Any]:
        return {"timings": self.seconds, "traffic": self.traffic}


def stored_forest(job: Job, forest: ShardedForest, cut: int | None, earlier: Dataset | None = None) -> Dataset:
    """With its rivals. Given the `cut` of the threshold, the joins that those bring under it are withheld."""
    rows = with_rivals(job, forest, earlier)
    if cut is None or cut != cut_at_threshold(job) or not job.scorer().spec.binary:
        return rows
    return rows.map(partial(withhold, job, cut), rows.schema)


def write_tables(
    draft: Draft,
    engine: Engine,
    job: Job,
    forest: Dataset,
    cut: int,
    constraints: Constraints,
    earlier: StoredRun | None,
) -> dict[str, Any]:
    """Write what follows from the stored forest, with the ids of any earlier run. Returns entries for the manifest."""
    nodes, lineage = select_entities(job, forest, cut), engine.distribute(LINEAGE.empty_table())
    written: dict[str, Any] = {}
    if earlier:
        nodes, changes = carry_ids(nodes.cache(), earlier.table("assignments"), earlier.history["generation"] + 1)
        changes = changes.write(draft.table("changes"))
        lineage, written["changes"] = extend_lineage(earlier.table("lineage"), changes), count_changes(changes)
    rows = engine.read_parquet(draft.table("mentions"))
    entities, nodes = write_outputs(engine, nodes, rows, draft.table)
    written |= {"estimates": estimates(nodes), "warnings": list(symptoms(job, forest, entities, nodes))}
    for warning in written["warnings"]:
        log.warning("%s", warning)
    if earlier:
        assignments = engine.read_parquet(draft.table("assignments"))
        moves = find_moves(changes, earlier.table("assignments"), assignments).write(draft.table("moves"))
        former_entities(changes, earlier.table("entities"), moves).write(draft.table("former_entities"))
        before = Constraints.stored(earlier.table("constraints"))
        ended = withdrawn(engine, before, constraints, keys_of(assignments.select("mention_id")))
        engine.distribute(ended.table.select(CONSTRAINTS.names)).write(draft.table("withdrawn"))
        written["first_new_constraint"] = int(values(before.table["number"]).max(initial=-1)) + 1
    lineage.write(draft.table("lineage"))
    engine.distribute(constraints.table.select(CONSTRAINTS.names)).write(draft.table("constraints"))
    counts = {"mentions": rows.count(), "entities": entities.count(), "constraints": len(constraints)}
    if set(LINK_COLUMNS) <= set(rows.schema.names):
        links = find_links(rows, nodes).write(draft.table("links"))
        counts |= count_links(rows, links)
    return written | {"counts": counts}
