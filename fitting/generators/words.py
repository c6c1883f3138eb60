"""Coined words, and prose whose words overlap by topic and by chance as those of real text do."""

from functools import cache
from itertools import accumulate

from fitting.generators import pools
from fitting.generators.chance import Chance, listed

ONSETS = (*"bbcddfgghjkkllmmnnpprrssttvvwz", *listed("br, ch, cl, dr, fl, gr, kr, pr, sh, st, th, tr"))
VOWELS = (*"aaaeeeiioouy", "ai", "ea", "ou")
CODAS = ("", "", "", "", *"lnnrrsmtk", "nd", "rt", "ll", "ck", "st")
HEADS = listed("""Ash, Black, Brad, Bright, Burn, Cold, Crow, Dun, East, Elm, Fair, Fox, Glen, Gold, Green, Hart,
    High, Holm, Iron, King, Lang, Lock, Marsh, Mill, Moor, Oak, Red, Rock, Rush, Salt, Silver, Stan, Stone, Wake""")
TAILS = listed("""bourne, bridge, brook, bury, by, combe, cott, croft, dale, den, field, ford, gate, ham, haven, hurst,
    land, ley, low, man, mere, more, ridge, shaw, son, stead, ton, well, wick, worth, berg, ski, ini, ez, ov, sen""")
FUNCTION_WORDS = listed("""the, of, and, to, in, a, for, on, was, is, that, with, said, by, at, as, from, it, has, an,
    were, which, after, but, had, not, have, will, be, their, its, who, also, been, this, when, would, over, into""")


def coined(rng: Chance, syllables: int = 0) -> str:
    count = syllables or rng.one(2, 2, 2, 3)
    return "".join([rng.choice(ONSETS) + rng.choice(VOWELS) for _ in range(count)]) + rng.choice(CODAS)


def proper(rng: Chance) -> str:
    """A word that could be a surname, a town or a brand."""
    if rng.maybe(0.2):
        return rng.choice(HEADS) + rng.choice(TAILS)
    return (coined(rng, rng.one(1, 1, 2)) + rng.choice(TAILS) if rng.maybe(0.5) else coined(rng)).title()


def plural(word: str) -> str:
    if word.endswith("y") and word[-2:-1] not in "aeou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")


def acronym(name: str) -> str:
    return "".join(word[0] for word in name.replace("-", " ").split() if word not in (*FUNCTION_WORDS, "&")).upper()


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def headline(text: str) -> str:
    return capitalised(" ".join([word if word in FUNCTION_WORDS[:8] else capitalised(word) for word in text.split()]))


@cache
def vocabulary() -> list[str]:
    """Content words from the commonest down: English ones, then a long tail of coined ones."""
    rng = Chance(0)
    common = [*pools.provider("lorem").word_list, *pools.english("noun"), *pools.english("adjective")]
    return list(dict.fromkeys([*pools.ranked(common), *pools.jargon(), *(coined(rng) for _ in range(15_000))]))


@cache
def _general() -> tuple[list[str], list[float]]:
    words = [*FUNCTION_WORDS, *vocabulary()]
    return words, list(accumulate(1 / (rank + 2) ** 1.05 for rank in range(len(words))))


def topic(rng: Chance, size: int) -> list[str]:
    words = vocabulary()
    return [rng.zipf(words, 600) for _ in range(size)]


def prose(rng: Chance, length: int, *sources: tuple[list[str], float]) -> list[str]:
    """General words, of which each source replaces its share by its own."""
    general, weights = _general()
    words = rng.choices(general, cum_weights=weights, k=length)
    for own, share in sources:
        for _ in range(int(length * share + rng.random()) if own else 0):
            words[int(rng.random() * length)] = rng.zipf(own, 4)
    return words
