"""Keys that suggest which entities should meet. Sharing one is never evidence; only the potentials judge."""

import numpy as np

from coref_spark.kernels.bags import Accumulator, add, keep_heaviest, new_accumulator, release
from coref_spark.kernels.compiler import inline, inner, kernel
from coref_spark.kernels.hashing import combine, mix
from coref_spark.kernels.parts import Parts

MOST_KEYS = 48
BLOCK, WORD, ACRONYM, INITIALS = 0, 1, 2, 3
"""The two lowest bits of a key. Initials meet the acronym that has the same higher bits, but not each other."""
_KEYS_PER_NAME = 11


@kernel
def name_keys(parts: Parts, row_starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each run of parts, the keys of its commonest names."""
    starts, keys, most = np.zeros(len(row_starts), np.int64), np.empty(len(parts.names) * _KEYS_PER_NAME, np.int64), 0
    for row in range(len(row_starts) - 1):
        most = max(most, parts.name_starts[row_starts[row + 1]] - parts.name_starts[row_starts[row]])
    sums = new_accumulator(most * _KEYS_PER_NAME)
    for row in range(len(row_starts) - 1):
        length = 0
        for name in range(parts.name_starts[row_starts[row]], parts.name_starts[row_starts[row + 1]]):
            words = parts.words[parts.word_starts[name] : parts.word_starts[name + 1]]
            length = _add_keys(sums, length, parts.names[name], words)
        release(sums, length)
        length = keep_heaviest(sums, length, MOST_KEYS)
        for index in range(length):
            keys[starts[row] + index] = sums.ids[index] >> 1
        starts[row + 1] = starts[row] + length
    return starts, keys


@inner
def _add_keys(sums: Accumulator, length: int, name: np.void, words: np.ndarray) -> int:
    rarest, second, sounds = words[-1], words[0], 0
    for word in words:
        sounds += mix(word.sound)
        if word.length > 1 and word.rarity > rarest.rarity:
            rarest, second = word, rarest
    several = len(words) > 1
    for key, kind, wanted in (
        (np.int64(name.block), BLOCK, several),
        (combine(name.letters, 1), WORD, True),
        (combine(sounds, 2), WORD, several),
        (combine(words[-1].sound, 3), WORD, True),
        (combine(rarest.sound, 3), WORD, True),
        (combine(second.sound, 3), WORD, second.length > 1),
        (combine(rarest.stem & 0xFFFFF, 4), WORD, True),
        (mix(name.acronym or name.initials), ACRONYM if name.acronym else INITIALS, name.acronym != 0 or several),
        (mix(name.all_initials), INITIALS, name.all_initials != name.initials),
        (mix(name.every_initial), INITIALS, name.every_initial != name.all_initials),
    ):
        if wanted:
            length = add(sums, length, _tagged(key, kind), name.mentions)
    return length if several else add(sums, length, _tagged(name.block, BLOCK), name.mentions)


@inline
def _tagged(key: int, kind: int) -> int:
    return (key << 3) | kind << 1 | 1


@kernel
def telling_tokens(parts: Parts, chosen: np.ndarray, fields: np.ndarray, wanted: int) -> np.ndarray:
    """For each chosen part, the heaviest tokens that others have too. They tell apart the bearers of a crowded name."""
    found, weights = np.zeros((len(chosen), wanted), np.int64), np.empty(wanted)
    for row in range(len(chosen)):
        for place in range(wanted):
            weights[place] = 0.0
        for field in fields:
            bag = chosen[row] * parts.bags.shape[1] + field
            for token in parts.tokens[parts.token_starts[bag] : parts.token_starts[bag + 1]]:
                place = wanted
                while token.id & 1 and place > 0 and token.weight > weights[place - 1]:
                    place -= 1
                    if place < wanted - 1:
                        weights[place + 1], found[row, place + 1] = weights[place], found[row, place]
                    weights[place], found[row, place] = token.weight, token.id
    return found
