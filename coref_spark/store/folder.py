"""The file operations of the store, alike on a disk and in an object store."""

import json
import os
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec
from filelock import lock_descriptor
from pyarrow import fs

from coref_spark.errors import InputError
from coref_spark.uris import absolute, child, has_folders, locate, make_folder, move_file, shown

Listing = dict[str, int]
"""The size of each file, by its path within a folder."""


@dataclass(frozen=True)
class Location:
    """A file or folder, which need not exist."""

    uri: str
    system: fs.FileSystem
    path: str

    @classmethod
    def at(cls, uri: str) -> "Location":
        return cls(uri, *locate(uri))

    def __truediv__(self, name: str) -> "Location":
        return Location(child(self.uri, name), self.system, f"{self.path}/{name}")

    def __str__(self) -> str:
        return shown(self.uri)

    @property
    def absolute_uri(self) -> str:
        return absolute(self.uri)

    @property
    def is_local(self) -> bool:
        return self.system.type_name == "local"

    @property
    def can_rename(self) -> bool:
        return has_folders(self.system)

    def exists(self) -> bool:
        return bool(self.system.get_file_info(self.path).type != fs.FileType.NotFound)

    def is_file(self) -> bool:
        return bool(self.system.get_file_info(self.path).is_file)

    def size(self) -> int | None:
        return self.system.get_file_info(self.path).size

    def names(self) -> list[str]:
        listed = self.system.get_file_info(fs.FileSelector(self.path, allow_not_found=True))
        return sorted(info.base_name for info in listed)

    def listing(self) -> Listing:
        """Leaves out the temporary file of a task that ran twice, which may appear after its table is whole."""
        listed = self.system.get_file_info(fs.FileSelector(self.path, allow_not_found=True, recursive=True))
        files = [info for info in listed if info.is_file and not fnmatchcase(info.base_name, "_*.tmp")]
        return dict(sorted((info.path[len(self.path) + 1 :], info.size) for info in files))

    def create(self) -> None:
        make_folder(self.system, self.path)

    def delete(self) -> None:
        with suppress(FileNotFoundError):
            if self.is_file() or (self.is_local and os.path.islink(self.path)):
                self.system.delete_file(self.path)
            elif self.exists():
                self.system.delete_dir(self.path)

    def read(self) -> bytes:
        with self.system.open_input_stream(self.path, compression=None) as file:
            return bytes(file.read())

    def read_json(self) -> dict[str, Any] | None:
        """The object in the file: None if there is no file, and an empty one if it holds anything else."""
        try:
            if not self.is_file():
                return None
            content = json.loads(self.read())
        except FileNotFoundError:
            return None
        except ValueError:
            return {}
        return content if isinstance(content, dict) else {}

    def write_json(self, content: dict[str, Any]) -> None:
        self.write(msgspec.json.format(json.dumps(content).encode()) + b"\n")

    def write(self, content: bytes) -> None:
        """Replace a small file atomically. In an object store, one request does that."""
        if self.can_rename:
            with self.replacing() as file:
                file.write(content)
        else:
            self.overwrite(content)

    def replacing(self) -> AbstractContextManager[IO[bytes]]:
        """A file to fill, which takes this name if the block ends well. A failure or a kill leaves what was there."""
        if self.exists() and not self.is_file():
            raise InputError(f"{self} is a folder. Give --out the name of a file.")
        return _renamed(Path(self.path)) if self.is_local else _uploaded(self)

    def overwrite(self, content: bytes) -> None:
        with self.system.open_output_stream(self.path, compression=None) as file:
            file.write(content)

    def move_file(self, target: "Location") -> None:
        move_file(self.system, self.path, target.path)


def sync(path: str) -> None:
    """Have a local file reach the disk, so that it outlasts a power cut."""
    with open(path, "rb+") as file:
        os.fsync(file.fileno())


def write_atomically(uri: str, content: str | bytes) -> None:
    with Location.at(uri).replacing() as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def _renamed(target: Path) -> Iterator[IO[bytes]]:
    """The partial file is locked while it is written, which tells it from one that a killed writer of it left."""
    target.parent.mkdir(parents=True, exist_ok=True)
    stem = f".{zlib.crc32(os.fsencode(target.name)):08x}-"
    for other in target.parent.glob(f"{stem}*.partial"):
        with suppress(OSError):
            with other.open("rb+") as left:
                is_abandoned = lock_descriptor(left.fileno(), blocking=False)
            if is_abandoned:
                other.unlink()
    partial = target.parent / f"{stem}{uuid.uuid4().hex}.partial"
    try:
        with partial.open("xb") as file:
            with suppress(OSError):  # where there are no locks, nobody can take it for abandoned either
                lock_descriptor(file.fileno())
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)  # Windows renames no open file
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _uploaded(target: Location) -> Iterator[IO[bytes]]:
    """Arrow commits even an upload that was cut short, so the upload takes a temporary name until it is whole."""
    partial = f"{target.path}.{uuid.uuid4().hex[:8]}.tmp"
    with TemporaryFile() as file:
        yield file
        file.seek(0)
        try:
            with target.system.open_output_stream(partial, compression=None) as sink:
                shutil.copyfileobj(file, sink)
            move_file(target.system, partial, target.path)
        except BaseException:
            with suppress(OSError):
                target.system.delete_file(partial)
            raise
