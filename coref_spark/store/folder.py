"""The file operations of the store, alike on a disk and in an object store."""

import json
import os
import uuid
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from pyarrow import fs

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

    def read_json(self) -> dict[str, Any] | None:
        """The object in the file: None if there is no file, and an empty one if it holds anything else."""
        try:
            if not self.is_file():
                return None
            with self.system.open_input_stream(self.path, compression=None) as file:
                content = json.loads(file.read())
        except FileNotFoundError:
            return None
        except ValueError:
            return {}
        return content if isinstance(content, dict) else {}

    def write_json(self, content: dict[str, Any]) -> None:
        self.write((json.dumps(content, indent=2) + "\n").encode())

    def write(self, content: bytes) -> None:
        """Replace the file atomically. A crash may leave a temporary file, so use only in folders that get cleared."""
        target = replace(self, path=f"{self.path}.{uuid.uuid4().hex[:8]}.tmp") if self.can_rename else self
        target.overwrite(content)
        if self.is_local:
            sync(target.path)
        if self.can_rename:
            target.move_file(self)

    def overwrite(self, content: bytes) -> None:
        with self.system.open_output_stream(self.path, compression=None) as file:
            file.write(content)

    def move_file(self, target: "Location") -> None:
        move_file(self.system, self.path, target.path)


def sync(path: str) -> None:
    """Have a local file reach the disk, so that it outlasts a power cut."""
    with open(path, "rb+") as file:
        os.fsync(file.fileno())
