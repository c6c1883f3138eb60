"""From documents to mentions, by the one way of finding them that was asked for."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass

from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.extraction import Extraction, Links, ListedNames, Method, Ner, Pattern, Spans, extract_mentions
from coref_spark.extraction.name_list import read_names
from coref_spark.extraction.output import write_mentions
from coref_spark.settings import Settings
from coref_spark.settings.extract import DEFAULT_NER_MODEL
from coref_spark.tables.writing import check_destination
from coref_spark.uris import locate, shown

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MethodOptions:
    """How to find mentions. The fields are the options of `extract`; `names` is a file, or the names themselves."""

    pattern: str | None = None
    names: str | tuple[str, ...] | None = None
    ner: str | None = None
    links: bool = False
    spans: str | None = None
    types: Sequence[str] = ()

    def __post_init__(self) -> None:
        given = [name for name in ("pattern", "names", "ner", "links", "spans") if getattr(self, name)]
        if len(given) > 1:
            raise InputError(f"--{given[0]} and --{given[1]} are two ways to find mentions. Give one.")
        if self.types and (self.pattern or self.names or self.links):
            raise InputError("--types needs --ner or --spans, since only their mentions have a type. Leave it out.")

    def method(self, engine: Engine, settings: Settings) -> Method:
        if self.pattern:
            return Pattern(self.pattern)
        if self.names:
            return ListedNames(read_names(engine, self.names, settings) if isinstance(self.names, str) else self.names)
        if self.spans:
            return Spans(self.spans)
        if self.links:
            return Links()
        model = self.ner or DEFAULT_NER_MODEL
        return Ner(os.path.abspath(model) if os.path.isdir(model) else model)


def extract(
    engine: Engine,
    documents: str | Dataset,
    options: MethodOptions,
    settings: Settings,
    out: str | None,
    overwrite: bool = False,
) -> Extraction:
    """The mentions, which are also written to `out` if there is one."""
    if out is not None:
        check_destination(out, [source for source in (documents, options.names) if isinstance(source, str)])
        system, path = locate(out)
        if system.get_file_info(path).is_file and not overwrite:
            log.warning("%s exists. Without --overwrite, it will only be compared with what is found.", shown(out))
    method, origin = (
        options.method(engine, settings),
        shown(documents) if isinstance(documents, str) else "the DataFrame",
    )
    log.info("Looking for mentions in %s (%s).", origin, engine.name)
    found = extract_mentions(engine, documents, method, settings, options.types, excluded=out)
    if out is not None:
        write_mentions(engine, found.rows, out, overwrite)
    if not found.mentions:
        log.warning(
            "No mention was found%s.", f" with a type among {', '.join(options.types)}" if options.types else ""
        )
    return found
