"""Names parsed into the records that `relations` compares."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.evidence.letters import CASED, DIGIT, LETTER, SILENT, UNSPACED, UPPER, decode, letter_table, look_up
from coref_spark.evidence.lexicon import (
    COMMON_SURNAME,
    EDITION,
    FEMALE,
    GIVEN,
    IMPERSONAL,
    JOINER,
    LEGAL,
    MALE,
    PREPOSITION,
    PRONOUN,
    ROMAN,
    SUFFIX,
    TITLE,
    VAGUE,
    find,
    lexicon,
)  # fmt: skip
from coref_spark.evidence.names.spelling import describe
from coref_spark.kernels.buffers import Packed, packed
from coref_spark.kernels.compiler import Record, inline, inner, kernel
from coref_spark.kernels.hashing import EMPTY_HASH, absorb, combine, hash_strings, mix
from coref_spark.kernels.parts import (
    COMMON_FORM,
    CYRILLIC,
    GREEK,
    HE,
    IT,
    LATIN,
    NAME,
    OTHER_SCRIPT,
    PRONOUN_FORM,
    PROPER_FORM,
    SHE,
    UNSPACED_SCRIPT,
    WORD,
)

MOST_WORDS, MOST_LETTERS = 16, 256
_E, _H, _I, _S, _X, _Y, _COMMA, _ZERO, _NINE = b"ehisxy,09"
_VOWELS, _APOSTROPHES = tuple(b"aiou"), tuple(map(ord, "'’"))
_PIECE = np.dtype(
    [
        ("start", "i8"),  # of a word as written, in the letters that spell the name
        ("end", "i8"),
        ("text", "i8"),  # the hash of those letters
        ("formal", "i8"),
        ("roles", "i8"),  # in the lexicon
        ("flags", "i8"),  # the union of its characters' entries in the table of letters
        ("capitals", "i8"),
        ("characters", "i8"),
        ("heads", "i8"),  # the hash of the first letter of each character
        ("comma", "i8"),  # how many commas stand before it
    ]
)


class Names(NamedTuple):
    """One name for each row. A row without a name has no words; a name's words follow those of the one before."""

    names: np.ndarray
    words: np.ndarray


def parse_names(text: pa.Array | pa.ChunkedArray) -> Names:
    rows = packed(text)
    return Names(*_parse(rows, hash_strings(text), letter_table(rows.data), lexicon()))


@kernel
def _parse(text: Packed, surfaces: np.ndarray, table: np.ndarray, listed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    names, words, used = np.zeros(len(surfaces), NAME), np.empty(len(text.data) // 2 + len(surfaces), WORD), 0
    pieces, order = np.zeros(MOST_WORDS + 1, _PIECE), np.empty(MOST_WORDS, np.int64)
    letters, spelled = np.empty(MOST_LETTERS + 8, np.int64), np.empty(40, np.int64)
    for row in range(len(names)):
        name, written = names[row], text.data[text.starts[row] : text.starts[row + 1]]
        name.surface, name.mentions = surfaces[row], 1.0
        count = _cut(written, table, letters, pieces, name)
        count = _join_legal_form(pieces, _join_dotted(pieces, count), letters, listed)
        for piece in pieces[:count]:
            piece.text = _hash(letters, piece.start, piece.end, EMPTY_HASH)
            piece.roles, piece.formal = find(listed, mix(piece.text))
        kept = order[: _content(pieces[:count], order, name)]
        name.numbers += _digits(pieces[:count], letters)
        for index in kept:
            _fill(words[used], pieces[index], letters, spelled)
            used += 1
        name.words = len(kept)
        if len(kept):
            name.block = mix(words[used - len(kept)].stem) + mix(words[used - 1].stem) + (len(kept) == 1)
            _abbreviate(name, pieces[:count], kept, letters)
            if len(kept) <= 4 and name.script != UNSPACED_SCRIPT:  # whose every character sounds like some surname
                name.personal = _personal(pieces[kept[0]].roles * (len(kept) > 1), pieces[kept[-1]].roles)
        if count == 1 and pieces[0].roles & PRONOUN and pieces[0].capitals < 2:
            name.form, name.block, name.gender = PRONOUN_FORM, pieces[0].formal, _gender(pieces[0].roles)
    return names, words[:used]


@inner
def _cut(written: np.ndarray, table: np.ndarray, letters: np.ndarray, pieces: np.ndarray, name: Record) -> int:
    """Spell the name into `letters`, one piece a word, without a possessive ending."""
    at = count = length = commas = seen = 0
    inside = apostrophe = False
    while at < len(written) and length < MOST_LETTERS:
        code, at = decode(written, at, len(written))
        letter = look_up(table, code)
        if apostrophe and code | 32 == _S and (at == len(written) or written[at] < _ZERO):
            continue
        apostrophe = inside and code in _APOSTROPHES
        if not letter & LETTER:
            inside, commas = inside and letter & SILENT > 0, commas + (code == _COMMA)
            continue
        if not inside or letter & UNSPACED:
            if count == MOST_WORDS:
                break
            piece, count = pieces[count], count + 1
            piece.start, piece.comma, piece.heads = length, commas, EMPTY_HASH
            piece.flags = piece.capitals = piece.characters = 0
        piece, spelling = pieces[count - 1], letter >> 8 or _invented_spelling(code)
        piece.flags, piece.heads, seen = piece.flags | letter, absorb(piece.heads, spelling & 255), seen | letter
        piece.capitals, piece.characters = piece.capitals + (letter & UPPER > 0), piece.characters + 1
        while spelling:
            letters[length], length, spelling = spelling & 255, length + 1, spelling >> 8
        piece.end, inside = length, not letter & UNSPACED
        name.script = UNSPACED_SCRIPT if letter & UNSPACED else _script(code) or name.script
    name.form = COMMON_FORM if seen & CASED and not seen & UPPER else PROPER_FORM
    return count


@inline
def _invented_spelling(code: int) -> int:
    """Four letters for a rare ideograph, which has no transliteration."""
    return _X | _X << 8 | (97 + code % 26) << 16 | (97 + code // 26 % 26) << 24


@inline
def _script(code: int) -> int:
    if code < 0x370 or 0x1E00 <= code < 0x3000:
        return LATIN
    return GREEK if code < 0x400 else CYRILLIC if code < 0x530 else OTHER_SCRIPT


@inner
def _join_dotted(pieces: np.ndarray, count: int) -> int:
    """Read "U.S.A." as one word."""
    for piece in pieces[:count]:
        if piece.characters > 1 or piece.flags & (UNSPACED | DIGIT):
            return count
    for piece in pieces[1:count]:
        pieces[0].end, pieces[0].heads = piece.end, absorb(pieces[0].heads, (piece.flags >> 8) & 255)
        pieces[0].capitals, pieces[0].characters = pieces[0].capitals + piece.capitals, pieces[0].characters + 1
    return min(count, 1)


@inner
def _join_legal_form(pieces: np.ndarray, count: int, letters: np.ndarray, listed: np.ndarray) -> int:
    """Read a final "L.L.C." as one word."""
    first = count
    while first > 1 and pieces[first - 1].characters == 1:
        first -= 1
    if count - first < 2:
        return count
    if not find(listed, mix(_hash(letters, pieces[first].start, pieces[count - 1].end, EMPTY_HASH)))[0] & LEGAL:
        return count
    pieces[first].end, pieces[first].characters = pieces[count - 1].end, count - first
    return first + 1


@inline
def _digits(pieces: np.ndarray, letters: np.ndarray) -> int:
    """A hash of the runs of digits in their order, wherever letters or punctuation cut them, or 0."""
    state = 0
    for piece in pieces:
        run = -1
        for at in range(piece.start, piece.end + 1 if piece.flags & DIGIT else 0):
            if at < piece.end and letters[at] <= _NINE:
                run = (10 * max(run, 0) + letters[at] - _ZERO) & 0xFFFFFFFFFFFFFF
            elif run >= 0:
                state, run = combine(state, run), -1
    return state


@inline
def _personal(first_roles: int, last_roles: int) -> int:
    return (first_roles & GIVEN > 0) + 2 * (last_roles & COMMON_SURNAME > 0)


@inner
def _content(pieces: np.ndarray, order: np.ndarray, name: Record) -> int:
    """List the pieces that name the entity, given names first, and note what the others say about it."""
    kept = inverted = 0
    for index in range(len(pieces)):
        piece, roles = pieces[index], pieces[index].roles
        if kept and (roles & (SUFFIX | ROMAN | EDITION) or _is_final_letter(pieces, index)):
            name.numbers += piece.formal
        if kept and roles & (LEGAL | VAGUE) == LEGAL:
            name.legal = piece.formal
        if roles & PREPOSITION and not name.head_words:
            name.head_words = kept
        opening = kept == 0 or pieces[order[kept - 1]].comma < piece.comma
        if roles & TITLE and opening and index < len(pieces) - 1:
            name.gender = _gender(roles) or name.gender
        elif not (roles & JOINER or (roles & LEGAL and kept > 0) or (roles & SUFFIX and kept > 1)):
            order[kept], kept, inverted = index, kept + 1, inverted + (piece.comma > 0)
    if kept == 0:
        for index in range(len(pieces)):
            order[index] = index
        return len(pieces)
    if 0 < inverted <= 3 and kept - inverted <= 2 and pieces[order[kept - 1]].comma == 1:
        for _ in range(kept - inverted):
            for index in range(kept - 1):
                order[index], order[index + 1] = order[index + 1], order[index]
    return kept


@inline
def _gender(roles: int) -> int:
    return HE if roles & MALE else SHE if roles & FEMALE else IT if roles & IMPERSONAL else 0


@inline
def _is_final_letter(pieces: np.ndarray, index: int) -> bool:
    """A letter after a word, as in "Charles V" or "Block K, Mill Lane"; anywhere else it is an initial."""
    piece, is_last = pieces[index], index == len(pieces) - 1 or pieces[index + 1].comma > 0
    is_letter = piece.characters == 1 and not piece.flags & (DIGIT | UNSPACED)
    return is_last and is_letter and not piece.comma and pieces[index - 1].characters > 1


@inline
def _hash(letters: np.ndarray, start: int, end: int, state: int) -> int:
    for at in range(start, end):
        state = absorb(state, letters[at])
    return state


@inner
def _fill(word: Record, piece: Record, letters: np.ndarray, spelled: np.ndarray) -> None:
    word.text, word.formal, word.initial = mix(piece.text), piece.formal, letters[piece.start]
    word.length = 1 if piece.characters == 1 and not piece.flags & UNSPACED else min(piece.end - piece.start, 255)
    word.rarity = word.dominance = 255
    if piece.formal == mix(piece.text) and word.length > 3 and letters[piece.end - 1] == _S:
        word.formal = ~mix(_singular(letters, piece.start, piece.end))
    if piece.flags & DIGIT or piece.roles & ROMAN:
        word.stem, word.sound, word.grams, word.stem_length, word.initial = mix(piece.text), mix(piece.text), 0, 0, 0
    else:
        describe(word, letters[piece.start : piece.end], spelled)


@inline
def _singular(letters: np.ndarray, start: int, end: int) -> int:
    """The hash of an English word that ends in s, less its ending: "rivers", "armies", "churches"."""
    last, before = letters[end - 2], letters[end - 3]
    if last == _E and before == _I:
        return absorb(_hash(letters, start, end - 3, EMPTY_HASH), _Y)
    ending = 0 if last == _S else 2 if last == _E and before in (_H, _S, _X) and letters[end - 4] not in _VOWELS else 1
    return _hash(letters, start, end - ending, EMPTY_HASH)


@inner
def _abbreviate(name: Record, pieces: np.ndarray, kept: np.ndarray, letters: np.ndarray) -> None:
    joined = initials = short = fuller = fullest = EMPTY_HASH
    for index in kept:
        piece = pieces[index]
        joined, short = _hash(letters, piece.start, piece.end, joined), _hash(letters, piece.start, piece.end, initials)
        initials = absorb(initials, letters[piece.start])
        name.anagram += mix(letters[piece.start])
    for index in range(len(pieces)):
        joiner, initial = pieces[index].roles & JOINER, letters[pieces[index].start]
        fuller = fuller if joiner else absorb(fuller, initial)
        fullest = fullest if joiner and index == 0 else absorb(fullest, initial)
    name.letters, name.short, only = combine(joined, name.numbers), combine(short, name.numbers), pieces[kept[0]]
    if len(kept) == 1 and only.characters <= 7 and only.capitals >= 2:
        name.acronym, name.anagram = mix(only.heads), 0
        for letter in letters[only.start : only.end]:
            name.anagram += mix(letter)
    elif len(pieces) > 1:
        name.initials, name.all_initials, name.every_initial = mix(initials), mix(fuller), mix(fullest)
