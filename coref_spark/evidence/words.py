"""Text as hashed words."""

import numpy as np
import pyarrow as pa

from coref_spark.evidence.letters import DIGIT, LETTER, SILENT, UNSPACED, UPPER, decode, letter_table, look_up
from coref_spark.evidence.lexicon import LEGAL, STOP, find, lexicon
from coref_spark.kernels.buffers import Packed, packed
from coref_spark.kernels.compiler import inline, int64, kernel
from coref_spark.kernels.hashing import EMPTY_HASH, absorb, mix

STEM_LETTERS = 6
"""Words are cut to this length, which stems any language well enough."""
CAPITAL = 1
"""The lowest bit of a word's hash is set if the word opens with a capital."""
_A, _S, _Z = b"asz"
_NAME_WORDS = 16
"""Each word of a text is compared with this many of its mention's name at most."""


def split_words(text: pa.Array | pa.ChunkedArray) -> Packed:
    """The stems of each row's words but its stop words, as int32. Unspaced scripts give pairs of characters."""
    rows = packed(text)
    return Packed(*_split(rows, letter_table(rows.data), lexicon(), STEM_LETTERS, STOP, 2))


def hash_values(text: pa.Array | pa.ChunkedArray, ends_only: bool = False) -> Packed:
    """One int32 for each row that has words, whatever their order, case, accents and punctuation.

    With `ends_only` the first and last words decide, so that a middle initial or a legal form makes no difference.
    """
    rows = packed(text)
    words = Packed(*_split(rows, letter_table(rows.data), lexicon(), 1 << 30, LEGAL * ends_only, 1))
    present = np.diff(words.starts) > 0
    firsts, ends, ids = words.starts[:-1][present], words.starts[1:][present], words.data & ~CAPITAL
    sums = ids[firsts] + ids[ends - 1] if ends_only or not len(ids) else np.add.reduceat(ids, firsts, dtype=np.int32)
    return Packed(np.concatenate([[0], np.cumsum(present)]), sums)


@kernel
def _split(
    text: Packed, letters: np.ndarray, listed: np.ndarray, stem_letters: int, skipped: int, shortest: int
) -> tuple[np.ndarray, np.ndarray]:
    starts = np.zeros(len(text.starts), np.int64)
    words, count = np.empty(len(text.data) // 2 + len(starts) * 2, np.int32), 0
    for row in range(len(starts) - 1):
        at, end, previous = text.starts[row], text.starts[row + 1], 0
        while at < end:
            code, following = decode(text.data, at, end)
            letter = look_up(letters, code)
            if letter & UNSPACED:
                if previous or following == end or shortest == 1:
                    words[count] = mix(previous << 21 | code) & ~CAPITAL
                    count += 1
                previous, at = code, following
            elif letter & LETTER:
                at, whole, stem, length = _read_word(text.data, at, end, letters, stem_letters)
                if length >= shortest and not find(listed, mix(whole))[0] & skipped:
                    words[count] = mix(stem) & ~CAPITAL | (letter & UPPER > 0)
                    count += 1
                previous = 0
            else:
                previous, at = 0, following
        starts[row + 1] = count
    return starts, words[:count]


@inline
def _read_word(text: np.ndarray, at: int, end: int, letters: np.ndarray, most: int) -> tuple[int, int, int, int]:
    """Where the word ends, its hash, the hash of its stem, and its length."""
    whole = stem = shorter = EMPTY_HASH
    length = last = seen = 0
    while at < end:
        plain = int64(text[np.uint64(at)]) | 32
        if _A <= plain <= _Z:
            last, shorter, length, at = plain, whole, length + 1, at + 1
            whole = absorb(whole, last)
            stem = whole if length <= most else stem
            continue
        code, following = decode(text, at, end)
        letter = look_up(letters, code)
        if letter & UNSPACED or not letter & (LETTER | SILENT):
            break
        at, seen, spelling = following, seen | letter, letter >> 8
        while spelling:
            last, spelling, shorter, length = spelling & 255, spelling >> 8, whole, length + 1
            whole = absorb(whole, last)
            stem = whole if length <= most else stem
    if seen & DIGIT:
        return at, whole, whole, length
    plural = last == _S and 3 < length <= most and most == STEM_LETTERS
    return at, whole, shorter if plural else stem, length


@kernel
def choose_words(words: Packed, names: Packed, window: int, capitals: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each row's words but those of its name: all, the capitalised, or those within `window` words of the name."""
    starts, chosen, count = np.zeros(len(words.starts), np.int64), np.empty(len(words.data), np.int32), 0
    for row in range(len(starts) - 1):
        first, end = words.starts[row], words.starts[row + 1]
        name = names.data[names.starts[row] : names.starts[row + 1]][:_NAME_WORDS]
        reached = first if window else end
        taken = first
        for at in range(first, end):
            if _among(words.data[at], name):
                if window:
                    for before in range(max(taken, at - window), at):
                        chosen[count] = words.data[before]
                        count += 1
                    reached = at + window + 1
                taken = at + 1
            elif at < reached and (words.data[at] & CAPITAL or not capitals):
                chosen[count] = words.data[at]
                count, taken = count + 1, at + 1
        starts[row + 1] = count
    return starts, chosen[:count]


@inline
def _among(word: int, name: np.ndarray) -> bool:
    found = False
    for other in name:
        found |= (other | CAPITAL) == (word | CAPITAL)
    return found
