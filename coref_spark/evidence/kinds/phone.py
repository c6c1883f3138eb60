"""Telephone numbers, in national or international notation."""

from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.evidence.cleaning import folded, nonempty, part, spelling
from coref_spark.evidence.columns import Column
from coref_spark.evidence.kinds.kind import Kind
from coref_spark.evidence.samples import HALF, Sample, share_of
from coref_spark.settings.input import InputSettings

VALID_SHARE, DIALLED_SHARE = 0.7, 0.2
_HEADER = r"\w*phone\w*|tel|tele?fon\w*|mobile?|cell|handy|fax|msisdn|rufnummer|ph"
_DIGITS = r"^\+?[\s()./-]*(\d[\s()./-]*){7,15}$"
_DIALLED = r"^\+\d|^\(\d{2,5}\)|^(1[-. ])?\d{3}[-. ]\d{3}[-. ]\d{4}$|^0\d{1,4}[ /]\d[\d ]{5,10}$"
"""Notations that other codes do not have."""


def _recognises(sample: Sample) -> bool:
    sound = share_of(pc.match_substring_regex(_first_number(sample.cells), _DIGITS))
    return sound >= HALF if sample.hints(_HEADER) else sound >= VALID_SHARE and sample.share(_DIALLED) >= DIALLED_SHARE


def _prepares(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    """The national number, without the country's code or the digit that a long-distance call starts with."""
    dialled = pc.replace_substring_regex(_first_number(folded(cells, settings)), r"\.0$|[^\d+]", "")
    national = pc.replace_substring(pc.replace_substring_regex(dialled, _country_code(), ""), "+", "")
    return nonempty(pc.replace_substring_regex(national, r"^0+|^[18](\d{10})$", r"\1"))


def _first_number(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, r"(?is)^((?:\D*\d){7,}?)\s*(e?xt?\.?|#|[,;]| or | / ).*$", r"\1")


@cache
def _country_code() -> str:
    """No country code is a prefix of another, so one pattern finds them without parsing each number."""
    from phonenumbers import COUNTRY_CODE_TO_REGION_CODE

    return rf"^(\+|00)({'|'.join(map(str, COUNTRY_CODE_TO_REGION_CODE))})"


def _subscriber(digits: pa.Array) -> pa.Array:
    return part(digits, r"(?P<part>\d{7})$")


PHONE = Kind("phone", _prepares, _recognises, "category", spelling, _subscriber)
