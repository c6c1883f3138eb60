"""Codes that stand for one thing, such as a passport number or a part number: `MB565LL/A` is `MB565LLA`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import spelling, trimmed, unspaced
from coref_spark.columns.column import Column
from coref_spark.columns.kind import Kind
from coref_spark.columns.kinds.lists import URL
from coref_spark.columns.kinds.number import CODE, QUANTITY, are_numbers
from coref_spark.columns.samples import FEW_ROWS, HALF, MOST, Sample
from coref_spark.kernels.buffers import values
from coref_spark.settings.input import InputSettings

OF_AN_ENTITY = (
    r"ssn|soc(ial)? sec\w*|national|nino?|nhs|passport|orcid|isni|isbn|issn|isrc|doi|ean|gtin|upc|vin|imei|iban"
    r"|vat|tax|tin|ein|duns|lei|siren|siret|abn|cpf|cnpj|dni|npi|licen[cs]e|steuer\w*|ust|\w*ausweis\w*"
    r"|(company|business|charity|registration) (number|no)|crn|kvk|hrb"
    r"|(handels|firmen|vereins|unternehmens|\w+schafts|(trade|commercial|company|business) ?)register\w*"
)
"""Headers of codes that are given to an entity and not to a row, so that they count even if no two rows share one."""
CODE_CELL = r"^[\w.:/+=#{}-]*\d[\w.:/+=#{}-]*$|^[\d\s()+./-]+$|^[0-9a-f]{6,}$|^([A-Z]{1,4}[ -])?[A-Z]*\d[A-Z\d ./-]*$"
VALID_SHARE, VARIED = 0.8, 0.3
SHORT, LONG = 4, 6
"""Shorter codes are classes, and shorter whole numbers are quantities, unless the header says otherwise."""
_NO_CODE = rf"{URL}|\d \pL{{4,}}( |$)|^\d\d?:\d\d(:\d\d)?$|^[1-9]\d{{0,2}}-+\d{{1,3}}$"
"""Matches what only looks like a code: a URL, an address in capitals, a duration, or a range of pages."""
_DUMMY = rf"^(0{{4,}}|[9x]{{5,}}|{'|'.join(f'{digit}{{7,}}' for digit in '12345678')}|0?12345678(90?)?|987654321)$"
_HEADER = rf"{CODE}|\w*(number|nummer)|num|ref|reference|identifier|uuid|guid|sku|mpn|serial|model|account|mrn"


def _recognises(sample: Sample) -> bool:
    if sample.hints(OF_AN_ENTITY) and sample.share(r"^[^,]{0,60}\d[^,]{0,60}$") >= HALF:
        return sample.share(r"^\S{5}|\d \d") >= HALF and sample.share(r"^\D?\d+[.,]\d\d?$") < HALF
    if sample.share(CODE_CELL) < VALID_SHARE or sample.hints(QUANTITY) or sample.share(_NO_CODE) >= HALF:
        return False
    length = np.median(values(pc.binary_length(unspaced(sample.words))))
    if are_numbers(sample) and not _are_codes(sample, length):
        return False
    if length < SHORT:
        return sample.variety == 1 or (sample.hints("id") and sample.variety >= VARIED)
    return sample.variety >= VARIED or (length >= LONG and (sample.distinct >= FEW_ROWS or sample.hints(_HEADER)))


def _are_codes(sample: Sample, length: float) -> bool:
    """Quantities have fractions, are round, or differ in length."""
    if sample.share(r"^\d[\d ]*(\.0)?$") < VALID_SHARE or sample.share(r"\.\d*[1-9]") > 1 - MOST:
        return False
    if sample.hints(CODE) or (sample.hints(_HEADER) and length >= SHORT):
        return True
    even = np.mean(values(pc.binary_length(unspaced(sample.words))) == length) >= VALID_SHARE
    return bool(even and (length >= LONG or sample.share(r"^0\d") > 0) and sample.share(r"00(\.0)?$") < HALF)


def codes(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    """A spreadsheet or pandas may have written a code of digits as `12345.0`."""
    return spelling(pc.replace_substring_regex(trimmed(cells, settings), r"^(\d{3,})\.0$", r"\1"))


def are_dummies(codes: pa.Array) -> pa.Array:
    return pc.match_substring_regex(codes, _DUMMY)


IDENTIFIER = Kind("identifier", codes, _recognises, "category", spelling, dummies=are_dummies)
