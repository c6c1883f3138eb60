"""Given names, and the formal names that nicknames stand for."""

from collections import Counter
from dataclasses import replace
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import ascii_words, folded, part, prose, replaced, spelling, trimmed
from coref_spark.columns.column import Column
from coref_spark.columns.kind import Kind
from coref_spark.columns.samples import HALF, Sample
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import TEXT

KNOWN_SHARE, FEWEST_NAMES = 0.35, 4
NAME_WORDS = r"^[a-z]+( [a-z]+){0,2}$"
_HEADER = (
    r"(first|given|fore|middle|christian|nick|preferred|f|m) ?(names?|nm)|(names? )?(first|given|middle)( \w| \d+)*$"
    r"|vornamen?|rufname|prenoms?|voornaam|fornamn|fornavn|imie|imya|nombre de pila|primer nombre"
)
_ALSO_NAMES = pa.array(["Na", "Nan", "Nat", "Nil", "Null"], TEXT)
"""Names that look like placeholders. They are kept if they are capitalised like this."""


def _recognises(sample: Sample) -> bool:
    if sample.share_in_words(NAME_WORDS) < HALF or sample.hints("(sur|last|family) ?name|last"):
        return False
    if sample.hints(_HEADER):
        return True
    known = sample.words.filter(is_given_name(sample.words))
    return len(known) >= KNOWN_SHARE * len(sample.cells) and len(known.unique()) >= FEWEST_NAMES


def is_given_name(words: pa.Array) -> pa.Array:
    return pc.is_in(words, pa.array(list(_formal_names()), TEXT))


def as_written(cells: pa.Array, settings: InputSettings) -> pa.Array:
    """As `trimmed`, for parts of names."""
    texts = pc.utf8_trim_whitespace(prose(cells))
    return pc.if_else(pc.is_in(texts, _ALSO_NAMES), texts, trimmed(texts, settings))


def folded_names(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    return folded(as_written(cells, settings), replace(settings, placeholders=()))


def _formal_name(names: pa.Array) -> pa.Array:
    return replaced(part(ascii_words(names), r"^(?P<part>\w\w+)"), _formal_names())


@cache
def _formal_names() -> dict[str, str]:
    """Maps a name to its formal name with the most nicknames. They count double if the name is a piece of it."""
    from nicknames import name_triplets

    pairs = [(formal, nickname) for formal, relation, nickname in name_triplets() if relation == "has_nickname"]
    counts = Counter(formal for formal, _ in pairs)
    ranked = sorted(pairs, key=lambda pair: (counts[pair[0]] * (1 + (pair[1][1:4] in pair[0])), pair))
    best = {name: name for pair in pairs for name in pair}
    best |= {nickname: formal for formal, nickname in ranked if counts[formal] > counts[nickname]}
    return {name: best[best[formal]] for name, formal in best.items()}


GIVEN_NAME = Kind("given_name", folded_names, _recognises, "category", spelling, _formal_name)
