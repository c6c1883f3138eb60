"""Sets of int64 keys as datasets, and the rows that they pick."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, renamed
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.tables.headers import unused

KEYS = pa.schema([("key", pa.int64())])
KeyOf = Callable[[pa.Table], np.ndarray]


def mention_keys(table: pa.Table) -> np.ndarray:
    return hash_strings(table["mention_id"])


def hashed(column: str) -> KeyOf:
    return lambda table: hash_strings(table[column])


def half_sums(hashes: np.ndarray) -> tuple[int, int]:
    """What a batch adds to a digest that ignores the order of the rows. Sums of whole hashes would overflow."""
    return int((hashes & 0xFFFFFFFF).sum()), int((hashes >> 32).sum())


def keyed(rows: Dataset, name: str, key_of: KeyOf) -> Dataset:
    """With each row's key in one more column."""
    return rows.map(partial(_with_key, key_of, name), rows.schema.append(pa.field(name, pa.int64())))


def keys_of(rows: Dataset, key_of: KeyOf = mention_keys) -> Dataset:
    return rows.map(partial(_keys, key_of), KEYS)


def distinct(keys: Dataset) -> Dataset:
    return keys.map(_distinct, KEYS).map_groups("key", _distinct, KEYS).cache()


def picked(rows: Dataset, keys: Dataset, how: Literal["inner", "anti"], key_of: KeyOf = mention_keys) -> Dataset:
    """The rows whose key is among the distinct `keys` (inner), or is not (anti)."""
    name = unused("key", rows.schema.names)
    if name != "key":
        keys = renamed(keys, [name]).cache()
    return keyed(rows, name, key_of).join(keys, name, how).select(*rows.schema.names)


def joined(rows: Dataset, other: Dataset, on: str, how: Literal["left", "inner"] = "left") -> Dataset:
    """As `Dataset.join`, on a column of ids that both have."""
    key, others = unused("key", [*rows.schema.names, *other.schema.names]), [n for n in other.schema.names if n != on]
    left, right = (keyed(one, key, hashed(on)) for one in (rows, other))
    return left.join(right.select(key, *others), key, how).select(*rows.schema.names, *others)


def _keys(key_of: KeyOf, table: pa.Table) -> pa.Table:
    return pa.table([key_of(table)], schema=KEYS)


def _distinct(table: pa.Table) -> pa.Table:
    return pa.table([np.unique(values(table["key"]))], schema=KEYS)


def _with_key(key_of: KeyOf, name: str, table: pa.Table) -> pa.Table:
    return table.append_column(name, pa.array(key_of(table)))
