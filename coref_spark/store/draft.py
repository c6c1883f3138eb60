"""A run that is being written: who may write it, its checkpoints, and how it becomes whole."""

import json
import logging
import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from pyarrow import fs

from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.store.checksums import Checksums, file_checksums, manifest_checksum
from coref_spark.store.folder import Listing, Location, sync
from coref_spark.store.lock import WRITERS, Lease, acquire
from coref_spark.store.publish import RETIRED, publish
from coref_spark.store.run import (
    EXTRACTED,
    FORMAT_VERSION,
    MANIFEST,
    STAGED,
    UNFINISHED,
    RunFolder,
    check_outside_runs,
    damage,
    open_run,
)
from coref_spark.uris import contains, shown

log = logging.getLogger(__name__)
FINGERPRINT = "fingerprint.json"
MARKER, CHECKPOINTS = "checkpoint.json", "checkpoints"
SHOWN_CHANGES = 5


class Draft:
    """Datasets that read its tables, checkpoints or scratch are invalid after `finish`. Then use `open_run`."""

    def __init__(self, folder: Location, fingerprint: dict[str, Any], lock: Lease | None) -> None:
        self._folder, self._work, self._fingerprint, self._lock = folder, folder / UNFINISHED, fingerprint, lock
        self.finished = lock is None
        """Whether the run is whole. If it is from the start, there is nothing to do."""
        self.scratch = (self._work / "scratch").absolute_uri
        self._inherited: dict[str, Checksums] = {}
        self._held: dict[str, dict[str, Any]] = {}

    def table(self, name: str) -> str:
        """Where to write a table. If there is a checkpoint to resume from, tables written before it are kept too."""
        self._check()
        return (self._folder / STAGED / name).absolute_uri

    def hand_on(self, run: RunFolder, name: str) -> None:
        """Add the files of an earlier run's table to this one's, unread: as hard links where a disk allows.

        They keep their checksums, so damage that they already had still shows.
        """
        source, target, checksums = Location.at(run.tables[name]), Location.at(self.table(name)), run.checksums(name)
        target.create()
        for number, file in enumerate(file for file in run.manifest["files"][name] if file.endswith(".parquet")):
            _link_or_copy(source / file, target / (kept := f"kept-{number:05}.parquet"))
            if file in checksums:
                self._inherited.setdefault(name, {})[kept] = checksums[file]

    def hold(self, name: str, dataset: Dataset) -> Dataset:
        """Write rows that a checkpoint can then name."""
        self._check()
        folder = f"{name}-{uuid.uuid4().hex[:8]}"
        written = dataset.mapped().write((self._work / CHECKPOINTS / folder).absolute_uri, compress=False)
        self._held[name] = {"folder": folder, "files": (self._work / CHECKPOINTS / folder).listing()}
        return written

    def checkpoint(self, names: Sequence[str], state: dict[str, Any]) -> None:
        """Save what to resume from: held rows, and JSON. Any other held rows are deleted, and so are their datasets."""
        self._check()
        self._held = {name: self._held[name] for name in names}
        (self._work / MARKER).write_json({"held": list(self._held.items()), "state": state})
        for other in set((self._work / CHECKPOINTS).names()) - {held["folder"] for held in self._held.values()}:
            (self._work / CHECKPOINTS / other).delete()

    def resume(self, engine: Engine) -> tuple[dict[str, Dataset], dict[str, Any]] | None:
        """The rows that the last checkpoint names, in its order, and its state."""
        marker = (self._work / MARKER).read_json()
        if not marker:
            return None
        folders = {name: self._work / CHECKPOINTS / held["folder"] for name, held in marker["held"]}
        for name, held in marker["held"]:
            if fault := damage(folders[name], held["files"]):
                log.warning("The checkpoint in %s is damaged (%s), so the run starts again.", self._folder, fault)
                return None
        self._held = dict(marker["held"])
        return {name: engine.read_parquet(folder.absolute_uri) for name, folder in folders.items()}, marker["state"]

    def finish(self, manifest: dict[str, Any], engine: Engine | None = None) -> None:
        """Make the written tables the run."""
        self._check()
        staged = self._folder / STAGED
        files = {name: (staged / name).listing() for name in staged.names() if name.isidentifier()}
        if staged.is_local and (self._folder / MANIFEST).exists():
            for name in staged.listing():
                sync((staged / name).path)
        checksums = {name: self._checksums(name, listing, engine) for name, listing in files.items()}
        manifest = {"format_version": FORMAT_VERSION, **manifest, "fingerprint": self._fingerprint}
        manifest |= {"files": files, "checksums": checksums}
        self._check()
        (staged / MANIFEST).write_json(manifest | {"checksum": manifest_checksum(manifest)})
        publish(self._folder)
        self.finished = True
        with suppress(PermissionError):  # Windows deletes no file that is still mapped; the next writer will
            _clear(self._work)
            (self._work / EXTRACTED).delete()

    def _checksums(self, name: str, listing: Listing, engine: Engine | None) -> Checksums:
        inherited = self._inherited.get(name, {})
        new = {file: size for file, size in listing.items() if file not in inherited}
        return inherited | file_checksums(self._folder / STAGED / name, new, engine)

    def _check(self) -> None:
        if self.finished or self._lock is None:
            raise RuntimeError(f"{self._folder} is finished and must not be written")
        self._lock.check()


def _link_or_copy(old: Location, new: Location) -> None:
    if old.is_local and new.is_local:
        with suppress(OSError):
            os.link(old.path, new.path)
            return
    fs.copy_files(old.path, new.path, source_filesystem=old.system, destination_filesystem=new.system)


@contextmanager
def open_draft(out: str, fingerprint: dict[str, Any], overwrite: bool, inputs: Sequence[str] = ()) -> Iterator[Draft]:
    """Become the one writer of `out`. The fingerprint holds, as JSON, all that decides the result."""
    folder, fingerprint = Location.at(out), json.loads(json.dumps(fingerprint))
    check_place(folder, inputs)
    if not (folder / UNFINISHED).exists() and _is_finished(folder, fingerprint, overwrite):
        yield Draft(folder, fingerprint, None)
        return
    with _locked(folder) as lock:
        _complete_interrupted_move(folder)
        if _is_finished(folder, fingerprint, overwrite):
            yield Draft(folder, fingerprint, None)
            return
        try:
            _begin(folder, fingerprint)
            yield Draft(folder, fingerprint, lock)
        finally:
            with suppress(Exception):  # it must not hide the failure that it cleans up after
                lock.check()
                _keep_only_what_resumes(folder)


def check_place(folder: Location, inputs: Sequence[str]) -> None:
    """Refuse a place where no run may be written, even with --overwrite."""
    for source in inputs:
        if contains(folder.uri, source):
            raise InputError(f"--out {folder} holds the input {shown(source)}. Choose a folder of its own for the run.")
    check_outside_runs(folder.uri)
    if folder.is_file():
        raise InputError(f"--out {folder} is a file, and a run is a folder. Remove the file, or choose another --out.")


@contextmanager
def _locked(folder: Location) -> Iterator[Lease]:
    is_new = not folder.exists()
    try:
        folder.create()
    except (PermissionError, NotADirectoryError, FileExistsError) as error:
        raise InputError(f"--out {folder} cannot be created: {error}. Choose another --out.") from error
    lock = acquire(folder)
    try:
        yield lock
    finally:
        lock.release()
        if is_new and folder.is_local:
            with suppress(OSError):  # rmdir fails unless the folder is empty
                os.rmdir(folder.path)


def _is_finished(folder: Location, fingerprint: dict[str, Any], overwrite: bool) -> bool:
    """Whether this very run is there already. Refuses whatever else is in the way, unless it may be overwritten."""
    if overwrite:
        return False
    cure = "Add --overwrite to replace it, or choose another --out."
    if (folder / MANIFEST).exists():
        try:
            run = open_run(folder.uri)
            if (earlier := run.manifest.get("fingerprint", {})) == fingerprint:
                for name in run.tables:
                    run.table(name)
        except InputError as error:
            raise InputError(f"{error} {cure}") from None
        if earlier != fingerprint:
            raise InputError(f"{folder} holds a finished run that differs in {_changes(earlier, fingerprint)}. {cure}")
        return True
    earlier = (folder / UNFINISHED / FINGERPRINT).read_json()
    if earlier and earlier != fingerprint:
        raise InputError(f"{folder} holds an unfinished run that differs in {_changes(earlier, fingerprint)}. {cure}")
    if not earlier and (others := [name for name in folder.names() if name != UNFINISHED]):
        raise InputError(
            f"{folder} is not a run, and is not empty: it holds {others[0]}. "
            "Add --overwrite to write there all the same, or choose another --out."
        )
    return False


def _changes(earlier: dict[str, Any], now: dict[str, Any]) -> str:
    """The keys that differ, with the keys under them: `seed, settings (chain (steps))`."""
    changes = []
    for key in sorted({*earlier, *now}):
        if (before := earlier.get(key)) != (after := now.get(key)) or (key in earlier) != (key in now):
            nested = isinstance(before, dict) and isinstance(after, dict)
            changes.append(f"{key} ({_changes(earlier[key], now[key])})" if nested else key)
    return ", ".join(changes[:SHOWN_CHANGES]) + (", ..." if len(changes) > SHOWN_CHANGES else "")


def _complete_interrupted_move(folder: Location) -> None:
    work = folder / UNFINISHED
    publish(folder)
    if (folder / MANIFEST).exists() and ((work / RETIRED).exists() or not (work / MARKER).exists()):
        _clear(work)


def _begin(folder: Location, fingerprint: dict[str, Any]) -> None:
    work = folder / UNFINISHED
    if (work / FINGERPRINT).read_json() != fingerprint or not (work / MARKER).exists():
        _clear(work)
    (work / "scratch").delete()
    (folder / STAGED).create()
    (work / FINGERPRINT).write_json(fingerprint)


def _keep_only_what_resumes(folder: Location) -> None:
    work = folder / UNFINISHED
    (work / "scratch").delete()
    if not (work / MARKER).exists() and not (folder / STAGED / MANIFEST).exists():
        _clear(work)


def _clear(work: Location) -> None:
    """Delete the marker first, so that after an interruption nothing points at a partial checkpoint."""
    for name in [MARKER, FINGERPRINT, *work.names()]:
        if name not in (WRITERS, EXTRACTED):
            (work / name).delete()
