"""The dot products between the parts of a unit, or between groups of them, in every channel."""

from typing import NamedTuple

import numpy as np

from coref_spark.evidence.channels import FIELD_CHANNEL, Channels
from coref_spark.evidence.levels import add_values
from coref_spark.evidence.names.relations import add_names
from coref_spark.kernels.bags import Accumulator, entry, new_accumulator, release
from coref_spark.kernels.compiler import inline, inner, kernel
from coref_spark.kernels.forest import COUNT, NORM, cell
from coref_spark.kernels.parts import Parts

_POSTING = np.dtype([("group", "i4"), ("weight", "f4"), ("next", "i4")])


class Gram(NamedTuple):
    """Room for the largest unit of a batch, filled again for each."""

    dots: np.ndarray
    """Per channel, at `cell`."""
    sums: np.ndarray
    """COUNT and NORM for each group, as a forest has them for each node."""
    terms: Accumulator
    heads: np.ndarray
    postings: np.ndarray
    channels: Channels


@kernel
def new_gram(parts: Parts, members: np.ndarray, starts: np.ndarray, channels: Channels) -> Gram:
    fields, most, longest = parts.bags.shape[1], 0, 0
    for unit in range(len(starts) - 1):
        length = 0
        for part in members[starts[unit] : starts[unit + 1]]:
            length += parts.token_starts[(part + 1) * fields] - parts.token_starts[part * fields]
        most, longest = max(most, starts[unit + 1] - starts[unit]), max(longest, length + 1)
    dots, sums = np.empty((cell(most, 0), channels.total), np.float32), np.empty((most, 2, channels.total))
    heads, postings = np.empty(2 * longest, np.int32), np.empty(longest, _POSTING)
    return Gram(dots, sums, new_accumulator(longest), heads, postings, channels)


@inner
def fill(gram: Gram, parts: Parts, members: np.ndarray, groups: np.ndarray) -> None:
    """Measure `members`, each summed into its group. Groups count up from 0."""
    clear(gram, groups[len(members) - 1] + 1)
    for at in range(len(members)):
        for other in range(at + 1):
            times = 2.0 if other < at and groups[other] == groups[at] else 1.0
            dots = gram.dots[cell(groups[at], groups[other])]
            add_names(parts, members[at], members[other], times, dots)
            add_values(parts, members[at], members[other], times, gram.channels, dots)
    add_bags(gram, parts, members, groups)


@inline
def clear(gram: Gram, groups: int) -> None:
    for at in range(cell(groups, 0)):
        for channel in range(gram.dots.shape[1]):
            gram.dots[at, channel] = 0.0
    for group in range(groups):
        for channel in range(gram.dots.shape[1]):
            gram.sums[group, COUNT, channel] = 0.0


@inner
def add_bags(gram: Gram, parts: Parts, members: np.ndarray, groups: np.ndarray) -> None:
    """The rest of `fill`, after the names and values. Here groups may skip numbers."""
    fields, distinct, posted = parts.bags.shape[1], 0, 0
    for at in range(len(members)):
        part, group = members[at], groups[at]
        row = gram.dots[cell(group, 0) : cell(group + 1, 0)]
        gram.sums[group, COUNT, 0] += parts.bags[part, 0].count
        for field in range(1, fields):
            channel, bag = FIELD_CHANNEL + field, part * fields + field
            gram.sums[group, COUNT, channel] += parts.bags[part, field].count
            tokens = parts.tokens[parts.token_starts[bag] : parts.token_starts[bag + 1]]
            mirrored = gram.channels.mirrored.start <= channel < gram.channels.mirrored.stop
            distinct, posted = _post(gram, tokens, row, channel, mirrored, distinct, posted)
        for channel in range(row.shape[1]):
            gram.sums[group, NORM, channel] = row[group, channel]
    release(gram.terms, distinct)


@inline
def _post(
    gram: Gram, tokens: np.ndarray, row: np.ndarray, channel: int, mirrored: bool, distinct: int, posted: int
) -> tuple[int, int]:
    """Match a bag of the last group against those before it, and add it to the index.

    In a mirrored field, such as that of constraints, a token matches the one that differs from it in the lowest bit.
    """
    group = len(row) - 1
    for token in tokens:
        found = entry(gram.terms, distinct, (token.id >> 1) + (channel << 32))
        if found == distinct:
            gram.heads[2 * found], gram.heads[2 * found + 1], distinct = -1, -1, distinct + 1
        head = 2 * found + (token.id & 1)
        posting = gram.heads[head ^ mirrored]
        while posting >= 0:
            other = gram.postings[np.uint32(posting)]
            row[np.uint32(other.group), np.uint64(channel)] += (
                token.weight * other.weight * np.float32(1 + (other.group == group))
            )
            posting = other.next
        if not mirrored:
            row[group, channel] += token.weight * token.weight
        own = gram.postings[posted]
        own.group, own.weight, own.next = group, token.weight, gram.heads[head]
        gram.heads[head], posted = posted, posted + 1
    return distinct, posted
