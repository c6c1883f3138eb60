"""What is measured between two names. Exactly one relation holds; the measures after them are matters of degree."""

RELATIONS = (
    "identical",
    "identical_common",  # and written without capitals: "police"
    "respelled",  # but for case, accents, punctuation, titles and legal forms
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
    "akin",  # how far the two could be one entity's names
    "rarity",  # of the words that they share
    "leftover",  # the rarity of the words that they do not share
    "recased",  # one has capitals, and the other none
    "claim",  # how far the longer is the only name that the shorter could stand for
    "crowd",  # the logarithm of how many mentions bear the commoner name, in units of CROWD_UNIT
)
NAME_CHANNELS = RELATIONS + MEASURES
(
    IDENTICAL, IDENTICAL_COMMON, RESPELLED, REORDERED, PLURAL, INFLECTED, NICKNAME, TRANSLITERATED, MISSPELT, DERIVED,
    INITIAL, MIDDLE, ACRONYM, ANAGRAM, TAIL, HEAD, INSIDE, PRONOUNS, ANTECEDENT, ANTECEDENT_COMMON, CONFLICT, RELATIVE,
    OVERLAP, UNRELATED,
    AKIN, RARITY, LEFTOVER, RECASED, CLAIM, CROWD,
) = range(len(NAME_CHANNELS))  # fmt: skip
CROWD_UNIT = 6.0
FIELD_CHANNEL = len(NAME_CHANNELS) - 1
"""Field `f`, counting the names as field 0, is measured in channel `FIELD_CHANNEL + f`."""
