"""A finished run, and the checks that it is whole."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec

from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.store.checksums import Checksums, file_checksums, manifest_checksum
from coref_spark.store.folder import Listing, Location
from coref_spark.uris import contains, shown, slashed

FORMAT_VERSION = 3
MANIFEST = "manifest.json"
UNFINISHED = "_unfinished"
"""All that a writer keeps while it works. Its `tables` hold the new run until that is whole."""
STAGED = f"{UNFINISHED}/tables"
EXTRACTED = "extracted"
"""Within UNFINISHED, the names that were found in documents. They hold for any run, and stay until one is whole."""
TABLES = ("assignments", "entities", "tree", "mentions", "constraints", "lineage", "forest", "statistics")
CHANGE_TABLES = ("changes", "moves", "former_entities", "withdrawn")
"""Only a run that took its ids from another has these tables."""
SOURCES = "sources"
"""Only a run that was made from documents has this table of them."""
_OTHER_TABLES = ("links", "answers", SOURCES, "edges", "given", "given_left", "given_right")


class _Contents(msgspec.Struct):
    """What the store itself reads in a manifest."""

    format_version: int
    files: dict[str, Listing]
    checksums: dict[str, Checksums] | None = None
    checksum: str | None = None


@dataclass(frozen=True)
class RunFolder:
    uri: str
    manifest: dict[str, Any]
    tables: dict[str, str]
    """The URI of each table, unchecked."""
    _verified: set[str] = field(default_factory=set, compare=False, repr=False)

    @property
    def is_current(self) -> bool:
        """If not, `migration.py` says how it differs."""
        return bool(self.manifest["format_version"] == FORMAT_VERSION)

    def checksums(self, name: str) -> Checksums:
        """Empty for a run of format 1, which has no checksums."""
        return dict(self.manifest.get("checksums", {}).get(name, {}))

    def table(self, name: str, engine: Engine | None = None) -> str:
        """The URI of a table. Its bytes are checked when it is first asked for, so an unused one costs nothing."""
        if name not in self.tables:
            raise InputError(f"{Location.at(self.uri)} has no table {name!r}. It has: {', '.join(self.tables)}.")
        if name not in self._verified and (written := self.checksums(name)):
            found = file_checksums(Location.at(self.tables[name]), self.manifest["files"][name], engine)
            if changed := [file for file in written if found.get(file) != written[file]]:
                raise _damaged(self.uri, f"{name}/{changed[0]} does not hold the bytes that were written")
            self._verified.add(name)
        return self.tables[name]

    def read(self, engine: Engine, name: str) -> Dataset:
        return engine.read_parquet(self.table(name, engine))

    def check_outside(self, out: str) -> None:
        if contains(self.uri, out):
            raise InputError(f"{shown(out)}: lies inside the run, which is never changed. Write it elsewhere.")


def open_run(uri: str) -> RunFolder:
    """The run at `uri`, unless it is unfinished, damaged or of a newer format."""
    folder = Location.at(uri)
    if not folder.exists() or folder.is_file():
        raise InputError(f"{folder}: no such folder. Give the --out of a finished resolve, link or update.")
    manifest, in_transit = (folder / MANIFEST).read_json(), False
    if manifest is None:
        manifest, in_transit = (folder / STAGED / MANIFEST).read_json(), True
    if manifest is None and (folder / UNFINISHED).exists():
        raise InputError(f"{folder} is an unfinished run. Repeat the command that began it, and it will resume.")
    if manifest is None:
        raise InputError(f"{folder} has no {MANIFEST}, so it is not a finished run. Give the --out of one.")
    _check_format(folder, manifest)
    tables = {}
    for name, listing in manifest["files"].items():
        staged = folder / STAGED / name
        table = staged if in_transit and staged.exists() else folder / name
        if fault := damage(table, listing):
            raise _damaged(uri, f"{name}/{fault}")
        tables[name] = table.uri
    return RunFolder(uri, manifest, tables)


def check_outside_runs(uri: str) -> None:
    """Refuse to write to a run's manifest, or to or within one of its tables, whichever run that is."""
    target = Location.at(uri)
    names = (slashed(os.path.realpath(target.path)) if target.is_local else target.path).split("/")
    for depth, name in enumerate(names):
        if depth and name in (*TABLES, *CHANGE_TABLES, *_OTHER_TABLES, MANIFEST, UNFINISHED):
            folder = Location(path := "/".join(names[:depth]), target.system, path)
            if is_run(folder):
                raise InputError(f"{target} lies inside the run {folder}, and would damage it. Write it elsewhere.")


def is_run(folder: Location) -> bool:
    with suppress(OSError):  # one may write below a folder that one may not read
        return (folder / UNFINISHED).exists() or "assignments" in table_names((folder / MANIFEST).read_json())
    return False


def table_names(manifest: dict[str, Any] | None) -> list[str]:
    """The tables that a manifest lists. It is untrusted, so names that lead out of the folder are dropped."""
    files = (manifest or {}).get("files")
    if not isinstance(files, dict):
        return []
    return [name for name in files if name.isidentifier() and name != UNFINISHED and isinstance(files[name], dict)]


def damage(table: Location, listing: Listing) -> str | None:
    """How the files of a table differ from those that were written."""
    found = {} if table.is_file() else table.listing()
    for name, size in listing.items():
        if name not in found:
            return f"{name} is missing"
        if found[name] != size:
            return f"{name} has {found[name]:,} bytes and was written with {size:,}"
    strays = [name for name in found if name.endswith(".parquet") and name not in listing]
    return f"{strays[0]} does not belong to the run" if strays else None


def _check_format(folder: Location, manifest: dict[str, Any]) -> None:
    version = manifest.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{folder} has format version {version}, and this coref-spark reads up to {FORMAT_VERSION}. "
            "Upgrade coref-spark."
        )
    try:
        contents = msgspec.convert(manifest, _Contents)
    except msgspec.ValidationError as error:
        raise _damaged((folder / MANIFEST).uri, f"it is not a run's manifest ({error})") from None
    if table_names(manifest) != list(contents.files):
        raise _damaged((folder / MANIFEST).uri, "it lists a table that no run has")
    is_sealed = contents.format_version > 1 or contents.checksum or contents.checksums
    if is_sealed and contents.checksum != manifest_checksum(manifest):
        raise _damaged((folder / MANIFEST).uri, "it was changed after it was written")


def _damaged(uri: str, fault: str) -> InputError:
    return InputError(f"{shown(uri)} is damaged: {fault}. Restore it from a copy, or resolve again.")
