"""Mentions of the names on a list. The cost of a search does not depend on how long the list is."""

import logging
import unicodedata
from collections.abc import Iterable, Iterator

import regex

from coref_spark.engines.dataset import Engine
from coref_spark.errors import InputError
from coref_spark.extraction.documents import WARNINGS, Document, TextSpan
from coref_spark.extraction.files import read_document
from coref_spark.settings import Settings
from coref_spark.tables.files import FORMATS, list_files
from coref_spark.tables.reading import read_table
from coref_spark.uris import shown

log = logging.getLogger(__name__)

MOST_TOKENS = 64
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_TOKEN = regex.compile(rf"[^\W{_UNSPACED}]+|\S")


def read_names(engine: Engine, source: str, settings: Settings) -> tuple[str, ...]:
    """The lines of a text file, or the `name` column of a table."""
    files = list_files(source)
    if files[0].extension in FORMATS:
        names = read_table(engine, source, settings.input, ["name"]).collect()["name"].drop_null().to_pylist()
    else:
        lists = [read_document(file.label, file, settings) for file in files]
        names = [line for one in lists for line in one.text.splitlines()]
        for one in (one for one in lists if one.fault):
            log.warning(WARNINGS[str(one.fault)], one.doc_id)
    if not (distinct := {name.strip() for name in names} - {""}):
        raise InputError(f"{shown(source)}: holds no names. Put one on each line, or in a column headed name.")
    return tuple(sorted(distinct))


class NameFinder:
    """Finds whole words, across any white space. Of names that overlap, the first wins, and then the longest."""

    def __init__(self, names: Iterable[str]) -> None:
        self._is_name: dict[tuple[str, ...], bool] = {}
        """Maps the tokens of each name to True, and those of any other prefix of a name to False."""
        for name in names:
            for form in _forms(name):
                tokens = tuple(_TOKEN.findall(form))
                if len(tokens) > MOST_TOKENS:
                    raise InputError(f'--names: "{name[:60]}…" has over {MOST_TOKENS} words. Put one name on a line.')
                for length in range(1, len(tokens)):
                    self._is_name.setdefault(tokens[:length], False)
                self._is_name[tokens] = True

    def __call__(self, document: Document) -> Iterator[TextSpan]:
        covered = 0
        for first in _TOKEN.finditer(document.text):
            if (first[0],) in self._is_name and first.start() >= covered:
                end = self._longest_from(document.text, first.start())
                if end is not None:
                    covered = end
                    yield TextSpan(first.start(), end)

    def _longest_from(self, text: str, start: int) -> int | None:
        tokens: tuple[str, ...] = ()
        end = None
        for token in _TOKEN.finditer(text, start):
            tokens += (token[0],)
            if tokens not in self._is_name:
                break
            if self._is_name[tokens]:
                end = token.end()
        return end


def _forms(name: str) -> set[str]:
    """The name as listed and in capitals, with either apostrophe, and with accents composed or not."""
    return {
        unicodedata.normalize(form, cased.replace("’", "'").replace("'", apostrophe))
        for form in ("NFC", "NFD")
        for cased in (name, name.upper())
        for apostrophe in "'’"
    }
