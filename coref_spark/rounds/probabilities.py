"""What the Gibbs shares of a forest say: which joins are withheld, each mention's confidence, and a run's estimates."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, with_columns
from coref_spark.kernels.buffers import Packed, binaries, packed, values
from coref_spark.kernels.compiler import kernel
from coref_spark.kernels.parts import offsets
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds.rows import row_keys
from coref_spark.sampler.job import Job
from coref_spark.sampler.selection import select, split_order
from coref_spark.sampler.shares import RIVAL, WITHHELD, Shares, shares_of

PROBABILITIES = (
    "confidence",  # that its entity and its true entity are each other's largest piece
    "attachment",  # that it is with the core of its entity
    "precision",  # its expected B³ scores
    "recall",
)
DECIMALS = 4
_PLACED, _ATTACHED, _COMPANY, _ELSEWHERE = range(4)


class Weighed(NamedTuple):
    """A batch of a stored forest. The `node` of its `rivals` is an index of the batch's nodes."""

    trees: Packed
    placed: np.ndarray
    rivals: np.ndarray
    shares: Shares


def weighed(job: Job, cut: int, table: pa.Table) -> Weighed:
    trees, rivals = _read(table)
    placed, log_odds = select(trees, split_order(trees, cut)[0] < cut), job.log_odds(trees.data["score"])
    is_withheld = rivals["size"] == WITHHELD
    log_odds[rivals["node"][is_withheld]], rivals = rivals["gain"][is_withheld], rivals[~is_withheld]
    return Weighed(
        trees, placed, rivals, shares_of(log_odds, placed["parent"], rivals, job.settings.chain.rival_temperature)
    )


def withhold(job: Job, cut: int, table: pa.Table) -> pa.Table:
    """From the top down, cut each join that its rivals bring under the threshold, by scoring it as its share."""
    (starts, old), placed, _, shares = weighed(job, cut, table)
    is_contested = (old["span"] > 1) & (shares.holds <= job.settings.model.threshold) & (old["score"] > 0)
    nodes, holds = old.copy(), shares.holds[is_contested].clip(min=1e-9)
    nodes["score"][is_contested] = np.log(holds / (1 - holds)) - job.log_odds(0.0)
    is_cut = is_contested & (split_order(Packed(starts, nodes), cut)[0] < cut) & (placed["entity"] >= 0)
    nodes["score"][~is_cut] = old["score"][~is_cut]
    at, (firsts, rivals) = np.flatnonzero(is_cut), packed(table["rivals"], RIVAL)
    subtrees, records = np.searchsorted(starts, at, "right") - 1, np.zeros(len(at), RIVAL)
    records["node"], records["gain"] = at - starts[subtrees], job.log_odds(old["score"][at])
    records["row"], records["core"] = row_keys(table)[subtrees], values(table["id"])[subtrees]
    listed = Packed(
        firsts + offsets(np.bincount(subtrees, minlength=len(table))), np.insert(rivals, firsts[subtrees], records)
    )
    return with_columns(table, table.schema, nodes=binaries(Packed(starts, nodes)), rivals=binaries(listed))


def restore(job: Job, table: pa.Table) -> pa.Table:
    """The inverse of `withhold`."""
    ((starts, nodes), rivals), (firsts, stored) = _read(table), packed(table["rivals"], RIVAL)
    nodes, is_withheld = nodes.copy(), rivals["size"] == WITHHELD
    nodes["score"][rivals["node"][is_withheld]] = rivals["gain"][is_withheld] - job.log_odds(0.0)
    kept = Packed(offsets(~is_withheld)[firsts], stored[~is_withheld])
    return with_columns(table, table.schema, nodes=binaries(Packed(starts, nodes)), rivals=binaries(kept))


def probabilities(batch: Weighed) -> dict[str, np.ndarray]:
    """The PROBABILITIES of each node, which mean something on a leaf."""
    _, placed, rivals, (holds, moves) = batch
    sizes, parents, count = placed["size"], placed["parent"], len(placed)
    outgrown = np.bincount(rivals["node"], moves * _loses(sizes[rivals["node"]], rivals["size"]), count)
    missing = np.bincount(rivals["node"], moves * rivals["size"], count)
    found = _down_each_entity(placed, holds, _loses(sizes, sizes[parents] - sizes), outgrown, missing).T
    together = 1 + found[_COMPANY]
    columns = (
        found[_PLACED],
        found[_ATTACHED],
        together / sizes[placed["entity"]],
        together / (together + found[_ELSEWHERE]),
    )
    return {name: column.clip(0, 1).astype(np.float32) for name, column in zip(PROBABILITIES, columns, strict=True)}


def estimates(nodes: Dataset) -> dict[str, float] | None:
    """The B³ scores that the run expects of itself, unless it has no mention."""
    precision, recall, mentions = nodes.select("size", "precision", "recall").sum(_tally, 3).tolist()
    if not mentions:
        return None
    return {"b3_precision": round(precision / mentions, DECIMALS), "b3_recall": round(recall / mentions, DECIMALS)}


def _read(table: pa.Table) -> tuple[Packed, np.ndarray]:
    trees, (firsts, rivals) = packed(table["nodes"], NODE), packed(table["rivals"], RIVAL)
    rivals = rivals.copy()
    rivals["node"] += np.repeat(trees.starts[:-1], np.diff(firsts))
    return trees, rivals


def _loses(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of two groups that were wrongly joined or parted, the smaller is misplaced. Between equals, a coin decides."""
    return (1 + np.sign(other - own)) / 2


@kernel
def _down_each_entity(
    placed: np.ndarray, holds: np.ndarray, loses: np.ndarray, outgrown: np.ndarray, missing: np.ndarray
) -> np.ndarray:
    """For each node, the chances that it is _PLACED and _ATTACHED, and the mentions that it can expect to belong with:
    _COMPANY in its entity, and others _ELSEWHERE. It `loses` against its siblings, or is `outgrown` by a rival."""
    found = np.zeros((len(placed), 4))
    for node in range(len(placed)):
        own, parent = found[node], placed[node].parent
        hold, siblings = (holds[parent], placed[parent].size - placed[node].size) if parent >= 0 else (0.0, 0)
        if placed[node].entity in (node, -1):
            own[_PLACED], own[_ATTACHED] = max(1 - outgrown[node] - loses[node] * hold, 0.0), 1.0
            own[_ELSEWHERE] = missing[node] + hold * siblings
        else:
            above = found[parent]
            own[_PLACED] = above[_PLACED] * max(1 - outgrown[node] - loses[node] * (1 - hold - outgrown[node]), 0.0)
            own[_ATTACHED] = above[_ATTACHED] * (hold if loses[node] else 1.0)
            own[_COMPANY] = hold * (siblings + above[_COMPANY])
            own[_ELSEWHERE] = missing[node] + hold * above[_ELSEWHERE]
    return found


def _tally(table: pa.Table, totals: np.ndarray) -> None:
    leaves = values(table["size"]) == 1
    shares = values(table["precision"])[leaves], values(table["recall"])[leaves], np.ones(leaves.sum())
    totals += [(share * 10**DECIMALS).round().astype(np.int64).sum() for share in shares]
