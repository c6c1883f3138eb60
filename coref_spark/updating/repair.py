"""The rounds of an update, which spare most of a stored forest the search for partners.

Searching by every key costs far more than by the whole name, and most new mentions only join an entity of their name.
So they first search by that alone. The wide search is left to those that remain, and to entities that really changed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from coref_spark.dataset import Dataset, Engine, Shared
from coref_spark.features.keys import BLOCK, name_keys
from coref_spark.features.weighting import table_size
from coref_spark.kernels.buffers import Packed, binaries, packed, values
from coref_spark.kernels.parts import offsets, read_parts
from coref_spark.kernels.subtrees import NODE
from coref_spark.pipeline.job import Job
from coref_spark.pipeline.keys import keys_of
from coref_spark.pipeline.rounds import Round, Rounds
from coref_spark.pipeline.rows import SUBTREES, with_columns
from coref_spark.updating.keyed import mention_keys

MATERIAL_GROWTH = 0.2
"""A stored subtree searches again only if it lost a mention, or more than this share of it is new."""
SLACK = 20
"""An update ends as a run of this many times its mentions would, if the run is that large."""
_MARK_BITS = 25


@dataclass(frozen=True)
class _Marks:
    """Hashed sets. A rare false member changes only whether one subtree searches again."""

    loose: Shared[np.ndarray]
    """The keys of the mentions that started from leaves."""
    settled: Shared[np.ndarray]
    """For each stored subtree, the sum of its keys."""


def repair(
    engine: Engine, job: Job, leaves: Dataset, loose: Dataset, settled: Dataset, number: int
) -> tuple[Dataset, list[Round]]:
    """Sample the `leaves` of the `loose` rows into the `settled` forest, in rounds from `number` on."""
    count, settings = loose.count(), job.settings.rounds
    marks = _Marks(
        engine.share(_marked(loose.select("mention_id"), mention_keys, count)),
        engine.share(_marked(settled.select("nodes"), _digests, job.mentions)),
    )
    by_name = settings.redistribution == "super_entity" and settings.most > 2

    def keep(forest: Dataset, history: Sequence[Round], started: Round) -> Dataset:
        if by_name and len(history) < 2:
            forest = forest.map(partial(_widened, job, number) if history else _narrowed, SUBTREES)
        return (forest.map(partial(_calmed, marks), SUBTREES) if history else forest).cache()

    rounds = Rounds(engine, job, keep)
    forest = rounds.first(leaves, settled.map(_at_rest, SUBTREES), number)
    if by_name:
        # No count of moves is below a negative bound, so the wide search is always made.
        rounds.job = _with_rounds(job, most=3, tolerance=1.0)
        forest, rounds.job = rounds.converge(forest, -1), job
    return rounds.converge(forest, min(SLACK * count, job.mentions)), rounds.history


def _with_rounds(job: Job, **changes: Any) -> Job:
    return replace(job, settings=replace(job.settings, rounds=replace(job.settings.rounds, **changes)))


def _marked(rows: Dataset, hashes: Callable[[pa.Table], np.ndarray], count: int) -> np.ndarray:
    def tally(table: pa.Table, totals: np.ndarray) -> None:
        np.add.at(totals, hashes(table) & (len(totals) - 1), np.int8(1))

    return np.packbits(rows.sum(tally, table_size(count, _MARK_BITS), np.int8) != 0, bitorder="little")


def _among(marks: Shared[np.ndarray], hashes: np.ndarray) -> np.ndarray:
    return (marks.value[hashes >> 3 & (len(marks.value) - 1)] >> (hashes & 7) & 1) > 0


def _digests(table: pa.Table) -> np.ndarray:
    starts, nodes = packed(table["nodes"], NODE)
    return np.add.reduceat(nodes["key"], starts[:-1])


def _at_rest(table: pa.Table) -> pa.Table:
    return with_columns(table, SUBTREES, fresh=np.zeros(len(table), bool))


def _calmed(marks: _Marks, table: pa.Table) -> pa.Table:
    fresh = values(table["fresh"])
    if len(rows := np.flatnonzero(fresh)):
        starts, nodes = packed(table["nodes"].take(rows), NODE)
        is_new = _among(marks.loose, nodes["key"]) & (nodes["span"] == 1)
        intact = _among(marks.settled, np.add.reduceat(nodes["key"] * ~is_new, starts[:-1]))
        growth = np.add.reduceat(is_new, starts[:-1], dtype=np.int64) / values(table["size"])[rows]
        fresh[rows] = ~intact | (growth > MATERIAL_GROWTH)
    return with_columns(table, SUBTREES, fresh=fresh)


def _narrowed(table: pa.Table) -> pa.Table:
    (starts, keys), (rows, _, kinds) = packed(table["keys"], np.int64), keys_of(table)
    kept = (kinds == BLOCK) | ~values(table["fresh"])[rows]
    return with_columns(table, SUBTREES, keys=binaries(Packed(offsets(kept)[starts], keys[kept])))


def _widened(job: Job, first: int, table: pa.Table) -> pa.Table:
    """Give back its keys to each subtree that the search by name passed over. All that were sampled are fresh."""
    rounds = values(table["round"])
    if not len(rows := np.flatnonzero(rounds == first)):
        return with_columns(table, SUBTREES, fresh=rounds >= first)
    keys, sources = (
        name_keys(*read_parts(table.take(rows), len(job.layout)), job.layout.find("doc_id")),
        np.arange(len(table)),
    )
    sources[rows] = len(table) + np.arange(len(rows))
    both = pa.chunked_array([*table["keys"].chunks, binaries(Packed(*keys))])
    return with_columns(table, SUBTREES, keys=both.take(sources), fresh=rounds >= first)
