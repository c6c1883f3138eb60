"""Each pending entity's nearest neighbours by the terms that they share, whatever their names.

Under a term, an entity sees only the few holders next to it, so the cost is linear however common the term is. Holders
are in order of a minimum hash of all their terms, which puts those that share other terms side by side.
"""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.candidates.bloom import BloomFilter
from coref_spark.engines.dataset import Dataset, Engine, Shared
from coref_spark.evidence.weighting import table_size
from coref_spark.kernels.bags import add, keep_best, new_accumulator, release
from coref_spark.kernels.buffers import Packed, binaries, packed, run_starts, values
from coref_spark.kernels.compiler import kernel
from coref_spark.kernels.hashing import hash_pairs

NEAREST = 4
WINDOW = 8
"""How many other holders of a term an entity sees."""
SEARCHES = pa.schema([("id", pa.int64()), ("searchers", pa.large_binary())])
"""For each entity, the ids of those that have it among their nearest, and its own if it found any."""
SEEN = np.dtype([("other", "<i8"), ("weight", "<i4")])
_POSTINGS = pa.schema([("term", pa.int64()), ("order", pa.int32()), ("id", pa.int64()), ("pending", pa.bool_())])
_SEEN = pa.schema([("id", pa.int64()), ("seen", pa.large_binary())])
_PAIRS = pa.schema([("id", pa.int64()), ("searcher", pa.int64()), ("withdrawn", pa.bool_())])


def find_neighbours(
    engine: Engine, forest: Dataset, mentions: int, most_slots: int, seed: int, both_ways: bool = False
) -> Dataset:
    """Return SEARCHES. Terms that no pending entity has are not shuffled.

    Unless it is asked for `both_ways`, a pair that found each other is listed only under its greater id.
    """
    held = forest.select("id", "terms", "pending")
    size = table_size(2 * count_pending(forest), most_slots.bit_length() - 1)
    wanted = engine.share(BloomFilter.of(held, _pending_terms, size))
    seen = held.map(partial(_postings, wanted, seed), _POSTINGS).map_groups("term", partial(_seen, mentions), _SEEN)
    return seen.map_groups("id", partial(_nearest, both_ways), _PAIRS).map_groups("id", _searches, SEARCHES)


def count_pending(forest: Dataset) -> int:
    return int(forest.select("pending").sum(_tally_pending, 1)[0])


def _tally_pending(table: pa.Table, total: np.ndarray) -> None:
    total += np.count_nonzero(values(table["pending"]))


def _pending_terms(table: pa.Table) -> np.ndarray:
    starts, terms = packed(table["terms"], np.int64)
    return terms[np.repeat(values(table["pending"]), np.diff(starts))]


def _postings(wanted: Shared[BloomFilter], seed: int, table: pa.Table) -> pa.Table:
    starts, terms = packed(table["terms"], np.int64)
    rows = np.repeat(np.arange(len(table)), np.diff(starts))
    # The filter misses a term that a multiple of 256 pending entities hold, so those do not rely on it.
    kept = values(table["pending"])[rows] | wanted.value.has(terms)
    if not kept.any():
        return _POSTINGS.empty_table()
    hashes, runs = hash_pairs(terms, seed), run_starts(rows)
    high, low = (np.minimum.reduceat(half, runs[:-1]) & 0x7FFF for half in (hashes >> 32, hashes & 0xFFFFFFFF))
    order, rows = np.repeat(high << 16 | low, np.diff(runs))[kept].astype(np.int32), rows[kept]
    return pa.table([terms[kept], order, values(table["id"])[rows], values(table["pending"])[rows]], schema=_POSTINGS)


def _seen(mentions: int, table: pa.Table) -> pa.Table:
    by_term = np.argsort(terms := values(table["term"]))
    runs = run_starts(terms[by_term])
    rows = by_term[np.repeat(np.diff(runs) > 1, np.diff(runs))]
    if not len(rows):
        return _SEEN.empty_table()
    ids, holders = values(table["id"])[rows], np.diff(runs)[np.diff(runs) > 1]
    within = np.repeat(np.arange(len(holders)), holders) << 31 | values(table["order"])[rows]
    order = np.lexsort((ids, within))
    pending, weights = values(table["pending"])[rows[order]], (16 * np.log((mentions + 30) / holders)).astype(np.int64)
    found = Packed(*_windows(ids[order], pending, holders, weights.clip(min=1)))
    return pa.table([ids[order][pending], binaries(found)], schema=_SEEN)


@kernel
def _windows(
    ids: np.ndarray, pending: np.ndarray, holders: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    starts, seen = np.zeros(pending.sum() + 1, np.int64), np.empty(pending.sum() * (WINDOW + 1), SEEN)
    first = row = count = 0
    for term in range(len(holders)):
        end = first + holders[term]
        for at in range(first, end):
            if pending[at]:
                start = max(min(at - WINDOW // 2, end - WINDOW - 1), first)
                for other in range(start, min(start + WINDOW + 1, end)):
                    seen[count].other, seen[count].weight, count = ids[other], weights[term], count + (other != at)
                starts[row + 1], row = count, row + 1
        first = end
    return starts, seen


def _nearest(both_ways: bool, table: pa.Table) -> pa.Table:
    order = np.argsort(ids := values(table["id"]))
    runs = run_starts(ids[order])
    searchers = ids[order[runs[:-1]]]
    nearest = np.repeat(searchers, NEAREST + 1).reshape(-1, NEAREST + 1)
    _heaviest(packed(table["seen"], SEEN), order, runs, nearest)
    kept = nearest != searchers[:, None]
    kept[:, NEAREST] = True
    found, finders = nearest[kept], np.repeat(searchers, kept.sum(axis=1))
    greater = (found > finders) & (not both_ways)
    withdrawn = np.arange(len(found) + greater.sum()) >= len(found)
    return pa.table([np.append(found, finders[greater]), np.append(finders, found[greater]), withdrawn], schema=_PAIRS)


@kernel
def _heaviest(seen: Packed, rows: np.ndarray, runs: np.ndarray, nearest: np.ndarray) -> None:
    """Weights are whole numbers, and ties go by a hash of the pair, so the order of the rows does not matter."""
    longest = 0
    for run in range(len(nearest)):
        longest = max(longest, runs[run + 1] - runs[run])
    sums, best = new_accumulator(longest * WINDOW), np.empty(NEAREST)
    for run in range(len(nearest)):
        length = 0
        for row in rows[runs[run] : runs[run + 1]]:
            for one in seen.data[seen.starts[row] : seen.starts[row + 1]]:
                length = add(sums, length, one.other, one.weight)
        release(sums, length)
        for place in range(NEAREST):
            best[place] = 0.0
        for index in range(length):
            tie = ((sums.ids[index] ^ nearest[run, NEAREST]) & 0xFFFFFFFF) * 2.0**-33
            keep_best(nearest[run], best, sums.ids[index], sums.weights[index] + tie)


def _searches(table: pa.Table) -> pa.Table:
    ids, searchers, withdrawn = map(values, table.columns)
    pairs = hash_pairs(ids, searchers)
    kept = np.flatnonzero(~values(pc.is_in(pairs, pa.array(pairs[withdrawn]))))
    order = kept[np.argsort(ids[kept])]
    starts = run_starts(ids[order])
    return pa.table([ids[order[starts[:-1]]], binaries(Packed(starts, searchers[order]))], schema=SEARCHES)
