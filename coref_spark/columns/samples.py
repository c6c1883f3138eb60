"""Bounded samples of columns, the same whatever the order of the rows and their batches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import ascii_words, trimmed
from coref_spark.engines.dataset import Dataset
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import header_words, hints
from coref_spark.tables.portable import TEXT, as_text, is_list

SAMPLE_CELLS, INSPECTED_CHARACTERS = 1000, 300
MOST, HALF = 0.9, 0.5
FEW_ROWS = 20
"""Below this, one value throughout or a run of numbers may well be chance."""
_DRAWN = pa.schema([("column", pa.int64()), ("key", pa.int64()), ("cell", TEXT)])
_COLUMNS = pa.schema([("column", pa.int64())])
_HASHED = _COLUMNS.append(pa.field("hash", pa.int64()))


@dataclass(frozen=True)
class Sample:
    """A column's header and some of its cells, from which its kind is recognised."""

    header: str
    cells: pa.Array
    """Trimmed text, with lists as JSON, so that a CSV and a Parquet file of the same data look alike."""
    filled: int
    """How many of the table's rows have a value."""
    rows: int
    settings: InputSettings

    @cached_property
    def header_words(self) -> str:
        return header_words(self.header)

    @cached_property
    def words(self) -> pa.Array:
        """The start of each cell, as `ascii_words`."""
        return ascii_words(pc.utf8_slice_codeunits(self.cells, 0, INSPECTED_CHARACTERS)).fill_null("")

    @cached_property
    def word_count(self) -> float:
        """The mean number of words in a cell."""
        starts = pc.utf8_slice_codeunits(self.cells, 0, INSPECTED_CHARACTERS)
        return float(values(pc.count_substring_regex(starts, r"[\pL\pN\pM]+")).mean())

    @cached_property
    def distinct(self) -> int:
        return len(pc.utf8_lower(self.cells).unique())

    @property
    def variety(self) -> float:
        """1 if no two cells are alike, and near 0 if all are."""
        return self.distinct / len(self.cells)

    def headed(self, header: str) -> "Sample":
        return replace(self, header=header)

    def hints(self, pattern: str) -> bool:
        return hints(self.header, pattern)

    def share(self, pattern: str) -> float:
        """The share of the cells that match, as they are written."""
        return share_of(pc.match_substring_regex(self.cells, pattern))

    def share_in_words(self, pattern: str) -> float:
        return share_of(pc.match_substring_regex(self.words, pattern))


def share_of(truths: pa.Array) -> float:
    return float(truths.true_count / max(1, len(truths)))


def draw(
    rows: Dataset, names: Sequence[str], count: int, settings: InputSettings, size: int = SAMPLE_CELLS
) -> dict[str, Sample]:
    """About `size` values of each column, however sparse it is: those of the rows with the smallest keys."""

    def tally(table: pa.Table, totals: np.ndarray) -> None:
        totals += [is_filled(whole(table[name]), settings).sum() for name in names]

    def drawn(table: pa.Table) -> pa.Table:
        keys, parts = hash_strings(table["mention_id"]), []
        quantiles = keys / 2.0**64 + 0.5
        for number, name in enumerate(names):
            chosen = np.flatnonzero(quantiles <= size / max(1, filled[number]))
            chosen = chosen[is_filled(whole(table[name].take(chosen)), settings)]
            cells = pc.utf8_trim_whitespace(as_text(table[name].take(chosen)))
            parts.append(pa.table([np.full(len(chosen), number), keys[chosen], cells], schema=_DRAWN))
        return pa.concat_tables(parts)

    if not names:
        return {}
    rows = rows.select("mention_id", *names)
    filled = rows.sum(tally, len(names))
    found = rows.map(drawn, _DRAWN).collect().sort_by([("column", "ascending"), ("key", "ascending")])
    starts, cells = np.searchsorted(values(found["column"]), np.arange(len(names) + 1)), whole(found["cell"])
    return {
        name: Sample(name, cells[starts[n] : starts[n + 1]], int(filled[n]), count, settings)
        for n, name in enumerate(names)
    }


def unshared(rows: Dataset, samples: Sequence[Sample], prepare: Callable[[pa.Array], pa.Array]) -> set[str]:
    """The sampled columns in which no prepared value occurs twice."""
    distinct = [sample for sample in samples if _all_differ(prepare(sample.cells).drop_null())]
    seen_in_part = [sample.header for sample in distinct if len(sample.cells) < sample.filled]
    return {sample.header for sample in distinct} - _repeating(rows, seen_in_part, prepare)


def _all_differ(cells: pa.Array) -> bool:
    return len(cells.unique()) == len(cells)


def _repeating(rows: Dataset, names: Sequence[str], prepare: Callable[[pa.Array], pa.Array]) -> set[str]:
    """The columns in which some value occurs twice, which a sample of a large table would miss."""

    def hashed(table: pa.Table) -> pa.Table:
        hashes = [hash_strings(prepare(whole(table[name])).drop_null()) for name in names]
        columns = np.repeat(np.arange(len(names)), [len(part) for part in hashes])
        return pa.table([columns, hash_pairs(np.concatenate(hashes), columns)], schema=_HASHED)

    def repeated(table: pa.Table) -> pa.Table:
        _, firsts, counts = np.unique(values(table["hash"]), return_index=True, return_counts=True)
        return pa.table({"column": np.unique(values(table["column"])[firsts[counts > 1]])})

    if not names:
        return set()
    found = rows.select(*names).map(hashed, _HASHED).map_groups("hash", repeated, _COLUMNS).collect()
    return {names[number] for number in found["column"].to_pylist()}


def is_filled(cells: pa.Array, settings: InputSettings) -> np.ndarray:
    if is_list(cells.type):
        return values(pc.list_value_length(cells).fill_null(0)) > 0
    if cells.type == TEXT:
        return values(pc.not_equal(trimmed(cells, settings), "[]").fill_null(False))
    return ~values(cells.is_null(nan_is_null=True))
