"""Paths and URIs as Arrow file systems, and the few operations in which those differ."""

import os
import re
import string
from urllib.parse import quote

import pyarrow as pa
from pyarrow import fs

from coref_spark.errors import CREDENTIALS, InputError, without_secrets

DBFS = "/dbfs"
"""Where Databricks mounts its file system."""
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")
"""A scheme has at least two letters, since `C:/` is a drive."""


def is_uri(text: str) -> bool:
    return bool(_SCHEME.match(text))


def locate(uri: str) -> tuple[fs.FileSystem, str]:
    """The file system that holds `uri`, and the path within it. Paths have forward slashes, also on Windows."""
    if not is_uri(uri):
        return fs.LocalFileSystem(), absolute(uri)
    try:
        system, path = fs.FileSystem.from_uri(_for_arrow(uri))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # Arrow's message quotes the password
        raise InputError(f"{shown(uri)}: not a path, nor a file, s3, gs, abfs or hdfs URI that can be read.") from None
    return system, path.rstrip("/") or "/"


def _for_arrow(uri: str) -> str:
    """Spark and Hadoop leave out an empty host, as in `file:/data`, and escape neither spaces nor accents."""
    scheme, _, rest = quote(escaped(uri), string.punctuation).partition(":")
    scheme = re.sub("^s3[an]$", "s3", scheme.lower())
    if scheme == "dbfs":
        path = "/" + rest.lstrip("/")
        if path.startswith("/Volumes/"):
            return f"file://{path}"
        if not os.path.isdir(DBFS):
            raise InputError(
                f"{shown(uri)}: DBFS is not mounted at {DBFS}. Give a /Volumes path, or the storage's URI."
            )
        return f"file://{DBFS}{path}"
    if rest.startswith("//"):
        return f"{scheme}:{rest}"
    if scheme not in ("file", "hdfs", "viewfs"):
        raise InputError(f"{shown(uri)}: a URI needs two slashes, as in {scheme}://. Put ./ before a local path.")
    return f"{scheme}://{rest}"


def escaped(uri: str) -> str:
    """The URI with its password escaped. Keys of S3 and Azure often hold a `/`, which would pass for a folder's."""
    if not (user := CREDENTIALS.match(uri)):
        return uri
    password = re.split("@(?=[^@/?]*(?:[/?]|$))", uri[user.end() :], maxsplit=1)[0]
    return user[0] + quote(password, "%") + uri[user.end() + len(password) :]


def child(uri: str, *names: str) -> str:
    """The URI of something inside a folder. Options after a `?`, such as an S3 endpoint, stay at the end."""
    folder, mark, options = escaped(uri).partition("?") if is_uri(uri) else (uri, "", "")
    return "/".join([folder.rstrip("/"), *names]) + mark + options


def slashed(path: str) -> str:
    return path.replace(os.sep, "/")


def absolute(uri: str) -> str:
    """The same location, for a process with another working directory."""
    return uri if is_uri(uri) else slashed(os.path.abspath(os.path.expanduser(uri)))


def shown(uri: str) -> str:
    """The URI without the credentials and options that it may carry, for messages and manifests."""
    return without_secrets(uri) if is_uri(uri) else uri


def contains(folder: str, uri: str) -> bool:
    """Whether `uri` is `folder`, or lies somewhere inside it."""
    (outer_system, outer), (inner_system, inner) = locate(folder), locate(uri)
    if outer_system.type_name != inner_system.type_name:
        return False
    if outer_system.type_name == "local":
        outer, inner = (slashed(os.path.normcase(os.path.realpath(path))) for path in (outer, inner))
    return f"{inner}/".startswith(f"{outer.rstrip('/')}/")


def has_folders(system: fs.FileSystem) -> bool:
    """An object store has only keys. It needs no folder made, and can rename none."""
    return system.type_name in ("local", "hdfs")


def make_folder(system: fs.FileSystem, path: str) -> None:
    """On S3, Arrow would ask for the bucket and mark every parent, which a role limited to a prefix may not do."""
    if has_folders(system):
        system.create_dir(path)


def move_file(system: fs.FileSystem, source: str, target: str) -> None:
    """Move a file, replacing any that is there. Azure's blob store has no move, and HDFS's refuses to replace."""
    if not has_folders(system):
        system.copy_file(source, target)
        system.delete_file(source)
        return
    if system.type_name == "hdfs" and system.get_file_info(target).is_file:
        system.delete_file(target)
    system.move(source, target)
