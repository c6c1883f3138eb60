"""Mentions that match a regular expression, which is given a budget so that it cannot hang a job."""

import time
from collections.abc import Iterator
from contextlib import suppress

import regex

from coref_spark.errors import InputError
from coref_spark.extraction.documents import Document, TextSpan

MOST_COPIES = 100_000
_SYNTAX = regex.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|\{\s*(\d+)[\s\d,]*+\}|\S", regex.DOTALL)


def compile_pattern(pattern: str) -> regex.Pattern:
    if _unrolled_size(pattern) > MOST_COPIES:
        raise InputError(f"--pattern: its counted repeats come to over {MOST_COPIES:,} items. Use + or smaller counts.")
    try:
        return regex.compile(pattern)
    except (regex.error, ValueError, KeyError, RecursionError, OverflowError) as error:
        raise InputError(f"--pattern {pattern}: {error}. Give a regular expression in Python's syntax.") from None


def _unrolled_size(pattern: str) -> int:
    """The library compiles `x{n}` to n copies of x, before any time limit applies."""
    sizes, last = [0], 0
    for token in _SYNTAX.finditer(pattern):
        if token[1]:
            copies = max(1, int(token[1][:12]))
            sizes[-1] += last * (copies - 1)
            last = min(last * copies, MOST_COPIES + 1)
        elif token[0] == "(":
            sizes.append(0)
        else:
            last = sizes.pop() if token[0] == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
    return sum(sizes)


class PatternFinder:
    """The documents of a batch share one time budget, so a pattern that is a little slow on each is stopped too."""

    def __init__(self, pattern: str, seconds: float) -> None:
        self._pattern = compile_pattern(pattern)
        self._group: str | int = "name" if "name" in self._pattern.groupindex else 0
        self._seconds = self._left = seconds

    def __call__(self, document: Document) -> Iterator[TextSpan]:
        self._left += self._seconds * len(document.text) / 1e6
        at = 0
        while at < len(document.text) and (match := self._search(document, at)):
            at = max(match.end(), match.start() + 1, at + 1)
            if match[self._group]:
                yield TextSpan(*match.span(self._group))

    def _search(self, document: Document, at: int) -> regex.Match | None:
        """One match at a time, holding the GIL, since the library's clock also counts the work of other threads."""
        started = time.thread_time()
        with suppress(TimeoutError, MemoryError):
            if self._left > 0:
                match = self._pattern.search(document.text, at, timeout=self._left, concurrent=False)
                self._left -= time.thread_time() - started
                return match
        raise InputError(
            f"{document.doc_id}: --pattern takes too long. Avoid repeats that can match the same text in many ways, "
            "such as (a|aa)+ or .*.*, or raise extract.pattern_seconds."
        )
