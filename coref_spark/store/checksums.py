"""Checksums of a run's files, of which Parquet's own cover only the pages, and digests of what decides a run."""

import hashlib
import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pyarrow as pa

from coref_spark.engines.dataset import Engine, map_items
from coref_spark.store.folder import Listing, Location

BYTES_FOR_THE_DRIVER = 1 << 30
BLOCK_BYTES = 4 << 20
_FILES = pa.schema([("name", pa.large_string()), ("checksum", pa.large_string())])

Checksums = dict[str, str]
"""The CRC-32 of each file, by its path within a table."""


def file_checksums(table: Location, listing: Listing, engine: Engine | None = None) -> Checksums:
    """A large table is read by the engine's workers."""
    uri, names = table.absolute_uri, sorted(listing)

    def summed(name: str) -> list[pa.Table]:
        return [pa.table([[name], [_checksum(Location.at(uri) / name)]], schema=_FILES)]

    if engine and sum(listing.values()) > BYTES_FOR_THE_DRIVER:
        return dict(sorted(zip(*map_items(engine, names, summed, _FILES).collect().to_pydict().values(), strict=True)))
    with ThreadPoolExecutor() as pool:
        return dict(zip(names, pool.map(_checksum, (table / name for name in names)), strict=True))


def digest(content: Any) -> str:
    """A hash of JSON's values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(json.loads(json.dumps(content)), sort_keys=True).encode()).hexdigest()[:32]


def manifest_checksum(manifest: dict[str, Any]) -> str:
    return digest({key: value for key, value in manifest.items() if key != "checksum"})


def _checksum(file: Location) -> str:
    crc = 0
    with file.system.open_input_stream(file.path, compression=None) as stream:
        while block := stream.read(BLOCK_BYTES):
            crc = zlib.crc32(block, crc)
    return f"{crc:08x}"
