"""The folders of Parquet files that both engines write and read."""

from collections.abc import Callable, Iterable

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from coref_spark.uris import locate, make_folder, shown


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
    return retyped(schema, lambda kind: large.get(kind, kind))


def retyped(schema: pa.Schema, change: Callable[[pa.DataType], pa.DataType]) -> pa.Schema:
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
