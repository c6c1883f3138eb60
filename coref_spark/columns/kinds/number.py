"""Numbers as people write them."""

import logging
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import trimmed
from coref_spark.columns.column import Column
from coref_spark.columns.kind import Kind, Notation
from coref_spark.columns.samples import HALF, MOST, Sample, share_of
from coref_spark.columns.spread import with_spread
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import as_text

log = logging.getLogger(__name__)
QUANTITY = (
    r"\w*(amount|price|preis|cost|total|salary|income|revenue|umsatz|betrag|balance|population|size|weight)s?|count"
    r"|employees|length|duration|pages|pp|area|value|score|sum|qty|quantity|age|\w*(year|jahr)|founded"
)
"""Headers under which whole numbers are no codes."""
CODE = r"id|key|code|no|nr|row|index"
ZERO_PADDED_SHARE = 0.02
"""Few cells need to start with a zero for numbers to be codes."""
COORDINATE = r"lat|lon|lng|long|latitud\w*|long\w*tud\w*"
NEARBY_DEGREES = 0.1
"""Two sources may put one town some kilometres apart, however widely the table's other rows are spread."""
_DEGREES = r"^[+-]?1?\d?\d([.,]\d+)?$"
_SPACING = "[ '’]"
_UNITS = "^[$€£¥₹] *| *[$€£¥₹%]$"
_FORMS = {
    ".": rf"^[+-]?((\d+|[1-9]\d{{0,2}}((,|{_SPACING})\d{{3}})+)(\.\d*)?|\.\d+)([eE][+-]?\d{{1,3}})?$",
    ",": rf"^[+-]?((\d+|[1-9]\d{{0,2}}((\.|{_SPACING})\d{{3}})+)(,\d+)?|,\d+)([eE][+-]?\d{{1,3}})?$",
}


def are_numbers(sample: Sample) -> bool:
    """One stray cell does not change a kind."""
    enough = MOST if len(sample.cells) < 4 else min(MOST, 1 - 1 / len(sample.cells))
    return sample.share(r"\pN") > HALF and share_of(parse_numbers(sample.cells, ".").is_valid()) >= enough


def _recognises(sample: Sample) -> bool:
    like_codes = sample.share(r"^0\d") > ZERO_PADDED_SHARE or sample.hints(CODE)
    return are_numbers(sample) and (not like_codes or sample.share(r"[.,]\d*[1-9]") > 0)


def _prepares(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    if cells.type in (pa.int64(), pa.float64()):
        return finite(cells.cast(pa.float64(), safe=False))
    return parse_numbers(trimmed(cells, settings), "," if column.notation == "," else ".")


def _spells(numbers: pa.Array) -> pa.Array:
    """-1.5 is `m1p5`, so that it differs from 15."""
    texts = pc.replace_substring(as_text(numbers), "+", "")
    return pc.replace_substring(pc.replace_substring(texts, ".", "p"), "-", "m")


def parse_numbers(texts: pa.Array, mark: str) -> pa.Array:
    """Trimmed texts as floats, or null. One such as `1,234` that either decimal mark would explain gets `mark`."""
    encoded = texts.dictionary_encode()
    found = read_with(encoded.dictionary, mark)
    if found.null_count:
        found = pc.coalesce(found, read_with(encoded.dictionary, "." if mark == "," else ","))
    return found.take(encoded.indices)


def read_with(texts: pa.Array, mark: str) -> pa.Array:
    """Floats for the texts that are numbers under this decimal mark, and null for the rest."""
    texts = pc.replace_substring(pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKC"), _UNITS, ""), "−", "-")
    texts = pc.if_else(pc.match_substring_regex(texts, _FORMS[mark]), texts, None)
    digits = pc.replace_substring_regex(texts, rf"^\+|[^0-9eE+\-{mark}]", "")
    return finite(pc.replace_substring(digits, ",", ".").cast(pa.float64()))


def finite(numbers: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_finite(numbers), numbers, None)


def _respells(texts: pa.Array, mark: str, column: Column, in_use: frozenset[str]) -> pa.Array:
    """Rewrite with a decimal point and no thousands mark. Where commas are in use, `1.234` becomes `1.2340`."""
    own, other = (read_with(texts, way).is_valid() for way in (mark, "." if mark == "," else ","))
    has_comma = own if mark == "," else pc.and_not(other, own)
    pointed = pc.replace_substring(pc.replace_substring(texts, ".", ""), ",", ".")
    plain = pc.if_else(has_comma, pointed, pc.replace_substring(texts, ",", ""))
    if "," in in_use:
        plain = pc.replace_substring_regex(plain, r"^(\D*[1-9]\d{0,2}\.\d{3})(\D*)$", r"\10\2")
    return pc.if_else(pc.or_(own, other), plain, texts)


def _guesses(example: str, where: str) -> str:
    if "," in example:
        log.warning('%s: "%s" is read with a decimal point. Set input.decimal to "," if not so.', where, example)
    return "."


def _measures(column: Column, sample: Sample) -> Column:
    if sample.hints(COORDINATE) and sample.share(_DEGREES) >= MOST:
        return replace(column, spread=NEARBY_DEGREES)
    return with_spread(_prepares)(column, sample)


DECIMAL_MARK = Notation("decimal", (".", ","), r",|\.\d{3}(\D|$)", read_with, _respells, _guesses, odd_among=2)
NUMBER = Kind("number", _prepares, _recognises, "number", _spells, measures=_measures, notation=DECIMAL_MARK)
