"""One module for each file format, with the two functions of `Format`.

To add one, copy parquet.py, which is the simplest, and name it beside its extensions in `FORMATS` in tables/files.py.
Headers, ids and kinds are then handled for it, on both engines. Its tests go in tests/tables/test_tables.py.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from coref_spark.settings.input import InputSettings
from coref_spark.tables.files import File

SPLIT_BYTES = 16 << 20
HEAD_ROWS = 50


class Split(NamedTuple):
    """A stretch of a file that one task reads, in units of the format's choice."""

    start: int = 0
    stop: int | None = None
    line: int = 1
    """The number of its first line or row."""


class Survey(NamedTuple):
    """What a pass over a file found, in bounded memory."""

    schema: pa.Schema
    splits: Sequence[Split]
    layout: dict[str, Any]
    """Whatever else `read` needs, as JSON values."""
    notes: Sequence[str] = ()
    """Guesses that the user should know of."""
    may_be_malformed: bool = True
    """If not, the file is spared the pass that sets malformed rows aside."""
    last_row: Sequence[str] = ()
    """Its cells, in a format whose tables may end with their totals."""


class Malformed(NamedTuple):
    line: int
    cause: str
    cure: str
    text: str


class Chunk(NamedTuple):
    """Some rows, with any of the surveyed columns, and the number of the line or row at which each starts."""

    table: pa.Table
    lines: np.ndarray
    malformed: Sequence[Malformed] = ()


class Format(Protocol):
    UNIT: str
    """What a position in such a file is called."""

    def survey(self, file: File, expected: Collection[str], settings: InputSettings) -> Survey:
        """`expected` holds the plain spellings of headers that the table is likely to have."""

    def read(self, file: File, split: Split, layout: dict[str, Any], settings: InputSettings) -> Iterator[Chunk]: ...


def splits_at(marks: Sequence[tuple[int, int]], seekable: bool) -> list[Split]:
    """Splits of a text file, from the byte offsets and line numbers of some of its rows, the first included."""
    splits = [Split(offset, None, line) for offset, line in marks[:1]]
    for offset, line in marks[1:] if seekable else ():
        if offset - splits[-1].start >= SPLIT_BYTES:
            splits[-1] = splits[-1]._replace(stop=offset)
            splits.append(Split(offset, None, line))
    return splits
