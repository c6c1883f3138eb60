"""Writing one file for the user, so that a failure or a kill leaves whatever was there before."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from filelock import lock_descriptor

from coref_spark.errors import InputError
from coref_spark.store.folder import Location
from coref_spark.uris import move_file

_PARTIAL = f".{'[0-9a-f]' * 32}.partial"


def write_atomically(uri: str, content: str | bytes) -> None:
    with replacing(uri) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(uri: str) -> Iterator[IO[bytes]]:
    """A file to fill, which takes the name `uri` if the block ends well."""
    target = Location.at(uri)
    if target.exists() and not target.is_file():
        raise InputError(f"{target} is a folder. Give --out the name of a file.")
    with _renamed(Path(target.path)) if target.is_local else _uploaded(target) as file:
        yield file


@contextmanager
def _renamed(target: Path) -> Iterator[IO[bytes]]:
    """The partial file is locked while it is written, which tells it from that of a writer that was killed."""
    target.parent.mkdir(parents=True, exist_ok=True)
    for other in target.parent.glob(_PARTIAL):
        _delete_if_abandoned(other)
    partial = target.parent / f".{uuid.uuid4().hex}.partial"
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


def _delete_if_abandoned(partial: Path) -> None:
    with suppress(OSError):
        with partial.open("rb+") as file:
            abandoned = lock_descriptor(file.fileno(), blocking=False)
        if abandoned:
            partial.unlink()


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
