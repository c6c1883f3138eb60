"""Which article of Wikipedia a link leads to."""

import re
from urllib.parse import unquote, urljoin, urlsplit

ENGLISH = "https://en.wikipedia.org/wiki/"
_HOST = re.compile(r"(?:([a-z-]+)\.)?(?:m\.)?wikipedia\.org")
# Namespaces have other names in each language. In an article's title, a space nearly always follows a colon.
_NAMESPACE = re.compile(r"[^\W\d]+:(?!_)")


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
