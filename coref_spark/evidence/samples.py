"""Bounded samples of columns, the same whatever the order of the rows and their batches."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset
from coref_spark.evidence.cells import trimmed
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import TEXT, as_text, is_list

SAMPLE_CELLS = 1000
_DRAWN = pa.schema([("column", pa.int64()), ("key", pa.int64()), ("cell", TEXT)])
_COLUMNS = pa.schema([("column", pa.int64())])
_HASHED = _COLUMNS.append(pa.field("hash", pa.int64()))


class Sample(NamedTuple):
    cells: pa.Array
    """Trimmed text, with lists as JSON, so that a CSV and a Parquet file of the same data look alike."""
    filled: int
    """How many of the table's rows have a value."""
    rows: int


def draw(
    rows: Dataset, names: Sequence[str], count: int, settings: InputSettings, size: int = SAMPLE_CELLS
) -> dict[str, Sample]:
    """About `size` values of each column, however sparse it is: those of the rows with the smallest keys."""

    def tally(table: pa.Table, totals: np.ndarray) -> None:
        totals += [_filled(whole(table[name]), settings).sum() for name in names]

    def drawn(table: pa.Table) -> pa.Table:
        keys, parts = hash_strings(table["mention_id"]), []
        quantiles = keys / 2.0**64 + 0.5
        for number, name in enumerate(names):
            chosen = np.flatnonzero(quantiles <= size / max(1, filled[number]))
            chosen = chosen[_filled(whole(table[name].take(chosen)), settings)]
            cells = pc.utf8_trim_whitespace(as_text(table[name].take(chosen)))
            parts.append(pa.table([np.full(len(chosen), number), keys[chosen], cells], schema=_DRAWN))
        return pa.concat_tables(parts)

    if not names:
        return {}
    rows = rows.select("mention_id", *names)
    filled = rows.sum(tally, len(names))
    found = rows.map(drawn, _DRAWN).collect().sort_by([("column", "ascending"), ("key", "ascending")])
    starts, cells = np.searchsorted(values(found["column"]), np.arange(len(names) + 1)), whole(found["cell"])
    return {name: Sample(cells[starts[n] : starts[n + 1]], int(filled[n]), count) for n, name in enumerate(names)}


def unshared(rows: Dataset, samples: Mapping[str, Sample], settings: InputSettings) -> set[str]:
    """The sampled columns in which no value occurs twice."""
    distinct = [name for name, sample in samples.items() if len(sample.cells.unique()) == len(sample.cells)]
    seen_in_part = [name for name in distinct if len(samples[name].cells) < samples[name].filled]
    return set(distinct) - _repeating(rows, seen_in_part, settings)


def _repeating(rows: Dataset, names: Sequence[str], settings: InputSettings) -> set[str]:
    """The columns in which some value occurs twice, which a sample of a large table would miss."""

    def hashed(table: pa.Table) -> pa.Table:
        hashes = [hash_strings(trimmed(whole(table[name]), settings).drop_null()) for name in names]
        columns = np.repeat(np.arange(len(names)), [len(part) for part in hashes])
        return pa.table([columns, hash_pairs(np.concatenate(hashes), columns)], schema=_HASHED)

    def repeated(table: pa.Table) -> pa.Table:
        _, firsts, counts = np.unique(values(table["hash"]), return_index=True, return_counts=True)
        return pa.table({"column": np.unique(values(table["column"])[firsts[counts > 1]])})

    if not names:
        return set()
    found = rows.select(*names).map(hashed, _HASHED).map_groups("hash", repeated, _COLUMNS).collect()
    return {names[number] for number in found["column"].to_pylist()}


def _filled(cells: pa.Array, settings: InputSettings) -> np.ndarray:
    if is_list(cells.type):
        return values(pc.list_value_length(cells).fill_null(0)) > 0
    if cells.type == TEXT:
        return values(pc.not_equal(trimmed(cells, settings), "[]").fill_null(False))
    return ~values(cells.is_null(nan_is_null=True))
