"""Taking back the joins whose share of the odds is not above the threshold."""

import numpy as np
import pyarrow as pa

from coref_spark.columns.sides import UNIQUE
from coref_spark.engines.dataset import with_columns
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import Packed, binaries, frozen, run_starts, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import offsets, part_columns, read_parts
from coref_spark.rounds.branches import listed_parts, parts_under
from coref_spark.rounds.probabilities import DECIMALS, Weighed, weighed, with_records
from coref_spark.rounds.rows import row_keys
from coref_spark.sampler.job import Job
from coref_spark.sampler.selection import split_order
from coref_spark.sampler.shares import RIVAL, WITHHELD


def withhold(job: Job, cut: int, table: pa.Table) -> pa.Table:
    """A link is a statement of its own, so in a run of links such a join inside an entity is lifted to its top."""
    (table, has_more), done = _cut_from_the_top(job, cut, table), []
    while UNIQUE in job.layout.settings.distinct and has_more.any():
        done.append(table.filter(~has_more))
        table, has_more = _cut_from_the_top(job, cut, _lifted(job, cut, table.filter(has_more)))
    return pa.concat_tables([*done, table])


def _cut_from_the_top(job: Job, cut: int, table: pa.Table) -> tuple[pa.Table, np.ndarray]:
    """By scoring a join as its share. Also returns which subtrees have unlikely joins further down, above the parts."""
    (starts, old), _, _, shares = batch = weighed(job, cut, table)
    nodes, is_unlikely, least = old.copy(), _is_unlikely(job, batch), job.settings.selection.threshold
    is_contested = is_unlikely & (old["score"] >= least)
    holds = shares.holds[is_contested].clip(1e-9, job.settings.model.threshold * (1 - 1e-5))
    nodes["score"][is_contested] = np.log(holds / (1 - holds)) - job.log_odds(0.0)
    is_split = split_order(frozen(Packed(starts, nodes.view())), cut)[0] < cut
    nodes["score"][~is_split] = old["score"][~is_split]
    at = np.flatnonzero(is_contested & is_split)
    subtrees, records = np.searchsorted(starts, at, "right") - 1, np.zeros(len(at), RIVAL)
    records["node"], records["gain"] = at, job.log_odds(old["score"][at])
    records["row"], records["core"] = row_keys(table)[subtrees], values(table["id"])[subtrees]
    table = _with_trees(table, Packed(starts, nodes), np.append(records, with_records(table)[1]))
    return table, np.logical_or.reduceat(is_unlikely & ~is_split & (parts_under(nodes)[1] > 1), starts[:-1])


def restore(job: Job, table: pa.Table) -> pa.Table:
    """Each withheld join has its own score again."""
    (starts, nodes), rivals = with_records(table)
    nodes, is_withheld = nodes.copy(), rivals["size"] == WITHHELD
    nodes["score"][rivals["node"][is_withheld]] = rivals["gain"][is_withheld] - job.log_odds(0.0)
    return _with_trees(table, Packed(starts, nodes), rivals[~is_withheld])


def _lifted(job: Job, cut: int, table: pa.Table) -> pa.Table:
    """The first unlikely join in each entity goes to its top, between its smaller branch and the rest.

    The rest inherits the rivals of the other branch. Of equal branches, a row of a list is the one that leaves.
    """
    (starts, old), placed, _, _ = batch = weighed(job, cut, table)
    (parts, row_starts), rivals, entities = read_parts(table, len(job.layout)), with_records(table)[1], placed["entity"]
    before, lengths = parts_under(old)
    joins = np.flatnonzero((lengths > 1) & _is_unlikely(job, batch))
    joins = joins[run_starts(entities[joins])[:-1]]
    tops, spans, listed = entities[joins], old["span"], offsets(listed_parts(job, parts))
    children = np.array([joins + 1, joins + 1 + spans[joins + 1]])
    weights = 2 * placed["size"][children] - (listed[before + lengths] - listed[before])[children]
    leaving, staying = np.where(weights[0] <= weights[1], children, children[::-1])
    at, of_entity = np.arange(len(old)), np.zeros((2, len(old) + 1), np.int64)
    of_entity[:, tops] = joins, leaving
    (join, branch), nodes, heirs = of_entity[:, entities], old.copy(), at.copy()
    nodes["span"] -= ((at < join) & (at + spans > join)) * (spans[branch] + 1)
    nodes["span"][joins], heirs[joins], heirs[staying] = spans[tops], staying, tops
    places = np.where((at >= branch) & (at < branch + spans[branch]) & (branch > 0), entities - 0.25, at)
    places[joins] = tops - 0.5
    order = np.argsort(places, kind="stable")
    rivals["node"] = np.argsort(order)[heirs[rivals["node"]]]
    rivals = rivals[np.lexsort((-rivals["gain"], rivals["core"], rivals["node"]))]
    rivals = rivals[run_starts(hash_pairs(rivals["node"].astype(np.int64), rivals["core"].copy()))[:-1]]
    members = before[order[old["is_part"][order]]]
    parts = sum_parts(parts, members, np.arange(len(members) + 1), job.layout.summary_limits())
    table = with_columns(table, table.schema, **part_columns(parts, row_starts))
    return _with_trees(table, Packed(starts, nodes[order]), rivals)


def _is_unlikely(job: Job, batch: Weighed) -> np.ndarray:
    """Of the joins within entities, as the user will read their probability."""
    is_held = (batch.placed["size"] > 1) & (batch.placed["entity"] >= 0)
    return is_held & (batch.shares.holds.round(DECIMALS) <= job.settings.model.threshold)


def _with_trees(table: pa.Table, trees: Packed, rivals: np.ndarray) -> pa.Table:
    """The inverse of `with_records`."""
    subtrees = np.searchsorted(trees.starts, rivals["node"], "right") - 1
    rivals["node"] -= trees.starts[subtrees]
    listed = Packed(offsets(np.bincount(subtrees, minlength=len(table))), rivals[np.argsort(subtrees, kind="stable")])
    return with_columns(table, table.schema, nodes=binaries(trees), rivals=binaries(listed))
