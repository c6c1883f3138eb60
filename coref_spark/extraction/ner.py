"""Named-entity recognition on documents of any length, by a tagger that sees only a window at a time."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, Protocol

import regex

from coref_spark.extraction.spans import TextSpan

MARGIN_SHARE = 10
"""At each cut, a window's outer tenth is read for context only; its neighbour tags those tokens."""

_LETTER = re.compile(r"\w")
_JOINED = regex.compile(r"[^\W\p{Han}]{2}")
"""Two letters of one word. Chinese has no spaces, so there each piece has its own tag."""
_ABBREVIATION = re.compile(r"\s*[A-Z]\.")
_LONE_LETTER = re.compile(r"\s*[A-Za-z]\.?")
_AFTER_INITIAL = re.compile(r"(?<=\b[A-Z])\.\s{0,2}|(?<=\b[A-Z]\.)\s{0,2}")
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
Tagged = tuple[int, int, str]
"""The start, end and tag of a piece or a word."""


class Tokens(NamedTuple):
    ids: Sequence[int]
    offsets: Sequence[tuple[int, int]]
    words: Sequence[int]
    """The number of the word that each token is a piece of."""


class Tagger(Protocol):
    window: int

    def tokenise(self, text: str) -> Tokens: ...

    def tag(self, ids: Sequence[int]) -> list[str]:
        """A tag such as B-PER, I-PER or O for each of at most `window` tokens."""


def recognise(tagger: Tagger, text: str) -> list[TextSpan]:
    """The tags of all windows are put together before spans are read, so a window's edge never splits a name."""
    tokens = tagger.tokenise(text)
    spans = _spans(text, _tagged_words(text, tokens, _tags(tagger, tokens.ids)))
    return [span for span in _with_initials(text, spans) if not _LONE_LETTER.fullmatch(text, span.start, span.end)]


def _tags(tagger: Tagger, ids: Sequence[int]) -> list[str]:
    margin = tagger.window // MARGIN_SHARE
    tags: list[str] = []
    while len(tags) < len(ids):
        start = max(0, len(tags) - margin)
        stop = start + tagger.window
        tags += tagger.tag(ids[start:stop])[len(tags) - start : None if stop >= len(ids) else tagger.window - margin]
    return tags


def _tagged_words(text: str, tokens: Tokens, tags: list[str]) -> Iterator[Tagged]:
    pieces = zip(tokens.words, tokens.offsets, tags, strict=True)
    for _, chunk in groupby(pieces, key=itemgetter(0)):
        yield from _words_of(text, [(start, end, tag) for _, (start, end), tag in chunk])


def _words_of(text: str, pieces: list[Tagged]) -> list[Tagged]:
    """A word has the tag of its first piece, the only one that taggers are trained on.

    SentencePiece, as in XLM-R, splits words only at spaces. So `(Paris),` is split here, as BERT would have it.
    """
    words: list[Tagged] = []
    for start, end, tag in pieces:
        before, piece = text[words[-1][0] : words[-1][1]].strip() if words else "", text[start:end].strip()
        if words and (not before or not piece or start < words[-1][1] or _JOINED.fullmatch(before[-1] + piece[0])):
            start, _, tag = words.pop()
        words.append((start, end, tag))
    while len(words) > 1 and not _LETTER.search(text, *words[-1][:2]):
        if _ABBREVIATION.fullmatch(text, words[-2][0], words[-1][1]):
            break
        words.pop()  # trailing punctuation, whose tag was never trained
    return words


def _spans(text: str, words: Iterable[Tagged]) -> Iterator[TextSpan]:
    """Reads IO, BIO, BIOES and BILOU tags. No name begins with a punctuation mark, whatever its tag."""
    span, is_open = None, False
    for start, end, tag in words:
        role, kind = (tag[0], tag[2:]) if tag[1:2] in ("-", "_") else ("I", tag)
        continues = is_open and role in "IEL"
        if span and continues and kind == span.entity_type and not _PARAGRAPH_BREAK.search(text, span.end, start):
            span = span._replace(end=end)
        else:
            if span:
                yield span
            span = TextSpan(start, end, kind) if tag != "O" and _LETTER.search(text, start, end) else None
        is_open = role in "BI"
    if span:
        yield span


def _with_initials(text: str, spans: Iterator[TextSpan]) -> list[TextSpan]:
    """Taggers often take the full stop of "J. Michael Losh" for the end of a name."""
    joined: list[TextSpan] = []
    for span in spans:
        last = joined[-1] if joined else None
        is_person = last and last.entity_type == span.entity_type and span.entity_type in ("PER", "PERSON")
        if last and is_person and _AFTER_INITIAL.fullmatch(text, last.end, span.start):
            joined[-1] = last._replace(end=span.end)
        else:
            joined.append(span)
    return joined
