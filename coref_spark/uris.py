"""Paths and URIs as Arrow file systems."""

import os
import re

import pyarrow as pa
from pyarrow import fs

from coref_spark.errors import InputError

_HADOOP_S3 = re.compile(r"^s3[an]://")


def locate(uri: str) -> tuple[fs.FileSystem, str]:
    """The file system that holds `uri`, and the path within it."""
    if "://" not in uri:
        return fs.LocalFileSystem(), absolute(uri)
    try:
        system, path = fs.FileSystem.from_uri(_HADOOP_S3.sub("s3://", uri))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(f"{shown(uri)}: not a path, nor a file, s3, gs, abfs or hdfs URI that can be read.") from error
    return system, path.rstrip("/") or "/"


def child(uri: str, *names: str) -> str:
    """The URI of something inside a folder. Options after a `?`, such as an S3 endpoint, stay at the end."""
    folder, mark, options = uri.partition("?") if "://" in uri else (uri, "", "")
    return "/".join([folder.rstrip("/"), *names]) + mark + options


def absolute(uri: str) -> str:
    """The same place, for a process with another working directory."""
    return uri if "://" in uri else os.path.abspath(os.path.expanduser(uri))


def shown(uri: str) -> str:
    """The URI without the credentials and options that it may carry, for messages and manifests."""
    return re.sub(r"://[^/]*:[^/]*@", "://", uri.partition("?")[0]) if "://" in uri else uri


def contains(folder: str, uri: str) -> bool:
    """Whether `uri` is `folder`, or lies somewhere inside it."""
    (outer_system, outer), (inner_system, inner) = locate(folder), locate(uri)
    if outer_system.type_name != inner_system.type_name:
        return False
    if outer_system.type_name == "local":
        outer, inner = (os.path.realpath(path).replace(os.sep, "/") for path in (outer, inner))
    return f"{inner}/".startswith(f"{outer.rstrip('/')}/")
