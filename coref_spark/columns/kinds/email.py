"""E-mail addresses."""

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import folded, nonempty, part, spelling
from coref_spark.columns.column import Column
from coref_spark.columns.kind import Kind
from coref_spark.columns.samples import HALF, Sample
from coref_spark.settings.input import InputSettings

VALID_SHARE = 0.7
_CELL = r"^(mailto:)?[^\s@;]+@[^\s@;]+$|<[^\s@;]+@[^\s@;]+>$"
_ROLE = (
    r"^(info|office|contact|admin|sales|support|mail|hello|team|service|enquiries|accounts|billing|reception|orders"
    r"|hr|jobs|press|marketing|webmaster|kontakt|buero)@"
)
_DUMMY = r"^(no[._-]?(e?-?mail|reply|ne)|do[._-]?not[._-]?reply|n/?a|null|unknown|test|dummy|x+)\d*@"


def _recognises(sample: Sample) -> bool:
    return sample.share(_CELL) >= (HALF if sample.hints(r"e? ?mail\w*") else VALID_SHARE)


def _prepares(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    """`Ann <ann+shop@example.org>` is `ann@example.org`. Gmail also ignores dots."""
    bare = pc.replace_substring_regex(folded(cells, settings), r"^.*<(\S+@\S+)>$|^mailto:", r"\1")
    bare = pc.replace_substring_regex(bare, r"^([^+@]+)\+[^@]*@", r"\1@")
    at_gmail = pc.match_substring_regex(bare, r"@(gmail|googlemail)\.com$").fill_null(False)
    undotted = pc.replace_substring_regex(pc.replace_substring(bare.filter(at_gmail), ".", ""), "@.*", "@gmail.com")
    return nonempty(pc.replace_with_mask(bare, at_gmail, undotted))


def _local_part(addresses: pa.Array) -> pa.Array:
    return spelling(part(pc.replace_substring_regex(addresses, _ROLE, "@"), "^(?P<part>[^@]+)@"))


def _are_dummies(addresses: pa.Array) -> pa.Array:
    return pc.match_substring_regex(addresses, _DUMMY)


EMAIL = Kind("email", _prepares, _recognises, "category", spelling, _local_part, dummies=_are_dummies, shared=_ROLE)
