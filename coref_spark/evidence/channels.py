"""The channels in which two groups of mentions are measured: their names, each field, and the levels of values.

Between two names exactly one relation holds. The measures after the relations are matters of degree.
"""

from typing import NamedTuple

from coref_spark.kernels.compiler import inline

RELATIONS = (
    "identical",
    "identical_common",  # and written without capitals: "police"
    "respelled",  # but for case, accents, punctuation, titles, and a legal form that one leaves out
    "legal_form",  # "Fennick AG", "Fennick Ltd"
    "reordered",
    "plural",
    "inflected",
    "nickname",
    "transliterated",
    "misspelt",
    "derived",  # "Latvia", "Latvian"
    "initial",  # "J. Smith", "John Smith"
    "middle",  # a middle name or a suffix is cut short or left out
    "acronym",
    "anagram",  # "UE", "European Union"
    "tail",  # "Smith", "John Smith"
    "head",  # "John", "John Smith"
    "inside",
    "pronouns",  # "he", "his"
    "antecedent",  # a pronoun, and a name with capitals
    "antecedent_common",  # a pronoun, and a common noun or another pronoun
    "conflict",  # "John F. Smith", "John D. Smith"; "Apollo 11", "Apollo 12"
    "relative",  # "John Smith", "Yvonne Smith"
    "overlap",
    "unrelated",
)
MEASURES = (
    "compatible",  # how far the two could be one entity's names
    "rarity",  # of the words that they share
    "leftover",  # the rarity of the words that they do not share
    "recased",  # one has capitals, and the other none
    "dominance",  # how far the longer is the only name that the shorter could stand for
    "crowd",  # the logarithm of how many mentions bear the commoner name, in units of CROWD_UNIT, up to CROWDED
    "overlap_share",  # the rarity of the words that they share, as a share of all their words'
    "first_word",  # it is the same
    "last_word",
    "numbered",  # they have the same numbers
    "unnumbered",  # only one has a number
    "renumbered",  # their numbers differ
    "one_word",  # the shorter is one word
    "many_words",  # how far the shorter has more than two
    "given_name",  # either opens with a known given name
    "common_surname",  # either has one of the commonest surnames
    "corporate",  # either has a legal form
    "excess_crowd",  # the logarithm of how many times CROWDED mentions bear the commoner name
    "ambiguity",  # how many entities would bear the commoner name by chance, as a logarithm from 0 to about 1
    "substituted",  # each has words that the other lacks: the rarity of those on the side where it is less
    "attested",  # they are spelt nearly alike, and other names have both spellings
    "established",  # they are not forms of one name, or only by a slip, and many mentions bear each
    "full_names",  # they are unrelated or relatives', and neither is one word, as a user name is
    "personal_ambiguity",  # the ambiguity, where either has a known given name or a very common surname
)
NAME_CHANNELS = RELATIONS + MEASURES
(
    IDENTICAL, IDENTICAL_COMMON, RESPELLED, LEGAL_FORM, REORDERED, PLURAL, INFLECTED, NICKNAME, TRANSLITERATED,
    MISSPELT, DERIVED, INITIAL, MIDDLE, ACRONYM, ANAGRAM, TAIL, HEAD, INSIDE, PRONOUNS, ANTECEDENT, ANTECEDENT_COMMON,
    CONFLICT, RELATIVE, OVERLAP, UNRELATED,
    COMPATIBLE, RARITY, LEFTOVER, RECASED, DOMINANCE, CROWD, OVERLAP_SHARE, FIRST_WORD, LAST_WORD, NUMBERED, UNNUMBERED,
    RENUMBERED, ONE_WORD, MANY_WORDS, GIVEN_NAME, COMMON_SURNAME, CORPORATE, EXCESS_CROWD, AMBIGUITY,
    SUBSTITUTED, ATTESTED, ESTABLISHED, FULL_NAMES, PERSONAL_AMBIGUITY,
) = range(len(NAME_CHANNELS))  # fmt: skip
CROWD_UNIT, CROWDED = 6.0, 300
"""In running text, a name with more mentions is no likelier to be shared: it may as well be one famous entity's."""
FIELD_CHANNEL = len(NAME_CHANNELS) - 1
"""Field `f`, counting the names as field 0, is measured in channel `FIELD_CHANNEL + f`."""
LEVELS = ("surprisal", "specificity", "typo", "variant", "similar")
"""A field of values counts its equal pairs in its own channel, and has these too. The first two weigh equal pairs."""
SURPRISAL, SPECIFICITY, TYPO, VARIANT, SIMILAR = range(_LEVELS := len(LEVELS))


class Span(NamedTuple):
    start: int
    stop: int


class Channels(NamedTuple):
    """The ranges of a layout's channels, in order."""

    names: Span
    values: Span
    bags: Span
    mirrored: Span
    """The last of the bags, and the constraints. A token there matches the one that differs in the lowest bit."""
    apart: int
    soft: int
    agree: Span
    label: int
    """In training, the channel of the labels. That of `label_share` follows it."""
    levels: int
    total: int
    document: int
    """The channel of `doc_id`, or 0."""


@inline
def levels_of(channels: Channels, channel: int) -> int:
    """Where the LEVELS of a field of values start."""
    return channels.levels + (channel - channels.values.start) * _LEVELS
