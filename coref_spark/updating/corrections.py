"""An update of constraints alone, which changes only the entities that it names."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import scipy

from coref_spark.constraints.amending import affected_keys
from coref_spark.constraints.components import Components
from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Dataset, with_names
from coref_spark.kernels.buffers import values
from coref_spark.rounds.forest import ShardedForest, members_of
from coref_spark.rounds.loop import Round, Rounds
from coref_spark.rounds.rows import SUBTREES, with_pending
from coref_spark.tables.keyed import as_keys
from coref_spark.updating.rejoining import rejoin
from coref_spark.updating.reopening import Reopener


def correct(
    opener: Reopener, forest: Dataset, before: Constraints, after: Constraints, cut: int, number: int
) -> tuple[ShardedForest, list[Round]]:
    """The forest under the constraints `after`, by rounds from `number` on.

    The evidence first regroups, among themselves, the entities of the pairs that are left to it again. Then the hard
    constraints that are new tie and cut the entities that they name. Those search for near misses, and join none.
    """
    engine, job, rounds = opener.engine, opener.job, Rounds(opener.engine, opener.job)
    standing = after.where(after.is_soft | np.isin(after.contents, before.contents))
    if len(released := _released(before, after)):
        others, rows = opener.reopen(forest, as_keys(engine, released))
        if with_edges := opener.with_edges:
            rounds = replace(rounds, with_edges=lambda loose, _: with_edges(loose, others))
        leaves = opener.leaves(rows, standing, opener.ties(standing))
        regrouped = rounds.converge(rounds.first(leaves, None, number), rows.count()).rows()
        forest, number = others.union(regrouped).cache(), rounds.history[-1]["number"] + 1
    named = as_keys(engine, affected_keys(before, after))
    settled, rows = opener.reopen(forest, named)
    leaves = opener.leaves(rows, after, opener.ties(after))
    leaves = opener.with_edges(leaves, settled) if opener.with_edges else leaves
    members = members_of(forest)
    cases = engine.distribute(_cases(members.join(named, "key", "inner").collect(), after))
    case_of = with_names(members.join(cases, "id", "inner"), {"id": "key", "case": "case"}).cache()
    both = leaves.select(*SUBTREES.names).union(forest.join(cases.select("id"), "id", "inner")).join(case_of, "id")
    rejoined = both.map_groups("case", partial(rejoin, job, cut, number), SUBTREES)
    whole = ShardedForest.of(settled.map(partial(with_pending, False), SUBTREES).union(rejoined).cache())
    return rounds.searched(job, number, whole, whole.held()), rounds.history


def _released(before: Constraints, after: Constraints) -> np.ndarray:
    """The mentions of the rows that ended, and of new soft ones, unless hard constraints still settle their pair."""
    ended, added = ~np.isin(before.contents, after.contents), after.is_soft & ~np.isin(after.contents, before.contents)
    keys = np.concatenate([before.keys[ended], after.keys[added]])
    return np.unique(keys[~Components.of_hard(after).settle(after, keys)])


def _cases(named: pa.Table, constraints: Constraints) -> pa.Table:
    """For the `id` of each subtree that holds a named `key`, a `case` that it shares with those that it is tied to."""
    ids, subtrees = np.unique(values(named["id"]), return_inverse=True)
    ties = np.unique(Components.of_hard(constraints).label_of(values(named["key"])), return_inverse=True)[1]
    graph = scipy.sparse.coo_matrix((np.ones(len(ties)), (subtrees, len(ids) + ties)), (len(ids) + len(ties),) * 2)
    cases = scipy.sparse.csgraph.connected_components(graph, directed=False)[1][: len(ids)]
    return pa.table({"id": ids, "case": cases.astype(np.int64)})
