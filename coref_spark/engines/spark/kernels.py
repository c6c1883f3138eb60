"""Sending the driver's compiled kernels to executors, each of which would otherwise spend a minute compiling them.

The archive is named after the platform that it was compiled for. An executor of another finds no archive, and compiles.
"""

import hashlib
import os
import sys
import tempfile
import threading
import zipfile
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.registry import cpu_target

from coref_spark.kernels.compiler import cache_folder, source_digest

_SENDING = threading.Lock()


def send_kernels(context: Any) -> None:
    """Send the archive once for each SparkContext, which serves the file to every executor that it has or will have."""
    with _SENDING:
        if not any(file.endswith(archive_name()) for file in context.listFiles):
            context.addFile(packed_kernels(Path(tempfile.mkdtemp(dir=context._temp_dir))))


def packed_kernels(folder: Path) -> str:
    """An archive of what this machine has compiled from the present source."""
    with zipfile.ZipFile(folder / archive_name(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for module in filter(_is_current, cached.glob("coref_spark.*") if (cached := cache_folder()) else ()):
            for file in module.glob("*.nb[ic]"):
                archive.writestr(f"{module.name}/{file.name}", file.read_bytes())
    return str(folder / archive_name())


@cache
def receive_kernels() -> None:
    """Unpack the driver's kernels in a Python worker, before its first task."""
    from pyspark import SparkFiles  # Spark Connect's own client lacks it

    if cached := cache_folder():
        unpack_kernels(Path(SparkFiles.getRootDirectory()), cached)


def unpack_kernels(received: Path, cached: Path) -> None:
    """A module's files come all together or not at all: its index must never point into another machine's files."""
    with suppress(OSError), zipfile.ZipFile(received / archive_name()) as archive:  # failing costs a compilation
        missing = [name for name in archive.namelist() if not (cached / name).parent.exists()]
        with tempfile.TemporaryDirectory(dir=cached) as folder:
            archive.extractall(folder, missing)
            for module in os.listdir(folder):
                with suppress(OSError):  # another worker was quicker
                    os.rename(Path(folder, module), cached / module)


def archive_name() -> str:
    processor = cpu_target.target_context.codegen().magic_tuple()
    platform = repr((processor, sys.implementation.cache_tag, numba.__version__, np.__version__))
    return f"coref-spark-kernels-{hashlib.sha256(platform.encode()).hexdigest()[:16]}.zip"


def _is_current(folder: Path) -> bool:
    module, _, digest = folder.name.rpartition("-")
    try:
        import_module(module)
    except ImportError:  # another release had it
        return False
    return source_digest(module) == digest
