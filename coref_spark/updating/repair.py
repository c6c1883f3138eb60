"""The rounds of an update, which spare most of a stored forest the search for partners.

Searching by every key costs far more than by the whole name, and most new mentions only join an entity of their name.
So they first search by that alone. The wide search is left to those that remain, and to entities that really changed.
Likewise a stored tree is taken apart only for much new evidence. A few mentions just join it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.candidates.bloom import BloomFilter
from coref_spark.candidates.neighbours import count_pending
from coref_spark.candidates.shared_keys import held_keys
from coref_spark.engines.dataset import Dataset, Engine, Shared, with_columns
from coref_spark.evidence.names.keys import BLOCK, name_keys
from coref_spark.evidence.weighting import table_size
from coref_spark.kernels.buffers import Packed, binaries, packed, values
from coref_spark.kernels.parts import offsets, read_parts
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds.loop import Refresh, Round, Rounds
from coref_spark.rounds.rows import SUBTREES, with_pending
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
OPENING_ROUNDS = 2
"""In the first round new mentions meet each other, and in the second they search by name."""
_MARK_BITS = 25


@dataclass(frozen=True)
class _Marks:
    """A rare false positive changes only whether one subtree searches again."""

    loose: Shared[BloomFilter]
    """The keys of the mentions that started from leaves."""
    settled: Shared[BloomFilter]
    """For each stored subtree, the sum of its keys."""


def repair(
    engine: Engine, job: Job, leaves: Dataset, loose: Dataset, settled: Dataset, number: int, refresh: Refresh
) -> tuple[Dataset, list[Round]]:
    """Sample the `leaves` of the `loose` rows into the `settled` forest, in rounds from `number` on."""
    count, settings = loose.count(), job.settings.rounds
    marks = _Marks(
        engine.share(BloomFilter.of(loose.select("mention_id"), mention_keys, table_size(count, _MARK_BITS))),
        engine.share(BloomFilter.of(settled.select("nodes"), _digests, table_size(job.mentions // 32, _MARK_BITS))),
    )
    mentions, searches = min(SLACK * count, job.mentions), settings.redistribution == "super_entity"
    by_name = searches and settings.most > OPENING_ROUNDS

    def keep(forest: Dataset, history: Sequence[Round], started: Round) -> Dataset:
        if by_name and len(history) < OPENING_ROUNDS:
            forest = forest.map(partial(_with_all_keys, job, number) if history else _with_block_keys, SUBTREES)
        return (forest.map(partial(_pending_if_changed, marks), SUBTREES) if history else forest).cache()

    rounds = Rounds(engine, job, keep, sample=partial(_sampled, marks), refresh=refresh)
    forest = rounds.first(leaves, settled.map(partial(with_pending, False), SUBTREES), number)
    if not searches:
        return rounds.converge(forest, mentions), rounds.history
    while len(rounds.history) < settings.most:
        few = settings.tolerance * mentions if len(rounds.history) > OPENING_ROUNDS else 0
        if count_pending(forest) <= few:
            break
        forest = rounds.again(forest)
    return forest, rounds.history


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
    if job.settings.chain.start != "greedy":
        return sample_units(job, number, table)
    units = np.unique(values(table["unit"]), return_inverse=True)[1]
    gained, _ = _new_and_stored(marks, table["nodes"])
    grown = (np.bincount(units, gained) > SAMPLED_GROWTH * np.bincount(units, values(table["size"])))[units]
    merging = replace(job, settings=replace(job.settings, chain=replace(job.settings.chain, sweeps=0)))
    return pa.concat_tables(
        sample_units(how, number, table.filter(rows)) for how, rows in ((job, grown), (merging, ~grown)) if rows.any()
    )


def _pending_if_changed(marks: _Marks, table: pa.Table) -> pa.Table:
    pending = values(table["pending"])
    if len(rows := np.flatnonzero(pending)):
        gained, digests = _new_and_stored(marks, table["nodes"].take(rows))
        pending[rows] = ~marks.settled.value.has(digests) | (gained > SEARCHING_GROWTH * values(table["size"])[rows])
    return with_columns(table, SUBTREES, pending=pending)


def _with_block_keys(table: pa.Table) -> pa.Table:
    if not (pending := values(table["pending"])).any():
        return table
    (starts, keys), (rows, _, kinds) = packed(table["keys"], np.int64), held_keys(table)
    kept = (kinds == BLOCK) | ~pending[rows]
    return with_columns(table, SUBTREES, keys=binaries(Packed(offsets(kept)[starts], keys[kept])))


def _with_all_keys(job: Job, first: int, table: pa.Table) -> pa.Table:
    """Give back its keys to each subtree that the search by name passed over. All that were sampled are pending."""
    rounds = values(table["round"])
    if not len(rows := np.flatnonzero(rounds == first)):
        return with_columns(table, SUBTREES, pending=rounds >= first)
    keys = name_keys(*read_parts(table.take(rows), len(job.layout)), job.layout.find("doc_id"))
    sources = np.arange(len(table))
    sources[rows] = len(table) + np.arange(len(rows))
    both = pa.chunked_array([*table["keys"].chunks, binaries(Packed(*keys))])
    return with_columns(table, SUBTREES, keys=both.take(sources), pending=rounds >= first)
