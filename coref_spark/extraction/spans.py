"""Documents, and the spans in them that mention something."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple


class TextSpan(NamedTuple):
    """`text[start:end]`, counted in Unicode code points."""

    start: int
    end: int
    entity_type: str | None = None
    entity_id: str | None = None


class Document(NamedTuple):
    doc_id: str
    text: str
    links: tuple[TextSpan, ...] = ()
    """Its links to Wikipedia, if it was HTML."""
    annotations: Any = None
    """Its cell in a table's column of spans."""


Finder = Callable[[Document], Iterable[TextSpan]]
