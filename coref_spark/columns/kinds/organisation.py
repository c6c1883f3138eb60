"""Names of firms and institutions."""

from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import ascii_words, unspaced
from coref_spark.columns.kind import Kind
from coref_spark.columns.kinds.text import folded_cells
from coref_spark.columns.samples import HALF, Sample
from coref_spark.tables.portable import TEXT

TYPICAL_SHARE, LONGEST = 0.3, 16
_HEADER = (
    r"(company|firm|business|org|organi[sz]ation|employer|institution|affil\w*|manufacturer|vendor|supplier|publisher"
    r"|agency|assignee|firma|firmen|unternehmen|arbeitgeber|hersteller|empresa|societe|legal|trading) ?(name)?( \d+)?$"
)
_INSTITUTION = (
    r"\b(univ\w*|institut\w*|college|school|academy|hospital|cent(er|re)|association|foundation|society|council|bank"
    r"|dept|department|laborator\w+|labs?|group|holdings?|services|industries|technologies|partners)\b"
)


def _recognises(sample: Sample) -> bool:
    if sample.word_count > LONGEST or sample.share_in_words("[a-z]{2}") < HALF:
        return False
    if sample.hints(_HEADER):
        return True
    typical = rf"{_INSTITUTION}| ({_legal_forms(3)})$| (ag|co|sa|bv|nv|ab|oy|kg)$"
    return sample.share_in_words(typical) >= TYPICAL_SHARE and not sample.hints("title|description|venue|journal")


def _words(names: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(ascii_words(pc.replace_substring(names, "&", " and ")), "^the ", "")


def _spells(names: pa.Array) -> pa.Array:
    return unspaced(_words(names))


def _without_legal_form(names: pa.Array) -> pa.Array:
    return unspaced(pc.replace_substring_regex(_words(names), rf"( (and )?({_legal_forms(2)}))+$", ""))


@cache
def _legal_forms(shortest: int) -> str:
    """A pattern for legal forms of at least `shortest` letters, which matches `S.A.` and `SA` alike."""
    from cleanco.clean import get_unique_terms

    forms = ascii_words(pa.array(get_unique_terms(), TEXT)).drop_null().to_pylist()
    return "|".join(sorted({form.replace(" ", " ?") for form in forms if len(form.replace(" ", "")) >= shortest}))


ORGANISATION = Kind("organisation", folded_cells, _recognises, "text", _spells, _without_legal_form)
