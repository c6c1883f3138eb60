"""The spans that spaCy, Spark NLP and Hugging Face pipelines have found, from a cell of JSON."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from coref_spark.errors import InputError
from coref_spark.extraction.documents import Document, TextSpan

_TYPE_KEYS = ("entity_type", "entity_group", "label_", "label", "entity")
_WIDE = re.compile("[\U00010000-\U0010ffff]")


def given_spans(document: Document) -> Iterator[TextSpan]:
    wide = [found.start() + count for count, found in enumerate(_WIDE.finditer(document.text))]
    for item in _items(document):
        try:
            span, written = _span(item, wide)
        except (KeyError, TypeError, ValueError, AttributeError):
            raise _refusal(document, item, "has no start and end", "Give each span both, as whole numbers") from None
        if not 0 <= span.start < span.end <= len(document.text):
            raise _refusal(document, item, "lies outside the text", "Give the text that the spans were found in")
        if isinstance(written, str) and written.split() != document.text[span.start : span.end].split():
            raise _refusal(document, item, "points at other text", "Count its offsets in characters, not tokens")
        yield span


def _items(document: Document) -> list[Any]:
    cell = _parsed(document.annotations or "[]")
    items = cell.get("ents") if isinstance(cell, dict) else cell
    if not isinstance(items, list):
        raise _refusal(document, document.annotations, "is no list of spans", "Write them as JSON, or as structs")
    # A list of structs reaches here as a list of texts.
    return [_parsed(item) if isinstance(item, str) else item for item in items]


def _parsed(item: str) -> Any:
    try:
        return json.loads(item)
    except (ValueError, RecursionError):
        return item


def _span(item: Any, wide: list[int]) -> tuple[TextSpan, Any]:
    """The span, and its text if the tool recorded it. `wide` holds the UTF-16 offsets of surrogate pairs."""
    if isinstance(item, list):
        item = dict(zip(("start", "end", "label"), item, strict=False))
    if "begin" in item:  # Spark NLP counts as Java does, in UTF-16 units, and includes the end
        start, end = (at - bisect_left(wide, at) for at in (_whole(item["begin"]), _whole(item["end"]) + 1))
        return TextSpan(start, end, _entity_type(dict(item.get("metadata") or {}))), item.get("result")
    keys = ("start_char", "end_char") if "start_char" in item else ("start", "end")
    return TextSpan(_whole(item[keys[0]]), _whole(item[keys[1]]), _entity_type(item)), item.get("text")


def _whole(offset: Any) -> int:
    if isinstance(offset, bool) or (isinstance(offset, float) and not offset.is_integer()):
        raise ValueError(offset)
    return int(offset)


def _entity_type(item: dict[str, Any]) -> str | None:
    kind = next((str(item[key]) for key in _TYPE_KEYS if item.get(key)), None)
    return kind and kind.encode(errors="replace").decode()


def _refusal(document: Document, item: Any, cause: str, cure: str) -> InputError:
    return InputError(f"{document.doc_id}: in the --spans column, {repr(item)[:120]} {cause}. {cure}.")
