"""The ways to find mentions. Each is a small value that travels to the workers, and starts a finder for each batch."""

from dataclasses import dataclass
from functools import cached_property

from coref_spark.extraction.annotations import given_spans
from coref_spark.extraction.name_list import NameFinder
from coref_spark.extraction.patterns import PatternFinder, compile_pattern
from coref_spark.extraction.spans import Finder
from coref_spark.settings.extract import ExtractSettings


@dataclass(frozen=True)
class Pattern:
    """The matches of a regular expression, or of its group called `name`."""

    pattern: str

    def __post_init__(self) -> None:
        compile_pattern(self.pattern)

    def start(self, settings: ExtractSettings) -> Finder:
        return PatternFinder(self.pattern, settings.pattern_seconds)


@dataclass(frozen=True)
class ListedNames:
    """The names on a list."""

    names: tuple[str, ...]

    @cached_property
    def _finder(self) -> Finder:
        return NameFinder(self.names)

    def start(self, settings: ExtractSettings) -> Finder:
        return self._finder


@dataclass(frozen=True)
class Ner:
    """The named entities that the model of the settings tags. They are found beforehand, as annotations."""

    def start(self, settings: ExtractSettings) -> Finder:
        return given_spans


@dataclass(frozen=True)
class Links:
    """The links to Wikipedia in HTML, each labelled with its target."""

    def start(self, settings: ExtractSettings) -> Finder:
        return lambda document: document.links


@dataclass(frozen=True)
class Spans:
    """What another tool has found, from a column of the table of documents."""

    column: str

    def start(self, settings: ExtractSettings) -> Finder:
        return given_spans


Method = Pattern | ListedNames | Ner | Links | Spans
