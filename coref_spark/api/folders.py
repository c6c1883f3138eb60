"""Where a run is written: at `out`, or else in a temporary folder."""

import os
import shutil
import tempfile
import weakref

from coref_spark.api.arguments import Path, path_of
from coref_spark.api.frames import Frames
from coref_spark.errors import InputError
from coref_spark.uris import absolute


class Folder:
    """A temporary folder is deleted once nothing refers to this object."""

    def __init__(self, out: Path | None, frames: Frames) -> None:
        self.uri = self._temporary(frames) if out is None else absolute(path_of(out, "out"))

    def _temporary(self, frames: Frames) -> str:
        if frames.session and not frames.on_spark().is_on_one_machine:
            raise InputError(
                "The session's executors may not reach a temporary folder of this machine. "
                "Give out= (in a Pipeline, workDir) a folder on a shared file system, or a URI such as s3://bucket/run."
            )
        folder = tempfile.mkdtemp(prefix="coref-spark-")
        # A Spark DataFrame reads the files whenever it is used, which may be long after its Run has gone.
        weakref.finalize(frames.session if frames.kind == "spark" else self, _delete, folder, os.getpid())
        return os.path.join(folder, "run")


def _delete(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked process inherits the finalizer
        shutil.rmtree(folder, ignore_errors=True)
