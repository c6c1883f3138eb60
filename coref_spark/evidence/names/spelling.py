"""One word of a name, reduced so that inflections and transliterations of it agree."""

import numpy as np

from coref_spark.kernels.compiler import Record, inline, inner
from coref_spark.kernels.hashing import mix

STEM_LETTERS = 12


def _letters(letters: str) -> int:
    return sum(1 << (ord(letter) & 31) for letter in letters)


def _rewrites(rules: str) -> np.ndarray:
    """For a letter and the next: the letters to write, five bits each, and above them how many to consume."""
    table = np.zeros((32, 32), np.int64)
    table[:] = np.arange(32)[:, None] | 1 << 16
    for rule in rules.split():
        old, new = ([ord(letter) & 31 for letter in side] for side in rule.split(">"))
        table[old[0], old[1] if old[1:] else slice(None)] = sum(c << 5 * n for n, c in enumerate(new)) | len(old) << 16
    return table


_VOWELS, _ENDINGS = _letters("aeiou"), _letters("ghmtv")
_REWRITES = _rewrites(
    "eu>ev w>v y>i j>i q>k x>ks c>k ce>ce ci>ci cj>ci cy>ci ch>c cz>c ck>k ts>c tz>c sh>s sz>s zh>z rz>r kh>h ph>f th>t"
)
A, C, D, E, H, K, S, V, Z = (ord(letter) & 31 for letter in "acdehksvz")


@inner
def describe(word: Record, letters: np.ndarray, spelled: np.ndarray) -> None:
    """Fill in the stem, sound and letter pairs of a word of ASCII letters. `spelled` is scratch space."""
    length = _stem_length(spelled, _respell(letters, spelled))
    stem = sound = grams = sounds = previous = 0
    for at in range(length):
        letter = spelled[at]
        stem |= letter << 5 * at if at < STEM_LETTERS else 0
        grams |= 1 << (mix(previous << 5 | letter) & 63)
        heard = A if _VOWELS >> letter & 1 else K if letter == C else S if letter == Z else letter
        if sounds < 6 and (at == 0 or (heard != A and heard != H)):
            sound, sounds = sound | heard << 5 * sounds, sounds + 1
        previous = letter
    word.stem, word.sound, word.stem_length = stem, sound, min(length, STEM_LETTERS)
    word.grams = grams | 1 << (mix(previous << 5) & 63)


@inline
def _respell(letters: np.ndarray, spelled: np.ndarray) -> int:
    """Write each sound in one way, and each doubled letter once."""
    at = length = 0
    while at < len(letters) and length < len(spelled) - 2:
        letter, following = letters[at] & 31, letters[at + 1] & 31 if at + 1 < len(letters) else 0
        rule = _REWRITES[letter, following]
        if letter == D and following == Z and at + 2 < len(letters) and letters[at + 2] & 31 == H:
            rule = 9 | 3 << 16  # Cyrillic's "dzh" is English's "j", which is written "i" here
        at, written = at + (rule >> 16), rule & 0xFFFF
        while written:
            if length == 0 or spelled[length - 1] != written & 31:
                spelled[length] = written & 31
                length += 1
            written >>= 5
    return length


@inline
def _stem_length(spelled: np.ndarray, length: int) -> int:
    """Strip endings of case and number until none is left, so that every form of a word stops at one stem."""
    while length > 3:
        last = spelled[length - 1]
        ending = length > (4 if last == V else 5) and _ENDINGS >> last & 1 and _VOWELS >> spelled[length - 2] & 1
        ending = ending or (length > 4 and last == D and spelled[length - 2] == E)
        if not (_VOWELS >> last & 1 or last == S or ending):
            break
        length -= 1
    return length
