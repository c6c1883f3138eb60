"""Street addresses. The libraries that know them need a compiler (libpostal, and ICU for rigour), hence these lists."""

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import SPACE, ascii_words, folded, part, replaced, unspaced
from coref_spark.columns.column import Column
from coref_spark.columns.kind import Kind
from coref_spark.columns.samples import HALF, Sample, share_of
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import TEXT, relisted

_STREETS = {
    "st": "street str strasse saint", "rd": "road", "ave": "avenue av avenida avda", "blvd": "boulevard bd boul",
    "dr": "drive drv", "ln": "lane", "ct": "court crt", "pl": "place platz plaza", "sq": "square",
    "cres": "crescent cr", "ter": "terrace tce terr", "pkwy": "parkway pky", "hwy": "highway", "cir": "circle",
    "cct": "circuit", "cl": "close", "gdns": "gardens", "gr": "grove", "pde": "parade", "trl": "trail", "way": "wy",
}  # fmt: skip
_SIDES = {
    "n": "north", "s": "south", "e": "east", "w": "west",
    "ne": "northeast", "nw": "northwest", "se": "southeast", "sw": "southwest",
}  # fmt: skip
_UNITS = {"apt": "apartment flat unit", "ste": "suite", "fl": "floor", "bldg": "building", "rm": "room"}
_ORDINALS = {"1": "first", "2": "second", "3": "third", "4": "fourth", "5": "fifth", "6": "sixth", "7": "seventh"}
_SHORT = {
    word: short
    for short, words in (_STREETS | _SIDES | _UNITS | _ORDINALS | {"mt": "mount", "ft": "fort"}).items()
    for word in words.split()
}
_LEADING = "rue|via|viale|calle|rua|ul|ulica|piazza|chemin|ave|blvd"
_TYPE = "|".join([*_STREETS, "row", "walk", "hill", "mews"])
_TYPICAL = (
    rf"^(({'|'.join(_UNITS)}) )?\d+[a-z]? (\w+ ){{1,4}}({_TYPE})\b|^([a-z]+ ){{1,3}}({_TYPE})( \d+[a-z]?\b|$)"
    rf"|^(\d+ )?({_LEADING}) [a-z]|(weg|gasse|allee|ring|damm|straat|laan|gatan|vej) \d|^p ?o box \d"
)
_HEADER = r"addr\w*|\w*address|\w*adresse?|street|\w*strasse|anschrift|direccion|indirizzo"
_UNIT = rf"\b(?:{'|'.join(_UNITS)}) (?P<part>\w+)"
_NO_NAME = "|".join([*_STREETS, *_SIDES, _LEADING, "the|de|la|du|des|del|am|an|der"])


def _recognises(sample: Sample) -> bool:
    if sample.hints(_HEADER) and not sample.hints("city|town|state|country|type|web|ip|mac|e? ?mail"):
        return sample.share_in_words("[a-z]{3}") >= HALF
    return share_of(pc.match_substring_regex(_shortened(sample.words), _TYPICAL)) >= HALF


def _prepares(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    return _shortened(ascii_words(folded(cells, settings)))


def _shortened(texts: pa.Array) -> pa.Array:
    """`Hauptstrasse` is `haupt st`, and `5th Avenue` is `5 ave`."""
    texts = pc.replace_substring_regex(texts, r"([a-z]{3})(strasse|str)\b", r"\1 st")
    words = pc.split_pattern(pc.replace_substring_regex(texts, r"(\d)(st|nd|rd|th)\b", r"\1"), " ")
    return pc.binary_join(relisted(words, replaced(words.flatten(), _SHORT)), SPACE)


def _number_and_street(addresses: pa.Array) -> pa.Array:
    bare = pc.replace_substring_regex(addresses, rf"{_UNIT}|\b({_NO_NAME})\b", "")
    number = part(bare, r"\b(?P<part>\d+)")
    street = pc.coalesce(part(bare, r"^\s*\d+[a-z]?\s+(?P<part>\w\w+)"), part(bare, r"\b(?P<part>[a-z]{2,})"))
    return pc.binary_join_element_wise(number, street, pa.scalar("x", TEXT))


def _door(addresses: pa.Array) -> dict[str, pa.Array]:
    house = part(pc.replace_substring_regex(addresses, _UNIT, ""), r"\b(?P<part>\d+)")
    return {"house": house, "flat": part(addresses, _UNIT)}


def _flat_last(addresses: pa.Array) -> pa.Array:
    """At the end of a name, a letter counts as a number does."""
    return pc.utf8_title(
        pc.replace_substring_regex(_shortened(ascii_words(addresses)), rf"^(.*)({_UNIT}) (.*)", r"\1\4 \2")
    )


ADDRESS = Kind("address", _prepares, _recognises, "text", unspaced, _number_and_street, _door, as_name=_flat_last)
