"""From documents to mentions, by the one way of finding them that was asked for."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.extraction import Extraction, Links, ListedNames, Method, Ner, Pattern, Spans, extract_mentions
from coref_spark.extraction.name_list import read_names
from coref_spark.extraction.output import write_mentions
from coref_spark.extraction.tagging import Journal
from coref_spark.settings import Settings
from coref_spark.store.folder import Location
from coref_spark.tables.writing import check_destination
from coref_spark.uris import absolute, locate, shown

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
        return Links() if self.links else Ner()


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
    chosen = replace(settings.extract, model=options.ner, revision="") if options.ner else settings.extract
    types = tuple(options.types) or settings.extract.types * (not (options.pattern or options.names or options.links))
    settings, journal = replace(settings, extract=replace(chosen, types=types)), Journal(out and _beside(out))
    origin = shown(documents) if isinstance(documents, str) else "the DataFrame"
    log.info("Looking for mentions in %s (%s).", origin, engine.name)
    found = extract_mentions(engine, documents, options.method(engine, settings), settings, out, journal)
    if out is not None:
        write_mentions(engine, found.rows, out, overwrite)
        Location.at(_beside(out)).delete()
    if not found.mentions:
        log.warning("No mention was found%s.", f" with a type among {', '.join(types)}" if types else "")
    return found


def _beside(out: str) -> str:
    """The hidden folder from which an interrupted run of the model resumes."""
    return re.sub(r"([^/\\?]+\.\w+)(\?\w+=.*)?$", r".\1.unfinished\2", absolute(out), count=1)
