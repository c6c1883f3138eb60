"""Parquet files, split by row group."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from coref_spark.errors import InputError
from coref_spark.reading.files import File
from coref_spark.reading.formats import Part, Split, Survey
from coref_spark.reading.limits import check_nesting, check_unpacked
from coref_spark.settings.input import InputSettings

UNIT = "row"
PART_BYTES = 6 << 20


def survey(file: File, expected: Collection[str], settings: InputSettings) -> Survey:
    with _opened(file, settings) as parquet:
        schema, footer = parquet.schema_arrow, parquet.metadata
        check_nesting(file.label, schema, settings)
        splits: list[Split] = []
        row, room = 1, 0
        for number in range(footer.num_row_groups):
            group = footer.row_group(number)
            check_unpacked(f"{file.label}, row group {number + 1}", file.size, group.total_byte_size, settings)
            if group.total_byte_size >= room:
                splits.append(Split(number, number, row))
                room = PART_BYTES
            splits[-1] = splits[-1]._replace(stop=number + 1)
            row, room = row + group.num_rows, room - group.total_byte_size
        columns = [field for field in schema if not field.name.startswith("__index_level_")]
    return Survey(pa.schema(columns), splits, {})


def read(file: File, split: Split, layout: dict[str, Any], settings: InputSettings) -> Iterator[Part]:
    with _opened(file, settings) as parquet:
        groups, row = range(split.start, split.stop or 0), split.line
        sizes = [parquet.metadata.row_group(number) for number in groups]
        step = PART_BYTES * sum(size.num_rows for size in sizes) // (1 + sum(size.total_byte_size for size in sizes))
        for batch in parquet.iter_batches(min(max(step, 1), 1 << 16), groups, use_threads=False):
            batch.validate(full=True)
            yield Part(pa.Table.from_batches([batch]), np.arange(row, row + len(batch)))
            row += len(batch)


@contextmanager
def _opened(file: File, settings: InputSettings) -> Iterator[pq.ParquetFile]:
    with file.open() as stream:
        source = pa.BufferReader(b"".join(file.blocks(settings))) if file.is_gzip() else stream
        try:
            yield pq.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
        except (pa.ArrowException, UnicodeError) as error:
            if isinstance(error, MemoryError):
                raise
            raise InputError(f"{file.label}: not valid Parquet ({error}). Write or copy the file again.") from None
