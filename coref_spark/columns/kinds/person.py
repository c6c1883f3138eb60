"""Whole personal names, in another column than `name`."""

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import ascii_words, part
from coref_spark.columns.kind import Kind
from coref_spark.columns.kinds.given_name import folded_names, is_given_name
from coref_spark.columns.samples import HALF, Sample
from coref_spark.tables.portable import TEXT, relisted

VALID_SHARE, KNOWN_SHARE, FEWEST_NAMES = 0.7, 0.3, 3
ROLE = (
    r"author|artist|composer|inventor|contact|director|owner|manager|ceo|officer|agent|doctor|physician|spouse|partner"
    r"|father|mother|parent|guardian|kin|emergency|ansprechpartner|inhaber"
)
"""Headers of people who may only be connected with what a row is about."""
_HEADER = r"(full|complete|display|person\w*|vollstandiger) ?name|first and (surname|last)|person$"
_PERSON_HEADER = rf"{ROLE}|customer|client|patient|employee|member|student|voter|donor|kunde"
_SHAPE = r"^[a-z]+( [a-z]+){1,4}$"
_TITLES = r"^((mr|mrs|ms|miss|mx|dr|prof|sir|dame|rev|herr|frau) )+"


def _recognises(sample: Sample) -> bool:
    shaped = sample.share_in_words(_SHAPE)
    if sample.hints(_HEADER):
        return shaped >= HALF or (sample.word_count < 2 and sample.share(r"\d") < HALF)
    if shaped < VALID_SHARE or sample.share(r"[,;].*[,;]| and |\S \S+, \S+ \S{3}") > 1 - VALID_SHARE:
        return False
    ordered = pc.replace_substring_regex(sample.cells, r"^[^,]*, *", "")
    firsts = part(_untitled(ordered), r"^(?P<part>\w+)")
    known = firsts.filter(is_given_name(firsts))
    if sample.hints(_PERSON_HEADER):
        return len(known) >= KNOWN_SHARE / 2 * len(firsts)
    return len(known) >= KNOWN_SHARE * len(firsts) and len(known.unique()) >= FEWEST_NAMES


def _untitled(names: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(ascii_words(names), _TITLES, "")


def _sorted_words(names: pa.Array) -> pa.Array:
    words = pc.split_pattern(_untitled(names), " ")
    items = pa.table({"row": pc.list_parent_indices(words), "word": words.flatten()})
    ordered = words.flatten().take(pc.sort_indices(items, [("row", "ascending"), ("word", "ascending")]))
    return pc.binary_join(relisted(words, ordered), pa.scalar("", TEXT))


PERSON = Kind("person", folded_names, _recognises, "category", _sorted_words)
