"""Joins, groups and sets by any cells, on engines that know only int64 keys."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Engine, Transform, renamed, with_names, without
from coref_spark.engines.matching import ascending
from coref_spark.kernels.buffers import run_starts, values
from coref_spark.kernels.hashing import hash_strings

KEYS = pa.schema([("key", pa.int64())])
KEY = "\x1fkey"
"""A working column, whose name no column of a user's has."""

KeyOf = Callable[[pa.Table], np.ndarray]


def mention_keys(table: pa.Table) -> np.ndarray:
    return hash_strings(table["mention_id"])


def hashed(column: str) -> KeyOf:
    return lambda table: hash_strings(table[column])


def half_sums(hashes: np.ndarray) -> tuple[int, int]:
    """What a batch adds to a digest that ignores the order of the rows. Sums of whole hashes would overflow."""
    return int((hashes & 0xFFFFFFFF).sum()), int((hashes >> 32).sum())


def hash_sums(rows: Dataset, hash_of: KeyOf) -> list[int]:
    """Stands for the rows, whatever their order."""
    return totals(rows, lambda table: half_sums(hash_of(table)), 2)


def totals(rows: Dataset, count: Callable[[pa.Table], Any], size: int) -> list[int]:
    """The sums of the `size` whole numbers that `count` gives for each batch."""

    def add(table: pa.Table, sums: np.ndarray) -> None:
        sums += count(table)

    return list(rows.sum(add, size).tolist())


def keyed(rows: Dataset, name: str, key_of: KeyOf) -> Dataset:
    """With each row's key in one more column."""
    schema = rows.schema.append(pa.field(name, pa.int64()))
    return rows.map(lambda table: table.append_column(name, pa.array(key_of(table))), schema)


def keys_of(rows: Dataset, key_of: KeyOf = mention_keys) -> Dataset:
    return rows.map(lambda table: pa.table([key_of(table)], schema=KEYS), KEYS)


def as_keys(engine: Engine, keys: np.ndarray) -> Dataset:
    return engine.distribute(pa.table([keys], schema=KEYS))


def distinct(keys: Dataset) -> Dataset:
    def unique(table: pa.Table) -> pa.Table:
        return pa.table([np.unique(values(table["key"]))], schema=KEYS)

    return keys.map(unique, KEYS).map_groups("key", unique, KEYS).cache()


def picked(rows: Dataset, keys: Dataset, how: Literal["inner", "anti"], key_of: KeyOf = mention_keys) -> Dataset:
    """The rows whose key is among the distinct `keys` (inner), or is not (anti)."""
    name = KEY if "key" in rows.schema.names else "key"
    keys = keys if name == "key" else renamed(keys, [name]).cache()
    return keyed(rows, name, key_of).join(keys, name, how).select(*rows.schema.names)


def joined(rows: Dataset, other: Dataset, on: str, how: Literal["left", "inner"] = "left") -> Dataset:
    """As `Dataset.join`, on a column of ids that both have."""
    left, right = (keyed(one, KEY, hashed(on)) for one in (rows, other))
    return without(left.join(without(right, on), KEY, how), KEY)


def looked_up(rows: Dataset, column: str, other: Dataset, on: str, taken: dict[str, str]) -> Dataset:
    """`rows`, with columns of the one row of `other` whose `on` equals their `column`, or with nulls.

    `taken` gives the name that each of those columns is to have, and the name that it has in `other`.
    """
    wanted = keyed(other.select(*dict.fromkeys([on, *taken.values()])), KEY, hashed(on))
    return without(keyed(rows, KEY, hashed(column)).join(with_names(wanted, {KEY: KEY} | taken).cache(), KEY), KEY)


def grouped(rows: Dataset, key_of: KeyOf, function: Transform, schema: pa.Schema) -> Dataset:
    """As `map_groups`. The function finds each row's key in the column KEY."""
    return keyed(rows, KEY, key_of).map_groups(KEY, function, schema)


def in_groups(table: pa.Table, key: str, *then: str) -> tuple[pa.Table, np.ndarray]:
    """The rows in order of these columns, with the start of each run of the int64 `key`, and the end of the last."""
    table = ascending(table, key, *then)
    return table, run_starts(values(table[key]))
