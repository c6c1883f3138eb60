"""Named-entity recognition on documents of any length, by a tagger that sees only a window at a time."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple, Protocol

import numpy as np
import regex

from coref_spark.extraction.documents import TextSpan

MARGIN_SHARE = 10
"""Where a sentence is cut, a window's outer tenth is read for context only; its neighbour tags those tokens."""
REACH = 5
"""A tagger of names reads only so many words on each side of a capital. That spares it nearly half of the news."""

_WORD = regex.compile(r"[^\W_\p{Han}]+|\S")
"""Words as taggers were trained on them. Chinese has no spaces, so there each character has its own tag."""
_SENTENCE_END = regex.compile(r"(?:[\p{Ll}\d]{4}|\b[\p{Ll}\d]+|[ )])[.!?][\p{Pf}\"')]*\s+(?=\P{Ll})|\n\s*\n\s*|。")
"""It passes over the full stop of a short word with a capital, such as "Mr." or "Corp.", and so misses some ends."""
_OPENERS = """A About After All Also Although An And Another Any As At Because Before Both But By Each Even For From He
    Her Here His How However I If In Instead It Its Last Many More Most My No Not Now Of On Once One Only Or Other
    Others Our She Since So Some Still Such That The Their Then There These They This Those Though To Two Under We What
    When Where While Who Why With Yet You"""
_ORDINARY = frozenset(_OPENERS.split())
_CAPITAL = regex.compile(r"[\p{Lu}\p{Lt}\p{Lo}]")
"""Or a letter of a script that has no capitals."""
_LETTER = re.compile(r"\w")
_LONE_LETTER = re.compile(r"\s*[A-Za-z]\.?")
_AFTER_INITIAL = re.compile(r"(?<=\b[A-Z])\.\s{0,2}|(?<=\b[A-Z]\.)\s{0,2}")
_BREAK = re.compile(r"\n\s*\n|\w")
"""Between two tagged words: a new paragraph, or words that were not read."""
Tagged = tuple[int, int, str]
"""The start, end and tag of a word."""


class Tagger(Protocol):
    window: int
    tags_only_names: bool

    def pieces(self, word: str) -> Sequence[int]:
        """The ids of its tokens. A control character has none."""

    def tag(self, windows: Sequence[Sequence[int]]) -> list[list[str]]:
        """A tag such as B-PER, I-PER or O for each token. No window has more than `window` tokens."""


class _Window(NamedTuple):
    start: int
    stop: int
    tagged: slice
    """The tokens that take their tags from this window, counted from its start."""


def passages(text: str, start: int, length: int) -> Iterator[tuple[int, int]]:
    """The text from `start` on, cut at the first end of a sentence after each `length` of characters."""
    while start < len(text):
        stop = end.end() if (end := _SENTENCE_END.search(text, start + length)) else len(text)
        yield start, stop
        start = stop


def recognise(tagger: Tagger, text: str) -> list[TextSpan]:
    """The tags of all windows are put together before spans are read, so a window's edge never splits a name.

    A word has the tag of its first piece, the only one that taggers are trained on.
    """
    sentences = list(pairwise([0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text)]))
    read = ([*_WORD.finditer(text, *sentence)] for sentence in sentences)
    chosen = chain.from_iterable(map(_near_capitals, read) if tagger.tags_only_names else read)
    words = [(word, pieces) for word in chosen if (pieces := tagger.pieces(word[0]))]
    ids = list(chain.from_iterable(pieces for _, pieces in words))
    firsts = np.cumsum([0, *(len(pieces) for _, pieces in words)])
    ends = firsts[np.searchsorted([word.start() for word, _ in words], [end for _, end in sentences])]
    windows = list(_windows(ends, tagger.window))
    found = tagger.tag([ids[window.start : window.stop] for window in windows])
    tags = [tag for window, own in zip(windows, found, strict=True) for tag in own[window.tagged]]
    spans = _spans(text, ((*word.span(), tags[first]) for (word, _), first in zip(words, firsts, strict=False)))
    return [span for span in _with_initials(text, spans) if not _LONE_LETTER.fullmatch(text, span.start, span.end)]


def _near_capitals(sentence: list[regex.Match]) -> list[regex.Match]:
    """And the sentence's last word. One with no capital at all was typed without them, and is read whole."""
    if not (capitals := [at for at, word in enumerate(sentence) if _CAPITAL.search(word[0])]):
        return sentence
    names = [at for at in capitals[sentence[capitals[0]][0] in _ORDINARY :] if sentence[at][0] != "I"]
    near = {other for at in names for other in (*range(at - REACH, at + REACH + 1), len(sentence) - 1)}
    return [word for at, word in enumerate(sentence) if at in near]


def _windows(sentence_ends: np.ndarray, longest: int) -> Iterator[_Window]:
    """As many whole sentences as fit, so that only one which is longer than a window has tokens that are read twice."""
    ends, margin = np.append(0, sentence_ends), longest // MARGIN_SHARE
    start = done = 0
    while done < ends[-1]:
        end = int(ends[np.searchsorted(ends, start + longest, "right") - 1])
        if end > done:
            yield _Window(start, end, slice(done - start, None))
            start = done = end
        else:
            yield _Window(start, start + longest, slice(done - start, longest - margin))
            start, done = start + longest - 2 * margin, start + longest - margin


def _spans(text: str, words: Iterable[Tagged]) -> Iterator[TextSpan]:
    """Reads IO, BIO, BIOES and BILOU tags. No name begins with a punctuation mark, whatever its tag."""
    span, is_open = None, False
    for start, end, tag in words:
        role, kind = (tag[0], tag[2:]) if tag[1:2] in ("-", "_") else ("I", tag)
        continues = is_open and role in "IEL"
        if span and continues and kind == span.entity_type and not _BREAK.search(text, span.end, start):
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
