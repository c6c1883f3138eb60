"""A bounded sample of pairs: some mentions, each with its nearest neighbours in the whole input, and with strangers."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Engine, Shared
from coref_spark.kernels.bags import keep_best
from coref_spark.kernels.buffers import Packed, packed, places_in_runs, values
from coref_spark.kernels.compiler import kernel
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.index import ABSENT, find_rows, index_keys
from coref_spark.kernels.parts import PART_COLUMNS, Parts, offsets, read_parts
from coref_spark.rounds.rows import terms_of
from coref_spark.sampler.job import Job

ANCHORS, NEIGHBOURS, STRANGERS = 384, 8, 5
_LONGEST_LIST = 12
"""A term that more anchors have is too common to search by."""
_FOUND = pa.schema([(name, pa.int64()) for name in ("anchor", "id", "score")])
_WANTED = ("id", *(name for name, _ in PART_COLUMNS))


class PairSample(NamedTuple):
    """The anchors are the first of the parts. A pair is a row of two parts, of which the first is an anchor."""

    parts: Parts
    anchors: int
    near: np.ndarray
    strangers: np.ndarray


class _Index(NamedTuple):
    slots: np.ndarray
    lists: Packed
    """For each term in `slots`, the anchors that have it."""
    ids: np.ndarray


def draw_pairs(engine: Engine, job: Job, leaves: Dataset) -> PairSample:
    """`leaves` are scanned three times, and should be cached."""
    leaves = leaves.select(*_WANTED)
    anchors = leaves.map(partial(_drawn, ANCHORS / max(job.mentions, 1)), leaves.schema).collect().sort_by("id")
    index = engine.share(_index(job, anchors))
    found = leaves.map(partial(_search, job, index), _FOUND).map_groups("anchor", _best, _FOUND).collect()
    found = found.sort_by([("anchor", "ascending"), ("id", "ascending")])
    ids, rows = np.unique(values(found["id"]), return_inverse=True)
    others = leaves.map(partial(_among, ids), leaves.schema).collect().sort_by("id")
    parts, count = read_parts(pa.concat_tables([anchors, others]), len(job.layout))[0], len(anchors)
    first, ahead = np.divmod(np.arange(count * STRANGERS), STRANGERS)
    strangers = np.column_stack([first, first + ahead + 1])
    near = np.column_stack([values(found["anchor"]), count + rows])
    return PairSample(parts, count, near, strangers[strangers[:, 1] < count])


def _drawn(share: float, table: pa.Table) -> pa.Table:
    return table.filter(hash_pairs(values(table["id"]), ANCHORS) % (1 << 40) < share * (1 << 40))


def _among(ids: np.ndarray, table: pa.Table) -> pa.Table:
    return table.filter(np.isin(values(table["id"]), ids))


def _terms(job: Job, table: pa.Table) -> Packed:
    return packed(terms_of(job.layout, *read_parts(table, len(job.layout))), np.int64)


def _index(job: Job, anchors: pa.Table) -> _Index:
    starts, terms = _terms(job, anchors)
    order = np.argsort(terms, kind="stable")
    distinct, holders = np.unique(terms, return_counts=True)
    owners, rare = np.repeat(np.arange(len(anchors)), np.diff(starts))[order], holders <= _LONGEST_LIST
    lists = Packed(offsets(holders[rare]), owners[np.repeat(rare, holders)])
    return _Index(index_keys(distinct[rare]), lists, values(anchors["id"]))


def _search(job: Job, index: Shared[_Index], table: pa.Table) -> pa.Table:
    slots, lists, anchor_ids = index.value
    starts, terms = _terms(job, table)
    nearest, scores = (
        np.zeros((len(anchor_ids), NEIGHBOURS), np.int64),
        np.zeros((len(anchor_ids), NEIGHBOURS), np.int64),
    )
    _match(Packed(starts, find_rows(slots, terms.copy())), values(table["id"]), lists, anchor_ids, nearest, scores)
    return pa.table([np.nonzero(scores)[0], nearest[scores > 0], scores[scores > 0]], schema=_FOUND)


@kernel
def _match(
    terms: Packed, ids: np.ndarray, lists: Packed, anchor_ids: np.ndarray, nearest: np.ndarray, scores: np.ndarray
) -> None:
    """A term weighs less the more anchors have it. Ties go by the two ids."""
    sums, touched = np.zeros(len(nearest), np.int64), np.empty(len(nearest) + 1, np.int64)
    for row in range(len(ids)):
        count = 0
        for term in terms.data[terms.starts[row] : terms.starts[row + 1]]:
            if term != ABSENT:
                for anchor in lists.data[lists.starts[term] : lists.starts[term + 1]]:
                    touched[count], count = anchor, count + (sums[anchor] == 0)
                    sums[anchor] += 2 * _LONGEST_LIST - lists.starts[term + 1] + lists.starts[term]
        for anchor in touched[:count]:
            if ids[row] != anchor_ids[anchor]:
                score = sums[anchor] << 40 | (ids[row] ^ anchor_ids[anchor]) & ((1 << 40) - 1)
                keep_best(nearest[anchor], scores[anchor], ids[row], score)
            sums[anchor] = 0


def _best(table: pa.Table) -> pa.Table:
    order = np.lexsort((-values(table["score"]), anchors := values(table["anchor"])))
    return table.take(order[places_in_runs(anchors[order]) < NEIGHBOURS])
