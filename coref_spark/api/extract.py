"""The function that finds mentions in documents."""

from collections.abc import Iterable
from typing import Any

from coref_spark.api.arguments import Columns, Config, Path, Session, is_path, optional_path, settings_of
from coref_spark.api.frames import Frames, closing_engines
from coref_spark.api.inputs import Inputs
from coref_spark.errors import InputError
from coref_spark.extraction import Method
from coref_spark.tables.headers import DOCUMENT_TEXT
from coref_spark.workflows import extract as extracting


@closing_engines()
def extract(
    documents: Any,
    *,
    out: Path | None = None,
    pattern: str | None = None,
    names: Path | Iterable[str] | None = None,
    ner: Path | None = None,
    links: bool = False,
    spans: str | None = None,
    types: str | Iterable[str] = (),
    counts: bool = False,
    columns: Columns = None,
    config: Config = None,
    overwrite: bool = False,
    spark: Session = None,
    master: str | None = None,
) -> Any:
    """The mentions in files, or in a table with a column of `text`. With `out`, they are written to that file too.

    With `counts`, only the numbers of `mentions`, `documents` and `documents_with_mentions` are returned, as a dict.
    """
    settings, frames = settings_of(config, columns, also=[DOCUMENT_TEXT]), Frames.like(documents, spark=spark)
    kinds = types.replace(",", " ").split() if isinstance(types, str) else list(types or ())
    options = Method(pattern, _names(names), optional_path(ner, "ner"), links, spans, kinds)
    inputs = Inputs(frames.engine(settings, master), settings)
    source = inputs.source(inputs.opened(documents, "documents"), "documents")
    found = extracting.extract(inputs.engine, source, options, settings, optional_path(out, "out"), overwrite)
    if counts:
        return {name: getattr(found, name) for name in ("mentions", "documents", "documents_with_mentions")}
    return frames.from_dataset(found.rows)


def _names(names: Any) -> str | tuple[str, ...] | None:
    if names is None or is_path(names):
        return optional_path(names, "names")
    if not (distinct := {name.strip() for name in names if isinstance(name, str)} - {""}):
        raise InputError("names holds no text. Give a list of names, or the path of a file of them.")
    return tuple(sorted(distinct))
