"""Documents, and the spans in them that mention something."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple


class TextSpan(NamedTuple):
    """`text[start:end]`, counted in Unicode code points."""

    start: int
    end: int
    entity_type: str | None = None
    entity_id: str | None = None


class Fault(StrEnum):
    """Why some or all of a file's text is missing."""

    NOT_TEXT = "not text"
    SCANNED = "scanned"
    ENCRYPTED = "encrypted"
    BROKEN = "broken"
    PARTLY_SCANNED = "partly scanned"
    STRAY_BYTES = "stray bytes"


UNREAD = (Fault.NOT_TEXT, Fault.SCANNED, Fault.ENCRYPTED, Fault.BROKEN)


class Document(NamedTuple):
    doc_id: str
    text: str = ""
    links: tuple[TextSpan, ...] = ()
    """Its links to Wikipedia, if it was HTML."""
    annotations: Any = None
    """The spans that were found beforehand, as JSON."""
    pages: Sequence[int] = ()
    """Where each page of a PDF starts."""
    fault: str | None = None


Finder = Callable[[Document], Iterable[TextSpan]]
