"""The stored entities that new mentions would most likely join. The run is scanned for all of them at once."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.candidates.queries import FEWEST_COMPARED, nearest_subtrees
from coref_spark.engines.dataset import Dataset, concatenated
from coref_spark.errors import InputError
from coref_spark.evidence.channels import COMPATIBLE
from coref_spark.evidence.prepared import prepare
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import places_in_runs, run_starts, values
from coref_spark.kernels.parts import PART_COLUMNS, read_parts
from coref_spark.migration import forest_of
from coref_spark.rounds.choices import REACH
from coref_spark.rounds.leaves import make_leaves
from coref_spark.rounds.probabilities import DECIMALS
from coref_spark.rounds.rows import SUBTREES, Subtrees
from coref_spark.rounds.selection import SELECTING, select_nodes
from coref_spark.rounds.stored import StoredRun
from coref_spark.sampler.job import Job
from coref_spark.sampler.shares import choices
from coref_spark.scoring.comparing import compare_parts
from coref_spark.tables.keyed import as_keys, picked

MATCHES = pa.schema(
    [
        ("query", pa.int64()),  # the key of the new mention
        ("member", pa.int64()),  # the key of one of the entity's mentions
        ("rank", pa.int64()),
        ("score", pa.float64()),  # of joining the two, as `explain` would show it
        ("chance", pa.float64()),  # that it is this entity, and neither another nor a new one
        ("joins", pa.bool_()),
    ]
)
_SCORED = pa.schema([MATCHES.field(name) for name in ("query", "member", "score")])
_NAMESAKE = 0.9
"""An entity whose names are this similar is listed whatever it scores: a bare name has nothing else to go by."""
_PAIRS_AT_ONCE = 1 << 13
_PARTS = [name for name, _ in PART_COLUMNS]


def look_up(stored: StoredRun, queries: Dataset, top: int) -> pa.Table:
    """At most `top` MATCHES for each of the rows, which have the run's columns. None is compared with another."""
    if top < 1:
        raise InputError(f"--top is {top}. Give 1 or more.")
    job, forest = stored.job(), forest_of(stored)
    leaves = make_leaves(job, prepare(queries, job.reader), stored.engine.share(stored.statistics()))
    leaves = leaves.map(partial(_with_keys, job), SUBTREES).collect()
    pairs = nearest_subtrees(forest, leaves, max(FEWEST_COMPARED, 2 * top)).sort_by("id")
    wanted = as_keys(stored.engine, values(pairs["id"].unique()))
    subtrees = picked(forest.select("id", *SELECTING, *_PARTS), wanted, "inner", lambda table: values(table["id"]))
    scored = subtrees.map(partial(_scored, job, stored.run.manifest["cut"], leaves, pairs), _SCORED).collect()
    return _ranked(scored, job, top)


def _with_keys(job: Job, leaves: pa.Table) -> pa.Table:
    return Subtrees.read(leaves, len(job.layout)).as_table(job.layout, SUBTREES)


def _scored(job: Job, cut: int, leaves: pa.Table, pairs: pa.Table, subtrees: pa.Table) -> pa.Table:
    rows = pc.index_in(pairs["id"], subtrees["id"])
    queries, rows = values(pairs["query"].filter(rows.is_valid())), values(rows.drop_null())
    found = []
    for first in range(0, len(rows), _PAIRS_AT_ONCE):
        (asking, query), (held, subtree) = (
            np.unique(side[first : first + _PAIRS_AT_ONCE], return_inverse=True) for side in (queries, rows)
        )
        found.append(_compared(job, cut, leaves.take(asking), subtrees.take(held), query, subtree))
    return concatenated(found, _SCORED)


def _compared(
    job: Job, cut: int, leaves: pa.Table, subtrees: pa.Table, query: np.ndarray, subtree: np.ndarray
) -> pa.Table:
    """Each `query` with each entity in its `subtree`. One that is cut out of a part is scored as all of that part."""
    (node_starts, nodes), placed = select_nodes(subtrees, cut)
    is_leaf, count = nodes["span"] == 1, len(leaves)
    entities, members = np.unique([placed["entity"][is_leaf], np.cumsum(nodes["is_part"])[is_leaf] - 1], axis=1)
    starts, own = run_starts(entities), np.arange(count)
    parts, _ = read_parts(pa.concat_tables([leaves.select(_PARTS), subtrees.select(_PARTS)]), len(job.layout))
    sums = sum_parts(
        parts, np.append(own, count + members), np.append(own, count + starts), job.layout.summary_limits()
    )
    tops = entities[starts[:-1]]
    bounds = np.searchsorted(tops, node_starts)
    pair = np.repeat(np.arange(len(query)), np.diff(bounds)[subtree])
    query, entity = query[pair], bounds[subtree[pair]] + places_in_runs(pair)
    found = compare_parts(sums, query, count + entity, job.scorer())
    similarity = found.dots[:, COMPATIBLE] / sums.bags["count"][count + entity, 0]
    near = (similarity > _NAMESAKE) | (found.scores > np.where(similarity > 0, -REACH, 0.0))
    columns = [values(leaves["id"])[query], placed["least"][tops[entity]], found.scores.round(4)]
    return pa.table(columns, schema=_SCORED).filter(near)


def _ranked(scored: pa.Table, job: Job, top: int) -> pa.Table:
    """A new mention is a branch that stands alone, and its entities are rivals for it."""
    scored = scored.sort_by([("query", "ascending"), ("score", "descending"), ("member", "ascending")])
    queries = np.unique(values(scored["query"]), return_inverse=True)[1]
    chances = choices(queries, job.log_odds(values(scored["score"]))).round(DECIMALS)
    ranks = 1 + places_in_runs(values(scored["query"]))
    joins = (ranks == 1) & (chances > job.settings.model.threshold)
    columns = [scored["query"], scored["member"], ranks, scored["score"], chances, joins]
    return pa.table(columns, schema=MATCHES).filter(ranks <= top)
