"""The rows of the mentions table that a document's spans become."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice

import pyarrow as pa

from coref_spark.errors import InputError
from coref_spark.extraction.documents import Document, TextSpan
from coref_spark.settings.extract import ExtractSettings

MOST_COPIES, COPIES_IF_LONG = 64, 8
"""All the mentions of a document together carry at most so many times its length, which keeps the table linear."""
LONGEST_NAME, LONGEST_WORD = 1_000, 30

_TEXTS = ("mention_id", "name", "context", "document", "doc_id", "entity_type")
SCHEMA = pa.schema(
    [
        *((name, pa.large_string()) for name in _TEXTS),
        ("start", pa.int64()),
        ("end", pa.int64()),
        ("page", pa.int64()),
        ("entity_id", pa.large_string()),
    ]
)


def mention_rows(
    document: Document, found: Iterable[TextSpan], settings: ExtractSettings
) -> Iterator[dict[str, object]]:
    text, spans = document.text, _distinct(document, found, settings.max_document_mentions)
    room = max(MOST_COPIES * min(len(text), settings.document_chars), COPIES_IF_LONG * len(text))
    width = min(settings.document_chars, room // max(1, len(spans)))
    for start, end, entity_type, entity_id in spans:
        first = max(0, min((start + end - width) // 2, len(text) - width))
        yield {
            "mention_id": f"{document.doc_id}#{start}-{end}",
            "name": " ".join(text[start:end].split()),
            "context": _context(text, start, end, settings.context_chars),
            "document": text[first : first + width] or None,
            "doc_id": document.doc_id,
            "entity_type": entity_type,
            "start": start,
            "end": end,
            "page": bisect_right(document.pages, start) or None,
            "entity_id": entity_id,
        }


def _distinct(document: Document, found: Iterable[TextSpan], most: int) -> list[TextSpan]:
    """The spans in order, trimmed of white space, with one for each stretch of text."""
    spans = list(islice(found, most + 1))
    if len(spans) > most:
        raise InputError(
            f"{document.doc_id}: more than {most:,} mentions in one document. Split it, look for fewer, or raise "
            "extract.max_document_mentions."
        )
    unique: dict[tuple[int, int], TextSpan] = {}
    for span in spans:
        written = document.text[span.start : span.end]
        if len(written) > LONGEST_NAME:
            raise InputError(
                f'{document.doc_id}, character {span.start:,}: the mention "{written[:40]}…" is over '
                f"{LONGEST_NAME:,} characters long. Make the pattern, link or span cover only a name."
            )
        start, end = span.end - len(written.lstrip()), span.start + len(written.rstrip())
        if start < end:
            unique.setdefault((start, end), span._replace(start=start, end=end))
    return [unique[stretch] for stretch in sorted(unique)]


def _context(text: str, start: int, end: int, reach: int) -> str:
    """The text around a span, without a broken word at either end. Text that has no spaces is cut anywhere."""
    first, last = max(0, start - reach), end + reach
    before, after = text[first:start], text[end:last]
    if first and not text[first - 1].isspace() and before[:1].strip():
        before = before.removeprefix(_short(before.split(maxsplit=1)[0]))
    if last < len(text) and not text[last].isspace() and after[-1:].strip():
        after = after.removesuffix(_short(after.rsplit(maxsplit=1)[-1]))
    return " ".join(f"{before}{text[start:end]}{after}".split())


def _short(fragment: str) -> str:
    return fragment if len(fragment) <= LONGEST_WORD else ""
