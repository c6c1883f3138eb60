"""The function that finds mentions in documents."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from coref_spark.api.arguments import Columns, Config, Frame, Path, is_path, path_of, settings_of
from coref_spark.api.frames import Frames, closing_engines
from coref_spark.api.tables import source_of, table_of
from coref_spark.errors import InputError
from coref_spark.tables.headers import DOCUMENT_TEXT
from coref_spark.workflows import extract as extracting

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


@closing_engines()
def extract(
    documents: Path | Frame,
    *,
    out: Path | None = None,
    pattern: str | None = None,
    names: Path | Iterable[str] | None = None,
    ner: Path | None = None,
    links: bool = False,
    spans: str | None = None,
    types: str | Iterable[str] = (),
    columns: Columns = None,
    config: Config = None,
    overwrite: bool = False,
    spark: SparkSession | None = None,
) -> Frame:
    """The mentions in files, or in a table with a column of `text`. With `out`, they are written to that file too."""
    settings, frames = settings_of(config, columns, also=[DOCUMENT_TEXT]), Frames.like(documents, spark=spark)
    kinds = types.replace(",", " ").split() if isinstance(types, str) else list(types)
    model = None if ner is None else path_of(ner, "ner")
    options = extracting.MethodOptions(pattern, _names(names), model, links, spans, kinds)
    engine = frames.engine(settings.spark)
    source = source_of(engine, table_of(documents, "documents"), "documents")
    file = None if out is None else path_of(out, "out")
    return frames.from_dataset(extracting.extract(engine, source, options, settings, file, overwrite).rows)


def _names(names: Any) -> str | tuple[str, ...] | None:
    if names is None:
        return None
    if is_path(names):
        return path_of(names, "names")
    if not (distinct := {name.strip() for name in names if isinstance(name, str)} - {""}):
        raise InputError("names holds no text. Give a list of names, or the path of a file of them.")
    return tuple(sorted(distinct))
