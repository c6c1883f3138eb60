"""Payees on bank statements, where a merchant's name stands among the bank's words and the payment's references."""

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import folded, nonempty, spelling
from coref_spark.columns.column import Column
from coref_spark.columns.kind import Kind
from coref_spark.columns.samples import HALF, Sample
from coref_spark.settings.input import InputSettings

MARKED_SHARE = 0.2
_HEADER = r"payee|counterparty|narrative|beneficiary|\w*empfanger"
_BEFORE = (
    r"^((pos|ach|debit|credit|check ?card|card|visa|direct|recurring|contactless|purchase|payment( to)?) +){2,}"
    r"|^(pos|ach|checkcard) +|^(sq|tst|sp|pp|paypal|sumup|zettle|iz) ?\* ?"
)
_REFERENCE = r"\b(ref|reference|txn|conf|auth|id)\b[ .:#]*\w*\d\w*|\b\d\d/\d\d(/\d{2,4})?\b|\* ?\w*\d\w*| \d{5,}\b"


def _recognises(sample: Sample) -> bool:
    return sample.share(r"\pL{3}") >= HALF and (sample.hints(_HEADER) or sample.share(f"(?i){_BEFORE}") >= MARKED_SHARE)


def _merchant(texts: pa.Array) -> pa.Array:
    """`POS DEBIT CORNER SHOP 03/20` is `CORNER SHOP`."""
    bare = pc.replace_substring_regex(texts, f"(?i){_BEFORE}|{_REFERENCE}", " ")
    return pc.coalesce(nonempty(pc.utf8_trim_whitespace(bare)), texts)


def _prepares(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    return _merchant(folded(cells, settings))


PAYEE = Kind("payee", _prepares, _recognises, "text", spelling, as_name=_merchant)
