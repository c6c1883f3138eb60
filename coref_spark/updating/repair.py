"""The rounds of an update, in which only new mentions and the entities that really changed search for partners.

A stored tree is taken apart only for much new evidence. A few mentions just join it.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.candidates.bloom import BloomFilter
from coref_spark.candidates.postings import count_pending
from coref_spark.engines.dataset import Dataset, Engine, Shared, with_columns
from coref_spark.evidence.batch import Reader
from coref_spark.evidence.prepared import prepare
from coref_spark.evidence.statistics import Statistics, tally_names, tally_terms
from coref_spark.evidence.weighting import table_size
from coref_spark.kernels.buffers import packed, values
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds.forest import ShardedForest
from coref_spark.rounds.loop import EdgeBags, Round, Rounds
from coref_spark.rounds.rows import OUTCOMES
from coref_spark.rounds.units import sample_units
from coref_spark.sampler.job import Job
from coref_spark.tables.keyed import mention_keys

SAMPLED_GROWTH = 0.2
"""A unit with no greater share of new mentions only merges. Its chain would break up trees on the strength of their
folded bags, which know less than the mentions did from which they were built."""
SEARCHING_GROWTH = 0.5
"""A stored subtree searches again only if it lost a mention, or more than this share of it is new."""
SLACK = 20
"""`rounds.tolerance` applies to this many times the mentions that start from leaves, or to the run if it is smaller."""
_MARK_BITS = 25


@dataclass(frozen=True)
class _Marks:
    """A rare false positive changes only whether one subtree searches again."""

    loose: Shared[BloomFilter]
    """The keys of the mentions that started from leaves."""
    settled: Shared[BloomFilter]
    """For each stored subtree, the sum of its keys."""


def repair(
    engine: Engine,
    job: Job,
    leaves: Dataset,
    loose: Dataset,
    settled: Dataset,
    number: int,
    with_edges: EdgeBags | None,
) -> tuple[ShardedForest, list[Round]]:
    """Sample the `leaves` of the `loose` rows into the `settled` forest, in rounds from `number` on."""
    count, settings, settled = loose.count(), job.settings.rounds, settled.mapped()
    marks = _Marks(
        engine.share(BloomFilter.of(loose.select("mention_id"), mention_keys, table_size(count, _MARK_BITS))),
        engine.share(BloomFilter.of(settled.select("nodes"), _digests, table_size(job.mentions // 32, _MARK_BITS))),
    )
    mentions = min(SLACK * count, job.mentions)
    rounds = Rounds(engine, job, sample=partial(_sampled, marks), with_edges=with_edges)
    forest = rounds.first(leaves, settled, number)
    if settings.redistribution != "super_entity":
        return rounds.converge(forest, mentions), rounds.history
    while len(rounds.history) < settings.most:
        if count_pending(forest.newest) <= (settings.tolerance * mentions if len(rounds.history) > 1 else 0):
            break
        forest = rounds.again(forest)
    return forest, rounds.history


def recounted(old: Statistics, reader: Reader, arriving: Dataset, left: Dataset | None) -> Statistics:
    """The counts stay as they were, so that new mentions are weighed as the stored ones are, with two exceptions.

    No name is rarer than it is among the `arriving` rows, or a new one that hundreds bear would pass for unique. And no
    count exceeds that of the rows `left` by a removal, so that no word of a removed mention can be confirmed by one.
    """
    prepared = prepare(arriving, replace(reader, layout=reader.layout.only()))
    terms, names = old.terms, np.maximum(old.names, tally_names(prepared, len(old.names))[0])
    if left:
        prepared = prepare(left, reader).cache()
        terms = np.minimum(terms, tally_terms(prepared, reader, len(terms)))
        names = np.minimum(names, tally_names(prepared, len(names))[0])
    return replace(old, terms=terms, names=names)


def _digests(table: pa.Table) -> np.ndarray:
    starts, nodes = packed(table["nodes"], NODE)
    return np.add.reduceat(nodes["key"], starts[:-1])


def _new_and_stored(marks: _Marks, trees: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """For each tree, the number of its new mentions, and the sum of the keys of the others."""
    starts, nodes = packed(trees, NODE)
    is_new = nodes["span"] == 1
    is_new[is_new] = marks.loose.value.has(nodes["key"][is_new])
    return np.add.reduceat(is_new, starts[:-1], dtype=np.int64), np.add.reduceat(nodes["key"] * ~is_new, starts[:-1])


def _sampled(marks: _Marks, job: Job, number: int, table: pa.Table) -> pa.Table:
    units = np.unique(values(table["unit"]), return_inverse=True)[1]
    gained, _ = _new_and_stored(marks, table["nodes"])
    grown = (np.bincount(units, gained) > SAMPLED_GROWTH * np.bincount(units, values(table["size"])))[units]
    grown |= job.settings.chain.start != "greedy"
    merging = replace(job, settings=replace(job.settings, chain=replace(job.settings.chain, sweeps=0)))
    sampled = pa.concat_tables(
        sample_units(how, number, table.filter(rows)) for how, rows in ((job, grown), (merging, ~grown)) if rows.any()
    )
    gained, digests = _new_and_stored(marks, sampled["nodes"])
    changed = ~marks.settled.value.has(digests) | (gained > SEARCHING_GROWTH * values(sampled["size"]))
    return with_columns(sampled, OUTCOMES, pending=values(sampled["pending"]) & changed)
