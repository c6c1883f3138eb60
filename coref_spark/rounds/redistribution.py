"""Between rounds: decide which subtrees meet, and which stay where they are."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.candidates.panels import open_panels
from coref_spark.engines.dataset import Dataset, renamed, with_columns
from coref_spark.kernels.buffers import run_starts, values
from coref_spark.rounds.rows import ROUTED, SUBTREES
from coref_spark.sampler.job import Job
from coref_spark.sampler.supers import choose_partners

JUMPS = 2
"""Each doubles how far a super-entity's label spreads along the partners. Whoever is missed comes next round."""
REACH = 6.0
"""How far below a merge two entities may score and still share a super-entity."""
_CHOICES = pa.schema(
    [
        ("id", pa.int64()),
        ("partner", pa.int64()),
        ("score", pa.float64()),
        ("best_rival", pa.float64()),
        ("label", pa.int64()),
        ("via", pa.int64()),
    ]
)


def by_super_entity(job: Job, number: int, forest: Dataset, candidates: Dataset) -> tuple[Dataset, Dataset]:
    """The subtrees that travel, routed to their super-entities, and those that stay."""
    by_key = candidates.map_groups("key", partial(_choose, job, number), _CHOICES)
    choices = by_key.map_groups("id", _best, _CHOICES).cache()
    for _ in range(JUMPS):
        labels = renamed(choices.select("id", "label", "via"), ["via", "label_ahead", "via_ahead"])
        choices = choices.join(labels, "via").map(_jump, _CHOICES)
    placed = forest.join(choices.cache(), "id")
    return placed.map(partial(_travellers, job), ROUTED), placed.map(partial(_settlers, job), SUBTREES)


def at_random(job: Job, number: int, forest: Dataset, units: int) -> tuple[Dataset, Dataset]:
    return forest.map(partial(_scatter, job, number, units), ROUTED), forest.map(_nameless, SUBTREES)


def into_fixed_units(job: Job, routed: Dataset) -> Dataset:
    """Deal the subtrees into `rounds.units` units, as Singh deals them to machines. A super-entity stays together."""
    return routed.map(partial(_deal, job), ROUTED)


def _deal(job: Job, table: pa.Table) -> pa.Table:
    rounds, named = job.settings.rounds, values(pc.binary_length(table["names"])) > 0
    drawn = job.seeds(values(table["order" if rounds.redistribution == "random" else "unit"]), 0)
    return with_columns(table, ROUTED, unit=np.where(named, drawn % rounds.units, values(table["id"])), order=drawn)


def _choose(job: Job, number: int, table: pa.Table) -> pa.Table:
    panels = open_panels(job, table)
    temperature = float(job.settings.chain.final_temperature)
    seed = int(job.seeds(np.zeros(1, np.int64), number)[0])
    choices = choose_partners(*panels, job.scorer(), temperature, seed)
    near = choices["score"] > -REACH
    ids = panels.candidates["id"][near]
    partners, scores, rivals = (choices[name][near] for name in ("partner", "score", "rival"))
    return pa.table([ids, partners, scores, rivals - job.bonus, np.minimum(ids, partners), partners], schema=_CHOICES)


def _best(table: pa.Table) -> pa.Table:
    order = np.lexsort((values(table["partner"]), -values(table["score"]), ids := values(table["id"])))
    firsts = run_starts(ids[order])[:-1]
    rivals = np.maximum.reduceat(values(table["best_rival"])[order], firsts)
    return with_columns(table.take(order[firsts]), _CHOICES, best_rival=rivals)


def _jump(table: pa.Table) -> pa.Table:
    """One step of pointer jumping. A chain of partners ends in a pair that chose each other, and takes its label."""
    return with_columns(
        table, _CHOICES, **{name: pc.coalesce(table[f"{name}_ahead"], table[name]) for name in ("label", "via")}
    )


def _travels(job: Job, table: pa.Table) -> pa.ChunkedArray:
    return pc.greater(table["score"], -job.settings.rounds.slack).fill_null(False)


def _placed(table: pa.Table) -> dict[str, pa.ChunkedArray]:
    rival = pc.max_element_wise(table["rival"], table["best_rival"])
    return {"super": pc.coalesce(table["label"], table["super"]), "rival": rival}


def _travellers(job: Job, table: pa.Table) -> pa.Table:
    table = table.filter(_travels(job, table))
    wanted = pc.if_else(pc.greater(table["score"], 0), table["partner"], table["id"])
    order = pc.min_element_wise(table["id"], table["partner"])
    return with_columns(table, ROUTED, **_placed(table), unit=table["label"], order=order, wanted=wanted)


def _settlers(job: Job, table: pa.Table) -> pa.Table:
    table = table.filter(pc.invert(_travels(job, table)))
    return with_columns(table, SUBTREES, **_placed(table), pending=np.zeros(len(table), bool))


def _scatter(job: Job, number: int, units: int, table: pa.Table) -> pa.Table:
    table = table.filter(pc.greater(pc.binary_length(table["names"]), 0))
    drawn = job.seeds(values(table["id"]), number)
    return with_columns(table, ROUTED, unit=drawn % units, order=drawn, wanted=table["id"])


def _nameless(table: pa.Table) -> pa.Table:
    return table.filter(pc.equal(pc.binary_length(table["names"]), 0))
