"""The files that a source names, and their bytes."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import quote, unquote

import pyarrow as pa
from pyarrow import fs

from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings
from coref_spark.store.folder import Location
from coref_spark.store.run import MANIFEST, TABLES, UNFINISHED, is_run
from coref_spark.tables.limits import check_unpacked
from coref_spark.uris import escaped, is_uri, locate, shown, slashed

log = logging.getLogger(__name__)
BLOCK_BYTES = 4 << 20
FORMATS = {
    "parquet": "parquet", "pq": "parquet", "csv": "delimited", "tsv": "delimited", "tab": "delimited",
    "jsonl": "json_records", "ndjson": "json_records", "json": "json_records", "xlsx": "workbook", "xlsm": "workbook",
}  # fmt: skip
"""For each extension, the module of `formats` that reads it."""
_VERSIONED = {"_delta_log": "Delta", ".hoodie": "Hudi"}
NOT_DATA = (".", "_", "~$")
"""How the names of files such as `_SUCCESS`, `.part.crc` and Excel's locks begin."""
_GZIP = b"\x1f\x8b"
_WILD = re.compile(r"[^/]*[*?\[].*")
_HEAD_BYTES = 256


class File(NamedTuple):
    uri: str
    label: str
    """What messages call it."""
    size: int
    partition: tuple[tuple[str, str], ...] = ()
    """The columns that folders such as `year=2024` give to its rows."""

    @property
    def extension(self) -> str:
        return self.label.lower().removesuffix(".gz").rpartition(".")[2]

    @contextmanager
    def open(self) -> Iterator[pa.NativeFile]:
        try:
            system, path = locate(self.uri)
            with system.open_input_file(path) as stream:
                yield stream
        except OSError as error:
            raise InputError(
                f"{self.label}: cannot be read ({str(error).strip()}). Check that it is whole and that you may read it."
            ) from None

    def is_gzip(self) -> bool:
        with self.open() as stream:
            return bool(stream.read(len(_GZIP)) == _GZIP)

    def head(self, settings: InputSettings) -> bytes:
        """The first bytes of the content, which show its format and encoding."""
        return next(self.blocks(settings, 0, min(self.size, _HEAD_BYTES)), b"")[:_HEAD_BYTES]

    def blocks(self, settings: InputSettings, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
        """The content, unpacked. Only a file that is not packed can be read in part."""
        with self.open() as stream:
            packed = stream.read(len(_GZIP)) == _GZIP
            stream.seek(start)
            content = pa.CompressedInputStream(stream, "gzip") if packed else stream
            at, stop = start, None if packed else stop or self.size
            while block := content.read(BLOCK_BYTES if stop is None else min(BLOCK_BYTES, stop - at)):
                at += len(block)
                if packed:
                    check_unpacked(self.label, self.size, at, settings)
                yield block


def list_files(source: str) -> list[File]:
    """One file, the tables in a folder tree, or those that a glob matches."""
    if not source:
        raise InputError("The path of a table is empty. Give a file, a folder of tables or a glob.")
    try:
        found = find_files(source)
    except OSError as error:
        raise InputError(f"{shown(source)}: cannot be reached ({error}). Check the path or URI.") from None
    if not found:
        raise InputError(
            f"{shown(source)}: no such file, and no table there. Give a file, a folder of tables or a glob."
        )
    files = list(found.values())
    # A glob says by itself which files it wants.
    return files if _WILD.search(shown(source)) and not os.path.isdir(source) else _tables_among(files, shown(source))


def find_files(source: str, hidden: tuple[str, ...] = NOT_DATA) -> dict[str, File]:
    """The files by path from the folder or the first wildcard. Names with a `hidden` prefix are left out."""
    source, remote = escaped(source), is_uri(source)
    location, mark, query = source.partition("?") if remote and re.search(r"\?\w+=", source) else (source, "", "")
    location = location if remote else slashed(location)
    wild = _WILD.search(location)
    if not (wild and remote):
        system, path = locate(source)
        if (found := system.get_file_info(path)).is_file:
            return {found.base_name: File(source if remote else path, shown(source), found.size)}
        if found.type == fs.FileType.Directory:
            return _below(location.rstrip("/") + "/", mark + query, ["**"], hidden)
    if not wild:
        return {}
    pattern = unquote(wild[0]) if remote else wild[0]
    return _below(location[: wild.start()], mark + query, pattern.rstrip("/").split("/"), hidden)


def _refuse_versioned(system: fs.FileSystem, paths: Iterable[str]) -> None:
    """A table's log is beside its files, or above the folders of their partitions."""
    folders = sorted({re.sub(r"(/[^/]*=[^/]*)*/[^/]*$", "", path) for path in paths if path.endswith(".parquet")})
    for name, kind in _VERSIONED.items():
        for folder, found in zip(folders, system.get_file_info([f"{one}/{name}" for one in folders]), strict=True):
            if found.type == fs.FileType.Directory:
                raise InputError(
                    f"{folder}: is a {kind} table, whose files may still hold rows that were deleted or replaced. "
                    "Give it as table:NAME with --master, or in Python as a DataFrame."
                )


def _below(folder: str, query: str, pattern: list[str], hidden: tuple[str, ...]) -> dict[str, File]:
    system, root = locate((folder or ".") + query)
    matches, files = sorted(_matches(system, root, pattern, hidden), key=lambda found: found.path), {}
    _refuse_versioned(system, (found.path for found in matches))
    for found in matches:
        relative = found.path[len(root) :].lstrip("/")
        uri = folder + quote(relative) + query if is_uri(folder) else found.path
        pairs = [part.split("=", 1) for part in relative.split("/")[:-1] if "=" in part]
        partition = tuple((unquote(key), unquote(value)) for key, value in pairs)
        files[relative] = File(uri, shown(folder) + relative, found.size, partition)
    return files


def _matches(system: fs.FileSystem, folder: str, pattern: list[str], hidden: tuple[str, ...]) -> Iterator[fs.FileInfo]:
    """A folder that matches stands for all that is in it. A run is entered only for a table that the pattern names.

    fsspec's glob finds nothing in a folder such as `Reports [2024]`, and the standard library's reads only disks.
    """
    first, *rest = pattern
    listed = system.get_file_info(fs.FileSelector(folder, allow_not_found=True))
    suspect = first not in TABLES and any(found.base_name in (MANIFEST, UNFINISHED) for found in listed)
    if suspect and is_run(Location(folder, system, folder)) and not set(rest) & set(TABLES):
        log.info("Passed over the run in %s.", folder)
        return
    if first == "**" and rest:
        yield from _matches(system, folder, rest, hidden)
    for found in listed:
        is_hidden = found.base_name.startswith(hidden) and found.base_name[0] != first[:1]
        if is_hidden or not fnmatchcase(found.base_name, first):
            continue
        if found.type == fs.FileType.Directory:
            yield from _matches(system, found.path, pattern if first == "**" else rest or ["**"], hidden)
        elif found.is_file and not rest:
            yield found


def _tables_among(files: list[File], source: str) -> list[File]:
    others = [file for file in files if file.extension not in FORMATS]
    if len(others) == len(files):
        return files
    if others:
        log.warning("%s: passed over %d files not named as tables, such as %s.", source, len(others), others[0].label)
    return [file for file in files if file.extension in FORMATS]
