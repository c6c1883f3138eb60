"""Sums of sparse bags, bounded in length."""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.compiler import allocating, inline, inner, int64, kernel
from coref_spark.kernels.parts import BAG, NAME, TOKEN, VALUE, WORD, Parts, indexed

UNSHARED = 1e-3
"""A token that no other mention has is the first to go from a full bag."""


class Accumulator(NamedTuple):
    """Entries in order of arrival, found through open addressing. Empty slots hold -1."""

    slots: np.ndarray
    ids: np.ndarray
    weights: np.ndarray
    homes: np.ndarray
    ranks: np.ndarray


@allocating
def new_accumulator(capacity: int) -> Accumulator:
    size = 64
    while size < 4 * capacity:
        size *= 2
    ids, homes = np.empty(capacity + 1, np.int64), np.empty(capacity + 1, np.int64)
    return Accumulator(np.full(size, -1, np.int32), ids, np.empty(capacity + 1), homes, np.empty(capacity + 1))


@inline
def entry(sums: Accumulator, length: int, token: int) -> int:
    """The token's index among the first `length` entries; a new one is given `length` and no weight."""
    mask = len(sums.slots) - 1
    slot = (token * 0x61C8864680B583EB >> 32) & mask
    while sums.slots[slot] >= 0:
        if sums.ids[sums.slots[slot]] == token:
            return sums.slots[slot]
        slot = (slot + 1) & mask
    sums.slots[slot], sums.ids[length], sums.weights[length], sums.homes[length] = length, token, 0.0, slot
    return length


@inline
def add(sums: Accumulator, length: int, token: int, weight: float) -> int:
    """Add to a token's weight, and return the new number of entries."""
    index = entry(sums, length, token)
    sums.weights[index] += weight
    return length + (index == length)


@inline
def release(sums: Accumulator, length: int) -> None:
    """Empty the slots. The entries can still be read."""
    for index in range(length):
        sums.slots[sums.homes[index]] = -1


@inline
def rank(token: int, weight: float) -> float:
    return abs(weight) * max(token & 1, UNSHARED)


@inline
def keep_best(items: np.ndarray, scores: np.ndarray, item: int, score: float) -> None:
    """Put an item among the few best so far, which are in falling order, if it beats the last."""
    place = len(scores)
    while place > 0 and score > scores[place - 1]:
        place -= 1
        if place < len(scores) - 1:
            items[place + 1], scores[place + 1] = items[place], scores[place]
        items[place], scores[place] = item, score


@inner
def largest(values: np.ndarray, length: int, wanted: int) -> float:
    """The least of the `wanted` largest among the first `length` values, which are reordered."""
    low, high = 0, length
    while True:
        pivot, above = values[(low + high) // 2], low
        for at in range(low, high):  # without a branch, which would be mispredicted half the time
            value, place = values[np.uint64(at)], np.uint64(above)
            values[np.uint64(at)] = values[place]
            values[place] = value
            above += value > pivot
        if wanted <= above:
            high = above
            continue
        low = above
        for at in range(above, high):
            if not values[at] < pivot:
                values[at], values[low], low = values[low], pivot, low + 1
        if wanted <= low:
            return pivot


@inner
def keep_heaviest(sums: Accumulator, length: int, limit: int) -> int:
    """Move the heaviest `limit` entries to the front. Ties go by id, so that two bags keep the same tokens."""
    if length <= limit:
        return length
    for index in range(length):
        sums.ranks[index] = _untied_rank(sums, index)
    least, kept, ties = largest(sums.ranks, length, limit), 0, limit
    for index in range(length):
        ties -= sums.ranks[index] > least
    for index in range(length):
        own = _untied_rank(sums, index)
        ties -= own == least
        sums.ids[kept], sums.weights[kept] = sums.ids[index], sums.weights[index]
        kept += (own > least) | ((own == least) & (ties >= 0))
    return kept


@inline
def _untied_rank(sums: Accumulator, index: int) -> float:
    return rank(sums.ids[index], sums.weights[index]) * (1 + (sums.ids[index] >> 8 & 0xFFFFFF) * 2.0**-48)


@inner
def write_bag(sums: Accumulator, length: int, limit: int, tokens: np.ndarray, at: int) -> int:
    """Write the heaviest entries from `at` on, empty the accumulator, and return where they end."""
    release(sums, length)
    length = keep_heaviest(sums, length, limit)
    for index in range(length):
        tokens[at + index].id, tokens[at + index].weight = sums.ids[index], sums.weights[index]
    return at + length


def sum_parts(parts: Parts, members: np.ndarray, starts: np.ndarray, limits: np.ndarray) -> Parts:
    """One part for each run of `members`. A sum of several keeps at most `limits[field]` entries in each bag."""
    bags, tokens, names, words = _sum_parts(parts, members, starts, limits)
    return indexed(bags, tokens, names, words, _sum_values(parts, members, starts, limits, bags))


@kernel
def _sum_parts(parts: Parts, members: np.ndarray, starts: np.ndarray, limits: np.ndarray) -> tuple[np.ndarray, ...]:
    fields, longest, all_tokens, all_names, all_words = len(limits), 0, 0, 0, 0
    for group in range(len(starts) - 1):
        before = all_tokens + all_names
        for part in members[starts[group] : starts[group + 1]]:
            all_tokens += parts.token_starts[(part + 1) * fields] - parts.token_starts[part * fields]
            all_names += parts.name_starts[part + 1] - parts.name_starts[part]
            all_words += parts.word_starts[parts.name_starts[part + 1]] - parts.word_starts[parts.name_starts[part]]
        longest = max(longest, all_tokens + all_names - before)
    sums, bags = new_accumulator(longest), np.zeros((len(starts) - 1, fields), BAG)
    tokens, names, words = np.empty(all_tokens, TOKEN), np.empty(all_names, NAME), np.empty(all_words, WORD)
    firsts, token_at, name_at, word_at = np.empty(longest + 1, np.int64), 0, 0, 0
    for group in range(len(bags)):
        summed = members[starts[group] : starts[group + 1]]
        for part in summed:
            for field in range(fields):
                bags[group, field].count += parts.bags[part, field].count
        for field in range(1, fields):
            end = _sum_tokens(parts, summed, field, limits[field], sums, tokens, token_at)
            bags[group, field].length, token_at = end - token_at, end
        bags[group, 0].length = _sum_names(parts, summed, limits[0], sums, firsts)
        for index in range(bags[group, 0].length):
            source = firsts[index]
            names[name_at] = parts.names[source]
            names[name_at].mentions = sums.weights[index]
            name_at += 1
            for word in range(parts.word_starts[source], parts.word_starts[source + 1]):
                words[word_at] = parts.words[word]
                word_at += 1
    return bags, tokens[:token_at], names[:name_at], words[:word_at]


@inline
def _sum_tokens(
    parts: Parts, summed: np.ndarray, field: int, limit: int, sums: Accumulator, tokens: np.ndarray, at: int
) -> int:
    length = 0
    for part in summed:
        bag = part * parts.bags.shape[1] + field
        for source in range(parts.token_starts[bag], parts.token_starts[bag + 1]):
            if len(summed) == 1:
                tokens[at] = parts.tokens[source]
                at += 1
            else:
                length = add(sums, length, int64(parts.tokens[source].id), parts.tokens[source].weight)
    return write_bag(sums, length, limit, tokens, at) if length else at


@inner
def _sum_names(parts: Parts, summed: np.ndarray, limit: int, sums: Accumulator, firsts: np.ndarray) -> int:
    """Leave the commonest names in `firsts` and their mentions in `sums`."""
    length, total = 0, 0.0
    for part in summed:
        for name in range(parts.name_starts[part], parts.name_starts[part + 1]):
            firsts[length] = name
            length = add(sums, length, parts.names[name].surface, parts.names[name].mentions)
            total += parts.names[name].mentions
    return _keep_commonest(sums, length, limit, total, firsts)


@kernel
def _sum_values(
    parts: Parts, members: np.ndarray, starts: np.ndarray, limits: np.ndarray, bags: np.ndarray
) -> np.ndarray:
    """The commonest values of each sum, whose numbers go into `bags`."""
    fields, room, longest, used = len(limits), 0, 0, 0
    for group in range(len(bags)):
        before = room
        for part in members[starts[group] : starts[group + 1]]:
            room += parts.value_starts[(part + 1) * fields] - parts.value_starts[part * fields]
        longest = max(longest, room - before)
    sums, firsts, values = new_accumulator(longest), np.empty(longest + 1, np.int64), np.empty(room, VALUE)
    for group in range(len(bags) if room else 0):
        for field in range(1, fields):
            kept = _common_values(parts, members[starts[group] : starts[group + 1]], field, limits[field], sums, firsts)
            for index in range(kept):
                values[used + index] = parts.values[firsts[index]]
                values[used + index].mentions = sums.weights[index]
            bags[group, field].values, used = kept, used + kept
    return values[:used]


@inline
def _common_values(
    parts: Parts, summed: np.ndarray, field: int, limit: int, sums: Accumulator, firsts: np.ndarray
) -> int:
    length, total = 0, 0.0
    for part in summed:
        bag = part * parts.bags.shape[1] + field
        for value in range(parts.value_starts[bag], parts.value_starts[bag + 1]):
            firsts[length] = value
            own = parts.values[value]
            # Equal names may be spelled in several ways, as with a title, and each is at its own level from a third.
            length, total = add(sums, length, own.id ^ own.grams ^ own.head, own.mentions), total + own.mentions
    return _keep_commonest(sums, length, limit, total, firsts) if length else 0


@inner
def _keep_commonest(sums: Accumulator, length: int, limit: int, total: float, firsts: np.ndarray) -> int:
    """Keep the `limit` commonest entries, and scale their weights up to the `total` of all."""
    release(sums, length)
    if length <= limit:
        return length
    for index in range(length):
        sums.ranks[index] = sums.weights[index] - index * 1e-9
    least, kept, kept_total = largest(sums.ranks, length, limit), 0, 0.0
    for index in range(length):
        if kept < limit and sums.weights[index] - index * 1e-9 >= least:
            firsts[kept], sums.weights[kept] = firsts[index], sums.weights[index]
            kept, kept_total = kept + 1, kept_total + sums.weights[kept]
    for index in range(kept):
        sums.weights[index] *= total / kept_total
    return kept
