"""How near two values of one column are. Summed over the pairs of two groups, this is linear in each, like a bag."""

import numpy as np

from coref_spark.evidence.channels import (
    FIELD_CHANNEL,
    SIMILAR,
    SPECIFICITY,
    SURPRISAL,
    TYPO,
    VARIANT,
    Channels,
    levels_of,
)
from coref_spark.kernels.compiler import Record, inline, inner, int64
from coref_spark.kernels.hashing import clash, count_bits
from coref_spark.kernels.parts import DATE_VALUE, LETTER_BITS, LETTERS_IN_WORD, Parts

DIFFERENT = -1
SURPRISAL_UNIT = 10.0
"""A value's stored surprisal of 255 is twice this many nats."""
_KEPT_LETTERS, _WORD_BITS = 2 * LETTERS_IN_WORD, LETTER_BITS * LETTERS_IN_WORD
_HIGH_BITS = sum(1 << LETTER_BITS * (at + 1) - 1 for at in range(LETTERS_IN_WORD))
_LOW_BITS = (1 << _WORD_BITS) - 1 - _HIGH_BITS
"""The highest bit of each letter in a word, and its other bits."""
_YEAR, _MONTH, _DAY = ((1 << LETTER_BITS * end) - (1 << LETTER_BITS * start) for start, end in ((0, 4), (4, 6), (6, 8)))


@inner
def add_values(parts: Parts, first: int, second: int, channels: Channels, dots: np.ndarray) -> None:
    """Add what holds between each value of one part and each of another, column by column."""
    fields = parts.bags.shape[1]
    for channel in range(channels.values.start, channels.values.stop):
        one, other = first * fields + channel - FIELD_CHANNEL, second * fields + channel - FIELD_CHANNEL
        levels = levels_of(channels, channel)
        for left in parts.values[parts.value_starts[one] : parts.value_starts[one + 1]]:
            for right in parts.values[parts.value_starts[other] : parts.value_starts[other + 1]]:
                pairs = np.float64(left.mentions) * right.mentions
                if left.id == right.id:
                    dots[channel] += pairs
                    dots[levels + SURPRISAL] += pairs * min(left.surprisal, right.surprisal) / 127.5
                    dots[levels + SPECIFICITY] += pairs * min(left.specificity, right.specificity) / 255
                    continue
                level = level_of(left, right)
                if level != DIFFERENT:
                    dots[levels + level] += pairs


@inner
def add_equal_values(parts: Parts, first: int, second: int, times: float, channels: Channels, dots: np.ndarray) -> None:
    """The part of `add_values` that is needed within one group."""
    fields = parts.bags.shape[1]
    for channel in range(channels.values.start, channels.values.stop):
        one, other = first * fields + channel - FIELD_CHANNEL, second * fields + channel - FIELD_CHANNEL
        for left in parts.values[parts.value_starts[one] : parts.value_starts[one + 1]]:
            for right in parts.values[parts.value_starts[other] : parts.value_starts[other + 1]]:
                dots[channel] += times * left.mentions * right.mentions * (left.id == right.id)


@inline
def level_of(one: Record, other: Record) -> int:
    """The level of two unequal values. Past the start of a long value, only its pairs of letters are compared."""
    if clash(one.house, other.house) or clash(one.flat, other.flat):
        return DIFFERENT
    if one.variant == other.variant and one.variant != 0:
        return VARIANT
    if one.sort | other.sort == DATE_VALUE:
        return _level_of_dates(one, other)
    shorter, longer = int64(min(one.length, other.length)), int64(max(one.length, other.length))
    shared, unshared = count_bits(one.grams & other.grams), count_bits(one.grams ^ other.grams)
    lost = max(count_bits(one.grams), count_bits(other.grams)) - shared  # an edit breaks three pairs at most
    if (longer - shorter <= 2) & (lost <= 6) & (longer >= 3) & (_strays(one, other) <= 2):
        ends = min(int64(one.length), _KEPT_LETTERS), min(int64(other.length), _KEPT_LETTERS)
        if longer - shorter <= 1 and lost <= 3 and _within_one(one, other, 0, 0, ends):
            return TYPO
        if longer >= 6 and _within_two(one, other, ends):
            return SIMILAR
    opening, same_initial = min(shorter, _KEPT_LETTERS), _letter(one, 0) == _letter(other, 0)
    if shorter < longer and same_initial and _alike(one, other, 0, 0, (opening, opening)) == opening:
        return SIMILAR
    return SIMILAR if shorter >= 5 and shared >= unshared + longer // 4 else DIFFERENT


@inline
def _level_of_dates(one: Record, other: Record) -> int:
    """Many dates share most of their digits by chance, and few share two of the year, the month and the day."""
    differing = one.head ^ other.head
    if (differing & _YEAR != 0) + (differing & _MONTH != 0) + (differing & _DAY != 0) > 1:
        return DIFFERENT
    return TYPO if _within_one(one, other, 0, 0, (int64(one.length), int64(other.length))) else SIMILAR


@inline
def _strays(one: Record, other: Record) -> int:
    """How many of the first letters of one are not within two places of the same in the other. Each takes an edit."""
    strays, before = _HIGH_BITS, other.head << LETTER_BITS
    for shifted in (_letters(other, 2), _letters(other, 1), other.head, before, before << LETTER_BITS):
        differing = one.head ^ shifted
        strays &= (differing & _LOW_BITS) + _LOW_BITS | differing
    return count_bits(strays)


@inline
def _letters(value: Record, at: int) -> int:
    """A word's worth of letters from this place on."""
    shift = LETTER_BITS * at
    if at < LETTERS_IN_WORD:
        return (value.head >> shift | value.tail << _WORD_BITS - shift) & (1 << _WORD_BITS) - 1
    return value.tail >> min(shift - _WORD_BITS, _WORD_BITS)


@inline
def _letter(value: Record, at: int) -> int:
    return _letters(value, at) & (1 << LETTER_BITS) - 1


@inline
def _alike(one: Record, other: Record, left: int, right: int, ends: tuple[int, int]) -> int:
    """How many letters agree from these two places on."""
    run = _run(one, other, left, right)
    if run == LETTERS_IN_WORD:
        run += _run(one, other, left + run, right + run)
    return max(min(run, ends[0] - left, ends[1] - right), 0)


@inline
def _run(one: Record, other: Record, left: int, right: int) -> int:
    differing = _letters(one, left) ^ _letters(other, right) | 1 << _WORD_BITS
    return count_bits((differing & -differing) - 1) // LETTER_BITS


@inline
def _edit(one: Record, other: Record, left: int, right: int, number: int) -> tuple[int, int]:
    """Where to go on after changing, dropping, adding or swapping a letter. A swap that does not fit is a change."""
    swapped = _letter(one, left) == _letter(other, right + 1) and _letter(one, left + 1) == _letter(other, right)
    extra = number == 3 and swapped
    return left + (number != 2) + extra, right + (number != 1) + extra


@inner
def _within_one(one: Record, other: Record, left: int, right: int, ends: tuple[int, int]) -> bool:
    run = _alike(one, other, left, right, ends)
    for number in range(4):
        after, other_after = _edit(one, other, left + run, right + run, number)
        rest = _alike(one, other, after, other_after, ends)
        if _is_at_end(one, other, after + rest, other_after + rest, ends):
            return True
    return False


@inline
def _is_at_end(one: Record, other: Record, left: int, right: int, ends: tuple[int, int]) -> bool:
    cut = min(one.length, other.length) >= _KEPT_LETTERS and max(one.length, other.length) > _KEPT_LETTERS
    return (left >= ends[0] or right >= ends[1]) if cut else (left >= ends[0] and right >= ends[1])


@inline
def _within_two(one: Record, other: Record, ends: tuple[int, int]) -> bool:
    run = _alike(one, other, 0, 0, ends)
    for number in range(4):
        left, right = _edit(one, other, run, run, number)
        if _within_one(one, other, left, right, ends):
            return True
    return False
