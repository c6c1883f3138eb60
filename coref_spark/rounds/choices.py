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
from coref_spark.rounds.forest import Forest, versions
from coref_spark.sampler.job import Job
from coref_spark.sampler.stars import Stars, score_stars, stars_of
from coref_spark.scoring.rules import FORBIDDEN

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
        ("best_rival", pa.float64()),  # the best score with an entity that is no smaller
        ("label", pa.int64()),  # its super-entity
        ("via", pa.int64()),  # the entity from which the label may spread further
        ("candidates", pa.int32()),  # how many pairs have it on the left,
        ("compared", pa.int32()),  # and how many of those were scored
    ]
)
_SUMMARIES = pa.schema([("id", pa.int64()), *PART_COLUMNS])
_IDS = pa.schema([("id", pa.int64())])
_LEAST_CHALLENGE, _BELOW_ANY_MERGE = -3.0, -0.2


class Summaries(NamedTuple):
    """Entities, each summed into one part, with an index of their ids."""

    parts: Parts
    slots: np.ndarray


def summaries_of(job: Job, forest: Forest, pairs: Dataset) -> Dataset:
    """Each entity that is in a pair, once."""
    wanted = pairs.map(_both_sides, _IDS).map_groups("id", _distinct, _IDS).cache()
    return forest.select(*_SUMMARIES.names, among=wanted).map(partial(_summed, job), _SUMMARIES)


def open_summaries(job: Job, table: pa.Table) -> Summaries:
    return Summaries(read_parts(table, len(job.layout))[0], index_keys(values(table["id"])))


def open_stars(job: Job, summaries: Summaries, left: np.ndarray, right: np.ndarray, by_terms: np.ndarray) -> Stars:
    """Two entities that only a key brought together must have akin names, unless the model knows nothing of names."""
    any_name = by_terms | (job.bonus > 0 or not job.scorer().shape.binary)
    return stars_of(find_rows(summaries.slots, left), find_rows(summaries.slots, right), any_name)


def choose_partners(job: Job, number: int, pairs: Dataset, summaries: Dataset) -> Dataset:
    """CHOICES for each entity that is in a pair."""
    offers = pairs.map_groups_with(
        "left", "right", summaries, partial(open_summaries, job), partial(_offers, job, number), CHOICES
    )
    choices = offers.map_groups("id", _best, CHOICES).cache()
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


def _offers(job: Job, number: int, summaries: Summaries, table: pa.Table) -> pa.Table:
    """The best of these pairs for each of their sides."""
    left, right, by_terms = distinct_pairs(table)
    found = score_stars(summaries.parts, open_stars(job, summaries, left, right, by_terms), job.scorer())
    ids, partners = np.append(left, right), np.append(right, left)
    sizes = summaries.parts.bags["count"][find_rows(summaries.slots, ids), 0].reshape(2, -1)
    scores = found["model"] + found["rules"]
    uniform = ((job.seeds(left ^ right, number) & (1 << 52) - 1) + 0.5) / (1 << 52)
    drawn = scores - job.settings.chain.final_temperature * np.log(-np.log(uniform))
    challenges = (found["rules"] < FORBIDDEN / 2) & (sizes.sum(axis=0) > 2)
    drawn[challenges] = _challenges(found["model"][challenges])
    columns = {
        "id": ids,
        "version": versions(ids, sizes.ravel()),
        "partner": partners,
        "score": np.tile(drawn, 2),
        "best_rival": np.where(sizes[::-1] >= sizes, scores - job.bonus, -np.inf).ravel(),
        "label": ids,
        "via": ids,
        "candidates": np.arange(len(ids)) < len(left),
        "compared": np.append(found["model"] > -np.inf, np.zeros(len(left), bool)),
    }
    return _best(pa.table(columns).cast(CHOICES))


def _challenges(gains: np.ndarray) -> np.ndarray:
    """Two entities may be forbidden to merge, and yet have to meet for one to take the other's partner.

    This stands in for their score. It is less than any merge, so a free partner comes first, and enough to travel.
    """
    return np.where(gains > _LEAST_CHALLENGE, _BELOW_ANY_MERGE / (1 + (gains - _LEAST_CHALLENGE).clip(min=0)), -np.inf)


def _best(offers: pa.Table) -> pa.Table:
    """Of equal scores, that of the least partner wins. An entity with none in REACH is a super-entity by itself."""
    order = np.argsort(values(offers["id"]))
    ids, partners, scores = (values(offers[name])[order] for name in ("id", "partner", "score"))
    starts = run_starts(ids)
    firsts, best = starts[:-1], np.maximum.reduceat(scores, starts[:-1])
    partners[scores < np.repeat(best, np.diff(starts))] = np.iinfo(np.int64).max
    partners = np.where(best > -REACH, np.minimum.reduceat(partners, firsts), ids[firsts])
    merges = {"best_rival": np.maximum, "candidates": np.add, "compared": np.add}
    merged = {name: merge.reduceat(values(offers[name])[order], firsts) for name, merge in merges.items()}
    own = {"partner": partners, "score": best, "label": np.minimum(ids[firsts], partners), "via": partners}
    return with_columns(offers.take(order[firsts]), CHOICES, **merged, **own)


def _jump(table: pa.Table) -> pa.Table:
    """One step of pointer jumping. A chain of partners ends in a pair that chose each other, and takes its label."""
    return with_columns(
        table, CHOICES, **{name: pc.coalesce(table[f"{name}_ahead"], table[name]) for name in ("label", "via")}
    )
