"""The level above the entities, sampled with the entities held fixed.

Each entity draws a partner among its candidates, by the gain of their merge. Those that are linked through their
partners form a super-entity.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.candidates.pairs import distinct_pairs
from coref_spark.engines.dataset import Dataset, renamed, with_columns
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import run_starts, values
from coref_spark.kernels.index import find_rows, index_keys
from coref_spark.kernels.parts import PART_COLUMNS, Parts, part_columns, read_parts
from coref_spark.rounds.forest import ShardedForest, versions
from coref_spark.sampler.job import Job
from coref_spark.sampler.stars import Stars, score_stars, stars_of
from coref_spark.scoring.gain import FORBIDDEN

JUMPS = 2
"""Each doubles how far a super-entity's label spreads along the partners. Whoever is missed comes next round."""
REACH = 6.0
"""How far below a merge two entities may score and still share a super-entity."""
CHOICES = pa.schema(
    [
        ("id", pa.int64()),
        ("version", pa.int64()),
        ("partner", pa.int64()),
        ("score", pa.float64()),  # with that partner, as it was drawn
        ("label", pa.int64()),  # its super-entity
        ("via", pa.int64()),  # the entity from which the label may spread further
    ]
)
NEAR_PAIRS = pa.schema(
    [
        *[(name, pa.int64()) for name in ("left", "right")],
        *[(name, pa.int32()) for name in ("left_size", "right_size")],
        ("gain", pa.float32()),  # the model's, as log odds
        ("score", pa.float64()),  # as it was drawn
        ("candidates", pa.int32()),  # between them, the rows count all pairs,
        ("compared", pa.int32()),  # and those that were scored
    ]
)
_SUMMARIES = pa.schema([("id", pa.int64()), *PART_COLUMNS])
_IDS = pa.schema([("id", pa.int64())])
_LEAST_SWAP, _BELOW_ANY_MERGE = -3.0, -0.2


class Summaries(NamedTuple):
    """Entities, each summed into one part, with an index of their ids."""

    parts: Parts
    slots: np.ndarray


def summaries_of(job: Job, forest: ShardedForest, pairs: Dataset) -> Dataset:
    """Each entity that is in a pair, once."""
    wanted = pairs.map(_both_sides, _IDS).map_groups("id", _distinct, _IDS).cache()
    return forest.select(*_SUMMARIES.names, among=wanted).map(partial(_summed, job), _SUMMARIES)


def open_summaries(job: Job, table: pa.Table) -> Summaries:
    return Summaries(read_parts(table, len(job.layout))[0], index_keys(values(table["id"])))


def open_stars(job: Job, summaries: Summaries, left: np.ndarray, right: np.ndarray, by_terms: np.ndarray) -> Stars:
    """Two entities that only a key brought together need compatible names, if the model compares names."""
    any_name = by_terms | (job.bonus > 0 or not job.scorer().spec.binary)
    return stars_of(find_rows(summaries.slots, left), find_rows(summaries.slots, right), any_name)


def near_pairs(job: Job, number: int, pairs: Dataset, summaries: Dataset) -> Dataset:
    """NEAR_PAIRS: those in REACH of the threshold or of even odds or parted by a rule, and a few that carry counts."""
    return pairs.map_groups_with(
        "left", "right", summaries, partial(open_summaries, job), partial(_near, job, number), NEAR_PAIRS
    )


def choose_partners(near: Dataset) -> Dataset:
    """CHOICES for each entity that has another in REACH."""
    choices = near.map(_offers, CHOICES).map_groups("id", _best, CHOICES).cache()
    for _ in range(JUMPS):
        labels = renamed(choices.select("id", "label", "via"), ["via", "label_ahead", "via_ahead"])
        choices = choices.join(labels, "via").map(_jump, CHOICES)
    return choices


def _both_sides(pairs: pa.Table) -> pa.Table:
    return _distinct(pa.table([np.append(values(pairs["left"]), values(pairs["right"]))], schema=_IDS))


def _distinct(ids: pa.Table) -> pa.Table:
    return pa.table([ids["id"].unique()], schema=_IDS)


def _summed(job: Job, table: pa.Table) -> pa.Table:
    parts, row_starts = read_parts(table, len(job.layout))
    summed = sum_parts(parts, np.arange(row_starts[-1]), row_starts, job.layout.summary_limits())
    return pa.table({"id": table["id"], **part_columns(summed, np.arange(len(row_starts)))}, schema=_SUMMARIES)


def _near(job: Job, number: int, summaries: Summaries, table: pa.Table) -> pa.Table:
    left, right, by_terms = distinct_pairs(table)
    found = score_stars(summaries.parts, open_stars(job, summaries, left, right, by_terms), job.scorer())
    sizes = summaries.parts.bags["count"][find_rows(summaries.slots, np.append(left, right)), 0].reshape(2, -1)
    uniform = ((job.seeds(left ^ right, number) & (1 << 52) - 1) + 0.5) / (1 << 52)
    drawn = found["model"] + found["rules"] - job.settings.chain.final_temperature * np.log(-np.log(uniform))
    is_swap = (found["rules"] < FORBIDDEN / 2) & (sizes.sum(axis=0) > 2)
    drawn[is_swap] = _swap_scores(found["model"][is_swap])
    # Where a rule parts the wholes, however unlike they are, a branch of one may suit the other as well as its own.
    is_near = is_swap & (found["model"] > -np.inf) | (np.maximum(drawn, job.log_odds(drawn)) > -REACH)
    is_first = np.arange(len(left)) == 0
    gains = np.where(is_near, job.log_odds(found["model"] - job.bonus), -np.inf).astype(np.float32)
    counts = is_first * len(left), is_first * np.count_nonzero(found["model"] > -np.inf)
    near = pa.table([left, right, *sizes, gains, drawn, *counts], NEAR_PAIRS.names)
    return near.filter(is_near | is_first).cast(NEAR_PAIRS)


def _offers(near: pa.Table) -> pa.Table:
    """The best of these pairs for each of their sides."""
    near = near.filter(pc.greater(near["score"], -REACH))
    left, right, *sizes = (values(column).astype(np.int64) for column in near.columns[:4])
    ids, partners = np.append(left, right), np.append(right, left)
    columns = [ids, versions(ids, np.append(*sizes)), partners, np.tile(values(near["score"]), 2), ids, ids]
    return _best(pa.table(columns, schema=CHOICES))


def _swap_scores(gains: np.ndarray) -> np.ndarray:
    """Two entities may be forbidden to merge, and yet have to meet for one to take the other's partner.

    This stands in for their score. It is less than any merge, so a free partner comes first, and enough to travel.
    """
    return np.where(gains > _LEAST_SWAP, _BELOW_ANY_MERGE / (1 + (gains - _LEAST_SWAP).clip(min=0)), -np.inf)


def _best(offers: pa.Table) -> pa.Table:
    """Of equal scores, that of the least partner wins."""
    ids, partners, scores = (values(offers[name]) for name in ("id", "partner", "score"))
    order = np.lexsort((partners, -scores, ids))
    best = order[run_starts(ids[order])[:-1]]
    return with_columns(offers.take(best), CHOICES, label=np.minimum(ids, partners)[best], via=partners[best])


def _jump(table: pa.Table) -> pa.Table:
    """One step of pointer jumping. A chain of partners ends in a pair that chose each other, and takes its label."""
    return with_columns(
        table, CHOICES, **{name: pc.coalesce(table[f"{name}_ahead"], table[name]) for name in ("label", "via")}
    )
