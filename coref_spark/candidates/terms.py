"""The few terms of an entity by which it finds its nearest neighbours: its values, and its rarest shared tokens."""

import numpy as np

from coref_spark.evidence.channels import CROWDED
from coref_spark.kernels.bags import Accumulator, add, keep_heaviest, new_accumulator, release
from coref_spark.kernels.compiler import inline, inner, int64, kernel
from coref_spark.kernels.hashing import combine
from coref_spark.kernels.parts import CROWD_SCALE, Parts

QUOTAS = {
    "value": 3,
    "row_grams": 8,
    "row_words": 6,
    "row_codes": 2,
    "name_grams": 4,
    "name_words": 2,
    "aliases": 32,
    "context": 3,
    "document": 3,
    "list": 3,
    "adjacent": 3,
    "same_as": 8,
    "vector": -4,
}
"""The most terms from a field of each kind. For a dense vector, a negative number counts bands of signs."""
CROWD_QUOTAS = dict.fromkeys(("context", "document", "text", "list", "around", "row_words", "doc_id"), 32)
"""The bearer of a crowded name has this many more, which only its namesakes can share."""
IS_VALUE = 2
"""The bit that marks the term of a value."""
_CROWDED = CROWD_SCALE * np.log(CROWDED)
_BAND = 10
_LEAST_SURPRISAL = 8
"""A value that a quarter of a large table has leads nowhere."""


@kernel
def search_terms(
    parts: Parts, row_starts: np.ndarray, quotas: np.ndarray, crowd_quotas: np.ndarray, mirrored: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each run of parts, its terms as int64. The `mirrored` fields do not say which tokens are shared."""
    fields, longest, rows, room = len(quotas), 0, len(row_starts) - 1, 0
    for row in range(rows):
        first, end = row_starts[row] * fields, row_starts[row + 1] * fields
        tokens = parts.token_starts[end] - parts.token_starts[first]
        length = tokens + 2 * (parts.value_starts[end] - parts.value_starts[first])
        longest, is_crowded, most = max(longest, length), _crowd_of(parts, row_starts[row], row_starts[row + 1]) != 0, 0
        for field in range(fields):
            most += abs(quotas[field]) + crowd_quotas[field] * is_crowded
        room += min(most, 2 * length)
    starts, sums, terms, count = np.zeros(rows + 1, np.int64), new_accumulator(longest), np.empty(room, np.int64), 0
    for row in range(rows):
        crowd = _crowd_of(parts, row_starts[row], row_starts[row + 1])
        for field in range(fields):
            more = crowd_quotas[field] if crowd else 0
            if quotas[field] > 0 or more:
                mark = IS_VALUE * (_values_in(parts, row_starts[row], row_starts[row + 1], field) > 0)
                length = _gather(parts, row_starts[row], row_starts[row + 1], field, mirrored[field], sums)
                length = keep_heaviest(sums, length, max(more, quotas[field]))
                for index in range(length if more else 0):
                    terms[count], count = combine(sums.ids[index] + crowd, field) & ~IS_VALUE, count + 1
                for index in range(keep_heaviest(sums, length, quotas[field]) if quotas[field] else 0):
                    terms[count], count = combine(sums.ids[index], field) & ~IS_VALUE | mark, count + 1
            elif quotas[field] < 0:
                count = _bands(parts, row_starts[row] * fields + field, -quotas[field], terms, count)
        starts[row + 1] = count
    return starts, terms


@inline
def _values_in(parts: Parts, first: int, end: int, field: int) -> int:
    count = 0
    for part in range(first, end):
        count += parts.bags[part, field].values
    return count


@inline
def _crowd_of(parts: Parts, first: int, end: int) -> int:
    """The block of the commonest name of these parts if it is crowded, or else 0."""
    block, most = 0, 0.0
    for name in parts.names[parts.name_starts[first] : parts.name_starts[end]]:
        if name.mentions > most:
            block, most = name.block if name.crowd > _CROWDED else 0, name.mentions
    return block


@inner
def _gather(parts: Parts, first: int, end: int, field: int, mirrored: bool, sums: Accumulator) -> int:
    length, bag = 0, first * parts.bags.shape[1] + field
    if end == first + 1 and not mirrored and not parts.bags[first, field].values:  # no token comes twice
        for token in parts.tokens[parts.token_starts[bag] : parts.token_starts[bag + 1]]:
            sums.ids[length], sums.weights[length], length = token.id, token.weight, length + (token.id & 1)
        return length
    for part in range(first, end):
        bag = part * parts.bags.shape[1] + field
        for token in parts.tokens[parts.token_starts[bag] : parts.token_starts[bag + 1]]:
            if token.id & 1 or mirrored:
                length = add(sums, length, int64(token.id) | 1, token.weight)
        for value in parts.values[parts.value_starts[bag] : parts.value_starts[bag + 1]]:
            if value.surprisal >= _LEAST_SURPRISAL:
                length = add(sums, length, int64(value.id) | 1, value.mentions)
                if value.variant:
                    length = add(sums, length, int64(value.variant) << 1 | 1, value.mentions / 2)
    release(sums, length)
    return length


@inline
def _bands(parts: Parts, bag: int, bands: int, terms: np.ndarray, count: int) -> int:
    """Vectors at a small angle agree in the signs of some run of their numbers."""
    tokens = parts.tokens[parts.token_starts[bag] : parts.token_starts[bag + 1]]
    for band in range(min(bands, len(tokens) // _BAND)):
        signs = band
        for token in tokens[band * _BAND : (band + 1) * _BAND]:
            signs = signs << 1 | (token.weight > 0)
        terms[count], count = combine(signs, -1 - bag % parts.bags.shape[1]) & ~IS_VALUE, count + 1
    return count
