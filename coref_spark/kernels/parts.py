"""Parts: the leaves that the sampler sees. A part is one mention, or a folded subtree that carries its summed bags.

These record layouts are stored in runs, and so are part of the format.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.kernels.buffers import Packed, binaries, packed

BAG = np.dtype([("length", "<i4"), ("count", "<i4"), ("values", "<i4")])
"""How many tokens a bag holds, how many of the part's mentions have the field, and how many values they have."""
TOKEN = np.dtype([("id", "<i4"), ("weight", "<f4")])
"""The lowest bit of a word's id is set if other mentions have the word too."""
NAME = np.dtype(
    [
        ("surface", "<i8"),  # the name as written
        ("block", "<i8"),  # the stems of its first and last words, in either order
        ("letters", "<i4"),  # its words run together
        ("short", "<i4"),  # likewise, with all words but the last cut to initials
        ("acronym", "<i4"),  # its letters, if it looks like an acronym
        ("initials", "<i4"),  # of its words
        ("all_initials", "<i4"),  # with those of titles and legal forms
        ("every_initial", "<i4"),  # and with those of words like "of"
        ("numbers", "<i4"),  # numerals, editions, and suffixes such as Jr.
        ("legal", "<i4"),  # the hash of its legal form, or 0
        ("mentions", "<f4"),  # how many of the part's mentions are written so
        ("anagram", "<i4"),  # the sum of the letters of its acronym or initials, which translation reorders
        ("words", "u1"),
        ("head_words", "u1"),  # how many stand before a preposition, as "Bank" does in "Bank of York"; or 0
        ("script", "u1"),
        ("gender", "u1"),
        ("form", "u1"),
        ("personal", "u1"),  # 1 if it opens with a given name, and 2 more if it has a very common surname
        ("inflects", "?"),  # whether another ending may be grammar
        ("crowd", "u1"),  # CROWD_SCALE times the logarithm of the mentions in its block
        ("ambiguity", "u1"),  # likewise, of how many bearers its words would give it by chance, above AMBIGUITY_FLOOR
    ]
)
CROWD_SCALE, AMBIGUITY_FLOOR = 16, -6.0
PROPER_FORM, COMMON_FORM, PRONOUN_FORM = range(3)
"""A common name is written without capitals, in a script that has them."""
LATIN, GREEK, CYRILLIC, OTHER_SCRIPT, UNSPACED_SCRIPT = range(5)
"""In an unspaced script, such as Chinese, each character is a word."""
HE, SHE, IT = range(1, 4)
"""The genders that a title or a pronoun gives away."""
WORD = np.dtype(
    [
        ("stem", "<i8"),  # up to twelve letters of five bits, the first lowest
        ("grams", "<i8"),  # a bit for each pair of letters in the stem
        ("text", "<i4"),
        ("formal", "<i4"),  # the given name that a nickname stands for, or a plural's singular with its bits inverted
        ("sound", "<i4"),  # up to six consonants
        ("rarity", "u1"),  # 255 if no other name has the word
        ("dominance", "u1"),  # 255 if no other name of several words has the word
        ("initial", "u1"),
        ("length", "u1"),
        ("stem_length", "u1"),
    ]
)
LETTER_BITS, LETTERS_IN_WORD = 6, 10
VALUE = np.dtype(
    [
        ("head", "<i8"),  # its first letters, the first lowest
        ("tail", "<i8"),  # the next
        ("grams", "<i8"),  # a bit for each pair of letters
        ("id", "<i4"),
        ("variant", "<i4"),  # the hash of a coarser form, or 0
        ("mentions", "<f4"),
        ("length", "u1"),
        ("surprisal", "u1"),  # grows with the logarithm of the rows over those that have the value
        ("specificity", "u1"),  # 255 if at most two rows have it
        ("house", "u1"),  # a hash of an address's house number or of a name's numbers, or 0
        ("flat", "u1"),
        ("sort", "u1"),  # SHARED_VALUE if its form says that several entities use it, DATE_VALUE, or 0
    ]
)
SHARED_VALUE, DATE_VALUE = 1, 2
PART_COLUMNS = [(name, pa.large_binary()) for name in ("bags", "tokens", "names", "words", "values")]


class Parts(NamedTuple):
    """Field 0 of a part is its bag of names, kept in `names` and `words`. The others hold `tokens` or `values`."""

    bags: np.ndarray
    """BAG[part, field]."""
    token_starts: np.ndarray
    """At part * fields + field."""
    tokens: np.ndarray
    name_starts: np.ndarray
    names: np.ndarray
    word_starts: np.ndarray
    """At the index of a name."""
    words: np.ndarray
    value_starts: np.ndarray
    """As `token_starts`."""
    values: np.ndarray


def offsets(lengths: np.ndarray) -> np.ndarray:
    starts = np.zeros(lengths.size + 1, np.int64)
    np.cumsum(lengths, out=starts[1:], dtype=np.int64)
    return starts


def indexed(bags: np.ndarray, tokens: np.ndarray, names: np.ndarray, words: np.ndarray, values: np.ndarray) -> Parts:
    lengths = bags["length"].copy()
    name_starts = offsets(lengths[:, 0])
    lengths[:, 0] = 0
    for records in (bags, tokens, names, words, values):
        records.flags.writeable = False
    word_starts, value_starts = offsets(names["words"]), offsets(bags["values"])
    return Parts(bags, offsets(lengths), tokens, name_starts, names, word_starts, words, value_starts, values)


def read_parts(table: pa.Table, fields: int) -> tuple[Parts, np.ndarray]:
    """The parts of all rows, and where each row's start."""
    bags = packed(table["bags"], BAG)
    records = {"tokens": TOKEN, "names": NAME, "words": WORD, "values": VALUE}
    others = [packed(table[name], dtype).data for name, dtype in records.items()]
    return indexed(bags.data.reshape(-1, fields), *others), bags.starts // fields


def part_columns(parts: Parts, row_starts: np.ndarray) -> dict[str, pa.Array]:
    """The inverse of `read_parts`."""
    bag_starts, name_starts = row_starts * parts.bags.shape[1], parts.name_starts[row_starts]
    return {
        "bags": binaries(Packed(bag_starts, parts.bags.reshape(-1))),
        "tokens": binaries(Packed(parts.token_starts[bag_starts], parts.tokens)),
        "names": binaries(Packed(name_starts, parts.names)),
        "words": binaries(Packed(parts.word_starts[name_starts], parts.words)),
        "values": binaries(Packed(parts.value_starts[bag_starts], parts.values)),
    }
