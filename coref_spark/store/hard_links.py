"""Tables that pass from one run to the next without being read."""

import os
from contextlib import suppress

from pyarrow import fs

from coref_spark.store import RunFolder
from coref_spark.store.folder import Location


def link_table(run: RunFolder, name: str, uri: str) -> None:
    """Put a table's files beside any at `uri`: as hard links where a disk allows, which outlive the old run."""
    source, target = Location.at(run.table(name)), Location.at(uri)
    target.create()
    for number, file in enumerate(file for file in run.manifest["files"][name] if file.endswith(".parquet")):
        old, new = source / file, target / f"kept-{number:05}.parquet"
        if old.is_local and new.is_local:
            with suppress(OSError):
                os.link(old.path, new.path)
                continue
        fs.copy_files(old.path, new.path, source_filesystem=old.system, destination_filesystem=new.system)
