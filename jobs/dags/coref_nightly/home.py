"""The folder, on a disk or in an object store, that holds the inbox, the runs and the pointer."""

import hashlib
import json
import os
import re
import uuid
from contextlib import suppress
from typing import Any

from pyarrow import fs

HIDDEN = (".", "_", "~$")
"""As in coref-spark's readers."""


class RefusedError(Exception):
    """Trying again would not help: the message says what would."""


class Home:
    """Paths are relative to the folder. Arrow opens it, as in the Spark job, so the same URIs and credentials serve."""

    def __init__(self, uri: str) -> None:
        self._system, root = fs.FileSystem.from_uri(re.sub(r"^s3[an]://", "s3://", uri))
        self._root = root.rstrip("/")

    def exists(self, path: str) -> bool:
        return bool(self._system.get_file_info(self._full(path)).type != fs.FileType.NotFound)

    def names(self, folder: str = "") -> list[str]:
        listed = self._system.get_file_info(fs.FileSelector(self._full(folder), allow_not_found=True))
        return sorted(info.base_name for info in listed if not info.base_name.startswith(HIDDEN))

    def files(self, path: str) -> dict[str, tuple[int, int]]:
        """The size and time of each file below a folder, by its path there. A file itself has the path ""."""
        found = self._system.get_file_info(full := self._full(path))
        selector = fs.FileSelector(full, allow_not_found=True, recursive=True)
        listed = [found] if found.is_file else self._system.get_file_info(selector)
        files = {info.path[len(full) + 1 :]: (info.size, info.mtime_ns) for info in listed if info.is_file}
        return {name: files[name] for name in files if not any(part.startswith(HIDDEN) for part in name.split("/"))}

    def read(self, path: str) -> dict[str, Any] | None:
        if not self.exists(path):
            return None
        with self._system.open_input_stream(self._full(path)) as file, suppress(ValueError):
            if isinstance(content := json.loads(file.read()), dict) and content:
                return content
        raise RefusedError(f"{self._full(path)} is damaged. Restore it from a copy.")

    def write(self, path: str, content: dict[str, Any]) -> None:
        """Replace the file in one step, as an object store does by itself. On HDFS it is absent for a moment."""
        target, renames = self._full(path), self._system.type_name in ("local", "hdfs")
        draft = f"{os.path.dirname(target)}/.{uuid.uuid4().hex}.tmp" if renames else target
        if renames:
            self._system.create_dir(os.path.dirname(target))
        with self._system.open_output_stream(draft) as file:
            file.write(json.dumps(content, indent=2).encode() + b"\n")
        if self._system.type_name == "local":
            with open(draft, "rb+") as written:
                os.fsync(written.fileno())
        if self._system.type_name == "hdfs":  # its rename refuses to replace
            self.delete(path)
        if renames:
            self._system.move(draft, target)

    def delete(self, path: str) -> None:
        if self._system.get_file_info(self._full(path)).is_file:
            self._system.delete_file(self._full(path))
        elif self.exists(path):
            self._system.delete_dir(self._full(path))

    def _full(self, path: str) -> str:
        return f"{self._root}/{path}".rstrip("/")


def stamp(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]
