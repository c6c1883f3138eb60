"""The output folder of Microsoft GraphRAG."""

from contextlib import suppress

from coref_spark.graphs.graph import COMPANIONS
from coref_spark.store.folder import Location

_PREFIXES = ("", "create_final_")
"""Releases before 2.0 start their file names with `create_final_`."""


def graphrag_files(source: str) -> dict[str, str]:
    """The URI of each table, if `source` is such a folder or the project folder above it."""
    with suppress(OSError):  # reading it as a table says what is wrong with the path
        for folder in (Location.at(source), Location.at(source) / "output"):
            for prefix in _PREFIXES:
                files = {name: folder / f"{prefix}{name}.parquet" for name in ("entities", "relationships")}
                if all(file.exists() for file in files.values()):
                    files |= {name: folder / f"{prefix}{name}.parquet" for name in COMPANIONS}
                    return {name: file.uri for name, file in files.items() if file.exists()}
    return {}
