"""Checksums of a run's files and of its manifest. Parquet's own cover neither a footer nor a page's header."""

import hashlib
import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import pyarrow as pa

from coref_spark.engines.dataset import Engine
from coref_spark.store.folder import Listing, Location

BYTES_FOR_THE_DRIVER = 1 << 30
BLOCK_BYTES = 4 << 20
_FILES = pa.schema([("name", pa.large_string()), ("checksum", pa.large_string())])
Checksums = dict[str, str]
"""The CRC-32 of each file, by its path within a table."""


def file_checksums(table: Location, listing: Listing, engine: Engine | None = None) -> Checksums:
    """A large table is read by the engine's workers."""
    files = pa.table({"name": pa.array(listing, pa.large_string())})
    if engine and sum(listing.values()) > BYTES_FOR_THE_DRIVER:
        found = engine.distribute(files, 1).map(partial(_with_checksums, table.absolute_uri), _FILES).collect()
    else:
        found = _with_checksums(table.absolute_uri, files)
    return dict(sorted(zip(*found.to_pydict().values(), strict=True)))


def manifest_checksum(manifest: dict[str, Any]) -> str:
    """Hash the parsed content, so that indentation and line ends may change."""
    content = json.loads(json.dumps({key: value for key, value in manifest.items() if key != "checksum"}))
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]


def _with_checksums(uri: str, files: pa.Table) -> pa.Table:
    table = Location.at(uri)
    with ThreadPoolExecutor() as pool:
        checksums = list(pool.map(_checksum, (table / name for name in files["name"].to_pylist())))
    return pa.table([files["name"], checksums], schema=_FILES)


def _checksum(file: Location) -> str:
    crc = 0
    with file.system.open_input_stream(file.path, compression=None) as stream:
        while block := stream.read(BLOCK_BYTES):
            crc = zlib.crc32(block, crc)
    return f"{crc:08x}"
