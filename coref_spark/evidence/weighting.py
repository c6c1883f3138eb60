"""Hashed counts of terms, and bags weighted by them.

All fields share one table of counts, of a size fixed in advance, so no vocabulary is ever gathered.
"""

import numpy as np

from coref_spark.kernels.bags import add, new_accumulator, release, write_bag
from coref_spark.kernels.buffers import Packed
from coref_spark.kernels.compiler import inline, kernel
from coref_spark.kernels.parts import TOKEN

PRIOR_ROWS = 30
"""Rows imagined beside the real ones, so that a word which half of a six-row file shares still counts as rare."""
_TYPICAL_IDF = 6.0


def table_size(mentions: int, most_bits: int) -> int:
    return 1 << min(most_bits, max(16, (mentions * 256).bit_length()))


@inline
def slot(counts: np.ndarray, term: int, salt: int) -> int:
    return ((term >> 1) + salt) & (len(counts) - 1)


@kernel
def count_terms(terms: Packed, salt: int, counts: np.ndarray) -> None:
    """Count the rows in which each term occurs."""
    seen = new_accumulator(_longest(terms))
    for row in range(len(terms.starts) - 1):
        length = 0
        for term in terms.data[terms.starts[row] : terms.starts[row + 1]]:
            length = add(seen, length, term >> 1, 1.0)
        release(seen, length)
        for index in range(length):
            counts[slot(counts, seen.ids[index] << 1, salt)] += 1


@kernel
def weigh_terms(
    terms: Packed, salt: int, counts: np.ndarray, rows: int, limit: int, unit: bool
) -> tuple[np.ndarray, ...]:
    """TF-IDF bags: of unit length, or else, for single values, such that two match by the value's rarity."""
    sums, starts = new_accumulator(_longest(terms)), np.zeros(len(terms.starts), np.int64)
    tokens, logs, total = np.empty(len(terms.data), TOKEN), np.empty(1024), np.log(rows + PRIOR_ROWS)
    for count in range(len(logs)):
        logs[count] = np.log(max(count, 1))
    for row in range(len(starts) - 1):
        length, norm = 0, 0.0
        for term in terms.data[terms.starts[row] : terms.starts[row + 1]]:
            length = add(sums, length, term & ~1, 1.0)
        for index in range(length):
            count = counts[slot(counts, sums.ids[index], salt)]
            idf = max(total - (logs[count] if count < len(logs) else np.log(count)), 0.01)
            sums.ids[index] |= count > 1
            sums.weights[index] = idf * (1 + logs[min(int(sums.weights[index]), len(logs) - 1)])
            norm += sums.weights[index] ** 2
        scale = norm**-0.5 if unit else (np.sqrt(norm) * _TYPICAL_IDF) ** -0.5
        for index in range(length):
            sums.weights[index] *= scale
        starts[row + 1] = write_bag(sums, length, limit, tokens, starts[row])
    return starts, tokens


@inline
def _longest(rows: Packed) -> int:
    longest = 0
    for row in range(len(rows.starts) - 1):
        longest = max(longest, rows.starts[row + 1] - rows.starts[row])
    return longest


def bags_of(starts: np.ndarray, ids: np.ndarray, weights: np.ndarray | float) -> Packed:
    tokens = np.empty(ids.size, TOKEN)
    tokens["id"], tokens["weight"] = ids.ravel(), np.ravel(weights)
    return Packed(starts, tokens)


@kernel
def without_terms(bags: Packed, terms: Packed) -> tuple[np.ndarray, np.ndarray]:
    """Each bag less that row's terms, at unit length."""
    starts, tokens, count = np.zeros(len(bags.starts), np.int64), np.empty(len(bags.data), TOKEN), 0
    for row in range(len(starts) - 1):
        norm = 0.0
        for token in bags.data[bags.starts[row] : bags.starts[row + 1]]:
            dropped = False
            for term in terms.data[terms.starts[row] : terms.starts[row + 1]]:
                dropped |= term | 1 == token.id | 1
            if not dropped:
                tokens[count], count, norm = token, count + 1, norm + token.weight**2
        for token in tokens[starts[row] : count]:
            token.weight /= np.sqrt(norm)
        starts[row + 1] = count
    return starts, tokens[:count]


@kernel
def interleave(bags: Packed, places: np.ndarray, tokens: np.ndarray) -> None:
    """Copy each row's bag to its place among `tokens`."""
    for row in range(len(places)):
        for at in range(bags.starts[row], bags.starts[row + 1]):
            tokens[places[row] + at - bags.starts[row]] = bags.data[at]
