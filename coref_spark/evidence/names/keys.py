"""Keys that suggest which entities should meet. Sharing one is never evidence; only the potentials judge."""

import numpy as np

from coref_spark.kernels.bags import Accumulator, add, keep_heaviest, new_accumulator, release
from coref_spark.kernels.compiler import Record, inline, inner, int64, kernel
from coref_spark.kernels.hashing import combine, mix
from coref_spark.kernels.parts import PRONOUN_FORM, Parts

MOST_KEYS = 48
BLOCK, ACTIVE, PASSIVE = range(3)
"""The two lowest bits of a key. Its passive holders meet the others, but not each other: names meet their acronym, and
those with a common word meet the name that is that word alone."""
RARE = 64
"""The rarity of a word that twenty names have."""
PROMINENT = 4
"""An entity with fewer mentions meets a common word of its name, standing alone, only in its own documents."""
_DOCUMENTS, _KEYS_PER_NAME = 4, 22
_LETTERS, _SOUNDS, _WORD, _PREFIX, _FORMAL, _INITIAL, _ENDING, _ANAGRAM, _ACRONYM = range(1, 10)
"""Keys match only within their family."""
_FOUR_LETTERS = (1 << 20) - 1


@kernel
def name_keys(parts: Parts, row_starts: np.ndarray, document: int) -> tuple[np.ndarray, np.ndarray]:
    """For each run of parts, the keys of its commonest names, and of documents where a short form may mean it."""
    room = parts.name_starts[row_starts] * _KEYS_PER_NAME
    starts, keys, most = np.zeros(len(row_starts), np.int64), np.empty(room[-1], np.int64), 0
    for row in range(len(row_starts) - 1):
        most = max(most, room[row + 1] - room[row])
    sums = new_accumulator(most)
    for row in range(len(row_starts) - 1):
        first, end, length, size, kind = row_starts[row], row_starts[row + 1], 0, 0, ACTIVE
        for part in range(first, end):
            size += parts.bags[part, 0].count
        for name in parts.names[parts.name_starts[first] : parts.name_starts[end]]:
            kind = kind if name.form == PRONOUN_FORM else PASSIVE
        for part in range(first, end):
            bag = part * parts.bags.shape[1] + max(document, 0)
            documents = parts.tokens[parts.token_starts[bag] : parts.token_starts[bag + 1]][:_DOCUMENTS]
            for name in range(parts.name_starts[part], parts.name_starts[part + 1]):
                words = parts.words[parts.word_starts[name] : parts.word_starts[name + 1]]
                length = _add_keys(sums, length, parts.names[name], words, size >= PROMINENT or not len(documents))
                for token in documents:
                    length = add(sums, length, _tagged(mix(int64(token.id)), kind), 0.1)
                    if words[-1].rarity <= RARE:
                        key = combine(int64(words[-1].sound), int64(token.id))
                        length = add(sums, length, _tagged(key, ACTIVE if len(words) == 1 else PASSIVE), 0.2)
        release(sums, length)
        length = keep_heaviest(sums, length, MOST_KEYS)
        for index in range(length):
            keys[starts[row] + index] = sums.ids[index] >> 1
        starts[row + 1] = starts[row] + length
    return starts, keys


@inner
def _add_keys(sums: Accumulator, length: int, name: Record, words: np.ndarray, prominent: bool) -> int:
    first, last, rarest, sounds = words[0], words[-1], words[-1], 0
    for word in words:
        sounds += mix(int64(word.sound))
        rarest = word if word.length > 1 and word.rarity > rarest.rarity else rarest
    alone, named, is_acronym = len(words) == 1, name.form != PRONOUN_FORM, name.acronym != 0
    rare_first, rare_last = first.rarity > RARE, last.rarity > RARE
    initials = name.acronym or name.all_initials
    for key, family, active, wanted in (
        (int64(name.letters), _LETTERS, True, True),
        (sounds, _SOUNDS, True, not alone),
        (int64(last.sound), _WORD, alone or rare_last, alone or rare_last or prominent),
        (int64(first.sound), _WORD, alone or rare_first, first.length > 1 and (rare_first or prominent)),
        (int64(rarest.sound), _WORD, True, rarest.rarity > RARE),
        (last.stem & _FOUR_LETTERS, _PREFIX, alone, alone or rare_last),
        (last.stem + first.formal, _FORMAL, True, not alone),
        (last.stem + first.initial, _INITIAL, first.length == 1, not alone),
        (last.stem + mix(words[-min(2, len(words))].stem), _ENDING, len(words) == 2, not alone),
        (int64(name.anagram), _ANAGRAM, is_acronym, is_acronym or not alone),
        (int64(initials), _ACRONYM, is_acronym, is_acronym or name.all_initials != name.initials),
        (int64(name.every_initial), _ACRONYM, False, name.every_initial != name.all_initials),
    ):
        if wanted and named:
            length = add(sums, length, _tagged(combine(key, family), ACTIVE if active else PASSIVE), name.mentions)
    return add(sums, length, _tagged(name.block, BLOCK), name.mentions)


@inline
def _tagged(key: int, kind: int) -> int:
    return (key << 3) | kind << 1 | 1


@kernel
def sorting_tokens(parts: Parts, fields: np.ndarray) -> np.ndarray:
    """Each part's heaviest token that others have too, or 0. Sorting by it brings likely partners together."""
    found = np.zeros(len(parts.bags), np.int64)
    for part in range(len(found)):
        heaviest = 0.0
        for field in fields:
            bag = part * parts.bags.shape[1] + field
            for token in parts.tokens[parts.token_starts[bag] : parts.token_starts[bag + 1]]:
                if token.id & 1 and token.weight > heaviest:
                    found[part], heaviest = token.id, token.weight
    return found
