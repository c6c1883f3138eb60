"""The folders of Parquet files that both engines write and read. Every page has a checksum."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from coref_spark.errors import InputError
from coref_spark.uris import locate, make_folder, shown

_REMOTE_FAILURE = re.compile(r"AWS Error|google::cloud|Azure Error")
"""Arrow raises a bare OSError both for bad bytes and for an object store that fails."""


def list_files(uri: str) -> tuple[fs.FileSystem, list[fs.FileInfo]]:
    system, path = locate(uri)
    files = [info for info in system.get_file_info(fs.FileSelector(path)) if info.base_name.endswith(".parquet")]
    if not files:
        raise FileNotFoundError(f"{shown(uri)} holds no Parquet file")
    return system, sorted(files, key=lambda info: info.path)


def sizes_in(system: fs.FileSystem, path: str) -> dict[str, int]:
    """In an object store, a folder that no file was written to does not exist."""
    return {info.base_name: info.size for info in system.get_file_info(fs.FileSelector(path, allow_not_found=True))}


def empty_folder(uri: str) -> tuple[fs.FileSystem, str]:
    system, path = locate(uri)
    make_folder(system, path)
    system.delete_dir_contents(path, missing_dir_ok=True)
    return system, path


def file_name(*numbers: int) -> str:
    return f"part-{'-'.join(f'{number:05}' for number in numbers)}.parquet"


def write_file(system: fs.FileSystem, path: str, tables: Iterable[pa.Table], schema: pa.Schema, compress: bool) -> int:
    """Write each table as a row group, and return the number of rows."""
    rows, compression = 0, "snappy" if compress else "none"
    options = {
        "use_dictionary": False,
        "write_statistics": False,
        "write_page_checksum": True,
        "write_batch_size": 1 << 14,
    }
    with pq.ParquetWriter(path, schema, filesystem=system, compression=compression, **options) as writer:
        for table in tables:
            writer.write_table(table)
            rows += len(table)
    return rows


def read_group(file: pq.ParquetFile, group: int, schema: pa.Schema) -> pa.Table:
    """Read the columns of `schema`, and no others."""
    return file.read_row_group(group, schema.names, use_threads=False).select(schema.names).cast(schema)


def with_large_types(schema: pa.Schema) -> pa.Schema:
    large = {pa.string(): pa.large_string(), pa.binary(): pa.large_binary()}
    return with_leaf_types(schema, lambda kind: large.get(kind, kind))


def with_leaf_types(schema: pa.Schema, change: Callable[[pa.DataType], pa.DataType]) -> pa.Schema:
    """The schema with `change` applied to the types at its leaves, with plain lists, and nulls allowed throughout."""

    def visit(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_list(kind) or pa.types.is_large_list(kind):
            return pa.list_(visit(kind.value_type))
        if pa.types.is_struct(kind):
            return pa.struct([(field.name, visit(field.type)) for field in kind])
        if pa.types.is_map(kind):
            return pa.map_(visit(kind.key_type), visit(kind.item_type))
        return change(kind)

    return pa.schema([(field.name, visit(field.type)) for field in schema])


@contextmanager
def verified(system: fs.FileSystem, path: str, footer: pq.FileMetaData | None = None) -> Iterator[pq.ParquetFile]:
    """The open file, which is refused as soon as a page that is read turns out to be damaged."""
    try:
        with pq.ParquetFile(path, metadata=footer, filesystem=system, page_checksum_verification=True) as file:
            # The footer has no checksum, and a lowered count of rows would drop the rest in silence.
            groups = () if footer else map(file.metadata.row_group, range(file.num_row_groups))
            if not footer and sum(group.num_rows for group in groups) != file.metadata.num_rows:
                raise pa.ArrowInvalid("the row groups do not add up")
            yield file
    except (OSError, pa.ArrowInvalid, pa.ArrowNotImplementedError, KeyError, UnicodeDecodeError) as error:
        if getattr(error, "errno", None) or isinstance(error, FileNotFoundError) or _REMOTE_FAILURE.search(str(error)):
            raise
        raise InputError(
            f"{path} is damaged: its bytes are not those that were written. "
            "Restore the run from a copy, or resolve again into a new folder."
        ) from error


def read_footer(system: fs.FileSystem, path: str) -> pq.FileMetaData:
    with verified(system, path) as file:
        return file.metadata
