"""The text that a reader of an HTML page sees, and the links to Wikipedia in it."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from lxml import etree

from coref_spark.errors import InputError
from coref_spark.extraction.documents import Document, TextSpan

DEEPEST = 2_000
"""Nesting is limited because the parser searches all open elements for each stray end tag."""
FEED_BYTES = 1 << 16

_OPENING = re.compile(
    r"\s*+(?:<\?xml[^>]*>\s*)?(?:<!--.{0,2000}?-->\s*){0,3}<(?:!doctype html|html|head|body|div|p)\b[ >\r\n]",
    re.I | re.S,
)
_HIDDEN_TAGS = {"script", "style", "template", "noscript", "svg", "nav", "footer", "button", "select", "title"}
_HIDDEN_ROLES = {"navigation", "search", "banner", "contentinfo"}
# MediaWiki's page controls. A navigation box lists hundreds of links, with no context but each other.
_HIDDEN_CLASSES = {"mw-editsection", "mw-jump-link", "noprint", "catlinks", "printfooter", "navbox", "vector-dropdown"}
_BLOCKS = re.compile(
    "p|div|br|hr|li|[oud]l|d[dt]|h[1-6]|table|t[rdh]|caption|pre|blockquote|section|article|main|header|aside"
    "|figure|figcaption|address|form|details|summary|center|body"
)
ENGLISH = "https://en.wikipedia.org/wiki/"
_HOST = re.compile(r"(?:([a-z-]+)\.)?(?:m\.)?wikipedia\.org")
# Namespaces have other names in each language. In an article's title, a space nearly always follows a colon.
_NAMESPACE = re.compile(r"[^\W\d]+:(?!_)")


def is_html(name: str, text: str) -> bool:
    return name.lower().endswith((".html", ".htm", ".xhtml")) or bool(_OPENING.match(text))


def read_page(doc_id: str, html: str) -> Document:
    page = _Page(doc_id)
    parser = etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True, no_network=True)
    content = html.encode()
    for start in range(0, len(content) + 1, FEED_BYTES):
        parser.feed(content[start : start + FEED_BYTES])
    return parser.close()


def article(href: str, page: str) -> str | None:
    """The title, as in `Yellow_River`, or `de:Gelber_Fluss` outside English. `page` is the URL that holds the link."""
    if href.startswith("#"):
        return None
    try:
        url = urlsplit(urljoin(page, href.strip()))
    except ValueError:
        return None
    host = _HOST.fullmatch(url.hostname or "")
    if not host or not url.path.startswith("/wiki/") or "action=" in url.query:
        return None
    title = unquote(url.path.removeprefix("/wiki/")).replace(" ", "_").strip("_")
    is_relative_file = not href.startswith(("/", "./", "http:", "https:"))
    is_citation_label = title.endswith("_(identifier)")  # ISBN, doi
    if not title or _NAMESPACE.match(title) or is_relative_file or is_citation_label:
        return None
    language = "" if host[1] in (None, "en", "www", "m") else f"{host[1]}:"
    return f"{language}{title[0].upper()}{title[1:]}"


class _Element(NamedTuple):
    hidden: bool = False
    article: str | None = None
    """The Wikipedia article that it links to."""
    start: int = 0
    """The offset at which its text starts."""


class _Page:
    """A target of lxml's parser, which calls `end` for every `start`."""

    def __init__(self, doc_id: str) -> None:
        self._doc_id, self._url = doc_id, ENGLISH
        self._parts: list[str] = []
        self._length = 0
        self._gap = ""
        """The white space to write before the next text, if any follows."""
        self._open: list[_Element] = []
        self._links: list[TextSpan] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) >= DEEPEST:
            raise InputError(f"{self._doc_id}: its HTML nests over {DEEPEST:,} elements deep. Mend or remove it.")
        href = attributes.get("href")
        if href and (tag == "base" or (tag == "link" and attributes.get("rel") == "canonical")):
            self._url = f"https:{href}" if href.startswith("//") else href
        hidden = self._in_hidden() or _is_hidden(tag, attributes)
        self._open.append(_Element(hidden, article(href, self._url) if href and tag == "a" else None, self._length))
        self._break_at(tag)

    def end(self, tag: str) -> None:
        self._break_at(tag)
        element = self._open.pop() if self._open else _Element()
        if element.article and element.start < self._length:
            self._links.append(TextSpan(element.start, self._length, entity_id=element.article))

    def data(self, text: str) -> None:
        if self._in_hidden() or not text:
            return
        if text[0].isspace():
            self._gap = self._gap or " "
        if words := " ".join(text.split()):
            self._parts.append(self._gap + words if self._length else words)
            self._length += len(self._parts[-1])
            self._gap = " " if text[-1].isspace() else ""

    def close(self) -> Document:
        return Document(self._doc_id, "".join(self._parts), tuple(self._links))

    def _in_hidden(self) -> bool:
        return bool(self._open) and self._open[-1].hidden

    def _break_at(self, tag: str) -> None:
        if _BLOCKS.fullmatch(tag):
            self._gap = "\n\n"


def _is_hidden(tag: str, attributes: Mapping[str, str]) -> bool:
    return (
        tag in _HIDDEN_TAGS
        or "hidden" in attributes
        or attributes.get("role") in _HIDDEN_ROLES
        or "display:none" in attributes.get("style", "").replace(" ", "")
        or (tag == "sup" and "reference" in attributes.get("class", ""))
        or not _HIDDEN_CLASSES.isdisjoint(attributes.get("class", "").split())
    )
