"""A mention's other names as a mirrored bag: an alias matches a name or an alias, and two names do not match here."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.evidence.batch import Batch
from coref_spark.evidence.fields import Field
from coref_spark.evidence.names.countries import countries_of
from coref_spark.evidence.names.definitions import defined_names
from coref_spark.evidence.names.parsing import parse_names
from coref_spark.evidence.weighting import bags_of
from coref_spark.kernels.buffers import Packed, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import offsets

AS_A_NAME = 0.25
"""An alias weighs this as a name, and 1 as an alias. Two rows that share one match twice, by 0.5 in all."""
MOST_PROMINENT = 25
"""A row with more aliases is likelier to be the one that a shared name means, up to this many."""
LISTED_MENTIONS = 256
"""A row that lists aliases counts as this many mentions, or each one that joined it would water its aliases down."""


def mentions_in(bags: Packed) -> np.ndarray:
    """How many mentions each of the `alias_bags` counts as."""
    rows = np.repeat(np.arange(len(bags.starts) - 1), np.diff(bags.starts))
    return np.where(np.bincount(rows, bags.data["weight"] > 1, len(bags.starts) - 1), LISTED_MENTIONS, 1)


def alias_bags(batch: Batch, field: Field) -> Packed:
    """The name of a row that lists aliases is one of them."""
    each, own = np.arange(len(batch.table)), batch.names.names
    named, found, listed = own["words"] > 0, [], np.zeros(len(each))
    for column in field.others:
        cells, written = batch.cells(column), batch.cells(field.column)
        if column.kind == "context":
            cells = pc.coalesce(countries_of(written).cast(pa.large_binary()), defined_names(written, cells))
            rows = each
        else:
            cells, rows = cells.flatten(), np.repeat(each, values(cells.value_lengths().fill_null(0)))
            listed += np.bincount(rows, minlength=len(each))
        names = parse_names(cells).names
        kept = (names["words"] > 0) & (names["letters"] != own["letters"][rows])
        found.append((rows[kept], names["letters"][kept]))
    rows, letters = map(np.concatenate, zip(*found, strict=True))
    once = np.sort(np.unique(hash_pairs(rows, letters), return_index=True)[1])
    rows, letters, prominence = rows[once], letters[once], np.sqrt(listed.clip(1, MOST_PROMINENT))
    tokens = (
        (each[named], own["letters"][named] & ~1, np.ones(named.sum())),
        (each[lists := named & (listed > 0)], own["letters"][lists] | 1, prominence[lists]),
        (rows, letters & ~1, AS_A_NAME / prominence[rows]),
        (rows, letters | 1, prominence[rows]),
    )
    rows, ids, weights = map(np.concatenate, zip(*tokens, strict=True))
    order, weights = np.argsort(rows, kind="stable"), weights * np.where(listed[rows], LISTED_MENTIONS, 1)
    return bags_of(offsets(np.bincount(rows, minlength=len(each))), ids[order], weights[order])
