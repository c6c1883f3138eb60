"""Postcodes of any country."""

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import part, spelling, trimmed
from coref_spark.columns.column import Column
from coref_spark.columns.kind import Kind
from coref_spark.columns.kinds.identifier import OF_AN_ENTITY, are_dummies, codes
from coref_spark.columns.kinds.number import CODE, QUANTITY
from coref_spark.columns.samples import FEW_ROWS, HALF, Sample
from coref_spark.settings.input import InputSettings

VALID_SHARE, EVEN_SHARE = 0.6, 0.85
_HEADER = r"zip\w*|post ?code|postal\w*|p ?code|plz|postleitzahl|postnummer|cep|pin ?code|eircode"
_ANY = r"^[a-z\d ]{0,9}\d[a-z\d ]{0,9}$"
_TYPICAL = r"^([a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|[1-9]\d{3} [a-z]{2}|\d{5} \d{4})$"
"""The formats of Britain, Canada, the Netherlands and the United States."""


def _recognises(sample: Sample) -> bool:
    if sample.hints(_HEADER):
        return sample.share_in_words(_ANY) >= HALF
    if sample.hints(f"{CODE}|{OF_AN_ENTITY}|{QUANTITY}|number"):
        return False
    return sample.share_in_words(_TYPICAL) >= VALID_SHARE or _are_bare_digits(sample)


def _are_bare_digits(sample: Sample) -> bool:
    """Four or five digits throughout, which rows share, and which are neither years nor round sums."""
    even = max(sample.share(r"^\d{4}$"), sample.share(r"^\d{5}(-\d{4})?$")) >= EVEN_SHARE
    other = sample.share(r"^(1\d|20)\d\d$|00$") >= HALF
    return even and not other and len(sample.cells) >= FEW_ROWS and sample.variety < 1


def _prepares(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    """`60611-1234` is `60611`."""
    return codes(pc.replace_substring_regex(trimmed(cells, settings), r"^(\d{5})[- ]\d{4}$", r"\1"), column, settings)


def _outward_part(postcodes: pa.Array) -> pa.Array:
    british = part(postcodes, r"^(?P<part>[a-z]{1,2}\d[a-z\d]?)(?:\d[a-z]{2})?$")
    return pc.coalesce(british, pc.utf8_slice_codeunits(postcodes, 0, 3))


POSTCODE = Kind("postcode", _prepares, _recognises, "category", spelling, _outward_part, dummies=are_dummies)
