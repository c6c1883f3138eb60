"""Leaves that carry their constraints into the first round.

`different` and soft constraints become a pair of tokens that match only each other, which the potentials in
scoring/rules.py read. Mentions that must be the same become one part, which no move can split.
"""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.constraints.components import Components
from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Dataset, Engine, where, with_columns
from coref_spark.evidence.statistics import Statistics
from coref_spark.evidence.weighting import bags_of
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import Packed, binaries, run_starts, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds.leaves import make_leaves
from coref_spark.rounds.rows import ROUTED, Subtrees
from coref_spark.sampler.job import Job


def constrained_leaves(
    engine: Engine,
    job: Job,
    prepared: Dataset,
    statistics: Statistics,
    constraints: Constraints,
    ties: Dataset | None = None,
    nearby: Dataset | None = None,
) -> Dataset:
    """As `make_leaves`. Mentions that `ties` has together are all among the `prepared`, or none of them is."""
    bags = [engine.distribute(table) for table in _token_bags(constraints) if len(table)]
    leaves = make_leaves(job, prepared, engine.share(statistics), *bags, nearby=nearby)
    if ties:
        leaves = leaves.join(ties, "id").cache()
        tied = where(leaves, lambda table: table["component"].is_valid())
        free = where(leaves, lambda table: table["component"].is_null()).select(*ROUTED.names)
        leaves = free.union(tied.map_groups("component", partial(_folded, job), ROUTED))
    if (constraints.says("same") & constraints.is_soft).any():
        leaves = leaves.join(engine.distribute(_shared_units(constraints)), "id")
        leaves = leaves.map(lambda one: with_columns(one, ROUTED, unit=pc.coalesce(one["shared"], one["unit"])), ROUTED)
    return leaves


def _token_bags(constraints: Constraints) -> list[pa.Table]:
    """The product of a pair's two weights is what it adds to the score of the node that joins its mentions."""
    different, soft = constraints.says("different"), constraints.is_soft
    tokens = 2 * values(constraints.table["number"])[:, None] + np.arange(2)
    weights = np.ones(tokens.shape)
    weights[soft, 1] = (values(constraints.table["weight"]) * np.where(different, -1, 1))[soft]
    fields = {"apart": different & ~soft, "soft": soft}
    return [paired_bags(name, constraints.keys[rows], tokens[rows], weights[rows]) for name, rows in fields.items()]


def paired_bags(field: str, keys: np.ndarray, tokens: np.ndarray, weights: np.ndarray) -> pa.Table:
    """A bag for each mention, from a token and a weight for each side of each pair."""
    keys, tokens, weights = keys.ravel(), tokens.ravel(), weights.ravel()
    order = np.lexsort((tokens, keys))
    starts = run_starts(keys[order])
    return pa.table({"key": keys[order[starts[:-1]]], field: binaries(bags_of(starts, tokens[order], weights[order]))})


def _folded(job: Job, table: pa.Table) -> pa.Table:
    """One part for each component, under a node whose score is infinite, so that selection never splits it."""
    keys, components = values(table["id"]), values(table["component"])
    order = np.lexsort((keys, components))
    starts = run_starts(components[order])
    each = np.arange(len(starts))
    nodes = np.zeros(len(table) + len(starts) - 1, NODE)
    tops = (starts + each)[:-1]
    below = np.delete(np.arange(len(nodes)), tops)
    nodes["key"][below], nodes["span"][below] = keys[order], 1
    nodes["span"][tops], nodes["score"][tops], nodes["is_part"][tops] = np.diff(starts) + 1, np.inf, True
    parts = sum_parts(Subtrees.read(table, len(job.layout)).parts, order, starts, job.layout.summary_limits())
    route = {name: values(table[name])[order[starts[:-1]]] for name in ("unit", "order")}
    return Subtrees(Packed(starts + each, nodes), parts, each).as_table(job.layout, ROUTED, **route)


def _shared_units(constraints: Constraints) -> pa.Table:
    """Mentions that are probably the same share their first unit, since their names may never bring them together."""
    same = constraints.says("same")
    linked = Components(constraints.where(same))
    wanted = np.isin(linked.labels, linked.label_of(constraints.keys[same & constraints.is_soft]))
    return pa.table({"id": linked.keys[wanted], "shared": hash_pairs(linked.labels[wanted], 0)})
