"""Candidate pairs: each pending entity with the few others that share the most keys and terms with it.

Only ids travel here. Under a key or a term, an entity sees the few holders next to it, so the cost is linear however
common it is. Holders are put in an order that sets similar ones side by side.
"""

from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.candidates.bloom import BloomFilter
from coref_spark.candidates.postings import IS_KEY, IS_PASSIVE, IS_PENDING, POSTINGS, postings_of
from coref_spark.candidates.terms import IS_VALUE
from coref_spark.engines.dataset import Dataset, Shared
from coref_spark.evidence.weighting import PRIOR_ROWS
from coref_spark.kernels.bags import Accumulator, entry, keep_best, new_accumulator, release
from coref_spark.kernels.buffers import Packed, binaries, packed, run_starts, values
from coref_spark.kernels.compiler import Record, inline, inner, int64, kernel
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.sampler.job import Job

PAIRS = pa.schema([("left", pa.int64()), ("right", pa.int64()), ("by_terms", pa.bool_())])
"""The larger entity is on the left. A pair comes twice if each found the other, and `by_terms` if it was found so."""
BY_TERMS = 4
"""How many an entity takes by its terms alone. Of those that share a key, it takes half of `rounds.panel`."""
WINDOW = 6
"""How many other holders of a term an entity sees. Under a key it sees half of `rounds.panel`, and the HUBS."""
HUBS = 8
"""Every holder of a key sees this many of its largest holders, among which a namesake most likely belongs."""
MOST_SETTLED = 32
"""Settled entities do not search, though one that has grown may now suit many of them. So it takes as many more of
those as its standing, up to this."""
LEAST_SHARE = 0.25
"""Beyond those that it takes by terms, an entity passes over any that share less than this of what its first does."""
NAT = 16
"""Weights are whole numbers, with this many to a nat of rarity."""
RARE_HOLDERS = 8
"""Terms alone bring two entities together only if they weigh as much as one term that this many entities hold."""
RARE_VALUE_TERMS = 4
"""A value that no more hold weighs as this many terms. A name gives a dozen, and would outvote a birth date."""
SEEN = np.dtype([("other", "<i8"), ("weight", "<i2"), ("standing", "i1"), ("role", "i1")])
_SEEN = pa.schema([("id", pa.int64()), ("standing", pa.int8()), ("seen", pa.large_binary())])
_HOLDER = np.dtype([("id", "i8"), ("clash", "i4"), ("role", "i1"), ("standing", "i1")], align=True)
_SHARED = np.dtype([("by_keys", "i4"), ("by_terms", "i4"), ("standing", "i4"), ("role", "i4")])
_FOUND = np.dtype([("left", "i8"), ("right", "i8"), ("by_terms", "?")])
_SCANNED = 4
"""An entity passes over at most this many windows of holders that it cannot meet."""


def find_pairs(job: Job, number: int, entities: Dataset, wanted: Shared[BloomFilter] | None) -> Dataset:
    """PAIRS, from the POSTED columns of all entities. Of settled ones, only `wanted` keys and terms are shuffled."""
    seed, panel = int(job.seeds(np.ones(1, np.int64), number)[0]), job.settings.rounds.panel
    postings = entities.map(partial(postings_of, wanted, seed), POSTINGS)
    seen = postings.map_groups("term", partial(_seen, job.mentions, panel // 2), _SEEN)
    return seen.map_groups("id", partial(_nearest, panel // 2, int(_weights(job.mentions, RARE_HOLDERS))), PAIRS)


def _weights(mentions: int, holders: np.ndarray | int) -> np.ndarray:
    return (NAT * np.log((mentions + PRIOR_ROWS) / np.asarray(holders))).astype(np.int64).clip(min=1)


def _seen(mentions: int, key_window: int, table: pa.Table) -> pa.Table:
    terms, counts = _number_terms(values(table["term"]))
    shared = np.flatnonzero(counts[terms] > 1)
    rows = _by_term(shared[np.argsort(values(table["order"])[shared])], terms, counts)
    holders = np.empty(len(rows), _HOLDER)
    for name in ("id", "clash", "role", "standing"):
        holders[name] = values(table[name])[rows]
    counts = counts[counts > 1]
    pending = holders[holders["role"] & IS_PENDING > 0]
    firsts = rows[np.cumsum(counts) - counts]
    is_value = (values(table["term"])[firsts] & IS_VALUE > 0) & (values(table["role"])[firsts] & IS_KEY == 0)
    weights = _weights(mentions, counts) * np.where(is_value & (counts <= RARE_HOLDERS), RARE_VALUE_TERMS, 1)
    seen = binaries(Packed(*_windows(holders, counts, weights, key_window)))
    return pa.table([pending["id"].copy(), pending["standing"].copy(), seen], schema=_SEEN)


@kernel
def _number_terms(terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each posting's term as a number from 0, and how many postings each term has."""
    found, counts, distinct = new_accumulator(len(terms)), np.zeros(len(terms), np.int64), 0
    for row in range(len(terms)):
        terms[row] = entry(found, distinct, terms[row])
        counts[terms[row]] += 1
        distinct += terms[row] == distinct
    return terms, counts[:distinct]


@kernel
def _by_term(rows: np.ndarray, terms: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The rows, which are all those of terms with several postings, by term and otherwise in their present order."""
    places, arranged, total = np.empty(len(counts), np.int64), np.empty(len(rows), np.int64), 0
    for term in range(len(counts)):
        places[term], total = total, total + counts[term] * (counts[term] > 1)
    for row in rows:
        arranged[places[terms[row]]] = row
        places[terms[row]] += 1
    return arranged


@kernel
def _windows(
    holders: np.ndarray, counts: np.ndarray, weights: np.ndarray, key_window: int
) -> tuple[np.ndarray, np.ndarray]:
    """What each pending holder has SEEN."""
    room = first = 0
    for count in counts:
        for holder in holders[first : first + count]:
            room += (holder.role & IS_PENDING) * min(count - 1, key_window + HUBS if holder.role & IS_KEY else WINDOW)
        first += count
    starts, seen = np.zeros(len(holders) + 1, np.int64), np.empty(room, SEEN)
    hubs, standings, first, row = np.empty(HUBS, np.int64), np.empty(HUBS), 0, 0
    for term in range(len(counts)):
        run, first = holders[first : first + counts[term]], first + counts[term]
        is_key = run[0].role & IS_KEY > 0
        window = key_window if is_key else WINDOW
        chosen = hubs[: _find_hubs(run, hubs, standings) if is_key and len(run) > window + 1 else 0]
        for at in range(len(run)):
            if run[at].role & IS_PENDING:
                end = _look_around(run, at, window, chosen, seen, starts[row])
                for one in seen[starts[row] : end]:
                    one.weight = weights[term]
                starts[row + 1], row = end, row + 1
    return starts[: row + 1], seen


@inline
def _find_hubs(run: np.ndarray, hubs: np.ndarray, standings: np.ndarray) -> int:
    """The largest holders, and the active ones before any that is passive."""
    for place in range(len(hubs)):
        standings[place] = -np.inf
    for at in range(len(run)):
        keep_best(hubs, standings, at, run[at].standing - 256.0 * (run[at].role & IS_PASSIVE))
    return min(len(hubs), len(run))


@inner
def _look_around(run: np.ndarray, at: int, window: int, hubs: np.ndarray, seen: np.ndarray, start: int) -> int:
    """List the nearest holders that one can meet, and then the hubs beyond them. Returns where the list ends."""
    end, reach = start, 0
    while end - start < window - 1 + (reach >= min(at, len(run) - 1 - at)) and reach < _SCANNED * window:
        reach += 1
        if reach > at and at + reach >= len(run):
            break
        if reach <= at:
            end = _see(run[at], run[at - reach], seen, end)
        if at + reach < len(run):
            end = _see(run[at], run[at + reach], seen, end)
    for hub in hubs:
        if abs(hub - at) > reach:
            end = _see(run[at], run[hub], seen, end)
    return end


@inline
def _see(holder: Record, other: Record, seen: np.ndarray, end: int) -> int:
    if holder.role & other.role & IS_PASSIVE or holder.id == other.id or (holder.clash and holder.clash == other.clash):
        return end
    seen[end].other, seen[end].standing, seen[end].role = other.id, other.standing, other.role
    return end + 1


def _nearest(by_keys: int, least: int, table: pa.Table) -> pa.Table:
    order = np.argsort(ids := values(table["id"]))
    runs = run_starts(ids[order])
    firsts = order[runs[:-1]]
    found = _heaviest(
        packed(table["seen"], SEEN), order, runs, ids[firsts], values(table["standing"])[firsts], by_keys, least
    )
    return pa.table([found[name].copy() for name in PAIRS.names], schema=PAIRS)


@kernel
def _heaviest(
    seen: Packed, rows: np.ndarray, runs: np.ndarray, ids: np.ndarray, standings: np.ndarray, by_keys: int, least: int
) -> np.ndarray:
    """Weights are whole numbers, and ties go by a hash of the pair, so the order of the rows does not matter."""
    longest = room = 0
    for run in range(len(ids)):
        length = 0
        for row in rows[runs[run] : runs[run + 1]]:
            length += seen.starts[row + 1] - seen.starts[row]
        longest, room = max(longest, length), room + BY_TERMS + by_keys + min(standings[run], MOST_SETTLED)
    others, shared = new_accumulator(longest), np.zeros(longest + 1, _SHARED)
    places, best = np.empty(BY_TERMS + by_keys + MOST_SETTLED, np.int64), np.empty(BY_TERMS + by_keys + MOST_SETTLED)
    found, count = np.empty(room, _FOUND), 0
    for run in range(len(ids)):
        length = _add_up(seen, rows[runs[run] : runs[run + 1]], others, shared)
        chosen = places[: BY_TERMS + by_keys + min(standings[run], MOST_SETTLED)]
        _choose(ids[run], others.ids[:length], shared, by_keys, least, chosen, best[: len(chosen)])
        for place, index in enumerate(chosen):
            if index >= 0:
                own, other = (int64(standings[run]), ids[run]), (int64(shared[index].standing), others.ids[index])
                pair, count = found[count], count + 1
                pair.left, pair.right = (own[1], other[1]) if own > other else (other[1], own[1])
                pair.by_terms = place < BY_TERMS
    return found[:count]


@inner
def _add_up(seen: Packed, rows: np.ndarray, others: Accumulator, shared: np.ndarray) -> int:
    """List the others that one entity has seen, with what it shares with each, and return how many there are."""
    length = 0
    for row in rows:
        for one in seen.data[seen.starts[row] : seen.starts[row + 1]]:
            index = entry(others, length, one.other)
            sums, is_key, is_known = shared[index], one.role & IS_KEY > 0, index < length
            sums.by_keys = sums.by_keys * is_known + one.weight * is_key
            sums.by_terms = sums.by_terms * is_known + one.weight * (not is_key)
            sums.standing, sums.role, length = one.standing, one.role, length + (not is_known)
    release(others, length)
    return length


@inner
def _choose(
    own: int, others: np.ndarray, shared: np.ndarray, by_keys: int, least: int, chosen: np.ndarray, best: np.ndarray
) -> None:
    """Three lists end to end, padded with -1: the best by terms, those that share a key, and the settled."""
    end = BY_TERMS + by_keys
    for place in range(len(chosen)):
        chosen[place], best[place] = -1, 0.0
    for index in range(len(others)):
        sums, tie = shared[index], ((others[index] ^ own) & 0xFFFFFFFF) * 2.0**-33
        total = sums.by_keys + sums.by_terms + tie
        if sums.by_terms >= least:
            keep_best(chosen[:BY_TERMS], best[:BY_TERMS], index, sums.by_terms + tie)
        if sums.by_keys:
            keep_best(chosen[BY_TERMS:end], best[BY_TERMS:end], index, total + NAT * sums.standing)
        if not sums.role & IS_PENDING and (sums.by_keys or sums.by_terms >= least):
            keep_best(chosen[end:], best[end:], index, total)
    for place in range(BY_TERMS, len(chosen)):
        if best[place] < LEAST_SHARE * max(best[0], best[BY_TERMS]):
            chosen[place] = -1


def distinct_pairs(table: pa.Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns of PAIRS, with each pair once, in order of its ids."""
    left, right, by_terms = (values(column) for column in table.columns)
    order = np.lexsort((~by_terms, right, left))
    firsts = order[run_starts(hash_pairs(left, right)[order])[:-1]]
    return left[firsts], right[firsts], by_terms[firsts]
