"""What the Gibbs shares of a forest say: each mention's confidence, and a run's estimates."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset
from coref_spark.kernels.buffers import Packed, packed, values
from coref_spark.kernels.compiler import kernel
from coref_spark.kernels.subtrees import NODE
from coref_spark.sampler.job import Job
from coref_spark.sampler.selection import select, split_order
from coref_spark.sampler.shares import RIVAL, WITHHELD, Shares, shares_of
from coref_spark.tables.keyed import totals

PROBABILITIES = (
    "confidence",  # that its entity and its true entity are each other's largest piece
    "attachment",  # of the weakest join that holds it to the core of its entity
    "precision",  # its expected B³ scores
    "recall",
)
DECIMALS = 4
_TIE, _SHARPNESS = 0.3, 3
_PLACED, _ATTACHED, _COMPANY, _ELSEWHERE = range(4)


class Weighed(NamedTuple):
    """A batch of a stored forest. The `node` of its `rivals` is an index of the batch's nodes."""

    trees: Packed
    placed: np.ndarray
    rivals: np.ndarray
    shares: Shares


def weighed(job: Job, cut: int, table: pa.Table) -> Weighed:
    trees, rivals = with_records(table)
    placed, log_odds = select(trees, split_order(trees, cut)[0] < cut), job.log_odds(trees.data["score"])
    is_withheld = rivals["size"] == WITHHELD
    log_odds[rivals["node"][is_withheld]], rivals = rivals["gain"][is_withheld], rivals[~is_withheld]
    shares = shares_of(log_odds, placed["parent"], rivals, job.settings.chain.rival_temperature)
    return Weighed(trees, placed, rivals, shares)


def probabilities(batch: Weighed) -> dict[str, np.ndarray]:
    """The PROBABILITIES of each node, which mean something on a leaf."""
    _, placed, rivals, (holds, moves) = batch
    sizes, parents, count = placed["size"], placed["parent"], len(placed)
    outgrown = np.bincount(rivals["node"], moves * _loses(sizes[rivals["node"]], rivals["size"]), count)
    missing = np.bincount(rivals["node"], moves * rivals["size"], count)
    found = _down_each_entity(placed, holds, _loses(sizes, sizes[parents] - sizes), outgrown, missing).T
    (is_placed, is_attached, company, elsewhere), entity_sizes = found, sizes[placed["entity"]]
    columns = is_placed, is_attached, (1 + company) / entity_sizes, (1 + company) / (1 + company + elsewhere)
    return {name: column.clip(0, 1).astype(np.float32) for name, column in zip(PROBABILITIES, columns, strict=True)}


def estimates(nodes: Dataset) -> dict[str, float] | None:
    """The B³ scores that the run expects of itself, unless it has no mention."""
    precision, recall, mentions = totals(nodes.select("size", "precision", "recall"), _tally, 3)
    if not mentions:
        return None
    return {"b3_precision": round(precision / mentions, DECIMALS), "b3_recall": round(recall / mentions, DECIMALS)}


def with_records(table: pa.Table) -> tuple[Packed, np.ndarray]:
    """The trees of a batch, and all its RIVAL records, whose `node` is an index of the batch's nodes."""
    trees, (firsts, rivals) = packed(table["nodes"], NODE), packed(table["rivals"], RIVAL)
    rivals = rivals.copy()
    rivals["node"] += np.repeat(trees.starts[:-1], np.diff(firsts))
    return trees, rivals


def _loses(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of two groups that were wrongly joined or parted, the probability that the `other` is truly the larger.

    Either may hold strays or lack mentions, so sizes that are close decide little. Of equals, neither is misplaced.
    """
    return 1 / (1 + ((own + _TIE) / np.maximum(other, 1)) ** _SHARPNESS)


@kernel
def _down_each_entity(
    placed: np.ndarray, holds: np.ndarray, loses: np.ndarray, outgrown: np.ndarray, missing: np.ndarray
) -> np.ndarray:
    """For each node, how likely it is to be _PLACED and _ATTACHED, and the mentions that it can expect to belong with:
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
            own[_ATTACHED] = min(above[_ATTACHED], hold if placed[node].size <= siblings else 1.0)
            own[_COMPANY] = hold * (siblings + above[_COMPANY])
            own[_ELSEWHERE] = missing[node] + hold * above[_ELSEWHERE]
    return found


def _tally(table: pa.Table) -> list[int]:
    leaves = values(table["size"]) == 1
    shares = values(table["precision"])[leaves], values(table["recall"])[leaves], np.ones(leaves.sum())
    return [(share * 10**DECIMALS).round().astype(np.int64).sum() for share in shares]
