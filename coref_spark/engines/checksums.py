"""Reading a stored Parquet file, whose every page has a checksum."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from coref_spark.errors import InputError

_REMOTE_FAILURE = re.compile(r"AWS Error|google::cloud|Azure Error")
"""Arrow raises a bare OSError both for bad bytes and for an object store that fails."""


@contextmanager
def verified(system: fs.FileSystem, path: str, footer: pq.FileMetaData | None = None) -> Iterator[pq.ParquetFile]:
    """The open file, which is refused as soon as a page that is read turns out to be damaged."""
    try:
        with pq.ParquetFile(path, metadata=footer, filesystem=system, page_checksum_verification=True) as file:
            if footer is None:
                _check_counts(file.metadata)
            yield file
    except (OSError, pa.ArrowInvalid, pa.ArrowNotImplementedError, KeyError, UnicodeDecodeError) as error:
        if getattr(error, "errno", None) or isinstance(error, FileNotFoundError) or _REMOTE_FAILURE.search(str(error)):
            raise
        raise InputError(
            f"{path} is damaged: its bytes are not those that were written. "
            "Restore the run from a copy, or resolve again into a new folder."
        ) from error


def read_footer(system: fs.FileSystem, path: str) -> pq.FileMetaData:
    with verified(system, path) as file:
        return file.metadata


def _check_counts(footer: pq.FileMetaData) -> None:
    """The footer has no checksum, and a lowered count of rows would drop the rest in silence."""
    if sum(footer.row_group(group).num_rows for group in range(footer.num_row_groups)) != footer.num_rows:
        raise pa.ArrowInvalid("the row groups do not add up")
