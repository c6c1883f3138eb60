"""Parquet files, split by row group."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings
from coref_spark.tables.files import File
from coref_spark.tables.formats import SPLIT_BYTES, Chunk, Split, Survey
from coref_spark.tables.limits import check_nesting, check_unpacked

UNIT = "row"
PART_BYTES, PART_ROWS = 6 << 20, 1 << 16
LEAST_SPLITS = 4
"""A file with fewer row groups has its large ones shared out, though each task must decode what precedes its share."""


def survey(file: File, expected: Collection[str], settings: InputSettings) -> Survey:
    with _opened(file, settings) as parquet:
        schema, (starts, sizes) = parquet.schema_arrow, _groups(parquet)
    check_nesting(file.label, schema, settings)
    _check_variants(file.label, schema, settings)
    check_unpacked(f"{file.label}, row group {np.argmax([0, *sizes])}", file.size, max(sizes, default=0), settings)
    cuts, room = {starts[-1]}, 0
    for start, stop, size in zip(starts, starts[1:], sizes, strict=False):
        if size >= room:
            pieces = max(1, min(LEAST_SPLITS // len(sizes), size // (LEAST_SPLITS * SPLIT_BYTES)))
            cuts.update(start + (stop - start) * piece // pieces for piece in range(pieces))
            room = PART_BYTES
        room -= size
    columns = [field for field in schema if not field.name.startswith("__index_level_")]
    splits = [Split(start, stop, start + 1) for start, stop in pairwise(sorted(cuts))]
    return Survey(pa.schema(columns), splits, {}, may_be_malformed=False)


def read(file: File, split: Split, layout: dict[str, Any], settings: InputSettings) -> Iterator[Chunk]:
    with _opened(file, settings) as parquet:
        starts, sizes = _groups(parquet)
        stop = split.stop or starts[-1]
        first, last = bisect_right(starts, split.start) - 1, bisect_left(starts, stop)
        row = starts[first]
        rows_in_part = PART_BYTES * (starts[last] - row) // (1 + sum(sizes[first:last]))
        for batch in parquet.iter_batches(min(max(rows_in_part, 1), PART_ROWS), range(first, last), use_threads=False):
            wanted = np.arange(max(row, split.start), min(row + len(batch), stop))
            if len(wanted):
                table = pa.Table.from_batches([batch.slice(wanted[0] - row, len(wanted))])
                table.validate(full=True)
                yield Chunk(table, wanted + 1)
            if (row := row + len(batch)) >= stop:
                return
        raise pa.ArrowInvalid("it has fewer rows than its footer says")


def _check_variants(label: str, schema: pa.Schema, settings: InputSettings) -> None:
    """Arrow gives a VARIANT as the bytes that encode it."""
    for column in schema:
        if _has_variant(column.type) and not settings.kinds.get(column.name, "").startswith("ignore"):
            raise InputError(
                f'{label}: column "{column.name}" holds VARIANT values, which only Spark can decode. Cast them to '
                f"STRING when writing the file, or pass Spark's DataFrame of it, or add --kind {column.name}=ignore."
            )


def _has_variant(kind: pa.DataType) -> bool:
    kind = getattr(kind, "storage_type", kind)
    fields = {kind.field(number).name: kind.field(number).type for number in range(kind.num_fields)}
    is_variant = fields.get("metadata") == pa.binary() and set(fields) - {"metadata"} <= {"value", "typed_value"}
    return (is_variant and len(fields) > 1) or any(map(_has_variant, fields.values()))


def _groups(parquet: pq.ParquetFile) -> tuple[list[int], list[int]]:
    """The row at which each group starts and the last ends, and the bytes that each unpacks to."""
    groups = [parquet.metadata.row_group(number) for number in range(parquet.num_row_groups)]
    return [0, *accumulate(group.num_rows for group in groups)], [group.total_byte_size for group in groups]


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
