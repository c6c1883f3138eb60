"""Gradient workers: each turns its shards of ranked pairs into an update of the weights."""

from collections.abc import Callable
from functools import partial

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from coref_spark.engines.dataset import Dataset
from coref_spark.kernels.buffers import Packed, binaries, packed, run_starts, values
from coref_spark.kernels.parts import TOKEN, offsets
from coref_spark.learning.updates import Shard

Rule = Callable[[Shard], np.ndarray]
"""What a worker makes of a shard, as float64."""
_UPDATES = pa.schema([("shard", pa.int64()), ("update", pa.large_binary())])
_RECORDS: dict[str, npt.DTypeLike] = {
    "gaps": np.float64,
    "importance": np.float64,
    "lengths": np.int64,
    "features": TOKEN,
}
_SHARDS = pa.schema([("shard", pa.int64()), *[(name, pa.large_binary()) for name in _RECORDS]])


def as_shards(pairs: Dataset) -> Dataset:
    """One row for each shard, with its pairs in a fixed order."""
    return pairs.map_groups("shard", _pack, _SHARDS).cache()


def gather_updates(shards: Dataset, rule: Rule, wanted: Callable[[int], bool]) -> tuple[np.ndarray, np.ndarray]:
    """One gradient round: the number of each `wanted` shard, in order, and its total importance and update."""
    found = shards.map(partial(_updates, rule, wanted), _UPDATES).collect().sort_by("shard")
    return values(found["shard"]), np.array([np.frombuffer(update) for update in found["update"].to_pylist()])


def _pack(table: pa.Table) -> pa.Table:
    shards, gaps, weights = (values(table[name]) for name in ("shard", "gap", "weight"))
    order = np.lexsort((weights, gaps, values(table["order"]), shards))
    features, starts = packed(table["features"].take(order), TOKEN), run_starts(shards[order])
    columns = [Packed(starts, own) for own in (gaps[order], weights[order], np.diff(features.starts))]
    columns.append(Packed(features.starts[starts], features.data))
    return pa.table([shards[order[starts[:-1]]], *map(binaries, columns)], schema=_SHARDS)


def _updates(rule: Rule, wanted: Callable[[int], bool], table: pa.Table) -> pa.Table:
    numbers, updates = [], []
    for row, number in enumerate(table["shard"].to_pylist()):
        if wanted(number):
            gaps, importance, lengths, features = (
                packed(table[name][row : row + 1], record).data for name, record in _RECORDS.items()
            )
            numbers.append(number)
            updates.append(np.append(importance.sum(), rule(Shard(gaps, importance, offsets(lengths), features))))
    return pa.table([numbers, [update.tobytes() for update in updates]], schema=_UPDATES)
