"""The dot products between the parts of a unit, or between groups of them, in every channel."""

from typing import NamedTuple

import numpy as np

from coref_spark.evidence.channels import FIELD_CHANNEL, Channels
from coref_spark.evidence.levels import add_equal_values, add_values
from coref_spark.evidence.names.relations import add_identical_names, add_names
from coref_spark.kernels.compiler import allocating, inline, inner
from coref_spark.kernels.forest import COUNT, NORM, cell
from coref_spark.kernels.parts import Parts

_POSTING = np.dtype([("id", "i4"), ("group", "i4"), ("weight", "f4"), ("next", "i4")])
_SLOTS_PER_TOKEN = 8


class Gram(NamedTuple):
    """Room for the largest unit of a batch, filled again for each."""

    dots: np.ndarray
    """Per channel, at `cell`. Of a group with itself, only identical names, equal values and the bags are measured."""
    sums: np.ndarray
    """COUNT and NORM for each group, as a forest has them for each node."""
    heads: np.ndarray
    """By the hash of a token, the last posting that has it. All are -1 between two fields."""
    postings: np.ndarray
    products: np.ndarray
    """One bag's dot product with each group, gathered side by side. All are 0 between two bags."""
    channels: Channels


@allocating
def new_gram(parts: Parts, members: np.ndarray, starts: np.ndarray, channels: Channels) -> Gram:
    fields, most, longest = parts.bags.shape[1], 0, 0
    for unit in range(len(starts) - 1):
        length = 0
        for part in members[starts[unit] : starts[unit + 1]]:
            length += parts.token_starts[(part + 1) * fields] - parts.token_starts[part * fields]
        most, longest = max(most, starts[unit + 1] - starts[unit]), max(longest, length + 1)
    dots, sums = np.empty((cell(most, 0), channels.total), np.float32), np.empty((most, 2, channels.total))
    heads, postings = np.full(_slots(longest), -1, np.int32), np.empty(longest, _POSTING)
    return Gram(dots, sums, heads, postings, np.zeros(most, np.float32), channels)


@inline
def _slots(tokens: int) -> int:
    size = 64
    while size < _SLOTS_PER_TOKEN * tokens:
        size *= 2
    return size


@inner
def fill(gram: Gram, parts: Parts, members: np.ndarray, groups: np.ndarray) -> None:
    """Measure `members`, each summed into its group. Groups count up from 0."""
    clear(gram, groups[len(members) - 1] + 1)
    for at in range(len(members)):
        for other in range(at + 1):
            dots = gram.dots[cell(groups[at], groups[other])]
            if groups[other] == groups[at]:
                add_within(parts, members[at], members[other], gram.channels, dots)
            else:
                add_names(parts, members[at], members[other], dots)
                add_values(parts, members[at], members[other], gram.channels, dots)
    add_bags(gram, parts, members, groups, len(members))


@inline
def add_within(parts: Parts, one: int, other: int, channels: Channels, dots: np.ndarray) -> None:
    """Add the names and values of two parts of one group. No feature asks how near its unequal ones are."""
    times = 1.0 if one == other else 2.0
    add_identical_names(parts, one, other, times, dots)
    add_equal_values(parts, one, other, times, channels, dots)


@inline
def clear(gram: Gram, groups: int) -> None:
    for at in range(cell(groups, 0)):
        for channel in range(gram.dots.shape[1]):
            gram.dots[at, channel] = 0.0
    for group in range(groups):
        for channel in range(gram.dots.shape[1]):
            gram.sums[group, COUNT, channel] = 0.0


@inner
def add_bags(gram: Gram, parts: Parts, members: np.ndarray, groups: np.ndarray, indexed: int) -> None:
    """The rest of `fill`, after the names and values. Members are matched only against the first `indexed` of them."""
    fields = parts.bags.shape[1]
    for at in range(len(members)):
        gram.sums[groups[at], COUNT, 0] += parts.bags[members[at], 0].count
    for field in range(1, fields):
        mirrored, tokens = gram.channels.mirrored.start <= FIELD_CHANNEL + field < gram.channels.mirrored.stop, 0
        for at in range(len(members)):
            gram.sums[groups[at], COUNT, FIELD_CHANNEL + field] += parts.bags[members[at], field].count
            tokens += parts.bags[members[at], field].length
        if tokens:
            _match_field(gram, parts, members, groups, field, len(members) if mirrored else indexed, tokens)
    for group in groups[: len(members)]:
        for channel in range(gram.dots.shape[1]):
            gram.sums[group, NORM, channel] = gram.dots[cell(group, group), channel]


@inline
def _match_field(
    gram: Gram, parts: Parts, members: np.ndarray, groups: np.ndarray, field: int, indexed: int, tokens: int
) -> None:
    """Match each member's bag against those before it. One field at a time keeps the index in the fastest cache.

    In a mirrored field, such as that of constraints, a token matches the one that differs from it in the lowest bit.
    In any other, that bit is ignored.
    """
    channel, heads, products, posted = FIELD_CHANNEL + field, gram.heads[: _slots(tokens)], gram.products, 0
    mirrored = gram.channels.mirrored.start <= channel < gram.channels.mirrored.stop
    for at in range(len(members)):
        group, bag, norm = groups[at], members[at] * parts.bags.shape[1] + field, np.float32(0.0)
        for token in parts.tokens[parts.token_starts[bag] : parts.token_starts[bag + 1]]:
            slot, norm = _slot(token.id, heads), norm + token.weight * token.weight
            earlier = heads[slot]
            if at < indexed:
                own = gram.postings[np.uint64(posted)]
                own.id, own.group, own.weight, own.next = token.id, group, token.weight, earlier
                heads[slot], posted = posted, posted + 1
            while earlier >= 0:
                other = gram.postings[np.uint32(earlier)]
                product = token.weight * other.weight * np.float32(other.id ^ token.id | (not mirrored) == 1)
                products[np.uint32(other.group)] += product
                earlier = other.next
        products[group] += products[group] + (np.float32(0.0) if mirrored else norm)
        for other_group in range(groups[min(at, indexed - 1)] + 1):
            gram.dots[cell(group, 0) + other_group, channel] += products[other_group]
            products[other_group] = 0.0
        gram.dots[cell(group, group), channel] += products[group]
        products[group] = 0.0
    for own in gram.postings[:posted]:
        heads[_slot(own.id, heads)] = -1


@inline
def _slot(token: int, heads: np.ndarray) -> np.uint64:
    return np.uint64(((token >> 1) * 0x61C8864680B583EB >> 32) & (len(heads) - 1))
