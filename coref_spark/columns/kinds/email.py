"""E-mail addresses."""

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import folded, nonempty, part, spelling
from coref_spark.columns.column import Column
from coref_spark.columns.kinds.kind import Kind
from coref_spark.columns.samples import HALF, Sample
from coref_spark.settings.input import InputSettings

VALID_SHARE = 0.7
_CELL = r"^(mailto:)?[^\s@;]+@[^\s@;]+$|<[^\s@;]+@[^\s@;]+>$"


def _recognises(sample: Sample) -> bool:
    return sample.share(_CELL) >= (HALF if sample.hints(r"e? ?mail\w*") else VALID_SHARE)


def _prepares(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    """`Ann <ann+shop@example.org>` is `ann@example.org`."""
    bare = pc.replace_substring_regex(folded(cells, settings), r"^.*<(\S+@\S+)>$|^mailto:", r"\1")
    return nonempty(pc.replace_substring_regex(bare, r"^([^+@]+)\+[^@]*@", r"\1@"))


def _local_part(addresses: pa.Array) -> pa.Array:
    return spelling(part(addresses, "^(?P<part>[^@]+)@"))


EMAIL = Kind("email", _prepares, _recognises, "category", spelling, _local_part)
