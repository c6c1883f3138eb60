"""A bounded sample of pairs: some mentions with their nearest neighbours, with namesakes and with strangers."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.columns.sides import SIDES, UNIQUE
from coref_spark.engines.dataset import Dataset, Engine, Shared
from coref_spark.evidence.bags import distinct_tokens
from coref_spark.kernels.bags import keep_best
from coref_spark.kernels.buffers import Packed, packed, places_in_runs, values
from coref_spark.kernels.compiler import kernel
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.index import ABSENT, find_rows, index_keys
from coref_spark.kernels.parts import PART_COLUMNS, Parts, offsets, read_parts
from coref_spark.rounds.rows import terms_of
from coref_spark.sampler.job import Job

ANCHORS, NEIGHBOURS, NAMESAKES, STRANGERS = 384, 8, 2, 5
MOST_ASKERS = 6
"""Few rows have a partner in a short list, so up to this many times the anchors are drawn."""
_LONGEST_LIST = 12
"""A term that more anchors have is too common to search by. A name that more have leads only to this many."""
_FOUND = pa.schema([(name, pa.int64()) for name in ("anchor", "id", "score")])
_WANTED = ("id", *(name for name, _ in PART_COLUMNS))


class PairSample(NamedTuple):
    """The anchors are the first of the parts. A pair is a row of two parts, of which the first is an anchor.

    Of two tables, one gives the anchors and the other their neighbours.
    """

    parts: Parts
    anchors: int
    near: np.ndarray
    namesakes: np.ndarray
    """Drawn at random from the anchor's block of names."""
    strangers: np.ndarray
    askers: float
    """How many rows look for a partner, to each row of a list that is shorter; or 1."""
    is_one_to_one: bool


class _Index(NamedTuple):
    slots: np.ndarray
    lists: Packed
    """For each term in `slots`, the anchors that have it."""
    ids: np.ndarray


def draw_pairs(engine: Engine, job: Job, leaves: Dataset) -> PairSample:
    """`leaves` are scanned three times, and should be cached."""
    leaves = leaves.select(*_WANTED)
    tables = _two_tables(job, leaves) if is_linked(job) else (leaves, leaves, job.mentions, False)
    asking, searched, rows_asking, is_one_to_one = tables
    askers = max(rows_asking / max(job.mentions - rows_asking, 1), 1.0) if is_linked(job) else 1.0
    share = ANCHORS * (1 + is_linked(job)) * min(askers, MOST_ASKERS) / max(rows_asking, 1)
    anchors = asking.map(partial(_drawn, share), leaves.schema).collect().sort_by("id")
    indexes = engine.share([_index(terms, anchors, by_name) for by_name, terms in enumerate(_terms(job, anchors))])
    found = searched.map(partial(_search, job, indexes), _FOUND).map_groups("anchor", _best, _FOUND).collect()
    found = found.sort_by([("anchor", "ascending"), ("id", "ascending")])
    ids, rows = np.unique(values(found["id"]), return_inverse=True)
    others = leaves.map(partial(_among, ids), leaves.schema).collect().sort_by("id")
    parts, count = read_parts(pa.concat_tables([anchors, others]), len(job.layout))[0], len(anchors)
    first, ahead = np.divmod(np.arange(count * STRANGERS), STRANGERS)
    strangers = np.column_stack([first, first + ahead + 1])
    owners, by_name = np.divmod(values(found["anchor"]), 2)
    pairs = np.column_stack([owners, count + rows])
    strangers = strangers[strangers[:, 1] < count]
    if is_linked(job) and len(ids):
        across = np.column_stack([first, count + hash_pairs(np.arange(len(first)), 0) % len(ids)])
        strangers = np.concatenate([strangers[::2], across[::2]])
    return PairSample(parts, count, pairs[by_name == 0], pairs[by_name == 1], strangers, askers, is_one_to_one)


def is_linked(job: Job) -> bool:
    """Whether the rows are two tables, of which at least one has no duplicates."""
    return UNIQUE in job.layout.settings.distinct


def _two_tables(job: Job, leaves: Dataset) -> tuple[Dataset, Dataset, int, bool]:
    """The table that looks for partners, the list in which it looks, the rows of the first, and if both are lists."""
    sizes = leaves.sum(partial(_tally_sides, job), len(SIDES) + 1)
    side = len(SIDES) if sizes[-1] else int(np.argmin(sizes[:-1]))
    asking, searched = (leaves.map(partial(_of_side, job, side, wanted), leaves.schema) for wanted in (True, False))
    return asking, searched, int(sizes[side]), not sizes[-1]


def _sides(job: Job, table: pa.Table) -> np.ndarray:
    """For each leaf its place in SIDES, or one past them if its table may have duplicates."""
    parts, sides = read_parts(table, len(job.layout))[0], np.full(len(table), len(SIDES))
    tokens = distinct_tokens(hash_strings(pa.array(SIDES)), job.layout.settings.distinct.index(UNIQUE))
    for side, token in enumerate(tokens):
        bags = np.searchsorted(parts.token_starts, np.flatnonzero(parts.tokens["id"] == token), "right") - 1
        sides[bags[bags % len(job.layout) == job.layout.find("apart")] // len(job.layout)] = side
    return sides


def _tally_sides(job: Job, table: pa.Table, totals: np.ndarray) -> None:
    totals += np.bincount(_sides(job, table), minlength=len(totals))


def _of_side(job: Job, side: int, wanted: bool, table: pa.Table) -> pa.Table:
    return table.filter((_sides(job, table) == side) == wanted)


def _drawn(share: float, table: pa.Table) -> pa.Table:
    return table.filter(hash_pairs(values(table["id"]), ANCHORS) % (1 << 40) < share * (1 << 40))


def _among(ids: np.ndarray, table: pa.Table) -> pa.Table:
    return table.filter(np.isin(values(table["id"]), ids))


def _terms(job: Job, table: pa.Table) -> tuple[Packed, Packed]:
    """Each row's terms, and the block of its first name."""
    parts, starts = read_parts(table, len(job.layout))
    named = np.diff(names := parts.name_starts[starts]) > 0
    blocks = Packed(offsets(named), parts.names["block"][names[:-1][named]])
    return packed(terms_of(job.layout, parts, starts, in_crowds=False), np.int64), blocks


def _index(terms: Packed, anchors: pa.Table, by_name: int) -> _Index:
    order = np.argsort(terms.data, kind="stable")
    distinct, holders = np.unique(terms.data, return_counts=True)
    lengths = holders.clip(max=_LONGEST_LIST) if by_name else holders * (holders <= _LONGEST_LIST)
    owners = np.repeat(np.arange(len(anchors)), np.diff(terms.starts))[order]
    kept = places_in_runs(terms.data[order]) < np.repeat(lengths, holders)
    return _Index(index_keys(distinct), Packed(offsets(lengths), owners[kept]), values(anchors["id"]))


def _search(job: Job, indexes: Shared[list[_Index]], table: pa.Table) -> pa.Table:
    """The `anchor` is twice its number, and one more for those that were found by name."""
    found = []
    for by_name, ((slots, lists, anchor_ids), (starts, terms)) in enumerate(
        zip(indexes.value, _terms(job, table), strict=True)
    ):
        nearest, scores = np.zeros((2, len(anchor_ids), NAMESAKES if by_name else NEIGHBOURS), np.int64)
        _match(Packed(starts, find_rows(slots, terms.copy())), values(table["id"]), lists, anchor_ids, nearest, scores)
        found.append(
            pa.table([2 * np.nonzero(scores)[0] + by_name, nearest[scores > 0], scores[scores > 0]], schema=_FOUND)
        )
    return pa.concat_tables(found)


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
    return table.take(order[places_in_runs(anchors[order]) < np.where(anchors[order] % 2, NAMESAKES, NEIGHBOURS)])
