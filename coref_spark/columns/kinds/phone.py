"""Telephone numbers, in national or international notation."""

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import folded, nonempty, part, spelling
from coref_spark.columns.column import Column
from coref_spark.columns.kind import Kind
from coref_spark.columns.kinds.identifier import are_dummies
from coref_spark.columns.samples import HALF, Sample, share_of
from coref_spark.settings.input import InputSettings

VALID_SHARE, DIALLED_SHARE = 0.7, 0.2
_HEADER = r"\w*phone\w*|tel|tele?fon\w*|mobile?|cell|handy|fax|msisdn|rufnummer|ph"
_DIGITS = r"^\+?[\s()./-]*(\d[\s()./-]*){7,15}$"
_DIALLED = r"^\+\d|^\(\d{2,5}\)|^(1[-. ])?\d{3}[-. ]\d{3}[-. ]\d{4}$|^0\d{1,4}[ /]\d[\d ]{5,10}$"
"""Notations that other codes do not have."""
_COUNTRY = r"(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3})"
"""The calling codes of E.164. None is a prefix of another, and all but these have three digits."""
_WHOLE = rf"[^+\d]*(?:(?:\+|00){_COUNTRY}[^1-9]*|0\D*)?[1-9](?:\D*\d){{6,}}?"
"""Seven digits after any prefixes. A slash after fewer only ends an area code."""
_ENDINGS = (
    r"(?is)^((?:\D*\d){6,}?)[\s/]*(?:e?xt?\.?|#|[,;+]| or ).*$",
    rf"(?s)^({_WHOLE})(?: / |\s*/(?:\D*\d){{7}}).*$",
)
"""What may follow the first number: an extension, a second number, or other last digits."""
_TO_NATIONAL = (
    (r"\.0$|[^\d+]+", ""),
    (r"^00|^011([2-9]\d{9,})$", r"+\1"),
    (r"^\+36(?:06)?", "6"),  # Hungary's 06 cannot be told from the start of a French or Dutch mobile number
    (r"^\+549", ""),  # Argentina's mobile numbers have a 9 from abroad, and at home a 15 after the area code
    (rf"^\+{_COUNTRY}?0*|^0+", ""),
    (r"^(?:(11)15(\d{8})|([23]\d\d)15(\d{7})|([23]\d{3})15(\d{6}))$", r"\1\2\3\4\5\6"),
    (r"^1([2-9]\d{9})$|^[78]([3-9]\d{9})$|^80(\d{9})$|^8([1-7]\d{7})$", r"\1\2\3\4"),
)
"""The last takes off the 1 of North America, and the 8 of Russia, Belarus and Turkmenistan. A national notation does
not say its country, so this is done to every number of such a form, however it was written."""


def _recognises(sample: Sample) -> bool:
    sound = share_of(pc.match_substring_regex(_first_number(sample.cells), _DIGITS))
    return sound >= HALF if sample.hints(_HEADER) else sound >= VALID_SHARE and sample.share(_DIALLED) >= DIALLED_SHARE


def _prepares(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    """The national number, without the country's code or the digits that a long-distance call starts with."""
    numbers = _first_number(folded(cells, settings))
    for pattern, replacement in _TO_NATIONAL:
        numbers = pc.replace_substring_regex(numbers, pattern, replacement)
    return nonempty(pc.replace_substring(numbers, "+", ""))


def _first_number(texts: pa.Array) -> pa.Array:
    """Few cells have an ending, and finding those costs far less than capturing a group in every cell."""
    for pattern in _ENDINGS:
        ended = pc.match_substring_regex(texts, pattern).fill_null(False)
        texts = pc.replace_with_mask(texts, ended, pc.replace_substring_regex(texts.filter(ended), pattern, r"\1"))
    return texts


def _subscriber(digits: pa.Array) -> pa.Array:
    return part(digits, r"(?P<part>\d{7})$")


PHONE = Kind("phone", _prepares, _recognises, "category", spelling, _subscriber, dummies=are_dummies)
