"""Between rounds: which subtrees travel, and to which units."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, with_columns
from coref_spark.kernels.buffers import values
from coref_spark.rounds.forest import ShardedForest
from coref_spark.rounds.rows import ROUTED, SUBTREES
from coref_spark.sampler.job import Job

_ROUTES = pa.schema([(name, pa.int64()) for name in ("id", "unit", "order", "wanted")])


def by_super_entity(job: Job, forest: ShardedForest, choices: Dataset) -> Dataset:
    """The subtrees that score near a merge with their partners, routed to their super-entities."""
    routes = choices.map(partial(_routes, job), _ROUTES).cache()
    return forest.select(*SUBTREES.names, among=routes).map(_in_super_entity, ROUTED)


def at_random(job: Job, number: int, forest: ShardedForest, units: int) -> Dataset:
    """Every subtree that has a name."""
    return forest.select(*SUBTREES.names).map(partial(_scatter, job, number, units), ROUTED)


def into_fixed_units(job: Job, routed: Dataset) -> Dataset:
    """Deal the subtrees into `rounds.units` units, as Singh deals them to machines. A super-entity stays together."""
    return routed.map(partial(_deal, job), ROUTED)


def _routes(job: Job, choices: pa.Table) -> pa.Table:
    choices = choices.filter(pc.greater(choices["score"], -job.settings.rounds.slack))
    ids, partners = values(choices["id"]), values(choices["partner"])
    wanted = np.where(values(choices["score"]) > 0, partners, ids)
    return pa.table([ids, choices["label"], np.minimum(ids, partners), wanted], schema=_ROUTES)


def _in_super_entity(table: pa.Table) -> pa.Table:
    return with_columns(table, ROUTED, super=table["unit"])


def _scatter(job: Job, number: int, units: int, table: pa.Table) -> pa.Table:
    table = table.filter(pc.greater(pc.binary_length(table["names"]), 0))
    drawn = job.seeds(values(table["id"]), number)
    return with_columns(table, ROUTED, unit=drawn % units, order=drawn, wanted=table["id"])


def _deal(job: Job, table: pa.Table) -> pa.Table:
    rounds, named = job.settings.rounds, values(pc.binary_length(table["names"])) > 0
    drawn = job.seeds(values(table["order" if rounds.redistribution == "random" else "unit"]), 0)
    return with_columns(table, ROUTED, unit=np.where(named, drawn % rounds.units, values(table["id"])), order=drawn)
