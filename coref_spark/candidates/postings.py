"""An entity's keys and terms as postings: a row for each, by which its holders find each other."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.candidates.bloom import BloomFilter
from coref_spark.engines.dataset import Dataset, Engine, Shared
from coref_spark.evidence.names.keys import BLOCK, PASSIVE
from coref_spark.evidence.weighting import table_size
from coref_spark.kernels.buffers import Packed, packed, values
from coref_spark.kernels.compiler import kernel
from coref_spark.kernels.hashing import combine, mix
from coref_spark.settings.method import FeatureSettings

POSTED = ("id", "size", "pending", "clash", "keys", "terms")
"""The columns of the forest that postings are made from."""
POSTINGS = pa.schema(
    [
        ("term", pa.int64()),  # or key
        ("order", pa.int64()),  # of the holder among the others
        ("id", pa.int64()),
        ("clash", pa.int32()),
        ("role", pa.int8()),
        ("standing", pa.int8()),  # grows with the logarithm of the holder's size
    ]
)
IS_PENDING, IS_PASSIVE, IS_KEY = 1, 2, 4
"""The bits of a role."""


class Keys(NamedTuple):
    """Each key in a batch of subtrees, with the row that holds it and its kind."""

    rows: np.ndarray
    keys: np.ndarray
    kinds: np.ndarray


def held_keys(table: pa.Table) -> Keys:
    keys = packed(table["keys"], np.int64)
    return Keys(np.repeat(np.arange(len(table)), np.diff(keys.starts)), keys.data >> 2, keys.data & 3)


def count_pending(subtrees: Dataset) -> int:
    return int(subtrees.select("pending").sum(_tally_pending, 1)[0])


def wanted_terms(
    engine: Engine, settings: FeatureSettings, newest: Dataset, entities: int
) -> Shared[BloomFilter] | None:
    """The keys and terms of the pending among the `newest` subtrees, unless those are most of the `entities`."""
    if 2 * (pending := count_pending(newest)) > entities:
        return None
    size = table_size(2 * pending, settings.most_bits(0) + 4)  # a fuller filter only costs time
    return engine.share(BloomFilter.of(newest.select("pending", "keys", "terms"), _pending_terms, size))


def _tally_pending(table: pa.Table, total: np.ndarray) -> None:
    total += np.count_nonzero(values(table["pending"]))


def _pending_terms(table: pa.Table) -> np.ndarray:
    table = table.filter(table["pending"])
    return np.concatenate([held_keys(table).keys, packed(table["terms"], np.int64).data])


def postings_of(wanted: Shared[BloomFilter] | None, seed: int, table: pa.Table) -> pa.Table:
    """A settled entity posts only what is `wanted`. Holders go by name under every key, and under half of the terms."""
    keys, terms = held_keys(table), packed(table["terms"], np.int64)
    rows = np.concatenate([keys.rows, np.repeat(np.arange(len(table)), np.diff(terms.starts))])
    posted, pending = np.concatenate([keys.keys, terms.data]), values(table["pending"])
    roles = np.zeros(len(rows), np.int8)
    roles[: len(keys.rows)] = IS_KEY + IS_PASSIVE * (keys.kinds == PASSIVE)
    if wanted and not pending.all():
        # The filter misses a term that a multiple of 256 pending entities hold, so those do not rely on it.
        kept = np.flatnonzero(pending[rows] | wanted.value.has(posted))
        rows, posted, roles = rows[kept], posted[kept], roles[kept]
    ids = values(table["id"])
    by_name = (roles > 0) | (posted & 1 > 0)
    order = _orders(packed(table["keys"], np.int64), terms, ids, seed).ravel()[2 * rows + by_name] ^ roles
    standings = (4 * np.log2(values(table["size"])) + 1e-6).astype(np.int8)
    columns = [posted, order, ids[rows], values(table["clash"])[rows], roles | pending[rows], standings[rows]]
    return pa.table(columns, schema=POSTINGS)


@kernel
def _orders(keys: Packed, terms: Packed, ids: np.ndarray, seed: int) -> np.ndarray:
    """Two orders of the entities: by minimum hashes of their terms, and by their name before those.

    The first sets side by side those that share other terms, whatever their names. The second does so for namesakes.
    """
    orders = np.empty((len(ids), 2), np.int64)
    for row in range(len(ids)):
        first = second = 1 << 31
        for term in terms.data[terms.starts[row] : terms.starts[row + 1]]:
            hashed = combine(seed, term)
            first, second = min(first, hashed >> 33 & 0x7FFFFFFF), min(second, hashed & 0x7FFFFFFF)
        block = 0
        for key in keys.data[keys.starts[row] : keys.starts[row + 1]]:
            block = mix(key) if key & 3 == BLOCK and not block else block
        own = mix(ids[row]) & (1 << 40) - 1
        orders[row, 0] = (first & 0xFFF) << 52 | (second & 0xFFF) << 40 | own
        orders[row, 1] = (block & 0xFFF) << 52 | (first & 0xFFF) << 40 | own
    return orders
