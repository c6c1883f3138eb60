"""Short texts by their letters and digits alone: as runs of letters, as codes, and as values to compare in levels."""

import numpy as np
import pyarrow as pa

from coref_spark.evidence.letters import DIGIT, LETTER, UNSPACED, decode, letter_table, look_up
from coref_spark.kernels.buffers import Packed, packed
from coref_spark.kernels.compiler import inline, inner, kernel
from coref_spark.kernels.hashing import EMPTY_HASH, absorb, mix
from coref_spark.kernels.parts import LETTER_BITS, LETTERS_IN_WORD, VALUE

MOST_LETTERS = 250
_SPACE, _NINE = b" 9"


def split_grams(text: pa.Array, width: int) -> Packed:
    """Every run of `width` letters, as int32. Spaces and punctuation are passed over; each end is a letter."""
    rows = packed(text)
    return Packed(*_grams(rows, letter_table(rows.data), width))


def split_codes(text: pa.Array) -> Packed:
    """What stands between spaces and has a digit, without its punctuation, as int32."""
    rows = packed(text)
    return Packed(*_codes(rows, letter_table(rows.data)))


def parse_values(text: pa.Array) -> np.ndarray:
    """A VALUE for each row, of length 0 where it has no letter."""
    rows = packed(text)
    return _values(rows, letter_table(rows.data))


@inner
def _spell(text: np.ndarray, table: np.ndarray, letters: np.ndarray) -> tuple[int, int]:
    """How many letters were written, and their hash, which also tells apart ideographs that sound alike."""
    at, length, state = 0, 0, EMPTY_HASH
    while at < len(text) and length < MOST_LETTERS - 8:
        code, at = decode(text, at, len(text))
        letter = look_up(table, code)
        spelling = (letter >> 8 or code % 26 + 97) if letter & LETTER else 0
        state = absorb(state, code) if letter & UNSPACED else state
        while spelling:
            letters[length] = spelling & (63 if spelling & 255 <= _NINE else 31)
            state, length, spelling = absorb(state, letters[length]), length + 1, spelling >> 8
    return length, state


@kernel
def _grams(text: Packed, table: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    starts, letters = np.zeros(len(text.starts), np.int64), np.empty(MOST_LETTERS, np.int64)
    grams, count = np.empty(min(MOST_LETTERS * len(starts), 4 * len(text.data) + len(starts)), np.int32), 0
    for row in range(len(starts) - 1):
        length, run = _spell(text.data[text.starts[row] : text.starts[row + 1]], table, letters)[0], 0
        letters[length] = 0
        for at in range(min(length + (length > 0), len(grams) - count)):
            run = (run << LETTER_BITS | letters[at]) & ((1 << LETTER_BITS * width) - 1)
            grams[count], count = mix(run) & ~1, count + (at >= min(width - 2, length))
        starts[row + 1] = count
    return starts, grams[:count]


@kernel
def _codes(text: Packed, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts, letters = np.zeros(len(text.starts), np.int64), np.empty(MOST_LETTERS, np.int64)
    codes, count = np.empty(len(text.data) // 2 + len(starts), np.int32), 0
    for row in range(len(starts) - 1):
        first, end, has_digit = text.starts[row], text.starts[row + 1], False
        for at in range(first, end + 1):
            if at < end and text.data[at] > _SPACE:
                has_digit |= text.data[at] < 128 and table[text.data[at]] & DIGIT > 0
                continue
            if has_digit:
                codes[count], count = mix(_spell(text.data[first:at], table, letters)[1]) & ~1, count + 1
            first, has_digit = at + 1, False
        starts[row + 1] = count
    return starts, codes[:count]


@kernel
def _values(text: Packed, table: np.ndarray) -> np.ndarray:
    values, letters = np.zeros(len(text.starts) - 1, VALUE), np.empty(MOST_LETTERS, np.int64)
    for row in range(len(values)):
        value, previous = values[row], 0
        length, state = _spell(text.data[text.starts[row] : text.starts[row + 1]], table, letters)
        value.length, value.id, value.mentions, letters[length] = length, mix(state) & ~1, 1.0, 0
        value.head, value.tail = _packed(letters, 0, length), _packed(letters, LETTERS_IN_WORD, length)
        for letter in letters[: length + 1]:
            value.grams, previous = value.grams | 1 << (mix(previous << LETTER_BITS | letter) & 63), letter
    return values


@inline
def _packed(letters: np.ndarray, first: int, length: int) -> int:
    word = 0
    for at in range(first, min(length, first + LETTERS_IN_WORD)):
        word |= letters[at] << LETTER_BITS * (at - first)
    return word
