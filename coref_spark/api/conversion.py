"""DataFrames in this process as Arrow tables. A column that Arrow would misread is kept cell by cell."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pyarrow as pa

from coref_spark.tables.portable import TEXT, converted, mixed, portable_type, spelled

_POLARS_ONLY = ("Object", "Int128", "UInt128")


def from_pandas(frame: Any) -> pa.Table:
    """An index with a name is a column too."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [*((name, frame.index.get_level_values(name).to_series()) for name in levels), *frame.items()]
    return pa.table([_from_series(cells) for _, cells in columns], [str(name) for name, _ in columns])


def from_polars(frame: Any) -> pa.Table:
    columns = frame.lazy().collect().get_columns()
    arrays = [_spelled(cells) if str(cells.dtype) in _POLARS_ONLY else cells.to_arrow() for cells in columns]
    return pa.table(arrays, [cells.name for cells in columns])


def from_arrow(source: Any) -> pa.Table:
    """Views of strings, which Polars exports, are converted at once: older releases of Arrow cannot even size them."""
    table = source if isinstance(source, pa.Table) else pa.RecordBatchReader.from_stream(source).read_all()
    columns = [
        converted(cells, portable_type(cells.type)) if "_view" in str(cells.type) else cells for cells in table.columns
    ]
    return pa.table(columns, table.column_names)


def _from_series(cells: Any) -> pa.Array | pa.ChunkedArray:
    from pandas.api.types import infer_dtype

    # Arrow would take a period for its ordinal, and the 1990 in a column of dates for a count of days.
    if infer_dtype(getattr(cells.dtype, "categories", cells)) not in ("period", "interval", "mixed-integer"):
        with suppress(pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError, UnicodeError):
            return pa.array(cells, from_pandas=True)
    found = [None if missing else cell for cell, missing in zip(cells, cells.isna(), strict=True)]
    return mixed(found, _spelled(found))


def _spelled(cells: Iterable[Any]) -> pa.Array:
    texts = map(spelled, cells)
    return pa.array([text and text.encode(errors="backslashreplace").decode() for text in texts], TEXT)
