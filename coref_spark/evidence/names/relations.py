"""How two names are related. Summed over all pairs of two groups' names, this is linear in each group, like a bag."""

import numpy as np

from coref_spark.evidence.channels import (
    ACRONYM,
    AMBIGUITY,
    ANAGRAM,
    ANTECEDENT,
    ANTECEDENT_COMMON,
    ATTESTED,
    COMMON_SURNAME,
    COMPATIBLE,
    CONFLICT,
    CORPORATE,
    CROWD,
    CROWD_UNIT,
    CROWDED,
    DERIVED,
    DOMINANCE,
    ESTABLISHED,
    EXCESS_CROWD,
    FIRST_WORD,
    FULL_NAMES,
    GIVEN_NAME,
    HEAD,
    IDENTICAL,
    IDENTICAL_COMMON,
    INFLECTED,
    INITIAL,
    INSIDE,
    LAST_WORD,
    LEFTOVER,
    LEGAL_FORM,
    MANY_WORDS,
    MIDDLE,
    MISSPELT,
    NICKNAME,
    NUMBERED,
    ONE_WORD,
    OVERLAP,
    OVERLAP_SHARE,
    PERSONAL_AMBIGUITY,
    PLURAL,
    PRONOUNS,
    RARITY,
    RECASED,
    RELATIVE,
    RENUMBERED,
    REORDERED,
    RESPELLED,
    SUBSTITUTED,
    TAIL,
    TRANSLITERATED,
    UNNUMBERED,
    UNRELATED,
)  # fmt: skip
from coref_spark.kernels.compiler import Record, inline, inner
from coref_spark.kernels.hashing import clash, count_bits
from coref_spark.kernels.parts import (
    AMBIGUITY_FLOOR,
    COMMON_FORM,
    CROWD_SCALE,
    PRONOUN_FORM,
    PROPER_FORM,
    UNSPACED_SCRIPT,
    Parts,
)

_CROWDED = float(round(CROWD_SCALE * np.log(CROWDED)))
_AMBIGUOUS = -AMBIGUITY_FLOOR * CROWD_SCALE
"""The ambiguity of a name that one other entity is expected to bear."""
_ESTABLISHED = CROWD_SCALE * np.log(30)
"""The crowd of a name that is too frequent to be a slip."""


@inner
def add_names(parts: Parts, first: int, second: int, channels: np.ndarray) -> None:
    """Add what holds between each name of one part and each of another."""
    for one in range(parts.name_starts[first], parts.name_starts[first + 1]):
        left, left_words = parts.names[one], parts.words[parts.word_starts[one] : parts.word_starts[one + 1]]
        for other in range(parts.name_starts[second], parts.name_starts[second + 1]):
            right, words = parts.names[other], parts.words[parts.word_starts[other] : parts.word_starts[other + 1]]
            shared = leftover = dominance = 0.0
            if left.form == PRONOUN_FORM or right.form == PRONOUN_FORM:
                relation = _relate_pronoun(left, right)
            elif left.surface == right.surface:
                relation, shared = IDENTICAL_COMMON if left.form else IDENTICAL, _rarity(words)
            elif (left.words, left.surface) < (right.words, right.surface):
                relation, shared, leftover, dominance = relate(left, left_words, right, words)
            else:
                relation, shared, leftover, dominance = relate(right, words, left, left_words)
            pairs = np.float64(left.mentions) * right.mentions
            channels[relation] += pairs
            if relation >= CONFLICT or relation in (MISSPELT, DERIVED):
                _add_differences(left, left_words, right, words, relation, pairs, channels)
            if relation != UNRELATED:
                compatible = (
                    1.0 if relation < CONFLICT else 0.0 if relation == CONFLICT else shared / (shared + leftover) / 2
                )
                channels[COMPATIBLE] += pairs * compatible
                channels[RARITY] += pairs * compatible * min(shared / 2, 1.0)
                channels[LEFTOVER] += pairs * min(leftover / 2, 1.0)
                channels[RECASED] += pairs * compatible * (left.form + right.form == COMMON_FORM)
                channels[DOMINANCE] += pairs * dominance
                crowd = max(left.crowd, right.crowd)
                channels[CROWD] += pairs * compatible * min(crowd, _CROWDED) / (CROWD_SCALE * CROWD_UNIT)
                channels[EXCESS_CROWD] += pairs * compatible * max(crowd - _CROWDED, 0.0) / CROWD_SCALE
                ambiguity = pairs * compatible * max(left.ambiguity, right.ambiguity) / _AMBIGUOUS
                channels[AMBIGUITY] += ambiguity
                channels[PERSONAL_AMBIGUITY] += ambiguity * (left.personal | right.personal != 0)
                channels[OVERLAP_SHARE] += pairs * shared / (shared + leftover + 1e-9)
                channels[FIRST_WORD] += pairs * (left_words[0].text == words[0].text)
                channels[LAST_WORD] += pairs * (left_words[-1].text == words[-1].text)
                _add_forms(left, right, pairs, compatible, channels)


@inner
def add_identical_names(parts: Parts, first: int, second: int, times: float, channels: np.ndarray) -> None:
    """The part of `add_names` that is needed within one group."""
    for left in parts.names[parts.name_starts[first] : parts.name_starts[first + 1]]:
        for right in parts.names[parts.name_starts[second] : parts.name_starts[second + 1]]:
            if left.surface == right.surface and left.form != PRONOUN_FORM:
                channels[IDENTICAL_COMMON if left.form else IDENTICAL] += times * left.mentions * right.mentions


@inline
def _add_differences(
    one: Record,
    words: np.ndarray,
    other: Record,
    other_words: np.ndarray,
    relation: int,
    pairs: float,
    channels: np.ndarray,
) -> None:
    """What says that the difference between two names is meant: "Takashi" is no slip for "Takeshi"."""
    if one.block != other.block:
        channels[ESTABLISHED] += pairs * min(min(one.crowd, other.crowd) / _ESTABLISHED, 1.0)
    if relation in (RELATIVE, UNRELATED) and min(one.words, other.words) > 1:
        channels[FULL_NAMES] += pairs
    if relation != UNRELATED:
        (lacked, rarest), (other_lacked, other_rarest) = _lacked(words, other_words), _lacked(other_words, words)
        if relation >= CONFLICT:
            channels[SUBSTITUTED] += pairs * min(lacked, other_lacked, 255) / 255
        else:
            channels[ATTESTED] += pairs * (1 - max(rarest, other_rarest) / 255)


@inline
def _lacked(words: np.ndarray, others: np.ndarray) -> tuple[int, int]:
    """The summed and the highest rarity of the words that the others lack, initials aside."""
    total = rarest = 0
    for word in words:
        is_lacked = word.length > 1
        for other in others:
            is_lacked &= word.text != other.text
        total, rarest = total + word.rarity * is_lacked, max(rarest, word.rarity * is_lacked)
    return total, rarest


@inline
def _add_forms(one: Record, other: Record, pairs: float, compatible: float, channels: np.ndarray) -> None:
    """What sort of names the two are, which says how many entities may bear them."""
    if one.numbers or other.numbers:
        both = one.numbers != 0 and other.numbers != 0
        channels[NUMBERED if one.numbers == other.numbers else RENUMBERED if both else UNNUMBERED] += pairs
    fewest, personal = min(one.words, other.words), one.personal | other.personal
    channels[ONE_WORD] += pairs * compatible * (fewest == 1)
    channels[MANY_WORDS] += pairs * compatible * min(max(fewest - 2.0, 0.0) / 2, 1.0)
    channels[GIVEN_NAME] += pairs * (personal & 1)
    channels[COMMON_SURNAME] += pairs * compatible * (personal >> 1)
    channels[CORPORATE] += pairs * (one.legal != 0 or other.legal != 0)


@inline
def _relate_pronoun(one: Record, other: Record) -> int:
    if one.block == other.block:
        return PRONOUNS
    if clash(one.gender, other.gender):
        return CONFLICT
    return ANTECEDENT if one.form == PROPER_FORM or other.form == PROPER_FORM else ANTECEDENT_COMMON


@inner
def relate(short: Record, few: np.ndarray, long: Record, many: np.ndarray) -> tuple[int, float, float, float]:
    """The relation of two names, the first with no more words; the rarity shared and left over; the dominance."""
    clashes = clash(short.numbers, long.numbers) or clash(short.gender, long.gender)
    if short.letters == long.letters:
        other_form = clash(short.legal, long.legal)
        return CONFLICT if clashes else LEGAL_FORM if other_form else RESPELLED, _rarity(many), 0.0, 0.0
    if short.acronym and short.acronym in (long.initials, long.all_initials, long.every_initial):
        return ACRONYM, min(few[0].length, 5) * 0.4 - 0.6, 0.0, 0.0
    if short.acronym and short.anagram == long.anagram:
        return ANAGRAM, 0.0, 0.0, 0.0
    taken, matched, weakest, shared, leftover = _align(short, few, long, many)
    if short.letters == long.short and not clashes:
        return INITIAL, shared, 0.0, _dominance(many, taken)
    if not matched or not shared or (short.acronym and weakest > REORDERED and few[0].length < 5):
        # Two codes, such as "AB120" and "AB125", share no word.
        return CONFLICT if clash(short.numbers, long.numbers) else UNRELATED, 0.0, 0.0, 0.0
    if short.script == long.script == UNSPACED_SCRIPT and matched < len(many) and not clashes:
        return OVERLAP, shared, leftover, 0.0  # some characters of a compound are no short form of it
    opens, closes = taken & 1 > 0, taken >> (len(many) - 1) > 0
    if clashes or (matched < len(few) and opens and closes and len(many) > 2):
        return CONFLICT, shared, leftover, 0.0
    if matched < len(few):
        relatives = matched == 1 and closes and _first_names_differ(short, few, long, many)
        return RELATIVE if relatives else OVERLAP, shared, leftover, 0.0
    if weakest == PLURAL and (short.gender or long.gender):  # "Mrs. Varga" is one of "the Vargas"
        return RELATIVE, shared, leftover, 0.0
    if opens and closes:
        complete = matched == len(many) and short.numbers == long.numbers
        return MIDDLE if weakest == REORDERED and not complete else weakest, shared, leftover, 0.0
    misses_head = long.head_words > 0 and not taken & (1 << long.head_words) - 1
    if weakest > TRANSLITERATED or misses_head:
        return OVERLAP, shared, leftover, 0.0
    return TAIL if closes else HEAD if opens else INSIDE, shared, leftover, _dominance(many, taken)


@inline
def _first_names_differ(short: Record, few: np.ndarray, long: Record, many: np.ndarray) -> bool:
    """Two that are in two scripts, or begin alike and are not both known, may be forms of one name."""
    comparable = short.form == long.form == PROPER_FORM and short.script == long.script and len(many) <= 3
    differ = (few[0].stem ^ many[0].stem) & 1023 != 0 or short.personal & long.personal & 1 != 0
    return comparable and few[-1].stem == many[-1].stem and differ


@inline
def _dominance(words: np.ndarray, taken: int) -> float:
    dominance = 0
    for at in range(len(words)):
        dominance = max(dominance, words[at].dominance * (taken >> at & 1))
    return dominance / 255


@inline
def _align(short: Record, few: np.ndarray, long: Record, many: np.ndarray) -> tuple[int, int, int, float, float]:
    """Pair each of the few words with its closest free word. A middle initial counts only if the rest are the same."""
    taken, matched, weakest, shared, leftover, abridged = 0, 0, REORDERED, 0.0, 0.0, False
    for at in range(len(few)):
        closest, partner = UNRELATED, -1
        for other in range(len(many)):
            if not taken >> other & 1:
                relation = _relate_words(short, few[at], long, many[other])
                if relation == INITIAL and ((at == 0) != (other == 0) or at == len(few) - 1):
                    continue
                if relation < closest:
                    closest, partner = relation, other
        if partner < 0:
            leftover += few[at].rarity / 255
            continue
        taken, matched = taken | 1 << partner, matched + 1
        shared += min(few[at].rarity, many[partner].rarity) / 255 if closest != INITIAL else 0.0
        if closest == INITIAL and at > 0:
            abridged = True
        else:
            weakest = max(weakest, closest)
    for other in range(len(many)):
        leftover += 0.0 if taken >> other & 1 else many[other].rarity / 255
    return taken, matched, MIDDLE if abridged and weakest == REORDERED else weakest, shared, leftover


@inline
def _relate_words(name: Record, one: Record, other_name: Record, other: Record) -> int:
    if one.text == other.text:
        return REORDERED
    if name.script == other_name.script == UNSPACED_SCRIPT:
        return UNRELATED
    two_scripts = name.script != other_name.script
    if one.length == 1 or other.length == 1:
        return INITIAL if one.initial == other.initial != 0 else UNRELATED
    if one.formal == ~other.text or other.formal == ~one.text:
        return PLURAL
    if one.stem == other.stem:
        return TRANSLITERATED if two_scripts else INFLECTED if name.inflects else MISSPELT
    if one.formal == other.formal:
        return NICKNAME
    shorter = min(one.stem_length, other.stem_length)
    if one.sound == other.sound and (
        one.sound >> 10 or (two_scripts and shorter > 2 and one.stem_length == other.stem_length)
    ):
        return TRANSLITERATED if two_scripts else MISSPELT
    if shorter < 4:
        return UNRELATED
    if not (one.stem ^ other.stem) & ((1 << 5 * shorter) - 1):
        return DERIVED
    alike = 3 * count_bits(one.grams & other.grams) >= count_bits(one.grams) + count_bits(other.grams) - two_scripts * 2
    return MISSPELT if alike and shorter > 4 else UNRELATED


@inline
def _rarity(words: np.ndarray) -> float:
    total = 0.0
    for word in words:
        total += word.rarity
    return total / 255
