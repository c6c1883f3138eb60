"""A finished run, and the checks that it is whole."""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from coref_spark.errors import InputError
from coref_spark.store.folder import Listing, Location

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
UNFINISHED = "_unfinished"
"""All that a writer keeps while it works. Its `tables` hold the new run until that is whole."""
STAGED = f"{UNFINISHED}/tables"
TABLES = ("assignments", "entities", "tree", "mentions", "constraints", "lineage", "forest", "statistics")
"""Those of every run. Some have `changes` too."""


@dataclass(frozen=True)
class RunFolder:
    uri: str
    manifest: dict[str, Any]
    tables: dict[str, str]
    """The URI of each table."""

    def table(self, name: str) -> str:
        if name not in self.tables:
            raise InputError(f"{Location.at(self.uri)} has no table {name!r}. It has: {', '.join(self.tables)}.")
        return self.tables[name]


def open_run(uri: str) -> RunFolder:
    """The run at `uri`, unless it is unfinished, damaged or of a newer format."""
    folder = Location.at(uri)
    if not folder.exists() or folder.is_file():
        raise InputError(f"{folder}: no such folder. Give the --out of a finished resolve or update.")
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
            raise InputError(f"{folder} is damaged: {name}/{fault}. Restore it from a copy, or resolve again.")
        tables[name] = table.uri
    return RunFolder(uri, manifest, tables)


def check_outside_runs(uri: str) -> None:
    """Refuse to write to a run's manifest, or to or within one of its tables, whichever run that is."""
    place = Location.at(uri)
    names = (os.path.realpath(place.path).replace(os.sep, "/") if place.is_local else place.path).split("/")
    for depth, name in enumerate(names):
        if depth and name in (*TABLES, "changes", MANIFEST, UNFINISHED):
            folder = Location(path := "/".join(names[:depth]), place.system, path)
            if _is_run(folder):
                raise InputError(f"{place} lies inside the run {folder}, and would damage it. Choose another place.")


def _is_run(folder: Location) -> bool:
    with suppress(OSError):  # one may write below a folder that one may not read
        return (folder / UNFINISHED).exists() or "forest" in table_names((folder / MANIFEST).read_json())
    return False


def table_names(manifest: dict[str, Any] | None) -> list[str]:
    """The tables that a manifest lists. It may be anyone's, so no name that leads out of the folder is believed."""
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
    files = manifest.get("files")
    if not isinstance(version, int) or not isinstance(files, dict) or table_names(manifest) != list(files):
        raise InputError(
            f"{folder / MANIFEST} is damaged, or is not a run's manifest. Restore it from a copy, or resolve again."
        )
